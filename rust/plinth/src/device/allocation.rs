//! Shared ownership of memory, and the record of queued work that still uses it.

use std::ops::{Deref, DerefMut, Range};
use std::ptr::{self, NonNull};
use std::sync::{Arc, Weak};
use std::{mem, slice};

use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::driver::{Event, Queue};
use super::mapping::Mapping;
use crate::Result;
use crate::error::error;

/// Marks are few, one or two a stream. Past this many, the finished ones are dropped.
const MARKS_BEFORE_PRUNING: usize = 8;

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
}

/// The end of some queued work that reads or writes an allocation.
#[derive(Clone)]
pub(super) struct Mark {
    pub event: Arc<Event>,
    pub queue: Weak<Queue>,
    pub access: Access,
}

/// The latest read and the latest write by each stream, oldest first.
#[derive(Clone, Default)]
pub(super) struct Marks(Vec<Mark>);

impl Marks {
    pub fn add(&mut self, new: Mark) {
        let covers = |later: &Mark, earlier: &Mark| {
            later.event.follows(&earlier.event) && (later.access == Access::Write || earlier.access == Access::Read)
        };
        self.0.retain(|old| !covers(&new, old));
        if self.0.len() >= MARKS_BEFORE_PRUNING {
            self.0.retain(|old| !old.event.is_done());
        }
        if !self.0.iter().any(|old| covers(old, &new)) {
            self.0.push(new);
        }
    }

    /// The events that must complete before a new access may start.
    fn before(&self, access: Access) -> impl Iterator<Item = &Event> {
        let conflicts = move |mark: &&Mark| access == Access::Write || mark.access == Access::Write;
        self.0.iter().filter(conflicts).map(|mark| &*mark.event)
    }

    /// Blocks this thread until it may make the access.
    pub fn wait(&self, access: Access) -> Result<()> {
        self.before(access).try_for_each(Event::wait)
    }

    /// Holds back later work on `queue` until it may make the access.
    pub fn order(&self, queue: &Queue, access: Access) -> Result<()> {
        self.before(access).try_for_each(|event| queue.wait_for(event))
    }

    pub fn are_done(&self) -> bool {
        self.0.iter().all(|mark| mark.event.is_done())
    }

    /// The same, as far as is known without asking the driver.
    pub fn were_done(&self) -> bool {
        self.0.iter().all(|mark| mark.event.was_done())
    }

    /// Whether all the work is over, or else is queued on `queue`.
    pub fn are_done_but_for(&self, queue: &Queue) -> bool {
        self.0.iter().all(|mark| mark.event.queue_id == queue.id || mark.event.is_done())
    }

    /// Names the stream that came last, open or not.
    pub fn last_queue_id(&self) -> u64 {
        self.0.last().map_or(u64::MAX, |mark| mark.event.queue_id)
    }

    /// The stream that came last, if it is still open.
    pub fn last_queue(&self) -> Option<Arc<Queue>> {
        self.0.last()?.queue.upgrade()
    }
}

/// Gives memory back to where it came from, once the marked work is over.
type Release = Box<dyn FnOnce(Marks) + Send + Sync>;

struct Allocation {
    len: u64,
    marks: Mutex<Marks>,
    /// Held while the host reads or writes the bytes, or queues a copy that does.
    host_access: RwLock<()>,
    release: Option<Release>,
    mapping: Option<Arc<Mapping>>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(release) = self.release.take() {
            release(mem::take(self.marks.get_mut()));
        }
    }
}

/// A range of bytes, on the host or a device, and a share in the allocation that holds it.
#[derive(Clone)]
pub(super) struct Region {
    allocation: Arc<Allocation>,
    pub address: u64,
    pub len: u64,
}

impl Region {
    /// # Safety
    ///
    /// The bytes must stay valid until `release` runs.
    pub unsafe fn new(address: u64, len: u64, release: impl FnOnce(Marks) + Send + Sync + 'static) -> Self {
        Self::over(address, len, Box::new(release), None)
    }

    /// The start of a pinned block.
    ///
    /// # Safety
    ///
    /// The block must have `len` bytes, and nothing else may use it until `release` runs.
    pub unsafe fn pinned(block: Arc<Mapping>, len: u64, release: impl FnOnce(Marks) + Send + Sync + 'static) -> Self {
        Self::over(block.address, len, Box::new(release), Some(block))
    }

    fn over(address: u64, len: u64, release: Release, mapping: Option<Arc<Mapping>>) -> Self {
        let allocation =
            Allocation { len, marks: Mutex::default(), host_access: RwLock::new(()), release: Some(release), mapping };
        Self { allocation: Arc::new(allocation), address, len }
    }

    pub fn mapping(&self) -> Option<Arc<Mapping>> {
        self.allocation.mapping.clone()
    }

    /// Memory that `owner` keeps valid. The owner is dropped after the last queued use.
    ///
    /// # Safety
    ///
    /// The bytes must stay valid until `owner` is dropped.
    pub unsafe fn owned_by(address: u64, len: u64, owner: impl Send + Sync + 'static) -> Self {
        let release = move |marks: Marks| {
            // Waiting fails only on a lost device, which runs nothing more.
            let _ = marks.wait(Access::Write);
            drop(owner);
        };
        // SAFETY: the caller vouches for it.
        unsafe { Self::new(address, len, release) }
    }

    pub fn slice(&self, range: Range<u64>) -> Result<Self> {
        if range.start > range.end || range.end > self.len {
            return Err(error!(InvalidArgument, "bytes {range:?} are not inside a buffer of {}", self.len));
        }
        Ok(Self { address: self.address + range.start, len: range.end - range.start, ..self.clone() })
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.address < other.address + other.len && other.address < self.address + self.len
    }

    pub fn shares_allocation(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
    }

    /// The bytes of the whole allocation.
    pub fn allocation_len(&self) -> u64 {
        self.allocation.len
    }

    pub fn marks(&self) -> Marks {
        self.allocation.marks.lock().clone()
    }

    pub fn mark(&self, mark: Mark) {
        self.allocation.marks.lock().add(mark);
    }

    /// Keeps the host from reading or writing the allocation, for as long as the guard lives.
    pub fn hold_off_host(&self) -> RwLockWriteGuard<'_, ()> {
        self.allocation.host_access.write()
    }

    /// Keeps the host from writing the allocation, for as long as the guard lives.
    pub fn hold_off_host_writes(&self) -> RwLockReadGuard<'_, ()> {
        self.allocation.host_access.read_recursive()
    }

    /// The bytes, once queued writes are over.
    ///
    /// # Safety
    ///
    /// The region must be host memory.
    pub unsafe fn read(&self) -> Result<impl Deref<Target = [u8]>> {
        let lock = self.hold_off_host_writes();
        self.marks().wait(Access::Read)?;
        Ok(Locked { bytes: self.as_ptr(), _lock: lock })
    }

    /// The bytes, once all queued work on them is over.
    ///
    /// # Safety
    ///
    /// The region must be writable host memory.
    pub unsafe fn write(&self) -> Result<impl DerefMut<Target = [u8]>> {
        let lock = self.hold_off_host();
        self.marks().wait(Access::Write)?;
        Ok(Locked { bytes: self.as_ptr(), _lock: lock })
    }

    /// Copies these bytes over `to`.
    ///
    /// # Safety
    ///
    /// Both must be host memory of one length, and not overlap. `to` must be writable.
    pub unsafe fn copy_on_host(&self, to: &Self) -> Result<()> {
        let _locks = Self::lock_for_host(slice::from_ref(self), slice::from_ref(to))?;
        // SAFETY: the caller vouches for the memory, and the locks keep other threads out.
        unsafe { ptr::copy_nonoverlapping(self.as_ptr().cast::<u8>(), to.as_ptr().cast(), self.len as usize) };
        Ok(())
    }

    /// Lets this thread read some regions and write others, once queued work allows it and while the guard lives.
    pub fn lock_for_host<'a>(read: &'a [Self], written: &'a [Self]) -> Result<impl Sized + 'a> {
        let with = |access| move |region: &'a Self| (region, access);
        let mut wanted: Vec<_> =
            written.iter().map(with(Access::Write)).chain(read.iter().map(with(Access::Read))).collect();
        // Locking in one order keeps two opposite callers from waiting for each other. A write comes first, and stays.
        wanted.sort_by_key(|(region, _)| Arc::as_ptr(&region.allocation));
        wanted.dedup_by_key(|(region, _)| Arc::as_ptr(&region.allocation));
        let lock = |(region, access): (&'a Self, Access)| {
            let guard = match access {
                Access::Write => (Some(region.hold_off_host()), None),
                Access::Read => (None, Some(region.hold_off_host_writes())),
            };
            region.marks().wait(access).map(|()| guard)
        };
        wanted.into_iter().map(lock).collect::<Result<Vec<_>>>()
    }

    /// One of the regions for each allocation that they lie in.
    pub fn one_of_each_allocation<'a>(regions: impl Iterator<Item = &'a Self>) -> Vec<Self> {
        let mut regions: Vec<_> = regions.collect();
        regions.sort_unstable_by_key(|region| Arc::as_ptr(&region.allocation));
        regions.dedup_by_key(|region| Arc::as_ptr(&region.allocation));
        regions.into_iter().cloned().collect()
    }

    pub fn as_ptr(&self) -> *mut [u8] {
        // An empty buffer may have the null address, which no slice may.
        let start = NonNull::new(self.address as *mut u8).unwrap_or(NonNull::dangling());
        ptr::slice_from_raw_parts_mut(start.as_ptr(), self.len as usize)
    }
}

/// Host bytes, and the lock that makes it safe to borrow them.
struct Locked<Lock> {
    bytes: *mut [u8],
    _lock: Lock,
}

impl<Lock> Deref for Locked<Lock> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: either lock keeps writers out.
        unsafe { &*self.bytes }
    }
}

impl DerefMut for Locked<RwLockWriteGuard<'_, ()>> {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: this lock keeps everyone else out.
        unsafe { &mut *self.bytes }
    }
}
