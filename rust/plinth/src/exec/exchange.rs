//! The two ends of a shuffle. One task's rows are dealt into a stash, and others take some partitions of many stashes.

use std::fmt::{self, Debug};
use std::iter;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::chain::{later, nothing};
use super::input::{Given, Inputs};
use super::intake::Intake;
use super::partition::{DEAL_BYTES, Dealer, Partitioning};
use super::pieces::{Piece, Queue, ends_of_pieces};
use super::plan::{Node, Operator, Plan};
use super::sort::{Order, SortKey};
use super::task::Task;
use crate::compute::{Pieces, unpacked_bytes};
use crate::error::error;
use crate::{Batch, Canceller, Error, HostBuffer, Result, Schema, Stream};

/// The most bytes that are dealt at once, which bounds the scratch that it takes.
const MOST_PART_BYTES: u64 = 256 << 20;
/// The most bytes that are packed at once. The host's allocator and caches then use the same memory again and again.
const MOST_ROUND_BYTES: u64 = 16 << 20;
/// Packed bytes are gathered up to about these, for the same reason.
const MOST_GATHERED_BYTES: u64 = MOST_ROUND_BYTES - MOST_PIECE_BYTES;
/// A larger partition is cut up, since an engine may have to hold a piece's packed bytes in its heap several times.
const MOST_PIECE_BYTES: u64 = 4 << 20;
/// Packing takes this many times some rows' bytes.
const PACKING_COPIES: u64 = 5;

/// The rows that one run of a [`Plan::exchange`] has dealt. They stay on the device unless they spill. Clones share
/// them.
///
/// They are in *pieces*, each of which has some rows of one partition. Those are numbered in the partitions' order.
#[derive(Clone)]
pub struct Stash {
    spill_stream: Stream,
    first_turn: u32,
    dealt: Arc<OnceLock<Dealt>>,
}

struct Dealt {
    /// In the order of their partitions. None is empty.
    pieces: Vec<Placed>,
    partitions: u32,
    round_bytes: u64,
}

struct Placed {
    piece: Piece,
    partition: u32,
    /// How many pieces were dealt before it.
    serial: usize,
}

/// Some rows for an [`Input::blocks`](crate::Input::blocks).
#[derive(Debug)]
#[non_exhaustive]
pub enum Block {
    /// Some partitions of a stash of the same device.
    Stashed(Stash, Range<u32>),
    /// Packed batches, end to end.
    Packed(Vec<u8>),
}

impl Stream {
    /// An empty stash, which uses this stream to spill and to pack. Many may share one. Rows that take turns start
    /// `first_turn` partitions further on in it.
    pub fn stash(&self, first_turn: u32) -> Stash {
        Stash { spill_stream: self.clone(), first_turn, dealt: Arc::default() }
    }
}

impl Stash {
    /// The rows of each partition, and about their bytes. There are none until it has been filled.
    pub fn sizes(&self) -> Vec<(u64, u64)> {
        let mut sizes = vec![(0, 0); self.dealt.get().map_or(0, |dealt| dealt.partitions as usize)];
        for Placed { piece, partition, .. } in self.pieces() {
            let (rows, bytes) = &mut sizes[*partition as usize];
            (*rows, *bytes) = (*rows + piece.rows, *bytes + piece.bytes());
        }
        sizes
    }

    /// The pieces of some partitions, in runs that are each as many as should be packed at once.
    pub fn rounds(&self, partitions: Range<u32>) -> Vec<Range<usize>> {
        let Some(Dealt { pieces, round_bytes, .. }) = self.dealt.get() else { return Vec::new() };
        let (mut rounds, mut total) = (Vec::<Range<usize>>::new(), 0);
        for place in self.places_of(partitions) {
            let bytes = pieces[place].piece.bytes();
            match rounds.last_mut().filter(|_| total + bytes <= *round_bytes) {
                Some(round) => (round.end, total) = (place + 1, total + bytes),
                None => {
                    rounds.push(place..place + 1);
                    total = bytes;
                }
            }
        }
        rounds
    }

    /// The partition of each of some pieces, and its packed bytes, as [`Stream::unpack`] takes them.
    pub fn pack(&self, pieces: Range<usize>) -> Result<Vec<(u32, HostBuffer)>> {
        let found = self.pieces().get(pieces.clone());
        let found = found.ok_or_else(|| error!(InvalidArgument, "the stash has no pieces {pieces:?}"))?;
        let (partitions, pieces): (Vec<u32>, Vec<Piece>) =
            found.iter().map(|it| (it.partition, it.piece.clone())).unzip();
        let bytes = PACKING_COPIES * pieces.iter().map(Piece::bytes).sum::<u64>();
        let packed = self.spill_stream.with_memory(bytes, &[], &Canceller::new(), |it| Piece::pack(it, &pieces))?;
        Ok(partitions.into_iter().zip(packed).collect())
    }

    /// The pieces of some partitions as they were dealt, so that those of one batch adjoin.
    fn pieces_of(&self, partitions: Range<u32>) -> impl Iterator<Item = Piece> {
        let mut found = Vec::from_iter(&self.pieces()[self.places_of(partitions)]);
        found.sort_by_key(|it| it.serial);
        found.into_iter().map(|it| it.piece.clone())
    }

    fn pieces(&self) -> &[Placed] {
        self.dealt.get().map_or(&[], |dealt| &dealt.pieces)
    }

    fn places_of(&self, partitions: Range<u32>) -> Range<usize> {
        let first_of = |wanted| self.pieces().partition_point(|it| it.partition < wanted);
        first_of(partitions.start)..first_of(partitions.end.max(partitions.start))
    }
}

impl Debug for Stash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Stash({} pieces)", self.pieces().len())
    }
}

impl Plan {
    /// Deals all the rows into the stash of an [`Input::stash`](crate::Input::stash), which must be empty, and gives
    /// none.
    pub fn exchange(&self, partitioning: &Partitioning) -> Result<Self> {
        self.exchange_first(self.schema().fields().len(), partitioning)
    }

    /// The same for just the first `kept` columns. The others serve as keys.
    pub(super) fn exchange_first(&self, kept: usize, partitioning: &Partitioning) -> Result<Self> {
        let rule = Rule::Fixed(Arc::new(Dealer::new(partitioning, self.schema())?));
        Ok(self.exchange_by(rule, kept, vec![self.clone()]))
    }

    /// The same by range, where the `bounds` are the rows of another plan.
    pub(super) fn exchange_by_range(&self, kept: usize, keys: &[SortKey], bounds: &Self) -> Result<Self> {
        Order::new(keys, self.schema())?;
        let rule = Rule::Range { keys: keys.to_vec(), rows: self.schema().clone(), bounds: bounds.schema().clone() };
        Ok(self.exchange_by(rule, kept, vec![self.clone(), bounds.clone()]))
    }

    fn exchange_by(&self, rule: Rule, kept: usize, children: Vec<Self>) -> Self {
        let kept = (0..kept.min(self.schema().fields().len())).collect();
        Self::new(self.schema().clone(), Exchange { rule, kept }, children)
    }
}

#[derive(Clone)]
struct Exchange {
    rule: Rule,
    kept: Vec<usize>,
}

#[derive(Clone)]
enum Rule {
    Fixed(Arc<Dealer>),
    Range { keys: Vec<SortKey>, rows: Schema, bounds: Schema },
}

impl Node for Exchange {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, inputs: &mut Inputs) -> Result<Operator> {
        let is_usable = |it: &Stash| it.dealt.get().is_none() && it.spill_stream.device().is(task.stream.device());
        let stash = match inputs.take()? {
            Given::Stash(stash) if is_usable(&stash) => stash,
            _ => return Err(unusable_stash()),
        };
        let (node, task, rows) = (self.clone(), task.clone(), Intake::new(children.remove(0)));
        Ok(later(move || {
            let dealt = deal(&task, &stash, &*node.rule.dealer(&task, children.pop())?, &node.kept, rows)?;
            stash.dealt.set(dealt).map(|()| nothing()).map_err(|_| unusable_stash())
        }))
    }
}

fn unusable_stash() -> Error {
    error!(InvalidArgument, "an exchange needs an empty stash of its device")
}

impl Rule {
    fn dealer(self, task: &Task, bound_rows: Option<Operator>) -> Result<Arc<Dealer>> {
        match self {
            Self::Fixed(dealer) => Ok(dealer),
            Self::Range { keys, rows, bounds } => {
                let mut next = bound_rows.expect("it has two children");
                let batches = iter::from_fn(|| next().transpose()).collect::<Result<Vec<_>>>()?;
                let joined = |stream: &Stream| {
                    if batches.is_empty() { stream.empty_batch(&bounds) } else { stream.concat_batches(&batches) }
                };
                let bounds = task.step(batches.iter().map(Batch::bytes).sum(), &[], joined)?;
                Dealer::new(&Partitioning::range(&keys, &bounds), &rows).map(Arc::new)
            }
        }
    }
}

fn deal(task: &Task, stash: &Stash, dealer: &Dealer, kept: &[usize], mut rows: Intake) -> Result<Dealt> {
    let (mut pieces, mut round_bytes, mut turn) = (Vec::new(), MOST_ROUND_BYTES, u64::from(stash.first_turn));
    while let Some(mut rest) = rows.next_coalesced(task)? {
        let most = (task.share() / 4 / PACKING_COPIES).min(MOST_PART_BYTES);
        round_bytes = round_bytes.min(most);
        let mut first = rest.split_first(((most as f64 / rest.row_bytes.max(1.0)) as u64).max(1));
        rows.give_back(vec![rest]);
        while !first.is_empty() {
            let part = first.take_part(task, first.row_bytes + DEAL_BYTES, 0, None, |stream, batch| {
                let partitions = match dealer.count {
                    1 => Pieces { batch: stream.concat_batches(&[batch.pick(kept)])?, ends: vec![batch.rows()] },
                    count => stream.deal(&batch.pick(kept), &dealer.partitions_of(stream, batch, turn)?, count)?,
                };
                Ok(cut_up(&stash.spill_stream, partitions))
            })?;
            turn += part.iter().map(|(_, piece)| piece.rows).sum::<u64>();
            pieces.extend(part);
        }
    }
    let placed = |(serial, (partition, piece))| Placed { piece, partition, serial };
    let mut pieces = Vec::from_iter(pieces.into_iter().enumerate().map(placed));
    pieces.sort_by_key(|it| it.partition);
    Ok(Dealt { pieces, partitions: dealer.count, round_bytes })
}

/// The pieces of a batch's partitions, each with the number of its own.
fn cut_up(spill_stream: &Stream, partitions: Pieces) -> Vec<(u32, Piece)> {
    let row_bytes = partitions.batch.row_bytes();
    let ends_of = |(number, rows)| ends_of_pieces(row_bytes, rows, MOST_PIECE_BYTES).map(move |end| (number, end));
    let (numbers, ends): (Vec<u32>, Vec<u64>) = (0..).zip(partitions.rows()).flat_map(ends_of).unzip();
    numbers.into_iter().zip(Piece::all_of(spill_stream, Pieces { ends, ..partitions })).collect()
}

pub(super) type Blocks = Box<dyn FnMut() -> Result<Option<Block>> + Send>;

/// The rows of some blocks, joined up into batches that suit the task.
pub(super) fn read(task: Arc<Task>, schema: Schema, mut next: Blocks) -> Operator {
    // New memory for each batch's bytes would cost more in page faults than copying them does.
    let (mut pieces, mut packed, mut has_ended) = (Queue::default(), Vec::new(), false);
    Box::new(move || {
        let (most, mut unpacked) = ((task.share() / 8).min(2 * MOST_PART_BYTES), 0u64);
        let most_packed = (most / 8).min(MOST_GATHERED_BYTES) as usize;
        packed.clear();
        while !has_ended
            && (pieces.is_empty() && packed.is_empty()
                || pieces.bytes() < most && unpacked < most && packed.len() < most_packed)
        {
            match next()? {
                None => has_ended = true,
                Some(Block::Packed(bytes)) => {
                    unpacked = unpacked.saturating_add(unpacked_bytes(&bytes)?);
                    packed.extend(bytes);
                }
                Some(Block::Stashed(stash, _)) if !stash.spill_stream.device().is(task.stream.device()) => {
                    return Err(error!(InvalidArgument, "a stash is of another device"));
                }
                Some(Block::Stashed(stash, partitions)) => stash.pieces_of(partitions).for_each(|it| pieces.push(it)),
            }
        }
        if packed.is_empty() {
            packed.shrink_to_fit();
            return pieces.take(&task, most);
        }
        let bytes = unpacked.saturating_mul(2).saturating_add(packed.len() as u64);
        task.step(bytes, &[], |stream| stream.unpack(&schema, &packed)).map(Some)
    })
}
