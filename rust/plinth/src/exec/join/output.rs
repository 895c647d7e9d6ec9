//! Batches that are made of some columns of each side, a few rows at a time.

use std::ops::Range;
use std::sync::Arc;

use super::bound::{BUILT, PROBE};
use crate::compute::Room;
use crate::exec::plan::Operator;
use crate::exec::task::Task;
use crate::memory::Handle;
use crate::{Batch, Buffer, Column, Error, ErrorKind, Result, Schema, Stream};

/// A larger batch would be no quicker.
const USUAL_BATCH_BYTES: u64 = 1 << 30;
/// What the lists of rows to gather take, for each row of a batch.
const LISTED_BYTES: f64 = 16.0;

/// Some columns of the two sides.
pub(super) struct Picked {
    schema: Schema,
    /// The side of each, and its place there.
    sources: Vec<(usize, usize)>,
}

/// The rows that one side gives to a batch.
pub(super) enum Taken<'a> {
    All(&'a Batch),
    Listed { from: &'a Batch, rows: &'a Buffer, has_nulls: bool },
    Nulls,
}

impl Picked {
    pub fn all(side: usize, schema: &Schema) -> Self {
        Self { schema: schema.clone(), sources: (0..schema.fields().len()).map(|place| (side, place)).collect() }
    }

    pub fn beside(self, other: Self) -> Self {
        let schema = Schema::new([self.schema.fields(), other.schema.fields()].concat());
        Self { schema, sources: [self.sources, other.sources].concat() }
    }

    pub fn named(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let places = names.into_iter().map(|name| self.schema.find(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let schema = Schema::new(places.iter().map(|&place| self.schema.fields()[place].clone()));
        Ok(Self { schema, sources: places.iter().map(|&place| self.sources[place]).collect() })
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// About the bytes of one of its rows, given those of each column of each side.
    pub fn row_bytes(&self, sides: [&[f64]; 2]) -> f64 {
        self.sources.iter().filter_map(|&(side, place)| sides[side].get(place)).sum()
    }

    pub fn take(&self, stream: &Stream, count: u64, sides: [Taken<'_>; 2], room: &Room) -> Result<Batch> {
        let take_side = |side: usize| {
            let own = self.sources.iter().zip(self.schema.fields()).filter(|((from, _), _)| *from == side);
            let columns = |of: &Batch| Vec::from_iter(own.clone().map(|((_, place), _)| of.columns()[*place].clone()));
            match sides[side] {
                Taken::All(batch) => Ok(columns(batch)),
                Taken::Listed { from, rows, has_nulls } => {
                    stream.take_rows_within(&columns(from), rows, has_nulls, room)
                }
                Taken::Nulls => own.map(|(_, field)| Column::nulls(stream, field.data_type(), count)).collect(),
            }
        };
        let mut taken = [take_side(PROBE)?.into_iter(), take_side(BUILT)?.into_iter()];
        Batch::new(
            self.schema.clone(),
            count,
            self.sources.iter().filter_map(|(side, _)| taken[*side].next()).collect(),
        )
    }
}

/// An operator that gives what `work` makes of one window after another of some `places`, each of which makes at most
/// one row of about `row_bytes`. A window that turns out too large is halved.
pub(super) fn in_windows(
    task: &Arc<Task>,
    mut places: Range<u64>,
    row_bytes: f64,
    batch_bytes: Option<u64>,
    needed: Vec<Box<dyn Handle + Send>>,
    work: impl Fn(&Stream, Range<u64>, &Room) -> Result<Option<Batch>> + Send + 'static,
) -> Operator {
    let (task, row_bytes, mut count) = (task.clone(), row_bytes + LISTED_BYTES, u64::MAX);
    Box::new(move || {
        let needed = Vec::from_iter(needed.iter().map(|handle| &**handle as &dyn Handle));
        let most = batch_bytes.unwrap_or(USUAL_BATCH_BYTES.min(task.share() / 8));
        while !places.is_empty() {
            count = count.min((most as f64 / row_bytes) as u64).clamp(1, (places.end - places.start).min(1 << 30));
            let window = places.start..places.start + count;
            let outcome = task.step((count as f64 * row_bytes) as u64, &needed, |stream| {
                let room = if count == 1 { Room::any() } else { Room::of(most) };
                work(stream, window.clone(), &room)
                    .map(Some)
                    .or_else(|error| room.is_spent().then_some(None).ok_or(error))
            });
            match outcome {
                Ok(Some(batch)) => {
                    (places.start, count) = (window.end, count + count.div_ceil(4));
                    if let Some(batch) = batch.filter(|batch| batch.rows() > 0) {
                        return Ok(Some(batch));
                    }
                }
                Err(error) if error.kind() != ErrorKind::OutOfMemory || count == 1 => {
                    return Err(Error::without_row(error));
                }
                Ok(None) | Err(_) => count /= 2,
            }
        }
        Ok(None)
    })
}
