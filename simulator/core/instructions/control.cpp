// Moves to and from special registers.
#include "intrinsic.hpp"
#include "runner.hpp"

namespace npu {
namespace {

void define_getter(const char* name, u64 Registers::* source) {
  define_scalar(name, [=](Core& core) {
    if (core.watch && source != &Registers::control) core.watch->read_result_register();
    return core.registers.*source;
  });
}

void define_setter(const char* name, u64 Registers::* target) {
  define_scalar(name, [=](Core& core, u64 value) { core.registers.*target = value; });
}

void set_control(Core& core, u64 value) {
  if (!(value & control::kKeepInfinities) || (value & control::kSaturateIntegers))
    core.fault("unsupported",
               "turns on saturating arithmetic (CTRL bit 48 or 53), which the simulator does not model.");
  core.registers.control = value;
}

void set_addresses(Core& core, u64 table, u64 slot, u64 first, u64 second) {
  core.registers.va[table % 8][slot & 6] = first;
  core.registers.va[table % 8][(slot & 6) + 1] = second;
}

}  // namespace

void define_control() {
  define_getter("GET.CTRL", &Registers::control);
  define_getter("GET.ACC.VAL", &Registers::accumulator);
  define_getter("GET.MAX.MIN.CNT", &Registers::extremum);
  define_getter("GET.RSVD.CNT", &Registers::kept_count);
  define_setter("SET.MOV.PAD.VAL", &Registers::pad_value);
  define_setter("SET.PADDING", &Registers::image_padding);
  define_setter("SET.ND.PARA", &Registers::nd_parameters);
  define_scalar("SET.CTRL", set_control);
  define_scalar("SET.FMATRIX", [](Core& core, u64 value) { core.registers.fmatrix[0] = value; });
  define_scalar("SET.FMATRIX.B", [](Core& core, u64 value) { core.registers.fmatrix[1] = value; });
  define_scalar("MOVEMASK", [](Core& core, u64 half, u64 bits) { core.registers.mask[half % 2] = bits; });
  define_scalar("MOVEVA", set_addresses);
  define_scalar("SBITSET0", [](Core&, u64 word, u64 bit) { return word & ~(u64{1} << bit % 64); });
  define_scalar("SBITSET1", [](Core&, u64 word, u64 bit) { return word | u64{1} << bit % 64; });
  define_scalar("GET.BLOCK.IDX", [](Core& core) { return core.program.index; });
  define_scalar("GET.BLOCK.NUM", [](Core& core) { return core.runner.request.programs; });
  define_scalar("GET.SUBBLOCKID", [](Core& core) { return core.sub_block; });
  define_scalar("GET.SUBBLOCKDIM",
                [](Core& core) { return core.kind == CoreKind::Cube ? 1 : core.runner.request.vector_cores; });
}

}  // namespace npu
