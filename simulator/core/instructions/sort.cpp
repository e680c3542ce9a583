// Sorting works on 8-byte proposals: a score in the low bytes and an index in the high four. The best comes first,
// and equal scores keep their order.
#include <numeric>

#include "intrinsic.hpp"

namespace npu {
namespace {

// Orders floats by sign and magnitude. The library relies on NaNs taking their places at the ends.
template <class Word>
bool better(u64 left, u64 right) {
  const auto rank = [](u64 proposal) {
    constexpr Word sign = Word{1} << (8 * sizeof(Word) - 1);
    const i64 magnitude = static_cast<Word>(proposal) & ~sign;
    return proposal & sign ? -magnitude : magnitude;
  };
  return rank(left) > rank(right);
}

// VBS32: makes and sorts 32 proposals in each repeat.
template <class Word>
void sort_groups(Core& core, u64 target, u64 score_list, u64 index_list, u64 word) {
  constexpr u64 group = 32;
  const u64 count = field(word, 56, 8) * group;
  const u8* scores = core.read({Space::UB, score_list, count * sizeof(Word)});
  const u8* indices = core.read({Space::UB, index_list, count * 4});
  u8* to = core.write({Space::UB, target, count * 8});
  for (u64 start = 0; start < count; start += group) {
    u64 proposals[group];
    u8 ranking[group];
    std::iota(ranking, ranking + group, 0);
    const auto score = [&](u64 i) { return load<Word>(core.shadowing ? core.values(scores) : scores, start + i); };
    std::stable_sort(ranking, ranking + group, [&](u8 a, u8 b) { return better<Word>(score(a), score(b)); });
    for (u64 i = 0; i < group; ++i)
      proposals[i] = load<Word>(scores, start + ranking[i]) | u64{load<u32>(indices, start + ranking[i])} << 32;
    std::memcpy(to + start * 8, proposals, sizeof proposals);
  }
}

struct MergeForm {
  u64 repeats;
  bool stops_when_exhausted;
  u64 address[4], length[4], total = 0;  // lengths count proposals, and are 0 for a list that is not in use

  MergeForm(u64 addresses, u64 lengths, u64 word)
      : repeats(field(word, 0, 8)), stops_when_exhausted(field(word, 12, 1)) {
    for (int list = 0; list < 4; ++list) {
      address[list] = field(addresses, 16 * list, 16) * 8;
      total += length[list] = field(word, 8 + list, 1) * field(lengths, 16 * list, 16);
    }
  }
};

// VMRGSORT: merges up to four sorted lists. Each further repeat takes the lists that follow them in memory.
template <class Word>
void merge_lists(Core& core, u64 target, u64 addresses, u64 lengths, u64 word) {
  const MergeForm form(addresses, lengths, word);
  if (form.stops_when_exhausted)
    core.fault("unsupported", "merges until a list is exhausted, which the simulator does not model.");
  const Step step{form.repeats, form.total * 8};
  const u8* from[4];
  for (int list = 0; list < 4; ++list)
    from[list] = core.read({Space::UB, form.address[list], form.length[list] * 8, step}, 8);
  u8* to = core.write({Space::UB, target, form.total * 8, step});
  for (u64 repeat = 0; repeat < step.count; ++repeat) {
    u64 taken[4] = {};
    const auto head = [&](int list) { return from[list] + repeat * step.stride + 8 * taken[list]; };
    const auto next = [&](int list) { return load<u64>(core.shadowing ? core.values(head(list)) : head(list)); };
    for (u64 position = 0; position < form.total; ++position) {
      int best = -1;
      for (int list = 0; list < 4; ++list)
        if (taken[list] < form.length[list] && (best < 0 || better<Word>(next(list), next(best)))) best = list;
      store(to + repeat * step.stride, position, load<u64>(head(best)));
      ++taken[best];
    }
  }
}

}  // namespace

void define_sorting() {
  define("VBS32.f16", Pipe::Vector, sort_groups<u16>);
  define("VBS32.f32", Pipe::Vector, sort_groups<u32>);
  define("VMRGSORT.f16.V220", Pipe::Vector, merge_lists<u16>);
  define("VMRGSORT.f32.V220", Pipe::Vector, merge_lists<u32>);
}

}  // namespace npu
