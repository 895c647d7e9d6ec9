//! Reading files that are whole.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, TimestampMicrosecondType};
use arrow_array::{ArrayRef, BinaryArray, Int32Array, Int64Array, RecordBatch, StringArray};
use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, Int64Type, Int96Type};
use parquet::file::properties::WriterProperties;
use plinth::{Device, ErrorKind, ParquetFile, Scan, Source, Split};
use rand::prelude::*;

use crate::files::{every_type, int96, one_column, random_options, small_table, snappy, text, write, write_physical};
use crate::support::*;

#[test]
fn any_rows_of_any_flat_file_read_back_in_batches_of_any_size() {
    for seed in thinned(0..24) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let rows = rng.random_range(1..2500);
        let table = every_type(rng, rows);
        let file = host_file(&write(&table, random_options(rng))).unwrap();
        let start = if rng.random() { 0 } else { rng.random_range(0..rows) };
        let end = if rng.random() { rows } else { rng.random_range(start + 1..=rows) };
        let scan = Scan::builder().add(&file, Split::Rows(start as u64..end as u64));
        let scan = scan.batch_bytes(*[100_000, 1 << 30].choose(rng).unwrap()).build().unwrap();
        for stream in streams() {
            assert_same(&read(&stream, &scan).unwrap(), &table.slice(start, end - start), &format!("seed {seed}"));
            assert_eq!(live_bytes(&stream), 0);
        }
    }
}

#[test]
fn a_file_in_device_memory_reads_at_every_alignment() {
    let rng = &mut StdRng::seed_from_u64(7);
    let table = every_type(rng, 150);
    for (codec, dictionary) in
        [(Compression::UNCOMPRESSED, false), (Compression::UNCOMPRESSED, true), (Compression::SNAPPY, false)]
    {
        let bytes =
            write(&table, WriterProperties::builder().set_compression(codec).set_dictionary_enabled(dictionary));
        for stream in streams() {
            for offset in thinned(0..16) {
                let file = ParquetFile::open(Source::device(buffer_at(&stream, offset, &bytes))).unwrap();
                assert_same(&read(&stream, &whole(&file)).unwrap(), &table, &format!("{codec} at {offset}"));
            }
        }
    }
}

#[test]
fn one_batch_joins_files_from_every_kind_of_source() {
    let table = small_table(700);
    let bytes = write(&table, snappy());
    let path = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&path, &bytes).unwrap();
    for stream in streams() {
        let pinned = stream.device().allocate_host(bytes.len() as u64).unwrap();
        pinned.bytes_mut().unwrap().copy_from_slice(&bytes);
        let sources = [
            Source::path(&path).unwrap(),
            Source::host(bytes.clone().into()),
            Source::host(pinned),
            Source::device(stream.buffer_from(&bytes).unwrap()),
            Source::device(cpu().buffer_from(&bytes).unwrap()),
        ];
        let add = |scan: plinth::ScanBuilder, source| scan.add(&ParquetFile::open(source).unwrap(), Split::All);
        let batches = read_batches(&stream, &sources.into_iter().fold(Scan::builder(), add).build().unwrap()).unwrap();
        assert_eq!((batches.len(), batches[0].num_rows()), (1, 5 * 700));
        (0..5).for_each(|part| assert_same(&batches[0].slice(part * 700, 700), &table, &format!("source {part}")));
    }
}

#[test]
fn a_column_may_be_required_in_one_file_and_optional_in_the_next() {
    let required = host_file(&write(&one_column(Int32Array::from_iter_values(0..70)), snappy())).unwrap();
    let optional = host_file(&write(&one_column(Int32Array::from(vec![None, Some(5)])), snappy())).unwrap();
    let scan = Scan::builder().add(&required, Split::All).add(&optional, Split::All).add(&required, Split::Rows(3..4));
    let wanted = one_column((0..70).map(Some).chain([None, Some(5), Some(3)]).collect::<Int32Array>());
    for stream in streams() {
        assert_same(&read(&stream, &scan.build().unwrap()).unwrap(), &wanted, "");
    }
}

#[test]
fn splits_choose_rows_and_columns_come_in_the_order_asked() {
    let table = small_table(300);
    let file = host_file(&write(&table, snappy().set_max_row_group_row_count(Some(100)))).unwrap();
    let second = &file.row_groups()[1];
    let midpoint = second.start + second.compressed_bytes / 2;
    let scan = |split| Scan::builder().add(&file, split).columns(["string", "number"]).build();
    let reordered = table.project(&[1, 0]).unwrap();
    for stream in streams() {
        for (split, start, rows) in [
            (Split::RowGroups(vec![2]), 200, 100),
            (Split::Bytes(0..midpoint), 0, 100),
            (Split::Bytes(midpoint..u64::MAX), 100, 200),
            (Split::Rows(299..1000), 299, 1),
        ] {
            assert_same(&read(&stream, &scan(split).unwrap()).unwrap(), &reordered.slice(start, rows), "");
        }
        assert!(read_batches(&stream, &scan(Split::Rows(300..300)).unwrap()).unwrap().is_empty());
    }
    assert_eq!(kind_of(scan(Split::RowGroups(vec![3]))), ErrorKind::InvalidArgument);
    assert_eq!(kind_of(Scan::builder().add(&file, Split::All).columns(["absent"]).build()), ErrorKind::InvalidArgument);
}

#[test]
fn long_strings_are_shared_among_warps() {
    let words = [3, 60_000, 0, 0, 25_000, 1, 2, 9_000];
    let table = one_column(
        (0..24).map(|row| (row != 5).then(|| text(row % 16, words[row as usize % 8]))).collect::<StringArray>(),
    );
    for options in [snappy().set_dictionary_enabled(false), snappy().set_dictionary_page_size_limit(1 << 30)] {
        let file = host_file(&write(&table, options)).unwrap();
        streams().for_each(|stream| assert_same(&read(&stream, &whole(&file)).unwrap(), &table, ""));
    }
}

#[test]
fn bytes_that_look_like_lengths_mislead_no_lane() {
    for seed in 0..12 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let lengths = [&[0, 0, 0, 1][..], &[0, 3, 24], &[5, 25, 40], &[0, 9, 30, 300, 5000]][seed as usize % 4];
        let alphabet = [&b"text"[..], &[0], &[0, 0, 0, 1, 4]][seed as usize % 3];
        let mut value = |_| (0..*lengths.choose(rng).unwrap()).map(|_| *alphabet.choose(rng).unwrap()).collect();
        let values: Vec<Vec<u8>> = (0..if seed % 4 == 3 { 100 } else { 2500 }).map(&mut value).collect();
        let table = one_column(BinaryArray::from_iter_values(&values));
        let file = host_file(&write(&table, WriterProperties::builder().set_dictionary_enabled(false))).unwrap();
        let rows = values.len() - seed as usize;
        let scan = Scan::builder().add(&file, Split::Rows(0..rows as u64)).build().unwrap();
        for stream in streams() {
            assert_same(&read(&stream, &scan).unwrap(), &table.slice(0, rows), &format!("seed {seed}"));
        }
    }
}

#[test]
fn values_that_look_like_page_headers_mislead_no_lane() {
    let table = one_column(BinaryArray::from_iter_values((0..900).map(|row| [0x15, 0, 0x15, 2].repeat(row % 7))));
    let options = WriterProperties::builder().set_dictionary_enabled(false).set_write_page_header_statistics(true);
    let file = host_file(&write(&table, options.set_write_batch_size(10).set_data_page_row_count_limit(10))).unwrap();
    streams().for_each(|stream| assert_same(&read(&stream, &whole(&file)).unwrap(), &table, ""));
}

#[test]
fn the_runs_of_a_long_page_are_shared_among_warps() {
    const ROWS: usize = 160_000;
    for (seed, (distinct, change)) in (0..).zip([(1, 1.0), (2, 0.1), (3, 1.0), (16, 0.1), (200, 0.05)]) {
        let (rng, mut value) = (&mut StdRng::seed_from_u64(seed), 0);
        let cell = |row| {
            value = if rng.random_bool(change) { rng.random_range(0..distinct) } else { value };
            (!(70_000..73_000).contains(&row) && row % 50 != 0).then_some(value)
        };
        let table = one_column((0..ROWS).map(cell).collect::<Int32Array>());
        let file = host_file(&write(&table, WriterProperties::builder().set_data_page_row_count_limit(ROWS))).unwrap();
        let start = 9001 * seed;
        let scan = Scan::builder().add(&file, Split::Rows(start..ROWS as u64)).build().unwrap();
        let wanted = table.slice(start as usize, ROWS - start as usize);
        streams().for_each(|stream| assert_same(&read(&stream, &scan).unwrap(), &wanted, &format!("seed {seed}")));
    }
}

#[test]
fn a_column_of_a_wide_table_outlives_its_batch() {
    let table = small_table(300);
    let columns = (0..60).map(|index| (format!("c{index}"), table.column(index % 2).slice(index, 200)));
    let table = RecordBatch::try_from_iter(columns).unwrap();
    let scan = whole(&host_file(&write(&table, snappy())).unwrap());
    for stream in streams() {
        assert_same(&read(&stream, &scan).unwrap(), &table, "all");
        let kept = first_batch(&stream, &scan).columns()[41].clone();
        let kept = to_host(&stream, &plinth::Batch::from_columns([("c41", kept)]).unwrap()).unwrap();
        assert_same(&kept, &table.project(&[41]).unwrap(), "one");
        assert_eq!(live_bytes(&stream), 0);
    }
}

#[test]
fn many_tiny_pages_outgrow_the_first_guess_at_their_number() {
    let table = small_table(1500);
    let file = host_file(&write(&table, snappy().set_write_batch_size(1).set_data_page_row_count_limit(1))).unwrap();
    streams().for_each(|stream| assert_same(&read(&stream, &whole(&file)).unwrap(), &table, ""));
}

#[test]
fn large_columns_go_in_several_waves_through_one_small_pinned_block() {
    let column = |step: i64| Arc::new(Int64Array::from_iter_values((0..1_100_000).map(|row| row * step))) as ArrayRef;
    let table = RecordBatch::try_from_iter([("a", column(3)), ("b", column(-7))]).unwrap();
    let file = host_file(&write(&table, WriterProperties::builder().set_dictionary_enabled(false))).unwrap();
    for stream in streams_with(Device::builder().pinned_limit(64 << 10)) {
        assert_same(&read(&stream, &whole(&file)).unwrap(), &table, "");
        assert!(stream.device().memory_use().pinned_bytes <= 64 << 10);
    }
}

#[test]
fn int96_is_read_as_microseconds() {
    let values = [int96(2_440_588, 1_999), int96(1_721_426, 0), int96(5_373_484, 86_399_999_999_000)];
    for dictionary in [false, true] {
        let file = host_file(&write_physical::<Int96Type>("int96 stamp", &values, dictionary)).unwrap();
        for stream in streams() {
            let table = read(&stream, &whole(&file)).unwrap();
            let read = table.column(0).as_primitive::<TimestampMicrosecondType>();
            assert_eq!(read.values(), &[1, -62_135_596_800_000_000, 253_402_300_799_999_999]);
        }
    }
}

#[test]
fn decimals_change_width_only_when_they_fit() {
    let bytes = |values: &[&[u8]]| {
        let values: Vec<_> = values.iter().map(|value| value.to_vec().into()).collect();
        write_physical::<ByteArrayType>("binary price (DECIMAL(9, 2))", &values, false)
    };
    let longs = |values: &[i64]| write_physical::<Int64Type>("int64 price (DECIMAL(9, 2))", values, true);
    for stream in streams() {
        for file in [bytes(&[&[0xfb], &[0, 0, 0, 0, 0, 1, 0x2c], &[0xff; 9]]), longs(&[-5, 300, -1])] {
            let table = read(&stream, &whole(&host_file(&file).unwrap())).unwrap();
            assert_eq!(table.column(0).as_primitive::<Decimal128Type>().values(), &[-5, 300, -1]);
        }
        for file in [bytes(&[&[0, 0x80, 0, 0, 0]]), longs(&[1 << 31])] {
            assert_eq!(kind_of(read(&stream, &whole(&host_file(&file).unwrap()))), ErrorKind::CorruptInput);
        }
    }
}
