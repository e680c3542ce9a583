// The C interface. simulator/native.py mirrors these structs.
#pragma once

#include "footprint.hpp"

namespace npu {

class Core;
using Entry = void (*)(Core*, const u64* arguments);

enum class Role : u32 { Tensor, Workspace, Locks };

// A piece of GM that the kernel may touch: one tensor, with all the storage that it is a view of.
struct Region {
  const char* name;
  u64 address;  // on the host, as are the others
  u64 storage_address;
  u64 storage_bytes;
  u32 element_bytes;
  u32 storage;  // regions that overlap have the same number, and the numbers are dense
  Role role;
  u32 written;  // set by the launch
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
  u64 capacity[kSpaces];
  u64 output_limit;
  void (*report)(const char* kind, u32 site, const char* message);
  void (*print)(const char* text, u64 bytes);
};

}  // namespace npu

extern "C" {
[[gnu::visibility("default")]] void npubolt_launch(const npu::Request* request);
// What compiled code calls for the intrinsic of this name, or null.
[[gnu::visibility("default")]] const void* npubolt_intrinsic(const char* name);
}
