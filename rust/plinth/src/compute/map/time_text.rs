//! Dates and times to and from text, on the CPU. Without a pattern, blanks around the text do not count:
//!
//! ```text
//! date      = [sign] year ["-" month ["-" day [(" " | "T") anything]]]
//! timestamp = [sign] year ["-" month ["-" day [(" " | "T") hour [":" minute [":" second ["." {digit}] [offset]]]]]]
//! offset    = "Z" | sign hour ":" minute
//! ```

use super::cpu::{Out, Value};
use super::scanner::{Scanner, value_of};
use super::zone::{Clock, SECOND, Zone};
use crate::compute::calendar::{civil, days_in_month, days_since_monday, first_of_month};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

fn name(whole: &str, count: usize) -> &str {
    if count == 4 { whole } else { &whole[..3] }
}

pub(super) fn format(clock: Clock, pattern: &[[u8; 2]], out: &mut Out) -> Value {
    let ([year, month, day], seconds) = (civil(clock.days), clock.time / SECOND);
    for &[letter, count] in pattern {
        let count = usize::from(count);
        let mut number = |number: i64| write!(out, "{number:0count$}");
        match letter {
            b'y' if count == 2 => number(year.abs() % 100),
            b'M' if count <= 2 => number(month),
            b'Q' => number((month + 2) / 3),
            b'd' => number(day),
            b'D' => number(clock.days - first_of_month(year, 1) + 1),
            b'H' => number(seconds / 3600),
            b'h' => number((seconds / 3600 + 11) % 12 + 1),
            b'm' => number(seconds / 60 % 60),
            b's' => number(seconds % 60),
            b'S' => number(clock.time % SECOND * 1000 / 10i64.pow(9 - count as u32)),
            b'y' => {
                let sign = if year < 0 {
                    "-"
                } else if count >= 4 && year >= 10i64.pow(count as u32) {
                    "+"
                } else {
                    ""
                };
                write!(out, "{sign}{:0count$}", year.abs())
            }
            b'M' => out.add(name(MONTHS[month as usize - 1], count).as_bytes()),
            b'E' => out.add(name(DAYS[days_since_monday(clock.days) as usize], count).as_bytes()),
            b'a' => out.add(if seconds < 12 * 3600 { b"AM" } else { b"PM" }),
            0 => out.add(&[count as u8]),
            _ => write_offset(letter, count, clock.offset / 60, out),
        };
    }
    Value::Written
}

fn write_offset(letter: u8, count: usize, minutes: i64, out: &mut Out) -> Value {
    let (sign, hours, rest) = (if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
    match (letter, count) {
        (b'X', _) if minutes == 0 => out.add(b"Z"),
        (b'X', 1) if rest == 0 => write!(out, "{sign}{hours:02}"),
        (b'X', 3) => write!(out, "{sign}{hours:02}:{rest:02}"),
        _ => write!(out, "{sign}{hours:02}{rest:02}"),
    }
}

/// As a cast has it.
pub(super) fn print(clock: Clock, has_time: bool, out: &mut Out) -> Value {
    let pattern = b"y\x04\0-M\x02\0-d\x02\0 H\x02\0:m\x02\0:s\x02".as_chunks().0;
    format(clock, if has_time { pattern } else { &pattern[..5] }, out);
    out.add(format!(".{:06}", clock.time % SECOND).trim_end_matches('0').trim_end_matches('.').as_bytes())
}

/// What some text says.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    /// The hour, the minute and the second.
    pub clock: [i64; 3],
    pub microsecond: i64,
    pub offset: Option<i64>,
}

impl Fields {
    pub const EPOCH: Self = Self { year: 1970, month: 1, day: 1, clock: [0; 3], microsecond: 0, offset: None };

    pub fn of_date(text: &[u8]) -> Option<Self> {
        let (mut fields, mut text) = (Self::EPOCH, Scanner::trimmed(text, true));
        (fields.read_date(&mut text, 7)? || text.is_done()).then_some(fields)
    }

    pub fn of_timestamp(text: &[u8]) -> Option<Self> {
        let (mut fields, mut text) = (Self::EPOCH, Scanner::trimmed(text, true));
        if fields.read_date(&mut text, 6)? {
            fields.read_time(&mut text)?;
        }
        text.is_done().then_some(fields)
    }

    pub fn by_pattern(text: &[u8], pattern: &[[u8; 2]]) -> Option<Self> {
        let (mut fields, mut text) = (Self::EPOCH, Scanner(text));
        pattern.iter().try_for_each(|&[letter, count]| fields.read_field(&mut text, letter, count.into()))?;
        text.is_done().then_some(fields)
    }

    pub fn days(self) -> Option<i64> {
        let Self { year, month, day, .. } = self;
        ((1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day))
            .then(|| first_of_month(year, month) + day - 1)
    }

    pub fn instant(self, zone: Zone<'_>, is_local: bool) -> Option<i128> {
        let [hour @ ..24, minute @ ..60, second @ ..60] = self.clock else { return None };
        let time = ((hour * 60 + minute) * 60 + second) * SECOND + self.microsecond;
        let clock = Clock { days: self.days()?, time, offset: self.offset.filter(|_| !is_local).unwrap_or(0) };
        Some(if is_local || self.offset.is_some() { clock.as_instant() } else { zone.instant_of(clock) })
    }

    /// Says whether a time follows.
    fn read_date(&mut self, text: &mut Scanner<'_>, year_digits: usize) -> Option<bool> {
        self.year = text.sign() * text.number(4, year_digits)?;
        for field in [&mut self.month, &mut self.day] {
            if !text.accept(b'-') {
                return Some(false);
            }
            *field = text.number(1, 2)?;
        }
        Some(text.accept(b' ') || text.accept(b'T'))
    }

    fn read_time(&mut self, text: &mut Scanner<'_>) -> Option<()> {
        for (place, field) in self.clock.iter_mut().enumerate() {
            if place > 0 && !text.accept(b':') {
                return Some(());
            }
            *field = text.number(1, 2)?;
        }
        if text.accept(b'.') {
            self.read_fraction(text, 0, 9)?;
        }
        if text.is_done() { Some(()) } else { self.read_field(text, b'X', 3) }
    }

    fn read_fraction(&mut self, text: &mut Scanner<'_>, least: usize, most: usize) -> Option<()> {
        let digits = Some(text.digits(most)).filter(|digits| digits.len() >= least)?;
        value_of(digits.iter().chain(b"000000").take(6)).map(|value| self.microsecond = value as i64)
    }

    fn read_field(&mut self, text: &mut Scanner<'_>, letter: u8, count: usize) -> Option<()> {
        let mut number = || text.number(count, count.max(2));
        match letter {
            b'y' => self.year = number()? + if count == 2 { 2000 } else { 0 },
            b'M' if count <= 2 => self.month = number()?,
            b'd' => self.day = number()?,
            b'H' => self.clock[0] = number()?,
            b'h' => self.clock[0] += number().filter(|hour| (1..=12).contains(hour))? % 12,
            b'm' => self.clock[1] = number()?,
            b's' => self.clock[2] = number()?,
            b'M' => self.month = 1 + MONTHS.iter().position(|month| text.accept_word(name(month, count)))? as i64,
            b'a' => self.clock[0] += 12 * ["am", "pm"].iter().position(|half| text.accept_word(half))? as i64,
            b'S' => self.read_fraction(text, 1, count)?,
            0 => text.accept(count as u8).then_some(())?,
            b'X' if text.accept(b'Z') => self.offset = Some(0),
            _ => self.offset = Some(read_offset(text, letter != b'Z' && count == 3)?),
        }
        Some(())
    }
}

fn read_offset(text: &mut Scanner<'_>, has_colon: bool) -> Option<i64> {
    let sign = matches!(text.0.first(), Some(b'+' | b'-')).then(|| text.sign())?;
    let hours = text.number(2, 2).filter(|_| !has_colon || text.accept(b':'))?;
    let minutes = 60 * hours + text.number(2, 2).filter(|minutes| *minutes < 60)?;
    (minutes <= 18 * 60).then_some(sign * 60 * minutes)
}
