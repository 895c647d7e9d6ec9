// Written by `./dev headers` from the abi.rs in the matching Rust folder. Edit that file, not this one.

#pragma once

#include <cstddef>
#include <cstdint>
#include "codec/abi.h"
#include "device/abi.h"
#include "common/span.cuh"

namespace plinth {

// The threads of a block that works on one segment.
constexpr static const uint32_t SEGMENT_THREADS = 256;

// The size of every segment but a chunk's last.
constexpr static const uint32_t SEGMENT_BYTES = 65536;

// No match is shorter, which bounds the number of sequences.
constexpr static const uint32_t SHORTEST_MATCH = 4;

// Each segment's room in scratch starts at a multiple of this.
constexpr static const uint32_t ROOM_ALIGNMENT = 16;

// The threads of a block, in which each warp entropy-codes a segment of its own.
constexpr static const uint32_t ENCODER_THREADS = 128;

// How many such blocks must fit on a multiprocessor. A warp mostly waits, so it takes many to keep one busy.
constexpr static const uint32_t ENCODER_BLOCKS = 8;

// How a format writes a sequence, which decides what the finder looks for and how hard.
enum class Coding : uint32_t {
  // In whole bytes, so that any match is worth taking.
  Bytes,
  // With entropy codes, so that a far match must be long to pay, and a distance that recurs is cheap.
  Entropy,
};

// A piece of a chunk that is encoded on its own. A chunk's segments are consecutive, and an empty chunk has one.
struct Segment {
  uint32_t chunk;
  // Where it lies in the chunk.
  uint32_t start;
  uint32_t size;
  // The sum of the sizes of the segments before it, each rounded up to `ROOM_ALIGNMENT`.
  uint32_t room;
};

// A run of literals and the match that follows it, both inside one segment. The match's source may be in an earlier
// segment of the chunk. The bytes after a segment's last match are literals that no sequence names.
struct alignas(8) Sequence {
  // Where the match starts in the segment. Its literals lie just before.
  uint16_t start;
  uint16_t literals;
  uint16_t length;
  uint16_t distance;
};

// What a format allows.
struct MatchRules {
  // The greatest distance and length, each at most 65,535. The length is at least 258.
  uint32_t farthest;
  uint32_t longest;
  // No match covers any of this many bytes at a chunk's end.
  uint32_t literal_tail;
  // How far before its segment a match's source may lie: at most 32 KiB, in whole KiB.
  uint32_t history;
  Coding coding;
};

// The segments of some whole chunks. `kernels/codec/matches/segment.cuh` has the functions that index this.
struct SegmentArgs {
  // The whole batch.
  CodecArgs chunks;
  Input<Segment> segments;
  // Set by the finder: each segment's sequences, from `room / SHORTEST_MATCH` on, and how many it has.
  Output<Sequence> sequences;
  Output<uint32_t> counts;
  // Set by the encoder: the bytes that each segment takes in its chunk's output.
  Output<uint32_t> sizes;
  // Set by placing: where those bytes start. Meaningless unless the chunk's status is `Ok`.
  Output<uint32_t> offsets;
};

// Scratch in which each segment has a slot: its room, and `margin` bytes more.
struct Slots {
  Output<uint8_t> bytes;
  // A multiple of `ROOM_ALIGNMENT`.
  uint64_t margin;
};

struct MatchArgs {
  SegmentArgs round;
  MatchRules rules;
};

struct SlotArgs {
  SegmentArgs round;
  Slots slots;
};

struct DeflateEncodeArgs {
  SegmentArgs round;
  Slots slots;
  // The CRC-32 of each chunk of the batch, for GZIP. Raw Deflate has none.
  Output<uint32_t> checksums;
};

struct ZstdEncodeArgs {
  SegmentArgs round;
  Slots slots;
  // Where each segment's literals are gathered.
  Slots literals;
};

}  // namespace plinth
