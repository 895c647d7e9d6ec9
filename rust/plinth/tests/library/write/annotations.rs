//! Annotations, on their way from the reader to the writer.

use arrow_array::{TimestampMicrosecondArray, TimestampNanosecondArray};
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, ByteArrayType, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::Type;
use plinth::{Annotation, Field, ParquetFile, TimeUnit};

use super::*;

/// A file of one row, with an annotation of each kind.
fn annotated() -> Vec<u8> {
    let known = "message schema {
        required fixed_len_byte_array(16) uuid (UUID);
        required fixed_len_byte_array(12) interval (INTERVAL);
        required binary json (JSON);
        required binary bson (BSON);
        required int32 utc (TIME(MILLIS, true));
        required int64 local (TIME(NANOS, false));
        required int96 legacy = 7;
        required group enums (LIST) { repeated group list { required binary element (ENUM); } }
    }";
    let bytes = |name, logical| {
        let node = Type::primitive_type_builder(name, Physical::BYTE_ARRAY).with_logical_type(logical);
        Arc::new(node.with_repetition(Repetition::REQUIRED).build().unwrap())
    };
    let variant = Type::group_type_builder("variant").with_logical_type(Some(LogicalType::variant(Some(1))));
    let variant = variant.with_fields(vec![bytes("metadata", None), bytes("value", None)]).with_id(Some(3));
    let others = [
        bytes("geometry", Some(LogicalType::geometry(Some("EPSG:3857".into())))),
        Arc::new(variant.with_repetition(Repetition::REQUIRED).build().unwrap()),
    ];
    let fields = [parse_message_type(known).unwrap().get_fields(), &others].concat();
    let root = Type::group_type_builder("schema").with_fields(fields).build().unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), root.into(), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    while let Some(mut column) = group.next_column().unwrap() {
        let (definitions, repetitions) = (Some([1].as_slice()), Some([0].as_slice()));
        match column.untyped() {
            ColumnWriter::Int32ColumnWriter(to) => to.write_batch(&[5], None, None),
            ColumnWriter::Int64ColumnWriter(to) => to.write_batch(&[6], None, None),
            ColumnWriter::Int96ColumnWriter(to) => to.write_batch(&[files::int96(2_440_588, 7000)], None, None),
            ColumnWriter::ByteArrayColumnWriter(to) => to.write_batch(&["8".into()], definitions, repetitions),
            ColumnWriter::FixedLenByteArrayColumnWriter(to) => {
                let value = ByteArray::from(vec![9; to.get_descriptor().type_length() as usize]);
                to.write_batch(&[value.into()], None, None)
            }
            _ => unreachable!(),
        }
        .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn the_readers_schema_is_written_as_the_file_had_it() {
    let original = annotated();
    let schema = host_file(&original).unwrap().schema().clone();
    let found: Vec<_> = schema.fields().iter().take(8).map(|field| field.annotation().cloned()).collect();
    use Annotation::*;
    assert_eq!(found, [Some(Uuid), Some(Interval), Some(Json), Some(Bson), Some(UtcTime), None, Some(Int96), None]);
    for stream in streams() {
        let file = written(&stream, &[load(&stream, &original)], &WriteOptions::default());
        let (before, after) = (metadata(&original), metadata(&file));
        assert_eq!(after.file_metadata().schema(), before.file_metadata().schema());
        assert_eq!(file_contents(&file), file_contents(&original));

        let chunks = after.row_group(0).columns().iter();
        let unordered = chunks.filter(|chunk| chunk.statistics().unwrap().min_bytes_opt().is_none());
        let unordered: Vec<_> =
            unordered.map(|chunk| (chunk.column_path().string(), chunk.column_index_offset())).collect();
        assert_eq!(unordered, ["interval", "legacy", "geometry"].map(|name| (name.to_owned(), None)));
    }
}

#[test]
fn a_logical_type_from_the_future_is_kept_and_nonsense_is_refused() {
    let (stream, member_99) = (cpu(), [0x0c, 0xc6, 0x01, 0x15, 0x54, 0, 0]);
    let schema_with =
        |annotation| Schema::new([Field::new("x", DataType::Int64, true).with_annotation(Some(annotation))]);
    let (schema, memory) = (schema_with(Annotation::Other(member_99.into())), Memory::default());
    memory.writer(&stream, &schema, &WriteOptions::default()).unwrap().commit().unwrap();
    assert_eq!(host_file(&memory.bytes()).unwrap().schema(), &schema);

    let refused = |annotation| refusal(memory.writer(&stream, &schema_with(annotation), &WriteOptions::default()));
    assert_eq!(refused(Annotation::Uuid), "memory: column \"x\": int64 cannot be annotated as UUID");
    for bytes in [&member_99[..6], &[&member_99[..], &[0]].concat(), &[0x1c, 0, 0], &[]] {
        assert!(refused(Annotation::Other(bytes.into())).ends_with("another member of the LogicalType union"));
    }
    let json = Field::new("x", DataType::String, true).with_annotation(Some(Annotation::Json));
    assert_eq!(json.with_type(DataType::Binary).annotation(), None);
}

/// The values of a file's INT96 column, as days and nanoseconds.
fn int96s(file: &[u8]) -> Vec<(i32, u64)> {
    let reader = SerializedFileReader::new(Bytes::copy_from_slice(file)).unwrap();
    let column = reader.get_row_group(0).unwrap().get_column_reader(0).unwrap();
    let (mut column, mut values) = (parquet::column::reader::get_typed_column_reader::<Int96Type>(column), Vec::new());
    column.read_records(1000, Some(&mut Vec::new()), None, &mut values).unwrap();
    values
        .iter()
        .map(|value| value.data())
        .map(|words| (words[2].cast_signed(), u64::from(words[1]) << 32 | u64::from(words[0])))
        .collect()
}

#[test]
fn timestamps_become_int96() {
    const DAY: u64 = 86_400_000_000_000;
    let times = vec![Some(0), None, Some(-1), Some(86_400_000_001), Some(i64::MIN), Some(i64::MAX)];
    let of_microseconds = [
        (2_440_588, 0),
        (2_440_587, DAY - 1000),
        (2_440_589, 1000),
        (-104_311_404, 71_945_224_192_000),
        (109_192_579, 14_454_775_807_000),
    ];
    let of_nanoseconds = [
        (2_440_588, 0),
        (2_440_587, DAY - 1),
        (2_440_588, 86_400_000_001),
        (2_333_836, 763_145_224_192),
        (2_547_339, 85_636_854_775_807),
    ];
    for stream in streams() {
        for (values, unit, expected) in [
            (
                Arc::new(TimestampMicrosecondArray::from(times.clone())) as ArrayRef,
                TimeUnit::Microsecond,
                of_microseconds,
            ),
            (Arc::new(TimestampNanosecondArray::from(times.clone())), TimeUnit::Nanosecond, of_nanoseconds),
        ] {
            let field = Field::new("x", DataType::Timestamp { unit, utc: false }, true)
                .with_annotation(Some(Annotation::Int96));
            let batch = Batch::new(Schema::new([field]), 6, one_column(&stream, values).columns().to_vec()).unwrap();
            assert_eq!(int96s(&written(&stream, &[batch], &WriteOptions::default())), expected);
        }
    }
}

#[test]
fn verbatim_int96_keeps_every_nanosecond_of_every_year() {
    let values =
        [files::int96(1_721_426, 1), files::int96(5_373_484, 86_399_999_999_999), files::int96(2_440_588, 999)];
    for stream in streams() {
        for has_dictionary in [false, true] {
            let original = files::write_physical::<Int96Type>("int96 t", &values.repeat(100), has_dictionary);
            let file = rewritten(&stream, &original, |options| options);
            assert_eq!(int96s(&file), int96s(&original));
            assert_eq!(pages(&file, 0)[0].0 == PageType::DICTIONARY_PAGE, has_dictionary);
        }
    }
}

#[test]
fn a_scan_keeps_an_annotation_only_if_all_its_files_have_it() {
    let file = |column| host_file(&files::write_physical::<ByteArrayType>(column, &["{}".into()], false)).unwrap();
    let (json, text) = (file("binary x (JSON)"), file("binary x (STRING)"));
    let annotation = |second: &ParquetFile| {
        let scan = Scan::builder().add(&json, Split::All).add(second, Split::All).build().unwrap();
        scan.schema().fields()[0].annotation().cloned()
    };
    assert_eq!(annotation(&json), Some(Annotation::Json));
    assert_eq!(annotation(&text), None);
}
