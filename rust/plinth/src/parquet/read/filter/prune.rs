//! Ruling out row groups and pages by metadata, with the cheapest evidence first.
//!
//! Each stage takes many row groups at once, so that it reads a file a few times in all, and only for those that its
//! evidence could rule out.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::terms::Terms;
use super::{Evidence, bloom, dictionary, pages};
use crate::expr::{Condition, Extent, Verdict};
use crate::parquet::format::footer::{Details, Footer};
use crate::parquet::read::plan::Segment;
use crate::parquet::read::project::{InFile, Projection, Table};
use crate::parquet::read::session::Session;
use crate::{DataType, Expr, Field, ReadMetrics, Result, ScanBuilder, Schema};

/// These bound the host memory that evidence takes.
const MOST_CANDIDATES: usize = 1024;
const MOST_READ_BYTES: u64 = 64 << 20;

pub(super) struct Pruner {
    /// The condition's columns.
    pub schema: Schema,
    paths: Vec<Vec<usize>>,
    pub condition: Condition,
    pub terms: Terms,
    /// A builder with no files, from which the scans of dictionaries start.
    pub settings: ScanBuilder,
    ignored: Vec<Evidence>,
    /// Where each file has the columns, by its id.
    projections: HashMap<usize, Arc<Projection>>,
}

/// Some rows of a row group, with what the footer says of each of the condition's columns.
pub(super) struct Candidate {
    pub segment: Segment,
    /// A missing or nested column has no leaf.
    pub leaves: Vec<Option<usize>>,
    pub extents: Vec<Extent>,
    pub verdict: Verdict,
}

impl Pruner {
    pub fn new(condition: &Expr, ignored: &[Evidence], table: &Table<'_>, settings: ScanBuilder) -> Result<Self> {
        let projections = table.select(Some(&[]), &condition.columns())?.projections;
        let (schema, paths) = projections[0].wanted.resolve(condition.columns())?;
        Ok(Self {
            condition: Condition::new(condition, &schema)?,
            terms: Terms::new(condition, &schema)?,
            projections: projections.into_iter().map(|projection| (projection.file.id(), projection)).collect(),
            schema,
            paths,
            settings,
            ignored: ignored.to_vec(),
        })
    }

    fn uses(&self, evidence: Evidence) -> bool {
        !self.ignored.contains(&evidence)
    }

    /// What is left of the segments.
    pub fn prune(&self, session: &Session, segments: &[Segment]) -> Result<Vec<Segment>> {
        let (mut kept, mut skipped) = (Vec::new(), ReadMetrics::default());
        for segments in segments.chunks(MOST_CANDIDATES) {
            kept.extend(self.prune_together(session, segments, &mut skipped)?);
        }
        let mut metrics = session.metrics();
        metrics.row_groups_skipped_by_statistics = skipped.row_groups_skipped_by_statistics;
        metrics.row_groups_skipped_by_bloom_filter = skipped.row_groups_skipped_by_bloom_filter;
        metrics.row_groups_skipped_by_dictionary = skipped.row_groups_skipped_by_dictionary;
        metrics.rows_skipped_by_page_index = skipped.rows_skipped_by_page_index;
        Ok(kept)
    }

    fn prune_together(
        &self,
        session: &Session,
        segments: &[Segment],
        skipped: &mut ReadMetrics,
    ) -> Result<Vec<Segment>> {
        let mut left = segments.iter().map(|segment| self.candidate(segment)).collect::<Result<Vec<_>>>()?;
        let by_statistics = left.iter().map(|candidate| candidate.verdict.rules_out()).collect();
        skipped.row_groups_skipped_by_statistics += remove(by_statistics, &mut left);
        if self.uses(Evidence::BloomFilters) {
            skipped.row_groups_skipped_by_bloom_filter += remove(bloom::rule_out(session, self, &left)?, &mut left);
        }
        if self.uses(Evidence::Dictionaries) {
            skipped.row_groups_skipped_by_dictionary += remove(dictionary::rule_out(session, self, &left)?, &mut left);
        }
        if !self.uses(Evidence::PageIndex) {
            return Ok(left.into_iter().map(|candidate| candidate.segment).collect());
        }
        let narrowed = pages::narrow(session, self, &left)?.into_iter().zip(left).map(|(rows, candidate)| {
            skipped.rows_skipped_by_page_index += candidate.segment.len() - rows.count();
            Segment { rows, ..candidate.segment }
        });
        Ok(narrowed.filter(|segment| !segment.rows.is_empty()).collect())
    }

    fn candidate(&self, segment: &Segment) -> Result<Candidate> {
        let projection = &self.projections[&segment.file.id()];
        let leaf = |path: &Vec<_>| if let InFile::Leaf(leaf) = projection.locate(path) { Some(leaf) } else { None };
        let mut extents = extents(segment, projection, &self.schema, &self.paths)?;
        if !self.uses(Evidence::Statistics) {
            let stated = extents.iter_mut().filter(|extent| extent.data_type != DataType::Null);
            stated.for_each(|extent| *extent = Extent::unknown(extent.data_type.clone()));
        }
        let verdict = self.condition.judge(&extents);
        Ok(Candidate { segment: segment.clone(), leaves: self.paths.iter().map(leaf).collect(), extents, verdict })
    }
}

/// What the footer says of a segment's row group, for the fields at some paths in a projection of its file.
pub(super) fn extents(
    segment: &Segment,
    projection: &Projection,
    fields: &Schema,
    paths: &[Vec<usize>],
) -> Result<Vec<Extent>> {
    let extent = |(field, path): (&Field, &Vec<_>)| match projection.locate(path) {
        InFile::Missing => Ok(Extent::NULLS),
        InFile::Leaf(leaf) => segment.file.footer().extent(segment.row_group, leaf),
        InFile::Nested => Ok(Extent::unknown(field.data_type().clone())),
    };
    fields.fields().iter().zip(paths).map(extent).collect()
}

/// Gives how many were removed.
fn remove(is_ruled_out: Vec<bool>, candidates: &mut Vec<Candidate>) -> u64 {
    let (before, mut is_ruled_out) = (candidates.len(), is_ruled_out.into_iter());
    candidates.retain(|_| is_ruled_out.next() == Some(false));
    (before - candidates.len()) as u64
}

impl Candidate {
    pub fn footer(&self) -> &Footer {
        self.segment.file.footer()
    }

    pub fn details(&self, column: usize) -> Option<Details<'_>> {
        self.footer().details(self.segment.row_group, self.leaves[column]?).ok()
    }
}

/// Reads bytes of the candidates' files, with one call for each run of the same file.
pub(super) fn read_each<'a>(
    session: &Session,
    wanted: impl Iterator<Item = (&'a Candidate, Range<u64>)>,
) -> Result<Vec<Vec<u8>>> {
    let wanted: Vec<_> = wanted.map(|(candidate, bytes)| (&candidate.segment.file, bytes)).collect();
    let mut copies = Vec::new();
    for run in wanted.chunk_by(|(file, _), (next, _)| file.id() == next.id()) {
        let ranges: Vec<_> = run.iter().map(|(_, bytes)| bytes.clone()).collect();
        copies.extend(session.read_ranges(run[0].0, &ranges)?);
    }
    Ok(copies)
}

/// Cuts a list of things to read into lists whose bytes are few enough to hold at once.
pub(super) fn in_bounded_reads<T>(wanted: Vec<T>, bytes: impl Fn(&T) -> &Range<u64>) -> Vec<Vec<T>> {
    let (mut reads, mut taken) = (Vec::<Vec<T>>::new(), 0);
    for item in wanted {
        let len = bytes(&item).end - bytes(&item).start;
        match reads.last_mut() {
            Some(read) if taken + len <= MOST_READ_BYTES => read.push(item),
            _ => {
                reads.push(vec![item]);
                taken = 0;
            }
        }
        taken += len;
    }
    reads
}
