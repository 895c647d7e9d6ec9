//! Values that leave the device when others need its memory.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::store::Block;
use crate::{Result, Stream};

/// The time at which a value was last used, before the manager has given it one.
const NEVER: u64 = u64::MAX;

/// What can leave a device as some blocks of bytes.
pub(crate) trait Spill: Sized + Send + 'static {
    /// What stays on the host beside the blocks.
    type Shape: Send;

    /// The memory that it keeps alive, or that it takes once it is back, whichever is more.
    fn device_bytes(&self) -> u64;

    /// Gives each block to `write`. It must manage without device memory if there is none.
    fn pack(&self, stream: &Stream, write: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<Self::Shape>;
}

/// What comes back from its blocks whole.
pub(crate) trait Restore: Spill {
    /// It may take the size of a block beside the value's own.
    fn unpack(
        shape: &Self::Shape,
        stream: &Stream,
        blocks: &mut dyn Iterator<Item = Result<Cow<'_, [u8]>>>,
    ) -> Result<Self>;
}

/// Where a value is, for one who needs only a part of it.
pub(crate) enum Found<'a, T: Spill> {
    OnDevice(&'a T),
    Spilled(&'a T::Shape, &'a [Block]),
}

/// Holds a value between pieces of work. To use it, name it in a reservation, and then [lock](Self::lock) it.
pub(crate) struct Spillable<T: Spill>(Arc<Shared<T>>);

/// A [`Spillable`] of any type.
pub(crate) trait Handle {
    fn slot(&self) -> Arc<dyn Slot>;
}

/// The manager's side of a [`Spillable`].
pub(crate) trait Slot: Send + Sync {
    /// How many reservations need the value. It spills only if none does.
    fn claims(&self) -> &AtomicUsize;
    /// Adds one to those, and gives the bytes that bringing the value back would take.
    fn claim(self: Arc<Self>) -> u64;
    /// Spills on this stream, or else on the value's own, and gives the bytes that it freed. A claim or a failure
    /// leaves it on the device.
    fn spill(self: Arc<Self>, lane: Option<&Stream>) -> Result<u64>;
}

struct Shared<T: Spill> {
    stream: Stream,
    claims: AtomicUsize,
    place: Mutex<Place<T>>,
}

enum Place<T: Spill> {
    Device { value: T, last_used: u64 },
    Spilled { shape: T::Shape, blocks: Vec<Block>, device_bytes: u64 },
}

impl<T: Spill> Spillable<T> {
    /// If the value spills alone, it does so on `stream`, but from any thread.
    pub fn new(stream: &Stream, value: T) -> Self {
        let place = Mutex::new(Place::Device { value, last_used: NEVER });
        let this = Arc::new(Shared { stream: stream.clone(), claims: AtomicUsize::new(0), place });
        this.note_used(&mut this.place.lock());
        Self(this)
    }

    /// The value, which is brought back on `stream` if it has spilled. After a failure it is still spilled.
    pub fn lock(&self, stream: &Stream) -> Result<MappedMutexGuard<'_, T>>
    where
        T: Restore,
    {
        let mut place = self.0.place.lock();
        if let Place::Spilled { shape, blocks, .. } = &*place {
            let value = T::unpack(shape, stream, &mut blocks.iter().map(|block| block.read(0..block.len())))?;
            *place = Place::Device { value, last_used: NEVER };
            self.0.note_used(&mut place);
        }
        Ok(MutexGuard::map(place, |place| match place {
            Place::Device { value, .. } => value,
            Place::Spilled { .. } => unreachable!("it has just come back"),
        }))
    }

    /// Shows the value where it is. That needs no reservation, and it stays there meanwhile.
    pub fn find<R>(&self, look: impl FnOnce(Found<'_, T>) -> R) -> R {
        look(match &*self.0.place.lock() {
            Place::Device { value, .. } => Found::OnDevice(value),
            Place::Spilled { shape, blocks, .. } => Found::Spilled(shape, blocks),
        })
    }
}

impl<T: Spill> Clone for Spillable<T> {
    /// The two share one value.
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Spill> Handle for Spillable<T> {
    fn slot(&self) -> Arc<dyn Slot> {
        self.0.clone()
    }
}

impl<T: Spill> Shared<T> {
    /// Makes it the last to spill, if it is on the device.
    fn note_used(self: &Arc<Self>, place: &mut Place<T>) {
        if let Place::Device { last_used, .. } = place {
            *last_used = self.stream.device().memory().note_used(Arc::<Self>::downgrade(self), *last_used);
        }
    }
}

impl<T: Spill> Slot for Shared<T> {
    fn claims(&self) -> &AtomicUsize {
        &self.claims
    }

    fn claim(self: Arc<Self>) -> u64 {
        self.claims.fetch_add(1, Ordering::SeqCst);
        let mut place = self.place.lock();
        self.note_used(&mut place);
        match &*place {
            Place::Device { .. } => 0,
            Place::Spilled { blocks, device_bytes, .. } => {
                device_bytes + blocks.iter().map(Block::len).max().unwrap_or(0)
            }
        }
    }

    fn spill(self: Arc<Self>, lane: Option<&Stream>) -> Result<u64> {
        let (mut place, manager) = (self.place.lock(), self.stream.device().memory());
        // Whoever has claimed it since it was chosen puts it back on the manager's list.
        let (Place::Device { value, last_used }, 0) = (&*place, self.claims.load(Ordering::SeqCst)) else {
            return Ok(0);
        };
        let (device_bytes, last_used, mut blocks) = (value.device_bytes(), *last_used, Vec::new());
        let write = &mut |bytes| manager.store.write(bytes).map(|block| blocks.push(block));
        let shape = value.pack(lane.unwrap_or(&self.stream), write).inspect_err(|_| self.note_used(&mut place))?;
        *place = Place::Spilled { shape, blocks, device_bytes };
        manager.note_gone(last_used);
        Ok(device_bytes)
    }
}

impl<T: Spill> Drop for Shared<T> {
    fn drop(&mut self) {
        if let Place::Device { last_used, .. } = self.place.get_mut() {
            self.stream.device().memory().note_gone(*last_used);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Canceller, Device, DeviceChoice};

    struct Hog(crate::Buffer);

    impl Spill for Hog {
        type Shape = ();

        fn device_bytes(&self) -> u64 {
            self.0.len()
        }

        fn pack(&self, _: &Stream, _: &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_value_that_was_used_lately_outlasts_a_newer_one() -> Result<()> {
        let stream = Device::builder().choice(DeviceChoice::Cpu).memory_limit(3000).open()?.new_stream()?;
        let new = || stream.allocate(1024).map(|buffer| Spillable::new(&stream, Hog(buffer)));
        let (older, newer) = (new()?, new()?);
        stream.reserve(0, u64::MAX, &[&older], &Canceller::new())?;
        stream.reserve(1500, u64::MAX, &[], &Canceller::new())?;
        assert_eq!([older, newer].map(|it| it.find(|found| matches!(found, Found::OnDevice(_)))), [true, false]);
        Ok(())
    }
}
