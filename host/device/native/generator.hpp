// A generator's state is a seed and an offset, as on the device. Libraries read and advance those for their kernels.
#pragma once

#include <ATen/CPUGeneratorImpl.h>

#include "memory.hpp"

namespace npubolt {

class Generator final : public c10::GeneratorImpl {
 public:
  Generator() : GeneratorImpl(kNpu, kNpuKeys) {}

  static c10::DeviceType device_type() { return kNpuType; }

  static const at::Generator& by_default() {
    static const auto* const generator = new at::Generator(at::make_generator<Generator>());
    return *generator;
  }

  // For one operator. Its numbers depend on the state alone, and are not those that the host draws from that seed.
  at::Generator next_for_cpu() {
    std::lock_guard held(mutex_);
    const uint64_t seed = mixed(mixed(state_.seed) + state_.offset);
    state_.offset += kStep;
    return at::detail::createCPUGenerator(seed);
  }

  void set_current_seed(uint64_t seed) override { state_ = {seed, 0}; }
  uint64_t current_seed() const override { return state_.seed; }
  void set_offset(uint64_t offset) override { state_.offset = offset; }
  uint64_t get_offset() const override { return state_.offset; }

  uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom());
    return state_.seed;
  }

  void set_state(const c10::TensorImpl& state) override {
    at::detail::check_rng_state(state);
    TORCH_CHECK(state.numel() == sizeof(State), "The state of an npu generator has ", sizeof(State), " bytes");
    std::memcpy(&state_, state.data(), sizeof(State));
  }

  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    auto state = at::detail::empty_cpu({int64_t(sizeof(State))}, at::kByte);
    std::memcpy(state.mutable_data_ptr(), &state_, sizeof(State));
    return state.getIntrusivePtr();
  }

 private:
  struct State {
    uint64_t seed, offset;
  };
  static constexpr uint64_t kStep = 4;  // Philox's offsets are multiples of it

  // SplitMix64's step.
  static uint64_t mixed(uint64_t x) {
    x += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  Generator* clone_impl() const override {
    auto* copy = new Generator;
    copy->state_ = state_;
    return copy;
  }

  State state_{c10::default_rng_seed_val, 0};
};

}  // namespace npubolt
