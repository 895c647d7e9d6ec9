//! What is written comes back.

use std::ops::Range;

use arrow_array::*;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection};
use plinth::{Codec, Encoding, Field, PageVersion};
use rand::prelude::*;

use super::*;
use crate::rows::{Maker, narrow};

const ENCODINGS: [Encoding; 5] = [
    Encoding::Plain,
    Encoding::Dictionary,
    Encoding::DeltaBinaryPacked,
    Encoding::DeltaLengthByteArray,
    Encoding::ByteStreamSplit,
];
const CODECS: [Option<Codec>; 6] =
    [None, Some(Codec::Snappy), None, Some(Codec::Lz4), Some(Codec::Gzip), Some(Codec::Zstd)];

/// Consecutive seeds go through every encoding in both versions of page.
fn options_for(seed: u64, rng: &mut StdRng) -> WriteOptions {
    WriteOptions::default()
        .encoding(ENCODINGS[seed as usize % ENCODINGS.len()])
        .page_version([PageVersion::V1, PageVersion::V2][seed as usize % 2])
        .codec(CODECS[seed as usize % CODECS.len()])
        .row_group_rows(*[450, 1 << 20].choose(rng).unwrap())
        .page_rows(*[130, 20_000].choose(rng).unwrap())
        .page_bytes(*[2000, 1 << 20].choose(rng).unwrap())
        .dictionary_bytes(*[200, 1 << 20].choose(rng).unwrap())
}

/// The batch in three slices, any of which may be empty.
fn in_pieces(batch: &Batch, rng: &mut StdRng) -> Vec<Batch> {
    let mut cuts = [0, rng.random_range(0..=batch.rows()), rng.random_range(0..=batch.rows()), batch.rows()];
    cuts.sort_unstable();
    cuts.windows(2).map(|cut| batch.slice(cut[0]..cut[1]).unwrap()).collect()
}

/// Some rows as the parquet crate reads them. It finds their pages by the offset index.
fn read_by_crate(file: &[u8], rows: Range<usize>) -> RecordBatch {
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Required);
    let reader = ParquetRecordBatchReaderBuilder::try_new_with_options(Bytes::copy_from_slice(file), options).unwrap();
    let selection = RowSelection::from_consecutive_ranges([rows.clone()].into_iter(), rows.end);
    reader.with_row_selection(selection).with_batch_size(rows.end).build().unwrap().next().unwrap().unwrap()
}

#[test]
fn every_flat_type_in_every_encoding() {
    for (stream, seed) in seeded_streams(0..10) {
        let mut rng = StdRng::seed_from_u64(seed);
        let table = files::every_type(&mut rng, 600);
        let batch = on_device(&stream, &table);
        let file = written(&stream, &in_pieces(&batch, &mut rng), &options_for(seed, &mut rng));
        let context = format!("{stream:?}, seed {seed}");
        assert_same(&read_by_crate(&file, 0..600), &table, &context);
        assert_same(&read_by_crate(&file, 411..470), &table.slice(411, 59), &context);
        assert_eq!(host_file(&file).unwrap().schema(), batch.schema());
    }
}

#[test]
fn random_columns_of_any_shape() {
    for (stream, seed) in seeded_streams(0..40) {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let mut columns = std::iter::repeat_with(|| maker.column([1, 33, 500][seed as usize % 3], seed as u32 / 10));
        let batch =
            Batch::from_columns([("x", columns.find(|column| is_storable(column.data_type())).unwrap())]).unwrap();
        let file = written(&stream, &in_pieces(&batch, &mut maker.random), &options_for(seed, &mut maker.random));
        assert!(file_contents(&file) == contents(&stream, &batch), "{stream:?}, seed {seed}");
    }
}

#[test]
fn files_without_rows_or_without_columns() {
    for stream in streams() {
        let empty = int64s(&stream, []);
        let file = written(&stream, std::slice::from_ref(&empty), &WriteOptions::default());
        assert_eq!((host_file(&file).unwrap().schema(), group_rows(&file)), (empty.schema(), vec![]));

        let bare = Batch::new(Schema::new([]), 7, Vec::new()).unwrap();
        assert_eq!(metadata(&written(&stream, &[bare], &WriteOptions::default())).file_metadata().num_rows(), 7);
    }
}

#[test]
fn dictionaries_of_one_value_and_of_short_runs() {
    let constant: ArrayRef = Arc::new(StringArray::from(vec!["only-one"; 3000]));
    // Eight alternating values and then eight equal ones take twice the bytes of plain bit-packing.
    let short_runs: ArrayRef =
        Arc::new((0..8000).map(|row| Some(if row % 16 < 8 { row % 2 } else { 0 })).collect::<Int32Array>());
    for stream in streams() {
        for values in [&constant, &short_runs] {
            let file = written(&stream, &[one_column(&stream, values.clone())], &WriteOptions::default());
            assert!(metadata(&file).row_group(0).column(0).dictionary_page_offset().is_some());
            assert_eq!(read_by_crate(&file, 0..values.len()).column(0), values);
        }
    }
}

#[test]
fn nothing_is_stored_for_a_required_field_under_a_null() {
    for stream in streams() {
        let bits = |bits: u8| Some(stream.buffer_from(&[bits]).unwrap());
        let bytes = stream.buffer_from(b"keptHIDDENalso").unwrap();
        let text = Column::strings(DataType::String, 3, narrow(&stream, &[0, 4, 10, 14]), bytes, None).unwrap();
        let numbers = Column::new(DataType::UInt8, 3, stream.buffer_from(&[1, 2, 3]).unwrap(), bits(0b101)).unwrap();
        let records = Column::structs(3, [("text", text), ("number", numbers)], bits(0b101)).unwrap();
        let batch = Batch::from_columns([("record", records)]).unwrap();

        let required = [Field::new("text", DataType::String, false), Field::new("number", DataType::UInt8, false)];
        let schema = Schema::new([Field::new("record", DataType::Struct(required.into()), true)]);
        let memory = Memory::default();
        let mut writer = memory.writer(&stream, &schema, &WriteOptions::default().codec(None)).unwrap();
        writer.write(&batch).and_then(|()| writer.commit()).unwrap();

        let file = memory.bytes();
        assert_eq!((host_file(&file).unwrap().schema(), file_contents(&file)), (&schema, contents(&stream, &batch)));
        assert!(!file.windows(6).any(|bytes| bytes == b"HIDDEN"));
    }
}

#[test]
fn a_batch_may_be_refilled_after_each_call() {
    for stream in streams() {
        let (batch, memory) = (int64s(&stream, [0; 100]), Memory::default());
        let mut writer = memory.writer(&stream, batch.schema(), &WriteOptions::default().row_group_rows(250)).unwrap();
        for start in (0..600).step_by(100) {
            let next = int64s(&stream, start..start + 100);
            stream.copy(next.columns()[0].values().unwrap(), batch.columns()[0].values().unwrap()).unwrap();
            writer.write(&batch).unwrap();
        }
        writer.commit().unwrap();
        assert_eq!(group_rows(&memory.bytes()), [250, 250, 100]);
        assert_eq!(file_contents(&memory.bytes()), contents(&stream, &int64s(&stream, 0..600)));
    }
}

#[test]
fn every_thread_of_rayon_may_write_at_once() {
    let (stream, all_busy) = (cpu(), std::sync::Barrier::new(rayon::current_num_threads()));
    let batch = [load(&stream, ORDERS)];
    let files = rayon::broadcast(|_| {
        all_busy.wait();
        written(&stream, &batch, &WriteOptions::default())
    });
    assert!(files.iter().all(|file| file_contents(file) == contents(&stream, &batch[0])));
}

#[test]
fn a_tight_cap_on_pinned_memory_only_slows_the_write() {
    let Some(stream) = gpu_with(plinth::Device::builder().pinned_limit(64 << 10)) else { return };
    let batch = int64s(&stream, 0..40_000);
    let options = WriteOptions::default().codec(None).encoding(Encoding::Plain).row_group_rows(15_000);
    assert_eq!(file_contents(&written(&stream, std::slice::from_ref(&batch), &options)), contents(&stream, &batch));
}

#[test]
fn a_slice_of_an_imported_arrow_array() {
    let lists = (0..300).map(|row| (row % 7 != 0).then(|| (0..row % 4).map(move |at| (at != 2).then_some(row * at))));
    let lists: ArrayRef = Arc::new(ListArray::from_iter_primitive::<types::Int32Type, _, _>(lists));
    let table = RecordBatch::try_from_iter([("lists", lists)]).unwrap();
    let flat = files::every_type(&mut StdRng::seed_from_u64(3), 300);
    for (stream, table) in
        streams().flat_map(|stream| [&table, &flat].map(|table| (stream.clone(), table.slice(13, 250))))
    {
        let batch = Batch::from_struct(&import(&stream, &StructArray::from(table.clone()))).unwrap();
        let file = written(&stream, &[batch], &WriteOptions::default().row_group_rows(200));
        assert!(file_contents(&file) == file_contents(&files::write(&table, files::snappy())), "{stream:?}");
    }
}
