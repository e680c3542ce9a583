// Instructions that move lanes without changing them: copy, broadcast, gather, compaction and transpose.
#include "instructions/lanes.hpp"

namespace npu {
namespace {

template <u64 element>
void copy_kernel(u8* target, const u8* source, const u8*, u64, u64 count) {
  std::memmove(target, source, count * element);
}

// In count mode the count is that of one repeat, which may then be longer than eight blocks.
template <u64 element>
void copy(Core& core, u64 target, u64 source, u64 word) {
  const UnaryForm form(target, source, word, element, element);
  Lanes lanes = Lanes::masked(core.registers, form.repeats, element);
  if (!(core.registers.control & control::kCountMode))
    return map_lanes(core, copy_kernel<element>, lanes, form.target, &form.source, nullptr);
  const u64 count = lanes.total(), bytes = count * element;
  if (!count || !form.repeats) return;
  lanes = {count, form.repeats, count, count};
  const u8* from = lanes.read(core, form.source);
  u8* to = lanes.write(core, form.target);
  for (u64 repeat = 0; repeat < form.repeats;
       ++repeat, from += form.source.repeat_stride, to += form.target.repeat_stride) {
    const u64 blocks = bytes / kBlock;
    for (u64 block = 0; block < blocks; ++block)
      std::memmove(to + block * form.target.block_stride, from + block * form.source.block_stride, kBlock);
    if (bytes % kBlock)
      std::memmove(to + blocks * form.target.block_stride, from + blocks * form.source.block_stride, bytes % kBlock);
  }
}

// VBRCB: each repeat turns eight elements into eight blocks. The mask does not apply.
template <class Word>
void broadcast_to_blocks(Core& core, u64 target, u64 source, u64 word) {
  const UnaryForm form(target, source, word, sizeof(Word), sizeof(Word));
  const Operand& out = form.target;
  const u8* from = core.read({Space::UB, source, form.repeats * 8 * sizeof(Word)});
  u8* to = core.write({Space::UB, target, kBlock, {8, out.block_stride}, {form.repeats, out.repeat_stride}});
  for (u64 repeat = 0; repeat < form.repeats; ++repeat) {
    Word values[8];
    std::memcpy(values, from + repeat * sizeof values, sizeof values);
    for (u64 block = 0; block < 8; ++block)
      fill(to + repeat * out.repeat_stride + block * out.block_stride, kBlock, values[block], sizeof(Word));
  }
}

struct GatherForm {
  Operand target;
  u64 base, repeats;

  GatherForm(u64 target_address, u64 word, u64 element)
      : target{target_address, element, kBlock, field(word, 32, 16) * kBlock},
        base(field(word, 0, 32)),
        repeats(field(word, 56, 8)) {}
};

// VGATHER: each lane comes from a base address plus a 32-bit byte offset.
template <class Word>
void gather(Core& core, u64 target, u64 offset_list, u64 word) {
  const auto [out, base, repeats] = GatherForm(target, word, sizeof(Word));
  const Lanes lanes = Lanes::masked(core.registers, repeats, sizeof(Word));
  const u8* offsets = lanes.read(core, {offset_list, 4, kBlock, lanes.per_repeat * 4});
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

struct CompactionForm {
  // Pattern 0 is read from memory. The others keep one lane in two, one in four, or all.
  static constexpr u8 kPatterns[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};

  Operand source;
  u64 repeats, pattern_stride;
  u8 pattern;

  CompactionForm(u64 source_address, u64 word, u64 element)
      : source{source_address, element, field(word, 8, 8) * kBlock, field(word, 24, 16) * kBlock},
        repeats(field(word, 0, 8) | field(word, 56, 8) << 8),
        pattern_stride(field(word, 40, 8) * kBlock),
        pattern(kPatterns[field(word, 16, 3)]) {}
};

// VREDUCEv2: packs the lanes that a pattern keeps. In count mode the count is that of one repeat.
template <class Word>
void compact(Core& core, u64 target, u64 source, u64 pattern_address, u64 word) {
  const CompactionForm form(source, word, sizeof(Word));
  const u64 count = Lanes::unmasked(core.registers, 1, sizeof(Word)).total();
  const u8* from = Lanes{count, count ? form.repeats : 0, count, count}.read(core, form.source);
  const u8* patterns = core.read(
      {Space::UB, pattern_address, ceil_div(count, 8), {form.pattern ? 0 : form.repeats, form.pattern_stride}});
  if (core.shadowing && !form.pattern) patterns = core.values(patterns);
  const auto for_each_kept = [&](auto visit) {
    for (u64 repeat = 0; repeat < form.repeats; ++repeat)
      for (u64 lane = 0; lane < count; ++lane)
        if ((form.pattern ? form.pattern : patterns[repeat * form.pattern_stride + lane / 8]) >> lane % 8 & 1)
          visit(from + repeat * form.source.repeat_stride + form.source.offset(lane));
  };
  u64 total = 0, kept = 0;
  for_each_kept([&](const u8*) { ++total; });
  u8* to = core.write({Space::UB, target, total * sizeof(Word)});
  // The target may overwrite the pattern, so the count bounds it.
  for_each_kept([&](const u8* lane) {
    if (kept < total) store(to, kept++, load<Word>(lane));
  });
  core.registers.kept_count = total;
}

struct TransposeForm {
  Step to, from;

  explicit TransposeForm(u64 word)
      : to{field(word, 56, 8), field(word, 0, 16) * kBlock}, from{to.count, field(word, 16, 16) * kBlock} {}
};

// VNCHWCONV: transposes sixteen blocks, listed in a pair of address registers, into sixteen others. Of bytes, it
// moves the low or the high half of each block.
template <class Word>
void transpose(Core& core, u64 target_table, u64 source_table, u64 word, u64 to_high_half, u64 from_high_half) {
  constexpr u64 columns = std::min<u64>(16, kBlock / sizeof(Word)), bytes = columns * sizeof(Word);
  const auto [to_step, from_step] = TransposeForm(word);
  const auto address = [&](u64 table, u64 row, Step step, u64 high_half) {
    // A lone repeat starts one stride in.
    return core.registers.va[(table + row / 8) % 8][row % 8] + (step.count == 1 ? step.stride : 0) +
           (bytes < kBlock && high_half ? bytes : 0);
  };
  const u8* from[16];
  u8* to[16];
  for (u64 row = 0; row < 16; ++row)
    from[row] = core.read({Space::UB, address(source_table, row, from_step, from_high_half), bytes, from_step}, bytes);
  for (u64 row = 0; row < 16; ++row)
    to[row] = core.write({Space::UB, address(target_table, row, to_step, to_high_half), bytes, to_step}, bytes);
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
  define("VCOPY.u" + bits, Pipe::Vector, copy<sizeof(Word)>);
  define("VBRCB.b" + bits, Pipe::Vector, broadcast_to_blocks<Word>);
  define("VGATHER.b" + bits, Pipe::Vector, gather<Word>);
  define("VREDUCEv2.b" + bits, Pipe::Vector, compact<Word>);
  define("S.VNCHWCONV.b" + bits, Pipe::Vector, transpose<Word>);
}

}  // namespace

void define_permutations() {
  define_permutations_of<u16>();
  define_permutations_of<u32>();
  define("S.VNCHWCONV.b8", Pipe::Vector, transpose<u8>);
}

}  // namespace npu
