//! Sets of values, described by their ends, and what operations make of them.
//!
//! Each result holds every value that the evaluator could give, and perhaps more. Casts and arithmetic keep or reverse
//! the order of each operand, so they are applied to the ends alone, by the evaluator's own functions.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use crate::DataType;
use crate::expr::number::{self, Scaling, Value};
use crate::expr::tree::{Arithmetic, Part, Pattern};
use crate::expr::types::{Class, column_range, exact_range};

/// As the high end of an interval, it is above every string.
const ENDLESS: Value<'static> = Value::Null;
const NAN: Value<'static> = Value::Float(f64::NAN);

/// The values from `low` to `high`, both included.
#[derive(Clone, Copy)]
pub(super) struct Interval<'a> {
    pub low: Value<'a>,
    pub high: Value<'a>,
}

impl<'a> Interval<'a> {
    /// Every value of a type but NaN.
    fn of_type(data_type: &DataType) -> Self {
        match Class::of(data_type) {
            Class::Float => Self { low: Value::Float(f64::NEG_INFINITY), high: Value::Float(f64::INFINITY) },
            Class::Null | Class::Bytes | Class::Opaque => Self { low: Value::Bytes(&[]), high: ENDLESS },
            _ => Self::exact(exact_range(data_type)),
        }
    }

    /// The same for what a column of the type may hold.
    pub fn of_column(data_type: &DataType) -> Self {
        match Class::of(data_type) {
            Class::Decimal => Self::exact(column_range(data_type)),
            _ => Self::of_type(data_type),
        }
    }

    fn exact(range: RangeInclusive<i128>) -> Self {
        Self { low: Value::Exact(*range.start()), high: Value::Exact(*range.end()) }
    }

    fn point(value: Value<'a>) -> Self {
        Self { low: value, high: value }
    }

    fn join(self, other: Self) -> Self {
        let by_order = |a: &Value<'_>, b: &Value<'_>| order(*a, *b);
        Self {
            low: std::cmp::min_by(self.low, other.low, by_order),
            high: std::cmp::max_by(self.high, other.high, by_order),
        }
    }

    /// Whether some value of this interval has this order to some value of the other.
    fn can_have(self, wanted: Ordering, other: Self) -> bool {
        match wanted {
            Ordering::Less => order(self.low, other.high).is_lt(),
            Ordering::Equal => order(self.low, other.high).is_le() && order(other.low, self.high).is_le(),
            Ordering::Greater => order(other.low, self.high).is_lt(),
        }
    }
}

fn order(a: Value<'_>, b: Value<'_>) -> Ordering {
    match (matches!(a, Value::Null), matches!(b, Value::Null)) {
        (false, false) => number::order(a, b),
        (a, b) => a.cmp(&b),
    }
}

/// What an expression may give in some rows. The default is nothing at all.
#[derive(Clone, Copy, Default)]
pub(super) struct Possible<'a> {
    pub interval: Option<Interval<'a>>,
    pub nan: bool,
    pub null: bool,
    pub overflow: bool,
}

impl<'a> Possible<'a> {
    pub fn only(value: Value<'a>) -> Self {
        match value {
            Value::Null => Self { null: true, ..Self::default() },
            Value::Float(number) if number.is_nan() => Self { nan: true, ..Self::default() },
            _ => Self { interval: Some(Interval::point(value)), ..Self::default() },
        }
    }

    fn anything(data_type: &DataType) -> Self {
        Self {
            interval: Some(Interval::of_type(data_type)),
            nan: Class::of(data_type) == Class::Float,
            ..Self::default()
        }
    }

    pub fn truths(may_be_false: bool, may_be_true: bool) -> Self {
        let interval = Interval { low: Value::Exact((!may_be_false).into()), high: Value::Exact(may_be_true.into()) };
        Self { interval: (may_be_false || may_be_true).then_some(interval), ..Self::default() }
    }

    pub fn may_be(self, truth: bool) -> bool {
        self.interval
            .is_some_and(|interval| interval.can_have(Ordering::Equal, Interval::point(Value::Exact(truth.into()))))
    }

    pub fn has_values(self) -> bool {
        self.interval.is_some() || self.nan
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            interval: self.interval.into_iter().chain(other.interval).reduce(Interval::join),
            nan: self.nan || other.nan,
            null: self.null || other.null,
            overflow: self.overflow || other.overflow,
        }
    }

    /// What passes through an operation whatever it is: nulls and overflows.
    pub fn without_values(self) -> Self {
        Self { interval: None, nan: false, ..self }
    }

    /// Whether some value of these has this order to some value of the others.
    pub fn can_have(self, wanted: Ordering, other: Self) -> bool {
        self.intervals().any(|a| other.intervals().any(|b| a.can_have(wanted, b)))
    }

    fn intervals(self) -> impl Iterator<Item = Interval<'a>> {
        self.interval.into_iter().chain(self.nan.then_some(Interval::point(NAN)))
    }

    pub fn matches(self, pattern: Pattern, sought: Self) -> Self {
        let truths = match (self.interval, sought.interval) {
            (
                Some(Interval { low: Value::Bytes(low), high }),
                Some(Interval { low: Value::Bytes(only), high: last }),
            ) if order(Value::Bytes(only), last).is_eq() => {
                let start = pattern.start(only);
                let all_start = low.starts_with(start) && matches!(high, Value::Bytes(high) if high.starts_with(start));
                let some_may = (low <= start || low.starts_with(start)) && order(Value::Bytes(start), high).is_le();
                Self::truths(!(all_start && pattern == Pattern::Prefix), some_may)
            }
            (Some(_), Some(_)) => Self::truths(true, true),
            _ => Self::default(),
        };
        truths.or(self.without_values()).or(sought.without_values())
    }

    /// Only dates and years keep the order of the times that they come from.
    pub fn part(self, part: Part, from: &DataType) -> Self {
        let of = |ticks| part.of(ticks, from).map_or(Self::failure(&DataType::Date), |it| Self::only(Value::Exact(it)));
        let parts = match self.interval {
            Some(Interval { low: Value::Exact(low), high: Value::Exact(high) })
                if matches!(part, Part::Date | Part::Year) =>
            {
                of(low).or(of(high))
            }
            interval => Self { interval: interval.map(|_| Interval::exact(part.range())), ..Self::default() },
        };
        parts.or(self.without_values())
    }

    pub fn cast(self, from: &DataType, to: &DataType) -> Self {
        let ends = |interval: Interval<'a>| [interval.low, interval.high].map(|end| number::cast(end, from, to));
        let numbers = self.interval.map_or(Self::default(), |interval| match ends(interval) {
            // An infinity is null as a decimal, and the numbers next to it overflow.
            [None | Some(Value::Null), _] | [_, None | Some(Value::Null)] => Self::failure(to),
            [Some(low), Some(high)] => Self::only(low).or(Self::only(high)),
        });
        let nan = self.nan.then(|| number::cast(NAN, from, to).map_or(Self::failure(to), Self::only));
        numbers.or(nan.unwrap_or_default()).or(self.without_values())
    }

    /// `types` are those of the two operands and of the result.
    pub fn arithmetic(self, operation: Arithmetic, other: Self, types: [&DataType; 3]) -> Self {
        let [left, right, result] = types;
        let inherited = Self { nan: self.nan || other.nan, ..self.or(other).without_values() };
        let zero = Self::only(if Class::of(right) == Class::Float { Value::Float(0.0) } else { Value::Exact(0) });
        if operation.divides() && other.can_have(Ordering::Equal, zero) {
            return Self::failure(result);
        } else if operation == Arithmetic::Remainder {
            return inherited.or(Self::anything(result));
        }
        let corner = |(a, b)| match (a, b) {
            (Value::Exact(a), Value::Exact(b)) => Scaling::of_arithmetic(operation, left, right, result)
                .apply(operation, a, b)
                .map_or(Self::failure(result), |value| Self::only(Value::Exact(value))),
            (Value::Float(a), Value::Float(b)) if a.is_finite() && b.is_finite() => {
                number::float_arithmetic(operation, a, b, result)
                    .map_or(Self::failure(result), |it| Self::only(Value::Float(it)))
            }
            // An infinity can give NaN with a value between the other operand's ends.
            _ => Self::anything(result),
        };
        let pairs = self.interval.zip(other.interval);
        let corners =
            pairs.into_iter().flat_map(|(a, b)| [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)]);
        corners.map(corner).fold(inherited, Self::or)
    }

    pub fn failure(data_type: &DataType) -> Self {
        Self { null: true, overflow: true, ..Self::anything(data_type) }
    }
}
