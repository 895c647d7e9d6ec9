//! The count of a device's bytes, against its limit, and the shares of that limit that are set aside.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::Result;
use crate::error::error;

/// How often a thread that waits for memory asks whether it should go on.
const PATIENCE: Duration = Duration::from_millis(20);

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
pub(super) struct Meter {
    pub limit: u64,
    books: Mutex<Books>,
    changed: Condvar,
}

#[derive(Default)]
struct Books {
    counts: MemoryUse,
    accounts: HashMap<u64, Account>,
    /// Those who wait to open an account, in the order in which they came.
    waiting: VecDeque<u64>,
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

impl Books {
    /// What is neither in use nor set aside for an account other than `own`.
    fn free(&self, limit: u64, own: Option<u64>) -> u64 {
        let others = self.accounts.iter().filter(|(id, _)| Some(**id) != own);
        let set_aside: u64 = others.map(|(_, account)| account.granted.saturating_sub(account.used)).sum();
        limit.saturating_sub(self.counts.live_bytes).saturating_sub(set_aside)
    }

    fn account(&mut self, id: Option<u64>) -> Option<&mut Account> {
        self.accounts.get_mut(&id?)
    }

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
    pub fn new(limit: u64) -> Arc<Self> {
        Arc::new(Self { limit, books: Mutex::default(), changed: Condvar::new() })
    }

    pub fn counts(&self) -> MemoryUse {
        self.books.lock().counts
    }

    /// Runs `allocate` if `bytes` more fit under the limit, and counts them if it succeeds. An `account` that has been
    /// closed is as good as none.
    pub fn charge<T>(
        self: &Arc<Self>,
        bytes: u64,
        account: Option<u64>,
        allocate: impl FnOnce() -> Result<T>,
    ) -> Result<(T, Charge)> {
        self.books.lock().take(bytes, self.limit, account)?;
        let charge = Charge { meter: self.clone(), bytes, account };
        let allocated = allocate().map_err(|error| error.at(format_args!("{bytes} bytes")))?;
        let mut books = self.books.lock();
        books.counts.peak_bytes = books.counts.peak_bytes.max(books.counts.live_bytes);
        if let Some(account) = books.account(account) {
            account.peak = account.peak.max(account.used);
        }
        Ok((allocated, charge))
    }

    /// Sets aside `bytes` of a device's `capacity`, waiting in turn while other reservations stand in the way and
    /// `go_on` allows. When there is none left to wait for, it takes what there is.
    ///
    /// Nobody waits while holding a reservation, so every wait ends.
    pub fn reserve(
        self: &Arc<Self>,
        bytes: u64,
        ceiling: u64,
        capacity: u64,
        go_on: impl Fn() -> Result<()>,
    ) -> Result<Reservation> {
        let mut books = self.books.lock();
        books.ids_given += 1;
        let id = books.ids_given;
        books.waiting.push_back(id);
        let outcome = loop {
            let free = books.free(capacity, None);
            if books.waiting[0] == id && (bytes <= free || books.accounts.is_empty()) {
                books.accounts.insert(id, Account { granted: bytes.min(free), ceiling, ..Account::default() });
                break Ok(());
            }
            if let stopped @ Err(_) = go_on() {
                break stopped;
            }
            self.changed.wait_for(&mut books, PATIENCE);
        };
        books.waiting.retain(|waiter| *waiter != id);
        self.changed.notify_all();
        outcome.map(|()| Reservation { meter: self.clone(), id })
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
        let mut books = self.meter.books.lock();
        books.counts.live_bytes -= self.bytes;
        if let Some(account) = books.account(self.account) {
            account.used -= self.bytes;
        }
        self.meter.changed.notify_all();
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
        self.meter.books.lock().accounts[&self.id]
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.meter.books.lock().accounts.remove(&self.id);
        self.meter.changed.notify_all();
    }
}
