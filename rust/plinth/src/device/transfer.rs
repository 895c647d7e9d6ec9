//! Copies between buffers. Pageable memory travels in pieces through pinned blocks, on several threads at once.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::thread::available_parallelism;

use once_cell::sync::OnceCell;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::allocation::{Access, Region};
use super::arena::ALIGNMENT;
use super::driver::Route;
use super::pinned::{PinnedPool, Traffic};
use super::{Buffer, HostBuffer, Stream, zeroed_vec};
use crate::Result;
use crate::error::error;

/// This many threads copying from memory or the page cache fill the link to a card.
const MOST_TRANSFER_THREADS: usize = 16;

/// Up to this size, a copy to the host takes less time than the wait for it.
const SMALL_BYTES: u64 = 8 << 10;

/// The host copies that [`Stream::download_small`] made, end to end.
#[derive(Default)]
pub(crate) struct SmallCopies {
    bytes: Vec<u8>,
    /// The place in those of the copy from each address.
    places: BTreeMap<u64, Range<usize>>,
}

impl SmallCopies {
    pub fn of(&self, buffer: &Buffer) -> Option<&[u8]> {
        let (address, place) = self.places.range(..=buffer.address()).next_back()?;
        self.bytes[place.clone()].get((buffer.address() - address) as usize..)?.get(..buffer.len() as usize)
    }
}

/// The threads that fill and drain pinned blocks. They block, so they are not the ones that compute.
pub(crate) fn transfer_threads() -> Result<&'static ThreadPool> {
    static THREADS: OnceCell<ThreadPool> = OnceCell::new();
    THREADS.get_or_try_init(|| {
        let count = available_parallelism().map_or(1, usize::from).min(MOST_TRANSFER_THREADS);
        let builder = ThreadPoolBuilder::new().num_threads(count).thread_name(|at| format!("plinth-transfer-{at}"));
        // Whoever waits for a job that panics reports it. With no handler, the process would end.
        builder.panic_handler(drop).build().map_err(|cause| error!(OutOfMemory, "could not start threads: {cause}"))
    })
}

impl Stream {
    /// Copies host bytes to a device buffer of the same length. From pinned memory the copy is only queued; other
    /// memory may be changed as soon as this returns.
    pub fn upload(&self, from: &HostBuffer, to: &Buffer) -> Result<()> {
        to.check_on(Some(self.device()))?;
        if self.device().is_gpu() && !from.is_pinned() {
            check_pair(&from.region, &to.region)?;
            return self.upload_bytes(&from.bytes()?, to);
        }
        self.copy_directly(Route::ToDevice, &from.region, &to.region)
    }

    /// Copies device bytes to a host buffer of the same length. To pinned memory the copy is only queued, and
    /// [`HostBuffer::bytes`] waits for it; other memory is filled when this returns.
    pub fn download(&self, from: &Buffer, to: &HostBuffer) -> Result<()> {
        from.check_on(Some(self.device()))?;
        to.check_writable()?;
        if self.device().is_gpu() && !to.is_pinned() {
            check_pair(&from.region, &to.region)?;
            return self.download_bytes(from, &mut to.bytes_mut()?);
        }
        self.copy_directly(Route::ToHost, &from.region, &to.region)
    }

    /// Queues a copy between two device buffers of the same length, which must not overlap.
    pub fn copy(&self, from: &Buffer, to: &Buffer) -> Result<()> {
        from.check_on(Some(self.device()))?;
        to.check_on(Some(self.device()))?;
        self.copy_directly(Route::OnDevice, &from.region, &to.region)
    }

    /// A new device buffer with a copy of `bytes`.
    pub fn buffer_from(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.allocate(bytes.len() as u64)?;
        self.upload_bytes(bytes, &buffer).map(|()| buffer)
    }

    /// Waits for a device buffer's bytes, and gives a copy of them.
    pub fn to_vec(&self, buffer: &Buffer) -> Result<Vec<u8>> {
        let mut bytes = zeroed_vec(buffer.len())?;
        self.download_bytes(buffer, &mut bytes).map(|()| bytes)
    }

    /// Fills `to` with the bytes of a device buffer of the same length.
    pub(crate) fn download_bytes(&self, from: &Buffer, to: &mut [u8]) -> Result<()> {
        self.device().check_alive()?;
        from.check_on(Some(self.device()))?;
        if !self.device().is_gpu() {
            return fill(to, &from.cpu_bytes()?);
        }
        let pieces = self.pieces(from.len()).zip(to.chunks_mut(self.piece_bytes() as usize));
        in_parallel(pieces.collect(), |(piece, to)| {
            fill(to, &self.download_piece(&from.slice(piece)?, Traffic::Bulk)?.bytes()?)
        })
    }

    /// Gives a copy of each device buffer that is small, with far fewer waits than one for each.
    pub(crate) fn download_small(&self, buffers: &[Buffer]) -> Result<SmallCopies> {
        let (mut copies, most) = (SmallCopies::default(), SMALL_BYTES.min(self.piece_bytes()));
        if !self.device().is_gpu() {
            return Ok(copies);
        }
        let small = buffers.iter().filter(|buffer| (1..=most).contains(&buffer.len()));
        small.clone().try_for_each(|buffer| buffer.check_on(Some(self.device())))?;
        let runs = join_neighbours(small.map(|buffer| &buffer.region).collect(), most);
        for some in runs.chunks((self.piece_bytes() / most) as usize) {
            // Waiting first keeps a long kernel from tying up a pinned block.
            some.iter().try_for_each(|run| run.marks().wait(Access::Read))?;
            let block = self.stage(some.iter().map(|run| run.len).sum(), Traffic::Bulk)?;
            let (first, mut end) = (copies.bytes.len(), 0);
            self.submit(|work| {
                some.iter().try_for_each(|from| {
                    let place = end..end + from.len;
                    end = place.end;
                    copies.places.insert(from.address, first + place.start as usize..first + place.end as usize);
                    // SAFETY: the place is as long as the run, in a pinned block that nobody else has.
                    unsafe { work.copy(Route::ToHost, from, &block.region.slice(place)?) }
                })
            })?;
            copies.bytes.extend_from_slice(&block.bytes()?);
        }
        Ok(copies)
    }

    pub(super) fn upload_bytes(&self, from: &[u8], to: &Buffer) -> Result<()> {
        self.device().check_alive()?;
        if !self.device().is_gpu() {
            // SAFETY: the CPU device's memory is the host's, and is writable.
            return fill(&mut unsafe { to.region.write()? }, from);
        }
        let pieces = self.pieces(to.len()).zip(from.chunks(self.piece_bytes() as usize));
        in_parallel(pieces.collect(), |(piece, from)| self.upload_piece(&to.slice(piece)?, |to| fill(to, from)))
    }

    /// Cuts `len` bytes into the ranges that [`Self::upload_piece`] takes.
    pub(crate) fn pieces(&self, len: u64) -> impl Iterator<Item = Range<u64>> + use<> {
        let step = self.piece_bytes();
        (0..len).step_by(step as usize).map(move |start| start..len.min(start + step))
    }

    /// Has `produce` write one piece into pinned memory, and queues its copy to `to`.
    pub(crate) fn upload_piece(&self, to: &Buffer, produce: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        let block = self.stage(to.len(), Traffic::Bulk)?;
        produce(&mut block.bytes_mut()?)?;
        self.upload(&block, to)
    }

    /// Pinned blocks for pieces of these lengths, which a caller's code may keep. There is always one for the first
    /// piece, but no more once half the pool is lent, so that many tasks under a tight cap each get one.
    pub(crate) fn lend_blocks(&self, mut lengths: impl Iterator<Item = u64>) -> Result<Vec<HostBuffer>> {
        let pool = self.pinned_pool()?;
        let lend = |len| pool.lend_piece(len).map(HostBuffer::pinned);
        let first = lengths.next().map(lend).transpose()?;
        let others = lengths.take_while(|_| pool.is_mostly_free()).map_while(|len| lend(len).ok());
        Ok(first.into_iter().chain(others).collect())
    }

    pub(super) fn download_piece(&self, from: &Buffer, traffic: Traffic) -> Result<HostBuffer> {
        // Waiting first keeps a long kernel from tying up a pinned block.
        from.region.marks().wait(Access::Read)?;
        let block = self.stage(from.len(), traffic)?;
        self.download(from, &block).map(|()| block)
    }

    pub(super) fn piece_bytes(&self) -> u64 {
        self.device().gpu().map_or(u64::MAX, |gpu| gpu.pinned.staging_bytes())
    }

    pub(super) fn stage(&self, len: u64, traffic: Traffic) -> Result<HostBuffer> {
        self.pinned_pool()?.stage(len, traffic).map(HostBuffer::pinned)
    }

    fn pinned_pool(&self) -> Result<&Arc<PinnedPool>> {
        self.device().gpu().map(|gpu| &gpu.pinned).ok_or_else(|| error!(Internal, "the CPU stages nothing"))
    }

    /// One copy, with no staging: on a GPU the host's end must be pinned.
    fn copy_directly(&self, route: Route, from: &Region, to: &Region) -> Result<()> {
        self.device().check_alive()?;
        check_pair(from, to)?;
        if from.len == 0 {
            return Ok(());
        }
        if !self.device().is_gpu() {
            // SAFETY: the CPU device's memory is the host's, and the pair was checked.
            return unsafe { from.copy_on_host(to) };
        }
        // The host's end stays locked until it bears the copy's mark.
        let _no_writers = matches!(route, Route::ToDevice).then(|| from.hold_off_host_writes());
        let _no_users = matches!(route, Route::ToHost).then(|| to.hold_off_host());
        // SAFETY: the callers' types give the route, and the pair was checked.
        self.submit(|work| unsafe { work.copy(route, from, to) })
    }
}

/// Runs of up to `most` bytes that cover some regions. Only padding lies between the regions of one run.
fn join_neighbours(mut regions: Vec<&Region>, most: u64) -> Vec<Region> {
    regions.sort_unstable_by_key(|region| region.address);
    let mut runs = Vec::<Region>::new();
    for next in regions {
        let is_near = |run: &&mut Region| {
            let start = next.address - run.address;
            run.shares_allocation(next) && start < run.len + ALIGNMENT && start + next.len <= most
        };
        match runs.last_mut().filter(is_near) {
            Some(run) => run.len = run.len.max(next.address + next.len - run.address),
            None => runs.push(next.clone()),
        }
    }
    runs
}

fn check_pair(from: &Region, to: &Region) -> Result<()> {
    if from.len != to.len {
        Err(error!(InvalidArgument, "{} bytes cannot be copied to a buffer of {}", from.len, to.len))
    } else if from.overlaps(to) {
        Err(error!(InvalidArgument, "the two ends of a copy overlap"))
    } else {
        Ok(())
    }
}

fn fill(to: &mut [u8], from: &[u8]) -> Result<()> {
    to.copy_from_slice(from);
    Ok(())
}

fn in_parallel<Piece: Send>(pieces: Vec<Piece>, copy: impl Fn(Piece) -> Result<()> + Sync + Send) -> Result<()> {
    if pieces.len() <= 1 {
        return pieces.into_iter().try_for_each(copy);
    }
    transfer_threads()?.install(|| pieces.into_par_iter().try_for_each(copy))
}
