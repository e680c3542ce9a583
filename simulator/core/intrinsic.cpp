#include "intrinsic.hpp"

#include <vector>

namespace npu {
namespace {

std::vector<const Intrinsic*> table;

bool define_all() {
  for (const auto define_family :
       {define_arithmetic, define_comparisons, define_control, define_conversions, define_copies, define_cube_loads,
        define_fixpipe, define_matrix_products, define_permutations, define_printing, define_reductions,
        define_scalar_accesses, define_sorting, define_synchronization})
    define_family();
  return true;
}

const std::vector<const Intrinsic*>& all() {
  [[maybe_unused]] static const bool defined = define_all();
  return table;
}

}  // namespace

void add_intrinsic(Intrinsic* intrinsic) {
  intrinsic->number = table.size();
  table.push_back(intrinsic);
}

}  // namespace npu

const void* npubolt_intrinsic(const char* name) {
  for (const npu::Intrinsic* intrinsic : npu::all())
    if (intrinsic->name == name) return intrinsic;
  return nullptr;
}

const char* npubolt_intrinsic_name(npu::u32 number) {
  return number < npu::all().size() ? npu::all()[number]->name.c_str() : nullptr;
}
