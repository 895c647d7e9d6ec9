//! The GPU back end of the reader.
//!
//! A batch's columns are dealt into a few waves. The waves' bytes go up one after the other, and each wave has a
//! stream and a thread of its own. Its pages are decompressed as they arrive, and decoded once all have, so only the
//! last wave is not hidden behind the upload:
//!
//! ```text
//! upload   | wave 0                  | wave 1    | wave 2 |
//! wave 0               | decompress  | decompress, decode, strings |
//! wave 1                                         | decompress, decode |
//! wave 2                                                  | decode |
//! ```

mod arrival;
mod columns;
mod counts;
mod decode;
mod faults;
mod fetch;
mod headers;
mod long_pages;
mod nesting;
mod outputs;
mod page_header;
mod pages;
mod paths;
mod pieces;
mod prefetch;
#[cfg(test)]
mod tests;
mod tree;
mod turns;
mod waves;

use std::thread;

use self::columns::ColumnPlan;
use self::fetch::Fetch;
pub(super) use self::nesting::PageRows;
pub(super) use self::prefetch::Prefetcher;
use self::turns::Turns;
use super::plan::{BatchPlan, ChunkPlan};
use super::session::Session;
use crate::parquet::worker::Worker;
use crate::{Column, Result, Stream};

pub(super) fn read(session: &Session, prefetcher: &Prefetcher, plan: &BatchPlan) -> Result<Vec<Column>> {
    let columns = (0..plan.schema.fields().len()).map(|index| ColumnPlan::new(plan, index));
    let (columns, readers) = (columns.collect::<Result<Vec<_>>>()?, session.stream.device().memory().readers.count());
    let waves = match session.is_remote && !columns.is_empty() {
        true => vec![columns],
        false => waves::deal(columns, readers, prefetcher.held_bytes()),
    };
    let decoded = read_waves(session, prefetcher, &waves, plan.rows)?;
    let mut columns: Vec<_> = waves.iter().flatten().zip(decoded.into_iter().flatten()).collect();
    columns.sort_by_key(|(plan, _)| plan.index);
    Ok(columns.into_iter().map(|(_, column)| column).collect())
}

fn read_waves(
    session: &Session,
    prefetcher: &Prefetcher,
    waves: &[Vec<ColumnPlan<'_>>],
    rows: u64,
) -> Result<Vec<Vec<Column>>> {
    let Some(last) = waves.len().checked_sub(1) else { return Ok(Vec::new()) };
    let turns = Turns::new(waves.iter().map(|wave| unpaced_scratch(wave)));
    let decode = |stream: &Stream, wave: usize, fetch: Fetch| {
        decode::decode(session, stream, &waves[wave], fetch, rows, &turns.of(wave))
    };
    let (stream, upload_stream) = (&session.stream, session.stream.fork()?);
    thread::scope(|threads| {
        let fetch = |wave: usize| prefetcher.fetch(session, &upload_stream, &chunks_of(&waves[wave]));
        let start = |wave| {
            let (fetch, stream) = (fetch(wave)?, stream.fork()?);
            let thread = thread::Builder::new().name("plinth-decode".into());
            Worker::start(threads, thread, move || decode(&stream, wave, fetch))
        };
        let decoders = (0..last).map(start).collect::<Result<Vec<_>>>()?;
        let last_fetch = fetch(last)?;
        prefetcher.start_next(session, &upload_stream);
        let last = decode(stream, last, last_fetch);
        decoders.into_iter().map(Worker::join).chain([last]).collect()
    })
}

/// The scratch of a wave's chunks that no upload holds back.
fn unpaced_scratch(wave: &[ColumnPlan<'_>]) -> u64 {
    let unpaced = chunks_of(wave).into_iter().filter(|plan| !fetch::is_staged(plan));
    unpaced.map(ChunkPlan::decompressed_bytes).fold(0, u64::saturating_add)
}

fn chunks_of<'a>(wave: &'a [ColumnPlan<'a>]) -> Vec<&'a ChunkPlan<'a>> {
    wave.iter().flat_map(|column| &column.chunks).map(|chunk| &chunk.plan).collect()
}

/// The rows that start in each page of a repeated chunk's parts.
pub(super) fn count_rows(session: &Session, plan: ChunkPlan<'_>) -> Result<Vec<PageRows>> {
    let stream = &session.stream;
    let bytes = Fetch::start(session, stream, &[&plan])?.next_arrived()?;
    Ok(nesting::count_rows(stream, vec![plan], &bytes)?.remove(0))
}
