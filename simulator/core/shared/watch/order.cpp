#include "shared/watch/order.hpp"

namespace npu {
namespace {

constexpr u32 scalar_queue(u32 queue) { return queue / kCoreQueues * kCoreQueues; }

template <class Clock>
void join(Clock& clock, const Clock other) {
  for (u32 queue = 0; queue < kQueues; ++queue) clock[queue] = std::max(clock[queue], other[queue]);
}

// Adds a run that continues a footprint, as those of a scalar loop do.
bool extend(Footprint& footprint, const Footprint& next) {
  if (next.runs() > 1 || footprint.outer.count > 1 || next.address < footprint.address) return false;
  const u64 distance = next.address - footprint.address;
  Step& step = footprint.inner;
  if (step.count == 1 && distance <= footprint.bytes) {
    footprint.bytes = std::max(footprint.bytes, distance + next.bytes);
    return true;
  }
  if (next.bytes != footprint.bytes || (step.count > 1 && distance != step.count * step.stride)) return false;
  step = {step.count + 1, step.count == 1 ? distance : step.stride};
  return true;
}

}  // namespace

void Order::reset(u32 cores) {
  issued_ = {};
  std::fill_n(clocks_, cores * kCoreQueues, Clock{});
  for (u32 receiver = 0; receiver < cores; ++receiver)
    for (u32 sender = 0; sender < cores; ++sender) inboxes_[receiver][sender].clear();
  for (History* history : used_) history->active[0] = history->active[1] = 0;
  used_.clear();
}

void Order::issue(u32 queue) {
  join(clocks_[queue], clocks_[scalar_queue(queue)]);
  // The cube finishes in order, and the library adds a barrier where that is not enough.
  if (queue % kCoreQueues == u32(Pipe::Cube)) clocks_[queue][queue] = issued_[queue];
  ++issued_[queue];
}

template <class Visit>
void Order::for_each_unordered(u32 memory, Hull hull, Use use, u32 queue, Visit visit) const {
  const History* history = histories_[memory].get();
  for (u32 writes = use == Use::Read; history && writes < 2; ++writes) {
    for (u32 left = history->active[writes]; left; left &= left - 1) {
      const u32 other = std::countr_zero(left), known = clocks_[queue][other];
      const Log& log = history->logs[writes][other];
      if (log.newest <= known || !log.hull.meets(hull) || (other == queue && queue == scalar_queue(queue))) continue;
      // A pipe reads its instructions' operands in order, and before it writes their results.
      if (other == queue && !writes) continue;
      for (u64 back = 1; back <= std::min<u64>(log.count, kRemembered); ++back) {
        const Logged& earlier = log.ring[(log.count - back) % kRemembered];
        if (earlier.number <= known) break;
        const bool same_instruction = other == queue && earlier.number == issued_[queue];
        if (!same_instruction && !(use == Use::Atomic && earlier.use == use)) visit(earlier);
      }
    }
  }
}

Hazard Order::check(u32 memory, const Footprint& footprint, Use use, u32 queue, bool repeats) const {
  const Hull hull = footprint.hull();
  Hazard found;
  for_each_unordered(memory, hull, use, queue, [&](const Logged& earlier) {
    if (found.earlier || !hull.meets({earlier.footprint.address, earlier.end})) return;
    if (repeats && earlier.use == Use::Write && scalar_queue(earlier.queue) != scalar_queue(queue)) return;
    if (const Hull bytes = first_overlap(footprint, earlier.footprint); !bytes.empty()) found = {&earlier, bytes};
  });
  return found;
}

Hull Order::clear_around(u32 memory, u64 address, Use use, u32 queue) const {
  Hull clear{0, ~u64{0}};
  for_each_unordered(memory, clear, use, queue, [&](const Logged& earlier) {
    if (earlier.footprint.address <= address) clear.begin = std::max(clear.begin, earlier.end);
    if (earlier.end > address) clear.end = std::min(clear.end, earlier.footprint.address);
  });
  return clear;
}

void Order::log(u32 memory, const Access& access) {
  if (!histories_[memory]) histories_[memory] = std::make_unique<History>();
  History& history = *histories_[memory];
  const bool writes = access.use != Use::Read;
  Log& log = history.logs[writes][access.queue];
  if (!(history.active[writes] >> access.queue & 1)) {
    if (!(history.active[0] | history.active[1])) used_.push_back(&history);
    history.active[writes] |= 1u << access.queue;
    log.count = 0;
    log.hull = {};
  }
  // Scalar stores share a number until a flag publishes them.
  const u32 number = issued_[access.queue] + (access.queue == scalar_queue(access.queue));
  const Hull hull = access.footprint.hull();
  log.hull.cover(hull);
  if (log.count && log.newest == number) {
    Logged& last = log.ring[(log.count - 1) % kRemembered];
    if (last.site == access.site && extend(last.footprint, access.footprint)) {
      last.end = std::max(last.end, hull.end);
      return;
    }
  }
  const u64 slot = log.count++ % kRemembered;
  if (slot == log.ring.size()) log.ring.emplace_back();
  log.ring[slot] = {access, number, hull.end};
  log.newest = number;
}

Order::Clock Order::finished(u32 queue) {
  Clock clock = clocks_[queue];
  join(clock, clocks_[scalar_queue(queue)]);
  clock[queue] = issued_[queue] += queue == scalar_queue(queue);
  return clock;
}

void Order::set_event(u32 from, u32 to, u64 id) { event(from, to, id) = finished(from); }

void Order::wait_for_event(u32 from, u32 to, u64 id) { join(clocks_[to], event(from, to, id)); }

void Order::follow(u32 queue, u32 earlier) { join(clocks_[queue], finished(earlier)); }

void Order::send(u32 from, u32 to_core, Token token) {
  inboxes_[to_core][from / kCoreQueues].push_back({token, finished(from)});
}

// On this chip the wait holds up the scalar unit, whichever pipe it names.
void Order::receive(u32 core, u32 flag) {
  for (auto& inbox : inboxes_[core]) {
    const auto letter = std::ranges::find(inbox, flag, [](const Letter& each) { return each.token.flag; });
    if (letter == inbox.end()) continue;
    join(clocks_[core * kCoreQueues], letter->clock);
    inbox.erase(letter);
  }
}

const Token* Order::leftover(u32 core) const {
  for (const auto& inbox : inboxes_[core])
    if (!inbox.empty()) return &inbox.front().token;
  return nullptr;
}

}  // namespace npu
