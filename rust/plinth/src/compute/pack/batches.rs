//! Batches as the contents of blocks, and one batch from the blocks of many.

use std::ops::Range;
use std::vec;

use super::blocks::{self, Block, Chunk, Contents, StoredChunk, cut, damaged};
use crate::column::{Parts, Storage, bitmap_bytes};
use crate::compute::concat::{Transfer, concat_bits, spans, transfer};
use crate::error::error;
use crate::{Batch, Buffer, Column, DataType, ErrorKind, Offsets, Result, Schema, Stream};

/// The low bits of a column's `kind` word. The others describe its type, and come from [`kind_of`].
const HAS_NULLS: u64 = 1;
const HAS_WIDE_OFFSETS: u64 = 2;

fn kind_of(data_type: &DataType) -> u64 {
    let size = data_type.byte_width().unwrap_or(data_type.children().len() as u64);
    size << 16 | (Storage::of(data_type) as u64) << 8 | u64::from(data_type.has_offsets()) << 2
}

/// The bytes of each of a type's values, if they are integers.
pub(super) fn integer_width(data_type: &DataType) -> Option<u64> {
    data_type.byte_width().filter(|_| !data_type.is_float() && !matches!(data_type, DataType::FixedBinary(_)))
}

/// The contents of each batch. This waits once for each level of strings and lists.
pub(super) fn describe(stream: &Stream, batches: &[Batch]) -> Result<Vec<Contents>> {
    let (mut all, mut level) = (Vec::from_iter(batches.iter().map(|_| Contents::default())), Vec::new());
    for (place, batch) in batches.iter().enumerate().filter(|(_, batch)| batch.rows() > 0) {
        all[place].shape.push(batch.rows());
        level.extend(batch.columns().iter().map(|column| (place, column.clone())));
    }
    level.iter().filter_map(|(_, it)| it.any_buffer()).try_for_each(|it| it.check_on(Some(stream.device())))?;
    while !level.is_empty() {
        let with_offsets = Vec::from_iter(level.iter().map(|(_, column)| column).filter(|it| it.offsets().is_some()));
        let (mut spans, mut inner) = (spans_even_without_memory(stream, &with_offsets)?.into_iter(), Vec::new());
        for (place, column) in &level {
            let span = column.offsets().and_then(|_| spans.next()).unwrap_or(column.own_rows());
            describe_column(column, &span, &mut all[*place])?;
            for child in column.children() {
                inner.push((*place, child.slice(span.clone())?));
            }
        }
        level = inner;
    }
    Ok(all)
}

/// [`spans`], or else the same by a wait for each offset, since a spill must manage without device memory.
fn spans_even_without_memory(stream: &Stream, columns: &[&Column]) -> Result<Vec<Range<u64>>> {
    let alone = |column: &&Column| {
        let (offsets, rows) = (column.offsets().expect("only those with offsets are asked"), column.own_rows());
        let end = offsets.fetch(stream, rows.end)?.min(column.contents_len());
        Ok(offsets.fetch(stream, rows.start)?.min(end)..end)
    };
    match spans(stream, columns) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => columns.iter().map(alone).collect(),
        outcome => outcome,
    }
}

fn describe_column(column: &Column, span: &Range<u64>, to: &mut Contents) -> Result<()> {
    let (data_type, rows) = (column.data_type(), column.own_rows());
    let flags =
        [(HAS_NULLS, column.validity().is_some()), (HAS_WIDE_OFFSETS, column.offsets().is_some_and(Offsets::is_wide))];
    let kind = flags.into_iter().filter(|(_, is_set)| *is_set).fold(kind_of(data_type), |kind, (flag, _)| kind | flag);
    to.shape.extend([kind, rows.start % 8, span.start, span.end]);
    let mut add = |buffer: Option<&Buffer>, bytes: Range<u64>, width| {
        buffer.map_or(Ok(()), |buffer| buffer.slice(bytes).map(|own| to.chunks.extend(Chunk::all_of(&own, width))))
    };
    let (bits, width) = (bitmap_bytes(&rows), column.offsets().map_or(0, Offsets::byte_width));
    add(column.validity(), bits.clone(), None)?;
    add(column.offsets().map(Offsets::buffer), (rows.start + 1) * width..(rows.end + 1) * width, Some(width))?;
    let width = data_type.byte_width().unwrap_or(1);
    let values = if *data_type == DataType::Boolean { bits } else { span.start * width..span.end * width };
    add(column.values(), values, integer_width(data_type))
}

/// The rows of all the batches whose blocks these are.
pub(super) fn restore(stream: &Stream, schema: &Schema, all: &[Block]) -> Result<Batch> {
    let of_each = all.chunk_by(|_, next| next.shape.is_empty());
    let mut pieces = Vec::from_iter(of_each.map(Piece::new));
    let rows = pieces.iter_mut().map(|piece| piece.shape.next().ok_or_else(damaged)).collect::<Result<Vec<_>>>()?;
    let room = blocks::most_bytes(pieces.iter().map(|piece| piece.stored.len()).sum());
    let mut unpacker = Unpacker { stream, pieces, transfers: Vec::new(), room };
    let columns =
        unpacker.level(&Vec::from_iter(schema.fields().iter().map(|field| (field.data_type(), rows.clone()))))?;

    let (mut stored, mut chunks) = (Vec::new(), Vec::new());
    for piece in unpacker.pieces {
        if piece.shape.len() > 0 || piece.stored.len() != piece.chunks.len() {
            return Err(other_types());
        }
        stored.extend(piece.stored);
        chunks.extend(piece.chunks);
    }
    blocks::restore(stream, &stored, &chunks)?;
    transfer(stream, &unpacker.transfers)?;
    Batch::new(schema.clone(), total(rows.into_iter())?, columns)
}

/// One packed batch.
struct Piece {
    shape: vec::IntoIter<u64>,
    stored: Vec<StoredChunk>,
    /// Where each of those is to go.
    chunks: Vec<Chunk>,
}

impl Piece {
    fn new(blocks: &[Block]) -> Self {
        let stored = blocks.iter().flat_map(|block| block.chunks.iter().cloned()).collect();
        Self { shape: blocks[0].shape.clone().into_iter(), stored, chunks: Vec::new() }
    }

    fn next_column(&mut self, data_type: &DataType, rows: u64) -> Result<Share> {
        let mut word = || self.shape.next().ok_or_else(other_types);
        let (kind, first_bit, span) = (word()?, word()?, word()?..word()?);
        if kind & !(HAS_NULLS | HAS_WIDE_OFFSETS) != kind_of(data_type) {
            return Err(other_types());
        }
        let len =
            span.end.checked_sub(span.start).filter(|len| first_bit < 8 && (data_type.has_offsets() || *len == rows));
        Ok(Share { kind, first_bit, rows, len: len.ok_or_else(damaged)?, span })
    }
}

/// One piece's share of a column.
struct Share {
    kind: u64,
    first_bit: u64,
    rows: u64,
    /// Its bytes or elements if it has offsets, and otherwise its rows: where they were, and how many there are.
    span: Range<u64>,
    len: u64,
}

/// Allocates the result. Values go straight to their places, and bits and offsets by way of a transfer.
struct Unpacker<'a> {
    stream: &'a Stream,
    pieces: Vec<Piece>,
    transfers: Vec<Transfer>,
    /// The most bytes that the stored chunks can still fill, so a damaged shape cannot ask for more memory than that.
    room: u64,
}

impl Unpacker<'_> {
    /// The columns at one level of nesting, given the type of each and its rows in each piece.
    fn level(&mut self, columns: &[(&DataType, Vec<u64>)]) -> Result<Vec<Column>> {
        let (mut own, mut inner) = (Vec::new(), Vec::new());
        for (data_type, rows) in columns {
            let shares = self.pieces.iter_mut().zip(rows).map(|(piece, rows)| piece.next_column(data_type, *rows));
            let shares = shares.collect::<Result<Vec<_>>>()?;
            own.push(self.buffers(data_type, &shares, total(rows.iter().copied())?)?);
            inner.extend(
                data_type.children().iter().map(|it| (it.data_type(), shares.iter().map(|it| it.len).collect())),
            );
        }
        let mut children = if inner.is_empty() { Vec::new() } else { self.level(&inner)? }.into_iter();
        let assemble = |((data_type, rows), parts): (&(&DataType, Vec<u64>), Parts)| {
            let children = children.by_ref().take(data_type.children().len()).collect();
            Column::from_parts((*data_type).clone(), rows.iter().sum(), Parts { children, ..parts })
        };
        columns.iter().zip(own).map(assemble).collect()
    }

    fn buffers(&mut self, data_type: &DataType, shares: &[Share], rows: u64) -> Result<Parts> {
        let has_nulls = |share: &Share| share.kind & HAS_NULLS != 0;
        let validity = shares.iter().any(has_nulls).then(|| self.bits(shares, rows, has_nulls)).transpose()?;
        let offsets = data_type.has_offsets().then(|| self.offsets(shares, rows)).transpose()?;
        let width = data_type.byte_width().or(matches!(data_type, DataType::Binary | DataType::String).then_some(1));
        let values = match width {
            Some(width) => {
                let sizes = shares.iter().map(|share| share.len.saturating_mul(width));
                Some(self.receive(&Vec::from_iter(sizes), |_| integer_width(data_type))?.0)
            }
            None => (*data_type == DataType::Boolean).then(|| self.bits(shares, rows, |_| true)).transpose()?,
        };
        Ok(Parts { validity, offsets, values, children: Vec::new() })
    }

    /// A buffer that the next chunks of each piece will fill in turn, and each one's slice of it.
    fn receive(
        &mut self,
        sizes: &[u64],
        integer_width: impl Fn(usize) -> Option<u64>,
    ) -> Result<(Buffer, Vec<Buffer>)> {
        let bytes = total(sizes.iter().copied())?;
        self.room = self.room.checked_sub(bytes).ok_or_else(damaged)?;
        let whole = self.stream.allocate(bytes)?;
        let slices = cut(&whole, sizes.iter().copied())?;
        for (place, (piece, slice)) in self.pieces.iter_mut().zip(&slices).enumerate() {
            piece.chunks.extend(Chunk::all_of(slice, integer_width(place)));
        }
        Ok((whole, slices))
    }

    fn bits(&mut self, shares: &[Share], rows: u64, is_stored: impl Fn(&Share) -> bool) -> Result<Buffer> {
        let size = |share: &Share| if is_stored(share) { (share.first_bit + share.rows).div_ceil(8) } else { 0 };
        let (_, stored) = self.receive(&Vec::from_iter(shares.iter().map(size)), |_| None)?;
        let pieces = shares
            .iter()
            .zip(stored)
            .map(|(share, from)| (is_stored(share).then_some(from), share.first_bit..share.first_bit + share.rows));
        concat_bits(self.stream, rows, pieces, &mut self.transfers)
    }

    fn offsets(&mut self, shares: &[Share], rows: u64) -> Result<Offsets> {
        // Each width has a buffer of its own, so that all are aligned.
        let mut stored = Vec::from_iter(shares.iter().map(|_| None));
        for (is_wide, width) in [(true, 8), (false, 4)] {
            let is_own = |share: &Share| (share.kind & HAS_WIDE_OFFSETS != 0) == is_wide;
            let sizes = shares.iter().map(|share| if is_own(share) { share.rows.saturating_mul(width) } else { 0 });
            let (_, slices) = self.receive(&Vec::from_iter(sizes), |_| Some(width))?;
            for ((place, share), slice) in stored.iter_mut().zip(shares).zip(slices).filter(|((_, it), _)| is_own(it)) {
                *place = (share.rows > 0).then(|| Offsets::of_width(slice, is_wide));
            }
        }
        let is_wide = Offsets::must_be_wide(total(shares.iter().map(|share| share.len))?);
        let joined = Offsets::allocate(rows + 1, is_wide, |bytes| self.stream.zeroed(bytes))?;
        let (mut row, mut base) = (0, 0);
        for (share, from) in shares.iter().zip(stored) {
            if let Some(from) = from {
                let to = joined.of_rows(&(row + 1..row + share.rows))?;
                self.transfers.push(Transfer::Offsets { from, span: share.span.clone(), base, to });
            }
            (row, base) = (row + share.rows, base + share.len);
        }
        Ok(joined)
    }
}

fn total(mut counts: impl Iterator<Item = u64>) -> Result<u64> {
    counts.try_fold(0, u64::checked_add).filter(|total| i64::try_from(*total).is_ok()).ok_or_else(damaged)
}

fn other_types() -> crate::Error {
    error!(InvalidArgument, "a packed batch has other types than the schema")
}
