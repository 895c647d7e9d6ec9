//! What the kernels counted in the levels of nested leaves, and so where their wanted rows go. Nothing here touches the
//! device.

use std::ops::Range;

use super::faults;
use super::pages::PageTable;
use super::pieces::Stretch;
use super::tree::{Leaf, Tree};
use crate::Result;
use crate::error::error;
use crate::parquet::read::abi::{Fault, PageCounts};

pub(super) struct Counts {
    /// One for each page of the table.
    pub pages: Vec<PageCounts>,
    /// As in `LevelArgs`.
    pub cuts: Vec<u64>,
    /// One for each chunk of the tree.
    pub spans: Vec<CutSpan>,
}

/// A chunk's part of the cuts, and the number of lists and maps on its path.
#[derive(Default)]
pub(super) struct CutSpan {
    pub numbers: Range<usize>,
    pub depth: usize,
}

/// How many numbers each cut has.
pub(super) fn cut_numbers(depth: usize) -> usize {
    depth + 3
}

pub(super) struct Placement {
    /// The length of each node of the tree.
    pub node_rows: Vec<u64>,
    /// As in `LevelArgs`.
    pub first_rows: Vec<u64>,
}

impl Counts {
    /// For a wave of flat columns.
    pub const NONE: Self = Self { pages: Vec::new(), cuts: Vec::new(), spans: Vec::new() };

    /// The leaf's rows in each of a chunk's data pages.
    pub fn pages(&self, pages: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, Stretch)> {
        let (mut slots, mut values) = (0, 0);
        pages.map(move |page| {
            let before = (slots, values);
            slots += u64::from(self.pages[page].slots);
            values += u64::from(self.pages[page].values);
            (page, Stretch { rows: before.0..slots, values: before.1..values })
        })
    }

    /// The leaf's rows in each of a chunk's wanted ranges.
    pub fn wanted(&self, chunk: usize) -> impl Iterator<Item = Stretch> {
        let depth = self.spans[chunk].depth;
        self.ranges(chunk).map(move |(_, start, end)| Stretch {
            rows: start[depth]..end[depth],
            values: start[depth + 1]..end[depth + 1],
        })
    }

    /// For each wanted range of a chunk: where its first cut is, and the numbers of both.
    fn ranges(&self, chunk: usize) -> impl Iterator<Item = (usize, &[u64], &[u64])> {
        let (span, each) = (&self.spans[chunk], cut_numbers(self.spans[chunk].depth));
        let cut = move |place: usize| &self.cuts[place..place + each];
        span.numbers.clone().step_by(2 * each).map(move |place| (place, cut(place), cut(place + each)))
    }

    /// Checks that pages chosen by a directory start as many rows as it says, since later rows are numbered by those.
    pub fn check_parts(&self, tree: &Tree<'_>, table: &PageTable<'_>) -> Result<()> {
        let chosen = tree.chunks.iter().enumerate().filter(|(_, chunk)| chunk.repeats() && !chunk.plan.is_whole());
        // No rows are wanted of pages that are counted to make a directory.
        for (index, chunk) in chosen.filter(|(_, chunk)| !chunk.plan.rows.is_empty()) {
            for (stated, pages) in table.parts(index) {
                if pages.map(|page| u64::from(self.pages[page].rows)).sum::<u64>() != stated.end - stated.start {
                    let place = chunk.plan.place;
                    return Err(error!(CorruptInput, "{place}: the pages do not hold the rows that their index says"));
                }
            }
        }
        Ok(())
    }

    /// Checks that a chunk's first entry starts a row, where it was fetched. Otherwise it would be in none.
    pub fn check_starts(&self, tree: &Tree<'_>, table: &PageTable<'_>) -> Result<()> {
        for (index, chunk) in tree.chunks.iter().enumerate().filter(|(_, chunk)| chunk.repeats()) {
            let first = table.data_pages(index).find(|&page| !table.entries(page).is_empty());
            if chunk.plan.has_first_row() && first.is_some_and(|page| self.pages[page].starts_row == 0) {
                return Err(error!(CorruptInput, "{}: the column chunk begins inside a row", chunk.plan.place));
            }
        }
        Ok(())
    }

    /// Lays each nested leaf's wanted ranges end to end, in a batch of `rows` rows.
    pub fn place(&self, tree: &Tree<'_>, rows: u64) -> Result<Placement> {
        let mut placement = Placement { node_rows: vec![rows; tree.nodes.len()], first_rows: vec![0; self.cuts.len()] };
        // For each list or map, its elements up to the end of each segment.
        let mut ends = vec![Vec::new(); tree.nodes.len()];
        for leaf in tree.leaves.iter().filter(|leaf| leaf.path.len() > 1) {
            self.place_leaf(tree, leaf, &mut placement, &mut ends)?;
        }
        Ok(placement)
    }

    fn place_leaf(&self, tree: &Tree<'_>, leaf: &Leaf, placement: &mut Placement, ends: &mut [Vec<u64>]) -> Result<()> {
        let lists: Vec<_> = leaf.path.iter().copied().filter(|&node| tree.nodes[node].is_list()).collect();
        let mut slots = vec![0; lists.len() + 1];
        for (segment, chunk) in leaf.chunks.clone().enumerate() {
            let plan = &tree.chunks[chunk].plan;
            let fail = |fault| faults::check(fault, None).map_err(|error| error.at(plan.place));
            let wanted_end = slots[0] + plan.rows.count();
            for (place, start, end) in self.ranges(chunk) {
                placement.first_rows[place..place + slots.len()].copy_from_slice(&slots);
                slots.iter_mut().zip(start.iter().zip(end)).for_each(|(slots, (start, end))| *slots += end - start);
            }
            if slots[0] != wanted_end {
                return fail(Fault::MissingPage);
            }
            for (&list, &elements) in lists.iter().zip(&slots[1..]) {
                match ends[list].get(segment) {
                    None => ends[list].push(elements),
                    Some(&earlier) if earlier != elements => return fail(Fault::LeavesDisagree),
                    Some(_) => {}
                }
            }
        }
        let mut depth = 0;
        for &node in &leaf.path {
            placement.node_rows[node] = slots[depth];
            depth += usize::from(tree.nodes[node].is_list());
        }
        Ok(())
    }
}
