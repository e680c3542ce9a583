// Element-wise arithmetic, logic, shifts and fills.
#include "instructions/kernels.hpp"
#include "instructions/nan.hpp"
#include "transcendental.hpp"

namespace npu {
namespace {

template <Spread spread = Spread::Plain>
void define_binary(const std::string& name, Kernel kernel, u64 element) {
  define(name, Pipe::Vector, [=](Core& core, u64 target, u64 left, u64 right, u64 word) {
    const BinaryForm form(target, left, right, word, element);
    map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element), form.target, &form.left, &form.right,
              0, spread);
  });
}

// The fifth operand of VSHR, which asks for rounding, is 0 throughout the library.
void define_with_scalar(const std::string& name, Kernel kernel, u64 element) {
  define(name, Pipe::Vector, [=](Core& core, u64 target, u64 source, u64 scalar, u64 word) {
    const UnaryForm form(target, source, word, element, element);
    if (core.watch && !core.shadowing) core.watch->take_scalar();
    map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element), form.target, &form.source, nullptr,
              scalar);
  });
}

template <u64 element>
void fill_kernel(u8* target, const u8*, const u8*, u64 scalar, u64 count) {
  fill(target, count * element, scalar, element);
}

void define_fill(const std::string& type, u64 element) {
  const Kernel kernel = element == 2 ? fill_kernel<2> : fill_kernel<4>;
  define("MOVEV." + type, Pipe::Vector, [=](Core& core, u64 target, u64 scalar, u64 word) {
    const UnaryForm form(target, 0, word, element, element);
    if (core.watch) core.watch->take_scalar();
    map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, element), form.target, nullptr, nullptr,
              scalar);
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

using Definer = void (*)(const std::string&, Kernel, u64);

template <Kernel kernel>
void define_floats(Definer definer, const std::string& name) {
  definer(name + ".f32", kernel, 4);
  definer(name + ".f16", half_kernel<kernel>, 2);
}

template <auto operation>
void define_float_function(const std::string& name) {
  define_floats<unary_kernel<float, operation>>(define_unary, name);
}

template <auto operation>
void define_operator(const std::string& name) {
  define_floats<binary_kernel<float, operation>>(define_binary, name);
  define_binary(name + ".s16", binary_kernel<i16, operation>, 2);
  define_binary(name + ".s32", binary_kernel<i32, operation>, 4);
}

template <auto operation>
void define_operator_and_scalar_form(const std::string& name) {
  define_operator<operation>(name);
  define_floats<scalar_kernel<float, operation>>(define_with_scalar, name + "S");
  define_with_scalar(name + "S.s16", scalar_kernel<i16, operation>, 2);
  define_with_scalar(name + "S.s32", scalar_kernel<i32, operation>, 4);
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
// The chip's reciprocals are coarser than these, but their bits are not published.
constexpr auto reciprocal = [](float a) { return 1 / a; };
constexpr auto reciprocal_root = [](float a) { return with_one_nan(1 / std::sqrt(a)); };
constexpr auto both = [](u16 a, u16 b) { return a & b; };
constexpr auto either = [](u16 a, u16 b) { return a | b; };
constexpr auto inverted = [](u16 a) { return u16(~a); };
constexpr auto shifted_left = []<class T>(T a, u32 bits) { return bits < 32 ? T(u32(a) << bits) : T{0}; };
constexpr auto shifted_right = []<class T>(T a, u32 bits) { return bits < 32 ? T(a >> bits) : T(a >> 31 >> 1); };

template <class T>
void define_shifts() {
  define_with_scalar("VSHL." + suffix<T>(), scalar_kernel<std::make_unsigned_t<T>, shifted_left, u32>, sizeof(T));
  define_with_scalar("VSHR." + suffix<T>(), scalar_kernel<T, shifted_right, u32>, sizeof(T));
}

}  // namespace

void define_arithmetic() {
  define_operator_and_scalar_form<sum>("VADD");
  define_operator_and_scalar_form<product>("VMUL");
  define_operator_and_scalar_form<greater>("VMAX");
  define_operator_and_scalar_form<lesser>("VMIN");
  define_operator<difference>("VSUB");
  define_floats<binary_kernel<float, quotient>>(define_binary, "VDIV");

  define_float_function<magnitude>("VABS");
  define_float_function<exponential>("VEXP");
  define_float_function<logarithm>("VLN");
  define_float_function<reciprocal>("VREC");
  define_float_function<root>("VSQRT");
  define_float_function<reciprocal_root>("VRSQRT");
  define_float_function<rectified>("VRELU");
  define_unary("VRELU.s32", unary_kernel<i32, rectified>, 4);

  for (const std::string type : {"s16", "u16"}) {
    define_binary<Spread::And>("VAND." + type, binary_kernel<u16, both>, 2);
    define_binary<Spread::Or>("VOR." + type, binary_kernel<u16, either>, 2);
    define_unary("VNOT." + type, unary_kernel<u16, inverted>, 2);
  }
  define_shifts<i16>();
  define_shifts<u16>();
  define_shifts<i32>();
  define_shifts<u32>();

  for (const char* type : {"bf16", "f16", "s16", "u16"}) define_fill(type, 2);
  for (const char* type : {"f32", "s32", "u32"}) define_fill(type, 4);
}

}  // namespace npu
