//! Cascaded. No library has this format, so the CPU back end stands in for one, and is held to the golden chunks.

mod corrupt;
mod golden;
mod round_trip;

use plinth::CascadedType::{Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64};
use plinth::{CascadedLayers, CascadedOptions, CascadedType, Codec};

use crate::Format;
use crate::batch::{Job, compress, cpu, decompress};

decoder_tests!(cpu, cuda);

encoder_tests!(cpu, cuda);

const TYPES: [CascadedType; 8] = [Int64, UInt8, Int16, UInt32, Int8, UInt64, Int32, UInt16];

pub fn format() -> Format {
    Format { codec: "cascaded".parse().unwrap(), write, read, is_strict: true }
}

fn write(plain: &[u8], way: usize) -> Vec<u8> {
    let codec = every_codec(TYPES[way % 8])[way % 9];
    compress(&cpu().unwrap(), codec, [job(codec, plain)]).remove(0).unwrap()
}

fn read(packed: &[u8], room: usize) -> Option<Vec<u8>> {
    decompress(&cpu().unwrap(), format().codec, [Job::new(packed, room)]).remove(0).ok()
}

fn automatic(value_type: CascadedType) -> Codec {
    Codec::Cascaded(CascadedOptions::new(value_type))
}

/// With the layers whose initials are given.
fn chosen(value_type: CascadedType, initials: &str) -> Codec {
    let mut layers = CascadedLayers::NONE;
    [layers.run_length, layers.delta, layers.bit_packing] = ['r', 'd', 'b'].map(|initial| initials.contains(initial));
    Codec::Cascaded(CascadedOptions::new(value_type).with_layers(layers))
}

/// The automatic choice, and then each set of layers.
fn every_codec(value_type: CascadedType) -> Vec<Codec> {
    let sets = ["rdb", "db", "rb", "b", "rd", "d", "r", ""].map(|initials| chosen(value_type, initials));
    [&[automatic(value_type)][..], &sets].concat()
}

/// Compresses into an output of exactly the bound.
fn job(codec: Codec, plain: &[u8]) -> Job {
    Job::new(plain, codec.compress_bound(plain.len() as u64).unwrap() as usize)
}

/// The values, cut to the type's width.
fn to_bytes(value_type: CascadedType, values: impl IntoIterator<Item = i64>) -> Vec<u8> {
    values
        .into_iter()
        .flat_map(|value| value.to_le_bytes().into_iter().take(value_type.byte_width() as usize))
        .collect()
}

/// Spaces are ignored.
fn from_hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter_map(|digit| digit.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (16 * pair[0] + pair[1]) as u8).collect()
}
