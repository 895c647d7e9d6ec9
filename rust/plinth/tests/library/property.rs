//! Everything at once: seeded files of drifting schemas and any writer's options, read in any parts under any limits,
//! as another schema and through a filter. Each device must give what was written.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StructArray};
use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use arrow_select::concat::concat_batches;
use arrow_select::filter::filter_record_batch;
use parquet::file::properties::EnabledStatistics::{Chunk, Page};
use plinth::{BatchReader, ErrorKind, Expr, Match, ParquetFile, Result, Scan, ScanBuilder, Source, Split, Stream};
use rand::prelude::*;

use crate::files::{random_encodings, random_options, snappy, write};
use crate::shapes::*;
use crate::support::*;

/// A file, what was written to it, and the part to read.
struct Part {
    table: RecordBatch,
    bytes: Vec<u8>,
    split: Split,
    /// The rows of that split, in order.
    ranges: Vec<Range<usize>>,
}

impl Part {
    /// Its first column is `row`, which numbers the rows.
    fn new(rng: &mut StdRng, fields: &Fields) -> Self {
        let rows = *[1, 70, 400, 1100].choose(rng).unwrap();
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..rows as i64));
        let mut columns = vec![(with_id(Field::new("row", DataType::Int64, false), 0), numbers)];
        columns.extend(fields.iter().map(|field| (field.clone(), random_column(rng, field, rows))));
        let table = RecordBatch::from(StructArray::from(columns));
        let group_rows = *[150, 900].choose(rng).unwrap();
        let options = if rng.random() { random_options(rng) } else { random_encodings(rng, &table) };
        let options =
            options.set_offset_index_disabled(rng.random()).set_statistics_enabled(*[Page, Chunk].choose(rng).unwrap());
        let bytes = write(&table, options.set_max_row_group_row_count(Some(group_rows)));
        let group = |index: usize| index * group_rows..rows.min((index + 1) * group_rows);
        let (start, last) = (rng.random_range(0..rows), (rows - 1) / group_rows);
        let end = rng.random_range(start..=rows);
        let (split, ranges) = match rng.random_range(0..5) {
            0 | 1 => (Split::Rows(start as u64..end as u64), std::iter::once(start..end).collect()),
            2 => (Split::RowGroups(vec![last, 0]), vec![group(last), group(0)]),
            3 => (Split::Bytes(host_file(&bytes).unwrap().row_groups()[last].start..u64::MAX), vec![group(last)]),
            _ => (Split::All, (0..=last).map(group).collect()),
        };
        Self { table, bytes, split, ranges }
    }

    fn open(&self, rng: &mut StdRng, stream: &Stream) -> Result<ParquetFile> {
        // A footer that does not parse fails here, whatever the source.
        let on_host = host_file(&self.bytes)?;
        match rng.random_range(0..3) {
            0 => ParquetFile::open(Source::device(buffer_at(stream, rng.random_range(0..16), &self.bytes))),
            1 => Ok(custom_file(self.bytes.clone(), |_| Ok(()))),
            _ => Ok(on_host),
        }
    }

    /// Changes a few bytes. The last third holds the indexes and the footer of a small file, so it gets more of them.
    fn damage(&mut self, rng: &mut StdRng) {
        for _ in 0..*[1, 2, 8].choose(rng).unwrap() {
            let start = if rng.random() { 0 } else { self.bytes.len() * 2 / 3 };
            let byte = *[0, 0x7f, 0x80, 0xff, rng.random()].choose(rng).unwrap();
            *self.bytes[start..].choose_mut(rng).unwrap() = byte;
        }
    }

    fn expected(&self, wanted: &Fields, passes: Passes) -> Vec<RecordBatch> {
        let table = conformed(&StructArray::from(self.table.clone()), &DataType::Struct(wanted.clone()));
        let table = RecordBatch::from(table.as_struct());
        let passing = |rows: &Range<usize>| {
            let mask = BooleanArray::from(rows.clone().map(passes).collect::<Vec<_>>());
            filter_record_batch(&table.slice(rows.start, rows.len()), &mask).unwrap()
        };
        self.ranges.iter().map(passing).collect()
    }
}

/// Whether the row of this number passes a filter.
type Passes = fn(usize) -> bool;

const FILTERS: [(&str, Passes); 5] = [
    ("true", |_| true),
    ("`row` >= 0", |_| true),
    ("`row` between 140 and 310", |row| (140..=310).contains(&row)),
    ("`row` in (0, 33, 34, 399, 899, 900, 1099)", |row| [0, 33, 34, 399, 899, 900, 1099].contains(&row)),
    ("`row` * 3 < 100 or `row` - 1000 > 0", |row| !(34..=1000).contains(&row)),
];

/// The field as a later version of its table has it: nullable, perhaps wider, and named as `matching` allows.
fn evolved(rng: &mut StdRng, field: Field, matching: Match) -> Field {
    let wider = match *field.data_type() {
        _ if rng.random() => field.data_type().clone(),
        DataType::Int8 => DataType::Float64,
        DataType::UInt16 | DataType::Int32 | DataType::Null => DataType::Int64,
        DataType::UInt64 => DataType::Decimal128(22, 1),
        DataType::Date32 => DataType::Timestamp(TimeUnit::Microsecond, None),
        DataType::Decimal128(precision, scale) => DataType::Decimal128(precision + 9, scale + 3),
        DataType::Decimal256(precision, scale) => DataType::Decimal256(precision + 9, scale + 3),
        DataType::Utf8 | DataType::FixedSizeBinary(_) => DataType::Binary,
        _ => field.data_type().clone(),
    };
    let name = match matching {
        _ if !field.name().starts_with('f') => field.name().clone(),
        Match::NameIgnoringCase => field.name().to_uppercase(),
        Match::FieldId => format!("new {}", field.name()),
        _ => field.name().clone(),
    };
    field.with_name(name).with_data_type(wider).with_nullable(true)
}

/// The same fields in Plinth's terms.
fn as_plinth(fields: &Fields) -> plinth::Schema {
    let empty = RecordBatch::new_empty(Schema::new(fields.clone()).into());
    host_file(&write(&empty, snappy())).unwrap().schema().clone()
}

struct Case {
    seed: u64,
    parts: Vec<Part>,
    /// With no files yet.
    scan: ScanBuilder,
    batch_bytes: u64,
    working_bytes: u64,
    expected: RecordBatch,
}

impl Case {
    fn new(seed: u64) -> Self {
        let (rng, ids) = (&mut StdRng::seed_from_u64(seed), &mut (1..));
        let history: Fields = (0..4).map(|depth| random_field(rng, depth, ids)).collect();
        let versions = [(); 2].map(|()| some_of(rng, &history, &|_, field| field));
        let part = |rng: &mut StdRng| {
            let fields = versions.choose(rng).unwrap();
            Part::new(rng, fields)
        };
        let parts: Vec<_> = (0..rng.random_range(1..=3)).map(|_| part(rng)).collect();
        let matching = *[Match::Name, Match::NameIgnoringCase, Match::FieldId].choose(rng).unwrap();
        let wanted = some_of(rng, &history, &|rng, field| evolved(rng, field, matching));
        let (filter, passes) = *FILTERS.choose(rng).unwrap();
        let batch_bytes = *[8_000, 50_000, 1 << 30].choose(rng).unwrap();
        let working_bytes = *[500_000, 1 << 30].choose(rng).unwrap();
        let scan = Scan::builder().schema(&as_plinth(&wanted), matching).batch_bytes(batch_bytes);
        let scan = if filter == "true" { scan } else { scan.filter(filter.parse::<Expr>().unwrap()) };
        let expected: Vec<_> = parts.iter().flat_map(|part| part.expected(&wanted, passes)).collect();
        let expected = concat_batches(&expected[0].schema(), &expected).unwrap();
        Self { seed, parts, scan: scan.working_bytes(working_bytes), batch_bytes, working_bytes, expected }
    }

    fn read(&self, stream: &Stream) -> Result<BatchReader> {
        let rng = &mut StdRng::seed_from_u64(self.seed);
        let add = |scan: ScanBuilder, part: &Part| Ok(scan.add(&part.open(rng, stream)?, part.split.clone()));
        Ok(stream.read(&self.parts.iter().try_fold(self.scan.clone(), add)?.build()?))
    }

    fn check(&self, stream: &Stream) {
        let (mut reader, context) = (self.read(stream).unwrap(), format!("seed {} on {stream:?}", self.seed));
        let mut done = 0;
        while let Some(batch) = reader.next_batch().unwrap_or_else(|error| panic!("{context}: {error}")) {
            let rows = batch.rows() as usize;
            assert!(rows == 1 || batch.bytes() <= self.batch_bytes, "{context}: a batch of {} bytes", batch.bytes());
            assert!(rows > 0 && done + rows <= self.expected.num_rows(), "{context}: {rows} rows after {done}");
            assert_same(&to_host(stream, &batch).unwrap(), &self.expected.slice(done, rows), &context);
            done += rows;
        }
        assert_eq!(done, self.expected.num_rows(), "{context}");
        assert!(reader.metrics().peak_bytes <= self.working_bytes, "{context}");
    }
}

/// `PLINTH_TEST_SEEDS=A..B` tries other seeds.
fn cases() -> impl Iterator<Item = Case> {
    let given = std::env::var("PLINTH_TEST_SEEDS").ok();
    let usual = 0..if is_full_run() { 500 } else { 40 };
    let ends = given.as_ref().and_then(|text| text.split_once(".."));
    thinned(ends.map_or(usual, |(a, b)| a.parse().unwrap()..b.parse().unwrap())).into_iter().map(Case::new)
}

#[test]
fn any_scan_of_any_files_gives_what_was_written() {
    for case in cases() {
        for stream in streams() {
            case.check(&stream);
            assert_eq!(live_bytes(&stream), 0, "seed {}", case.seed);
        }
    }
}

#[test]
fn any_scan_of_damaged_files_gives_rows_or_a_refusal() {
    for mut case in cases() {
        let rng = &mut StdRng::seed_from_u64(case.seed);
        case.parts[0].damage(rng);
        for stream in streams() {
            // A damaged count of rows may be vast, and with no column to read nothing refutes it.
            let first_batches = |mut reader: BatchReader| (0..20).try_for_each(|_| reader.next_batch().map(drop));
            if let Err(error) = case.read(&stream).and_then(first_batches) {
                assert!(!matches!(error.kind(), ErrorKind::Internal | ErrorKind::DeviceLost), "{}: {error}", case.seed);
            }
            assert_eq!(live_bytes(&stream), 0, "seed {}", case.seed);
        }
    }
}
