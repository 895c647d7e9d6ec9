//! One reader's way to its files and its device.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::cpu::Allowance;
use super::cuda::ReadAhead;
use super::directory::Directory;
use super::plan::{BatchPlan, ChunkKey, ChunkPlace};
use super::{ParquetFile, ReadMetrics, Scan, cpu, cuda, survey};
use crate::{Batch, Canceller, Result, Stream};

/// All of a reader's I/O passes through here, on the thread that asked for the batch.
pub(super) struct Session {
    /// What it allocates counts against the memory reserved for the batch in progress.
    pub stream: Stream,
    pub canceller: Canceller,
    pub check_crcs: bool,
    uses_page_index: bool,
    /// If that batch ends in a row group that is too large for one, the bytes reserved for it.
    pub cutting_within: Option<u64>,
    /// On the CPU, how far that batch's pages may expand.
    pub allowance: Arc<Allowance>,
    metrics: Mutex<ReadMetrics>,
    ahead: Mutex<ReadAhead>,
    /// `None` for a chunk that has no usable offset index.
    directories: Mutex<HashMap<ChunkKey, Option<Arc<Directory>>>>,
    /// The same for those whose headers were walked instead.
    surveyed: Mutex<HashMap<ChunkKey, Option<Arc<Directory>>>>,
}

impl Session {
    pub fn new(stream: Stream, scan: &Scan) -> Self {
        Self {
            stream,
            canceller: Canceller::new(),
            check_crcs: scan.check_crcs,
            uses_page_index: scan.uses_page_index,
            cutting_within: None,
            allowance: Arc::default(),
            metrics: Mutex::default(),
            ahead: Mutex::default(),
            surveyed: Mutex::default(),
            directories: Mutex::default(),
        }
    }

    pub fn metrics(&self) -> MutexGuard<'_, ReadMetrics> {
        self.metrics.lock()
    }

    pub fn ahead(&self) -> MutexGuard<'_, ReadAhead> {
        self.ahead.lock()
    }

    /// Copies of some bytes of a file, asked of its source in one call.
    pub fn read_ranges(&self, file: &ParquetFile, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        self.canceller.check()?;
        let copies = file.source().read(ranges).map_err(|error| error.at(file.name()))?;
        self.metrics().bytes_read += copies.iter().map(|copy| copy.len() as u64).sum::<u64>();
        Ok(copies)
    }

    /// The directory of each chunk that has an offset index. Those not yet known take one read a file.
    pub fn directories(&self, chunks: &[ChunkPlace<'_>]) -> Result<Vec<Option<Arc<Directory>>>> {
        if !self.uses_page_index {
            return Ok(vec![None; chunks.len()]);
        }
        let mut known = self.directories.lock();
        let unknown: Vec<_> = chunks.iter().filter(|place| !known.contains_key(&place.key())).collect();
        for places in unknown.chunk_by(|place, next| place.key().file == next.key().file) {
            let stored = places.iter().map(|place| place.chunk()).collect::<Result<Vec<_>>>()?;
            let ranges: Vec<_> = stored.iter().map(|chunk| chunk.offset_index.clone()).collect();
            let indexes = self.read_ranges(&places[0].segment.file, &ranges)?;
            for ((place, chunk), index) in places.iter().zip(stored).zip(indexes) {
                let directory = Directory::from_offset_index(&index, &chunk.bytes, place.segment.group_rows());
                known.insert(place.key(), directory.map(Arc::new));
            }
        }
        Ok(chunks.iter().map(|place| known[&place.key()].clone()).collect())
    }

    /// Fetches and decodes a plan's rows.
    pub fn decode(&self, plan: &BatchPlan) -> Result<Batch> {
        self.canceller.check()?;
        let plan = self.locate_pages(plan)?;
        let columns = match self.stream.device().is_gpu() {
            true => cuda::read(self, &plan)?,
            false => cpu::read(self, &plan)?,
        };
        Batch::new(plan.schema, plan.rows, columns)
    }

    /// The plan, with directories for the row groups of which it wants only some rows.
    fn locate_pages(&self, plan: &BatchPlan) -> Result<BatchPlan> {
        let partial = plan.segments.iter().filter(|segment| segment.len() < segment.group_rows());
        let places: Vec<_> = partial.flat_map(|segment| segment.places()).collect();
        let indexed = self.directories(&places)?;
        let mut surveyed = self.surveyed.lock();
        let unknown = places
            .iter()
            .zip(&indexed)
            .filter(|(place, index)| index.is_none() && !surveyed.contains_key(&place.key()));
        let unknown: Vec<_> = unknown.map(|(place, _)| *place).filter(|place| self.is_worth_surveying(place)).collect();
        for of_file in unknown.chunk_by(|place, next| place.key().file == next.key().file) {
            let found = survey::directories(self, of_file)?.into_iter().map(|directory| directory.map(Arc::new));
            surveyed.extend(of_file.iter().map(|place| place.key()).zip(found));
        }
        let found = places.iter().zip(indexed).map(|(place, index)| (place.key(), index));
        let found = found.filter_map(|(key, index)| Some((key, index.or_else(|| surveyed.get(&key)?.clone())?)));
        Ok(plan.with_directories(found.collect()))
    }

    /// A survey of a remote chunk reads it all, and one of a repeated column decompresses it all, which pays only when
    /// several batches follow. The CPU's decoders cannot start in the middle of a row.
    fn is_worth_surveying(&self, place: &ChunkPlace<'_>) -> bool {
        match place.descriptor().max_rep_level() {
            0 => self.cutting_within.is_some() || place.segment.file.source().is_local(),
            _ => self.cutting_within.is_some() && self.stream.device().is_gpu(),
        }
    }
}
