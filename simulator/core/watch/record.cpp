// Shows the caller each instruction of one program.
#include "intrinsic.hpp"
#include "runner.hpp"

namespace npu {

void Watch::begin_record(const u64* operands) {
  touched_.clear();
  std::copy_n(operands, std::size(recorded_.operands), recorded_.operands);
}

void Watch::note_touch(const Footprint& footprint, Use use, const u8* data, const Region* region) {
  const u64 address = region ? reinterpret_cast<u64>(data) - region->address : footprint.address;
  touched_.push_back({footprint.at(address), use, region ? u32(region - regions_) : 0, data, nullptr});
}

void Watch::record(u64 result) {
  for (Touched& each : touched_) {
    if (each.footprint.space == Space::GM) continue;
    Shadow& bits = shadow(each.footprint.space);
    bits.expose(each.footprint.simplified());
    each.undefined = bits.bits() + each.footprint.address;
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
