//! Integers of every type, through every set of layers and back.

use std::iter::{repeat_n, repeat_with};

use plinth::CascadedType::{self, Int8, Int16, Int32, Int64, UInt64};
use plinth::Codec;
use rand::Rng;

use super::{TYPES, automatic, chosen, every_codec, job, to_bytes, write};
use crate::batch::{Job, assert_bytes, compress, cpu, decompress, streams};
use crate::data;

/// Checks that every device writes the same chunks and reads them back, and gives their sizes.
#[track_caller]
fn round_trip(codec: Codec, inputs: &[Vec<u8>]) -> Vec<usize> {
    let jobs = || inputs.iter().map(|plain| job(codec, plain));
    let expected: Vec<_> = compress(&cpu().unwrap(), codec, jobs()).into_iter().map(Result::unwrap).collect();
    for stream in streams() {
        let packed = compress(&stream, codec, jobs());
        let back = expected.iter().zip(inputs).map(|(packed, plain)| Job::new(packed.clone(), plain.len()));
        for (index, restored) in decompress(&stream, codec, back).iter().enumerate() {
            assert_bytes(&packed[index], &expected[index], &format!("chunk {index} of {codec:?} on {stream:?}"));
            assert_bytes(restored, &inputs[index], &format!("input {index} of {codec:?} on {stream:?}"));
        }
    }
    expected.iter().map(Vec::len).collect()
}

#[test]
fn a_few_uint64() {
    let inputs = [&[7][..], &[0, -1, 1 << 63], &[-1; 9], &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]];
    let sizes = round_trip(automatic(UInt64), &inputs.map(|values| to_bytes(UInt64, values.iter().copied())));
    assert_eq!(sizes, [22, 38, 24, 29]);
}

#[test]
fn cascaded_alignment() {
    let (codec, plain) = (automatic(Int64), to_bytes(Int64, (0..1000).map(|index| 3 * index)));
    for stream in streams() {
        let packed = compress(&stream, codec, [job(codec, &plain)]).remove(0).unwrap();
        let jobs = (1..16).flat_map(|offset| [0, offset].map(|to| Job::new(packed.clone(), 8000).at(offset, to)));
        for outcome in decompress(&stream, codec, jobs) {
            assert_bytes(&outcome, &plain, "multiples of 3");
        }
    }
}

#[test]
fn incompressible_bytes_fill_the_bound_of_all_layers() {
    for value_type in TYPES {
        let codec = chosen(value_type, "rdb");
        let sizes = round_trip(codec, &[data::sample("noise", 4096).plain]);
        assert_eq!(sizes[0] as u64, codec.compress_bound(4096).unwrap());
    }
}

#[test]
fn extremes_of_every_type() {
    for value_type in TYPES {
        let least = i64::MIN >> (64 - 8 * value_type.byte_width());
        let patterns = [&[least][..], &[!least], &[least, !least], &[0, -1], &[0, least], &[!least, least, -1, 0, 1]];
        let input = |pattern: &[i64]| to_bytes(value_type, (0..90).map(|index| pattern[index / 3 % pattern.len()]));
        for codec in every_codec(value_type) {
            round_trip(codec, &patterns.map(input));
        }
    }
}

#[test]
fn entries_of_every_width() {
    for value_type in [Int8, Int16, Int32, Int64] {
        let mut rng = data::rng(3);
        let mut entry = |bits: u8| (u128::from(rng.random::<u64>()) << bits >> 64) as i64;
        for initials in ["b", "rb", "db", "rdb"] {
            let (repeats, kept) = (1 + usize::from(initials.contains('r')), i64::from(initials.contains('d')));
            let input = |bits| {
                let next = |value: &mut i64, _| {
                    *value = (kept * *value).wrapping_add(entry(bits));
                    Some(repeat_n(*value, repeats))
                };
                to_bytes(value_type, (0..160 / repeats).scan(0, next).flatten())
            };
            round_trip(
                chosen(value_type, initials),
                &(0..=8 * value_type.byte_width() as u8).map(input).collect::<Vec<_>>(),
            );
        }
    }
}

#[test]
fn a_tile_of_the_greatest_entries_adds_up() {
    // One difference is 0 and the others have every bit set, so the sum passes 32 bits at a width of 23.
    let input = |bits: u32| to_bytes(Int64, (0..1024).map(|index: i64| (index - 1).max(0) * ((1 << bits) - 1)));
    round_trip(chosen(Int64, "db"), &[21, 22, 23, 31, 32, 33].map(input));
}

/// Sorted values in runs of up to `longest`.
fn runs(value_type: CascadedType, count: usize, longest: usize) -> Vec<u8> {
    let (mut rng, mut value) = (data::rng(count), -40);
    let run = || {
        value += rng.random_range(1..6);
        repeat_n(value, rng.random_range(1..=longest))
    };
    to_bytes(value_type, repeat_with(run).flatten().take(count))
}

#[test]
fn the_automatic_choice_is_never_larger() {
    for value_type in [Int8, Int16, Int32, Int64] {
        let shapes = [(1023, 1), (1024, 2), (1025, 7), (2048, 40), (3001, 2000)];
        let inputs = shapes.map(|(count, longest)| runs(value_type, count, longest));
        let sizes: Vec<_> = every_codec(value_type).into_iter().map(|codec| round_trip(codec, &inputs)).collect();
        assert!(sizes.iter().all(|chosen| chosen.iter().zip(&sizes[0]).all(|(chosen, automatic)| automatic <= chosen)));
    }
}

#[test]
fn even_and_uneven_batches() {
    // A block takes 32 KiB, and one pass adds up the sizes of 128 blocks.
    let bytes = |len: usize| runs(Int64, len / 8 + 1, 300)[..len].to_vec();
    for lens in [&[65_536, 32_769, 65_535, 0][..], &[0, 0, 129 * 32_768 + 3, 5, 0, 32_768, 70_001, 0], &[0, 0]] {
        round_trip(automatic(Int64), &lens.iter().map(|&len| bytes(len)).collect::<Vec<_>>());
    }
}

#[test]
fn one_batch_mixes_widths() {
    let plain = data::sample("runs", 33_333).plain;
    for stream in streams() {
        let jobs = (0..4).map(|way| Job::new(write(&plain, way), 3 * plain.len()));
        for outcome in decompress(&stream, automatic(Int8), jobs) {
            assert_bytes(&outcome, &plain, "runs");
        }
    }
}
