use std::mem::transmute;
use std::sync::Arc;

use arrow_array::builder::{Int32Builder, MapBuilder, StringBuilder};
use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::types::{Decimal32Type, Int64Type, TimestampMicrosecondType};
use arrow_array::*;
use arrow_buffer::i256;
use arrow_select::concat::concat_batches;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{self as stored, ByteArray, Int96};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::{
    ArrowArray, ArrowSchema, Batch, Device, DeviceChoice, ErrorKind, ExportOptions, ParquetFile, Result, Scan,
    ScanBuilder, Source, Split, Stream,
};

const ROWS: i32 = 300;

/// A column of each layout, with nulls, in the Arrow types that an export gives.
pub fn table() -> RecordBatch {
    let rows = || (0..ROWS).map(|row| (row % 7 != 3).then_some(row - 100));
    let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
    for row in rows() {
        for key in 0..row.unwrap_or(0) % 3 {
            maps.keys().append_value(key.to_string());
            maps.values().append_option(row.filter(|_| key == 0));
        }
        maps.append(row.is_some()).unwrap();
    }
    let lists = rows().map(|row| row.map(|row| (0..row % 40).map(|at| (at != 1).then_some(at.into()))));
    let narrow = Decimal32Array::from_iter(rows()).with_precision_and_scale(5, 2).unwrap();
    let wide = Decimal256Array::from_iter(rows().map(|row| row.map(|row| i256::from(row) << 200)));
    let columns: [(_, ArrayRef); _] = [
        ("flag", Arc::new(BooleanArray::from_iter(rows().map(|row| row.map(|row| row % 3 == 0))))),
        ("byte", Arc::new(UInt8Array::from_iter(rows().map(|row| row.map(|row| row as u8))))),
        ("text", Arc::new(StringArray::from_iter(rows().map(|row| row.map(|row| format!("row {row}")))))),
        ("narrow", Arc::new(narrow)),
        ("wide", Arc::new(wide.with_precision_and_scale(70, 0).unwrap())),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
        ("map", Arc::new(maps.finish())),
        ("nothing", Arc::new(NullArray::new(ROWS as usize))),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true))).unwrap()
}

pub fn small_pages() -> WriterPropertiesBuilder {
    let pages = WriterProperties::builder().set_write_batch_size(25).set_data_page_row_count_limit(25);
    pages.set_max_row_group_row_count(Some(110))
}

pub fn write(table: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), Some(properties.build())).unwrap();
    writer.write(table).unwrap();
    writer.into_inner().unwrap()
}

/// A file of one required column, for what Arrow's writer will not write.
fn write_stored<T: stored::DataType>(column: &str, values: &[T::T]) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ required {column}; }}")).unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut chunk = group.next_column().unwrap().unwrap();
    chunk.typed::<T>().write_batch(values, None, None).unwrap();
    chunk.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

pub fn scan(file: &[u8], split: Split) -> Result<ScanBuilder> {
    Ok(Scan::builder().add(&ParquetFile::open(Source::host(file.to_vec().into()).named("f"))?, split))
}

pub fn cpu_stream() -> Stream {
    Device::builder().choice(DeviceChoice::Cpu).open().unwrap().new_stream().unwrap()
}

pub fn batches(stream: &Stream, scan: ScanBuilder) -> Result<Vec<Batch>> {
    let mut reader = stream.read(&scan.build()?);
    std::iter::from_fn(|| reader.next_batch().transpose()).collect()
}

fn read(scan: ScanBuilder) -> Result<RecordBatch> {
    read_on(&cpu_stream(), scan)
}

pub fn read_on(stream: &Stream, scan: ScanBuilder) -> Result<RecordBatch> {
    let to_arrow = |batch: &Batch| {
        let (schema, array) = stream.export(batch, &ExportOptions::default().wide_decimals(false)).unwrap();
        // SAFETY: both pairs of types are the C Data interface's structs.
        let data = unsafe {
            from_ffi(transmute::<ArrowArray, FFI_ArrowArray>(array), &transmute::<ArrowSchema, FFI_ArrowSchema>(schema))
        };
        RecordBatch::from(StructArray::from(data.unwrap()))
    };
    let batches: Vec<_> = batches(stream, scan)?.iter().map(to_arrow).collect();
    Ok(concat_batches(&batches[0].schema(), &batches).unwrap())
}

fn read_all(file: &[u8]) -> Result<RecordBatch> {
    read(scan(file, Split::All)?)
}

#[test]
fn every_codec_and_page_version_gives_the_table_back() {
    let leveled =
        [Compression::GZIP(<_>::default()), Compression::BROTLI(<_>::default()), Compression::ZSTD(<_>::default())];
    let plain = [Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::LZ4, Compression::LZ4_RAW];
    for codec in plain.into_iter().chain(leveled) {
        for (version, dictionary) in [(WriterVersion::PARQUET_1_0, true), (WriterVersion::PARQUET_2_0, false)] {
            let properties = small_pages().set_compression(codec).set_writer_version(version);
            let file = write(&table(), properties.set_dictionary_enabled(dictionary));
            assert_eq!(read_all(&file).unwrap(), table(), "{codec}, {version:?}");
        }
    }
}

#[test]
fn row_ranges_and_batches_may_start_and_end_in_mid_page() {
    let file = write(&table(), small_pages());
    for (start, len) in [(0, 1), (24, 2), (107, 120), (299, 1)] {
        let rows = scan(&file, Split::Rows(start as u64..(start + len) as u64)).unwrap();
        assert_eq!(read(rows.batch_bytes(2000)).unwrap(), table().slice(start, len));
    }
}

#[test]
fn columns_come_in_the_callers_order() {
    let chosen = scan(&write(&table(), small_pages()), Split::All).unwrap().columns(["map", "flag", "map"]);
    assert_eq!(read(chosen).unwrap(), table().project(&[6, 0, 6]).unwrap());
}

#[test]
fn strings_are_not_validated() {
    let file = write_stored::<stored::ByteArrayType>("binary x (STRING)", &[vec![0xff, b'a'].into()]);
    let batch = batches(&cpu_stream(), scan(&file, Split::All).unwrap()).unwrap().remove(0);
    assert_eq!(cpu_stream().to_vec(batch.columns()[0].values().unwrap()).unwrap(), [0xff, b'a']);
}

#[test]
fn int96_is_exact_outside_the_range_of_nanoseconds() {
    const JULIAN_DAY_OF_YEAR_1: u32 = 1_721_426;
    let file = write_stored::<stored::Int96Type>("int96 x", &[Int96::from(vec![1000, 0, JULIAN_DAY_OF_YEAR_1])]);
    let micros = read_all(&file).unwrap().column(0).as_primitive::<TimestampMicrosecondType>().value(0);
    assert_eq!(micros, -62_135_596_800_000_000 + 1);
}

#[test]
fn decimals_are_narrowed_if_they_fit() {
    let file = |values: &[ByteArray]| write_stored::<stored::ByteArrayType>("binary x (DECIMAL(9, 2))", values);
    let fitting = read_all(&file(&[vec![0xff; 40].into(), vec![0, 0x80].into(), vec![0x80].into()])).unwrap();
    assert_eq!(fitting.column(0).as_primitive::<Decimal32Type>().values(), &[-1, 128, -128]);
    let too_large = "corrupt input: f: column \"x\", row group 0: a value is too large for decimal(9, 2)";
    assert_eq!(read_all(&file(&[vec![0, 0x80, 0, 0, 0].into()])).unwrap_err().to_string(), too_large);
    let long = write_stored::<stored::Int64Type>("int64 x (DECIMAL(9, 2))", &[1 << 31]);
    assert_eq!(read_all(&long).unwrap_err().to_string(), too_large);
}

#[test]
fn a_damaged_page_is_named() {
    let mut file = write(&table(), small_pages().set_compression(Compression::SNAPPY));
    let start = ParquetFile::open(Source::host(file.clone().into())).unwrap().row_groups()[1].start;
    file[start as usize] = 0;
    let message = "corrupt input: f: column \"flag\", row group 1, page 0: the header gives no page type";
    assert_eq!(read_all(&file).unwrap_err().to_string(), message);
}

#[test]
fn any_changed_byte_gives_rows_or_a_typed_error_that_names_the_file() {
    let table = table().slice(100, 12);
    let deltas =
        small_pages().set_dictionary_enabled(false).set_column_encoding("text".into(), Encoding::DELTA_BYTE_ARRAY);
    for good in [write(&table, small_pages()), write(&table, deltas)] {
        for (at, byte) in (4..good.len()).flat_map(|at| [(at, 0x7f), (at, 0xff)]) {
            let mut file = good.clone();
            file[at] = byte;
            let Err(error) = scan(&file, Split::All).and_then(|scan| batches(&cpu_stream(), scan)) else { continue };
            assert!(matches!(error.kind(), ErrorKind::CorruptInput | ErrorKind::Unsupported), "byte {at}: {error}");
            assert!(error.message().starts_with("f: "), "byte {at}: {error}");
        }
    }
}
