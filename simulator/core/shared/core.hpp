// One cube or vector core: its registers, its memories, and the checks on every access.
#pragma once

#include <memory>
#include <vector>

#include "shared/fiber.hpp"
#include "shared/findings.hpp"
#include "shared/global_memory.hpp"
#include "shared/registers.hpp"

namespace npu {

class Core;
struct Instruction;
class Runner;
class Watch;
struct Watched;

struct Program {
  u32 index = 0;
  u32 barriers = 0;     // between all programs, that its cores have passed
  bool locked = false;  // whether it has begun to take a lock
  std::unique_ptr<Watched> watched;
  std::vector<std::unique_ptr<Core>> cores;  // the cube core, if any, comes first
};

// The part of a core that compiled code uses directly; compiler/device knows its layout. One store sets the first
// word.
struct Frame {
  u32 site = 0;  // the operation of final HIVM that is running
  // Origins, as in watch/shadow.hpp: of the operation's scalar operands, of its addresses, and of what it has loaded.
  u8 undefined_operand = 0, undefined_index = 0, undefined_loaded = 0;
  u64 ub_limit = 0;  // scalar accesses below it need no further check
  u8* ub = nullptr;
  const u64* call = nullptr;  // the operands of the latest call to the library, as its site lists them
  u32 grid_program = 0;       // the program's index, unless the kernel loops over those of a larger grid
};

enum class CoreKind : u8 { Vector, Cube };

class Core : public Frame {
 public:
  enum class State { Ready, WaitingForFlag, Polling, Done, Stopped };

  Core(Runner& its_runner, Program& its_program, CoreKind its_kind, u32 its_sub_block);
  ~Core();

  void reset();
  // Runs until the program ends, waits or stops.
  void resume();
  void pause(State reason);

  // Messages continue "Program 3 ...". After a report the launch goes on; a fault ends it.
  template <class Describe>
  void report(const char* rule, u32 other_site, Describe describe_deed) {
    if (!shadowing) findings_.add(rule, moment(), other_site, [&] { return describe() + " " + describe_deed(); });
  }
  [[noreturn]] void fault(const char* rule, std::string message);
  Moment moment() const { return {grid_program, site, index, steps}; }
  std::string title() const;
  std::string describe() const;

  // Check an access to on-chip memory, and give the host's pointer to its first byte.
  const u8* read(const Footprint& footprint, u64 alignment = kBlock) { return access(footprint, alignment, Use::Read); }
  u8* write(const Footprint& footprint, u64 alignment = kBlock) { return access(footprint, alignment, Use::Write); }
  // Whether the footprint has bytes, and all of them in a part of the memory that has been reached.
  bool holds(const Footprint& footprint) const {
    const u64 used = memories_[static_cast<u8>(footprint.space)].used;
    return !footprint.empty() && footprint.address <= used && footprint.extent() <= used - footprint.address;
  }
  // A memory and the slack after it, in which an overrun does no harm.
  u64 window(Space space) const;
  // For an access that `holds` does not admit, or a misaligned one. False if it lies outside the window.
  bool admit(const Footprint& footprint, u64 alignment, Use use);
  // While shadowing: the data of which these bytes of UB are the shadow.
  const u8* values(const u8* shadow) const { return memories_[static_cast<u8>(Space::UB)].bytes + (shadow - ub); }

  // What lies outside its tensor reads as zero and is not written.
  const u8* read_global(const Footprint& footprint, u64 alignment);
  // The runs come from `from`, `from_stride` apart.
  void write_global(u64 address, u64 bytes, Step rows, u64 alignment, const u8* from, u64 from_stride, Atomic atomic);
  // How CTRL says that DMA stores to GM.
  Atomic atomic();
  // Host memory for the running instruction's own use, aligned to 64 bytes.
  u8* scratch(u64 bytes);
  // Zeros in the shape of a footprint.
  u8* blank(const Footprint& footprint);

  Runner& runner;
  Program& program;
  const CoreKind kind;
  const u32 sub_block;
  const u32 index;  // among the program's cores
  State state = State::Ready;
  const Instruction* instruction = nullptr;
  u32 steps = 0;  // instructions so far
  bool shadowing = false, recording = false;
  std::unique_ptr<Watch> watch;
  Registers registers;
  u64 awaited_flag = 0;
  u64 polled_address = 0, polls = 0;  // scalar reads of one word of GM, with no other access to GM between them
  std::string output;

 private:
  // Bytes from `used` on have never been touched. The others are reset for each program.
  struct Memory {
    u8* bytes;
    u64 used = 0;
  };

  u8* access(const Footprint& footprint, u64 alignment, Use use) {
    u8* const base = memories_[static_cast<u8>(footprint.space)].bytes;
    if (footprint.empty()) return base;
    if (!holds(footprint) || (footprint.address & (alignment - 1))) [[unlikely]]
      if (!admit(footprint, alignment, use)) stop_at_overrun();
    return watch ? observe(footprint, use, base + footprint.address) : base + footprint.address;
  }

  u8* observe(const Footprint& footprint, Use use, u8* data);
  bool check_global(const Place& place, const Footprint& footprint, u64 alignment, Use use);
  const u8* read_within(const Place& place, const Footprint& footprint);
  void write_within(const Place& place, const Footprint& footprint, const u8* from, u64 from_stride, Atomic atomic);
  [[noreturn]] void stop_at_overrun();
  [[noreturn]] void stop();
  static void run(void* core);

  Findings& findings_;
  Pages storage_;
  Memory memories_[kSpaces];
  std::vector<u8> scratch_;
  std::unique_ptr<Pages> blank_;
  Fiber fiber_;
};

}  // namespace npu
