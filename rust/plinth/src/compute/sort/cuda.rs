//! Sorting on a GPU, in rounds.
//!
//! A round packs the next bits of each row's keys into a word, and radix-sorts the words. Runs of up to 32 rows that
//! those leave tied are sorted by comparing them. Only longer runs go on to the next round, whose words start with
//! their numbers. Where a round tells no rows apart, the next starts at the first part in which any differ.

use super::abi::{
    DifferenceArgs, Left, ListTiesArgs, PACKED_PER_THREAD, PackArgs, SORT_THREADS, SearchArgs, SettleArgs, Ties,
    UpToArgs,
};
use crate::column::Storage;
use crate::compute::keys::{Fields, Key, KeyField, NO_PART, table_of};
use crate::compute::radix::{DIGIT_BITS, Items};
use crate::compute::{prefix_sum, rows};
use crate::device::{Work, kernels};
use crate::{Buffer, Column, DataType, Result, Stream};

kernels! {
    SORT = "compute/sort/sort" {
        PACK: PackArgs = "pack_sort_words", SORT_THREADS;
        SETTLE: SettleArgs = "settle_runs", SORT_THREADS;
        LIST_TIES: ListTiesArgs = "list_ties", SORT_THREADS;
        FIND_DIFFERENCE: DifferenceArgs = "find_first_difference", SORT_THREADS;
        COUNT_BEFORE: SearchArgs = "count_rows_before", SORT_THREADS;
        FIND_UP_TO: UpToArgs = "find_rows_up_to", SORT_THREADS;
    }
}

const WORD_BITS: u32 = u64::BITS;

/// Where few rows are wanted, the last of as many in a sample is a bound that rules out most of the others.
pub(super) fn first_rows(stream: &Stream, keys: &[Key], wanted: u64) -> Result<Buffer> {
    let count = keys[0].column.len();
    let step = (count / wanted).isqrt();
    if step < 4 {
        return sort(stream, keys)?.slice(0..4 * wanted);
    }
    let first_of = |listed: &Buffer| {
        let columns = stream.take_rows(&Vec::from_iter(keys.iter().map(|key| key.column.clone())), listed, false)?;
        let keys = Vec::from_iter(columns.into_iter().zip(keys).map(|(column, key)| Key { column, ..*key }));
        rows::pick(stream, listed, &sort(stream, &keys)?.slice(0..4 * wanted)?)
    };
    let last = first_of(&rows::numbers(stream, count / step, 0, step, count)?)?.slice(4 * (wanted - 1)..4 * wanted)?;
    let candidates = stream.submit(|work| {
        let (keys, last, (buffer, bitmap)) =
            (table_of(work, keys)?, work.input(&last)?, work.array(count.div_ceil(32))?);
        work.launch(&FIND_UP_TO, blocks_for(count), UpToArgs { keys, last, bitmap }).map(|()| buffer)
    })?;
    first_of(&stream.rows_where(&Column::new(DataType::Boolean, count, candidates, None)?)?)
}

pub(super) fn count_before(stream: &Stream, sorted: &[Key], keys: &[Key], counts_ties: bool) -> Result<Buffer> {
    stream.submit(|work| {
        let (buffer, counts) = work.array(keys[0].column.len())?;
        let args = SearchArgs { sorted: table_of(work, sorted)?, keys: table_of(work, keys)?, counts, counts_ties };
        work.launch(&COUNT_BEFORE, blocks_for(counts.len()), args).map(|()| buffer)
    })
}

fn sort(stream: &Stream, keys: &[Key]) -> Result<Buffer> {
    let (count, mut fields) = (keys[0].column.len(), Fields::measure(stream, keys, None)?);
    if fields.bits_left() == 0 {
        return rows::numbers(stream, count, 0, 1, count);
    }
    let mut round = Round { stream, keys, order: stream.allocate(4 * count)?, items: count, runs: 1, ties: None };
    while round.items > 0 && fields.bits_left() > 0 {
        let before = (round.items, round.runs);
        round = round.run(&mut fields)?;
        if (round.items, round.runs) == before {
            fields.skip_to(round.first_difference(fields.next_part())?);
        }
    }
    Ok(round.order)
}

struct Round<'a> {
    stream: &'a Stream,
    keys: &'a [Key],
    order: Buffer,
    items: u64,
    runs: u64,
    /// The places and the runs of the items.
    ties: Option<[Buffer; 2]>,
}

impl Round<'_> {
    /// Sorts by some more of the fields, and gives the next round.
    fn run(self, fields: &mut Fields) -> Result<Self> {
        let (run_bits, mut unpacked) = (WORD_BITS - (self.runs - 1).leading_zeros(), fields.clone());
        let packed = unpacked.take(WORD_BITS - run_bits);
        let packed_bits = run_bits + packed.iter().map(|field| field.bits).sum::<u32>();
        let sorted_bits = self.bits_worth_sorting(&packed).min(packed_bits.next_multiple_of(DIGIT_BITS));
        fields.take(sorted_bits - run_bits);
        let [words, rows] =
            self.pack(&packed, packed_bits)?.sorted_by(self.stream, WORD_BITS - sorted_bits..WORD_BITS)?;
        if self.ties.is_none() && fields.next_part() == NO_PART {
            return Ok(Self { order: rows, items: 0, ..self });
        }
        let (items, runs, ties) = self.stream.submit(|work| {
            let (ties, warps) = (self.ties_in(work)?, self.items.div_ceil(32));
            let (totals, counts) = work.array(warps + 1)?;
            let left =
                Left { items: work.array(warps)?.1, starts: work.array(warps)?.1, counts: counts.slice(0..warps) };
            let (keys, words, rows) = (table_of(work, self.keys)?, work.input(&words)?, work.input(&rows)?);
            let args = SettleArgs { keys, ties, words, rows, left, next_part: unpacked.next_part(), sorted_bits };
            work.launch(&SETTLE, blocks_for(self.items), args)?;
            prefix_sum(work, left.counts, counts.slice(warps..warps + 1))?;
            let [items, runs] = self.stream.download_table::<[u32; 2]>(&totals.slice(8 * warps..totals.len())?)?[0];
            let ((place_buffer, places), (run_buffer, run_span)) =
                (work.array(items.into())?, work.array(items.into())?);
            let blocks = if items == 0 { 0 } else { blocks_for(self.items) };
            work.launch(&LIST_TIES, blocks, ListTiesArgs { ties, left, places, runs: run_span })?;
            Ok((items.into(), runs.into(), Some([place_buffer, run_buffer])))
        })?;
        Ok(Self { items, runs, ties, ..self })
    }

    /// Integers that span most of a word are ids or hashes, as a rule, and their top bits leave only short runs. The
    /// first bits of strings and floats say much less.
    fn bits_worth_sorting(&self, packed: &[KeyField]) -> u32 {
        let is_integer = |field: &KeyField| {
            let storage = Storage::of(self.keys[field.key as usize].column.data_type());
            storage != Storage::Strings && storage != Storage::F64
        };
        match packed.iter().find(|field| field.bits > 1) {
            Some(first) if self.ties.is_none() && first.bits > 40 && is_integer(first) => {
                (self.items / 2).max(2).ilog2().next_multiple_of(DIGIT_BITS)
            }
            _ => WORD_BITS,
        }
    }

    fn pack(&self, fields: &[KeyField], bits: u32) -> Result<Items> {
        self.stream.submit(|work| {
            let (keys, fields, ties) = (table_of(work, self.keys)?, work.table(fields)?, self.ties_in(work)?);
            let ((numbers, words), (row_buffer, rows)) = (work.array(self.items)?, work.array(ties.places.len())?);
            let args = PackArgs { keys, fields, ties, words, rows, spare_bits: WORD_BITS - bits };
            work.launch(&PACK, blocks_for(self.items.div_ceil(PACKED_PER_THREAD.into())), args)?;
            Ok(Items { numbers, width: 8, rows: self.ties.as_ref().map(|_| row_buffer) })
        })
    }

    fn first_difference(&self, next_part: u64) -> Result<u64> {
        let found = self.stream.submit(|work| {
            let (keys, ties, (found, inverted_first)) =
                (table_of(work, self.keys)?, self.ties_in(work)?, work.zeroed(1)?);
            let args = DifferenceArgs { keys, ties, next_part, inverted_first };
            work.launch(&FIND_DIFFERENCE, blocks_for(self.items), args).map(|()| found)
        })?;
        Ok(!self.stream.download_table::<u64>(&found)?[0])
    }

    fn ties_in(&self, work: &mut Work<'_>) -> Result<Ties> {
        let mut input = |place: usize| work.optional_input(self.ties.as_ref().map(|ties| &ties[place]));
        Ok(Ties { places: input(0)?, runs: input(1)?, order: work.output(&self.order)? })
    }
}

/// The blocks that give each of `jobs` a thread.
fn blocks_for(jobs: u64) -> u64 {
    jobs.div_ceil(SORT_THREADS.into())
}
