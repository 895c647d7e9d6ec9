//! Upper, lower and title case, by Unicode's full mappings. Both back ends read them from a table of words:
//!
//! ```text
//! ranges    their number, and then for each its first character << 2 | the LetterKind of them all
//! entries   a character, its upper or title case, and its lower case, each padded with zeros. The first is all zeros.
//! ```

use std::collections::HashSet;
use std::sync::LazyLock;

use super::abi::{LETTER_WORDS, LONGEST_MAPPING, LetterKind, TextOp};
use super::cpu::{Out, Value};

const SIGMA: char = 'Σ';
const FINAL_SIGMA: char = 'ς';

/// Later planes have no letters with cases.
fn all_characters() -> impl Iterator<Item = char> {
    ('\0'..='\u{1ffff}').chain(['\u{20000}']).chain('\u{e0000}'..='\u{e01ff}')
}

/// Rust shows these properties only by what it makes of a sigma.
static RANGES: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let ends_word =
        |before: &[char]| String::from_iter(before.iter().chain([&SIGMA])).to_lowercase().ends_with(FINAL_SIGMA);
    let kind_of = |character| match ends_word(&['A', character]) {
        false => LetterKind::Other,
        true if ends_word(&[character]) => LetterKind::Cased,
        true => LetterKind::Ignorable,
    };
    let mut ranges = Vec::from_iter(all_characters().map(|it| u32::from(it) << 2 | kind_of(it) as u32));
    ranges.dedup_by_key(|range| *range & 3);
    ranges
});

static WITH_CASES: LazyLock<Vec<char>> = LazyLock::new(|| {
    let changes = |it: &char| !it.is_ascii() && (it.to_uppercase().ne([*it]) || it.to_lowercase().ne([*it]));
    all_characters().filter(changes).collect()
});

/// The table for a function. Beyond ASCII, it changes `only` some characters if those are given.
pub(crate) fn table(op: TextOp, only: Option<&str>) -> Vec<u32> {
    let only = only.map(|only| HashSet::<_>::from_iter(only.chars()));
    let ranges = if op == TextOp::Upper { &[0][..] } else { &RANGES };
    let mut table = [&[ranges.len() as u32], ranges, &[0; LETTER_WORDS as usize]].concat();
    for &character in WITH_CASES.iter().filter(|it| only.as_ref().is_none_or(|only| only.contains(it))) {
        let capital = if op == TextOp::InitCap { title_case(character) } else { character.to_uppercase().collect() };
        table.push(character.into());
        for mapping in [capital, character.to_lowercase().collect()] {
            table.extend(mapping.chars().map(u32::from).chain([0; 2]).take(LONGEST_MAPPING as usize));
        }
    }
    table
}

/// Rust has no title case. It is the upper case of a ligature's first letter, but for these scripts.
fn title_case(character: char) -> String {
    let upper = String::from_iter(character.to_uppercase());
    match character {
        '\u{1c4}'..='\u{1c6}' => '\u{1c5}'.into(),
        '\u{1c7}'..='\u{1c9}' => '\u{1c8}'.into(),
        '\u{1ca}'..='\u{1cc}' => '\u{1cb}'.into(),
        '\u{1f1}'..='\u{1f3}' => '\u{1f2}'.into(),
        // Georgian has no capitals at the start of a word.
        '\u{10d0}'..='\u{10ff}' => character.into(),
        // A Greek iota stays under its letter.
        '\u{1f80}'..='\u{1faf}' => char::from_u32(u32::from(character) | 8).into_iter().collect(),
        '\u{1fb3}' | '\u{1fbc}' => '\u{1fbc}'.into(),
        '\u{1fc3}' | '\u{1fcc}' => '\u{1fcc}'.into(),
        '\u{1ff3}' | '\u{1ffc}' => '\u{1ffc}'.into(),
        _ if upper.chars().count() > 1 && upper.ends_with('\u{399}') => upper.replace('\u{399}', "\u{345}"),
        _ => {
            let first = upper.char_indices().find(|(_, it)| it.is_uppercase());
            let (capital, rest) = upper.split_at(first.map_or(upper.len(), |(at, first)| at + first.len_utf8()));
            capital.to_owned() + &rest.to_lowercase()
        }
    }
}

pub(super) fn change_case(op: TextOp, text: &str, table: &[u32], out: &mut Out) -> Value {
    let (ranges, entries) = table[1..].split_at(table[0] as usize);
    let entries = entries.as_chunks::<{ LETTER_WORDS as usize }>().0;
    let first_is_cased = |characters: &mut dyn Iterator<Item = char>| {
        let kinds = characters.map(|it| ranges[ranges.partition_point(|range| range >> 2 <= it.into()) - 1] & 3);
        kinds.into_iter().find(|kind| *kind != LetterKind::Ignorable as u32) == Some(LetterKind::Cased as u32)
    };
    for (at, character) in text.char_indices() {
        let is_lower = op == TextOp::Lower || op == TextOp::InitCap && at > 0 && !text[..at].ends_with(' ');
        let ends_word =
            || first_is_cased(&mut text[..at].chars().rev()) && !first_is_cased(&mut text[at..].chars().skip(1));
        if character.is_ascii() {
            out.character(if is_lower { character.to_ascii_lowercase() } else { character.to_ascii_uppercase() });
        } else if is_lower && character == SIGMA && ends_word() {
            out.character(FINAL_SIGMA);
        } else if let Ok(entry) = entries.binary_search_by_key(&character.into(), |entry| entry[0]) {
            let mapping = entries[entry][1..].chunks(LONGEST_MAPPING as usize).nth(is_lower.into()).unwrap_or_default();
            mapping
                .iter()
                .filter(|it| **it != 0)
                .flat_map(|it| char::from_u32(*it))
                .for_each(|it| _ = out.character(it));
        } else {
            out.character(character);
        }
    }
    Value::Written
}
