//! The GPU's encoder on columns of many tiles, with the CPU's as its oracle.

use arrow_array::*;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Encoding as Stored;
use plinth::{Codec, Encoding, PageVersion};
use rand::prelude::*;

use super::*;
use crate::rows::{Maker, narrow, wide};

const ENCODINGS: [Encoding; 5] = [
    Encoding::Dictionary,
    Encoding::DeltaBinaryPacked,
    Encoding::DeltaLengthByteArray,
    Encoding::ByteStreamSplit,
    Encoding::Plain,
];

fn seeds() -> std::ops::Range<u64> {
    0..if is_full_run() { 60 } else { 5 }
}

fn uncompressed() -> WriteOptions {
    WriteOptions::default().codec(None)
}

/// Pages end by rows alone, so both back ends cut the same ones.
fn options_for(seed: u64) -> WriteOptions {
    let options = uncompressed().encoding(ENCODINGS[seed as usize % ENCODINGS.len()]).page_bytes(1 << 30);
    let options = options.page_version([PageVersion::V1, PageVersion::V2][seed as usize % 2]);
    options.page_rows([20_000, 2049, 700][seed as usize % 3])
}

fn read_by_crate(file: &[u8]) -> RecordBatch {
    let reader = ParquetRecordBatchReaderBuilder::try_new(Bytes::copy_from_slice(file)).unwrap();
    reader.with_batch_size(1 << 20).build().unwrap().next().unwrap().unwrap()
}

/// Each leaf's counts and statistics, for its chunk and for its pages.
fn statistics(file: &[u8]) -> Vec<String> {
    let file = metadata(file);
    let index = |leaf| file.page_index()?.column_index(0, leaf);
    let describe = |(leaf, chunk): (usize, &parquet::file::metadata::ColumnChunkMetaData)| {
        format!("{} {} {:?} {:?}", chunk.column_path(), chunk.num_values(), chunk.statistics(), index(leaf))
    };
    file.row_group(0).columns().iter().enumerate().map(describe).collect()
}

/// Writes what `make` gives on both devices, in two slices, and compares the files. Gives the GPU's.
fn compare(gpu: &Stream, seed: u64, make: impl Fn(&Stream) -> Batch) -> Vec<u8> {
    let [found, wanted] = [gpu, &cpu()].map(|stream| {
        let batch = make(stream);
        // The last slice fills the row group, so it reaches the encoder as it is.
        let (rows, cut) = (batch.rows(), (37 * seed).min(batch.rows()));
        let slices = [batch.slice(0..cut).unwrap(), batch.slice(cut..rows).unwrap()];
        written(stream, &slices, &options_for(seed).row_group_rows(rows))
    });
    assert!(file_contents(&found) == file_contents(&wanted), "seed {seed}");
    assert_same(&read_by_crate(&found), &read_by_crate(&wanted), &format!("seed {seed}"));
    for (found, wanted) in statistics(&found).iter().zip(&statistics(&wanted)) {
        assert_eq!(found, wanted, "seed {seed}");
    }
    found
}

#[test]
fn every_flat_type_is_as_on_the_cpu() {
    let Some(gpu) = gpu() else { return };
    for seed in seeds() {
        let table = files::every_type(&mut StdRng::seed_from_u64(seed), 4500);
        compare(&gpu, seed, |stream| on_device(stream, &table));
    }
}

#[test]
fn columns_of_several_depths_together_are_as_on_the_cpu() {
    let Some(gpu) = gpu() else { return };
    for seed in seeds() {
        compare(&gpu, seed, |stream| {
            let mut maker = Maker { stream, random: StdRng::seed_from_u64(seed) };
            let column = |depth| {
                let mut columns = std::iter::repeat_with(|| maker.column(2500, depth));
                (format!("depth {depth}"), columns.find(|column| is_storable(column.data_type())).unwrap())
            };
            Batch::from_columns([2, 0, 4, 1].map(column)).unwrap()
        });
    }
}

#[test]
fn a_few_long_lists_and_strings_among_empty_ones() {
    let Some(gpu) = gpu() else { return };
    let lengths = (0..1500).map(|row| if row % 601 == 3 { 9001 + row } else { i64::from(row % 300 == 0) });
    let ends = lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)));
    let offsets: Vec<_> = ends.collect();
    let (rows, total) = (offsets.len() as u64 - 1, offsets[offsets.len() - 1]);
    // The long strings differ only in their lengths and far from their starts.
    let text: Vec<_> = (0..total).map(|at| u8::from(at % 5000 == 4999)).collect();
    for seed in 0..3 {
        compare(&gpu, seed, |stream| {
            let elements = int64s(stream, (0..total).map(|at| at / 50)).columns()[0].clone();
            let lists = Column::lists(rows, wide(stream, &offsets), elements, None);
            let strings =
                Column::strings(DataType::Binary, rows, wide(stream, &offsets), buffer_at(stream, 3, &text), None);
            Batch::from_columns([("lists", lists.unwrap()), ("strings", strings.unwrap())]).unwrap()
        });
    }
}

#[test]
fn differences_wrap_and_take_every_width() {
    let Some(gpu) = gpu() else { return };
    let mut rng = StdRng::seed_from_u64(1);
    let ends = [i64::MIN, i64::MAX, 0, i64::MIN, -1, i64::MAX];
    let values: Vec<_> = (0..64 * 128).map(|at| rng.random::<i64>() >> (at / 128)).chain(ends).collect();
    for rows in [1, 2, 33, 129, 130, 2049, 2050, values.len()] {
        let last = || values[values.len() - rows..].iter().copied();
        let narrow: Int32Array = last().map(|value| Some((value >> 32) as i32)).collect();
        let table = [("wide", Arc::new(last().collect::<Int64Array>()) as ArrayRef), ("narrow", Arc::new(narrow))];
        let table = RecordBatch::try_from_iter(table).unwrap();
        let file = written(&gpu, &[on_device(&gpu, &table)], &uncompressed().encoding(Encoding::DeltaBinaryPacked));
        assert_same(&read_by_crate(&file), &table, &format!("{rows} rows"));
    }
}

#[test]
fn runs_never_cost_more_than_packing_and_long_ones_cost_little() {
    const ROWS: i64 = 6001;
    let Some(gpu) = gpu() else { return };
    for (distinct, bits) in [(2, 1), (8, 3), (300, 9)] {
        for run in [1, 8, 9, 16, 24, 41, 1000] {
            // Each run is followed by a group of mixed values.
            let value = |row| if row < distinct || row % (run + 8) >= run { row % distinct } else { 1 };
            let batch = int64s(&gpu, (0..ROWS).map(value));
            let file = written(&gpu, std::slice::from_ref(&batch), &uncompressed());
            assert!(file_contents(&file) == contents(&gpu, &batch), "{distinct} values in runs of {run}");

            let chunk = metadata(&file).row_group(0).column(0).clone();
            let page = chunk.dictionary_page_offset().unwrap() + chunk.compressed_size() - chunk.data_page_offset();
            let packed = if run == 1000 { distinct + 200 } else { ROWS };
            assert!(page < packed * bits / 8 + 80, "{page} bytes for {distinct} values in runs of {run}");
        }
    }
}

#[test]
fn a_dictionary_is_kept_up_to_its_limit_and_no_further() {
    let Some(gpu) = gpu() else { return };
    for (distinct, is_kept) in [(500, true), (501, false), (6000, false)] {
        let batch = int64s(&gpu, (0..6000).map(|row| row * distinct / 6000));
        let file = written(&gpu, std::slice::from_ref(&batch), &uncompressed().dictionary_bytes(8 * 500));
        let has_indices = metadata(&file).row_group(0).column(0).encodings().any(|one| one == Stored::RLE_DICTIONARY);
        assert_eq!((has_indices, file_contents(&file)), (is_kept, contents(&gpu, &batch)));
    }
}

#[test]
fn the_same_rows_give_the_same_bytes() {
    let Some(gpu) = gpu() else { return };
    let (rng, options) = (&mut StdRng::seed_from_u64(3), WriteOptions::default().codec(Codec::Zstd).page_bytes(9000));
    let words: StringArray = (0..9000).map(|_| Some(files::text(rng.random_range(0..900), 4))).collect();
    let batch = one_column(&gpu, Arc::new(words));
    let slices = [0..1, 1..4000, 4000..9000].map(|rows| batch.slice(rows).unwrap());
    let file = written(&gpu, &[batch], &options);
    assert!(metadata(&file).row_group(0).column(0).dictionary_page_offset().is_some());
    assert!(file == written(&gpu, &slices, &options));
}

#[test]
fn offsets_that_are_written_over_are_clamped() {
    let Some(gpu) = gpu() else { return };
    let bytes = gpu.buffer_from(b"01234").unwrap();
    let batch = crate::rows::with_offsets_overwritten(&gpu, &narrow(&gpu, &[2, 4, 1, 99, -1, 0, 3]), |offsets| {
        let strings = Column::strings(DataType::Binary, 6, offsets.clone(), bytes.clone(), None).unwrap();
        let digits = Column::new(DataType::UInt8, 5, bytes, None).unwrap();
        Batch::from_columns([("s", strings), ("l", Column::lists(6, offsets, digits, None).unwrap())])
    });
    let file = written(&gpu, &[batch.unwrap()], &uncompressed().row_group_rows(6));

    let rows = ["23", "", "1234", "", "", "012"];
    let lists = rows.map(|row| Row::Parts(row.bytes().map(|digit| Row::Bytes(vec![digit])).collect()));
    assert_eq!(file_contents(&file), [rows.map(|row| Row::Bytes(row.into())), lists]);
}
