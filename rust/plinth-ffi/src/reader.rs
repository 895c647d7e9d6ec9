//! A reader that several threads hold.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::{Mutex, ReentrantMutex};
use plinth::{
    ArrowArrayStream, ArrowDeviceArrayStream, Batch, BatchReader, Canceller, ExportOptions, ReadMetrics, Result, Scan,
    Schema, Stream,
};

use crate::status::invalid;

/// Only [`Self::next`], [`Self::position`] and [`Self::planned_reads`] wait for a batch that another thread is reading.
pub struct Reader {
    pub schema: Schema,
    pub canceller: Canceller,
    stream: Stream,
    /// Reentrant, so that a source that asks its own reader for a batch gets an error rather than a deadlock.
    reader: ReentrantMutex<RefCell<BatchReader>>,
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
            reader: ReentrantMutex::new(RefCell::new(reader)),
        }
    }

    pub fn next(&self) -> Result<Option<Batch>> {
        self.with(|reader| {
            let batch = reader.next_batch();
            *self.metrics.lock() = reader.metrics();
            batch
        })?
    }

    pub fn position(&self) -> Result<Option<(usize, u64)>> {
        self.with(|reader| reader.position())
    }

    pub fn planned_reads(&self) -> Result<Vec<(usize, Range<u64>)>> {
        self.with(BatchReader::planned_reads)?
    }

    fn with<T>(&self, work: impl FnOnce(&mut BatchReader) -> T) -> Result<T> {
        let turn = self.reader.lock();
        let mut reader = turn.try_borrow_mut().map_err(|_| invalid("a source asked its own reader for a batch"))?;
        Ok(work(&mut reader))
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
