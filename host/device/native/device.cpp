// Registers "npu" with torch: a PrivateUse1 device whose memory is the host's and whose operators are the CPU's.
// It is one translation unit, since most of the build's time goes on torch's headers.
#include <ATen/autocast_mode.h>
#include <torch/library.h>

#include "operators.hpp"
#include "runtime.hpp"

namespace npubolt {
namespace {

using c10::DispatchKey;

template <c10::BoxedKernel::BoxedKernelFunction* kernel>
torch::CppFunction boxed() {
  return torch::CppFunction::makeFromBoxedFunction<kernel>();
}

// Torch warns when a kernel replaces another, and only once, so ours would also hide a library's.
class Quiet final : c10::WarningHandler {
  void process(const c10::Warning&) override {}
  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

// A composite kernel outranks a fallback. Most of those that stand beside a CPU kernel are slower, or call themselves.
std::vector<std::string> operators_with_rivals() {
  std::vector<std::string> names = {"convolution", "_convolution", "convolution_backward"};
  auto& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto op = *dispatcher.findOp(name);
    const bool is_composite = op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd) ||
                              op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutogradNonFunctional);
    if (name.getNamespace() == "aten" && is_composite && op.hasKernelForDispatchKey(DispatchKey::CPU))
      names.push_back(c10::toString(name));
  }
  return names;
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) { library.fallback(boxed<run_on_cpu>()); }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  const Quiet quiet;
  c10::SetAllocator(kNpuType, &Memory::get());
  c10::impl::registerDeviceGuard(kNpuType, new Runtime);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  at::native::_fused_sdp_choice_stub.set_privateuse1_dispatch_ptr(choose_attention);

  for (const std::string& name : operators_with_rivals()) library.impl(name.c_str(), boxed<run_on_cpu>());
  for (const char* name :
       {"view", "as_strided", "_reshape_alias", "unfold", "view_as_real", "view_as_complex", "resize_", "is_set_to",
        "set_.source_Tensor", "set_.source_Storage", "set_.source_Storage_storage_offset"})
    library.impl(name, boxed<run_as_it_is>());
  library.impl("set_", [](at::Tensor& self) -> at::Tensor& { return self.set_(self.new_empty({0})); });
  library.impl("record_stream", [](at::Tensor&, c10::Stream) {});
  library.impl("empty.memory_format", empty);
  library.impl("empty_strided", empty_strided);
  library.impl("_efficientzerotensor", lazy_zeros);
  library.impl("_copy_from", copy_from);
  library.impl("_to_copy", to_copy);
  library.impl("fill_.Scalar", fill);
  library.impl("normal_", boxed<draw>());
  library.impl("uniform_", boxed<draw>());
  library.impl("floor_divide", boxed<floor_divide>());
  library.impl("_embedding_bag", boxed<embedding_bag>());
  library.impl("native_dropout", dropout);
}

TORCH_LIBRARY_IMPL(aten, CPU, library) {
  const Quiet quiet;
  library.impl("empty.memory_format", empty_on_cpu);
  library.impl("empty_strided", empty_strided_on_cpu);
}

TORCH_LIBRARY_IMPL(aten, CompositeImplicitAutograd, library) {
  const Quiet quiet;
  library.impl("_has_compatible_shallow_copy_type", can_take_data);
}

// Resolving a lazy conjugate or negation is itself a copy, so a copy must not ask for it first.
TORCH_LIBRARY_IMPL(aten, Conjugate, library) { library.impl("_copy_from", torch::CppFunction::makeFallthrough()); }
TORCH_LIBRARY_IMPL(aten, Negative, library) { library.impl("_copy_from", torch::CppFunction::makeFallthrough()); }

TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1, library) { library.fallback(torch::CppFunction::makeFallthrough()); }

// With the lists that torch has for CUDA, which torch_npu's follow. Its macros expect the name `m`.
TORCH_LIBRARY_IMPL(aten, AutocastPrivateUse1, m) {
  using namespace at;
#define IN_16_BITS(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, lower_precision_fp)
#define IN_32_BITS(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, fp32)
#define INTO_32_BITS(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, fp32_set_opt_dtype)
#define IN_THE_WIDEST(...) KERNEL_PRIVATEUSEONE(__VA_ARGS__, promote)
  AT_FORALL_LOWER_PRECISION_FP(IN_16_BITS)
  AT_FORALL_FP32(IN_32_BITS)
  AT_FORALL_FP32_SET_OPT_DTYPE(INTO_32_BITS)
  AT_FORALL_PROMOTE(IN_THE_WIDEST)
}

// What the host's Python calls, as torch.ops.npubolt.
TORCH_LIBRARY(npubolt, library) {
  library.def("blocks", [] {
    std::vector<at::Tensor> blocks;
    for (const c10::Storage& block : Memory::get().blocks()) blocks.push_back(at::empty({0}, at::kByte).set_(block));
    return blocks;
  });
  library.def("default_generator", [] { return Generator::by_default(); });
  library.def("attach", [](int64_t capacity, bool poisons_empty, int64_t clock, int64_t interval) {
    Memory::get().set_capacity(capacity);
    poisons = poisons_empty;
    read_clock_ns = reinterpret_cast<decltype(read_clock_ns)>(clock);
    milliseconds_between = reinterpret_cast<decltype(milliseconds_between)>(interval);
  });
}

}  // namespace
}  // namespace npubolt
