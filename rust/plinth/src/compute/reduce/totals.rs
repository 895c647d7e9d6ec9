//! Reductions that run on over many batches.

use std::fmt::{self, Debug};

use super::Reduction;
use super::tally::{Summary, Wanted};
use crate::error::error;
use crate::{Column, DataType, Result, Scalar, Stream};

/// Some reductions, and their results over all the columns added so far, as if those were one. It belongs to no device.
#[derive(Clone)]
pub struct Totals {
    reductions: Vec<Reduction>,
    /// That of the first column, once there is one.
    data_type: Option<DataType>,
    rows: u64,
    summary: Summary,
    results: Vec<Scalar>,
}

impl Totals {
    /// The totals of no rows.
    pub fn new(reductions: &[Reduction]) -> Self {
        let summary = Summary::default();
        let results = summary.results(reductions, &DataType::Null);
        Self { reductions: reductions.to_vec(), data_type: None, rows: 0, summary, results }
    }

    /// Reduces a column in one pass, waits, and takes in the results. It must have the type of those before it. After
    /// an error the totals are as they were.
    pub fn add(&mut self, stream: &Stream, column: &Column) -> Result<()> {
        let data_type = column.data_type();
        if let Some(earlier) = self.data_type.as_ref().filter(|earlier| *earlier != data_type) {
            let [earlier, data_type] = earlier.contrast(data_type);
            return Err(error!(InvalidArgument, "totals of {earlier} columns cannot take one of {data_type}"));
        }
        let rows = self.rows.checked_add(column.len());
        let rows = rows.ok_or_else(|| error!(InvalidArgument, "totals cannot take 2^64 rows"))?;
        let mut later = stream.summarise(column, &self.reductions)?.wait()?;
        later.min.row += self.rows;
        later.max.row += self.rows;
        self.summary.extend(later, Wanted::by(&self.reductions, data_type));
        self.results = self.summary.results(&self.reductions, data_type);
        (self.data_type, self.rows) = (Some(data_type.clone()), rows);
        Ok(())
    }

    /// A result for each reduction, in their order.
    pub fn results(&self) -> &[Scalar] {
        &self.results
    }
}

impl Debug for Totals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.reductions.iter().zip(&self.results)).finish()
    }
}
