//! The buffers that a wave is decoded into, and the columns that they become.

use std::ops::Range;

use bytemuck::Zeroable;

use super::tree::{Node, Tree};
use crate::column::Parts;
use crate::device::{Output, Work};
use crate::error::error;
use crate::parquet::abi::{ColumnTarget, ColumnTotals, SLICE_BYTES};
use crate::{Buffer, Column, DataType, Offsets, Result};

/// Each list has an item for each node of the tree.
pub(super) struct Outputs<'a> {
    tree: &'a Tree<'a>,
    rows: Vec<u64>,
    pub targets: Vec<ColumnTarget>,
    parts: Vec<Parts>,
}

impl<'a> Outputs<'a> {
    /// Allocates the buffers whose sizes follow from each node's number of rows.
    pub fn new(work: &mut Work<'_>, tree: &'a Tree<'a>, rows: Vec<u64>, string_tiles: &[Range<u64>]) -> Result<Self> {
        let targets = vec![ColumnTarget::zeroed(); rows.len()];
        let mut outputs = Self { tree, targets, parts: rows.iter().map(|_| Parts::default()).collect(), rows };
        for (index, (node, tiles)) in tree.nodes.iter().zip(string_tiles).enumerate() {
            let target = &mut outputs.targets[index];
            (target.first_tile, target.tiles) = (tiles.start, tiles.end - tiles.start);
            outputs.allocate(work, index, node)?;
        }
        Ok(outputs)
    }

    fn allocate(&mut self, work: &mut Work<'_>, index: usize, node: &Node<'_>) -> Result<()> {
        let (target, parts, rows) = (&mut self.targets[index], &mut self.parts[index], self.rows[index]);
        let words = rows.div_ceil(32);
        if node.may_have_nulls && *node.data_type != DataType::Null {
            target.validity = keep(&mut parts.validity, work.zeroed(words)?);
        }
        if let Some(width) = node.data_type.byte_width() {
            target.width = width;
            target.values = keep(&mut parts.values, work.array(rows.saturating_mul(width))?);
        } else if *node.data_type == DataType::Boolean {
            target.values = keep(&mut parts.values, work.zeroed(4 * words)?);
        } else if node.is_list() {
            target.elements = self.rows[index + 1];
            self.allocate_offsets(work, index, self.rows[index + 1])?;
        }
        Ok(())
    }

    /// Allocates the offsets and bytes of strings, and gives the number of their slices.
    pub fn allocate_strings(&mut self, work: &mut Work<'_>, totals: &[ColumnTotals]) -> Result<u64> {
        let mut slices = 0;
        for (index, (node, totals)) in self.tree.nodes.iter().zip(totals).enumerate() {
            self.targets[index].first_slice = slices;
            if node.is_string() {
                self.targets[index].values = keep(&mut self.parts[index].values, work.array(totals.string_bytes)?);
                self.allocate_offsets(work, index, totals.string_bytes)?;
                slices += totals.string_bytes.div_ceil(SLICE_BYTES);
            }
        }
        Ok(slices)
    }

    fn allocate_offsets(&mut self, work: &mut Work<'_>, index: usize, last: u64) -> Result<()> {
        let (target, rows, offsets) = (&mut self.targets[index], self.rows[index], &mut self.parts[index].offsets);
        let buffer;
        *offsets = Some(if i32::try_from(last).is_ok() {
            // The last offset is written with the last row, if there is one.
            (buffer, target.narrow_offsets) = if rows == 0 { work.zeroed(1)? } else { work.array(rows + 1)? };
            Offsets::Narrow(buffer)
        } else {
            (buffer, target.wide_offsets) = work.array(rows + 1)?;
            Offsets::Wide(buffer)
        });
        Ok(())
    }

    /// The top-level columns.
    pub fn finish(mut self, totals: &[ColumnTotals]) -> Result<Vec<Column>> {
        // Going backwards, a node's children are the last that were made.
        let mut made = Vec::new();
        while let Some(parts) = self.parts.pop() {
            let index = self.parts.len();
            let data_type = self.tree.nodes[index].data_type;
            if matches!(data_type, DataType::Map(_)) && totals[index + 2].nulls > 0 {
                return Err(error!(CorruptInput, "{}: a map has a null key", self.name_of(index)));
            }
            let children = made.drain(made.len() - data_type.children().len()..).rev().collect();
            let validity = parts.validity.filter(|_| totals[index].nulls > 0);
            made.push(Column::from_parts(data_type.clone(), self.rows[index], Parts { validity, children, ..parts })?);
        }
        made.reverse();
        Ok(made)
    }

    /// The file and the column of the first leaf under a node.
    fn name_of(&self, node: usize) -> String {
        let leaf = &self.tree.leaves[self.tree.leaves.partition_point(|leaf| leaf.node() < node)];
        let place = self.tree.chunks[leaf.chunks.start].plan.place;
        format!("{}: column {:?}", place.segment.file.name(), place.descriptor().path().string())
    }
}

/// Puts a new buffer in its place in a column, and passes on its span.
fn keep<T>(place: &mut Option<Buffer>, (buffer, span): (Buffer, Output<T>)) -> Output<T> {
    *place = Some(buffer);
    span
}
