//! Decoding a wave's pages into columns, by the kernels of `kernels/parquet/`.

use std::ops::Range;

use bytemuck::Zeroable;

use super::columns::ColumnPlan;
use super::headers;
use super::pages::PageTable;
use crate::column::Parts;
use crate::device::{Input, Output, Work, kernels};
use crate::parquet::abi::{ColumnTarget, ColumnTotals, DecodeArgs, SCAN_THREADS, SLICE_BYTES, WARP_JOB_THREADS};
use crate::parquet::bodies::cuda::{check_crcs, decompress};
use crate::parquet::rewrite;
use crate::{Buffer, Column, DataType, Offsets, Result, Stream};

kernels! {
    LEVELS = "parquet/levels" {
        DECODE_LEVELS: DecodeArgs = "decode_levels", WARP_JOB_THREADS;
    }
    INDEX = "parquet/index" {
        INDEX_PAGES: DecodeArgs = "index_pages", WARP_JOB_THREADS;
    }
    FIXED = "parquet/fixed" {
        DECODE_FIXED: DecodeArgs = "decode_fixed", WARP_JOB_THREADS;
    }
    STRINGS = "parquet/strings" {
        MEASURE_STRINGS: DecodeArgs = "measure_strings", WARP_JOB_THREADS;
        PLACE_STRINGS: DecodeArgs = "place_strings", SCAN_THREADS;
        COPY_NARROW_STRINGS: DecodeArgs = "copy_narrow_strings", WARP_JOB_THREADS;
        COPY_WIDE_STRINGS: DecodeArgs = "copy_wide_strings", WARP_JOB_THREADS;
    }
}

/// Decodes `rows` rows of each column, from the `bytes` of each of their chunks, and waits for the result.
pub(super) fn decode(
    stream: &Stream,
    wave: &[ColumnPlan<'_>],
    bytes: &[Buffer],
    rows: u64,
    checks_crcs: bool,
) -> Result<Vec<Column>> {
    let chunks: Vec<_> = wave.iter().flat_map(|column| &column.chunks).collect();
    let mut headers = headers::walk(stream, &chunks, bytes)?;
    if checks_crcs {
        check_crcs(stream, bytes, &mut headers)?;
    }
    let table = PageTable::new(wave, &headers)?;
    let mut decoder = stream.submit(|work| Decoder::start(stream, work, wave, bytes, &table, rows))?;
    table.check(&stream.download_table(&decoder.faults)?)?;
    let totals = stream.download_table::<ColumnTotals>(&decoder.totals)?;
    if decoder.args.string_columns > 0 {
        stream.submit(|work| decoder.copy_strings(work, &totals, rows))?;
        stream.synchronize()?;
    }
    let column = |((plan, parts), totals): ((&ColumnPlan<'_>, Parts), ColumnTotals)| {
        let validity = parts.validity.filter(|_| totals.nulls > 0);
        Column::from_parts(plan.data_type.clone(), rows, Parts { validity, ..parts })
    };
    wave.iter().zip(decoder.parts).zip(totals).map(column).collect()
}

/// A wave whose decoding is queued, up to the sizes of its strings.
struct Decoder {
    args: DecodeArgs,
    targets: Vec<ColumnTarget>,
    parts: Vec<Parts>,
    faults: Buffer,
    totals: Buffer,
    /// What else `args` and its pages point into.
    chunks: Vec<Buffer>,
    scratch: Vec<Buffer>,
}

impl Decoder {
    fn start(
        stream: &Stream,
        work: &mut Work<'_>,
        wave: &[ColumnPlan<'_>],
        chunks: &[Buffer],
        table: &PageTable<'_>,
        rows: u64,
    ) -> Result<Self> {
        let chunk_spans = chunks.iter().map(|chunk| work.input(chunk)).collect::<Result<Vec<_>>>()?;
        let (decompressed, decompressed_span) = work.array(table.decompressed_bytes)?;
        let (starts, starts_span) = work.array(table.starts)?;
        let (pages, jobs) = table.bind(&chunk_spans, decompressed_span, starts_span);

        // Decompression is the long step, so it starts before anything else is prepared.
        let results = decompress(stream, work, chunks, &decompressed, &jobs)?;

        let allocate = |(column, tiles)| allocate_column(work, column, tiles, rows);
        let outputs = wave.iter().zip(&table.column_tiles).map(allocate).collect::<Result<Vec<_>>>()?;
        let (targets, parts): (Vec<_>, _) = outputs.into_iter().unzip();
        let string_columns = wave.iter().take_while(|column| column.is_string()).count();
        let string_tiles = table.column_tiles[..string_columns].last().map_or(0, |tiles| tiles.end);
        let (faults, faults_span) = work.zeroed(pages.len() as u64)?;
        let (totals, totals_span) = work.zeroed(wave.len() as u64)?;
        let (tiles, tiles_span) = work.array(table.tiles)?;
        let (tile_bytes, tile_bytes_span) = work.array(string_tiles)?;
        let pages = stream.upload_table(&pages)?;
        let args = DecodeArgs {
            columns: work.table(&targets)?,
            totals: totals_span,
            pages: work.output(&pages)?,
            faults: faults_span,
            decompressed: results,
            tiles: tiles_span,
            tile_bytes: tile_bytes_span,
            string_columns: string_columns as u64,
            slices: 0,
        };
        work.launch_warps(&DECODE_LEVELS, args.pages.len(), args)?;
        let mut scratch = rewrite::to_plain(stream, work, args.pages, args.faults, &table.rewrites)?;
        work.launch_warps(&INDEX_PAGES, args.pages.len(), args)?;
        work.launch_warps(&MEASURE_STRINGS, string_tiles, args)?;
        work.launch(&PLACE_STRINGS, args.string_columns, args)?;
        work.launch_warps(&DECODE_FIXED, table.tiles - string_tiles, args)?;
        scratch.extend([decompressed, starts, pages, tiles, tile_bytes]);
        Ok(Self { args, targets, parts, faults, totals, chunks: chunks.to_vec(), scratch })
    }

    fn copy_strings(&mut self, work: &mut Work<'_>, totals: &[ColumnTotals], rows: u64) -> Result<()> {
        let validity = self.parts.iter().filter_map(|parts| parts.validity.as_ref());
        for buffer in self.chunks.iter().chain(&self.scratch).chain(validity) {
            work.input::<u8>(buffer)?;
        }
        let targets = &mut self.targets[..self.args.string_columns as usize];
        let mut slices = 0;
        for ((target, parts), totals) in targets.iter_mut().zip(&mut self.parts).zip(totals) {
            allocate_strings(work, target, parts, totals.string_bytes, rows)?;
            target.first_slice = slices;
            slices += totals.string_bytes.div_ceil(SLICE_BYTES);
        }
        let args = DecodeArgs {
            columns: work.table(targets)?,
            faults: work.output(&self.faults)?,
            totals: Output::EMPTY,
            decompressed: Input::EMPTY,
            slices,
            ..self.args
        };
        let warps = args.tile_bytes.len() + slices;
        if targets.iter().any(|target| target.narrow_offsets.len() > 0) {
            work.launch_warps(&COPY_NARROW_STRINGS, warps, args)?;
        }
        if targets.iter().any(|target| target.wide_offsets.len() > 0) {
            work.launch_warps(&COPY_WIDE_STRINGS, warps, args)?;
        }
        Ok(())
    }
}

/// Allocates the buffers whose sizes follow from the number of rows.
fn allocate_column(
    work: &mut Work<'_>,
    column: &ColumnPlan<'_>,
    tiles: &Range<u64>,
    rows: u64,
) -> Result<(ColumnTarget, Parts)> {
    let mut target = ColumnTarget { first_tile: tiles.start, tiles: tiles.end - tiles.start, ..Zeroable::zeroed() };
    let mut parts = Parts::default();
    let words = rows.div_ceil(32);
    if column.may_have_nulls() {
        target.validity = keep(&mut parts.validity, work.zeroed(words)?);
    }
    if let Some(width) = column.data_type.byte_width() {
        target.width = width;
        target.values = keep(&mut parts.values, work.array(rows.saturating_mul(width))?);
    } else if *column.data_type == DataType::Boolean {
        target.values = keep(&mut parts.values, work.zeroed(4 * words)?);
    }
    Ok((target, parts))
}

fn allocate_strings(
    work: &mut Work<'_>,
    target: &mut ColumnTarget,
    parts: &mut Parts,
    bytes: u64,
    rows: u64,
) -> Result<()> {
    target.values = keep(&mut parts.values, work.array(bytes)?);
    let offsets;
    parts.offsets = Some(if i32::try_from(bytes).is_ok() {
        (offsets, target.narrow_offsets) = work.array(rows + 1)?;
        Offsets::Narrow(offsets)
    } else {
        (offsets, target.wide_offsets) = work.array(rows + 1)?;
        Offsets::Wide(offsets)
    });
    Ok(())
}

/// Puts a new buffer in its place in a column, and passes on its span.
fn keep<T>(place: &mut Option<Buffer>, (buffer, span): (Buffer, Output<T>)) -> Output<T> {
    *place = Some(buffer);
    span
}
