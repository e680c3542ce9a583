// The operand words of element-wise instructions, and what they cost. Strides count blocks.
#pragma once

#include "a2/lanes.hpp"

namespace npu::a2 {

// After the operands of `Head`, word `index` says how the instruction walks its target.
template <class Head, u8 index>
struct WalksTarget : Head {
  u64 repeats = this->bits(index, "repeats", {56, 8});
  u64 dst_block_stride = this->bits(index, "dst_block_stride", {0, 16});
  u64 dst_repeat_stride = this->bits(index, "dst_repeat_stride", {32, 8}, {52, 4});

  Operand target(u64 element) const {
    return Operand::in_blocks(this->dst, element, dst_block_stride, dst_repeat_stride);
  }
};

// And its one source.
template <class Head, u8 index>
struct WalksSource : WalksTarget<Head, index> {
  u64 src_block_stride = this->bits(index, "src_block_stride", {16, 16});
  u64 src_repeat_stride = this->bits(index, "src_repeat_stride", {40, 12});

  Operand source(u64 element) const {
    return Operand::in_blocks(this->src, element, src_block_stride, src_repeat_stride);
  }
};

struct AddressesAndScalar : Addresses<> {
  u64 scalar = word(2, "scalar", Notation::Element);
};

using UnaryForm = WalksSource<Addresses<>, 2>;
using ScalarForm = WalksSource<AddressesAndScalar, 3>;

struct BinaryForm : Form {
  u64 dst = word(0, "dst");
  u64 src0 = word(1, "src0");
  u64 src1 = word(2, "src1");
  u64 repeats = bits(3, "repeats", {56, 8});
  u64 dst_block_stride = bits(3, "dst_block_stride", {0, 8});
  u64 dst_repeat_stride = bits(3, "dst_repeat_stride", {24, 8});
  u64 src0_block_stride = bits(3, "src0_block_stride", {8, 8});
  u64 src0_repeat_stride = bits(3, "src0_repeat_stride", {32, 8});
  u64 src1_block_stride = bits(3, "src1_block_stride", {16, 8});
  u64 src1_repeat_stride = bits(3, "src1_repeat_stride", {40, 8});

  Operand target(u64 element) const { return Operand::in_blocks(dst, element, dst_block_stride, dst_repeat_stride); }
  Operand left(u64 element) const { return Operand::in_blocks(src0, element, src0_block_stride, src0_repeat_stride); }
  Operand right(u64 element) const { return Operand::in_blocks(src1, element, src1_block_stride, src1_repeat_stride); }
};

// One operation for each lane of a repeat, from one source or from two.
inline Cost unary_cost(CostClass cost_class, u64 element) { return {cost_class, kRepeatBytes / element}; }
inline Cost binary_cost(CostClass cost_class, u64 element) { return {cost_class, kRepeatBytes / element, true}; }

}  // namespace npu::a2
