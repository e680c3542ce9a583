// What each program issued, in enough detail to time it. Most programs issue the same, so each trace is kept once.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "api.hpp"

namespace npu {

// One program's events, for all its cores. A wait comes after the set that ends it.
class Trace {
 public:
  void reset();
  void add(const Event& event) {
    if (!counted_.empty()) flush();
    append(event);
  }
  // Scalar accesses come by the million, so those between two other events are counted by site.
  void count(u32 site, EventType type, u32 bytes) {
    const u32 slot = site * kScalarTypes + (u32(type) - u32(EventType::LoadUB));
    if (slot >= counts_.size()) [[unlikely]]
      counts_.resize(slot + 1);
    Count& count = counts_[slot];
    if (!count.accesses++) counted_.push_back(slot);
    count.bytes += bytes;
  }
  // Turns the counts into events of the core that last ran.
  void flush();

  u8 running_core = 0;
  std::vector<Event> events;
  u64 length = 0;  // of which `events` may be only the start

 private:
  static constexpr u32 kScalarTypes = 4;
  static constexpr u64 kKept = 1 << 20;

  struct Count {
    u32 accesses = 0, bytes = 0;
  };

  void append(const Event& event) {
    if (length++ < kKept) events.push_back(event);
  }

  std::vector<Count> counts_;
  std::vector<u32> counted_;
};

// The traces of some programs.
class Traces {
 public:
  void add(u32 program, const Event* events, u64 count, u64 length);
  // Takes over the traces of later programs.
  void absorb(Traces& later);
  void clear();
  Profile profile() const {
    return {events_.data(), starts_.data(), starts_.size() - 1, programs_.data(), programs_.size()};
  }

 private:
  static constexpr u64 kKept = 3 << 20;

  u32 place(const Event* events, u64 count);
  u64 size(u32 trace) const { return starts_[trace + 1] - starts_[trace]; }

  std::vector<Event> events_;
  std::vector<u64> starts_ = {0};
  std::vector<TracedProgram> programs_;
  std::unordered_multimap<u64, u32> by_hash_;
};

}  // namespace npu
