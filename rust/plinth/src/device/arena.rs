//! Cuts buffers from large blocks of a GPU's memory.
//!
//! The driver's own pools stall every thread while they remap memory, and virtual GPUs have none. Here a free calls
//! nothing: the range waits in a queue until the work that uses it is over, or until the same stream wants it again.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::allocation::{Access, Marks};
use super::driver::{Context, Queue};
use super::free_ranges::FreeRanges;
use super::meter::Meter;
use crate::error::error;
use crate::{ErrorKind, Result};

/// As the driver aligns its allocations.
pub(super) const ALIGNMENT: u64 = 256;
/// Smaller buffers have blocks of their own, so that one which lives long splits no large range.
const LARGE_BYTES: u64 = 1 << 20;
/// The driver maps memory in pages of this size.
const PAGE_BYTES: u64 = 2 << 20;
/// A new block adds half to what is held, up to this.
const MOST_GROWTH: u64 = 2 << 30;
/// Each freed range keeps some events alive, so after this many frees an allocation first retires those that it can.
const MOST_UNEXAMINED: usize = 32;
/// A stream with more freed ranges than these may never wait for its work.
const MOST_UNWATCHED: usize = 256;
/// Where the host is this far ahead of the card, it waits instead of growing the arena.
const MOST_RETIRING_BYTES: u64 = 4 << 30;

pub(super) struct Arena {
    context: &'static Context,
    meter: Arc<Meter>,
    state: Mutex<State>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Size {
    Small,
    Large,
}

#[derive(Default)]
struct State {
    /// Each block's end and the size of its buffers, by its start.
    blocks: BTreeMap<u64, (u64, Size)>,
    /// These two are by [`Size`].
    free: [FreeRanges; 2],
    held: [u64; 2],
    /// By the stream that used them last, oldest first.
    retiring: HashMap<u64, VecDeque<Retiring>>,
    /// The frees since ranges were last retired.
    unexamined: usize,
}

/// A freed range that queued work may still use.
struct Retiring {
    range: Range<u64>,
    size: Size,
    marks: Marks,
}

impl Arena {
    pub fn new(context: &'static Context, meter: Arc<Meter>) -> Self {
        Self { context, meter, state: Mutex::default() }
    }

    /// Large blocks go past this only while their free ranges are too scattered for a buffer.
    fn limit(&self) -> u64 {
        self.meter.share().min(self.context.card.memory_bytes)
    }

    /// The address of `len` bytes, which `queue` may use from this point in its work on.
    pub fn allocate(&self, queue: &Queue, len: u64) -> Result<u64> {
        if len > self.context.card.memory_bytes {
            return Err(error!(OutOfMemory, "the GPU has only {} bytes", self.context.card.memory_bytes));
        }
        let (len, size, mut state) = (len.next_multiple_of(ALIGNMENT), Size::of(len), self.state.lock());
        if size == Size::Large || state.unexamined >= MOST_UNEXAMINED {
            self.retire_asking(&mut state, is_unwatched);
        }
        let found = state.take(len, size).or_else(|| {
            self.retire(&mut state);
            state.take(len, size).or_else(|| state.take_retiring(queue, len, size))
        });
        found.map_or_else(|| self.make_room(&mut state, len, size), Ok)
    }

    /// Takes back what [`Self::allocate`] gave. `marks` must cover its every use.
    pub fn free(&self, address: u64, len: u64, marks: Marks) {
        let mut state = self.state.lock();
        let (range, size) = (address..address + len.next_multiple_of(ALIGNMENT), Size::of(len));
        state.retiring.entry(marks.last_queue_id()).or_default().push_back(Retiring { range, size, marks });
        state.unexamined += 1;
    }

    /// Tries to hold one block for many buffers that come to `len` bytes, so that it need not grow while they are made.
    pub fn expect(&self, len: u64) {
        let mut state = self.state.lock();
        if state.blocks.iter().all(|(start, (end, _))| end - start < len.min(self.limit())) {
            self.retire(&mut state);
            self.release_idle_blocks(&mut state, Size::Large);
            // Some room to spare keeps slightly larger tasks from doing this again.
            let block = (len + len / 8).min(self.room(&state));
            let _ = (block >= len).then(|| self.grow(&mut state, block, Size::Large));
        }
    }

    /// Lets go of its idle blocks, if it holds more than its limit.
    pub fn trim(&self) {
        let mut state = self.state.lock();
        self.retire(&mut state);
        if state.held[Size::Large as usize] > self.limit() {
            self.release_idle_blocks(&mut state, Size::Large);
        }
    }

    /// Allocates where no free range fits: in a new block, in what queued work frees, or else past the limit.
    fn make_room(&self, state: &mut MutexGuard<'_, State>, len: u64, size: Size) -> Result<u64> {
        let room = if size == Size::Small { u64::MAX } else { self.room(state) };
        if len <= room && state.retiring_bytes() < MOST_RETIRING_BYTES {
            let block = (state.held[size as usize] / 2).min(MOST_GROWTH).clamp(len, room);
            match self.grow(state, block, size) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
                outcome => return outcome.map(|()| state.take(len, size).expect("the new block is free")),
            }
        }
        let queued = Vec::from_iter(state.retiring.values().flatten().map(|each| each.marks.clone()));
        MutexGuard::unlocked(state, || queued.iter().try_for_each(|marks| marks.wait(Access::Write)))?;
        self.retire(state);
        if let Some(address) = state.take(len, size) {
            return Ok(address);
        }
        [Size::Small, Size::Large].into_iter().for_each(|size| self.release_idle_blocks(state, size));
        self.grow(state, len, size).map(|()| state.take(len, size).expect("the new block is free"))
    }

    fn room(&self, state: &State) -> u64 {
        self.limit().saturating_sub(state.held[Size::Large as usize])
    }

    fn grow(&self, state: &mut State, len: u64, size: Size) -> Result<()> {
        let len = len.next_multiple_of(PAGE_BYTES);
        let start = self.context.allocate(len)?;
        state.blocks.insert(start, (start + len, size));
        state.held[size as usize] += len;
        state.free[size as usize].insert(start..start + len, &(start..start + len));
        Ok(())
    }

    /// Frees the ranges whose work is over.
    fn retire(&self, state: &mut State) {
        self.retire_asking(state, |_| true);
    }

    /// The same, but the driver is asked only about some streams, since every allocation waits for its answers. A
    /// stream's work ends in order, so the first range that is still in use ends its search.
    fn retire_asking(&self, state: &mut State, is_asked_about: fn(&VecDeque<Retiring>) -> bool) {
        let mut retired = Vec::new();
        state.retiring.retain(|_, queue| {
            let is_over = if is_asked_about(queue) { Marks::are_done } else { Marks::were_done };
            let done = queue.iter().take_while(|each| is_over(&each.marks)).count();
            retired.extend(queue.drain(..done));
            !queue.is_empty()
        });
        state.unexamined = 0;
        for Retiring { range, size, .. } in retired {
            let (&start, &(end, _)) = state.blocks.range(..=range.start).next_back().expect("it was cut from a block");
            let is_idle = state.free[size as usize].insert(range, &(start..end)) == (start..end);
            if is_idle && size == Size::Large && state.held[size as usize] >= self.limit() + PAGE_BYTES {
                self.release_if_idle(state, start..end, size);
            }
        }
    }

    fn release_idle_blocks(&self, state: &mut State, size: Size) {
        for (start, (end, _)) in state.blocks.clone() {
            self.release_if_idle(state, start..end, size);
        }
    }

    fn release_if_idle(&self, state: &mut State, block: Range<u64>, size: Size) {
        if state.free[size as usize].remove(&block) {
            state.blocks.remove(&block.start);
            state.held[size as usize] -= block.end - block.start;
            // SAFETY: all of the block was free. This fails only on a lost device, whose memory is gone anyway.
            let _ = unsafe { self.context.free(block.start) };
        }
    }
}

/// Whether a stream's ranges are unlikely to be retired by a wait of its own: it is closed, or has not waited for long.
fn is_unwatched(ranges: &VecDeque<Retiring>) -> bool {
    ranges.len() > MOST_UNWATCHED || ranges.front().is_some_and(|first| first.marks.last_queue().is_none())
}

impl Size {
    fn of(len: u64) -> Self {
        if len < LARGE_BYTES { Self::Small } else { Self::Large }
    }
}

impl State {
    fn take(&mut self, len: u64, size: Size) -> Option<u64> {
        self.free[size as usize].take(len).map(|range| range.start)
    }

    /// Takes from the shortest range that only `queue` may still be using, since its work is in order.
    fn take_retiring(&mut self, queue: &Queue, len: u64, size: Size) -> Option<u64> {
        let own = self.retiring.get_mut(&queue.id)?;
        let fits = |each: &Retiring| each.size == size && each.len() >= len && each.marks.are_done_but_for(queue);
        let (place, found) =
            own.iter_mut().enumerate().filter(|(_, each)| fits(each)).min_by_key(|(_, it)| it.len())?;
        let address = found.range.start;
        found.range.start += len;
        if found.range.is_empty() {
            own.remove(place);
        }
        Some(address)
    }

    fn retiring_bytes(&self) -> u64 {
        self.retiring.values().flatten().map(Retiring::len).sum()
    }
}

impl Retiring {
    fn len(&self) -> u64 {
        self.range.end - self.range.start
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        // These fail only on a lost device, which runs nothing more.
        state.retiring.values().flatten().for_each(|each| drop(each.marks.wait(Access::Write)));
        // SAFETY: every buffer kept the arena alive, so all are freed, and their work is over.
        state.blocks.keys().for_each(|&start| drop(unsafe { self.context.free(start) }));
    }
}
