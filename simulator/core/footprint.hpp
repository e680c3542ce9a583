// Which bytes an instruction touches.
#pragma once

#include "base.hpp"

namespace npu {

// Numbered as the operator library's address spaces. The bias table has no pointers, so it takes the free number.
enum class Space : u8 { Bias, GM, L1, L0A, L0B, L0C, UB, Fixpipe };
constexpr u64 kSpaces = 8;

constexpr const char* name(Space space) {
  constexpr const char* names[] = {"the bias table", "GM", "L1", "L0A", "L0B", "L0C", "UB", "the fixpipe buffer"};
  return names[static_cast<u8>(space)];
}

struct Step {
  u64 count = 1;
  u64 stride = 0;  // in bytes
};

// Runs of `bytes` bytes, repeated along two axes.
struct Footprint {
  Space space;
  u64 address;
  u64 bytes;
  Step inner = {};
  Step outer = {};

  bool empty() const { return !bytes || !inner.count || !outer.count; }
  u64 extent() const { return (outer.count - 1) * outer.stride + (inner.count - 1) * inner.stride + bytes; }
};

// A range of bytes that grows to cover all that it is shown.
struct Hull {
  u64 begin = ~u64{0};
  u64 end = 0;

  bool empty() const { return begin >= end; }
  bool meets(const Hull& other) const { return begin < other.end && other.begin < end; }
  void cover(const Hull& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
};

}  // namespace npu
