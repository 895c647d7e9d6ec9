//! A reader that several threads hold.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use plinth::{
    ArrowArrayStream, ArrowDeviceArrayStream, Batch, BatchReader, Canceller, ExportOptions, ReadMetrics, Result, Scan,
    Schema, Stream,
};

use crate::exclusive::Exclusive;

/// Only [`Self::next`], [`Self::position`] and [`Self::planned_reads`] wait for a batch that another thread is reading.
pub struct Reader {
    pub schema: Schema,
    pub canceller: Canceller,
    stream: Stream,
    reader: Exclusive<BatchReader>,
    metrics: Mutex<ReadMetrics>,
}

impl Reader {
    pub fn new(stream: &Stream, scan: &Scan) -> Self {
        let reader = stream.read(scan);
        Self {
            schema: reader.schema().clone(),
            canceller: reader.canceller(),
            stream: stream.clone(),
            metrics: Mutex::new(reader.metrics()),
            reader: Exclusive::new(reader, "a source asked its own reader for a batch"),
        }
    }

    pub fn next(&self) -> Result<Option<Batch>> {
        self.reader.with(|reader| {
            let batch = reader.next_batch();
            *self.metrics.lock() = reader.metrics();
            batch
        })?
    }

    pub fn position(&self) -> Result<Option<(usize, u64)>> {
        self.reader.with(|reader| reader.position())
    }

    pub fn planned_reads(&self) -> Result<Vec<(usize, Range<u64>)>> {
        self.reader.with(BatchReader::planned_reads)?
    }

    /// As they were when a call of [`Self::next`] last ended.
    pub fn metrics(&self) -> ReadMetrics {
        *self.metrics.lock()
    }

    pub fn export(self: Arc<Self>, options: &ExportOptions) -> Result<ArrowArrayStream> {
        let shared = self.clone();
        self.stream.export_stream(&self.schema, move || shared.next(), options)
    }

    pub fn export_device(self: Arc<Self>, options: &ExportOptions) -> Result<ArrowDeviceArrayStream> {
        let shared = self.clone();
        self.stream.export_device_stream(&self.schema, move || shared.next(), options)
    }
}
