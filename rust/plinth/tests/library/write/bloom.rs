//! Bloom filters, as the parquet crate and Plinth's reader use them.

use arrow_array::{BinaryArray, Int64Array};
use parquet::bloom_filter::Sbbf;
use plinth::{Encoding, col, lit};
use rand::prelude::*;

use super::*;

fn filter_of(file: &[u8], row_group: usize, leaf: usize) -> Option<Sbbf> {
    Sbbf::read_from_column_chunk(metadata(file).row_group(row_group).column(leaf), &Bytes::copy_from_slice(file))
        .unwrap()
}

#[test]
fn a_filter_has_every_value_and_few_others() {
    // Lengths on both sides of each of the hash's steps, which are of 1, 4, 8 and 32 bytes.
    let value = |row: usize| [row.to_le_bytes().repeat(12)[..row % 90].to_vec(), vec![(row / 90) as u8]].concat();
    let values = Arc::new((0..3000).map(|row| (row % 11 > 0).then(|| value(row))).collect::<BinaryArray>());
    for stream in streams() {
        let file =
            written(&stream, &[one_column(&stream, values.clone())], &WriteOptions::default().bloom_filter("x", 0.02));
        let filter = filter_of(&file, 0, 0).unwrap();
        assert!(values.iter().flatten().all(|value| filter.check(value)));
        assert!((3000..8000).filter(|&row| filter.check(&value(row))).count() < 150);
    }
}

#[test]
fn a_filter_is_as_small_as_its_distinct_values_allow() {
    for stream in streams() {
        let blocks = |distinct: i64| {
            let values = (0..5000).map(|row| (distinct > 0).then(|| row % distinct)).collect::<Int64Array>();
            let file = written(
                &stream,
                &[one_column(&stream, Arc::new(values))],
                &WriteOptions::default().bloom_filter("x", 0.01),
            );
            filter_of(&file, 0, 0).unwrap().num_blocks()
        };
        assert_eq!([0, 10, 300, 5000].map(blocks), [1, 1, 16, 256]);
    }
}

#[test]
fn both_back_ends_write_the_same_filters_for_every_type() {
    let Some(gpu) = gpu() else { return };
    let table = files::every_type(&mut StdRng::seed_from_u64(3), 700);
    let options = table
        .schema()
        .fields()
        .iter()
        .fold(WriteOptions::default(), |options, field| options.bloom_filter(field.name(), 0.05));
    let [expected, found] = [cpu(), gpu].map(|stream| written(&stream, &[on_device(&stream, &table)], &options));
    let bits = |file: &[u8], leaf| {
        let mut bits = Vec::new();
        filter_of(file, 0, leaf).map(|filter| filter.write_bitset(&mut bits).unwrap()).map(|()| bits)
    };
    for (leaf, field) in table.schema().fields().iter().enumerate() {
        assert_eq!(bits(&found, leaf), bits(&expected, leaf), "{field}");
        assert_eq!(bits(&found, leaf).is_none(), field.name() == "boolean");
    }
}

#[test]
fn the_reader_skips_row_groups_by_them() {
    for stream in streams() {
        // Every row group spans the constant, and only the second has it.
        let batch = int64s(&stream, (0..400).map(|row| row % 100 * 4 + row / 100));
        let options = WriteOptions::default().encoding(Encoding::Plain).row_group_rows(100).bloom_filter("x", 0.001);
        let file = host_file(&written(&stream, &[batch], &options)).unwrap();
        let mut reader =
            stream.read(&Scan::builder().add(&file, Split::All).filter(col("x").eq(lit(201_i64))).build().unwrap());
        assert_eq!(batches_of(&mut reader).map(|batch| batch.rows()).sum::<u64>(), 1);
        assert_eq!(reader.metrics().row_groups_skipped_by_bloom_filter, 3);
    }
}
