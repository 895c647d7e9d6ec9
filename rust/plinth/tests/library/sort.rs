//! Sorting, top-k and merging. `tests/python/test_relational.py` compares their order with DuckDB's.

use std::cmp::Reverse;

use arrow_array::{BinaryArray, Float64Array};
use plinth::{Batch, Column, Device, DeviceChoice, ErrorKind, Expr, Input, Plan, SortKey, Stream, col};
use rand::prelude::*;

use crate::rows::{Maker, narrow, records_of};
use crate::support::*;

/// The numbers of the rows, in the order of one key. The first few must be those that `top` gives.
fn order_of(stream: &Stream, key: Column, order: fn(Expr) -> SortKey) -> Vec<i64> {
    let batch = Batch::from_columns([("row", longs(stream, 0..key.len() as i64)), ("key", key)]).unwrap();
    let rows = |sorted: Batch| longs_of(stream, &sorted.columns()[0]);
    let all = rows(stream.sort(&batch, &[order(col("key"))]).unwrap());
    assert_eq!(rows(stream.top(&batch, &[order(col("key"))], 40).unwrap()), all[..all.len().min(40)]);
    all
}

fn assert_sorts<T: Ord>(stream: &Stream, values: &[T], key: &Column) {
    let mut wanted = Vec::from_iter(0..values.len() as i64);
    wanted.sort_by_key(|&row| &values[row as usize]);
    assert!(order_of(stream, key.clone(), SortKey::ascending) == wanted);
    wanted.sort_by_key(|&row| Reverse(&values[row as usize]));
    assert!(order_of(stream, key.clone(), SortKey::descending) == wanted);
}

#[test]
fn integers_of_any_spread_sort_stably() {
    let spreads: [fn(i64, i64) -> i64; 7] = [
        |_, bits| bits,
        |row, _| row,
        |_, bits| (bits % 500) << 32,
        |_, _| -7,
        |row, bits| if row == 3 { i64::MIN } else { bits % 2000 },
        |_, bits| (bits % 300).wrapping_mul(0x1e37_79b9_7f4a_7c15),
        |_, bits| (bits % 3) << 61 | bits >> 58 & 31,
    ];
    for (stream, spread) in
        streams().flat_map(|stream| thinned(spreads).into_iter().map(move |it| (stream.clone(), it)))
    {
        let mut random = StdRng::seed_from_u64(1);
        let values = Vec::from_iter((0..9000).map(|row| spread(row, random.random())));
        assert_sorts(&stream, &values, &longs(&stream, values.clone()));
    }
}

#[test]
fn strings_that_share_long_starts_or_differ_only_in_zeros_sort_by_their_bytes() {
    for (stream, seed) in seeded_streams(0..4) {
        let mut random = StdRng::seed_from_u64(seed);
        let mut part = |most: usize| {
            Vec::from_iter((0..random.random_range(0..most)).map(|_| [0, 1, 255][random.random_range(0..3)]))
        };
        let shared = vec![0; [0, 5, 70, 3000][seed as usize]];
        let values =
            Vec::from_iter((0..1500).map(|_| [part(2), shared.clone(), part(3), shared.clone(), part(4)].concat()));
        assert_sorts(&stream, &values, &import(&stream, &BinaryArray::from_iter_values(&values)));
    }
}

#[test]
fn nan_is_greatest_zeros_tie_and_nulls_go_where_they_are_told() {
    let values =
        [Some(0.0), Some(-f64::NAN), None, Some(f64::INFINITY), Some(-0.0), Some(f64::NAN), Some(-1.5), Some(0.0)];
    for stream in streams() {
        let by = |order| order_of(&stream, import(&stream, &Float64Array::from(values.to_vec())), order);
        assert_eq!(by(SortKey::ascending), [2, 6, 0, 4, 7, 3, 1, 5]);
        assert_eq!(by(SortKey::descending), [1, 5, 3, 0, 4, 7, 6, 2]);
        assert_eq!(by(|key| SortKey::ascending(key).nulls_first(false)), [6, 0, 4, 7, 3, 1, 5, 2]);
        assert_eq!(by(|key| SortKey::descending(key).nulls_first(true)), [2, 1, 5, 3, 0, 4, 7, 6]);
    }
}

fn random_table(maker: &mut Maker<'_>) -> (Batch, Vec<SortKey>) {
    let rows = *[0, 1, 33, 700, 2500].choose(&mut maker.random).unwrap();
    let mut columns =
        vec![("row".to_owned(), longs(maker.stream, 0..rows as i64)), ("other".into(), maker.column(rows, 1))];
    let mut keys = Vec::new();
    for place in 0..maker.random.random_range(1..5) {
        let distinct = *[1, 3, 3, 40, 1000].choose(&mut maker.random).unwrap();
        let (name, values) = (format!("key {place}"), maker.key(distinct, 2));
        let order = if maker.random.random() { SortKey::ascending } else { SortKey::descending };
        keys.push(order(col(&name)).nulls_first(maker.random.random()));
        columns.push((name, maker.draw(&values, rows)));
    }
    (Batch::from_columns(columns).unwrap(), keys)
}

#[test]
fn every_way_to_sort_random_keys_agrees_with_one_sort_on_the_cpu() {
    for (stream, seed) in seeded_streams(0..if is_full_run() { 300 } else { 40 }) {
        let cpu = cpu();
        let (batch, keys) = random_table(&mut Maker { stream: &cpu, random: StdRng::seed_from_u64(seed) });
        let wanted = records_of(&cpu, &[cpu.sort(&batch, &keys).unwrap()]);
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let (batch, count) = (random_table(&mut maker).0, maker.random.random_range(0..30));
        let (input, slices) = (Plan::input(batch.schema()), maker.cut(&batch));
        let runs = Vec::from_iter(slices.iter().map(|slice| stream.sort(slice, &keys).unwrap()));
        let pieces = Vec::from_iter(runs.iter().map(|run| maker.cut(run)));
        let merge = input.merge(vec![input.clone(); runs.len() - 1], &keys).unwrap();
        let outcomes = [
            (vec![stream.merge(&runs, &keys).unwrap()], usize::MAX),
            (vec![stream.top(&batch, &keys, count).unwrap()], count as usize),
            (run_plan(&stream, &input.sort(&keys).unwrap(), &[&slices]).unwrap(), usize::MAX),
            (run_plan(&stream, &input.top(&keys, count).unwrap(), &[&slices]).unwrap(), count as usize),
            (run_plan(&stream, &merge, &Vec::from_iter(pieces.iter().map(Vec::as_slice))).unwrap(), usize::MAX),
        ];
        for (way, (found, count)) in outcomes.into_iter().enumerate() {
            assert!(
                records_of(&stream, &found) == wanted[..count.min(wanted.len())],
                "{stream:?}, seed {seed}, way {way}"
            );
        }
    }
}

/// Sorts rows of four times a limit, of which half have one key, and takes their first `count`.
fn sort_out_of_core(choice: DeviceChoice, limit: u64, count: u64) {
    let stream = open(Device::builder().choice(choice).memory_limit(limit));
    let (host, rows, each) = (cpu(), (4 * limit / 128) as i64, limit as i64 / 2048);
    let key_of = |row: i64| if row % 2 == 0 { 0 } else { row.wrapping_mul(0x1e37_79b9_7f4a_7c15) >> 40 };
    let batch = move |first: i64| {
        let (own, filler) = (first..first + each, BinaryArray::from_iter_values(vec![[7; 108]; each as usize]));
        let columns = [longs(&host, own.clone()), longs(&host, own.map(key_of)), import(&host, &filler)];
        Batch::from_columns(["row", "key", "filler"].into_iter().zip(columns))
    };
    let plan = Plan::input(batch(0).unwrap().schema()).top(&[SortKey::ascending(col("key"))], count).unwrap();
    let mut execution = stream.execute(&plan, [Input::batches((0..rows).step_by(each as usize).map(batch))]).unwrap();
    let (mut found, mut wanted) = (Vec::new(), Vec::from_iter(0..rows));
    while let Some(batch) = execution.next_batch().unwrap() {
        found.extend(longs_of(&stream, &batch.columns()[0]));
    }
    wanted.sort_by_key(|&row| key_of(row));
    assert!(found == wanted[..count.min(rows as u64) as usize]);
    assert_eq!(stream.device().spill_use().total_bytes > 0, count > 20);
    assert_holds_nothing(&stream);
}

#[test]
fn four_times_the_limit_spills_unless_few_rows_are_wanted() {
    for choice in streams().map(|stream| stream.device().choice()) {
        sort_out_of_core(choice, 512 << 10, 20);
        sort_out_of_core(choice, 512 << 10, u64::MAX);
    }
    large_streams().for_each(|stream| sort_out_of_core(stream.device().choice(), 256 << 20, u64::MAX));
}

#[test]
fn no_keys_and_maps_are_refused() {
    for stream in streams() {
        let maps = Column::maps(1, narrow(&stream, &[0, 1]), longs(&stream, [1]), longs(&stream, [2]), None).unwrap();
        let batch = Batch::from_columns([("map", maps)]).unwrap();
        refusal(stream.sort(&batch, &[]));
        refusal(stream.sort(&batch, &[SortKey::ascending(col("other"))]));
        assert_eq!(kind_of(stream.sort(&batch, &[SortKey::ascending(col("map"))])), ErrorKind::Unsupported);
    }
}
