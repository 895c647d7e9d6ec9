//! The proleptic Gregorian calendar. Days count from 1970-01-01.

pub(super) const DAYS_IN_400_YEARS: i64 = 146_097;
/// From 0000-03-01 to 1970-01-01. Years are counted from March, which puts each leap day at the end of one.
const EPOCH: i64 = 719_468;

/// The first day of a month, which may lie outside 1 to 12.
pub(crate) fn first_of_month(year: i64, month: i64) -> i64 {
    let (year, months_since_march) = (year + (month - 3).div_euclid(12), (month - 3).rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * months_since_march + 2) / 5 - EPOCH
}

pub(crate) fn days_in_month(year: i64, month: i64) -> i64 {
    first_of_month(year, month + 1) - first_of_month(year, month)
}

/// The year, the month and the day.
pub(crate) fn civil(days: i64) -> [i64; 3] {
    let estimate = ((days + EPOCH) * 400).div_euclid(DAYS_IN_400_YEARS);
    let year = if first_of_month(estimate + 1, 3) <= days { estimate + 1 } else { estimate };
    let month = (5 * (days - first_of_month(year, 3)) + 2) / 153 + 3;
    [year + (month - 1) / 12, (month - 1) % 12 + 1, days - first_of_month(year, month) + 1]
}

/// The epoch was a Thursday.
pub(crate) fn days_since_monday(days: i64) -> i64 {
    (days + 3).rem_euclid(7)
}
