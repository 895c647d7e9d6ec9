//! Compresses pages, and lays them end to end behind their headers.

use rayon::prelude::*;

use super::assembly::{Assembly, Part, len_of};
use super::bodies::{Bodies, Body};
use super::scratch::arrays;
use crate::codec::{self, ChunkResult};
use crate::device::{Bytes, Output, Work};
use crate::error::error;
use crate::parquet::format::bodies::cuda::{CrcStamp, stamp_crcs};
use crate::parquet::format::bodies::{self, Packing};
use crate::parquet::write::cpu::threads;
use crate::parquet::write::encoded::PageSize;
use crate::parquet::write::header::PageHeader;
use crate::parquet::write::layout::Layout;
use crate::{Buffer, ChunkStatus, Codec, Result, Stream};

/// Takes what [`compress`] gave. Gives the row group's bytes, and each page's size.
pub(super) fn pack(
    work: &mut Work<'_>,
    layout: &Layout,
    pages: &[Body],
    stored: &[Bytes],
) -> Result<(Buffer, Vec<PageSize>)> {
    let (mut parts, mut sizes, mut unstamped, mut start) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (page, &stored) in pages.iter().zip(stored) {
        let (levels, crc) = (page.split().0, layout.has_crcs.then_some(0));
        let header = page.header.serialise(levels.len() + stored.len(), page.bytes.len(), crc);
        let header = header.map_err(|error| error.in_column(&layout.leaves[page.leaf].name))?;
        let body = start + header.bytes.len() as u64..start + header.page.stored;
        unstamped.push((start + header.crc.start..start + header.crc.end, body.clone()));
        parts.extend([Part::Literal(header.bytes), Part::Copied(levels), Part::Copied(stored)]);
        sizes.push(header.page);
        start = body.end;
    }
    let ((buffer, to), mut assembly) = (work.array(len_of(&parts))?, Assembly::default());
    assembly.place(&parts, to);
    assembly.launch(work)?;
    if layout.has_crcs {
        let stamp = |(crc, body)| CrcStamp { body: to.slice(body).read_only(), crc: to.slice(crc) };
        stamp_crcs(work, &unstamped.into_iter().map(stamp).collect::<Vec<_>>())?;
    }
    Ok((buffer, sizes))
}

impl Body {
    /// What is never compressed, and the rest.
    fn split(&self) -> (Bytes, Bytes) {
        let levels = match self.header {
            PageHeader::V2 { repetition_bytes, definition_bytes, .. } => repetition_bytes + definition_bytes,
            _ => 0,
        };
        let bytes = self.bytes.read_only();
        (bytes.slice(0..levels), bytes.slice(levels..bytes.len()))
    }
}

/// Waits for what the file will hold of each page after its header and any v2 levels.
pub(super) fn compress(stream: &Stream, work: &mut Work<'_>, layout: &Layout, bodies: &Bodies) -> Result<Vec<Bytes>> {
    let Bodies { buffer, pages } = bodies;
    work.input::<u8>(buffer)?;
    let mut stored: Vec<_> = pages.iter().map(|page| page.split().1).collect();
    let mut queued = Vec::new();
    for (packing, members) in by_codec(layout, pages) {
        if let Packing::Chunk(codec) = packing {
            let inputs: Vec<_> = members.iter().map(|&page| stored[page]).collect();
            queued.push((members, queue(work, codec, &inputs)?));
        } else {
            for (&page, packed) in members.iter().zip(on_host(stream, packing, bodies, &members)?) {
                stored[page] = work.table(&packed)?;
            }
        }
    }
    for (members, (results, outputs)) in queued {
        for ((page, result), output) in
            members.into_iter().zip(stream.download_table::<ChunkResult>(&results)?).zip(outputs)
        {
            if result.status != ChunkStatus::Ok {
                let name = &layout.leaves[pages[page].leaf].name;
                return Err(error!(Unsupported, "column {name:?}: a page is too large once it is compressed"));
            }
            stored[page] = output.slice(0..result.size.into()).read_only();
        }
    }
    Ok(stored)
}

/// The numbers of the pages that each codec compresses.
fn by_codec(layout: &Layout, pages: &[Body]) -> Vec<(Packing, Vec<usize>)> {
    let mut groups: Vec<(Packing, Vec<usize>)> = Vec::new();
    for (number, page) in pages.iter().enumerate() {
        let Some(codec) = layout.leaves[page.leaf].codec else { continue };
        match groups.iter_mut().find(|(other, _)| *other == codec) {
            Some((_, members)) => members.push(number),
            None => groups.push((codec, vec![number])),
        }
    }
    groups
}

/// Compresses some pages on the host, for a codec that has no kernels.
fn on_host(stream: &Stream, packing: Packing, all: &Bodies, pages: &[usize]) -> Result<Vec<Vec<u8>>> {
    let ranges =
        pages.iter().map(|&page| &all.pages[page]).map(|page| page.range.end - page.split().1.len()..page.range.end);
    let plain = ranges.map(|range| stream.to_vec(&all.buffer.slice(range)?)).collect::<Result<Vec<_>>>()?;
    threads()?.install(|| plain.par_iter().map(|page| bodies::cpu::compress(packing, page)).collect())
}

/// Gives the table of results, and the outputs.
fn queue(work: &mut Work<'_>, codec: Codec, inputs: &[Bytes]) -> Result<(Buffer, Vec<Output<u8>>)> {
    let room = |input: &Bytes| Ok(codec.compress_bound(input.len())?.min(Codec::MAX_CHUNK_BYTES));
    let outputs = arrays(work, inputs.iter().map(room).collect::<Result<Vec<_>>>()?)?;
    let (table, results) = work.array(inputs.len() as u64)?;
    codec::cuda::with_jobs(work, inputs, &outputs, results, |work, jobs| codec::cuda::compress(codec, work, jobs))?;
    Ok((table, outputs))
}
