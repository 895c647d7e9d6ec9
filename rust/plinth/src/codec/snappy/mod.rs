//! Raw Snappy.

mod abi;
pub(super) mod cpu;
pub(super) mod cuda;

pub(super) fn compress_bound(plain: u64) -> u64 {
    32 + plain + plain / 6
}
