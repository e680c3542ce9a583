// The chip's number formats, and rounding between them.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "shared/base.hpp"

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace npu {

enum class Rounding { Even, Away, Floor, Ceil, Zero, Odd };

// Rounds a binary float's magnitude to `kept` = magnitude >> dropped bits, given the `rest` that was dropped.
template <Rounding mode, class Bits>
Bits round_magnitude(Bits kept, Bits rest, Bits halfway, bool negative) {
  if constexpr (mode == Rounding::Even) return kept + (rest + (kept & 1) > halfway);
  if constexpr (mode == Rounding::Away) return kept + (rest >= halfway);
  if constexpr (mode == Rounding::Floor) return kept + (negative & (rest != 0));
  if constexpr (mode == Rounding::Ceil) return kept + (!negative & (rest != 0));
  if constexpr (mode == Rounding::Odd) return kept | (rest != 0);
  return kept;
}

struct Half {
  u16 bits;

  template <Rounding mode = Rounding::Even>
  static Half from(float value) {
    const u32 word = std::bit_cast<u32>(value), magnitude = word & 0x7fffffff;
    const bool negative = word >> 31;
    const auto with_sign = [&](u32 rest) { return Half{static_cast<u16>(u32{negative} << 15 | rest)}; };
    if (magnitude >= 0x7f800000) return with_sign(magnitude == 0x7f800000 ? 0x7c00 : 0x7e00 | field(word, 13, 10));
    if (magnitude >= 0x47800000) return with_sign(round_magnitude<mode, u32>(0x7bff, 3, 2, negative));
    // A subnormal result drops more bits, the leading one included.
    const u32 exponent = magnitude >> 23;
    const u32 dropped = exponent > 112 ? 13 : std::min(126 - exponent, 31u);
    const u32 digits = exponent > 112 ? magnitude - (112u << 23) : (magnitude & 0x7fffff) | u32{exponent != 0} << 23;
    return with_sign(
        round_magnitude<mode, u32>(digits >> dropped, digits & low_bits(dropped), 1u << (dropped - 1), negative));
  }

  explicit operator float() const {
    const u32 magnitude = u32{bits & 0x7fffu} << 13;
    const u32 finite = std::bit_cast<u32>(std::bit_cast<float>(magnitude) * 0x1p112f);
    const u32 special = magnitude | 0x7f800000 | u32{(bits & 0x3ff) != 0} << 22;
    return std::bit_cast<float>(u32{bits & 0x8000u} << 16 | ((bits & 0x7c00) == 0x7c00 ? special : finite));
  }
};

struct BFloat {
  u16 bits;

  template <Rounding mode = Rounding::Even>
  static BFloat from(float value) {
    const u32 word = std::bit_cast<u32>(value);
    const u32 rounded = round_magnitude<mode, u32>(word >> 16, word & 0xffff, 0x8000, word >> 31);
    return {static_cast<u16>(value != value ? word >> 16 | 0x40 : rounded)};
  }

  explicit operator float() const { return std::bit_cast<float>(u32{bits} << 16); }
};

template <class T>
constexpr bool kIsShortFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat>;

// The type in which the host computes on a T. One float operation followed by `narrow` rounds as the short type would.
template <class T>
using Wide = std::conditional_t<kIsShortFloat<T>, float, T>;

template <class T>
T narrow(Wide<T> value) {
  if constexpr (kIsShortFloat<T>) {
    return T::from(value);
  } else {
    return value;
  }
}

template <class T>
void widen_all(Wide<T>* to, const u8* from, u64 count) {
  u64 lane = 0;
#ifdef __F16C__
  if constexpr (std::is_same_v<T, Half>) {
#ifdef __AVX512F__
    for (; lane < count / 16 * 16; lane += 16)
      _mm512_storeu_ps(to + lane, _mm512_maskz_cvtph_ps(0xffff, load<__m256i>(from + 2 * lane)));
#endif
    for (; lane < count / 8 * 8; lane += 8)
      _mm256_storeu_ps(to + lane, _mm256_cvtph_ps(load<__m128i>(from + 2 * lane)));
  }
#endif
  for (; lane < count; ++lane) to[lane] = static_cast<Wide<T>>(load<T>(from, lane));
}

template <class T>
void narrow_all(u8* to, const Wide<T>* from, u64 count) {
  u64 lane = 0;
#ifdef __F16C__
  if constexpr (std::is_same_v<T, Half>) {
#ifdef __AVX512F__
    for (; lane < count / 16 * 16; lane += 16)
      store(to + 2 * lane, 0, _mm512_maskz_cvtps_ph(0xffff, _mm512_loadu_ps(from + lane), _MM_FROUND_TO_NEAREST_INT));
#endif
    for (; lane < count / 8 * 8; lane += 8)
      store(to + 2 * lane, 0, _mm256_cvtps_ph(_mm256_loadu_ps(from + lane), _MM_FROUND_TO_NEAREST_INT));
  }
#endif
  for (; lane < count; ++lane) store(to, lane, narrow<T>(from[lane]));
}

template <class To, class From>
To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  return value >= static_cast<From>(Limits::max())   ? Limits::max()
         : value <= static_cast<From>(Limits::min()) ? Limits::min()
                                                     : static_cast<To>(value == value ? value : 0);
}

// Integer sums and products wrap.
template <class T>
T add(T a, T b) {
  if constexpr (std::is_integral_v<T>) return static_cast<T>(static_cast<u32>(a) + static_cast<u32>(b));
  return a + b;
}

// The chip's maximum and minimum propagate NaN, and take +0 as greater than -0.
template <class T>
T maximum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return std::max(a, b);
  } else {
    const float tie = std::bit_cast<float>(std::bit_cast<u32>(a) & std::bit_cast<u32>(b));
    return a == b ? tie : (a > b) | (a != a) ? a : b;
  }
}

template <class T>
T minimum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return std::min(a, b);
  } else {
    return -maximum(-a, -b);
  }
}

// How intrinsics spell a type.
template <class T>
std::string suffix() {
  if (std::is_same_v<T, BFloat>) return "bf16";
  return format("%c%zu", !std::is_integral_v<T> ? 'f' : std::is_signed_v<T> ? 's' : 'u', 8 * sizeof(T));
}

}  // namespace npu
