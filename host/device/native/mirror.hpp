// Shows the device's tensors to a CPU kernel without copying them, and brings its results back the same way.
#pragma once

#include "memory.hpp"

namespace npubolt {

// For one call. Tensors that share memory on one side do so on the other, which torch's overlap checks rely on.
class Mirror {
 public:
  // Other tensors than the device's stay as they are.
  at::Tensor on_cpu(const at::Tensor& tensor) {
    if (!tensor.defined() || !tensor.is_privateuseone()) return tensor;
    if (auto twin = find(tensor, &Twins::npu, &Twins::cpu, kCpuKeys); twin.defined()) return twin;
    const c10::Storage& own = tensor.storage();
    c10::DataPtr borrowed(own.mutable_data(), at::kCPU);
    c10::Storage storage({}, own.nbytes(), std::move(borrowed), c10::GetCPUAllocator(), own.resizable());
    return twins_.emplace_back(Twins{tensor, laid_over(std::move(storage), tensor, kCpuKeys)}).cpu;
  }

  at::Tensor on_npu(const at::Tensor& result) {
    if (!result.defined()) return result;
    TORCH_CHECK_NOT_IMPLEMENTED(result.layout() == at::kStrided, "npubolt's npu has no sparse tensors");
    if (auto twin = find(result, &Twins::cpu, &Twins::npu, kNpuKeys); twin.defined()) return twin;
    Memory& memory = Memory::get();
    c10::Storage storage({}, result.storage().nbytes(), memory.claim(result.storage()), &memory, true);
    return twins_.emplace_back(Twins{laid_over(std::move(storage), result, kNpuKeys), result}).npu;
  }

  // For an argument that the kernel wrote, since it may have changed its shape or given it more memory.
  void follow(const at::Tensor& written) {
    if (!written.defined() || !written.is_privateuseone()) return;
    const at::Tensor twin = on_cpu(written);
    if (twin.storage().data() != written.storage().data()) {
      written.storage().set_data_ptr_noswap(Memory::get().claim(twin.storage()));
      written.storage().set_nbytes(twin.storage().nbytes());
    }
    if (twin.sizes() != written.sizes() || twin.strides() != written.strides()) copy_layout(twin, written);
  }

 private:
  struct Twins {
    at::Tensor npu, cpu;
  };
  using Side = at::Tensor Twins::*;

  static void copy_layout(const at::Tensor& from, const at::Tensor& to) {
    to.unsafeGetTensorImpl()->set_sizes_and_strides(from.sizes(), from.strides(), from.storage_offset());
  }

  static at::Tensor laid_over(c10::Storage storage, const at::Tensor& like, c10::DispatchKeySet keys) {
    auto tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, like.dtype());
    copy_layout(like, tensor);
    if (like.is_conj()) tensor._set_conj(true);
    if (like.is_neg()) tensor._set_neg(true);
    return tensor;
  }

  // The tensor's twin, if it or another view of its memory has been seen.
  at::Tensor find(const at::Tensor& tensor, Side from, Side to, c10::DispatchKeySet keys) {
    for (Twins& known : twins_)
      if ((known.*from).is_same(tensor)) return known.*to;
    for (Twins& known : twins_) {
      if (!(known.*from).is_alias_of(tensor)) continue;
      Twins added;
      added.*from = tensor;
      added.*to = laid_over((known.*to).storage(), tensor, keys);
      return twins_.emplace_back(std::move(added)).*to;
    }
    return {};
  }

  c10::SmallVector<Twins, 4> twins_;
};

// Applies `change` to a tensor, or to each of a list's. Other values stay as they are.
template <class Change>
void each_tensor(c10::IValue& value, Change change) {
  if (value.isTensor()) {
    value = change(value.toTensor());
  } else if (value.isTensorList() || value.isOptionalTensorList()) {
    auto list = value.toList().copy();
    for (size_t index = 0; index < list.size(); ++index)
      if (const c10::IValue item = list.get(index); item.isTensor()) list.set(index, change(item.toTensor()));
    value = std::move(list);
  }
}

}  // namespace npubolt
