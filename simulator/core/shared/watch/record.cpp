// Shows the caller each instruction of one program.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {

void Watch::begin_record(const u64* operands) {
  touched_.clear();
  std::copy_n(operands, std::size(recorded_.operands), recorded_.operands);
}

void Watch::note_touch(const Footprint& footprint, Use use, const u8* data, const Region* region) {
  const u64 address = region ? reinterpret_cast<u64>(data) - region->address : footprint.address;
  touched_.push_back({.space = footprint.space,
                      .use = use,
                      .region = region ? u32(region - regions_) : 0,
                      .address = i64(address),
                      .bytes = footprint.bytes,
                      .inner_count = footprint.inner.count,
                      .inner_stride = footprint.inner.stride,
                      .outer_count = footprint.outer.count,
                      .outer_stride = footprint.outer.stride,
                      .data = reinterpret_cast<u64>(data)});
}

void Watch::record(u64 result) {
  for (Touched& each : touched_) {
    if (each.space == Space::GM) continue;
    const Footprint footprint{each.space,
                              u64(each.address),
                              each.bytes,
                              {each.inner_count, each.inner_stride},
                              {each.outer_count, each.outer_stride}};
    Shadow& bits = shadow(each.space);
    bits.expose(footprint.simplified());
    each.undefined = reinterpret_cast<u64>(bits.bits() + footprint.address);
  }
  recorded_.core = index_;
  recorded_.site = core_.site;
  recorded_.step = core_.steps;
  recorded_.instruction = core_.instruction->number;
  recorded_.result = result;
  recorded_.touched = touched_.data();
  recorded_.touched_count = touched_.size();
  recorded_.registers = &core_.registers;
  recorded_.call = core_.call;
  core_.runner.request.record(&recorded_);
}

}  // namespace npu
