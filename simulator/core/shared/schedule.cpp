// When each event of a program happens, given what it costs, and which core runs each program.
#include <array>
#include <deque>
#include <map>
#include <queue>
#include <vector>

#include "shared/watch/order.hpp"

namespace npu {

namespace {

// A pipe starts its instructions in order, but need not wait for their results.
struct Queue {
  double free = 0, done = 0, last_start = 0;
  double not_done_before = 0;  // for the next instruction, under a unit flag
  std::vector<double> left;    // when each of the latest instructions left the queue
  u32 issued = 0;
};

struct CoreTimes {
  Queue queues[kPipes];
  u32 sets[kPipes][kPipes][kEvents] = {};

  double& now() { return queues[u8(Pipe::Scalar)].free; }
  double drained() const {
    double time = 0;
    for (const Queue& queue : queues) time = std::max({time, queue.free, queue.done});
    return time;
  }
};

class Schedule {
 public:
  Schedule(const Event* events, const EventCost* costs, Span* spans, u32 cores, bool has_cube, u32 queue_depth)
      : events_(events), costs_(costs), spans_(spans), core_count_(cores), has_cube_(has_cube) {
    empty_.left.resize(queue_depth);
  }

  // Returns when the last pipe of the last core is done.
  double run(u64 begin, u64 end, double start) {
    for (u32 index = 0; index < core_count_; ++index) {
      std::fill_n(cores_[index].queues, kPipes, empty_);
      cores_[index].now() = start;
    }
    flags_.clear();
    for (u64 index = begin; index < end; ++index) step(index);
    double time = 0;
    for (u32 index = 0; index < core_count_; ++index) time = std::max(time, cores_[index].drained());
    return time;
  }

 private:
  void step(u32 index) {
    const Event& event = events_[index];
    const EventCost& cost = costs_[index];
    CoreTimes& core = cores_[event.core];
    const bool of_all = Pipe(event.pipe) == Pipe::All;
    Queue& queue = core.queues[of_all ? u8(Pipe::Scalar) : event.pipe];
    // The scalar unit runs ahead of a pipe only as far as the pipe's queue is long.
    double& slot = queue.left[queue.issued++ % queue.left.size()];
    core.now() = std::max(core.now() + cost.setup, slot);
    const double start = slot = std::max(core.now(), queue.free);
    const double idle = std::max(start, queue.done);
    const double finished = of_all ? core.drained() : idle;

    const auto stall = [&](double until, i64 cause) {
      queue.free = std::max(start, until);
      queue.done = std::max(idle, until);
      spans_[index] = {idle, queue.done, cause};
    };
    const auto await = [&](i64 set) { stall(set < 0 ? start : spans_[set].end + cost.latency, set); };

    switch (event.type) {
      case EventType::Set:
        core.sets[event.pipe][event.detail][event.count] = index;
        spans_[index] = {finished, finished, -1};
        break;
      case EventType::Wait:
        await(core.sets[event.detail][event.pipe][event.count]);
        break;
      case EventType::Barrier:
        stall(finished + cost.latency, -1);
        break;
      case EventType::Follow:
        stall(core.queues[event.detail].last_start, -1);
        queue.not_done_before = core.queues[event.detail].done;
        break;
      case EventType::CrossSet:
        for (u32 receiver = 0; receiver < core_count_; ++receiver)
          if (signals(event.core, receiver, event.detail))
            flags_[{receiver, event.count, event.detail, event.core}].push_back(index);
        spans_[index] = {finished, finished, -1};
        break;
      case EventType::CrossWait:
        await(take_flag(event.core, event.count));
        break;
      default:
        queue.last_start = start;
        queue.free = start + cost.cycles;
        queue.done = std::max({idle, queue.free + cost.latency, queue.not_done_before});
        spans_[index] = {idle, queue.done, -1};
    }
  }

  // A barrier of all programs waits only for this program's cores: the others are taken to keep pace.
  bool signals(u32 sender, u32 receiver, u32 mode) const {
    const bool same_kind = !has_cube_ || (sender == 0) == (receiver == 0);
    return same_kind != (SyncMode(mode) == SyncMode::CubeAndVectors);
  }

  // A flag arrives once all its senders have set it. Returns the last of those sets.
  i64 take_flag(u32 receiver, u32 flag) {
    for (u32 mode = 0; mode <= u32(SyncMode::CubeAndVectors); ++mode) {
      std::vector<std::deque<u32>*> senders;
      for (u32 sender = 0; sender < core_count_; ++sender)
        if (signals(sender, receiver, mode)) senders.push_back(&flags_[{receiver, flag, mode, sender}]);
      if (senders.empty() || std::ranges::any_of(senders, [](auto* sets) { return sets->empty(); })) continue;
      u32 last = senders[0]->front();
      for (auto* sets : senders) {
        if (spans_[sets->front()].end > spans_[last].end) last = sets->front();
        sets->pop_front();
      }
      return last;
    }
    return -1;
  }

  const Event* events_;
  const EventCost* costs_;
  Span* spans_;
  u32 core_count_;
  bool has_cube_;
  Queue empty_;
  CoreTimes cores_[kProgramCores];
  std::map<std::array<u32, 4>, std::deque<u32>> flags_;  // by receiver, flag, mode and sender
};

}  // namespace

void npubolt_schedule(const Event* events, const EventCost* costs, const u64* starts, u64 traces, u32 cores,
                      u32 has_cube, double start, Span* spans, double* durations, u32 queue_depth) {
  Schedule schedule(events, costs, spans, cores, has_cube, queue_depth);
  for (u64 trace = 0; trace < traces; ++trace) durations[trace] = schedule.run(starts[trace], starts[trace + 1], start);
}

void npubolt_deal(const double* durations, u64 programs, u32 slots, double interval, i64* slot_of, double* start_of) {
  using Slot = std::pair<double, u32>;
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> idle;
  for (u32 slot = 0; slot < slots; ++slot) idle.push({0, slot});
  double next = 0;
  for (u64 program = 0; program < programs; ++program) {
    const auto [free, slot] = idle.top();
    idle.pop();
    slot_of[program] = slot;
    start_of[program] = std::max(free, next);
    next = start_of[program] + interval;
    idle.push({start_of[program] + durations[program], slot});
  }
}

}  // namespace npu
