//! Grouped aggregation.

use std::mem::{self, MaybeUninit};

use parking_lot::Mutex;
use plinth::{GroupBy, Groups, Result, Stream};

use super::batch::PlinthBatch;
use super::device::PlinthStream;
use super::expr::PlinthExpr;
use super::pointers::{PlinthBytes, open};
use super::types::PlinthType;
use super::{PlinthHandle, boundary};
use crate::codes;
use crate::handles::{cloned, get};
use crate::status::PlinthStatus;
use crate::types::{as_schema, as_struct};

/// What to group by, and what to compute for each group. It belongs to no device, and may be used many times.
pub type PlinthGroupBy = PlinthHandle;

/// The groups of the batches that have been added so far. A call that fails leaves them as they were.
pub type PlinthGroups = PlinthHandle;

/// Makes a query with no filter, keys or aggregates yet. With no keys there is always one group, even of no rows.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_group_by_new(query: Option<&mut MaybeUninit<PlinthGroupBy>>) -> PlinthStatus {
    boundary(|| open(query, "query", || Ok(Mutex::new(GroupBy::new()))))
}

/// Leaves out the rows for which a predicate is false or null. A second call adds its condition with `and`.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_group_by_filter(query: PlinthGroupBy, predicate: PlinthExpr) -> PlinthStatus {
    boundary(|| {
        let predicate = cloned(predicate)?;
        change(query, |query| query.filter(predicate))
    })
}

/// Adds a key of any type that is not nested. Nulls make a group, so do all NaNs, and -0.0 groups with 0.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_group_by_key(query: PlinthGroupBy, name: PlinthBytes, key: PlinthExpr) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (name, key) = (unsafe { name.text("name")? }, cloned(key)?);
        change(query, |query| query.key(name, key))
    })
}

/// Adds a PlinthReduction of each group's values that are not null: their count, min, max, sum or mean.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_group_by_aggregate(
    query: PlinthGroupBy,
    name: PlinthBytes,
    reduction: u32,
    values: PlinthExpr,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (name, reduction, values) = (unsafe { name.text("name")? }, codes::reduction(reduction)?, cloned(values)?);
        change(query, |query| query.aggregate(name, reduction, values))
    })
}

/// Adds the number of each group's rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_group_by_count_rows(query: PlinthGroupBy, name: PlinthBytes) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let name = unsafe { name.text("name")? };
        change(query, |query| query.count_rows(name))
    })
}

fn change(query: PlinthGroupBy, change: impl FnOnce(GroupBy) -> GroupBy) -> Result<()> {
    let query = get::<Mutex<GroupBy>>(query)?;
    let mut query = query.lock();
    *query = change(mem::take(&mut *query));
    Ok(())
}

/// Checks a query against the schema of the batches to come, which is a struct type, and starts to group them.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_groups_new(
    stream: PlinthStream,
    query: PlinthGroupBy,
    schema: PlinthType,
    groups: Option<&mut MaybeUninit<PlinthGroups>>,
) -> PlinthStatus {
    boundary(|| {
        let (query, schema) = (get::<Mutex<GroupBy>>(query)?.lock().clone(), as_schema(&*get(schema)?)?);
        open(groups, "groups", || get::<Stream>(stream)?.group_by(&query, &schema).map(Mutex::new))
    })
}

/// Gives the fields of the result as a struct type: the keys, then the aggregates.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_groups_schema(
    groups: PlinthGroups,
    schema: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(schema, "schema", || Ok(as_struct(get::<Mutex<Groups>>(groups)?.lock().schema()))))
}

/// Adds the rows of a batch, which may then be closed.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_groups_add(groups: PlinthGroups, batch: PlinthBatch) -> PlinthStatus {
    boundary(|| get::<Mutex<Groups>>(groups)?.lock().add(&*get(batch)?))
}

/// Gives a row for each group, in no particular order. Fails if an exact sum or mean does not fit its type. More
/// batches may be added afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_groups_result(
    groups: PlinthGroups,
    result: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| open(result, "result", || get::<Mutex<Groups>>(groups)?.lock().result()))
}
