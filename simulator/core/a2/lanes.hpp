// How a vector instruction walks UB: repeats of up to eight blocks, thinned by the mask.
#pragma once

#include "shared/instruction.hpp"

namespace npu::a2 {

// Where one operand's lanes lie. Strides are in bytes.
struct Operand {
  u64 address, element, block_stride, repeat_stride;

  static Operand in_blocks(u64 address, u64 element, u64 block_stride, u64 repeat_stride) {
    return {address, element, block_stride * kBlock, repeat_stride * kBlock};
  }
  u64 offset(u64 lane) const { return lane * element / kBlock * block_stride + lane * element % kBlock; }
};

// Which lanes of which repeats take part.
struct Lanes {
  // As the mask register and its mode say. A repeat covers 256 bytes of the widest operand.
  static Lanes masked(const Registers& registers, u64 repeat_field, u64 widest_element);
  // Whole repeats, but for a count in count mode.
  static Lanes unmasked(const Registers& registers, u64 repeat_field, u64 widest_element);
  static Lanes first(u64 count, u64 per_repeat);

  u64 per_repeat, repeats;
  u64 span, last_span;  // up to the last active lane of a repeat, and of the last repeat
  bool has_holes = false;
  u64 mask[2] = {};  // if it has holes

  u64 span_of(u64 repeat) const { return repeat + 1 == repeats ? last_span : span; }
  bool active(u64 lane) const { return !has_holes || (mask[lane / 64] >> lane % 64 & 1); }
  // Meaningful if all operands are `flat`.
  u64 total() const { return repeats ? (repeats - 1) * per_repeat + last_span : 0; }
  u64 active_count() const {
    return has_holes ? repeats * (std::popcount(mask[0]) + std::popcount(mask[1]))
           : repeats ? (repeats - 1) * span + last_span
                     : 0;
  }
  // Whether the operand's active lanes are one unbroken array.
  bool flat(const Operand& operand) const {
    return !has_holes && (operand.block_stride == kBlock || span * operand.element <= kBlock) &&
           (repeats <= 1 || (span == per_repeat && operand.repeat_stride == per_repeat * operand.element));
  }

  // Check the operand's active lanes, and give the host's pointer to its address.
  const u8* read(Core& core, const Operand& operand) const;
  u8* write(Core& core, const Operand& operand) const;

  // One repeat as an array: in place if it lies so, else copied to `scratch`. Inactive lanes hold anything.
  const u8* gather(const Operand& operand, const u8* base, u64 repeat, u8* scratch) const;
  void scatter(const Operand& operand, u8* base, u64 repeat, const u8* values) const;
};

// An operation on arrays of `count` lanes. The target may be a source, but must not overlap one otherwise.
using Kernel = void (*)(u8* target, const u8* left, const u8* right, u64 scalar, u64 count);

// Which bits of a result are undefined if bits of a source are.
enum class Spread {
  Plain,  // the same bits; in a conversion, the lane
  And,    // but not where the other source has a defined 0
  Or,     // or a defined 1
  Target  // as Plain, and the target is a source too: the kernel finds its lanes in place
};

// Applies a kernel to the active lanes. Either source may be null.
void map_lanes(Core& core, Kernel kernel, const Lanes& lanes, const Operand& target, const Operand* left,
               const Operand* right, u64 scalar = 0, Spread spread = Spread::Plain);
// The same on the shadow of memory.
void spread_lanes(Core& core, Spread spread, const Lanes& lanes, const Operand& target, const Operand* left,
                  const Operand* right);
// Reports a source that the target overlaps within a repeat, unless they coincide.
void check_overlap(Core& core, const Lanes& lanes, const Operand& target, const Operand& source);

}  // namespace npu::a2
