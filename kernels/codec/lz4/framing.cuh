// The ways in which writers have wrapped LZ4 blocks for Parquet's older codec LZ4. Sizes are in bytes.
//
//   none    := block
//   hadoop  := (plain size (4)  (size (4)  block)*)*                                 sizes are big-endian
//   frame   := magic (4)  flags (1)  limit (1)  [plain size (8)]  check (1)  (size (4)  block  [check (4)])*  0 (4)
//              [check (4)]
//
// In a frame, a size's highest bit marks a block that is not compressed. Each check is an XXH32.
#pragma once

#include "common/cursor.cuh"
#include "common/xxhash.cuh"

namespace plinth {

constexpr u32 LZ4_FRAME_MAGIC = 0x184d2204;

enum class Lz4Framing { None, Hadoop, Frame };

struct Lz4Block {
  Bytes bytes;
  bool is_compressed;
};

class Lz4Blocks {
 public:
  PLINTH_DEVICE Lz4Blocks(Bytes page, Lz4Framing framing) : page_(page), input_(page), framing_(framing) {
    if (framing == Lz4Framing::Frame) position_ = flags() & HAS_PLAIN_SIZE ? 15 : 7;
    // Given no bytes, Arrow's writers still write a block: 00 00 00 00  00 00 00 01  00.
    const bool is_one_empty_block = input_.size() == 9 && input_.load64(1) == u64{1} << 48 && input_.byte(0) == 0;
    if (framing == Lz4Framing::Hadoop && is_one_empty_block) position_ = 9;
  }

  // Finds the block that comes after `written` plain bytes, unless the page ends here or is wrong.
  PLINTH_DEVICE bool next(u32 written, Lz4Block& block) {
    if (framing_ == Lz4Framing::None) return position_ == 0 && take(input_.size(), true, block);
    if (framing_ == Lz4Framing::Hadoop) {
      while (written == plain_end_ && position_ < input_.size()) plain_end_ += big_endian();
      return written < plain_end_ && take(big_endian(), true, block);
    }
    const u32 size = input_.load32(position_);
    position_ += size == 0 && (flags() & HAS_LAST_CHECK) ? 8 : 4;
    if (size == 0 || !take(size & INT32_MAX, size <= INT32_MAX, block)) return false;
    position_ += flags() & HAS_BLOCK_CHECKS ? 4 : 0;
    return true;
  }

  // Once there is no next block: whether that is because the page has ended, as it should.
  PLINTH_DEVICE bool is_whole(u32 written) const {
    return position_ == input_.size() && (framing_ != Lz4Framing::Hadoop || written == plain_end_);
  }

  // Whether a frame that is whole, and has not been walked yet, agrees with its checks. One thread may call this.
  PLINTH_DEVICE bool checks_hold(Bytes plain) {
    const u32 header_check = position_ - 1;
    if (input_.byte(header_check) != (xxhash::xxh32(page_.slice(4, header_check - 4)) >> 8 & 0xff)) return false;
    for (Lz4Block block; (flags() & HAS_BLOCK_CHECKS) && next(0, block);) {
      if (input_.load32(position_ - 4) != xxhash::xxh32(block.bytes)) return false;
    }
    return !(flags() & HAS_LAST_CHECK) || input_.load32(input_.size() - 4) == xxhash::xxh32(plain);
  }

 private:
  enum Flag : u32 { HAS_LAST_CHECK = 4, HAS_PLAIN_SIZE = 8, HAS_BLOCK_CHECKS = 16 };

  PLINTH_DEVICE u32 flags() const { return input_.byte(4); }

  PLINTH_DEVICE u32 big_endian() {
    position_ += 4;
    return __byte_perm(input_.load32(position_ - 4), 0, 0x0123);
  }

  PLINTH_DEVICE bool take(u32 size, bool is_compressed, Lz4Block& block) {
    const bool is_there = (size > 0 || !is_compressed) && input_.holds(position_, size);
    if (is_there) block = {page_.slice(position_, size), is_compressed};
    position_ = is_there ? position_ + size : input_.size() + 1;
    return is_there;
  }

  const Bytes page_;
  const Cursor input_;
  const Lz4Framing framing_;
  u32 position_ = 0;
  u64 plain_end_ = 0;
};

}  // namespace plinth
