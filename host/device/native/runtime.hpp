// What torch asks of an accelerator. There is one device with one stream, and all work is done when it returns.
#pragma once

#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/Resize.h>

#include "generator.hpp"

namespace npubolt {

// The job's simulated clock, which events read.
inline int64_t (*read_clock_ns)() = [] { return int64_t{0}; };
inline double (*milliseconds_between)(int64_t, int64_t) = [](int64_t, int64_t) { return 0.0; };

class Runtime final : public c10::impl::DeviceGuardImplInterface {
 public:
  c10::DeviceType type() const override { return kNpuType; }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Device getDevice() const override { return kNpu; }
  c10::Device exchangeDevice(c10::Device) const override { return kNpu; }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  void synchronizeDevice(c10::DeviceIndex) const override {}

  c10::Stream getStream(c10::Device) const override { return c10::Stream(c10::Stream::DEFAULT, kNpu); }
  c10::Stream getDefaultStream(c10::Device) const override { return getStream(kNpu); }
  c10::Stream getNewStream(c10::Device, int) const override { return getStream(kNpu); }
  c10::Stream getStreamFromGlobalPool(c10::Device, bool) const override { return getStream(kNpu); }
  c10::Stream exchangeStream(c10::Stream) const override { return getStream(kNpu); }
  bool queryStream(const c10::Stream&) const override { return true; }
  void synchronizeStream(const c10::Stream&) const override {}

  // An event's handle is its time, plus one since null stands for no event. Only timed events read the clock.
  void record(void** event, const c10::Stream&, c10::DeviceIndex, c10::EventFlag flag) const override {
    *event = reinterpret_cast<void*>(1 + (flag == c10::EventFlag::BACKEND_DEFAULT ? read_clock_ns() : 0));
  }
  double elapsedTime(void* start, void* end, c10::DeviceIndex) const override {
    return milliseconds_between(reinterpret_cast<int64_t>(start), reinterpret_cast<int64_t>(end));
  }
  void block(void*, const c10::Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  void synchronizeEvent(void*) const override {}
};

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  c10::DeviceIndex deviceCount() const override { return 1; }
  c10::DeviceIndex getCurrentDevice() const override { return 0; }
  at::Device getDeviceFromPtr(void*) const override { return kNpu; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override { return Generator::by_default(); }
  at::Generator getNewGenerator(c10::DeviceIndex) const override { return at::make_generator<Generator>(); }

  void resizePrivateUse1Bytes(const c10::Storage& storage, size_t size) const override {
    at::native::resize_bytes_cpu(storage.unsafeGetStorageImpl(), size);
  }
};

}  // namespace npubolt
