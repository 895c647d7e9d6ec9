//! The buffers that a wave is decoded into, and the columns that they become.

use std::ops::Range;

use bytemuck::Zeroable;

use super::tree::{Node, Tree};
use crate::column::Parts;
use crate::device::{Content, Work};
use crate::error::error;
use crate::parquet::read::abi::{ColumnTarget, ColumnTotals, SLICE_BYTES};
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
        let target = |(index, (node, tiles)): (usize, (&Node<'_>, &Range<u64>))| ColumnTarget {
            elements: if node.is_list() { rows[index + 1] } else { 0 },
            width: node.data_type.byte_width().unwrap_or(0),
            first_tile: tiles.start,
            tiles: tiles.end - tiles.start,
            ..ColumnTarget::zeroed()
        };
        let targets = tree.nodes.iter().zip(string_tiles).enumerate().map(target).collect();
        let mut outputs = Self { tree, targets, parts: rows.iter().map(|_| Parts::default()).collect(), rows };

        let bitmap = |rows: u64| 4 * rows.div_ceil(32);
        let has_validity = |node: &Node<'_>| node.may_have_nulls && *node.data_type != DataType::Null;
        let validity = outputs.sizes(|node, rows| has_validity(node).then(|| bitmap(rows)));
        for (index, buffer) in allocate(work, validity, Content::Zeros)? {
            outputs.targets[index].validity = work.output(outputs.parts[index].validity.insert(buffer))?;
        }
        let booleans = outputs.sizes(|node, rows| (*node.data_type == DataType::Boolean).then(|| bitmap(rows)));
        outputs.allocate_values(work, booleans, Content::Zeros)?;
        let fixed = outputs.sizes(|node, rows| Some(rows.saturating_mul(node.data_type.byte_width()?)));
        outputs.allocate_values(work, fixed, Content::Unspecified)?;
        let lists = (0..tree.nodes.len()).filter(|&index| tree.nodes[index].is_list());
        let elements: Vec<_> = lists.map(|index| (index, outputs.targets[index].elements)).collect();
        outputs.allocate_offsets(work, &elements).map(|()| outputs)
    }

    /// Allocates the offsets and bytes of strings, and gives the number of their slices.
    pub fn allocate_strings(&mut self, work: &mut Work<'_>, totals: &[ColumnTotals]) -> Result<u64> {
        let strings = (0..totals.len()).filter(|&index| self.tree.nodes[index].is_string());
        let bytes: Vec<_> = strings.map(|index| (index, totals[index].string_bytes)).collect();
        self.allocate_offsets(work, &bytes)?;
        self.allocate_values(work, bytes, Content::Unspecified)?;
        let mut slices = 0;
        for (target, totals) in self.targets.iter_mut().zip(totals) {
            target.first_slice = slices;
            slices += totals.string_bytes.div_ceil(SLICE_BYTES);
        }
        Ok(slices)
    }

    /// Each node for which `size` gives one, from its number of rows.
    fn sizes(&self, size: impl Fn(&Node<'_>, u64) -> Option<u64>) -> Vec<(usize, u64)> {
        let nodes = self.tree.nodes.iter().zip(&self.rows).enumerate();
        nodes.filter_map(|(index, (node, &rows))| Some((index, size(node, rows)?))).collect()
    }

    fn allocate_values(&mut self, work: &mut Work<'_>, sizes: Vec<(usize, u64)>, content: Content) -> Result<()> {
        for (index, buffer) in allocate(work, sizes, content)? {
            self.targets[index].values = work.output(self.parts[index].values.insert(buffer))?;
        }
        Ok(())
    }

    /// For each of some nodes and its last offset.
    fn allocate_offsets(&mut self, work: &mut Work<'_>, lasts: &[(usize, u64)]) -> Result<()> {
        let width = |last| Offsets::bytes_each(Offsets::must_be_wide(last));
        let sizes = lasts.iter().map(|&(index, last)| (index, (self.rows[index] + 1) * width(last)));
        // The kernels write the last offset with the last row, if there is one.
        let (empty, others) = sizes.partition(|&(index, _)| self.rows[index] == 0);
        let empty = allocate(work, empty, Content::Zeros)?;
        for (index, buffer) in allocate(work, others, Content::Unspecified)?.chain(empty) {
            let target = &mut self.targets[index];
            self.parts[index].offsets = Some(if buffer.len() == (self.rows[index] + 1) * 4 {
                target.narrow_offsets = work.output(&buffer)?;
                Offsets::Narrow(buffer)
            } else {
                target.wide_offsets = work.output(&buffer)?;
                Offsets::Wide(buffer)
            });
        }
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

/// A buffer for each node, of the size that is given with it.
fn allocate(
    work: &mut Work<'_>,
    sizes: Vec<(usize, u64)>,
    content: Content,
) -> Result<impl Iterator<Item = (usize, Buffer)> + use<>> {
    let (nodes, lengths): (Vec<_>, Vec<_>) = sizes.into_iter().unzip();
    Ok(nodes.into_iter().zip(work.allocate_many(&lengths, content)?))
}
