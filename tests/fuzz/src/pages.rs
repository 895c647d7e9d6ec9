//! Any bytes as the bodies of pages, under valid headers and a valid footer: levels, runs and encodings.
//!
//! ```text
//! input := leaf  window  rows (3 bytes)  ("PAGE" page)*
//! page  := kind  encoding  values (3 bytes)  bytes of repetition levels  bytes of definition levels  body
//! ```
//!
//! Pages end at a marker and state no length, so a body may grow or shrink and leave the others whole.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};

use crate::chunk::{Frame, count_bytes, take_count};
use crate::devices::Devices;
use crate::samples::{self, LEAVES, varint};

const MARKER: &[u8] = b"PAGE";

const DICTIONARY: u8 = 0;
const V1: u8 = 1;
const V1_BIT_PACKED: u8 = 2;
const V2: u8 = 3;

pub fn run(devices: &Devices, mut input: &[u8]) -> Option<()> {
    let frame = Frame::take(&mut input)?;
    let (mut chunk, mut values) = (TrackedWrite::new(Vec::new()), 0);
    for page in split(input).into_iter().filter_map(read_page) {
        values += if page.is_dictionary_page() { 0 } else { page.num_values() };
        let len = page.buffer().len();
        SerializedPageWriter::new(&mut chunk).write_page(CompressedPage::new(page, len)).unwrap();
    }
    frame.read(devices, &chunk.into_inner().unwrap(), Compression::UNCOMPRESSED, values);
    Some(())
}

fn split(mut input: &[u8]) -> Vec<&[u8]> {
    let mut pages = Vec::new();
    while let Some(at) = input.windows(MARKER.len()).rposition(|window| window == MARKER) {
        pages.insert(0, &input[at + MARKER.len()..]);
        input = &input[..at];
    }
    pages
}

#[expect(deprecated, reason = "old files have BIT_PACKED levels")]
fn read_page(mut bytes: &[u8]) -> Option<Page> {
    let (&[kind, encoding], num_values) = (bytes.split_off(..2)?.first_chunk::<2>()?, take_count(&mut bytes)?);
    let [rep_levels_byte_len, def_levels_byte_len] = bytes.split_off(..2)?.first_chunk::<2>()?.map(u32::from);
    let encoding = Encoding::VARIANTS[usize::from(encoding) % Encoding::VARIANTS.len()];
    let (buf, statistics) = (Bytes::copy_from_slice(bytes), None);
    Some(match kind % 4 {
        DICTIONARY => Page::DictionaryPage { buf, num_values, encoding, is_sorted: false },
        V2 => Page::DataPageV2 {
            buf,
            num_values,
            encoding,
            num_nulls: 0,
            num_rows: num_values,
            def_levels_byte_len,
            rep_levels_byte_len,
            is_compressed: false,
            statistics,
        },
        kind => {
            let levels = if kind == V1_BIT_PACKED { Encoding::BIT_PACKED } else { Encoding::RLE };
            let (def_level_encoding, rep_level_encoding) = (levels, levels);
            Page::DataPage { buf, num_values, encoding, def_level_encoding, rep_level_encoding, statistics }
        }
    })
}

fn page_bytes(page: &Page) -> Vec<u8> {
    let (kind, levels) = match *page {
        Page::DictionaryPage { .. } => (DICTIONARY, [0; 2]),
        Page::DataPage { .. } => (V1, [0; 2]),
        Page::DataPageV2 { rep_levels_byte_len: repetition, def_levels_byte_len: definition, .. } => {
            (V2, [repetition as u8, definition as u8])
        }
    };
    [&page_start(kind, page.encoding(), page.num_values() as usize, levels)[..], page.buffer()].concat()
}

fn page_start(kind: u8, encoding: Encoding, values: usize, level_bytes: [u8; 2]) -> Vec<u8> {
    let encoding = Encoding::VARIANTS.iter().position(|&known| known == encoding).unwrap();
    [MARKER, &[kind, encoding as u8], &count_bytes(values), &level_bytes].concat()
}

fn seed(leaf: usize, window: u8, rows: usize, file: Vec<u8>) -> Vec<u8> {
    let reader = SerializedFileReader::new(Bytes::from(file)).unwrap();
    let pages = reader.get_row_group(0).unwrap().get_column_page_reader(0).unwrap();
    Frame::seed(leaf, window, rows).into_iter().chain(pages.flat_map(|page| page_bytes(&page.unwrap()))).collect()
}

pub fn seeds() -> Vec<Vec<u8>> {
    const ROWS: usize = 70;
    let mut seeds = long_seeds().to_vec();
    for (leaf, fields) in LEAVES.iter().enumerate() {
        for (options, window) in samples::encodings(fields, leaf).into_iter().zip([0, 19, 0, 32]) {
            seeds.push(seed(leaf, window, ROWS, samples::file(fields, ROWS, options)));
        }
    }
    seeds
}

/// Pages with so many runs that several warps share them: of indices, of definition levels and of repetition levels.
fn long_seeds() -> [Vec<u8>; 3] {
    const PAIRS: usize = 1050;
    const VALUES: usize = 128 * PAIRS;
    // A group of 8 packed bits, and a run of 120 zeros.
    let mixed = [&[3, 0x5a][..], &varint(120 << 1), &[0]].concat().repeat(PAIRS);
    let ones = [varint(VALUES << 1), vec![1]].concat();
    let dictionary = [page_start(DICTIONARY, Encoding::PLAIN, 2, [0; 2]), vec![1, 0, 0, 0, b'a', 0, 0, 0, 0]].concat();
    let seed = |leaf, levels: &[&[u8]], indices: &[u8]| {
        let leaf = LEAVES.iter().position(|&known| known == leaf).unwrap();
        let levels = levels.iter().flat_map(|runs| [&(runs.len() as u32).to_le_bytes(), *runs].concat());
        let start = page_start(V1, Encoding::RLE_DICTIONARY, VALUES, [0; 2]);
        [Frame::seed(leaf, 31, VALUES / 2), dictionary.clone(), start, levels.collect(), vec![1], indices.into()]
            .concat()
    };
    [
        seed("required int32 x;", &[], &mixed),
        seed("optional binary x;", &[&mixed], &ones),
        seed("repeated int32 x;", &[&mixed, &ones], &ones),
    ]
}
