//! The text of expressions, and the spellings that reading and writing it share.

mod constants;
mod display;
mod iso8601;
mod parse;
mod tokens;

use super::tree::{Arithmetic, Comparison};
use crate::Overflow;

/// A column with one of these names must be written in backquotes.
const KEYWORDS: [&str; 16] = [
    "and", "as", "between", "case", "cast", "else", "end", "false", "in", "is", "not", "null", "or", "then", "true",
    "when",
];

/// The first spelling of each is the one that is written.
const COMPARISONS: [(&str, Comparison); 8] = [
    ("=", Comparison::Equal),
    ("==", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];

const PRODUCTS: [(&str, Arithmetic); 3] =
    [("*", Arithmetic::Multiply), ("/", Arithmetic::Divide), ("%", Arithmetic::Remainder)];

/// A cast in each mode.
const CASTS: [(&str, Overflow); 3] =
    [("cast", Overflow::Raise), ("wrapping_cast", Overflow::Wrap), ("try_cast", Overflow::Null)];

fn is_keyword(word: &str) -> bool {
    KEYWORDS.iter().any(|keyword| word.eq_ignore_ascii_case(keyword))
}

/// What a name stands for in a table, in any case.
fn meaning_in<T: Copy>(names: &[(&str, T)], name: &str) -> Option<T> {
    names.iter().find(|(each, _)| each.eq_ignore_ascii_case(name)).map(|&(_, named)| named)
}

/// The first name that a table has for something.
fn name_in<T: PartialEq>(names: &[(&'static str, T)], named: T) -> &'static str {
    names.iter().find(|(_, each)| *each == named).expect("whatever can be built has a name").0
}
