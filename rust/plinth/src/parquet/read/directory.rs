//! Where a chunk's pages lie and which rows they hold, so that only the pages of wanted rows are fetched. Nothing here
//! does I/O.

use std::ops::Range;

use super::rows::RowRanges;
use crate::Result;
use crate::parquet::format::thrift::Thrift;

/// A data page.
#[derive(Clone, Debug)]
pub(super) struct PageLocation {
    /// In the file, with its header.
    pub bytes: Range<u64>,
    /// The rows that start in it.
    pub rows: Range<u64>,
    /// Whether it may begin with the rest of an earlier row.
    pub continues_row: bool,
}

/// Consecutive pages of a chunk, which are fetched as one range of bytes.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(super) struct Part {
    pub bytes: Range<u64>,
    /// The rows that start in them.
    pub rows: Range<u64>,
    /// The numbers of those pages in the chunk, where a dictionary is page 0. The last part's end may be too high.
    pub pages: Range<u32>,
}

/// A chunk's data pages, in order. There is at least one, and together they hold the row group's rows.
#[derive(Debug)]
pub(super) struct Directory {
    /// All that comes before the first data page.
    dictionary: Range<u64>,
    pages: Vec<PageLocation>,
}

impl Directory {
    /// `None` unless the pages lie in order inside the chunk's `bytes`, and hold its `rows`.
    pub fn new(pages: Vec<PageLocation>, bytes: &Range<u64>, rows: u64) -> Option<Self> {
        let (first, last) = (pages.first()?, pages.last()?);
        let covers = first.bytes.start >= bytes.start && last.bytes.end <= bytes.end;
        let is_sound = covers
            && !first.rows.is_empty()
            && (first.rows.start, last.rows.end) == (0, rows)
            && pages.iter().all(|page| page.bytes.start < page.bytes.end && page.rows.start <= page.rows.end)
            && pages.is_sorted_by(|page, next| page.bytes.end <= next.bytes.start);
        let dictionary = bytes.start..first.bytes.start;
        is_sound.then_some(Self { dictionary, pages })
    }

    /// Reads the format's `OffsetIndex`. A reader can do without one, so a bad one is as good as none.
    ///
    /// The format has each of its pages start a row. Some writers split rows all the same, so any page of a leaf that
    /// `repeats` may continue one.
    pub fn from_offset_index(index: &[u8], bytes: &Range<u64>, rows: u64, repeats: bool) -> Option<Self> {
        let mut pages = Vec::new();
        let read = Thrift::new(index).fields(|value, id| {
            if id == 1 {
                pages = value.list(|location| read_location(location, repeats))?;
            }
            Ok(())
        });
        let mut end = rows;
        for page in pages.iter_mut().rev() {
            page.rows.end = std::mem::replace(&mut end, page.rows.start);
        }
        // Some writers leave the header out of each page's size.
        let next_starts = pages.iter().skip(1).map(|page| page.bytes.start).chain([bytes.end]);
        let leaves_no_gap = pages.iter().map(|page| page.bytes.end).eq(next_starts);
        Self::new(pages, bytes, rows).filter(|_| read.is_ok() && leaves_no_gap)
    }

    pub fn pages(&self) -> &[PageLocation] {
        &self.pages
    }

    /// The dictionary, and every page with any value of the `wanted` rows.
    pub fn parts(&self, wanted: &RowRanges) -> Vec<Part> {
        let dictionary = Part { bytes: self.dictionary.clone(), rows: 0..0, pages: 0..1 };
        let mut parts = Vec::from_iter((!self.dictionary.is_empty()).then_some(dictionary));
        for (number, page) in (parts.len() as u32..).zip(&self.pages) {
            let touched = page.rows.start.saturating_sub(page.continues_row.into())..page.rows.end;
            let is_needed = wanted.within(touched).next().is_some();
            match parts.last_mut() {
                _ if !is_needed => {}
                Some(last) if last.pages.end == number => {
                    (last.bytes.end, last.rows.end, last.pages.end) = (page.bytes.end, page.rows.end, number + 1);
                }
                _ => parts.push(Part { bytes: page.bytes.clone(), rows: page.rows.clone(), pages: number..number + 1 }),
            }
        }
        parts
    }
}

/// The format's `PageLocation`.
fn read_location(thrift: &mut Thrift, continues_row: bool) -> Result<PageLocation> {
    let [offset, size, first_row] = thrift.ints::<3>()?.map(|field| field.unwrap_or(0).max(0).cast_unsigned());
    Ok(PageLocation { bytes: offset..offset + size, rows: first_row..first_row, continues_row })
}

#[cfg(test)]
mod tests {
    use super::Directory;

    #[test]
    fn an_offset_index_must_account_for_every_byte() {
        // One page at offset 4, whose first row is 0.
        let index = |size: u8| [0x19, 0x1c, 0x16, 4 << 1, 0x15, size << 1, 0x16, 0, 0, 0];
        assert!(Directory::from_offset_index(&index(50), &(4..54), 10, false).is_some());
        assert!(Directory::from_offset_index(&index(33), &(4..54), 10, false).is_none());
    }
}
