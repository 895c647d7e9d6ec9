//! Dictionaries that start with given values, which the parquet crate cannot make.

use std::collections::HashMap;

use parquet::basic::Encoding as Stored;
use parquet::column::page::Page;

use crate::parquet::format::encodings::{append_varint, byte_arrays, index_bits};
use crate::{Batch, Result};

/// Turns PLAIN v2 pages of strings into a dictionary that starts with the `categories`, and pages of indices.
pub(super) fn encode(categories: &[Batch], mut pages: Vec<Page>) -> Result<Vec<Page>> {
    let mut dictionary = Dictionary::default();
    for batch in categories {
        let held = batch.columns()[0].hold()?;
        (0..batch.rows() as usize).for_each(|row| _ = dictionary.index_of(held.view().bytes(row)));
    }
    for page in &mut pages {
        if let Page::DataPageV2 { buf, encoding, def_levels_byte_len, rep_levels_byte_len, .. } = page {
            let (levels, values) = buf.split_at((*rep_levels_byte_len + *def_levels_byte_len) as usize);
            let indices: Vec<_> = byte_arrays(values).map(|value| dictionary.index_of(value)).collect();
            let width = index_bits(dictionary.indices.len() as u64);
            (*buf, *encoding) = ([levels, &bit_packed(&indices, width)].concat().into(), Stored::RLE_DICTIONARY);
        }
    }
    let (buf, num_values) = (dictionary.plain.into(), dictionary.indices.len() as u32);
    pages.insert(0, Page::DictionaryPage { buf, num_values, encoding: Stored::PLAIN, is_sorted: false });
    Ok(pages)
}

#[derive(Default)]
struct Dictionary {
    indices: HashMap<Vec<u8>, u32>,
    plain: Vec<u8>,
}

impl Dictionary {
    fn index_of(&mut self, value: &[u8]) -> u32 {
        self.indices.get(value).copied().unwrap_or_else(|| {
            let index = self.indices.len() as u32;
            self.indices.insert(value.to_vec(), index);
            self.plain.extend((value.len() as u32).to_le_bytes());
            self.plain.extend(value);
            index
        })
    }
}

/// The width, and then one bit-packed run, which is whole groups of eight.
fn bit_packed(indices: &[u32], width: u32) -> Vec<u8> {
    let (mut out, groups) = (vec![width as u8], indices.len().div_ceil(8));
    if groups > 0 {
        append_varint(&mut out, (groups as u64) << 1 | 1);
    }
    let (mut window, mut bits) = (0_u64, 0);
    for &index in indices.iter().chain(std::iter::repeat(&0)).take(8 * groups) {
        (window, bits) = (window | u64::from(index) << bits, bits + width);
        while bits >= 8 {
            out.push(window as u8);
            (window, bits) = (window >> 8, bits - 8);
        }
    }
    out
}
