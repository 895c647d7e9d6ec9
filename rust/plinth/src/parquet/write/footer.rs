//! What follows the pages: column indexes, offset indexes and the footer, all serialised by the parquet crate.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{CompressionCodec, Encoding as Stored, PageType};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::page_index::PageIndexBuilder;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, OffsetIndexBuilder, PageEncodingStats, ParquetMetaDataBuilder,
    ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::page_index::offset_index::OffsetIndexMetaData;
use parquet::file::writer::TrackedWrite;
use parquet::schema::types::ColumnDescPtr;
use rayon::prelude::*;

use super::encoded::{EncodedChunk, PageSize};
use super::header::stored_as;
use super::layout::{Layout, Leaf};
use super::statistics;
use crate::Codec;

/// Readers parse this, and ignore the statistics of strings if they cannot.
const CREATED_BY: &str = concat!("plinth version ", env!("CARGO_PKG_VERSION"));
/// The key that tells people why a column says LZO. Its value is the columns' names, a line each.
const CASCADED_KEY: &str = "plinth.cascaded";

/// A row group that has its place in the file.
pub(super) struct PlacedGroup {
    pub start: u64,
    pub rows: u64,
    pub chunks: Vec<EncodedChunk>,
}

/// The rest of a file whose pages end at `start`.
pub(super) fn serialise(
    layout: &Layout,
    groups: &[PlacedGroup],
    key_values: &[(String, Option<String>)],
    start: u64,
) -> Result<Vec<u8>> {
    let rows = groups.iter().map(|group| group.rows).sum::<u64>().cast_signed();
    let file =
        FileMetaData::new(1, rows, Some(CREATED_BY.into()), keys(layout, key_values), layout.stored.clone(), None);
    let mut metadata = ParquetMetaDataBuilder::new(file);
    let mut indexes = PageIndexBuilder::try_new(groups.len(), layout.leaves.len())?;
    // A large file has tens of thousands of pages, and the device is idle by now.
    let described = groups.par_iter().map(|group| row_group(layout, group)).collect::<Result<Vec<_>>>()?;
    for (number, (group, chunks)) in described.into_iter().enumerate() {
        metadata = metadata.add_row_group(group);
        for (column, (offsets, bounds)) in chunks.into_iter().enumerate() {
            indexes.try_put_offset_index(offsets, number, column)?;
            bounds.map_or(Ok(()), |bounds| indexes.try_put_column_index(bounds, number, column))?;
        }
    }
    let metadata = metadata.set_page_index(Some(Arc::new(indexes.try_build()?))).build();
    let mut bytes = Vec::new();
    ParquetMetaDataWriter::new_with_tracked(Tail::starting_at(start, &mut bytes)?, &metadata).finish()?;
    state_type_orders(&mut bytes, layout.leaves.len())?;
    Ok(bytes)
}

fn keys(layout: &Layout, given: &[(String, Option<String>)]) -> Option<Vec<KeyValue>> {
    let given = given.iter().filter(|(key, _)| key != CASCADED_KEY);
    let mut pairs: Vec<_> = given.map(|(key, value)| KeyValue::new(key.clone(), value.clone())).collect();
    let cascaded = layout.leaves.iter().filter(|leaf| matches!(leaf.codec, Some(Codec::Cascaded(_))));
    let names: Vec<_> = cascaded.map(|leaf| leaf.name.as_str()).collect();
    if !names.is_empty() {
        pairs.push(KeyValue::new(CASCADED_KEY.into(), names.join("\n")));
    }
    (!pairs.is_empty()).then_some(pairs)
}

type ChunkIndexes = (OffsetIndexMetaData, Option<ColumnIndexMetaData>);

fn row_group(layout: &Layout, group: &PlacedGroup) -> Result<(RowGroupMetaData, Vec<ChunkIndexes>)> {
    let (mut columns, mut indexes, mut start) = (Vec::new(), Vec::new(), group.start.cast_signed());
    for (column, (leaf, chunk)) in layout.leaves.iter().zip(&group.chunks).enumerate() {
        let described = column_chunk(leaf, layout.stored.column(column), chunk, start)?;
        indexes.push((offset_index(chunk, described.data_page_offset())?, statistics::of_pages(leaf, &chunk.pages)?));
        start += described.compressed_size();
        columns.push(described);
    }
    RowGroupMetaData::builder(layout.stored.clone())
        .set_file_offset(group.start.cast_signed())
        .set_num_rows(group.rows.cast_signed())
        .set_total_byte_size(columns.iter().map(ColumnChunkMetaData::uncompressed_size).sum())
        .set_column_metadata(columns)
        .build()
        .map(|group| (group, indexes))
}

fn column_chunk(leaf: &Leaf, stored: ColumnDescPtr, chunk: &EncodedChunk, start: i64) -> Result<ColumnChunkMetaData> {
    let sizes = chunk.dictionary.into_iter().chain(chunk.pages.iter().map(|page| page.size));
    let total = |part: fn(PageSize) -> u64| sizes.clone().map(part).sum::<u64>().cast_signed();
    let kinds = kinds_of_page(chunk);
    ColumnChunkMetaData::builder(stored)
        .set_compression_codec(codec_id(leaf.codec))
        .set_encodings(kinds.iter().map(|kind| kind.encoding).chain([Stored::RLE]).collect())
        .set_page_encoding_stats(kinds)
        .set_num_values(chunk.pages.iter().map(|page| page.entries).sum::<u64>().cast_signed())
        .set_total_compressed_size(total(|size| size.stored))
        .set_total_uncompressed_size(total(|size| size.plain))
        .set_dictionary_page_offset(chunk.dictionary.map(|_| start))
        .set_data_page_offset(start + chunk.dictionary.map_or(0, |size| size.stored.cast_signed()))
        .set_statistics(statistics::of_chunk(leaf, &chunk.pages))
        .build()
}

/// How many pages have each encoding. By this a reader knows whether the dictionary holds every value.
///
/// Pages of either version count as DATA_PAGE, which is the only kind that some readers look for.
fn kinds_of_page(chunk: &EncodedChunk) -> Vec<PageEncodingStats> {
    let kind = |page_type, encoding, count: usize| PageEncodingStats { page_type, encoding, count: count as i32 };
    let dictionary = chunk.dictionary.map(|_| kind(PageType::DICTIONARY_PAGE, Stored::PLAIN, 1));
    let runs = chunk.pages.chunk_by(|a, b| a.encoding == b.encoding);
    dictionary
        .into_iter()
        .chain(runs.map(|run| kind(PageType::DATA_PAGE, stored_as(run[0].encoding), run.len())))
        .collect()
}

fn codec_id(codec: Option<Codec>) -> CompressionCodec {
    match codec {
        None => CompressionCodec::UNCOMPRESSED,
        Some(Codec::Snappy) => CompressionCodec::SNAPPY,
        Some(Codec::Lz4) => CompressionCodec::LZ4_RAW,
        Some(Codec::Gzip | Codec::Deflate) => CompressionCodec::GZIP,
        Some(Codec::Zstd) => CompressionCodec::ZSTD,
        // An id of its own would make other readers refuse the whole file. This one costs them only the column.
        Some(Codec::Cascaded(_)) => CompressionCodec::LZO,
    }
}

fn offset_index(chunk: &EncodedChunk, mut start: i64) -> Result<OffsetIndexMetaData> {
    let mut index = OffsetIndexBuilder::new();
    for page in &chunk.pages {
        index.append_offset_and_size(start, page.size.stored.try_into()?);
        index.append_row_count(page.rows.cast_signed());
        start += page.size.stored.cast_signed();
    }
    Ok(index.build())
}

/// Marks every column's statistics as being in its type's own order. The crate insists on IEEE 754's total order for
/// floats, which is a recent addition: a reader that does not know it ignores their statistics.
///
/// ```text
/// file := … (order 0x00 0x00){leaves} 0x00 footer length "PAR1"
/// ```
fn state_type_orders(tail: &mut [u8], leaves: usize) -> Result<()> {
    const TYPE_ORDER: u8 = 0x1c;
    const TOTAL_ORDER: u8 = 0x2c;
    let end = tail.len() - 9;
    for order in tail[end - 3 * leaves..end].chunks_exact_mut(3) {
        match order {
            [TYPE_ORDER | TOTAL_ORDER, 0, 0] => order[0] = TYPE_ORDER,
            _ => return Err(ParquetError::General("the footer does not end with its column orders".into())),
        }
    }
    Ok(())
}

/// Keeps what is written past a file's pages. The crate places indexes by the bytes that it has seen pass.
struct Tail<'a> {
    skipped: u64,
    kept: &'a mut Vec<u8>,
}

impl<'a> Tail<'a> {
    fn starting_at(start: u64, kept: &'a mut Vec<u8>) -> io::Result<TrackedWrite<Self>> {
        let (mut tracked, filler) = (TrackedWrite::new(Self { skipped: start, kept }), vec![0; 1 << 20]);
        for at in (0..start).step_by(filler.len()) {
            tracked.write_all(&filler[..filler.len().min((start - at) as usize)])?;
        }
        Ok(tracked)
    }
}

impl Write for Tail<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let skip = self.skipped.min(bytes.len() as u64);
        self.skipped -= skip;
        self.kept.extend_from_slice(&bytes[skip as usize..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
