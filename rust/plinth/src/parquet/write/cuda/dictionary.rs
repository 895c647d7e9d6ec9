//! Dictionaries. A chunk has one if all its distinct values fit the limit and that makes it smaller; else it is PLAIN.
//! A chunk with categories keeps its dictionary even so, since that is what stores them.

use std::collections::BTreeMap;

use super::abi::{
    DICTIONARY_TILE, DenseValues, DictionarySize, InsertJob, NumberingJob, STRING_PREFIX, ShreddedLeaf, WRITE_THREADS,
};
use super::assembly::Part;
use super::scratch::{Readback, arrays, tiles, zeroed_arrays};
use crate::compute::prefix_sums;
use crate::device::{Grid, Input, Output, TiledJobs, Work, kernels};
use crate::parquet::format::encodings::index_bits;
use crate::parquet::write::Encoding;
use crate::parquet::write::layout::Layout;
use crate::{Codec, Result, Stream};

kernels! {
    BUILDER = "parquet/write/dictionary" {
        INSERT: TiledJobs<InsertJob> = "write_insert_values", WRITE_THREADS;
        MARK_FIRSTS: TiledJobs<NumberingJob> = "write_mark_firsts", WRITE_THREADS;
        NUMBER: TiledJobs<NumberingJob> = "write_number_values", WRITE_THREADS;
    }
}

/// These go in ahead of the rest. Otherwise a column of few values has the whole card race for the same empty slots.
const LEADING_TILES: u64 = 4;

/// A chunk's dictionary, and its values' indices.
pub(super) struct Dictionary {
    pub count: u64,
    /// The body of its page.
    pub plain: Part,
    /// Value `i` has the index `table[slots[i]]`.
    pub slots: Input<u32>,
    pub table: Input<u32>,
}

/// Hash tables that are being filled.
pub(super) struct PendingDictionaries {
    leaves: usize,
    attempts: Vec<Attempt>,
    sizes: Readback<DictionarySize>,
}

struct Attempt {
    leaf: usize,
    job: InsertJob,
    /// How many of the job's values are categories, which come before the leaf's own.
    categories: u64,
}

impl PendingDictionaries {
    /// `seeded` has the values that [`after_categories`](super::shred::after_categories) gave.
    pub fn start(
        work: &mut Work<'_>,
        layout: &Layout,
        leaves: &[ShreddedLeaf],
        seeded: &BTreeMap<usize, DenseValues>,
    ) -> Result<Self> {
        let with_limit = |leaf: usize| match seeded.get(&leaf) {
            Some(&values) => (leaf, values, Codec::MAX_CHUNK_BYTES),
            None => (leaf, leaves[leaf].values, layout.dictionary_bytes),
        };
        let asked = (0..leaves.len()).filter(|&leaf| layout.leaves[leaf].encoding == Encoding::Dictionary);
        let wanted: Vec<_> =
            asked.map(with_limit).filter(|(_, values, _)| (1..u32::MAX.into()).contains(&values.count)).collect();
        let sizes = Readback::new(work, wanted.len())?;
        let tables =
            zeroed_arrays(work, wanted.iter().map(|(_, values, most_bytes)| table_slots(values, *most_bytes)))?;
        let slots = arrays(work, wanted.iter().map(|(_, values, _)| values.count))?;

        let (mut attempts, mut leading, mut rest) = (Vec::new(), Grid::default(), Grid::default());
        for (at, &(leaf, values, most_bytes)) in wanted.iter().enumerate() {
            let (table, slots, size) = (tables[at], slots[at], sizes.at(at));
            let job = InsertJob { values, skipped_tiles: 0, table, slots, size, most_bytes };
            let all = tiles(values.count, DICTIONARY_TILE);
            leading.add(all.min(LEADING_TILES), job);
            rest.add(all.saturating_sub(LEADING_TILES), InsertJob { skipped_tiles: LEADING_TILES, ..job });
            attempts.push(Attempt { leaf, job, categories: values.count - leaves[leaf].values.count });
        }
        leading.launch_warps(work, &INSERT)?;
        rest.launch_warps(work, &INSERT)?;
        Ok(Self { leaves: leaves.len(), attempts, sizes })
    }

    /// Waits for the tables, and queues the numbering of those that are kept. Gives each leaf's dictionary.
    pub fn finish(self, stream: &Stream, work: &mut Work<'_>) -> Result<Vec<Option<Dictionary>>> {
        let attempts = self.attempts.into_iter().zip(self.sizes.wait(stream)?);
        let kept: Vec<_> = attempts.filter(|(attempt, size)| attempt.is_kept(*size)).collect();
        let tables: Vec<_> = kept.iter().map(|(Attempt { job, .. }, size)| (*job, job.distinct(*size))).collect();
        let numbered = number(work, &tables)?;

        let mut dictionaries: Vec<_> = (0..self.leaves).map(|_| None).collect();
        for ((Attempt { leaf, job, categories }, size), (sources, starts)) in kept.into_iter().zip(numbered) {
            let plain = Part::Picked { input: job.values.bytes, sources, starts, len: size.bytes };
            let (slots, table) = (job.slots.slice(categories..job.slots.len()).read_only(), job.table.read_only());
            dictionaries[leaf] = Some(Dictionary { count: job.distinct(size), plain, slots, table });
        }
        Ok(dictionaries)
    }
}

impl Attempt {
    fn is_kept(&self, size: DictionarySize) -> bool {
        let values = self.job.values;
        let index_bytes = values.count * u64::from(index_bits(self.job.distinct(size))) / 8;
        size.bytes <= self.job.most_bytes && (self.categories > 0 || size.bytes + index_bytes < values.bytes.len())
    }
}

impl InsertJob {
    fn distinct(&self, size: DictionarySize) -> u64 {
        size.bytes.checked_div(self.values.width).unwrap_or(size.strings)
    }
}

/// Enough to be at most half full until the dictionary is given up.
fn table_slots(values: &DenseValues, most_bytes: u64) -> u64 {
    let least_width = if values.width == 0 { STRING_PREFIX.into() } else { values.width };
    let of_width = 1u64.checked_shl(8 * values.width.min(8) as u32).filter(|_| values.width > 0).unwrap_or(u64::MAX);
    2 * values.count.min(most_bytes / least_width + 1).min(of_width)
}

/// Takes full tables and their counts. Gives where each one's values lie, and where they start in its page.
fn number(work: &mut Work<'_>, tables: &[(InsertJob, u64)]) -> Result<Vec<(Input<u64>, Input<u64>)>> {
    let firsts = zeroed_arrays(work, tables.iter().map(|(job, _)| job.values.count.div_ceil(32)))?;
    let tile_firsts = zeroed_arrays(work, tables.iter().map(|(job, _)| tiles(job.values.count, DICTIONARY_TILE)))?;
    let places = arrays(work, tables.iter().flat_map(|&(_, count)| [count, count + 1]))?;
    let (mut grid, mut sums) = (Grid::default(), Vec::new());
    for (at, &(InsertJob { values, table, .. }, count)) in tables.iter().enumerate() {
        let (sources, starts) = (places[2 * at], places[2 * at + 1]);
        let job = NumberingJob { values, table, firsts: firsts[at], tile_firsts: tile_firsts[at], sources, starts };
        grid.add(tiles(table.len(), DICTIONARY_TILE), job);
        if values.width == 0 {
            sums.push((starts.slice(0..count), starts.slice(count..count + 1)));
        }
    }
    let args = grid.upload(work)?;
    work.launch_warps(&MARK_FIRSTS, args.tiles, args)?;
    prefix_sums(work, tile_firsts.iter().map(|&counts| (counts, Output::EMPTY)))?;
    work.launch_warps(&NUMBER, args.tiles, args)?;
    prefix_sums(work, sums)?;
    Ok(places.chunks(2).map(|places| (places[0].read_only(), places[1].read_only())).collect())
}
