//! What one page header says of its page. Nothing here touches the device.

use std::ops::Range;

use bytemuck::Zeroable;

use super::columns::LeafChunk;
use crate::error::error;
use crate::parquet::format::numbers::{
    BIT_PACKED, DATA_PAGE, DATA_PAGE_V2, DICTIONARY_PAGE, PLAIN, PLAIN_DICTIONARY, RLE, RLE_DICTIONARY,
};
use crate::parquet::read::abi::{Encoding, Levels, NONE, Page, PageHeader, Stored};
use crate::parquet::read::rewrite::Scheme;
use crate::{Error, Result, limits};

/// The format's encodings, by number.
const ENCODINGS: [&str; 11] = [
    "PLAIN",
    "GROUP_VAR_INT",
    "PLAIN_DICTIONARY",
    "RLE",
    "BIT_PACKED",
    "DELTA_BINARY_PACKED",
    "DELTA_LENGTH_BYTE_ARRAY",
    "DELTA_BYTE_ARRAY",
    "RLE_DICTIONARY",
    "BYTE_STREAM_SPLIT",
    "ALP",
];

/// The parts of a page's body in its chunk.
pub(super) struct Body {
    /// Of a v2 page.
    pub levels: Range<u64>,
    pub values: Range<u64>,
    /// What the values decompress to, if they are compressed.
    pub plain_bytes: Option<u64>,
}

impl PageHeader {
    fn kind(&self) -> i64 {
        self.page_type.into()
    }

    pub(super) fn is_dictionary(&self) -> bool {
        self.kind() == DICTIONARY_PAGE
    }

    pub(super) fn is_data(&self) -> bool {
        matches!(self.kind(), DATA_PAGE | DATA_PAGE_V2)
    }

    /// The page without its spans. `dictionary` is the index of the chunk's, or `NONE`.
    pub(super) fn page(&self, chunk: &LeafChunk<'_>, column: u32, dictionary: u32) -> Result<Page> {
        let [repetition_width, definition_width] = if self.is_data() { chunk.level_widths() } else { [0; 2] };
        let encoding = chunk.stored.map_or(Ok(Encoding::Plain), |_| self.value_encoding(chunk, dictionary))?;
        Ok(Page {
            column,
            dictionary,
            job: NONE,
            entries: self.values,
            value_count: if self.is_data() { 0 } else { self.values },
            repetition_bytes: self.level_bytes()[0],
            stored_width: chunk.stored_width.unwrap_or(0),
            length_bytes: 4,
            repetition_place: self.level_place(repetition_width, self.repetition_encoding)?,
            definition_place: self.level_place(definition_width, self.definition_encoding)?,
            repetition_width,
            definition_width,
            encoding,
            stored: chunk.stored.unwrap_or(Stored::Bit),
            has_lengths: chunk.stored.is_some() && chunk.stored_width.is_none() && encoding != Encoding::Indices,
            is_nested: chunk.is_nested(),
            ..Page::zeroed()
        })
    }

    /// How the page is encoded, if it must be rewritten as a plain one.
    pub(super) fn scheme(&self, chunk: &LeafChunk<'_>) -> Option<Scheme> {
        chunk.stored.and_then(|_| Scheme::of(self.encoding, chunk.plan.place.descriptor().physical_type()))
    }

    pub(super) fn split_body(&self, chunk: &LeafChunk<'_>) -> Result<Body> {
        limits::PAGE.check(self.compressed_bytes.max(self.uncompressed_bytes).into())?;
        let too_long = || error!(CorruptInput, "the levels are longer than the page");
        let level_bytes = self.level_bytes().map(u64::from).iter().sum();
        let stored = u64::from(self.compressed_bytes).checked_sub(level_bytes).ok_or_else(too_long)?;
        let levels = self.body..self.body + level_bytes;
        let values = levels.end..levels.end + stored;
        // Some writers flag a page of nulls as compressed, and give it no bytes to decompress.
        let is_v2 = self.kind() == DATA_PAGE_V2;
        let is_compressed = stored > 0 && (!is_v2 || (self.is_compressed != 0 && chunk.stored.is_some()));
        let Some(packing) = chunk.packing.filter(|_| is_compressed) else {
            return Ok(Body { levels, values, plain_bytes: None });
        };
        let plain = u64::from(self.uncompressed_bytes).checked_sub(level_bytes).ok_or_else(too_long)?;
        packing.check_size(stored, plain).map(|()| Body { levels, values, plain_bytes: Some(plain) })
    }

    fn level_bytes(&self) -> [u32; 2] {
        if self.kind() == DATA_PAGE_V2 { [self.repetition_bytes, self.definition_bytes] } else { [0; 2] }
    }

    fn level_place(&self, width: u8, encoding: u32) -> Result<Levels> {
        match (width, self.kind(), encoding.into()) {
            (0, ..) => Ok(Levels::Absent),
            (_, DATA_PAGE_V2, _) => Ok(Levels::Apart),
            (.., RLE) => Ok(Levels::Prefixed),
            (.., BIT_PACKED) => Ok(Levels::BitPacked),
            (.., other) => Err(unsupported("levels", other)),
        }
    }

    fn value_encoding(&self, chunk: &LeafChunk<'_>, dictionary: u32) -> Result<Encoding> {
        match (self.kind(), self.encoding.into()) {
            (DICTIONARY_PAGE, PLAIN | PLAIN_DICTIONARY) => Ok(Encoding::Entries),
            (DICTIONARY_PAGE, other) => Err(unsupported("a dictionary", other)),
            (_, PLAIN) => Ok(Encoding::Plain),
            (_, PLAIN_DICTIONARY | RLE_DICTIONARY) if dictionary != NONE => Ok(Encoding::Indices),
            (_, PLAIN_DICTIONARY | RLE_DICTIONARY) => Err(error!(CorruptInput, "the page's dictionary is missing")),
            (_, RLE) if chunk.stored == Some(Stored::Bit) => Ok(Encoding::BooleanRuns),
            _ if self.scheme(chunk).is_some() => Ok(Encoding::Plain),
            (_, other) => Err(unsupported("values", other)),
        }
    }
}

fn unsupported(what: &str, encoding: i64) -> Error {
    match ENCODINGS.get(encoding as usize) {
        Some(name) => error!(Unsupported, "the GPU does not read {what} encoded as {name}"),
        None => error!(Unsupported, "the GPU does not read {what} in the unknown encoding {encoding}"),
    }
}
