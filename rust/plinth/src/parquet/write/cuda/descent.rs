//! Takes every piece's entries through the structs and lists above its values, a level of lists at a time.

use super::abi::{Descent, SHRED_TILE, ShredEntry, ShredMask, UnnestJob, WRITE_THREADS};
use super::scratch::{Readback, arrays, tiles};
use crate::column::Positions;
use crate::compute::prefix_sums;
use crate::device::{Grid, Input, Output, TiledJobs, Work, kernels};
use crate::error::error;
use crate::parquet::write::layout::{Leaf, Step};
use crate::{Batch, Column, DataType, Result, Stream};

kernels! {
    UNNESTER = "parquet/write/unnest" {
        COUNT_ELEMENTS: TiledJobs<UnnestJob> = "write_count_elements", WRITE_THREADS;
        UNNEST: TiledJobs<UnnestJob> = "write_unnest", WRITE_THREADS;
    }
}

/// One leaf of one slice, some way down its path.
pub(super) struct Piece<'a> {
    pub leaf: &'a Leaf,
    columns: Vec<&'a Column>,
    /// How many steps its entries have taken, and the levels of those that no null or empty list has ended.
    depth: usize,
    definition: u32,
    repetition: u32,
    /// The row of the buffers at this depth that has position 0.
    pub first: u64,
    entries: Input<ShredEntry>,
    pub count: u64,
}

impl<'a> Piece<'a> {
    pub fn new(leaf: &'a Leaf, slice: &'a Batch) -> Self {
        let columns = leaf.columns(slice);
        let (first, count) = (columns[0].offset(), slice.rows());
        Self { leaf, columns, depth: 0, definition: 0, repetition: 0, first, entries: Input::EMPTY, count }
    }

    pub fn column(&self) -> &'a Column {
        self.columns[self.depth]
    }

    pub fn tiles(&self) -> u64 {
        tiles(self.count, SHRED_TILE)
    }

    /// Turns what a kernel reported into an error.
    pub fn check(&self, fault: u64) -> Result<()> {
        match fault {
            0 => Ok(()),
            _ => Err(error!(
                InvalidArgument,
                "column {:?}: there is a null in a field that is not nullable", self.leaf.name
            )),
        }
    }

    fn has_list_ahead(&self) -> bool {
        self.leaf.steps[self.depth..].iter().any(|step| matches!(step, Step::List { .. }))
    }

    /// Moves on to the next list or to the leaf, and adds the masks on the way, that column's own included.
    fn pass_structs(&mut self, work: &mut Work<'_>, masks: &mut Vec<ShredMask>) -> Result<()> {
        loop {
            let (column, step) = (self.column(), self.leaf.steps.get(self.depth));
            let nullable = self.leaf.is_nullable_at(self.depth);
            let all_null = (*column.data_type() == DataType::Null).then_some(Input::EMPTY);
            if let Some(bits) = column.validity().map(|bits| work.input(bits)).transpose()?.or(all_null) {
                let is_required = u32::from(!nullable);
                masks.push(ShredMask { bits, first: self.first, definition: self.definition, is_required });
            }
            self.definition += u32::from(nullable);
            let Some(Step::Struct { .. }) = step else { return Ok(()) };
            self.depth += 1;
            self.first += self.column().offset();
        }
    }

    fn descent(&self, work: &mut Work<'_>, masks: Input<ShredMask>, fault: Output<u64>) -> Result<Descent> {
        /// The offsets from position 0 on, if there are any.
        fn from<T>(offsets: Input<T>, first: u64) -> Input<T> {
            offsets.slice(first.min(offsets.len())..offsets.len())
        }
        let column = self.column();
        let Positions { narrow, wide } = work.positions(column.offsets())?;
        let bytes = column.values().map_or(0, |bytes| bytes.len());
        Ok(Descent {
            entries: self.entries,
            count: self.count,
            masks,
            narrow_offsets: from(narrow, self.first),
            wide_offsets: from(wide, self.first),
            most_offset: column.children().first().map_or(bytes, Column::len),
            definition: self.definition,
            repetition: self.repetition + 1,
            fault,
        })
    }

    fn enter_list(&mut self, entries: Input<ShredEntry>) {
        self.depth += 1;
        self.definition += 1;
        self.repetition += 1;
        (self.first, self.entries, self.count) = (self.column().offset(), entries, entries.len());
    }
}

/// Moves each piece on to its next list or to its leaf, and describes the way there.
pub(super) fn descend(
    work: &mut Work<'_>,
    pieces: &mut [&mut Piece<'_>],
    fault_of: impl Fn(usize) -> Output<u64>,
) -> Result<Vec<Descent>> {
    let (mut masks, mut starts) = (Vec::new(), vec![0]);
    for piece in pieces.iter_mut() {
        piece.pass_structs(work, &mut masks)?;
        starts.push(masks.len() as u64);
    }
    let masks = if masks.is_empty() { Input::EMPTY } else { work.table(&masks)? };
    let describe = |(at, piece): (usize, &&mut Piece<'_>)| {
        piece.descent(work, masks.slice(starts[at]..starts[at + 1]), fault_of(at))
    };
    pieces.iter().enumerate().map(describe).collect()
}

/// Takes the pieces past all their lists. It waits once for each level of the deepest.
pub(super) fn pass_lists(stream: &Stream, work: &mut Work<'_>, pieces: &mut [Piece<'_>]) -> Result<()> {
    loop {
        let mut nested: Vec<_> = pieces.iter_mut().filter(|piece| piece.has_list_ahead()).collect();
        if nested.is_empty() {
            return Ok(());
        }
        unnest(stream, work, &mut nested)?;
    }
}

fn unnest(stream: &Stream, work: &mut Work<'_>, pieces: &mut [&mut Piece<'_>]) -> Result<()> {
    // A count and a fault for each.
    let results = Readback::new(work, 2 * pieces.len())?;
    let descents = descend(work, pieces, |at| results.at(2 * at + 1))?;
    let starts = arrays(work, pieces.iter().flat_map(|piece| [piece.count, piece.tiles()]))?;
    let job = |at: usize, unnested| UnnestJob {
        descent: descents[at],
        starts: starts[2 * at],
        tile_starts: starts[2 * at + 1],
        unnested,
    };
    let counting = pieces.iter().enumerate().map(|(at, piece)| (piece.tiles(), job(at, Output::EMPTY)));
    counting.collect::<Grid<_>>().launch_warps(work, &COUNT_ELEMENTS)?;
    prefix_sums(work, (0..pieces.len()).map(|at| (starts[2 * at + 1], results.at(2 * at))))?;

    let results = results.wait(stream)?;
    pieces.iter().zip(results.chunks(2)).try_for_each(|(piece, result)| piece.check(result[1]))?;
    let mut grid = Grid::default();
    for (at, entries) in arrays(work, results.chunks(2).map(|result| result[0]))?.into_iter().enumerate() {
        pieces[at].enter_list(entries.read_only());
        grid.add(pieces[at].tiles(), job(at, entries));
    }
    grid.launch_warps(work, &UNNEST)
}
