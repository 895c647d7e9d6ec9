//! The parts of a chunk's metadata that only statistics, pruning and rewriting need.
//!
//! They are most of a footer, so opening a file steps over them, and they are read from its bytes when asked for.

use std::ops::Range;

use super::row_group::{optional_range, unsigned};
use super::{Footer, MAGIC_BYTES};
use crate::Result;
use crate::parquet::format::numbers::{BIT_PACKED, DATA_PAGE, DATA_PAGE_V2, PLAIN_DICTIONARY, RLE, RLE_DICTIONARY};
use crate::parquet::format::thrift::Thrift;

const DATA_PAGES: [i64; 2] = [DATA_PAGE, DATA_PAGE_V2];
const DICTIONARY_ENCODINGS: [i64; 2] = [PLAIN_DICTIONARY, RLE_DICTIONARY];
const LEVEL_ENCODINGS: [i64; 2] = [RLE, BIT_PACKED];

/// The format's `Statistics`.
#[derive(Default)]
pub(super) struct StoredStatistics<'a> {
    pub deprecated_min: Option<&'a [u8]>,
    pub deprecated_max: Option<&'a [u8]>,
    pub min: Option<&'a [u8]>,
    pub max: Option<&'a [u8]>,
    pub is_min_exact: Option<bool>,
    pub is_max_exact: Option<bool>,
    pub nulls: Option<u64>,
    pub nans: Option<u64>,
}

impl<'a> StoredStatistics<'a> {
    fn read_field(&mut self, value: &mut Thrift<'a>, id: i64) -> Result<()> {
        match id {
            1 => self.deprecated_max = value.binary()?,
            2 => self.deprecated_min = value.binary()?,
            3 => self.nulls = unsigned(value)?,
            5 => self.max = value.binary()?,
            6 => self.min = value.binary()?,
            7 => self.is_max_exact = value.bool(),
            8 => self.is_min_exact = value.bool(),
            9 => self.nans = unsigned(value)?,
            _ => {}
        }
        Ok(())
    }
}

/// The rest of the format's `ColumnChunk`.
#[derive(Default)]
pub(crate) struct Details<'a> {
    pub(super) statistics: StoredStatistics<'a>,
    encodings: Vec<Option<i64>>,
    /// Of `PageEncodingStats`: a page type, an encoding, and how many such pages there are.
    page_counts: Vec<[Option<i64>; 3]>,
    /// The chunk's own `KeyValue`s and its `GeospatialStatistics`, which only other readers use.
    pub key_values: Vec<Option<&'a [u8]>>,
    pub geospatial_statistics: Option<&'a [u8]>,
    bloom_filter_offset: Option<u64>,
    /// It includes the header. Older writers leave it out.
    pub(super) bloom_filter_length: Option<u64>,
    /// Its offset and its length.
    column_index: [Option<u64>; 2],
    pages_end: u64,
}

impl Footer {
    pub fn details(&self, row_group: usize, leaf: usize) -> Result<Details<'_>> {
        let start = self.thrift.len() - self.stored.groups[row_group].chunks[leaf].bytes_to_end;
        let mut details = Details { pages_end: self.pages_end, ..Details::default() };
        Thrift::new(&self.thrift[start..]).fields(|value, id| {
            match id {
                3 => value.fields(|value, id| details.read_metadata_field(value, id))?,
                6 | 7 => details.column_index[id as usize - 6] = unsigned(value)?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(details)
    }
}

impl<'a> Details<'a> {
    fn read_metadata_field(&mut self, value: &mut Thrift<'a>, id: i64) -> Result<()> {
        match id {
            2 => self.encodings = value.list(Thrift::int)?,
            8 => self.key_values = value.list(Thrift::serialised)?,
            12 => value.fields(|value, id| self.statistics.read_field(value, id))?,
            13 => self.page_counts = value.list(Thrift::ints)?,
            14 => self.bloom_filter_offset = unsigned(value)?,
            15 => self.bloom_filter_length = unsigned(value)?,
            17 => self.geospatial_statistics = value.serialised()?,
            _ => {}
        }
        Ok(())
    }

    /// From where the Bloom filter starts to where it must have ended.
    pub fn bloom_filter(&self) -> Option<Range<u64>> {
        self.bloom_filter_offset
            .filter(|start| (MAGIC_BYTES..self.pages_end).contains(start))
            .map(|start| start..self.pages_end)
    }

    /// The encodings of its pages and their levels.
    pub fn encodings(&self) -> impl Iterator<Item = i64> {
        self.encodings.iter().flatten().copied()
    }

    pub fn column_index(&self) -> Option<Range<u64>> {
        Some(optional_range(self.column_index, self.pages_end)).filter(|bytes| !bytes.is_empty())
    }

    /// How many data pages there are, if the writer says. It is unchecked, and good for estimates only.
    pub fn data_page_count(&self) -> Option<u64> {
        let counts = self.data_pages().map(|(_, count)| u32::try_from(count?).ok().map(u64::from));
        counts.sum::<Option<u64>>().filter(|&count| count > 0)
    }

    /// Whether every value is in the dictionary. Without counts of pages, a PLAIN in the list of encodings may be that
    /// of the dictionary itself or of pages that fell back from it, and only the worse can be assumed.
    pub fn is_all_in_dictionary(&self) -> bool {
        let is_among = |encoding: Option<i64>, known: [i64; 2]| encoding.is_some_and(|it| known.contains(&it));
        let mut encodings: Vec<_> = self.data_pages().map(|(encoding, _)| encoding).collect();
        if encodings.is_empty() {
            encodings.extend(self.encodings.iter().filter(|&&encoding| !is_among(encoding, LEVEL_ENCODINGS)));
        }
        !encodings.is_empty() && encodings.into_iter().all(|encoding| is_among(encoding, DICTIONARY_ENCODINGS))
    }

    /// Each encoding of data pages, with their count.
    fn data_pages(&self) -> impl Iterator<Item = (Option<i64>, Option<i64>)> {
        let is_data = |kind: Option<i64>| kind.is_none_or(|kind| DATA_PAGES.contains(&kind));
        let used = self.page_counts.iter().filter(move |&&[kind, _, count]| is_data(kind) && count != Some(0));
        used.map(|&[_, encoding, count]| (encoding, count))
    }
}
