//! Seeded property tests of every codec, against the CPU libraries.
//!
//! A test's name is `CODEC::decoder|encoder::cpu|cuda::PROPERTY`. Each codec's file lists its back ends, and holds the
//! tests that are particular to its format.
//!
//! | Variable | Effect |
//! | --- | --- |
//! | `PLINTH_TEST_CUDA=1` | Runs the `cuda` tests, which otherwise say that they were skipped. `./dev sim` sets it. |
//! | `PLINTH_TEST_FULL=1` | Adds the chunks of 64 MiB. |
//! | `PLINTH_TEST_CHECKING=1` | Opens the GPU in checking mode, for compute-sanitizer. |

/// Declares, for each back end, a module that runs each property on the enclosing file's `format()`.
macro_rules! properties {
    ($side:ident on [$($back_end:ident),+]: $properties:tt) => {
        mod $side {
            $(properties!($side, $back_end, $properties);)+
        }
    };
    ($side:ident, $back_end:ident, [$($property:ident),+]) => {
        mod $back_end {
            $(#[test]
            fn $property() {
                if let Some(stream) = crate::batch::$back_end() {
                    crate::$side::$property(&stream, &super::super::format());
                }
            })+
        }
    };
}

macro_rules! decoder_tests {
    ($($back_end:ident),+) => {
        properties!(decoder on [$($back_end),+]: [shapes, offsets, small_outputs, truncation, damage, huge_chunk]);
    };
}

macro_rules! encoder_tests {
    ($($back_end:ident),+) => {
        properties!(encoder on [$($back_end),+]: [shapes, offsets, incompressible, small_outputs, huge_chunk]);
    };
}

mod arguments;
mod batch;
mod data;
mod decoder;
mod encoder;
mod entropy;
mod matches;
mod plain_size;

mod cascaded;
mod deflate;
mod deflate_writer;
mod gzip;
mod inflate;
mod lz4;
mod snappy;
mod zstd;
mod zstd_frames;

use plinth::Codec;

/// A codec, and the library that it is judged against.
struct Format {
    codec: Codec,
    /// Compresses in one of the library's ways, such as its levels, which any number picks.
    write: fn(plain: &[u8], way: usize) -> Vec<u8>,
    /// Decompresses a whole chunk of at most `room` plain bytes.
    read: fn(packed: &[u8], room: usize) -> Option<Vec<u8>>,
    /// Whether a decoder must refuse every damaged chunk that the library refuses.
    is_strict: bool,
}
