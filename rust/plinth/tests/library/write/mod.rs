//! The writer. Its files are judged by the parquet crate, and by Plinth's reader on the CPU.

mod cascaded;
mod failures;
mod options;
mod paths;
mod round_trip;
mod statistics;
mod tiles;

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use bytes::Bytes;
use parking_lot::Mutex;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader};
use plinth::{Batch, Column, DataType, ParquetWriter, Result, Schema, Sink, Stream, WriteOptions};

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
