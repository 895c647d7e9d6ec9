//! `plinth bench`: timings in the rows that the benchmarks of cuDF, nvCOMP and CUB print.

mod codecs;
mod common;
mod expressions;
mod filters;
mod folds;
mod gather;
mod groups;
mod histograms;
mod parquet;
mod reductions;
mod relational;
mod write;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use plinth::{Device, Error, ErrorKind, Stream};

use crate::failure::{Result, invalid};

#[derive(Args)]
pub struct Bench {
    /// What to time
    suite: Suite,
    /// The folder that holds the inputs
    data: PathBuf,
    /// For parquet, the names of its files without ".parquet", or q6, limited, cpu, write or stored. Otherwise the
    /// starts of rows' names, such as reduce/i32 or decompress/zstd
    cases: Vec<String>,
    /// How many timed runs follow the warm-up
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Do not compare results with the CPU's, which is slow under a profiler. Each row then says so
    #[arg(long)]
    unverified: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Reductions, expressions, gathers, groups and histograms
    Primitives,
    /// Batched compression and decompression
    Codecs,
    /// Whole reads, from the page cache and from device memory, and whole writes
    Parquet,
    /// Filtered reads of the files of lineitem that are named, with the bytes that each read
    Filters,
    /// Joins, sorts, partitions, grouped sums and packing
    Relational,
}

impl Bench {
    pub fn run(&self, device: &Device, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "# {}", device.name())?;
        let mut session = Session { options: self, stream: device.new_stream()?, out };
        match self.suite {
            Suite::Primitives => run_primitives(&mut session),
            Suite::Codecs => codecs::run(&mut session),
            Suite::Parquet => parquet::run(&mut session),
            Suite::Filters => filters::run(&mut session),
            Suite::Relational => relational::run(&mut session),
        }
    }

    fn wants(&self, row: &str) -> bool {
        self.cases.is_empty() || self.cases.iter().any(|case| row.starts_with(case))
    }

    /// For a suite whose cases are files, so that there is no list of all.
    fn named_cases(&self) -> Result<&[String]> {
        if self.cases.is_empty() { Err(invalid("name at least one case").into()) } else { Ok(&self.cases) }
    }

    fn check_cases(&self, is_known: impl Fn(&str) -> bool) -> Result<()> {
        match self.cases.iter().find(|case| !is_known(case.as_str())) {
            Some(case) => Err(invalid(format_args!("there is no case {case:?}")).into()),
            None => Ok(()),
        }
    }

    /// The path of one of the inputs.
    fn parquet_file(&self, name: &str) -> PathBuf {
        self.data.join(format!("{name}.parquet"))
    }
}

fn run_primitives(session: &mut Session<'_>) -> Result<()> {
    let known = [reductions::has_case, expressions::has_case, gather::has_case, groups::has_case, histograms::has_case];
    session.options.check_cases(|case| known.iter().any(|has_case| has_case(case)))?;
    [reductions::run, expressions::run, gather::run, groups::run, histograms::run]
        .iter()
        .try_for_each(|run| run(session))
}

struct Session<'a> {
    options: &'a Bench,
    stream: Stream,
    out: &'a mut dyn Write,
}

impl Session<'_> {
    /// The median of the times that `work` gives, after a warm-up, and its last result.
    fn median<T>(&self, mut work: impl FnMut() -> plinth::Result<(T, Duration)>) -> Result<(T, Duration)> {
        let (mut last, _) = work()?;
        let mut times = Vec::new();
        for _ in 0..self.options.runs {
            drop(last);
            let time;
            (last, time) = work()?;
            times.push(time);
        }
        times.sort();
        Ok((last, times[times.len() / 2]))
    }

    /// Prints a row, once `is_right` has vouched for its result.
    fn report(
        &mut self,
        name: &str,
        time: Duration,
        bytes: u64,
        is_right: impl FnOnce() -> Result<bool>,
    ) -> Result<()> {
        self.report_size(name, time, bytes, 0, is_right)
    }

    /// The same, for a row where the number of bytes produced matters.
    fn report_size(
        &mut self,
        name: &str,
        time: Duration,
        bytes: u64,
        produced: u64,
        is_right: impl FnOnce() -> Result<bool>,
    ) -> Result<()> {
        if !self.options.unverified && !is_right()? {
            return Err(Error::new(ErrorKind::Internal, format_args!("{name} gave a wrong result")).into());
        }
        let (seconds, note) = (time.as_secs_f64(), if self.options.unverified { " unverified" } else { "" });
        writeln!(
            self.out,
            "{name:42} {:10.4} {produced:11}  {:7.1} GB/s{note}",
            seconds * 1e3,
            bytes as f64 / seconds / 1e9
        )?;
        Ok(self.out.flush()?)
    }
}
