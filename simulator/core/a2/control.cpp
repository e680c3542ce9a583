// Moves to and from special registers.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu::a2 {
namespace {

struct GetForm : Form {
  Result result = returns();
};

struct SetForm : Form {
  u64 value = word(0, "bits", Notation::Hex);
};

struct MaskForm : Form {
  u64 half = word(0, "half");
  u64 value = word(1, "bits", Notation::Hex);
};

struct AddressTableForm : Form {
  u64 table = word(0, "table");
  u64 slot = word(1, "slot");
  u64 first = word(2, "first");
  u64 second = word(3, "second");
};

struct BitForm : Form {
  u64 value = word(0, "bits", Notation::Hex);
  u64 bit = word(1, "bit");
  Result result = returns();

  u64 mask() const { return u64{1} << bit % 64; }
};

void define_getter(const char* name, u64 Registers::* source) {
  define_scalar<GetForm>(name, [=](Core& core, const GetForm&) {
    if (core.watch && source != &Registers::control) core.watch->read_result_register();
    return core.registers.*source;
  });
}

void define_setter(const char* name, u64 Registers::* target) {
  define_scalar<SetForm>(name, [=](Core& core, const SetForm& form) { core.registers.*target = form.value; });
}

void set_control(Core& core, const SetForm& form) {
  if (!(form.value & control::kKeepInfinities) || (form.value & control::kSaturateIntegers))
    core.fault("unsupported",
               "turns on saturating arithmetic (CTRL bit 48 or 53), which the simulator does not model.");
  core.registers.control = form.value;
}

void set_addresses(Core& core, const AddressTableForm& form) {
  core.registers.va[form.table % 8][form.slot & 6] = form.first;
  core.registers.va[form.table % 8][(form.slot & 6) + 1] = form.second;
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
  define_scalar<SetForm>("SET.CTRL", set_control);
  define_scalar<SetForm>("SET.FMATRIX",
                         [](Core& core, const SetForm& form) { core.registers.fmatrix[0] = form.value; });
  define_scalar<SetForm>("SET.FMATRIX.B",
                         [](Core& core, const SetForm& form) { core.registers.fmatrix[1] = form.value; });
  define_scalar<MaskForm>("MOVEMASK",
                          [](Core& core, const MaskForm& form) { core.registers.mask[form.half % 2] = form.value; });
  define_scalar<AddressTableForm>("MOVEVA", set_addresses);
  define_scalar<BitForm>("SBITSET0", [](Core&, const BitForm& form) { return form.value & ~form.mask(); });
  define_scalar<BitForm>("SBITSET1", [](Core&, const BitForm& form) { return form.value | form.mask(); });
  define_scalar<GetForm>("GET.BLOCK.IDX", [](Core& core, const GetForm&) { return core.program.index; });
  define_scalar<GetForm>("GET.BLOCK.NUM", [](Core& core, const GetForm&) { return core.runner.request.programs; });
  define_scalar<GetForm>("GET.SUBBLOCKID", [](Core& core, const GetForm&) { return core.sub_block; });
  define_scalar<GetForm>("GET.SUBBLOCKDIM", [](Core& core, const GetForm&) {
    return core.kind == CoreKind::Cube ? 1 : core.runner.request.vector_cores;
  });
}

}  // namespace npu::a2
