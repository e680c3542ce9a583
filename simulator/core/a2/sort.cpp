// Sorting works on 8-byte proposals: a score in the low bytes and an index in the high four. The best comes first,
// and equal scores keep their order.
#include <numeric>

#include "a2/vector_forms.hpp"

namespace npu::a2 {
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

struct SortForm : Form {
  u64 dst = word(0, "dst");
  u64 scores = word(1, "scores");
  u64 indices = word(2, "indices");
  u64 repeats = bits(3, "repeats", {56, 8});
};

// VBS32: makes and sorts 32 proposals in each repeat.
template <class Word>
void sort_groups(Core& core, const SortForm& form) {
  constexpr u64 group = 32;
  const u64 count = form.repeats * group;
  const u8* scores = core.read({Space::UB, form.scores, count * sizeof(Word)});
  const u8* indices = core.read({Space::UB, form.indices, count * 4});
  u8* to = core.write({Space::UB, form.dst, count * 8});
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

struct MergeForm : Form {
  u64 dst = word(0, "dst");
  u64 addresses = word(1, "lists", Notation::Hex);
  u64 lengths = word(2, "lengths", Notation::Hex);
  u64 repeats = bits(3, "repeats", {0, 8});
  u64 used_lists = bits(3, "used_lists", {8, 4});
  bool stops_when_exhausted = bits(3, "until_exhausted", {12, 1});
};

struct Lists {
  u64 address[4], length[4], total = 0;  // lengths count proposals, and are 0 for a list that is not in use

  explicit Lists(const MergeForm& form) {
    for (int list = 0; list < 4; ++list) {
      address[list] = field(form.addresses, 16 * list, 16) * 8;
      total += length[list] = field(form.used_lists, list, 1) * field(form.lengths, 16 * list, 16);
    }
  }
};

// VMRGSORT: merges up to four sorted lists. Each further repeat takes the lists that follow them in memory.
template <class Word>
void merge_lists(Core& core, const MergeForm& form) {
  const Lists lists(form);
  if (form.stops_when_exhausted)
    core.fault("unsupported", "merges until a list is exhausted, which the simulator does not model.");
  const Step step{form.repeats, lists.total * 8};
  const u8* from[4];
  for (int list = 0; list < 4; ++list)
    from[list] = core.read({Space::UB, lists.address[list], lists.length[list] * 8, step}, 8);
  u8* to = core.write({Space::UB, form.dst, lists.total * 8, step});
  for (u64 repeat = 0; repeat < step.count; ++repeat) {
    u64 taken[4] = {};
    const auto head = [&](int list) { return from[list] + repeat * step.stride + 8 * taken[list]; };
    const auto next = [&](int list) { return load<u64>(core.shadowing ? core.values(head(list)) : head(list)); };
    for (u64 position = 0; position < lists.total; ++position) {
      int best = -1;
      for (int list = 0; list < 4; ++list)
        if (taken[list] < lists.length[list] && (best < 0 || better<Word>(next(list), next(best)))) best = list;
      store(to + repeat * step.stride, position, load<u64>(head(best)));
      ++taken[best];
    }
  }
}

}  // namespace

void define_sorting() {
  define<SortForm>("VBS32.f16", Pipe::Vector, "f16", unary_cost(CostClass::Repeat, 2), sort_groups<u16>);
  define<SortForm>("VBS32.f32", Pipe::Vector, "f32", unary_cost(CostClass::Repeat, 4), sort_groups<u32>);
  define<MergeForm>("VMRGSORT.f16.V220", Pipe::Vector, "f16", unary_cost(CostClass::Repeat, 2), merge_lists<u16>);
  define<MergeForm>("VMRGSORT.f32.V220", Pipe::Vector, "f32", unary_cost(CostClass::Repeat, 4), merge_lists<u32>);
}

}  // namespace npu::a2
