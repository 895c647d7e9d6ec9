//! The CPU back end. The parquet crate encodes each leaf's values and levels, and Plinth's codecs compress them.

mod pages;
mod shred;

use once_cell::sync::OnceCell;
use parquet::column::writer::{ColumnWriter, ColumnWriterImpl, get_column_writer};
use parquet::data_type::{ByteArray, DataType as StoredType};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::pages::{Collector, finish_chunk};
use self::shred::{Entries, shred};
use super::Encoding;
use super::encoded::{EncodedChunk, EncodedGroup};
use super::header::stored_as;
use super::layout::{Layout, Leaf};
use crate::error::error;
use crate::{Batch, Buffer, Error, Result, Stream};

/// The crate gets no more rows at a time, and looks whether a page is full after each time.
const MOST_ROWS_A_STEP: u64 = 1024;

pub(super) fn encode(stream: &Stream, layout: &Layout, slices: &[Batch]) -> Result<EncodedGroup> {
    let chunks = layout.leaves.par_iter().enumerate().map(|(index, leaf)| {
        let encode = || -> Result<_> {
            let (bytes, chunk) = encode_chunk(layout, index, slices)?;
            Ok((Buffer::adopt(stream.device(), bytes.into())?, chunk))
        };
        encode().map_err(|error| error.in_column(&leaf.name))
    });
    let (bytes, chunks) = threads()?.install(|| chunks.collect::<Result<Vec<_>>>())?.into_iter().unzip();
    Ok(EncodedGroup { bytes, chunks })
}

/// Not rayon's global pool, whose threads may all be callers that wait for their writers.
fn threads() -> Result<&'static ThreadPool> {
    static THREADS: OnceCell<ThreadPool> = OnceCell::new();
    THREADS.get_or_try_init(|| {
        let builder = ThreadPoolBuilder::new().thread_name(|at| format!("plinth-encode-{at}"));
        builder.build().map_err(|cause| error!(OutOfMemory, "could not start threads: {cause}"))
    })
}

fn encode_chunk(layout: &Layout, index: usize, slices: &[Batch]) -> Result<(Vec<u8>, EncodedChunk)> {
    let (leaf, mut pages) = (&layout.leaves[index], Vec::new());
    let settings = properties(layout, leaf).into();
    let mut writer = get_column_writer(layout.stored.column(index), settings, Box::new(Collector(&mut pages)));
    let step = (1..=MOST_ROWS_A_STEP).rfind(|&rows| layout.page_rows.is_multiple_of(rows)).unwrap_or(1);
    shred(leaf, slices, step, |entries| write(&mut writer, entries))?;
    writer.close().map_err(internal)?;
    finish_chunk(leaf, pages)
}

/// Pages are asked for as v2, whose headers say more, and uncompressed. [`finish_chunk`] makes them what is wanted.
fn properties(layout: &Layout, leaf: &Leaf) -> WriterProperties {
    let has_dictionary = leaf.encoding == Encoding::Dictionary;
    WriterProperties::builder()
        .set_writer_version(WriterVersion::PARQUET_2_0)
        .set_dictionary_enabled(has_dictionary)
        .set_encoding(stored_as(if has_dictionary { Encoding::Plain } else { leaf.encoding }))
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
    let Entries { definitions, repetitions, plain, ends } = entries;
    let levels = (definitions.as_slice(), repetitions.as_slice());
    let arrays = |plain: Vec<u8>| {
        let (bytes, starts) = (bytes::Bytes::from(plain), [0].into_iter().chain(ends.iter().copied()));
        starts.zip(&ends).map(move |(start, &end)| ByteArray::from(bytes.slice(start..end)))
    };
    match writer {
        ColumnWriter::BoolColumnWriter(to) => put(to, plain.iter().map(|&byte| byte != 0).collect(), levels),
        ColumnWriter::Int32ColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(&plain), levels),
        ColumnWriter::Int64ColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(&plain), levels),
        ColumnWriter::FloatColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(&plain), levels),
        ColumnWriter::DoubleColumnWriter(to) => put(to, bytemuck::pod_collect_to_vec(&plain), levels),
        ColumnWriter::ByteArrayColumnWriter(to) => put(to, arrays(plain).collect(), levels),
        ColumnWriter::FixedLenByteArrayColumnWriter(to) => put(to, arrays(plain).map(Into::into).collect(), levels),
        ColumnWriter::Int96ColumnWriter(_) => Err(error!(Internal, "INT96 is never written")),
    }
}

fn put<T: StoredType>(to: &mut ColumnWriterImpl<'_, T>, values: Vec<T::T>, levels: (&[i16], &[i16])) -> Result<()> {
    to.write_batch(&values, Some(levels.0), Some(levels.1)).map(drop).map_err(internal)
}

fn internal(cause: ParquetError) -> Error {
    error!(Internal, "{cause}")
}
