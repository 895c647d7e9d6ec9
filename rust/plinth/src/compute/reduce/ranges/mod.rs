//! One reduction of many ranges of rows, which gives a column: the lists of a list column, a scan's prefixes, or a
//! window's frames.

mod cpu;
mod cuda;

use super::tally::Wanted;
use super::types::{Kind, result_type};
use crate::column::Parts;
use crate::compute::rows;
use crate::error::error;
use crate::{Buffer, Column, DataType, Error, Reduction, Result, Stream};

impl Stream {
    /// A column whose row `i` is the reduction of the elements of list `i`, or null where that list is.
    ///
    /// The type is the elements' for `Min` and `Max`, and otherwise Spark's: a sum of integers has 64 bits, and one of
    /// decimals ten more digits. This waits to learn whether each result fits, and is an invalid argument if not.
    pub fn reduce_lists(&self, lists: &Column, reduction: Reduction) -> Result<Column> {
        match (lists.data_type(), lists.children()) {
            (DataType::List(_), [elements]) => self.reduce_ranges(elements, Ranges::Lists(lists), reduction),
            (other, _) => Err(error!(InvalidArgument, "a {other} column has no lists to reduce")),
        }
    }

    /// A column whose row `i` is the reduction of rows 0 to `i`, as in a running window: nulls are left out, and the
    /// result is null until there is a value. Types and overflow are as for [`Self::reduce_lists`].
    pub fn inclusive_scan(&self, column: &Column, reduction: Reduction) -> Result<Column> {
        self.reduce_ranges(column, Ranges::Prefixes { is_inclusive: true }, reduction)
    }

    /// The same without row `i` itself. The first row is therefore null, or a count of 0.
    pub fn exclusive_scan(&self, column: &Column, reduction: Reduction) -> Result<Column> {
        self.reduce_ranges(column, Ranges::Prefixes { is_inclusive: false }, reduction)
    }

    /// The same for the rows from each of some starts up to its end, which are `u32`s. What does not fit is null.
    pub(crate) fn reduce_frames(&self, column: &Column, edges: &[Buffer; 2], reduction: Reduction) -> Result<Column> {
        self.reduce_ranges(column, Ranges::Frames(edges), reduction)
    }

    fn reduce_ranges(&self, column: &Column, ranges: Ranges<'_>, reduction: Reduction) -> Result<Column> {
        self.device().check_alive()?;
        reduction.check(column.data_type())?;
        let data_type = result_type(reduction, column.data_type());
        let is_gathered = matches!(Kind::of(&data_type), Kind::ByteStrings) || data_type == DataType::Null;
        let job = Job {
            values: &self.foldable(column, reduction)?,
            ranges,
            reduction,
            wanted: Wanted::by(&[reduction], column.data_type()),
            data_type: if is_gathered { DataType::Int64 } else { data_type },
            is_gathered,
        };
        let results = if self.device().is_gpu() { cuda::reduce(self, &job)? } else { cpu::reduce(self, &job)? };
        let results = Column::from_parts(job.data_type.clone(), job.len(), results)?;
        if is_gathered { self.gather(column, &results) } else { Ok(results) }
    }

    /// The column, or where its values play no part, booleans that have its nulls.
    fn foldable(&self, column: &Column, reduction: Reduction) -> Result<Column> {
        let rows = column.own_rows();
        let validity = match column.data_type() {
            DataType::Null => Some(self.zeroed(rows.end.div_ceil(8))?),
            _ if reduction == Reduction::Count => column.validity().cloned(),
            _ => return Ok(column.clone()),
        };
        Column::from_parts(DataType::Boolean, rows.end, Parts { validity, ..Parts::default() })?.slice(rows)
    }
}

#[derive(Clone, Copy)]
enum Ranges<'a> {
    Lists(&'a Column),
    Prefixes { is_inclusive: bool },
    Frames(&'a [Buffer; 2]),
}

/// What a back end is to do.
struct Job<'a> {
    values: &'a Column,
    ranges: Ranges<'a>,
    reduction: Reduction,
    wanted: Wanted,
    /// The type of the results.
    data_type: DataType,
    /// Whether the results are numbers of rows, from which the least or greatest strings are then gathered.
    is_gathered: bool,
}

impl Job<'_> {
    /// The number of results.
    fn len(&self) -> u64 {
        match self.ranges {
            Ranges::Lists(lists) => lists.len(),
            Ranges::Prefixes { .. } => self.values.len(),
            Ranges::Frames([starts, _]) => rows::count(starts),
        }
    }

    fn raises(&self) -> bool {
        !matches!(self.ranges, Ranges::Frames(_))
    }

    fn overflow(&self, row: u64) -> Error {
        error!(InvalidArgument, "overflow in row {row}: the {:?} does not fit {}", self.reduction, self.data_type)
    }
}
