// Runs any operator on the device by calling its CPU kernel.
#pragma once

#include <c10/util/ScopeExit.h>

#include "generator.hpp"
#include "sums.hpp"

namespace npubolt {

inline bool takes_generator(const c10::Argument& argument) {
  const auto* optional = argument.type()->castRaw<c10::OptionalType>();
  return (optional ? optional->getElementType() : argument.type())->kind() == c10::TypeKind::GeneratorType;
}

inline at::Generator generator_for_cpu(const c10::IValue& given) {
  return at::get_generator_or_default<Generator>(given.toOptional<at::Generator>(), Generator::by_default())
      ->next_for_cpu();
}

// As on the device, a host tensor may only be a scalar that is read, or an index.
inline void check_device(const at::Tensor& tensor, const c10::FunctionSchema& schema, const c10::Argument& argument) {
  if (!tensor.defined() || tensor.is_privateuseone() || (tensor.dim() == 0 && !is_written(argument))) return;
  TORCH_CHECK(*argument.type() == *c10::ListType::ofOptionalTensors(),
              "Expected all tensors to be on the same device, but found at least two devices, npu:0 and ",
              tensor.device(), "! (when checking the argument ", argument.name(), " of ", schema.name(), ")");
}

inline void run_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::FunctionSchema& schema = op.schema();
  const size_t first = stack->size() - schema.arguments().size();
  const c10::impl::ExcludeDispatchKeyGuard below_autograd(c10::autocast_dispatch_keyset |
                                                          c10::autograd_dispatch_keyset_with_ADInplaceOrView);
  const auto restore = c10::make_scope_exit([outer = std::exchange(in_cpu_kernel, true)] { in_cpu_kernel = outer; });
  Mirror mirror;
  c10::SmallVector<at::Tensor, 2> written;
  auto value = stack->begin() + first;
  for (const c10::Argument& argument : schema.arguments()) {
    if (value->isDevice()) *value = c10::Device(at::kCPU);
    if ((value->isNone() || value->isGenerator()) && takes_generator(argument)) *value = generator_for_cpu(*value);
    each_tensor(*value++, [&](const at::Tensor& tensor) {
      check_device(tensor, schema, argument);
      if (is_written(argument)) written.push_back(tensor);
      return mirror.on_cpu(tensor);
    });
  }
  call_cpu_kernel(op, stack);
  for (const at::Tensor& tensor : written) mirror.follow(tensor);
  for (auto result = stack->begin() + first; result != stack->end(); ++result)
    each_tensor(*result, [&](const at::Tensor& tensor) { return mirror.on_npu(tensor); });
}

// For kernels that touch only a tensor's layout, or reach its memory through its own allocator.
inline void run_as_it_is(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  op.redispatchBoxed(kCpuKeys, stack);
}

}  // namespace npubolt
