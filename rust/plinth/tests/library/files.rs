//! Seeded tables, and Parquet files of them.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::i256;
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{DataType as Physical, Int96};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rand::prelude::*;

pub fn write(table: &RecordBatch, options: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), Some(options.build())).unwrap();
    writer.write(table).unwrap();
    writer.into_inner().unwrap()
}

pub fn one_column(column: impl Array + 'static) -> RecordBatch {
    let nullable = column.is_nullable();
    RecordBatch::try_from_iter_with_nullable([("column", Arc::new(column) as ArrayRef, nullable)]).unwrap()
}

/// A file of one required column in a form that Arrow's writer does not choose.
pub fn write_physical<T: Physical>(declaration: &str, values: &[T::T], dictionary: bool) -> Vec<u8> {
    let schema = parse_message_type(&format!("message table {{ required {declaration}; }}")).unwrap();
    let options = WriterProperties::builder().set_dictionary_enabled(dictionary).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), options.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

pub fn int96(julian_day: u32, nanoseconds: u64) -> Int96 {
    Int96::from(vec![nanoseconds as u32, (nanoseconds >> 32) as u32, julian_day])
}

pub fn snappy() -> WriterPropertiesBuilder {
    WriterProperties::builder().set_compression(Compression::SNAPPY)
}

/// Any mix of the codecs, page versions and encodings that a GPU reads, with pages of any size.
pub fn random_options(rng: &mut StdRng) -> WriterPropertiesBuilder {
    let (gzip, zstd) = (Compression::GZIP(Default::default()), Compression::ZSTD(Default::default()));
    let codecs =
        [Compression::UNCOMPRESSED, Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::LZ4_RAW, gzip, zstd];
    let page_rows = *[7, 100, 512, 700, 20_000].choose(rng).unwrap();
    WriterProperties::builder()
        .set_compression(*codecs.choose(rng).unwrap())
        .set_column_compression("string".into(), *codecs.choose(rng).unwrap())
        .set_writer_version(if rng.random() { WriterVersion::PARQUET_1_0 } else { WriterVersion::PARQUET_2_0 })
        .set_encoding(Encoding::PLAIN)
        .set_column_encoding("boolean".into(), if rng.random() { Encoding::PLAIN } else { Encoding::RLE })
        .set_dictionary_enabled(rng.random_bool(0.7))
        .set_dictionary_page_size_limit(*[200, 1 << 20].choose(rng).unwrap())
        .set_write_page_header_statistics(rng.random())
        .set_write_batch_size(page_rows)
        .set_data_page_row_count_limit(page_rows)
        .set_max_row_group_row_count(Some(*[900, 1 << 20].choose(rng).unwrap()))
}

/// The same, but each leaf has one of the other encodings that its type allows, and some have the rarer codecs.
pub fn random_encodings(rng: &mut StdRng, table: &RecordBatch) -> WriterPropertiesBuilder {
    use Encoding::*;
    use parquet::basic::Type::*;
    let stored = ArrowSchemaConverter::new().convert(&table.schema()).unwrap();
    let options = random_options(rng).set_dictionary_enabled(rng.random_bool(0.2));
    stored.columns().iter().fold(options, |options, leaf| {
        let allowed: &[Encoding] = match leaf.physical_type() {
            BOOLEAN | INT96 => &[PLAIN],
            FLOAT | DOUBLE => &[BYTE_STREAM_SPLIT],
            BYTE_ARRAY => &[DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
            FIXED_LEN_BYTE_ARRAY => &[BYTE_STREAM_SPLIT, DELTA_BYTE_ARRAY],
            INT32 | INT64 => &[DELTA_BINARY_PACKED, DELTA_BINARY_PACKED, BYTE_STREAM_SPLIT],
        };
        let options = options.set_column_encoding(leaf.path().clone(), *allowed.choose(rng).unwrap());
        match rng.random_range(0..20) {
            0 => options.set_column_compression(leaf.path().clone(), Compression::LZ4),
            1 => options.set_column_compression(leaf.path().clone(), Compression::BROTLI(Default::default())),
            _ => options,
        }
    })
}

/// Random bits for each row, with a random share of nulls, number of distinct values and length of runs.
fn cells(rng: &mut StdRng, rows: usize) -> impl Iterator<Item = Option<u64>> + use<> {
    let nulls = *[0.0, 0.0, 0.1, 0.9, 1.0].choose(rng).unwrap();
    let distinct = *[1, 3, 300, u64::MAX].choose(rng).unwrap();
    let change = *[1.0, 0.2, 0.005].choose(rng).unwrap();
    let (mut rng, mut cell) = (StdRng::from_rng(rng), None);
    (0..rows).map(move |row| {
        if row == 0 || rng.random_bool(change) {
            cell =
                (!rng.random_bool(nulls)).then(|| rng.random_range(1..=distinct).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        }
        cell
    })
}

/// Words of a small vocabulary, which give Snappy matches to find.
pub fn text(mut bits: u64, words: u64) -> String {
    const WORDS: [&str; 8] = ["a ", "of ", "née ", "page ", "plinth ", "columnar ", "decompressed ", "語 "];
    let word = |_| {
        bits = bits.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        WORDS[(bits >> 61) as usize]
    };
    (0..words).map(word).collect()
}

/// A column of every flat type, each as a reader gives it back.
pub fn every_type(rng: &mut StdRng, rows: usize) -> RecordBatch {
    fn numbers<T: ArrowPrimitiveType>(
        rng: &mut StdRng,
        rows: usize,
        from: impl Fn(u64) -> T::Native,
    ) -> PrimitiveArray<T> {
        cells(rng, rows).map(|cell| cell.map(&from)).collect()
    }
    fn decimals(rng: &mut StdRng, rows: usize, precision: u8) -> ArrayRef {
        let value = |bits| (i128::from(bits as i64) * i128::from(bits as i64 | 1)) % 10i128.pow(precision.into());
        let signed = |bits| if bits & 4 == 0 { value(bits) } else { -value(bits) };
        Arc::new(numbers::<Decimal128Type>(rng, rows, signed).with_precision_and_scale(precision, 2).unwrap())
    }
    fn fixed(rng: &mut StdRng, rows: usize, width: usize) -> ArrayRef {
        let values = cells(rng, rows).map(|cell| cell.map(|bits| bits.to_le_bytes().repeat(width)[..width].to_vec()));
        Arc::new(FixedSizeBinaryArray::try_from_sparse_iter_with_size(values, width as i32).unwrap())
    }
    fn strings(rng: &mut StdRng, rows: usize, most_words: u64) -> StringArray {
        cells(rng, rows).map(|cell| cell.map(|bits| text(bits, (bits >> 32) % (most_words + 1)))).collect()
    }
    let wide = |bits| i256::from_parts(u128::from(bits) << 40, i128::from(bits as i64));
    let columns: [(_, ArrayRef); _] = [
        ("boolean", Arc::new(cells(rng, rows).map(|cell| cell.map(|bits| bits & 1 == 1)).collect::<BooleanArray>())),
        ("int8", Arc::new(numbers::<Int8Type>(rng, rows, |bits| bits as _))),
        ("uint16", Arc::new(numbers::<UInt16Type>(rng, rows, |bits| bits as _))),
        ("int32", Arc::new(numbers::<Int32Type>(rng, rows, |bits| bits as _))),
        ("uint64", Arc::new(numbers::<UInt64Type>(rng, rows, |bits| bits))),
        ("float16", Arc::new(numbers::<Float16Type>(rng, rows, |bits| half::f16::from_bits(bits as _)))),
        ("float32", Arc::new(numbers::<Float32Type>(rng, rows, |bits| f32::from_bits(bits as _)))),
        ("float64", Arc::new(numbers::<Float64Type>(rng, rows, f64::from_bits))),
        ("date", Arc::new(numbers::<Date32Type>(rng, rows, |bits| bits as i16 as _))),
        ("timestamp", Arc::new(numbers::<TimestampMicrosecondType>(rng, rows, |bits| bits as _))),
        ("decimal32", decimals(rng, rows, 9)),
        ("decimal64", decimals(rng, rows, 18)),
        ("decimal128", decimals(rng, rows, 29)),
        ("decimal256", Arc::new(numbers::<Decimal256Type>(rng, rows, wide).with_precision_and_scale(60, 5).unwrap())),
        ("binary3", fixed(rng, rows, 3)),
        ("binary37", fixed(rng, rows, 37)),
        ("short", Arc::new(strings(rng, rows, 1))),
        ("string", Arc::new(strings(rng, rows, 12))),
        ("null", Arc::new(NullArray::new(rows))),
    ];
    // A column without nulls is written as required half the time.
    let field = |(name, column): (_, ArrayRef)| (name, column.clone(), column.is_nullable() || rng.random());
    RecordBatch::try_from_iter_with_nullable(columns.map(field)).unwrap()
}

/// Nullable numbers and strings, which take every kernel to read.
pub fn small_table(rows: u64) -> RecordBatch {
    let numbers: Int64Array = (0..rows as i64).map(|row| (row % 7 != 3).then_some(row * row % 41)).collect();
    let strings: StringArray = (0..rows).map(|row| (row % 5 != 0).then(|| text(row, row % 6))).collect();
    RecordBatch::try_from_iter([("number", Arc::new(numbers) as ArrayRef), ("string", Arc::new(strings))]).unwrap()
}
