//! The key index on a GPU.
//!
//! Nobody knows how many new keys some rows have. A table for the most that they could have would not fit the cache, so
//! they try a small one first. That is cheap where it fails: the kernel gives up as soon as the table is crowded.

use std::ops::ControlFlow::{self, Break, Continue};

use super::abi::{KEY_THREADS, KEYS_PER_THREAD, KeyIndexArgs, NUMBERS_PER_THREAD, NormalizeArgs, ProbeArgs};
use super::{Inserted, KeyRows};
use crate::column::{ColumnView, Storage};
use crate::compute::prefix_sum;
use crate::device::{Input, Output, Work, kernels};
use crate::{Buffer, Column, Result, Stream};

kernels! {
    KEY_INDEX = "compute/key_index/key_index" {
        ENTER_KNOWN: KeyIndexArgs = "enter_known_keys", KEY_THREADS;
        INSERT: KeyIndexArgs = "insert_keys", KEY_THREADS;
        INSERT_NUMBERS: KeyIndexArgs = "insert_numbers", KEY_THREADS;
        PAIR_RANKS: KeyIndexArgs = "pair_ranks", KEY_THREADS;
        NUMBER: KeyIndexArgs = "number_keys", KEY_THREADS;
        PROBE: ProbeArgs = "probe_keys", KEY_THREADS;
        NORMALIZE: NormalizeArgs = "normalize_floats", KEY_THREADS;
    }
}

const FIRST_SLOTS: u64 = 1 << 14;
/// The next table is for the rate at which keys came until one was crowded, and at most this much larger.
const MOST_GROWTH: u64 = 256;
/// A table is crowded when a key has tried this many slots, unless it is sure to have room.
const MOST_PROBES: u32 = 64;
/// These rows go into an empty table first. Where keys are few, every thread would otherwise contend to enter them.
const LEADING_ROWS: u64 = 1024;

pub(super) fn insert(
    stream: &Stream,
    known: &[Column],
    mut table: Option<Buffer>,
    rows: KeyRows<'_>,
) -> Result<Inserted> {
    let count = known[0].len();
    // Four slots for each known key leave the table good for the rows to come.
    let ample = (2 * (count + rows.len())).max(4 * count).clamp(1, u32::MAX.into());
    table.take_if(|table| slots_of(table) < 2 * count);
    let mut slots = table.as_ref().map_or(FIRST_SLOTS.max(4 * count).min(ample), slots_of);
    loop {
        match stream.submit(|work| try_table(stream, work, known, rows, table.take(), slots))? {
            Break(inserted) => return Ok(inserted),
            Continue(reached) => slots = (slots * (4 * rows.len() / reached).min(MOST_GROWTH)).min(ample),
        }
    }
}

/// Tries a table of `slots`, which is made if there is none. If that is crowded, gives the rows that it reached.
fn try_table(
    stream: &Stream,
    work: &mut Work<'_>,
    known: &[Column],
    rows: KeyRows<'_>,
    table: Option<Buffer>,
    slots: u64,
) -> Result<ControlFlow<Inserted, u64>> {
    let (count, words, (known_views, keys)) = (known[0].len(), rows.len().div_ceil(32), views(work, known, rows)?);
    let table = table.map_or_else(|| new_table(work, known_views, count, slots), Ok)?;
    let (id_buffer, ids) = work.array(rows.len())?;
    // The number of new keys lies beside the flag, so that one copy fetches both.
    let (outcome, ranks) = work.zeroed(words + 2)?;
    let args = KeyIndexArgs {
        keys,
        selection: work.optional_column(rows.selection)?,
        ids,
        entered: work.array(words)?.1,
        ranks: ranks.slice(0..words),
        crowded_at: ranks.slice(words + 1..words + 2),
        most_probes: if 3 * slots > 4 * (count + rows.len()) { u32::MAX } else { MOST_PROBES },
        ..table_args(known_views, count, work.output(&table)?)
    };
    let is_number = matches!(rows.keys, [key] if Storage::of(key.data_type()).fits_a_word());
    let (kernel, each) = if is_number { (&INSERT_NUMBERS, NUMBERS_PER_THREAD) } else { (&INSERT, KEYS_PER_THREAD) };
    if count == 0 {
        work.launch(kernel, 1, KeyIndexArgs { ids: ids.slice(0..LEADING_ROWS.min(rows.len())), ..args })?;
    }
    work.launch(kernel, blocks_for(rows.len().div_ceil(each.into())).min(work.resident_blocks(kernel)?), args)?;
    prefix_sum(work, args.ranks, ranks.slice(words..words + 1))?;
    let [new_keys, crowded_at] = stream.download_table::<[u64; 2]>(&outcome.slice(8 * words..outcome.len())?)?[0];
    if crowded_at != 0 {
        return Ok(Continue(crowded_at));
    }
    let (row_buffer, new_rows) = work.array(new_keys)?;
    if new_keys > 0 {
        work.launch(&PAIR_RANKS, blocks_for(words), args)?;
        let blocks = blocks_for(rows.len().max(slots)).min(work.resident_blocks(&NUMBER)?);
        work.launch(&NUMBER, blocks, KeyIndexArgs { new_rows, ..args })?;
    }
    Ok(Break(Inserted { ids: id_buffer, new_rows: row_buffer, table }))
}

pub(super) fn probe(stream: &Stream, known: &[Column], table: Option<&Buffer>, rows: KeyRows<'_>) -> Result<Buffer> {
    stream.submit(|work| {
        let (count, (known, keys)) = (known[0].len(), views(work, known, rows)?);
        // A probe ends at an empty slot, and the more there are the sooner it does.
        let table = table.filter(|table| 3 * slots_of(table) > 4 * count).cloned();
        let table = table.map_or_else(|| new_table(work, known, count, (4 * count).clamp(1, u32::MAX.into())), Ok)?;
        let (selection, slots, (buffer, ids)) =
            (work.optional_column(rows.selection)?, work.input(&table)?, work.array(rows.len())?);
        let blocks = blocks_for(rows.len()).min(work.resident_blocks(&PROBE)?);
        work.launch(&PROBE, blocks, ProbeArgs { known, keys, selection, slots, ids }).map(|()| buffer)
    })
}

pub(super) fn normalize(stream: &Stream, floats: &Buffer, width: u64) -> Result<()> {
    stream.submit(|work| {
        let args = NormalizeArgs { floats: work.output(floats)?, width: width as u32 };
        work.launch(&NORMALIZE, blocks_for(floats.len() / width), args)
    })
}

/// The views of the known keys and of the rows, from one table.
fn views(work: &mut Work<'_>, known: &[Column], rows: KeyRows<'_>) -> Result<(Input<ColumnView>, Input<ColumnView>)> {
    let mut both = work.columns(known.iter().chain(rows.keys))?;
    Ok((both.take(known.len() as u64), both))
}

fn new_table(work: &mut Work<'_>, known: Input<ColumnView>, count: u64, slots: u64) -> Result<Buffer> {
    let (table, slots) = work.zeroed(slots)?;
    work.launch(&ENTER_KNOWN, blocks_for(count), table_args(known, count, slots)).map(|()| table)
}

fn table_args(known: Input<ColumnView>, count: u64, slots: Output<u64>) -> KeyIndexArgs {
    KeyIndexArgs {
        known,
        keys: Input::EMPTY,
        selection: ColumnView::ABSENT,
        slots,
        ids: Output::EMPTY,
        entered: Output::EMPTY,
        ranks: Output::EMPTY,
        new_rows: Output::EMPTY,
        crowded_at: Output::EMPTY,
        most_probes: u32::MAX,
        known_count: count as u32,
    }
}

fn slots_of(table: &Buffer) -> u64 {
    table.len() / size_of::<u64>() as u64
}

/// The blocks that give each of `jobs` a thread.
fn blocks_for(jobs: u64) -> u64 {
    jobs.div_ceil(KEY_THREADS.into())
}
