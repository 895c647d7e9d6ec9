//! A chunk's dictionary as a file of its own, so that any back end can decode its entries as rows.
//!
//! A dictionary page has the body that a PLAIN data page of a required column would have. Only its header differs.

use std::ops::Range;

use super::element::Element;
use super::row_group::StoredGroup;
use super::{Footer, MAGIC_BYTES, StoredFile};
use crate::error::error;
use crate::parquet::format::numbers::{DATA_PAGE, DICTIONARY_PAGE, PLAIN, PLAIN_DICTIONARY, RLE};
use crate::parquet::format::thrift::{Record, RelayedInt32, Thrift, Value};
use crate::{ParquetFile, Result, Source};

/// Older writers do not say where the dictionary ends. This much is read in the hope that it is a small one.
const GUESSED_BYTES: u64 = 16 << 10;

impl Footer {
    /// Bytes that start with a chunk's dictionary, if all its values are in one.
    pub fn dictionary(&self, row_group: usize, leaf: usize) -> Result<Option<Range<u64>>> {
        let Range { start, end } = self.chunk(row_group, leaf)?.bytes;
        let data = self.stored.groups[row_group].chunks[leaf].data_offset.filter(|&data| data > start);
        let bytes = start..end.min(data.unwrap_or(start + GUESSED_BYTES));
        Ok(self.details(row_group, leaf)?.is_all_in_dictionary().then_some(bytes))
    }
}

impl ParquetFile {
    /// A file with one column, `name`, whose rows are the entries of the dictionary that a chunk's `bytes` start with.
    pub(in crate::parquet) fn dictionary_file(
        &self,
        row_group: usize,
        leaf: usize,
        bytes: &[u8],
        name: &str,
    ) -> Result<Self> {
        let (own, (entries, page)) = (self.footer(), as_data_page(bytes)?);
        let pages = [&[0; MAGIC_BYTES as usize], page.as_slice()].concat();
        let group = StoredGroup::of_one_page(&own.stored.groups[row_group].chunks[leaf], entries, page.len() as u64);
        let stored = StoredFile { groups: vec![group], ..StoredFile::default() };
        let elements = Element::schema_of(&own.leaf_elements[leaf], name);
        let footer = Footer::new(elements, stored, Vec::new(), pages.len() as u64)?;
        Ok(Self::new(Source::host(pages.into()).named(self.name()), footer))
    }
}

/// The count of a dictionary page's entries, and a data page that holds them.
fn as_data_page(bytes: &[u8]) -> Result<(u64, Vec<u8>)> {
    let (mut thrift, mut common, mut dictionary) = (Thrift::new(bytes), [None; 4], [None; 2]);
    thrift.fields(|value, id| {
        match id {
            1..=4 => common[id as usize - 1] = value.int()?,
            7 => dictionary = value.ints()?,
            _ => {}
        }
        Ok(())
    })?;
    let (
        [Some(DICTIONARY_PAGE), plain_bytes, Some(stored_bytes), crc],
        [Some(entries @ 0..), Some(PLAIN | PLAIN_DICTIONARY)],
    ) = (common, dictionary)
    else {
        return Err(error!(CorruptInput, "the chunk does not start with a dictionary"));
    };
    let body = usize::try_from(stored_bytes).ok().and_then(|len| thrift.rest().get(..len));
    let body = body.ok_or_else(|| error!(CorruptInput, "the dictionary does not end where the data starts"))?;
    let sizes =
        Record::of(1, DATA_PAGE as i32).optional(2, plain_bytes.map(RelayedInt32)).field(3, RelayedInt32(stored_bytes));
    let contents =
        Record::of(1, RelayedInt32(entries)).field(2, PLAIN as i32).field(3, RLE as i32).field(4, RLE as i32);
    let header = sizes.optional(4, crc.map(RelayedInt32)).field(5, contents).to_bytes();
    Ok((entries.cast_unsigned(), [header.as_slice(), body].concat()))
}
