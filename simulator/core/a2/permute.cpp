// Instructions that move lanes without changing them: copy, broadcast, gather, compaction and transpose.
#include "a2/vector_forms.hpp"

namespace npu::a2 {
namespace {

template <u64 element>
void copy_kernel(u8* target, const u8* source, const u8*, u64, u64 count) {
  std::memmove(target, source, count * element);
}

// In count mode the count is that of one repeat, which may then be longer than eight blocks.
template <u64 element>
void copy(Core& core, const UnaryForm& form) {
  const Operand target = form.target(element), source = form.source(element);
  Lanes lanes = Lanes::masked(core.registers, form.repeats, element);
  if (!(core.registers.control & control::kCountMode))
    return map_lanes(core, copy_kernel<element>, lanes, target, &source, nullptr);
  const u64 count = lanes.total(), bytes = count * element;
  if (!count || !form.repeats) return;
  lanes = {count, form.repeats, count, count};
  const u8* from = lanes.read(core, source);
  u8* to = lanes.write(core, target);
  for (u64 repeat = 0; repeat < form.repeats; ++repeat, from += source.repeat_stride, to += target.repeat_stride) {
    const u64 blocks = bytes / kBlock;
    for (u64 block = 0; block < blocks; ++block)
      std::memmove(to + block * target.block_stride, from + block * source.block_stride, kBlock);
    if (bytes % kBlock)
      std::memmove(to + blocks * target.block_stride, from + blocks * source.block_stride, bytes % kBlock);
  }
}

using BroadcastForm = WalksTarget<Addresses<>, 2>;

// VBRCB: each repeat turns eight elements into eight blocks. The mask does not apply.
template <class Word>
void broadcast_to_blocks(Core& core, const BroadcastForm& form) {
  const Operand out = form.target(sizeof(Word));
  const u8* from = core.read({Space::UB, form.src, form.repeats * 8 * sizeof(Word)});
  u8* to = core.write({Space::UB, form.dst, kBlock, {8, out.block_stride}, {form.repeats, out.repeat_stride}});
  for (u64 repeat = 0; repeat < form.repeats; ++repeat) {
    Word values[8];
    std::memcpy(values, from + repeat * sizeof values, sizeof values);
    for (u64 block = 0; block < 8; ++block)
      fill(to + repeat * out.repeat_stride + block * out.block_stride, kBlock, values[block], sizeof(Word));
  }
}

struct GatherForm : Form {
  u64 dst = word(0, "dst");
  u64 offsets = word(1, "offsets");
  u64 repeats = bits(2, "repeats", {56, 8});
  u64 base = bits(2, "base", {0, 32});
  u64 dst_repeat_stride = bits(2, "dst_repeat_stride", {32, 16});
};

// VGATHER: each lane comes from a base address plus a 32-bit byte offset.
template <class Word>
void gather(Core& core, const GatherForm& form) {
  const Operand out = Operand::in_blocks(form.dst, sizeof(Word), 1, form.dst_repeat_stride);
  const u64 base = form.base;
  const Lanes lanes = Lanes::masked(core.registers, form.repeats, sizeof(Word));
  const u8* offsets = lanes.read(core, {form.offsets, 4, kBlock, lanes.per_repeat * 4});
  u8* to = lanes.write(core, out);
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    alignas(64) u8 values[kRepeatBytes];
    for (u64 lane = 0; lane < lanes.span_of(repeat); ++lane) {
      if (!lanes.active(lane)) continue;
      const u8* offset = offsets + 4 * (repeat * lanes.per_repeat + lane);
      if (core.shadowing && load<u32>(offset)) core.watch->undefined_address();
      const Footprint source{Space::UB, base + load<u32>(core.shadowing ? core.values(offset) : offset), sizeof(Word)};
      const bool reachable = core.holds(source) || core.admit(source, 1, Use::Read);
      store(values, lane, reachable ? load<Word>(core.read(source, sizeof(Word))) : Word{});
    }
    lanes.scatter(out, to, repeat, values);
  }
}

struct CompactionForm : Addresses<> {
  // Pattern 0 is read from memory. The others keep one lane in two, one in four, or all.
  static constexpr u8 kPatterns[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};

  u64 pattern_address = word(2, "pattern_address");
  u64 repeats = bits(3, "repeats", {0, 8}, {56, 8});
  u64 src_block_stride = bits(3, "src_block_stride", {8, 8});
  u64 src_repeat_stride = bits(3, "src_repeat_stride", {24, 16});
  u8 pattern = kPatterns[bits(3, "pattern", {16, 3})];
  u64 pattern_stride = bits(3, "pattern_stride", {40, 8}) * kBlock;
};

// VREDUCEv2: packs the lanes that a pattern keeps. In count mode the count is that of one repeat.
template <class Word>
void compact(Core& core, const CompactionForm& operands) {
  const CompactionForm form = operands;  // a copy, which stores to simulated memory cannot alias
  const Operand source = Operand::in_blocks(form.src, sizeof(Word), form.src_block_stride, form.src_repeat_stride);
  const u64 count = Lanes::unmasked(core.registers, 1, sizeof(Word)).total();
  const u8* from = Lanes{count, count ? form.repeats : 0, count, count}.read(core, source);
  const u8* patterns = core.read(
      {Space::UB, form.pattern_address, ceil_div(count, 8), {form.pattern ? 0 : form.repeats, form.pattern_stride}});
  if (core.shadowing && !form.pattern) patterns = core.values(patterns);
  const auto for_each_kept = [&](auto visit) {
    for (u64 repeat = 0; repeat < form.repeats; ++repeat)
      for (u64 lane = 0; lane < count; ++lane)
        if ((form.pattern ? form.pattern : patterns[repeat * form.pattern_stride + lane / 8]) >> lane % 8 & 1)
          visit(from + repeat * source.repeat_stride + source.offset(lane));
  };
  u64 total = 0, kept = 0;
  for_each_kept([&](const u8*) { ++total; });
  u8* to = core.write({Space::UB, form.dst, total * sizeof(Word)});
  // The target may overwrite the pattern, so the count bounds it.
  for_each_kept([&](const u8* lane) {
    if (kept < total) store(to, kept++, load<Word>(lane));
  });
  core.registers.kept_count = total;
}

struct TransposeForm : Form {
  u64 dst_table = word(0, "dst_table");
  u64 src_table = word(1, "src_table");
  u64 repeats = bits(2, "repeats", {56, 8});
  u64 dst_stride = bits(2, "dst_stride", {0, 16});
  u64 src_stride = bits(2, "src_stride", {16, 16});
};

struct ByteTransposeForm : TransposeForm {
  u64 to_high_half = word(3, "dst_high_half");
  u64 from_high_half = word(4, "src_high_half");
};

// VNCHWCONV: transposes sixteen blocks, listed in a pair of address registers, into sixteen others. Of bytes, it
// moves the low or the high half of each block.
template <class Word>
void transpose(Core& core, const TransposeForm& form, bool to_high_half, bool from_high_half) {
  constexpr u64 columns = std::min<u64>(16, kBlock / sizeof(Word)), bytes = columns * sizeof(Word);
  const Step to_step{form.repeats, form.dst_stride * kBlock}, from_step{form.repeats, form.src_stride * kBlock};
  const auto address = [&](u64 table, u64 row, Step step, bool high_half) {
    // A lone repeat starts one stride in.
    return core.registers.va[(table + row / 8) % 8][row % 8] + (step.count == 1 ? step.stride : 0) +
           (high_half ? bytes : 0);
  };
  const u8* from[16];
  u8* to[16];
  for (u64 row = 0; row < 16; ++row)
    from[row] =
        core.read({Space::UB, address(form.src_table, row, from_step, from_high_half), bytes, from_step}, bytes);
  for (u64 row = 0; row < 16; ++row)
    to[row] = core.write({Space::UB, address(form.dst_table, row, to_step, to_high_half), bytes, to_step}, bytes);
  for (u64 repeat = 0; repeat < to_step.count; ++repeat) {
    Word transposed[16 * columns];
    for (u64 row = 0; row < 16; ++row)
      for (u64 column = 0; column < columns; ++column)
        transposed[column * 16 + row] = load<Word>(from[row] + repeat * from_step.stride, column);
    for (u64 row = 0; row < 16; ++row)
      std::memcpy(to[row] + repeat * to_step.stride, transposed + row * columns, bytes);
  }
}

template <class Word>
void define_permutations_of() {
  const std::string bits = format("%zu", 8 * sizeof(Word));
  const Elements words = untyped(sizeof(Word));
  define<UnaryForm>("VCOPY.u" + bits, Pipe::Vector, words, CostClass::Repeat, copy<sizeof(Word)>);
  define<BroadcastForm>("VBRCB.b" + bits, Pipe::Vector, words, CostClass::Repeat, broadcast_to_blocks<Word>);
  define<GatherForm>("VGATHER.b" + bits, Pipe::Vector, words, CostClass::Gather, gather<Word>);
  define<CompactionForm>("VREDUCEv2.b" + bits, Pipe::Vector, words, CostClass::Repeat, compact<Word>);
  define<TransposeForm>("S.VNCHWCONV.b" + bits, Pipe::Vector, words, CostClass::Repeat,
                        [](Core& core, const TransposeForm& form) { transpose<Word>(core, form, false, false); });
}

}  // namespace

void define_permutations() {
  define_permutations_of<u16>();
  define_permutations_of<u32>();
  define<ByteTransposeForm>("S.VNCHWCONV.b8", Pipe::Vector, untyped(), CostClass::Repeat,
                            [](Core& core, const ByteTransposeForm& form) {
                              transpose<u8>(core, form, form.to_high_half, form.from_high_half);
                            });
}

}  // namespace npu::a2
