// A stack of its own for each simulated core, so that cores can wait for each other on one thread.
#pragma once

#include <setjmp.h>
#include <ucontext.h>

#include "shared/base.hpp"

namespace npu {

// Zeroed memory that costs nothing until it is touched.
class Pages {
 public:
  explicit Pages(u64 bytes);
  Pages(const Pages&) = delete;
  ~Pages();
  u8* data() const { return data_; }

 private:
  u8* data_;
  u64 bytes_;
};

class Fiber {
 public:
  // `body` must not return.
  Fiber(void (*body)(void*), void* argument);
  void resume();
  void suspend();
  // Forgets the stack, without unwinding it: the next `resume` starts the body afresh.
  void discard() { started_ = false; }

 private:
  static void enter(unsigned high, unsigned low);

  void (*body_)(void*);
  void* argument_;
  Pages stack_;
  bool started_ = false;
  jmp_buf inside_, outside_;
};

}  // namespace npu
