//! Bringing column chunks to the device, each as one buffer that joins its parts.

use std::ops::Range;
use std::sync::Arc;

use super::arrival::Arrival;
use crate::parquet::format::source::{Place, Source};
use crate::parquet::read::plan::ChunkPlan;
use crate::parquet::read::session::Session;
use crate::parquet::{ParquetFile, RangeRequest};
use crate::{Buffer, HostBuffer, Result, Stream};

/// The caller's source is asked for this many pinned blocks at once, so that its threads can share them.
const BLOCKS_A_CALL: usize = 16;

/// Chunks that the transfer threads read arrive in *instalments*, so that the first can be decompressed while the others
/// travel. One has at least this many bytes to decompress, which fill the card. Unit tests have many in a small file.
pub(super) const INSTALMENT_BYTES: u64 = if cfg!(test) { 1000 } else { 256 << 20 };

/// Chunks that are on their way to the device.
pub(super) struct Fetch {
    pub chunks: Vec<Coming>,
}

/// A chunk's buffer, which must not be used before its arrival.
pub(super) type Coming = (Buffer, Arc<Arrival>);

/// How a file's bytes reach the device.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Route {
    /// They are pinned, or there already.
    Direct,
    /// The transfer threads read them into pinned blocks.
    Staged,
    /// The caller does.
    Caller,
}

/// Consecutive bytes of a file, and their place in a device buffer.
struct Run {
    file: ParquetFile,
    offset: u64,
    bytes: Range<u64>,
}

impl Fetch {
    /// Queues the chunks' bytes behind those of earlier fetches.
    pub fn start(session: &Session, stream: &Stream, plans: &[&ChunkPlan<'_>]) -> Result<Self> {
        session.metrics().bytes_read += plans.iter().map(|plan| plan.stored_bytes()).sum::<u64>();
        let mut chunks = Vec::with_capacity(plans.len());
        for plans in instalments(plans, stream.device().memory().readers.count()) {
            let arrival = Arc::<Arrival>::default();
            chunks.extend(queue(session, stream, plans, &arrival)?.into_iter().map(|it| (it, arrival.clone())));
        }
        Ok(Self { chunks })
    }

    /// Waits until the copies of the next chunk are queued. Gives its bytes, and those of the chunks after it that have
    /// arrived too, or none at the end.
    pub fn next_arrived(&mut self) -> Result<Vec<Buffer>> {
        let Some((_, first)) = self.chunks.first() else { return Ok(Vec::new()) };
        first.wait()?;
        // What a unit test exercises must not depend on timing.
        let is_here = |(_, arrival): &&Coming| Arc::ptr_eq(arrival, first) || (arrival.is_over() && !cfg!(test));
        let count = self.chunks.iter().take_while(is_here).count();
        self.chunks.drain(..count).map(|(buffer, arrival)| arrival.wait().map(|()| buffer)).collect()
    }
}

/// Cuts some chunks into even runs. Each has a buffer of its own, or else reading the first would hold up the copies
/// into the others. Where `readers` share the device there is one, since their work overlaps anyway.
fn instalments<'a, 'b>(plans: &'a [&'b ChunkPlan<'b>], readers: u64) -> impl Iterator<Item = &'a [&'b ChunkPlan<'b>]> {
    let weight = move |plan: &&ChunkPlan<'_>| match readers <= 1 && is_staged(plan) && plan.is_whole() {
        true => u128::from(plan.decompressed_bytes()),
        false => 0,
    };
    let total: u128 = plans.iter().map(weight).sum();
    let (size, mut end) = (total / (total / u128::from(INSTALMENT_BYTES)).max(1) + 1, 0);
    plans.chunk_by(move |plan, _| {
        let start = end;
        end += weight(plan);
        start / size == end / size
    })
}

/// A buffer for each chunk, with its copies queued or added to `arrival`.
fn queue(session: &Session, stream: &Stream, plans: &[&ChunkPlan<'_>], arrival: &Arrival) -> Result<Vec<Buffer>> {
    let mut chunks = vec![None; plans.len()];
    for (plan, chunk) in plans.iter().zip(&mut chunks).filter(|(plan, _)| route(plan) == Route::Direct) {
        *chunk = Some(take_directly(stream, plan).map_err(|error| error.at(plan.place))?);
    }

    let (buffer, runs) = lay_out(stream, plans, Route::Staged, &mut chunks)?;
    let runs = Arc::new(runs);
    for piece in stream.pieces(buffer.len()) {
        let (to, runs) = (buffer.slice(piece.clone())?, runs.clone());
        let (stream, canceller) = (stream.clone(), session.canceller.clone());
        arrival.add(move || {
            canceller.check().and_then(|()| stream.upload_piece(&to, |to| read_piece(&runs, piece, to)))
        })?;
    }

    let (buffer, runs) = lay_out(stream, plans, Route::Caller, &mut chunks)?;
    ask_callers(session, stream, &runs, &buffer)?;
    Ok(chunks.into_iter().flatten().collect())
}

fn source<'a>(plan: &ChunkPlan<'a>) -> &'a Source {
    plan.place.segment.file.source()
}

pub(super) fn is_staged(plan: &ChunkPlan<'_>) -> bool {
    route(plan) == Route::Staged
}

fn route(plan: &ChunkPlan<'_>) -> Route {
    match source(plan).place() {
        Place::Host(bytes) if bytes.is_pinned() => Route::Direct,
        Place::Device(bytes) if bytes.device().is_gpu() => Route::Direct,
        Place::Caller(_) => Route::Caller,
        _ => Route::Staged,
    }
}

/// Bytes that are on the device stay where they lie, unless parts must be joined.
fn take_directly(stream: &Stream, plan: &ChunkPlan<'_>) -> Result<Buffer> {
    let place = source(plan).place();
    if let (Place::Device(file), [part]) = (place, plan.parts.as_slice()) {
        return file.check_on(Some(stream.device())).and_then(|()| file.slice(part.bytes.clone()));
    }
    let (joined, mut done) = (stream.allocate(plan.stored_bytes())?, 0);
    for from in plan.parts.iter().map(|part| part.bytes.clone()) {
        let to = joined.slice(done..done + (from.end - from.start))?;
        match place {
            Place::Device(file) => stream.copy(&file.slice(from)?, &to)?,
            Place::Host(file) => stream.upload(&file.slice(from)?, &to)?,
            Place::File(_) | Place::Caller(_) => unreachable!("the route is not direct"),
        }
        done += to.len();
    }
    Ok(joined)
}

/// Gives the chunks that take one route their places in a new buffer. They lie there in their files' order, so that
/// neighbours are read together.
fn lay_out(
    stream: &Stream,
    plans: &[&ChunkPlan<'_>],
    wanted: Route,
    chunks: &mut [Option<Buffer>],
) -> Result<(Buffer, Vec<Run>)> {
    let mut order: Vec<_> = plans.iter().zip(chunks).filter(|(plan, _)| route(plan) == wanted).collect();
    order.sort_by_key(|(plan, _)| (plan.place.key().file, plan.chunk.bytes.start));
    let buffer = stream.allocate(order.iter().map(|(plan, _)| plan.stored_bytes()).sum())?;
    let (mut runs, mut end) = (Vec::<Run>::new(), 0);
    for (plan, chunk) in order {
        *chunk = Some(buffer.slice(end..end + plan.stored_bytes())?);
        for part in &plan.parts {
            let bytes = end..end + (part.bytes.end - part.bytes.start);
            let run = Run { file: plan.place.segment.file.clone(), offset: part.bytes.start, bytes };
            end = run.bytes.end;
            match runs.last_mut() {
                Some(last) if last.is_followed_by(&run) => last.bytes.end = end,
                _ => runs.push(run),
            }
        }
    }
    Ok((buffer, runs))
}

impl Run {
    fn is_followed_by(&self, next: &Self) -> bool {
        self.file.id() == next.file.id() && self.offset + (self.bytes.end - self.bytes.start) == next.offset
    }
}

/// The parts of the runs that fall in a piece of their buffer, with their places in that piece.
fn runs_in(runs: &[Run], piece: Range<u64>) -> impl Iterator<Item = Run> {
    let first = runs.partition_point(|run| run.bytes.end <= piece.start);
    runs[first..].iter().take_while(move |run| run.bytes.start < piece.end).map(move |run| {
        let (start, end) = (run.bytes.start.max(piece.start), run.bytes.end.min(piece.end));
        let offset = run.offset + (start - run.bytes.start);
        Run { file: run.file.clone(), offset, bytes: start - piece.start..end - piece.start }
    })
}

fn read_piece(runs: &[Run], piece: Range<u64>, to: &mut [u8]) -> Result<()> {
    runs_in(runs, piece).try_for_each(|Run { file, offset, bytes }| {
        let to = &mut to[bytes.start as usize..bytes.end as usize];
        file.source().read_into(offset, to).map_err(|error| error.at(file.name()))
    })
}

/// Has the callers' sources fill pinned blocks on this thread, and queues their copies.
fn ask_callers(session: &Session, stream: &Stream, runs: &[Run], buffer: &Buffer) -> Result<()> {
    let pieces: Vec<_> = stream.pieces(buffer.len()).collect();
    let mut left = pieces.as_slice();
    while !left.is_empty() {
        session.canceller.check()?;
        let blocks = stream.lend_blocks(left.iter().take(BLOCKS_A_CALL).map(|piece| piece.end - piece.start))?;
        let pieces;
        (pieces, left) = left.split_at(blocks.len());
        fill_blocks(runs, pieces, &blocks)?;
        for (piece, block) in pieces.iter().zip(&blocks) {
            stream.upload(block, &buffer.slice(piece.clone())?)?;
        }
    }
    Ok(())
}

fn fill_blocks(runs: &[Run], pieces: &[Range<u64>], blocks: &[HostBuffer]) -> Result<()> {
    let wanted =
        pieces.iter().zip(blocks).flat_map(|(piece, block)| runs_in(runs, piece.clone()).map(move |run| (run, block)));
    for of_file in wanted.collect::<Vec<_>>().chunk_by(|(run, _), (next, _)| run.file.id() == next.file.id()) {
        let request = |(run, block): &(Run, &HostBuffer)| {
            Ok(RangeRequest { offset: run.offset, buffer: block.slice(run.bytes.clone())? })
        };
        let source = of_file[0].0.file.source();
        let Place::Caller(read) = source.place() else { unreachable!("the route is the caller's") };
        read(&of_file.iter().map(request).collect::<Result<Vec<_>>>()?).map_err(|error| error.at(source.name()))?;
    }
    Ok(())
}
