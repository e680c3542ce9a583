// Comparisons, which write one packed bit for each lane, and the selection that reads such bits.
#include "a2/kernels.hpp"

namespace npu::a2 {
namespace {

// Comparison kernels give a byte of 0 or 1 for each lane.
template <class T, auto holds>
void compare_kernel(u8* target, const u8* left, const u8* right, u64, u64 count) {
  for (u64 lane = 0; lane < count; ++lane) target[lane] = holds(load<T>(left, lane), load<T>(right, lane));
}

template <Kernel kernel>
void compare_halves(u8* target, const u8* left, const u8* right, u64, u64 count) {
  run_on_halves(kernel, left, right, 0, count,
                [&](u64 start, float* results, u64 lanes) { std::memcpy(target + start, results, lanes); });
}

template <class Word>
void either_is_set(u8* target, const u8* left, const u8* right, u64, u64 count) {
  for (u64 lane = 0; lane < count; ++lane) target[lane] = (load<Word>(left, lane) | load<Word>(right, lane)) != 0;
}

// Without `right`, compares with the scalar. The mask does not apply, though a count does.
void compare(Core& core, Kernel kernel, u64 repeats, u64 target, const Operand& left, const Operand* right,
             u64 scalar) {
  if (core.shadowing) kernel = left.element == 2 ? either_is_set<u16> : either_is_set<u32>, scalar = 0;
  if (core.watch && !core.shadowing && !right) core.watch->take_scalar();
  if (core.watch && !(core.registers.control & control::kCountMode)) core.watch->read_whole_repeats(left.element);
  const Lanes lanes = Lanes::unmasked(core.registers, repeats, left.element);
  const u8* left_base = lanes.read(core, left);
  const u8* right_base = right ? lanes.read(core, *right) : nullptr;
  u8* bits = core.write({Space::UB, target, ceil_div(lanes.total(), 8)});
  alignas(64) u8 scratch[2][kRepeatBytes];
  if (!right) fill(scratch[1], kRepeatBytes, scalar, left.element);
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    const u64 count = lanes.span_of(repeat);
    alignas(64) u8 truths[128 + 8];
    kernel(truths, lanes.gather(left, left_base, repeat, scratch[0]),
           right ? lanes.gather(*right, right_base, repeat, scratch[1]) : scratch[1], 0, count);
    store(truths + count, 0, u64{0});
    // The product moves bit 0 of each byte into the top byte.
    for (u64 byte = 0; byte < ceil_div(count, 8); ++byte) *bits++ = load<u64>(truths, byte) * 0x0102040810204080 >> 56;
  }
}

void define_comparison(const std::string& relation, const std::string& type, Kernel kernel, u64 element) {
  const std::string name = relation + "." + type;
  define<BinaryForm>("VCMPV." + name, Pipe::Vector, {type, "i1"}, binary_cost(CostClass::Repeat, element),
                     [=](Core& core, const BinaryForm& form) {
                       const Operand right = form.right(element);
                       compare(core, kernel, form.repeats, form.dst, form.left(element), &right, 0);
                     });
  define<ScalarForm>("VCMPVS." + name, Pipe::Vector, {type, "i1"}, unary_cost(CostClass::Repeat, element),
                     [=](Core& core, const ScalarForm& form) {
                       compare(core, kernel, form.repeats, form.dst, form.source(element), nullptr, form.scalar);
                     });
}

template <auto holds>
void define_float_comparison(const std::string& relation) {
  define_comparison(relation, "f32", compare_kernel<float, holds>, 4);
  define_comparison(relation, "f16", compare_halves<compare_kernel<float, holds>>, 2);
}

constexpr auto equal = [](auto a, auto b) { return a == b; };
// Unlike IEEE 754, the chip says that NaN is not unequal to anything.
constexpr auto unequal = [](float a, float b) { return (a < b) | (a > b); };
constexpr auto less = [](float a, float b) { return a < b; };
constexpr auto at_most = [](float a, float b) { return a <= b; };
constexpr auto more = [](float a, float b) { return a > b; };
constexpr auto at_least = [](float a, float b) { return a >= b; };

template <class Word>
void blend(u8* target, const u8* if_set, const u8* if_clear, const u8* bits) {
  constexpr u64 group = 8 * sizeof(Word);
  for (u64 start = 0; start < kRepeatBytes / sizeof(Word); start += group) {
    const u32 conditions = load<Word>(bits + start / 8);
#pragma GCC ivdep
#pragma GCC unroll 1
    for (u32 lane = 0; lane < group; ++lane) {
      const Word chosen = -static_cast<Word>(conditions >> lane & 1);
      store<Word>(target, start + lane,
                  (load<Word>(if_set, start + lane) & chosen) | (load<Word>(if_clear, start + lane) & ~chosen));
    }
  }
}

struct SelectForm : BinaryForm {
  u64 mode = bits(3, "mode", {48, 2});
};

struct CompareMaskForm : Form {
  u64 src = word(0, "src");
};

template <class Word>
void select(Core& core, const SelectForm& form) {
  // What the compare mask register holds: the bits for every repeat; the value for clear bits, which then are the
  // second operand; or the address of the bits.
  enum class Mode { Bits, Scalar, Address };
  const auto mode = static_cast<Mode>(form.mode);
  const u8* held = core.registers.compare_mask;
  const Operand target = form.target(sizeof(Word)), left = form.left(sizeof(Word)), right = form.right(sizeof(Word));
  const Lanes lanes = Lanes::masked(core.registers, form.repeats, sizeof(Word));
  const u8* left_base = lanes.read(core, left);
  const u8* right_base = mode == Mode::Scalar ? nullptr : lanes.read(core, right);
  const u8* bits =
      mode == Mode::Bits
          ? held
          : core.read({Space::UB, mode == Mode::Scalar ? form.src1 : load<u32>(held), ceil_div(lanes.total(), 8)});
  u8* target_base = lanes.write(core, target);
  alignas(64) u8 scratch[3][kRepeatBytes];
  if (mode == Mode::Scalar) fill(scratch[2], kRepeatBytes, core.shadowing ? 0 : load<Word>(held), sizeof(Word));
  const bool has_shadow_bits = core.shadowing && mode != Mode::Bits;
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    blend<Word>(scratch[0], lanes.gather(left, left_base, repeat, scratch[1]),
                right_base ? lanes.gather(right, right_base, repeat, scratch[2]) : scratch[2],
                has_shadow_bits ? core.values(bits) : bits);
    if (has_shadow_bits) {
      // An undefined condition gives an undefined lane.
      std::memset(scratch[1], 0xff, kRepeatBytes);
      blend<Word>(scratch[0], scratch[1], scratch[0], bits);
    }
    lanes.scatter(target, target_base, repeat, scratch[0]);
    if (mode != Mode::Bits) bits += lanes.per_repeat / 8;
  }
}

}  // namespace

void define_comparisons() {
  define_float_comparison<equal>("EQ");
  define_float_comparison<unequal>("NE");
  define_float_comparison<less>("LT");
  define_float_comparison<at_most>("LE");
  define_float_comparison<more>("GT");
  define_float_comparison<at_least>("GE");
  define_comparison("EQ", "s32", compare_kernel<i32, equal>, 4);
  define<SelectForm>("VSEL.f16.1", Pipe::Vector, "f16", binary_cost(CostClass::Repeat, 2), select<u16>);
  define<SelectForm>("VSEL.f32.1", Pipe::Vector, "f32", binary_cost(CostClass::Repeat, 4), select<u32>);
  define<CompareMaskForm>("SET.CMPMASK", Pipe::Vector, untyped(), CostClass::OnChipCopy,
                          [](Core& core, const CompareMaskForm& form) {
                            constexpr u64 bytes = sizeof core.registers.compare_mask;
                            std::memcpy(core.registers.compare_mask, core.read({Space::UB, form.src, bytes}), bytes);
                          });
}

}  // namespace npu::a2
