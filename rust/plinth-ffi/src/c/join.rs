//! Joins.

use std::mem::MaybeUninit;

use plinth::{Join, JoinTable, Result, Stream};

use super::batch::PlinthBatch;
use super::device::PlinthStream;
use super::expr::PlinthExpr;
use super::pointers::{PlinthBytes, array, open, store};
use super::types::PlinthType;
use super::{PlinthHandle, boundary, sized};
use crate::codes;
use crate::execution::Run;
use crate::handles::{self, cloned, get, optional};
use crate::status::PlinthStatus;
use crate::types::{as_schema, as_struct};

/// The built side of a join. Any number of threads may probe it at once, each on a stream of its device.
pub type PlinthJoinTable = PlinthHandle;

/// Gives the rows of one probe, in batches of a bounded size.
pub type PlinthExecution = PlinthHandle;

/// A key of each side. They must have one type, with no list or map in it. NaNs equal each other, and -0.0 equals 0.0.
#[derive(Default)]
#[repr(C)]
pub struct PlinthJoinKey {
    pub size: usize,
    /// Whether a null equals a null. Within structs it always does.
    pub null_safe: bool,
    pub left: PlinthExpr,
    pub right: PlinthExpr,
}

/// How to join two sides. Two rows match if all their keys are equal and the condition holds.
#[derive(Default)]
#[repr(C)]
pub struct PlinthJoinOptions {
    pub size: usize,
    /// A PlinthJoinKind.
    pub kind: u32,
    /// Whether the left side is the one that is built, which is quicker if it is the smaller.
    pub build_left: bool,
    /// With none, it is a nested-loop join.
    pub keys: *const PlinthJoinKey,
    pub key_count: usize,
    /// 0, or an expression that may name any column whose name only one side has.
    pub condition: PlinthExpr,
    /// The names of the columns to give, or null for all.
    pub columns: *const PlinthBytes,
    pub column_count: usize,
    /// About the most that a batch of more than one row takes. 0 suits the device.
    pub batch_bytes: u64,
}

/// # Safety
///
/// The header's rules.
unsafe fn read_join(options: *const PlinthJoinOptions) -> Result<Join> {
    // SAFETY: the caller vouches for it.
    let (options, keys, names) = unsafe {
        let options = sized::read(options, "options")?;
        let names = array(options.columns, options.column_count, "columns")?.iter().map(|name| name.text("columns"));
        let (keys, names) =
            (sized::read_array(options.keys, options.key_count, "keys")?, names.collect::<Result<Vec<_>>>()?);
        (options, keys, names)
    };
    let mut join =
        optional(options.condition)?.into_iter().fold(Join::new(codes::join_kind(options.kind)?), Join::condition);
    for key in keys {
        let on = if key.null_safe { Join::on_null_safe } else { Join::on };
        join = on(join, cloned(key.left)?, cloned(key.right)?);
    }
    join = if options.build_left { join.build_left() } else { join };
    join = if options.columns.is_null() { join } else { join.columns(names) };
    Ok(if options.batch_bytes == 0 { join } else { join.batch_bytes(options.batch_bytes) })
}

/// Makes a batch of no rows, as for a side that has none. The schema is a struct type.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_batch_empty(
    stream: PlinthStream,
    schema: PlinthType,
    batch: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| open(batch, "batch", || get::<Stream>(stream)?.empty_batch(&as_schema(&*get(schema)?)?)))
}

/// Builds one side of a join from all its rows. `probing` is the schema of the other side's batches, as a struct type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plinth_join_table_new(
    stream: PlinthStream,
    options: *const PlinthJoinOptions,
    built: PlinthBatch,
    probing: PlinthType,
    table: Option<&mut MaybeUninit<PlinthJoinTable>>,
) -> PlinthStatus {
    boundary(|| {
        // SAFETY: the header's rules.
        let (join, probing) = (unsafe { read_join(options)? }, as_schema(&*get(probing)?)?);
        open(table, "table", || get::<Stream>(stream)?.join_table(&join, &*get(built)?, &probing))
    })
}

/// Gives the fields of the join's batches, as a struct type.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_join_table_schema(
    table: PlinthJoinTable,
    schema: Option<&mut MaybeUninit<PlinthType>>,
) -> PlinthStatus {
    boundary(|| open(schema, "schema", || Ok(as_struct(get::<JoinTable>(table)?.schema()))))
}

/// Starts on the rows that a batch of the other side gives. Its pairs come in the order of its own rows, and then of
/// the built ones. An outer join's unmatched rows may follow them.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_join_probe(
    stream: PlinthStream,
    table: PlinthJoinTable,
    batch: PlinthBatch,
    execution: Option<&mut MaybeUninit<PlinthExecution>>,
) -> PlinthStatus {
    boundary(|| {
        open(execution, "execution", || get::<Stream>(stream)?.probe(&*get(table)?, &*get(batch)?).map(Run::new))
    })
}

/// Starts on the rows that the built side gives of its own, such as those that an outer join has not matched. Ask for
/// them once every probe has given its last batch.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_join_finish(
    stream: PlinthStream,
    table: PlinthJoinTable,
    execution: Option<&mut MaybeUninit<PlinthExecution>>,
) -> PlinthStatus {
    boundary(|| open(execution, "execution", || get::<Stream>(stream)?.finish_join(&*get(table)?).map(Run::new)))
}

/// Computes the next batch, or gives 0 after the last. A failure ends the execution, and every later call repeats it.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_execution_next(
    execution: PlinthExecution,
    batch: Option<&mut MaybeUninit<PlinthBatch>>,
) -> PlinthStatus {
    boundary(|| store(batch, "batch", || get::<Run>(execution)?.next().map(handles::add_optional)))
}

/// Makes a plinth_execution_next() that is in progress end soon, and it and all later ones fail as cancelled.
#[unsafe(no_mangle)]
pub extern "C" fn plinth_execution_cancel(execution: PlinthExecution) -> PlinthStatus {
    boundary(|| get::<Run>(execution).map(|run| run.canceller.cancel()))
}
