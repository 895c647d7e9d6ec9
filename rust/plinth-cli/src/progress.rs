//! Reading under a progress bar. It is drawn only if standard error is a terminal, and is gone when the reading ends.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use plinth::{Batch, BatchReader, Result, Scan, Stream};

const TEMPLATE: &str = "{spinner} {elapsed} [{wide_bar}] {human_pos} of {human_len} rows";
/// A batch may take seconds, and the spinner shows meanwhile that work goes on.
const TICK: Duration = Duration::from_millis(200);

/// The batches of a scan.
pub struct Reading {
    reader: BatchReader,
    rows: u64,
    bar: ProgressBar,
}

impl Reading {
    pub fn new(stream: &Stream, scan: &Scan) -> Self {
        let reading = Self::silent(stream, scan);
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::new(reading.rows).with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(TICK);
        Self { bar, ..reading }
    }

    /// For a command that is printing on the same terminal.
    pub fn silent(stream: &Stream, scan: &Scan) -> Self {
        let reader = stream.read(scan);
        Self { rows: reader.unread_rows(), reader, bar: ProgressBar::hidden() }
    }

    /// A batch counts as done when the next is asked for. After the last, the terminal is free for results.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.bar.set_position(self.rows - self.reader.unread_rows());
        let batch = self.reader.next_batch()?;
        if batch.is_none() {
            self.bar.finish_and_clear();
        }
        Ok(batch)
    }
}
