#include "shared/journal.hpp"

#include <thread>

namespace npu {
namespace {

void move_runs(u8* to, Step rows, const u8* from, u64 from_stride, u64 bytes, Atomic atomic) {
  if (rows.stride == bytes && from_stride == bytes) return atomic.apply(to, from, bytes * rows.count);
  for (u64 row = 0; row < rows.count; ++row) atomic.apply(to + row * rows.stride, from + row * from_stride, bytes);
}

}  // namespace

void Journal::begin(u32 batch) {
  batch_ = batch;
  leader_at_start_ = turns_.leader.load();
  leading_ = leader_at_start_ == batch;
  used_ = 0;
  reads_.assign(turns_.storages, {});
  writes_.assign(turns_.storages, {});
}

bool Journal::lead() {
  if (leading_) return true;
  // A turn usually comes sooner than a sleeping thread would wake.
  for (int tries = 0; tries < 1000 && !turn_changed(); ++tries) std::this_thread::yield();
  u32 leader;
  while ((leader = turns_.leader.load()) < batch_) turns_.leader.wait(leader);
  if (leader == Turns::kClosed || read_stale_data()) return false;
  for (u64 position = 0; position < used_;) {
    const auto entry = load<Entry>(entries_.data() + position);
    apply(entry, entries_.data() + position + kHeaderBytes, entry.touch.footprint.bytes);
    position += entry.size();
  }
  return leading_ = true;
}

bool Journal::read_stale_data() const {
  for (u32 batch = leader_at_start_; batch < batch_; ++batch)
    for (u32 storage = 0; storage < turns_.storages; ++storage)
      if (turns_.written[batch][storage].meets(reads_[storage])) return true;
  return false;
}

void Journal::end() {
  turns_.written[batch_] = writes_;
  u32 expected = batch_;  // unless the launch is closed
  turns_.leader.compare_exchange_strong(expected, batch_ + 1);
  turns_.leader.notify_all();
}

void Journal::close() {
  turns_.leader = Turns::kClosed;
  turns_.leader.notify_all();
}

bool Journal::write(const Touch& touch, bool may_race, const u8* from, u64 from_stride, Atomic atomic) {
  // Each program has its own part of the workspace.
  if (touch.region->role == Role::Workspace) {
    apply({touch, false, atomic}, from, from_stride);
    return true;
  }
  writes_[touch.region->storage].cover(touch.footprint.hull());
  return enter({touch, may_race && touch.region->role == Role::Tensor, atomic}, from, from_stride);
}

bool Journal::enter(const Entry& entry, const u8* from, u64 from_stride) {
  if (!leading_ && !turn_changed() && used_ + entry.size() <= capacity_) {
    const Footprint& footprint = entry.touch.footprint;
    u8* const kept = entries_.data() + used_;
    store(kept, 0, entry);
    if (from)
      move_runs(kept + kHeaderBytes, {footprint.runs(), footprint.bytes}, from, from_stride, footprint.bytes, {});
    used_ += entry.size();
    return true;
  }
  if (!lead()) return false;
  apply(entry, from, from_stride);
  return true;
}

void Journal::apply(const Entry& entry, const u8* from, u64 from_stride) {
  const Footprint& footprint = entry.touch.footprint;
  if (owners_ && entry.may_race) owners_->show(entry.touch, from, from_stride);
  if (entry.touch.use != Use::Read)
    move_runs(reinterpret_cast<u8*>(footprint.address), footprint.inner, from, from_stride, footprint.bytes,
              entry.atomic);
}

}  // namespace npu
