//! Making directories for chunks that have no offset index, by reading from one page header to the next.

use std::ops::Range;

use super::cpu::StoredPage;
use super::cuda;
use super::directory::{Directory, PageLocation, Part};
use super::plan::{ChunkPlace, ChunkPlan};
use super::rows::RowRanges;
use super::session::Session;
use crate::Result;
use crate::parquet::format::footer::Chunk;

/// Most headers are far shorter. A longer one is read again.
const HEADER_BYTES: u64 = 512;
/// Where each read is dear, the walks share reads of about this size.
const REMOTE_BYTES: u64 = 32 << 20;

/// What decompressing a page may take: the stored bytes, the plain ones and a decoder's tables.
const BYTES_A_PLAIN_BYTE: u64 = 4;

/// A data page, as its header describes it.
struct WalkedPage {
    bytes: Range<u64>,
    number: u32,
    values: u64,
    plain_bytes: u64,
}

struct Walk {
    chunk: Chunk,
    /// The bytes to read next. There are none once the walk is over.
    window: Range<u64>,
    pages: Vec<WalkedPage>,
    headers: u32,
    values: u64,
}

/// The directories of some chunks of one file. A damaged chunk has none, and its decoder will say what is wrong.
/// Counting the rows of a repeated chunk may take `working_bytes` of the device.
pub(super) fn directories(
    session: &Session,
    places: &[ChunkPlace<'_>],
    working_bytes: u64,
) -> Result<Vec<Option<Directory>>> {
    let directory = |(place, walk): (&ChunkPlace<'_>, Walk)| {
        let rows_of_pages = match place.descriptor().max_rep_level() {
            0 => walk.pages.iter().map(|page| (page.values, false)).collect(),
            _ => count_rows(session, *place, &walk.pages, working_bytes)?,
        };
        let mut row = 0;
        let locate = |(page, (rows, continues_row)): (WalkedPage, (u64, bool))| {
            row += rows;
            PageLocation { bytes: page.bytes, rows: row - rows..row, continues_row }
        };
        let pages = walk.pages.into_iter().zip(rows_of_pages).map(locate).collect();
        Ok(Directory::new(pages, &walk.chunk.bytes, place.segment.group_rows()))
    };
    places.iter().zip(walk_all(session, places)?).map(directory).collect()
}

/// For each page of a repeated chunk, the rows that start in it and whether it continues one. Only its levels tell, so
/// the GPU reads those, as many pages at a time as the working memory allows.
fn count_rows(
    session: &Session,
    place: ChunkPlace<'_>,
    mut pages: &[WalkedPage],
    working_bytes: u64,
) -> Result<Vec<(u64, bool)>> {
    let mut counts = Vec::new();
    while let Some(first) = pages.first() {
        let mut room = working_bytes / BYTES_A_PLAIN_BYTE;
        let fits = |page: &&WalkedPage| room.checked_sub(page.plain_bytes).map(|left| room = left).is_some();
        let window;
        (window, pages) = pages.split_at(pages.iter().take_while(fits).count().max(1));
        let last = &window[window.len() - 1];
        let part = Part { bytes: first.bytes.start..last.bytes.end, rows: 0..0, pages: first.number..last.number + 1 };
        let plan = ChunkPlan { place, chunk: place.chunk()?, parts: vec![part], rows: RowRanges::default() };
        let found = cuda::count_rows(session, plan)?;
        let found = window.iter().filter_map(|page| found.get((page.number - first.number) as usize));
        counts.extend(found.map(|page| (page.rows, !page.starts_row)));
    }
    Ok(counts)
}

/// The walks take their steps together, so that each step is one call to the source.
fn walk_all(session: &Session, places: &[ChunkPlace<'_>]) -> Result<Vec<Walk>> {
    let file = &places[0].segment.file;
    let step =
        if file.source().is_local() { HEADER_BYTES } else { HEADER_BYTES.max(REMOTE_BYTES / places.len() as u64) };
    let mut walks = places.iter().map(|place| Ok(Walk::new(place.chunk()?, step))).collect::<Result<Vec<_>>>()?;
    while walks.iter().any(|walk| !walk.window.is_empty()) {
        let windows: Vec<_> = walks.iter().map(|walk| walk.window.clone()).collect();
        let read = walks.iter_mut().zip(session.read_ranges(file, &windows)?);
        read.filter(|(walk, _)| !walk.window.is_empty()).for_each(|(walk, bytes)| walk.advance(&bytes, step));
    }
    Ok(walks)
}

impl Walk {
    fn new(chunk: Chunk, step: u64) -> Self {
        let window = chunk.bytes.start..chunk.bytes.end.min(chunk.bytes.start + step);
        Self { chunk, window, pages: Vec::new(), headers: 0, values: 0 }
    }

    /// Takes in every header that lies whole in the window's `bytes`, and moves the window on.
    fn advance(&mut self, bytes: &[u8], mut step: u64) {
        let mut at = self.window.start;
        while at < self.window.end && self.values < self.chunk.values {
            let Ok((page, header_bytes, body_bytes)) = StoredPage::header(&bytes[(at - self.window.start) as usize..])
            else {
                let is_damaged = self.window.end == self.chunk.bytes.end;
                step = if is_damaged { 0 } else { step.max(4 * (self.window.end - at)) };
                break;
            };
            let (end, values) = (at + (header_bytes + body_bytes) as u64, u64::from(page.data_values()));
            if values > 0 {
                self.pages.push(WalkedPage {
                    bytes: at..end,
                    number: self.headers,
                    values,
                    plain_bytes: page.plain_bytes.into(),
                });
            }
            self.headers += 1;
            self.values += values;
            at = end;
        }
        let end = if self.values < self.chunk.values { self.chunk.bytes.end.min(at + step) } else { 0 };
        self.window = if at < end { at..end } else { 0..0 };
    }
}
