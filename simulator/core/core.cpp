#include "core.hpp"

#include <numeric>

#include "intrinsic.hpp"
#include "runner.hpp"

namespace npu {
namespace {

// Unwritten memory reads as NaN or -1, so that a kernel which depends on it shows it, and does so on every run.
constexpr u8 kUnwritten = 0xff;

// Instructions may load a whole repeat and then ignore its inactive lanes, so there is slack after the last memory.
u64 total_capacity(const Request& request) {
  return std::accumulate(request.capacity, request.capacity + kSpaces, u64{1024});
}

const char* actor(const Intrinsic& instruction) {
  return instruction.pipe == Pipe::Scalar ? "a scalar access" : instruction.name.c_str();
}

}  // namespace

Core::Core(Runner& its_runner, Program& its_program, CoreKind its_kind, u32 its_sub_block)
    : runner(its_runner),
      program(its_program),
      kind(its_kind),
      sub_block(its_sub_block),
      storage_(total_capacity(runner.request)),
      fiber_(run, this) {
  u8* next = storage_.data();
  for (u64 space = 0; space < kSpaces; ++space) {
    memories_[space].bytes = next;
    next += runner.request.capacity[space];
  }
  ub = memories_[static_cast<u8>(Space::UB)].bytes;
}

void Core::run(void* self) {
  Core& core = *static_cast<Core*>(self);
  const Request& request = core.runner.request;
  for (;;) {
    (core.kind == CoreKind::Cube ? request.cube_entry : request.vector_entry)(&core, request.arguments);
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
  for (const Memory& memory : memories_) std::memset(memory.bytes, kUnwritten, memory.used);
}

void Core::pause(State reason) {
  state = reason;
  fiber_.suspend();
}

void Core::stop() {
  pause(State::Stopped);
  __builtin_unreachable();
}

void Core::fault(const char* finding_kind, std::string message) {
  runner.fault = Fault{finding_kind, static_cast<u32>(site), describe() + " " + message};
  std::string().swap(message);  // this stack is never unwound
  stop();
}

std::string Core::describe() const {
  const u32* grid = runner.request.grid;
  const u32 index = program.index, x = index / (grid[1] * grid[2]), y = index / grid[2] % grid[1], z = index % grid[2];
  const std::string id = grid[2] > 1   ? format("(%u, %u, %u)", x, y, z)
                         : grid[1] > 1 ? format("(%u, %u)", x, y)
                                       : format("%u", x);
  if (program.cores.size() == 1) return "Program " + id;
  return (kind == CoreKind::Cube ? "The cube core" : format("Vector core %u", sub_block)) + " of program " + id;
}

void Core::check_and_extend(const Footprint& footprint, u64 alignment, const char* verb) {
  const u64 address = footprint.address, extent = footprint.extent();
  const bool owned = (footprint.space == Space::UB) == (kind == CoreKind::Vector);
  const u64 capacity = owned ? runner.request.capacity[static_cast<u8>(footprint.space)] : 0;
  if (address > capacity || extent > capacity - address)
    fault("out-of-bounds", format("%s bytes %ld to %ld of %s with %s, but this core's %s holds %lu bytes.", verb,
                                  i64(address), i64(address + extent - 1), name(footprint.space), actor(*instruction),
                                  name(footprint.space), capacity));
  if (address % alignment)
    fault("misaligned",
          format("%s %s at byte %lu with %s, which needs a multiple of %lu: the address is %lu past one.", verb,
                 name(footprint.space), address, actor(*instruction), alignment, address % alignment));
  Memory& memory = memories_[static_cast<u8>(footprint.space)];
  const u64 used = std::min(round_up(address + extent, 1024), capacity);
  std::memset(memory.bytes + memory.used, kUnwritten, used - memory.used);
  memory.used = used;
  if (footprint.space == Space::UB) ub_limit = used;
}

Place Core::locate_checked(const Footprint& footprint, u64 alignment, const char* verb) {
  const Place place = locate(runner.request, footprint.address);
  if (!place.region || !place.holds(footprint.extent())) [[unlikely]]
    fault("out-of-bounds", describe_overrun(place, footprint.extent(), verb) + ".");
  if (const u64 past = (place.host - place.region->storage_address) & (alignment - 1)) [[unlikely]]
    fault("misaligned", format("%s %s at an address that is %lu past a multiple of the %lu bytes that %s needs.", verb,
                               place.region->name, past, alignment, actor(*instruction)));
  if (footprint.address != polled_address) polls = 0;
  return place;
}

const u8* Core::read_global(const Footprint& footprint, u64 alignment) {
  if (footprint.empty()) return storage_.data();
  const Place place = locate_checked(footprint, alignment, "reads");
  if (!runner.journal.read(place, footprint.extent())) stop();
  return reinterpret_cast<const u8*>(place.host);
}

void Core::write_global(u64 address, u64 bytes, Step rows, u64 alignment, const u8* from, u64 from_stride,
                        Atomic mode) {
  const Footprint footprint{Space::GM, address, bytes, rows};
  if (footprint.empty()) return;
  const Place place = locate_checked(footprint, alignment, "writes");
  if (!runner.journal.write(place, bytes, rows, from, from_stride, mode)) stop();
  polls = 0;
  ++runner.progress;
}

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
