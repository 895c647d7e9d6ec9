//! The writer. Its files are judged by the parquet crate, and by Plinth's reader on the CPU.

mod annotations;
mod bloom;
mod cascaded;
mod failures;
mod options;
mod original;
mod paths;
mod round_trip;
mod statistics;
mod tiles;

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use bytes::Bytes;
use parking_lot::Mutex;
use parquet::basic::{CompressionCodec, Encoding as Stored, PageType};
use parquet::column::page::Page;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{FileReader, SerializedFileReader};
use plinth::{Batch, Column, DataType, ParquetWriter, Result, Scan, Schema, Sink, Split, Stream, WriteOptions};

use crate::files;
use crate::rows::{Row, rows_of};
use crate::support::*;

/// A sink's bytes, where a test can get at them.
#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Vec<u8>>>);

impl Memory {
    fn writer(&self, stream: &Stream, schema: &Schema, options: &WriteOptions) -> Result<ParquetWriter> {
        stream.write(Sink::custom("memory", self.clone()), schema, options)
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.lock().clone()
    }
}

impl Write for Memory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn written(stream: &Stream, batches: &[Batch], options: &WriteOptions) -> Vec<u8> {
    let memory = Memory::default();
    let mut writer = memory.writer(stream, batches[0].schema(), options).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    assert_eq!(writer.commit().unwrap(), memory.bytes().len() as u64);
    memory.bytes()
}

/// A file written again as `plinth rewrite` does it, in batches of about 1 KB.
fn rewritten(stream: &Stream, file: &[u8], change: impl FnOnce(WriteOptions) -> WriteOptions) -> Vec<u8> {
    let file = host_file(file).unwrap().verbatim().unwrap();
    let scan = Scan::builder().add(&file, Split::All).batch_bytes(1000).build().unwrap();
    let batches: Vec<_> = batches_of(&mut stream.read(&scan)).collect();
    written(stream, &batches, &change(WriteOptions::like(&file).unwrap()))
}

/// Those of a chunk, decompressed.
fn pages_of(file: &[u8], row_group: usize, leaf: usize) -> Vec<Page> {
    let reader = SerializedFileReader::new(Bytes::copy_from_slice(file)).unwrap();
    reader.get_row_group(row_group).unwrap().get_column_page_reader(leaf).unwrap().map(Result::unwrap).collect()
}

/// The kind and encoding of each of a chunk's pages in the first row group.
fn pages(file: &[u8], leaf: usize) -> Vec<(PageType, Stored)> {
    pages_of(file, 0, leaf).iter().map(|page| (page.page_type(), page.encoding())).collect()
}

fn codecs(file: &[u8]) -> Vec<CompressionCodec> {
    metadata(file).row_group(0).columns().iter().map(|chunk| chunk.compression_codec()).collect()
}

fn one_column(stream: &Stream, values: ArrayRef) -> Batch {
    on_device(stream, &RecordBatch::try_from_iter_with_nullable([("x", values, true)]).unwrap())
}

fn int64s(stream: &Stream, values: impl IntoIterator<Item = i64>) -> Batch {
    let values: Vec<_> = values.into_iter().collect();
    Batch::from_columns([("x", column(stream, DataType::Int64, &values, None))]).unwrap()
}

fn contents(stream: &Stream, batch: &Batch) -> Vec<Vec<Row>> {
    batch.columns().iter().map(|column| rows_of(stream, column)).collect()
}

fn file_contents(file: &[u8]) -> Vec<Vec<Row>> {
    let cpu = cpu();
    contents(&cpu, &load(&cpu, file))
}

fn metadata(file: &[u8]) -> ParquetMetaData {
    let reader = ParquetMetaDataReader::new().with_page_index_policy(PageIndexPolicy::Optional);
    reader.parse_and_finish(&Bytes::copy_from_slice(file)).unwrap()
}

fn is_storable(data_type: &DataType) -> bool {
    *data_type != DataType::FixedBinary(0) && data_type.children().iter().all(|child| is_storable(child.data_type()))
}

fn group_rows(file: &[u8]) -> Vec<u64> {
    host_file(file).unwrap().row_groups().iter().map(|group| group.rows).collect()
}

const ORDERS: &[u8] = include_bytes!("../../../../../tests/data/orders.parquet");
const NESTED: &[u8] = include_bytes!("../../../../../tests/data/nested.parquet");
