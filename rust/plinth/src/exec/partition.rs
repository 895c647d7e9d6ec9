//! Dealing rows into partitions, as Spark's shuffles do: of one batch, and as an operator.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::input::Inputs;
use super::plan::{Node, Operator, Plan};
use super::sort::{Order, SortKey};
use super::task::Task;
use crate::compute::hash::{SPARK_SEED, partitions_of};
use crate::compute::{rows, sort};
use crate::error::error;
use crate::expr::Bound;
use crate::{Batch, Buffer, Column, DataType, Expr, Field, Result, Schema, Stream};

/// Spark has no more, since it packs a partition's number into 24 bits.
const MOST_PARTITIONS: u64 = 1 << 24;
/// About what dealing a row takes, beside its copy.
pub(super) const DEAL_BYTES: f64 = 24.0;

/// Which of up to 2^24 partitions each row goes to.
#[derive(Clone, Debug)]
#[must_use]
pub struct Partitioning {
    rule: Rule,
    count: u64,
}

#[derive(Clone, Debug)]
enum Rule {
    Hash(Vec<Expr>),
    Range(Vec<SortKey>, Batch),
    RoundRobin(u32),
}

impl Partitioning {
    /// By the Murmur3 of some keys of any type, exactly as Spark's hash partitioning does.
    pub fn hash(keys: impl IntoIterator<Item = Expr>, count: u32) -> Self {
        Self { rule: Rule::Hash(Vec::from_iter(keys)), count: count.into() }
    }

    /// By some `bounds`, which have a column for each key and are sorted. A row goes to the partition of the first
    /// bound that it does not come after, or else to one more.
    pub fn range(keys: &[SortKey], bounds: &Batch) -> Self {
        Self { rule: Rule::Range(keys.to_vec(), bounds.clone()), count: bounds.rows().saturating_add(1) }
    }

    /// A row to each partition in turn, from the `first`.
    pub fn round_robin(count: u32, first: u32) -> Self {
        Self { rule: Rule::RoundRobin(first), count: count.into() }
    }
}

impl Stream {
    /// Deals a batch's rows into partitions. Each keeps its rows' order, and all are slices of one new batch.
    pub fn partition(&self, batch: &Batch, partitioning: &Partitioning) -> Result<Vec<Batch>> {
        self.device().check_alive()?;
        let dealer = Dealer::new(partitioning, batch.schema())?;
        self.deal(batch, &dealer.partitions_of(self, batch, 0)?, dealer.count)?.slices()
    }
}

impl Plan {
    /// The same rows with one more column of `int32`s, `partition`, by which each batch is in order.
    pub fn partition(&self, partitioning: &Partitioning) -> Result<Self> {
        let dealer = Arc::new(Dealer::new(partitioning, self.schema())?);
        let added = Schema::new([Field::new("partition", DataType::Int32, false)]);
        let schema = Schema::new([self.schema().fields(), added.fields()].concat());
        Ok(Self::new(schema, Partition { dealer, added }, vec![self.clone()]))
    }
}

struct Partition {
    dealer: Arc<Dealer>,
    added: Schema,
}

impl Node for Partition {
    fn start(&self, task: &Arc<Task>, mut children: Vec<Operator>, _: &mut Inputs) -> Result<Operator> {
        let (dealer, added, dealt) = (self.dealer.clone(), self.added.clone(), AtomicU64::new(0));
        let deal = move |stream: &Stream, batch: &Batch| {
            let rows = batch.rows();
            let partitions = dealer.partitions_of(stream, batch, dealt.load(Ordering::Relaxed))?;
            let numbers =
                Batch::new(added.clone(), rows, vec![Column::new(DataType::Int32, rows, partitions.clone(), None)?])?;
            let pieces = stream.deal(&batch.beside(&numbers)?, &partitions, dealer.count)?;
            dealt.fetch_add(rows, Ordering::Relaxed);
            Ok(pieces.batch)
        };
        Ok(task.map(children.remove(0), |row| row + DEAL_BYTES, deal))
    }
}

/// A [`Partitioning`] that has met its schema.
pub(super) struct Dealer {
    rule: BoundRule,
    pub count: u32,
}

enum BoundRule {
    Hash(Bound),
    Range(Order, Batch),
    RoundRobin(u32),
}

impl Dealer {
    pub fn new(Partitioning { rule, count }: &Partitioning, schema: &Schema) -> Result<Self> {
        if !(1..=MOST_PARTITIONS).contains(count) {
            return Err(error!(InvalidArgument, "there must be from 1 to {MOST_PARTITIONS} partitions, not {count}"));
        }
        let rule = match rule {
            Rule::Hash(keys) => BoundRule::Hash(Bound::new(keys, schema)?),
            Rule::RoundRobin(first) => BoundRule::RoundRobin(*first),
            Rule::Range(keys, bounds) => {
                let order = Order::new(keys, schema)?;
                let wanted = Schema::new(order.types().iter().map(|key| Field::new("", key.clone(), true)));
                let bounds = bounds.relabelled(&wanted).map_err(|error| error.at("bounds"))?;
                BoundRule::Range(order, bounds)
            }
        };
        Ok(Self { rule, count: *count as u32 })
    }

    /// A `u32` for each row of a batch that follows `earlier` rows.
    pub fn partitions_of(&self, stream: &Stream, batch: &Batch, earlier: u64) -> Result<Buffer> {
        rows::check_count(batch.rows(), "partition")?;
        match &self.rule {
            BoundRule::Hash(keys) => {
                partitions_of(stream, &keys.evaluate(stream, batch, None)?, batch.rows(), SPARK_SEED, self.count)
            }
            BoundRule::Range(order, bounds) => sort::count_before(
                stream,
                order.directed(bounds.columns().to_vec()),
                order.keys_of(stream, batch)?,
                false,
            ),
            BoundRule::RoundRobin(first) => {
                rows::numbers(stream, batch.rows(), u64::from(*first) + earlier, 1, self.count.into())
            }
        }
    }
}
