//! Many jobs in one launch, each cut into tiles. `kernels/common/grid.cuh` finds a tile's job.

use bytemuck::NoUninit;

use super::abi::{Tiled, TiledJobs};
use super::{Input, Kernel, Work};
use crate::Result;

// SAFETY: the fields have no padding, and `Grid::upload` makes sure that there is none between or after them.
unsafe impl<Job: NoUninit> NoUninit for Tiled<Job> {}

impl<Job> Clone for TiledJobs<Job> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Job> Copy for TiledJobs<Job> {}

/// The jobs of one launch.
pub(crate) struct Grid<Job> {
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
        work.launch(kernel, self.tiles.div_ceil(kernel.threads.into()), args)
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
