// The operators that cannot just be the CPU's: those that make or move tensors, and those in which torch_npu differs.
#pragma once

#include <ATen/ATen.h>
#include <ATen/CPUFunctions.h>
#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/native/transformers/attention.h>

#include "fallback.hpp"

namespace npubolt {

using Type = std::optional<at::ScalarType>;
using Layout = std::optional<at::Layout>;
using Place = std::optional<at::Device>;
using Pinned = std::optional<bool>;
using Format = std::optional<at::MemoryFormat>;

inline at::Tensor empty(c10::IntArrayRef size, Type type, Layout, Place, Pinned, Format format) {
  return poisoned(at::detail::empty_generic(size, &Memory::get(), kNpuKeys, c10::dtype_or_default(type), format));
}

inline at::Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef stride, Type type, Layout, Place, Pinned) {
  return poisoned(
      at::detail::empty_strided_generic(size, stride, &Memory::get(), kNpuKeys, c10::dtype_or_default(type)));
}

// Scripts often make an output on the host, and then move it.
inline at::Tensor empty_on_cpu(c10::IntArrayRef size, Type type, Layout layout, Place place, Pinned pin,
                               Format format) {
  return poisoned(at::native::empty_cpu(size, type, layout, place, pin, format));
}

inline at::Tensor empty_strided_on_cpu(c10::IntArrayRef size, c10::IntArrayRef stride, Type type, Layout layout,
                                       Place place, Pinned pin) {
  return poisoned(at::native::empty_strided_cpu(size, stride, type, layout, place, pin));
}

// The CPU's stands for zeros with no memory behind it, which a mirror would read.
inline at::Tensor lazy_zeros(c10::IntArrayRef size, Type type, Layout, Place, Pinned) {
  return at::zeros(size, at::device(kNpu).dtype(type));
}

// The device casts a float to the nearest 32- or 64-bit integer that there is, and NaN to 0. The CPU's answer to a
// float out of range depends on the processor.
inline void saturate(const at::Tensor& target, const at::Tensor& source) {
  const int bits = target.scalar_type() == at::kInt ? 31 : 63;
  const auto largest = int64_t((uint64_t{1} << bits) - 1);
  const at::Tensor wide = source.scalar_type() == at::kDouble ? source : source.to(at::kFloat);
  target.masked_fill_(wide >= std::ldexp(1, bits), largest);
  target.masked_fill_(wide <= -std::ldexp(1, bits), -largest - 1);
  target.masked_fill_(wide.isnan(), 0);
}

inline at::Tensor copy_from(const at::Tensor& source, const at::Tensor& target, bool) {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  Mirror mirror;
  at::Tensor from = mirror.on_cpu(source), to = mirror.on_cpu(target);
  at::native::copy_(to, from);
  const bool is_wide_integer = to.scalar_type() == at::kInt || to.scalar_type() == at::kLong;
  if (source.is_privateuseone() && from.is_floating_point() && is_wide_integer) saturate(to, from);
  return target;
}

// As in torch_npu's ToKernelNpu.cpp, a cast to float64 that names no device gives float32.
inline at::Tensor to_copy(const at::Tensor& self, Type type, Layout layout, Place place, Pinned pin, bool async,
                          Format format) {
  if (type == at::kDouble && self.scalar_type() != at::kDouble && !layout && !place) {
    TORCH_WARN_ONCE("The device has no float64, so a cast to it gives float32. Move the tensor to the CPU first.");
    type = at::kFloat;
  }
  return at::native::_to_copy(self, type, layout, place, pin, async, format);
}

// torch_npu lets `.data` move a tensor between host and device, so that `Module.to` keeps each parameter's identity.
inline bool can_take_data(const at::Tensor& self, const at::Tensor& data) {
  const auto is_plain = [](const at::Tensor& each) {
    return each.key_set().has_all(kCpuKeys) || each.key_set().has_all(kNpuKeys);
  };
  return (is_plain(self) && is_plain(data)) ||
         self.unsafeGetTensorImpl()->has_compatible_shallow_copy_type(data.key_set());
}

// The CPU refuses a value that the type cannot hold. The device casts it.
inline at::Tensor& fill(at::Tensor& self, const at::Scalar& value) {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  try {
    Mirror().on_cpu(self).fill_(value);
  } catch (const std::runtime_error&) {
    if (!at::isIntegralType(self.scalar_type(), false)) throw;
    copy_from(Mirror().on_npu(at::scalar_tensor(value, value.type())).expand_as(self), self, false);
  }
  return self;
}

// The device draws floats for a tensor of integers, and casts them.
inline void draw(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  c10::IValue& self = *(stack->end() - op.schema().arguments().size());
  const at::Tensor target = self.toTensor();
  if (!at::isIntegralType(target.scalar_type(), true)) return run_on_cpu(op, stack);
  self = at::empty_like(target, at::kFloat);
  run_on_cpu(op, stack);
  stack->back() = target.copy_(stack->back().toTensor());
}

// The device divides booleans too.
inline void floor_divide(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  c10::IValue& dividend = *(stack->end() - 2);
  if (at::result_type(dividend.toTensor(), stack->back().toTensor()) != at::kBool) return run_on_cpu(op, stack);
  dividend = dividend.toTensor().to(at::kChar);
  run_on_cpu(op, stack);
  stack->back() = stack->back().toTensor().to(at::kBool);
}

// The CPU's fast path does not say which bag each index is in. The device's backward operators are given that.
inline void embedding_bag(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const auto arguments = torch::jit::last(*stack, op.schema().arguments().size());
  const at::Tensor indices = arguments[1].toTensor(), offsets = arguments[2].toTensor();
  run_on_cpu(op, stack);
  c10::IValue& bags = *(stack->end() - 3);
  if (bags.toTensor().numel()) return;
  const at::Tensor places = at::arange(indices.numel(), offsets.options());
  bags = at::searchsorted(offsets.contiguous(), places, false, /*right=*/true).sub_(1).to(indices.scalar_type());
}

// The CPU's kernel takes no generator, and so would draw from the host's.
inline std::tuple<at::Tensor, at::Tensor> dropout(const at::Tensor& input, double chance, std::optional<bool> train) {
  if (train == false) return {input.clone(), at::ones_like(input, at::kBool)};
  const at::Tensor kept = at::empty_like(input, at::kBool).bernoulli_(1 - chance);
  return {input * kept * (chance == 1 ? 0 : 1 / (1 - chance)), kept};
}

// Chooses as the CPU does. Left to itself, torch would take the way that keeps every score.
inline int64_t choose_attention(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                                const std::optional<at::Tensor>& mask, double chance, bool causal,
                                std::optional<double> scale, bool grouped) {
  const bool has_mask = mask && mask->defined();
  if (at::areAnyTensorSubclassLike({query, key, value}) || (has_mask && mask->requires_grad()))
    return int64_t(at::SDPBackend::math);
  Mirror mirror;
  return at::native::_fused_sdp_choice_cpp(mirror.on_cpu(query), mirror.on_cpu(key), mirror.on_cpu(value),
                                           has_mask ? std::optional(mirror.on_cpu(*mask)) : std::nullopt, chance,
                                           causal, scale, grouped);
}

}  // namespace npubolt
