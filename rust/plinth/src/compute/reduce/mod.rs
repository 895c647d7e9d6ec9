//! Reductions: of a whole column to single values, of each list in a column, and of each row with those before it.

mod abi;
mod cpu;
mod cuda;
mod ranges;
mod sum;
mod tally;
mod totals;
mod types;
mod value;

pub(super) use self::sum::SplitSum;
use self::tally::{Summary, Wanted};
pub use self::totals::Totals;
pub(super) use self::types::result_range;
pub(crate) use self::types::result_type;
use super::Scalar;
use crate::error::error;
use crate::{Column, DataType, Pending, Result, Stream};

/// A value to compute from a column. Nulls are left out, and all but `Count` are [`Scalar::Null`] if nothing is left.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Reduction {
    /// How many rows are not null.
    Count,
    /// The least value. NaN is greater than every number, -0.0 is less than 0.0, and strings compare as unsigned bytes.
    Min,
    /// The greatest value, in the order of `Min`.
    Max,
    /// The sum: exact for integers and decimals, a double for floats, and the number that are true for booleans.
    Sum,
    /// Whether some value is true, or not zero.
    Any,
    /// Whether every value is true, or not zero.
    All,
    /// The mean: a double, or for decimals a decimal with four more places, rounded half away from zero as in Spark.
    Mean,
    /// The first row that holds the least value. Rows count from 0, nulls included.
    MinPosition,
    /// The first row that holds the greatest value.
    MaxPosition,
    /// The product: exact or an overflow for integers, and a double for floats and decimals.
    Product,
    /// The sum of the squares, of the same kind as `Product`.
    SumOfSquares,
    /// The sum of squared distances from the mean, over one less than the count. It is a double, or null for one value.
    SampleVariance,
    /// The sum of squared distances from the mean, over the count. It is a double.
    PopulationVariance,
    /// The square root of `SampleVariance`.
    SampleStdDev,
    /// The square root of `PopulationVariance`.
    PopulationStdDev,
}

impl Reduction {
    /// Whether a column of this type has such a reduction.
    pub fn applies_to(self, data_type: &DataType) -> bool {
        let needs_only_order =
            matches!(self, Self::Count | Self::Min | Self::Max | Self::MinPosition | Self::MaxPosition);
        match data_type {
            DataType::List(_) | DataType::Map(_) | DataType::Struct(_) => self == Self::Count,
            DataType::Date | DataType::Time(_) | DataType::Timestamp { .. } => needs_only_order,
            DataType::FixedBinary(_) | DataType::Binary | DataType::String => needs_only_order,
            DataType::Boolean => needs_only_order || matches!(self, Self::Sum | Self::Any | Self::All),
            _ => true,
        }
    }

    pub(crate) fn check(self, data_type: &DataType) -> Result<()> {
        match self.applies_to(data_type) {
            true => Ok(()),
            false => Err(error!(InvalidArgument, "{self:?} does not apply to a {data_type} column")),
        }
    }
}

impl Stream {
    /// Queues some reductions of one column, which take one pass together. The results come in the same order.
    pub fn reduce(&self, column: &Column, reductions: &[Reduction]) -> Result<Pending<Vec<Scalar>>> {
        let summary = self.summarise(column, reductions)?;
        let (reductions, data_type) = (reductions.to_vec(), column.data_type().clone());
        Ok(summary.map(move |summary| summary.results(&reductions, &data_type)))
    }

    fn summarise(&self, column: &Column, reductions: &[Reduction]) -> Result<Pending<Summary>> {
        self.device().check_alive()?;
        reductions.iter().try_for_each(|reduction| reduction.check(column.data_type()))?;
        let wanted = Wanted::by(reductions, column.data_type());
        if column.is_empty() || *column.data_type() == DataType::Null {
            Ok(Pending::ready(Summary::counted(0)))
        } else if wanted.flags == 0 {
            self.count(column)
        } else if self.device().is_gpu() {
            cuda::summarise(self, column, wanted)
        } else {
            cpu::summarise(column, wanted).map(Pending::ready)
        }
    }

    /// Counts rows without reading their values, from the validity bits.
    fn count(&self, column: &Column) -> Result<Pending<Summary>> {
        let Some(validity) = column.validity() else { return Ok(Pending::ready(Summary::counted(column.len()))) };
        let rows = column.own_rows();
        let bits = Column::new(DataType::Boolean, rows.end, validity.clone(), None)?.slice(rows)?;
        Ok(self.summarise(&bits, &[Reduction::Any])?.map(|bits| Summary::counted(bits.nonzero)))
    }
}
