// One cube or vector core: its registers, its memories, and the checks on every access.
#pragma once

#include <vector>

#include "fiber.hpp"
#include "global_memory.hpp"
#include "registers.hpp"

namespace npu {

struct Intrinsic;
struct Program;
class Runner;

// The part of a core that compiled code uses directly; compiler/backend knows its layout.
struct Frame {
  u64 site = 0;      // the operation of final HIVM that is running
  u64 ub_limit = 0;  // scalar accesses below it need no further check
  u8* ub = nullptr;
};

enum class CoreKind : u8 { Vector, Cube };

class Core : public Frame {
 public:
  enum class State { Ready, WaitingForFlag, Polling, Done, Stopped };

  Core(Runner& its_runner, Program& its_program, CoreKind its_kind, u32 its_sub_block);

  void reset();
  // Runs until the program ends, waits or stops.
  void resume() { fiber_.resume(); }
  void pause(State reason);
  // Ends the launch with a finding. The message continues "Program 3 ...".
  [[noreturn]] void fault(const char* finding_kind, std::string message);
  std::string describe() const;

  // Check an access to on-chip memory, and give the host's pointer to its first byte.
  const u8* read(const Footprint& footprint, u64 alignment = kBlock) { return access(footprint, alignment, "reads"); }
  u8* write(const Footprint& footprint, u64 alignment = kBlock) { return access(footprint, alignment, "writes"); }

  const u8* read_global(const Footprint& footprint, u64 alignment);
  // The runs come from `from`, `from_stride` apart.
  void write_global(u64 address, u64 bytes, Step rows, u64 alignment, const u8* from, u64 from_stride, Atomic atomic);
  // How CTRL says that DMA stores to GM.
  Atomic atomic();
  // Host memory for the running instruction's own use, aligned to 64 bytes.
  u8* scratch(u64 bytes);

  Runner& runner;
  Program& program;
  const CoreKind kind;
  const u32 sub_block;
  State state = State::Ready;
  const Intrinsic* instruction = nullptr;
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

  u8* access(const Footprint& footprint, u64 alignment, const char* verb) {
    const Memory& memory = memories_[static_cast<u8>(footprint.space)];
    if (footprint.empty()) return memory.bytes;
    if (footprint.address > memory.used || footprint.extent() > memory.used - footprint.address ||
        (footprint.address & (alignment - 1))) [[unlikely]]
      check_and_extend(footprint, alignment, verb);
    return memory.bytes + footprint.address;
  }

  void check_and_extend(const Footprint& footprint, u64 alignment, const char* verb);
  Place locate_checked(const Footprint& footprint, u64 alignment, const char* verb);
  [[noreturn]] void stop();
  static void run(void* core);

  Pages storage_;
  Memory memories_[kSpaces];
  std::vector<u8> scratch_;
  Fiber fiber_;
};

}  // namespace npu
