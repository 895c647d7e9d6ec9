//! The GPU back end of the reader.
//!
//! A batch's columns are dealt into a few waves. The waves' bytes go up one after the other, and each
//! wave is decoded on a stream and a thread of its own as soon as it has arrived, so only the last is not
//! hidden behind the upload:
//!
//! ```text
//! upload   | wave 0          | wave 1    | wave 2 |
//! wave 0                     | headers, decompress, decode, strings |
//! wave 1                                 | headers, decompress, decode |
//! wave 2                                          | headers, decode |
//! ```

mod ahead;
mod columns;
mod counts;
mod decode;
mod faults;
mod fetch;
mod headers;
mod nesting;
mod outputs;
mod page;
mod pages;
mod paths;
mod pieces;
mod tree;

use std::cmp::Reverse;
use std::{panic, thread};

pub(super) use self::ahead::ReadAhead;
use self::columns::ColumnPlan;
use self::fetch::Fetch;
use super::plan::{BatchPlan, ChunkPlan};
use super::session::Session;
use crate::device::transfer_threads;
use crate::error::error;
use crate::{Column, Result};

/// With the stream that uploads and the caller's, this many fill the driver's eight hardware queues.
const MOST_WAVES: u64 = 6;
/// Fewer bytes than this upload faster than a wave starts.
const LEAST_WAVE_BYTES: u64 = 8 << 20;

pub(super) fn read(session: &Session, plan: &BatchPlan) -> Result<Vec<Column>> {
    let stream = &session.stream;
    let columns = (0..plan.schema.fields().len()).map(|index| ColumnPlan::new(plan, index));
    let waves = deal(columns.collect::<Result<_>>()?);
    let wish = session.ahead().wish.take();
    let early = wish.as_ref().map_or_else(Vec::new, |(next, room)| session.ahead().choose(next, *room));
    let upload_stream = stream.fork()?;
    let decoded = transfer_threads()?.in_place_scope_fifo(|uploads| {
        thread::scope(|decoders| {
            let start = |wave| {
                let fetch = Fetch::start(session, &upload_stream, chunks_of(wave), uploads)?;
                let decode =
                    move || decode::decode(&stream.fork()?, wave, &fetch.wait()?, plan.rows, session.check_crcs);
                let decoder = thread::Builder::new().name("plinth-decode".into()).spawn_scoped(decoders, decode);
                decoder.map_err(|cause| error!(OutOfMemory, "could not start a thread: {cause}"))
            };
            let started = waves.iter().map(Vec::as_slice).map(start).collect::<Result<Vec<_>>>()?;
            ahead::fetch(session, &upload_stream, &early, uploads);
            let finished =
                started.into_iter().map(|decoder| decoder.join().unwrap_or_else(|p| panic::resume_unwind(p)));
            finished.collect::<Result<Vec<_>>>()
        })
    })?;
    let mut columns: Vec<_> = waves.iter().flatten().zip(decoded.into_iter().flatten()).collect();
    columns.sort_by_key(|(plan, _)| plan.index);
    Ok(columns.into_iter().map(|(_, column)| column).collect())
}

fn chunks_of<'a>(wave: &'a [ColumnPlan<'a>]) -> Vec<&'a ChunkPlan<'a>> {
    wave.iter().flat_map(|column| &column.chunks).map(|chunk| &chunk.plan).collect()
}

/// Deals columns into waves of about equal bytes, with the least to decode last.
fn deal(mut columns: Vec<ColumnPlan<'_>>) -> Vec<Vec<ColumnPlan<'_>>> {
    columns.sort_by_cached_key(|column| Reverse(column.stored_bytes()));
    let total: u64 = columns.iter().map(ColumnPlan::stored_bytes).sum();
    let share = (total / MOST_WAVES + 1).max(LEAST_WAVE_BYTES);
    let (mut waves, mut wave, mut bytes) = (Vec::new(), Vec::new(), 0);
    for column in columns {
        bytes += column.stored_bytes();
        wave.push(column);
        if bytes >= share {
            waves.push(std::mem::take(&mut wave));
            bytes = 0;
        }
    }
    waves.extend((!wave.is_empty()).then_some(wave));
    waves.sort_by_cached_key(|wave| Reverse(wave.iter().map(ColumnPlan::decoded_bytes).sum::<f64>() as u64));
    waves
}
