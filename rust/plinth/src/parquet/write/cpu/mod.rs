//! The CPU back end. The parquet crate encodes each leaf's values and levels, and Plinth's codecs compress them.

mod categories;
mod pages;
mod shred;

use std::sync::Arc;

use once_cell::sync::OnceCell;
use parquet::basic::{LogicalType, Type as Physical};
use parquet::bloom_filter::Sbbf;
use parquet::column::page::Page;
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl, get_column_writer};
use parquet::data_type::{ByteArray, DataType as StoredType};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use parquet::schema::types::{ColumnDescriptor, Type};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use twox_hash::XxHash64;

use self::pages::{Collector, finish_chunk};
use self::shred::{Entries, shred};
use super::cutter::Rows;
use super::encoded::EncodedGroup;
use super::header::stored_as;
use super::layout::{Layout, Leaf};
use super::{Encoding, bloom};
use crate::error::error;
use crate::{Batch, Buffer, DataType, Error, Result, Stream};

/// The crate gets no more rows at a time, and looks whether a page is full after each time.
const MOST_ROWS_A_STEP: u64 = 1024;

/// Gives a row group, and each leaf's Bloom filter.
pub(super) fn encode(stream: &Stream, layout: &Layout, rows: &Rows) -> Result<(EncodedGroup, Vec<Option<Sbbf>>)> {
    let chunks = layout.leaves.par_iter().enumerate().map(|(index, leaf)| {
        let encode = || -> Result<_> {
            let (pages, filter) = match rows.categories.get(&index) {
                None => make_pages(layout, leaf, leaf.encoding, &rows.slices)?,
                Some(categories) => {
                    let (plain, filter) = make_pages(layout, leaf, Encoding::Plain, &rows.slices)?;
                    (categories::encode(categories, plain)?, filter)
                }
            };
            let (bytes, chunk) = finish_chunk(leaf, pages, layout.has_crcs)?;
            Ok((Buffer::adopt(stream.device(), bytes.into())?, chunk, filter))
        };
        encode().map_err(|error| error.in_column(&leaf.name))
    });
    let (bytes, chunks, filters) = threads()?.install(|| chunks.collect::<Result<Vec<_>>>())?.into_iter().collect();
    Ok((EncodedGroup { bytes, chunks }, filters))
}

/// Not rayon's global pool, whose threads may all be callers that wait for their writers.
pub(super) fn threads() -> Result<&'static ThreadPool> {
    static THREADS: OnceCell<ThreadPool> = OnceCell::new();
    THREADS.get_or_try_init(|| {
        let builder = ThreadPoolBuilder::new().thread_name(|at| format!("plinth-encode-{at}"));
        builder.build().map_err(|cause| error!(OutOfMemory, "could not start threads: {cause}"))
    })
}

/// A leaf's uncompressed v2 pages, and its Bloom filter.
fn make_pages(layout: &Layout, leaf: &Leaf, encoding: Encoding, slices: &[Batch]) -> Result<(Vec<Page>, Option<Sbbf>)> {
    let (mut pages, mut hashes) = (Vec::new(), Vec::new());
    let (column, settings) = (descriptor(leaf).map_err(internal)?, properties(layout, encoding));
    let mut writer = get_column_writer(column.into(), settings.into(), Box::new(Collector(&mut pages)));
    let step = (1..=MOST_ROWS_A_STEP).rfind(|&rows| layout.page_rows.is_multiple_of(rows)).unwrap_or(1);
    shred(leaf, slices, step, |entries| {
        if leaf.bloom_filter.is_some() {
            hashes.extend(entries.values().map(|value| XxHash64::oneshot(0, &entries.plain[value])));
        }
        write(&mut writer, entries)
    })?;
    writer.close().map_err(internal)?;
    let filter = leaf.bloom_filter.map(|rate| {
        let mut filter = Sbbf::new_with_num_of_bytes(bloom::initial_bytes(hashes.len() as u64, rate));
        hashes.into_iter().for_each(|hash| filter.insert_hash(hash));
        filter
    });
    Ok((pages, filter))
}

/// What the crate must know of a leaf: its levels, its storage, and any logical type that changes its order.
fn descriptor(leaf: &Leaf) -> Result<ColumnDescriptor, ParquetError> {
    let physical = if leaf.physical == Physical::INT96 { Physical::FIXED_LEN_BYTE_ARRAY } else { leaf.physical };
    let node = Type::primitive_type_builder("", physical).with_length(leaf.width.cast_signed());
    let node = match leaf.data_type {
        DataType::UInt32 | DataType::UInt64 => {
            node.with_logical_type(Some(LogicalType::integer(8 * leaf.width as i8, false)))
        }
        DataType::Float16 => node.with_logical_type(Some(LogicalType::Float16)),
        DataType::Decimal { precision, .. } => node
            .with_logical_type(Some(LogicalType::decimal(0, precision.into())))
            .with_precision(precision.into())
            .with_scale(0),
        _ => node,
    };
    Ok(ColumnDescriptor::new(
        Arc::new(node.build()?),
        leaf.max_definition().into(),
        leaf.max_repetition().into(),
        "".into(),
    ))
}

/// Pages are asked for as v2, whose headers say more, and uncompressed. [`finish_chunk`] makes them what is wanted.
fn properties(layout: &Layout, encoding: Encoding) -> WriterProperties {
    let has_dictionary = encoding == Encoding::Dictionary;
    WriterProperties::builder()
        .set_writer_version(WriterVersion::PARQUET_2_0)
        .set_dictionary_enabled(has_dictionary)
        .set_encoding(stored_as(if has_dictionary { Encoding::Plain } else { encoding }))
        .set_dictionary_page_size_limit(layout.dictionary_bytes as usize)
        .set_data_page_size_limit(layout.page_bytes as usize)
        .set_data_page_row_count_limit(layout.page_rows as usize)
        .set_write_batch_size(i32::MAX as usize)
        .set_statistics_enabled(EnabledStatistics::Page)
        .set_write_page_header_statistics(true)
        .set_statistics_truncate_length(None)
        .build()
}

fn write(writer: &mut ColumnWriter<'_>, entries: Entries) -> Result<()> {
    let (plain, levels) = (&entries.plain, (entries.definitions.as_slice(), entries.repetitions.as_slice()));
    let arrays = || {
        let bytes = bytes::Bytes::copy_from_slice(plain);
        entries.values().map(move |value| ByteArray::from(bytes.slice(value)))
    };
    match writer {
        ColumnWriter::BoolColumnWriter(to) => put(to, plain.iter().map(|&byte| byte != 0).collect(), levels),
        ColumnWriter::Int32ColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(plain), levels),
        ColumnWriter::Int64ColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(plain), levels),
        ColumnWriter::FloatColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(plain), levels),
        ColumnWriter::DoubleColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(plain), levels),
        ColumnWriter::ByteArrayColumnWriter(to) => put(to, arrays().collect(), levels),
        ColumnWriter::FixedLenByteArrayColumnWriter(to) => put(to, arrays().map(Into::into).collect(), levels),
        ColumnWriter::Int96ColumnWriter(_) => Err(error!(Internal, "INT96 is written as fixed bytes")),
    }
}

fn put<T: StoredType>(to: &mut ColumnWriterImpl<'_, T>, values: Vec<T::T>, levels: (&[i16], &[i16])) -> Result<()> {
    to.write_batch(&values, Some(levels.0), Some(levels.1)).map(drop).map_err(internal)
}

fn internal(cause: ParquetError) -> Error {
    error!(Internal, "{cause}")
}
