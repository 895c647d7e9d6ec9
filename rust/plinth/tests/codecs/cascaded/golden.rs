//! Chunks that every release must read.

use std::iter::repeat_n;

use plinth::CascadedType::{self, Int16};
use plinth::Codec;

use super::{automatic, chosen, format, from_hex, job, to_bytes};
use crate::batch::{Job, assert_bytes, compress, decompress, streams};

struct Golden {
    name: String,
    codec: Codec,
    plain: Vec<u8>,
    packed: Vec<u8>,
}

fn goldens() -> impl Iterator<Item = Golden> {
    include_str!("version_1.txt").lines().filter(|line| !line.starts_with('#')).map(|line| {
        let [type_name, layers, input, hex] = line.split(' ').collect::<Vec<_>>().try_into().unwrap();
        let value_type = type_name.parse().unwrap();
        Golden {
            name: format!("{type_name} {layers} {input}"),
            codec: if layers == "auto" { automatic(value_type) } else { chosen(value_type, layers) },
            plain: if input == "steps" { steps(value_type) } else { tiles(value_type) },
            packed: from_hex(hex),
        }
    })
}

/// Runs that grow longer and further apart as they pass zero, and as many trailing bytes as there can be.
fn steps(value_type: CascadedType) -> Vec<u8> {
    let values = (0..24_i64).map(|index| (3 * index).isqrt().pow(2) - 20);
    [to_bytes(value_type, values), vec![0xee; value_type.byte_width() as usize - 1]].concat()
}

/// A tile that suits each set of layers, and a short one that is raw.
fn tiles(value_type: CascadedType) -> Vec<u8> {
    let value = |index: i64| match (index / 1024, index % 1024) {
        (0, _) => -1,
        (1, index) => 5 - 7 * index,
        (2, index) => [9, 200, 5, 77][index as usize / 300],
        (3, index) => index / 100 * 3,
        (_, index) => index.wrapping_mul(0x9e37_79b9_7f4a_7c15_u64 as i64),
    };
    to_bytes(value_type, (0..4 * 1024 + 3).map(value))
}

#[test]
fn version_1_decodes() {
    for stream in streams() {
        let jobs = goldens().map(|golden| Job::new(golden.packed, golden.plain.len()));
        let outcomes = decompress(&stream, format().codec, jobs);
        assert_eq!(outcomes.len(), 36);
        for (outcome, golden) in outcomes.iter().zip(goldens()) {
            assert_bytes(outcome, &golden.plain, &golden.name);
        }
    }
}

#[test]
fn the_encoders_write_the_golden_chunks() {
    for stream in streams() {
        for Golden { name, codec, plain, packed } in goldens() {
            assert_bytes(&compress(&stream, codec, [job(codec, &plain)])[0], &packed, &name);
        }
    }
}

#[test]
fn any_valid_tile_decodes() {
    let cases = [
        ("the specification's example", "1a000000 03 02 0100 f401 0400 03 5d00 12"),
        ("spare bits that are set", "1a000000 03 02 0100 f401 0400 03 5dfe d2"),
        ("a run cut in two", "1a000000 03 02 0000 f401 0500 03 d202 9c"),
        ("more bits than are needed", "1c000000 01 08 f001 0400 08 050301 0407080a"),
        ("a base that wraps", "1f000000 01 10 ffff 0400 03 5d00 f501 f801 f901 fb01"),
    ];
    let runs = [(500, 6), (503, 4), (504, 2), (506, 8)];
    let plain = to_bytes(Int16, runs.into_iter().flat_map(|(value, length)| repeat_n(value, length)));
    for stream in streams() {
        let jobs = cases.map(|(_, rest)| Job::new(from_hex(&format!("ca534344 01 02 28000000 {rest}")), plain.len()));
        for (outcome, (name, _)) in decompress(&stream, format().codec, jobs).iter().zip(cases) {
            assert_bytes(outcome, &plain, name);
        }
    }
}
