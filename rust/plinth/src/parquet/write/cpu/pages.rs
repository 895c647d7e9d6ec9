//! From the parquet crate's uncompressed v2 pages to the pages of the file.
//!
//! ```text
//! v1 := header compress([length repetitions] [length definitions] values)        a length takes 4 bytes
//! v2 := header repetitions definitions compress(values)
//! ```

use parquet::basic::Encoding as Stored;
use parquet::column::page::{CompressedPage, Page, PageWriteSpec, PageWriter};
use parquet::file::statistics::Statistics;

use crate::device::zeroed_vec;
use crate::error::error;
use crate::parquet::write::encoded::{BOUND_BYTES, DataPage, EncodedChunk, Extremes, PageSize};
use crate::parquet::write::header::PageHeader;
use crate::parquet::write::layout::Leaf;
use crate::parquet::write::{Encoding, PageVersion};
use crate::{Codec, Result, codec};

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

pub(super) fn finish_chunk(leaf: &Leaf, pages: Vec<Page>) -> Result<(Vec<u8>, EncodedChunk)> {
    let (mut bytes, mut chunk) = (Vec::new(), EncodedChunk::default());
    for page in pages {
        if page.is_dictionary_page() {
            let header = PageHeader::Dictionary { values: page.num_values().into() };
            chunk.dictionary = Some(append(&mut bytes, header, &[], page.buffer(), leaf.codec)?);
        } else {
            chunk.pages.push(data_page(&mut bytes, leaf, &page)?);
        }
    }
    bytes.shrink_to_fit();
    Ok((bytes, chunk))
}

fn data_page(out: &mut Vec<u8>, leaf: &Leaf, page: &Page) -> Result<DataPage> {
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
            append(out, PageHeader::V1 { encoding, entries }, &[], &body, leaf.codec)?
        }
        PageVersion::V2 => {
            let (repetition_bytes, definition_bytes) = (rep_levels_byte_len.into(), def_levels_byte_len.into());
            let is_compressed = leaf.codec.is_some();
            let header =
                PageHeader::V2 { encoding, entries, nulls, rows, repetition_bytes, definition_bytes, is_compressed };
            append(out, header, levels, values, leaf.codec)?
        }
    };
    Ok(DataPage { size, encoding, rows, entries, nulls, extremes: extremes(page.statistics()) })
}

/// Levels that can only be 0 are not stored, and have no length either.
fn with_length(levels: &[u8], max: u8) -> Vec<u8> {
    if max == 0 { Vec::new() } else { [&(levels.len() as u32).to_le_bytes(), levels].concat() }
}

/// Appends a page whose body is `kept` as it is, and then `plain` compressed.
fn append(out: &mut Vec<u8>, header: PageHeader, kept: &[u8], plain: &[u8], codec: Option<Codec>) -> Result<PageSize> {
    let packed = codec.map(|codec| compress(codec, plain)).transpose()?;
    let packed = packed.as_deref().unwrap_or(plain);
    let size = header.append_to(out, (kept.len() + packed.len()) as u64, (kept.len() + plain.len()) as u64)?;
    out.extend_from_slice(kept);
    out.extend_from_slice(packed);
    Ok(size)
}

fn compress(codec: Codec, plain: &[u8]) -> Result<Vec<u8>> {
    let mut packed = zeroed_vec(codec.compress_bound(plain.len() as u64)?)?;
    let len = codec::cpu::compress(codec, plain, &mut packed);
    packed.truncate(len.map_err(|status| error!(Internal, "{codec} could not compress a page: {status:?}"))?);
    Ok(packed)
}

fn extremes(statistics: Option<&Statistics>) -> Extremes {
    let start = |value: &[u8]| value[..value.len().min(BOUND_BYTES + 1)].to_vec();
    match statistics.map(|known| (known.nan_count_opt(), known.min_bytes_opt(), known.max_bytes_opt())) {
        Some((Some(1..), ..)) => Extremes::HasNan,
        Some((_, Some(min), Some(max))) => Extremes::Between { min: start(min), max: start(max) },
        _ => Extremes::NoValues,
    }
}
