//! Reservations, and the order in which they are served.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{FairMutex, Mutex};

use super::spillable::{Handle, Slot};
use super::store::{SpillUse, Store};
use crate::cancel::POLL_INTERVAL;
use crate::device::{Account, Reservation};
use crate::{Canceller, Device, ErrorKind, Result, Stream};

/// The host's part of a spill takes the longest, so up to this many tasks pack, encrypt and write at once.
pub(super) const MOST_LANES: usize = 16;
/// Tasks spill ahead of need to keep `1 / HEADROOM` of a device free. Each does so in a *lane*, which has a part of
/// that as its scratch, and a file of its own.
const HEADROOM: u64 = 8;
/// A lane with less scratch than this would pack no faster than one with none.
const LEAST_LANE_BYTES: u64 = 512 << 10;

/// A device has one.
pub(crate) struct Manager {
    /// The readers and the plans that are open.
    pub readers: Census,
    pub plans: Census,
    /// Only its holder reserves or waits for memory, so a large reservation is not starved by small ones.
    head_of_line: FairMutex<()>,
    /// The values that are on the device, by when each was last used.
    resident: Mutex<BTreeMap<u64, Weak<dyn Slot>>>,
    clock: AtomicU64,
    pub(super) store: Arc<Store>,
}

/// Counts the users of a device, among whom its memory is shared.
#[derive(Default)]
pub(crate) struct Census(Arc<()>);

/// One user's place in a [`Census`].
pub(crate) struct Enrolment {
    _share: Arc<()>,
}

impl Census {
    pub fn enrol(&self) -> Enrolment {
        Enrolment { _share: self.0.clone() }
    }

    pub fn count(&self) -> u64 {
        Arc::strong_count(&self.0) as u64 - 1
    }
}

/// Memory that is set aside for a piece of work, and the values that the work needs. None spills while this lasts.
pub(crate) struct Permit {
    /// What it allocates counts against the reservation.
    pub stream: Stream,
    /// Whether it has less than was asked for, and so all that there is.
    pub is_short: bool,
    // The values are let go first, so that whoever the reservation's end wakes may spill them.
    _claims: Vec<Claim>,
    reservation: Reservation,
}

impl Permit {
    pub fn account(&self) -> Account {
        self.reservation.account()
    }
}

struct Claim {
    slot: Arc<dyn Slot>,
    bytes_to_restore: u64,
}

impl Claim {
    fn all_of(handles: &[&dyn Handle]) -> Vec<Self> {
        handles
            .iter()
            .map(|handle| handle.slot())
            .map(|slot| Self { bytes_to_restore: slot.clone().claim(), slot })
            .collect()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.slot.claims().fetch_sub(1, Ordering::SeqCst);
    }
}

impl Device {
    /// How much has spilled from this device.
    pub fn spill_use(&self) -> SpillUse {
        self.memory().store.counts()
    }

    /// Keeps to about `bytes` from now on, or to the device's limit if that is less, as when other processes come to
    /// share its card. What is idle and does not fit spills, and goes back to the card. Work that is running goes on.
    pub fn set_memory_share(&self, bytes: u64) -> Result<()> {
        self.meter().set_share(bytes);
        let _turn = self.memory().head_of_line.lock();
        while let excess @ 1.. = self.memory_use().live_bytes.saturating_sub(bytes)
            && self.memory().spill(excess, None)?
        {}
        self.trim();
        Ok(())
    }

    pub(crate) fn memory(&self) -> &Manager {
        self.manager(|settings| Manager {
            readers: Census::default(),
            plans: Census::default(),
            head_of_line: FairMutex::new(()),
            resident: Mutex::default(),
            clock: AtomicU64::new(0),
            store: Arc::new(Store::new(settings)),
        })
    }
}

impl Manager {
    /// Notes that a value is on the device and has just been used, and gives the time of that.
    pub(super) fn note_used(&self, slot: Weak<dyn Slot>, last_used: u64) -> u64 {
        let (now, mut resident) = (self.clock.fetch_add(1, Ordering::Relaxed), self.resident.lock());
        resident.remove(&last_used);
        resident.insert(now, slot);
        now
    }

    pub(super) fn note_gone(&self, last_used: u64) {
        self.resident.lock().remove(&last_used);
    }

    /// Spills about `bytes` of the values that have been idle the longest, and says whether there were any.
    fn spill(&self, bytes: u64, lane: Option<&Stream>) -> Result<bool> {
        let (mut freed, mut has_found) = (0, false);
        while freed < bytes.max(1)
            && let Some(value) = self.take_idlest()
        {
            (freed, has_found) = (freed + value.spill(lane)?, true);
        }
        Ok(has_found)
    }

    /// Takes the first value that nobody has claimed off the list, so that no other lane waits for it.
    fn take_idlest(&self) -> Option<Arc<dyn Slot>> {
        // A value's last owner may be this thread, and dropping it takes the lock.
        let at = |from| self.resident.lock().range(from..).next().map(|(time, slot)| (*time, slot.clone()));
        let mut from = 0;
        while let Some((time, slot)) = at(from) {
            let idle = slot.upgrade().filter(|slot| slot.claims().load(Ordering::SeqCst) == 0);
            if idle.is_some() && self.resident.lock().remove(&time).is_some() {
                return idle;
            }
            from = time + 1;
        }
        None
    }

    fn wait_in_line(&self, canceller: &Canceller) -> Result<impl Sized> {
        canceller.wait_for(|timeout| self.head_of_line.try_lock_for(timeout))
    }
}

impl Stream {
    /// Sets aside `bytes` for work that may use up to `ceiling`, and room to bring back those of the `needed` values
    /// that have spilled. With nothing left to spill or to wait for, it takes what there is.
    ///
    /// The caller must hold no other permit.
    pub(crate) fn reserve(
        &self,
        bytes: u64,
        ceiling: u64,
        needed: &[&dyn Handle],
        canceller: &Canceller,
    ) -> Result<Permit> {
        let (device, manager, meter) = (self.device(), self.device().memory(), self.device().meter());
        let mut turn = manager.wait_in_line(canceller)?;
        if let Some((scratch, excess)) = self.lane_for(bytes) {
            let claims = Claim::all_of(needed);
            drop(turn);
            // The memory is not needed yet. If it comes to be, the next try meets the same failure.
            let _ = manager.spill(excess, Some(&self.drawing_on(&scratch)));
            drop((claims, scratch));
            turn = manager.wait_in_line(canceller)?;
        }
        let (_turn, claims) = (turn, Claim::all_of(needed));
        let bytes = claims.iter().map(|claim| claim.bytes_to_restore).fold(bytes, u64::saturating_add);
        loop {
            // No reservation starts but this one, so once there is no other, all that can spill is idle.
            let (releases, is_alone) = (meter.releases(), !meter.has_reservations());
            let shortfall = bytes.saturating_sub(device.free_bytes());
            let is_short = shortfall > 0;
            if is_short && manager.spill(shortfall, None)? {
                canceller.check()?;
            } else if let Some(reservation) = meter.reserve(bytes, ceiling, device.capacity(), is_alone && is_short) {
                let is_short = reservation.account().granted < bytes;
                return Ok(Permit { stream: self.drawing_on(&reservation), is_short, _claims: claims, reservation });
            } else {
                meter.wait_for_release(releases, POLL_INTERVAL);
                canceller.check()?;
            }
        }
    }

    /// If taking `bytes` would cut into the headroom, gives the scratch of a lane and the bytes for it to spill. That
    /// happens out of the line, so other tasks work or spill meanwhile.
    fn lane_for(&self, bytes: u64) -> Option<(Reservation, u64)> {
        let (device, headroom) = (self.device(), self.device().capacity() / HEADROOM);
        let excess = bytes.saturating_add(headroom).saturating_sub(device.free_bytes()).min(bytes);
        let scratch = headroom / MOST_LANES as u64;
        let reserve = || device.meter().reserve(scratch, scratch, device.capacity(), false);
        (excess > 0 && scratch >= LEAST_LANE_BYTES).then(reserve).flatten().map(|scratch| (scratch, excess))
    }

    /// Does `work` under a permit for `bytes`, and again with more while it runs out of memory and there is more to
    /// have.
    pub(crate) fn with_memory<T>(
        &self,
        mut bytes: u64,
        needed: &[&dyn Handle],
        canceller: &Canceller,
        mut work: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        loop {
            let permit = self.reserve(bytes, u64::MAX, needed, canceller)?;
            let shortage = match work(&permit.stream) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && !permit.is_short => error,
                outcome => return outcome,
            };
            let Account { granted, needed: refused, .. } = permit.account();
            drop(permit);
            if refused > 0 {
                bytes = refused.max(granted).saturating_mul(2);
            } else if !self.spill_for_driver(granted, needed, canceller)? {
                return Err(shortage);
            }
        }
    }

    /// Spills about `bytes`, but not the `needed` values, after the driver has refused memory that the limit allowed:
    /// the card is shared, or its free ranges are scattered. Says whether anything spilled.
    pub(crate) fn spill_for_driver(&self, bytes: u64, needed: &[&dyn Handle], canceller: &Canceller) -> Result<bool> {
        let _turn = self.device().memory().wait_in_line(canceller)?;
        let _claims = Claim::all_of(needed);
        self.device().memory().spill(bytes, None)
    }
}
