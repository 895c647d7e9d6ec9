//! Reads a file on both back ends, and compares what they give.

use std::mem::transmute;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::{Array, ArrayRef, make_array};
use plinth::{
    ArrowArray, ArrowSchema, Batch, ErrorKind, ExportOptions, ParquetFile, Result, Scan, ScanBuilder, Source, Split,
    Stream,
};

use crate::devices::Devices;

/// A few bytes can stand for any number of rows, so only the first batches are read.
const MOST_BATCHES: usize = 3;

/// The value, unless the input was refused. An error that does not blame the input is a finding.
pub fn accepted<T>(outcome: Result<T>) -> Option<T> {
    use ErrorKind::{CorruptInput, InvalidArgument, OutOfMemory, Unsupported};
    let blames_input = |kind| matches!(kind, CorruptInput | Unsupported | OutOfMemory | InvalidArgument);
    outcome.inspect_err(|error| assert!(blames_input(error.kind()), "{error}")).ok()
}

pub fn open(bytes: Vec<u8>) -> Option<ParquetFile> {
    accepted(ParquetFile::open(Source::host(bytes.into())))
}

/// Which rows are read, and how. From its lowest bit: 3 for the first row, in eighths of the file; 2 for the number of
/// rows; 1 for small batches; 1 for CRCs.
#[derive(Clone, Copy)]
pub struct Window(pub u8);

impl Window {
    pub fn scan(self, file: &ParquetFile) -> ScanBuilder {
        let start = file.rows() / 8 * u64::from(self.0 % 8);
        let rows = [1 << 18, 1, 33, 600][usize::from(self.0 / 8 % 4)];
        let scan = Scan::builder().add(file, Split::Rows(start..start + rows));
        scan.batch_bytes(if self.0 & 32 == 0 { 2 << 20 } else { 512 }).check_crcs(self.0 & 64 != 0)
    }
}

pub fn compare(devices: &Devices, scan: ScanBuilder) {
    let Some(scan) = accepted(scan.build()) else { return };
    let [Some(cpu), Some(gpu)] = devices.both().map(|stream| first_rows(stream, &scan)) else { return };
    // The back ends may cut their batches differently.
    let rows = cpu.len().min(gpu.len());
    let (cpu, gpu) = (cpu.slice(0, rows), gpu.slice(0, rows));
    assert!(*cpu == *gpu, "the CPU gives {cpu:?}, and the GPU gives {gpu:?}");
}

fn first_rows(stream: &Stream, scan: &Scan) -> Option<ArrayRef> {
    let mut reader = stream.read(scan);
    let batches = std::iter::from_fn(|| reader.next_batch().transpose()).take(MOST_BATCHES);
    let batches: Vec<_> = accepted(batches.map(|batch| to_host(stream, &batch?)).collect())?;
    arrow_select::concat::concat(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>()).ok()
}

fn to_host(stream: &Stream, batch: &Batch) -> Result<ArrayRef> {
    let (schema, array) = stream.export(batch, &ExportOptions::default())?;
    // SAFETY: each pair of types is one C struct, and the schema describes the array.
    let rows = unsafe {
        from_ffi(transmute::<ArrowArray, FFI_ArrowArray>(array), &transmute::<ArrowSchema, FFI_ArrowSchema>(schema))
    };
    Ok(make_array(rows.unwrap()))
}
