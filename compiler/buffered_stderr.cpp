// Preloaded into the vendor's tools. LLVM prints IR to standard error without a buffer, at one system call a token,
// which takes several times as long as compiling. This holds back only the lines inside a dump, so that every heading,
// finished dump and message has left the process if it crashes.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace {

thread_local char held[1 << 16];
thread_local size_t held_bytes = 0;
thread_local char line_begins_with = 0;  // 0 before a line's first byte

void write_all(const char* data, size_t size) {
  while (size > 0) {
    const long written = syscall(SYS_write, STDERR_FILENO, data, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return;
    data += written;
    size -= written;
  }
}

[[gnu::destructor]] void flush() {
  write_all(held, held_bytes);
  held_bytes = 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] ssize_t write(int descriptor, const void* data, size_t size) {
  if (descriptor != STDERR_FILENO || size == 0) return syscall(SYS_write, descriptor, data, size);
  const char* text = static_cast<const char*>(data);
  if (size > sizeof held - held_bytes) flush();
  if (size > sizeof held) {
    write_all(text, size);
  } else {
    std::memcpy(held + held_bytes, text, size);
    held_bytes += size;
  }
  if (!line_begins_with) line_begins_with = text[0];
  if (text[size - 1] == '\n') {
    if (line_begins_with != ' ' && line_begins_with != '#') flush();
    line_begins_with = 0;
  }
  return size;
}
