//! Reading a batch on the host's cores, with the parquet crate's decoders.
//!
//! Each column of each segment is a task. It splits its chunks into pages (`chunk`, `page`), pays for what they
//! expand to (`expansion`), has the crate decode physical values (`decode`), and gives those their type (`logical`).
//! `counts`, `repairs` and `guard` make up for what the crate does not check, misreads, or panics on.

mod chunk;
mod counts;
mod decode;
mod expansion;
mod guard;
mod logical;
mod page;
mod repairs;
mod streams;
#[cfg(test)]
pub(super) mod tests;

use std::sync::Arc;

use arrow_array::ArrayRef;
use rayon::prelude::*;

use self::chunk::{ChunkPages, Failure};
pub(super) use self::expansion::Allowance;
pub(super) use self::page::StoredPage;
use super::plan::{BatchPlan, ChunkPlan, Segment};
use super::session::Session;
use crate::{Column, Error, Field, Result};

/// A chunk, and the bytes of each of its parts.
type Fetched<'a> = (ChunkPlan<'a>, Vec<Vec<u8>>);

pub(super) fn read(session: &Session, allowance: &Arc<Allowance>, plan: &BatchPlan) -> Result<Vec<Column>> {
    let fields = plan.schema.fields();
    let mut tasks: Vec<_> = fields.iter().map(|_| Vec::new()).collect();
    for segment in &plan.segments {
        for (tasks, chunks) in tasks.iter_mut().zip(fetch(session, allowance, segment, fields.len())?) {
            tasks.push((segment, chunks));
        }
    }
    in_order(tasks.into_par_iter().enumerate().map(|(column, tasks)| {
        let field = &fields[column];
        let pieces = in_order(tasks.into_par_iter().map(|(segment, chunks)| {
            session.canceller.check().and_then(|()| read_pieces(session, allowance, segment, column, field, chunks))
        }))?;
        Column::from_arrow(session.stream.device(), field.data_type(), &pieces.concat())
            .map_err(|error| error.at(format_args!("{}: column {:?}", plan.segments[0].file.name(), field.name())))
    }))
}

/// The chunks of each of a segment's columns, from one call to its source.
fn fetch<'a>(
    session: &Session,
    allowance: &Allowance,
    segment: &'a Segment,
    columns: usize,
) -> Result<Vec<Vec<Fetched<'a>>>> {
    let plans = (0..columns).map(|column| segment.chunks(column).collect()).collect::<Result<Vec<Vec<_>>>>()?;
    let ranges: Vec<_> = plans.iter().flatten().flat_map(|plan| &plan.parts).map(|part| part.bytes.clone()).collect();
    // Chunks can come to more than their file only by overlapping, or by being asked for twice.
    let fetched = ranges.iter().map(|range| range.end - range.start).fold(0, u64::saturating_add);
    let beyond_file = fetched.saturating_sub(segment.file.source().len());
    allowance.spend(beyond_file).map_err(|error| error.at(segment.file.name()))?;
    let mut parts = session.read_ranges(&segment.file, &ranges)?.into_iter();
    let mut with_bytes = |plan: ChunkPlan<'a>| {
        let bytes = parts.by_ref().take(plan.parts.len()).collect();
        (plan, bytes)
    };
    Ok(plans.into_iter().map(|plans| plans.into_iter().map(&mut with_bytes).collect()).collect())
}

/// Gives the first task's error rather than the quickest's, so that a file always fails with the same message.
fn in_order<T: Send>(tasks: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    tasks.collect::<Vec<_>>().into_iter().collect()
}

/// The segment's rows of one column of the scan, in pieces.
fn read_pieces(
    session: &Session,
    allowance: &Arc<Allowance>,
    segment: &Segment,
    column: usize,
    field: &Field,
    chunks: Vec<Fetched<'_>>,
) -> Result<Vec<ArrayRef>> {
    let Segment { file, row_group, rows, .. } = segment;
    let here =
        |error: Error| error.at(format_args!("{}: column {:?}, row group {row_group}", file.name(), field.name()));
    let (stored, leaves) = segment.projection.stored_alone(column).map_err(here)?;
    let failure = Failure::default();
    let pages = |(leaf, (plan, parts)): (usize, Fetched<'_>)| {
        let (failure, allowance) = (failure.clone(), allowance.clone());
        Ok((leaf, ChunkPages::new(parts, &plan, stored.column(leaf), failure, allowance, session.check_crcs)?))
    };
    let leaves = leaves.into_iter().zip(chunks).map(pages).collect::<Result<_>>()?;
    let stored = Arc::new(stored);
    let pieces = guard::run(&stored, || decode::decode(stored.clone(), leaves, rows))
        .map_err(|error| failure.get().cloned().unwrap_or_else(|| here(error)))?;
    pieces.into_iter().map(|piece| logical::convert(&piece, field.data_type()).map_err(here)).collect()
}
