#include "global_memory.hpp"

#include "numbers.hpp"

namespace npu {
namespace {

template <class T>
void update(Atomic::Operation operation, u8* to, const u8* from, u64 bytes) {
  const auto each = [&](auto combine) {
    for (u64 i = 0; i < bytes / sizeof(T); ++i)
      store(to, i, narrow<T>(combine(static_cast<Wide<T>>(load<T>(to, i)), static_cast<Wide<T>>(load<T>(from, i)))));
  };
  if (operation == Atomic::Operation::Add) each([](auto a, auto b) { return add(a, b); });
  if (operation == Atomic::Operation::Max) each([](auto a, auto b) { return maximum(a, b); });
  if (operation == Atomic::Operation::Min) each([](auto a, auto b) { return minimum(a, b); });
}

i64 floor_div(i64 value, i64 unit) { return value / unit - (value % unit < 0); }

std::string elements(i64 count) { return format("%ld element%s", count, count == 1 ? "" : "s"); }

}  // namespace

void Atomic::apply(u8* to, const u8* from, u64 bytes) const {
  switch (type) {
    case Type::Off:
      std::memcpy(to, from, bytes);
      return;
    case Type::F32:
      return update<float>(operation, to, from, bytes);
    case Type::F16:
      return update<Half>(operation, to, from, bytes);
    case Type::BF16:
      return update<BFloat>(operation, to, from, bytes);
    case Type::S8:
      return update<i8>(operation, to, from, bytes);
    case Type::S16:
      return update<i16>(operation, to, from, bytes);
    case Type::S32:
      return update<i32>(operation, to, from, bytes);
  }
}

Place locate_untagged(const Request& request, u64 address) {
  for (u32 index = 0; index < request.region_count; ++index) {
    const Place place{&request.regions[index], address};
    if (place.holds(1)) return place;
  }
  return {nullptr, address};
}

std::string describe_overrun(const Place& place, u64 bytes, const char* verb) {
  if (!place.region) return format("%s %lu bytes at address %#lx, which lies in no tensor", verb, bytes, place.host);
  const Region& region = *place.region;
  const auto index = [&](u64 address) { return floor_div(i64(address - region.address), region.element_bytes); };
  const i64 first = index(place.host), last = index(place.host + bytes - 1);
  const i64 begin = index(region.storage_address), end = index(region.storage_address + region.storage_bytes);
  const std::string range = first == last ? format("%ld", first) : format("%ld:%ld", first, last + 1);
  const std::string excess =
      first < begin ? elements(begin - first) + " before the start" : elements(last + 1 - end) + " past the end";
  return format("%s %s[%s], %s of its memory, which holds %s", verb, region.name, range.c_str(), excess.c_str(),
                begin ? format("%s[%ld:%ld]", region.name, begin, end).c_str() : elements(end).c_str());
}

}  // namespace npu
