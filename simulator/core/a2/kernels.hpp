// Turns an operation on one lane into a Kernel that the host's compiler vectorises.
#pragma once

#include "a2/vector_forms.hpp"
#include "shared/numbers.hpp"

namespace npu::a2 {

template <class T, auto operation>
void unary_kernel(u8* target, const u8* source, const u8*, u64, u64 count) {
#pragma GCC ivdep
  for (u64 lane = 0; lane < count; ++lane) store(target, lane, operation(load<T>(source, lane)));
}

template <class T, auto operation>
void binary_kernel(u8* target, const u8* left, const u8* right, u64, u64 count) {
#pragma GCC ivdep
  for (u64 lane = 0; lane < count; ++lane) store<T>(target, lane, operation(load<T>(left, lane), load<T>(right, lane)));
}

template <class T, auto operation, class Scalar = T>
void scalar_kernel(u8* target, const u8* source, const u8*, u64 scalar, u64 count) {
  const auto right = load<Scalar>(reinterpret_cast<const u8*>(&scalar));
#pragma GCC ivdep
  for (u64 lane = 0; lane < count; ++lane) store<T>(target, lane, operation(load<T>(source, lane), right));
}

inline u8* bytes_of(float* values) { return reinterpret_cast<u8*>(values); }

// Runs a float kernel on halves, in pieces that stay in the host's first cache. `finish` takes each piece's results.
template <class Finish>
void run_on_halves(Kernel kernel, const u8* left, const u8* right, u64 scalar, u64 count, Finish finish) {
  constexpr u64 kPiece = 256;
  alignas(64) float wide_left[kPiece], wide_right[kPiece], results[kPiece];
  const u64 wide_scalar = std::bit_cast<u32>(static_cast<float>(Half{static_cast<u16>(scalar)}));
  for (u64 start = 0; start < count; start += kPiece) {
    const u64 lanes = std::min(kPiece, count - start);
    widen_all<Half>(wide_left, left + 2 * start, lanes);
    if (right) widen_all<Half>(wide_right, right + 2 * start, lanes);
    kernel(bytes_of(results), bytes_of(wide_left), bytes_of(wide_right), wide_scalar, lanes);
    finish(start, results, lanes);
  }
}

}  // namespace npu::a2
