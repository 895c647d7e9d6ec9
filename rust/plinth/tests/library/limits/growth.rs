//! Work that must take time in proportion to its size.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use plinth::{Batch, DataType, Expr, GroupBy, Reduction, Scalar, Scan, Split, Stream, col, lit};

use super::{alone, seconds_used};
use crate::files::{snappy, write};
use crate::support::*;

/// Fails unless a job of 16 times the size takes under 64 times as long, where a quadratic one would take 256 times.
/// Only this process's own time counts, and the best of three tries, so other work on the machine does not matter.
fn assert_linear(size: usize, job: impl Fn(usize)) {
    let time = |size| {
        let start = seconds_used();
        job(size);
        seconds_used() - start
    };
    let small = (0..16).map(|_| time(size / 16)).sum::<f64>() / 16.0;
    let tries = Vec::from_iter((0..3).map(|_| time(size)).take_while(|&large| large > 64.0 * small));
    assert!(tries.len() < 3, "a sixteenth takes {small} seconds, and the whole {tries:?}");
}

/// One row, in which each column holds its own number.
fn wide_batch(stream: &Stream, columns: usize) -> Batch {
    let named = |index: usize| (format!("c{index}"), column(stream, DataType::Int64, &[index as i64], None));
    Batch::from_columns((0..columns).map(named)).unwrap()
}

fn greatest(stream: &Stream, column: &plinth::Column) -> Scalar {
    stream.reduce(column, &[Reduction::Max]).unwrap().wait().unwrap().remove(0)
}

#[test]
fn a_group_by_over_many_columns() {
    alone("limits::growth::a_group_by_over_many_columns", || {
        let stream = cpu();
        assert_linear(16_000, |columns| {
            let batch = wide_batch(&stream, columns);
            let names = batch.schema().fields().iter().map(|field| field.name());
            let query = names.fold(GroupBy::new(), |query, name| {
                query.key(name, col(name)).aggregate("", Reduction::Sum, col(name) + lit(1))
            });
            let mut groups = stream.group_by(&query, batch.schema()).unwrap();
            groups.add(&batch).unwrap();
            let last = groups.result().unwrap().columns().last().unwrap().clone();
            assert_eq!(greatest(&stream, &last), Scalar::Integer(columns as i128));
        });
    });
}

#[test]
fn an_or_over_many_columns() {
    alone("limits::growth::an_or_over_many_columns", || {
        let stream = cpu();
        assert_linear(20_000, |columns| {
            let terms = Vec::from_iter((0..columns).map(|index| format!("c{index} = {}", columns - 1)));
            let mask = stream.evaluate(&wide_batch(&stream, columns), &terms.join(" or ").parse().unwrap());
            assert_eq!(greatest(&stream, &mask.unwrap()), Scalar::Boolean(true));
        });
    });
}

/// The constant is inside every column's bounds, so only the dictionaries rule the rows out.
#[test]
fn a_scan_that_names_and_tests_many_columns() {
    alone("limits::growth::a_scan_that_names_and_tests_many_columns", || {
        let (stream, values) = (cpu(), Arc::new(Int64Array::from(vec![1, 3])) as ArrayRef);
        let names = Vec::from_iter((0..8000).map(|index| format!("c{index}")));
        let table = RecordBatch::try_from_iter(names.iter().map(|name| (name, values.clone()))).unwrap();
        let file_of = |columns| host_file(&write(&table.project(&Vec::from_iter(0..columns)).unwrap(), snappy()));
        let [narrow, wide] = [500, 8000].map(|columns| file_of(columns).unwrap());
        for (sought, rows, skipped) in [(3, 1, 0), (2, 0, 1)] {
            assert_linear(8000, |columns| {
                let (file, names) = (if columns == 8000 { &wide } else { &narrow }, &names[..columns]);
                let any = names.iter().map(|name| col(name).eq(lit(sought))).reduce(Expr::or).unwrap();
                let scan = Scan::builder().add(file, Split::All).columns(names).filter(any);
                let mut reader = stream.read(&scan.build().unwrap());
                assert_eq!(batches_of(&mut reader).map(|batch| batch.rows()).sum::<u64>(), rows);
                assert_eq!(reader.metrics().row_groups_skipped_by_dictionary, skipped);
            });
        }
    });
}

/// C and Java keep each step while they make the next, so nothing can be changed in place.
#[test]
fn a_chain_that_grows_at_either_end_and_shares_its_steps() {
    alone("limits::growth::a_chain_that_grows_at_either_end_and_shares_its_steps", || {
        for join in [Expr::and, |chain, term: Expr| term.or(chain)] {
            assert_linear(64_000, |terms| {
                let mut chain = col("first");
                for _ in 1..terms {
                    chain = join(chain.clone(), col("next"));
                }
                assert_eq!(chain.to_string().matches("next").count(), terms - 1);
            });
        }
    });
}
