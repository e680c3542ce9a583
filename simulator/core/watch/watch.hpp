// Follows one core's instructions for the sanitizer and the profiler. A plain launch has no Watch.
//
// Undefined data is followed by running an instruction that reads some a second time, on the shadow of memory. That is
// exact for all that moves data, and for sums and products, in which a set shadow is a NaN. Other instructions look at
// `Core::shadowing` and say themselves what becomes undefined.
#pragma once

#include <optional>

#include "core.hpp"
#include "watch/order.hpp"
#include "watch/shadow.hpp"
#include "watch/trace.hpp"

namespace npu {

// What the cores of a watched program share.
struct Watched {
  explicit Watched(const Request& request);
  void reset(u32 cores);

  // A read of memory that nothing had written.
  struct Source {
    u32 site;
    Space space;
    u64 address;
  };

  Order order;
  Trace trace;
  std::vector<Source> sources;  // by origin, from kFirstSource on
  u64 workspace_bytes = 0;      // the program's share
  std::optional<Shadow> workspace;
};

class Watch {
 public:
  Watch(Core& core, u32 core_index);

  void reset();
  void finish();
  // Around the time in which this core, not another, runs.
  void resume() { shared_.trace.running_core = index_; }
  void suspend() { shared_.trace.flush(); }

  // Around an instruction of any pipe but the scalar one.
  void issue(const Intrinsic& instruction, const u64* operands);
  void retire();
  // The instruction's accesses. They return where it shall find the bytes: at `data`, or in the shadow.
  u8* local(const Footprint& footprint, Use use, u8* data);
  const u8* read_global(const Place& place, const Footprint& footprint);
  void write_global(const Place& place, const Footprint& footprint, Use use);
  void write_global_shadow(const Place& place, const Footprint& footprint, const u8* from, u64 from_stride);
  // Steps of the vector unit or the cube, and how many bytes of their lanes were active.
  void work(u64 steps, u64 active_bytes) {
    event_.count = steps;
    event_.active_bytes = active_bytes;
  }
  // The instruction has a scalar operand, which may be undefined.
  void take_scalar() { spoiler_ = scalar_origin(); }
  // A unit flag makes the instruction wait for the other pipe.
  void follow(Pipe earlier);
  // While shadowing: an undefined operand decides an address.
  void undefined_address();

  void scalar_ub(u64 address, u64 bytes, Use use) {
    const Footprint footprint{Space::UB, address, bytes};
    ++core_.program.steps;
    if (profiles_) shared_.trace.count(core_.site, use == Use::Read ? EventType::LoadUB : EventType::StoreUB, bytes);
    if (!checks_) return;
    order_scalar(memory_of(Space::UB), footprint, use, nullptr);
    if (core_.undefined_operand | core_.undefined_index | core_.undefined_loaded ||
        !shadow(Space::UB).block_is_defined(address))
      follow_scalar(&shadow(Space::UB), footprint, use);
  }
  void scalar_global(const Place& place, u64 bytes, Use use);
  void read_result_register() { core_.undefined_loaded = std::max(core_.undefined_loaded, register_origin_); }
  void branch_on(Origin origin);

  void set_event(Pipe from, Pipe to, u64 id);
  void wait_for_event(Pipe from, Pipe to, u64 id);
  void barrier(Pipe pipe);
  void set_cross_flag(Pipe pipe, SyncMode mode, u64 flag);
  void wait_for_cross_flag(u64 flag);

 private:
  struct Write {
    Shadow* shadow;
    Footprint footprint;
  };

  Shadow& shadow(Space space) {
    auto& slot = shadows_[u8(space)];
    if (!slot) [[unlikely]]
      slot.emplace(core_.window(space));
    return *slot;
  }
  u32 queue(Pipe pipe) const { return queue_of(index_, pipe); }
  u32 memory_of(Space space) const { return index_ * kSpaces + u8(space); }
  static u32 memory_of(const Region& region) { return kProgramCores * kSpaces + region.storage; }

  void order(u32 memory, const Footprint& footprint, Use use, const Region* region);
  // A scalar load has finished before the next instruction is issued, so only stores are logged.
  void order_scalar(u32 memory, const Footprint& footprint, Use use, const Region* region) {
    const u32 own = queue(Pipe::Scalar);
    if (const Hazard hazard = shared_.order.check(memory, footprint, use, own); hazard.earlier) [[unlikely]]
      report(hazard, use, region);
    if (use != Use::Read) shared_.order.log(memory, {footprint, use, own, core_.site, core_.instruction});
  }
  void report(const Hazard& hazard, Use use, const Region* region);
  void trace_global(const Place& place, const Footprint& footprint, Use use);
  void trace_sync(EventType type, Pipe pipe, u8 detail, u64 id);

  // The footprint within the program's share of the workspace, if it lies there.
  std::optional<Footprint> in_workspace(const Place& place, const Footprint& footprint) const;
  Origin origin_of(Undefined undefined, Space space);
  Origin scalar_origin() { return std::max(core_.undefined_operand, std::exchange(core_.undefined_loaded, kDefined)); }
  void follow_read(Shadow& shadow, const Footprint& footprint);
  void follow_scalar(Shadow* shadow, const Footprint& footprint, Use use);
  void report_undefined(const char* rule, Origin origin, const std::string& deed);

  Core& core_;
  Watched& shared_;
  const u32 index_;
  const bool checks_, profiles_;
  std::optional<Shadow> shadows_[kSpaces];
  u32 set_sites_[kCoreQueues][kCoreQueues][kEvents];
  i64 unmatched_sets_ = 0;

  // Of the running instruction.
  const u64* operands_ = nullptr;
  Event event_;
  std::vector<Write> writes_;
  Origin replayed_ = kDefined, spoiler_ = kDefined, register_origin_ = kDefined;
};

}  // namespace npu
