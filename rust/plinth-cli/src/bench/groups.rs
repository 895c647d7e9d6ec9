//! Grouped aggregation, timed by the clock from columns on the device to the result there.

use std::time::{Duration, Instant};

use plinth::Reduction::{Max, Mean, Min, Sum};
use plinth::{
    Batch, Column, DataType, Expr, Field, GroupBy, ParquetFile, Result, Scalar, Scan, Schema, Source, Split, Stream,
    col,
};

use super::Session;
use super::common::{GOLDEN_RATIO, cpu_stream, read_all, repeated};
use crate::print::cell;
use crate::{failure, host};

const ROWS: u64 = 60_000_000;
/// The keys repeat after this many rows, or after one of each if there are more groups.
const LEAST_PERIOD: u64 = 1 << 20;
/// A query is compared with the CPU on this many of its first rows.
const COMPARED_ROWS: u64 = 50_000;

const GROUP_COUNTS: [(&str, u64); 5] =
    [("group/4", 4), ("group/1k", 1_000), ("group/100k", 100_000), ("group/1m", 1_000_000), ("group/50m", 50_000_000)];

type Query = fn() -> Result<GroupBy>;

/// TPC-H's first and sixth queries, and others like them.
const QUERIES: [(&str, Query); 5] = [
    ("query/q1", || q1(["l_returnflag", "l_linestatus"], "l_shipdate <= date '1998-09-02'")),
    ("query/q1-other-keys", || q1(["l_shipmode", "l_linenumber"], "l_shipdate > date '1992-03-01'")),
    ("query/q6", || q6("l_discount between 0.05 and 0.07 and l_quantity < 24", "l_extendedprice * l_discount")),
    ("query/q6-other-terms", || q6("l_discount > 0.03 or l_quantity = 7", "l_extendedprice * l_tax - l_quantity")),
    ("query/extremes", || {
        let query = GroupBy::new().key("mode", col("l_shipmode")).aggregate("first", Min, col("l_shipdate"));
        Ok(query.aggregate("status", Max, col("l_linestatus")))
    }),
];

const LINEITEM_COLUMNS: [&str; 9] = [
    "l_linenumber",
    "l_quantity",
    "l_extendedprice",
    "l_discount",
    "l_tax",
    "l_returnflag",
    "l_linestatus",
    "l_shipdate",
    "l_shipmode",
];

pub(super) fn has_case(case: &str) -> bool {
    GROUP_COUNTS.iter().map(|row| row.0).chain(QUERIES.iter().map(|row| row.0)).any(|name| name.starts_with(case))
}

pub(super) fn run(session: &mut Session<'_>) -> failure::Result<()> {
    let (options, stream) = (session.options, session.stream.clone());
    for (name, groups) in GROUP_COUNTS.into_iter().filter(|(name, _)| options.wants(name)) {
        let batch = [keys_in(&stream, groups)?];
        let query = GroupBy::new().key("key", col("key")).aggregate("sum", Sum, col("key")).count_rows("rows");
        let (result, time) = session.median(|| time_query(&stream, &query, &batch))?;
        let is_right = || {
            let totals = [total(&stream, &result, "rows")?, total(&stream, &result, "sum")?];
            Ok(result.rows() == groups && totals == [Scalar::Integer(ROWS.into()), total(&stream, &batch[0], "key")?])
        };
        session.report(name, time, 8 * ROWS, is_right)?;
    }

    let queries: Vec<_> = QUERIES.into_iter().filter(|(name, _)| options.wants(name)).collect();
    let lineitem = |stream: &Stream, split| -> Result<Vec<Batch>> {
        let file = ParquetFile::open(Source::path(options.parquet_file("snappy"))?)?;
        read_all(stream, &Scan::builder().add(&file, split).columns(LINEITEM_COLUMNS).build()?)
    };
    let batches = if queries.is_empty() { Vec::new() } else { lineitem(&stream, Split::All)? };
    for (name, query) in queries {
        let query = query()?;
        let (_, time) = session.median(|| time_query(&stream, &query, &batches))?;
        let answer = |stream: &Stream| {
            lines(stream, &time_query(stream, &query, &lineitem(stream, Split::Rows(0..COMPARED_ROWS))?)?.0)
        };

        session.report(name, time, 0, || Ok(answer(&stream)? == answer(&cpu_stream()?)?))?;
    }
    Ok(())
}

fn q1(keys: [&str; 2], filter: &str) -> Result<GroupBy> {
    let query = keys.into_iter().fold(GroupBy::new().filter(filter.parse()?), |query, key| query.key(key, col(key)));
    let aggregates = [
        (Sum, "l_quantity"),
        (Sum, "l_extendedprice"),
        (Sum, "l_extendedprice * (1 - l_discount)"),
        (Sum, "l_extendedprice * (1 - l_discount) * (1 + l_tax)"),
        (Mean, "l_quantity"),
        (Mean, "l_extendedprice"),
        (Mean, "l_discount"),
    ];
    aggregates.into_iter().try_fold(query.count_rows("orders"), |query, (reduction, values)| {
        Ok(query.aggregate(format!("{reduction:?} of {values}"), reduction, values.parse()?))
    })
}

fn q6(filter: &str, values: &str) -> Result<GroupBy> {
    let in_1994: Expr = "l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'".parse()?;
    Ok(GroupBy::new().filter(in_1994.and(filter.parse()?)).aggregate("revenue", Sum, values.parse()?))
}

fn time_query(stream: &Stream, query: &GroupBy, batches: &[Batch]) -> Result<(Batch, Duration)> {
    stream.synchronize()?;
    let start = Instant::now();
    let mut groups = stream.group_by(query, batches[0].schema())?;
    batches.iter().try_for_each(|batch| groups.add(batch))?;
    Ok((groups.result()?, start.elapsed()))
}

/// Scattered keys of 36 bits, so that their sum fits.
fn keys_in(stream: &Stream, groups: u64) -> Result<Batch> {
    let scatter = |number: u64| number.wrapping_mul(GOLDEN_RATIO);
    let mut period = vec![0; 8 * groups.max(LEAST_PERIOD) as usize];
    for (row, key) in (0..).zip(period.as_chunks_mut().0) {
        let group = if row < groups { row } else { (scatter(scatter(row) >> 32) >> 32) % groups };
        *key = (scatter(group) % (1 << 36)).to_le_bytes();
    }
    let column = Column::new(DataType::Int64, ROWS, repeated(stream, &period, 8 * ROWS)?, None)?;
    Batch::new(Schema::new([Field::new("key", DataType::Int64, false)]), ROWS, vec![column])
}

fn total(stream: &Stream, batch: &Batch, column: &str) -> Result<Scalar> {
    Ok(stream.reduce(batch.column(column)?, &[Sum])?.wait()?.remove(0))
}

/// A result's rows as text, in order.
fn lines(stream: &Stream, result: &Batch) -> failure::Result<Vec<Vec<String>>> {
    let result = host::copy(stream, result)?;
    let columns = result.columns().iter().map(|column| cell::formatter(column)).collect::<Result<Vec<_>, _>>()?;
    let line = |row| columns.iter().map(|column| column.value(row).to_string()).collect();
    let mut lines: Vec<_> = (0..result.num_rows()).map(line).collect();
    lines.sort();
    Ok(lines)
}
