//! Functions of strings, on the CPU. Spark counts characters by their first bytes, and a byte that starts none counts
//! as one.

use std::borrow::Cow;
use std::iter;

use memchr::memmem;

use super::abi::TextOp;
use super::cpu::{Cell, Out, Row, Value};
use super::letters;

const LONGEST: i64 = i32::MAX as i64;

pub(super) fn compute(op: TextOp, row: Row<'_>, out: &mut Out) -> Value {
    match op {
        TextOp::Length => Value::Bits(characters(row.bytes(0)).count() as i128),
        TextOp::OctetLength => Value::Bits(row.bytes(0).len() as i128),
        TextOp::Locate => Value::Bits(locate(row.bytes(0), row.bytes(1), row.integer_or(2, 1)) as i128),
        TextOp::Ascii => {
            let first = String::from_utf8_lossy(first_characters(row.bytes(0), 1));
            Value::Bits(first.chars().next().map_or(0, u32::from).into())
        }
        TextOp::Chr if row.integer(0) < 0 => Value::Written,
        TextOp::Chr => out.character((row.integer(0) as u8).into()),
        TextOp::Substring | TextOp::SubBytes => out.add(substring(row, op == TextOp::SubBytes)),
        TextOp::SubstringIndex => out.add(substring_index(row.bytes(0), row.bytes(1), row.integer(2))),
        TextOp::Trim | TextOp::TrimLeft | TextOp::TrimRight => {
            out.add(trim(row, op != TextOp::TrimRight, op != TextOp::TrimLeft))
        }
        TextOp::Choose | TextOp::ConcatWith if !row.cell(0).is_valid() => Value::Null,
        TextOp::Choose => match row.cell(1 + row.integer(0) as usize) {
            chosen if chosen.is_valid() => out.add(chosen.bytes()),
            _ => Value::Null,
        },
        TextOp::Concat => join(row.cells(0), &[], None, out),
        TextOp::ConcatWith => join(row.cells(1), row.bytes(0), None, out),
        TextOp::JoinList => join(row.elements(), row.bytes(1), (row.count() > 2).then(|| row.bytes(2)), out),
        TextOp::PadLeft | TextOp::PadRight => pad(row, op == TextOp::PadLeft, out),
        TextOp::Replace => replace(row.bytes(0), row.bytes(1), row.bytes(2), out),
        TextOp::Translate => translate([0, 1, 2].map(|place| decode_as_java(row.bytes(place))), out),
        TextOp::Repeat if row.integer(1).saturating_mul(row.bytes(0).len() as i64) > LONGEST => Value::Failure,
        TextOp::Repeat => out.repeat(row.bytes(0), row.integer(1).max(0) as usize),
        TextOp::Reverse => {
            Vec::from_iter(characters(row.bytes(0))).iter().rfold(Value::Written, |_, character| out.add(character))
        }
        TextOp::MakeValid => out.add(String::from_utf8_lossy(row.bytes(0)).as_bytes()),
        TextOp::DecodeAsJava => out.add(decode_as_java(row.bytes(0)).as_bytes()),
        TextOp::LikePattern => {
            let escape = String::from_utf8_lossy(row.bytes(1)).chars().next();
            like_pattern(&decode_as_java(row.bytes(0)), escape, out).unwrap_or(Value::Failure)
        }
        TextOp::Characters => split_characters(row.bytes(0), row.integer(1), out),
        TextOp::Upper | TextOp::Lower | TextOp::InitCap => {
            letters::change_case(op, &String::from_utf8_lossy(row.bytes(0)), row.table(1), out)
        }
    }
}

fn characters(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    iter::from_fn(move || {
        let size = match text.first()? {
            0xc2..=0xdf => 2,
            0xe0..=0xef => 3,
            0xf0..=0xf4 => 4,
            _ => 1,
        };
        text.split_off(..size.min(text.len()))
    })
}

fn first_characters(text: &[u8], count: i64) -> &[u8] {
    &text[..characters(text).take(count.max(0) as usize).map(<[u8]>::len).sum()]
}

/// Unlike Rust, Java replaces the bytes of a surrogate with a single character.
fn decode_as_java(text: &[u8]) -> Cow<'_, str> {
    if let Ok(valid) = str::from_utf8(text) {
        return valid.into();
    }
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some(chunk) = rest.utf8_chunks().next() {
        decoded.extend([chunk.valid(), if chunk.invalid().is_empty() { "" } else { "\u{fffd}" }]);
        rest = match &rest[chunk.valid().len()..] {
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, after @ ..] | [0xed, 0xa0..=0xbf, after @ ..] => after,
            invalid => &invalid[chunk.invalid().len()..],
        };
    }
    decoded.into()
}

fn substring(row: Row<'_>, of_bytes: bool) -> &[u8] {
    let (text, position) = (row.bytes(0), row.integer(1));
    let length = || if of_bytes { text.len() } else { characters(text).count() } as i64;
    let first = if position < 0 { length() + position } else { (position - 1).max(0) };
    let [start, end] = [first, first + row.integer_or(2, LONGEST).max(0)].map(|count| match of_bytes {
        true => count.clamp(0, text.len() as i64) as usize,
        false => first_characters(text, count).len(),
    });
    &text[start..end]
}

/// Delimiters may overlap.
fn substring_index<'a>(text: &'a [u8], delimiter: &[u8], count: i64) -> &'a [u8] {
    if delimiter.is_empty() || count == 0 {
        return &[];
    }
    let mut found = text.windows(delimiter.len()).enumerate().filter(|(_, window)| *window == delimiter);
    match count.unsigned_abs() as usize - 1 {
        skipped if count > 0 => found.nth(skipped).map_or(text, |(at, _)| &text[..at]),
        skipped => found.nth_back(skipped).map_or(text, |(at, _)| &text[at + delimiter.len()..]),
    }
}

/// Without a second argument, it takes off spaces.
fn trim(row: Row<'_>, trims_left: bool, trims_right: bool) -> &[u8] {
    let text = row.bytes(0);
    let pieces = if row.count() == 1 { Vec::from_iter(text.chunks(1)) } else { characters(text).collect() };
    let trimmed = if row.count() == 1 { b" " } else { row.bytes(1) };
    let is_trimmed = |piece: &&&[u8]| memmem::find(trimmed, piece).is_some();
    let start: usize = pieces.iter().take_while(|piece| trims_left && is_trimmed(piece)).map(|piece| piece.len()).sum();
    let cut: usize = pieces.iter().rev().take_while(|piece| trims_right && is_trimmed(piece)).map(|it| it.len()).sum();
    &text[start..start.max(text.len() - cut)]
}

fn locate(sought: &[u8], text: &[u8], from: i64) -> usize {
    if from < 1 || sought.is_empty() {
        return (from >= 1).into();
    }
    let rests = characters(text).scan(text, |rest, character| Some(std::mem::replace(rest, &rest[character.len()..])));
    (1..).zip(rests).skip(from as usize - 1).find(|(_, rest)| rest.starts_with(sought)).map_or(0, |(place, _)| place)
}

fn join<'a>(
    cells: impl Iterator<Item = Cell<'a>>,
    separator: &[u8],
    for_null: Option<&'a [u8]>,
    out: &mut Out,
) -> Value {
    for (place, text) in cells.filter_map(|it| if it.is_valid() { Some(it.bytes()) } else { for_null }).enumerate() {
        out.repeat(separator, place.min(1));
        out.add(text);
    }
    Value::Written
}

fn pad(row: Row<'_>, is_left: bool, out: &mut Out) -> Value {
    let (text, length, filler) = (row.bytes(0), row.integer(1), row.bytes(2));
    let (missing, each) = (length - characters(text).count() as i64, characters(filler).count() as i64);
    if missing <= 0 || each == 0 {
        return out.add(first_characters(text, length));
    }
    out.repeat(text, (!is_left).into());
    out.repeat(filler, (missing / each) as usize);
    out.add(first_characters(filler, missing % each));
    out.repeat(text, is_left.into())
}

fn replace(text: &[u8], sought: &[u8], other: &[u8], out: &mut Out) -> Value {
    let mut done = 0;
    for found in memmem::find_iter(text, sought).take_while(|_| !sought.is_empty()) {
        out.add(&text[done..found]);
        out.add(other);
        done = found + sought.len();
    }
    out.add(&text[done..])
}

/// The first of equal characters in `from` counts.
fn translate([text, from, to]: [Cow<'_, str>; 3], out: &mut Out) -> Value {
    let translated = text.chars().filter_map(|character| match from.chars().position(|each| each == character) {
        Some(place) => to.chars().nth(place).filter(|other| *other != '\0'),
        None => Some(character),
    });
    translated.fold(Value::Written, |_, character| out.character(character))
}

fn like_pattern(pattern: &str, escape: Option<char>, out: &mut Out) -> Option<Value> {
    let mut symbols = pattern.chars();
    while let Some(first) = symbols.next() {
        let is_escaped = Some(first) == escape;
        let symbol = if is_escaped { symbols.next().filter(|next| ['%', '_', first].contains(next))? } else { first };
        out.repeat(b"\\", (symbol == '\\' || is_escaped && matches!(symbol, '%' | '_')).into());
        out.character(symbol);
    }
    Some(Value::Written)
}

fn split_characters(mut text: &[u8], limit: i64, out: &mut Out) -> Value {
    for count in 1.. {
        let item = if count == limit { text } else { first_characters(text, 1) };
        out.add(item);
        out.end_item();
        text = &text[item.len()..];
        if text.is_empty() {
            break;
        }
    }
    Value::Written
}
