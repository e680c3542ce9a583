// The fortified longjmp refuses to change stacks.
#undef _FORTIFY_SOURCE
#include "shared/fiber.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace npu {

constexpr u64 kStackBytes = 1 << 20;

Pages::Pages(u64 bytes) : bytes_(bytes) {
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<u8*>(mapped);
}

Pages::~Pages() { munmap(data_, bytes_); }

Fiber::Fiber(void (*body)(void*), void* argument) : body_(body), argument_(argument), stack_(kStackBytes) {
  mprotect(stack_.data(), getpagesize(), PROT_NONE);
}

void Fiber::enter(unsigned high, unsigned low) {
  const Fiber& fiber = *reinterpret_cast<Fiber*>(u64{high} << 32 | low);
  fiber.body_(fiber.argument_);
}

// ucontext only starts a fiber: switching with it would cost a system call each time.
void Fiber::resume() {
  if (_setjmp(outside_)) return;
  if (started_) _longjmp(inside_, 1);
  started_ = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stack_.data(), 0, kStackBytes};
  context.uc_link = nullptr;
  const u64 self = reinterpret_cast<u64>(this);
  makecontext(&context, reinterpret_cast<void (*)()>(enter), 2, unsigned(self >> 32), unsigned(self));
  setcontext(&context);
}

void Fiber::suspend() {
  if (!_setjmp(inside_)) _longjmp(outside_, 1);
}

}  // namespace npu
