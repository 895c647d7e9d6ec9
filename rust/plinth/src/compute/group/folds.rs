//! Accumulators that are no totals, but a column of states that the caller knows how to merge.

use std::sync::Arc;

use super::GroupTable;
use super::layout::{Aggregate, Layout};
use super::totals::{Grouped, Totals};
use crate::compute::{result_type, rows};
use crate::{Batch, Buffer, Column, Field, Reduction, Result, Stream};

/// Makes the state of each group from those of some rows, in order.
pub(crate) type Merge = Arc<dyn Fn(&Stream, &Column, &Groups) -> Result<Column> + Send + Sync>;

/// The group of each of some rows, as a `u32` below `count`.
pub(crate) struct Groups {
    pub ids: Buffer,
    pub count: u64,
}

impl Groups {
    /// The `Min`, `Max` or `Sum` of each group's values.
    pub fn reduce(&self, stream: &Stream, values: &Column, reduction: Reduction) -> Result<Column> {
        let mut layout = Layout::default();
        let place = layout.accumulator(reduction, Some((0, values.data_type())))?;
        layout.add_result(Aggregate::new(
            Field::new("", result_type(reduction, values.data_type()), true),
            reduction,
            place,
        ));
        let (accumulator, needs_count) = (&layout.accumulators[place], layout.counted.contains(&place));
        let grouped = Grouped {
            rows: values.len(),
            groups: Some(&self.ids),
            selection: None,
            group_count: self.count,
            needs_count,
        };
        let known = Totals::of_empty(stream, &layout.accumulators, 0)?;
        let mut totals = Totals::extended(stream, &layout.accumulators, &known, self.count)?;
        totals[place].add_values(stream, accumulator.method, Some(values), grouped)?;
        Ok(GroupTable::finish(stream, &layout, &totals, self.count)?.remove(0))
    }

    /// For each row, its group's value.
    pub fn spread(&self, stream: &Stream, values: &Column) -> Result<Column> {
        rows::take(stream, values, &self.ids)
    }
}

/// The `known` states come first, each as a row of its own group.
pub(super) fn fold(
    stream: &Stream,
    merge: &Merge,
    known: &Column,
    states: &Column,
    grouped: Grouped<'_>,
) -> Result<Column> {
    let ids = grouped.groups.cloned().map_or_else(|| stream.zeroed(4 * grouped.rows), Ok)?;
    let selection = match grouped.selection {
        Some(selection) => selection.clone(),
        None => rows::no_marks(stream, grouped.rows)
            .and_then(|marks| rows::mark_filled(stream, &marks, &ids).map(|()| marks))?,
    };
    let new =
        stream.keep_rows(&Batch::from_columns([("", rows::as_column(ids)?), ("", states.clone())])?, &selection)?;
    let old = [rows::counting(stream, known.len())?, known.clone()];
    let all =
        stream.concat_each(old.into_iter().zip(new.columns()).map(|(old, new)| vec![old, new.clone()]).collect())?;
    let groups = Groups { ids: rows::list_of(&all[0]), count: grouped.group_count };
    Ok(merge(stream, &all[1], &groups)?.relabelled(known.data_type()))
}
