//! Grouped aggregation: known answers on every device, and a GPU against the CPU.

use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::i256;
use plinth::Reduction::{Any, Count, Max, Mean, Min, Sum};
use plinth::{Batch, DataType, Device, ErrorKind, GroupBy, Groups, Reduction, Result, Stream, col, lit};
use rand::prelude::*;

use crate::files::{every_type, text};
use crate::support::*;

/// The same aggregates of one column, named after themselves.
fn of(query: GroupBy, column: &str, reductions: &[Reduction]) -> GroupBy {
    reductions.iter().fold(query, |query, each| query.aggregate(format!("{each:?} {column}"), *each, col(column)))
}

fn by(key: &str) -> GroupBy {
    GroupBy::new().key(key, col(key))
}

fn grouped(stream: &Stream, query: &GroupBy, batches: &[Batch]) -> Result<Groups> {
    let mut groups = stream.group_by(query, batches[0].schema())?;
    batches.iter().try_for_each(|batch| groups.add(batch)).map(|()| groups)
}

/// The result's rows as text, in order.
fn lines(stream: &Stream, groups: &Groups) -> Vec<String> {
    sorted_lines(stream, &[groups.result().unwrap()])
}

fn answer(stream: &Stream, query: &GroupBy, table: &RecordBatch) -> Vec<String> {
    lines(stream, &grouped(stream, query, &[on_device(stream, table)]).unwrap())
}

#[test]
fn null_keys_make_groups_and_null_values_are_left_out() {
    let name = StringArray::from(vec![Some("a"), None, Some(""), Some("a"), None, Some("a"), Some("a\0")]);
    let day = Int16Array::from(vec![Some(1), Some(1), None, Some(1), Some(1), None, Some(1)]);
    let value = Int32Array::from(vec![Some(5), None, Some(0), Some(-8), None, Some(2), Some(1)]);
    let rows = table([("name", &name), ("day", &day), ("value", &value)]);
    let query = of(by("name").key("day", col("day")).count_rows("rows"), "value", &[Count, Min, Max, Sum, Mean]);
    let wanted = [
        "'' null 1 1 0 0 0 0.0",
        "'a\0' 1 1 1 1 1 1 1.0",
        "'a' 1 2 2 -8 5 -3 -1.5",
        "'a' null 1 1 2 2 2 2.0",
        "null 1 2 0 null null null null",
    ];
    streams().for_each(|stream| assert_eq!(answer(&stream, &query, &rows), wanted));
}

#[test]
fn the_totals_of_many_columns_stay_apart_as_groups_are_added() {
    let names = Vec::from_iter((0..40).map(|index| format!("c{index}")));
    let rows = |count: i64| {
        let column = |index: i64| Arc::new(Int64Array::from_iter_values((0..count).map(|row| row + 100 * index))) as _;
        RecordBatch::try_from_iter(names.iter().zip((0..).map(column))).unwrap()
    };
    let query = names[1..].iter().fold(by("c0"), |query, name| of(query, name, &[Max, Sum]));
    let line = |row: i64| {
        let results =
            (1..40).map(|index| row + 100 * index).map(|it| format!(" {it} {}", it * (1 + i64::from(row < 3))));
        format!("{row}{}", String::from_iter(results))
    };
    let mut wanted = Vec::from_iter((0..50).map(line));
    wanted.sort();
    for stream in streams() {
        let batches = [3, 50].map(|count| on_device(&stream, &rows(count)));
        assert_eq!(lines(&stream, &grouped(&stream, &query, &batches).unwrap()), wanted);
    }
}

#[test]
fn every_nan_is_one_group_and_so_are_both_zeros() {
    let odd_nan = f64::from_bits(0xfff0_0000_0000_0123);
    let key = Float64Array::from(vec![-0.0, f64::NAN, 0.0, odd_nan, f64::INFINITY, -0.0]);
    let value = Float32Array::from(vec![0.0, -f32::NAN, -0.0, -3.5, f32::INFINITY, 0.0]);
    let (rows, query) = (table([("key", &key), ("value", &value)]), of(by("key"), "value", &[Min, Max, Sum]));
    let wanted = ["0.0 -0.0 0.0 0.0", "NaN -3.5 NaN NaN", "inf inf inf inf"];
    streams().for_each(|stream| assert_eq!(answer(&stream, &query, &rows), wanted));
}

#[test]
fn no_rows_make_one_group_without_keys_and_none_with_them() {
    let rows = table([("name", &StringArray::from(vec!["a", "b"])), ("value", &Int64Array::from(vec![1, 2]))]);
    let aggregates = |query: GroupBy| of(of(query.count_rows("rows"), "value", &[Sum, Mean]), "name", &[Max]);
    for stream in streams() {
        let none = col("value").gt(lit(2));
        assert_eq!(answer(&stream, &aggregates(GroupBy::new()), &rows), ["2 3 1.5 'b'"]);
        assert_eq!(answer(&stream, &aggregates(GroupBy::new().filter(none.clone())), &rows), ["0 null null null"]);
        assert_eq!(answer(&stream, &aggregates(by("name").filter(none)), &rows), [""; 0]);
    }
}

#[test]
fn decimals_have_sparks_types_and_halves_round_away_from_zero() {
    let key = Int8Array::from_iter_values((0..96).map(|row| row / 32));
    let value = decimals::<96>(15, 2, std::array::from_fn(|row| if row % 32 == 0 { [1, -1, 3][row / 32] } else { 0 }));
    let (rows, query) = (table([("key", &key), ("value", &value)]), of(by("key"), "value", &[Sum, Mean]));
    for stream in streams() {
        let groups = grouped(&stream, &query, &[on_device(&stream, &rows)]).unwrap();
        let types: Vec<_> = groups.schema().fields().iter().map(|field| field.data_type().to_string()).collect();
        assert_eq!(types, ["int8", "decimal(25, 2)", "decimal(19, 6)"]);
        assert_eq!(lines(&stream, &groups), ["0 1 313", "1 -1 -313", "2 3 938"]);
    }
}

#[test]
fn only_a_final_value_that_does_not_fit_is_an_overflow() {
    let (nines, wide) = (10i128.pow(38) - 1, i256::from_i128(10).wrapping_pow(76) - i256::ONE);
    let wide = Decimal256Array::from(vec![wide, wide, -wide]).with_precision_and_scale(76, 0).unwrap();
    let longs = Int64Array::from(vec![i64::MIN, -1, 1]);
    for values in [&longs as &dyn Array, &decimals(38, 0, [nines, 1, -1]), &wide] {
        for stream in streams() {
            let batch = on_device(&stream, &table([("value", values)]));
            let query = of(GroupBy::new(), "value", &[Sum]);
            let mut groups = grouped(&stream, &query, &[batch.slice(0..2).unwrap()]).unwrap();
            let error = groups.result().unwrap_err();
            assert!(error.message().starts_with("aggregate \"Sum value\": the Sum of a group overflows"), "{error}");
            groups.add(&batch.slice(2..3).unwrap()).unwrap();
            assert_eq!(lines(&stream, &groups), [cell(values, 0)]);
        }
    }
}

#[test]
fn rows_that_the_filter_drops_cannot_overflow() {
    let rows = table([("value", &Int64Array::from(vec![Some(i64::MAX), Some(4), None]))]);
    let query = GroupBy::new().aggregate("sum", Sum, col("value") + col("value"));
    for stream in streams() {
        assert_eq!(kind_of(grouped(&stream, &query, &[on_device(&stream, &rows)])), ErrorKind::InvalidArgument);
        assert_eq!(answer(&stream, &query.clone().filter(col("value").lt(lit(9))).count_rows("rows"), &rows), ["8 1"]);
    }
}

#[test]
fn a_wrong_query_or_batch_says_what_is_wrong() {
    let rows = table([("name", &StringArray::from(vec!["a"]))]);
    for stream in streams() {
        let batches = [on_device(&stream, &rows), on_device(&stream, &table([("name", &Int8Array::from(vec![1]))]))];
        for (query, wanted) in [
            (GroupBy::new(), "needs a key or an aggregate"),
            (by("nome"), "key \"nome\": "),
            (by("name").filter(col("name")), "the filter is string, not boolean"),
            (of(by("name"), "name", &[Sum]), "Sum does not apply to a string column"),
            (of(by("name"), "name", &[Any]), "groups have no Any"),
            (by("name"), "is int8 in this batch, and string in the schema"),
        ] {
            let error = grouped(&stream, &query, &batches).unwrap_err();
            assert!(error.kind() == ErrorKind::InvalidArgument && error.message().contains(wanted), "{error}");
        }
    }
}

#[test]
fn a_batch_that_runs_out_of_memory_leaves_the_groups_as_they_were() {
    const LIMIT: u64 = 16 << 20;
    let Some(stream) = gpu_with(Device::builder().memory_limit(LIMIT)) else { return };
    let names: StringArray = (0..600).map(|row| Some(text(row / 2, 5))).collect();
    let rows = table([("name", &names), ("value", &Int64Array::from_iter_values(0..600))]);
    let query = of(of(by("name"), "value", &[Sum, Min]), "name", &[Max]);
    let batch = on_device(&stream, &rows);
    let mut groups = grouped(&stream, &query, &[batch.slice(0..101).unwrap()]).unwrap();
    let (before, live) = (lines(&stream, &groups), live_bytes(&stream));
    let failures = (0..).take_while(|step| {
        let ballast = stream.allocate(LIMIT - live_bytes(&stream) - 1000 * step).unwrap();
        let Err(error) = groups.add(&batch.slice(101..600).unwrap()) else { return false };
        drop(ballast);
        assert_eq!((error.kind(), lines(&stream, &groups)), (ErrorKind::OutOfMemory, before.clone()));
        assert!(live_bytes(&stream) <= live);
        true
    });
    assert!(failures.count() > 20);
    assert_eq!(lines(&stream, &groups), answer(&cpu(), &query, &rows));
}

#[test]
fn many_groups_outgrow_the_table_and_the_cells() {
    let mut rng = StdRng::seed_from_u64(1);
    let key = Int64Array::from_iter_values((0..50_000).map(|row| if row % 4 == 0 { 7 } else { row / 3 * 2 + row % 2 }));
    let value = Int32Array::from_iter_values((0..50_000).map(|_| rng.random()));
    let rows = table([("key", &key), ("value", &value)]);
    let query = of(by("key").count_rows("rows"), "value", &[Sum, Max]);
    let wanted = answer(&cpu(), &query, &rows);
    let Some(stream) = gpu() else { return };
    let batch = on_device(&stream, &rows);
    let parts = [0..100, 100..40_001, 40_001..50_000].map(|rows| batch.slice(rows).unwrap());
    assert!(wanted.len() > 20_000 && lines(&stream, &grouped(&stream, &query, &parts).unwrap()) == wanted);
}

/// Up to three keys of any type, and some aggregates of each type.
fn random_query(rng: &mut StdRng, batch: &Batch) -> GroupBy {
    let fields = batch.schema().fields();
    let mut query = if rng.random() { GroupBy::new().filter(col("boolean")) } else { GroupBy::new() };
    for _ in 0..rng.random_range(0..=3) {
        let name = fields.choose(rng).unwrap().name();
        query = query.key(name, col(name));
    }
    for field in fields {
        let reduction = *[Count, Min, Max, Sum, Mean].choose(rng).unwrap();
        let overflows = reduction == Sum && *field.data_type() == DataType::UInt64;
        if reduction.applies_to(field.data_type()) && !overflows {
            query = of(query, field.name(), &[reduction]);
        }
    }
    query
}

#[test]
fn a_gpu_agrees_with_the_cpu_on_every_type() {
    let Some(gpu) = gpu() else { return };
    for seed in thinned(0..16) {
        let mut rng = StdRng::seed_from_u64(seed);
        let (rows, cpu) = (*[70, 700, 2000].choose(&mut rng).unwrap(), cpu());
        let table = every_type(&mut rng, rows as usize);
        let (start, middle) = (rng.random_range(0..20), rng.random_range(20..rows));
        let batches = |stream| {
            let batch = on_device(stream, &table);
            [start..middle, middle..middle, middle..rows].map(|rows| batch.slice(rows).unwrap())
        };
        let (on_cpu, on_gpu) = (batches(&cpu), batches(&gpu));
        let query = random_query(&mut rng, &on_cpu[0]);
        let wanted = lines(&cpu, &grouped(&cpu, &query, &on_cpu).unwrap());
        let found = lines(&gpu, &grouped(&gpu, &query, &on_gpu).unwrap());
        assert_eq!(found.len(), wanted.len(), "seed {seed}");
        found.iter().zip(&wanted).for_each(|(found, wanted)| assert_eq!(found, wanted, "seed {seed}: {query:?}"));
    }
}

#[test]
fn a_sum_of_floats_is_rounded_once_whatever_the_order() {
    let tiny = f64::from_bits(1);
    let terms = [1e300, 1.0, -1e300, 2f64.powi(-53), tiny, f64::MAX, f64::MAX, -f64::MAX, -f64::MAX];
    let mut rng = StdRng::seed_from_u64(1);
    for (stream, keys) in streams().flat_map(|stream| [1, 3, 700].map(|keys| (stream.clone(), keys))) {
        let mut rows = Vec::from_iter((0..keys).flat_map(|key| terms.map(|term| (key, term))));
        rows.shuffle(&mut rng);
        let key = Int32Array::from_iter_values(rows.iter().map(|row| row.0));
        let value = Float64Array::from_iter_values(rows.iter().map(|row| row.1));
        // Only the smallest term breaks the tie between 1 and the next double.
        let mut wanted = Vec::from_iter((0..keys).map(|key| format!("{key} 1.0000000000000002")));
        wanted.sort();
        assert_eq!(
            answer(&stream, &of(by("key"), "value", &[Sum]), &table([("key", &key), ("value", &value)])),
            wanted
        );
    }
}

/// Large keys share hashes of 32 bits, about once in 4 billion pairs, and small ones never do.
#[test]
fn numbers_whose_hashes_collide_are_other_keys() {
    let (mut rng, Some(gpu)) = (StdRng::seed_from_u64(2), gpu()) else { return };
    let distinct = if is_full_run() { 200_000 } else { 2_000 };
    let keys = Vec::from_iter((0..distinct).map(|row| (row != 7).then(|| rng.random::<i64>() >> (row % 8 / 7 * 40))));
    let rows = table([("key", &Int64Array::from_iter(keys.iter().chain(&keys)))]);
    let (query, batch) = (by("key").count_rows("rows"), on_device(&gpu, &rows));
    let halves = [0..distinct * 3 / 2, distinct * 3 / 2..2 * distinct].map(|half| batch.slice(half).unwrap());
    assert!(lines(&gpu, &grouped(&gpu, &query, &halves).unwrap()) == answer(&cpu(), &query, &rows));
}
