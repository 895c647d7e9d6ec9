// Turns the totals of groups into a column of results.
//
// Work:    a thread for each group.
// Reads:   args.totals.
// Writes:  args.output. A group with no values is null, with zero bits.
// Failure: sets args.has_overflowed.
#include "common/bitmap.cuh"
#include "compute/decimal_mean.cuh"
#include "compute/group/columns.cuh"

namespace plinth {
namespace {

using namespace group;

// Holds the widest sum, also once it has been rescaled.
constexpr u32 WORDS = 6;
using Exact = WideInt<WORDS>;

PLINTH_DEVICE Exact load_exact(Input<u64> words) {
  const u64 sign = static_cast<i64>(words[words.size - 1]) >> 63;
  Exact value;
#pragma unroll
  for (u32 i = 0; i < WORDS; ++i) value.word[i] = i < words.size ? words[i] : sign;
  return value;
}

PLINTH_DEVICE Exact checked(const GroupFinishArgs& args, const Exact& value) {
  if (value < Exact::extend(from_words<4>(args.least)) || Exact::extend(from_words<4>(args.greatest)) < value)
    atomicExch(&args.has_overflowed[0], 1u);
  return value;
}

PLINTH_DEVICE Exact bits_of(double value) { return {{static_cast<u64>(__double_as_longlong(value))}}; }

// The bits of the result of a group that has some values.
PLINTH_DEVICE Exact result_of(const GroupFinishArgs& args, u64 count, Input<u64> words) {
  switch (args.finish) {
    case GroupFinish::Least:
      return {{from_rank(args.output.storage, args.output.width, ~words[0])}};
    case GroupFinish::Greatest:
      return {{from_rank(args.output.storage, args.output.width, words[0])}};
    case GroupFinish::ExactSum:
      return checked(args, load_exact(words));
    case GroupFinish::FloatSum:
      return {{words[0]}};
    case GroupFinish::IntegerMean:
      return bits_of(static_cast<double>(static_cast<i128>(u128{words[1]} << 64 | words[0])) / count);
    case GroupFinish::DecimalMean:
      return checked(args, decimal_mean(load_exact(words), args.rescale, count));
    case GroupFinish::FloatMean:
      return bits_of(__longlong_as_double(words[0]) / count);
    case GroupFinish::Count:
      break;
  }
  return {{count}};
}

}  // namespace

PLINTH_KERNEL(group_finish, GroupFinishArgs, GROUP_THREADS) {
  const GroupOutput& output = args.output;
  const u64 group = thread_in_grid(), count = group < output.rows ? args.totals[group * args.words] : 0;
  const Exact result =
      count == 0 ? Exact{} : result_of(args, count, args.totals.slice(group * args.words + 1, args.words - 1));
  store_bits(output.validity, group, count != 0);
  if (holds_numbers(output.storage)) return store_number(output, group, result.word[0]);
  const u32 words = output.width / 8;
#pragma unroll
  for (u32 i = 0; i < 4; ++i) {
    if (group < output.rows && i < words) output.values.as<u64>()[group * words + i] = result.word[i];
  }
}

}  // namespace plinth
