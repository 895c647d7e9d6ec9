//! Any bytes as one compressed chunk.
//!
//! ```text
//! input := offsets (4 bits for the input, 4 for the output)  size of the output (3 bytes)  chunk
//! ```

use std::io::Write;

use flate2::{Compression, GzBuilder};
use plinth::{Buffer, CascadedLayers, CascadedOptions, CascadedType, ChunkStatus, Chunks, Codec, Stream};
use rand::prelude::*;

use crate::chunk::{count_bytes, take_count};
use crate::devices::Devices;
use crate::reading::accepted;
use crate::samples::varint;

const GUARD: u8 = 0xe7;

pub fn run(devices: &Devices, codec: Codec, mut input: &[u8]) -> Option<()> {
    let offsets = usize::from(*input.split_off_first()?);
    let room = take_count(&mut input)? as usize;
    let [cpu, gpu] = devices.both().map(|stream| {
        let packed = Guarded::new(stream, offsets % 16, input).chunks;
        (stated_size(stream, codec, &packed), decompress(stream, codec, &packed, offsets / 16, room))
    });
    if let (Some(cpu), Some(gpu)) = (cpu.0, gpu.0) {
        assert_eq!(cpu, gpu, "the stated sizes differ");
    }
    assert!(cpu.1? == gpu.1?, "the CPU and the GPU give different bytes");
    Some(())
}

/// One chunk, which starts after some guard bytes and ends with its allocation.
struct Guarded {
    whole: Buffer,
    chunks: Chunks,
}

impl Guarded {
    fn new(stream: &Stream, offset: usize, bytes: &[u8]) -> Self {
        let whole = stream.buffer_from(&[&vec![GUARD; offset], bytes].concat()).unwrap();
        Self { chunks: stream.chunks([whole.slice(offset as u64..whole.len()).unwrap()]).unwrap(), whole }
    }
}

fn stated_size(stream: &Stream, codec: Codec, packed: &Chunks) -> Option<u64> {
    Some(accepted(accepted(stream.plain_sizes(codec, packed))?.wait().unwrap().check())?.sizes()[0])
}

fn decompress(stream: &Stream, codec: Codec, packed: &Chunks, offset: usize, room: usize) -> Option<Vec<u8>> {
    let output = Guarded::new(stream, offset, &vec![GUARD; room]);
    let results = stream.decompress(codec, packed, &output.chunks).unwrap().wait().unwrap();
    let bytes = stream.to_vec(&output.whole).unwrap();
    let (before, plain) = bytes.split_at(offset);
    assert!(before.iter().all(|&byte| byte == GUARD), "{stream:?} wrote in front of its output");
    (results.statuses() == [ChunkStatus::Ok]).then(|| plain[..results.sizes()[0] as usize].to_vec())
}

pub fn seeds(cpu: &Stream, codec: Codec) -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for plain in plain_texts() {
        let header = [&[(seeds.len() * 37) as u8], &count_bytes(plain.len())[..]].concat();
        let chunks = variants(codec).into_iter().map(|codec| compress(cpu, codec, &plain));
        seeds.extend(chunks.chain(rarer_forms(codec, &plain)).map(|chunk| [&header[..], &chunk].concat()));
    }
    seeds.extend((codec == Codec::Snappy).then(endless_snappy_window));
    seeds
}

/// Nothing, noise, long noise that then repeats, skewed bytes of two kinds, words, rising integers, and a pattern that
/// is long enough for several blocks.
fn plain_texts() -> [Vec<u8>; 8] {
    const WORDS: [&str; 6] = ["a ", "of ", "page ", "plinth ", "columnar ", "decompressed "];
    let rng = &mut StdRng::seed_from_u64(0);
    [
        Vec::new(),
        (0..90).map(|_| rng.random()).collect(),
        (0..2500).map(|_| rng.random()).chain([0; 400]).collect(),
        (0..200).map(|_| rng.random_range(0..12) / rng.random_range(1..3)).collect(),
        (0..1500).map(|_| rng.random::<u32>().trailing_zeros() as u8 * 9).collect(),
        (0..400).flat_map(|_| WORDS.choose(rng).unwrap().bytes()).collect(),
        (0..1100_u64).flat_map(|row| (row / 5 * 3).to_le_bytes()).collect(),
        (0..135_000).map(|at| (at % 8 + at / 20_000) as u8).collect(),
    ]
}

/// Its matches reach back over the places at which the GPU cuts a long chunk, so it must fall back to one block.
fn endless_snappy_window() -> Vec<u8> {
    const MATCHES: usize = 2100;
    let size = 64 + 64 * MATCHES;
    let (literal, match_of_64) = ([&[60 << 2, 63][..], &[7; 64]].concat(), [63 << 2 | 2, 64, 0]);
    [&[0][..], &count_bytes(size), &varint(size), &literal, &match_of_64.repeat(MATCHES)].concat()
}

fn variants(codec: Codec) -> Vec<Codec> {
    let Codec::Cascaded(_) = codec else { return vec![codec] };
    let packed = CascadedLayers::NONE.with_bit_packing();
    let options = [
        CascadedOptions::new(CascadedType::Int64),
        CascadedOptions::new(CascadedType::UInt8).with_layers(packed.with_run_length()),
        CascadedOptions::new(CascadedType::Int16).with_layers(packed.with_delta()),
        CascadedOptions::new(CascadedType::UInt32).with_layers(packed.with_delta().with_run_length()),
    ];
    options.map(Codec::Cascaded).into()
}

pub fn compress(cpu: &Stream, codec: Codec, plain: &[u8]) -> Vec<u8> {
    let room = cpu.allocate_chunks([codec.compress_bound(plain.len() as u64).unwrap()]).unwrap();
    let results = cpu.compress(codec, &Guarded::new(cpu, 0, plain).chunks, &room).unwrap().wait().unwrap();
    cpu.to_vec(&room.buffers()[0]).unwrap()[..results.sizes()[0] as usize].to_vec()
}

/// What Plinth's own compressors do not write: two members or frames, optional fields, checksums and many blocks.
fn rarer_forms(codec: Codec, plain: &[u8]) -> Option<Vec<u8>> {
    fn in_pieces<W: Write>(mut encoder: W, plain: &[u8]) -> W {
        for piece in plain.chunks(plain.len() / 3 + 1) {
            encoder.write_all(piece).and_then(|()| encoder.flush()).unwrap();
        }
        encoder
    }
    let whole: fn(&[u8]) -> Vec<u8> = match codec {
        Codec::Gzip => |plain| {
            let header = GzBuilder::new().filename("name").comment("comment").extra([1, 2]);
            in_pieces(header.write(Vec::new(), Compression::best()), plain).finish().unwrap()
        },
        Codec::Zstd => |plain| {
            let mut encoder = zstd::Encoder::new(Vec::new(), 7).unwrap();
            encoder.include_checksum(plain.len() < 100).unwrap();
            let skippable_frame = vec![0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 9];
            [in_pieces(encoder, plain).finish().unwrap(), skippable_frame].concat()
        },
        _ => return None,
    };
    let (first, second) = plain.split_at(plain.len() / 8);
    Some([whole(first), whole(second)].concat())
}
