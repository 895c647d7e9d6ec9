//! A capped pool of pinned host memory. Pinning is slow, so blocks are kept and used again.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::allocation::{Access, Marks, Region};
use super::driver::Context;
use super::mapping::Mapping;
use crate::Result;
use crate::error::error;

/// The smallest block, and so the smallest cap that lets anything move.
pub(super) const SMALLEST_BLOCK: u64 = 64 << 10;
/// The largest piece of a transfer: long enough to fill the link, and short enough that the blocks in use stay in
/// the processor's cache.
const STAGING_BYTES: u64 = 2 << 20;
/// With this many blocks of a size waiting for their copies, the link is the limit and more would not help.
const BLOCKS_IN_FLIGHT: usize = 16;

/// A table's block stays busy until its stream gets to it, which may take long, so many more of those are kept.
const TABLES_IN_FLIGHT: usize = 256;

/// What a block is used for. Below the cap the two share no blocks, so that neither waits for the other.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Traffic {
    Bulk,
    Tables,
}

/// The blocks that may stand in for each other.
#[derive(Clone, Copy, Eq, PartialEq)]
struct Class {
    size: u64,
    traffic: Traffic,
    /// Whether its blocks can be unpinned while views of them remain, as those that callers allocate must be.
    is_registered: bool,
}

impl Class {
    /// Whether a block of this class can serve where one of `wanted` is asked for. Staging may borrow a larger one.
    fn serves(self, wanted: Self, is_staging: bool) -> bool {
        // Kernels read tables straight from their blocks, which CUDA promises only for the driver's own memory.
        let is_suited = if self.is_registered { wanted.traffic == Traffic::Bulk } else { !wanted.is_registered };
        is_suited && (self.size == wanted.size || (is_staging && self.size > wanted.size))
    }
}

pub(super) struct PinnedPool {
    context: &'static Context,
    limit: u64,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    held_bytes: u64,
    /// Blocks that no buffer owns, oldest first. Copies may still be using them.
    idle: VecDeque<Block>,
    /// Staging blocks that are out. Each comes back soon, so it is worth waiting for.
    staging: usize,
}

struct Block {
    memory: Arc<Mapping>,
    class: Class,
    marks: Marks,
}

impl PinnedPool {
    pub fn new(context: &'static Context, limit: u64) -> Arc<Self> {
        Arc::new(Self { context, limit, state: Mutex::default(), returned: Condvar::new() })
    }

    pub fn held_bytes(&self) -> u64 {
        self.state.lock().held_bytes
    }

    /// Whether buffers own less than half of the cap.
    pub fn is_mostly_free(&self) -> bool {
        let state = self.state.lock();
        let is_under_half = |bytes| bytes < self.limit / 2;
        is_under_half(state.held_bytes)
            || is_under_half(state.held_bytes - state.idle.iter().map(|block| block.class.size).sum::<u64>())
    }

    /// The most that [`Self::stage`] may be asked for.
    pub fn staging_bytes(&self) -> u64 {
        STAGING_BYTES.min(1 << self.limit.ilog2())
    }

    /// Memory for as long as the caller likes.
    pub fn allocate(self: &Arc<Self>, len: u64) -> Result<Region> {
        // Eight sizes to each doubling let blocks be reused, and waste at most an eighth.
        let step = (1 << len.max(1).ilog2() >> 3).max(SMALLEST_BLOCK);
        let size = len.max(1).checked_next_multiple_of(step).unwrap_or(u64::MAX);
        self.lend(len, Class { size, traffic: Traffic::Bulk, is_registered: true }, false)
    }

    /// Memory for one piece of a transfer. A thread must drop one before it asks for the next.
    pub fn stage(self: &Arc<Self>, len: u64, traffic: Traffic) -> Result<Region> {
        self.lend(len, self.piece_class(len, traffic), true)
    }

    /// The same, but for as long as the caller likes.
    pub fn lend_piece(self: &Arc<Self>, len: u64) -> Result<Region> {
        self.lend(len, self.piece_class(len, Traffic::Bulk), false)
    }

    fn piece_class(&self, len: u64, traffic: Traffic) -> Class {
        let size = if len <= SMALLEST_BLOCK { SMALLEST_BLOCK } else { self.staging_bytes() };
        Class { size, traffic, is_registered: false }
    }

    fn lend(self: &Arc<Self>, len: u64, class: Class, is_staging: bool) -> Result<Region> {
        assert!(len <= class.size);
        let Block { memory, marks, class } = self.take(class, is_staging)?;
        let (pool, mapping) = (self.clone(), memory.clone());
        let release = move |marks| pool.take_back(Block { memory, class, marks }, is_staging);
        // SAFETY: the block is out of the pool until `release` puts it back.
        let region = unsafe { Region::pinned(mapping, len, release) };
        marks.wait(Access::Write)?;
        Ok(region)
    }

    /// A block whose contents are kept can never be lent again, so it leaves the pool and makes room for another.
    fn take_back(&self, block: Block, is_staging: bool) {
        if !block.memory.has_keepers() {
            return self.settle(is_staging, |state| state.idle.push_back(block));
        }
        let size = block.class.size;
        self.unpin(block);
        self.settle(is_staging, |state| state.held_bytes -= size);
    }

    /// Takes a block out of the pool. Copies may still be using it, so the caller must wait for its marks.
    fn take(&self, class: Class, is_staging: bool) -> Result<Block> {
        let size = class.size;
        let mut state = self.state.lock();
        loop {
            if let Some(block) = self.reuse(&mut state, class) {
                state.staging += usize::from(is_staging);
                return Ok(block);
            }
            if size <= self.limit - state.held_bytes {
                state.held_bytes += size;
                state.staging += usize::from(is_staging);
                drop(state);
                return self.pin(class, is_staging);
            }
            // Unpinning waits for all the card's work and stops every other thread, so another class's block is better.
            let serves = |block: &Block| block.class.serves(class, is_staging);
            if let Some(block) = state.idle.iter().position(serves).and_then(|place| state.idle.remove(place)) {
                state.staging += usize::from(is_staging);
                return Ok(block);
            }
            if size > self.limit || (state.idle.is_empty() && state.staging == 0) {
                let (held, limit) = (state.held_bytes, self.limit);
                return Err(error!(OutOfMemory, "{size} pinned bytes are needed, and {held} of {limit} are in use"));
            }
            self.make_room(&mut state);
        }
    }

    /// An idle block of this class, unless those are busy and a new one would serve better.
    fn reuse(&self, state: &mut MutexGuard<'_, State>, class: Class) -> Option<Block> {
        let idle = state.idle.iter().filter(|block| block.class == class).count();
        // Bulk copies end in the order in which they began, so only the oldest is worth asking about.
        let (most, tries) =
            if class.traffic == Traffic::Bulk { (BLOCKS_IN_FLIGHT, 1) } else { (TABLES_IN_FLIGHT, idle) };
        for _ in 0..tries {
            let oldest = state.idle.iter().position(|block| block.class == class)?;
            let block = state.idle.remove(oldest)?;
            if idle >= most && class.traffic == Traffic::Bulk {
                return Some(block);
            }
            // The driver may take a while to answer, and every transfer thread needs this lock.
            state.staging += 1;
            let is_free = MutexGuard::unlocked(state, || block.marks.are_done());
            state.staging -= 1;
            self.returned.notify_all();
            match class.traffic {
                _ if is_free => return Some(block),
                Traffic::Bulk => state.idle.push_front(block),
                Traffic::Tables => state.idle.push_back(block),
            }
        }
        let must_wait = idle >= most || class.size > self.limit - state.held_bytes;
        let oldest = state.idle.iter().position(|block| block.class == class).filter(|_| must_wait)?;
        state.idle.remove(oldest)
    }

    fn pin(&self, class: Class, is_staging: bool) -> Result<Block> {
        let map = if class.is_registered { Mapping::registered } else { Mapping::from_driver };
        let memory = map(self.context, class.size);
        let memory = memory.inspect_err(|_| self.settle(is_staging, |state| state.held_bytes -= class.size))?;
        Ok(Block { memory: Arc::new(memory), class, marks: Marks::default() })
    }

    /// Frees the oldest idle block, or else waits for a staging block to come back.
    fn make_room(&self, state: &mut MutexGuard<'_, State>) {
        match state.idle.pop_front() {
            Some(block) => {
                state.held_bytes -= block.class.size;
                self.unpin(block);
            }
            None => self.returned.wait(state),
        }
    }

    /// Ends a loan, and wakes those who wait for room.
    fn settle(&self, is_staging: bool, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.staging -= usize::from(is_staging);
        self.returned.notify_all();
    }

    fn unpin(&self, block: Block) {
        // Waiting fails only on a lost device, which copies nothing more.
        let _ = block.marks.wait(Access::Write);
        // SAFETY: its copies are over, and no buffer has it or will.
        unsafe { block.memory.unpin() };
    }
}

impl Drop for PinnedPool {
    fn drop(&mut self) {
        for block in std::mem::take(&mut self.state.get_mut().idle) {
            self.unpin(block);
        }
    }
}
