//! Narrowing row groups to the rows that the statistics of their pages leave in doubt.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use super::prune::{Candidate, Pruner, read_each};
use super::terms::Term;
use crate::expr::Extent;
use crate::parquet::read::directory::Directory;
use crate::parquet::read::plan::ChunkPlace;
use crate::parquet::read::rows::RowRanges;
use crate::parquet::read::session::Session;
use crate::{Result, Scalar};

/// Fewer than this are judged sooner than another thread wakes.
const LEAST_CANDIDATES_A_THREAD: usize = 4;

/// A column index that is worth reading.
struct Wanted {
    candidate: usize,
    column: usize,
    leaf: usize,
    bytes: Range<u64>,
}

/// The first row of a page of a column, and what the page holds.
type PageStart = (u64, usize, Extent);

/// The rows of each candidate that must be read.
pub(super) fn narrow(session: &Session, pruner: &Pruner, candidates: &[Candidate]) -> Result<Vec<RowRanges>> {
    let wanted: Vec<_> = candidates.iter().enumerate().flat_map(|(at, each)| wanted(pruner, at, each)).collect();
    let indexes = read_each(session, wanted.iter().map(|each| (&candidates[each.candidate], each.bytes.clone())))?;
    let place = |each: &Wanted| ChunkPlace { segment: &candidates[each.candidate].segment, leaf: each.leaf };
    let directories = session.directories(&wanted.iter().map(place).collect::<Vec<_>>())?;
    let mut evidence = vec![Vec::new(); candidates.len()];
    for ((each, index), directory) in wanted.iter().zip(&indexes).zip(directories) {
        evidence[each.candidate].extend(directory.map(|directory| (each, index, directory)));
    }
    let tasks = candidates.par_iter().zip(evidence).with_min_len(LEAST_CANDIDATES_A_THREAD);
    let narrowed = tasks.map(|(candidate, evidence)| {
        let starts =
            evidence.iter().filter_map(|(each, index, directory)| page_starts(candidate, each, index, directory));
        rows_in_doubt(pruner, candidate, starts.flatten().collect())
    });
    Ok(narrowed.collect())
}

fn wanted(pruner: &Pruner, at: usize, candidate: &Candidate) -> Vec<Wanted> {
    let index = |column| {
        let details = candidate.details(column).filter(|details| details.data_page_count() != Some(1))?;
        Some(Wanted { candidate: at, column, leaf: candidate.leaves[column]?, bytes: details.column_index()? })
    };
    let can_refute =
        |term: &Term| term.columns.iter().any(|&column| index(column).is_some()) && !may_pass_as_nan(candidate, term);
    let open = pruner.terms.worth_refuting(&candidate.extents, can_refute);
    let columns: BTreeSet<_> = open.into_iter().flat_map(|term| &pruner.terms.list[term].columns).collect();
    columns.into_iter().copied().filter_map(index).collect()
}

/// Few writers count NaNs, so a term that NaN passes is refuted only by pages of nulls.
fn may_pass_as_nan(candidate: &Candidate, term: &Term) -> bool {
    let &[column] = term.columns.as_slice() else { return false };
    let Extent { data_type, has_nans, has_nulls, .. } = &candidate.extents[column];
    data_type.is_float() && *has_nans && !has_nulls && term.passes_at(&Scalar::Float(f64::NAN), &candidate.extents)
}

fn page_starts(candidate: &Candidate, wanted: &Wanted, index: &[u8], directory: &Directory) -> Option<Vec<PageStart>> {
    let rows: Vec<_> = directory.pages().iter().map(|page| page.rows.end - page.rows.start).collect();
    let (row_group, chunk) = (candidate.segment.row_group, &candidate.extents[wanted.column]);
    let extents = candidate.footer().page_extents(row_group, wanted.leaf, index, chunk, &rows)?;
    Some(directory.pages().iter().zip(extents).map(|(page, extent)| (page.rows.start, wanted.column, extent)).collect())
}

/// Columns end their pages at different rows, so each stretch between two starts is judged on its own.
fn rows_in_doubt(pruner: &Pruner, candidate: &Candidate, mut starts: Vec<PageStart>) -> RowRanges {
    let segment = &candidate.segment;
    if starts.is_empty() {
        return segment.rows.clone();
    }
    starts.sort_by_key(|&(row, ..)| row);
    let ends: Vec<_> = starts[1..].iter().map(|&(row, ..)| row).chain([segment.group_rows()]).collect();
    let mut extents = candidate.extents.clone();
    let stretches = starts.into_iter().zip(ends).filter_map(|((start, column, extent), end)| {
        extents[column] = extent;
        (start < end && !pruner.condition.judge(&extents).rules_out()).then_some(start..end)
    });
    stretches.flat_map(|rows| segment.rows.within(rows)).collect()
}
