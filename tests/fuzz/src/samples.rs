//! Small valid files, written by the parquet crate, that seeds are cut from.

use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::Int96;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};
use rand::prelude::*;

/// Schemas of one leaf, which between them take every decoder.
pub const LEAVES: [&str; 20] = [
    "required int32 x;",
    "optional int32 x (INTEGER(16, true));",
    "optional int64 x;",
    "required int64 x (DECIMAL(9, 2));",
    "required boolean x;",
    "optional boolean x;",
    "optional double x;",
    "optional int96 x;",
    "required binary x;",
    "optional binary x;",
    "optional binary x (DECIMAL(20, 2));",
    "required fixed_len_byte_array(3) x;",
    "optional fixed_len_byte_array(37) x;",
    "optional fixed_len_byte_array(9) x (DECIMAL(20, 2));",
    "optional int32 x (UNKNOWN);",
    "repeated int32 x;",
    "optional group s { optional binary x; }",
    "optional group l (LIST) { repeated group list { optional binary element; } }",
    "optional group l (LIST) { repeated group list { required boolean element; } }",
    "repeated group a { optional group b { repeated int64 x; } }",
];

pub fn varint(value: usize) -> Vec<u8> {
    if value < 0x80 { vec![value as u8] } else { [vec![value as u8 | 0x80], varint(value >> 7)].concat() }
}

pub fn schema(fields: &str) -> SchemaDescriptor {
    SchemaDescriptor::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap().into())
}

/// Pages of a few rows, whose version changes with `variant`.
pub fn options(variant: usize) -> WriterPropertiesBuilder {
    WriterProperties::builder()
        .set_writer_version([WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][variant % 2])
        .set_statistics_enabled(EnabledStatistics::None)
        .set_write_batch_size(40)
        .set_data_page_row_count_limit(40)
}

/// The options for a dictionary, and for each other encoding that the one leaf of `fields` can have.
pub fn encodings(fields: &str, variant: usize) -> Vec<WriterPropertiesBuilder> {
    use Encoding::*;
    let others: &[_] = match schema(fields).column(0).physical_type() {
        Physical::BOOLEAN => &[PLAIN, RLE],
        Physical::INT32 | Physical::INT64 => &[PLAIN, DELTA_BINARY_PACKED, BYTE_STREAM_SPLIT],
        Physical::INT96 => &[PLAIN],
        Physical::FLOAT | Physical::DOUBLE => &[PLAIN, BYTE_STREAM_SPLIT],
        Physical::BYTE_ARRAY => &[PLAIN, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY],
        Physical::FIXED_LEN_BYTE_ARRAY => &[PLAIN, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT],
    };
    let other = |(index, &encoding)| options(variant + index + 1).set_dictionary_enabled(false).set_encoding(encoding);
    [options(variant)].into_iter().chain(others.iter().enumerate().map(other)).collect()
}

/// A file of one row group.
pub fn file(fields: &str, rows: usize, options: WriterPropertiesBuilder) -> Vec<u8> {
    let schema = schema(fields);
    let mut file = SerializedFileWriter::new(Vec::new(), schema.root_schema_ptr(), options.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for leaf in schema.columns() {
        let mut column = group.next_column().unwrap().unwrap();
        Entries::new(leaf, rows).write(column.untyped(), leaf.type_length().max(0) as usize);
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[derive(Default)]
struct Entries {
    repetitions: Vec<i16>,
    definitions: Vec<i16>,
    values: Vec<u32>,
}

impl Entries {
    /// About 30 runs of equal rows. Every leaf draws the same numbers, so those under one group agree about it.
    fn new(leaf: &ColumnDescriptor, rows: usize) -> Self {
        let (mut rng, mut entries, mut row) = (StdRng::seed_from_u64(0), Self::default(), (i16::MAX, 1, 7));
        for _ in 0..rows {
            if rng.random_ratio(30.min(rows as u32), rows as u32) {
                row = (rng.random_range(0..12), rng.random_range(1..4), rng.random_range(0..300));
            }
            let (definition, length, value) = row;
            let length = if leaf.max_rep_level() > 0 && definition > 4 { length } else { 1 };
            entries.repetitions.extend((0..length).map(|item: i16| item.min(leaf.max_rep_level())));
            entries.definitions.extend((0..length).map(|_| definition.min(leaf.max_def_level())));
            entries.values.extend((0..length).filter(|_| definition >= leaf.max_def_level()).map(|_| value));
        }
        entries
    }

    fn write(&self, column: &mut ColumnWriter<'_>, width: usize) {
        let (definitions, repetitions) = (Some(&self.definitions[..]), Some(&self.repetitions[..]));
        let bytes = |value: u32, len| Bytes::from_iter((0..len).map(|at| (value * at as u32 / 50) as u8));
        match column {
            ColumnWriter::BoolColumnWriter(to) => to.write_batch(&self.map(|n| n % 2 == 0), definitions, repetitions),
            ColumnWriter::Int32ColumnWriter(to) => to.write_batch(&self.map(|n| n as _), definitions, repetitions),
            ColumnWriter::Int64ColumnWriter(to) => to.write_batch(&self.map(i64::from), definitions, repetitions),
            ColumnWriter::FloatColumnWriter(to) => to.write_batch(&self.map(|n| n as _), definitions, repetitions),
            ColumnWriter::DoubleColumnWriter(to) => to.write_batch(&self.map(f64::from), definitions, repetitions),
            ColumnWriter::Int96ColumnWriter(to) => {
                to.write_batch(&self.map(|n| Int96::from(vec![n, n, 2_440_000 + n])), definitions, repetitions)
            }
            ColumnWriter::ByteArrayColumnWriter(to) => {
                to.write_batch(&self.map(|n| bytes(n, 1 + n as usize % 7).into()), definitions, repetitions)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                to.write_batch(&self.map(|n| bytes(n, width).to_vec().into()), definitions, repetitions)
            }
        }
        .unwrap();
    }

    fn map<T>(&self, convert: impl Fn(u32) -> T) -> Vec<T> {
        self.values.iter().copied().map(convert).collect()
    }
}
