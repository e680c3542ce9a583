// Reductions of a repeat, of each block, and of pairs. The chip adds neighbours in a tree, rounding at each level.
#include "a2/kernels.hpp"
#include "shared/nan.hpp"

namespace npu::a2 {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

bool same(float a, float b) { return (a == b) | ((a != a) & (b != b)); }

struct Sum {
  static constexpr float identity = 0;
  static float combine(float a, float b) { return a + b; }
};

struct Max {
  static constexpr float identity = -kInfinity;
  static float combine(float a, float b) { return maximum(a, b); }
};

struct Min {
  static constexpr float identity = kInfinity;
  static float combine(float a, float b) { return minimum(a, b); }
};

struct ReductionForm : Addresses<> {
  u64 repeats = bits(2, "repeats", {56, 8});
  u64 dst_stride = bits(2, "dst_stride", {0, 16});  // in the results of one repeat
  u64 src_block_stride = bits(2, "src_block_stride", {16, 16});
  u64 src_repeat_stride = bits(2, "src_repeat_stride", {32, 16});
};

struct SumForm : ReductionForm {
  u64 accumulates = word(3, "accumulate");
};

struct ExtremeForm : ReductionForm {
  u64 order = bits(3, "order", {0, 2});
};

// Walks the source a repeat at a time, as floats, with the operation's identity in inactive lanes.
template <class T, class Operation>
class Reduction {
 public:
  static constexpr u64 kLanes = kRepeatBytes / sizeof(T);

  Reduction(Core& core, const ReductionForm& form)
      : lanes(Lanes::masked(core.registers, form.repeats, sizeof(T))),
        source_(Operand::in_blocks(form.src, sizeof(T), form.src_block_stride, form.src_repeat_stride)),
        base_(lanes.read(core, source_)) {}

  void load_repeat(u64 repeat) {
    alignas(64) u8 scratch[kRepeatBytes];
    widen_all<T>(values_, lanes.gather(source_, base_, repeat, scratch), kLanes);
    std::fill(values_ + lanes.span_of(repeat), values_ + kLanes, Operation::identity);
    for (u64 lane = 0; lanes.has_holes && lane < lanes.span; ++lane)
      if (!lanes.active(lane)) values_[lane] = Operation::identity;
  }

  // Of the loaded repeat. Order does not matter to an extreme, so it is taken on integers, which vectorise.
  float extreme() const {
    constexpr i32 kMagnitude = 0x7fffffff, kFlip = std::is_same_v<Operation, Min> ? ~kMagnitude : 0;
    const auto ordered = [](i32 bits) { return bits ^ (bits >> 31 & kMagnitude); };
    i32 best = ~kMagnitude;
    i32 largest_magnitude = 0;
    for (u64 lane = 0; lane < kLanes; ++lane) {
      const i32 bits = load<i32>(reinterpret_cast<const u8*>(values_), lane);
      best = std::max(best, ordered(bits ^ kFlip));
      largest_magnitude = std::max(largest_magnitude, bits & kMagnitude);
    }
    if (largest_magnitude > std::bit_cast<i32>(kInfinity)) return kNan;
    return std::bit_cast<float>(ordered(best) ^ kFlip);
  }

  // The first active lane of the loaded repeat that holds the value.
  u32 find(float wanted) const {
    u32 first = kLanes;
    for (u32 lane = 0; lane < kLanes; ++lane) first = std::min<u32>(first, same(values_[lane], wanted) ? lane : kLanes);
    while (!(same(values_[first], wanted) && lanes.active(first))) ++first;
    return first;
  }

  // Folds the loaded repeat until `results` are left.
  template <u64 results, u64 count = kLanes>
  void fold(float* out, const float* from = nullptr) const {
    if (!from) from = values_;
    alignas(64) float folded[count / 2];
    for (u64 pair = 0; pair < count / 2; ++pair) folded[pair] = Operation::combine(from[2 * pair], from[2 * pair + 1]);
    if constexpr (std::is_same_v<T, Half> && std::is_same_v<Operation, Sum>) {
      u8 rounded[count];
      narrow_all<Half>(rounded, folded, count / 2);
      widen_all<Half>(folded, rounded, count / 2);
    }
    if constexpr (count / 2 == results) {
      std::transform(folded, folded + results, out, with_one_nan<float>);
    } else {
      fold<results, count / 2>(out, folded);
    }
  }

  const Lanes lanes;

 private:
  const Operand source_;
  const u8* base_;
  alignas(64) float values_[kLanes];
};

template <class T>
u64 bits_of(float value) {
  return std::bit_cast<std::conditional_t<sizeof(T) == 2, u16, u32>>(narrow<T>(value));
}

// VCADD: one sum for each repeat, or with `accumulates` their running total in a register.
template <class T>
void sum_repeats(Core& core, const SumForm& form) {
  const bool accumulates = form.accumulates;
  Reduction<T, Sum> reduction(core, form);
  const Step step{accumulates ? 0 : reduction.lanes.repeats, form.dst_stride * sizeof(T)};
  u8* to = core.write({Space::UB, form.dst, sizeof(T), step}, sizeof(T));
  float total = -0.0f, sum;  // so that a sum of -0 is -0, as the vendor documents
  for (u64 repeat = 0; repeat < reduction.lanes.repeats; ++repeat) {
    reduction.load_repeat(repeat);
    reduction.template fold<1>(&sum);
    if (accumulates) {
      total = static_cast<float>(narrow<T>(with_one_nan(total + sum)));
    } else {
      store(to + repeat * step.stride, 0, narrow<T>(sum));
    }
  }
  if (accumulates) core.registers.accumulator = bits_of<T>(total);
}

// VCMAX and VCMIN: each repeat's extreme and the first lane that holds it. A register gets those of all repeats.
template <class T, class Operation>
void extremes_of_repeats(Core& core, const ExtremeForm& form) {
  enum class Order { ValueIndex, IndexValue, Value, Index };
  const auto order = static_cast<Order>(form.order);
  constexpr u64 width = 8 * sizeof(T);
  const u64 bytes = order == Order::Value ? sizeof(T) : order == Order::Index ? 4 : 2 * sizeof(T);
  Reduction<T, Operation> reduction(core, form);
  const Lanes& lanes = reduction.lanes;
  const Step step{lanes.repeats, form.dst_stride * bytes};
  u8* to = core.write({Space::UB, form.dst, bytes, step}, bytes);
  float overall = Operation::identity;
  u64 overall_index = 0;
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    reduction.load_repeat(repeat);
    const float extreme = reduction.extreme();
    const bool leads = repeat == 0 || !same(Operation::combine(overall, extreme), overall);
    const u64 index = leads || order != Order::Value ? reduction.find(extreme) : 0;
    if (leads) overall_index = repeat * lanes.per_repeat + index;
    overall = Operation::combine(overall, extreme);
    const u64 value = bits_of<T>(extreme);
    const u64 result = core.shadowing ? -u64{value != 0}
                       : order == Order::IndexValue || order == Order::Index
                           ? index | (order == Order::Index ? 0 : value << width)
                           : value | index << width;
    std::memcpy(to + repeat * step.stride, &result, bytes);
  }
  core.registers.extremum = bits_of<T>(overall) | overall_index << 32;
}

// VCG* and VCPADD: one result for each group of lanes that has an active one.
template <class T, class Operation, u64 group>
void reduce_groups(Core& core, const ReductionForm& form) {
  Reduction<T, Operation> reduction(core, form);
  const Lanes& lanes = reduction.lanes;
  constexpr u64 results = reduction.kLanes / group, alignment = std::min(results * sizeof(T), kBlock);
  const u64 stride = form.dst_stride * results * sizeof(T);
  const auto bytes = [&](u64 span) { return ceil_div(span, group) * sizeof(T); };
  if (!lanes.repeats) return;
  core.write({Space::UB, form.dst, bytes(lanes.span), {lanes.repeats - 1, stride}}, alignment);
  core.write({Space::UB, form.dst + (lanes.repeats - 1) * stride, bytes(lanes.last_span)}, alignment);
  for (u64 repeat = 0; repeat < lanes.repeats; ++repeat) {
    float folded[results];
    reduction.load_repeat(repeat);
    reduction.template fold<results>(folded);
    narrow_all<T>(core.ub + form.dst + repeat * stride, folded, ceil_div(lanes.span_of(repeat), group));
  }
}

template <class T>
void define_reductions_of() {
  constexpr u64 block = kBlock / sizeof(T);
  const std::string type = suffix<T>();
  const Cost of_repeats = unary_cost(CostClass::Reduction, sizeof(T)),
             of_groups = unary_cost(CostClass::Repeat, sizeof(T));
  define<SumForm>("VCADD." + type + ".order", Pipe::Vector, type, of_repeats, sum_repeats<T>);
  define<ExtremeForm>("VCMAX." + type + ".order.v220", Pipe::Vector, type, of_repeats, extremes_of_repeats<T, Max>);
  define<ExtremeForm>("VCMIN." + type + ".order.v220", Pipe::Vector, type, of_repeats, extremes_of_repeats<T, Min>);
  define<ReductionForm>("VCGADD." + type, Pipe::Vector, type, of_groups, reduce_groups<T, Sum, block>);
  define<ReductionForm>("VCGMAX." + type, Pipe::Vector, type, of_groups, reduce_groups<T, Max, block>);
  define<ReductionForm>("VCGMIN." + type, Pipe::Vector, type, of_groups, reduce_groups<T, Min, block>);
  define<ReductionForm>("VCPADD." + type, Pipe::Vector, type, of_groups, reduce_groups<T, Sum, 2>);
}

}  // namespace

void define_reductions() {
  define_reductions_of<Half>();
  define_reductions_of<float>();
}

}  // namespace npu::a2
