// Follows undefined data until it reaches a tensor, an address or a branch.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {

std::optional<Footprint> Watch::in_workspace(const Place& place, const Footprint& footprint) const {
  // After a barrier, other programs may have written to it.
  if (place.region->role != Role::Workspace || !checks_ || core_.program.barriers || !shared_.workspace) return {};
  const u64 share = shared_.workspace_bytes, offset = place.host - place.region->address - core_.program.index * share;
  if (offset >= share || footprint.extent() > share - offset) return {};
  return footprint.at(offset);
}

Origin Watch::origin_of(Undefined undefined, Space space) {
  if (undefined.origin == kDefined || undefined.origin >= kFirstSource) return undefined.origin;
  auto& sources = shared_.sources;
  const auto known = std::ranges::find(sources, core_.site, &Watched::Source::site);
  if (known != sources.end()) return kFirstSource + (known - sources.begin());
  if (kFirstSource + sources.size() <= 0xff) sources.push_back({core_.site, space, undefined.address});
  return kFirstSource + sources.size() - 1;
}

// An instruction declares its reads before it changes what it reads, so the shadow's run still sees the true values.
void Watch::follow_read(Shadow& source, const Footprint& footprint) {
  if (replayed_ || !(replayed_ = origin_of(source.find(footprint), footprint.space))) return;
  Registers& registers = core_.registers;
  const Registers saved = registers;
  registers.pad_value = registers.image_padding = registers.accumulator = registers.extremum = 0;
  u8* const values = std::exchange(core_.ub, shadow(Space::UB).bits());
  const bool recording = std::exchange(core_.recording, false);
  core_.shadowing = true;
  const Instruction& instruction = *core_.instruction;
  --core_.steps;
  instruction.run(core_, instruction, operands_[0], operands_[1], operands_[2], operands_[3], operands_[4]);
  core_.shadowing = false;
  core_.ub = values;
  core_.recording = recording;
  if (registers.accumulator || u32(registers.extremum)) register_origin_ = replayed_;
  registers = saved;
}

void Watch::write_global_shadow(const Place& place, const Footprint& footprint, const u8* from, u64 from_stride) {
  const auto own = in_workspace(place, footprint);
  if (own) shared_.workspace->expose(own->simplified());
  Hull first;
  for (u64 row = 0; row < footprint.inner.count && first.empty(); ++row, from += from_stride) {
    if (own) std::memcpy(shared_.workspace->bits() + own->address + row * own->inner.stride, from, own->bytes);
    if (place.region->role != Role::Tensor) continue;
    const u64 element = place.region->element_bytes, host = place.host + row * footprint.inner.stride;
    // Up to the first defined element after an undefined one.
    for (u64 byte = 0; byte < footprint.bytes && (first.empty() || host + byte < first.end + 2 * element); ++byte)
      if (from[byte]) first.cover({host + byte, host + byte + 1});
  }
  if (!first.empty())
    report_undefined("undefined-store", replayed_, "fills " + describe_elements(*place.region, first) + " with");
}

void Watch::undefined_address() { report_undefined("undefined-address", replayed_, "computes an address from"); }

void Watch::branch_on(Origin origin) {
  if (checks_) report_undefined("undefined-branch", origin, "takes a branch that depends on");
}

void Watch::report_undefined(const char* rule, Origin origin, const std::string& deed) {
  const Watched::Source& source = shared_.sources[origin - kFirstSource];
  core_.runner.findings.add(rule, core_.moment(), source.site, [&] {
    return format(
        "%s %s uninitialised data. It comes from byte %lu of %s, which nothing had written when it was read "
        "at {site %u}.",
        core_.describe().c_str(), deed.c_str(), source.address,
        source.space == Space::GM ? "the workspace" : name(source.space), source.site);
  });
}

}  // namespace npu
