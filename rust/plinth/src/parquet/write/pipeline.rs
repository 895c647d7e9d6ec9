//! From row groups to the sink. Threads encode a few at once, while the caller's own sends earlier ones out.

use std::collections::VecDeque;
use std::thread;

use super::cutter::Rows;
use super::encoded::EncodedGroup;
use super::footer::{self, MAGIC, PlacedGroup};
use super::layout::Layout;
use super::outflow::Outflow;
use super::{Sink, encode};
use crate::parquet::format::footer::{KeyValue, locate};
use crate::parquet::worker::Worker;
use crate::{Canceller, ErrorKind, Result, Stream};

/// Encoding a row group waits for the device several times, and the others' kernels fill those gaps.
const ENCODERS: usize = 4;
/// Those waits are most of what a small row group costs, so an encoder takes several, until they have this many bytes
/// or column chunks.
const ENOUGH_BYTES: u64 = 1 << 20;
const ENOUGH_CHUNKS: usize = 1024;
/// Encoding a row group takes about this many times its bytes.
const WORKING_COPIES: u64 = 4;

/// Encodes row groups and places them in the file. None of its threads outlives a call.
pub(super) struct Pipeline {
    stream: Stream,
    layout: Layout,
    canceller: Canceller,
    groups: Vec<PlacedGroup>,
    outflow: Outflow,
}

impl Pipeline {
    pub fn new(stream: &Stream, layout: Layout, sink: Sink, canceller: Canceller) -> Result<Self> {
        let mut outflow = Outflow::new(stream, sink.open()?)?;
        outflow.write(MAGIC)?;
        Ok(Self { stream: stream.clone(), layout, canceller, groups: Vec::new(), outflow })
    }

    /// Adds all the row groups that `next` gives, or none. The last one's bytes stay on the device, to go out while
    /// the next call encodes.
    pub fn add(&mut self, mut next: impl FnMut() -> Result<Option<Rows>>) -> Result<()> {
        let (groups, end, mut started) = (self.groups.len(), self.outflow.end(), VecDeque::new());
        let (stream, canceller) = (self.stream.clone(), self.canceller.clone());
        // A reservation would last while a slow sink is written, and hold up others. So memory is reserved only once it
        // has run out.
        let outcome = match self.run(&stream, ENCODERS, &mut started, &mut next) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                let bytes = started.front().map_or(0, |rows| WORKING_COPIES * rows.bytes);
                stream.with_memory(bytes, &[], &canceller, |stream| self.run(stream, 1, &mut started, &mut next))
            }
            outcome => outcome,
        };
        outcome.inspect_err(|_| {
            self.groups.truncate(groups);
            self.outflow.rewind(end);
        })
    }

    /// Encodes the `started` row groups, and then the `next` ones. After a failure, those that are not placed are left
    /// in `started`. With `at_once` at 1 nothing overlaps, which takes the least memory.
    fn run(
        &mut self,
        stream: &Stream,
        at_once: usize,
        started: &mut VecDeque<Rows>,
        mut next: impl FnMut() -> Result<Option<Rows>>,
    ) -> Result<()> {
        let Self { layout, canceller, groups, outflow, .. } = self;
        let layout = &*layout;
        let most_groups = if at_once == 1 { 1 } else { ENOUGH_CHUNKS.div_ceil(layout.leaves.len().max(1)) };
        thread::scope(|scope| {
            // The first `taken` of those that are started have an encoder.
            let (mut encoders, mut taken) = (VecDeque::new(), 0);
            loop {
                canceller.check()?;
                if at_once == 1 {
                    outflow.send(canceller)?;
                }
                while encoders.len() < at_once {
                    let (mut share, first) =
                        (next_share(started, taken, most_groups, &mut next)?, groups.len() + taken);
                    if share.is_empty() {
                        break;
                    }
                    taken += share.len();
                    for rows in &mut share {
                        rows.categories = layout.categories(stream, rows.first..rows.first + rows.count)?;
                    }
                    let (fork, thread) = (stream.fork()?, thread::Builder::new().name("plinth-encode".into()));
                    encoders
                        .push_back(Worker::start(scope, thread, move || encode_fully(&fork, layout, &share, first))?);
                }
                let Some(encoder) = encoders.pop_front() else { return Ok(()) };
                outflow.send(canceller)?;
                for encoded in encoder.join()? {
                    if taken == 1 {
                        outflow.send(canceller)?;
                    }
                    let (first_row, rows) = (started[0].first, started[0].count);
                    groups.push(PlacedGroup { start: outflow.end(), first_row, rows, chunks: encoded.chunks });
                    encoded.bytes.iter().try_for_each(|bytes| outflow.push(bytes))?;
                    started.pop_front();
                    taken -= 1;
                }
            }
        })
    }

    /// Sends the last pages and the footer, and completes the sink. Gives the file's size.
    pub fn finish(&mut self, key_values: Vec<&KeyValue>) -> Result<u64> {
        self.outflow.send(&self.canceller)?;
        let footer = footer::serialise(&self.layout, &self.groups, key_values, self.outflow.end());
        self.canceller.check()?;
        // A footer past the reader's limit is refused here, and not when the file is first opened.
        locate(self.outflow.end() + footer.len() as u64, &footer)?;
        self.outflow.write(&footer)?;
        self.outflow.finish().map(|()| self.outflow.end())
    }
}

/// One encoder's row groups, which follow the first `taken` of those `started`. It starts more as it needs them.
fn next_share(
    started: &mut VecDeque<Rows>,
    taken: usize,
    most: usize,
    mut next: impl FnMut() -> Result<Option<Rows>>,
) -> Result<Vec<Rows>> {
    let (mut share, mut bytes) = (Vec::new(), 0);
    while bytes < ENOUGH_BYTES && share.len() < most {
        if started.len() == taken + share.len() {
            started.extend(next()?);
        }
        let Some(rows) = started.get(taken + share.len()) else { break };
        bytes += rows.bytes;
        share.push(rows.clone());
    }
    Ok(share)
}

/// Encodes the row groups from number `first` on, and waits for the device, which is then done with the caller's
/// buffers.
fn encode_fully(stream: &Stream, layout: &Layout, groups: &[Rows], first: usize) -> Result<Vec<EncodedGroup>> {
    let encoded = encode(stream, layout, groups);
    stream.synchronize().and(encoded).map_err(|error| match groups.len() {
        1 => error.at(format_args!("row group {first}")),
        count => {
            // Bad rows fail again alone, which shows whose they are.
            let alone = |(rows, number)| encode_fully(stream, layout, rows, number).err();
            let has_bad_rows = matches!(error.kind(), ErrorKind::InvalidArgument | ErrorKind::Unsupported);
            let found = groups.chunks(1).zip(first..).filter(|_| has_bad_rows).find_map(alone);
            found.unwrap_or_else(|| error.at(format_args!("row groups {first} to {}", first + count - 1)))
        }
    })
}
