//! Writing Parquet. `docs/writing.md` describes it.
//!
//! ```text
//! batches → Cutter → row groups → Pipeline → back end, by the Layout → pages → Outflow → sink
//!                                                                    → sizes and extremes → footer
//! ```

mod bloom;
mod cpu;
mod cuda;
mod cutter;
mod encoded;
mod footer;
mod header;
mod layout;
mod options;
mod original;
mod outflow;
mod pipeline;
mod sink;
mod statistics;
mod stored;
mod writer;

pub use options::{Encoding, PageVersion, SortOrder, WriteOptions};
pub use sink::Sink;
pub use writer::ParquetWriter;

use self::cutter::Rows;
use self::encoded::EncodedGroup;
use self::layout::Layout;
use crate::{Result, Stream};

/// Encodes some row groups. It keeps no state, and several may run at once.
fn encode(stream: &Stream, layout: &Layout, groups: &[Rows]) -> Result<Vec<EncodedGroup>> {
    if layout.leaves.is_empty() {
        return Ok(groups.iter().map(|_| EncodedGroup { bytes: Vec::new(), chunks: Vec::new() }).collect());
    }
    let encoded = match stream.device().is_gpu() {
        true => cuda::encode(stream, layout, groups)?,
        false => groups.iter().map(|rows| cpu::encode(stream, layout, rows)).collect::<Result<_>>()?,
    };
    let finish = |(mut group, filters): (EncodedGroup, _)| {
        let mut chunks = layout.leaves.iter().zip(&group.chunks);
        chunks.try_for_each(|(leaf, chunk)| statistics::check_digits(leaf, &chunk.pages))?;
        bloom::append(stream, layout, filters, &mut group).map(|()| group)
    };
    encoded.into_iter().map(finish).collect()
}
