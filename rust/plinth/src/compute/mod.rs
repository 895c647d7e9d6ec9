//! Operations on columns.

mod abi;
mod convert;
mod expr;
mod gather;
mod group;
mod histogram;
mod reduce;
mod scalar;

pub(crate) use convert::{Conversion, Converter, Job as ConversionJob};
pub(crate) use expr::{Condition, Extent, Junction, Node, Verdict};
pub use expr::{Expr, Literal, col, lit};
pub use group::{GroupBy, Groups};
pub use histogram::{Bins, Histogram};
pub use reduce::{Reduction, Totals};
pub use scalar::{Decimal, Scalar};
