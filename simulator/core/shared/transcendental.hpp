// exp and ln within one unit in the last place. They are branch-free so that they vectorise, and use no library so
// that every host gives the same bits.
#pragma once

#include "shared/numbers.hpp"

namespace npu {

// ln 2 in two parts; the first is short, so that its product with an exponent is exact.
constexpr float kLn2High = 0.693359375f, kLn2Low = -2.12194440e-4f;

inline float exponential(float x) {
  // Results that vanish are not computed, since subnormal arithmetic is slow on some hosts.
  const bool vanishes = x < -104.0f;
  const float bounded = vanishes ? 0.0f : x > 89.0f ? 89.0f : x;
  // Adding 1.5 * 2^23 rounds to an integer and leaves it in the low bits.
  const float shifted = bounded * 1.44269504f + 0x1.8p23f, whole = shifted - 0x1.8p23f;
  const float r = bounded - whole * kLn2High - whole * kLn2Low;
  const float tail = 0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)))));
  // 2^whole in two factors, since it may lie outside the normal range.
  const i32 exponent = static_cast<i32>(std::bit_cast<u32>(shifted) - std::bit_cast<u32>(0x1.8p23f));
  const auto power = [](i32 n) { return std::bit_cast<float>(static_cast<u32>(n + 127) << 23); };
  const float result = (1.0f + (r + r * r * tail)) * power(exponent >> 1) * power(exponent - (exponent >> 1));
  return vanishes ? 0.0f : result;
}

inline float logarithm(float x) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr u32 root_half = std::bit_cast<u32>(0.70710678f);
  const bool subnormal = x < 0x1p-126f;
  const u32 offset = std::bit_cast<u32>(x * (subnormal ? 0x1p23f : 1.0f)) - root_half;
  const float exponent = static_cast<float>((static_cast<i32>(offset) >> 23) - (subnormal ? 23 : 0));
  // x = 2^exponent * (1 + f), and ln(1 + f) = 2 atanh(s) = f - s * (f - series).
  const float f = std::bit_cast<float>((offset & 0x7fffff) + root_half) - 1.0f;
  const float s = f / (2.0f + f), z = s * s;
  const float series = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
  const float result = exponent * kLn2High + (f - (s * (f - series) - exponent * kLn2Low));
  return x == infinity ? x : x > 0 ? result : x == 0 ? -infinity : std::numeric_limits<float>::quiet_NaN();
}

}  // namespace npu
