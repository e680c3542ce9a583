#include "shared/footprint.hpp"

namespace npu {

Hull first_overlap(const Footprint& one, const Footprint& other) {
  if (one.runs() > other.runs()) return first_overlap(other, one);
  // Columns of one matrix are the common case, and their hulls always meet.
  if (const u64 pitch = one.inner.stride;
      one.inner.count > 1 && pitch == other.inner.stride && one.outer.count == 1 && other.outer.count == 1) {
    const u64 shift = (other.address % pitch + pitch - one.address % pitch) % pitch;
    if (shift >= one.bytes && shift + other.bytes <= pitch) return {};
  }
  Hull found;
  one.for_each_run([&](const Hull run) {
    for (u64 outer = 0; outer < other.outer.count && found.empty(); ++outer) {
      const u64 base = other.address + outer * other.outer.stride;
      const u64 skipped = run.begin < base + other.bytes ? 0
                          : other.inner.count == 1       ? 1
                                                         : (run.begin - base - other.bytes) / other.inner.stride + 1;
      const u64 begin = base + skipped * other.inner.stride;
      if (skipped < other.inner.count && begin < run.end)
        found = {std::max(begin, run.begin), std::min(begin + other.bytes, run.end)};
    }
  });
  return found;
}

}  // namespace npu
