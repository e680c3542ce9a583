// Races between programs: which program first read, wrote or atomically updated each interval of GM.
//
// Nothing orders two programs but a barrier between all of them, or a lock. Accesses arrive in the programs' order.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "shared/findings.hpp"
#include "shared/global_memory.hpp"

namespace npu {

struct Touch {
  const Region* region;
  Footprint footprint;  // with the host's addresses, along one axis
  Use use;
  u32 barriers;  // that the program has passed
  Moment moment;
};

class Owners {
 public:
  Owners(const Request& request, u32 storages, Findings& findings)
      : request_(request), findings_(findings), storages_(storages) {}

  // Whether reads of the storage need not be shown. Any thread may ask.
  bool ignores_reads(u32 storage) const { return storages_[storage].ignores_reads.load(std::memory_order_relaxed); }
  // A write is shown before it happens, with its runs `from_stride` apart.
  void show(const Touch& touch, const u8* from = nullptr, u64 from_stride = 0);

 private:
  // Most tensors are only read, so their reads wait in a list until the first write. One that has had this many is
  // taken for an input.
  static constexpr u64 kWaitingReads = 1 << 14;
  static constexpr u64 kIntervals = 4'000'000;  // of 64 bytes each

  struct Claim {
    u64 begin;
    u32 program, site;
  };
  using Claims = std::map<u64, Claim>;  // by their ends
  struct Storage {
    Claims claims[3];  // by Use
    std::vector<Touch> waiting;
    bool written = false, keeps_reads = true;
    std::atomic<bool> ignores_reads = false;
  };

  // A core that loops over programs takes every one that is this far from its first, in order.
  bool share_core(u32 one, u32 other) const { return one % request_.programs == other % request_.programs; }
  void pass_barrier(u32 barriers);
  void compare(const Touch& touch, Use earlier_use, const Claims& claims, const u8* from, u64 from_stride);
  void claim(Storage& storage, const Touch& touch);

  const Request& request_;
  Findings& findings_;
  std::vector<Storage> storages_;
  u32 barriers_ = 0;
  u64 intervals_ = 0;
};

}  // namespace npu
