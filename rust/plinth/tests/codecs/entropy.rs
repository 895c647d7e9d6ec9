//! The GPU's entropy encoders: that they reach each form of their formats, and pick the small one.

use std::iter::{repeat_n, repeat_with};

use rand::Rng;
use rand::seq::SliceRandom;

use crate::batch::cuda;
use crate::data::{self, Sample};

use crate::{Format, deflate, encoder, gzip, zstd};

/// What the GPU writes for each input, once the library has read it back. Without a GPU there is nothing.
fn pack(format: &Format, inputs: impl IntoIterator<Item = Vec<u8>>) -> Option<Vec<Vec<u8>>> {
    let sample = |(index, plain)| Sample { name: format!("{} input {index}", format.codec), plain };
    let samples: Vec<_> = inputs.into_iter().enumerate().map(sample).collect();
    Some(encoder::pack(&cuda()?, format, &samples))
}

fn noise(len: usize) -> Vec<u8> {
    data::sample("noise", len).plain
}

/// Each byte value as often as `counts` says, in no order.
fn shuffled(counts: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let mut bytes: Vec<u8> = (0..=u8::MAX).zip(counts).flat_map(|(byte, count)| repeat_n(byte, count)).collect();
    bytes.shuffle(&mut data::rng(0));
    bytes
}

/// Noise, and then for each `(literals, length, distance)` more noise and a copy.
fn sequences(start: usize, sequences: impl IntoIterator<Item = (usize, usize, usize)>) -> Vec<u8> {
    let (mut rng, mut bytes) = (data::rng(1), noise(start));
    for (literals, length, distance) in sequences {
        bytes.extend(repeat_with(|| rng.random::<u8>()).take(literals));
        for _ in 0..length {
            bytes.push(bytes[bytes.len() - distance]);
        }
    }
    bytes
}

#[test]
fn output_depends_on_the_input_alone() {
    for format in [gzip::format(), zstd::format()] {
        let Some(packed) = pack(&format, repeat_n(data::sample("patchwork", 70_000).plain, 2)) else { return };
        assert!(packed[0] == packed[1], "{}", format.codec);
    }
}

#[test]
fn alphabets_of_every_kind_come_near_their_entropy() {
    let inputs = [
        shuffled([100; 100]),
        // Too many weights to list plainly, and then all alike but the last.
        shuffled([60; 130]),
        shuffled(repeat_n(40, 192).chain([64 * 40])),
        // Gaps of every length.
        shuffled((0..256_usize).map(|byte| if byte.isqrt().pow(2) == byte { 300 } else { 0 })),
        // The rarest would have codes over the limit, were there none.
        shuffled([1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144].into_iter().chain([300; 200])),
    ];
    for format in [deflate::format(), zstd::format()] {
        let Some(packed) = pack(&format, inputs.clone()) else { return };
        for (plain, packed) in inputs.iter().zip(packed) {
            let counts = (0..=u8::MAX).map(|byte| plain.iter().filter(|&&other| other == byte).count() as f64);
            let bits: f64 = counts.filter(|&count| count > 0.0).map(|n| n * (plain.len() as f64 / n).log2()).sum();
            assert!((packed.len() as f64) < 1.03 * bits / 8.0 + 60.0, "{} bytes for {bits} bits", packed.len());
        }
    }
}

#[test]
fn literal_counts_at_the_edges_of_each_header_size() {
    let counts = [15, 16, 31, 32, 255, 256, 257, 258, 259, 1023, 1024, 4095, 4096, 16_383, 16_384];
    let coded = counts.map(|count| noise(count).iter().map(|byte| byte % 64).collect());
    let raw = counts.map(|count| sequences(count, [(0, 100, 1)]));
    pack(&zstd::format(), coded.into_iter().chain(raw));
}

#[test]
fn lengths_and_distances_of_every_code() {
    let edges = (7..15).flat_map(|bits| (0..5).map(move |step| (1 << bits) - 1 + step));
    let inputs = [
        sequences(200, (0..140).map(|index| (index, 140 - index + 8, 150 + index % 3))),
        sequences(10, edges.clone().map(|length| (2, length, 7))),
        sequences(10, edges.take(20).map(|literals| (literals, 40, 9))),
        sequences(33_000, (0..=60).map(|step| (3, 24, 2_f64.powf(f64::from(step) / 4.0) as usize))),
        sequences(33_000, [(0, 32_536, 8)]),
    ];
    for format in [deflate::format(), zstd::format()] {
        pack(&format, inputs.clone());
    }
}

#[test]
fn ratios_are_near_those_of_the_libraries() {
    let inputs = ["text", "sorted integers", "runs"].map(|shape| data::sample(shape, 40_000).plain);
    for format in [deflate::format(), zstd::format()] {
        let Some(packed) = pack(&format, inputs.clone()) else { return };
        for (plain, ours) in inputs.iter().zip(packed) {
            let theirs = (format.write)(plain, 0);
            assert!(ours.len() < theirs.len() * 5 / 4, "{}: {} bytes for {}", format.codec, ours.len(), theirs.len());
        }
    }
}

#[test]
fn deflate_picks_the_smallest_block_type() {
    let inputs = [noise(1000), b"fixed codes".to_vec(), data::sample("text", 3000).plain, noise(65_536), Vec::new()];
    let Some(packed) = pack(&deflate::format(), inputs) else { return };
    assert_eq!(packed.iter().map(|packed| packed[0] >> 1 & 3).collect::<Vec<_>>(), [0, 1, 2, 0, 1]);
    assert_eq!([packed[0].len(), packed[3].len(), packed[4].len()], [1005, 65_546, 2]);
}

#[test]
fn zstd_picks_the_smallest_block_type() {
    let almost_a_run = [vec![7; 999], vec![8]].concat();
    let Some(packed) = pack(&zstd::format(), [noise(1000), vec![7; 1000], almost_a_run]) else { return };
    // The frame's header has seven bytes at this size.
    assert_eq!(packed.iter().map(|packed| packed[7] >> 1 & 3).collect::<Vec<_>>(), [0, 1, 2]);
    assert_eq!([packed[0].len(), packed[1].len()], [1010, 11]);
}

#[test]
fn zstd_spends_next_to_nothing_on_sequences_that_repeat() {
    let Some(packed) = pack(&zstd::format(), [sequences(8, repeat_n((3, 5, 8), 4000))]) else { return };
    assert!(packed[0].len() < 4000 * 3 + 200, "{} bytes", packed[0].len());
}

#[test]
fn zstd_keeps_track_of_recent_distances() {
    // Any of three, with literals or without, and on into a second block.
    let mut rng = data::rng(3);
    let pick = || (rng.random_range(0..2) * 4, 40, [1500, 1501, 2000][rng.random_range(0..3)]);
    pack(&zstd::format(), [sequences(2000, repeat_with(pick).take(2000))]);
}
