//! The statistics of each page of a chunk.
//!
//! ```text
//! ColumnIndex := 1: null_pages  2: min_values  3: max_values  [5: null_counts]  [8: nan_counts]
//! ```
//!
//! Each is a list with an item for each data page, in the order of the offset index.

use super::bounds::{Fields, is_at_most};
use super::row_group::unsigned;
use super::{ColumnChunk, Footer};
use crate::expr::Extent;
use crate::parquet::format::thrift::Thrift;
use crate::{Result, Scalar};

/// A boolean in a list is a byte.
const TRUE: i64 = 1;

#[derive(Default)]
struct ColumnIndex<'a> {
    null_pages: Vec<Option<i64>>,
    mins: Vec<Option<&'a [u8]>>,
    maxes: Vec<Option<&'a [u8]>>,
    nulls: Vec<Option<u64>>,
    nans: Vec<Option<u64>>,
}

impl<'a> ColumnIndex<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut index = Self::default();
        Thrift::new(bytes).fields(|value, id| {
            match id {
                1 => index.null_pages = value.list(Thrift::int)?,
                2 => index.mins = value.list(Thrift::binary)?,
                3 => index.maxes = value.list(Thrift::binary)?,
                5 => index.nulls = value.list(unsigned)?,
                8 => index.nans = value.list(unsigned)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(index)
    }

    fn describes(&self, pages: usize) -> bool {
        [self.null_pages.len(), self.mins.len(), self.maxes.len()] == [pages; 3]
            && [self.nulls.len(), self.nans.len()].iter().all(|len| [0, pages].contains(len))
    }

    /// Whether its counts of nulls fit their pages, and add up to the chunk's. Those that are not stated may be any.
    fn agrees_on_nulls(&self, page_rows: &[u64], chunk: &ColumnChunk) -> bool {
        let fit = self.nulls.iter().zip(page_rows).all(|(nulls, &rows)| nulls.is_none_or(|nulls| nulls <= rows));
        let total = || self.nulls.iter().copied().sum::<Option<u64>>().filter(|_| !self.nulls.is_empty());
        fit && total().zip(chunk.null_count).is_none_or(|(total, stated)| total == stated)
    }
}

impl Footer {
    /// The extent of each page of a flat leaf, given its column index, its chunk's extent, and each page's count of
    /// rows. There are none if the index is damaged or contradicts the footer, since the pages can be read without it.
    pub fn page_extents(
        &self,
        row_group: usize,
        leaf: usize,
        index: &[u8],
        chunk: &Extent,
        page_rows: &[u64],
    ) -> Option<Vec<Extent>> {
        let index = ColumnIndex::read(index).ok().filter(|index| index.describes(page_rows.len()))?;
        let (ordered, stated) = (self.ordered(leaf).ok()?, self.column_chunk(row_group, leaf).ok()?);
        let extent = |(page, &rows): (usize, &u64)| {
            let (nulls, nans) = (index.nulls.get(page), index.nans.get(page));
            if index.null_pages[page] == Some(TRUE) {
                // Writers that kept no statistics for a page have called it null, with a count that shows otherwise.
                let is_credible = chunk.has_nulls && nulls.is_none_or(|&nulls| nulls == Some(rows));
                return Extent { has_values: !is_credible, ..chunk.clone() };
            }
            let bounds = index.mins[page]
                .zip(index.maxes[page])
                .and_then(|(min, max)| ordered.bounds(min, max, Fields::Current));
            Extent {
                data_type: chunk.data_type.clone(),
                bounds: bounds.or_else(|| chunk.bounds.clone()),
                has_nulls: chunk.has_nulls && nulls != Some(&Some(0)),
                has_values: true,
                has_nans: chunk.has_nans && nans != Some(&Some(0)),
            }
        };
        let pages: Vec<_> = page_rows.iter().enumerate().map(extent).collect();
        (index.agrees_on_nulls(page_rows, &stated) && agree_on_bounds(&pages, &stated)).then_some(pages)
    }
}

/// Whether some page may hold each value that the chunk's bounds show to be there.
fn agree_on_bounds(pages: &[Extent], chunk: &ColumnChunk) -> bool {
    let may_hold = |page: &Extent, value: &Scalar| {
        page.has_values
            && page.bounds.as_ref().is_none_or(|(min, max)| is_at_most(min, value) && is_at_most(value, max))
    };
    let exact = [(&chunk.min, chunk.is_min_exact), (&chunk.max, chunk.is_max_exact)];
    exact.iter().all(|&(value, is_exact)| !is_exact || pages.iter().any(|page| may_hold(page, value)))
}
