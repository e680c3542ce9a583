// The one definition of an instruction: its name, operand fields, pipe, element types, cost and meaning. The meaning
// gives its footprint too, since it gets every byte from `Core`.
//
// Names are those of the operator library's intrinsics, less "llvm.hivm.". A few of ours stand for what the device's
// scalar unit does by itself.
#pragma once

#include <utility>

#include "shared/form.hpp"
#include "shared/watch/watch.hpp"

namespace npu {

// The types of what an instruction reads and writes.
struct Elements {
  Elements(const std::string& both) : read(both), written(both) {}
  Elements(const char* both) : Elements(std::string(both)) {}
  Elements(const std::string& source, const std::string& target) : read(source), written(target) {}

  std::string read, written;
};

// For an instruction that only moves words of this many bytes.
inline Elements untyped(u64 bytes = 1) { return format("x%lu", 8 * bytes); }

// It has no default, so an instruction without a cost does not compile. `Descriptor` explains the members.
struct Cost {
  Cost(CostClass its_class, u64 operations = 0, bool reads_two = false)
      : cost_class(its_class), step_operations(operations), two_sources(reads_two) {}

  CostClass cost_class;
  u32 step_operations;
  bool two_sources;
};

// Compiled code passes every operand as a 64-bit word: floats as their bits, pointers as addresses.
struct Instruction {
  u64 (*run)(Core&, const Instruction&, u64, u64, u64, u64, u64);  // first, since compiled code loads it
  Pipe pipe;
  u16 number;
  std::string name;
  std::vector<Field> fields;
  Elements elements;
  Cost cost;
};

// For messages.
inline const char* actor(const Instruction& instruction) {
  return instruction.pipe == Pipe::Scalar ? "a scalar access" : instruction.name.c_str();
}

// Numbers it, and keeps it for good.
void add_instruction(Instruction* instruction);

template <class Operands, bool is_scalar, class Meaning>
void define_on(const std::string& name, Pipe pipe, const Elements& elements, Cost cost, Meaning meaning) {
  struct Defined : Instruction {
    Meaning meaning;
  };
  const auto run = [](Core& core, const Instruction& self, u64 a, u64 b, u64 c, u64 d, u64 e) {
    const u64 words[] = {a, b, c, d, e};
    core.instruction = &self;
    ++core.steps;
    if (core.recording) [[unlikely]]
      core.watch->begin_record(words);
    const bool watched = !is_scalar && core.watch && !core.shadowing;
    if (watched) core.watch->issue(self, words);
    const Meaning& execute = static_cast<const Defined&>(self).meaning;
    const Operands operands{Form(words)};
    u64 result = 0;
    if constexpr (requires { operands.result; }) {
      result = execute(core, operands);
    } else {
      static_assert(std::is_void_v<decltype(execute(core, operands))>, "The form must say that it `returns`.");
      execute(core, operands);
    }
    if (watched) core.watch->retire();
    if (core.recording) [[unlikely]]
      core.watch->record(result);
    return result;
  };
  add_instruction(new Defined{{run, pipe, 0, name, fields_of<Operands>(), elements, cost}, meaning});
}

// `meaning` takes the core and the `Operands`, a form.
template <class Operands, class Meaning>
void define(const std::string& name, Pipe pipe, const Elements& elements, Cost cost, Meaning meaning) {
  define_on<Operands, false>(name, pipe, elements, cost, meaning);
}

// What the scalar unit does at once. If it matters to a Watch, it tells that itself.
template <class Operands, class Meaning>
void define_scalar(const std::string& name, const Elements& elements, Meaning meaning) {
  define_on<Operands, true>(name, Pipe::Scalar, elements, CostClass::Scalar, meaning);
}

template <class Operands, class Meaning>
void define_scalar(const std::string& name, Meaning meaning) {
  define_scalar<Operands>(name, untyped(), meaning);
}

// Those that every instruction set has.
void define_printing();
void define_scalar_accesses();

}  // namespace npu
