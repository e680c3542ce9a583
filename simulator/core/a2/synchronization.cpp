// Events between a core's pipes, and flags between cores. Instructions take effect in program order, so an event
// that is not set when its wait is reached never will be.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu::a2 {
namespace {

struct EventForm : Form {
  u64 from = word(0, "from", Notation::Pipe);
  u64 to = word(1, "to", Notation::Pipe);
  u64 id = word(2, "event");
};

struct PipeForm : Form {
  u64 pipe = word(0, "pipe", Notation::Pipe);
};

struct CrossSetForm : PipeForm {
  u64 mode = bits(1, "mode", {4, 2});
  u64 flag = bits(1, "flag", {8, 56});
};

struct CrossWaitForm : Form {
  u64 flag = word(0, "flag");
};

u8& event(Core& core, u64 from, u64 to, u64 id) {
  if (from >= kPipes || to >= kPipes || !name(Pipe(from)) || !name(Pipe(to)))
    core.fault("illegal-instruction",
               format("uses an event from pipe %lu to pipe %lu, which the chip does not have.", from, to));
  if (id >= kEvents)
    core.fault("illegal-instruction", format("uses event %ld, but events are numbered 0 to 7.", i64(id)));
  return core.registers.events[from][to][id];
}

void set_event(Core& core, const EventForm& form) {
  ++event(core, form.from, form.to, form.id);
  if (core.watch) core.watch->set_event(Pipe(form.from), Pipe(form.to), form.id);
}

void wait_for_event(Core& core, const EventForm& form) {
  u8& pending = event(core, form.from, form.to, form.id);
  const Pipe from = Pipe(form.from), to = Pipe(form.to);
  if (!pending)
    core.fault("deadlock", format("hangs: pipe %s waits for event %lu from pipe %s, which nothing has set. "
                                  "Put a set_flag with the same pipes and event before it.",
                                  name(to), form.id, name(from)));
  --pending;
  if (core.watch) core.watch->wait_for_event(from, to, form.id);
}

void check_flag(Core& core, u64 flag) {
  if (flag >= kCrossFlags)
    core.fault("illegal-instruction", format("uses cross-core flag %ld, but flags are numbered 0 to 15.", i64(flag)));
}

// A flag reaches a core once all its senders have set it: the other kind of core of the program, or both its vector
// cores, or the cores of this kind in all programs.
u32 deliveries(const Core& core, u64 flag) {
  const auto from_all = [&](CoreKind senders, SyncMode mode) {
    std::optional<u32> fewest;
    for (const auto& sender : core.program.cores)
      if (sender->kind == senders)
        fewest = std::min(fewest.value_or(~0u), sender->registers.cross_sets[u8(mode)][flag]);
    return fewest.value_or(0);
  };
  const u32 within_program = core.kind == CoreKind::Cube ? from_all(CoreKind::Vector, SyncMode::CubeAndVectors)
                                                         : from_all(CoreKind::Cube, SyncMode::CubeAndVectors) +
                                                               from_all(CoreKind::Vector, SyncMode::VectorPair);
  return within_program + core.runner.completed_barriers(core.kind, flag);
}

void set_cross_flag(Core& core, const CrossSetForm& form) {
  const u64 mode = form.mode, flag = form.flag;
  check_flag(core, flag);
  if (mode >= std::size(core.registers.cross_sets))
    core.fault("illegal-instruction",
               format("sets a cross-core flag in mode %lu, which the chip does not have.", mode));
  const u32 count = ++core.registers.cross_sets[mode][flag];
  if (SyncMode(mode) == SyncMode::AllPrograms) core.runner.arrive(core.kind, flag, count);
  if (core.watch) core.watch->set_cross_flag(Pipe(form.pipe), SyncMode(mode), flag);
  ++core.runner.progress;
}

void wait_for_cross_flag(Core& core, const CrossWaitForm& form) {
  const u64 flag = form.flag;
  check_flag(core, flag);
  core.awaited_flag = flag;
  while (deliveries(core, flag) == core.registers.cross_waits[flag]) core.pause(Core::State::WaitingForFlag);
  ++core.registers.cross_waits[flag];
  core.program.barriers += core.runner.completed_barriers(core.kind, flag) > 0;
  if (core.watch) core.watch->wait_for_cross_flag(flag);
  ++core.runner.progress;
}

}  // namespace

void define_synchronization() {
  for (const std::string ending : {"IMM", "REG"}) {
    define_scalar<EventForm>("SET.FLAG." + ending, set_event);
    define_scalar<EventForm>("WAIT.FLAG." + ending, wait_for_event);
  }
  define_scalar<CrossSetForm>("SET.CROSS.CORE", set_cross_flag);
  define_scalar<CrossWaitForm>("WAIT.FLAG.DEV.REG", wait_for_cross_flag);
  // With instructions in program order and no data cache, these change no value.
  define_scalar<PipeForm>("BARRIER", [](Core& core, const PipeForm& form) {
    if (core.watch) core.watch->barrier(Pipe(form.pipe));
  });
  for (const char* name : {"DCCI", "DCCI.DST", "DCCI.DST.UB"})
    define_scalar<NoOperands>(name, [](Core&, const NoOperands&) {});
  // Cross-core flags need no memory here.
  define_scalar<NoOperands>("SET.FFTS.BASE.ADDR", [](Core&, const NoOperands&) {});
}

}  // namespace npu::a2
