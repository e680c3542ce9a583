// All instructions, of every instruction set.
#include <vector>

#include "a2/instructions.hpp"
#include "shared/instruction.hpp"

namespace npu {
namespace {

std::vector<const Instruction*> table;

bool define_all() {
  a2::define_instructions();
  define_printing();
  define_scalar_accesses();
  return true;
}

const std::vector<const Instruction*>& all() {
  [[maybe_unused]] static const bool defined = define_all();
  return table;
}

}  // namespace

void add_instruction(Instruction* instruction) {
  instruction->number = table.size();
  table.push_back(instruction);
}

const void* npubolt_instruction(const char* name) {
  for (const Instruction* instruction : all())
    if (instruction->name == name) return instruction;
  return nullptr;
}

u32 npubolt_instruction_count() { return all().size(); }

void npubolt_describe(u32 number, Descriptor* descriptor) {
  const Instruction& instruction = *all().at(number);
  *descriptor = {.name = instruction.name.c_str(),
                 .pipe = instruction.pipe,
                 .fields = instruction.fields.data(),
                 .field_count = u32(instruction.fields.size()),
                 .reads = instruction.elements.read.c_str(),
                 .writes = instruction.elements.written.c_str(),
                 .cost_class = instruction.cost.cost_class,
                 .step_operations = instruction.cost.step_operations,
                 .two_sources = instruction.cost.two_sources};
}

const char* npubolt_pipe_name(Pipe pipe) { return name(pipe); }

}  // namespace npu
