//! Primitives: operations on columns, each with kernels and a twin on the CPU.

mod abi;
pub(crate) mod calendar;
mod concat;
mod convert;
pub(crate) mod encodings;
mod gather;
pub(crate) mod group;
pub(crate) mod hash;
mod histogram;
mod host;
pub(crate) mod join;
mod key_index;
pub(crate) mod keys;
pub(crate) mod map;
pub(crate) mod nested;
mod overflow;
mod pack;
mod partition;
mod prefix_sum;
mod radix;
mod reduce;
pub(crate) mod rows;
mod scalar;
pub(crate) mod sort;

pub(crate) use convert::{Conversion, Converter, Job as ConversionJob};
pub(crate) use gather::Room;
pub use hash::{BloomFilter, BloomVersion};
pub use histogram::{Bins, Histogram};
pub(crate) use key_index::{KeyIndex, KeyRows};
pub use overflow::Overflow;
pub use pack::Packed;
pub(crate) use pack::Pieces;
pub(crate) use prefix_sum::{prefix_sum, prefix_sums};
pub(crate) use reduce::result_type;
pub use reduce::{Reduction, Totals};
pub use scalar::{Decimal, Scalar};
