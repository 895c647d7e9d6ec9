//! Deflate on the GPU, raw or inside GZIP.

mod compress;
mod decompress;

pub(crate) use compress::{compress, compress_gzip};
pub(crate) use decompress::{decompress, decompress_gzip};
