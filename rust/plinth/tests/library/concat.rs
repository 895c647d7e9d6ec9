//! Concatenation, on every device against plain vectors.

use plinth::{Batch, Column, DataType};
use rand::prelude::*;

use crate::rows::{Maker, rows_of};
use crate::support::*;

#[test]
fn random_slices_of_any_shape() {
    for (stream, seed) in seeded_streams(0..80) {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let len = [0, 1, 33, 300, 1100][seed as usize / 4 % 5];
        let source = maker.column(len, seed as u32 % 4);
        let mut slice = |_| {
            let start = maker.random.random_range(0..=len);
            source.slice(start..maker.random.random_range(start..=len)).unwrap()
        };
        let pieces = Vec::from_iter((0..=seed % 7).map(&mut slice));
        let wanted = Vec::from_iter(pieces.iter().flat_map(|piece| rows_of(&stream, piece)));
        assert!(rows_of(&stream, &stream.concat(&pieces).unwrap()) == wanted, "{stream:?}, seed {seed}");
    }
}

#[test]
fn pieces_with_and_without_nulls_and_hundreds_of_them() {
    for stream in streams() {
        let plain = column(&stream, DataType::Int16, &[1i16, 2, 3], None);
        let holed = column(&stream, DataType::Int16, &[4i16, 5], Some(&[0b10]));
        let batch = |column: &Column| Batch::from_columns([("a", column.clone())]).unwrap();
        let pieces = Vec::from_iter([&plain, &holed].repeat(300).into_iter().map(batch));
        let joined = stream.concat_batches(&pieces).unwrap();
        assert_eq!(lines_of(&stream, &[joined]), ["1", "2", "3", "null", "5"].repeat(300));
    }
}

#[test]
fn a_slice_keeps_its_whole_alive_and_its_copy_does_not() {
    for stream in streams() {
        let whole = column(&stream, DataType::Int64, &[7i64; 1000], None);
        let slice =
            Batch::from_columns([("a", whole.slice(5..6).unwrap()), ("b", whole.slice(9..10).unwrap())]).unwrap();
        assert_eq!(slice.retained_bytes(), 8000);
        assert!(stream.concat_batches(&[slice]).unwrap().retained_bytes() < 100);
    }
}

#[test]
fn no_columns_and_mixed_types_are_refused() {
    for stream in streams() {
        let [int, date] = [DataType::Int32, DataType::Date].map(|to| column(&stream, to, &[1i32], None));
        assert!(refusal(stream.concat(&[int, date])).contains("date"));
        refusal(stream.concat(&[]));
        refusal(stream.concat_batches(&[]));
    }
}
