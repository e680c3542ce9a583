// The device sums 16-bit floats in float32. Some CPU kernels round at each step, and the rest are slow on those types.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/native/Resize.h>

#include <string_view>
#include <unordered_map>

#include "mirror.hpp"

namespace npubolt {

struct Summing {
  // For each result, the position of the argument whose type it takes. Further results are statistics, in float32.
  std::vector<size_t> typed_like;
  // Whether float32 weights and statistics may stand beside 16-bit data.
  bool mixes_types = false;
};

// By name, for all overloads and for the forms that work in place.
inline const Summing* summing(const c10::FunctionSchema& schema) {
  static const auto table = [] {
    std::unordered_map<std::string_view, Summing> operators = {
        {"convolution_backward", {{1, 2, 2}}},
        {"_scaled_dot_product_flash_attention_for_cpu_backward", {{1, 2, 3}, true}},
        {"native_layer_norm", {{0}, true}},
        {"native_layer_norm_backward", {{1, 5, 6}, true}},
        {"native_group_norm", {{0}, true}},
        {"native_group_norm_backward", {{1, 4, 4}, true}},
        {"native_batch_norm_backward", {{1, 2, 2}, true}},
        {"_scaled_dot_product_flash_attention_for_cpu", {{0}, true}},
        {"nll_loss_forward", {{0, 0}}},
        {"nll_loss2d_forward", {{0, 0}}},
    };
    for (const char* name : {"mm", "bmm", "addmm", "baddbmm", "addbmm", "addmv", "dot", "vdot", "convolution",
                             "_convolution", "index_add", "scatter_add", "scatter_reduce", "_index_put_impl",
                             "embedding_dense_backward", "trace", "col2im", "avg_pool2d_backward"})
      operators[name] = {{0}};
    return operators;
  }();
  std::string_view name = schema.name();
  if (!name.starts_with("aten::")) return nullptr;
  name.remove_prefix(std::strlen("aten::"));
  if (name.ends_with('_')) name.remove_suffix(1);
  const auto found = table.find(name);
  if (found == table.end()) return nullptr;
  return &found->second;
}

inline bool is_narrow(at::ScalarType type) { return type == at::kHalf || type == at::kBFloat16; }

inline bool is_written(const c10::Argument& argument) {
  return argument.alias_info() && argument.alias_info()->isWrite();
}

// Wrong mixes of types are left as they are, for the kernel to refuse.
inline bool should_widen(const Summing& rule, const c10::FunctionSchema& schema, c10::ArrayRef<c10::IValue> arguments) {
  if (const auto at = schema.argumentIndexWithName("accumulate"); at && !arguments[*at].toBool()) return false;
  const at::ScalarType narrow = arguments[0].toTensor().scalar_type();
  return is_narrow(narrow) && std::ranges::all_of(arguments, [&](const c10::IValue& value) {
           if (!value.isTensor() || !value.toTensor().defined() || !value.toTensor().is_floating_point()) return true;
           const at::ScalarType type = value.toTensor().scalar_type();
           return type == narrow || (rule.mixes_types && type == at::kFloat);
         });
}

// Calls the CPU kernel on the CPU tensors that end the stack.
inline void call_cpu_kernel(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const size_t count = schema.arguments().size(), first = stack->size() - count;
  const Summing* rule = summing(schema);
  if (!rule || !should_widen(*rule, schema, torch::jit::last(*stack, count)))
    return op.redispatchBoxed(kCpuKeys, stack);

  const std::vector<c10::IValue> given(stack->begin() + first, stack->end());
  std::vector<std::pair<at::Tensor, at::Tensor>> written;
  for (size_t position = 0; position < count; ++position)
    each_tensor((*stack)[first + position], [&](const at::Tensor& tensor) {
      if (!tensor.defined() || !is_narrow(tensor.scalar_type())) return tensor;
      at::Tensor wide = tensor.to(at::kFloat);
      if (is_written(schema.arguments()[position])) written.emplace_back(tensor, wide);
      return wide;
    });
  op.redispatchBoxed(kCpuKeys, stack);
  for (auto& [narrow, wide] : written) {
    if (narrow.sizes() != wide.sizes()) narrow.resize_(wide.sizes());
    narrow.copy_(wide);
  }
  for (size_t position = 0; first + position < stack->size(); ++position)
    each_tensor((*stack)[first + position], [&](const at::Tensor& result) {
      for (auto& [narrow, wide] : written)
        if (wide.is_same(result)) return narrow;
      if (!result.defined() || position >= rule->typed_like.size()) return result;
      const c10::IValue& like = given[rule->typed_like[position]];
      return result.to((like.isTensor() && like.toTensor().defined() ? like : given[0]).toTensor().scalar_type());
    });
}

}  // namespace npubolt
