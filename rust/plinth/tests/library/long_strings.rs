//! Strings that kernels cross in strides, at every alignment, where all depends on one byte.

use arrow_array::{Array, RecordBatch, StringArray};
use plinth::Reduction::{Max, Min};
use plinth::{Batch, GroupBy, Scalar, SortKey, Stream, col};

use crate::support::*;

const LENGTH: usize = 421;

/// Its bytes differ from their neighbours, so that a stride which slips does not pass unseen.
fn plain() -> String {
    (0..LENGTH).map(|at| char::from(b'b' + (at % 23) as u8)).collect()
}

/// That string with one byte lower or higher, at each place in turn, and then at each again.
fn marked() -> Vec<String> {
    let mark = |row: usize| {
        let (mut text, at) = (plain(), row % LENGTH);
        text.replace_range(at..=at, ["a", "z"][at % 2]);
        text
    };
    (0..2 * LENGTH).map(mark).collect()
}

fn rows(stream: &Stream) -> Batch {
    let (marked, plain) = (StringArray::from(marked()), StringArray::from(vec![plain(); 2 * LENGTH + 3]));
    let rows: RecordBatch = table([("marked", &marked), ("plain", &plain.slice(3, marked.len()))]);
    on_device(stream, &rows)
}

fn grouped(stream: &Stream, query: GroupBy, rows: &Batch) -> Vec<String> {
    let mut groups = stream.group_by(&query, rows.schema()).unwrap();
    groups.add(rows).unwrap();
    sorted_lines(stream, &[groups.result().unwrap()])
}

#[test]
fn comparisons_and_searches_find_the_one_byte() {
    let below_constant = format!("marked < '{}'", plain());
    let checks = [
        ("marked < plain", (|text| *text < *plain()) as fn(&str) -> bool),
        (below_constant.as_str(), |text| *text < *plain()),
        ("marked = concat(marked, '')", |_| true),
        ("contains(marked, 'z')", |text| text.contains('z')),
        ("contains(marked, 'ad')", |text| text.contains("ad")),
        ("marked like '%zd_f%'", |text| text.contains("zdef")),
    ];
    for (stream, (text, holds)) in streams().flat_map(|stream| checks.map(|check| (stream.clone(), check))) {
        let found = stream.evaluate(&rows(&stream), &text.parse().unwrap()).unwrap();
        let wanted = Vec::from_iter(marked().iter().map(|text| holds(text).to_string()));
        assert!(wanted.contains(&true.to_string()), "{text}");
        assert_eq!(lines_of(&stream, &[Batch::from_columns([("", found)]).unwrap()]), wanted, "{text}");
    }
}

#[test]
fn groups_extremes_and_sorts_depend_on_the_one_byte() {
    let mut sorted = Vec::from_iter(marked().iter().map(|text| format!("'{text}'")));
    sorted.sort();
    for stream in streams() {
        let rows = rows(&stream);
        let pairs = Vec::from_iter(sorted.iter().step_by(2).map(|text| format!("{text} 2")));
        assert_eq!(grouped(&stream, GroupBy::new().key("marked", col("marked")).count_rows("rows"), &rows), pairs);

        let late = rows.slice(200..LENGTH as u64).unwrap();
        let extremes = GroupBy::new().aggregate("min", Min, col("marked")).aggregate("max", Max, col("marked"));
        assert_eq!(grouped(&stream, extremes, &late), [format!("'{}' '{}'", marked()[200], marked()[201])]);

        let alone = Batch::from_columns([("marked", rows.columns()[0].clone())]).unwrap();
        let found = stream.sort(&alone, &[SortKey::ascending(col("marked"))]).unwrap();
        assert_eq!(lines_of(&stream, &[found]), sorted);
    }
}

#[test]
fn a_long_key_is_the_same_among_long_ones_as_among_short_ones() {
    let keys =
        StringArray::from_iter_values((0..256).map(|row| if row < 128 || row == 200 { plain() } else { "a".into() }));
    for stream in streams() {
        let rows = on_device(&stream, &table([("key", &keys)]));
        let found = grouped(&stream, GroupBy::new().key("key", col("key")).count_rows("rows"), &rows);
        assert_eq!(found, ["'a' 127".into(), format!("'{}' 129", plain())]);
    }
}

#[test]
fn a_warp_finds_the_extremes_of_strings_that_take_it_many_steps() {
    let long = plain().repeat(50);
    let marked = |at: usize, mark| format!("{}{mark}{}", &long[..at], &long[at + 1..]);
    for (stream, at) in streams().flat_map(|stream| [0, 2047, 2048, 9000, 21_040].map(|at| (stream.clone(), at))) {
        let (least, greatest) = (marked(at, 'a'), marked(at + 1, 'z'));
        let mut strings = vec![long.clone(); 70];
        (strings[3], strings[40], strings[66]) = (marked(at + 1, 'a'), least.clone(), greatest.clone());
        let rows = on_device(&stream, &table([("", &StringArray::from(strings))]));
        let found = stream.reduce(&rows.columns()[0], &[Min, Max]).unwrap().wait().unwrap();
        assert!(found == [least, greatest].map(|text| Scalar::Bytes(text.into())), "{at}");
    }
}
