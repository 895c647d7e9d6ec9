//! The deepest schemas and expressions, on a stack that is smaller than a JVM thread's.

use std::mem::{forget, transmute};
use std::thread;

use arrow_schema::ffi::FFI_ArrowSchema;
use plinth::{
    ArrowSchema, Batch, Column, DataType, ErrorKind, ExportOptions, Expr, ParquetFile, Scan, Sink, Source, Split,
    Stream, WriteOptions, col, lit,
};

use super::alone;
use crate::files::{small_table, snappy, write};
use crate::nested::file_of;
use crate::support::*;

/// A JVM gives a thread 1 MiB, and its own frames come first. It never gets the far larger frames of a debug build.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 16 << 20 } else { 768 << 10 };

fn on_small_stack(name: &str, body: impl Fn(&Stream) + Sync) {
    alone(name, || {
        thread::scope(|scope| {
            let each = || streams().for_each(|stream| body(&stream));
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, each).unwrap();
        });
    });
}

/// Two rows under 99 groups: one that has a value, and one that has nothing.
fn deepest_file(repetition: &str) -> ParquetFile {
    let fields = format!("{}{repetition} int32 x; {}", format!("{repetition} group g {{ ").repeat(99), "} ".repeat(99));
    file_of(&fields, 2, &[&[(0, 100), (0, 0)]])
}

fn only_batch(stream: &Stream, file: &ParquetFile) -> Batch {
    stream.read(&whole(file)).next_batch().unwrap().unwrap()
}

/// The batch after a trip through Arrow's C interface.
fn exchanged(stream: &Stream, batch: &Batch) -> Batch {
    let (schema, mut array) = stream.export(batch, &ExportOptions::default()).unwrap();
    // SAFETY: Plinth made both, for one batch.
    Batch::from_struct(&unsafe { stream.import(&schema, &mut array) }.unwrap()).unwrap()
}

#[test]
fn the_deepest_schemas_are_read_exchanged_and_written() {
    on_small_stack("limits::depth::the_deepest_schemas_are_read_exchanged_and_written", |stream| {
        let [structs, lists] = ["optional", "repeated"].map(|repetition| {
            let batch = only_batch(stream, &deepest_file(repetition));
            let copy = exchanged(stream, &batch);
            assert_eq!((copy.rows(), copy.schema()), (2, batch.schema()));
            copy
        });
        let (folder, options) = (tempfile::tempdir().unwrap(), WriteOptions::default());
        let path = folder.path().join("deep.parquet");
        // A list is written as two groups, so these would be past the limit.
        assert_eq!(kind_of(stream.write(Sink::path(&path), lists.schema(), &options)), ErrorKind::Unsupported);
        let mut writer = stream.write(Sink::path(&path), structs.schema(), &options).unwrap();
        writer.write(&structs).and_then(|()| writer.commit()).unwrap();
        let written = only_batch(stream, &ParquetFile::open(Source::path(&path).unwrap()).unwrap());
        assert_eq!((written.rows(), written.schema()), (2, structs.schema()));
    });
}

#[test]
fn the_deepest_column_is_gathered_and_exchanged() {
    on_small_stack("limits::depth::the_deepest_column_is_gathered_and_exchanged", |stream| {
        let indices = column(stream, DataType::Int32, &[1_i32, 0], None);
        // Its batch is one more struct.
        let deep = (0..199).try_fold(indices.clone(), |inner, _| Column::structs(2, [("inner", inner)], None)).unwrap();
        let batch = Batch::from_columns([("deep", stream.gather(&deep, &indices).unwrap())]).unwrap();
        let copy = exchanged(stream, &batch);
        let innermost = (0..199).fold(&copy.columns()[0], |outer, _| &outer.children()[0]);
        assert_eq!(stream.to_vec(innermost.values().unwrap()).unwrap(), [0, 0, 0, 0, 1, 0, 0, 0]);
    });
}

#[test]
fn an_arrow_schema_of_any_depth_is_refused() {
    on_small_stack("limits::depth::an_arrow_schema_of_any_depth_is_refused", |stream| {
        let wrappers: [fn(_) -> _; 2] = [
            |inner| FFI_ArrowSchema::try_new("+s", vec![inner], None),
            |inner| FFI_ArrowSchema::try_new("i", Vec::new(), Some(inner)),
        ];
        let batch = only_batch(stream, &host_file(&write(&small_table(1), snappy())).unwrap());
        for wrap in wrappers {
            let leaf = FFI_ArrowSchema::try_new("i", Vec::new(), None).unwrap();
            let deep = (0..50_000).try_fold(leaf, |inner, _| wrap(inner)).unwrap();
            let mut array = stream.export(&batch, &ExportOptions::default()).unwrap().1;
            // SAFETY: the two types are one C struct.
            let deep = unsafe { transmute::<FFI_ArrowSchema, ArrowSchema>(deep) };
            // SAFETY: the schema is refused before the array is looked at.
            let outcome = unsafe { stream.import(&deep, &mut array) };
            // Its own release would recurse.
            forget(deep);
            assert_eq!(
                outcome.unwrap_err().to_string(),
                "invalid argument: a type cannot be nested more than 200 deep"
            );
        }
    });
}

#[test]
fn the_deepest_expression_filters_and_a_deeper_one_is_refused() {
    on_small_stack("limits::depth::the_deepest_expression_filters_and_a_deeper_one_is_refused", |stream| {
        let file = host_file(&write(&small_table(3), snappy())).unwrap();
        let rows_where = |condition: Expr| {
            let scan = Scan::builder().add(&file, Split::All).filter(condition).build()?;
            read(stream, &scan).map(|rows| rows.num_rows())
        };
        let sum = |terms| (0..terms).fold(col("number"), |sum, _| sum + lit(1)).gt(lit(terms));
        assert_eq!(rows_where(sum(9990)).unwrap(), 2);
        let bracketed = |depth| format!("{}number > 0{}", "(".repeat(depth), ")".repeat(depth)).parse::<Expr>();
        assert_eq!(bracketed(9990).and_then(rows_where).unwrap(), 2);
        for deeper in [Ok(sum(10_000)), Ok(sum(100_000)), bracketed(100_000)] {
            assert!(deeper.and_then(rows_where).unwrap_err().message().contains("at most 10000 levels deep"));
        }
    });
}
