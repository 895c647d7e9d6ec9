//! What each operator of a run has done.

use std::mem;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::{Batch, Result};

/// Counts of the work of a plan that was [metered](crate::Plan::metered).
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct OperatorMetrics {
    /// The rows that it has given.
    pub rows: u64,
    /// The time that it took to give them, less that of the metered plans under it.
    pub time: Duration,
}

/// The meters of one run.
#[derive(Default)]
pub(super) struct Meters(Mutex<Readings>);

#[derive(Default)]
struct Readings {
    meters: Vec<OperatorMetrics>,
    /// The time of the metered calls that have ended inside the one in progress.
    inner_time: Duration,
}

impl Meters {
    pub fn read(&self) -> Vec<OperatorMetrics> {
        self.0.lock().meters.clone()
    }

    /// Adds one call of an operator to its `meters`. The first takes the time.
    pub fn measure(&self, meters: &[usize], next: impl FnOnce() -> Result<Option<Batch>>) -> Result<Option<Batch>> {
        let Some(&first) = meters.first() else { return next() };
        let (earlier, start) = (mem::take(&mut self.0.lock().inner_time), Instant::now());
        let (outcome, time) = (next(), start.elapsed());
        self.count_rows(meters, outcome.iter().flatten().map(Batch::rows).sum());
        let mut readings = self.0.lock();
        let inner = mem::replace(&mut readings.inner_time, earlier + time);
        readings.meters[first].time += time.saturating_sub(inner);
        outcome
    }

    pub fn count_rows(&self, meters: &[usize], rows: u64) {
        let all = &mut self.0.lock().meters;
        for &meter in meters {
            all.resize(all.len().max(meter + 1), OperatorMetrics::default());
            all[meter].rows = all[meter].rows.saturating_add(rows);
        }
    }
}
