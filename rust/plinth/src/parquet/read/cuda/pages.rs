//! The kernels' table of pages, from their headers.

use std::ops::Range;

use super::columns::LeafChunk;
use super::{faults, long_pages};
use crate::codec::ChunkResult;
use crate::device::{Bytes, Input, Output, Work};
use crate::error::error;
use crate::parquet::format::bodies::cuda::{Job, decompress, in_order};
use crate::parquet::read::abi::{Encoding, Fault, LONG_PAGE_VALUES, NONE, Page, PageHeader};
use crate::parquet::read::rewrite::Rewrite;
use crate::{Buffer, Result, Stream};

/// Decompressed pages start at multiples of this, so that most plain values are aligned.
const PAGE_ALIGNMENT: u64 = 16;

/// The pages of some chunks that may have wanted rows, and the scratch that they need.
#[derive(Default)]
pub(super) struct PageTable<'a> {
    chunks: &'a [&'a LeafChunk<'a>],
    /// The column that each chunk's values go to.
    columns: Vec<u32>,
    /// The pages of each chunk that has been added.
    chunk_pages: Vec<Range<usize>>,
    pages: Vec<Page>,
    pub origins: Vec<Origin>,
    pub rewrites: Vec<Rewrite>,
    /// How each decompression ended, in the order of the pages' `job`s.
    results: Vec<Buffer>,
    /// The pages that need room for their `starts`, and how much.
    starts: Vec<(usize, u64)>,
}

/// Where a page is in its chunk.
pub(super) struct Origin {
    /// Of its header.
    byte: u64,
    first_entry: u64,
    pub number: u32,
}

/// A table on the device, whose pages are being decompressed.
pub(super) struct OpenPages {
    pub pages: Output<Page>,
    pub faults: Output<Fault>,
    pub decompressed: Input<ChunkResult>,
    fault_buffer: Buffer,
}

/// How far the pages of one chunk have been taken.
struct Progress {
    /// Its place among the chunks that are being added.
    place: usize,
    bytes: Bytes,
    entries: u64,
    dictionary: u32,
}

impl<'a> PageTable<'a> {
    /// A table with no pages yet. `columns` has the one that each chunk's values go to.
    pub fn new(chunks: &'a [&'a LeafChunk<'a>], columns: Vec<u32>) -> Self {
        Self { chunks, columns, ..Self::default() }
    }

    pub fn missing_chunks(&self) -> &'a [&'a LeafChunk<'a>] {
        &self.chunks[self.chunk_pages.len()..]
    }

    /// Adds the first of those, from the bytes and the headers of each. Gives the jobs that decompress their pages.
    pub fn add_chunks(
        &mut self,
        work: &mut Work<'_>,
        bytes: &[Buffer],
        headers: &[Vec<PageHeader>],
    ) -> Result<Vec<Job>> {
        let most = headers.iter().map(Vec::len).sum();
        let mut jobs = Vec::with_capacity(most);
        self.pages.reserve(most);
        self.origins.reserve(most);
        for (place, (chunk, headers)) in self.missing_chunks().iter().zip(headers).enumerate() {
            let first = self.len();
            let mut progress = Progress { place, bytes: work.input(&bytes[place])?, entries: 0, dictionary: NONE };
            for (number, header) in (0..).zip(headers) {
                self.add(&mut progress, &mut jobs, number, header)
                    .map_err(|error| chunk.plan.at_page(number, error))?;
            }
            self.chunk_pages.push(first..self.len());
        }
        Ok(jobs)
    }

    fn add(&mut self, progress: &mut Progress, jobs: &mut Vec<Job>, number: u32, header: &PageHeader) -> Result<()> {
        faults::check(header.fault, None)?;
        let (chunk, column) = (self.missing_chunks()[0], self.columns[self.chunk_pages.len()]);
        let (index, first_entry) = (self.len(), progress.entries);
        if !progress.pass(chunk, header)? {
            return Ok(());
        }
        let (page, body) = (header.page(chunk, column, progress.dictionary)?, header.split_body(chunk)?);
        if header.is_dictionary() {
            progress.dictionary = index as u32;
        }
        if let Some(scheme) = header.scheme(chunk) {
            self.rewrites.push(Rewrite { page: index as u32, scheme });
        } else if page.has_lengths {
            // Each value has a length of four bytes, which bounds this scratch whatever the header claims.
            let most_values = body.plain_bytes.unwrap_or(body.values.end - body.values.start) / 4;
            self.starts.push((index, most_values.min(page.entries.into()) + 1));
        }
        if let Some((packing, bytes)) = chunk.packing.zip(body.plain_bytes) {
            let start = scratch_bytes(jobs).next_multiple_of(PAGE_ALIGNMENT);
            let (input, output) = (body.values.clone(), start..start + bytes);
            jobs.push(Job { page: index, packing, chunk: progress.place, input, output });
        }
        self.pages.push(Page {
            levels: progress.bytes.slice(body.levels),
            values: progress.bytes.slice(body.values),
            ..page
        });
        self.origins.push(Origin { byte: header.start, first_entry, number });
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.pages.len()
    }

    pub fn data_pages(&self, chunk: usize) -> impl Iterator<Item = usize> {
        self.chunk_pages[chunk].clone().filter(|&page| self.is_data(page))
    }

    /// For each fetched part of a chunk: the rows that start in it, as the chunk's plan counts them, and its data
    /// pages.
    pub fn parts(&self, chunk: usize) -> impl Iterator<Item = (Range<u64>, impl Iterator<Item = usize>)> {
        let (mut rest, mut rows, mut bytes) = (self.chunk_pages[chunk].clone(), 0, 0);
        self.chunks[chunk].plan.parts.iter().map(move |part| {
            let (first_page, first_row) = (rest.start, rows);
            rows += part.rows.end - part.rows.start;
            bytes += part.bytes.end - part.bytes.start;
            rest.start += self.origins[rest.clone()].partition_point(|origin| origin.byte < bytes);
            (first_row..rows, (first_page..rest.start).filter(|&page| self.is_data(page)))
        })
    }

    fn is_data(&self, page: usize) -> bool {
        self.pages[page].encoding != Encoding::Entries
    }

    /// A data page's entries among its chunk's.
    pub fn entries(&self, page: usize) -> Range<u64> {
        let first = self.origins[page].first_entry;
        first..first + u64::from(self.pages[page].entries)
    }

    pub fn long_pages_of_runs(&self) -> Vec<u32> {
        let has_runs = |page: &Page| matches!(page.encoding, Encoding::Indices | Encoding::BooleanRuns);
        let long = (0..).zip(&self.pages).filter(|(_, page)| has_runs(page) && page.entries >= LONG_PAGE_VALUES);
        long.map(|(index, _)| index).collect()
    }

    /// Queues the `jobs` of the chunks that were last added, which is the long step.
    pub fn decompress(&mut self, stream: &Stream, work: &mut Work<'_>, bytes: &[Buffer], jobs: Vec<Job>) -> Result<()> {
        let (plain_buffer, plain) = work.array(scratch_bytes(&jobs))?;
        let (jobs, first) = (in_order(jobs), self.result_bytes() / size_of::<ChunkResult>() as u64);
        self.results.push(decompress(stream, work, bytes, &plain_buffer, &jobs)?);
        for (index, job) in (first as u32..).zip(jobs) {
            let page = &mut self.pages[job.page];
            (page.values, page.job) = (plain.slice(job.output).read_only(), index);
        }
        Ok(())
    }

    fn result_bytes(&self) -> u64 {
        self.results.iter().map(Buffer::len).sum()
    }

    fn joined_results(&self, stream: &Stream, work: &mut Work<'_>) -> Result<Input<ChunkResult>> {
        if let [only] = self.results.as_slice() {
            return work.input(only);
        }
        let (joined, mut end) = (work.allocate(self.result_bytes())?, 0);
        for results in &self.results {
            end += results.len();
            stream.copy(results, &joined.slice(end - results.len()..end)?)?;
        }
        work.input(&joined)
    }

    /// Uploads the table, once it has all its chunks.
    pub fn open(&mut self, stream: &Stream, work: &mut Work<'_>) -> Result<OpenPages> {
        let decompressed = self.joined_results(stream, work)?;
        let mut starts = work.array(self.starts.iter().map(|(_, count)| count).sum())?.1;
        for &(page, count) in &self.starts {
            self.pages[page].starts = starts.take(count);
        }
        let (fault_buffer, faults) = work.zeroed(self.len() as u64)?;
        let open =
            OpenPages { pages: work.output(&stream.upload_table(&self.pages)?)?, faults, decompressed, fault_buffer };
        long_pages::unroll(work, &self.pages, &open).map(|()| open)
    }

    /// Waits for the stream, and gives the first fault that the kernels found as an error that names its page.
    pub fn check(&self, stream: &Stream, open: &OpenPages) -> Result<()> {
        stream.synchronize()?;
        let found = stream.download_table::<Fault>(&open.fault_buffer)?;
        let Some(page) = found.iter().position(|fault| *fault != Fault::None) else { return Ok(()) };
        let chunk = self.chunks[self.chunk_pages.partition_point(|pages| pages.end <= page)];
        faults::check(found[page], chunk.packing).map_err(|error| chunk.plan.at_page(self.origins[page].number, error))
    }
}

/// The bytes that some jobs fill, if they are still in the order of their pages.
fn scratch_bytes(jobs: &[Job]) -> u64 {
    jobs.last().map_or(0, |job| job.output.end)
}

impl Progress {
    /// Steps over a page, and gives whether anything may be wanted from it.
    fn pass(&mut self, chunk: &LeafChunk<'_>, header: &PageHeader) -> Result<bool> {
        if !header.is_data() {
            return Ok(header.is_dictionary() && chunk.stored.is_some());
        }
        let entries = self.entries..self.entries + u64::from(header.values);
        self.entries = entries.end;
        if entries.end > chunk.plan.chunk.values {
            return Err(error!(CorruptInput, "the pages have more values than the footer says"));
        }
        Ok(if chunk.is_nested() { !entries.is_empty() } else { chunk.plan.rows.within(entries).next().is_some() })
    }
}
