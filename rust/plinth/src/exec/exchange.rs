//! The two ends of a shuffle. One task's rows are dealt into a stash, and others take some partitions of many stashes.

use std::fmt::{self, Debug};
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::chain::{later, nothing};
use super::input::{Given, Inputs};
use super::intake::Intake;
use super::partition::{DEAL_BYTES, Dealer, Partitioning};
use super::pieces::{Piece, Queue};
use super::plan::{Node, Operator, Plan};
use super::sort::{Order, SortKey};
use super::task::Task;
use crate::compute::{Pieces, unpacked_bytes};
use crate::error::error;
use crate::{Batch, Canceller, Result, Schema, Stream};

/// The most bytes that are dealt at once, which bounds the scratch and the host memory that packing them takes.
const MOST_PART_BYTES: u64 = 256 << 20;
/// Packing takes this many times some rows' bytes.
const PACKING_COPIES: u64 = 5;

/// The rows that one run of a [`Plan::exchange`] has dealt. They stay on the device unless they spill. Clones share
/// them.
///
/// They are in *parts*, each of which has some rows of every partition.
#[derive(Clone)]
pub struct Stash {
    spill_stream: Stream,
    first_turn: u32,
    parts: Arc<Mutex<Vec<Vec<Piece>>>>,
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
        Stash { spill_stream: self.clone(), first_turn, parts: Arc::default() }
    }
}

impl Stash {
    /// The rows of each partition, and about their bytes. There are none until it has some rows.
    pub fn sizes(&self) -> Vec<(u64, u64)> {
        let parts = self.parts.lock();
        let size = |place: usize| {
            parts.iter().fold((0, 0), |(rows, bytes), part| (rows + part[place].rows, bytes + part[place].bytes()))
        };
        (0..parts.first().map_or(0, Vec::len)).map(size).collect()
    }

    /// How many parts it has.
    pub fn parts(&self) -> usize {
        self.parts.lock().len()
    }

    /// The packed bytes of each of some partitions of a part, as [`Stream::unpack`] takes them.
    pub fn pack(&self, part: usize, partitions: Range<u32>) -> Result<Vec<Vec<u8>>> {
        let pieces = self.pieces(part, partitions)?;
        let bytes = PACKING_COPIES * pieces.iter().map(Piece::bytes).sum::<u64>();
        self.spill_stream.with_memory(bytes, &[], &Canceller::new(), |stream| Piece::pack(stream, &pieces))
    }

    fn pieces(&self, part: usize, partitions: Range<u32>) -> Result<Vec<Piece>> {
        let parts = self.parts.lock();
        let part = parts.get(part).ok_or_else(|| error!(InvalidArgument, "the stash has no part {part}"))?;
        Ok(part.iter().take(partitions.end as usize).skip(partitions.start as usize).cloned().collect())
    }
}

impl Debug for Stash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Stash({} parts)", self.parts())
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
        let stash = match inputs.take()? {
            Given::Stash(stash) if stash.parts() == 0 && stash.spill_stream.device().is(task.stream.device()) => stash,
            _ => return Err(error!(InvalidArgument, "an exchange needs an empty stash of its device")),
        };
        let (node, task, rows) = (self.clone(), task.clone(), Intake::new(children.remove(0)));
        Ok(later(move || {
            fill(&task, &stash, &*node.rule.dealer(&task, children.pop())?, &node.kept, rows).map(|()| nothing())
        }))
    }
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

fn fill(task: &Task, stash: &Stash, dealer: &Dealer, kept: &[usize], mut rows: Intake) -> Result<()> {
    let mut dealt = u64::from(stash.first_turn);
    while let Some(mut rest) = rows.next_coalesced(task)? {
        let most = (task.share() / 4 / PACKING_COPIES).min(MOST_PART_BYTES);
        let mut first = rest.split_first(((most as f64 / rest.row_bytes.max(1.0)) as u64).max(1));
        rows.give_back(vec![rest]);
        while !first.is_empty() {
            let part = first.take_part(task, first.row_bytes + DEAL_BYTES, 0, None, |stream, batch| {
                let pieces = match dealer.count {
                    1 => Pieces { batch: stream.concat_batches(&[batch.pick(kept)])?, ends: vec![batch.rows()] },
                    count => stream.deal(&batch.pick(kept), &dealer.partitions_of(stream, batch, dealt)?, count)?,
                };
                Ok(Piece::all_of(&stash.spill_stream, pieces))
            })?;
            dealt += part.iter().map(|piece| piece.rows).sum::<u64>();
            stash.parts.lock().push(part);
        }
    }
    Ok(())
}

pub(super) type Blocks = Box<dyn FnMut() -> Result<Option<Block>> + Send>;

/// The rows of some blocks, joined up into batches that suit the task.
pub(super) fn read(task: Arc<Task>, schema: Schema, mut next: Blocks) -> Operator {
    let (mut pieces, mut has_ended) = (Queue::default(), false);
    Box::new(move || {
        let (most, mut packed, mut unpacked) = ((task.share() / 8).min(2 * MOST_PART_BYTES), Vec::new(), 0u64);
        while !has_ended
            && (pieces.is_empty() && packed.is_empty()
                || pieces.bytes() < most && unpacked < most && packed.len() < (most / 8) as usize)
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
                Some(Block::Stashed(stash, partitions)) => {
                    for part in 0..stash.parts() {
                        stash.pieces(part, partitions.clone())?.into_iter().for_each(|piece| pieces.push(piece));
                    }
                }
            }
        }
        if packed.is_empty() {
            return pieces.take(&task, most);
        }
        let bytes = unpacked.saturating_mul(2).saturating_add(packed.len() as u64);
        task.step(bytes, &[], |stream| stream.unpack(&schema, &packed)).map(Some)
    })
}
