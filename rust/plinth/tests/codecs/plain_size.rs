//! The sizes that chunks state.

use ::zstd::zstd_safe::CParameter;
use plinth::{ChunkStatus, Codec, ErrorKind, Stream};

use crate::batch::streams;
use crate::{cascaded, data, gzip, snappy, zstd};

type Stated = Result<u64, ChunkStatus>;

fn stated(stream: &Stream, codec: Codec, chunks: &[Vec<u8>]) -> Vec<Stated> {
    let chunks = stream.chunks(chunks.iter().map(|chunk| stream.buffer_from(chunk).unwrap())).unwrap();
    let results = stream.plain_sizes(codec, &chunks).unwrap().wait().unwrap();
    let one = |(&status, &size)| if status == ChunkStatus::Ok { Ok(size) } else { Err(status) };
    results.statuses().iter().zip(results.sizes()).map(one).collect()
}

#[track_caller]
fn assert_stated(codec: Codec, cases: impl IntoIterator<Item = (Vec<u8>, Stated)>) {
    let (chunks, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    for stream in streams() {
        assert_eq!(stated(&stream, codec, &chunks), expected, "{codec} on {stream:?}");
    }
}

#[test]
fn sound_chunks_state_their_size() {
    let samples = data::shapes_and_sizes();
    for format in [snappy::format(), gzip::format(), zstd::format(), cascaded::format()] {
        let case = |sample: &data::Sample| ((format.write)(&sample.plain, 0), Ok(sample.plain.len() as u64));
        assert_stated(format.codec, samples.iter().map(case));
    }
}

#[test]
fn a_snappy_size_is_whole_and_within_the_limit() {
    let cases = [
        (vec![], Err(ChunkStatus::Corrupt)),
        (vec![0x80], Err(ChunkStatus::Corrupt)),
        (vec![0xff, 0xff, 0xff, 0xff, 0x07], Ok(Codec::MAX_CHUNK_BYTES)),
        (vec![0x80, 0x80, 0x80, 0x80, 0x08], Err(ChunkStatus::Unsupported)),
        (vec![0x80, 0x80, 0x80, 0x80, 0x10], Err(ChunkStatus::Corrupt)),
    ];
    assert_stated(Codec::Snappy, cases);
}

#[test]
fn gzip_states_its_last_member() {
    let member = |len| (gzip::format().write)(&vec![1; len], 0);
    let cases = [
        ([member(100), member(7)].concat(), Ok(7)),
        (member(0)[..19].to_vec(), Err(ChunkStatus::Corrupt)),
        (vec![0; 40], Err(ChunkStatus::Corrupt)),
    ];
    assert_stated(Codec::Gzip, cases);
}

#[test]
fn zstd_adds_up_its_frames() {
    let summed = zstd::frame(&data::sample("runs", 300_000).plain, 1, &[CParameter::ChecksumFlag(true)]);
    let (short, sizeless) =
        (zstd::frame(b"abc", 1, &[]), zstd::frame(b"abc", 1, &[CParameter::ContentSizeFlag(false)]));
    let cases = [
        ([&summed[..], &zstd::skippable_frame(b"skip"), &short].concat(), Ok(300_003)),
        (zstd::skippable_frame(b""), Ok(0)),
        ([&short[..], &sizeless].concat(), Err(ChunkStatus::Unsupported)),
        ([&short[..], &[0]].concat(), Err(ChunkStatus::Corrupt)),
    ];
    let cut = (0..short.len()).map(|len| (short[..len].to_vec(), Err(ChunkStatus::Corrupt)));
    assert_stated(Codec::Zstd, cases.into_iter().chain(cut));
}

#[test]
fn lz4_and_deflate_state_none() {
    for stream in streams() {
        let chunks = stream.allocate_chunks([8]).unwrap();
        for codec in [Codec::Lz4, Codec::Deflate] {
            assert_eq!(stream.plain_sizes(codec, &chunks).unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
}
