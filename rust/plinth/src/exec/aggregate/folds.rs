//! Aggregates whose buffers are a *state*, a struct or a list. Each row is the state of that row alone, so every phase
//! only merges states. A null one is that of no rows.

use serde::Deserialize;

use crate::compute::group::Groups;
use crate::compute::keys::Key;
use crate::compute::{KeyIndex, KeyRows, encodings, nested, rows, sort};
use crate::error::error;
use crate::exec::sheet::Sheet;
use crate::{Column, DataType, Reduction, Result, Stream};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::exec) enum Fold {
    /// A state is a value and a boolean. It keeps the first whose boolean is true.
    First,
    /// The same, keeping the last.
    Last,
    /// A state is a value and a key. It keeps the last of those with the least key.
    MinBy,
    /// The same for the greatest key.
    MaxBy,
    /// A state is doubles: `n, mean, m2` for one variable, and for two `n, mean_x, mean_y, co_moment`, perhaps followed
    /// by `m2_x, m2_y`. Those after the means are sums of products of deviations from them.
    Moments,
    /// A state is a list. It keeps all their elements, in order.
    List,
    /// The same, keeping each distinct element once.
    Set,
}

impl Fold {
    pub fn check(self, state: &DataType) -> Result<()> {
        let fields = Vec::from_iter(state.children().iter().map(|field| field.data_type()));
        let is_ordered = |key| crate::compute::keys::check_type(key).is_ok();
        let suits = match (self, state, &fields[..]) {
            (Self::First | Self::Last, DataType::Struct(_), [_, DataType::Boolean])
            | (Self::List, DataType::List(_), _) => true,
            (Self::MinBy | Self::MaxBy, DataType::Struct(_), [_, key]) | (Self::Set, DataType::List(_), [key]) => {
                is_ordered(key)
            }
            (Self::Moments, DataType::Struct(_), _) => {
                matches!(fields.len(), 3 | 4 | 6) && fields.iter().all(|field| **field == DataType::Float64)
            }
            _ => false,
        };
        if suits { Ok(()) } else { Err(error!(InvalidArgument, "{state} is no state of {self:?}")) }
    }

    /// The state of each group.
    pub fn merge(self, stream: &Stream, states: &Column, groups: &Groups) -> Result<Column> {
        let second = || rows::field_of(stream, states, 1);
        match self {
            Self::First => pick(stream, states, groups, &second()?, Reduction::Min),
            Self::Last => pick(stream, states, groups, &second()?, Reduction::Max),
            Self::MinBy | Self::MaxBy => {
                let keys = flat_keys(stream, &second()?)?;
                let extreme = if let Self::MinBy = self { Reduction::Min } else { Reduction::Max };
                let best = groups.spread(stream, &groups.reduce(stream, &keys, extreme)?)?;
                let is_best = Sheet::new(stream, "key", &keys).with("best", &best).compute("key = best")?;
                pick(stream, states, groups, &is_best, Reduction::Max)
            }
            Self::Moments => merge_moments(stream, states, groups),
            Self::List | Self::Set => collect(stream, states, groups, matches!(self, Self::Set)),
        }
    }
}

fn flat_keys(stream: &Stream, keys: &Column) -> Result<Column> {
    if keys.children().is_empty() { Ok(keys.clone()) } else { encodings::nullable_order_keys(stream, keys) }
}

/// The first or the last of each group's candidates.
fn pick(stream: &Stream, states: &Column, groups: &Groups, is_candidate: &Column, end: Reduction) -> Result<Column> {
    let sheet =
        Sheet::new(stream, "row", &nested::row_numbers(stream, states.len())?).with("is_candidate", is_candidate);
    stream.gather(states, &groups.reduce(stream, &sheet.compute("if(is_candidate, row, null)")?, end)?)
}

/// Deviations are taken from a pivot, the least of a group's means, so that those of equal values are exactly zero.
fn merge_moments(stream: &Stream, states: &Column, groups: &Groups) -> Result<Column> {
    let fields = (0..states.children().len()).map(|place| rows::field_of(stream, states, place));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let (own, total) = (Sheet::new(stream, "n", &fields[0]), groups.reduce(stream, &fields[0], Reduction::Sum)?);
    let sum = |sheet: Sheet<'_>, terms| groups.reduce(stream, &sheet.compute(terms)?, Reduction::Sum);
    let or_zero = |column: &Column| Sheet::new(stream, "a", column).compute("coalesce(a, 0D)");
    let variables: usize = if fields.len() > 3 { 2 } else { 1 };
    let (mut merged, mut deviations) = (vec![or_zero(&total)?], Vec::new());
    for means in &fields[1..=variables] {
        let means = own.with("mean", means).compute("if(n > 0, mean, null)")?;
        let pivots = groups.reduce(stream, &means, Reduction::Min)?;
        let own = own.with("mean", &means).with("pivot", &groups.spread(stream, &pivots)?);
        let sums = Sheet::new(stream, "sum", &sum(own.clone(), "n * (mean - pivot)")?).with("n", &total);
        let shifts = sums.compute("try_divide(sum, n)")?;
        deviations.push(own.with("shift", &groups.spread(stream, &shifts)?).compute("mean - pivot - shift")?);
        merged.push(sums.with("pivot", &pivots).with("shift", &shifts).compute("coalesce(pivot + shift, 0D)")?);
    }
    for (products, (a, b)) in fields[1 + variables..].iter().zip([(0, variables - 1), (0, 0), (1, 1)]) {
        let own = own.with("products", products).with("a", &deviations[a]).with("b", &deviations[b]);
        merged.push(or_zero(&sum(own, "products + n * a * b")?)?);
    }
    Column::structs(groups.count, merged.into_iter().map(|field| ("", field)), None)
}

fn collect(stream: &Stream, states: &Column, groups: &Groups, is_set: bool) -> Result<Column> {
    let (lists, owners) = nested::with_owners(stream, states)?;
    let mut columns = vec![stream.gather(&rows::as_column(groups.ids.clone())?, &owners)?, lists.children()[0].clone()];
    if is_set && !owners.is_empty() {
        let keys = [columns[0].clone(), flat_keys(stream, &columns[1])?];
        let mut index = KeyIndex::empty(stream, &keys.each_ref().map(|key| key.data_type().clone()))?;
        let (index, ids) = index.insert(stream, KeyRows { keys: &keys, selection: None })?;
        let firsts = Groups { ids, count: index.len() }.reduce(
            stream,
            &rows::counting(stream, owners.len())?,
            Reduction::Min,
        )?;
        columns = stream.take_rows(&columns, &rows::list_of(&firsts), false)?;
    }
    let order = sort::first_rows(stream, vec![Key::ascending(columns[0].clone())], u64::MAX)?;
    let mut sorted = stream.take_rows(&columns, &order, false)?;
    nested::lists_by_owner(stream, sorted.remove(1), sorted.remove(0), groups.count, states.data_type())
}
