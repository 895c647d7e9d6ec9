//! Expressions whose types are known, and whose conversions are all explicit.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Expr;
use super::number::Value;
use super::tree::{Arithmetic, Comparison, Junction, Part, Pattern};
use super::types::{Class, column_range, exact_range};
use crate::error::error;
use crate::{Batch, DataType, Error};

pub(super) struct Typed {
    pub data_type: DataType,
    pub operation: Operation,
    /// What the user wrote, for messages.
    pub source: Expr,
}

/// Operands have one type, except that the decimals, integers and dates of `Arithmetic` keep their own.
pub(super) enum Operation {
    Column(usize),
    Constant(Constant),
    Compare(Comparison, Arc<Typed>, Arc<Typed>),
    Match(Pattern, Arc<Typed>, Arc<Typed>),
    Part(Part, Arc<Typed>),
    IsNull(Arc<Typed>),
    Not(Arc<Typed>),
    /// It has at least one term.
    Junction(Junction, Vec<Arc<Typed>>),
    If(Arc<Typed>, Arc<Typed>, Arc<Typed>),
    Cast(Arc<Typed>),
    Arithmetic(Arithmetic, Arc<Typed>, Arc<Typed>),
}

/// A [`Value`] that owns its bytes.
pub(super) enum Constant {
    Fixed(Value<'static>),
    Bytes(Vec<u8>),
}

impl Constant {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Fixed(value) => *value,
            Self::Bytes(bytes) => Value::Bytes(bytes),
        }
    }
}

impl Typed {
    pub fn class(&self) -> Class {
        Class::of(&self.data_type)
    }

    /// The unscaled values that it may have. What is computed is held to its type, and what comes from a column is not.
    pub fn range(&self) -> RangeInclusive<i128> {
        if self.passes_on_a_column() { column_range(&self.data_type) } else { exact_range(&self.data_type) }
    }

    fn passes_on_a_column(&self) -> bool {
        match &self.operation {
            Operation::Column(_) => true,
            Operation::If(_, a, b) => a.passes_on_a_column() || b.passes_on_a_column(),
            _ => false,
        }
    }

    /// Whether it may be null in some row of this batch.
    pub fn is_nullable(&self, batch: &Batch) -> bool {
        match &self.operation {
            Operation::Column(index) => batch.columns()[*index].validity().is_some(),
            Operation::Constant(constant) => matches!(constant.value(), Value::Null),
            Operation::IsNull(_) => false,
            Operation::Cast(a) if (a.class(), self.class()) == (Class::Float, Class::Decimal) => true,
            Operation::Not(a) | Operation::Cast(a) | Operation::Part(_, a) => a.is_nullable(batch),
            Operation::Junction(_, terms) => terms.iter().any(|term| term.is_nullable(batch)),
            Operation::Compare(_, a, b)
            | Operation::Match(_, a, b)
            | Operation::If(_, a, b)
            | Operation::Arithmetic(_, a, b) => a.is_nullable(batch) || b.is_nullable(batch),
        }
    }

    pub fn overflow(&self, row: u64) -> Error {
        let Self { source, data_type, .. } = self;
        let cause = match self.operation {
            Operation::Arithmetic(Arithmetic::Divide, ..) if self.class() == Class::Decimal => {
                format!("divides by zero, or does not fit {data_type}")
            }
            Operation::Arithmetic(operation, ..) if operation.divides() => "divides by zero".into(),
            _ => format!("does not fit {data_type}"),
        };
        error!(InvalidArgument, "overflow in row {row}: {source} {cause}")
    }
}
