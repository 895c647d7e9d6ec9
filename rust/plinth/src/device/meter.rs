//! The count of a device's bytes, against its limit, and the shares of that limit that are set aside.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::Result;
use crate::error::error;

/// How much memory a [`Device`](super::Device) has handed out.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// Bytes in device buffers now, scratch included and wrapped memory left out.
    pub live_bytes: u64,
    /// The most that `live_bytes` has been.
    pub peak_bytes: u64,
    /// Bytes of pinned host memory that the device holds, in use or kept for the next transfer.
    pub pinned_bytes: u64,
}

/// Counts live bytes against a limit.
pub(crate) struct Meter {
    limit: u64,
    /// What work plans for and spills down to, which is at most the limit. No allocation fails for passing it.
    share: AtomicU64,
    ledger: Mutex<Ledger>,
    changed: Condvar,
}

#[derive(Default)]
struct Ledger {
    counts: MemoryUse,
    accounts: HashMap<u64, Account>,
    /// Counts the times that memory has come free.
    releases: u64,
    ids_given: u64,
}

/// The state of a [`Reservation`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    /// What nobody else may take.
    pub granted: u64,
    /// Beyond its grant it takes what is free, up to this.
    ceiling: u64,
    used: u64,
    pub peak: u64,
    /// What it would have used, had an allocation not been refused. 0 if none was.
    pub needed: u64,
}

impl Ledger {
    /// What is neither in use nor set aside for an account other than `own`.
    fn free(&self, limit: u64, own: Option<u64>) -> u64 {
        let others = self.accounts.iter().filter(|(id, _)| Some(**id) != own);
        let set_aside: u64 = others.map(|(_, account)| account.granted.saturating_sub(account.used)).sum();
        limit.saturating_sub(self.counts.live_bytes).saturating_sub(set_aside)
    }

    fn account(&mut self, id: Option<u64>) -> Option<&mut Account> {
        self.accounts.get_mut(&id?)
    }

    /// Counts `bytes` as live, if they fit both what is free and the ceiling of the account. An error names whichever
    /// of those bounds is tighter.
    fn take(&mut self, bytes: u64, limit: u64, id: Option<u64>) -> Result<()> {
        let free = self.free(limit, id);
        let (used, limit) = match self.account(id) {
            Some(account) if account.ceiling - account.used < free => (account.used, account.ceiling),
            _ => (limit - free, limit),
        };
        let fits = bytes <= limit - used;
        match self.account(id) {
            Some(account) if fits => account.used += bytes,
            Some(account) => account.needed = account.needed.max(account.used.saturating_add(bytes)),
            None => {}
        }
        if !fits {
            return Err(error!(OutOfMemory, "{bytes} bytes are needed, and {used} of {limit} are in use"));
        }
        self.counts.live_bytes += bytes;
        Ok(())
    }
}

impl Meter {
    pub(super) fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, share: limit.into(), ledger: Mutex::default(), changed: Condvar::new() })
    }

    pub fn share(&self) -> u64 {
        self.share.load(Ordering::Relaxed)
    }

    pub fn set_share(&self, bytes: u64) {
        self.release(|_| self.share.store(bytes.min(self.limit), Ordering::Relaxed));
    }

    pub fn counts(&self) -> MemoryUse {
        self.ledger.lock().counts
    }

    /// Runs `allocate` if `bytes` more fit under the limit, and counts them if it succeeds. An `account` that has been
    /// closed is as good as none.
    pub(super) fn charge<T>(
        self: &Arc<Self>,
        bytes: u64,
        account: Option<u64>,
        allocate: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Charge)> {
        self.ledger.lock().take(bytes, self.limit, account)?;
        let charge = Charge { meter: self.clone(), bytes, account };
        let allocated = allocate().map_err(|error| error.at(format_args!("{bytes} bytes")))?;
        let mut ledger = self.ledger.lock();
        ledger.counts.peak_bytes = ledger.counts.peak_bytes.max(ledger.counts.live_bytes);
        if let Some(account) = ledger.account(account) {
            account.peak = account.peak.max(account.used);
        }
        Ok((allocated, charge))
    }

    /// What an `account`, or anyone who has none, may yet take of a device's `capacity`.
    pub fn usable_bytes(&self, capacity: u64, account: Option<u64>) -> u64 {
        let mut ledger = self.ledger.lock();
        let allowed = ledger.account(account).map_or(u64::MAX, |account| account.ceiling - account.used);
        ledger.free(capacity, account).min(allowed)
    }

    /// Sets `bytes` aside if they are free. Otherwise it sets aside what there is, if it `may_fall_short`.
    pub fn reserve(
        self: &Arc<Self>,
        bytes: u64,
        ceiling: u64,
        capacity: u64,
        may_fall_short: bool,
    ) -> Option<Reservation> {
        let mut ledger = self.ledger.lock();
        let free = ledger.free(capacity, None);
        (bytes <= free || may_fall_short).then(|| {
            ledger.ids_given += 1;
            let id = ledger.ids_given;
            ledger.accounts.insert(id, Account { granted: bytes.min(free), ceiling, ..Account::default() });
            Reservation { meter: self.clone(), id }
        })
    }

    pub fn has_reservations(&self) -> bool {
        !self.ledger.lock().accounts.is_empty()
    }

    /// How many times memory has come free, for [`Self::wait_for_release`].
    pub fn releases(&self) -> u64 {
        self.ledger.lock().releases
    }

    /// Waits until there have been more releases than those `seen`, or for at most `timeout`.
    pub fn wait_for_release(&self, seen: u64, timeout: Duration) {
        self.changed.wait_while_for(&mut self.ledger.lock(), |ledger| ledger.releases == seen, timeout);
    }

    fn release(&self, change: impl FnOnce(&mut Ledger)) {
        let mut ledger = self.ledger.lock();
        change(&mut ledger);
        ledger.releases += 1;
        self.changed.notify_all();
    }
}

/// Bytes that count as live until this is dropped.
pub(super) struct Charge {
    meter: Arc<Meter>,
    bytes: u64,
    account: Option<u64>,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.meter.release(|ledger| {
            ledger.counts.live_bytes -= self.bytes;
            if let Some(account) = ledger.account(self.account) {
                account.used -= self.bytes;
            }
        });
    }
}

/// Memory that is set aside for one task until this is dropped, so that tasks that have started can finish. What was
/// allocated from it lives on as ordinary memory.
pub(crate) struct Reservation {
    meter: Arc<Meter>,
    pub(super) id: u64,
}

impl Reservation {
    pub fn account(&self) -> Account {
        self.meter.ledger.lock().accounts[&self.id]
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.meter.release(|ledger| _ = ledger.accounts.remove(&self.id));
    }
}
