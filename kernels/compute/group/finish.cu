// Turns the totals of groups into a column of results.
//
// Work:    a thread for each group.
// Reads:   args.totals or args.bands, and any divisors and earlier overflows.
// Writes:  args.values and args.validity. A group with no values is null, with zero bits.
// Failure: sets args.has_overflowed.
#include "compute/decimal_mean.cuh"
#include "compute/group/abi.h"
#include "compute/group/float_sum.cuh"
#include "compute/order.cuh"

namespace plinth {
namespace {

using namespace group;

// Holds the widest sum, also once it has been rescaled.
constexpr u32 WORDS = 6;
using Exact = WideInt<WORDS>;

// The totals of a sum of int64 counts have this many words, of which the second holds it.
constexpr u32 DIVISOR_WORDS = 3;

PLINTH_DEVICE Exact load_exact(Input<u64> words) {
  const u64 sign = static_cast<i64>(words[words.size - 1]) >> 63;
  Exact value;
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) value.word[i] = i < words.size ? words[i] : sign;
  return value;
}

PLINTH_DEVICE Exact bits_of(double value) { return {{static_cast<u64>(__double_as_longlong(value))}}; }

PLINTH_DEVICE u64 divisor_of(const FinishArgs& args, u64 group, u64 count) {
  return args.divisors.empty() || count == 0 ? count : args.divisors[group * DIVISOR_WORDS + 1];
}

// The bits of the result of a group that has some values.
PLINTH_DEVICE Exact result_of(const FinishArgs& args, u64 divisor, Input<u64> words) {
  switch (args.finish) {
    case Finish::Least:
      return {{from_rank(args.storage, args.width, ~words[0])}};
    case Finish::Greatest:
      return {{from_rank(args.storage, args.width, words[0])}};
    case Finish::ExactSum:
      return load_exact(words);
    case Finish::IntegerMean:
      return bits_of(static_cast<double>(static_cast<i128>(u128{words[1]} << 64 | words[0])) / divisor);
    case Finish::DecimalMean:
      return decimal_mean(load_exact(words), args.rescale, divisor);
    default:
      return {{divisor}};
  }
}

PLINTH_DEVICE bool overflows(const FinishArgs& args, u64 group, const Exact& result) {
  if (group >= args.groups || (args.finish != Finish::ExactSum && args.finish != Finish::DecimalMean)) return false;
  return (!args.earlier_overflows.empty() && args.earlier_overflows[group] != 0) ||
         result < Exact::extend(from_words<4>(args.least)) || Exact::extend(from_words<4>(args.greatest)) < result;
}

// A whole warp must call this.
PLINTH_DEVICE void store(const FinishArgs& args, u64 group, bool is_valid, Exact result) {
  if (!is_valid) result = {};
  store_bits(args.validity, group, is_valid);
  if (args.storage == Storage::Bits) return store_bits(args.values.as<u32>(), group, result.word[0] & 1);
  if (group >= args.groups) return;
  if (args.width == 4) args.values.as<u32>()[group] = result.word[0];
  if (args.width == 2) args.values.as<u16>()[group] = result.word[0];
  if (args.width == 1) args.values[group] = result.word[0];
  const u32 words = args.width / 8;
#pragma unroll
  for (u32 i = 0; i < 4; ++i) {
    if (i < words) args.values.as<u64>()[group * words + i] = result.word[i];
  }
}

}  // namespace

PLINTH_KERNEL(group_finish, FinishArgs, GROUP_THREADS) {
  const u64 group = thread_in_grid();
  const u64 divisor = divisor_of(args, group, group < args.groups ? args.totals[group * args.words] : 0);
  const Exact result =
      divisor == 0 ? Exact{} : result_of(args, divisor, args.totals.slice(group * args.words + 1, args.words - 1));
  const bool has_overflowed = overflows(args, group, result);
  if (has_overflowed) atomicExch(&args.has_overflowed[0], 1u);
  store(args, group, divisor != 0 && (args.wraps || !has_overflowed), result);
}

PLINTH_KERNEL(group_finish_floats, FinishArgs, GROUP_THREADS) {
  const u64 group = thread_in_grid();
  ExactFloatSum sum;
  u64 count = 0;
  for (u32 index = 0; index < args.bands.size && group < args.groups; ++index) {
    const Input<u64> totals = args.bands[index].totals.slice(group * BAND_WORDS, BAND_WORDS);
    count += totals[0];
    if (totals[0] != 0) sum.add(args.bands[index].number, totals.from(1));
  }
  const u64 divisor = divisor_of(args, group, count);
  store(args, group, divisor != 0,
        bits_of(sum.nearest() / (args.finish == Finish::FloatMean ? greater<u64>(divisor, 1) : 1)));
}

}  // namespace plinth
