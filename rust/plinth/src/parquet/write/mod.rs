//! Writing Parquet. `docs/writing.md` describes it.
//!
//! ```text
//! batches → Cutter → row groups → Pipeline → back end, by the Layout → pages → Outflow → sink
//!                                                                    → sizes and extremes → footer
//! ```

mod cpu;
mod cuda;
mod cutter;
mod draft;
mod encoded;
mod footer;
mod header;
mod layout;
mod options;
mod outflow;
mod pipeline;
mod sink;
mod statistics;
mod stored;
mod writer;

pub use options::{Encoding, PageVersion, WriteOptions};
pub use sink::Sink;
pub use writer::ParquetWriter;

use self::encoded::EncodedGroup;
use self::layout::Layout;
use crate::{Batch, Result, Stream};

/// Encodes the rows of `slices`, end to end, as one row group. It keeps no state, and several may run at once.
fn encode(stream: &Stream, layout: &Layout, slices: &[Batch]) -> Result<EncodedGroup> {
    if layout.leaves.is_empty() {
        return Ok(EncodedGroup { bytes: Vec::new(), chunks: Vec::new() });
    }
    match stream.device().is_gpu() {
        true => cuda::encode(stream, layout, slices),
        false => cpu::encode(stream, layout, slices),
    }
}
