// Follows one core's instructions for the sanitizer and the profiler. A plain launch has no Watch.
//
// Undefined data is followed by running an instruction that reads some a second time, on the shadow of memory. That is
// exact for all that moves data, and for sums and products, in which a set shadow is a NaN. Other instructions look at
// `Core::shadowing` and say themselves what becomes undefined.
#pragma once

#include <optional>

#include "shared/core.hpp"
#include "shared/watch/order.hpp"
#include "shared/watch/shadow.hpp"
#include "shared/watch/trace.hpp"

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
  explicit Watch(Core& core);

  void reset();
  void finish();
  // Around the time in which this core, not another, runs.
  void resume() { shared_.trace.running_core = index_; }
  void suspend() {
    end_scalar_work();
    shared_.trace.flush();
  }

  // Around an instruction of any pipe but the scalar one.
  void issue(const Instruction& instruction, const u64* operands);
  void retire();
  // The instruction's accesses. They return where it shall find the bytes: at `data`, or in the shadow.
  u8* local(const Footprint& footprint, Use use, u8* data);
  const u8* read_global(const Place& place, const Footprint& footprint);
  void write_global(const Place& place, const Footprint& footprint, Use use);
  // Around a write to GM: whether it is known to leave every byte as it was.
  void set_repeating(bool repeats) { repeats_ = repeats; }
  void write_global_shadow(const Place& place, const Footprint& footprint, const u8* from, u64 from_stride);
  // Steps of the vector unit or the cube, and how many bytes of their lanes were active.
  void work(u64 steps, u64 active_bytes) {
    event_.count = steps;
    event_.active_bytes = active_bytes;
  }
  // The instruction has a scalar operand, which may be undefined.
  void take_scalar() { spoiler_ = scalar_origin(); }
  // The instruction reads whole repeats, of which only the first lane of the last is sure to be wanted. The others
  // may lie in a neighbouring buffer, and what they hold does not matter.
  void read_whole_repeats(u64 element) { wanted_of_last_repeat_ = element; }
  // A unit flag makes the instruction wait for the other pipe.
  void follow(Pipe earlier);
  // While shadowing: an undefined operand decides an address.
  void undefined_address();

  // Scalar accesses. Loops make them by the million, so the usual ones cost a few comparisons.
  void load_ub(u64 address, u64 bytes) {
    count_scalar(EventType::LoadUB, bytes);
    if (checks_ && (core_.undefined_index || !clear_to_load_.holds(address, bytes) || !ub_.block_is_defined(address)))
        [[unlikely]]
      check_scalar_ub(address, bytes, Use::Read);
  }
  void store_ub(u64 address, u64 bytes) {
    count_scalar(EventType::StoreUB, bytes);
    if (!checks_) return;
    if (address != stored_.end || core_.site != storing_site_ || !clear_to_store_.holds(address, bytes) ||
        (core_.undefined_operand | core_.undefined_index | core_.undefined_loaded)) [[unlikely]]
      return check_scalar_ub(address, bytes, Use::Write);
    stored_.end += bytes;
  }
  void load_global(const Place& place, u64 bytes) {
    if (checks_ && (core_.undefined_index || !clear_in_tensor_.holds(place.host, bytes))) [[unlikely]]
      check_scalar_global(place, bytes, Use::Read);
    count_scalar(EventType::LoadGM, bytes);
    if (profiles_) count_traffic(place, {place.host, place.host + bytes}, bytes, Use::Read);
  }
  void store_global(const Place& place, u64 bytes);
  void read_result_register() { core_.undefined_loaded = std::max(core_.undefined_loaded, register_origin_); }
  void branch_on(Origin origin);

  // Around each instruction of the recorded program.
  void begin_record(const u64* operands);
  void record(u64 result);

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
  u32 calls_since_last_event() { return core_.steps - std::exchange(traced_steps_, core_.steps); }
  void note_touch(const Footprint& footprint, Use use, const u8* data, const Region* region = nullptr);
  void count_scalar(EventType type, u64 bytes) {
    if (profiles_) shared_.trace.count(core_.site, type, bytes);
  }
  void count_traffic(const Place& place, Hull hull, u64 bytes, Use use) {
    traffics_[place.region - regions_].add(use, hull, bytes);
  }
  void check_scalar_ub(u64 address, u64 bytes, Use use);
  void check_scalar_global(const Place& place, u64 bytes, Use use);
  void order_scalar(u32 memory, const Footprint& footprint, Use use, const Region* region);
  void end_scalar_stores();
  // Before anything else happens: what is known of scalar accesses holds no longer.
  void end_scalar_work() {
    if (!stored_.empty()) end_scalar_stores();
    clear_to_load_ = clear_to_store_ = clear_in_tensor_ = stored_ = {};
  }
  void report(const Hazard& hazard, Use use, const Region* region);
  void trace_global(const Place& place, const Footprint& footprint, Use use);
  void synchronize(EventType type, Pipe pipe, u8 detail, u64 id);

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
  Shadow& ub_;
  const Region* const regions_;
  Traffic* const traffics_;
  // Where scalar accesses have no hazard, and a run of defined stores that the order and the shadow have yet to see.
  Hull clear_to_load_, clear_to_store_, clear_in_tensor_, stored_;
  u32 storing_site_ = 0;
  const Instruction* storing_instruction_ = nullptr;
  Moment sets_[kCoreQueues][kCoreQueues][kEvents];
  i64 unmatched_sets_ = 0;
  // Races of this core's reads with the other vector core's writes. They matter only if this core stores something.
  Findings stale_reads_;
  bool has_stored_ = false, repeats_ = false;
  u32 traced_steps_ = 0;
  Recorded recorded_;
  std::vector<Touched> touched_;

  // Of the running instruction.
  const u64* operands_ = nullptr;
  Event event_{};
  u64 wanted_of_last_repeat_ = 0;
  std::vector<Write> writes_;
  Origin replayed_ = kDefined, spoiler_ = kDefined, register_origin_ = kDefined;
};

}  // namespace npu
