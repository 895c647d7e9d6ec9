//! Instants and the clocks of a time zone, by the rules of java.time. Both back ends read those from a table of int64s.
//!
//! Each is a second since the epoch, above `OFFSET_BITS` bits that hold the offset from then on, in seconds and plus
//! 2^17. The first has the offset before any change. Its second is that from which the rules repeat every 400 years,
//! and the table reaches past the first such cycle.

use std::iter;

use jiff::Timestamp;

use super::abi::OFFSET_BITS;
use crate::Result;
use crate::compute::calendar::DAYS_IN_400_YEARS;
use crate::error::error;

pub(super) const SECOND: i64 = 1_000_000;
pub(super) const DAY_SECONDS: i64 = 86_400;
pub(super) const DAY: i64 = DAY_SECONDS * SECOND;
const CYCLE_SECONDS: i64 = DAYS_IN_400_YEARS * DAY_SECONDS;
const OFFSET_BIAS: i64 = 1 << (OFFSET_BITS - 1);

/// The table of a region such as `Europe/Oslo` in the system's database, or of an offset such as `+05:30`.
pub(crate) fn table(name: &str) -> Result<Vec<i64>> {
    /// The year 2100, by which every zone has no changes left but the yearly ones.
    const REPEATS_FROM: i64 = 47_482 * DAY_SECONDS;
    let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name);
    let zone = zone.map_err(|cause| error!(InvalidArgument, "{name:?} is no time zone: {cause}"))?;
    let changes = zone.following(Timestamp::MIN).map(|change| (change.timestamp().as_second(), change.offset()));
    let changes = changes.take_while(|(second, _)| *second < REPEATS_FROM + CYCLE_SECONDS + 2 * DAY_SECONDS);
    let all = iter::once((REPEATS_FROM, zone.to_offset(Timestamp::MIN))).chain(changes);
    Ok(all.map(|(second, offset)| second << OFFSET_BITS | (i64::from(offset.seconds()) + OFFSET_BIAS)).collect())
}

/// What a clock shows, in microseconds since midnight, and by how many seconds it is ahead of UTC.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub days: i64,
    pub time: i64,
    pub offset: i64,
}

impl Clock {
    pub fn as_instant(self) -> i128 {
        i128::from(self.days) * i128::from(DAY) + i128::from(self.time - self.offset * SECOND)
    }

    fn second(self) -> i64 {
        self.days * DAY_SECONDS + self.time / SECOND
    }
}

#[derive(Clone, Copy)]
pub(super) struct Zone<'a>(&'a [i64]);

impl<'a> Zone<'a> {
    /// An empty table is UTC.
    pub fn new(table: &'a [i64]) -> Self {
        Self(if table.is_empty() { &[OFFSET_BIAS] } else { table })
    }

    pub fn clock_at(self, instant: i64) -> Clock {
        let offset = self.offset_at(instant.div_euclid(SECOND));
        let time = instant.rem_euclid(DAY) + offset * SECOND;
        Clock { days: instant.div_euclid(DAY) + time.div_euclid(DAY), time: time.rem_euclid(DAY), offset }
    }

    /// A time that is skipped or comes twice takes the offset from before the change.
    pub fn instant_of(self, clock: Clock) -> i128 {
        Clock { offset: self.offset(self.change_before(self.folded(clock.second()))), ..clock }.as_instant()
    }

    /// The same, but that the clock keeps its own offset if that is right for it.
    pub fn instant_near(self, clock: Clock) -> i128 {
        if self.offset_at(clock.second() - clock.offset) == clock.offset {
            clock.as_instant()
        } else {
            self.instant_of(clock)
        }
    }

    /// Where midnight is skipped, the day starts with the change.
    pub fn start_of_day(self, days: i64) -> i128 {
        let local = self.folded(days * DAY_SECONDS);
        let change = self.change_before(local);
        let next = self.0.get(change + 1).map_or(i64::MAX, |next| next >> OFFSET_BITS);
        i128::from(days * DAY_SECONDS + next.min(local - self.offset(change)) - local) * i128::from(SECOND)
    }

    fn start(self, change: usize) -> i64 {
        self.0[change] >> OFFSET_BITS
    }

    fn offset(self, change: usize) -> i64 {
        (self.0[change] & (2 * OFFSET_BIAS - 1)) - OFFSET_BIAS
    }

    /// The second within the table that has the same rules: a later one moves back by whole cycles of 400 years.
    fn folded(self, second: i64) -> i64 {
        second.min(self.start(0) + (second - self.start(0)).rem_euclid(CYCLE_SECONDS))
    }

    fn change_at(self, second: i64) -> usize {
        self.0[1..].partition_point(|change| change >> OFFSET_BITS <= second)
    }

    fn offset_at(self, second: i64) -> i64 {
        self.offset(self.change_at(self.folded(second)))
    }

    /// The last change that is wholly over when the clocks show a second.
    fn change_before(self, local: i64) -> usize {
        let is_over = |&change: &usize| self.start(change) + self.offset(change - 1).max(self.offset(change)) <= local;
        (1..=self.change_at(local + OFFSET_BIAS)).rfind(is_over).unwrap_or(0)
    }
}
