// VREC and VRSQRT, which give nine significant bits.
//
// Each is the function at the middle of the operand's interval, rounded. That is how Arm's FRECPE and FRSQRTE estimate,
// and it gives every value that the Ascend C reference prints for these instructions. Those are all halves.
#pragma once

#include <cmath>

#include "shared/nan.hpp"

namespace npu::a2 {

// The middle of the floats that share this one's exponent and first `kept` bits after the point.
inline float middle_of_interval(float value, int kept) {
  const u32 width = 1 << (23 - kept);
  return std::bit_cast<float>((std::bit_cast<u32>(value) & -width) | width / 2);
}

inline float to_nine_bits(float value) { return std::bit_cast<float>((std::bit_cast<u32>(value) + 0x4000) & ~0x7fff); }

inline bool is_finite_and_not_zero(float value) { return (std::fabs(value) > 0) & (std::fabs(value) < INFINITY); }

// Both scale the operand first, so that neither it nor the estimate is subnormal.
inline float estimate_reciprocal(float value) {
  const float scale = std::fabs(value) < 1 ? 0x1p32f : 0x1p-32f;
  const bool ordinary = is_finite_and_not_zero(value);
  const float inverse = 1 / (ordinary ? middle_of_interval(value * scale, 8) : value);
  return ordinary ? to_nine_bits(inverse) * scale : inverse;
}

inline float estimate_reciprocal_root(float value) {
  const float scale = value < 1 ? 0x1p16f : 1;
  const bool ordinary = is_finite_and_not_zero(value) & (value > 0);
  const float inverse = 1 / std::sqrt(ordinary ? middle_of_interval(value * scale * scale, 7) : value);
  return ordinary ? to_nine_bits(inverse) * scale : with_one_nan(inverse);
}

}  // namespace npu::a2
