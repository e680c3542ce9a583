// Shows events, barriers and cross-core flags to the order and the trace, and checks that they come in pairs.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {
namespace {

constexpr Pipe kRealPipes[] = {Pipe::Scalar, Pipe::Vector, Pipe::Cube, Pipe::MTE1, Pipe::MTE2, Pipe::MTE3, Pipe::Fix};

}  // namespace

void Watch::synchronize(EventType type, Pipe pipe, u8 detail, u64 id) {
  end_scalar_work();
  if (!profiles_) return;
  shared_.trace.add({.site = core_.site,
                     .count = u32(id),
                     .calls = calls_since_last_event(),
                     .type = type,
                     .core = u8(index_),
                     .pipe = u8(pipe),
                     .detail = detail});
}

void Watch::set_event(Pipe from, Pipe to, u64 id) {
  synchronize(EventType::Set, from, u8(to), id);
  if (!checks_) return;
  Moment& set = sets_[queue_of(0, from)][queue_of(0, to)][id];
  if (core_.registers.events[u8(from)][u8(to)][id] > 1)
    core_.report("event-doubled", set.site, [&] {
      return format("sets event %lu from pipe %s to pipe %s, which is still set from {site %u}.", id, name(from),
                    name(to), set.site);
    });
  set = core_.moment();
  ++unmatched_sets_;
  shared_.order.set_event(queue(from), queue(to), id);
}

void Watch::wait_for_event(Pipe from, Pipe to, u64 id) {
  synchronize(EventType::Wait, to, u8(from), id);
  if (!checks_) return;
  --unmatched_sets_;
  shared_.order.wait_for_event(queue(from), queue(to), id);
}

void Watch::barrier(Pipe pipe) {
  synchronize(EventType::Barrier, pipe, 0, 0);
  if (!checks_) return;
  if (pipe != Pipe::All) return shared_.order.follow(queue(pipe), queue(pipe));
  for (const Pipe each : kRealPipes) shared_.order.follow(queue(Pipe::Scalar), queue(each));
}

void Watch::follow(Pipe earlier) {
  if (core_.shadowing) return;
  synchronize(EventType::Follow, core_.instruction->pipe, u8(earlier), 0);
  if (checks_) shared_.order.follow(queue(core_.instruction->pipe), queue(earlier));
}

void Watch::set_cross_flag(Pipe pipe, SyncMode mode, u64 flag) {
  synchronize(EventType::CrossSet, pipe, u8(mode), flag);
  if (!checks_) return;
  if (pipe == Pipe::All)
    for (const Pipe each : kRealPipes) shared_.order.follow(queue(pipe), queue(each));
  const auto& cores = core_.program.cores;
  for (u32 receiver = 0; receiver < cores.size(); ++receiver)
    if ((cores[receiver]->kind == core_.kind) != (mode == SyncMode::CubeAndVectors))
      shared_.order.send(queue(pipe), receiver, {u32(flag), core_.moment()});
}

void Watch::wait_for_cross_flag(u64 flag) {
  synchronize(EventType::CrossWait, Pipe::Scalar, 0, flag);
  if (checks_) shared_.order.receive(index_, flag);
}

void Watch::finish() {
  if (!checks_) return;
  Findings& findings = core_.runner.findings;
  if (has_stored_) findings.absorb(stale_reads_);
  if (const Token* token = shared_.order.leftover(index_))
    findings.add("flag-left", token->set, 0, [&] {
      return core_.describe() + format(" ends without waiting for cross-core flag %u, which is set here.", token->flag);
    });
  if (!unmatched_sets_) return;
  for (const Pipe from : kRealPipes)
    for (const Pipe to : kRealPipes)
      for (u64 id = 0; id < kEvents; ++id)
        if (core_.registers.events[u8(from)][u8(to)][id])
          findings.add("flag-left", sets_[queue_of(0, from)][queue_of(0, to)][id], 0, [&] {
            return core_.describe() +
                   format(" sets event %lu from pipe %s to pipe %s, and ends without waiting for it.", id, name(from),
                          name(to));
          });
}

}  // namespace npu
