//! From the levels of nested leaves to validity and offsets, by the kernels of `kernels/parquet/read/level_counts.cu`
//! and `nesting.cu`. The host waits between the two, since the counts give the columns' sizes.

use bytemuck::Zeroable;

use super::columns::LeafChunk;
use super::counts::{Counts, CutSpan, cut_numbers};
use super::headers;
use super::pages::{OpenPages, PageTable};
use super::tree::{Leaf, Tree};
use crate::device::{Output, Work, kernels};
use crate::parquet::read::abi::{
    DecodeArgs, LEVEL_SCAN_THREADS, LevelArgs, NestedChunk, NestedPage, PathNode, RowCut, TILE_ENTRIES,
    WARP_JOB_THREADS,
};
use crate::parquet::read::plan::ChunkPlan;
use crate::{Buffer, DataType, Result, Stream};

kernels! {
    LEVEL_COUNTS = "parquet/read/level_counts" {
        FLATTEN_LEVELS: LevelArgs = "flatten_levels", WARP_JOB_THREADS;
        COUNT_LEVELS: LevelArgs = "count_levels", WARP_JOB_THREADS;
        SUM_LEVELS: LevelArgs = "sum_levels", LEVEL_SCAN_THREADS;
        FIND_CUTS: LevelArgs = "find_cuts", WARP_JOB_THREADS;
    }
    NESTING = "parquet/read/nesting" {
        NEST_FIRST_LEAVES: LevelArgs = "nest_first_leaves", WARP_JOB_THREADS;
        NEST_OTHER_LEAVES: LevelArgs = "nest_other_leaves", WARP_JOB_THREADS;
    }
}

/// The levels of a wave's nested leaves, flattened and counted.
pub(super) struct Nesting {
    args: LevelArgs,
    has_followed_leaves: bool,
    pub counts: Counts,
}

impl Nesting {
    /// Waits for the counts, or gives `None` at once if no leaf is nested.
    pub fn count(
        stream: &Stream,
        work: &mut Work<'_>,
        tree: &Tree<'_>,
        table: &PageTable<'_>,
        open: &OpenPages,
    ) -> Result<Option<Self>> {
        let mut layout = Layout::new(tree, table);
        if layout.chunks.is_empty() {
            return Ok(None);
        }
        layout.allocate(work)?;
        let (count_buffer, page_counts) = work.zeroed(table.len() as u64)?;
        let (cut_buffer, cuts) = work.array(layout.cut_numbers)?;
        let args = LevelArgs {
            pages: open.pages,
            faults: open.faults,
            decompressed: open.decompressed,
            page_counts,
            chunks: work.table(&layout.chunks)?,
            nested_pages: work.table(&layout.pages)?,
            tiles: work.array(layout.tiles)?.1,
            row_cuts: work.table(&layout.row_cuts)?,
            cuts,
            ..LevelArgs::zeroed()
        };
        work.launch_warps(&FLATTEN_LEVELS, 2 * args.nested_pages.len(), args)?;
        work.launch_warps(&COUNT_LEVELS, args.tiles.len(), args)?;
        work.launch(&SUM_LEVELS, args.chunks.len(), args)?;
        work.launch_warps(&FIND_CUTS, args.row_cuts.len(), args)?;
        table.check(stream, open)?;
        let (pages, cuts) = (stream.download_table(&count_buffer)?, stream.download_table(&cut_buffer)?);
        let counts = Counts { pages, cuts, spans: layout.spans };
        counts.check_starts(tree, table)?;
        counts.check_parts(tree, table)?;
        Ok(Some(Self { args, has_followed_leaves: tree.leaves.iter().any(|leaf| leaf.is_followed), counts }))
    }

    /// Queues the writing of every nested column's validity, and of the offsets of lists and maps.
    pub fn write(&self, work: &mut Work<'_>, decode: DecodeArgs, first_rows: &[u64]) -> Result<()> {
        let DecodeArgs { columns, totals, .. } = decode;
        let args = LevelArgs { columns, totals, first_rows: work.table(first_rows)?, ..self.args };
        if self.has_followed_leaves {
            work.launch_warps(&NEST_FIRST_LEAVES, args.tiles.len(), args)?;
        }
        work.launch_warps(&NEST_OTHER_LEAVES, args.tiles.len(), args)
    }
}

/// What a directory needs to know of a page.
#[derive(Clone, Default)]
pub(in crate::parquet::read) struct PageRows {
    /// The rows that start in it, and whether its first entry starts one.
    pub rows: u64,
    pub starts_row: bool,
}

/// Every page of some repeated chunks, from the `bytes` of each. Only their levels are decoded.
pub(in crate::parquet::read) fn count_rows(
    stream: &Stream,
    chunks: Vec<ChunkPlan<'_>>,
    bytes: &[Buffer],
) -> Result<Vec<Vec<PageRows>>> {
    let chunks: Vec<_> = chunks.into_iter().map(|chunk| LeafChunk::new(chunk, &DataType::Null, Vec::new())).collect();
    let tree = Tree::of_chunks(&chunks);
    let headers = headers::walk(stream, &tree.chunks, bytes)?;
    stream.submit(|work| {
        let mut table = PageTable::new(&tree.chunks, vec![0; chunks.len()]);
        let jobs = table.add_chunks(work, bytes, &headers)?;
        table.decompress(stream, work, bytes, jobs)?;
        let open = table.open(stream, work)?;
        let counts = Nesting::count(stream, work, &tree, &table, &open)?.map_or(Counts::NONE, |nesting| nesting.counts);
        let of_chunk = |(chunk, headers): (usize, &Vec<_>)| {
            let mut found = vec![PageRows::default(); headers.len()];
            for page in table.data_pages(chunk) {
                let found = &mut found[table.origins[page].number as usize];
                (found.rows, found.starts_row) = (counts.pages[page].rows.into(), counts.pages[page].starts_row != 0);
            }
            found
        };
        Ok(headers.iter().enumerate().map(of_chunk).collect())
    })
}

/// The kernels' tables of nested chunks.
#[derive(Default)]
struct Layout {
    chunks: Vec<NestedChunk>,
    pages: Vec<NestedPage>,
    row_cuts: Vec<RowCut>,
    /// All paths end to end, and the length of each of `chunks`'.
    paths: Vec<PathNode>,
    path_lengths: Vec<u64>,
    /// One for each chunk of the tree, nested or not.
    spans: Vec<CutSpan>,
    tiles: u64,
    cut_numbers: u64,
}

impl Layout {
    fn new(tree: &Tree<'_>, table: &PageTable<'_>) -> Self {
        let mut layout = Self::default();
        for leaf in &tree.leaves {
            for index in leaf.chunks.clone() {
                let chunk = tree.chunks[index];
                let span = if chunk.is_nested() { layout.add(leaf, chunk, table, index) } else { CutSpan::default() };
                layout.spans.push(span);
            }
        }
        layout
    }

    fn add(&mut self, leaf: &Leaf, chunk: &LeafChunk<'_>, table: &PageTable<'_>, index: usize) -> CutSpan {
        let (first_tile, first_cut, first_row_cut) = (self.tiles, self.cut_numbers, self.row_cuts.len());
        let number = self.chunks.len() as u32;
        // A range ends with its part, since the next may begin with the rest of a row that was not fetched.
        for (rows, pages) in table.parts(index) {
            for page in pages {
                self.pages.push(NestedPage { first_tile: self.tiles, page: page as u32, chunk: number });
                self.tiles += (table.entries(page).end - table.entries(page).start).div_ceil(TILE_ENTRIES.into());
            }
            for row in chunk.plan.rows.within(rows).flat_map(|rows| [rows.start, rows.end]) {
                let cut = (self.row_cuts.len() - first_row_cut) as u32;
                self.row_cuts.push(RowCut { row, tiles: self.tiles - first_tile, chunk: number, number: cut });
            }
        }
        let cuts = (self.row_cuts.len() - first_row_cut) as u64;
        let depth = chunk.steps.iter().filter(|step| step.element_level > 0).count();
        self.cut_numbers += cuts * cut_numbers(depth) as u64;
        self.path_lengths.push(chunk.steps.len() as u64);
        self.paths.extend(leaf.path.iter().zip(&chunk.steps).map(|(&node, step)| PathNode {
            column: node as u32,
            valid_level: step.valid_level,
            element_level: step.element_level,
        }));
        let [repetition_width, definition_width] = chunk.level_widths();
        self.chunks.push(NestedChunk {
            first_tile,
            tiles: self.tiles - first_tile,
            first_cut,
            cuts,
            depth: depth as u8,
            highest_repetition: chunk.highest_repetition,
            highest_definition: chunk.highest_definition,
            repetition_width,
            definition_width,
            is_followed: leaf.is_followed,
            shared_nodes: leaf.shared_nodes as u16,
            ..NestedChunk::zeroed()
        });
        CutSpan { numbers: first_cut as usize..self.cut_numbers as usize, depth }
    }

    /// Gives each chunk its spans.
    fn allocate(&mut self, work: &mut Work<'_>) -> Result<()> {
        let words =
            |chunk: &NestedChunk, width: u8| chunk.tiles * u64::from(TILE_ENTRIES / u32::BITS * u32::from(width));
        let counts = |chunk: &NestedChunk| (u64::from(chunk.depth) + 2) * (chunk.tiles + 1);
        let all_words = self.chunks.iter().map(|chunk| words(chunk, chunk.repetition_width + chunk.definition_width));
        let mut levels: Output<u32> = work.zeroed(all_words.sum())?.1;
        let mut all_counts = work.array(self.chunks.iter().map(counts).sum())?.1;
        let mut paths = work.table(&self.paths)?;
        for (chunk, &path_length) in self.chunks.iter_mut().zip(&self.path_lengths) {
            chunk.path = paths.take(path_length);
            chunk.repetitions = levels.take(words(chunk, chunk.repetition_width));
            chunk.definitions = levels.take(words(chunk, chunk.definition_width));
            chunk.counts = all_counts.take(counts(chunk));
        }
        Ok(())
    }
}
