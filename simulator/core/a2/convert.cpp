// VCONV: conversions between types. Each runs as source -> float or integer -> rounding -> target, a piece at a time.
#include "a2/kernels.hpp"

namespace npu::a2 {
namespace {

template <Rounding mode>
float round_to_whole(float value) {
  // From 2^23 on, every float is whole. Below, adding 2^23 rounds to even.
  const float size = std::fabs(value), even = size < 0x1p23f ? (size + 0x1p23f) - 0x1p23f : size;
  const float below = even > size ? even - 1 : even, above = even < size ? even + 1 : even;
  float rounded = even;
  if constexpr (mode == Rounding::Away) rounded = size - below >= 0.5f ? above : below;
  if constexpr (mode == Rounding::Zero) rounded = below;
  if constexpr (mode == Rounding::Floor) rounded = value < 0 ? above : below;
  if constexpr (mode == Rounding::Ceil) rounded = value < 0 ? below : above;
  return std::copysign(rounded, value);
}

template <Rounding mode, class Integer>
float integer_to_float(Integer value) {
  if constexpr (mode == Rounding::Even || sizeof(Integer) < 4) return static_cast<float>(value);
  const u64 size = value < 0 ? -static_cast<u64>(value) : value;
  const int dropped = static_cast<int>(std::bit_width(size)) - 24;
  if (dropped <= 0) return static_cast<float>(value);
  const u64 kept =
      round_magnitude<mode, u64>(size >> dropped, size & low_bits(dropped), u64{1} << (dropped - 1), value < 0);
  return static_cast<float>(kept << dropped) * (value < 0 ? -1.0f : 1.0f);
}

template <class From, Rounding mode>
[[gnu::noinline]] void read_floats(float* to, const u8* from, u64 count) {
  if constexpr (std::is_integral_v<From>) {
    for (u64 lane = 0; lane < count; ++lane) to[lane] = integer_to_float<mode>(load<From>(from, lane));
  } else {
    widen_all<From>(to, from, count);
  }
}

template <Rounding mode>
[[gnu::noinline]] void round_floats(float* values, u64 count) {
  for (u64 lane = 0; lane < count; ++lane) values[lane] = round_to_whole<mode>(values[lane]);
}

// NaN gives 0.
template <class To>
[[gnu::noinline]] void write_integers(u8* to, const float* from, u64 count, bool wraps) {
  for (u64 lane = 0; lane < count && wraps; ++lane) store(to, lane, static_cast<To>(saturate<i64>(from[lane])));
  for (u64 lane = 0; lane < count && !wraps; ++lane) store(to, lane, saturate<To>(from[lane]));
}

template <class To, Rounding mode>
[[gnu::noinline]] void write_floats(u8* to, const float* from, u64 count) {
  if constexpr (mode == Rounding::Even) return narrow_all<To>(to, from, count);
  if constexpr (kIsShortFloat<To>)
    for (u64 lane = 0; lane < count; ++lane) store(to, lane, To::template from<mode>(from[lane]));
}

template <class From, class To, Rounding mode>
void convert_through_float(u8* target, const u8* source, const u8*, u64 wraps, u64 count) {
  constexpr u64 kPiece = 512;
  constexpr bool inexact_as_float = std::is_integral_v<From> && sizeof(From) >= 4;
  alignas(64) float values[kPiece];
  for (u64 start = 0; start < count; start += kPiece) {
    const u64 lanes = std::min(kPiece, count - start);
    u8* to = target + start * sizeof(To);
    read_floats<From, inexact_as_float ? mode : Rounding::Even>(values, source + start * sizeof(From), lanes);
    if constexpr (std::is_integral_v<To>) {
      round_floats<mode>(values, lanes);
      write_integers<To>(to, values, lanes, wraps);
    } else if constexpr (std::is_same_v<From, To>) {
      round_floats<mode>(values, lanes);
      // The vendor documents that this conversion turns -0 into +0.
      for (u64 lane = 0; lane < lanes; ++lane) store(to, lane, values[lane] + 0.0f);
    } else {
      write_floats<To, kIsShortFloat<To> ? mode : Rounding::Even>(to, values, lanes);
    }
  }
}

template <class From, class To>
void convert_integers(u8* target, const u8* source, const u8*, u64 wraps, u64 count) {
  for (u64 lane = 0; lane < count; ++lane) {
    const auto value = load<From>(source, lane);
    if constexpr (sizeof(To) > sizeof(From)) store<To>(target, lane, value);
    if constexpr (sizeof(To) < sizeof(From)) store(target, lane, wraps ? static_cast<To>(value) : saturate<To>(value));
  }
}

void define_conversion(const std::string& ending, const Elements& types, Kernel kernel, u64 source_element,
                       u64 target_element) {
  const u64 widest = std::max(source_element, target_element);
  define<UnaryForm>("VCONV." + types.read + "2" + types.written + ending + ".v220", Pipe::Vector, types,
                    unary_cost(CostClass::Repeat, widest), [=](Core& core, const UnaryForm& form) {
                      const Operand source = form.source(source_element);
                      map_lanes(core, kernel, Lanes::masked(core.registers, form.repeats, widest),
                                form.target(target_element), &source, nullptr,
                                core.registers.control & control::kCastsWrap);
                    });
}

template <class From, class To, Rounding mode = Rounding::Even>
void define_cast(const std::string& ending = "") {
  const Elements types(suffix<From>(), suffix<To>());
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
    define_conversion(ending, types, convert_integers<From, To>, sizeof(From), sizeof(To));
  } else {
    define_conversion(ending, types, convert_through_float<From, To, mode>, sizeof(From), sizeof(To));
  }
}

template <class From, class To>
void define_rounded(const std::string& ending = "") {
  define_cast<From, To, Rounding::Even>("r" + ending);
  define_cast<From, To, Rounding::Away>("a" + ending);
  define_cast<From, To, Rounding::Floor>("f" + ending);
  define_cast<From, To, Rounding::Ceil>("c" + ending);
  define_cast<From, To, Rounding::Zero>("z" + ending);
}

}  // namespace

void define_conversions() {
  define_cast<BFloat, float>();
  define_cast<Half, float>();
  define_cast<i8, Half>();
  define_cast<u8, Half>();
  define_cast<i16, float>();
  define_cast<float, Half>();
  define_cast<i32, float>();
  define_cast<i32, i16>();
  define_cast<i32, i64>(".1");
  define_cast<i64, i32>(".1");
  define_cast<float, Half, Rounding::Odd>("o");
  define_rounded<BFloat, i32>();
  define_rounded<Half, i8>();
  define_rounded<Half, u8>();
  define_rounded<Half, i16>();
  define_rounded<Half, i32>();
  define_rounded<float, BFloat>();
  define_rounded<float, Half>();
  define_rounded<float, float>();
  define_rounded<float, i16>();
  define_rounded<float, i32>();
  define_rounded<float, i64>();
  define_rounded<i16, Half>();
  define_rounded<i32, float>();
  define_rounded<i64, float>(".1");
}

}  // namespace npu::a2
