//! Where the frames of some sorted rows start and end. Every edge is found by a search of the keys.

use once_cell::unsync::OnceCell;
use serde::Deserialize;

use crate::compute::keys::Key;
use crate::compute::{rows, sort};
use crate::error::error;
use crate::exec::sheet::Sheet;
use crate::{Batch, Column, DataType, Reduction, Result, Schema, Stream};

/// A place between two rows of a partition.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Edge {
    PartitionStart,
    PartitionEnd,
    /// Before the row that is so many after its own.
    Row(i64),
    /// Around the rows that equal its own in order.
    PeersStart,
    PeersEnd,
    /// The start of a range frame: before the first row whose key of order reaches the bound in this column.
    Reaching(String),
    /// The end of a range frame: after the last row whose key of order is within the bound in this column.
    Within(String),
}

impl Edge {
    pub fn check(&self, schema: &Schema, order: &[DataType]) -> Result<()> {
        let (Self::Reaching(bounds) | Self::Within(bounds)) = self else { return Ok(()) };
        match (schema.fields()[schema.find(bounds)?].data_type(), order) {
            (bounds, [key]) if bounds == key => Ok(()),
            (bounds, _) => Err(error!(InvalidArgument, "a frame with bounds of {bounds} needs one such key of order")),
        }
    }
}

/// Finds the edges of the frames of one batch, each as a column of `uint32` row numbers.
pub(super) struct Frames<'a> {
    pub stream: &'a Stream,
    pub batch: &'a Batch,
    /// Has the columns `row`, its number, and `first` and `after`, where its partition starts and ends.
    pub sheet: Sheet<'a>,
    /// A number for the partition, and then the keys of order.
    keys: Vec<Key>,
    /// Where each row's peers start and end, once a frame has asked.
    peers: [OnceCell<Column>; 2],
}

impl<'a> Frames<'a> {
    pub fn new(stream: &'a Stream, batch: &'a Batch, keys: &[Key], partitioning: usize) -> Result<Self> {
        let (partition, order) = keys.split_at(partitioning);
        let edge = |is_end: bool| match partition {
            [] => rows::as_column(rows::numbers(stream, batch.rows(), u64::from(is_end) * batch.rows(), 0, u64::MAX)?),
            _ => search(stream, partition, partition, is_end),
        };
        let (first, numbers) = (edge(false)?, rows::counting(stream, batch.rows())?);
        let sheet = Sheet::new(stream, "row", &numbers).with("first", &first).with("after", &edge(true)?);
        Ok(Self { stream, batch, sheet, keys: [&[Key::ascending(first)], order].concat(), peers: Default::default() })
    }

    /// No frame ends before it starts. As in Spark, no edge moves back, even where a bound has wrapped around.
    pub fn edges(&self, frame: &[Edge; 2]) -> Result<[Column; 2]> {
        let steady = |edge: &Edge, places: Column| match edge {
            Edge::Reaching(_) | Edge::Within(_) => self.stream.inclusive_scan(&places, Reduction::Max),
            _ => Ok(places),
        };
        let (start, stop) = (self.edge(&frame[0])?, steady(&frame[1], self.edge(&frame[1])?)?);
        if frame[0] == Edge::PartitionStart {
            return Ok([start, stop]);
        }
        let sheet = Sheet::new(self.stream, "start", &start).with("stop", &stop);
        Ok([steady(&frame[0], sheet.compute("wrapping_cast(least(start, stop) as uint32)")?)?, stop])
    }

    pub fn edge(&self, edge: &Edge) -> Result<Column> {
        match edge {
            Edge::PartitionStart => self.sheet.compute("first"),
            Edge::PartitionEnd => self.sheet.compute("after"),
            Edge::Row(offset) => {
                let place = format!("row + {}", (*offset).clamp(i32::MIN.into(), i32::MAX.into()));
                self.sheet.compute(&format!("wrapping_cast(least(greatest({place}, first), after) as uint32)"))
            }
            Edge::PeersStart | Edge::PeersEnd => {
                let is_end = *edge == Edge::PeersEnd;
                self.peers[usize::from(is_end)]
                    .get_or_try_init(|| search(self.stream, &self.keys, &self.keys, is_end))
                    .cloned()
            }
            Edge::Reaching(name) | Edge::Within(name) => {
                let bounds = [self.keys[0].clone(), Key { column: self.batch.column(name)?.clone(), ..self.keys[1] }];
                search(self.stream, &self.keys, &bounds, matches!(edge, Edge::Within(_)))
            }
        }
    }
}

fn search(stream: &Stream, sorted: &[Key], sought: &[Key], counts_ties: bool) -> Result<Column> {
    rows::as_column(sort::count_before(stream, sorted.to_vec(), sought.to_vec(), counts_ties)?)
}
