//! A wave's columns at every depth, numbered depth first, and the chunks under them.

use std::ops::Range;

use super::columns::{ColumnPlan, LeafChunk};
use crate::DataType;

#[derive(Default)]
pub(super) struct Tree<'a> {
    pub nodes: Vec<Node<'a>>,
    pub leaves: Vec<Leaf>,
    pub chunks: Vec<&'a LeafChunk<'a>>,
}

/// A column at any depth. Its children follow it.
pub(super) struct Node<'a> {
    pub data_type: &'a DataType,
    pub may_have_nulls: bool,
}

pub(super) struct Leaf {
    /// The nodes from the top-level one down to its own.
    pub path: Vec<usize>,
    /// How many of those are above an earlier leaf too.
    pub shared_nodes: usize,
    /// Whether it is the first leaf of a node that has more.
    pub is_followed: bool,
    pub chunks: Range<usize>,
}

impl Leaf {
    pub fn node(&self) -> usize {
        self.path[self.path.len() - 1]
    }
}

impl<'a> Tree<'a> {
    pub fn new(wave: &'a [ColumnPlan<'a>]) -> Self {
        let mut tree = Self::default();
        for column in wave {
            let first_leaf = tree.leaves.len();
            tree.add_node(column.data_type, &mut Vec::new(), 0);
            let segments = column.chunks.len() / (tree.leaves.len() - first_leaf);
            for (leaf, chunks) in (first_leaf..).zip(column.chunks.chunks(segments.max(1))) {
                tree.add_chunks(leaf, chunks);
            }
        }
        tree
    }

    /// A tree with no columns, for chunks of which only the rows are counted.
    pub fn of_chunks(chunks: &'a [LeafChunk<'a>]) -> Self {
        let leaf = Leaf { path: Vec::new(), shared_nodes: 0, is_followed: false, chunks: 0..chunks.len() };
        Self { nodes: Vec::new(), leaves: vec![leaf], chunks: chunks.iter().collect() }
    }

    fn add_node(&mut self, data_type: &'a DataType, path: &mut Vec<usize>, shared_nodes: usize) {
        path.push(self.nodes.len());
        self.nodes.push(Node { data_type, may_have_nulls: false });
        let first_leaf = self.leaves.len();
        for (index, child) in data_type.children().iter().enumerate() {
            self.add_node(child.data_type(), path, if index == 0 { shared_nodes } else { path.len() });
        }
        match data_type.children().len() {
            0 => self.leaves.push(Leaf { path: path.clone(), shared_nodes, is_followed: false, chunks: 0..0 }),
            1 => {}
            _ => self.leaves[first_leaf].is_followed = true,
        }
        path.pop();
    }

    fn add_chunks(&mut self, leaf: usize, chunks: &'a [LeafChunk<'a>]) {
        let leaf = &mut self.leaves[leaf];
        leaf.chunks = self.chunks.len()..self.chunks.len() + chunks.len();
        self.chunks.extend(chunks);
        for chunk in chunks {
            self.nodes[leaf.node()].may_have_nulls |= !chunk.is_nested() && chunk.highest_definition > 0;
            // A required column under a null struct is null too.
            let mut slot_level = 0;
            for (&node, step) in leaf.path.iter().zip(&chunk.steps) {
                self.nodes[node].may_have_nulls |= step.valid_level > slot_level;
                slot_level = slot_level.max(step.element_level);
            }
        }
    }

    /// The node that each chunk's values go to.
    pub fn chunk_nodes(&self) -> Vec<u32> {
        self.leaves.iter().flat_map(|leaf| leaf.chunks.clone().map(|_| leaf.node() as u32)).collect()
    }
}

impl Node<'_> {
    pub fn is_string(&self) -> bool {
        matches!(self.data_type, DataType::Binary | DataType::String)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.data_type, DataType::List(_) | DataType::Map(_))
    }
}
