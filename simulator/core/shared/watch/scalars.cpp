// The scalar accesses that need more than a comparison.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {

void Watch::check_scalar_ub(u64 address, u64 bytes, Use use) {
  const Footprint footprint{Space::UB, address, bytes};
  if (!stored_.empty()) end_scalar_stores();
  Hull& clear = use == Use::Read ? clear_to_load_ : clear_to_store_;
  if (!clear.holds(address, bytes))
    clear = shared_.order.clear_around(memory_of(Space::UB), address, use, queue(Pipe::Scalar));
  if (use == Use::Write || !clear.holds(address, bytes)) order_scalar(memory_of(Space::UB), footprint, use, nullptr);
  follow_scalar(&ub_, footprint, use);
  if (core_.recording) {
    note_touch(footprint, use, core_.ub + address);
    clear = {};
  }
  if (use == Use::Read) return;
  stored_ = {address + bytes, address + bytes};
  storing_site_ = core_.site;
  storing_instruction_ = core_.instruction;
}

void Watch::end_scalar_stores() {
  const Footprint footprint{Space::UB, stored_.begin, stored_.end - stored_.begin};
  shared_.order.log(memory_of(Space::UB),
                    {footprint, Use::Write, queue(Pipe::Scalar), storing_site_, storing_instruction_});
  ub_.define(footprint);
  stored_.begin = stored_.end;
}

void Watch::store_global(const Place& place, u64 bytes) {
  has_stored_ = true;
  count_scalar(EventType::StoreGM, bytes);
  if (profiles_) count_traffic(place, {place.host, place.host + bytes}, bytes, Use::Write);
  if (checks_) check_scalar_global(place, bytes, Use::Write);
}

void Watch::check_scalar_global(const Place& place, u64 bytes, Use use) {
  const Region& region = *place.region;
  const Footprint footprint{Space::GM, place.host, bytes};
  if (core_.recording) note_touch(footprint, use, reinterpret_cast<const u8*>(place.host), &region);
  order_scalar(memory_of(region), footprint, use, &region);
  if (const auto own = in_workspace(place, footprint)) return follow_scalar(&*shared_.workspace, *own, use);
  follow_scalar(nullptr, footprint, use);
  if (region.role != Role::Tensor) return;
  if (use == Use::Read) {
    if (core_.recording) return;
    const Hull clear = shared_.order.clear_around(memory_of(region), place.host, use, queue(Pipe::Scalar));
    clear_in_tensor_ = {std::max(clear.begin, region.storage_address),
                        std::min(clear.end, region.storage_address + region.storage_bytes)};
  } else if (const Origin origin = scalar_origin()) {
    report_undefined("undefined-store", origin, "fills " + describe_elements(region, footprint.hull()) + " with");
  }
}

// A scalar load has finished before the next instruction is issued, so only stores are logged.
void Watch::order_scalar(u32 memory, const Footprint& footprint, Use use, const Region* region) {
  const u32 own = queue(Pipe::Scalar);
  if (const Hazard hazard = shared_.order.check(memory, footprint, use, own, repeats_); hazard.earlier)
    report(hazard, use, region);
  if (use != Use::Read) shared_.order.log(memory, {footprint, use, own, core_.site, core_.instruction});
}

void Watch::follow_scalar(Shadow* memory, const Footprint& footprint, Use use) {
  if (core_.undefined_index)
    report_undefined("undefined-address", std::exchange(core_.undefined_index, kDefined), "computes an address from");
  if (!memory) return;
  if (use == Use::Read) {
    // Masks are packed, and scalar code loads whole words of them to use the first bits.
    const Undefined undefined = memory->find(footprint);
    if (undefined.origin > kUnwritten && !(memory->bits()[footprint.address] & 1)) return;
    core_.undefined_loaded = std::max(core_.undefined_loaded, origin_of(undefined, footprint.space));
  } else if (const Origin origin = scalar_origin()) {
    memory->spoil(footprint, origin);
  } else {
    memory->define(footprint);
  }
}

}  // namespace npu
