//! Operations on columns.

mod convert;
mod gather;
mod group;
mod histogram;
mod reduce;
mod scalar;

pub(crate) use convert::{Conversion, Converter, Job as ConversionJob};
pub use group::{GroupBy, Groups};
pub use histogram::{Bins, Histogram};
pub use reduce::{Reduction, Totals};
pub use scalar::{Decimal, Scalar};
