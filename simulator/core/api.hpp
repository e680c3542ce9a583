// All that crosses between the core and Python.
//
// hatch_build.py hands this file to cffi, so it has only enumerations, constants, plain structs and C functions.
#pragma once

#include "shared/base.hpp"

namespace npu {

// Numbered as the instructions' operands.
enum class Pipe : u8 { Scalar, Vector, Cube, MTE1, MTE2, MTE3, All, Fix = 10 };
constexpr u64 kPipes = 11;
constexpr u64 kEvents = 8;       // between each pair of a core's pipes
constexpr u64 kCrossFlags = 16;  // between cores

// Numbered as the operator library's address spaces. The bias table has no pointers, so it takes the free number.
enum class Space : u8 { Bias, GM, L1, L0A, L0B, L0C, UB, Fixpipe };
constexpr u64 kSpaces = 8;

enum class Use : u8 { Read, Write, Atomic };

// Instructions of one class take equally long for a step. simulator/timing/costs.py says how long.
enum class CostClass : u8 {
  Scalar,
  Repeat,
  SlowRepeat,
  Reduction,
  Gather,
  Product,
  SlowProduct,
  OnChipCopy,
  GmToUb,
  UbToGm,
  GmToL1,
  L1ToGm,
  L1ToL0A,
  L1ToL0B,
  L0CToGm
};

// How a debugger spells a field. An `Element` has the type that the instruction reads; `Global` is an address in GM.
enum class Notation : u8 { Number, Hex, Pipe, Element, Global };

struct Bits {
  u8 position, width;
};

constexpr u64 kOperandWords = 5;

// A named part of an instruction's operand words. The word after the last operand is the result.
struct Field {
  const char* name;
  u8 word;
  Bits low, high;  // most fields lie in one piece, and have no high bits
  Notation notation;
};

struct Descriptor {
  const char* name;
  Pipe pipe;
  const Field* fields;
  u32 field_count;
  const char* reads;  // element types, such as "f32", or "x16" for bits that are only moved
  const char* writes;
  CostClass cost_class;
  u32 step_operations;  // arithmetic in a step whose lanes are all active
  u8 two_sources;       // whether a step reads two whole operands from UB
};

enum class Role : u32 { Tensor, Workspace, Locks };

// A pointer to GM has its region's number + 1 above this bit.
constexpr u64 kTagShift = 48;

// A piece of GM that the kernel may touch: one tensor, with all the storage that it is a view of.
struct Region {
  const char* name;
  u64 address;  // on the host, as are the others
  u64 storage_address;
  u64 storage_bytes;
  u32 element_bytes;
  u32 storage;  // regions that overlap have the same number, and the numbers are dense
  Role role;
  u32 written;                    // set by the launch
  u64 read_bytes, written_bytes;  // set by a profiled launch
  u64 read_span, written_span;    // likewise: from the first such byte to the last
};

struct Report {
  const char* rule;
  const char* message;
  u32 site, other_site, program, core, step;
  u32 stops;
  u64 count;
};

// Runs of bytes that a recorded instruction read or wrote, repeated along two axes.
struct Touched {
  Space space;
  Use use;
  u32 region;
  i64 address;  // in GM, from the region's address
  u64 bytes, inner_count, inner_stride, outer_count, outer_stride;
  u64 data;       // the host's address of the first byte, as it is after the instruction
  u64 undefined;  // likewise, with a set bit for each undefined one; 0 in GM
};

struct RecordedRegisters {
  u64 control;
  u64 mask[2];
  u64 pad_value;
  u8 events[kPipes][kPipes][kEvents];  // set and not yet waited for
  u32 cross_sets[3][kCrossFlags];      // by SyncMode
  u32 cross_waits[kCrossFlags];
};

// An instruction of the recorded program, once it has run or faulted.
struct Recorded {
  u32 core, site, step, instruction;
  u64 operands[kOperandWords], result;
  const Touched* touched;
  u64 touched_count;
  const RecordedRegisters* registers;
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
  u32 site, count, read_bytes, written_bytes, active_bytes;
  u32 calls;  // of instructions since the core's last event: how much the scalar unit had to set up
  u16 instruction, region;
  EventType type;
  u8 core;  // among the cores of a program, the cube core first
  u8 pipe, detail;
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
  u64 vector_entry, cube_entry;  // addresses of compiled code
  const u64* arguments;
  Region* regions;
  u32 region_count;
  u32 programs;
  u32 resident_programs;  // how many the chip runs at once
  u32 vector_cores;       // for each program
  u32 threads;
  u32 grid[3];
  u32 x_first;           // whether programs count along the first axis first, and not the last
  u32 checks, profile;   // whether the sanitizer runs, and whether programs are traced
  u32 recorded_program;  // if `record` is set; that needs checks and one thread
  u64 capacity[kSpaces];
  u64 output_limit;
  void (*report)(const Report*);
  void (*traced)(const Profile*);
  void (*record)(const Recorded*);
  void (*print)(const char* text, u64 bytes);
};

// In cycles, as are all times here.
struct EventCost {
  double setup;    // of the scalar unit, before it issues the event
  double cycles;   // until the pipe can take the next instruction
  double latency;  // from then until the result is there
};

// An instruction's work, or the stall at a flag or barrier. The spans of one pipe never overlap.
struct Span {
  double start, end;
  i64 cause;  // the event that ended the stall, or -1
};

#pragma GCC visibility push(default)

extern "C" void npubolt_launch(const Request* request);

// What compiled code calls for the instruction of this name, or null.
extern "C" const void* npubolt_instruction(const char* name);
extern "C" u32 npubolt_instruction_count();
// Of the instruction that events and recordings call by this number.
extern "C" void npubolt_describe(u32 number, Descriptor* descriptor);
// Null for a number that names no pipe.
extern "C" const char* npubolt_pipe_name(Pipe pipe);

// Fills `spans` for each event and `durations` for each trace. Every core first spends `start` cycles.
extern "C" void npubolt_schedule(const Event* events, const EventCost* costs, const u64* starts, u64 traces, u32 cores,
                                 u32 has_cube, double start, Span* spans, double* durations, u32 queue_depth);
// Each program goes to the slot that is free first, and at most one starts every `interval` cycles.
extern "C" void npubolt_deal(const double* durations, u64 programs, u32 slots, double interval, i64* slot_of,
                             double* start_of);

#pragma GCC visibility pop

}  // namespace npu
