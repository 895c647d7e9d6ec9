//! What the match finder and the encoders share. cbindgen writes `kernels/codec/matches/abi.h` from this file.

use bytemuck::NoUninit;

use crate::codec::abi::CodecArgs;
use crate::device::{Input, Output};

/// The threads of a block that works on one segment.
pub const SEGMENT_THREADS: u32 = 256;

/// The size of every segment but a chunk's last.
pub const SEGMENT_BYTES: u32 = 65536;

/// No match is shorter, which bounds the number of sequences.
pub const SHORTEST_MATCH: u32 = 4;

/// Each segment's room in scratch starts at a multiple of this.
pub const ROOM_ALIGNMENT: u32 = 16;

/// A piece of a chunk that is encoded on its own. A chunk's segments are consecutive, and an empty chunk has one.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Segment {
    pub chunk: u32,
    /// Where it lies in the chunk.
    pub start: u32,
    pub size: u32,
    /// The sum of the sizes of the segments before it, each rounded up to `ROOM_ALIGNMENT`.
    pub room: u32,
}

/// A run of literals and the match that follows it, both inside one segment. The match's source may be in an earlier
/// segment of the chunk. The bytes after a segment's last match are literals that no sequence names.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Sequence {
    /// Where the match starts in the segment. Its literals lie just before.
    pub start: u16,
    pub literals: u16,
    pub length: u16,
    pub distance: u16,
}

/// What a format allows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MatchRules {
    /// The greatest distance and length, each at most 65,535. The length is at least 258.
    pub farthest: u32,
    pub longest: u32,
    /// No match covers any of this many bytes at a chunk's end.
    pub literal_tail: u32,
    /// How far before its segment a match's source may lie: at most 32 KiB, in whole KiB.
    pub history: u32,
    pub coding: Coding,
}

/// How a format writes a sequence, which decides what the finder looks for and how hard.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Coding {
    /// In whole bytes, so that any match is worth taking.
    Bytes,
    /// With entropy codes, so that a far match must be long to pay, and a distance that recurs is cheap.
    Entropy,
}

/// The segments of some whole chunks. `kernels/codec/matches/segment.cuh` has the functions that index this.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SegmentArgs {
    /// The whole batch.
    pub chunks: CodecArgs,
    pub segments: Input<Segment>,
    /// Set by the finder: each segment's sequences, from `room / SHORTEST_MATCH` on, and how many it has.
    pub sequences: Output<Sequence>,
    pub counts: Output<u32>,
    /// Set by the encoder: the bytes that each segment takes in its chunk's output.
    pub sizes: Output<u32>,
    /// Set by placing: where those bytes start. Meaningless unless the chunk's status is `Ok`.
    pub offsets: Output<u32>,
}

/// Scratch in which each segment has a slot: its room, and `margin` bytes more.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slots {
    pub bytes: Output<u8>,
    /// A multiple of `ROOM_ALIGNMENT`.
    pub margin: u64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MatchArgs {
    pub round: SegmentArgs,
    pub rules: MatchRules,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SlotArgs {
    pub round: SegmentArgs,
    pub slots: Slots,
}

/// The threads of a block, in which each warp entropy-codes a segment of its own.
pub const ENCODER_THREADS: u32 = 128;

/// How many such blocks must fit on a multiprocessor. A warp mostly waits, so it takes many to keep one busy.
#[expect(dead_code, reason = "only kernels use it")]
pub const ENCODER_BLOCKS: u32 = 8;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DeflateEncodeArgs {
    pub round: SegmentArgs,
    pub slots: Slots,
    /// The CRC-32 of each chunk of the batch, for GZIP. Raw Deflate has none.
    pub checksums: Output<u32>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ZstdEncodeArgs {
    pub round: SegmentArgs,
    pub slots: Slots,
    /// Where each segment's literals are gathered.
    pub literals: Slots,
}
