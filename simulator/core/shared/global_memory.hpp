// GM: the caller's tensors, in place.
//
// A kernel's pointer is a host address with its region's number + 1 above bit 48. So an access is checked against the
// tensor that the pointer came from, and a neighbouring allocation hides nothing. Addresses that the script stored in
// a tensor have no tag, and may point into any region.
#pragma once

#include "shared/footprint.hpp"

namespace npu {

// How much of a region a launch read or wrote, and between which of the host's addresses.
struct Traffic {
  u64 bytes[2] = {};  // read, then written
  Hull span[2];

  void add(Use use, const Hull& hull, u64 count) {
    bytes[use != Use::Read] += count;
    span[use != Use::Read].cover(hull);
  }
};

// CTRL bits 6 to 10, which turn every store to GM into an atomic update.
struct Atomic {
  enum class Type : u8 { Off, F32, F16, S16, S32, S8, BF16 } type = Type::Off;
  enum class Operation : u8 { Add, Max, Min } operation = Operation::Add;

  static Atomic decode(u64 control) { return {Type(field(control, 6, 3)), Operation(field(control, 9, 2))}; }
  bool valid() const { return type <= Type::BF16 && operation <= Operation::Min; }
  void apply(u8* to, const u8* from, u64 bytes) const;
};

struct Place {
  const Region* region;  // null if the address belongs to none
  u64 host;

  bool holds(u64 bytes) const {
    const u64 offset = host - region->storage_address;
    return offset <= region->storage_bytes && bytes <= region->storage_bytes - offset;
  }
};

Place locate_untagged(const Request& request, u64 address);

inline Place locate(const Request& request, u64 address) {
  // Host addresses lie below 2^47, so the bias lets offsets of either sign keep their tag.
  const u64 tag = (address + (u64{1} << 46)) >> kTagShift;
  if (tag - 1 < request.region_count) return {&request.regions[tag - 1], address - (tag << kTagShift)};
  return locate_untagged(request, address);
}

// As "out[3:8]".
std::string describe_elements(const Region& region, const Hull& bytes);
// Says how an access of `bytes` bytes leaves its tensor, counting in that tensor's elements.
std::string describe_overrun(const Place& place, u64 bytes, const char* verb);

}  // namespace npu
