//! Joins, against nested loops on the host. `tests/python/test_relational.py` compares them with DuckDB.

use std::thread;

use arrow_array::{BinaryArray, Float64Array};
use plinth::JoinKind::{self, Anti, Existence, FullOuter, Inner, LeftOuter, NullAwareAnti, RightOuter, Semi};
use plinth::{Batch, Column, DataType, Device, DeviceChoice, Input, Join, Plan, Stream, col};
use rand::prelude::*;

use crate::rows::{Maker, Row, records_of, rows_of};
use crate::support::*;

const KINDS: [JoinKind; 8] = [Inner, LeftOuter, RightOuter, FullOuter, Semi, Anti, NullAwareAnti, Existence];

/// What a join gives, given each left row's matches. A row is each side's number, or a left one and a flag.
fn outcome(kind: JoinKind, matches: &[Vec<i64>], right_rows: i64) -> Vec<(Option<i64>, Option<i64>)> {
    let (lefts, mut is_matched) = ((0..).zip(matches), vec![false; right_rows as usize]);
    matches.iter().flatten().for_each(|&right| is_matched[right as usize] = true);
    let pairs = lefts.clone().flat_map(|(left, rights)| rights.iter().map(move |&right| (Some(left), Some(right))));
    let alone = |is_wanted: bool| {
        lefts.clone().filter(move |(_, it)| it.is_empty() != is_wanted).map(|(left, _)| (Some(left), None))
    };
    let rights = (0..right_rows).filter(|&right| !is_matched[right as usize]).map(|right| (None, Some(right)));
    let mut rows: Vec<_> = match kind {
        Inner => pairs.collect(),
        LeftOuter => pairs.chain(alone(false)).collect(),
        RightOuter => pairs.chain(rights).collect(),
        FullOuter => pairs.chain(alone(false)).chain(rights).collect(),
        Semi => alone(true).collect(),
        Existence => lefts.clone().map(|(left, rights)| (Some(left), Some((!rights.is_empty()).into()))).collect(),
        _ => alone(false).collect(),
    };
    rows.sort_unstable();
    rows
}

/// The same from a batch that has the sides' numbers as `l` and `r`.
fn numbers_in(stream: &Stream, batch: &Batch) -> impl Iterator<Item = (Option<i64>, Option<i64>)> + use<> {
    let number = |row| match row {
        Row::Bytes(bytes) => Some(i64::from_le_bytes(bytes.try_into().unwrap())),
        Row::Bit(flag) => Some(flag.into()),
        _ => None,
    };
    let rights = batch
        .column("r")
        .or(batch.column("exists"))
        .map_or(vec![Row::Null; batch.rows() as usize], |it| rows_of(stream, it));
    rows_of(stream, batch.column("l").unwrap()).into_iter().map(number).zip(rights.into_iter().map(number))
}

fn numbers_of(stream: &Stream, batches: &[Batch]) -> Vec<(Option<i64>, Option<i64>)> {
    let mut rows = Vec::from_iter(batches.iter().flat_map(|batch| numbers_in(stream, batch)));
    rows.sort_unstable();
    rows
}

fn side(stream: &Stream, name: &str, rows: u64, columns: impl IntoIterator<Item = Column>) -> Batch {
    let others = columns.into_iter().enumerate().map(|(place, column)| (format!("{name}{place}"), column));
    Batch::from_columns([(name.to_owned(), longs(stream, 0..rows as i64))].into_iter().chain(others)).unwrap()
}

fn run_join(stream: &Stream, join: &Join, left: &[Batch], right: &[Batch]) -> Vec<Batch> {
    let plan = Plan::input(left[0].schema()).join(&Plan::input(right[0].schema()), join).unwrap();
    run_plan(stream, &plan, &[left, right]).unwrap()
}

#[test]
fn random_joins_give_what_nested_loops_do() {
    for (stream, seed) in seeded_streams(0..if is_full_run() { 1600 } else { 240 }) {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let kind = KINDS[seed as usize % KINDS.len()];
        let [left_rows, right_rows] = [(); 2].map(|()| *[0, 1, 9, 40, 70, 70].choose(&mut maker.random).unwrap());
        let key_count = if kind == NullAwareAnti { 1 } else { *[0, 1, 1, 1, 2, 3].choose(&mut maker.random).unwrap() };
        let (mut lefts, mut rights, mut null_safe, mut join) = (Vec::new(), Vec::new(), Vec::new(), Join::new(kind));
        for place in 0..key_count {
            let (distinct, is_safe) = ([100, 6, 3][key_count - 1], kind != NullAwareAnti && maker.random.random());
            let (values, on) = (maker.key(distinct, 2), if is_safe { Join::on_null_safe } else { Join::on });
            lefts.push(maker.draw(&values, left_rows));
            rights.push(if distinct == 100 && maker.random.random() {
                values.slice(0..right_rows).unwrap()
            } else {
                maker.draw(&values, right_rows)
            });
            join = on(join, col(format!("l{place}")), col(format!("r{place}")));
            null_safe.push(is_safe);
        }
        let [has_condition, builds_left, is_small] =
            [(); 3].map(|()| kind != NullAwareAnti && maker.random.random_ratio(1, 3));
        join = if has_condition { join.condition("(l + r) % 5 = 0".parse().unwrap()) } else { join };
        join = if builds_left { join.build_left() } else { join };
        join = if is_small { join.batch_bytes(40_000) } else { join };
        let left = side(&stream, "l", left_rows, lefts.into_iter().chain([maker.column(left_rows, 1)]));
        let right = side(&stream, "r", right_rows, rights.into_iter().chain([maker.column(right_rows, 1)]));

        let [lefts, rights] = [&left, &right].map(|side| records_of(&stream, std::slice::from_ref(side)));
        let is_match = |l: usize, r: i64| {
            let are_equal = |((a, b), is_safe): ((&Row, &Row), &bool)| match kind {
                NullAwareAnti => a == b || *a == Row::Null || *b == Row::Null,
                _ => a == b && (*is_safe || *a != Row::Null),
            };
            (!has_condition || (l as i64 + r) % 5 == 0)
                && lefts[l][1..].iter().zip(&rights[r as usize][1..]).zip(&null_safe).all(are_equal)
        };
        let matches =
            Vec::from_iter((0..lefts.len()).map(|l| (0..right_rows as i64).filter(|&r| is_match(l, r)).collect()));
        let record = |(l, r): (Option<i64>, Option<i64>)| {
            let own = |all: &[Vec<Row>], row: Option<i64>| {
                row.map_or(vec![Row::Null; key_count + 2], |row| all[row as usize].clone())
            };
            match kind {
                Semi | Anti | NullAwareAnti => own(&lefts, l),
                Existence => [own(&lefts, l), vec![Row::Bit(r == Some(1))]].concat(),
                _ => [own(&lefts, l), own(&rights, r)].concat(),
            }
        };
        let mut wanted = Vec::from_iter(outcome(kind, &matches, right_rows as i64).into_iter().map(record));
        wanted.sort();

        let (built, probing) = if builds_left { (&left, &right) } else { (&right, &left) };
        let table = stream.join_table(&join, built, probing.schema()).unwrap();
        let mut by_hand =
            Vec::from_iter(maker.cut(probing).iter().flat_map(|it| drain(stream.probe(&table, it).unwrap()).unwrap()));
        by_hand.extend(drain(stream.finish_join(&table).unwrap()).unwrap());
        for batches in [by_hand, run_join(&stream, &join, &maker.cut(&left), &maker.cut(&right))] {
            let mut found = records_of(&stream, &batches);
            found.sort();
            assert!(
                found == wanted && batches.iter().all(|it| it.schema() == table.schema()),
                "{stream:?}, seed {seed}: {join:?}"
            );
        }
    }
}

#[test]
fn integers_of_any_spread_find_each_other() {
    let spreads: [fn(i64) -> i64; 4] = [
        |key| key,
        |key| key << 32,
        |key| key.wrapping_mul(0x1e37_79b9_7f4a_7c15),
        |key| [i64::MIN, i64::MAX, 0, -1][key as usize % 4] ^ (key / 4),
    ];
    for (stream, spread) in streams().flat_map(|stream| spreads.map(|spread| (stream.clone(), spread))) {
        for copies in [1, 3] {
            let left = side(&stream, "l", 5000, [longs(&stream, (0..5000).map(spread))]);
            let right = side(
                &stream,
                "r",
                1500 * copies,
                [longs(&stream, (0..1500 * copies as i64).map(|row| spread(row % 1500 * 3)))],
            );
            let found = run_join(&stream, &Join::new(Inner).on(col("l0"), col("r0")), &[left], &[right]);
            let wanted =
                (0..1500).flat_map(|key| (0..copies as i64).map(move |copy| (Some(3 * key), Some(key + 1500 * copy))));
            assert!(found.iter().flat_map(|batch| numbers_in(&stream, batch)).eq(wanted));
        }
    }
}

#[test]
fn nans_match_and_so_do_both_zeros() {
    for stream in streams() {
        let floats =
            |name, values: [f64; 3]| side(&stream, name, 3, [import(&stream, &Float64Array::from(values.to_vec()))]);
        let (left, right) = (floats("l", [f64::NAN, -0.0, 1.0]), floats("r", [0.0, -f64::NAN, -1.0]));
        let found = run_join(&stream, &Join::new(Inner).on(col("l0"), col("r0")), &[left], &[right]);
        assert_eq!(numbers_of(&stream, &found), [(Some(0), Some(1)), (Some(1), Some(0))]);
    }
}

#[test]
fn not_in_with_two_keys_drops_only_the_rows_that_might_be_there() {
    for stream in streams() {
        let keys = |values: [i64; 4], validity: u8| column(&stream, DataType::Int64, &values, Some(&[validity]));
        let left = side(&stream, "l", 4, [keys([1, 2, 0, 0], 0b0011), keys([5, 6, 7, 8], 0b1111)]);
        let right = side(&stream, "r", 4, [keys([1, 1, 3, 3], 0b1111), keys([5, 5, 7, 7], 0b1111)]);
        let join = Join::new(NullAwareAnti).on(col("l0"), col("r0")).on(col("l1"), col("r1"));
        assert_eq!(
            numbers_of(&stream, &run_join(&stream, &join, &[left], &[right])),
            [(Some(1), None), (Some(3), None)]
        );
    }
}

#[test]
fn batches_are_bounded_where_one_long_string_matches_thousands() {
    const MOST: u64 = 100_000;
    for stream in streams() {
        let texts = BinaryArray::from_iter_values((0..500).map(|row| vec![1; if row == 7 { 2000 } else { 0 }]));
        let left = side(&stream, "l", 500, [longs(&stream, 0..500), import(&stream, &texts)]);
        let right = side(&stream, "r", 3000, [longs(&stream, [7; 3000])]);
        let join = Join::new(Inner).on(col("l0"), col("r0")).columns(["r", "l1"]).batch_bytes(MOST);
        let found = run_join(&stream, &join, &[left], &[right]);
        assert!(found.iter().all(|batch| batch.bytes() <= 2 * MOST));
        assert!(found.iter().flat_map(|batch| longs_of(&stream, &batch.columns()[0])).eq(0..3000));
    }
}

#[test]
fn threads_share_a_table_and_its_marks() {
    for stream in streams() {
        let (left, right) = (side(&stream, "l", 800, []), side(&stream, "r", 1000, []));
        let table = stream.join_table(&Join::new(RightOuter).on(col("l"), col("r")), &right, left.schema()).unwrap();
        thread::scope(|scope| {
            for first in (0..800).step_by(100) {
                let (own, table, rows) =
                    (stream.device().new_stream().unwrap(), &table, left.slice(first..first + 100).unwrap());
                scope.spawn(move || assert_eq!(drain(own.probe(table, &rows).unwrap()).unwrap()[0].rows(), 100));
            }
        });
        let unmatched = numbers_of(&stream, &drain(stream.finish_join(&table).unwrap()).unwrap());
        assert!(unmatched.into_iter().eq((800..1000).map(|row| (None, Some(row)))));
    }
}

/// Each side has four times the limit. Half of the right rows have the key -1, and so do two left ones. The others'
/// keys are distinct, and overlap by half.
fn join_out_of_core(
    choice: DeviceChoice,
    limit: u64,
    kind: JoinKind,
    change: fn(Join) -> Join,
    holds: fn(i64, i64) -> bool,
) {
    let stream = open(Device::builder().choice(choice).memory_limit(limit));
    let (rows, each) = ((4 * limit / 256) as i64, limit as i64 / 4096);
    let batches = |name: &'static str, key_of: fn(i64) -> i64| {
        let host = cpu();
        (0..rows).step_by(each as usize).map(move |first| {
            let (own, filler) = (first..first + each, BinaryArray::from_iter_values(vec![[7; 236]; each as usize]));
            let columns = [longs(&host, own.clone()), longs(&host, own.map(key_of)), import(&host, &filler)];
            Batch::from_columns(["", "0", "1"].map(|end| format!("{name}{end}")).into_iter().zip(columns))
        })
    };
    let sides = || {
        [
            batches("l", |row| if row < 2 { -1 } else { row / 2 * 4 + row % 2 }),
            batches("r", |row| if row % 2 == 0 { -1 } else { row }),
        ]
    };
    let [left, right] = sides().map(|mut batches| Plan::input(batches.next().unwrap().unwrap().schema()));
    let plan = left.join(&right, &change(Join::new(kind).on(col("l0"), col("r0")))).unwrap();
    let (mut execution, mut found) = (stream.execute(&plan, sides().map(Input::batches)).unwrap(), Vec::new());
    while let Some(batch) = execution.next_batch().unwrap() {
        found.extend(numbers_in(&stream, &batch));
    }
    found.sort_unstable();
    let matches = |left: i64| {
        let rights = if left < 2 {
            Vec::from_iter((0..rows).step_by(2))
        } else {
            Vec::from_iter((left % 2 == 1).then_some(2 * left - 1))
        };
        rights.into_iter().filter(|&right| right < rows && holds(left, right)).collect()
    };
    assert!(found == outcome(kind, &Vec::from_iter((0..rows).map(matches)), rows), "{kind:?}");
    assert!(stream.device().spill_use().total_bytes > 0);
    assert_holds_nothing(&stream);
}

#[test]
fn sides_of_four_times_the_limit_join_where_one_key_is_half_of_the_rows() {
    let with_condition = |join: Join| join.condition("l + r < 900 and l > 0".parse().unwrap());
    for stream in streams() {
        let (choice, is_quick) = (stream.device().choice(), !stream.device().is_gpu() || is_full_run());
        for kind in KINDS.into_iter().filter(|kind| is_quick || *kind == FullOuter) {
            join_out_of_core(choice, 512 << 10, kind, |join| join, |_, _| true);
            if is_quick && kind != NullAwareAnti {
                join_out_of_core(choice, 512 << 10, kind, Join::build_left, |_, _| true);
                join_out_of_core(choice, 512 << 10, kind, with_condition, |l, r| l + r < 900 && l > 0);
            }
        }
    }
    large_streams()
        .for_each(|stream| join_out_of_core(stream.device().choice(), 256 << 20, FullOuter, |join| join, |_, _| true));
}

#[test]
fn a_nested_loop_whose_built_side_is_larger_than_the_limit_takes_it_in_chunks() {
    for stream in streams_with(Device::builder().memory_limit(512 << 10)) {
        let host = cpu();
        let (left, filler) =
            (side(&host, "l", 3, []), import(&host, &BinaryArray::from_iter_values(vec![[7; 500]; 100])));
        let batch =
            |first| Batch::from_columns([("r", longs(&host, first..first + 100)), ("filler", filler.clone())]).unwrap();
        let join = Join::new(LeftOuter).condition("l * 1500 = r".parse().unwrap()).columns(["l", "r"]);
        let found = run_join(&stream, &join, &[left], &Vec::from_iter((0..2000).step_by(100).map(batch)));
        assert_eq!(numbers_of(&stream, &found), [(Some(0), Some(0)), (Some(1), Some(1500)), (Some(2), None)]);
    }
}

#[test]
fn keys_of_two_types_and_unclear_names_are_refused() {
    for stream in streams() {
        let batch = side(&stream, "l", 1, [column(&stream, DataType::Int32, &[1], None)]);
        let refused = |join: Join| refusal(stream.join_table(&join, &batch, batch.schema()));
        assert_eq!(
            refused(Join::new(Inner).on(col("l"), col("l0"))),
            "a left key of int64 cannot be joined to a right one of int32"
        );
        refused(Join::new(Inner).condition("l > 0".parse().unwrap()));
        refused(Join::new(Semi).columns(["r"]));
        let table = stream.join_table(&Join::new(Inner), &batch, batch.schema()).unwrap();
        refusal(stream.probe(&table, &side(&stream, "l", 1, [])));
    }
}
