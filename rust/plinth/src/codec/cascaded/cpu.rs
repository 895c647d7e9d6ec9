//! Cascaded on the CPU.
//!
//! ```text
//! chunk := magic (4)  version (1)  width (1)  plain size (4)  end of each tile (4)*  tile*  trailing bytes
//! ```

use super::abi::{CASCADED_HEADER_BYTES, CASCADED_MAGIC, CASCADED_TILE_VALUES, CASCADED_VERSION};
use super::bits::little_endian;
use super::decode::decode_tile;
use super::encode::encode_tile;
use super::{CascadedOptions, tiles_at};
use crate::codec::{ChunkStatus, Codec, Outcome};

const HEADER_BYTES: usize = CASCADED_HEADER_BYTES as usize;

pub(crate) fn compress(options: CascadedOptions, plain: &[u8], packed: &mut [u8]) -> Outcome {
    let rules = options.rules();
    let header = Header { width: rules.width, plain_size: plain.len() };
    let (tiled, trailing) = plain.split_at(header.tiled_bytes());
    let mut put = |position: usize, bytes: &[u8]| -> Outcome {
        let end = position + bytes.len();
        packed.get_mut(position..end).ok_or(ChunkStatus::OutputTooSmall)?.copy_from_slice(bytes);
        Ok(end)
    };
    let mut directory_end = put(0, &header.to_bytes())?;
    let (mut end, mut bytes) = (header.tiles_at(), Vec::new());
    for plain in tiled.chunks(header.tile_bytes()) {
        bytes.clear();
        encode_tile(plain, rules, &mut bytes);
        end = put(end, &bytes)?;
        directory_end = put(directory_end, &(end as u32).to_le_bytes())?;
    }
    put(end, trailing)
}

pub(crate) fn decompress(packed: &[u8], plain: &mut [u8]) -> Outcome {
    let header = Header::read(packed)?;
    let directory = packed.get(HEADER_BYTES..header.tiles_at()).ok_or(ChunkStatus::Corrupt)?;
    let ends = directory.chunks(4).map(|end| little_endian(end) as usize);
    let tiles_end = ends.clone().next_back().unwrap_or(HEADER_BYTES);
    if tiles_end < header.tiles_at() || tiles_end + header.trailing_bytes() != packed.len() {
        return Err(ChunkStatus::Corrupt);
    }

    let plain = plain.get_mut(..header.plain_size).ok_or(ChunkStatus::OutputTooSmall)?;
    let (tiled, trailing) = plain.split_at_mut(header.tiled_bytes());
    let mut start = header.tiles_at();
    for (plain, end) in tiled.chunks_mut(header.tile_bytes()).zip(ends) {
        packed.get(start..end).and_then(|tile| decode_tile(tile, header.width, plain)).ok_or(ChunkStatus::Corrupt)?;
        start = end;
    }
    trailing.copy_from_slice(&packed[tiles_end..]);
    Ok(header.plain_size)
}

pub(crate) fn plain_size(packed: &[u8]) -> Outcome {
    Header::read(packed).map(|header| header.plain_size)
}

struct Header {
    width: u8,
    plain_size: usize,
}

impl Header {
    fn read(packed: &[u8]) -> Result<Self, ChunkStatus> {
        match *packed.strip_prefix(&CASCADED_MAGIC.to_le_bytes()).ok_or(ChunkStatus::Corrupt)? {
            [CASCADED_VERSION, width @ (1 | 2 | 4 | 8), a, b, c, d, ..] => match u32::from_le_bytes([a, b, c, d]) {
                size if u64::from(size) > Codec::MAX_CHUNK_BYTES => Err(ChunkStatus::Corrupt),
                size => Ok(Self { width, plain_size: size as usize }),
            },
            [] | [CASCADED_VERSION, ..] => Err(ChunkStatus::Corrupt),
            _ => Err(ChunkStatus::Unsupported),
        }
    }

    fn to_bytes(&self) -> Vec<u8> {
        let size = self.plain_size as u32;
        [&CASCADED_MAGIC.to_le_bytes()[..], &[CASCADED_VERSION, self.width], &size.to_le_bytes()].concat()
    }

    fn tile_bytes(&self) -> usize {
        CASCADED_TILE_VALUES as usize * usize::from(self.width)
    }

    fn trailing_bytes(&self) -> usize {
        self.plain_size % usize::from(self.width)
    }

    fn tiled_bytes(&self) -> usize {
        self.plain_size - self.trailing_bytes()
    }

    fn tiles_at(&self) -> usize {
        tiles_at(self.plain_size as u64, self.width) as usize
    }
}
