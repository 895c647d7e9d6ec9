//! Reservations, and the order in which they are served.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{FairMutex, Mutex};

use super::spillable::{Handle, Slot};
use super::store::{SpillUse, Store};
use crate::cancel::PATIENCE;
use crate::device::{Account, Reservation};
use crate::{Canceller, Device, ErrorKind, Result, Stream};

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
        while self.memory_use().live_bytes > bytes && self.memory().spill_one()?.is_some() {}
        self.trim();
        Ok(())
    }

    pub(crate) fn memory(&self) -> &Manager {
        self.manager(|settings| Manager {
            readers: Census::default(),
            plans: Census::default(),
            head_of_line: FairMutex::new(()),
            resident: Mutex::default(),
            ids_given: AtomicU64::new(0),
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

    /// Spills the oldest value that nobody has claimed, and gives its bytes. Only the head of the line may call this.
    fn spill_one(&self) -> Result<Option<u64>> {
        let mut from = 0;
        loop {
            // A value's last owner may be this thread, and dropping it takes the lock.
            let next = self.resident.lock().range(from..).next().map(|(id, slot)| (*id, slot.clone()));
            let Some((id, slot)) = next else { return Ok(None) };
            if let Some(slot) = slot.upgrade().filter(|slot| slot.claims().load(Ordering::SeqCst) == 0) {
                return slot.spill().map(Some);
            }
            from = id + 1;
        }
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
            let is_short = device.free_bytes() < bytes;
            if is_short && manager.spill_one()?.is_some() {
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
        let manager = self.device().memory();
        let _turn = manager.wait_in_line(canceller)?;
        let _claims: Vec<_> = needed.iter().map(|handle| Claim::new(*handle)).collect();
        let mut spilled = None;
        while spilled.is_none_or(|spilled| spilled < bytes)
            && let Some(more) = manager.spill_one()?
        {
            spilled = Some(spilled.unwrap_or(0) + more);
        }
        Ok(spilled.is_some())
    }
}
