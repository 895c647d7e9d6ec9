//! Spark's patterns for dates and times, such as `yyyy-MM-dd'T'HH:mm`.
//!
//! Both back ends take one as pairs of bytes: a letter and how often it comes, or 0 and a byte that stands for itself.

use crate::Result;
use crate::error::error;

/// Each letter, with how often it may come to format, and to parse.
const LETTERS: [(&str, &[u8], &[u8]); 14] = [
    ("y", &[1, 2, 3, 4, 5, 6], &[2, 4]),
    ("Qq", &[1, 2], &[]),
    ("ML", &[1, 2, 3, 4], &[1, 2, 3, 4]),
    ("d", &[1, 2], &[1, 2]),
    ("D", &[1, 2, 3], &[]),
    ("E", &[1, 2, 3, 4], &[]),
    ("a", &[1], &[1]),
    ("H", &[1, 2], &[1, 2]),
    ("h", &[1, 2], &[1, 2]),
    ("m", &[1, 2], &[1, 2]),
    ("s", &[1, 2], &[1, 2]),
    ("S", &[1, 2, 3, 4, 5, 6, 7, 8, 9], &[1, 2, 3, 4, 5, 6, 7, 8, 9]),
    ("X", &[1, 2, 3], &[2, 3]),
    ("Z", &[1, 2, 3], &[1, 2, 3]),
];

pub(crate) fn compile(pattern: &str, parses: bool) -> Result<Vec<[u8; 2]>> {
    let steps = steps_of(pattern, parses).filter(|steps| !parses || is_plain_to_parse(steps));
    steps.ok_or_else(|| {
        error!(Unsupported, "times cannot be {} by {pattern:?}", if parses { "parsed" } else { "formatted" })
    })
}

fn steps_of(pattern: &str, parses: bool) -> Option<Vec<[u8; 2]>> {
    if pattern.is_empty() || pattern.contains("''") || pattern.matches('\'').count() % 2 == 1 {
        return None;
    }
    let mut steps = Vec::new();
    for (place, part) in pattern.split('\'').enumerate() {
        for run in part.as_bytes().chunk_by(|a, b| a == b) {
            if place % 2 == 1 || !(run[0].is_ascii_alphabetic() || b"[]{}#".contains(&run[0])) {
                steps.extend(run.iter().map(|byte| [0, *byte]));
                continue;
            }
            let (letters, to_format, to_parse) =
                LETTERS.iter().find(|(letters, ..)| letters.contains(char::from(run[0])))?;
            let count =
                if parses { to_parse } else { to_format }.iter().find(|count| usize::from(**count) == run.len())?;
            steps.push([letters.as_bytes()[0], *count]);
        }
    }
    Some(steps)
}

/// Whether no field comes twice, and the digits of each end where Java's would.
fn is_plain_to_parse(steps: &[[u8; 2]]) -> bool {
    let count = |letters: &[u8]| steps.iter().filter(|[letter, _]| letters.contains(letter)).count();
    let has_digits = |&[letter, count]: &[u8; 2]| b"ydHhmsS".contains(&letter) || letter == b'M' && count <= 2;
    let is_fixed = |step: &[u8; 2]| step[0] != b'S' && step[1] > 1;
    let are_apart = |pair: &[[u8; 2]]| match pair {
        [first, [0, byte]] => !byte.is_ascii_digit() || !has_digits(first),
        _ => !pair.iter().all(has_digits) || pair.iter().all(is_fixed),
    };
    let fields: [&[u8]; 9] = [b"y", b"M", b"d", b"Hh", b"Ha", b"m", b"s", b"S", b"XZ"];
    fields.iter().all(|letters| count(letters) <= 1) && count(b"h") == count(b"a") && steps.windows(2).all(are_apart)
}
