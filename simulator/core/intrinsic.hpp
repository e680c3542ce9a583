// The table of what compiled code can call: the operator library's intrinsics under their own names (less
// "llvm.hivm."), and a few of ours for what the device's scalar unit does by itself.
#pragma once

#include <utility>

#include "watch/watch.hpp"

namespace npu {

// Compiled code passes every operand as a 64-bit word: floats as their bits, pointers as addresses.
struct Intrinsic {
  u64 (*run)(Core&, const Intrinsic&, u64, u64, u64, u64, u64);  // first, since compiled code loads it
  std::string name;
  Pipe pipe;
  u16 number = 0;
};

// For messages.
inline const char* actor(const Intrinsic& instruction) {
  return instruction.pipe == Pipe::Scalar ? "a scalar access" : instruction.name.c_str();
}

void add_intrinsic(Intrinsic* intrinsic);

// Calls `meaning` with as many of the operands as it takes.
template <class Meaning, class... Operands>
u64 call_with_leading(const Meaning& meaning, Core& core, const u64* rest, Operands... operands) {
  if constexpr (!std::is_invocable_v<Meaning, Core&, Operands...>) {
    return call_with_leading(meaning, core, rest + 1, operands..., *rest);
  } else if constexpr (std::is_void_v<std::invoke_result_t<Meaning, Core&, Operands...>>) {
    meaning(core, operands...);
    return 0;
  } else {
    return meaning(core, operands...);
  }
}

template <bool is_scalar, class Meaning>
void define_on(std::string name, Pipe pipe, Meaning meaning) {
  struct Defined : Intrinsic {
    Meaning meaning;
  };
  const auto run = [](Core& core, const Intrinsic& self, u64 a, u64 b, u64 c, u64 d, u64 e) {
    const u64 operands[] = {a, b, c, d, e};
    core.instruction = &self;
    ++core.steps;
    if (core.recording) [[unlikely]]
      core.watch->begin_record(operands);
    const bool watched = !is_scalar && core.watch && !core.shadowing;
    if (watched) core.watch->issue(self, operands);
    const u64 result = call_with_leading(static_cast<const Defined&>(self).meaning, core, operands);
    if (watched) core.watch->retire();
    if (core.recording) [[unlikely]]
      core.watch->record(result);
    return result;
  };
  add_intrinsic(new Defined{{run, std::move(name), pipe}, meaning});
}

template <class Meaning>
void define(std::string name, Pipe pipe, Meaning meaning) {
  define_on<false>(std::move(name), pipe, meaning);
}

// What the scalar unit does at once. If it matters to a Watch, it tells that itself.
template <class Meaning>
void define_scalar(std::string name, Meaning meaning) {
  define_on<true>(std::move(name), Pipe::Scalar, meaning);
}

// One for each file of instructions/.
void define_arithmetic();
void define_comparisons();
void define_control();
void define_conversions();
void define_copies();
void define_cube_loads();
void define_fixpipe();
void define_matrix_products();
void define_permutations();
void define_printing();
void define_reductions();
void define_scalar_accesses();
void define_sorting();
void define_synchronization();

}  // namespace npu
