//! From page headers to the kernels' table of pages. Nothing here touches the device.

use std::ops::Range;

use super::columns::{ColumnPlan, FlatChunk};
use crate::device::{Bytes, Output};
use crate::error::error;
use crate::parquet::abi::{Encoding, Fault, Levels, NONE, Page, PageHeader, Stored, TILE_ROWS};
use crate::parquet::bodies::cuda::{Job, in_order};
use crate::parquet::bodies::{Packing, wrong_crc};
use crate::parquet::plan::ChunkPlace;
use crate::parquet::rewrite::{Rewrite, Scheme};
use crate::{Error, Result};

/// The format's numbers for types of page.
const DATA_PAGE: u32 = 0;
const DICTIONARY_PAGE: u32 = 2;
const DATA_PAGE_V2: u32 = 3;

/// The format's encodings, by number.
const ENCODINGS: [&str; 10] = [
    "PLAIN",
    "GROUP_VAR_INT",
    "PLAIN_DICTIONARY",
    "RLE",
    "BIT_PACKED",
    "DELTA_BINARY_PACKED",
    "DELTA_LENGTH_BYTE_ARRAY",
    "DELTA_BYTE_ARRAY",
    "RLE_DICTIONARY",
    "BYTE_STREAM_SPLIT",
];
const PLAIN: u32 = 0;
const PLAIN_DICTIONARY: u32 = 2;
const RLE: u32 = 3;
const RLE_DICTIONARY: u32 = 8;

/// Decompressed pages start at multiples of this, so that most plain values are aligned.
const PAGE_ALIGNMENT: u64 = 16;

/// The pages that a wave decodes, and the scratch that they need.
#[derive(Default)]
pub(super) struct PageTable<'a> {
    entries: Vec<Entry<'a>>,
    /// The tiles of each column.
    pub column_tiles: Vec<Range<u64>>,
    pub tiles: u64,
    pub decompressed_bytes: u64,
    pub starts: u64,
    pub rewrites: Vec<Rewrite>,
}

/// A page whose spans are still ranges, since the buffers that they will point into are not allocated yet.
struct Entry<'a> {
    page: Page,
    place: ChunkPlace<'a>,
    number: u32,
    /// The index of its chunk in the wave, and its two parts there.
    chunk: usize,
    levels: Range<u64>,
    values: Range<u64>,
    /// If its values are compressed: how, and where they are decompressed to.
    decompressed: Option<(Packing, Range<u64>)>,
    starts: Range<u64>,
}

/// How far the pages of one chunk have been taken.
struct ChunkState<'a, 'b> {
    chunk: &'b FlatChunk<'a>,
    index: usize,
    column: u32,
    /// The row of the batch that the chunk's first wanted row goes to.
    first_row: u64,
    rows_passed: u64,
    dictionary: u32,
}

impl<'a> PageTable<'a> {
    /// `headers` has an entry for each chunk of each column.
    pub fn new(wave: &[ColumnPlan<'a>], headers: &[Vec<PageHeader>]) -> Result<Self> {
        let mut table = Self { entries: Vec::with_capacity(headers.iter().map(Vec::len).sum()), ..Self::default() };
        let mut headers = headers.iter().enumerate();
        for (column, plan) in (0..).zip(wave) {
            let (first_tile, mut first_row) = (table.tiles, 0);
            for (chunk, (index, headers)) in plan.chunks.iter().zip(&mut headers) {
                let mut state = ChunkState { chunk, index, column, first_row, rows_passed: 0, dictionary: NONE };
                for (number, header) in (0..).zip(headers) {
                    table.add(&mut state, number, header).map_err(|error| chunk.plan.at_page(number, error))?;
                }
                first_row += chunk.plan.place.segment.len();
            }
            table.column_tiles.push(first_tile..table.tiles);
        }
        Ok(table)
    }

    fn add(&mut self, state: &mut ChunkState<'a, '_>, number: u32, header: &PageHeader) -> Result<()> {
        check(header.fault, None)?;
        let Some(page) = state.page(header)? else { return Ok(()) };
        let (levels, values, plain_bytes) = split_body(state.chunk, header)?;
        let decompressed = plain_bytes.map(|bytes| take(&mut self.decompressed_bytes, bytes, PAGE_ALIGNMENT));
        let decompressed = state.chunk.packing.zip(decompressed);
        // Each value has a length of four bytes, which bounds this scratch whatever the header claims.
        let most_values = plain_bytes.unwrap_or(values.end - values.start) / 4;
        let scheme = state.scheme(header);
        self.rewrites.extend(scheme.map(|scheme| Rewrite { page: self.entries.len() as u32, scheme }));
        let starts = if page.has_lengths && scheme.is_none() {
            u64::from(page.skip_rows + page.take_rows).min(most_values) + 1
        } else {
            0
        };
        let starts = take(&mut self.starts, starts, 1);
        let first_tile = self.tiles;
        if page.encoding == Encoding::Entries {
            state.dictionary = self.entries.len() as u32;
        } else {
            let tile_rows = u64::from(TILE_ROWS);
            self.tiles += (page.first_row % tile_rows + u64::from(page.take_rows)).div_ceil(tile_rows);
        }
        let (page, place, chunk) = (Page { first_tile, ..page }, state.chunk.plan.place, state.index);
        self.entries.push(Entry { page, place, number, chunk, levels, values, decompressed, starts });
        Ok(())
    }

    /// The pages as kernels take them, and the jobs that decompress them, with those of one codec together.
    pub fn bind(&self, chunks: &[Bytes], decompressed: Output<u8>, starts: Output<u32>) -> (Vec<Page>, Vec<Job>) {
        let bind = |entry: &Entry<'_>| Page {
            levels: chunks[entry.chunk].slice(entry.levels.clone()),
            values: chunks[entry.chunk].slice(entry.values.clone()),
            starts: starts.slice(entry.starts.clone()),
            ..entry.page
        };
        let mut pages: Vec<_> = self.entries.iter().map(bind).collect();

        let job = |(page, entry): (usize, &Entry<'_>)| {
            let (packing, output) = entry.decompressed.clone()?;
            Some(Job { page, packing, chunk: entry.chunk, input: entry.values.clone(), output })
        };
        let jobs = in_order(self.entries.iter().enumerate().filter_map(job).collect());
        for (index, job) in (0..).zip(&jobs) {
            let values = decompressed.slice(job.output.clone()).read_only();
            pages[job.page] = Page { values, job: index, ..pages[job.page] };
        }
        (pages, jobs)
    }

    /// The first fault that the kernels found, as an error that names its page.
    pub fn check(&self, faults: &[Fault]) -> Result<()> {
        let mut outcomes = self.entries.iter().zip(faults);
        outcomes.try_for_each(|(entry, fault)| {
            let packing = entry.decompressed.as_ref().map(|(packing, _)| *packing);
            check(*fault, packing).map_err(|error| entry.place.at_page(entry.number, error))
        })
    }
}

/// Takes the next `count` units of some scratch.
fn take(used: &mut u64, count: u64, alignment: u64) -> Range<u64> {
    let start = used.next_multiple_of(alignment);
    *used = start + count;
    start..*used
}

impl ChunkState<'_, '_> {
    /// The page without its spans and tiles, or `None` if nothing is wanted from it.
    fn page(&mut self, header: &PageHeader) -> Result<Option<Page>> {
        let (first_row, rows, level_place) = match header.page_type {
            DICTIONARY_PAGE => (0, 0..header.values, Levels::Absent),
            DATA_PAGE | DATA_PAGE_V2 => match self.pass_rows(header.values)? {
                Some((first_row, rows)) => (first_row, rows, self.level_place(header)?),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let encoding = self.encoding(header)?;
        Ok(Some(Page {
            first_row,
            column: self.column,
            dictionary: self.dictionary,
            job: NONE,
            skip_rows: rows.start,
            take_rows: rows.end - rows.start,
            stored_width: self.chunk.stored_width.unwrap_or(0),
            length_bytes: 4,
            level_place,
            encoding,
            stored: self.chunk.stored,
            has_lengths: self.chunk.stored_width.is_none() && encoding != Encoding::Indices,
            ..bytemuck::Zeroable::zeroed()
        }))
    }

    /// Steps over a data page. If any of its rows are wanted, gives where they go in the batch, and which they are.
    fn pass_rows(&mut self, count: u32) -> Result<Option<(u64, Range<u32>)>> {
        let (start, wanted) = (self.rows_passed, &self.chunk.plan.rows.ranges()[0]);
        self.rows_passed += u64::from(count);
        if self.rows_passed > self.chunk.plan.chunk.values {
            return Err(error!(CorruptInput, "the pages have more values than the row group has rows"));
        }
        let [begin, end] = [wanted.start, wanted.end].map(|row| row.clamp(start, self.rows_passed));
        Ok((begin < end).then(|| (self.first_row + begin - wanted.start, (begin - start) as u32..(end - start) as u32)))
    }

    fn level_place(&self, header: &PageHeader) -> Result<Levels> {
        match (self.chunk.has_levels, header.page_type, header.definition_encoding) {
            (false, ..) => Ok(Levels::Absent),
            (true, DATA_PAGE_V2, _) => Ok(Levels::Apart),
            (true, _, RLE) => Ok(Levels::Prefixed),
            (true, _, other) => Err(unsupported("levels", other)),
        }
    }

    /// How the page is encoded, if it must be rewritten as a plain one.
    fn scheme(&self, header: &PageHeader) -> Option<Scheme> {
        Scheme::of(header.encoding, self.chunk.plan.place.descriptor().physical_type())
    }

    fn encoding(&self, header: &PageHeader) -> Result<Encoding> {
        match (header.page_type, header.encoding) {
            (DICTIONARY_PAGE, PLAIN | PLAIN_DICTIONARY) => Ok(Encoding::Entries),
            (DICTIONARY_PAGE, other) => Err(unsupported("a dictionary", other)),
            (_, PLAIN) => Ok(Encoding::Plain),
            (_, PLAIN_DICTIONARY | RLE_DICTIONARY) if self.dictionary != NONE => Ok(Encoding::Indices),
            (_, PLAIN_DICTIONARY | RLE_DICTIONARY) => Err(error!(CorruptInput, "the page's dictionary is missing")),
            (_, RLE) if self.chunk.stored == Stored::Bit => Ok(Encoding::BooleanRuns),
            _ if self.scheme(header).is_some() => Ok(Encoding::Plain),
            (_, other) => Err(unsupported("values", other)),
        }
    }
}

/// Where a page's own definition levels and its values are in its chunk, and the values' size if they are compressed.
fn split_body(chunk: &FlatChunk<'_>, header: &PageHeader) -> Result<(Range<u64>, Range<u64>, Option<u64>)> {
    let is_v2 = header.page_type == DATA_PAGE_V2;
    let (repetition, definition) = if is_v2 { (header.repetition_bytes, header.definition_bytes) } else { (0, 0) };
    let level_bytes = u64::from(repetition) + u64::from(definition);
    let levels = header.body + u64::from(repetition)..header.body + level_bytes;
    let values = levels.end..header.body + u64::from(header.compressed_bytes);
    if values.start > values.end {
        return Err(error!(CorruptInput, "the levels are longer than the page"));
    }
    // Some writers flag a page of nulls as compressed, and give it no bytes to decompress.
    let is_compressed = (!is_v2 || header.is_compressed != 0) && !values.is_empty();
    let Some(packing) = chunk.packing.filter(|_| is_compressed) else { return Ok((levels, values, None)) };
    let plain = u64::from(header.uncompressed_bytes).checked_sub(level_bytes);
    let plain = plain.ok_or_else(|| error!(CorruptInput, "the levels are longer than the page"))?;
    packing.check_size(values.end - values.start, plain).map(|()| (levels, values, Some(plain)))
}

fn unsupported(what: &str, encoding: u32) -> Error {
    match ENCODINGS.get(encoding as usize) {
        Some(name) => error!(Unsupported, "the GPU does not read {what} encoded as {name}"),
        None => error!(Unsupported, "the GPU does not read {what} in the unknown encoding {encoding}"),
    }
}

fn check(fault: Fault, packing: Option<Packing>) -> Result<()> {
    let cause = match fault {
        Fault::None => return Ok(()),
        Fault::MissingPage => "the column chunk ends before its rows do",
        Fault::BadHeader => "the page header is damaged",
        Fault::BodyPastChunk => "the page runs past the end of its column chunk",
        Fault::WrongCrc => return Err(wrong_crc()),
        Fault::UnsupportedCompression => return Err(Packing::unsupported(packing)),
        Fault::BadCompression => "the compressed data is damaged",
        Fault::ShortLevels => "the definition levels end early",
        Fault::LevelTooHigh => "a definition level is too high",
        Fault::ShortValues => "the values end early",
        Fault::BadDeltas => "the delta-encoded values are damaged",
        Fault::PageTooLarge => return Err(error!(Unsupported, "the wanted values expand to 2 GiB: read fewer rows")),
        Fault::BadBitWidth => "dictionary indices have more than 32 bits",
        Fault::IndexPastDictionary => "an index is past the end of the dictionary",
        Fault::DecimalTooWide => "a decimal is too large for its precision",
    };
    Err(error!(CorruptInput, "{cause}"))
}
