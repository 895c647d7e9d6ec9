//! From the parquet crate's uncompressed v2 pages to the pages of the file.
//!
//! ```text
//! v1 := header compress([length repetitions] [length definitions] values)        a length takes 4 bytes
//! v2 := header repetitions definitions compress(values)
//! ```

use parquet::basic::Encoding as Stored;
use parquet::column::page::{CompressedPage, Page, PageWriteSpec, PageWriter};
use parquet::file::statistics::Statistics;

use crate::Result;
use crate::error::error;
use crate::parquet::format::bodies::cpu::{compress, crc};
use crate::parquet::write::encoded::{BOUND_BYTES, DataPage, EncodedChunk, Extremes, PageSize};
use crate::parquet::write::header::PageHeader;
use crate::parquet::write::layout::Leaf;
use crate::parquet::write::{Encoding, PageVersion};

/// Keeps the pages that a column writer makes.
pub(super) struct Collector<'a>(pub &'a mut Vec<Page>);

impl PageWriter for Collector<'_> {
    fn write_page(&mut self, page: CompressedPage) -> parquet::errors::Result<PageWriteSpec> {
        self.0.push(page.compressed_page().clone());
        Ok(PageWriteSpec { page_type: page.page_type(), ..PageWriteSpec::new() })
    }

    fn close(&mut self) -> parquet::errors::Result<()> {
        Ok(())
    }
}

pub(super) fn finish_chunk(leaf: &Leaf, pages: Vec<Page>, has_crcs: bool) -> Result<(Vec<u8>, EncodedChunk)> {
    let (mut out, mut chunk) = (ChunkBytes { leaf, has_crcs, bytes: Vec::new() }, EncodedChunk::default());
    for page in pages {
        if page.is_dictionary_page() {
            let header = PageHeader::Dictionary { values: page.num_values().into() };
            chunk.dictionary = Some(out.append(header, &[], page.buffer())?);
        } else {
            chunk.pages.push(data_page(&mut out, leaf, &page)?);
        }
    }
    out.bytes.shrink_to_fit();
    Ok((out.bytes, chunk))
}

fn data_page(out: &mut ChunkBytes<'_>, leaf: &Leaf, page: &Page) -> Result<DataPage> {
    let &Page::DataPageV2 { num_nulls, num_rows, def_levels_byte_len, rep_levels_byte_len, .. } = page else {
        return Err(error!(Internal, "the parquet crate made a v1 page"));
    };
    let (entries, nulls, rows) = (page.num_values().into(), num_nulls.into(), num_rows.into());
    let encoding = match (leaf.encoding, page.encoding()) {
        (_, Stored::PLAIN) => Encoding::Plain,
        (asked, _) => asked,
    };
    let (levels, values) = page.buffer().split_at((rep_levels_byte_len + def_levels_byte_len) as usize);
    let size = match leaf.page_version {
        PageVersion::V1 => {
            let (repetitions, definitions) = levels.split_at(rep_levels_byte_len as usize);
            let (repetitions, definitions) =
                (with_length(repetitions, leaf.max_repetition()), with_length(definitions, leaf.max_definition()));
            let body = [&repetitions, &definitions, values].concat();
            out.append(PageHeader::V1 { encoding, entries }, &[], &body)?
        }
        PageVersion::V2 => {
            let (repetition_bytes, definition_bytes) = (rep_levels_byte_len.into(), def_levels_byte_len.into());
            let is_compressed = leaf.codec.is_some();
            let header =
                PageHeader::V2 { encoding, entries, nulls, rows, repetition_bytes, definition_bytes, is_compressed };
            out.append(header, levels, values)?
        }
    };
    Ok(DataPage { size, encoding, rows, entries, nulls, extremes: extremes(page.statistics()) })
}

/// Levels that can only be 0 are not stored, and have no length either.
fn with_length(levels: &[u8], max: u8) -> Vec<u8> {
    if max == 0 { Vec::new() } else { [&(levels.len() as u32).to_le_bytes(), levels].concat() }
}

/// A chunk as the file has it.
struct ChunkBytes<'a> {
    leaf: &'a Leaf,
    has_crcs: bool,
    bytes: Vec<u8>,
}

impl ChunkBytes<'_> {
    /// Appends a page whose body is `kept` as it is, and then `plain` compressed.
    fn append(&mut self, header: PageHeader, kept: &[u8], plain: &[u8]) -> Result<PageSize> {
        let packed = self.leaf.codec.map(|codec| compress(codec, plain)).transpose()?;
        let packed = packed.as_deref().unwrap_or(plain);
        let crc = self.has_crcs.then(|| crc(&[kept, packed]));
        let header = header.serialise((kept.len() + packed.len()) as u64, (kept.len() + plain.len()) as u64, crc)?;
        [&header.bytes, kept, packed].into_iter().for_each(|part| self.bytes.extend_from_slice(part));
        Ok(header.page)
    }
}

fn extremes(statistics: Option<&Statistics>) -> Extremes {
    let start = |value: &[u8]| value[..value.len().min(BOUND_BYTES + 1)].to_vec();
    match statistics.map(|known| (known.nan_count_opt(), known.min_bytes_opt(), known.max_bytes_opt())) {
        Some((Some(count @ 1..), ..)) => Extremes::Nans(count),
        Some((_, Some(min), Some(max))) => Extremes::Between { min: start(min), max: start(max) },
        _ => Extremes::NoValues,
    }
}
