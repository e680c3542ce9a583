// A core's accesses to GM.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {
namespace {

constexpr u64 kBlankBytes = u64{1} << 30;

// Visits what each run has inside the tensor's storage: where that lies, the run's number, and the bytes cut off
// before.
template <class Visit>
void for_each_part_within(const Place& place, const Footprint& footprint, Visit visit) {
  for (u64 row = 0; place.region && row < footprint.inner.count; ++row) {
    const i64 offset = place.host + row * footprint.inner.stride - place.region->storage_address;
    const i64 begin = std::max<i64>(offset, 0),
              end = std::min<i64>(offset + footprint.bytes, place.region->storage_bytes);
    if (begin < end)
      visit(Place{place.region, place.region->storage_address + begin}, Footprint{Space::GM, 0, u64(end - begin)}, row,
            begin - offset);
  }
}

// Only the workspace is sure to be up to date: writes to a tensor may still wait in the journal.
bool holds_already(const Place& place, const Footprint& footprint, const u8* from, u64 from_stride) {
  if (place.region->role != Role::Workspace) return false;
  const auto* held = reinterpret_cast<const u8*>(place.host);
  for (u64 row = 0; row < footprint.inner.count; ++row)
    if (std::memcmp(held + row * footprint.inner.stride, from + row * from_stride, footprint.bytes)) return false;
  return true;
}

}  // namespace

// Whether all of it lies inside its tensor.
bool Core::check_global(const Place& place, const Footprint& footprint, u64 alignment, Use use) {
  if (footprint.address != polled_address) polls = 0;
  if (!place.region || !place.holds(footprint.extent())) [[unlikely]] {
    report(use == Use::Read ? "stray-read" : "stray-write", place.region ? place.region - runner.request.regions : 0,
           [&] { return describe_overrun(place, footprint.extent(), verb(use)) + "."; });
    return false;
  }
  if (const u64 past = (place.host - place.region->storage_address) & (alignment - 1)) [[unlikely]]
    report("misaligned-global", 0, [&] {
      return format("%s %s at an address that is %lu past a multiple of the %lu bytes that %s needs.", verb(use),
                    place.region->name, past, alignment, actor(*instruction));
    });
  return true;
}

const u8* Core::read_global(const Footprint& footprint, u64 alignment) {
  if (footprint.empty()) return storage_.data();
  const Place place = locate(runner.request, footprint.address);
  if (check_global(place, footprint, alignment, Use::Read)) [[likely]]
    return read_within(place, footprint);
  u8* const copy = blank(footprint);
  if (shadowing) return copy;
  for_each_part_within(place, footprint, [&](const Place& start, const Footprint& part, u64 row, u64 skipped) {
    std::memcpy(copy + row * footprint.inner.stride + skipped, read_within(start, part), part.bytes);
  });
  return copy;
}

const u8* Core::read_within(const Place& place, const Footprint& footprint) {
  if (shadowing) return watch->read_global(place, footprint);
  if (!runner.journal.read(place, footprint.extent())) stop();
  const auto* data = reinterpret_cast<const u8*>(place.host);
  if (!watch) return data;
  if (instruction->pipe == Pipe::Scalar) {
    watch->load_global(place, footprint.bytes);
  } else {
    watch->read_global(place, footprint);
  }
  // Locks put programs in an order.
  program.locked |= place.region->role == Role::Locks;
  if (runner.journal.wants_reads(*place.region) && !program.locked &&
      !runner.journal.show({place.region, footprint.at(place.host), Use::Read, program.barriers, moment()}))
    stop();
  return data;
}

void Core::write_global(u64 address, u64 bytes, Step rows, u64 alignment, const u8* from, u64 from_stride,
                        Atomic mode) {
  const Footprint footprint{Space::GM, address, bytes, rows};
  if (footprint.empty()) return;
  const Place place = locate(runner.request, address);
  if (check_global(place, footprint, alignment, Use::Write)) [[likely]]
    return write_within(place, footprint, from, from_stride, mode);
  for_each_part_within(place, footprint, [&](const Place& start, const Footprint& part, u64 row, u64 skipped) {
    write_within(start, part, from + row * from_stride + skipped, 0, mode);
  });
}

void Core::write_within(const Place& place, const Footprint& footprint, const u8* from, u64 from_stride, Atomic mode) {
  if (shadowing) return watch->write_global_shadow(place, footprint, from, from_stride);
  const Use use = mode.type == Atomic::Type::Off ? Use::Write : Use::Atomic;
  if (watch) {
    watch->set_repeating(use == Use::Write && holds_already(place, footprint, from, from_stride));
    if (instruction->pipe == Pipe::Scalar) {
      watch->store_global(place, footprint.bytes);
    } else {
      watch->write_global(place, footprint, use);
    }
    watch->set_repeating(false);
  }
  const Touch touch{place.region, footprint.at(place.host), use, program.barriers, moment()};
  if (!runner.journal.write(touch, !program.locked, from, from_stride, mode)) stop();
  polls = 0;
  ++runner.progress;
}

u8* Core::blank(const Footprint& footprint) {
  if (footprint.extent() > kBlankBytes) stop_at_overrun();
  if (!blank_) blank_ = std::make_unique<Pages>(kBlankBytes);
  footprint.at(0).for_each_run(
      [&](const Hull run) { std::memset(blank_->data() + run.begin, 0, run.end - run.begin); });
  return blank_->data();
}

}  // namespace npu
