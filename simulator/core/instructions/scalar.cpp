// The scalar unit's loads and stores. Values travel as their bits.
#include "intrinsic.hpp"

namespace npu {
namespace {

// After this many reads of one word the core is taken to wait for it, and others get a turn.
constexpr u64 kPollsPerTurn = 1024;

template <class Word>
void define_accesses() {
  constexpr u64 bytes = sizeof(Word);
  const std::string width = format(".b%lu", 8 * bytes);
  define("LOAD.UB" + width, Pipe::Scalar,
         [](Core& core, u64 address) { return load<Word>(core.read({Space::UB, address, bytes}, bytes)); });
  define("STORE.UB" + width, Pipe::Scalar, [](Core& core, u64 address, u64 value) {
    store(core.write({Space::UB, address, bytes}, bytes), 0, static_cast<Word>(value));
  });
  define("LOAD.GM" + width, Pipe::Scalar, [](Core& core, u64 address) {
    const Word value = load<Word>(core.read_global({Space::GM, address, bytes}, bytes));
    core.polled_address = address;
    if (++core.polls % kPollsPerTurn == 0) core.pause(Core::State::Polling);
    return value;
  });
  define("STORE.GM" + width, Pipe::Scalar, [](Core& core, u64 address, u64 value) {
    const auto word = static_cast<Word>(value);
    core.write_global(address, bytes, {}, bytes, reinterpret_cast<const u8*>(&word), 0, {});
  });
}

}  // namespace

void define_scalar_accesses() {
  define_accesses<u8>();
  define_accesses<u16>();
  define_accesses<u32>();
  define_accesses<u64>();
}

}  // namespace npu
