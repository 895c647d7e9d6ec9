//! Dates, times and timestamps as ISO 8601 text.

use crate::compute::calendar::{civil, first_of_month};
use crate::expr::calendar::SECONDS_IN_DAY;

pub(super) fn date_text(days: i64) -> String {
    let [year, month, day] = civil(days);
    format!("{year:04}-{month:02}-{day:02}")
}

/// `ticks` are 10^-`scale` seconds since midnight.
pub(super) fn time_text(ticks: i128, scale: u32) -> String {
    let (seconds, fraction) = (ticks.div_euclid(10i128.pow(scale)), ticks.rem_euclid(10i128.pow(scale)));
    let (hour, minute, second) = (seconds.div_euclid(3600), seconds.rem_euclid(3600) / 60, seconds.rem_euclid(60));
    let whole = format!("{hour:02}:{minute:02}:{second:02}");
    if (fraction, scale) == (0, 6) { whole } else { format!("{whole}.{fraction:0width$}", width = scale as usize) }
}

pub(super) fn timestamp_text(ticks: i128, scale: u32) -> String {
    let day = SECONDS_IN_DAY * 10i128.pow(scale);
    format!("{} {}", date_text(ticks.div_euclid(day) as i64), time_text(ticks.rem_euclid(day), scale))
}

pub(super) fn parse_date(text: &str) -> Option<i64> {
    let mut parts = text.rsplitn(3, '-').map(|part| part.parse::<i32>().ok().map(i64::from));
    let (day, month, year) = (parts.next()??, parts.next()??, parts.next()??);
    let days = first_of_month(year, month) + day - 1;
    // Only a real date is written back as it was given.
    (date_text(days) == text).then_some(days)
}

/// Ticks and their scale, which is microseconds unless the fraction has exactly 3 digits, or more than 6.
pub(super) fn parse_time(text: &str) -> Option<(i128, u32)> {
    // Rust's parsers of numbers would take a sign.
    if text.contains('+') {
        return None;
    }
    let (clock, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let parts = clock.split(':').map(|part| part.parse::<u8>().ok().map(i128::from)).collect::<Option<Vec<_>>>()?;
    let [hour @ ..24, minute @ ..60, second @ ..60] = parts[..] else { return None };
    let scale = match fraction.len() {
        3 => 3,
        ..=6 => 6,
        7..=9 => 9,
        _ => return None,
    };
    let fraction = i128::from(fraction.parse::<u32>().ok()?) * 10i128.pow(scale - fraction.len() as u32);
    Some((((hour * 60 + minute) * 60 + second) * 10i128.pow(scale) + fraction, scale))
}

pub(super) fn parse_timestamp(text: &str) -> Option<(i128, u32)> {
    let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00:00"));
    let (ticks, scale) = parse_time(time)?;
    Some((i128::from(parse_date(date)?) * SECONDS_IN_DAY * 10i128.pow(scale) + ticks, scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_they_are_written() {
        let known = [0, -1, 8766, 11_016, -719_528].map(date_text);
        assert_eq!(known, ["1970-01-01", "1969-12-31", "1994-01-01", "2000-02-29", "0000-01-01"]);
        for days in (-800_000..-650_000).chain([i32::MIN.into(), i32::MAX.into()]) {
            assert_eq!(parse_date(&date_text(days)), Some(days));
        }
        assert_eq!(["1900-02-29", "1994-13-01", "1994-01-00", "1994-01"].map(parse_date), [None; 4]);
    }
}
