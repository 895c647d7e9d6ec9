//! A chunk's dictionary as a file of its own, so that any back end can decode its entries as rows.
//!
//! A dictionary page has the body that a PLAIN data page of a required column would have. Only its header differs.

use std::ops::Range;

use super::element::Element;
use super::row_group::StoredGroup;
use super::{Footer, MAGIC_BYTES, StoredFile};
use crate::Result;
use crate::error::error;
use crate::parquet::format::encodings::append_varint;
use crate::parquet::format::numbers::{DATA_PAGE, DICTIONARY_PAGE, PLAIN, PLAIN_DICTIONARY, RLE};
use crate::parquet::format::thrift::Thrift;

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

    /// The pages and the footer of a file with one column, `name`, whose rows are the entries of that dictionary.
    pub fn dictionary_file(&self, row_group: usize, leaf: usize, bytes: &[u8], name: &str) -> Result<(Vec<u8>, Self)> {
        let (entries, page) = as_data_page(bytes)?;
        let pages = [&[0; MAGIC_BYTES as usize], page.as_slice()].concat();
        let group = StoredGroup::of_one_page(&self.stored.groups[row_group].chunks[leaf], entries, page.len() as u64);
        let stored = StoredFile { groups: vec![group], ..StoredFile::default() };
        let elements = Element::schema_of(&self.leaf_elements[leaf], name);
        Self::new(elements, stored, Vec::new(), pages.len() as u64).map(|footer| (pages, footer))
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
    let mut page = Vec::new();
    append_integers(&mut page, &[Some(DATA_PAGE), plain_bytes, Some(stored_bytes), crc]);
    page.extend([STRUCT, 5 << 1]);
    append_integers(&mut page, &[entries, PLAIN, RLE, RLE].map(Some));
    Ok((entries.cast_unsigned(), [&page, [0, 0].as_slice(), body].concat()))
}

const I32: u8 = 5;
const STRUCT: u8 = 12;

/// Writes those of Thrift fields 1, 2 and so on that have a value, each as its type, zigzag id and zigzag value.
fn append_integers(out: &mut Vec<u8>, values: &[Option<i64>]) {
    for (id, value) in (1..).zip(values) {
        let Some(value) = value else { continue };
        out.extend([I32, id << 1]);
        append_varint(out, (value << 1 ^ value >> 63).cast_unsigned());
    }
}
