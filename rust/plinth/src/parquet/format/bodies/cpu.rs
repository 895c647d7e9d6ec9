//! The CRC of one page's body, and its compression and decompression, on the CPU.

use std::fmt::Debug;
use std::io::Read;

use brotli::enc::BrotliEncoderParams;

use super::{Packing, wrong_crc};
pub(in crate::parquet) use crate::codec::crc::crc;
use crate::codec::{self, CASCADED_MAGIC, Outcome};
use crate::device::zeroed_vec;
use crate::error::error;
use crate::{ChunkStatus, Codec, Result};

/// Brotli's qualities run from 0 to 11. Higher ones than this take much longer, and save little.
const BROTLI_QUALITY: i32 = 5;

pub(in crate::parquet) fn check_crc(body: &[u8], stated: u32) -> Result<()> {
    if crc(&[body]) == stated { Ok(()) } else { Err(wrong_crc()) }
}

pub(in crate::parquet) fn compress(packing: Packing, mut plain: &[u8]) -> Result<Vec<u8>> {
    let failure = |cause: &dyn Debug| error!(Internal, "{packing} could not compress a page: {cause:?}");
    match packing {
        Packing::Chunk(codec) => {
            let mut packed = zeroed_vec(codec.compress_bound(plain.len() as u64)?)?;
            let len = codec::cpu::compress(codec, plain, &mut packed).map_err(|status| failure(&status))?;
            packed.truncate(len);
            Ok(packed)
        }
        Packing::Brotli => {
            let (mut packed, settings) =
                (Vec::new(), BrotliEncoderParams { quality: BROTLI_QUALITY, ..Default::default() });
            brotli::BrotliCompress(&mut plain, &mut packed, &settings).map_err(|cause| failure(&cause))?;
            Ok(packed)
        }
        Packing::LegacyLz4 => Err(failure(&"the format has deprecated it")),
    }
}

/// Fills `plain`, which `packed` must expand to exactly.
pub(in crate::parquet) fn decompress(packing: Packing, packed: &[u8], plain: &mut [u8]) -> Result<()> {
    let stated = plain.len();
    match expand(packing, packed, plain) {
        Ok(len) if len == stated => Ok(()),
        Ok(len) => Err(error!(CorruptInput, "{packing} gives {len} bytes, and the header says {stated}")),
        Err(ChunkStatus::OutputTooSmall) => {
            Err(error!(CorruptInput, "{packing} gives more bytes than the header's {stated}"))
        }
        Err(ChunkStatus::Unsupported) => Err(Packing::unsupported(Some(packing))),
        Err(status) => status.check().map_err(|error| error.at(packing)),
    }
}

pub(super) fn expand(packing: Packing, packed: &[u8], plain: &mut [u8]) -> Outcome {
    match packing {
        Packing::Chunk(Codec::Cascaded(_)) if !packed.starts_with(&CASCADED_MAGIC.to_le_bytes()) => {
            Err(ChunkStatus::Unsupported)
        }
        Packing::Chunk(codec) => codec::cpu::decompress(codec, packed, plain),
        Packing::LegacyLz4 => legacy_lz4(packed, plain),
        Packing::Brotli => fill(brotli::Decompressor::new(packed, 1 << 16), plain),
    }
}

/// Reads on to the end of the stream, since that is where checksums are.
fn fill(mut stream: impl Read, plain: &mut [u8]) -> Outcome {
    match stream.read_exact(plain).and_then(|()| stream.read(&mut [0])) {
        Ok(0) => Ok(plain.len()),
        Ok(_) => Err(ChunkStatus::OutputTooSmall),
        Err(_) => Err(ChunkStatus::Corrupt),
    }
}

fn lz4_block(packed: &[u8], plain: &mut [u8]) -> Outcome {
    codec::cpu::decompress(Codec::Lz4, packed, plain)
}

fn legacy_lz4(packed: &[u8], plain: &mut [u8]) -> Outcome {
    const FRAME_MAGIC: [u8; 4] = 0x184d_2204_u32.to_le_bytes();
    if packed.starts_with(&FRAME_MAGIC) {
        return fill(lz4_flex::frame::FrameDecoder::new(packed), plain);
    }
    hadoop_lz4(packed, plain).map_or_else(|| lz4_block(packed, plain), Ok)
}

/// ```text
/// page := (plain length, (packed length, LZ4 block)*)*      lengths are 4 bytes, big-endian
/// ```
fn hadoop_lz4(mut packed: &[u8], plain: &mut [u8]) -> Option<usize> {
    let length = |packed: &mut &[u8]| Some(u32::from_be_bytes(packed.split_off(..4)?.try_into().ok()?) as usize);
    let mut written = 0;
    while !packed.is_empty() {
        let end = written + length(&mut packed)?;
        while written < end {
            let len = length(&mut packed)?;
            written += lz4_block(packed.split_off(..len)?, plain.get_mut(written..end)?).ok()?;
        }
    }
    Some(written)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn prefixed(block: &[u8]) -> Vec<u8> {
        let packed = lz4_flex::compress(block);
        [&(packed.len() as u32).to_be_bytes()[..], &packed].concat()
    }

    #[test]
    fn legacy_lz4_takes_every_framing() {
        let hadoop = [&[0, 0, 0, 6][..], &prefixed(b"abcd"), &prefixed(b"ef"), &[0, 0, 0, 1], &prefixed(b"g")].concat();
        let mut frame = lz4_flex::frame::FrameEncoder::new(Vec::new());
        frame.write_all(b"abcdefg").unwrap();
        for packed in [hadoop, frame.finish().unwrap(), lz4_flex::compress(b"abcdefg")] {
            let mut plain = [0; 7];
            decompress(Packing::LegacyLz4, &packed, &mut plain).unwrap();
            assert_eq!(&plain, b"abcdefg");
        }
    }

    #[test]
    fn a_page_must_have_its_stated_size() {
        let packed = snap::raw::Encoder::new().compress_vec(b"abc").unwrap();
        let error = decompress(Packing::Chunk(Codec::Snappy), &packed, &mut [0; 4]).unwrap_err();
        assert_eq!(error.to_string(), "corrupt input: snappy gives 3 bytes, and the header says 4");
    }
}
