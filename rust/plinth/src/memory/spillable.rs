//! Values that leave the device when others need its memory.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::store::Block;
use crate::{Result, Stream};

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
    fn bytes_to_restore(&self) -> u64;
    fn bytes_on_device(&self) -> u64;
    /// Spills on this stream, or else on the value's own. A failure leaves it on the device.
    fn spill(&self, lane: Option<&Stream>) -> Result<()>;
}

struct Shared<T: Spill> {
    id: u64,
    stream: Stream,
    claims: AtomicUsize,
    place: Mutex<Place<T>>,
}

enum Place<T: Spill> {
    Device(T),
    Spilled { shape: T::Shape, blocks: Vec<Block>, device_bytes: u64 },
}

impl<T: Spill> Spillable<T> {
    /// If the value spills alone, it does so on `stream`, but from any thread.
    pub fn new(stream: &Stream, value: T) -> Self {
        let (id, place) = (stream.device().memory().new_id(), Mutex::new(Place::Device(value)));
        let this = Self(Arc::new(Shared { id, stream: stream.clone(), claims: AtomicUsize::new(0), place }));
        this.note_resident();
        this
    }

    /// The value, which is brought back on `stream` if it has spilled. After a failure it is still spilled.
    pub fn lock(&self, stream: &Stream) -> Result<MappedMutexGuard<'_, T>>
    where
        T: Restore,
    {
        let mut place = self.0.place.lock();
        if let Place::Spilled { shape, blocks, .. } = &*place {
            let value = T::unpack(shape, stream, &mut blocks.iter().map(|block| block.read(0..block.len())))?;
            *place = Place::Device(value);
            self.note_resident();
        }
        Ok(MutexGuard::map(place, |place| match place {
            Place::Device(value) => value,
            Place::Spilled { .. } => unreachable!("it has just come back"),
        }))
    }

    /// Shows the value where it is. That needs no reservation, and it stays there meanwhile.
    pub fn find<R>(&self, look: impl FnOnce(Found<'_, T>) -> R) -> R {
        look(match &*self.0.place.lock() {
            Place::Device(value) => Found::OnDevice(value),
            Place::Spilled { shape, blocks, .. } => Found::Spilled(shape, blocks),
        })
    }

    fn note_resident(&self) {
        self.0.stream.device().memory().note_resident(self.0.id, Arc::downgrade(&self.slot()));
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

impl<T: Spill> Slot for Shared<T> {
    fn claims(&self) -> &AtomicUsize {
        &self.claims
    }

    fn bytes_to_restore(&self) -> u64 {
        match &*self.place.lock() {
            Place::Device(_) => 0,
            Place::Spilled { blocks, device_bytes, .. } => {
                device_bytes + blocks.iter().map(Block::len).max().unwrap_or(0)
            }
        }
    }

    fn bytes_on_device(&self) -> u64 {
        if let Place::Device(value) = &*self.place.lock() { value.device_bytes() } else { 0 }
    }

    fn spill(&self, lane: Option<&Stream>) -> Result<()> {
        let (mut place, manager) = (self.place.lock(), self.stream.device().memory());
        let Place::Device(value) = &*place else { return Ok(()) };
        let (device_bytes, stream, mut blocks) = (value.device_bytes(), lane.unwrap_or(&self.stream), Vec::new());
        let shape = value.pack(stream, &mut |bytes| manager.store.write(bytes).map(|block| blocks.push(block)))?;
        *place = Place::Spilled { shape, blocks, device_bytes };
        manager.note_gone(self.id);
        Ok(())
    }
}

impl<T: Spill> Drop for Shared<T> {
    fn drop(&mut self) {
        self.stream.device().memory().note_gone(self.id);
    }
}
