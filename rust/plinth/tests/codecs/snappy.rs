//! Raw Snappy, against the `snap` crate.

use plinth::{ChunkStatus, Codec};
use rand::prelude::*;
use snap::raw::{Decoder, Encoder};

use crate::Format;
use crate::batch::{Job, assert_bytes, cuda, decompress};
use crate::data;

decoder_tests!(cpu, cuda);

encoder_tests!(cpu, cuda);

pub fn format() -> Format {
    Format { codec: Codec::Snappy, write, read, is_strict: true }
}

fn write(plain: &[u8], _: usize) -> Vec<u8> {
    Encoder::new().compress_vec(plain).unwrap()
}

fn read(packed: &[u8], room: usize) -> Option<Vec<u8>> {
    let mut plain = vec![0; room];
    let len = Decoder::new().decompress(packed, &mut plain).ok()?;
    plain.truncate(len);
    Some(plain)
}

/// Alone in its batch, such a chunk is decoded in fragments on a GPU.
const LONG: usize = 200_000;

#[test]
fn a_long_chunk_is_decoded_in_fragments() {
    let Some(stream) = cuda() else { return };
    for data::Sample { name, plain } in data::each_shape(LONG) {
        let jobs = [Job::new(write(b"short", 0), 5), Job::new(write(&plain, 0), plain.len() + 70_000).at(5, 3)];
        let outcomes = decompress(&stream, Codec::Snappy, jobs);
        assert_bytes(&outcomes[0], b"short", &name);
        assert_bytes(&outcomes[1], &plain, &name);
    }
}

#[test]
fn a_long_chunk_need_not_start_afresh_with_each_fragment() {
    let Some(stream) = cuda() else { return };
    let plain = data::sample("text", LONG).plain;
    let elements = |range| write(&plain[range], 0).split_off(3);
    let header = write(&plain, 0)[..3].to_vec();
    let with_match = |at: usize, distance| {
        [header.clone(), elements(0..at), vec![7 << 2 | 2, distance, 0], elements(at + 8..LONG)].concat()
    };
    for (name, packed) in [
        ("a match into the fragment before", with_match(131_072, 1)),
        ("a match across two fragments", with_match(131_068, 200)),
        ("fragments of another size", with_match(50_000, 1)),
    ] {
        let outcomes = decompress(&stream, Codec::Snappy, [Job::new(packed.clone(), LONG)]);
        assert_bytes(&outcomes[0], &read(&packed, LONG).unwrap(), name);
    }
}

#[test]
fn runs_of_matches_may_change_their_distance_anywhere() {
    let Some(stream) = cuda() else { return };
    let seed = data::sample("text", 60).plain;
    let mut rng = StdRng::seed_from_u64(1);
    for most_matches in [3, 12, 400] {
        let (mut elements, mut size) = ([&[59 << 2], &seed[..]].concat(), 60);
        while size < LONG {
            let distance = *[1, 3, 8, 60].choose(&mut rng).unwrap();
            for _ in 0..rng.random_range(1..=most_matches) {
                let length = rng.random_range(55..=64);
                elements.extend([(length - 1) << 2 | 2, distance, 0]);
                size += usize::from(length);
            }
            if rng.random() {
                elements.extend([1 << 2, rng.random(), rng.random()]);
                size += 2;
            }
        }
        let packed = [&write(&vec![0; size], 0)[..3], &elements].concat();
        let outcomes = decompress(&stream, Codec::Snappy, [Job::new(packed.clone(), size).at(7, 1)]);
        assert_bytes(&outcomes[0], &read(&packed, size).unwrap(), &format!("runs of up to {most_matches}"));
    }
}

#[test]
fn damage_to_a_long_chunk_is_found() {
    let Some(stream) = cuda() else { return };
    let sound = write(&data::sample("sorted integers", LONG).plain, 0);
    let outcome = |packed: &[u8], room| decompress(&stream, Codec::Snappy, [Job::new(packed, room)]).remove(0);
    assert_eq!(outcome(&sound, LONG - 1).err(), Some(ChunkStatus::OutputTooSmall));
    assert_eq!(outcome(&sound[..sound.len() - 1], LONG).err(), Some(ChunkStatus::Corrupt));
    for (position, byte) in [(2, 0x0b), (3, 0x01), (3839, 0xfc), (7680, 0xf4), (9000, 0xff), (9001, 0)] {
        let mut packed = sound.clone();
        packed[position] = byte;
        assert!(outcome(&packed, LONG).ok() == read(&packed, LONG), "{byte:#x} at {position}");
    }
}
