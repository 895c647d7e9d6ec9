//! Running a query under a progress bar. That is drawn only if standard error is a terminal, and is gone at the end.

use std::ops::Range;
use std::time::Duration;
use std::vec;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plinth::{Batch, BatchReader, Delivery, Execution, Input, Result, ScanBuilder, Stream};

use super::Prepared;

const TEMPLATE: &str = "{spinner} {elapsed} [{wide_bar}] {human_pos} of {human_len} rows{msg}";
/// A batch may take seconds, and the spinner shows meanwhile that work goes on.
const TICK: Duration = Duration::from_millis(200);
/// The bar moves once for each batch, so it asks for about this many.
const BAR_STEPS: u64 = 16;
/// A smaller batch would slow a GPU down.
const LEAST_STEP_BYTES: u64 = 16 << 20;
/// A sort needs most of the memory that a reader would take by default.
const SORTED_BATCH_BYTES: u64 = 1 << 30;

/// The batches of a query.
pub struct Reading {
    execution: Execution,
    bar: ProgressBar,
    /// How many rows a query that sorts has given, which the bar shows once they have all been read.
    sorted_rows: Option<u64>,
}

impl Reading {
    pub fn new(stream: &Stream, query: &Prepared) -> Result<Self> {
        Self::with(stream, query, None, true)
    }

    /// A command that prints on the terminal has no room for the bar.
    pub fn with(stream: &Stream, query: &Prepared, batch_bytes: Option<u64>, has_bar: bool) -> Result<Self> {
        let bar = if has_bar { ProgressBar::new(query.dataset.total_rows()) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid").progress_chars("=> ");
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(TICK);
        let step_bytes = (!bar.is_hidden()).then(|| (query.dataset.stored_bytes / BAR_STEPS).max(LEAST_STEP_BYTES));
        let mut source = Source {
            stream: stream.clone(),
            query: query.clone(),
            runs: query.dataset.runs().into_iter(),
            current: None,
            batch_bytes: batch_bytes.into_iter().chain(step_bytes).min(),
            bar: bar.clone(),
            rows_so_far: 0,
        };
        let execution = stream.execute(&query.plan, [Input::source(move |bytes| source.next(bytes))])?;
        Ok(Self { execution, bar, sorted_rows: query.sorts.then_some(0) })
    }

    /// A batch counts as done when the next is asked for. After the last, the terminal is free for results.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let batch = self.execution.next_batch()?;
        match (&batch, &mut self.sorted_rows) {
            (None, _) => self.bar.finish_and_clear(),
            (Some(batch), Some(given)) => {
                self.bar.set_position(*given);
                self.bar.set_message(" sorted");
                *given += batch.rows();
            }
            (Some(_), None) => {}
        }
        Ok(batch)
    }
}

/// Reads the runs of files in turn.
struct Source {
    stream: Stream,
    query: Prepared,
    runs: vec::IntoIter<Range<usize>>,
    /// A run's reader, and its partition's values.
    current: Option<(BatchReader, Batch)>,
    batch_bytes: Option<u64>,
    bar: ProgressBar,
    /// The rows of the runs that have been started.
    rows_so_far: u64,
}

impl Source {
    fn next(&mut self, suitable_bytes: u64) -> Result<Option<Delivery>> {
        loop {
            if let Some((reader, constants)) = &mut self.current {
                self.bar.set_position(self.rows_so_far.saturating_sub(reader.unread_rows()));
                self.bar.force_draw();
                if let Some(rows) = reader.next_batch()? {
                    return Ok(Some(Delivery {
                        rows,
                        constants: Some(constants.clone()).filter(|it| !it.columns().is_empty()),
                    }));
                }
            }
            self.current = None;
            let Some(run) = self.runs.next() else { return Ok(None) };
            self.start(run, suitable_bytes)?;
        }
    }

    fn start(&mut self, run: Range<usize>, suitable_bytes: u64) -> Result<()> {
        let Prepared { dataset, scans, .. } = &self.query;
        self.rows_so_far = self.rows_so_far.saturating_add(dataset.rows_in(run.clone()));
        let constants = dataset.constants(&self.stream, run.start)?;
        if let Some(condition) = &scans.partition_filter {
            let passes = self.stream.filter_batch(&constants, &self.stream.evaluate(&constants, condition)?)?;
            if passes.rows() == 0 {
                return Ok(());
            }
        }
        let most_bytes =
            self.batch_bytes.or(self.query.sorts.then_some(SORTED_BATCH_BYTES)).map(|it| it.min(suitable_bytes));
        let scan = most_bytes.into_iter().fold(scans.of(dataset, run)?, ScanBuilder::batch_bytes);
        self.current = Some((self.stream.read(&scan.build()?), constants));
        Ok(())
    }
}
