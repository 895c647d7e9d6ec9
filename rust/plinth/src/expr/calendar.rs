//! The parts of dates and timestamps. It defines the results that the kernels must match.

use std::ops::RangeInclusive;

use super::tree::Part;
use super::types::{exact_range, scale_of};
use crate::DataType;
use crate::compute::calendar::{civil, days_since_monday};

pub(super) const SECONDS_IN_DAY: i128 = 86_400;

/// How many of a date's or a timestamp's values make a day.
pub(super) fn ticks_in_day(data_type: &DataType) -> i128 {
    if *data_type == DataType::Date { 1 } else { SECONDS_IN_DAY * 10i128.pow(scale_of(data_type)) }
}

impl Part {
    /// This part of a value of a type. `None` is a date that overflows.
    pub(super) fn of(self, ticks: i128, data_type: &DataType) -> Option<i128> {
        let day = ticks_in_day(data_type);
        let (days, seconds) = (ticks.div_euclid(day) as i64, (ticks.rem_euclid(day) * SECONDS_IN_DAY / day) as i64);
        let part = match self {
            Self::Date => i32::try_from(days).ok()?.into(),
            Self::Year => civil(days)[0],
            Self::Quarter => (civil(days)[1] + 2) / 3,
            Self::Month => civil(days)[1],
            Self::Day => civil(days)[2],
            Self::DayOfWeek => days_since_monday(days + 1) + 1,
            Self::Hour => seconds / 3600,
            Self::Minute => seconds / 60 % 60,
            Self::Second => seconds % 60,
        };
        Some(part.into())
    }

    pub(super) fn range(self) -> RangeInclusive<i128> {
        match self {
            Self::Date | Self::Year => exact_range(&DataType::Int32),
            Self::Quarter => 1..=4,
            Self::Month => 1..=12,
            Self::Day => 1..=31,
            Self::DayOfWeek => 1..=7,
            Self::Hour => 0..=23,
            Self::Minute | Self::Second => 0..=59,
        }
    }
}
