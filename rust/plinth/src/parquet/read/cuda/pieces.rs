//! Cutting pages into pieces, each of consecutive wanted rows, and numbering their tiles. Nothing here touches the
//! device.

use std::ops::Range;

use bytemuck::Zeroable;

use super::counts::Counts;
use super::pages::PageTable;
use super::tree::{Leaf, Tree};
use crate::parquet::read::abi::{PagePieces, Piece, TILE_ROWS};

/// Consecutive rows of a chunk's leaf.
pub(super) struct Stretch {
    pub rows: Range<u64>,
    /// Their values among the chunk's. For a flat column this is left empty, and the kernels count.
    pub values: Range<u64>,
}

pub(super) struct PieceTable {
    pub pieces: Vec<Piece>,
    pub page_pieces: Vec<PagePieces>,
    /// The tiles of each node, if it has strings. They come before all others.
    pub string_tiles: Vec<Range<u64>>,
    pub tiles: u64,
}

impl PieceTable {
    pub fn new(tree: &Tree<'_>, pages: &PageTable<'_>, counts: &Counts) -> Self {
        let mut table = Self {
            pieces: Vec::with_capacity(pages.len()),
            page_pieces: vec![PagePieces::zeroed(); pages.len()],
            string_tiles: vec![0..0; tree.nodes.len()],
            tiles: 0,
        };
        let (strings, others): (Vec<_>, Vec<_>) = tree.leaves.iter().partition(|l| tree.nodes[l.node()].is_string());
        for leaf in strings {
            table.string_tiles[leaf.node()] = table.add_leaf(tree, leaf, pages, counts);
        }
        for leaf in others {
            table.add_leaf(tree, leaf, pages, counts);
        }
        table
    }

    pub fn all_string_tiles(&self) -> u64 {
        self.string_tiles.iter().map(|tiles| tiles.end).max().unwrap_or(0)
    }

    fn add_leaf(&mut self, tree: &Tree<'_>, leaf: &Leaf, pages: &PageTable<'_>, counts: &Counts) -> Range<u64> {
        let (first_tile, mut row) = (self.tiles, 0);
        for index in leaf.chunks.clone().filter(|&index| tree.chunks[index].stored.is_some()) {
            let chunk = tree.chunks[index];
            if chunk.is_nested() {
                self.add_chunk(counts.pages(pages.data_pages(index)), counts.wanted(index), &mut row);
            } else {
                let flat = |rows| Stretch { rows, values: 0..0 };
                let stored = pages.data_pages(index).map(|page| (page, flat(pages.entries(page))));
                self.add_chunk(stored, chunk.plan.rows.ranges().iter().cloned().map(flat), &mut row);
            }
        }
        first_tile..self.tiles
    }

    /// Adds a piece wherever a page meets a wanted stretch. The first goes to `row` of the column.
    fn add_chunk(
        &mut self,
        pages: impl Iterator<Item = (usize, Stretch)>,
        wanted: impl Iterator<Item = Stretch>,
        row: &mut u64,
    ) {
        let mut wanted = wanted.peekable();
        for (page, stored) in pages {
            let first = self.pieces.len();
            while let Some(next) = wanted.peek().filter(|next| next.rows.start < stored.rows.end) {
                self.add_piece(&stored, next, row);
                if wanted.next_if(|next| next.rows.end <= stored.rows.end).is_none() {
                    break;
                }
            }
            self.page_pieces[page] = PagePieces { first: first as u32, count: (self.pieces.len() - first) as u32 };
        }
    }

    fn add_piece(&mut self, page: &Stretch, wanted: &Stretch, row: &mut u64) {
        let (start, end) = (page.rows.start.max(wanted.rows.start), page.rows.end.min(wanted.rows.end));
        if start >= end {
            return;
        }
        let in_page = |value: u64| (value.clamp(page.values.start, page.values.end) - page.values.start) as u32;
        self.pieces.push(Piece {
            first_row: *row,
            first_tile: self.tiles,
            skip_rows: (start - page.rows.start) as u32,
            rows: (end - start) as u32,
            first_value: in_page(wanted.values.start),
            end_value: in_page(wanted.values.end),
        });
        self.tiles += (*row % u64::from(TILE_ROWS) + end - start).div_ceil(TILE_ROWS.into());
        *row += end - start;
    }
}
