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

}  // namespace

void add_intrinsic(const Intrinsic* intrinsic) { table.push_back(intrinsic); }

}  // namespace npu

const void* npubolt_intrinsic(const char* name) {
  [[maybe_unused]] static const bool defined = npu::define_all();
  for (const npu::Intrinsic* intrinsic : npu::table)
    if (intrinsic->name == name) return intrinsic;
  return nullptr;
}
