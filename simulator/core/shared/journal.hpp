// Lets threads run batches of programs side by side, with the results of running them in order.
//
// The oldest unfinished batch leads: it writes straight to GM. A later one keeps its writes in a journal and notes
// what it reads. When its turn comes it replays the journal and leads, unless it has read something that an older
// batch wrote meanwhile: then it starts again. Ranges are compared by their hulls, so a doubt costs time, never truth.
#pragma once

#include <atomic>
#include <vector>

#include "shared/fiber.hpp"
#include "shared/watch/owners.hpp"

namespace npu {

// What the threads of one launch share.
struct Turns {
  static constexpr u32 kClosed = ~u32{0};

  Turns(u32 batches, u32 storage_count) : storages(storage_count), written(batches) {}

  const u32 storages;
  std::vector<std::vector<Hull>> written;  // by batch, once it has ended, then by storage
  alignas(64) std::atomic<u32> leader = 0;
};

class Journal {
 public:
  // `owners` is shown the accesses to tensors as they take effect, and may be null.
  Journal(Turns& turns, Owners* owners, u64 capacity)
      : turns_(turns), owners_(owners), entries_(capacity), capacity_(capacity) {}

  void begin(u32 batch);
  // Waits for the batch's turn. False if its work so far is void: it read stale data, or the launch is closed.
  [[nodiscard]] bool lead();
  // Hands the turn to the next batch. The caller leads.
  void end();
  // Voids all later batches. The caller leads.
  void close();
  bool leading() const { return leading_; }
  bool closed() const { return !leading_ && turns_.leader.load() == Turns::kClosed; }

  // False if the batch's work is void.
  [[nodiscard]] bool read(const Place& place, u64 bytes) {
    if (leading_ || place.region->role == Role::Workspace) return true;
    const Hull range{place.host, place.host + bytes};
    if (turn_changed() || writes_[place.region->storage].meets(range)) return lead();
    reads_[place.region->storage].cover(range);
    return true;
  }

  bool wants_reads(const Region& region) const {
    return owners_ && region.role == Role::Tensor && !owners_->ignores_reads(region.storage);
  }
  // Shows the owners a read. False if the batch's work is void.
  [[nodiscard]] bool show(const Touch& touch) { return enter({touch, true, {}}, nullptr, 0); }
  // Stores runs that lie `from_stride` apart. False if the batch's work is void.
  [[nodiscard]] bool write(const Touch& touch, bool may_race, const u8* from, u64 from_stride, Atomic atomic);

 private:
  struct Entry {
    Touch touch;
    bool may_race;
    Atomic atomic;

    u64 size() const {
      return round_up(kHeaderBytes + (touch.use == Use::Read ? 0 : touch.footprint.bytes * touch.footprint.runs()), 16);
    }
  };
  static constexpr u64 kHeaderBytes = round_up(sizeof(Entry), 16);

  bool enter(const Entry& entry, const u8* from, u64 from_stride);
  void apply(const Entry& entry, const u8* from, u64 from_stride);
  bool turn_changed() const { return turns_.leader.load(std::memory_order_relaxed) >= batch_; }
  bool read_stale_data() const;

  Turns& turns_;
  Owners* const owners_;
  Pages entries_;
  u64 capacity_, used_ = 0;
  u32 batch_ = 0, leader_at_start_ = 0;
  bool leading_ = false;
  std::vector<Hull> reads_, writes_;
};

}  // namespace npu
