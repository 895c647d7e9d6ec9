//! What `WriteOptions::like` keeps of a file.

use arrow_array::types::Int32Type;
use arrow_array::{DictionaryArray, Float64Array, Int32Array, Int64Array, ListArray, StringArray};
use arrow_buffer::OffsetBuffer;
use parquet::arrow::{ArrowWriter, encode_arrow_schema};
use parquet::basic::Compression;
use parquet::column::page::{CompressedPage, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::{ColumnChunkMetaData, SortingColumn};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::geospatial::bounding_box::BoundingBox;
use parquet::geospatial::statistics::GeospatialStatistics;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnDescPtr;
use plinth::{Codec, Encoding, PageVersion};

use super::*;

/// Four columns in row groups of 120, 120 and 60 rows, each of which is sorted by itself.
fn original(options: WriterPropertiesBuilder) -> Vec<u8> {
    let columns: [(_, ArrayRef); _] = [
        ("key", Arc::new((0..300).map(|row| row % 120).collect::<Int64Array>())),
        ("text", Arc::new((0..300).map(|row| Some(files::text(row % 7, 4))).collect::<StringArray>())),
        ("float", Arc::new((0..300).map(f64::from).collect::<Float64Array>())),
        ("few", Arc::new((0..300).map(|row| row % 3).collect::<Int32Array>())),
    ];
    files::write(&RecordBatch::try_from_iter(columns).unwrap(), options.set_max_row_group_row_count(Some(120)))
}

fn last_pages(file: &[u8]) -> Vec<(PageType, Stored)> {
    (0..4).map(|leaf| pages(file, leaf).pop().unwrap()).collect()
}

#[test]
fn what_is_not_changed_stays() {
    use CompressionCodec::*;
    let options = WriterProperties::builder()
        .set_writer_version(WriterVersion::PARQUET_2_0)
        .set_column_compression("key".into(), Compression::ZSTD(Default::default()))
        .set_column_compression("text".into(), Compression::BROTLI(Default::default()))
        .set_column_compression("float".into(), Compression::LZ4)
        .set_dictionary_enabled(false)
        .set_column_dictionary_enabled("text".into(), true)
        .set_column_encoding("float".into(), Stored::BYTE_STREAM_SPLIT)
        .set_column_encoding("few".into(), Stored::PLAIN)
        .set_column_bloom_filter_enabled("text".into(), true);
    let before = original(options);
    let filters = |file: &[u8]| -> Vec<_> {
        metadata(file).row_group(2).columns().iter().map(|chunk| chunk.bloom_filter_offset().is_some()).collect()
    };
    for stream in streams() {
        let after = rewritten(&stream, &before, |options| options);
        assert_eq!(codecs(&after), [ZSTD, BROTLI, LZ4_RAW, UNCOMPRESSED]);
        assert_eq!((last_pages(&after), filters(&after)), (last_pages(&before), vec![false, true, false, false]));
        assert_eq!((group_rows(&after), file_contents(&after)), (vec![120, 120, 60], file_contents(&before)));
        assert_eq!(host_file(&after).unwrap().key_values(), host_file(&before).unwrap().key_values());

        let changed = rewritten(&stream, &before, |options| {
            let options = options.codec(Codec::Gzip).column_codec("key", None).page_version(PageVersion::V1);
            options.encoding(Encoding::DeltaBinaryPacked).row_group_rows(250).key_value("ARROW:schema", "none")
        });
        assert_eq!((codecs(&changed), group_rows(&changed)), (vec![UNCOMPRESSED, GZIP, GZIP, GZIP], vec![250, 50]));
        let encodings = [
            Stored::DELTA_BINARY_PACKED,
            Stored::RLE_DICTIONARY,
            Stored::BYTE_STREAM_SPLIT,
            Stored::DELTA_BINARY_PACKED,
        ];
        assert_eq!(last_pages(&changed), encodings.map(|encoding| (PageType::DATA_PAGE, encoding)));
        assert_eq!(host_file(&changed).unwrap().key_values(), [("ARROW:schema".into(), Some("none".into()))]);
    }
}

#[test]
fn sorted_row_groups_are_cut_but_never_merged() {
    let sorting = vec![SortingColumn { column_idx: 0, descending: false, nulls_first: true }];
    let before = original(WriterProperties::builder().set_sorting_columns(Some(sorting.clone())));
    for stream in streams() {
        for (most, rows) in [(1000, vec![120, 120, 60]), (100, vec![100, 20, 100, 20, 60])] {
            let after = rewritten(&stream, &before, |options| options.row_group_rows(most));
            assert_eq!(group_rows(&after), rows);
            assert!(metadata(&after).row_groups().iter().all(|group| group.sorting_columns() == Some(&sorting)));
        }
    }
}

#[test]
fn bounding_boxes_and_the_names_of_elements_stay() {
    let schema = "message schema { optional group shapes (LIST) { repeated group list { optional binary item; } } }";
    let (stored, mut bytes) = (Arc::new(parse_message_type(schema).unwrap()), Vec::new());
    let mut file = SerializedFileWriter::new(&mut bytes, stored, Arc::default()).unwrap();
    let boxed = GeospatialStatistics::new(Some(BoundingBox::new(1.0, 2.0, 3.0, 4.0)), Some(vec![1]));
    for _ in 0..2 {
        let (pages, chunk) = chunk_of(&file.schema_descr().column(0), &["a"], &[Some(0); 3]);
        let mut group = file.next_row_group().unwrap();
        let chunk = chunk.into_builder().set_geo_statistics(boxed.clone().into()).build().unwrap();
        group.append_column(&Bytes::from(pages), closed(chunk)).unwrap();
        group.close().unwrap();
    }
    file.close().unwrap();
    let after = metadata(&rewritten(&cpu(), &bytes, |options| options.row_group_rows(2)));
    let boxes: Vec<_> = after.row_groups().iter().map(|group| group.column(0).geo_statistics()).collect();
    assert_eq!(boxes, [Some(&boxed), None, Some(&boxed)]);
    assert_eq!(after.file_metadata().schema(), metadata(&bytes).file_metadata().schema());
}

fn closed(metadata: ColumnChunkMetaData) -> ColumnCloseResult {
    let rows_written = metadata.num_values() as u64;
    ColumnCloseResult {
        bytes_written: 0,
        rows_written,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}

/// A file whose row groups have these dictionaries and indices, as a flat column and as the elements of lists.
///
/// The parquet crate would drop and reorder the entries, so the pages are made by hand.
fn categorical(groups: &[(&[&str], &[Option<usize>])]) -> Vec<u8> {
    let table = |values: ArrayRef| {
        let element = Arc::new(arrow_schema::Field::new("element", values.data_type().clone(), true));
        let lists = ListArray::new(element, OffsetBuffer::from_lengths(vec![1; values.len()]), values.clone(), None);
        RecordBatch::try_from_iter_with_nullable([("flat", values, true), ("nested", Arc::new(lists), true)]).unwrap()
    };
    let schema = table(Arc::new(DictionaryArray::<Int32Type>::from_iter([""]))).schema();
    let empty = ArrowWriter::try_new(Vec::new(), schema.clone(), None).unwrap().into_inner().unwrap();
    let stored = metadata(&empty).file_metadata().schema_descr_ptr();
    let hint = parquet::file::metadata::KeyValue::new("ARROW:schema".into(), encode_arrow_schema(&schema));
    let options = WriterProperties::builder().set_key_value_metadata(Some(vec![hint])).build();
    let mut file = SerializedFileWriter::new(Vec::new(), stored.root_schema_ptr(), options.into()).unwrap();
    for (entries, indices) in groups {
        let mut group = file.next_row_group().unwrap();
        for leaf in stored.columns() {
            let (bytes, chunk) = chunk_of(leaf, entries, indices);
            group.append_column(&Bytes::from(bytes), closed(chunk)).unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// A dictionary page and a data page, in which each level and each index is a run of its own.
fn chunk_of(leaf: &ColumnDescPtr, entries: &[&str], indices: &[Option<usize>]) -> (Vec<u8>, ColumnChunkMetaData) {
    let runs = |numbers: Vec<u8>| numbers.into_iter().flat_map(|number| [2, number]).collect::<Vec<_>>();
    let prefixed = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let repetitions = (leaf.max_rep_level() > 0).then(|| prefixed(&runs(vec![0; indices.len()])));
    let definitions =
        runs(indices.iter().map(|index| leaf.max_def_level() as u8 - u8::from(index.is_none())).collect());
    let values = runs(indices.iter().flatten().map(|&index| index as u8).collect());
    let dictionary: Vec<_> = entries.iter().flat_map(|entry| prefixed(entry.as_bytes())).collect();
    let pages = [
        Page::DictionaryPage {
            buf: dictionary.into(),
            num_values: entries.len() as u32,
            encoding: Stored::PLAIN,
            is_sorted: false,
        },
        Page::DataPage {
            buf: [repetitions.unwrap_or_default(), prefixed(&definitions), vec![8], values].concat().into(),
            num_values: indices.len() as u32,
            encoding: Stored::RLE_DICTIONARY,
            def_level_encoding: Stored::RLE,
            rep_level_encoding: Stored::RLE,
            statistics: None,
        },
    ];
    let mut bytes = TrackedWrite::new(Vec::new());
    let [_, data] = pages.map(|page| {
        let len = page.buffer().len();
        SerializedPageWriter::new(&mut bytes).write_page(CompressedPage::new(page, len)).unwrap().offset as i64
    });
    let chunk = ColumnChunkMetaData::builder(leaf.clone())
        .set_encodings(vec![Stored::PLAIN, Stored::RLE_DICTIONARY])
        .set_num_values(indices.len() as i64)
        .set_total_compressed_size(bytes.bytes_written() as i64)
        .set_dictionary_page_offset(Some(0))
        .set_data_page_offset(data);
    (bytes.into_inner().unwrap(), chunk.build().unwrap())
}

/// The entries of each row group's dictionary, with a space after each.
fn dictionaries(file: &[u8], leaf: usize) -> Vec<String> {
    let entries = |group| {
        let page = pages_of(file, group, leaf).remove(0);
        assert!(page.is_dictionary_page());
        let (mut plain, mut text) = (&page.buffer()[..], String::new());
        while let Some(len) = plain.split_off(..4) {
            text += &format!("{} ", str::from_utf8(plain.split_off(..usize::from(len[0])).unwrap()).unwrap());
        }
        text
    };
    (0..group_rows(file).len()).map(entries).collect()
}

#[test]
fn categories_keep_their_order_and_the_unused_ones() {
    let before = categorical(&[
        (&["low", "unused", "mid", "high"], &[Some(3), None, Some(0), Some(2), Some(3)]),
        (&["z", "low"], &[None, None]),
        (&["b", "a", ""], &[Some(2), Some(1)]),
    ]);
    for stream in streams() {
        for (most_rows, expected) in [
            (None, vec!["low unused mid high ", "z low ", "b a  "]),
            (Some(4), vec!["low unused mid high ", "low unused mid high z b a  ", "b a  "]),
        ] {
            let after = rewritten(&stream, &before, |options| {
                most_rows.into_iter().fold(options.dictionary_bytes(1), WriteOptions::row_group_rows)
            });
            assert_eq!([dictionaries(&after, 0), dictionaries(&after, 1)], [expected.clone(), expected]);
            assert_eq!(file_contents(&after), file_contents(&before));
        }
        let plain = rewritten(&stream, &before, |options| options.encoding(Encoding::Plain));
        assert_eq!(pages(&plain, 0), [(PageType::DATA_PAGE, Stored::PLAIN)]);
    }
}
