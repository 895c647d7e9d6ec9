//! The DELTA encodings, ALP and BYTE_STREAM_SPLIT.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, Float32Array, Float64Array, Int32Array, RecordBatch, StringArray};
use parquet::basic::Encoding::*;
use parquet::basic::Type as Physical;
use parquet::file::properties::WriterPropertiesBuilder;
use plinth::{Device, ErrorKind, Scan, Split};
use rand::prelude::*;

use crate::files::{every_type, random_encodings, small_table, snappy, text, write};
use crate::handmade::{OnePage, varint, zigzag};
use crate::support::*;

fn check_some_rows(rng: &mut StdRng, table: &RecordBatch, options: WriterPropertiesBuilder, context: &str) {
    let file = host_file(&write(table, options)).unwrap();
    let start = if rng.random() { 0 } else { rng.random_range(0..table.num_rows()) };
    let count = rng.random_range(1..=2 * table.num_rows()).min(table.num_rows() - start);
    let scan = Scan::builder().add(&file, Split::Rows(start as u64..(start + count) as u64)).build().unwrap();
    for stream in streams() {
        assert_same(&read(&stream, &scan).unwrap(), &table.slice(start, count), context);
    }
}

#[test]
fn every_type_reads_back_in_every_encoding() {
    for seed in thinned(0..12) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let rows = [1, 33, 129, 4200][seed as usize % 4];
        let table = every_type(rng, rows);
        let options = random_encodings(rng, &table).set_write_batch_size(rows / 2 + 1);
        check_some_rows(rng, &table, options.set_data_page_row_count_limit(rows / 2 + 1), &format!("seed {seed}"));
    }
}

#[test]
fn indices_of_any_width_read_back_in_runs_of_any_length() {
    let mut rng = StdRng::seed_from_u64(2);
    for (width, longest_run) in thinned((0..=11).flat_map(|width| [1, 20, 700].map(|longest| (width, longest)))) {
        let mut indices = Vec::from_iter(0..1 << width);
        while indices.len() < 5000 {
            let count = if rng.random_bool(0.2) { rng.random_range(1..=longest_run) } else { 1 };
            indices.extend(std::iter::repeat_n(rng.random_range(0..1 << width), count));
        }
        let words = StringArray::from_iter_values(indices.iter().map(|index: &i32| format!("{index:x}")));
        let table = table([("number", &Int32Array::from(indices)), ("word", &words)]);
        check_some_rows(&mut rng, &table, snappy(), &format!("{width} bits in runs of up to {longest_run}"));
    }
}

#[test]
fn prefixes_come_from_any_earlier_value() {
    for seed in 0..8 {
        let rng = &mut StdRng::seed_from_u64(seed);
        // Each value drops some of the last one, so that a byte may come from thousands of values back.
        let (mut value, most_dropped) = (Vec::new(), [1, 2, 6, 40][seed as usize % 4]);
        let values = (0..4500).map(|_| {
            value.truncate(value.len().saturating_sub(rng.random_range(0..=most_dropped)));
            value.extend((0..rng.random_range(0..3) / 2 * most_dropped).map(|_| rng.random_range(b'a'..=b'z')));
            value.extend(rng.random_bool(0.2).then_some(b'!'));
            value.truncate(300);
            String::from_utf8(value.clone()).unwrap()
        });
        let column: ArrayRef = Arc::new(StringArray::from_iter_values(values.collect::<Vec<_>>()));
        let table = RecordBatch::try_from_iter([("string", column)]).unwrap();
        let options = snappy().set_dictionary_enabled(false).set_encoding(DELTA_BYTE_ARRAY);
        check_some_rows(rng, &table, options, &format!("seed {seed}"));
    }
}

/// A DELTA_BINARY_PACKED stream, with nonsense for the widths of the miniblocks that it does not need.
fn deltas(values: &[i64], miniblocks: usize, miniblock_values: usize) -> Vec<u8> {
    let header = [miniblocks * miniblock_values, miniblocks, values.len()].map(|number| varint(number as u64));
    let mut stream = [header.concat(), zigzag(values[0])].concat();
    let deltas: Vec<_> = values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    for block in deltas.chunks(miniblocks * miniblock_values) {
        let least = *block.iter().min().unwrap();
        let (mut widths, mut packed) = (vec![0xff; miniblocks], Vec::new());
        for (miniblock, width) in block.chunks(miniblock_values).zip(&mut widths) {
            let excess = |index| miniblock.get(index).map_or(0, |delta: &i64| delta.wrapping_sub(least) as u64);
            let bits = (0..miniblock.len()).map(|index| 64 - excess(index).leading_zeros() as usize).max().unwrap();
            let bit = |place: usize| ((excess(place / bits) >> (place % bits) & 1) as u8) << (place % 8);
            packed.extend((0..miniblock_values * bits / 8).map(|byte| (8 * byte..8 * byte + 8).map(bit).sum::<u8>()));
            *width = bits as u8;
        }
        stream.extend([zigzag(least), widths, packed].concat());
    }
    stream
}

fn read_page(stream: &plinth::Stream, page: &OnePage) -> plinth::Result<ArrayRef> {
    Ok(read(stream, &whole(&host_file(&page.file())?))?.column(0).clone())
}

#[test]
fn blocks_may_have_any_size() {
    let rng = &mut StdRng::seed_from_u64(0);
    for (miniblocks, size) in [(1, 128), (4, 32), (8, 256), (100, 32), (4, 96), (2, 4096)] {
        let rows = rng.random_range(2049..7000);
        let longs: Vec<i64> = (0..rows).map(|row| rng.random::<i64>() >> (row / 40 % 64)).collect();
        let ints: Vec<_> = longs.iter().map(|long| long >> 34).collect();
        let strings: Vec<_> = (0..rows as u64).map(|row| text(row, row % 4)).collect();
        let lengths: Vec<_> = strings.iter().map(|string| string.len() as i64).collect();
        let page = |physical, encoding, values, rest: &str| {
            OnePage::new(physical, encoding, rows, [&deltas(values, miniblocks, size), rest.as_bytes()].concat())
        };
        for stream in streams() {
            let found = read_page(&stream, &page(Physical::INT64, DELTA_BINARY_PACKED, &longs, "")).unwrap();
            assert!(found.as_primitive::<Int64Type>().values() == &longs[..], "{miniblocks} of {size}");
            let found = read_page(&stream, &page(Physical::INT32, DELTA_BINARY_PACKED, &ints, "")).unwrap();
            assert!(found.as_primitive::<Int32Type>().values().iter().map(|&int| i64::from(int)).eq(ints.clone()));
            let page = page(Physical::BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, &lengths, &strings.concat());
            let found = read_page(&stream, &page).unwrap();
            assert!(found.as_binary::<i32>().iter().flatten().eq(strings.iter().map(String::as_bytes)));
        }
    }
}

fn prefixed(prefixes: &[i64], suffixes: &[i64], bytes: &[u8]) -> OnePage {
    let body = [&deltas(prefixes, 4, 32), &deltas(suffixes, 4, 32), bytes].concat();
    OnePage::new(Physical::BYTE_ARRAY, DELTA_BYTE_ARRAY, prefixes.len(), body)
}

#[test]
fn a_gpu_refuses_bad_streams_before_allocating_for_them() {
    let Some(stream) = gpu_with(Device::builder().memory_limit(1 << 20)) else { return };
    let integers = |body: &[u8]| OnePage::new(Physical::INT64, DELTA_BINARY_PACKED, 3, body.to_vec());
    let lengths = |lengths| {
        OnePage::new(Physical::BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY, 2, [&deltas(lengths, 4, 32), &b"abc"[..]].concat())
    };
    let (damaged, short) = ("the delta-encoded values are damaged", "the values end early");
    for (defect, page, cause) in [
        ("no miniblocks", integers(&[0x80, 1, 0, 3, 0, 0]), damaged),
        ("empty blocks", integers(&[0, 4, 3, 0, 0, 0, 0, 0, 0]), damaged),
        ("too few values", integers(&deltas(&[1, 2], 4, 32)), damaged),
        ("no block", integers(&[0x80, 1, 4, 3, 0]), damaged),
        ("no miniblock", integers(&[0x80, 1, 4, 3, 0, 0, 9, 0, 0, 0]), damaged),
        ("65 bits", integers(&[&[0x80, 1, 4, 3, 0, 0, 65][..], &[0; 300]].concat()), damaged),
        ("long lengths", lengths(&[2, 2]), short),
        ("a negative length", lengths(&[-1, 2]), short),
        ("a first prefix", prefixed(&[1, 0], &[1, 1], b"ab"), damaged),
        ("a long prefix", prefixed(&[0, 1 << 30], &[1, 1], b"ab"), damaged),
        ("a long suffix", prefixed(&[0, 1], &[1, 1 << 30], b"ab"), short),
        ("uneven streams", OnePage::new(Physical::FLOAT, BYTE_STREAM_SPLIT, 2, vec![0; 9]), short),
        ("short streams", OnePage::new(Physical::FLOAT, BYTE_STREAM_SPLIT, 2, vec![0; 4]), short),
    ] {
        let error = read_page(&stream, &page).unwrap_err().to_string();
        assert_eq!(
            error,
            format!("corrupt input: test.parquet: column \"x\", row group 0, page 0: {cause}"),
            "{defect}"
        );
    }
    let floats = OnePage::new(Physical::FLOAT, DELTA_BINARY_PACKED, 1, deltas(&[1], 4, 32));
    assert_eq!(kind_of(read_page(&stream, &floats)), ErrorKind::Unsupported);
}

#[test]
fn a_gpu_expands_only_the_wanted_values_of_a_page() {
    let Some(stream) = gpu_with(Device::builder().memory_limit(4 << 20)) else { return };
    let (rows, value) = (20_000, text(1, 40_000));
    let (mut prefixes, mut suffixes) = (vec![value.len() as i64; rows], vec![0; rows]);
    std::mem::swap(&mut prefixes[0], &mut suffixes[0]);
    let file = host_file(&prefixed(&prefixes, &suffixes, value.as_bytes()).file()).unwrap();
    let found = read(&stream, &Scan::builder().add(&file, Split::Rows(19_998..20_000)).build().unwrap()).unwrap();
    assert!(found.column(0).as_binary::<i32>().iter().eq([Some(value.as_bytes()); 2]));
}

#[test]
fn damaged_pages_give_rows_or_an_error() {
    let seeds = thinned(0..120);
    let table = small_table(300);
    for stream in streams() {
        let mut refusals = 0;
        for &seed in &seeds {
            let rng = &mut StdRng::seed_from_u64(seed);
            let options = random_encodings(rng, &table).set_write_batch_size(150).set_data_page_row_count_limit(150);
            let plain = parquet::basic::Compression::UNCOMPRESSED;
            let mut bytes =
                write(&table, options.set_compression(plain).set_column_compression("string".into(), plain));
            let end = host_file(&bytes).unwrap().row_groups()[0].compressed_bytes;
            for _ in 0..rng.random_range(1..6) {
                let damage = [0, 0x7f, 0x80, 0xff, rng.random()];
                bytes[rng.random_range(4..end.min(900)) as usize] = *damage.choose(rng).unwrap();
            }
            match stream.read(&whole(&host_file(&bytes).unwrap())).next_batch() {
                Ok(batch) => assert_eq!(batch.unwrap().rows(), 300),
                Err(error) if matches!(error.kind(), ErrorKind::CorruptInput | ErrorKind::Unsupported) => refusals += 1,
                Err(error) => panic!("seed {seed}: {error}"),
            }
            assert_eq!(live_bytes(&stream), 0);
        }
        assert!(refusals > seeds.len() / 6, "only {refusals} were refused");
    }
}

#[test]
fn alp_reads_back_with_every_scale_and_exception() {
    for seed in 0..8 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let odd = [f64::NAN, -0.0, f64::INFINITY, 1e300, 0.1 + 0.2];
        let value = |row: i32| match rng.random_range(0..50) {
            0 if seed % 2 == 0 => None,
            1 => odd.choose(rng).copied(),
            _ => Some((rng.random::<i64>() >> (9 * (seed % 8))) as f64 / 10f64.powi(row / 1024 * 2)),
        };
        let doubles = Float64Array::from_iter((0..[1, 9000, 1024, 9000][seed as usize % 4]).map(value));
        let floats = Float32Array::from_iter(doubles.iter().map(|it| it.map(|double| double as f32)));
        let options = snappy().set_dictionary_enabled(false).set_encoding(ALP);
        check_some_rows(rng, &table([("doubles", &doubles), ("floats", &floats)]), options, &format!("seed {seed}"));
    }
}

#[test]
fn a_damaged_alp_page_is_corrupt_or_reads_alike_on_every_device() {
    // Two vectors of up to eight floats: tenths from 0.7 on with a place that repeats, and a constant.
    let first =
        [&[1, 0, 2, 0, 7, 0, 0, 0, 3, 0x88, 0xc6, 0xfa, 2, 0, 2, 0][..], bytemuck::cast_slice(&[5f32, 6.0])].concat();
    let body = [&[0, 0, 3, 10, 0, 0, 0, 8, 0, 0, 0, 32, 0, 0, 0][..], &first, &[0, 0, 0, 0, 4, 0, 0, 0, 0]].concat();
    let outcome = |stream: &plinth::Stream, body: &[u8]| {
        read_page(stream, &OnePage::new(Physical::FLOAT, ALP, 10, body.to_vec())).map_err(|error| error.kind())
    };
    let wanted = [7, 8, 0, 10, 11, 12, 13, 14].map(|tenths| if tenths == 0 { 6.0 } else { tenths as f32 * 0.1 });
    let wanted: ArrayRef = Arc::new(Float32Array::from([&wanted[..], &[4.0; 2]].concat()));
    for stream in streams() {
        assert_eq!(outcome(&stream, &body), Ok(wanted.clone()));
        for (at, flip) in thinned((0..body.len()).flat_map(|at| [(at, 1), (at, 0x90)])) {
            let mut damaged = body.clone();
            damaged[at] ^= flip;
            let found = outcome(&stream, &damaged);
            assert!(matches!(found, Ok(_) | Err(ErrorKind::CorruptInput)), "byte {at}: {found:?}");
            assert_eq!(found, outcome(&cpu(), &damaged), "byte {at}");
            assert_eq!(outcome(&stream, &body[..at]), Err(ErrorKind::CorruptInput));
        }
    }
}
