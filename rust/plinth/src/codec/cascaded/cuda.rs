//! Cascaded on the GPU.

use super::CascadedOptions;
use super::abi::{
    CASCADED_SECTION_BYTES, CASCADED_THREADS, CASCADED_TILE_VALUES, CascadedDecodeArgs, CascadedEncodeArgs,
    CascadedGrid,
};
use crate::Result;
use crate::codec::{Codec, CodecArgs, Jobs};
use crate::device::{Input, Work, kernels};
use crate::error::error;

kernels! {
    ENCODER = "codec/cascaded/compress" {
        PLAN: CascadedEncodeArgs = "cascaded_plan", CASCADED_THREADS;
        PLACE: CascadedEncodeArgs = "cascaded_place", CASCADED_THREADS;
        ENCODE: CascadedEncodeArgs = "cascaded_encode", CASCADED_THREADS;
    }
    DECODER = "codec/cascaded/decompress" {
        PLAIN_SIZE: CodecArgs = "cascaded_plain_size", CASCADED_THREADS;
        OPEN: CodecArgs = "cascaded_open", CASCADED_THREADS;
        DECODE: CascadedDecodeArgs = "cascaded_decode", CASCADED_THREADS;
    }
}

pub(crate) fn compress(options: CascadedOptions, work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    let (rules, (grid, blocks)) = (options.rules(), share_blocks(work, jobs.input_sizes)?);
    let tiles_per_section = CASCADED_SECTION_BYTES / CASCADED_TILE_VALUES / u32::from(rules.width);
    let (_, tiles) = work.array(blocks * u64::from(tiles_per_section))?;
    let (_, sections) = work.array(blocks)?;
    let args = CascadedEncodeArgs { chunks: jobs.args, grid, rules, tiles, sections };
    work.launch(&PLAN, blocks, args)?;
    work.launch(&PLACE, jobs.args.inputs.len(), args)?;
    work.launch(&ENCODE, blocks, args)
}

pub(crate) fn decompress(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&OPEN, blocks_for_headers(jobs), jobs.args)?;
    let (grid, blocks) = share_blocks(work, jobs.output_sizes)?;
    work.launch(&DECODE, blocks, CascadedDecodeArgs { chunks: jobs.args, grid })
}

pub(crate) fn plain_size(work: &mut Work<'_>, jobs: &Jobs<'_>) -> Result<()> {
    work.launch(&PLAIN_SIZE, blocks_for_headers(jobs), jobs.args)
}

fn blocks_for_headers(jobs: &Jobs<'_>) -> u64 {
    jobs.args.inputs.len().div_ceil(CASCADED_THREADS.into())
}

/// A grid with a block for each section of each chunk, and its number of blocks.
fn share_blocks(work: &mut Work<'_>, plain_sizes: &[u64]) -> Result<(CascadedGrid, u64)> {
    let sections = |size: &u64| size.min(&Codec::MAX_CHUNK_BYTES).div_ceil(CASCADED_SECTION_BYTES.into()) as u32;
    let most = plain_sizes.iter().map(sections).max().unwrap_or(0);
    let total: u64 = plain_sizes.iter().map(sections).map(u64::from).sum();

    // While the chunks are much alike, a few idle blocks cost less than uploading a table.
    let even_blocks = u64::from(most) * plain_sizes.len() as u64;
    if even_blocks <= 2 * total {
        return Ok((CascadedGrid { first_blocks: Input::EMPTY, blocks_per_chunk: most }, even_blocks));
    }
    u32::try_from(total).map_err(|_| error!(Unsupported, "{total} blocks are too many to launch"))?;
    let starts = plain_sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + sections(size))));
    Ok((CascadedGrid { first_blocks: work.table(&starts.collect::<Vec<_>>())?, blocks_per_chunk: 0 }, total))
}
