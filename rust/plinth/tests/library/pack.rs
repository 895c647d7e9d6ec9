//! Packing: any batch comes back as it was, and damaged bytes never do.

use plinth::{Batch, DataType, ErrorKind, Field, Schema, Stream};
use rand::prelude::*;

use crate::rows::{Maker, rows_of};
use crate::support::*;

fn packed(stream: &Stream, batches: &[Batch]) -> Vec<Vec<u8>> {
    let packed = stream.pack(batches).unwrap();
    let bytes = stream.to_vec(packed.bytes()).unwrap();
    packed.ranges().map(|range| bytes[range.start as usize..range.end as usize].to_vec()).collect()
}

#[test]
fn slices_of_any_shape_come_back_alone_or_joined_on_either_back_end() {
    for (stream, seed) in seeded_streams(0..24) {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let batch = Batch::from_columns(["a", "b"].map(|name| (name, maker.column(300, seed as u32 % 4)))).unwrap();
        let slices = [3..130, 130..130, 77..78, 131..300].map(|rows| batch.slice(rows).unwrap());
        let bytes = packed(&stream, &slices);
        assert!(bytes[1].is_empty());
        for (to, places) in [(&stream, vec![0]), (&stream, vec![1]), (&stream, vec![3, 1, 2, 0]), (&cpu(), vec![2, 3])]
        {
            let found =
                to.unpack(batch.schema(), &Vec::from_iter(places.iter().flat_map(|&at| bytes[at].clone()))).unwrap();
            for (place, column) in found.columns().iter().enumerate() {
                let wanted = places.iter().flat_map(|&at| rows_of(&stream, &slices[at].columns()[place]));
                assert!(rows_of(to, column).into_iter().eq(wanted), "{stream:?}, seed {seed}, slices {places:?}");
            }
        }
    }
}

#[test]
fn a_large_column_is_compressed_and_a_slice_packs_only_its_own_rows() {
    for stream in streams() {
        let batch = Batch::from_columns([("a", column(&stream, DataType::Int64, &Vec::from_iter(0..70_000i64), None))])
            .unwrap();
        let bytes = packed(&stream, &[batch.clone(), batch.slice(9..11).unwrap()]);
        assert!(bytes[0].len() < 70_000 && bytes[1].len() < 100, "{:?}", bytes.iter().map(Vec::len));
        assert!(lines_of(&stream, &[stream.unpack(batch.schema(), &bytes[0]).unwrap()]) == lines_of(&stream, &[batch]));
    }
}

#[test]
fn damaged_bytes_are_corrupt_input_and_other_types_are_refused() {
    for stream in streams() {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(1) };
        let numbers = column(&stream, DataType::Int32, &[7; 50], None);
        let batch = Batch::from_columns([("a", maker.column(50, 2)), ("b", numbers)]).unwrap();
        let bytes = packed(&stream, std::slice::from_ref(&batch)).remove(0);
        for place in thinned((0..bytes.len()).step_by(if stream.device().is_gpu() { 37 } else { 1 })) {
            let mut flipped = bytes.clone();
            flipped[place] ^= 1 << (place % 8);
            assert_eq!(kind_of(stream.unpack(batch.schema(), &flipped)), ErrorKind::CorruptInput, "byte {place}");
            let cut = &bytes[..place.max(1)];
            assert_eq!(kind_of(stream.unpack(batch.schema(), cut)), ErrorKind::CorruptInput, "{place} bytes");
        }
        let first = batch.schema().fields()[0].clone();
        for fields in [vec![first.clone()], vec![first, Field::new("b", DataType::Int64, true)]] {
            let refused = refusal(stream.unpack(&Schema::new(fields), &bytes));
            assert_eq!(refused, "a packed batch has other types than the schema");
        }
    }
}
