//! Plans: each operator's answers, and the phases of an aggregation against each other.

use std::slice;

use arrow_array::{Int32Array, Int64Array, StringArray};
use plinth::Reduction::{Count, Max, Mean, Min, Sum};
use plinth::{AggregateCall, Batch, DataType, Error, ErrorKind, Expr, Input, Overflow, Phase, Plan, Reduction, Result};
use plinth::{Delivery, Field, Schema, Stream, col};
use rand::prelude::*;

use crate::files::{every_type, small_table, snappy, write};
use crate::support::*;

fn expr(text: &str) -> Expr {
    text.parse().unwrap()
}

fn numbers(stream: &Stream, values: impl IntoIterator<Item = i64>) -> Batch {
    Batch::from_columns([("a", column(stream, DataType::Int64, &Vec::from_iter(values), None))]).unwrap()
}

#[test]
fn filter_project_union_and_limit_keep_the_order_of_the_rows() {
    for stream in streams() {
        let (first, second) = ([0..4, 4..4, 4..9].map(|rows| numbers(&stream, rows)), [numbers(&stream, 20..30)]);
        let input = Plan::input(second[0].schema());
        let odd = input.filter(expr("a % 2 = 1")).unwrap().union([input]).unwrap();
        let plan = odd.project([("twice", expr("a * 2")), ("a", col("a"))]).unwrap().limit(1..6);
        let found = run_plan(&stream, &plan, &[&first, &second]).unwrap();
        assert_eq!(lines_of(&stream, &found), ["6 3", "10 5", "14 7", "40 20", "42 21"]);
        assert!(found.iter().all(|batch| batch.rows() > 0 && batch.schema() == plan.schema()));
    }
}

#[test]
fn a_limit_asks_for_no_more_than_it_needs() {
    for stream in streams() {
        let batch = numbers(&stream, 0..3);
        let plan = Plan::input(batch.schema()).limit(0..7);
        let mut execution = stream.execute(&plan, [Input::batches(std::iter::repeat(Ok(batch)))]).unwrap();
        let sizes = std::iter::from_fn(|| execution.next_batch().unwrap().map(|batch| batch.rows()));
        assert_eq!(Vec::from_iter(sizes), [3, 3, 1]);
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn a_scan_is_an_input() {
    let scan = whole(&host_file(&write(&small_table(700), snappy())).unwrap());
    let calls = [AggregateCall::count_rows("rows"), AggregateCall::new("numbers", Count, col("number"))];
    let plan = Plan::input(scan.schema()).aggregate(Phase::Complete, None::<(&str, Expr)>, calls).unwrap();
    for stream in streams() {
        let batch = stream.execute(&plan, [Input::scan(&scan)]).unwrap().next_batch().unwrap().unwrap();
        assert_eq!(lines_of(&stream, &[batch]), ["700 600"]);
    }
}

#[test]
fn an_error_or_a_cancellation_ends_a_run_and_frees_its_memory() {
    for stream in streams() {
        let schema = numbers(&stream, 0..1).schema().clone();
        let plan = Plan::input(&schema).aggregate(Phase::Complete, [("a", col("a"))], []).unwrap();
        let batches = [Ok(numbers(&stream, 0..9)), Err(Error::new(ErrorKind::Io, "the source broke"))];
        let mut execution = stream.execute(&plan, [Input::batches(batches)]).unwrap();
        for _ in 0..2 {
            assert_eq!(execution.next_batch().unwrap_err().message(), "the source broke");
            assert_eq!(live_bytes(&stream), 0);
        }
        let mut execution = stream.execute(&plan, [Input::batches([Ok(numbers(&stream, 0..9))])]).unwrap();
        execution.canceller().cancel();
        assert_eq!((kind_of(execution.next_batch()), live_bytes(&stream)), (ErrorKind::Cancelled, 0));
    }
}

#[test]
fn bad_plans_and_inputs_are_refused() {
    let stream = cpu();
    let batch = numbers(&stream, 0..1);
    let input = Plan::input(batch.schema());
    let flags = input.project([("a", expr("a > 0"))]).unwrap();
    assert_eq!(refusal(input.filter(col("a"))), "the filter is int64, not boolean");
    assert_eq!(refusal(input.union([flags.clone()])), "plan 1 of a union has other types than the first");
    assert_eq!(refusal(run_plan(&stream, &input, &[])), "the plan needs more inputs");
    assert_eq!(refusal(run_plan(&stream, &input, &[&[], &[]])), "the plan has no use for 1 of the inputs");
    refusal(run_plan(&stream, &Plan::input(flags.schema()), &[&[batch]]));
    let sum = AggregateCall::new("sum", Sum, col("a"));
    assert!(refusal(input.aggregate(Phase::Final, [("a", col("a"))], [sum])).ends_with("takes buffers, not rows"));
}

/// Some aggregates of columns, by the column `key` if there is one.
struct Query<'a> {
    key: Option<&'a str>,
    calls: Vec<(Reduction, &'a str)>,
    overflow: Overflow,
}

impl Query<'_> {
    fn run(&self, stream: &Stream, phase: Phase, rows: &Batch, input: &[Batch]) -> Result<Vec<Batch>> {
        let call = |&(reduction, column): &(_, &str)| {
            let name = format!("{reduction:?} {column}");
            let call = match phase {
                Phase::Partial | Phase::Complete => AggregateCall::new(name, reduction, col(column)),
                _ => AggregateCall::of_buffers(name, reduction, col(column).data_type(rows.schema()).unwrap()),
            };
            call.on_overflow(self.overflow)
        };
        let calls = self.calls.iter().map(call).chain([AggregateCall::count_rows("rows")]);
        let plan = Plan::input(input[0].schema()).aggregate(phase, self.key.map(|key| (key, col(key))), calls)?;
        run_plan(stream, &plan, &[input])
    }

    fn at_once(&self, stream: &Stream, phase: Phase, rows: &Batch) -> Result<Vec<String>> {
        Ok(sorted_lines(stream, &self.run(stream, phase, rows, slice::from_ref(rows))?))
    }

    /// Each third of the rows is a task's, and the first two tasks' buffers are merged before the end.
    fn in_phases(&self, stream: &Stream, rows: &Batch) -> Result<Vec<String>> {
        let third = |place| rows.slice(rows.rows() * place / 3..rows.rows() * (place + 1) / 3);
        let partial = |place| self.run(stream, Phase::Partial, rows, &[third(place)?]);
        let merged = self.run(stream, Phase::Merge, rows, &[partial(0)?, partial(1)?].concat())?;
        Ok(sorted_lines(stream, &self.run(stream, Phase::Final, rows, &[merged, partial(2)?].concat())?))
    }
}

#[test]
fn the_phases_together_give_the_complete_answer() {
    let table = every_type(&mut StdRng::seed_from_u64(5), 600);
    let of = |column, reductions: &[Reduction]| Vec::from_iter(reductions.iter().map(|&each| (each, column)));
    let numbers = ["int32", "decimal32", "decimal128"].map(|column| of(column, &[Count, Min, Sum, Mean]));
    let calls = [numbers.concat(), of("string", &[Min, Max]), of("float64", &[Max]), of("null", &[Count])].concat();
    for (stream, key) in
        streams().flat_map(|stream| [None, Some("boolean"), Some("short")].map(|key| (stream.clone(), key)))
    {
        let (query, rows) =
            (Query { key, calls: calls.clone(), overflow: Overflow::Raise }, on_device(&stream, &table));
        assert_eq!(query.in_phases(&stream, &rows).unwrap(), query.at_once(&stream, Phase::Complete, &rows).unwrap());
    }
}

#[test]
fn buffers_are_sparks() {
    let (key, count) = (StringArray::from(vec!["a", "a", "b"]), Int32Array::from(vec![Some(1), Some(2), None]));
    let price = arrow_array::Decimal128Array::from(vec![Some(150), Some(25), None]).with_precision_and_scale(5, 2);
    let rows = table([("key", &key), ("n", &count), ("price", &price.unwrap())]);
    let calls = vec![(Sum, "n"), (Mean, "n"), (Sum, "price"), (Mean, "price"), (Max, "n")];
    let query = Query { key: Some("key"), calls, overflow: Overflow::Raise };
    for stream in streams() {
        let rows = on_device(&stream, &rows);
        let buffers = query.run(&stream, Phase::Partial, &rows, slice::from_ref(&rows)).unwrap();
        let fields =
            buffers[0].schema().fields().iter().map(|field| format!("{}: {}", field.name(), field.data_type()));
        assert_eq!(
            Vec::from_iter(fields).join("; "),
            "key: string; Sum n.sum: int64; Mean n.sum: float64; Mean n.count: int64; Sum price.sum: decimal(15, 2); \
             Sum price.is_empty: boolean; Mean price.sum: decimal(15, 2); Mean price.count: int64; Max n.max: int32; \
             rows.count: int64"
        );
        assert_eq!(
            sorted_lines(&stream, &buffers),
            ["'a' 3 3.0 2 175 false 175 2 2 2", "'b' null 0.0 0 0 true 0 0 null 1"]
        );
    }
}

#[test]
fn a_sum_that_overflows_in_any_phase_does_as_its_mode_says() {
    let most = 10i128.pow(38) - 1;
    // The first task's sums overflow in the first table, and only the last phase's do in the second.
    let tables =
        [([i64::MAX, 1, 0, 0, 0, 2], [most, 1, 0, 0, 0, 2]), ([i64::MAX, 0, 0, 0, 0, 3], [most, 0, 0, 0, 0, 3])];
    for (stream, (longs, wide)) in streams().flat_map(|stream| tables.map(|values| (stream.clone(), values))) {
        let rows =
            on_device(&stream, &table([("n", &Int64Array::from(longs.to_vec())), ("d", &decimals(38, 0, wide))]));
        for (column, overflow, wanted) in [
            ("n", Overflow::Raise, None),
            ("n", Overflow::Null, Some("null 6")),
            ("n", Overflow::Wrap, Some("-9223372036854775806 6")),
            ("d", Overflow::Raise, None),
            ("d", Overflow::Null, Some("null 6")),
        ] {
            let query = Query { key: None, calls: vec![(Sum, column)], overflow };
            for found in [query.in_phases(&stream, &rows), query.at_once(&stream, Phase::Complete, &rows)] {
                match wanted {
                    Some(wanted) => assert_eq!(found.unwrap(), [wanted], "{column} {overflow:?}"),
                    None => assert!(found.unwrap_err().message().contains("overflow"), "{column}"),
                }
            }
        }
    }
}

#[test]
fn a_projection_gives_the_rows_before_one_that_overflows_and_then_names_that() {
    for stream in streams() {
        let batch = numbers(&stream, [5, 2, 0, 1, 0]);
        let plan = Plan::input(batch.schema()).project([("q", expr("10 % a"))]).unwrap();
        let mut execution = stream.execute(&plan, [Input::batches([Ok(batch)])]).unwrap();
        assert_eq!(lines_of(&stream, &[execution.next_batch().unwrap().unwrap()]), ["0", "0"]);
        assert_eq!(refusal(execution.next_batch()), "overflow: 10 % a divides by zero");
        assert_eq!(lines_of(&stream, &[execution.take_failed_row().unwrap()]), ["0"]);
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn a_source_on_the_cpu_is_uploaded_and_its_constants_are_repeated() {
    let host = cpu();
    let constants = on_device(&host, &table([("city", &StringArray::from(vec!["Oslo"]))]));
    let schema = Schema::new([Field::new("n", DataType::Int64, true), Field::new("town", DataType::String, true)]);
    for stream in streams() {
        let delivery = |rows| Delivery { rows: numbers(&host, rows), constants: Some(constants.clone()) };
        let mut deliveries = [0..2, 2..2, 2..3].map(delivery).into_iter();
        let mut execution =
            stream.execute(&Plan::input(&schema), [Input::source(move |_| Ok(deliveries.next()))]).unwrap();
        let found = Vec::from_iter(std::iter::from_fn(|| execution.next_batch().unwrap()));
        assert_eq!(lines_of(&stream, &found), ["0 'Oslo'", "1 'Oslo'", "2 'Oslo'"]);
    }
}

#[test]
fn rebatching_bounds_batches_whose_rows_differ_in_size() {
    let words =
        StringArray::from_iter_values((0..400).map(|row| "x".repeat(if row % 97 == 5 { 900 } else { row % 5 })));
    for stream in streams() {
        let batch = on_device(&stream, &table([("word", &words)]));
        let found = run_plan(&stream, &Plan::input(batch.schema()).rebatch(700), &[slice::from_ref(&batch)]).unwrap();
        assert!(found.iter().all(|batch| batch.bytes() <= 700 || batch.rows() == 1));
        assert_eq!(lines_of(&stream, &found), lines_of(&stream, &[batch]));
    }
}

#[test]
fn a_message_makes_a_plan_that_calls_out_and_counts_its_rows() {
    let message = r#"{
        "expressions": [{"column": "a"}, {"literal": ["int64", {"exact": "2"}]}, {"call": [">", [0, 1]]}, {"column": "b"}],
        "operators": [
            {"input": {"fields": [["a", "int64"]]}},
            {"call_out": {"input": 0, "arguments": ["a"], "results": [["b", "int64"]]}},
            {"filter": {"input": 1, "condition": 2}},
            {"metered": {"input": 2, "place": 0}},
            {"aggregate": {"input": 3, "keys": [], "folds": [], "calls": [
                {"name": "s", "reduction": "sum", "of": {"expression": 3}, "overflow": "wrap"}]}},
            {"metered": {"input": 4, "place": 1}}]}"#;
    let plan = Plan::from_message(message).unwrap();
    for stream in streams() {
        let own = stream.clone();
        let squares = move |batch: Batch| Batch::from_columns([("b", own.evaluate(&batch, &expr("a * a"))?)]);
        let inputs = [Input::batches([Ok(numbers(&stream, 0..5))]), Input::function(squares)];
        let mut execution = stream.execute(&plan, inputs).unwrap();
        assert_eq!(lines_of(&stream, &[execution.next_batch().unwrap().unwrap()]), ["25"]);
        assert_eq!(Vec::from_iter(execution.metrics().iter().map(|operator| operator.rows)), [2, 1]);
    }
    for (right, wrong) in [("[0, 1]", "[0, 7]"), ("\"input\": 2", "\"input\": 3"), ("\"2\"", "\"two\""), ("sum", "sun")]
    {
        refusal(Plan::from_message(&message.replace(right, wrong)));
    }
}

#[test]
fn a_window_measures_frames_that_span_batches() {
    let message = r#"{
        "expressions": [{"column": "a"}],
        "operators": [
            {"input": {"fields": [["a", "int64"]]}},
            {"window": {"input": 0, "keys": [[0, false, true]], "partitioning": 0, "calls": [
                {"name": "s", "measure": {"sum": "a"}, "frame": [{"row": -300}, {"row": 2}]},
                {"name": "m", "measure": {"max": "a"}, "frame": ["partition_start", "peers_end"]}]}}]}"#;
    let plan = Plan::from_message(message).unwrap();
    let wanted = (0..1000).map(|row: i64| {
        let frame = (row - 300).max(0)..(row + 2).min(1000);
        [row, frame.end - frame.start, frame.sum(), row + 1, row]
    });
    for stream in streams() {
        let found = run_plan(&stream, &plan, &[&[numbers(&stream, 0..450), numbers(&stream, 450..1000)]]).unwrap();
        for (place, column) in stream.concat_batches(&found).unwrap().columns().iter().enumerate() {
            assert_eq!(longs_of(&stream, column), Vec::from_iter(wanted.clone().map(|row| row[place])));
        }
    }
}

#[test]
fn a_plan_that_calls_back_never_leaves_its_threads_stack() {
    let stream = cpu();
    let batch = numbers(&stream, 0..1);
    let plan = (0..20_000).fold(Plan::input(batch.schema()), |plan, _| plan.limit(0..1));
    assert_eq!(run_plan(&stream, &plan, &[&[batch]]).unwrap().len(), 1);
    assert_eq!(
        kind_of(stream.execute(&plan, [Input::source(|_| Ok(None))]).unwrap().next_batch()),
        ErrorKind::Unsupported
    );
}
