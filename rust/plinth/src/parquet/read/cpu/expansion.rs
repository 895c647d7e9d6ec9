//! How far the pages of one batch may expand on the CPU.
//!
//! A GPU measures first and then allocates, which can fail. The parquet crate grows its buffers as it decodes, and a
//! failure there ends the process. So what a page will take is counted here before the crate sees it.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescPtr;

use super::counts::fewest_bits;
use super::streams::{Deltas, Streams, runs};
use crate::error::error;
use crate::parquet::format::encodings::byte_arrays;
use crate::parquet::read::plan::ChunkPlan;
use crate::parquet::read::rows::RowRanges;
use crate::{Error, Result, limits};

/// A page is decoded whole however few of its rows are wanted, so this much is allowed whatever the device's limit.
const LEAST_MEMORY: u64 = 64 << 20;

/// Where no entry of a dictionary is longer, each value is counted as the longest, and the indices are not read.
const SHORT_ENTRY_BYTES: u64 = 64;

/// The crate keeps a level of each kind for each value of a list.
const LEVEL_BYTES: u64 = 4;

/// The memory that a batch may still take. All its tasks share one.
#[derive(Default)]
pub(in crate::parquet::read) struct Allowance {
    memory: u64,
    /// What the caller asked for, as the size of a batch.
    asked: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub fn new(device_memory: u64, asked: u64) -> Self {
        Self { memory: device_memory.max(LEAST_MEMORY), asked, spent: AtomicU64::new(0) }
    }

    pub fn spend(&self, bytes: u64) -> Result<()> {
        let _ = self.spent.fetch_update(Relaxed, Relaxed, |spent| Some(spent.saturating_add(bytes)));
        self.check()
    }

    /// After a failure, a batch of fewer rows may do.
    pub fn check(&self) -> Result<()> {
        let (spent, memory) = (self.spent.load(Relaxed), self.memory);
        limits::ROW.check(spent.saturating_sub(self.asked))?;
        if spent > memory { Err(error!(OutOfMemory, "{spent} bytes are needed, of {memory}")) } else { Ok(()) }
    }
}

/// Follows a chunk's pages on their way to the crate, and charges the allowance for what each will be decoded to.
pub(super) struct Expansion {
    allowance: Arc<Allowance>,
    leaf: ColumnDescPtr,
    /// The wanted rows, counted among those that start in the fetched pages. `None` if all are wanted.
    wanted: Option<RowRanges>,
    rows_passed: u64,
    /// A page's bytes and its decoder's tables last only until the next page, so only the largest are paid for.
    largest_page: u64,
    entry_lengths: Vec<u32>,
    longest_entry: u64,
}

impl Expansion {
    pub fn new(plan: &ChunkPlan, leaf: ColumnDescPtr, allowance: Arc<Allowance>) -> Self {
        let segment = plan.place.segment;
        let wanted = (segment.len() < segment.group_rows()).then(|| plan.rows.clone());
        Self { allowance, leaf, wanted, rows_passed: 0, largest_page: 0, entry_lengths: Vec::new(), longest_entry: 0 }
    }

    /// Pays for memory that one page needs while it is being decoded.
    pub fn hold(&mut self, bytes: u64) -> Result<()> {
        let more = bytes.saturating_sub(self.largest_page);
        self.largest_page += more;
        self.allowance.spend(more)
    }

    /// Steps over a flat column's page that is not decoded.
    pub fn skip(&mut self, rows: u32) {
        self.rows_passed += u64::from(rows);
    }

    /// Pays for the wanted values of the next page, which is decompressed.
    pub fn admit(&mut self, page: &Page) -> Result<()> {
        if page.is_dictionary_page() {
            self.measure_entries(page);
            return self.allowance.spend(page.buffer().len() as u64);
        }
        let streams = Streams::of(page, &self.leaf).ok_or_else(short_levels)?;
        let values = u64::from(page.num_values());
        if matches!(page.encoding(), Encoding::DELTA_LENGTH_BYTE_ARRAY | Encoding::DELTA_BYTE_ARRAY) {
            // The crate unpacks all the lengths and prefixes at once.
            self.hold(page.buffer().len() as u64 + values * size_of::<[u32; 2]>() as u64)?;
        }
        let (kept, levels) = match self.leaf.max_rep_level() {
            0 => (self.pass_rows(values, false), 0),
            _ => (self.pass_lists(&streams, values)?, LEVEL_BYTES),
        };
        self.allowance.spend(kept * (levels + fewest_bits(&self.leaf) / 8))?;
        match self.leaf.physical_type() {
            Physical::BYTE_ARRAY if kept > 0 => self.allowance.spend(self.string_bytes(page, streams.values, kept)),
            _ => Ok(()),
        }
    }

    /// Steps over some rows, and gives how many are wanted, with the one before if that goes on here.
    fn pass_rows(&mut self, rows: u64, continues_row: bool) -> u64 {
        let touched = self.rows_passed.saturating_sub(continues_row.into())..self.rows_passed + rows;
        self.rows_passed = touched.end;
        self.wanted.as_ref().map_or(rows, |wanted| wanted.within(touched).map(|rows| rows.end - rows.start).sum())
    }

    /// Steps over the rows of a page of lists, and gives its count of values if any of them is wanted.
    fn pass_lists(&mut self, streams: &Streams<'_>, values: u64) -> Result<u64> {
        if self.wanted.is_none() {
            return Ok(values);
        }
        let mut rows = 0;
        let levels = streams.repetitions(values, |level, count| rows += if level == 0 { count } else { 0 });
        // The crate would skip for ever, waiting for the rest.
        if levels < values {
            return Err(short_levels());
        }
        Ok(if self.pass_rows(rows, streams.continues_row()) > 0 { values } else { 0 })
    }

    fn measure_entries(&mut self, dictionary: &Page) {
        if self.leaf.physical_type() == Physical::BYTE_ARRAY {
            self.entry_lengths = byte_arrays(dictionary.buffer()).map(|entry| entry.len() as u32).collect();
            self.longest_entry = self.entry_lengths.iter().copied().max().unwrap_or(0).into();
        }
    }

    /// At least the bytes of any `kept` of a page's strings, whose encoded form is `stream`.
    fn string_bytes(&self, page: &Page, stream: &[u8], kept: u64) -> u64 {
        let (stored, mut all) = (stream.len() as u64, 0);
        match (page.encoding(), stream) {
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, &[width @ ..=32, ref indices @ ..])
                if self.longest_entry > SHORT_ENTRY_BYTES =>
            {
                let length = |index| self.entry_lengths.get(index as usize).map_or(0, |&length| u64::from(length));
                runs(indices, width, page.num_values().into(), |index, count| all += length(index) * count);
                all.min(kept * self.longest_entry)
            }
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, _) => kept * self.longest_entry,
            (Encoding::DELTA_BYTE_ARRAY, _) => {
                Deltas::new(stream).inspect(|prefixes| prefixes.read(|prefix| all += stored.min(prefix.into())));
                (all + stored).min(kept * stored)
            }
            _ => stored,
        }
    }
}

fn short_levels() -> Error {
    error!(CorruptInput, "the levels end early")
}
