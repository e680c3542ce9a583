// A core's special registers, as they stand when a program starts.
#pragma once

#include "api.hpp"

namespace npu {

// Null for a number that names no pipe of this chip.
constexpr const char* name(Pipe pipe) {
  constexpr const char* names[kPipes] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "ALL", {}, {}, {}, "FIX"};
  return static_cast<u8>(pipe) < kPipes ? names[static_cast<u8>(pipe)] : nullptr;
}

// Bits of CTRL. Those of atomics are in `Atomic`.
namespace control {
constexpr u64 kHf32 = u64{1} << 46;
constexpr u64 kKeepInfinities = u64{1} << 48;
constexpr u64 kSaturateIntegers = u64{1} << 53;
constexpr u64 kCountMode = u64{1} << 56;
constexpr u64 kCastsWrap = u64{1} << 59;
}  // namespace control

// Whom a cross-core flag joins.
enum class SyncMode : u8 { AllPrograms, VectorPair, CubeAndVectors };

struct Registers : RecordedRegisters {
  Registers() : RecordedRegisters{.control = control::kKeepInfinities, .mask = {~u64{0}, ~u64{0}}} {}

  u8 compare_mask[16] = {};
  u64 accumulator = 0;    // of the last VCADD
  u64 extremum = 0;       // of the last VCMAX or VCMIN, with its index in the high half
  u64 kept_count = 0;     // of the last VREDUCEv2
  u64 va[8][8] = {};      // UB addresses for transposes
  u64 fmatrix[2] = {};    // the image that 3-D loads read
  u64 image_padding = 0;  // and what surrounds it
  u64 nd_parameters = 1;  // how many matrices a fixpipe moves
};

}  // namespace npu
