//! Ruling out row groups in whose dictionaries no entry passes a term that the condition needs.
//!
//! The dictionaries of one column are read end to end by a scan of their own, on the reader's device, and each term is
//! evaluated over all of them at once.

use std::collections::HashMap;
use std::ops::Range;

use arrow_buffer::BooleanBufferBuilder;

use super::prune::{Candidate, Pruner, in_bounded_reads, read_each};
use super::survivors::{bits, strictly};
use super::terms::Term;
use crate::parquet::read::session::Session;
use crate::{ErrorKind, Field, Match, ParquetFile, Result, Scalar, Schema, Split};

/// Whether each candidate is ruled out.
pub(super) fn rule_out(session: &Session, pruner: &Pruner, candidates: &[Candidate]) -> Result<Vec<bool>> {
    let open: Vec<_> = candidates.iter().map(|candidate| open_terms(pruner, candidate)).collect();
    let mut refuted = vec![Vec::new(); candidates.len()];
    for (column, field) in pruner.schema.fields().iter().enumerate() {
        let on_column = |at: usize| open[at].get(&column).map_or(&[][..], Vec::as_slice);
        let asking = (0..candidates.len()).filter(|&at| !on_column(at).is_empty());
        let wanted = asking.filter_map(|at| Some((at, dictionary(&candidates[at], column)?)));
        for together in in_bounded_reads(wanted.collect(), |(_, bytes)| bytes) {
            let (asking, files): (Vec<_>, Vec<_>) =
                open_files(session, candidates, column, field, &together)?.into_iter().unzip();
            let mut terms: Vec<_> = asking.iter().flat_map(|&at| on_column(at)).copied().collect();
            terms.sort_unstable();
            terms.dedup();
            for (file, term) in unmet_terms(session, pruner, field, &files, &terms).or_else(no_evidence)? {
                refuted[asking[file]].extend(on_column(asking[file]).binary_search(&term).is_ok().then_some(term));
            }
        }
    }
    let is_ruled_out = |(candidate, refuted): (&Candidate, Vec<usize>)| {
        !refuted.is_empty() && !pruner.terms.may_pass(&candidate.extents, &refuted)
    };
    Ok(candidates.iter().zip(refuted).map(is_ruled_out).collect())
}

/// For each column, the terms that are worth trying on its dictionary, in ascending order.
fn open_terms(pruner: &Pruner, candidate: &Candidate) -> HashMap<usize, Vec<usize>> {
    let mut by_column = HashMap::<_, Vec<_>>::new();
    if !candidate.verdict.may_overflow {
        // A dictionary may take at most half of the bytes that it could save.
        let most_bytes = candidate.segment.chunk_bytes() / 2;
        for term in pruner.terms.worth_refuting(&candidate.extents, |term| can_refute(candidate, term, most_bytes)) {
            by_column.entry(pruner.terms.list[term].columns[0]).or_default().push(term);
        }
    }
    by_column
}

/// A null is in no dictionary. The bounds are in it, unless they were cut short.
fn can_refute(candidate: &Candidate, term: &Term, most_bytes: u64) -> bool {
    let &[column] = term.columns.as_slice() else { return false };
    let extent = &candidate.extents[column];
    let known = extent.bounds.iter().flat_map(|(min, max)| [min, max]);
    !known.chain(extent.has_nulls.then_some(&Scalar::Null)).any(|value| term.passes_at(value, &candidate.extents))
        && dictionary(candidate, column).is_some_and(|bytes| bytes.end - bytes.start <= most_bytes)
}

/// Where a column's dictionary is, if it has every value.
fn dictionary(candidate: &Candidate, column: usize) -> Option<Range<u64>> {
    candidate.footer().dictionary(candidate.segment.row_group, candidate.leaves[column]?).ok()?
}

/// Each dictionary that is sound, as a file, with its candidate.
fn open_files(
    session: &Session,
    candidates: &[Candidate],
    column: usize,
    field: &Field,
    wanted: &[(usize, Range<u64>)],
) -> Result<Vec<(usize, ParquetFile)>> {
    let pages = read_each(session, wanted.iter().map(|(at, bytes)| (&candidates[*at], bytes.clone())))?;
    let open = |(&(at, _), page): (&(usize, _), Vec<u8>)| {
        let candidate = &candidates[at];
        let (row_group, leaf) = (candidate.segment.row_group, candidate.leaves[column]?);
        Some((at, candidate.segment.file.dictionary_file(row_group, leaf, &page, field.name()).ok()?))
    };
    Ok(wanted.iter().zip(pages).filter_map(open).collect())
}

/// The pairs of a file and one of the `terms` where no row of the file passes the term.
fn unmet_terms(
    session: &Session,
    pruner: &Pruner,
    field: &Field,
    files: &[ParquetFile],
    terms: &[usize],
) -> Result<Vec<(usize, usize)>> {
    let scan = files.iter().fold(pruner.settings.clone(), |scan, file| scan.add(file, Split::All));
    let mut reader = session.stream.read(&scan.schema(&Schema::new([field.clone()]), Match::Name).build()?);
    let mut passing: Vec<_> = terms.iter().map(|_| BooleanBufferBuilder::new(0)).collect();
    while let Some(entries) = reader.next_batch()? {
        session.canceller.check()?;
        for (&term, passing) in terms.iter().zip(&mut passing) {
            let mask = session.stream.evaluate(&entries, &strictly(&pruner.terms.list[term].expr))?;
            let flags = session.stream.to_vec(bits(&mask))?;
            passing.append_packed_range(0..entries.rows() as usize, &flags);
        }
    }
    session.metrics().note_peak(reader.metrics().peak_bytes);
    let mut unmet = Vec::new();
    for (&term, mut passing) in terms.iter().zip(passing) {
        let (passing, mut start) = (passing.finish(), 0);
        for (file, entries) in files.iter().map(|file| file.rows() as usize).enumerate() {
            unmet.extend((passing.slice(start, entries).count_set_bits() == 0).then_some((file, term)));
            start += entries;
        }
    }
    Ok(unmet)
}

/// Dictionaries that cannot be read or tested rule nothing out. Reading their rows will say what is wrong, if anything
/// is.
fn no_evidence<T>(error: crate::Error) -> Result<Vec<T>> {
    use ErrorKind::{CorruptInput, InvalidArgument, OutOfMemory, Unsupported};
    if matches!(error.kind(), CorruptInput | InvalidArgument | OutOfMemory | Unsupported) {
        Ok(Vec::new())
    } else {
        Err(error)
    }
}
