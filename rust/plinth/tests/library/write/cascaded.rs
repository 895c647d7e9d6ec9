//! Cascaded columns. The golden files are `plinth rewrite --codec cascaded` of the fixtures, and are never made again.

use parquet::basic::CompressionCodec::{LZO, SNAPPY};
use plinth::Codec;

use super::*;

const GOLDEN_ORDERS: &[u8] = include_bytes!("../../../../../tests/data/golden/orders_cascaded_1.parquet");
const GOLDEN_NESTED: &[u8] = include_bytes!("../../../../../tests/data/golden/nested_cascaded_1.parquet");

fn cascaded() -> WriteOptions {
    WriteOptions::default().codec(Codec::Cascaded(Default::default()))
}

#[test]
fn golden_files_still_read() {
    for stream in streams() {
        for (golden, source) in [(GOLDEN_ORDERS, ORDERS), (GOLDEN_NESTED, NESTED)] {
            assert_eq!(contents(&stream, &load(&stream, golden)), file_contents(source));
        }
    }
}

#[test]
fn both_back_ends_still_write_the_golden_page() {
    let first_chunk = |file: &[u8]| {
        let (start, len) = metadata(file).row_group(0).column(0).byte_range();
        file[start as usize..][..len as usize].to_vec()
    };
    for stream in streams() {
        let file = written(&stream, &[load(&stream, ORDERS)], &cascaded().crcs(false));
        assert_eq!(first_chunk(&file), first_chunk(GOLDEN_ORDERS));
    }
}

#[test]
fn a_whole_file_has_it_for_integers_and_snappy_for_the_rest() {
    for stream in streams() {
        let stale = cascaded().key_value("plinth.cascaded", "weight");
        let file = written(&stream, &[load(&stream, ORDERS)], &stale);
        let codecs: Vec<_> =
            metadata(&file).row_group(0).columns().iter().map(|chunk| chunk.compression_codec()).collect();
        assert_eq!(codecs, [LZO, LZO, LZO, SNAPPY, SNAPPY, SNAPPY, LZO]);
        let names = Some("id\nprice\nquantity\nday".to_owned());
        assert_eq!(host_file(&file).unwrap().key_values(), [("plinth.cascaded".into(), names)]);
    }
}

#[test]
fn every_type_comes_back_on_each_device() {
    use rand::prelude::*;
    for (stream, seed) in streams().flat_map(|stream| [0, 1].map(|seed| (stream.clone(), seed))) {
        let table = files::every_type(&mut StdRng::seed_from_u64(seed), 700);
        let file = host_file(&written(&stream, &[on_device(&stream, &table)], &cascaded().page_rows(300))).unwrap();
        streams().for_each(|reader| assert_same(&read(&reader, &whole(&file)).unwrap(), &table, "cascaded"));
    }
}
