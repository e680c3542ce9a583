// Which bytes an instruction touches.
#pragma once

#include <utility>

#include "api.hpp"

namespace npu {

constexpr const char* name(Space space) {
  constexpr const char* names[] = {"the bias table", "GM", "L1", "L0A", "L0B", "L0C", "UB", "the fixpipe buffer"};
  return names[static_cast<u8>(space)];
}

constexpr const char* verb(Use use) {
  return use == Use::Read ? "reads" : use == Use::Write ? "writes" : "atomically updates";
}

struct Step {
  u64 count = 1;
  u64 stride = 0;  // in bytes
};

// A range of bytes that grows to cover all that it is shown.
struct Hull {
  u64 begin = ~u64{0};
  u64 end = 0;

  bool empty() const { return begin >= end; }
  u64 size() const { return empty() ? 0 : end - begin; }
  bool meets(const Hull& other) const { return begin < other.end && other.begin < end; }
  bool holds(u64 address, u64 bytes) const { return begin <= address && address + bytes <= end; }
  void cover(const Hull& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }
};

// Runs of `bytes` bytes, repeated along two axes.
struct Footprint {
  Space space;
  u64 address;
  u64 bytes;
  Step inner = {};
  Step outer = {};

  bool empty() const { return !bytes || !inner.count || !outer.count; }
  u64 runs() const { return inner.count * outer.count; }
  u64 extent() const { return (outer.count - 1) * outer.stride + (inner.count - 1) * inner.stride + bytes; }
  Hull hull() const { return {address, address + extent()}; }
  Footprint at(u64 other_address) const { return {space, other_address, bytes, inner, outer}; }

  // The same bytes in as few runs as can be, with the shorter stride inside. It must not be empty.
  Footprint simplified() const {
    if (runs() == 1) return {space, address, bytes};
    Footprint simple{space, address, bytes, inner.stride ? inner : Step{}, outer.stride ? outer : Step{}};
    Step &first = simple.inner, &second = simple.outer;
    if (first.count == 1 || (second.count > 1 && second.stride < first.stride)) std::swap(first, second);
    if (second.count > 1 && second.stride == first.count * first.stride) first.count *= std::exchange(second, {}).count;
    while (first.count > 1 && first.stride <= simple.bytes) {
      simple.bytes += (first.count - 1) * first.stride;
      first = std::exchange(second, {});
    }
    return simple;
  }

  template <class Visit>
  void for_each_run(Visit visit) const {
    for (u64 row = 0; row < outer.count; ++row)
      for (u64 run = 0, begin = address + row * outer.stride; run < inner.count; ++run, begin += inner.stride)
        visit(Hull{begin, begin + bytes});
  }
};

// Some bytes that both touch, or none. They must be simplified.
Hull first_overlap(const Footprint& one, const Footprint& other);

}  // namespace npu
