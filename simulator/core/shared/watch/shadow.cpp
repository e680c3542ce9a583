#include "shared/watch/shadow.hpp"

namespace npu {
namespace {

bool all_zero(const u8* bytes, u64 count) {
  u64 any = 0;
  if (count < 8) {
    for (u64 byte = 0; byte < count; ++byte) any |= bytes[byte];
    return !any;
  }
  for (u64 word = 0; word < count / 8; ++word) any |= load<u64>(bytes, word);
  return !(any | load<u64>(bytes + count - 8));
}

template <class Visit>
void for_each_block(const Footprint& footprint, Visit visit) {
  footprint.for_each_run([&](const Hull run) {
    for (u64 block = run.begin / kBlock; block * kBlock < run.end; ++block) visit(block, run);
  });
}

}  // namespace

bool Shadow::all_defined(const Footprint& footprint) {
  const u64 first = footprint.address / kBlock, end = ceil_div(footprint.address + footprint.extent(), kBlock);
  if (end > blocks_) {
    const u64 grown = round_up(end, kGrowth / kBlock);
    std::memset(origins_.data() + blocks_, kUnwritten, grown - blocks_);
    blocks_ = grown;
  }
  return all_zero(origins_.data() + first, end - first);
}

Undefined Shadow::find(const Footprint& footprint) {
  Undefined found;
  if (all_defined(footprint)) return found;
  for_each_block(footprint, [&](u64 block, const Hull run) {
    const Origin origin = origins_.data()[block];
    if (!origin || found.origin) return;
    const u64 end = std::min(run.end, (block + 1) * kBlock);
    for (u64 address = std::max(run.begin, block * kBlock); address < end && !found.origin; ++address)
      if (origin == kUnwritten || bits()[address]) found = {origin, address};
  });
  return found;
}

void Shadow::define(const Footprint& footprint) {
  if (all_defined(footprint)) return;
  const auto define_part = [&](u64 begin, u64 end) {
    const u64 block = begin / kBlock;
    if (begin == end || !origins_.data()[block]) return;
    expose_block(block);
    std::memset(bits() + begin, 0, end - begin);
    settle_block(block, origins_.data()[block]);
  };
  footprint.for_each_run([&](const Hull run) {
    const u64 first = ceil_div(run.begin, kBlock), end = run.end / kBlock;
    if (first > end) return define_part(run.begin, run.end);
    define_part(run.begin, first * kBlock);
    std::memset(origins_.data() + first, kDefined, end - first);
    define_part(end * kBlock, run.end);
  });
}

void Shadow::spoil(const Footprint& footprint, Origin origin) {
  expose(footprint);
  footprint.for_each_run([&](const Hull run) { std::memset(bits() + run.begin, 0xff, run.end - run.begin); });
  settle(footprint, origin);
}

void Shadow::expose(const Footprint& footprint) {
  all_defined(footprint);
  for_each_block(footprint, [&](u64 block, Hull) { expose_block(block); });
}

void Shadow::settle(const Footprint& footprint, Origin origin) {
  for_each_block(footprint, [&](u64 block, Hull) { settle_block(block, origin); });
}

void Shadow::expose_block(u64 block) {
  Origin& origin = origins_.data()[block];
  if (origin > kUnwritten) return;
  std::memset(bits() + block * kBlock, origin ? 0xff : 0, kBlock);
  if (origin) origin = kPartlyUnwritten;
}

void Shadow::settle_block(u64 block, Origin origin) {
  origins_.data()[block] = all_zero(bits() + block * kBlock, kBlock) ? kDefined : origin;
}

}  // namespace npu
