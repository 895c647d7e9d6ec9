//! Rewriting DELTA, ALP and BYTE_STREAM_SPLIT pages as plain ones on the GPU, so that tiles need know only those.

mod abi;

use parquet::basic::Type as Physical;

use self::abi::{GATHER_BYTES, REWRITE_THREADS, RewriteArgs, Room, RoomSize};
pub(super) use self::abi::{Rewrite, Scheme};
use super::abi::{Fault, Page};
use crate::device::{Input, Output, Work, kernels};
use crate::{Result, Stream};

kernels! {
    REWRITE = "parquet/read/rewrite/rewrite" {
        MEASURE: RewriteArgs = "measure_rewrites", REWRITE_THREADS;
        UNPACK: RewriteArgs = "unpack_pages", REWRITE_THREADS;
        GATHER: RewriteArgs = "gather_bytes", REWRITE_THREADS;
    }
}

impl Scheme {
    /// The scheme of the encoding with this number, if the format allows it for this type.
    pub fn of(encoding: u32, physical: Physical) -> Option<Self> {
        use Physical::{BYTE_ARRAY, DOUBLE, FIXED_LEN_BYTE_ARRAY, FLOAT, INT32, INT64};
        match (encoding, physical) {
            (5, INT32 | INT64) => Some(Self::DeltaBinaryPacked),
            (6, BYTE_ARRAY) => Some(Self::DeltaLengthByteArray),
            (7, BYTE_ARRAY | FIXED_LEN_BYTE_ARRAY) => Some(Self::DeltaByteArray),
            (9, INT32 | INT64 | FLOAT | DOUBLE | FIXED_LEN_BYTE_ARRAY) => Some(Self::ByteStreamSplit),
            (10, FLOAT | DOUBLE) => Some(Self::Alp),
            _ => None,
        }
    }
}

/// Points the `values` and `starts` of some pages, whose levels are decoded, at plain values, or sets their faults.
/// Those last as long as `work`. It waits once, for their sizes, unless there is nothing to rewrite.
pub(super) fn to_plain(
    stream: &Stream,
    work: &mut Work<'_>,
    pages: Output<Page>,
    faults: Output<Fault>,
    rewrites: &[Rewrite],
) -> Result<()> {
    if rewrites.is_empty() {
        return Ok(());
    }
    let count = rewrites.len() as u64;
    let args = RewriteArgs {
        pages,
        faults,
        rewrites: work.table(rewrites)?,
        sizes: Output::EMPTY,
        rooms: Input::EMPTY,
        encoded: work.array(count)?.1,
    };
    let sizes = work.scope(|work| {
        let (buffer, sizes) = work.array(count)?;
        work.launch(&MEASURE, count, RewriteArgs { sizes, ..args }).map(|()| buffer)
    })?;
    let sizes = stream.download_table::<RoomSize>(&sizes)?;

    let total = |part: fn(&RoomSize) -> u32| sizes.iter().map(|size| u64::from(part(size))).sum();
    let mut bytes = work.array(total(|size| size.bytes))?.1;
    let mut starts = work.array(total(|size| size.starts))?.1;
    work.scope(|work| {
        let (mut links, mut blocks) = (work.array(4 * total(|size| size.origins))?.1, 0);
        let room = |(rewrite, size): (&Rewrite, &RoomSize)| {
            let first_block = blocks;
            if matches!(rewrite.scheme, Scheme::DeltaByteArray | Scheme::ByteStreamSplit) {
                blocks += u64::from(size.bytes.div_ceil(GATHER_BYTES));
            }
            Room {
                bytes: bytes.take(size.bytes.into()),
                starts: starts.take(size.starts.into()),
                origins: links.take(size.origins.into()),
                parents: links.take(size.origins.into()),
                prefixes: links.take(2 * u64::from(size.origins)),
                first_block,
            }
        };
        let rooms: Vec<_> = rewrites.iter().zip(&sizes).map(room).collect();
        let args = RewriteArgs { rooms: work.table(&rooms)?, ..args };
        work.launch(&UNPACK, count, args)?;
        work.launch(&GATHER, blocks, args)
    })
}
