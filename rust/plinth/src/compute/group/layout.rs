//! What groups keep of their values, and which results are made of that.

use std::collections::{HashMap, HashSet};

use super::abi::{BAND_WORDS, Finish};
use super::folds::Merge;
use crate::column::Storage;
use crate::compute::Overflow;
use crate::error::error;
use crate::{DataType, Error, Field, Reduction, Result};

/// The accumulators of a grouping. Results that need the same one share it.
#[derive(Default)]
pub(crate) struct Layout {
    pub(super) keys: Vec<DataType>,
    pub(super) accumulators: Vec<Accumulator>,
    pub(super) results: Vec<Aggregate>,
    /// The places of the accumulators whose counts go into some result.
    pub(super) counted: HashSet<usize>,
    pub(super) merges: Vec<Merge>,
    places: HashMap<Accumulator, usize>,
}

/// What each group keeps of one column of values. It always includes their count.
#[derive(Clone, Eq, Hash, PartialEq)]
pub(super) struct Accumulator {
    /// The column's place among the values. There is none where rows are counted.
    pub values: Option<usize>,
    pub data_type: DataType,
    pub method: Method,
}

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Method {
    Count,
    /// Of integers of 1, 2 or 4 words.
    ExactSum {
        value_words: u32,
    },
    FloatSum,
    /// Of numbers that fit a word.
    NumberExtreme {
        wants_least: bool,
    },
    /// Of other values, which are kept as a column. Totals only find the row of a batch's extreme.
    RowOfExtreme {
        wants_least: bool,
    },
    /// States, which are kept as a column too. It has the place of their merge.
    Fold(usize),
}

impl Method {
    fn exact_sum(values: &DataType) -> Self {
        Self::ExactSum { value_words: values.byte_width().unwrap_or(1).div_ceil(8) as u32 }
    }

    /// The words of one group's totals.
    pub fn words(self) -> u32 {
        match self {
            Self::Count => 1,
            Self::ExactSum { value_words } => 2 + value_words,
            Self::FloatSum => BAND_WORDS,
            Self::NumberExtreme { .. } | Self::RowOfExtreme { .. } => 2,
            // A guess at what merging one takes.
            Self::Fold(_) => 16,
        }
    }

    /// The bytes of one band of some groups' totals.
    pub fn bytes(self, groups: u64) -> u64 {
        8 * groups * u64::from(self.words())
    }

    pub fn keeps_column(self) -> bool {
        matches!(self, Self::RowOfExtreme { .. } | Self::Fold(_))
    }

    pub fn wants_least(self) -> bool {
        matches!(self, Self::NumberExtreme { wants_least: true } | Self::RowOfExtreme { wants_least: true })
    }
}

/// A column of the result. It names accumulators by their places.
#[derive(Clone)]
pub(crate) struct Aggregate {
    pub field: Field,
    pub reduction: Reduction,
    pub accumulator: usize,
    /// What becomes of an exact result that does not fit the field.
    pub overflow: Overflow,
    /// For a mean of partial sums: the sum of their counts, which are int64.
    pub divisor: Option<usize>,
    /// For a result of partial sums: the count of those that had overflowed.
    pub earlier_overflows: Option<usize>,
}

impl Aggregate {
    /// One that is made of a single accumulator, and for which an overflow is an error.
    pub fn new(field: Field, reduction: Reduction, accumulator: usize) -> Self {
        Self { field, reduction, accumulator, overflow: Overflow::Raise, divisor: None, earlier_overflows: None }
    }

    pub(super) fn overflow_error(&self) -> Error {
        let (name, reduction, data_type) = (self.field.name(), self.reduction, self.field.data_type());
        error!(InvalidArgument, "aggregate {name:?}: the {reduction:?} of a group overflows {data_type}")
    }

    /// Only integers wrap.
    pub(super) fn wraps(&self) -> bool {
        self.overflow == Overflow::Wrap && self.field.data_type().is_integer()
    }
}

impl Layout {
    pub fn add_key(&mut self, data_type: &DataType) -> Result<()> {
        if Storage::of(data_type) == Storage::Opaque {
            return Err(error!(InvalidArgument, "a {data_type} column cannot be a key"));
        }
        self.keys.push(data_type.clone());
        Ok(())
    }

    /// The place of the accumulator for a reduction of the values at some place, or else for a count of rows.
    pub fn accumulator(&mut self, reduction: Reduction, values: Option<(usize, &DataType)>) -> Result<usize> {
        let data_type = values.map_or(DataType::Null, |(_, data_type)| data_type.clone());
        let wants_least = reduction == Reduction::Min;
        let method = match reduction {
            Reduction::Count => Method::Count,
            Reduction::Sum | Reduction::Mean if data_type.is_float() => Method::FloatSum,
            Reduction::Sum | Reduction::Mean => Method::exact_sum(&data_type),
            Reduction::Min | Reduction::Max if Storage::of(&data_type).fits_a_word() => {
                Method::NumberExtreme { wants_least }
            }
            Reduction::Min | Reduction::Max => Method::RowOfExtreme { wants_least },
            _ => return Err(error!(InvalidArgument, "groups have no {reduction:?}")),
        };
        reduction.check(&data_type)?;
        let accumulator = Accumulator { values: values.map(|(place, _)| place), data_type, method };
        let exact_sum = Accumulator { method: Method::exact_sum(&accumulator.data_type), ..accumulator.clone() };
        if let Some(counted) = self.places.get(&exact_sum).filter(|_| method == Method::Count) {
            return Ok(*counted);
        }
        Ok(*self.places.entry(accumulator.clone()).or_insert_with(|| {
            self.accumulators.push(accumulator);
            self.accumulators.len() - 1
        }))
    }

    /// Adds a result that merges the states at some place.
    pub fn add_fold(&mut self, field: Field, states: usize, merge: Merge) {
        let (data_type, method) = (field.data_type().clone(), Method::Fold(self.merges.len()));
        self.merges.push(merge);
        self.results.push(Aggregate::new(field, Reduction::Count, self.accumulators.len()));
        self.accumulators.push(Accumulator { values: Some(states), data_type, method });
    }

    pub fn add_result(&mut self, aggregate: Aggregate) {
        let own = (aggregate.reduction != Reduction::Sum).then_some(aggregate.accumulator);
        self.counted.extend(own.into_iter().chain(aggregate.earlier_overflows));
        self.results.push(aggregate);
    }

    pub fn result_fields(&self) -> impl Iterator<Item = &Field> {
        self.results.iter().map(|aggregate| &aggregate.field)
    }

    pub fn key_count(&self) -> usize {
        self.keys.len()
    }

    /// The bytes of all the totals of one group, with one band for each sum of floats.
    pub fn totals_bytes(&self) -> u64 {
        self.accumulators.iter().map(|each| each.method.bytes(1)).sum()
    }

    pub(super) fn finish_of(&self, aggregate: &Aggregate) -> Finish {
        let values = &self.accumulators[aggregate.accumulator].data_type;
        match aggregate.reduction {
            Reduction::Min => Finish::Least,
            Reduction::Max => Finish::Greatest,
            Reduction::Sum if values.is_float() => Finish::FloatSum,
            Reduction::Sum => Finish::ExactSum,
            Reduction::Mean if values.is_float() => Finish::FloatMean,
            Reduction::Mean if matches!(values, DataType::Decimal { .. }) => Finish::DecimalMean,
            Reduction::Mean => Finish::IntegerMean,
            _ => Finish::Count,
        }
    }

    /// The power of ten by which a mean's scale exceeds that of its decimals.
    pub(super) fn rescale(&self, aggregate: &Aggregate) -> u32 {
        match (&self.accumulators[aggregate.accumulator].data_type, aggregate.field.data_type()) {
            (DataType::Decimal { scale: from, .. }, DataType::Decimal { scale: to, .. }) => {
                10u32.pow(to.abs_diff(*from).into())
            }
            _ => 1,
        }
    }
}
