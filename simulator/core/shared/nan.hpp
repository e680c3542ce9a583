// Which NaN a host's arithmetic gives depends on the processor, and on the order in which its compiler put the
// operands.
#pragma once

#include <type_traits>

#include "shared/base.hpp"

namespace npu {

// The chip's own pattern is not published.
constexpr float kNan = std::bit_cast<float>(0x7fffffffu);

// Gives every NaN the same bits. Integers pass unchanged.
template <class T>
T with_one_nan(T value) {
  if constexpr (std::is_same_v<T, float>) return value == value ? value : kNan;
  return value;
}

}  // namespace npu
