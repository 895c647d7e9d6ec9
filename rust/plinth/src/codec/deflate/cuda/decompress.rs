//! Decoding Deflate on the GPU, raw or inside GZIP.

use crate::Result;
use crate::codec::Jobs;
use crate::codec::abi::{CodecArgs, LZ_THREADS};
use crate::device::{Work, kernels};

kernels! {
    DECODER = "codec/deflate_decompress" {
        DECOMPRESS: CodecArgs = "deflate_decompress", LZ_THREADS;
        DECOMPRESS_GZIP: CodecArgs = "gzip_decompress", LZ_THREADS;
    }
}

pub(crate) fn decompress(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS, jobs.args.inputs.len(), jobs.args)
}

pub(crate) fn decompress_gzip(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&DECOMPRESS_GZIP, jobs.args.inputs.len(), jobs.args)
}
