// Shows an instruction's accesses to the order, the shadows and the trace.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {

Watched::Watched(const Request& request) : order(kProgramCores * kSpaces + request.region_count) {
  for (u32 index = 0; index < request.region_count; ++index)
    if (request.regions[index].role == Role::Workspace)
      workspace_bytes =
          request.regions[index].storage_bytes / (u64{request.grid[0]} * request.grid[1] * request.grid[2]);
  if (workspace_bytes) workspace.emplace(workspace_bytes);
}

void Watched::reset(u32 cores) {
  order.reset(cores);
  trace.reset();
  sources.clear();
  if (workspace) workspace->reset();
}

Watch::Watch(Core& core)
    : core_(core),
      shared_(*core.program.watched),
      index_(core.index),
      checks_(core.runner.request.checks),
      profiles_(core.runner.request.profile),
      ub_(shadow(Space::UB)),
      regions_(core.runner.request.regions),
      traffics_(core.runner.traffics.data()) {}

void Watch::reset() {
  for (auto& each : shadows_)
    if (each) each->reset();
  stale_reads_.clear();
  has_stored_ = false;
  register_origin_ = kDefined;
  unmatched_sets_ = traced_steps_ = 0;
}

void Watch::issue(const Instruction& instruction, const u64* operands) {
  operands_ = operands;
  event_ = {.site = core_.site,
            .calls = calls_since_last_event(),
            .instruction = instruction.number,
            .core = u8(index_),
            .pipe = u8(instruction.pipe)};
  if (!checks_) return;
  end_scalar_work();
  writes_.clear();
  wanted_of_last_repeat_ = 0;
  replayed_ = spoiler_ = register_origin_ = kDefined;
  shared_.order.issue(queue(instruction.pipe));
  if (core_.undefined_index)
    report_undefined("undefined-address", std::exchange(core_.undefined_index, kDefined), "computes an address from");
}

void Watch::retire() {
  if (profiles_) shared_.trace.add(event_);
  for (const auto& [target, footprint] : writes_) {
    if (spoiler_) {
      target->spoil(footprint, spoiler_);
    } else if (replayed_) {
      target->settle(footprint, replayed_);
    } else {
      target->define(footprint);
    }
  }
}

u8* Watch::local(const Footprint& footprint, Use use, u8* data) {
  const bool inside = core_.holds(footprint);
  if (core_.shadowing) {
    if (inside) shadow(footprint.space).expose(footprint.simplified());
    return shadow(footprint.space).bits() + (footprint.empty() ? 0 : footprint.address);
  }
  if (!inside) return data;
  if (core_.recording) note_touch(footprint, use, data);
  (use == Use::Read ? event_.read_bytes : event_.written_bytes) += footprint.bytes * footprint.runs();
  if (!checks_) return data;
  const Footprint simple = footprint.simplified();
  Footprint wanted = footprint;
  if (use == Use::Read && wanted_of_last_repeat_)
    wanted.bytes -= (wanted.bytes - 1) % kRepeatBytes + 1 - wanted_of_last_repeat_;
  order(memory_of(simple.space), wanted.bytes == footprint.bytes ? simple : wanted.simplified(), use, nullptr);
  if (use == Use::Read) {
    follow_read(shadow(simple.space), simple);
  } else {
    writes_.push_back({&shadow(simple.space), simple});
  }
  return data;
}

const u8* Watch::read_global(const Place& place, const Footprint& footprint) {
  const auto own = in_workspace(place, footprint);
  if (core_.shadowing) {
    if (!own) return core_.blank(footprint);
    shared_.workspace->expose(own->simplified());
    return shared_.workspace->bits() + own->address;
  }
  trace_global(place, footprint, Use::Read);
  if (checks_) order(memory_of(*place.region), footprint.at(place.host).simplified(), Use::Read, place.region);
  if (own) follow_read(*shared_.workspace, own->simplified());
  return reinterpret_cast<const u8*>(place.host);
}

void Watch::write_global(const Place& place, const Footprint& footprint, Use use) {
  has_stored_ = true;
  trace_global(place, footprint, use);
  if (checks_) order(memory_of(*place.region), footprint.at(place.host).simplified(), use, place.region);
  if (const auto own = in_workspace(place, footprint)) writes_.push_back({&*shared_.workspace, own->simplified()});
}

void Watch::trace_global(const Place& place, const Footprint& footprint, Use use) {
  if (core_.recording) note_touch(footprint, use, reinterpret_cast<const u8*>(place.host), place.region);
  if (!profiles_) return;
  const Footprint simple = footprint.at(place.host).simplified();
  const u64 bytes = footprint.bytes * footprint.runs();
  const u64 boundaries = (place.host - place.region->storage_address) | (simple.runs() > 1 ? simple.inner.stride : 0);
  (use == Use::Read ? event_.read_bytes : event_.written_bytes) += bytes;
  event_.type = use == Use::Read ? EventType::ReadGM : use == Use::Write ? EventType::WriteGM : EventType::UpdateGM;
  event_.count += footprint.runs();
  event_.active_bytes = simple.bytes;
  event_.region = place.region - regions_;
  event_.detail = boundaries % kBlock ? 0 : boundaries % 512 ? 1 : 2;
  count_traffic(place, simple.hull(), bytes, use);
}

void Watch::order(u32 memory, const Footprint& footprint, Use use, const Region* region) {
  const u32 own = queue(core_.instruction->pipe);
  if (const Hazard hazard = shared_.order.check(memory, footprint, use, own, repeats_); hazard.earlier) [[unlikely]]
    report(hazard, use, region);
  shared_.order.log(memory, {footprint, use, own, core_.site, core_.instruction});
}

void Watch::report(const Hazard& hazard, Use use, const Region* region) {
  const Access& earlier = *hazard.earlier;
  const u32 other_core = earlier.queue / kCoreQueues;
  const Pipe pipe = core_.instruction->pipe, earlier_pipe = earlier.instruction->pipe;
  const char* rule = other_core != index_   ? "core-hazard"
                     : region               ? "global-hazard"
                     : pipe == earlier_pipe ? "pipe-hazard"
                                            : "pipes-hazard";
  Core& other = *core_.program.cores[other_core];
  Findings* findings = &core_.runner.findings;
  if (&other != &core_ && other.kind == core_.kind && (use == Use::Read || earlier.use == Use::Read))
    findings = use == Use::Read ? &stale_reads_ : &other.watch->stale_reads_;
  findings->add(rule, core_.moment(), earlier.site, [&] {
    const std::string bytes = region ? describe_elements(*region, hazard.bytes)
                                     : format("bytes %lu to %lu of %s", hazard.bytes.begin, hazard.bytes.end - 1,
                                              name(earlier.footprint.space));
    const std::string owner = other_core == index_ ? "" : " of " + other.title();
    return core_.describe() + " " +
           format(
               "%s %s with %s on pipe %s, but nothing makes that wait for %s on pipe %s%s, which %s them at {site %u}.",
               verb(use), bytes.c_str(), actor(*core_.instruction), name(pipe), actor(*earlier.instruction),
               name(earlier_pipe), owner.c_str(), verb(earlier.use), earlier.site);
  });
}

}  // namespace npu
