//! From row groups to the sink. Threads encode a few at once, while the caller's own sends earlier ones out.

use std::collections::VecDeque;
use std::{panic, thread};

use super::cutter::Rows;
use super::encoded::EncodedGroup;
use super::footer::{self, MAGIC, PlacedGroup};
use super::layout::Layout;
use super::outflow::Outflow;
use super::{Sink, encode};
use crate::error::error;
use crate::parquet::format::footer::{KeyValue, locate};
use crate::{Canceller, ErrorKind, Result, Stream};

/// Encoding a row group waits for the device several times, and the others' kernels fill those gaps.
const GROUPS_AT_ONCE: usize = 4;
/// Encoding a row group takes about this many times its bytes.
const WORKING_COPIES: u64 = 4;

/// No thread of it outlives a call.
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
        // A slow sink would hold up others' reservations, so there is one only where memory has run out.
        let outcome = match self.run(&stream, GROUPS_AT_ONCE, &mut started, &mut next) {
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
    /// in `started`. With one at once nothing overlaps, which takes the least memory.
    fn run(
        &mut self,
        stream: &Stream,
        at_once: usize,
        started: &mut VecDeque<Rows>,
        mut next: impl FnMut() -> Result<Option<Rows>>,
    ) -> Result<()> {
        let Self { layout, canceller, groups, outflow, .. } = self;
        let layout = &*layout;
        thread::scope(|scope| {
            let mut encoders = VecDeque::new();
            loop {
                canceller.check()?;
                if at_once == 1 {
                    outflow.send(canceller)?;
                }
                while encoders.len() < at_once {
                    if started.len() == encoders.len() {
                        started.extend(next()?);
                    }
                    let Some(mut rows) = started.get(encoders.len()).cloned() else { break };
                    rows.categories = layout.categories(stream, rows.first..rows.first + rows.count)?;
                    let (fork, thread) = (stream.fork()?, thread::Builder::new().name("plinth-encode".into()));
                    let encoder = thread.spawn_scoped(scope, move || encode_fully(&fork, layout, &rows));
                    encoders
                        .push_back(encoder.map_err(|cause| error!(OutOfMemory, "could not start a thread: {cause}"))?);
                }
                let Some(encoder) = encoders.pop_front() else { return Ok(()) };
                outflow.send(canceller)?;
                let encoded = encoder.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
                let encoded = encoded.map_err(|error| error.at(format_args!("row group {}", groups.len())))?;
                let (first_row, rows) = (started[0].first, started[0].count);
                groups.push(PlacedGroup { start: outflow.end(), first_row, rows, chunks: encoded.chunks });
                encoded.bytes.iter().try_for_each(|bytes| outflow.push(bytes))?;
                started.pop_front();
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

/// Encodes a row group and waits for the device, which is then done with the caller's buffers.
fn encode_fully(stream: &Stream, layout: &Layout, rows: &Rows) -> Result<EncodedGroup> {
    let encoded = encode(stream, layout, rows);
    stream.synchronize().and(encoded)
}
