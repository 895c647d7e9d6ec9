//! Reading lists, maps and structs.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StructArray, UInt32Array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use parquet::schema::types::{ColumnDescriptor, Type};
use plinth::{Offsets, ParquetFile, Scan, Split};
use rand::prelude::*;

use crate::files::{every_type, random_options, write};
use crate::levels::*;
use crate::shapes::conformed;
use crate::support::*;

/// A field in any of the forms that writers have given structs, lists and maps.
fn random_field(rng: &mut StdRng, name: &str, depth: u32, may_repeat: bool) -> String {
    let own = *["required", "optional", "optional"].choose(rng).unwrap();
    let bare = if may_repeat && rng.random_bool(0.2) { "repeated" } else { own };
    let leaf = *["int32", "int64", "binary", "boolean"].choose(rng).unwrap();
    let form = if depth == 0 { 0 } else { rng.random_range(0..9) };
    let mut inner = |name, may_repeat| random_field(rng, name, depth - 1, may_repeat);
    let (annotation, entries) = match form {
        0 => return format!("{bare} {leaf} {name};"),
        1 => return format!("{bare} group {name} {{ {} }}", inner("a", true)),
        2 => {
            return format!("{bare} group {name} {{ {} {} {} }}", inner("a", true), inner("b", true), inner("c", true));
        }
        3 => ("LIST", format!("{leaf} element;")),
        4 => ("LIST", format!("group array {{ {} }}", inner("a", true))),
        5 => ("LIST", format!("group pair {{ {} {} }}", inner("a", true), inner("b", true))),
        6 => ("MAP", format!("group key_value {{ required {leaf} key; {} }}", inner("value", false))),
        _ => ("LIST", format!("group list {{ {} }}", inner("element", true))),
    };
    format!("{own} group {name} ({annotation}) {{ repeated {entries} }}")
}

pub fn random_file(rng: &mut StdRng, schema: &Type, rows: usize, nulls: f64, longest: usize) -> ParquetFile {
    let mut shredder = Shredder { rng, nulls, longest, leaves: Vec::new() };
    shredder.add_rows(schema, rows);
    let leaves = shredder.leaves;
    host_file(&file(schema, rows, |index, leaf| random_pages(rng, leaf, &leaves[index]))).unwrap()
}

/// Checks that each device gives, for these ranges in one scan, what the CPU finds there in the whole file.
fn assert_ranges_read(file: &ParquetFile, ranges: &[Range<usize>], context: &str) {
    let all = read(&cpu(), &whole(file)).unwrap();
    let slices: Vec<_> = ranges.iter().map(|rows| all.slice(rows.start, rows.len())).collect();
    let wanted = arrow_select::concat::concat_batches(&all.schema(), &slices).unwrap();
    let add = |scan: plinth::ScanBuilder, rows: &Range<usize>| {
        scan.add(file, Split::Rows(rows.start as u64..rows.end as u64))
    };
    let scan = ranges.iter().fold(Scan::builder(), add).build().unwrap();
    for stream in streams() {
        assert_same(&read(&stream, &scan).unwrap_or_else(|error| panic!("{context}: {error}")), &wanted, context);
        assert_eq!(live_bytes(&stream), 0);
    }
}

fn random_range(rng: &mut StdRng, rows: usize) -> Range<usize> {
    let start = rng.random_range(0..rows);
    start..rng.random_range(start + 1..=rows)
}

/// A file with one page for each leaf.
pub fn file_of(fields: &str, rows: usize, leaves: &[&[Entry]]) -> ParquetFile {
    let rng = &mut StdRng::seed_from_u64(0);
    let page = |index: usize, leaf: &ColumnDescriptor| vec![RawPage::new(rng, leaf, Form::V1, leaves[index])];
    host_file(&file(&schema(fields), rows, page)).unwrap()
}

#[test]
fn any_rows_of_any_schema_read_from_pages_that_are_cut_anywhere() {
    for seed in thinned(0..60) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let fields = [random_field(rng, "x", 1 + seed as u32 % 4, true), random_field(rng, "y", 0, true)].concat();
        let (rows, longest) = *[(1, 3), (40, 150), (700, 4), (2100, 1)].choose(rng).unwrap();
        let nulls = *[0.0, 0.02, 0.3, 0.3, 0.95, 1.0].choose(rng).unwrap();
        let file = random_file(rng, &schema(&fields), rows, nulls, longest);
        let first = if rng.random() { 0..rows } else { random_range(rng, rows) };
        assert_ranges_read(&file, &[first, random_range(rng, rows)], &format!("seed {seed}: {fields}"));
    }
}

/// The path to one of the fields under `field`.
fn random_path(rng: &mut StdRng, field: &plinth::Field) -> String {
    let inside = match field.data_type() {
        plinth::DataType::Map(entry) => &entry.data_type().children()[1..],
        other => other.children(),
    };
    inside.choose(rng).map_or(field.name().into(), |child| format!("{}.{}", field.name(), random_path(rng, child)))
}

#[test]
fn any_fields_of_any_schema_are_as_they_are_in_the_whole() {
    for seed in thinned(0..60) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let fields = random_field(rng, "x", 2 + seed as u32 % 3, true);
        let file = random_file(rng, &schema(&fields), 50, 0.2, 3);
        let paths = [(); 2].map(|()| random_path(rng, &file.schema().fields()[0]));
        let scan = Scan::builder().add(&file, Split::All).columns(&paths).build().unwrap();
        let all = read(&cpu(), &whole(&file)).unwrap();
        for stream in streams() {
            let found = read(&stream, &scan).unwrap()["x"].clone();
            assert!(*found == *conformed(&all["x"], found.data_type()), "{paths:?} of {fields}");
        }
    }
}

#[test]
fn every_type_reads_inside_lists_of_structs_however_it_is_written() {
    for seed in 0..6 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let lengths: Vec<_> = (0..300).map(|_| rng.random_range(0..5)).collect();
        let elements = lengths.iter().sum();
        let (fields, columns, _) = StructArray::from(every_type(rng, elements)).into_parts();
        let records = StructArray::new(fields, columns, Some((0..elements).map(|_| rng.random_bool(0.9)).collect()));
        let element = Field::new("element", records.data_type().clone(), true);
        let valid: NullBuffer = lengths.iter().map(|&length| length > 0 || rng.random()).collect();
        let lists = ListArray::new(element.into(), OffsetBuffer::from_lengths(lengths), Arc::new(records), Some(valid));
        let table = RecordBatch::try_from_iter([("lists", Arc::new(lists) as ArrayRef)]).unwrap();
        let file = host_file(&write(&table, random_options(rng))).unwrap();
        assert_same(&read(&cpu(), &whole(&file)).unwrap(), &table, &format!("seed {seed}"));
        assert_ranges_read(&file, &[random_range(rng, 300)], &format!("seed {seed}"));
    }
}

#[test]
fn the_levels_of_a_long_page_are_shared_among_warps() {
    const ROWS: usize = 70_000;
    let schema = schema("optional boolean flat; repeated group x { optional boolean a; }");
    for (seed, nulls) in (0..).zip([0.05, 0.5, 0.1, 0.9]) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let mut shredder = Shredder { rng, nulls, longest: 2, leaves: Vec::new() };
        shredder.add_rows(&schema, ROWS);
        let (leaves, form) = (shredder.leaves, if seed % 2 == 0 { Form::V1 } else { Form::V2 });
        let page = |index: usize, leaf: &ColumnDescriptor| vec![RawPage::new(rng, leaf, form, &leaves[index])];
        assert_ranges_read(&host_file(&file(&schema, ROWS, page)).unwrap(), &[3..ROWS, 0..1], &format!("seed {seed}"));
    }
}

#[test]
fn packed_levels_that_look_like_runs_mislead_no_warp() {
    // Each packed run is all of bytes that read as short runs of 1.
    let run = [&[3, 1, 2, 1, 0xff, 0x07][..], &[2, 1].repeat(255), &[2]].concat();
    let (definitions, entries) = (run.repeat(40), 40 * (8 + 1 + 511 * 8));
    let page = || RawPage {
        form: Form::V1,
        entries,
        repetitions: vec![],
        definitions: definitions.clone(),
        values: vec![0x6c; entries / 8],
    };
    let file = host_file(&file(&schema("optional boolean flat;"), entries, |_, _| vec![page()])).unwrap();
    assert_ranges_read(&file, &[1..entries, 0..1], "");
}

#[test]
fn levels_of_every_width_read() {
    for depth in [2, 7, 12, 20, 40, 70] {
        let wrap =
            |inner, level| format!("{} group g {{ {inner} }}", if level % 9 == 0 { "repeated" } else { "optional" });
        let fields = (0..depth).fold("optional int32 leaf;".to_owned(), wrap);
        let file = random_file(&mut StdRng::seed_from_u64(depth), &schema(&fields), 60, 0.5 / depth as f64, 2);
        assert_ranges_read(&file, &[0..60, 17..31], &format!("depth {depth}"));
    }
}

#[test]
fn a_row_that_spans_pages_is_whole_wherever_a_range_starts_or_ends() {
    let row = |row| (0..if row == 200 { 4000 } else { 1 + row % 4 }).map(|element| (u8::from(element > 0), 1));
    let (entries, rng) = ((0..400).flat_map(row).collect::<Vec<_>>(), &mut StdRng::seed_from_u64(0));
    let pages =
        |_, leaf: &ColumnDescriptor| entries.chunks(700).map(|page| RawPage::new(rng, leaf, Form::V1, page)).collect();
    let file = host_file(&file(&schema("repeated int32 x;"), 400, pages)).unwrap();
    assert_eq!(read(&cpu(), &whole(&file)).unwrap().column(0).as_list::<i32>().value_length(200), 4000);
    assert_ranges_read(&file, &[200..201, 199..200, 201..202, 0..201, 200..400, 399..400], "");
}

/// A file whose first column counts its rows, and whose other leaves are as for [`indexed_file`].
fn numbered_file(
    fields: &str,
    rows: usize,
    page_rows: Option<&[usize]>,
    mut pages: impl FnMut(usize, &ColumnDescriptor) -> Vec<RawPage>,
) -> ParquetFile {
    let values = || (0..rows as i32).flat_map(i32::to_le_bytes).collect();
    let numbers =
        || RawPage { form: Form::V1, entries: rows, repetitions: vec![], definitions: vec![], values: values() };
    let all = |index: usize, leaf: &ColumnDescriptor| if index == 0 { vec![numbers()] } else { pages(index - 1, leaf) };
    host_file(&indexed_file(&schema(&format!("required int32 row; {fields}")), rows, page_rows, all)).unwrap()
}

/// How many rows start in each page.
fn row_starts(entries: &[Entry], page_entries: usize) -> Vec<usize> {
    entries.chunks(page_entries).map(|page| page.iter().filter(|entry| entry.0 == 0).count()).collect()
}

/// Checks a filter that passes only these rows, so that the other columns are decoded in a range around each.
fn assert_rows_read(file: &ParquetFile, rows: &[u32], batch_bytes: u64, context: &str) {
    let all = read(&cpu(), &whole(file)).unwrap();
    let wanted = arrow_select::take::take_record_batch(&all, &UInt32Array::from(rows.to_vec())).unwrap();
    let condition = rows.iter().map(|row| format!("row = {row}")).collect::<Vec<_>>().join(" or ");
    let scan = Scan::builder().add(file, Split::All).filter(condition.parse().unwrap());
    let scan = scan.batch_bytes(batch_bytes).build().unwrap();
    for stream in streams() {
        let mut reader = stream.read(&scan);
        assert_same(&to_host(&stream, &reader.next_batch().unwrap().unwrap()).unwrap(), &wanted, context);
        assert!(reader.metrics().rows_skipped_in_second_step > 3000, "{context}");
    }
}

#[test]
fn a_chunk_serves_several_ranges_of_rows() {
    const ROWS: usize = 6000;
    for seed in thinned(0..6) {
        let rng = &mut StdRng::seed_from_u64(seed);
        let fields = format!("optional binary flat; {}", random_field(rng, "x", 2, true));
        let mut shredder = Shredder { rng, nulls: 0.3, longest: 2, leaves: Vec::new() };
        shredder.add_rows(&schema(&fields), ROWS);
        let leaves = shredder.leaves;
        let file = numbered_file(&fields, ROWS, None, |index, leaf| match seed % 2 {
            0 => random_pages(rng, leaf, &leaves[index]),
            _ => vec![RawPage::new(rng, leaf, Form::V1, &leaves[index])],
        });
        let rows = [0, 1400, 2800, 4200, 5800].map(|row| row + rng.random_range(0..200));
        assert_rows_read(&file, &rows, 1 << 30, &format!("seed {seed}: {fields}"));
    }
}

#[test]
fn a_row_takes_nothing_from_the_next_page_that_is_fetched() {
    // Row 63 ends a page, and the page with the first rows wanted around 4130 begins in the middle of another.
    let (entries, rng) = ([(0, 1), (1, 1), (1, 1)].repeat(10_000), &mut StdRng::seed_from_u64(0));
    for index in [None, Some(&row_starts(&entries, 64)[..])] {
        let file = numbered_file("repeated int32 x;", 10_000, index, |_, leaf| {
            entries.chunks(64).map(|page| RawPage::new(rng, leaf, Form::V1, page)).collect()
        });
        assert_rows_read(&file, &[63, 4130], 150_000, "");
        assert_rows_read(&file, &[21, 1301, 2602, 4130, 9999], 1 << 30, "");
    }
}

/// The format forbids it, but some writers have done it.
#[test]
fn a_row_may_span_the_pages_of_an_offset_index() {
    let rng = &mut StdRng::seed_from_u64(0);
    let row = |length: usize| (0..length).map(|entry| (u8::from(entry > 0), 1));
    let entries: Vec<_> = [3, 2, 3, 13, 1, 2, 5, 1, 1, 1, 6, 2, 3].into_iter().flat_map(row).collect();
    let pages = |_, leaf: &_| entries.chunks(4).map(|page| RawPage::new(rng, leaf, Form::V1, page)).collect();
    let file =
        host_file(&indexed_file(&schema("repeated int32 x;"), 13, Some(&row_starts(&entries, 4)), pages)).unwrap();
    let ranges: Vec<_> = (0..13).flat_map(|start| (start + 1..=13).map(move |end| start..end)).collect();
    assert_ranges_read(&file, &ranges, "");
}

#[test]
fn bit_packed_levels_start_at_the_highest_bit() {
    // The format's own example: the levels 0 to 7, in three bits each.
    let fields = (0..6).fold("optional int32 leaf;".to_owned(), |inner, _| format!("optional group g {{ {inner} }}"));
    let page = |form, definitions: &[u8]| {
        let page =
            || RawPage { form, entries: 8, repetitions: vec![], definitions: definitions.into(), values: vec![9; 4] };
        host_file(&file(&schema(&fields), 8, |_, _| vec![page()])).unwrap()
    };
    let (old, new) = (page(Form::BitPacked, &[0x05, 0x39, 0x77]), page(Form::V1, &[3, 0x88, 0xc6, 0xfa]));
    let wanted = read(&cpu(), &whole(&new)).unwrap();
    streams().for_each(|stream| assert_same(&read(&stream, &whole(&old)).unwrap(), &wanted, ""));
}

#[test]
fn required_children_of_a_null_struct_are_empty_in_dirty_memory() {
    let entries: Vec<_> = (0..1500).map(|row| (0, u8::from(row % 31 != 0 && !(600..900).contains(&row)))).collect();
    let file = file_of("optional group s { required binary text; repeated int32 none; }", 1500, &[&entries, &entries]);
    for stream in streams() {
        drop(stream.buffer_from(&vec![0xff; 1 << 20]).unwrap());
        let table = read(&stream, &whole(&file)).unwrap();
        let records = table.column(0).as_struct();
        let (text, lists) = (records.column(0).as_binary::<i32>(), records.column(1).as_list::<i32>());
        for (row, entry) in entries.iter().enumerate() {
            assert_eq!(records.is_null(row), entry.1 == 0);
            assert!(entry.1 == 1 || text.value_length(row) == 0);
            assert_eq!(lists.value_length(row), 0);
        }
    }
}

#[test]
fn a_list_of_nulls_needs_only_its_levels() {
    let fields = "optional group x (LIST) { repeated group list { optional int32 element (UNKNOWN); } }";
    assert_ranges_read(&file_of(fields, 3, &[&[(0, 2), (1, 2), (0, 0), (0, 2)]]), &[0..3, 1..3], "");
}

#[test]
fn lists_of_more_than_two_billion_elements_take_wide_offsets() {
    const LENGTH: usize = 1_500_000_000;
    let Some(stream) = large_gpu() else { return };
    let row = |_| RawPage {
        form: Form::V1,
        entries: LENGTH,
        repetitions: [repeated_run(1, 0), repeated_run(LENGTH - 1, 1)].concat(),
        definitions: repeated_run(LENGTH, 1),
        values: Vec::new(),
    };
    let fields = schema("required group x (LIST) { repeated group list { optional boolean element; } }");
    let file = host_file(&file(&fields, 3, |_, _| (0..3).map(row).collect())).unwrap();
    let batch = first_batch(&stream, &whole(&file));
    let Some(Offsets::Wide(offsets)) = batch.columns()[0].offsets() else { panic!("the offsets are narrow") };
    let wanted: Vec<_> = (0..4).flat_map(|row| (row * LENGTH as u64).to_le_bytes()).collect();
    assert_eq!(stream.to_vec(offsets).unwrap(), wanted);
}
