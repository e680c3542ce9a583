// The device's memory is the host's. This keeps the books on it.
#pragma once

#include <ATen/EmptyTensor.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <pthread.h>

#include <cstring>
#include <mutex>
#include <unordered_set>

namespace npubolt {

constexpr auto kNpuType = c10::DeviceType::PrivateUse1;
constexpr c10::DispatchKeySet kNpuKeys(c10::DispatchKey::PrivateUse1), kCpuKeys(c10::DispatchKey::CPU);
inline const c10::Device kNpu(kNpuType, 0);

class Memory final : public c10::DeviceAllocator {
 public:
  // Never destroyed, since tensors outlive static objects.
  static Memory& get() {
    static Memory* const memory = new Memory;
    return *memory;
  }

  // Counts the host storage's bytes as the device's, for as long as the result lives.
  c10::DataPtr claim(c10::Storage host) {
    auto* block = new c10::Storage(std::move(host));
    std::lock_guard held(lock_);
    blocks_.insert(block);
    used_ += block->nbytes();
    peak_ = std::max(peak_, used_);
    return {block->mutable_data(), block, release, kNpu};
  }

  std::vector<c10::Storage> blocks() {
    std::lock_guard held(lock_);
    std::vector<c10::Storage> all;
    for (auto* block : blocks_)
      if (block->nbytes()) all.push_back(*block);
    return all;
  }

  void set_capacity(size_t bytes) { capacity_ = bytes; }

  c10::DataPtr allocate(size_t size) override { return claim(c10::Storage({}, size, c10::GetCPUAllocator())); }
  void copy_data(void* to, const void* from, size_t size) const override { std::memcpy(to, from, size); }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override {}
  void recordStream(const c10::DataPtr&, c10::Stream) override {}
  void resetAccumulatedStats(c10::DeviceIndex) override {}

  void resetPeakStats(c10::DeviceIndex) override {
    std::lock_guard held(lock_);
    peak_ = used_;
  }

  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex) override {
    c10::CachingDeviceAllocator::DeviceStats stats;
    std::lock_guard held(lock_);
    // Nothing is cached, so what is reserved is what is in use.
    for (auto* bytes : {&stats.allocated_bytes, &stats.active_bytes, &stats.reserved_bytes}) {
      bytes->front().current = used_;
      bytes->front().peak = peak_;
    }
    return stats;
  }

  std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex) override {
    std::lock_guard held(lock_);
    return {capacity_ - std::min(used_, capacity_), capacity_};
  }

 private:
  Memory() {
    auto unlock = [] { get().lock_.unlock(); };
    pthread_atfork([] { get().lock_.lock(); }, unlock, unlock);
  }

  static void release(void* context) {
    std::unique_ptr<c10::Storage> block(static_cast<c10::Storage*>(context));
    Memory& memory = get();
    std::lock_guard held(memory.lock_);
    memory.blocks_.erase(block.get());
    memory.used_ -= block->nbytes();
  }

  std::mutex lock_;
  std::unordered_set<c10::Storage*> blocks_;
  size_t used_ = 0, peak_ = 0, capacity_ = 0;
};

// Whether `torch.empty` sets every bit, so that an element which a kernel forgot is NaN or -1 on every run.
inline bool poisons = true;
// CPU kernels write all that they allocate.
inline thread_local bool in_cpu_kernel = false;

inline at::Tensor poisoned(at::Tensor tensor) {
  if (const size_t size = tensor.storage().nbytes(); size && poisons && !in_cpu_kernel)
    std::memset(tensor.storage().mutable_data(), tensor.scalar_type() == at::kBool ? 1 : 0xFF, size);
  return tensor;
}

}  // namespace npubolt
