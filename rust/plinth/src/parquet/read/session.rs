//! One reader's shared state, and its way to its files.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::deleted::DeletedRows;
use super::directory::Directory;
use super::plan::{ChunkKey, ChunkPlace};
use super::{ReadMetrics, Scan};
use crate::{Canceller, ParquetFile, Result, Stream};

/// What the parts of a reader share: its stream, settings and metrics. Reads into host memory pass through here, on the
/// thread that asked for the batch. A GPU's pages do not: `cuda` fetches those.
pub(super) struct Session {
    /// What it allocates counts against the memory reserved for the batch in progress.
    pub stream: Stream,
    pub canceller: Canceller,
    pub check_crcs: bool,
    pub deleted: DeletedRows,
    pub is_remote: bool,
    uses_page_index: bool,
    metrics: Mutex<ReadMetrics>,
    /// `None` for a chunk that has no usable offset index.
    directories: Mutex<HashMap<ChunkKey, Option<Arc<Directory>>>>,
}

impl Session {
    pub fn new(stream: Stream, scan: &Scan, canceller: Canceller) -> Self {
        Self {
            stream,
            canceller,
            check_crcs: scan.check_crcs,
            deleted: scan.deleted.clone(),
            is_remote: scan.is_remote,
            uses_page_index: scan.uses_page_index,
            metrics: Mutex::default(),
            directories: Mutex::default(),
        }
    }

    pub fn metrics(&self) -> MutexGuard<'_, ReadMetrics> {
        self.metrics.lock()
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
                let (rows, repeats) = (place.segment.group_rows(), place.descriptor().max_rep_level() > 0);
                let directory = Directory::from_offset_index(&index, &chunk.bytes, rows, repeats);
                known.insert(place.key(), directory.map(Arc::new));
            }
        }
        Ok(chunks.iter().map(|place| known[&place.key()].clone()).collect())
    }
}
