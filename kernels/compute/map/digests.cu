// Digests of a row's bytes, in hexadecimal: MD5 (RFC 1321), SHA-1 and SHA-256 (FIPS 180-4). `map.cuh` has the
// contract, and `compute/map/digests.rs` the CPU code. All three take the same blocks of sixteen words:
//
//   the bytes | 0x80 | zeros, up to the last 8 bytes of a block | the number of bits

#include "compute/map/map.cuh"

namespace plinth::map {
namespace {

using Block = u32[16];

struct Constants {
  u32 words[64];
};

// The first 32 bits of the fractions of the square or cube roots of the primes.
constexpr Constants root_fractions(u32 degree) {
  Constants roots = {};
  for (u32 prime = 2, count = 0; count < 64; ++prime) {
    u32 factor = 2;
    while (prime % factor != 0) ++factor;
    if (factor != prime) continue;
    u64 root = 0;
    for (u64 bit = u64{1} << 36; bit != 0; bit /= 2) {
      const u128 tried = root | bit;
      if (tried * tried * (degree == 3 ? tried : 1) <= u128{prime} << 32 * degree) root |= bit;
    }
    roots.words[count++] = static_cast<u32>(root);
  }
  return roots;
}

// The same of the sizes of the sines of 1 to 64.
constexpr Constants sine_fractions() {
  constexpr double PI = 3.14159265358979323846;
  Constants sines = {};
  for (u32 angle = 1; angle <= 64; ++angle) {
    const double x = angle - static_cast<u32>(angle / PI) * PI;
    double sine = 0, term = x;
    for (u32 power = 1; power < 40; power += 2) sine += term, term *= -x * x / ((power + 1) * (power + 2));
    sines.words[angle - 1] = static_cast<u32>(sine * 0x1p32);
  }
  return sines;
}

__device__ constexpr Constants SQUARE_ROOTS = root_fractions(2), CUBE_ROOTS = root_fractions(3),
                               SINES = sine_fractions();

PLINTH_DEVICE u32 rotate_right(u32 word, u32 count) { return rotate_left(word, 32 - count); }
PLINTH_DEVICE u32 choose(u32 by, u32 ones, u32 zeros) { return (by & ones) | (~by & zeros); }
PLINTH_DEVICE u32 majority(u32 a, u32 b, u32 c) { return choose(a ^ b, c, a); }
PLINTH_DEVICE u32 swapped(u32 word) { return swap_bytes(u64{word}) >> 32; }

// Each has the first values of its state, and one round, which moves the state's words along by one.
struct Md5 {
  static constexpr u32 WORDS = 4, ROUNDS = 64;
  static constexpr bool IS_BIG_ENDIAN = false;

  static PLINTH_DEVICE u32 first(u32 place) {
    const u32 word = place % 2 == 0 ? 0x67452301 : 0xefcdab89;
    return place < 2 ? word : ~word;
  }

  static PLINTH_DEVICE void round(u32 at, Block& block, u32 (&state)[WORDS]) {
    const auto [a, b, c, d] = state;
    const u32 stage = at / 16;
    const u32 mixed = stage == 0   ? choose(b, c, d)
                      : stage == 1 ? choose(d, b, c)
                      : stage == 2 ? b ^ c ^ d
                                   : c ^ (b | ~d);
    const u32 place = stage == 0 ? at : stage == 1 ? 5 * at + 1 : stage == 2 ? 3 * at + 5 : 7 * at;
    const u32 shifts = stage == 0 ? 0x16110c07 : stage == 1 ? 0x140e0905 : stage == 2 ? 0x17100b04 : 0x150f0a06;
    state[0] = d, state[2] = b, state[3] = c;
    state[1] = b + rotate_left(a + mixed + SINES.words[at] + block[place % 16], shifts >> at % 4 * 8 & 0xff);
  }
};

struct Sha1 {
  static constexpr u32 WORDS = 5, ROUNDS = 80;
  static constexpr bool IS_BIG_ENDIAN = true;

  static PLINTH_DEVICE u32 first(u32 place) { return place < 4 ? Md5::first(place) : 0xc3d2e1f0; }

  static PLINTH_DEVICE void round(u32 at, Block& block, u32 (&state)[WORDS]) {
    const auto [a, b, c, d, e] = state;
    u32& word = block[at % 16];
    if (at >= 16) word = rotate_left(word ^ block[(at - 3) % 16] ^ block[(at - 8) % 16] ^ block[(at - 14) % 16], 1);
    const u32 stage = at / 20, mixed = stage == 0 ? choose(b, c, d) : stage == 2 ? majority(b, c, d) : b ^ c ^ d;
    const u32 constant = stage == 0 ? 0x5a827999 : stage == 1 ? 0x6ed9eba1 : stage == 2 ? 0x8f1bbcdc : 0xca62c1d6;
    state[0] = rotate_left(a, 5) + mixed + e + constant + word;
    state[1] = a, state[2] = rotate_left(b, 30), state[3] = c, state[4] = d;
  }
};

struct Sha256 {
  static constexpr u32 WORDS = 8, ROUNDS = 64;
  static constexpr bool IS_BIG_ENDIAN = true;

  static PLINTH_DEVICE u32 first(u32 place) { return SQUARE_ROOTS.words[place]; }

  static PLINTH_DEVICE void round(u32 at, Block& block, u32 (&state)[WORDS]) {
    const auto [a, b, c, d, e, f, g, h] = state;
    u32& word = block[at % 16];
    if (at >= 16) {
      const u32 x = block[(at - 15) % 16], y = block[(at - 2) % 16];
      word += (rotate_right(x, 7) ^ rotate_right(x, 18) ^ x >> 3) + block[(at - 7) % 16] +
              (rotate_right(y, 17) ^ rotate_right(y, 19) ^ y >> 10);
    }
    const u32 sum = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) + choose(e, f, g) +
                    CUBE_ROOTS.words[at] + word;
    state[0] = sum + (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + majority(a, b, c);
    state[1] = a, state[2] = b, state[3] = c, state[4] = d + sum, state[5] = e, state[6] = f, state[7] = g;
  }
};

// The last `count` digits of a number. `ten` is the first letter.
PLINTH_DEVICE void write_hex(u64 number, u32 count, u32 ten, Out& out) {
  while (count > 0) {
    const u32 digit = number >> 4 * --count & 15;
    out.byte(digit < 10 ? '0' + digit : ten + digit - 10);
  }
}

// Eight bytes of what is hashed, lowest first.
PLINTH_DEVICE u64 padded_word(const Text& text, u64 at) {
  if (at > text.size()) return 0;
  const u64 rest = text.size() - at;
  return (text.word(at) & low_bytes(rest)) | (rest < 8 ? u64{0x80} << 8 * rest : 0);
}

template <class Digest>
PLINTH_DEVICE void write_digest(const Text& text, Out& out) {
  const auto in_order = [](u32 word) { return Digest::IS_BIG_ENDIAN ? swapped(word) : word; };
  const u64 bits = 8 * text.size(), end = out.room == 0 ? 0 : (text.size() + 8) / 64 * 64 + 64;
  u32 total[Digest::WORDS], state[Digest::WORDS];
#pragma unroll
  for (u32 place = 0; place < Digest::WORDS; ++place) total[place] = state[place] = Digest::first(place);
  for (u64 start = 0; start < end; start += 64) {
    Block block;
#pragma unroll
    for (u32 pair = 0; pair < 8; ++pair) {
      const u64 at = start + 8 * pair;
      const u64 word = at + 8 < end ? padded_word(text, at) : Digest::IS_BIG_ENDIAN ? swap_bytes(bits) : bits;
      block[2 * pair] = in_order(word), block[2 * pair + 1] = in_order(word >> 32);
    }
#pragma unroll
    for (u32 at = 0; at < Digest::ROUNDS; ++at) Digest::round(at, block, state);
#pragma unroll
    for (u32 place = 0; place < Digest::WORDS; ++place) state[place] = total[place] += state[place];
  }
#pragma unroll
  for (const u32 word : total) write_hex(swapped(in_order(word)), 8, 'a', out);
}

PLINTH_DEVICE void compute(DigestOp op, const Row& row, Out& out) {
  if (op == DigestOp::HexOfNumber) return write_hex(row.integer(0), (67 - __clzll(row.integer(0) | 1)) / 4, 'A', out);
  const Text text = row.text(0);
  if (op == DigestOp::Md5) return write_digest<Md5>(text, out);
  if (op == DigestOp::Sha1) return write_digest<Sha1>(text, out);
  if (op == DigestOp::Sha256) return write_digest<Sha256>(text, out);
  for (u64 at = 0; at < text.size(); ++at) write_hex(text.byte(at), 2, 'A', out);
}

}  // namespace

PLINTH_KERNEL(map_digests, MapArgs, MAP_THREADS) {
  map_rows<DigestOp>(args, [](DigestOp op, const Row& row, Out& out) { compute(op, row, out); });
}

}  // namespace plinth::map
