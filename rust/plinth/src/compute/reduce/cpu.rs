//! Reductions on the host's cores.

use std::ops::Range;

use arrow_buffer::i256;
use bytemuck::Pod;
use half::f16;
use rayon::prelude::*;

use super::tally::{Summary, Tally, Wanted};
use super::types::Kind;
use super::value::Value;
use crate::column::View;
use crate::{Column, DataType, Result};

/// Rows are cut into tasks of a fixed size, so that a sum of floats is the same on any number of cores.
const ROWS_PER_TASK: usize = 1 << 16;

pub(super) fn summarise(column: &Column, wanted: Wanted) -> Result<Summary> {
    struct Summarise<'a>(&'a DataType, usize);

    impl Job for Summarise<'_> {
        type Output = Summary;
        fn run<V: Value>(self, rows: Rows<impl Fn(usize) -> Option<V> + Sync>) -> Summary {
            rows.tally(0..self.1).summary(self.0)
        }
    }

    run(column, wanted, Summarise(column.data_type(), column.len() as usize))
}

/// Something to do with a column's rows, whatever their type.
pub(super) trait Job {
    type Output;
    fn run<V: Value>(self, rows: Rows<impl Fn(usize) -> Option<V> + Sync>) -> Self::Output;
}

/// A column's values by row, with none for a null.
pub(super) struct Rows<F> {
    value_at: F,
    wanted: Wanted,
}

impl<V: Value, F: Fn(usize) -> Option<V> + Sync> Rows<F> {
    /// The tally of some rows, with positions that count from the first of them.
    pub fn tally(&self, rows: Range<usize>) -> Tally<V> {
        let task = |start: usize| {
            let mut tally = Tally::default();
            (start..rows.end.min(start + ROWS_PER_TASK)).for_each(|row| self.add(&mut tally, row, rows.start));
            tally
        };
        if rows.len() <= ROWS_PER_TASK {
            return task(rows.start);
        }
        let parts: Vec<_> = rows.clone().into_par_iter().step_by(ROWS_PER_TASK).map(task).collect();
        let mut whole = Tally::default();
        parts.into_iter().for_each(|part| whole.extend(part, self.wanted));
        whole
    }

    /// Adds the next row to the tally of those from `first` on.
    #[inline(always)]
    pub fn add(&self, tally: &mut Tally<V>, row: usize, first: usize) {
        if let Some(value) = (self.value_at)(row) {
            tally.extend(Tally::of(value, (row - first) as u64, self.wanted), self.wanted);
        }
    }
}

pub(super) fn run<J: Job>(column: &Column, wanted: Wanted, job: J) -> Result<J::Output> {
    let held = column.hold()?;
    let view = held.view();
    let ready = Ready { job, wanted, view };
    Ok(match Kind::of(column.data_type()) {
        _ if wanted.flags == 0 => ready.run(|_| 0i128),
        Kind::Bits => ready.run(|row| i128::from(view.boolean(row))),
        Kind::Signed { bytes: 1 } => ready.numbers::<i8, _>(i128::from),
        Kind::Signed { bytes: 2 } => ready.numbers::<i16, _>(i128::from),
        Kind::Signed { bytes: 4 } => ready.numbers::<i32, _>(i128::from),
        Kind::Signed { .. } => ready.numbers::<i64, _>(i128::from),
        Kind::Unsigned { bytes: 1 } => ready.numbers::<u8, _>(i128::from),
        Kind::Unsigned { bytes: 2 } => ready.numbers::<u16, _>(i128::from),
        Kind::Unsigned { bytes: 4 } => ready.numbers::<u32, _>(i128::from),
        Kind::Unsigned { .. } => ready.numbers::<u64, _>(i128::from),
        Kind::Float { bytes: 2 } => ready.numbers(|bits| f16::from_bits(bits).to_f64()),
        Kind::Float { bytes: 4 } => ready.numbers::<f32, _>(f64::from),
        Kind::Float { .. } => ready.numbers(|value: f64| value),
        Kind::Decimal { bytes: 4, .. } => ready.numbers::<i32, _>(i256::from),
        Kind::Decimal { bytes: 8, .. } => ready.numbers::<i64, _>(i256::from),
        Kind::Decimal { bytes: 16, .. } => ready.numbers(i256::from_i128),
        Kind::Decimal { .. } => ready.numbers(i256::from_le_bytes),
        Kind::ByteStrings => ready.run(|row| view.bytes(row)),
    })
}

/// A job that lacks only the way to read a value.
struct Ready<'a, J> {
    job: J,
    wanted: Wanted,
    view: View<'a>,
}

impl<J: Job> Ready<'_, J> {
    fn numbers<T: Pod, V: Value>(self, widen: impl Fn(T) -> V + Sync) -> J::Output {
        let view = self.view;
        self.run(|row| widen(view.value(row)))
    }

    fn run<V: Value>(self, read: impl Fn(usize) -> V + Sync) -> J::Output {
        let Self { job, wanted, view } = self;
        let value_at = |row| view.is_valid(row).then(|| read(row));
        job.run(Rows { value_at, wanted })
    }
}
