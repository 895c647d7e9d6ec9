//! Turns row groups' slices into levels and dense values, for each leaf of each in turn.

use std::collections::BTreeMap;
use std::ops::{Add, Sub};

use parquet::basic::Type as Physical;

use super::abi::{
    DenseForm, DenseValues, Descent, JoinLengths, JoinValuesJob, LeafPlace, ShredJob, ShredPiece, ShreddedLeaf,
    WRITE_THREADS,
};
use super::assembly::Assembly;
use super::descent::{self, Piece};
use super::scratch::{Readback, arrays};
use crate::compute::prefix_sums;
use crate::device::{Bytes, Grid, Output, TiledJobs, Work, kernels};
use crate::parquet::write::cutter::Rows;
use crate::parquet::write::layout::Leaf;
use crate::{Batch, DataType, Result, Stream, TimeUnit};

kernels! {
    SHREDDER = "parquet/write/shred" {
        COUNT_VALUES: TiledJobs<ShredPiece> = "write_count_values", WRITE_THREADS;
        SHRED: TiledJobs<ShredJob> = "write_shred", WRITE_THREADS;
    }
}

/// A piece, and how much it adds to its leaf.
struct Counted {
    piece: ShredPiece,
    size: LeafPlace,
}

/// A leaf that has its arrays.
struct Allocated<'a> {
    leaf: ShreddedLeaf,
    /// The pieces that must be written, and the room for their values.
    pieces: &'a [Counted],
    dense: Output<u8>,
}

/// Waits once, and once more for each level of lists.
pub(super) fn shred(
    stream: &Stream,
    work: &mut Work<'_>,
    leaves: &[Leaf],
    groups: &[Rows],
) -> Result<Vec<ShreddedLeaf>> {
    let pieces = chunks(leaves, groups).map(|(_, leaf, rows)| pieces_of(leaf, &rows.slices).collect());
    shred_pieces(stream, work, pieces.collect())
}

/// For each leaf that has categories, those and then its own values. A dictionary of these starts with the categories.
pub(super) fn after_categories(
    stream: &Stream,
    work: &mut Work<'_>,
    leaves: &[Leaf],
    groups: &[Rows],
) -> Result<BTreeMap<usize, DenseValues>> {
    let seeded = chunks(leaves, groups).enumerate().filter_map(|(chunk, (place, leaf, rows))| {
        rows.categories.get(&place).map(|categories| (chunk, leaf, leaf.flat(), categories, rows))
    });
    let seeded = Vec::from_iter(seeded);
    if seeded.is_empty() {
        return Ok(BTreeMap::new());
    }
    let pieces = seeded.iter().map(|(_, leaf, flat, categories, rows)| {
        pieces_of(flat, categories).chain(pieces_of(leaf, &rows.slices)).collect()
    });
    let shredded = shred_pieces(stream, work, pieces.collect())?;
    Ok(seeded.iter().map(|(chunk, ..)| *chunk).zip(shredded.iter().map(|leaf| leaf.values)).collect())
}

/// Each leaf and its place, for each row group.
fn chunks<'a>(leaves: &'a [Leaf], groups: &'a [Rows]) -> impl Iterator<Item = (usize, &'a Leaf, &'a Rows)> {
    groups.iter().flat_map(move |rows| leaves.iter().enumerate().map(move |(place, leaf)| (place, leaf, rows)))
}

fn pieces_of<'a>(leaf: &'a Leaf, slices: &'a [Batch]) -> impl Iterator<Item = Piece<'a>> {
    slices.iter().map(move |slice| Piece::new(leaf, slice))
}

/// Joins each list of pieces into one leaf, which is like that of its last piece.
fn shred_pieces(stream: &Stream, work: &mut Work<'_>, lists: Vec<Vec<Piece<'_>>>) -> Result<Vec<ShreddedLeaf>> {
    let (leaves, counts): (Vec<_>, Vec<_>) = lists.iter().map(|list| (list[list.len() - 1].leaf, list.len())).unzip();
    let mut pieces: Vec<_> = lists.into_iter().flatten().collect();
    descent::pass_lists(stream, work, &mut pieces)?;
    let counted = count(stream, work, &mut pieces)?;
    let mut rest = counted.as_slice();
    let pieces_of_leaves: Vec<_> = counts.into_iter().filter_map(|count| rest.split_off(..count)).collect();
    let allocated = allocate(work, &leaves, &pieces_of_leaves)?;
    work.scope(|work| fill(work, &allocated))?;
    Ok(allocated.iter().map(|allocated| allocated.leaf).collect())
}

fn count(stream: &Stream, work: &mut Work<'_>, pieces: &mut [Piece<'_>]) -> Result<Vec<Counted>> {
    // Rows, values, bytes and a fault for each.
    let results = Readback::new(work, 4 * pieces.len())?;
    let descents = descent::descend(work, &mut pieces.iter_mut().collect::<Vec<_>>(), |at| results.at(4 * at + 3))?;
    let tile_counts = arrays(work, pieces.iter().flat_map(|piece| [piece.tiles(); 3]))?;
    let describe = |((piece, descent), counts)| describe(work, piece, descent, counts);
    let jobs = pieces.iter().zip(descents).zip(tile_counts.chunks(3)).map(describe).collect::<Result<Vec<_>>>()?;
    jobs.iter().map(|job| (job.tile_rows.len(), *job)).collect::<Grid<_>>().launch_warps(work, &COUNT_VALUES)?;
    prefix_sums(work, tile_counts.iter().enumerate().map(|(at, &counts)| (counts, results.at(at / 3 * 4 + at % 3))))?;

    let results = results.wait(stream)?;
    let counted =
        pieces.iter().zip(jobs).zip(results.as_chunks().0).map(|((piece, job), &[rows, values, bytes, fault])| {
            piece
                .check(fault)
                .map(|()| Counted { piece: job, size: LeafPlace { rows, entries: piece.count, values, bytes } })
        });
    counted.collect()
}

fn describe(work: &mut Work<'_>, piece: &Piece<'_>, descent: Descent, counts: &[Output<u64>]) -> Result<ShredPiece> {
    Ok(ShredPiece {
        descent,
        source: work.optional_input(piece.column().values())?,
        first: piece.first,
        form: form_of(piece.leaf),
        source_width: piece.leaf.data_type.byte_width().unwrap_or(0) as u32,
        width: dense_width(piece.leaf),
        tile_rows: counts[0],
        tile_values: counts[1],
        tile_bytes: counts[2],
    })
}

fn form_of(leaf: &Leaf) -> DenseForm {
    match (leaf.physical, &leaf.data_type) {
        (Physical::BOOLEAN, _) => DenseForm::Boolean,
        (Physical::BYTE_ARRAY, _) => DenseForm::String,
        (Physical::FIXED_LEN_BYTE_ARRAY, DataType::Decimal { .. }) => DenseForm::BigEndian,
        (Physical::INT96, DataType::Timestamp { unit: TimeUnit::Microsecond, .. }) => DenseForm::Int96OfMicroseconds,
        (Physical::INT96, DataType::Timestamp { .. }) => DenseForm::Int96OfNanoseconds,
        (Physical::FIXED_LEN_BYTE_ARRAY | Physical::INT96, _) => DenseForm::FixedBytes,
        (_, DataType::Int8 | DataType::Int16) => DenseForm::SignExtended,
        _ => DenseForm::Number,
    }
}

fn dense_width(leaf: &Leaf) -> u64 {
    if leaf.physical == Physical::BOOLEAN { 1 } else { leaf.width.into() }
}

/// A leaf's dense bytes, if its column already holds them and it needs no levels.
fn already_dense(leaf: &Leaf, pieces: &[Counted]) -> Option<Bytes> {
    let [Counted { piece, size }] = pieces else { return None };
    let is_plain =
        matches!(piece.form, DenseForm::Number | DenseForm::FixedBytes) && piece.width == u64::from(piece.source_width);
    let start = piece.first * piece.width;
    (is_plain && leaf.max_repetition() == 0 && size.values == size.entries)
        .then(|| piece.source.slice(start..start + size.bytes))
}

fn allocate<'a>(work: &mut Work<'_>, leaves: &[&Leaf], pieces: &[&'a [Counted]]) -> Result<Vec<Allocated<'a>>> {
    let (mut plans, mut byte_counts, mut word_counts) = (Vec::new(), Vec::new(), Vec::new());
    for (leaf, &pieces) in leaves.iter().zip(pieces) {
        let end = pieces.iter().fold(LeafPlace::default(), |place, piece| place + piece.size);
        let (repeats, has_gaps) = (u64::from(leaf.max_repetition() > 0), u64::from(end.values < end.entries));
        let starts = if leaf.physical == Physical::BYTE_ARRAY { end.values + 1 } else { 0 };
        let borrowed = already_dense(leaf, pieces);
        byte_counts.extend([repeats * end.entries, has_gaps * end.entries, borrowed.map_or(end.bytes, |_| 0)]);
        word_counts.extend([repeats * end.rows, has_gaps * end.rows, starts]);
        plans.push((end, borrowed));
    }
    let (bytes, words) = (arrays(work, byte_counts)?, arrays(work, word_counts)?);
    let allocated = plans.into_iter().enumerate().map(|(at, (end, borrowed))| {
        let ([repetitions, definitions, dense], [row_entries, row_values, starts]) =
            (bytes.as_chunks().0[at], words.as_chunks().0[at]);
        let bytes = borrowed.unwrap_or(dense.read_only());
        let values = DenseValues { bytes, starts, count: end.values, width: dense_width(leaves[at]) };
        let leaf = ShreddedLeaf { end, repetitions, row_entries, definitions, row_values, values };
        Allocated { leaf, pieces: if borrowed.is_some() { &[] } else { pieces[at] }, dense }
    });
    Ok(allocated.collect())
}

fn fill(work: &mut Work<'_>, leaves: &[Allocated<'_>]) -> Result<()> {
    let strings = |counted: &Counted| if counted.piece.form == DenseForm::String { counted.size.values } else { 0 };
    let mut sources = arrays(work, leaves.iter().flat_map(|leaf| leaf.pieces).map(strings))?.into_iter();
    let (mut grid, mut assembly) = (Grid::default(), Assembly::default());
    for &Allocated { leaf, pieces, dense } in leaves {
        let mut place = LeafPlace::default();
        for (&Counted { piece, size }, string_sources) in pieces.iter().zip(&mut sources) {
            let end = place + size;
            grid.add(piece.tile_rows.len(), ShredJob { piece, place, leaf, dense, string_sources });
            if piece.form == DenseForm::String {
                assembly.join_values(JoinValuesJob {
                    input: piece.source,
                    sources: string_sources.read_only(),
                    starts: leaf.values.between(place, end).starts.read_only(),
                    lengths: JoinLengths::Added,
                    to: dense.slice(place.bytes..end.bytes),
                });
            }
            place = end;
        }
    }
    grid.launch_warps(work, &SHRED)?;
    assembly.launch(work)
}

impl DenseValues {
    /// The values between two places. Strings keep all the bytes, in which their starts lie.
    pub fn between(self, start: LeafPlace, end: LeafPlace) -> Self {
        let count = end.values - start.values;
        match self.starts.len() {
            0 => Self { bytes: self.plain_between(start, end), count, ..self },
            _ => Self { starts: self.starts.slice(start.values..end.values + 1), count, ..self },
        }
    }

    pub fn plain_between(self, start: LeafPlace, end: LeafPlace) -> Bytes {
        self.bytes.slice(start.bytes..end.bytes)
    }
}

impl LeafPlace {
    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            rows: operation(self.rows, other.rows),
            entries: operation(self.entries, other.entries),
            values: operation(self.values, other.values),
            bytes: operation(self.bytes, other.bytes),
        }
    }
}

impl Add for LeafPlace {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::add)
    }
}

impl Sub for LeafPlace {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::sub)
    }
}
