//! Hands a column chunk's pages to the parquet crate.
//!
//! The crate has a page reader, but it trusts sizes, reads on into a chunk's padding, and stops early in Hadoop's LZ4.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::ParquetError;
use parquet::schema::types::ColumnDescPtr;

use super::expansion::{Allowance, Expansion};
use super::page::StoredPage;
use super::streams::Streams;
use super::{counts, repairs};
use crate::error::error;
use crate::parquet::read::plan::{ChunkPlace, ChunkPlan};
use crate::{Error, Result};

/// Where a failure keeps its kind, since the crate flattens errors to text on their way out.
pub(super) type Failure = Arc<OnceLock<Error>>;

/// The dictionary and the data pages that hold values, each decompressed when it is asked for.
pub(super) struct ChunkPages {
    pages: VecDeque<Slot>,
    codec: Compression,
    leaf: ColumnDescPtr,
    /// What error messages call the chunk.
    place: String,
    failure: Failure,
    expansion: Expansion,
    /// Whether the next data page is the first of the whole chunk.
    is_at_start: bool,
}

enum Slot {
    /// With its number among all of the chunk's pages.
    Page(u32, StoredPage),
    /// The rows of pages that were not fetched, which the crate steps over.
    Gap(u64),
}

impl ChunkPages {
    /// Reads the headers in the `bytes` of each part, which must account for exactly its values.
    pub fn new(
        bytes: Vec<Vec<u8>>,
        plan: &ChunkPlan,
        leaf: ColumnDescPtr,
        failure: Failure,
        allowance: Arc<Allowance>,
        check_crcs: bool,
    ) -> Result<Self> {
        let ChunkPlan { place, chunk, parts, .. } = plan;
        let (mut pages, mut rows_passed) = (VecDeque::new(), 0);
        for (part, bytes) in parts.iter().zip(bytes) {
            pages.extend((part.rows.start > rows_passed).then(|| Slot::Gap(part.rows.start - rows_passed)));
            rows_passed = part.rows.end;
            let stated = match leaf.max_rep_level() {
                0 => Some(part.rows.end - part.rows.start),
                _ => plan.is_whole().then_some(chunk.values),
            };
            let (mut bytes, mut number, mut values) = (Bytes::from(bytes), part.pages.start, 0);
            while values < chunk.values && !bytes.is_empty() {
                let page = StoredPage::take(&mut bytes, check_crcs).map_err(|error| place.at_page(number, error))?;
                values += u64::from(page.data_values());
                if page.is_dictionary() || page.data_values() > 0 {
                    pages.push_back(Slot::Page(number, page));
                }
                number += 1;
            }
            if let Some(stated) = stated.filter(|&stated| stated != values) {
                return Err(error!(
                    CorruptInput,
                    "{place}: the pages hold {values} values, and the footer says {stated}"
                ));
            }
        }
        let expansion = Expansion::new(plan, leaf.clone(), allowance);
        let is_at_start = plan.has_first_row();
        let mut all =
            Self { pages, codec: chunk.codec, leaf, place: place.to_string(), failure, expansion, is_at_start };
        all.narrow_gaps(plan.place).map(|()| all)
    }

    /// After a gap, the crate counts the rest of a row as a row, so that gap must not count it too.
    fn narrow_gaps(&mut self, place: ChunkPlace<'_>) -> Result<()> {
        for index in (1..self.pages.len()).filter(|_| self.leaf.max_rep_level() > 0) {
            let (&Slot::Gap(rows), Slot::Page(number, stored)) = (&self.pages[index - 1], &self.pages[index]) else {
                continue;
            };
            let page = stored.open(self.codec, |bytes| self.expansion.hold(bytes));
            let page = repairs::repair(page.map_err(|error| place.at_page(*number, error))?, &self.leaf);
            self.pages[index - 1] = Slot::Gap(rows - u64::from(self.continues_row(&page)));
        }
        Ok(())
    }

    fn continues_row(&self, page: &Page) -> bool {
        self.leaf.max_rep_level() > 0 && Streams::of(page, &self.leaf).is_some_and(|streams| streams.continues_row())
    }

    fn open(&mut self, stored: &StoredPage) -> Result<Page> {
        let page = stored.open(self.codec, |bytes| self.expansion.hold(bytes))?;
        counts::check(&page, &self.leaf)?;
        let page = repairs::repair(page, &self.leaf);
        if !page.is_dictionary_page() && std::mem::take(&mut self.is_at_start) && self.continues_row(&page) {
            return Err(error!(CorruptInput, "the column chunk begins inside a row"));
        }
        self.expansion.admit(&page).map(|()| page)
    }

    /// Whether pages were left out before some that are here.
    pub fn has_gaps(&self) -> bool {
        self.pages.iter().any(|slot| matches!(slot, Slot::Gap(_)))
    }
}

impl Iterator for ChunkPages {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let Slot::Page(number, stored) = self.pages.pop_front()? else {
            return Some(Err(ParquetError::General("the offset index disagrees with the pages".into())));
        };
        Some(self.open(&stored).map_err(|error| {
            let error = self.failure.get_or_init(|| error.at(format_args!("{}, page {number}", self.place)));
            ParquetError::General(error.to_string())
        }))
    }
}

impl PageReader for ChunkPages {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        self.next().transpose()
    }

    /// A page's rows are left unstated, since some writers split a row across pages even in version 2.
    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        Ok(self.pages.front().map(|slot| match slot {
            Slot::Page(_, page) => PageMetadata {
                num_rows: None,
                num_levels: Some(page.data_values() as usize),
                is_dict: page.is_dictionary(),
            },
            Slot::Gap(rows) => PageMetadata { num_rows: Some(*rows as usize), num_levels: None, is_dict: false },
        }))
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        if let Some(Slot::Page(_, page)) = self.pages.pop_front() {
            self.expansion.skip(page.data_values());
        }
        Ok(())
    }
}
