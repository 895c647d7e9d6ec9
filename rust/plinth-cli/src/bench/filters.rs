//! Scans of lineitem with a filter, each beside reading every row and filtering afterwards.

use std::path::Path;

use plinth::{Expr, ReadMetrics, Reduction, Scalar, ScanBuilder, Source, Stream, Totals};

use super::Session;
use super::common::{timed, whole_file};
use crate::failure::Result;

/// From a condition that most rows pass to one that none does.
const CONDITIONS: [(&str, &str); 6] = [
    ("most", "l_quantity < 48"),
    ("spread", "l_shipmode = 'MAIL'"),
    (
        "q6",
        "l_shipdate between date '1994-01-01' and date '1994-12-31' \
         and l_discount between 0.05 and 0.07 and l_quantity < 24",
    ),
    ("range", "l_orderkey between 1000000 and 1100000"),
    ("rare", "l_partkey = 4711"),
    ("absent", "l_shipmode = 'BOAT'"),
];

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    let stream = session.stream.clone();
    for name in session.options.named_cases()? {
        let path = session.options.parquet_file(name);
        for (case, condition) in CONDITIONS {
            let condition: Expr = condition.parse()?;
            let ((expected, whole), after) =
                session.median(|| timed(&stream, || read(&stream, scan_of(&path)?, Some(&condition))))?;
            let ((found, metrics), within) =
                session.median(|| timed(&stream, || read(&stream, scan_of(&path)?.filter(condition.clone()), None)))?;
            for (way, time, bytes) in [("after", after, whole.bytes_read), ("scan", within, metrics.bytes_read)] {
                let row = format!("filter/{name}/{case}/{way}");
                session.report_size(&row, time, whole.bytes_read, bytes, || Ok(found == expected))?;
            }
        }
    }
    Ok(())
}

fn scan_of(path: &Path) -> plinth::Result<ScanBuilder> {
    whole_file(Source::path(path)?)
}

/// The count and the sum of the keys of the scan's rows that pass `condition`.
fn read(stream: &Stream, scan: ScanBuilder, condition: Option<&Expr>) -> plinth::Result<(Vec<Scalar>, ReadMetrics)> {
    let (mut reader, mut keys) = (stream.read(&scan.build()?), Totals::new(&[Reduction::Count, Reduction::Sum]));
    while let Some(mut batch) = reader.next_batch()? {
        if let Some(condition) = condition {
            batch = stream.filter_batch(&batch, &stream.evaluate(&batch, condition)?)?;
        }
        keys.add(stream, batch.column("l_orderkey")?)?;
    }
    Ok((keys.results().to_vec(), reader.metrics()))
}
