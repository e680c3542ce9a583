// What the sanitizer needs to know of element-wise instructions.
#include "a2/lanes.hpp"
#include "shared/runner.hpp"

namespace npu::a2 {
namespace {

// One repeat, taken to have no holes.
Footprint repeat_footprint(const Lanes& lanes, const Operand& operand, u64 repeat) {
  const u64 bytes = lanes.span_of(repeat) * operand.element, address = operand.address + repeat * operand.repeat_stride;
  if (operand.block_stride == kBlock || bytes <= kBlock) return {Space::UB, address, bytes};
  return Footprint{Space::UB, address, kBlock, {bytes / kBlock, operand.block_stride}}.simplified();
}

}  // namespace

void spread_lanes(Core& core, Spread spread, const Lanes& lanes, const Operand& target, const Operand* left,
                  const Operand* right) {
  if (spread == Spread::Target) {
    for (const Operand* source : {left, right})
      if (source) spread_lanes(core, Spread::Plain, lanes, target, &target, source);
    return;
  }
  const Operand &first = *left, &second = right ? *right : *left;
  const u8 *first_base = lanes.read(core, first), *second_base = right ? lanes.read(core, second) : first_base;
  u8* target_base = lanes.write(core, target);
  alignas(64) u8 result[kRepeatBytes], scratch[4][kRepeatBytes];
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    const u8* a = lanes.gather(first, first_base, repeat, scratch[0]);
    const u8* b = lanes.gather(second, second_base, repeat, scratch[1]);
    if (first.element != target.element) {
      for (u64 lane = 0; lane < lanes.span_of(repeat); ++lane) {
        const u64 undefined = load<u64>(a + lane * first.element) & low_bits(8 * first.element) ? ~u64{0} : 0;
        std::memcpy(result + lane * target.element, &undefined, target.element);
      }
    } else if (spread == Spread::Plain) {
      for (u64 byte = 0; byte < kRepeatBytes; ++byte) result[byte] = a[byte] | b[byte];
    } else {
      const u8* a_value = lanes.gather(first, core.values(first_base), repeat, scratch[2]);
      const u8* b_value = lanes.gather(second, core.values(second_base), repeat, scratch[3]);
      const u8 flip = spread == Spread::Or ? 0xff : 0;
      for (u64 byte = 0; byte < kRepeatBytes; ++byte)
        result[byte] = (a[byte] & b[byte]) | (a[byte] & (b_value[byte] ^ flip)) | (b[byte] & (a_value[byte] ^ flip));
    }
    lanes.scatter(target, target_base, repeat, result);
  }
}

void check_overlap(Core& core, const Lanes& lanes, const Operand& target, const Operand& source) {
  if (!lanes.repeats || lanes.has_holes || !core.runner.request.checks) return;
  // With equal strides every repeat is as the first.
  for (u64 repeat = 0; repeat < (target.repeat_stride == source.repeat_stride ? 1 : lanes.repeats); ++repeat) {
    const Footprint written = repeat_footprint(lanes, target, repeat), read = repeat_footprint(lanes, source, repeat);
    // The compiler converts in place, and the two then differ in size.
    if (!written.hull().meets(read.hull()) || written.address == read.address || source.element != target.element)
      continue;
    if (const Hull shared = first_overlap(written, read); !shared.empty())
      return core.report("overlap", 0, [&] {
        return format(
            "runs %s with a source at byte %lu of UB and a target at byte %lu, which share bytes %lu to %lu "
            "within one repeat.",
            core.instruction->name.c_str(), read.address, written.address, shared.begin, shared.end - 1);
      });
  }
}

}  // namespace npu::a2
