#include "shared/core.hpp"

#include <numeric>

#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {
namespace {

// Unwritten memory reads as NaN or -1, so that a kernel which depends on it shows it, and does so on every run.
constexpr u8 kFill = 0xff;

constexpr u64 kSlack = 1 << 20;

}  // namespace

Core::Core(Runner& its_runner, Program& its_program, CoreKind its_kind, u32 its_sub_block)
    : runner(its_runner),
      program(its_program),
      kind(its_kind),
      sub_block(its_sub_block),
      index(program.cores.size()),
      findings_(runner.findings),
      storage_(std::accumulate(runner.request.capacity, runner.request.capacity + kSpaces, (kSpaces + 1) * kSlack)),
      fiber_(run, this) {
  u8* next = storage_.data();
  for (u64 space = 0; space < kSpaces; ++space) {
    memories_[space].bytes = next;
    next += window(Space(space));
  }
  ub = memories_[static_cast<u8>(Space::UB)].bytes;
  if (program.watched) watch = std::make_unique<Watch>(*this);
}

Core::~Core() = default;

u64 Core::window(Space space) const { return runner.request.capacity[static_cast<u8>(space)] + kSlack; }

void Core::run(void* self) {
  Core& core = *static_cast<Core*>(self);
  const Request& request = core.runner.request;
  for (;;) {
    const u64 entry = core.kind == CoreKind::Cube ? request.cube_entry : request.vector_entry;
    reinterpret_cast<void (*)(Core*, const u64*)>(entry)(&core, request.arguments);
    ++core.runner.progress;
    core.pause(State::Done);
  }
}

void Core::reset() {
  if (state != State::Done) fiber_.discard();
  state = State::Ready;
  registers = {};
  polled_address = polls = 0;
  output.clear();
  // Even an empty memset is slow on a page that was never touched.
  for (const Memory& memory : memories_)
    if (memory.used) std::memset(memory.bytes, kFill, memory.used);
  steps = 0;
  grid_program = program.index;
  recording = runner.request.record && runner.request.recorded_program == program.index;
  shadowing = false;
  ub = memories_[static_cast<u8>(Space::UB)].bytes;
  if (watch) watch->reset();
}

void Core::resume() {
  if (watch) watch->resume();
  fiber_.resume();
  if (watch) watch->suspend();
}

void Core::pause(State reason) {
  state = reason;
  fiber_.suspend();
}

void Core::stop() {
  pause(State::Stopped);
  __builtin_unreachable();
}

void Core::fault(const char* rule, std::string message) {
  if (recording) watch->record(0);
  runner.fault = Finding{rule, moment(), 0, describe() + " " + message};
  std::string().swap(message);  // this stack is never unwound
  stop();
}

void Core::stop_at_overrun() { fault("out-of-bounds", "reaches so far outside its memory that the launch ends."); }

std::string Core::title() const {
  return kind == CoreKind::Cube ? "the cube core" : format("vector core %u", sub_block);
}

std::string Core::describe() const {
  const std::string who = "Program " + program_id(runner.request, grid_program);
  return program.cores.size() == 1 ? who : who + ", on " + title() + ",";
}

bool Core::admit(const Footprint& footprint, u64 alignment, Use use) {
  const u64 address = footprint.address, extent = footprint.extent();
  const bool owned = (footprint.space == Space::UB) == (kind == CoreKind::Vector);
  const u64 capacity = owned ? runner.request.capacity[static_cast<u8>(footprint.space)] : 0;
  if (address % alignment)
    report("misaligned", 0, [&] {
      return format("%s %s at byte %lu with %s, which needs a multiple of %lu: the address is %lu past one.", verb(use),
                    name(footprint.space), address, actor(*instruction), alignment, address % alignment);
    });
  if (address > capacity || extent > capacity - address) {
    report("local-overrun", 0, [&] {
      return format("%s bytes %ld to %ld of %s with %s, but this core's %s holds %lu bytes.", verb(use), i64(address),
                    i64(address + extent - 1), name(footprint.space), actor(*instruction), name(footprint.space),
                    capacity);
    });
    // Instructions may load a whole repeat and then ignore its inactive lanes.
    const u64 limit = window(footprint.space) - 1024;
    return address <= limit && extent <= limit - address;
  }
  Memory& memory = memories_[static_cast<u8>(footprint.space)];
  const u64 used = std::clamp(round_up(address + extent, 1024), memory.used, capacity);
  std::memset(memory.bytes + memory.used, kFill, used - memory.used);
  memory.used = used;
  if (footprint.space == Space::UB && !watch) ub_limit = used;
  return true;
}

u8* Core::observe(const Footprint& footprint, Use use, u8* data) { return watch->local(footprint, use, data); }

u8* Core::scratch(u64 bytes) {
  if (scratch_.size() < bytes + 64) scratch_.resize(bytes + 64);
  return scratch_.data() + -reinterpret_cast<u64>(scratch_.data()) % 64;
}

Atomic Core::atomic() {
  const Atomic mode = Atomic::decode(registers.control);
  if (!mode.valid()) fault("illegal-instruction", "stores with an atomic mode in CTRL that the chip does not have.");
  return mode;
}

}  // namespace npu
