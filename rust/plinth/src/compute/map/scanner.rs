//! Reading the text of numbers and times, on the CPU.

use super::abi::EXPONENT_DIGITS;

/// What is left of some text.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a>(pub &'a [u8]);

/// ```text
/// numeral = (digits ["." [digits]] | "." digits) [("e" | "E") [sign] digits]
/// ```
pub(super) struct Numeral<'a> {
    /// From the first that is not 0, and perhaps with the point among them.
    pub text: &'a [u8],
    /// Its value is that of "0." and the digits, times ten to this power.
    pub power: i64,
}

impl<'a> Scanner<'a> {
    /// Without the spaces and control characters around it. Java's numbers do not count DEL among those.
    pub fn trimmed(text: &'a [u8], trims_del: bool) -> Self {
        let counts = |byte: &u8| *byte > b' ' && !(trims_del && *byte == 0x7f);
        Self(
            text.iter()
                .position(counts)
                .zip(text.iter().rposition(counts))
                .map_or(&[], |(first, last)| &text[first..=last]),
        )
    }

    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    pub fn accept(&mut self, wanted: u8) -> bool {
        self.0.strip_prefix(&[wanted]).map(|rest| self.0 = rest).is_some()
    }

    /// The same for some letters, in either case.
    pub fn accept_word(&mut self, word: &str) -> bool {
        let parts =
            self.0.split_at_checked(word.len()).filter(|(first, _)| first.eq_ignore_ascii_case(word.as_bytes()));
        parts.map(|(_, rest)| self.0 = rest).is_some()
    }

    pub fn is_one_of(self, words: &[&str]) -> bool {
        words.iter().any(|word| self.0.eq_ignore_ascii_case(word.as_bytes()))
    }

    /// Reads any sign, as 1 or -1.
    pub fn sign(&mut self) -> i64 {
        if !self.accept(b'+') && self.accept(b'-') { -1 } else { 1 }
    }

    pub fn digits(&mut self, most: usize) -> &'a [u8] {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.iter().take(most).take_while(|it| it.is_ascii_digit()).count());
        digits
    }

    /// The value of up to `most` digits, unless there are fewer than `least`.
    pub fn number(&mut self, least: usize, most: usize) -> Option<i64> {
        Some(self.digits(most)).filter(|digits| digits.len() >= least).and_then(value_of).map(|value| value as i64)
    }

    pub fn numeral(&mut self) -> Option<Numeral<'a>> {
        let (start, whole) = (self.0, self.digits(usize::MAX).len());
        let fraction = if self.accept(b'.') { self.digits(usize::MAX).len() } else { 0 };
        let all = &start[..start.len() - self.0.len()];
        let (zeros, text) = all.split_at(all.iter().take_while(|byte| matches!(byte, b'0' | b'.')).count());
        let exponent = if self.accept_word("e") { self.sign() * self.number(1, EXPONENT_DIGITS as usize)? } else { 0 };
        let power = whole as i64 - zeros.iter().filter(|byte| **byte == b'0').count() as i64 + exponent;
        (whole + fraction > 0).then_some(Numeral { text, power })
    }
}

impl Numeral<'_> {
    pub fn digits(&self) -> impl Iterator<Item = &u8> {
        self.text.iter().filter(|byte| **byte != b'.')
    }
}

pub(super) fn value_of<'a>(digits: impl IntoIterator<Item = &'a u8>) -> Option<i128> {
    digits.into_iter().try_fold(0i128, |value, digit| value.checked_mul(10)?.checked_add((digit - b'0').into()))
}
