// Integer names and small helpers that every file uses.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace npu {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

// The unit in which on-chip memories are addressed and strided.
constexpr u64 kBlock = 32;
// What the vector unit takes in one step.
constexpr u64 kRepeatBytes = 8 * kBlock;

constexpr u64 low_bits(u64 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }
constexpr u64 field(u64 word, int position, int width) { return (word >> position) & low_bits(width); }
constexpr u64 ceil_div(u64 value, u64 unit) { return (value + unit - 1) / unit; }
constexpr u64 round_up(u64 value, u64 unit) { return ceil_div(value, unit) * unit; }

// Simulated memory holds bytes of any type and alignment.
template <class T>
T load(const u8* from, u64 index = 0) {
  T value;
  std::memcpy(&value, from + index * sizeof(T), sizeof(T));
  return value;
}

template <class T>
void store(u8* to, u64 index, T value) {
  std::memcpy(to + index * sizeof(T), &value, sizeof(T));
}

// Fills `bytes` bytes with copies of the low `element` bytes of `value`.
inline void fill(u8* to, u64 bytes, u64 value, u64 element) {
  const u64 pattern = (value & low_bits(8 * element)) * (~u64{0} / low_bits(8 * element));
  for (u64 word = 0; word < bytes / 8; ++word) store(to, word, pattern);
  for (u64 byte = bytes / 8 * 8; byte < bytes; ++byte) to[byte] = static_cast<u8>(pattern >> (byte % 8 * 8));
}

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

}  // namespace npu
