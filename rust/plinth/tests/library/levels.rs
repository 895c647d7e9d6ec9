//! Files made from levels, in pages that are cut anywhere: what no writer at hand makes.

use bytes::Bytes;
use parquet::basic::{Encoding, Repetition, Type as Physical};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::{ColumnChunkMetaData, OffsetIndexBuilder};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type};
use rand::prelude::*;

use crate::handmade::varint;

/// A repetition level and a definition level.
pub type Entry = (u8, u8);

#[derive(Clone, Copy)]
pub enum Form {
    V1,
    BitPacked,
    V2,
}

/// A page whose levels are encoded already.
pub struct RawPage {
    pub form: Form,
    pub entries: usize,
    pub repetitions: Vec<u8>,
    pub definitions: Vec<u8>,
    pub values: Vec<u8>,
}

pub fn schema(fields: &str) -> Type {
    parse_message_type(&format!("message table {{ {fields} }}")).unwrap()
}

/// A file of one row group, in which `pages` gives those of each leaf.
pub fn file(schema: &Type, rows: usize, pages: impl FnMut(usize, &ColumnDescriptor) -> Vec<RawPage>) -> Vec<u8> {
    indexed_file(schema, rows, None, pages)
}

/// The same, where an offset index may state how many rows start in each page of the leaves that repeat.
pub fn indexed_file(
    schema: &Type,
    rows: usize,
    page_rows: Option<&[usize]>,
    mut pages: impl FnMut(usize, &ColumnDescriptor) -> Vec<RawPage>,
) -> Vec<u8> {
    let mut file = SerializedFileWriter::new(Vec::new(), schema.clone().into(), Default::default()).unwrap();
    let leaves = file.schema_descr().columns().to_vec();
    let mut group = file.next_row_group().unwrap();
    for (index, leaf) in leaves.iter().enumerate() {
        let (bytes, column) = chunk(leaf, rows, page_rows, pages(index, leaf));
        group.append_column(&bytes, column).unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn chunk(
    leaf: &ColumnDescPtr,
    rows: usize,
    page_rows: Option<&[usize]>,
    pages: Vec<RawPage>,
) -> (Bytes, ColumnCloseResult) {
    let (mut sink, entries) = (TrackedWrite::new(Vec::new()), pages.iter().map(|page| page.entries as i64).sum());
    let mut index = OffsetIndexBuilder::new();
    for page in pages {
        let page = page.stored(leaf);
        let size = page.buffer().len();
        let written = SerializedPageWriter::new(&mut sink).write_page(CompressedPage::new(page, size)).unwrap();
        index.append_offset_and_size(written.offset as i64, written.compressed_size as i32);
    }
    let bytes = Bytes::from(sink.into_inner().unwrap());
    let size = bytes.len() as i64;
    let metadata = ColumnChunkMetaData::builder(leaf.clone()).set_num_values(entries);
    let metadata = metadata.set_total_compressed_size(size).set_total_uncompressed_size(size).build().unwrap();
    let (bytes_written, rows_written) = (size as u64, rows as u64);
    let offset_index = page_rows.filter(|_| leaf.max_rep_level() > 0).map(|page_rows| {
        page_rows.iter().for_each(|&rows| index.append_row_count(rows as i64));
        index.build()
    });
    let (bloom_filter, column_index) = (None, None);
    (bytes, ColumnCloseResult { bytes_written, rows_written, metadata, bloom_filter, column_index, offset_index })
}

impl RawPage {
    /// A page of these entries, with random runs and values.
    pub fn new(rng: &mut StdRng, leaf: &ColumnDescriptor, form: Form, entries: &[Entry]) -> Self {
        let mut encode = |levels: Vec<u8>, highest: i16| match (i16::BITS - highest.leading_zeros(), form) {
            (0, _) => Vec::new(),
            (width, Form::BitPacked) => packed(&levels, width, true),
            (width, _) => runs(rng, &levels, width),
        };
        let repetitions = encode(entries.iter().map(|entry| entry.0).collect(), leaf.max_rep_level());
        let definitions = encode(entries.iter().map(|entry| entry.1).collect(), leaf.max_def_level());
        let count = entries.iter().filter(|entry| i16::from(entry.1) == leaf.max_def_level()).count();
        Self { form, entries: entries.len(), repetitions, definitions, values: values(rng, leaf, count) }
    }

    #[expect(deprecated, reason = "old files have BIT_PACKED levels")]
    fn stored(self, leaf: &ColumnDescriptor) -> Page {
        let Self { form, entries, repetitions, definitions, values } = self;
        let (num_values, encoding, statistics) = (entries as u32, Encoding::PLAIN, None);
        let length = |levels: &[u8], highest: i16| match form {
            Form::V1 if highest > 0 => (levels.len() as u32).to_le_bytes().to_vec(),
            _ => Vec::new(),
        };
        let lengths = [length(&repetitions, leaf.max_rep_level()), length(&definitions, leaf.max_def_level())];
        let buf = [&lengths[0][..], &repetitions, &lengths[1], &definitions, &values].concat().into();
        let (rep_level_encoding, def_level_encoding) = match form {
            Form::V1 => (Encoding::RLE, Encoding::RLE),
            Form::BitPacked => (Encoding::BIT_PACKED, Encoding::BIT_PACKED),
            Form::V2 => {
                return Page::DataPageV2 {
                    buf,
                    num_values,
                    encoding,
                    num_nulls: 0,
                    num_rows: 0,
                    rep_levels_byte_len: repetitions.len() as u32,
                    def_levels_byte_len: definitions.len() as u32,
                    is_compressed: false,
                    statistics,
                };
            }
        };
        Page::DataPage { buf, num_values, encoding, rep_level_encoding, def_level_encoding, statistics }
    }
}

/// Cuts a leaf's entries into pages of random sizes and forms, among them empty ones.
pub fn random_pages(rng: &mut StdRng, leaf: &ColumnDescriptor, mut entries: &[Entry]) -> Vec<RawPage> {
    let (most, mut pages) = (*[20, 700, 5000].choose(rng).unwrap() + entries.len() / 40, Vec::new());
    while !entries.is_empty() {
        let count = if rng.random_bool(0.1) { 0 } else { rng.random_range(1..=most).min(entries.len()) };
        let form = *[Form::V1, Form::V1, Form::V2, Form::V2, Form::BitPacked].choose(rng).unwrap();
        pages.push(RawPage::new(rng, leaf, form, entries.split_off(..count).unwrap()));
    }
    pages
}

pub fn repeated_run(count: usize, level: u8) -> Vec<u8> {
    [varint(2 * count as u64), vec![level]].concat()
}

/// Runs of both kinds, as short or as long as the format allows.
fn runs(rng: &mut StdRng, mut levels: &[u8], width: u32) -> Vec<u8> {
    let (least_repeats, groups) = *[(1, 1), (3, 3), (8, 63), (600, 63), (8, 400)].choose(rng).unwrap();
    let mut bytes = Vec::new();
    while let Some(&first) = levels.first() {
        let repeats = levels.iter().take_while(|&&level| level == first).count();
        if repeats >= least_repeats {
            bytes.extend(repeated_run(repeats, first));
            levels = &levels[repeats..];
        } else {
            let groups = if rng.random_bool(0.8) { groups } else { rng.random_range(1..=groups) };
            let mut run = levels.split_off(..levels.len().min(8 * groups)).unwrap().to_vec();
            run.resize(run.len().next_multiple_of(8), 0);
            bytes.extend([varint(run.len() as u64 / 4 + 1), packed(&run, width, false)].concat());
        }
    }
    bytes
}

fn packed(levels: &[u8], width: u32, is_highest_first: bool) -> Vec<u8> {
    let place = |bit: u32, of: u32| if is_highest_first { of - 1 - bit } else { bit };
    let bits = levels.iter().flat_map(|level| (0..width).map(move |bit| level >> place(bit, width) & 1));
    let byte = |bits: &[u8]| (0..).zip(bits).map(|(at, bit)| bit << place(at, 8)).sum();
    bits.collect::<Vec<_>>().chunks(8).map(byte).collect()
}

fn values(rng: &mut StdRng, leaf: &ColumnDescriptor, count: usize) -> Vec<u8> {
    let mut string = |_| {
        let length = rng.random_range(0..5u8);
        [vec![length, 0, 0, 0], (0..length).map(|_| rng.random()).collect()].concat()
    };
    let bytes = match leaf.physical_type() {
        Physical::BYTE_ARRAY => return (0..count).flat_map(&mut string).collect(),
        Physical::BOOLEAN => count.div_ceil(8),
        Physical::INT32 => 4 * count,
        _ => 8 * count,
    };
    (0..bytes).map(|_| rng.random()).collect()
}

/// Makes up rows, and gives the entries of each leaf.
pub struct Shredder<'a> {
    pub rng: &'a mut StdRng,
    pub nulls: f64,
    /// The most elements of a list.
    pub longest: usize,
    pub leaves: Vec<Vec<Entry>>,
}

impl Shredder<'_> {
    pub fn add_rows(&mut self, schema: &Type, rows: usize) {
        self.leaves.resize(leaf_count(schema), Vec::new());
        (0..rows).for_each(|_| self.add_value(schema, 0, (0, 0), 0));
    }

    /// `depth` counts the repeated nodes above, and `entry` is what the first leaf entry is so far.
    fn add_field(&mut self, field: &Type, first_leaf: usize, entry: Entry, depth: u8) {
        let repetition = field.get_basic_info().repetition();
        if repetition == Repetition::REQUIRED {
            self.add_value(field, first_leaf, entry, depth);
        } else if self.rng.random_bool(self.nulls) {
            self.leaves[first_leaf..][..leaf_count(field)].iter_mut().for_each(|leaf| leaf.push(entry));
        } else if repetition == Repetition::OPTIONAL {
            self.add_value(field, first_leaf, (entry.0, entry.1 + 1), depth);
        } else {
            for element in 0..self.rng.random_range(1..=if depth == 0 { self.longest } else { self.longest.min(2) }) {
                let level = if element == 0 { entry.0 } else { depth + 1 };
                self.add_value(field, first_leaf, (level, entry.1 + 1), depth + 1);
            }
        }
    }

    fn add_value(&mut self, node: &Type, mut leaf: usize, entry: Entry, depth: u8) {
        if node.is_primitive() {
            return self.leaves[leaf].push(entry);
        }
        for field in node.get_fields() {
            self.add_field(field, leaf, entry, depth);
            leaf += leaf_count(field);
        }
    }
}

fn leaf_count(node: &Type) -> usize {
    if node.is_primitive() { 1 } else { node.get_fields().iter().map(|field| leaf_count(field)).sum() }
}
