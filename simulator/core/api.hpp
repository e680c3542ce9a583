// The C interface. simulator/native.py mirrors these structs.
#pragma once

#include "footprint.hpp"
#include "registers.hpp"

namespace npu {

class Core;
using Entry = void (*)(Core*, const u64* arguments);

enum class Role : u32 { Tensor, Workspace, Locks };

// How much of a region a launch read or wrote, and between which of the host's addresses.
struct Traffic {
  u64 bytes[2] = {};  // read, then written
  Hull span[2];

  void add(Use use, const Hull& hull, u64 count) {
    bytes[use != Use::Read] += count;
    span[use != Use::Read].cover(hull);
  }
};

// A piece of GM that the kernel may touch: one tensor, with all the storage that it is a view of.
struct Region {
  const char* name;
  u64 address;  // on the host, as are the others
  u64 storage_address;
  u64 storage_bytes;
  u32 element_bytes;
  u32 storage;  // regions that overlap have the same number, and the numbers are dense
  Role role;
  u32 written;      // set by the launch
  Traffic traffic;  // set by a profiled launch
};

struct Report {
  const char* rule;
  const char* message;
  u32 site, other_site, program, core, step;
  u32 stops;
  u64 count;
};

// Bytes that a recorded instruction read or wrote.
struct Touched {
  Footprint footprint;  // in GM, from the region's address
  Use use;
  u32 region;
  const u8* data;       // at the footprint's address, after the instruction
  const u8* undefined;  // likewise, with a set bit for each undefined one; null in GM
};

// An instruction of the recorded program, once it has run or faulted.
struct Recorded {
  u32 core, site, step, instruction;
  u64 operands[5], result;
  const Touched* touched;
  u64 touched_count;
  const Registers* registers;
  const u64* call;  // meaningful if the site has operands
};

// simulator/trace.py says what each field of an event means for each type.
enum class EventType : u8 {
  OnChip,
  ReadGM,
  WriteGM,
  UpdateGM,
  LoadUB,
  StoreUB,
  LoadGM,
  StoreGM,
  Set,
  Wait,
  Barrier,
  Follow,
  CrossSet,
  CrossWait
};

struct Event {
  u32 site = 0, count = 0, read_bytes = 0, written_bytes = 0, active_bytes = 0, calls = 0;
  u16 instruction = 0, region = 0;
  EventType type = EventType::OnChip;
  u8 core = 0, pipe = 0, detail = 0;
};

struct TracedProgram {
  u32 program, trace;
  u64 length;  // how many events it had; if its trace has another number, that only stands in for it
};

struct Profile {
  const Event* events;
  const u64* starts;  // of each trace, and then their end
  u64 traces;
  const TracedProgram* programs;
  u64 program_count;
};

struct Request {
  Entry vector_entry;
  Entry cube_entry;
  const u64* arguments;
  Region* regions;
  u32 region_count;
  u32 programs;
  u32 resident_programs;  // how many the chip runs at once
  u32 vector_cores;       // for each program
  u32 threads;
  u32 grid[3];
  u32 checks, profile;   // whether the sanitizer runs, and whether programs are traced
  u32 recorded_program;  // if `record` is set; that needs checks and one thread
  u64 capacity[kSpaces];
  u64 output_limit;
  void (*report)(const Report*);
  void (*traced)(const Profile*);
  void (*record)(const Recorded*);
  void (*print)(const char* text, u64 bytes);
};

}  // namespace npu

extern "C" {
[[gnu::visibility("default")]] void npubolt_launch(const npu::Request* request);
// What compiled code calls for the intrinsic of this name, or null.
[[gnu::visibility("default")]] const void* npubolt_intrinsic(const char* name);
// Of the intrinsic that events call by this number, or null.
[[gnu::visibility("default")]] const char* npubolt_intrinsic_name(npu::u32 number);
}
