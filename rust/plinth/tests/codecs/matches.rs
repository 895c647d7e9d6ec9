//! The GPU's match finder, seen through the encoders that share it. It cuts chunks into segments of 64 KiB.

use crate::batch::cuda;
use crate::data::{self, Sample};
use crate::encoder::pack;
use crate::{Format, deflate, lz4, snappy, zstd};

const SEGMENT: usize = 65_536;

fn formats() -> [Format; 4] {
    [snappy::format(), lz4::format(), deflate::format(), zstd::format()]
}

fn joined(parts: &[(&str, usize)]) -> Sample {
    let plain = parts.iter().flat_map(|&(shape, len)| data::sample(shape, len).plain).collect();
    Sample { name: format!("{parts:?}"), plain }
}

#[test]
fn literals_and_matches_may_fill_whole_segments() {
    let Some(stream) = cuda() else { return };
    let samples = [
        joined(&[("zeros", 3 * SEGMENT + 1)]),
        joined(&[("noise", 2 * SEGMENT + 3)]),
        joined(&[("noise", SEGMENT + 15), ("zeros", 100)]),
        joined(&[("zeros", SEGMENT), ("noise", SEGMENT), ("period", 300)]),
        joined(&[("period", SEGMENT - 7), ("noise", 2 * SEGMENT + 20), ("runs", 900)]),
    ];
    for format in formats() {
        pack(&stream, &format, &samples);
    }
}

#[test]
fn a_chunk_may_have_more_segments_than_a_warp_has_lanes() {
    let Some(stream) = cuda() else { return };
    pack(&stream, &lz4::format(), &[joined(&[("zeros", 33 * SEGMENT), ("text", 500)]), data::sample("text", 500)]);
}

#[test]
fn output_depends_on_the_bytes_alone() {
    let Some(stream) = cuda() else { return };
    for format in formats() {
        let packed = pack(&stream, &format, &vec![data::sample("patchwork", 20_000); 4]);
        assert!(packed.iter().all(|one| *one == packed[0]), "{}", format.codec);
    }
}

#[test]
fn every_shape_shrinks_about_as_much_as_by_the_library() {
    let Some(stream) = cuda() else { return };
    let samples = data::each_shape(30_000);
    for format in [snappy::format(), lz4::format()] {
        for (packed, sample) in pack(&stream, &format, &samples).iter().zip(&samples) {
            let (ours, theirs) = (packed.len(), (format.write)(&sample.plain, 0).len());
            assert!(ours <= theirs + theirs / 10 + 16, "{}, {}: {ours} for {theirs}", format.codec, sample.name);
        }
    }
}

#[test]
fn lz4_matches_into_the_segment_before_and_snappy_does_not() {
    let Some(stream) = cuda() else { return };
    let mut sample = data::sample("noise", SEGMENT);
    sample.plain.extend_from_within(SEGMENT - 5000..);
    let size = |format| pack(&stream, &format, &[sample.clone()])[0].len();
    assert!(size(lz4::format()) < SEGMENT + 500);
    assert!(size(snappy::format()) > SEGMENT + 5000);
}

#[test]
fn lz4_keeps_its_rules_for_the_end_of_a_block() {
    let Some(stream) = cuda() else { return };
    let sizes = (0..40).chain([0, 1, 4, 7, 8, 9, 11, 12].map(|more| 2 * SEGMENT + more));
    let samples: Vec<_> = sizes.map(|size| data::sample("zeros", size)).collect();
    for (packed, Sample { name, plain }) in pack(&stream, &lz4::format(), &samples).iter().zip(&samples) {
        let Some((start, end)) = last_lz4_match(packed) else {
            assert!(plain.len() < 13, "{name} have no match");
            continue;
        };
        assert!(start + 12 <= plain.len() && end + 5 <= plain.len(), "{name} end with a match of {start}..{end}");
    }
}

/// Where a block's last match starts and ends in the plain bytes.
fn last_lz4_match(mut block: &[u8]) -> Option<(usize, usize)> {
    let mut last = None;
    loop {
        let token = *block.split_off_first().unwrap();
        let literals = lz4_length(token >> 4, &mut block);
        let Some(rest) = block.get(literals + 2..) else { return last };
        block = rest;
        let start = last.map_or(0, |(_, end)| end) + literals;
        last = Some((start, start + 4 + lz4_length(token & 15, &mut block)));
    }
}

fn lz4_length(field: u8, block: &mut &[u8]) -> usize {
    let count = if field == 15 { block.iter().take_while(|&&byte| byte == 255).count() + 1 } else { 0 };
    block.split_off(..count).unwrap().iter().fold(field.into(), |sum, &byte| sum + usize::from(byte))
}
