// Chooses how to write a tile, from one walk over its values. codec/cascaded/encode.rs makes the same choice.
#pragma once

#include "codec/cascaded/tile_walk.cuh"

namespace plinth::cascaded {

// The least and greatest of some numbers.
template <class T>
class Range {
 public:
  PLINTH_DEVICE explicit Range(bool is_signed) : bias_(is_signed ? T{1} << (8 * sizeof(T) - 1) : 0) {}

  PLINTH_DEVICE void add(T number) {
    least_ = lesser<T>(least_, number ^ bias_);
    greatest_ = greater<T>(greatest_, number ^ bias_);
  }

  // Every lane gets the range of all lanes' numbers.
  PLINTH_DEVICE void merge_lanes() {
    least_ = warp_reduce(least_, [](T a, T b) { return lesser(a, b); });
    greatest_ = warp_reduce(greatest_, [](T a, T b) { return greater(a, b); });
  }

  // Both are 0 if there are no numbers.
  PLINTH_DEVICE T least() const { return is_empty() ? 0 : least_ ^ bias_; }
  PLINTH_DEVICE u32 bits() const { return is_empty() ? 0 : 64 - __clzll(greatest_ - least_); }

 private:
  PLINTH_DEVICE bool is_empty() const { return greatest_ < least_; }

  // Flipping the sign bit gives signed numbers the order of unsigned ones.
  T bias_;
  T least_ = static_cast<T>(~T{0}), greatest_ = 0;
};

// What the size of a tile depends on, whatever its layers. All 32 lanes must make it together, and get the same.
template <class T>
class TileStatistics {
 public:
  PLINTH_DEVICE TileStatistics(const PlainTile<T>& plain, bool is_signed) : count_(plain.values()), values_(is_signed) {
    u32 lengths = 0;
    runs_ = plain.walk([&](const Item<T>& item) {
      values_.add(item.value);
      if (item.difference == 0) return;
      jumps_.add(item.difference);
      lengths |= item.length_before - 1;
    });
    values_.merge_lanes();
    jumps_.merge_lanes();
    length_bits_ = 32 - __clz(warp_reduce(lengths, [](u32 a, u32 b) { return a | b; }));
  }

  PLINTH_DEVICE CascadedTile with_layers(u8 layers, bool packs_bits) const {
    const bool has_runs = layers & CASCADED_RUNS;
    Range<T> entries = layers & CASCADED_DELTA ? jumps_ : values_;
    if (layers == CASCADED_DELTA && runs_ < count_) entries.add(0);
    CascadedTile tile = {};
    tile.layers = layers;
    tile.runs = has_runs ? runs_ : count_;
    tile.length_bits = has_runs ? length_bits_ : 0;
    tile.base = packs_bits ? entries.least() : 0;
    tile.entry_bits = packs_bits ? entries.bits() : 8 * sizeof(T);
    tile.size = TileShape<T>{tile}.size();
    return tile;
  }

 private:
  u32 count_, runs_, length_bits_;
  Range<T> values_;
  // The differences that are not zero.
  Range<T> jumps_{true};
};

// The smallest way that the rules allow. All 32 lanes must call this together, and get the same.
template <class T>
PLINTH_DEVICE CascadedTile plan_tile(const PlainTile<T>& plain, const CascadedRules& rules) {
  const TileStatistics<T> statistics(plain, rules.is_signed);
  CascadedTile best = {};
  best.size = plain.size;
#pragma unroll
  for (u8 layers = 0; layers <= (CASCADED_RUNS | CASCADED_DELTA); ++layers) {
    const CascadedTile tile = statistics.with_layers(layers, rules.packs_bits);
    if (rules.allowed_layers >> layers & 1 && tile.size < best.size) best = tile;
  }
  return best;
}

}  // namespace plinth::cascaded
