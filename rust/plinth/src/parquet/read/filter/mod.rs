//! Reading only the rows that pass a condition.
//!
//! ```text
//! row groups --statistics--> --Bloom filters--> --dictionaries--> --page index--> rows in doubt      prune
//! rows in doubt --decode the condition's columns--> mask --decode the rest near survivors--> batch   steps
//! ```
//!
//! Rows are skipped only where none can pass and none can overflow, so skipping never changes what a read gives.
//! Evidence never admits a row: each one that a filter gives has been tested.

mod bloom;
mod dictionary;
mod pages;
mod prune;
mod steps;
mod survivors;
mod terms;

use std::collections::VecDeque;
use std::fmt::{self, Debug};
use std::sync::Arc;

use self::prune::Pruner;
use self::steps::{Outcome, Steps};
use super::decoder::Decoder;
use super::plan::{BatchPlan, Segment};
use super::project::{Table, View};
use super::session::Session;
use crate::{Batch, Expr, Result, ScanBuilder};

/// A kind of metadata by which a scan skips rows that cannot pass its condition.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
#[non_exhaustive]
pub enum Evidence {
    /// The footer's bounds and counts for each row group.
    Statistics,
    /// The Bloom filters of row groups.
    BloomFilters,
    /// The dictionaries of row groups.
    Dictionaries,
    /// The bounds and counts of each page, and the offset index that says where the pages are.
    PageIndex,
}

/// What a scan's builder has been told.
#[derive(Clone, Debug, Default)]
pub(super) struct Conditions {
    filter: Option<Expr>,
    prune: Option<Expr>,
    ignored: Vec<Evidence>,
}

impl Conditions {
    pub fn filter(self, condition: Expr) -> Self {
        Self { filter: Some(and(self.filter, condition)), ..self }
    }

    pub fn prune(self, condition: Expr) -> Self {
        Self { prune: Some(and(self.prune, condition)), ..self }
    }

    pub fn ignore(mut self, evidence: Evidence) -> Self {
        self.ignored.push(evidence);
        self
    }

    pub fn uses(&self, evidence: Evidence) -> bool {
        !self.ignored.contains(&evidence)
    }

    /// The columns that must be decoded, whether or not they are wanted.
    pub fn columns(&self) -> Vec<&str> {
        self.filter.as_ref().map_or_else(Vec::new, Expr::columns)
    }

    /// Checks them against a scan's table, whose `view` must have [`Self::columns`] among its extras. `settings` is a
    /// builder with no files, from which the scans of dictionaries start.
    pub fn check(&self, table: &Table<'_>, view: &View, settings: ScanBuilder) -> Result<Option<Arc<Filter>>> {
        let steps = self.filter.as_ref().map(|filter| Steps::new(filter, view)).transpose()?;
        let Some(both) = self.filter.iter().chain(&self.prune).cloned().reduce(Expr::and) else { return Ok(None) };
        Ok(Some(Arc::new(Filter { pruner: Pruner::new(&both, &self.ignored, table, settings)?, steps })))
    }
}

fn and(earlier: Option<Expr>, condition: Expr) -> Expr {
    match earlier {
        Some(earlier) => earlier.and(condition),
        None => condition,
    }
}

/// A scan's checked conditions.
pub(super) struct Filter {
    pruner: Pruner,
    /// There are none if the caller filters the rows itself.
    steps: Option<Steps>,
}

impl Debug for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Filter").finish_non_exhaustive()
    }
}

/// One reader's progress with a filter, if its scan has one.
pub(super) struct Filtering {
    filter: Option<Arc<Filter>>,
    is_pruned: bool,
    /// How the last batch that was tried went.
    last: Outcome,
}

impl Filtering {
    pub fn new(filter: Option<Arc<Filter>>) -> Self {
        Self { filter, is_pruned: false, last: Outcome::default() }
    }

    /// Takes out the rows that metadata rules out, unless that has been done. A failure takes out none.
    pub fn prune(&mut self, session: &Session, unread: &mut VecDeque<Segment>) -> Result<()> {
        if let Some(filter) = self.filter.as_ref().filter(|_| !self.is_pruned) {
            *unread = filter.pruner.prune(session, unread.make_contiguous())?.into();
        }
        self.is_pruned = true;
        Ok(())
    }

    /// The rows of a plan that pass, with the wanted columns. It is tried again with fewer rows if memory runs out.
    pub fn read(&mut self, decoder: &Decoder, plan: &BatchPlan) -> Result<Batch> {
        let Some(steps) = self.filter.as_ref().and_then(|filter| filter.steps.as_ref()) else {
            let (batch, Session { stream, deleted, .. }) = (decoder.decode(plan)?, &decoder.session);
            let Some(kept) = deleted.mask(stream, plan)? else { return Ok(batch) };
            return stream.filter_batch(&batch, &kept).and_then(|batch| stream.synchronize().map(|()| batch));
        };
        let batch;
        (batch, self.last) = steps.read(decoder, plan, self.last)?;
        decoder.prefetcher().inspect(|prefetcher| prefetcher.forget(plan));
        decoder.session.stream.synchronize().map(|()| batch)
    }

    /// Adds the last batch that was read to the metrics. Only the caller knows whether it is kept, or read again.
    pub fn count(&self, session: &Session, plan: &BatchPlan, batch: &Batch) {
        let mut metrics = session.metrics();
        metrics.rows_filtered_out += plan.rows - batch.rows();
        metrics.rows_skipped_in_second_step += self.last.skipped_rows;
    }
}
