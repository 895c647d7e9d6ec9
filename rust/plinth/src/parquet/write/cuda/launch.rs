//! Ways to serve every column and page with one launch, one allocation or one download.

use std::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit};

use super::abi::{RunningSumJob, Tiled, TiledJobs, WRITE_BLOCK_THREADS, WRITE_THREADS};
use crate::device::{Input, Kernel, Output, Work, kernels};
use crate::{Buffer, Result, Stream};

kernels! {
    SUMS = "parquet/write/sums" {
        RUNNING_SUMS: TiledJobs<RunningSumJob> = "write_running_sums", WRITE_BLOCK_THREADS;
    }
}

/// Arrays that share an allocation start at multiples of this many items, so that wide accesses suit them.
const ARRAY_ALIGNMENT: u64 = 16;

// SAFETY: the fields have no padding, and `Grid::upload` makes sure that there is none between or after them.
unsafe impl<Job: NoUninit> NoUninit for Tiled<Job> {}

impl<Job> Clone for TiledJobs<Job> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Job> Copy for TiledJobs<Job> {}

pub(super) fn tiles(items: u64, tile: u32) -> u64 {
    items.div_ceil(tile.into())
}

/// The jobs of one launch.
pub(super) struct Grid<Job> {
    jobs: Vec<Tiled<Job>>,
    tiles: u64,
}

impl<Job> Default for Grid<Job> {
    fn default() -> Self {
        Self { jobs: Vec::new(), tiles: 0 }
    }
}

impl<Job: NoUninit> Grid<Job> {
    /// Adds a job, unless it has no tiles.
    pub fn add(&mut self, tiles: u64, job: Job) {
        if tiles > 0 {
            self.jobs.push(Tiled { first_tile: self.tiles, job });
            self.tiles += tiles;
        }
    }

    pub fn upload(&self, work: &mut Work<'_>) -> Result<TiledJobs<Job>> {
        const { assert!(size_of::<Tiled<Job>>() == size_of::<u64>() + size_of::<Job>()) };
        let jobs = if self.jobs.is_empty() { Input::EMPTY } else { work.table(&self.jobs)? };
        Ok(TiledJobs { jobs, tiles: self.tiles })
    }

    /// Gives each tile a thread.
    pub fn launch_threads(&self, work: &mut Work<'_>, kernel: &Kernel<TiledJobs<Job>>) -> Result<()> {
        let args = self.upload(work)?;
        work.launch(kernel, tiles(self.tiles, WRITE_THREADS), args)
    }

    /// Gives each tile a warp.
    pub fn launch_warps(&self, work: &mut Work<'_>, kernel: &Kernel<TiledJobs<Job>>) -> Result<()> {
        let args = self.upload(work)?;
        work.launch_warps(kernel, self.tiles, args)
    }

    /// Gives each tile a block.
    pub fn launch_blocks(&self, work: &mut Work<'_>, kernel: &Kernel<TiledJobs<Job>>) -> Result<()> {
        let args = self.upload(work)?;
        work.launch(kernel, self.tiles, args)
    }
}

impl<Job: NoUninit> FromIterator<(u64, Job)> for Grid<Job> {
    fn from_iter<Jobs: IntoIterator<Item = (u64, Job)>>(jobs: Jobs) -> Self {
        let mut grid = Self::default();
        jobs.into_iter().for_each(|(tiles, job)| grid.add(tiles, job));
        grid
    }
}

/// Queues the running sums of some arrays, each with the place for its total, which may be empty.
pub(super) fn running_sums(
    work: &mut Work<'_>,
    arrays: impl IntoIterator<Item = (Output<u64>, Output<u64>)>,
) -> Result<()> {
    let jobs = arrays.into_iter().map(|(numbers, total)| (1, RunningSumJob { numbers, total }));
    jobs.collect::<Grid<_>>().launch_blocks(work, &RUNNING_SUMS)
}

/// An array of unspecified content for each count, all in one allocation.
pub(super) fn arrays<T>(work: &mut Work<'_>, counts: impl IntoIterator<Item = u64>) -> Result<Vec<Output<T>>> {
    share(counts, |total| Ok(work.array(total)?.1))
}

/// The same, zeroed.
pub(super) fn zeroed_arrays<T>(work: &mut Work<'_>, counts: impl IntoIterator<Item = u64>) -> Result<Vec<Output<T>>> {
    share(counts, |total| Ok(work.zeroed(total)?.1))
}

fn share<T>(
    counts: impl IntoIterator<Item = u64>,
    allocate: impl FnOnce(u64) -> Result<Output<T>>,
) -> Result<Vec<Output<T>>> {
    let (ranges, total) = carve(counts);
    let all = if total == 0 { Output::EMPTY } else { allocate(total)? };
    Ok(ranges.into_iter().map(|range| all.slice(range)).collect())
}

/// Where arrays lie in one allocation, and its size, which saturates so that allocating it fails.
pub(super) fn carve(counts: impl IntoIterator<Item = u64>) -> (Vec<Range<u64>>, u64) {
    let mut total: u64 = 0;
    let place = |count| {
        let start = total.checked_next_multiple_of(ARRAY_ALIGNMENT).unwrap_or(u64::MAX);
        total = start.saturating_add(count);
        start..total
    };
    (counts.into_iter().map(place).collect(), total)
}

/// Results that start as zeros, and that the host will wait for.
pub(super) struct Answers<T> {
    buffer: Buffer,
    pub span: Output<T>,
}

impl<T: CheckedBitPattern> Answers<T> {
    pub fn new(work: &mut Work<'_>, count: usize) -> Result<Self> {
        work.zeroed(count as u64).map(|(buffer, span)| Self { buffer, span })
    }

    pub fn at(&self, index: usize) -> Output<T> {
        self.span.slice(index as u64..index as u64 + 1)
    }

    /// Waits for all that has been queued on the stream, unless there are none.
    pub fn wait(&self, stream: &Stream) -> Result<Vec<T>> {
        stream.download_table(&self.buffer)
    }
}
