#include "a2/lanes.hpp"

namespace npu::a2 {
namespace {

// Describes the active lanes exactly, in as few footprints as their pattern allows.
template <class Visit>
void for_each_footprint(const Lanes& lanes, const Operand& operand, Visit visit) {
  if (lanes.flat(operand)) return visit({Space::UB, operand.address, lanes.total() * operand.element}, kBlock);
  const auto leading = [&](u64 address, u64 count, Step repeats) {
    const u64 bytes = count * operand.element, blocks = bytes / kBlock;
    if (operand.block_stride == kBlock) return visit({Space::UB, address, bytes, repeats}, kBlock);
    visit({Space::UB, address, kBlock, {blocks, operand.block_stride}, repeats}, kBlock);
    visit({Space::UB, address + blocks * operand.block_stride, bytes % kBlock, repeats}, kBlock);
  };
  if (!lanes.has_holes) {
    const u64 whole = lanes.repeats - (lanes.last_span != lanes.span);
    leading(operand.address, lanes.span, {whole, operand.repeat_stride});
    if (whole != lanes.repeats) leading(operand.address + whole * operand.repeat_stride, lanes.last_span, {});
    return;
  }
  for (u64 lane = 0, end; lane < lanes.span; lane = end) {
    end = lane + 1;
    if (!lanes.active(lane)) continue;
    while (end < lanes.span && lanes.active(end) && end * operand.element % kBlock) ++end;
    // A misaligned operand shows as one, though its first lanes may be masked.
    visit({Space::UB,
           operand.address + (operand.address % kBlock ? 0 : operand.offset(lane)),
           (end - lane) * operand.element,
           {lanes.repeats, operand.repeat_stride}},
          operand.address % kBlock ? kBlock : 1);
  }
}

void count_work(Core& core, const Lanes& lanes) {
  if (core.watch && lanes.repeats)
    core.watch->work(lanes.repeats,
                     lanes.active_count() * kRepeatBytes >> std::countr_zero(std::bit_ceil(lanes.per_repeat)));
}

// Whether running straight through the arrays gives what running a repeat at a time would.
bool streams(const Lanes& lanes, const Operand& target, const Operand* source) {
  if (!source) return true;
  const u64 count = lanes.total();
  return lanes.flat(*source) && ((source->address == target.address && source->element == target.element) ||
                                 source->address + count * source->element <= target.address ||
                                 target.address + count * target.element <= source->address);
}

}  // namespace

Lanes Lanes::first(u64 count, u64 per_repeat) {
  const u64 repeats = (count + per_repeat - 1) >> std::countr_zero(per_repeat);
  return {per_repeat, repeats, std::min(count, per_repeat), count ? count - (repeats - 1) * per_repeat : 0};
}

Lanes Lanes::unmasked(const Registers& registers, u64 repeat_field, u64 widest_element) {
  const u64 per_repeat = kRepeatBytes >> std::countr_zero(widest_element);
  return first(registers.control & control::kCountMode ? u32(registers.mask[0]) : repeat_field * per_repeat,
               per_repeat);
}

Lanes Lanes::masked(const Registers& registers, u64 repeat_field, u64 widest_element) {
  Lanes lanes = unmasked(registers, repeat_field, widest_element);
  if (registers.control & control::kCountMode) return lanes;
  const u64 low = registers.mask[0] & low_bits(lanes.per_repeat), high = lanes.per_repeat > 64 ? registers.mask[1] : 0;
  const u64 span = high ? 64 + std::bit_width(high) : std::bit_width(low);
  if (!span || !lanes.repeats) return first(0, lanes.per_repeat);
  return {lanes.per_repeat, lanes.repeats, span, span, u64(std::popcount(low) + std::popcount(high)) != span,
          {low, high}};
}

const u8* Lanes::read(Core& core, const Operand& operand) const {
  count_work(core, *this);
  for_each_footprint(*this, operand,
                     [&](const Footprint& footprint, u64 alignment) { core.read(footprint, alignment); });
  return core.ub + operand.address;
}

u8* Lanes::write(Core& core, const Operand& operand) const {
  count_work(core, *this);
  for_each_footprint(*this, operand,
                     [&](const Footprint& footprint, u64 alignment) { core.write(footprint, alignment); });
  return core.ub + operand.address;
}

const u8* Lanes::gather(const Operand& operand, const u8* base, u64 repeat, u8* scratch) const {
  const u8* from = base + repeat * operand.repeat_stride;
  if (operand.block_stride == kBlock) return from;
  const u64 blocks = ceil_div(span_of(repeat) * operand.element, kBlock);
  for (u64 block = 0; block < blocks; ++block)
    std::memcpy(scratch + block * kBlock, from + block * operand.block_stride, kBlock);
  return scratch;
}

void Lanes::scatter(const Operand& operand, u8* base, u64 repeat, const u8* values) const {
  u8* to = base + repeat * operand.repeat_stride;
  if (has_holes) {
    for (u64 lane = 0; lane < span; ++lane)
      if (active(lane)) std::memcpy(to + operand.offset(lane), values + lane * operand.element, operand.element);
    return;
  }
  const u64 bytes = span_of(repeat) * operand.element, blocks = bytes / kBlock;
  if (bytes == kRepeatBytes && operand.block_stride == kBlock) return void(std::memcpy(to, values, kRepeatBytes));
  for (u64 block = 0; block < blocks; ++block)
    std::memmove(to + block * operand.block_stride, values + block * kBlock, kBlock);
  if (bytes % kBlock) std::memmove(to + blocks * operand.block_stride, values + blocks * kBlock, bytes % kBlock);
}

void map_lanes(Core& core, Kernel kernel, const Lanes& lanes, const Operand& target, const Operand* left,
               const Operand* right, u64 scalar, Spread spread) {
  if (core.shadowing) return spread_lanes(core, spread, lanes, target, left, right);
  const u8* left_base = left ? lanes.read(core, *left) : nullptr;
  const u8* right_base = right ? lanes.read(core, *right) : nullptr;
  if (spread == Spread::Target) lanes.read(core, target);
  u8* target_base = lanes.write(core, target);
  for (const Operand* source : {left, right})
    if (source && core.watch) check_overlap(core, lanes, target, *source);
  if (lanes.flat(target) && streams(lanes, target, left) && streams(lanes, target, right))
    return kernel(target_base, left_base, right_base, scalar, lanes.total());
  // A repeat reads all its lanes before it writes any.
  alignas(64) u8 scratch[3][kRepeatBytes];
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    if (spread == Spread::Target)
      std::memcpy(scratch[0], lanes.gather(target, target_base, repeat, scratch[1]),
                  lanes.span_of(repeat) * target.element);
    kernel(scratch[0], left ? lanes.gather(*left, left_base, repeat, scratch[1]) : nullptr,
           right ? lanes.gather(*right, right_base, repeat, scratch[2]) : nullptr, scalar, lanes.span_of(repeat));
    lanes.scatter(target, target_base, repeat, scratch[0]);
  }
}

}  // namespace npu::a2
