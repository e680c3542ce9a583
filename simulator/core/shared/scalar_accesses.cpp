// The scalar unit's loads and stores. Values travel as their bits.
#include "shared/instruction.hpp"
#include "shared/runner.hpp"

namespace npu {
namespace {

// After this many reads of one word the core is taken to wait for it, and others get a turn.
constexpr u64 kPollsPerTurn = 1024;

// False if the address is in no memory.
[[gnu::always_inline]] inline bool reach_ub(Core& core, u64 address, u64 bytes, Use use) {
  const Footprint footprint{Space::UB, address, bytes};
  if (!core.holds(footprint) || address % bytes) [[unlikely]]
    if (!core.admit(footprint, bytes, use) || !core.holds(footprint)) return false;
  if (core.watch) use == Use::Read ? core.watch->load_ub(address, bytes) : core.watch->store_ub(address, bytes);
  return true;
}

// Gathers miss the host's caches, and the misses overlap only if little lies between them. So the usual load, of a
// tensor that no one writes, skips the general path.
[[gnu::always_inline]] inline const u8* reach_global(Core& core, u64 address, u64 bytes) {
  Journal& journal = core.runner.journal;
  const Place place = locate(core.runner.request, address);
  if (!place.region || !place.holds(bytes) || (place.host - place.region->storage_address) % bytes ||
      place.region->role != Role::Tensor || journal.wants_reads(*place.region) || !journal.read(place, bytes))
      [[unlikely]]
    return core.read_global({Space::GM, address, bytes}, bytes);
  if (address != core.polled_address) core.polls = 0;
  if (core.watch) core.watch->load_global(place, bytes);
  return reinterpret_cast<const u8*>(place.host);
}

template <Space space>
struct LoadForm : Form {
  u64 src = address(0, "src", space);
  Result result = returns(Notation::Element);
};

template <Space space>
struct StoreForm : Form {
  u64 dst = address(0, "dst", space);
  u64 scalar = word(1, "scalar", Notation::Element);
};

struct BranchForm : Form {
  u64 origin = word(0, "origin");
};

template <class Word>
void define_accesses() {
  constexpr u64 bytes = sizeof(Word);
  const std::string width = format(".b%lu", 8 * bytes);
  define_scalar<LoadForm<Space::UB>>("LOAD.UB" + width, untyped(bytes), [](Core& core, const auto& form) {
    return reach_ub(core, form.src, bytes, Use::Read) ? load<Word>(core.ub + form.src) : Word{};
  });
  define_scalar<StoreForm<Space::UB>>("STORE.UB" + width, untyped(bytes), [](Core& core, const auto& form) {
    if (reach_ub(core, form.dst, bytes, Use::Write)) store(core.ub + form.dst, 0, static_cast<Word>(form.scalar));
  });
  define_scalar<LoadForm<Space::GM>>("LOAD.GM" + width, untyped(bytes), [](Core& core, const auto& form) {
    const Word value = load<Word>(reach_global(core, form.src, bytes));
    core.polled_address = form.src;
    if (++core.polls % kPollsPerTurn == 0) core.pause(Core::State::Polling);
    return value;
  });
  define_scalar<StoreForm<Space::GM>>("STORE.GM" + width, untyped(bytes), [](Core& core, const auto& form) {
    const auto word = static_cast<Word>(form.scalar);
    core.write_global(form.dst, bytes, {}, bytes, reinterpret_cast<const u8*>(&word), 0, {});
  });
}

}  // namespace

void define_scalar_accesses() {
  define_accesses<u8>();
  define_accesses<u16>();
  define_accesses<u32>();
  define_accesses<u64>();
  define_scalar<BranchForm>("BRANCH.UNDEFINED",
                            [](Core& core, const BranchForm& form) { core.watch->branch_on(form.origin); });
}

}  // namespace npu
