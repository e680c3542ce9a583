#include "shared/watch/trace.hpp"

#include <string_view>

namespace npu {

void Trace::reset() {
  flush();
  events.clear();
  length = 0;
}

void Trace::flush() {
  for (const u32 slot : counted_) {
    const Count count = std::exchange(counts_[slot], {});
    const auto type = EventType(u32(EventType::LoadUB) + slot % kScalarTypes);
    const bool loads = type == EventType::LoadUB || type == EventType::LoadGM;
    append({.site = slot / kScalarTypes,
            .count = count.accesses,
            .read_bytes = loads ? count.bytes : 0,
            .written_bytes = loads ? 0 : count.bytes,
            .type = type,
            .core = running_core});
  }
  counted_.clear();
}

void Traces::add(u32 program, const Event* events, u64 count, u64 length) {
  const u32 trace = place(events, count);
  programs_.push_back({program, trace, length});
}

u32 Traces::place(const Event* events, u64 count) {
  const auto equals = [&](u32 trace) {
    return size(trace) == count && !std::memcmp(events_.data() + starts_[trace], events, count * sizeof(Event));
  };
  if (!programs_.empty() && equals(programs_.back().trace)) return programs_.back().trace;
  const u64 hash = std::hash<std::string_view>{}({reinterpret_cast<const char*>(events), count * sizeof(Event)});
  for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at)
    if (equals(at->second)) return at->second;
  const u32 traces = starts_.size() - 1;
  if (events_.size() + count > kKept) {
    // With no room left, the trace that is nearest in length stands in.
    const auto distance = [&](u32 trace) { return std::abs(i64(size(trace) - count)); };
    u32 nearest = 0;
    for (u32 trace = 1; trace < std::min(traces, 1024u); ++trace)
      if (distance(trace) < distance(nearest)) nearest = trace;
    return nearest;
  }
  events_.insert(events_.end(), events, events + count);
  starts_.push_back(events_.size());
  by_hash_.emplace(hash, traces);
  return traces;
}

void Traces::absorb(Traces& later) {
  for (const TracedProgram& each : later.programs_)
    add(each.program, later.events_.data() + later.starts_[each.trace], later.size(each.trace), each.length);
  later.clear();
}

void Traces::clear() {
  events_.clear();
  starts_.resize(1);
  programs_.clear();
  by_hash_.clear();
}

}  // namespace npu
