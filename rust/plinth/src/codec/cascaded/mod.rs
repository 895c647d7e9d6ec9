//! Cascaded: run-length, delta and bit-packing layers over tiles of integers. `docs/cascaded.md` is the specification.

mod abi;
mod bits;
pub(super) mod cpu;
pub(super) mod cuda;
mod decode;
mod encode;
mod options;

pub(crate) use abi::CASCADED_MAGIC;
pub use options::{CascadedLayers, CascadedOptions, CascadedType};

use abi::{CASCADED_HEADER_BYTES, CASCADED_TILE_VALUES};

/// No tile is longer than its plain bytes.
pub(super) fn compress_bound(options: CascadedOptions, plain: u64) -> u64 {
    tiles_at(plain, options.rules().width) + plain
}

/// The size of a chunk's header and directory.
fn tiles_at(plain: u64, width: u8) -> u64 {
    let tiles = (plain / u64::from(width)).div_ceil(CASCADED_TILE_VALUES.into());
    u64::from(CASCADED_HEADER_BYTES) + 4 * tiles
}
