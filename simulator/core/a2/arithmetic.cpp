// Element-wise arithmetic, logic, shifts and fills.
#include "a2/estimates.hpp"
#include "a2/kernels.hpp"
#include "shared/nan.hpp"
#include "shared/transcendental.hpp"

namespace npu::a2 {
namespace {

// An operation on lanes of one type.
struct Typed {
  std::string type;
  u64 element;
  Kernel kernel;
};

void define_unary(const std::string& name, CostClass cost, const Typed& typed) {
  define<UnaryForm>(name + "." + typed.type, Pipe::Vector, typed.type, unary_cost(cost, typed.element),
                    [element = typed.element, kernel = typed.kernel](Core& core, const UnaryForm& form) {
                      const Operand source = form.source(element);
                      map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element),
                                form.target(element), &source, nullptr);
                    });
}

template <Spread spread = Spread::Plain>
void define_binary(const std::string& name, CostClass cost, const Typed& typed) {
  define<BinaryForm>(name + "." + typed.type, Pipe::Vector, typed.type, binary_cost(cost, typed.element),
                     [element = typed.element, kernel = typed.kernel](Core& core, const BinaryForm& form) {
                       const Operand left = form.left(element), right = form.right(element);
                       map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element),
                                 form.target(element), &left, &right, 0, spread);
                     });
}

// The fifth operand of VSHR, which asks for rounding, is 0 throughout the library.
template <Spread spread = Spread::Plain>
void define_with_scalar(const std::string& name, CostClass cost, const Typed& typed) {
  define<ScalarForm>(name + "." + typed.type, Pipe::Vector, typed.type, unary_cost(cost, typed.element),
                     [element = typed.element, kernel = typed.kernel](Core& core, const ScalarForm& form) {
                       const Operand source = form.source(element);
                       if (core.watch && !core.shadowing) core.watch->take_scalar();
                       map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element),
                                 form.target(element), &source, nullptr, form.scalar, spread);
                     });
}

struct TargetAndScalar : Form {
  u64 dst = word(0, "dst");
  u64 scalar = word(1, "scalar", Notation::Element);
};

using FillForm = WalksTarget<TargetAndScalar, 2>;

template <u64 element>
void fill_kernel(u8* target, const u8*, const u8*, u64 scalar, u64 count) {
  fill(target, count * element, scalar, element);
}

void define_fill(const std::string& type, u64 element) {
  const Kernel kernel = element == 2 ? fill_kernel<2> : fill_kernel<4>;
  define<FillForm>("MOVEV." + type, Pipe::Vector, type, CostClass::Repeat, [=](Core& core, const FillForm& form) {
    if (core.watch) core.watch->take_scalar();
    map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element), form.target(element), nullptr,
              nullptr, form.scalar);
  });
}

[[gnu::noinline]] void through_float(Kernel kernel, u8* target, const u8* left, const u8* right, u64 scalar,
                                     u64 count) {
  run_on_halves(kernel, left, right, scalar, count, [&](u64 start, const float* results, u64 lanes) {
    narrow_all<Half>(target + 2 * start, results, lanes);
  });
}

template <Kernel kernel>
void half_kernel(u8* target, const u8* left, const u8* right, u64 scalar, u64 count) {
  through_float(kernel, target, left, right, scalar, count);
}

using Definer = void (*)(const std::string&, CostClass, const Typed&);

template <Kernel kernel>
void define_floats(Definer definer, const std::string& name, CostClass cost) {
  definer(name, cost, {"f32", 4, kernel});
  definer(name, cost, {"f16", 2, half_kernel<kernel>});
}

template <auto operation>
void define_float_function(const std::string& name, CostClass cost) {
  define_floats<unary_kernel<float, operation>>(define_unary, name, cost);
}

template <auto operation>
void define_operator(const std::string& name, CostClass cost) {
  define_floats<binary_kernel<float, operation>>(define_binary, name, cost);
  define_binary(name, cost, {"s16", 2, binary_kernel<i16, operation>});
  define_binary(name, cost, {"s32", 4, binary_kernel<i32, operation>});
}

template <auto operation>
void define_operator_and_scalar_form(const std::string& name, CostClass cost) {
  define_operator<operation>(name, cost);
  define_floats<scalar_kernel<float, operation>>(define_with_scalar, name + "S", cost);
  define_with_scalar(name + "S", cost, {"s16", 2, scalar_kernel<i16, operation>});
  define_with_scalar(name + "S", cost, {"s32", 4, scalar_kernel<i32, operation>});
}

// Integers compute as unsigned, so that they wrap.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, u32, T>;

constexpr auto sum = [](auto a, auto b) { return with_one_nan(add(a, b)); };
constexpr auto difference = []<class T>(T a, T b) { return with_one_nan(T(Wrapping<T>(a) - Wrapping<T>(b))); };
constexpr auto product = []<class T>(T a, T b) { return with_one_nan(T(Wrapping<T>(a) * Wrapping<T>(b))); };
constexpr auto quotient = [](float a, float b) { return with_one_nan(a / b); };
constexpr auto greater = [](auto a, auto b) { return maximum(a, b); };
constexpr auto lesser = [](auto a, auto b) { return minimum(a, b); };
constexpr auto rectified = []<class T>(T a) { return maximum(a, T{0}); };
constexpr auto magnitude = [](float a) { return std::fabs(a); };
constexpr auto root = [](float a) { return with_one_nan(std::sqrt(a)); };
constexpr auto both = [](u16 a, u16 b) { return a & b; };
constexpr auto either = [](u16 a, u16 b) { return a | b; };
constexpr auto inverted = [](u16 a) { return u16(~a); };
constexpr auto shifted_left = []<class T>(T a, u32 bits) { return bits < 32 ? T(u32(a) << bits) : T{0}; };
constexpr auto shifted_right = []<class T>(T a, u32 bits) { return bits < 32 ? T(a >> bits) : T(a >> 31 >> 1); };

// These round once.
constexpr auto added_to_target = [](float target, float a, float b) { return with_one_nan(std::fma(a, b, target)); };
constexpr auto scaled_target = [](float target, float a, float b) { return with_one_nan(std::fma(a, target, b)); };

template <auto operation>
void accumulating_kernel(u8* target, const u8* left, const u8* right, u64 scalar, u64 count) {
  const auto factor = std::bit_cast<float>(u32(scalar));
  for (u64 lane = 0; lane < count; ++lane)
    store(target, lane,
          operation(load<float>(target, lane), load<float>(left, lane), right ? load<float>(right, lane) : factor));
}

template <class T>
void define_shifts() {
  define_with_scalar("VSHL", CostClass::Repeat,
                     {suffix<T>(), sizeof(T), scalar_kernel<std::make_unsigned_t<T>, shifted_left, u32>});
  define_with_scalar("VSHR", CostClass::Repeat, {suffix<T>(), sizeof(T), scalar_kernel<T, shifted_right, u32>});
}

}  // namespace

void define_arithmetic() {
  define_operator_and_scalar_form<sum>("VADD", CostClass::Repeat);
  define_operator_and_scalar_form<product>("VMUL", CostClass::Repeat);
  define_operator_and_scalar_form<greater>("VMAX", CostClass::Repeat);
  define_operator_and_scalar_form<lesser>("VMIN", CostClass::Repeat);
  define_operator<difference>("VSUB", CostClass::Repeat);
  define_floats<binary_kernel<float, quotient>>(define_binary, "VDIV", CostClass::SlowRepeat);
  define_binary<Spread::Target>("VMLA", CostClass::Repeat, {"f32", 4, accumulating_kernel<added_to_target>});
  define_binary<Spread::Target>("VMADD", CostClass::Repeat, {"f32", 4, accumulating_kernel<scaled_target>});
  define_with_scalar<Spread::Target>("VAXPY", CostClass::Repeat, {"f32", 4, accumulating_kernel<added_to_target>});

  define_float_function<magnitude>("VABS", CostClass::Repeat);
  define_float_function<exponential>("VEXP", CostClass::SlowRepeat);
  define_float_function<logarithm>("VLN", CostClass::SlowRepeat);
  define_float_function<estimate_reciprocal>("VREC", CostClass::Repeat);
  define_float_function<root>("VSQRT", CostClass::SlowRepeat);
  define_float_function<estimate_reciprocal_root>("VRSQRT", CostClass::Repeat);
  define_float_function<rectified>("VRELU", CostClass::Repeat);
  define_unary("VRELU", CostClass::Repeat, {"s32", 4, unary_kernel<i32, rectified>});

  for (const std::string type : {"s16", "u16"}) {
    define_binary<Spread::And>("VAND", CostClass::Repeat, {type, 2, binary_kernel<u16, both>});
    define_binary<Spread::Or>("VOR", CostClass::Repeat, {type, 2, binary_kernel<u16, either>});
    define_unary("VNOT", CostClass::Repeat, {type, 2, unary_kernel<u16, inverted>});
  }
  define_shifts<i16>();
  define_shifts<u16>();
  define_shifts<i32>();
  define_shifts<u32>();

  for (const char* type : {"bf16", "f16", "s16", "u16"}) define_fill(type, 2);
  for (const char* type : {"f32", "s32", "u32"}) define_fill(type, 4);
}

}  // namespace npu::a2
