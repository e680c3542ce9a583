#include "shared/global_memory.hpp"

#include "shared/nan.hpp"
#include "shared/numbers.hpp"

namespace npu {
namespace {

template <class T>
void update(Atomic::Operation operation, u8* to, const u8* from, u64 bytes) {
  const auto each = [&](auto combine) {
    for (u64 i = 0; i < bytes / sizeof(T); ++i)
      store(to, i, narrow<T>(combine(static_cast<Wide<T>>(load<T>(to, i)), static_cast<Wide<T>>(load<T>(from, i)))));
  };
  if (operation == Atomic::Operation::Add) each([](auto a, auto b) { return with_one_nan(add(a, b)); });
  if (operation == Atomic::Operation::Max) each([](auto a, auto b) { return maximum(a, b); });
  if (operation == Atomic::Operation::Min) each([](auto a, auto b) { return minimum(a, b); });
}

i64 floor_div(i64 value, i64 unit) { return value / unit - (value % unit < 0); }

i64 element_at(const Region& region, u64 address) {
  return floor_div(i64(address - region.address), region.element_bytes);
}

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

std::string describe_elements(const Region& region, const Hull& bytes) {
  const i64 first = element_at(region, bytes.begin), last = element_at(region, bytes.end - 1);
  if (region.role != Role::Tensor)
    return format("bytes %lu to %lu of %s", bytes.begin - region.address, bytes.end - 1 - region.address, region.name);
  return first == last ? format("%s[%ld]", region.name, first) : format("%s[%ld:%ld]", region.name, first, last + 1);
}

std::string describe_overrun(const Place& place, u64 bytes, const char* verb) {
  if (!place.region) return format("%s %lu bytes at address %#lx, which lies in no tensor", verb, bytes, place.host);
  const Region& region = *place.region;
  const u64 storage_end = region.storage_address + region.storage_bytes;
  const i64 before = region.storage_address - place.host, past = place.host + bytes - storage_end;
  const std::string excess =
      before > 0 ? format("%ld bytes before the start", before) : format("%ld bytes past the end", past);
  const i64 count = region.storage_bytes / region.element_bytes;
  const std::string memory =
      region.address == region.storage_address
          ? format("%s (%s of %u bytes)", region.name, elements(count).c_str(), region.element_bytes)
          : "the memory that it is a view of, " + describe_elements(region, {region.storage_address, storage_end});
  return format("%s %s, %s of %s", verb, describe_elements(region, {place.host, place.host + bytes}).c_str(),
                excess.c_str(), memory.c_str());
}

}  // namespace npu
