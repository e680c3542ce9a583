// The instruction set of the A2 and A3 chips, with a function for each file of this folder.
#pragma once

#include <initializer_list>

namespace npu::a2 {

void define_arithmetic();
void define_comparisons();
void define_control();
void define_conversions();
void define_copies();
void define_cube_loads();
void define_fixpipe();
void define_matrix_products();
void define_permutations();
void define_reductions();
void define_sorting();
void define_synchronization();

inline void define_instructions() {
  for (const auto define_family : {define_arithmetic, define_comparisons, define_control, define_conversions,
                                   define_copies, define_cube_loads, define_fixpipe, define_matrix_products,
                                   define_permutations, define_reductions, define_sorting, define_synchronization})
    define_family();
}

}  // namespace npu::a2
