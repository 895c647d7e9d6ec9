//! Whole reads, timed by the clock from the footer to the last column.

use std::path::PathBuf;
use std::thread;

use plinth::{Batch, Device, Scan, Source, Stream};

use super::Session;
use super::common::{batches_of, cpu_stream, timed, whole_file};
use crate::failure::Result;
use crate::{files, host};

/// The columns of TPC-H's sixth query.
const Q6_COLUMNS: [&str; 4] = ["l_quantity", "l_extendedprice", "l_discount", "l_shipdate"];
const MEMORY_LIMIT: u64 = 1 << 30;
/// Results are compared this many rows at a time.
const COMPARED_ROWS: u64 = 1 << 20;
const COMPARING_THREADS: usize = 16;

pub(super) fn run(session: &mut Session<'_>) -> Result<()> {
    session.options.named_cases()?.iter().try_for_each(|case| match case.as_str() {
        "q6" => time_both_ways(session, case, Input::new(session, "snappy", Some(&Q6_COLUMNS))),
        "limited" => time_limited(session, &Input::new(session, "snappy", None)),
        "cpu" => time_cpu(session, &Input::new(session, "snappy", None)),
        "write" => super::write::time_writes(session),
        "stored" => super::write::compare_codecs(session),
        name => time_both_ways(session, case, Input::new(session, name, None)),
    })
}

/// Some columns of a file, or all of them.
struct Input {
    path: PathBuf,
    columns: Option<&'static [&'static str]>,
}

impl Input {
    fn new(session: &Session<'_>, name: &str, columns: Option<&'static [&'static str]>) -> Self {
        Self { path: session.options.parquet_file(name), columns }
    }

    fn scan_of(&self, source: Source) -> plinth::Result<Scan> {
        let scan = whole_file(source)?;
        match self.columns {
            Some(columns) => scan.columns(columns.iter().copied()).build(),
            None => scan.build(),
        }
    }

    fn scan(&self) -> plinth::Result<Scan> {
        self.scan_of(Source::path(&self.path)?)
    }
}

fn time_both_ways(session: &mut Session<'_>, case: &str, input: Input) -> Result<()> {
    let stream = session.stream.clone();
    let on_device = stream.buffer_from(&files::read(&input.path)?)?;
    let from_device = || input.scan_of(Source::device(on_device.clone()));
    for (place, open) in [("file", &(|| input.scan()) as &dyn Fn() -> _), ("device", &from_device)] {
        let mut peak_bytes = 0;
        let (batches, time) = session.median(|| {
            timed(&stream, || {
                let mut reader = stream.read(&open()?);
                let batches = batches_of(&mut reader).collect::<plinth::Result<Vec<_>>>();
                peak_bytes = reader.metrics().peak_bytes.max(peak_bytes);
                batches
            })
        })?;
        let is_right = || equal_cpu_read(&stream, batches.iter().cloned().map(Ok), &input.scan()?);
        session.report(&format!("read/{case}/{place}"), time, batches.iter().map(Batch::bytes).sum(), is_right)?;
        writeln!(session.out, "# at most {} MB of memory a batch", peak_bytes / 1_000_000)?;
    }
    Ok(())
}

/// On a device with little memory, where each batch is dropped before the next is read.
fn time_limited(session: &mut Session<'_>, input: &Input) -> Result<()> {
    let device = Device::builder().choice(session.stream.device().choice()).memory_limit(MEMORY_LIMIT).open()?;
    let stream = device.new_stream()?;
    let (bytes, time) = session.median(|| timed(&stream, || count_bytes(&stream, input)))?;
    let is_right = || equal_cpu_read(&stream, batches_of(&mut stream.read(&input.scan()?)), &input.scan()?);
    session.report("read/snappy/limited", time, bytes, is_right)
}

/// The CPU back end is what the others are compared with, so here the device vouches for it.
fn time_cpu(session: &mut Session<'_>, input: &Input) -> Result<()> {
    let (device, cpu) = (session.stream.clone(), cpu_stream()?);
    let (bytes, time) = session.median(|| timed(&cpu, || count_bytes(&cpu, input)))?;
    let is_right = || equal_cpu_read(&device, batches_of(&mut device.read(&input.scan()?)), &input.scan()?);
    session.report("read/snappy/cpu", time, bytes, is_right)
}

fn count_bytes(stream: &Stream, input: &Input) -> plinth::Result<u64> {
    batches_of(&mut stream.read(&input.scan()?)).map(|batch| Ok(batch?.bytes())).sum()
}

/// Whether our batches hold every row that the CPU back end reads, value for value.
pub(super) fn equal_cpu_read(
    stream: &Stream,
    ours: impl Iterator<Item = plinth::Result<Batch>>,
    scan: &Scan,
) -> Result<bool> {
    let cpu = cpu_stream()?;
    let (mut reader, mut unmatched) = (cpu.read(scan), None);
    let same = |(ours, theirs): &(Batch, Batch)| Ok(host::copy(stream, ours)? == host::copy(&cpu, theirs)?);
    for batch in ours {
        let mut batch = batch?;
        while batch.rows() > 0 {
            let mut pairs = Vec::new();
            while batch.rows() > 0 && pairs.len() < COMPARING_THREADS {
                let next = unmatched.take().map(Ok).or_else(|| reader.next_batch().transpose());
                let Some(mut theirs): Option<Batch> = next.transpose()? else { return Ok(false) };
                let rows = COMPARED_ROWS.min(theirs.rows()).min(batch.rows());
                pairs.push((take_rows(&mut batch, rows)?, take_rows(&mut theirs, rows)?));
                unmatched = (theirs.rows() > 0).then_some(theirs);
            }
            let outcomes: Result<Vec<bool>> = thread::scope(|scope| {
                let threads: Vec<_> = pairs.iter().map(|pair| scope.spawn(|| same(pair))).collect();
                threads.into_iter().map(|thread| thread.join().unwrap_or(Ok(false))).collect()
            });
            if outcomes?.contains(&false) {
                return Ok(false);
            }
        }
    }
    Ok(unmatched.is_none() && reader.next_batch()?.is_none())
}

/// Takes the first `rows` rows off a batch.
fn take_rows(batch: &mut Batch, rows: u64) -> plinth::Result<Batch> {
    let (first, rest) = (batch.slice(0..rows)?, batch.slice(rows..batch.rows())?);
    *batch = rest;
    Ok(first)
}
