//! What follows the row groups. The parquet crate cannot write it, since it takes only text as key-values and only the
//! logical types that it knows.
//!
//! ```text
//! tail := column index* offset index* footer (footer's length, 4 bytes, little-endian) "PAR1"
//! ```

use std::collections::BTreeSet;

use parquet::basic::{Encoding as Stored, PageType};
use rayon::prelude::*;

use super::encoded::{EncodedChunk, PageSize};
use super::header::stored_as;
use super::layout::{Layout, Leaf};
use super::statistics;
use super::stored::StoredSchema;
use crate::parquet::format::bodies::Packing;
use crate::parquet::format::footer::{KeyValue, SortingColumn};
use crate::parquet::format::thrift::{Record, Serialised, Value};

pub(super) const MAGIC: &[u8] = b"PAR1";
/// Readers parse this, and ignore the statistics of strings if they cannot.
const CREATED_BY: &str = concat!("plinth version ", env!("CARGO_PKG_VERSION"));
/// The key that tells people why a column says LZO. Its value is the columns' names, a line each.
const CASCADED_KEY: &[u8] = b"plinth.cascaded";

/// A row group that has its place in the file.
pub(super) struct PlacedGroup {
    pub start: u64,
    pub first_row: u64,
    pub rows: u64,
    pub chunks: Vec<EncodedChunk>,
}

/// What the tail holds of one chunk.
struct Described {
    metadata: Record,
    column_index: Option<Vec<u8>>,
    offset_index: Vec<u8>,
}

/// The rest of a file whose row groups end at `start`.
pub(super) fn serialise(layout: &Layout, groups: &[PlacedGroup], key_values: Vec<&KeyValue>, start: u64) -> Vec<u8> {
    let StoredSchema { elements, paths, .. } = StoredSchema::new(layout);
    // A large file has tens of thousands of pages, and the device is idle by now.
    let described: Vec<_> = groups.par_iter().flat_map_iter(|group| describe(layout, &paths, group)).collect();
    let mut tail = Vec::new();
    let mut chunks = place_indexes(described, start, &mut tail).into_iter();
    let row_groups = groups.iter().map(|group| row_group(layout, group, chunks.by_ref().take(paths.len()).collect()));
    // Every leaf has its type's own order. Readers that do not know the newer total order of floats would ignore it.
    let orders = paths.iter().map(|_| Record::of(1, Record::default()));
    let footer = Record::of(1, 1)
        .field(2, elements)
        .field(3, groups.iter().map(|group| group.rows).sum::<u64>())
        .field(4, row_groups.collect::<Vec<_>>())
        .optional(5, keys(layout, key_values))
        .field(6, CREATED_BY.as_bytes())
        .field(7, orders.collect::<Vec<_>>())
        .to_bytes();
    let len = u32::try_from(footer.len()).unwrap_or(u32::MAX);
    [&tail, &footer, len.to_le_bytes().as_slice(), MAGIC].concat()
}

/// Appends the indexes to a tail that lies at `start`, and gives each chunk's `ColumnChunk`.
fn place_indexes(chunks: Vec<Described>, start: u64, tail: &mut Vec<u8>) -> Vec<Record> {
    let mut place = |index: &Vec<u8>| {
        tail.extend(index);
        (start + (tail.len() - index.len()) as u64, index.len() as i32)
    };
    let column_indexes: Vec<_> = chunks.iter().map(|chunk| chunk.column_index.as_ref().map(&mut place)).collect();
    let column_chunk = |(chunk, column_index): (Described, Option<(u64, i32)>)| {
        let ((offset, len), (column_offset, column_len)) = (place(&chunk.offset_index), column_index.unzip());
        let located = Record::of(2, 0_u64).field(3, chunk.metadata).field(4, offset).field(5, len);
        located.optional(6, column_offset).optional(7, column_len)
    };
    chunks.into_iter().zip(column_indexes).map(column_chunk).collect()
}

fn keys(layout: &Layout, given: Vec<&KeyValue>) -> Option<Vec<Record>> {
    let pair = |key: &[u8], value: Option<&[u8]>| Record::of(1, key).optional(2, value);
    let given = given.into_iter().filter(|(key, _)| key != CASCADED_KEY);
    let mut pairs: Vec<_> = given.map(|(key, value)| pair(key, value.as_deref())).collect();
    let cascaded = layout.leaves.iter().filter(|leaf| leaf.codec.is_some_and(Packing::is_cascaded));
    let names: Vec<_> = cascaded.map(|leaf| leaf.name.as_str()).collect();
    if !names.is_empty() {
        pairs.push(pair(CASCADED_KEY, Some(names.join("\n").as_bytes())));
    }
    (!pairs.is_empty()).then_some(pairs)
}

fn row_group(layout: &Layout, group: &PlacedGroup, chunks: Vec<Record>) -> Record {
    let sorting_column = |SortingColumn { leaf, is_descending, has_nulls_first }| {
        Record::of(1, leaf as i32).flag(2, is_descending).flag(3, has_nulls_first)
    };
    let sorting: Vec<_> = layout.sorting_columns(group.first_row).into_iter().map(sorting_column).collect();
    let size = group.size();
    let row_group = Record::of(1, chunks).field(2, size.plain).field(3, group.rows);
    row_group.optional(4, (!sorting.is_empty()).then_some(sorting)).field(5, group.start).field(6, size.stored)
}

fn describe(layout: &Layout, paths: &[Vec<&[u8]>], group: &PlacedGroup) -> Vec<Described> {
    let (mut start, mut filter_start) = (group.start, group.start + group.size().stored);
    let describe_chunk = |(index, chunk): (usize, &EncodedChunk)| {
        let (leaf, rows) = (&layout.leaves[index], group.first_row..group.first_row + group.rows);
        let kept = layout.original.as_ref().and_then(|original| original.details(index, rows)).unwrap_or_default();
        let key_values: Vec<_> = kept.key_values.iter().flatten().map(|pair| Serialised(pair)).collect();
        let first_data_page = start + chunk.dictionary.map_or(0, |size| size.stored);
        let metadata = column_metadata(leaf, &paths[index], chunk)
            .optional(8, (!key_values.is_empty()).then_some(key_values))
            .field(9, first_data_page)
            .optional(11, chunk.dictionary.map(|_| start))
            .field(12, statistics::of_chunk(leaf, &chunk.pages))
            .field(13, encoding_statistics(chunk))
            .optional(14, chunk.bloom_filter_bytes.map(|_| filter_start))
            .optional(15, chunk.bloom_filter_bytes.map(|bytes| bytes as i32))
            .optional(17, kept.geospatial_statistics.map(Serialised));
        start += chunk.size().stored;
        filter_start += chunk.bloom_filter_bytes.unwrap_or(0);
        let column_index = statistics::of_pages(leaf, &chunk.pages).map(|index| index.to_bytes());
        Described { metadata, column_index, offset_index: offset_index(chunk, first_data_page).to_bytes() }
    };
    group.chunks.iter().enumerate().map(describe_chunk).collect()
}

/// The first fields of the format's `ColumnMetaData`.
fn column_metadata(leaf: &Leaf, path: &[&[u8]], chunk: &EncodedChunk) -> Record {
    let encodings = kinds_of_page(chunk).into_iter().map(|(_, encoding, _)| encoding).chain([Stored::RLE]);
    let encodings: BTreeSet<_> = encodings.map(|encoding| encoding as i32).collect();
    Record::of(1, leaf.physical as i32)
        .field(2, Vec::from_iter(encodings))
        .field(3, path.to_vec())
        .field(4, Packing::codec_id(leaf.codec) as i32)
        .field(5, chunk.pages.iter().map(|page| page.entries).sum::<u64>())
        .field(6, chunk.size().plain)
        .field(7, chunk.size().stored)
}

fn encoding_statistics(chunk: &EncodedChunk) -> Vec<Record> {
    let count = |(kind, encoding, pages)| Record::of(1, kind as i32).field(2, encoding as i32).field(3, pages as i32);
    kinds_of_page(chunk).into_iter().map(count).collect()
}

/// How many pages have each encoding. By this a reader knows whether the dictionary holds every value.
///
/// Pages of either version count as DATA_PAGE, which is the only kind that some readers look for.
fn kinds_of_page(chunk: &EncodedChunk) -> Vec<(PageType, Stored, usize)> {
    let dictionary = chunk.dictionary.map(|_| (PageType::DICTIONARY_PAGE, Stored::PLAIN, 1));
    let runs = chunk.pages.chunk_by(|a, b| a.encoding == b.encoding);
    dictionary.into_iter().chain(runs.map(|run| (PageType::DATA_PAGE, stored_as(run[0].encoding), run.len()))).collect()
}

fn offset_index(chunk: &EncodedChunk, mut start: u64) -> Record {
    let mut row = 0;
    let locations = chunk.pages.iter().map(|page| {
        let location = Record::of(1, start).field(2, page.size.stored as i32).field(3, row);
        (start, row) = (start + page.size.stored, row + page.rows);
        location
    });
    Record::of(1, locations.collect::<Vec<_>>())
}

impl PlacedGroup {
    fn size(&self) -> PageSize {
        self.chunks.iter().map(EncodedChunk::size).sum()
    }
}
