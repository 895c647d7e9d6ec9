//! Reservations, and the order in which they are served.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::{iter, thread};

use parking_lot::{FairMutex, Mutex};

use super::spillable::{Handle, Slot};
use super::store::{SpillUse, Store};
use crate::cancel::PATIENCE;
use crate::device::{Account, Reservation};
use crate::{Canceller, Device, ErrorKind, Result, Stream};

/// The host's part of a spill takes the longest, so this many values are packed, encrypted and written at once.
pub(super) const MOST_LANES: usize = 16;
/// Fewer bytes than this are not worth a thread.
const LANE_BYTES: u64 = 16 << 20;
/// Everyone waits while values spill. So if that gives the lanes work, this fraction of the device is freed in one go.
const SPILLED_TOGETHER: u64 = 16;

/// A device has one.
pub(crate) struct Manager {
    /// The readers and the plans that are open.
    pub readers: Census,
    pub plans: Census,
    /// Only its holder spills or waits for memory, so a large reservation is not starved by small ones.
    head_of_line: FairMutex<()>,
    /// The values that are on the device, oldest first.
    resident: Mutex<BTreeMap<u64, Weak<dyn Slot>>>,
    ids_given: AtomicU64,
    /// The threads that are spilling, which share the free memory.
    pub lanes: Census,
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

struct Claim(Arc<dyn Slot>);

impl Claim {
    fn new(handle: &dyn Handle) -> Self {
        let slot = handle.slot();
        slot.claims().fetch_add(1, Ordering::SeqCst);
        Self(slot)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.claims().fetch_sub(1, Ordering::SeqCst);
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
            && self.spill(excess)?
        {}
        self.trim();
        Ok(())
    }

    /// Spills the oldest values that nobody has claimed, up to about `bytes`, and says whether there were any. Only the
    /// head of the line may call this.
    fn spill(&self, bytes: u64) -> Result<bool> {
        let (values, total) = self.memory().oldest_idle(bytes);
        let lanes = values.len().min(MOST_LANES).min((total / LANE_BYTES) as usize);
        if lanes <= 1 {
            return values.iter().try_for_each(|value| value.spill(None)).map(|()| !values.is_empty());
        }
        let left = Mutex::new(values.into_iter());
        let lane = |_place: Enrolment| {
            let stream = self.new_stream()?;
            iter::from_fn(|| left.lock().next()).try_for_each(|value| value.spill(Some(&stream)))
        };
        thread::scope(|scope| {
            let mut places = Vec::from_iter((0..lanes).map(|_| self.memory().lanes.enrol()));
            // A lane whose thread cannot start leaves its values to the others.
            let start = |place| thread::Builder::new().spawn_scoped(scope, move || lane(place)).ok();
            let helpers = Vec::from_iter(places.drain(1..).filter_map(start));
            let own = lane(places.remove(0));
            let outcomes = helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|cause| resume_unwind(cause)));
            outcomes.fold(own, Result::and).map(|()| true)
        })
    }

    pub(crate) fn memory(&self) -> &Manager {
        self.manager(|settings| Manager {
            readers: Census::default(),
            plans: Census::default(),
            head_of_line: FairMutex::new(()),
            resident: Mutex::default(),
            ids_given: AtomicU64::new(0),
            lanes: Census::default(),
            store: Arc::new(Store::new(settings)),
        })
    }
}

impl Manager {
    pub(super) fn new_id(&self) -> u64 {
        self.ids_given.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn note_resident(&self, id: u64, slot: Weak<dyn Slot>) {
        self.resident.lock().insert(id, slot);
    }

    pub(super) fn note_gone(&self, id: u64) {
        self.resident.lock().remove(&id);
    }

    /// The oldest values that nobody has claimed, until they have `bytes`, and the bytes that they have.
    fn oldest_idle(&self, bytes: u64) -> (Vec<Arc<dyn Slot>>, u64) {
        // A value's last owner may be this thread, and dropping it takes the lock.
        let at = |from| self.resident.lock().range(from..).next().map(|(id, slot)| (*id, slot.clone()));
        let (mut values, mut total, mut from) = (Vec::new(), 0, 0);
        while let Some((id, slot)) = at(from).filter(|_| total < bytes.max(1)) {
            if let Some(slot) = slot.upgrade().filter(|slot| slot.claims().load(Ordering::SeqCst) == 0) {
                total += slot.bytes_on_device();
                values.push(slot);
            }
            from = id + 1;
        }
        (values, total)
    }

    fn wait_in_line(&self, canceller: &Canceller) -> Result<impl Sized> {
        canceller.wait_for(|patience| self.head_of_line.try_lock_for(patience))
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
        let (device, manager) = (self.device(), self.device().memory());
        let (_turn, meter) = (manager.wait_in_line(canceller)?, device.meter());
        let claims: Vec<_> = needed.iter().map(|handle| Claim::new(*handle)).collect();
        let bytes = claims.iter().map(|claim| claim.0.bytes_to_restore()).fold(bytes, u64::saturating_add);
        loop {
            // No reservation starts but this one, so once there is no other, all that can spill is idle.
            let (releases, is_alone) = (meter.releases(), !meter.has_reservations());
            let shortfall = bytes.saturating_sub(device.free_bytes());
            let (is_short, ample) = (shortfall > 0, device.capacity() / SPILLED_TOGETHER);
            if is_short && device.spill(if ample > LANE_BYTES { shortfall.max(ample) } else { shortfall })? {
                canceller.check()?;
            } else if let Some(reservation) = meter.reserve(bytes, ceiling, device.capacity(), is_alone && is_short) {
                let is_short = reservation.account().granted < bytes;
                return Ok(Permit { stream: self.drawing_on(&reservation), is_short, _claims: claims, reservation });
            } else {
                meter.wait_for_release(releases, PATIENCE);
                canceller.check()?;
            }
        }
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
        let _claims: Vec<_> = needed.iter().map(|handle| Claim::new(*handle)).collect();
        self.device().spill(bytes)
    }
}
