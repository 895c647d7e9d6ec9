//! What each option does to the file.

use arrow_array::StringArray;
use plinth::{Codec, Encoding, ErrorKind, Field, PageVersion, SortOrder};
use rand::prelude::*;

use super::*;

#[test]
fn a_column_setting_beats_the_files() {
    use CompressionCodec::*;
    for stream in streams() {
        let options = WriteOptions::default()
            .column_codec("place.at", None)
            .column_codec("place", Codec::Deflate)
            .column_codec("tags.key", Codec::Lz4)
            .codec(Codec::Zstd)
            .column_encoding("scores.element", Encoding::ByteStreamSplit)
            .encoding(Encoding::DeltaBinaryPacked)
            .page_version(PageVersion::V2);
        let file = written(&stream, &[load(&stream, NESTED)], &options);
        assert_eq!(codecs(&file), [ZSTD, GZIP, UNCOMPRESSED, LZ4_RAW, ZSTD]);
        assert_eq!(pages(&file, 0), [(PageType::DATA_PAGE_V2, Stored::BYTE_STREAM_SPLIT)]);
        assert_eq!(pages(&file, 1), [(PageType::DATA_PAGE_V2, Stored::DELTA_BINARY_PACKED)]);
        assert!(pages(&file, 3).iter().all(|(_, encoding)| [Stored::PLAIN, Stored::RLE_DICTIONARY].contains(encoding)));
        assert_eq!(file_contents(&file), file_contents(NESTED));
    }
}

#[test]
fn pages_end_at_their_rows_or_their_bytes() {
    for stream in streams() {
        let (batch, plain) = ([int64s(&stream, 0..10_000)], WriteOptions::default().encoding(Encoding::Plain));
        let file = written(&stream, &batch, &plain.clone().page_rows(2500));
        assert_eq!(pages(&file, 0), [(PageType::DATA_PAGE, Stored::PLAIN); 4]);
        assert!((4..=8).contains(&pages(&written(&stream, &batch, &plain.page_bytes(16_000)), 0).len()));
    }
}

#[test]
fn a_dictionary_that_grows_too_large_is_given_up() {
    for stream in streams() {
        let options = WriteOptions::default().dictionary_bytes(800).page_rows(1000);
        let last_page = |distinct: i64| {
            let file = written(&stream, &[int64s(&stream, (0..4000).map(|row| row % distinct))], &options);
            pages(&file, 0).pop().unwrap().1
        };
        assert_eq!((last_page(50), last_page(400)), (Stored::RLE_DICTIONARY, Stored::PLAIN));
    }
}

#[test]
fn row_groups_follow_their_bytes_however_uneven_the_rows() {
    let lengths = (0..1000).map(|row| if row == 700 { 30_000 } else { row / 20 });
    let strings = Arc::new(lengths.clone().map(|len| Some("x".repeat(len))).collect::<StringArray>());
    for stream in streams() {
        let batch = one_column(&stream, strings.clone());
        let batches = [batch.slice(0..10).unwrap(), batch.slice(10..1000).unwrap()];
        let file = written(&stream, &batches, &WriteOptions::default().codec(None).row_group_bytes(8000));
        let mut lengths = lengths.clone();
        let sizes = group_rows(&file)
            .into_iter()
            .map(|rows| lengths.by_ref().take(rows as usize).map(|len| len + 4).sum::<usize>());
        let (giant, sizes): (Vec<usize>, Vec<_>) = sizes.partition(|&size| size > 8000);
        assert_eq!((giant, sizes.len()), (vec![30_004], 4), "{sizes:?}");
        assert_eq!(file_contents(&file), contents(&stream, &batch));
    }
}

#[test]
fn small_row_groups_are_the_same_whether_encoded_together_or_alone() {
    let table = files::every_type(&mut StdRng::seed_from_u64(5), 90);
    let options = WriteOptions::default().row_group_rows(3).page_rows(2);
    for stream in streams() {
        let batch = on_device(&stream, &table);
        let alone = Vec::from_iter((0..90).step_by(3).map(|row| batch.slice(row..row + 3).unwrap()));
        assert!(written(&stream, &[batch], &options) == written(&stream, &alone, &options));
    }
}

#[test]
fn names_ids_and_key_values_are_the_schemas() {
    for stream in streams() {
        let field = |name: &str, data_type, id| Field::new(name, data_type, true).with_id(Some(id));
        let list = DataType::list(field("element", DataType::Int32, 2));
        let map =
            DataType::map(field("key", DataType::String, 4).with_nullable(false), field("value", DataType::Int8, 5));
        let schema = Schema::new([field("größe.\0", list, 1), field("😀", map, -3)]);
        let options = WriteOptions::default().key_value("k", "old").key_value("bare", None).key_value("k", "v\0é");

        let (source, memory) = (load(&stream, NESTED), Memory::default());
        let batch = Batch::from_columns(["scores", "tags"].map(|name| (name, source.column(name).unwrap().clone())));
        let mut writer = memory.writer(&stream, &schema, &options).unwrap();
        writer.write(&batch.unwrap()).and_then(|()| writer.commit()).unwrap();

        let file = host_file(&memory.bytes()).unwrap();
        assert_eq!(file.schema(), &schema);
        assert_eq!(file.key_values(), [("bare".into(), None), ("k".into(), Some("v\0é".into()))]);
    }
}

#[test]
fn key_values_are_any_bytes_and_any_number() {
    // Searching the earlier keys for each of these would take minutes.
    let keys = (0..400_000_u32).map(u32::to_le_bytes);
    let options =
        keys.clone().fold(WriteOptions::default(), |options, key| options.binary_key_value(&key, Some(b"\x80\xff\0")));
    let stream = cpu();
    let file = rewritten(&stream, &written(&stream, &[int64s(&stream, 0..1)], &options), |options| options);
    let expected: Vec<_> = keys.map(|key| (key.to_vec(), Some(b"\x80\xff\0".to_vec()))).collect();
    assert!(host_file(&file).unwrap().binary_key_values() == expected);
}

#[test]
fn sorting_columns_are_stated_for_each_row_group() {
    let (stream, descending) = (cpu(), SortOrder { descending: true, nulls_first: false });
    let options = WriteOptions::default()
        .sorted_by("day", descending)
        .sorted_by("id", SortOrder { descending: false, nulls_first: true });
    let file = metadata(&written(&stream, &[load(&stream, ORDERS)], &options.row_group_rows(200)));
    let stated = |group| -> Vec<_> {
        let columns = file.row_group(group).sorting_columns().unwrap().iter();
        columns.map(|column| (column.column_idx, column.descending, column.nulls_first)).collect()
    };
    assert_eq!([stated(0), stated(1)], [[(6, true, false), (0, false, true)]; 2]);
}

#[test]
fn every_page_has_a_crc_unless_that_is_declined() {
    let damaged = |file: &[u8], end: i64| {
        let mut file = file.to_vec();
        file[end as usize - 1] ^= 1;
        read(&cpu(), &Scan::builder().add(&host_file(&file).unwrap(), Split::All).check_crcs(true).build().unwrap())
    };
    for stream in streams() {
        let batch = [one_column(
            &stream,
            Arc::new((0..900).map(|row| (row % 9 > 0).then(|| files::text(row % 40, 3))).collect::<StringArray>()),
        )];
        for (version, codec) in
            [(PageVersion::V1, Some(Codec::Snappy)), (PageVersion::V2, Some(Codec::Lz4)), (PageVersion::V2, None)]
        {
            let file =
                written(&stream, &batch, &WriteOptions::default().page_version(version).codec(codec).page_rows(100));
            let described = metadata(&file);
            let pages = described.page_index().unwrap().offset_index(0, 0).unwrap().page_locations().clone();
            let ends = pages.iter().map(|page| page.offset + i64::from(page.compressed_page_size));
            // The dictionary ends where the first data page starts.
            for end in ends.chain([pages[0].offset]) {
                assert!(damaged(&file, end).unwrap_err().message().ends_with("the page's CRC is wrong"));
            }
            assert_eq!(file_contents(&file), contents(&stream, &batch[0]));
        }
        let bare = WriteOptions::default().codec(None).encoding(Encoding::Plain).crcs(false);
        assert_eq!(damaged(&written(&stream, &[int64s(&stream, 0..100)], &bare), 500).unwrap().num_rows(), 100);
    }
}

#[test]
fn what_cannot_be_written_is_refused_before_the_sink_is_touched() {
    let refusal = |data_type, options: WriteOptions| {
        let memory = Memory::default();
        let error = memory.writer(&cpu(), &Schema::new([Field::new("x", data_type, true)]), &options).unwrap_err();
        assert!(memory.bytes().is_empty());
        error
    };
    let (default, cascaded) = (WriteOptions::default, Codec::Cascaded(Default::default()));
    for (data_type, options, cause) in [
        (DataType::Date, default().column_codec("y", None), "there is no column \"y\""),
        (DataType::Date, default().bloom_filter("y", 0.1), "there is no column \"y\""),
        (DataType::Date, default().bloom_filter("x", 1.0), "between 0 and 1, not 1"),
        (DataType::Date, default().bloom_filter("x", f64::NAN), "between 0 and 1, not NaN"),
        (DataType::Date, default().sorted_by("y", SortOrder::default()), "cannot be sorted by \"y\""),
        (DataType::Date, WriteOptions::like(&host_file(ORDERS).unwrap()).unwrap(), "the original has 7"),
        (DataType::Date, default().row_group_rows(0), "a row group's rows cannot be limited to 0"),
        (DataType::Date, default().page_bytes(1 << 31), "a page's bytes can be at most 1073741824"),
        (DataType::Float32, default().column_codec("x", cascaded), "column \"x\": Cascaded takes integers"),
        (DataType::Date, default().codec(cascaded).column_encoding("x", Encoding::Dictionary), "are plain"),
        (DataType::String, default().column_encoding("x", Encoding::ByteStreamSplit), "cannot have the encoding"),
    ] {
        let error = refusal(data_type, options);
        assert!(error.kind() == ErrorKind::InvalidArgument && error.message().contains(cause), "{error}");
    }
    let deep = (0..50).fold(DataType::Int8, |inner, _| DataType::list(Field::new("element", inner, true)));
    let negative_scale = DataType::Decimal { precision: 5, scale: -1 };
    for data_type in [DataType::Struct([].into()), DataType::FixedBinary(0), negative_scale, deep] {
        assert_eq!(refusal(data_type, default()).kind(), ErrorKind::Unsupported);
    }
}
