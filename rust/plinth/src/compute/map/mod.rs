//! Functions that map each row's arguments to one value: of strings, numbers, times and lists, by Spark's rules.
//!
//! Each is written for a single row, once in a kernel and once here, and the two drivers do the rest. So a new one is a
//! variant in `abi.rs` and a case in each of two `compute` functions.

mod abi;
mod buffers;
mod cpu;
mod cuda;
mod digests;
mod digits;
mod floats;
pub(crate) mod letters;
mod math;
mod nested;
pub(crate) mod regex;
mod scanner;
mod text;
mod time;
pub(crate) mod time_pattern;
mod time_text;
pub(crate) mod zone;

use std::ops::RangeInclusive;

pub(crate) use self::abi::{BufferOp, DigestOp, DigitsOp, FloatOp, MathOp, NestedOp, RegexOp, TextOp, TimeOp};
pub(crate) use self::time::span_named;
use crate::column::{Parts, numbers};
use crate::{Buffer, Column, DataType, Offsets, Result, Stream};

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Op {
    Text(TextOp),
    Regex(RegexOp),
    Digits(DigitsOp),
    Digest(DigestOp),
    Float(FloatOp),
    Math(MathOp),
    Time(TimeOp),
    Nested(NestedOp),
    Buffer(BufferOp),
}

/// One function over some rows. It trusts that the arguments have the types that the function takes.
#[derive(Clone, Copy)]
pub(crate) struct Mapping<'a> {
    pub op: Op,
    /// Each has all the rows, or else one that they share.
    pub arguments: &'a [Column],
    pub rows: u64,
    /// The other rows are not read, and their results are unspecified.
    pub selection: Option<&'a Column>,
    /// A number, a boolean, a string, or a list of strings or of int32s.
    pub result: &'a DataType,
    /// Whether it is to do as Spark does with ANSI mode off.
    pub wraps: bool,
    /// Whether to say which rows have failed. They are null either way.
    pub notes_failures: bool,
    /// The argument that is a time zone.
    pub zone_place: Option<usize>,
}

pub(crate) struct Mapped {
    pub values: Column,
    /// Booleans, if they were asked for.
    pub failures: Option<Column>,
}

/// The buffers that a back end fills.
struct Made {
    values: Buffer,
    validity: Option<Buffer>,
    failures: Option<Buffer>,
    /// The offsets of any strings, and those of any lists with the number of their items.
    strings: Option<Offsets>,
    lists: Option<(Offsets, u64)>,
}

impl Op {
    /// Whether it sees null arguments. Otherwise one makes its result null.
    pub fn takes_nulls(self) -> bool {
        matches!(
            self,
            Self::Text(TextOp::Choose | TextOp::ConcatWith)
                | Self::Nested(NestedOp::FlatKey | NestedOp::StructKey | NestedOp::ListKey)
                | Self::Buffer(BufferOp::ToRow)
        )
    }

    pub fn can_fail(self) -> bool {
        use TimeOp::{DateOf, DayOfYear, Format, LastDay, MonthsBetween, Print, Rebase, TimeOfDay, WeekOfYear};
        match self {
            Self::Text(op) => matches!(op, TextOp::Repeat | TextOp::LikePattern),
            Self::Regex(_) | Self::Digest(_) | Self::Buffer(_) => false,
            Self::Digits(op) => op != DigitsOp::Print,
            Self::Float(op) => op == FloatOp::Parse,
            Self::Math(op) => op <= MathOp::Quotient,
            Self::Time(op) => !matches!(
                op,
                DateOf | TimeOfDay | DayOfYear | WeekOfYear | LastDay | MonthsBetween | Format | Print | Rebase
            ),
            Self::Nested(op) => matches!(op, NestedOp::RowFromZero | NestedOp::RowFromOne),
        }
    }

    /// Whether arguments that are not null may give a null.
    fn gives_nulls(self) -> bool {
        self.can_fail()
            || matches!(
                self,
                Self::Math(MathOp::Ln | MathOp::Log10 | MathOp::Log1p)
                    | Self::Nested(NestedOp::RowOfKey | NestedOp::Contains)
                    | Self::Buffer(BufferOp::FromFlagged | BufferOp::Estimate)
            )
    }
}

impl<'a> Mapping<'a> {
    /// A function of every row. A row that fails gives null, and is not noted.
    pub fn new(op: Op, arguments: &'a [Column], rows: u64, result: &'a DataType) -> Self {
        Self { op, arguments, rows, selection: None, result, wraps: false, notes_failures: false, zone_place: None }
    }

    pub fn values(self, stream: &Stream) -> Result<Column> {
        self.run(stream).map(|mapped| mapped.values)
    }

    /// Waits for the size of any strings.
    pub fn run(self, stream: &Stream) -> Result<Mapped> {
        let Made { values, validity, failures, strings, lists } = if stream.device().is_gpu() && self.rows > 0 {
            cuda::run(stream, &self)?
        } else {
            cpu::run(stream, &self)?
        };
        let flat = Parts { offsets: strings, values: Some(values), ..Parts::default() };
        let parts = match lists {
            Some((offsets, items)) => {
                let children = vec![Column::from_parts(self.result.children()[0].data_type().clone(), items, flat)?];
                Parts { offsets: Some(offsets), children, ..Parts::default() }
            }
            None => flat,
        };
        Ok(Mapped {
            values: Column::from_parts(self.result.clone(), self.rows, Parts { validity, ..parts })?,
            failures: failures.map(|bits| Column::new(DataType::Boolean, self.rows, bits, None)).transpose()?,
        })
    }

    fn is_nullable(&self) -> bool {
        let is_a_key = matches!(self.op, Op::Nested(op) if op >= NestedOp::FlatKey);
        self.op.gives_nulls() || !is_a_key && self.arguments.iter().any(Column::may_have_nulls)
    }

    fn makes_numbers(&self) -> bool {
        !self.result.has_offsets()
    }

    fn makes_lists(&self) -> bool {
        matches!(self.result, DataType::List(_))
    }

    fn makes_strings(&self) -> bool {
        self.result.children().first().map_or(self.result, |item| item.data_type()).has_offsets()
    }

    /// The elements of the first argument's lists, or the keys of its maps.
    fn elements(&self) -> Result<Option<Column>> {
        Ok(match self.arguments.first().map(|first| (first.data_type(), first.children())) {
            Some((DataType::List(_), [elements])) => Some(elements.clone()),
            Some((DataType::Map(_), [entries])) => Some(entries.children()[0].slice(entries.own_rows())?),
            _ => None,
        })
    }

    /// The digits after the point of the first argument.
    fn scale(&self) -> i32 {
        self.arguments.first().map_or(0, |first| first.data_type().decimal_scale().into())
    }

    fn result_scale(&self) -> i32 {
        self.result.decimal_scale().into()
    }

    /// The exact results that fit. Those of a boolean are 0 and 1.
    fn range(&self) -> RangeInclusive<i128> {
        numbers::declared_range(self.result).map_or(0..=1, |range| range.start().as_i128()..=range.end().as_i128())
    }

    fn is_local(&self) -> bool {
        matches!(self.result, DataType::Timestamp { utc: false, .. })
    }
}

/// An int64 that every row shares, as an argument.
pub(crate) fn constant(stream: &Stream, value: u64) -> Result<Column> {
    Column::new(DataType::Int64, 1, stream.upload_table(&[value])?, None)
}
