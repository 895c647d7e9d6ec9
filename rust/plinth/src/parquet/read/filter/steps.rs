//! Filtering the rows of a batch, in one step or in two.
//!
//! In two steps the tested columns are decoded first, and the rest, the payload, only around the rows that passed.
//! The payload's upload then cannot hide the first step's decoding, so there is one step wherever two should save
//! little.

use std::collections::HashSet;
use std::sync::Arc;

use super::prune::extents;
use super::survivors::{Survivors, strictly};
use crate::expr::{Bound, Condition, Extent};
use crate::parquet::read::decoder::Decoder;
use crate::parquet::read::plan::{BatchPlan, Segment};
use crate::parquet::read::project::{InFile, View};
use crate::parquet::read::rows::RowRanges;
use crate::{Batch, Column, Expr, Reduction, Result, Scalar, Schema, col};

/// A first batch takes one step if statistics suggest that more than this share of its rows pass.
const MOST_SHARE_PASSING: f64 = 0.5;
/// With this many survivors expected in a page, few pages are without one.
const MANY_SURVIVORS: f64 = 4.0;
/// The payload is narrowed only if at most this share of its rows is left.
const MOST_SHARE_KEPT: f64 = 0.75;
/// A payload is not worth a step unless it has at least this share of the bytes.
const LEAST_SHARE_OF_BYTES: f64 = 0.2;
/// A gap of this many rows is worth leaving out even in mid-page.
const LONG_GAP: u64 = 8192;

/// How a batch went.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    /// Whether its survivors left gaps enough for a second step, if that was looked at. The next should be alike.
    had_gaps: Option<bool>,
    pub skipped_rows: u64,
}

/// Columns are counted as a scan's segments have them: the wanted ones, then any others that are tested.
pub(super) struct Steps {
    /// The filter, bound to the tested columns.
    mask: Bound,
    /// The filter as statistics judge it, over the `inputs`: tested columns or fields in them, which `paths` lead to.
    condition: Condition,
    inputs: Schema,
    paths: Vec<Vec<usize>>,
    schema: Schema,
    tested: Vec<usize>,
    payload: Vec<usize>,
}

impl Steps {
    pub fn new(filter: &Expr, view: &View) -> Result<Self> {
        let all = &view.projections[0].wanted;
        let tested: Vec<_> = all.roots_of(&filter.columns()).iter().filter_map(|name| all.index_of(name)).collect();
        let is_tested: HashSet<_> = tested.iter().copied().collect();
        let of_tested = Schema::new(tested.iter().map(|&column| all.fields()[column].clone()));
        let (inputs, mut paths) = of_tested.resolve(filter.columns())?;
        paths.iter_mut().for_each(|path| path[0] = tested[path[0]]);
        Ok(Self {
            condition: Condition::new(filter, &inputs)?,
            mask: Bound::new(&[strictly(filter)], &of_tested)?,
            payload: (0..view.schema.fields().len()).filter(|column| !is_tested.contains(column)).collect(),
            schema: view.schema.clone(),
            inputs,
            paths,
            tested,
        })
    }

    pub fn read(&self, decoder: &Decoder, plan: &BatchPlan, last: Outcome) -> Result<(Batch, Outcome)> {
        let summarize = |segment: &Segment| extents(segment, &segment.projection, &self.inputs, &self.paths);
        let extents = plan.segments.iter().map(summarize).collect::<Result<Vec<_>>>()?;
        if extents.iter().all(|extents| self.condition.judge(extents).passes_all()) {
            return Ok((self.expecting_all(decoder, plan)?, Outcome { skipped_rows: 0, ..last }));
        }
        let payload = pick(plan, &self.payload)?;
        if decoder.session.is_remote || stored_bytes(&payload) <= LEAST_SHARE_OF_BYTES * stored_bytes(plan) {
            return self.in_one_step(decoder, plan, None);
        }
        match last.had_gaps.unwrap_or_else(|| self.expects_gaps(plan, &payload, &extents)) {
            true => self.in_two_steps(decoder, plan, &payload),
            false => self.in_one_step(decoder, plan, Some(&payload)),
        }
    }

    /// Rows that pass may lie together however many they are. But a page index would have found those that do, so with
    /// one, what is left is taken to be spread evenly.
    fn expects_gaps(&self, plan: &BatchPlan, payload: &BatchPlan, extents: &[Vec<Extent>]) -> bool {
        let passing =
            |(segment, extents): (&Segment, &Vec<_>)| segment.len() as f64 * self.condition.share_passing(extents);
        let share = plan.segments.iter().zip(extents).map(passing).sum::<f64>() / plan.rows as f64;
        let Segment { file, projection, row_group, .. } = &plan.segments[0];
        let is_indexed = self.paths.iter().all(|path| match projection.locate(path) {
            InFile::Leaf(leaf) => file.footer().details(*row_group, leaf).is_ok_and(|it| it.column_index().is_some()),
            other => matches!(other, InFile::Missing),
        });
        share <= MOST_SHARE_PASSING && !(is_indexed && share * page_rows(payload) as f64 >= MANY_SURVIVORS)
    }

    /// Statistics say that every row passes. They may be false, so the rows are tested, and copied only if one fails.
    fn expecting_all(&self, decoder: &Decoder, plan: &BatchPlan) -> Result<Batch> {
        let (wanted, mask) = self.decode_and_test(decoder, plan)?;
        let all_pass = decoder.session.stream.reduce(&mask, &[Reduction::All])?.wait()? == [Scalar::Boolean(true)];
        if all_pass { Ok(wanted) } else { decoder.session.stream.filter_batch(&wanted, &mask) }
    }

    /// The wanted columns of every row, and the mask of those that pass.
    fn decode_and_test(&self, decoder: &Decoder, plan: &BatchPlan) -> Result<(Batch, Column)> {
        let all = decoder.decode(plan)?;
        let mask = self.evaluate(decoder, plan, &all.pick(&self.tested))?;
        Ok((Batch::new(self.schema.clone(), all.rows(), all.columns()[..self.schema.fields().len()].to_vec())?, mask))
    }

    /// Given the `payload`, it notes whether two steps would have paid.
    fn in_one_step(
        &self,
        decoder: &Decoder,
        plan: &BatchPlan,
        payload: Option<&BatchPlan>,
    ) -> Result<(Batch, Outcome)> {
        let (wanted, mask) = self.decode_and_test(decoder, plan)?;
        let kept = decoder.session.stream.filter_batch(&wanted, &mask)?;
        let had_gaps = match payload {
            Some(payload) if is_few(kept.rows(), plan) => {
                Some(is_few(Survivors::find(&decoder.session.stream, &mask, least_gap(payload))?.rows.count(), plan))
            }
            _ => payload.map(|_| false),
        };
        Ok((kept, Outcome { had_gaps, skipped_rows: 0 }))
    }

    fn in_two_steps(&self, decoder: &Decoder, plan: &BatchPlan, payload: &BatchPlan) -> Result<(Batch, Outcome)> {
        let stream = &decoder.session.stream;
        decoder.prefetcher().map_or(Ok(()), |prefetcher| prefetcher.narrow(|next| pick(next, &self.tested)))?;
        let tested = decoder.decode(&pick(plan, &self.tested)?)?;
        let mask = self.evaluate(decoder, plan, &tested)?;
        let survivors = Survivors::find(stream, &mask, least_gap(payload))?;
        let had_gaps = is_few(survivors.rows.count(), plan);
        let skipped_rows = if had_gaps { plan.rows - survivors.rows.count() } else { 0 };
        let outcome = Outcome { had_gaps: Some(had_gaps), skipped_rows };
        if survivors.rows.is_empty() {
            return Ok((Batch::new(Schema::new([]), 0, Vec::new())?, outcome));
        }
        let mut columns = self.keep(decoder, &self.tested, tested, &mask)?;
        let (payload, mask) = match had_gaps {
            true => (narrow(payload, &survivors.rows), survivors.mask(stream)?),
            false => (payload.clone(), mask),
        };
        columns.extend(self.keep(decoder, &self.payload, decoder.decode(&payload)?, &mask)?);
        columns.sort_by_key(|&(place, _)| place);
        let columns: Vec<_> = columns.into_iter().map(|(_, column)| column).collect();
        Ok((Batch::new(self.schema.clone(), columns[0].len(), columns)?, outcome))
    }

    /// The passing rows of those of a batch's columns that are wanted, each with its place.
    fn keep(&self, decoder: &Decoder, places: &[usize], batch: Batch, mask: &Column) -> Result<Vec<(usize, Column)>> {
        let columns = places.iter().zip(batch.columns()).filter(|&(&place, _)| place < self.schema.fields().len());
        let (places, columns): (Vec<usize>, Vec<_>) =
            columns.map(|(place, column)| (place, ("", column.clone()))).unzip();
        if places.is_empty() {
            return Ok(Vec::new());
        }
        let kept = decoder.session.stream.filter_batch(&Batch::from_columns(columns)?, mask)?;
        Ok(places.into_iter().zip(kept.columns().iter().cloned()).collect())
    }

    /// A row that has been deleted is not tested, and does not pass.
    fn evaluate(&self, decoder: &Decoder, plan: &BatchPlan, tested: &Batch) -> Result<Column> {
        let (Segment { file, row_group, rows, .. }, stream) = (&plan.segments[0], &decoder.session.stream);
        let kept = decoder.session.deleted.mask(stream, plan)?;
        let mask =
            self.mask.evaluate(stream, tested, kept.as_ref()).map(|mut masks| masks.remove(0)).map_err(|error| {
                let (name, row) = (file.name(), rows.ranges()[0].start);
                error.at(format_args!("{name}: filtering the rows read from row {row} of row group {row_group} on"))
            })?;
        let Some(kept) = kept else { return Ok(mask) };
        let both = Batch::from_columns([("kept", kept), ("passes", mask)])?;
        stream.evaluate(&both, &strictly(&col("kept").and(col("passes"))))
    }
}

/// The plan of some of a plan's columns.
fn pick(plan: &BatchPlan, columns: &[usize]) -> Result<BatchPlan> {
    let mut segments = Vec::new();
    for of_file in plan.segments.chunk_by(|segment, next| Arc::ptr_eq(&segment.projection, &next.projection)) {
        let projection = Arc::new(of_file[0].projection.pick(columns)?);
        segments.extend(of_file.iter().map(|segment| Segment { projection: projection.clone(), ..segment.clone() }));
    }
    Ok(BatchPlan::new(segments))
}

/// The plan of some of a plan's rows, counted from its first.
fn narrow(plan: &BatchPlan, kept: &RowRanges) -> BatchPlan {
    let mut end = 0;
    let segments = plan.segments.iter().map(|segment| {
        let start = end;
        end += segment.len();
        let ranks = kept.within(start..end).map(|rows| rows.start - start..rows.end - start).collect();
        Segment { rows: segment.rows.select(&ranks), ..segment.clone() }
    });
    BatchPlan::new(segments.filter(|segment| !segment.rows.is_empty()).collect())
}

fn is_few(rows: u64, plan: &BatchPlan) -> bool {
    rows as f64 <= MOST_SHARE_KEPT * plan.rows as f64
}

fn stored_bytes(plan: &BatchPlan) -> f64 {
    plan.segments.iter().map(|segment| segment.chunk_bytes() as f64).sum()
}

/// A shorter gap is unlikely to hold a page.
fn least_gap(payload: &BatchPlan) -> u64 {
    (page_rows(payload) / 2).min(LONG_GAP)
}

/// The rows of an average page in the chunk that has the most pages.
fn page_rows(payload: &BatchPlan) -> u64 {
    const GUESSED_PAGES: u64 = 64;
    let segment = &payload.segments[0];
    let pages = |leaf| segment.file.footer().details(segment.row_group, leaf).ok()?.data_page_count();
    let most_pages = segment.places().map(|place| pages(place.leaf).unwrap_or(GUESSED_PAGES)).max();
    segment.group_rows() / most_pages.unwrap_or(1)
}
