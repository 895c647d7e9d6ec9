//! State that is larger than a task's share, as pieces of batches.
//!
//! The pieces of one batch spill together, so that a spill is large however many there are. They come back a few at a
//! time, along with those of other batches.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::plan::Operator;
use super::task::Task;
use crate::compute::Pieces;
use crate::memory::{Found, Spillable};
use crate::{Batch, Column, HostBuffer, Result, Schema, Stream};

/// Keys that this many seeds have not told apart have the same hash under all.
pub(super) const MOST_LEVELS: u32 = 8;

/// Some rows, and a share in the batch that they lie in.
#[derive(Clone)]
pub(super) struct Piece {
    whole: Arc<Whole>,
    place: usize,
    pub rows: u64,
}

struct Whole {
    pieces: Spillable<Pieces>,
    schema: Schema,
    row_bytes: f64,
}

impl Piece {
    /// A handle to each piece of a batch. Its memory is freed when the last of them is dropped.
    pub fn all_of(spill_stream: &Stream, pieces: Pieces) -> Vec<Self> {
        let (schema, row_bytes) = (pieces.batch.schema().clone(), pieces.batch.row_bytes());
        let sizes = Vec::from_iter(pieces.rows().map(|rows| rows.end - rows.start));
        let whole = Arc::new(Whole { pieces: Spillable::new(spill_stream, pieces), schema, row_bytes });
        sizes.into_iter().enumerate().map(|(place, rows)| Self { whole: whole.clone(), place, rows }).collect()
    }

    pub fn bytes(&self) -> u64 {
        (self.rows as f64 * self.whole.row_bytes) as u64
    }

    /// The packed bytes of each of some pieces.
    pub fn pack(stream: &Stream, pieces: &[Self]) -> Result<Vec<HostBuffer>> {
        let (mut all, mut places, mut resident) = (Vec::new(), Vec::new(), Vec::new());
        for (place, piece) in pieces.iter().enumerate() {
            let mut spilled = Vec::new();
            if let Some(batch) = piece.whole.fetch(piece.place..piece.place + 1, &mut spilled)? {
                places.push(place);
                resident.push(batch);
            }
            all.push(HostBuffer::from(spilled));
        }
        let packed = stream.pack(&resident)?;
        let bytes = HostBuffer::from(stream.to_vec(packed.bytes())?);
        for (place, own) in places.into_iter().zip(packed.ranges()) {
            all[place] = bytes.slice(own)?;
        }
        Ok(all)
    }

    /// Whether its rows come straight after another's, in the same batch.
    fn follows(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.whole, &other.whole) && self.place == other.place + 1
    }
}

impl Whole {
    /// Gives the rows of some pieces if they are on the device, and otherwise adds their packed bytes to `packed`.
    fn fetch(&self, places: Range<usize>, packed: &mut Vec<u8>) -> Result<Option<Batch>> {
        self.pieces.find(|found| match found {
            Found::OnDevice(pieces) => pieces.slice(places).map(Some),
            Found::Spilled(extents, blocks) => {
                for (block, bytes) in extents[places].iter().flatten() {
                    packed.extend_from_slice(&blocks[*block].read(bytes.clone())?);
                }
                Ok(None)
            }
        })
    }
}

/// Where to cut some rows of a batch into pieces of about `bytes`.
pub(super) fn ends_of_pieces(row_bytes: f64, rows: Range<u64>, bytes: u64) -> impl Iterator<Item = u64> {
    let each = ((bytes as f64 / row_bytes.max(1.0)) as u64).max(1);
    rows.clone().step_by(each as usize).map(move |start| rows.end.min(start.saturating_add(each)))
}

/// Pieces in order.
#[derive(Clone, Default)]
pub(super) struct Queue {
    pieces: VecDeque<Piece>,
    bytes: u64,
}

impl Queue {
    /// All the rows of an input, in pieces of about `bytes`.
    pub fn of(task: &Task, mut input: Operator, bytes: u64) -> Result<Self> {
        let mut queue = Self::default();
        while let Some(batch) = input()? {
            let ends = ends_of_pieces(batch.row_bytes(), 0..batch.rows(), bytes).collect();
            Piece::all_of(&task.stream, Pieces { batch, ends }).into_iter().for_each(|piece| queue.push(piece));
        }
        Ok(queue)
    }

    /// Gives its rows in batches of about `bytes`.
    pub fn into_operator(mut self, task: &Arc<Task>, bytes: u64) -> Operator {
        let task = task.clone();
        Box::new(move || self.take(&task, bytes))
    }

    pub fn rows(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.rows).sum()
    }

    pub fn push(&mut self, piece: Piece) {
        self.bytes += piece.bytes();
        self.pieces.extend((piece.rows > 0).then_some(piece));
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Takes off the first piece, and as many more of the same schema as keep it all within `bytes`.
    pub fn take(&mut self, task: &Task, bytes: u64) -> Result<Option<Batch>> {
        let Some(first) = self.pieces.pop_front() else { return Ok(None) };
        let (mut total, schema, mut taken) = (first.bytes(), first.whole.schema.clone(), vec![first]);
        while let Some(next) =
            self.pieces.front().filter(|next| next.whole.schema == schema && total + next.bytes() <= bytes)
        {
            total += next.bytes();
            taken.extend(self.pieces.pop_front());
        }
        self.bytes -= total;
        task.step(2 * total, &[], |stream| concat(stream, &schema, &taken)).map(Some)
    }
}

/// One batch with the rows of some pieces, in order. Those that adjoin in a batch are copied as one, and spilled ones
/// are unpacked together.
fn concat(stream: &Stream, schema: &Schema, pieces: &[Piece]) -> Result<Batch> {
    let (mut batches, mut packed) = (Vec::new(), Vec::new());
    for run in pieces.chunk_by(|piece, next| next.follows(piece)) {
        if let Some(resident) = run[0].whole.fetch(run[0].place..run[0].place + run.len(), &mut packed)? {
            batches.extend((!packed.is_empty()).then(|| stream.unpack(schema, &mem::take(&mut packed))).transpose()?);
            batches.push(resident);
        }
    }
    if batches.is_empty() {
        return stream.unpack(schema, &packed);
    }
    batches.extend((!packed.is_empty()).then(|| stream.unpack(schema, &packed)).transpose()?);
    stream.concat_batches(&batches)
}

/// Rows that are dealt by the hash of their keys, for the `level`th time.
pub(super) struct Partitions {
    level: u32,
    queues: Vec<Queue>,
}

impl Partitions {
    /// For rows of unknown total size: as many as cut a batch of `batch_bytes` into pieces that are not tiny.
    pub fn new(level: u32, batch_bytes: u64) -> Self {
        const PIECE_BYTES: u64 = 64 << 10;
        Self::of_count(level, (batch_bytes / PIECE_BYTES).max(16))
    }

    /// For rows that are known to need about `count`.
    pub fn of_count(level: u32, count: u64) -> Self {
        Self { level, queues: vec![Queue::default(); count.clamp(4, 256) as usize] }
    }

    /// The seed is not Spark's, by which a shuffle may have sent just these keys here.
    pub fn deal(&self, stream: &Stream, batch: &Batch, keys: &[Column]) -> Result<Pieces> {
        stream.deal_by_hash(batch, keys, self.level, self.queues.len() as u32)
    }

    /// Adds the pieces of what it has dealt.
    pub fn add(&mut self, pieces: Vec<Piece>) {
        self.queues.iter_mut().zip(pieces).for_each(|(queue, piece)| queue.push(piece));
    }

    /// Their number was chosen before the rows were known, so most are small. This groups neighbours into runs that
    /// fit in `bytes`, counting `scratch` more for each row, and gives the runs' lengths. A larger one is a run alone.
    pub fn runs(&self, scratch: f64, bytes: u64) -> Vec<usize> {
        let (mut runs, mut total) = (Vec::new(), 0);
        for weight in self.queues.iter().map(|queue| queue.bytes + (queue.rows() as f64 * scratch) as u64) {
            total += weight;
            match runs.last_mut() {
                Some(length) if total <= bytes => *length += 1,
                _ => {
                    runs.push(1);
                    total = weight;
                }
            }
        }
        runs
    }

    /// A queue for each of some [`Self::runs`].
    pub fn into_queues(self, runs: &[usize]) -> Vec<Queue> {
        let mut queues = self.queues.into_iter();
        let joined = |&length: &usize| {
            let mut run = Queue::default();
            queues.by_ref().take(length).flat_map(|queue| queue.pieces).for_each(|piece| run.push(piece));
            run
        };
        runs.iter().map(joined).collect()
    }
}
