//! Decoding a wave's pages into columns, by the kernels of `kernels/parquet/`.
//!
//! It is all one [`Work`], with waits inside it, so every table and all scratch lasts to the end.

use super::columns::ColumnPlan;
use super::counts::Counts;
use super::fetch::Fetch;
use super::headers::{self, CrcCheck};
use super::nesting::Nesting;
use super::outputs::Outputs;
use super::pages::PageTable;
use super::pieces::PieceTable;
use super::tree::Tree;
use super::turns::Turn;
use crate::device::{Core, Work, kernels};
use crate::parquet::read::abi::{
    ColumnTotals, DecodeArgs, LONG_PAGE_THREADS, LongIndexArgs, SCAN_THREADS, WARP_JOB_THREADS,
};
use crate::parquet::read::rewrite;
use crate::parquet::read::session::Session;
use crate::{Column, Result, Stream};

kernels! {
    LEVELS = "parquet/read/levels" {
        DECODE_LEVELS: DecodeArgs = "decode_levels", WARP_JOB_THREADS;
    }
    INDEX = "parquet/read/index" {
        INDEX_PAGES: DecodeArgs = "index_pages", WARP_JOB_THREADS;
        INDEX_LONG_PAGES: LongIndexArgs = "index_long_pages", LONG_PAGE_THREADS;
    }
    FIXED = "parquet/read/fixed" {
        DECODE_FIXED: DecodeArgs = "decode_fixed", WARP_JOB_THREADS;
    }
    STRINGS = "parquet/read/strings" {
        MEASURE_STRINGS: DecodeArgs = "measure_strings", WARP_JOB_THREADS;
        PLACE_STRINGS: DecodeArgs = "place_strings", SCAN_THREADS;
        COPY_NARROW_STRINGS: DecodeArgs = "copy_narrow_strings", WARP_JOB_THREADS;
        COPY_WIDE_STRINGS: DecodeArgs = "copy_wide_strings", WARP_JOB_THREADS;
    }
}

/// Decodes `rows` rows of each column, from the bytes of each of their chunks, and waits for the result.
pub(super) fn decode(
    session: &Session,
    stream: &Stream,
    wave: &[ColumnPlan<'_>],
    mut fetch: Fetch,
    rows: u64,
    turn: &Turn<'_>,
) -> Result<Vec<Column>> {
    let (tree, mut crcs) = (Tree::new(wave), Vec::new());
    let columns = stream.submit(|work| {
        let mut table = PageTable::new(&tree.chunks, tree.chunk_nodes());
        while !table.missing_chunks().is_empty() {
            let (bytes, _core) = (fetch.next_arrived()?, Core::for_driving());
            session.canceller.check()?;
            let chunks = &table.missing_chunks()[..bytes.len()];
            let headers = headers::walk(stream, chunks, &bytes)?;
            if session.check_crcs {
                crcs.extend(CrcCheck::start(stream, chunks, &bytes, &headers)?);
            }
            let jobs = table.add_chunks(work, &bytes, &headers)?;
            turn.wait();
            table.decompress(stream, work, &bytes, jobs)?;
        }
        let _core = Core::for_driving();
        decode_pages(stream, work, &tree, table, rows)
    });
    // A wrong CRC explains whatever else went wrong.
    crcs.into_iter().try_for_each(|crcs| crcs.finish(stream)).and(columns)
}

fn decode_pages(
    stream: &Stream,
    work: &mut Work<'_>,
    tree: &Tree<'_>,
    mut table: PageTable<'_>,
    rows: u64,
) -> Result<Vec<Column>> {
    let open = table.open(stream, work)?;
    let nesting = Nesting::count(stream, work, tree, &table, &open)?;
    let counts = nesting.as_ref().map_or(const { &Counts::NONE }, |nesting| &nesting.counts);
    let placement = counts.place(tree, rows)?;
    let pieces = PieceTable::new(tree, &table, counts);
    let mut outputs = Outputs::new(work, tree, placement.node_rows, &pieces.string_tiles)?;
    let (total_buffer, totals) = work.zeroed(tree.nodes.len() as u64)?;
    let args = DecodeArgs {
        columns: work.table(&outputs.targets)?,
        totals,
        pages: open.pages,
        faults: open.faults,
        decompressed: open.decompressed,
        page_pieces: work.table(&pieces.page_pieces)?,
        pieces: work.output(&stream.upload_table(&pieces.pieces)?)?,
        tiles: work.array(pieces.tiles)?.1,
        tile_bytes: work.array(pieces.all_string_tiles())?.1,
        slices: 0,
    };
    if let Some(nesting) = &nesting {
        nesting.write(work, args, &placement.first_rows)?;
    }
    work.launch_warps(&DECODE_LEVELS, args.pages.len(), args)?;
    rewrite::to_plain(stream, work, args.pages, args.faults, &table.rewrites)?;
    decode_tiles(work, args, &table.long_pages_of_runs())?;
    table.check(stream, &open)?;
    let totals = stream.download_table(&total_buffer)?;
    if tree.nodes.iter().any(|node| node.is_string()) {
        copy_strings(work, args, &mut outputs, &totals)?;
        stream.synchronize()?;
    }
    outputs.finish(&totals)
}

/// Decodes fixed-width values, and measures strings.
fn decode_tiles(work: &mut Work<'_>, args: DecodeArgs, long_pages: &[u32]) -> Result<()> {
    let string_tiles = args.tile_bytes.len();
    work.launch_warps(&INDEX_PAGES, args.pages.len(), args)?;
    if !long_pages.is_empty() {
        let args = LongIndexArgs { decode: args, long_pages: work.table(long_pages)? };
        work.launch(&INDEX_LONG_PAGES, args.long_pages.len(), args)?;
    }
    if string_tiles > 0 {
        work.launch_warps(&MEASURE_STRINGS, string_tiles, args)?;
        work.launch(&PLACE_STRINGS, args.columns.len(), args)?;
    }
    work.launch_warps(&DECODE_FIXED, args.tiles.len() - string_tiles, args)
}

fn copy_strings(
    work: &mut Work<'_>,
    args: DecodeArgs,
    outputs: &mut Outputs<'_>,
    totals: &[ColumnTotals],
) -> Result<()> {
    let slices = outputs.allocate_strings(work, totals)?;
    let args = DecodeArgs { columns: work.table(&outputs.targets)?, slices, ..args };
    let (warps, strings) =
        (args.tile_bytes.len() + slices, || outputs.targets.iter().filter(|target| target.tiles > 0));
    if strings().any(|target| target.narrow_offsets.len() > 0) {
        work.launch_warps(&COPY_NARROW_STRINGS, warps, args)?;
    }
    if strings().any(|target| target.wide_offsets.len() > 0) {
        work.launch_warps(&COPY_WIDE_STRINGS, warps, args)?;
    }
    Ok(())
}
