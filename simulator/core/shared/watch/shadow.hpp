// Which bits of a memory are undefined, and where that came from.
//
// Each block has an origin. Defined blocks and wholly unwritten ones need nothing more, so most instructions touch a
// byte for each block. The others have a set bit in the shadow for each undefined bit.
#pragma once

#include "shared/fiber.hpp"
#include "shared/footprint.hpp"

namespace npu {

// Those from kFirstSource on stand for the read that first met unwritten memory. Of two origins, the larger is kept.
using Origin = u8;
constexpr Origin kDefined = 0, kUnwritten = 1, kPartlyUnwritten = 2, kFirstSource = 3;

struct Undefined {
  Origin origin = kDefined;
  u64 address = 0;
};

// All footprints are simplified.
class Shadow {
 public:
  explicit Shadow(u64 bytes) : bits_(round_up(bytes, kGrowth)), origins_(round_up(bytes, kGrowth) / kBlock) {}

  void reset() { blocks_ = 0; }
  u8* bits() const { return bits_.data(); }
  bool block_is_defined(u64 address) const { return address / kBlock < blocks_ && !origins_.data()[address / kBlock]; }

  // The first undefined byte.
  Undefined find(const Footprint& footprint);
  void define(const Footprint& footprint);
  void spoil(const Footprint& footprint, Origin origin);
  // For an instruction that works on `bits` itself: `expose` before it, and `settle` after it for what it wrote.
  void expose(const Footprint& footprint);
  void settle(const Footprint& footprint, Origin origin);

 private:
  static constexpr u64 kGrowth = 4096;

  // Whether all blocks under the footprint's hull are defined.
  bool all_defined(const Footprint& footprint);
  void expose_block(u64 block);
  void settle_block(u64 block, Origin origin);

  Pages bits_, origins_;
  u64 blocks_ = 0;  // the later ones are unwritten
};

}  // namespace npu
