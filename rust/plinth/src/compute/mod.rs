//! Primitives: operations on columns, each with kernels and a twin on the CPU.

mod abi;
mod concat;
mod convert;
mod gather;
pub(crate) mod group;
pub(crate) mod hash;
mod histogram;
mod key_index;
mod overflow;
mod pack;
mod partition;
mod prefix_sum;
mod reduce;
mod scalar;

pub(crate) use convert::{Conversion, Converter, Job as ConversionJob};
pub use histogram::{Bins, Histogram};
pub(crate) use key_index::{KeyIndex, KeyRows};
pub use overflow::Overflow;
pub use pack::Packed;
pub(crate) use pack::Pieces;
pub(crate) use prefix_sum::{prefix_sum, prefix_sums};
pub(crate) use reduce::result_type;
pub use reduce::{Reduction, Totals};
pub use scalar::{Decimal, Scalar};
