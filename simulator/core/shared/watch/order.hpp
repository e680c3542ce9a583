// Happens-before within one program: which accesses of its pipes and cores nothing keeps apart.
//
// Each pipe of each core is a queue with a vector clock, which says how many instructions of every queue have finished
// before its next one starts. An access is compared, byte for byte, with the logged ones that its clock does not cover.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "shared/findings.hpp"
#include "shared/footprint.hpp"
#include "shared/registers.hpp"

namespace npu {

struct Instruction;

constexpr u32 kProgramCores = 3, kCoreQueues = 8, kQueues = kProgramCores * kCoreQueues;

constexpr u32 queue_of(u32 core, Pipe pipe) { return core * kCoreQueues + std::min<u32>(u32(pipe), kCoreQueues - 1); }

struct Access {
  Footprint footprint;  // simplified; in GM, with the host's addresses
  Use use;
  u32 queue, site;
  const Instruction* instruction;
};

struct Hazard {
  const Access* earlier = nullptr;
  Hull bytes;
};

// A cross-core flag that is set and not yet waited for.
struct Token {
  u32 flag;
  Moment set;
};

class Order {
 public:
  // Memories are numbered from 0, by the caller.
  explicit Order(u32 memories) : histories_(memories) {}

  void reset(u32 cores);
  // An instruction enters a queue other than the scalar one.
  void issue(u32 queue);
  // The first unordered access that conflicts with this one. A write that repeats what another core wrote may come
  // before that or after it.
  Hazard check(u32 memory, const Footprint& footprint, Use use, u32 queue, bool repeats) const;
  // A range around the address in which a scalar access has no hazard. It may be empty.
  Hull clear_around(u32 memory, u64 address, Use use, u32 queue) const;
  void log(u32 memory, const Access& access);

  void set_event(u32 from, u32 to, u64 id);
  void wait_for_event(u32 from, u32 to, u64 id);
  // All that `earlier` has been given finishes before `queue` goes on.
  void follow(u32 queue, u32 earlier);
  void send(u32 from, u32 to_core, Token token);
  void receive(u32 core, u32 flag);
  // A flag that nothing took, if there is one.
  const Token* leftover(u32 core) const;

 private:
  using Clock = std::array<u32, kQueues>;

  // Hardware queues are far shorter, so what lies further back has finished.
  static constexpr u32 kRemembered = 256;

  struct Logged : Access {
    u32 number;
    u64 end;
  };
  struct Log {
    std::vector<Logged> ring;
    u64 count = 0;
    u32 newest = 0;
    Hull hull;
  };
  // Of one memory, by whether the accesses wrote.
  struct History {
    u32 active[2] = {};
    Log logs[2][kQueues];
  };
  struct Letter {
    Token token;
    Clock clock;
  };

  // Visits the conflicting accesses that the queue's clock does not cover, in logs that meet `hull`.
  template <class Visit>
  void for_each_unordered(u32 memory, Hull hull, Use use, u32 queue, Visit visit) const;
  Clock finished(u32 queue);
  Clock& event(u32 from, u32 to, u64 id) { return events_[from][to % kCoreQueues][id]; }

  Clock issued_, clocks_[kQueues];
  Clock events_[kQueues][kCoreQueues][kEvents];
  std::deque<Letter> inboxes_[kProgramCores][kProgramCores];  // by receiver, then sender
  std::vector<std::unique_ptr<History>> histories_;
  std::vector<History*> used_;
};

}  // namespace npu
