//! An aggregation of any size, and its answer.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use plinth::Reduction::{Max, Sum};
use plinth::{AggregateCall, Input, Phase, Plan, Result, Scan, Stream, col};

use crate::files::{snappy, write};
use crate::support::*;

/// The rows of some groups, each of which has two that lie far apart.
pub struct Pairs {
    scan: Scan,
    plan: Plan,
    wanted: Vec<String>,
}

impl Pairs {
    pub fn new(groups: i64) -> Self {
        let name = |group: i64| format!("{group:0100}");
        let names = StringArray::from_iter_values((0..2 * groups).map(|row| name(row % groups)));
        let columns: [(_, ArrayRef); _] =
            [("name", Arc::new(names)), ("row", Arc::new(Int64Array::from_iter_values(0..2 * groups)))];
        let options =
            snappy().set_max_row_group_row_count(Some(200.max(groups as usize / 100))).set_dictionary_enabled(false);
        let scan = whole(&host_file(&write(&RecordBatch::try_from_iter(columns).unwrap(), options)).unwrap());
        let calls = [AggregateCall::new("sum", Sum, col("row")), AggregateCall::new("last", Max, col("row"))];
        let plan = Plan::input(scan.schema()).aggregate(Phase::Complete, [("name", col("name"))], calls).unwrap();
        let line = |group| format!("'{}' {} {}", name(group), 2 * group + groups, group + groups);
        Self { scan, plan, wanted: (0..groups).map(line).collect() }
    }

    /// Runs the plan, and checks its answer if it has one. `look` is called before each batch is copied to the host.
    pub fn group(&self, stream: &Stream, mut look: impl FnMut()) -> Result<()> {
        let (mut execution, mut lines) = (stream.execute(&self.plan, [Input::scan(&self.scan)])?, Vec::new());
        while let Some(batch) = execution.next_batch()? {
            look();
            lines.extend(lines_of(stream, &[batch]));
        }
        lines.sort();
        assert!(lines == self.wanted, "{} groups of {}", lines.len(), self.wanted.len());
        Ok(())
    }
}
