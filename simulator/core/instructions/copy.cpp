// DMA: bursts between GM, UB and L1.
#include "intrinsic.hpp"
#include "numbers.hpp"

namespace npu {
namespace {

// Copies of any length between GM and UB. In UB each burst takes whole blocks.
struct AlignedCopy {
  u64 bursts, bytes, left_pad, right_pad, source_gap, target_gap;

  AlignedCopy(u64 shape, u64 gaps, u64 element)
      : bursts(field(shape, 4, 12)),
        bytes(field(shape, 16, 21)),
        left_pad(field(shape, 48, 6) * element),
        right_pad(field(shape, 54, 6) * element),
        source_gap(field(gaps, 0, 32)),
        target_gap(field(gaps, 32, 32)) {}
};

void load_aligned(Core& core, u64 target, u64 source, const AlignedCopy& copy, u64 element) {
  if (!copy.bytes) return;
  const u64 data_end = copy.left_pad + copy.bytes, padded = round_up(data_end + copy.right_pad, kBlock);
  const Step from_step{copy.bursts, copy.bytes + copy.source_gap},
      to_step{copy.bursts, padded + copy.target_gap * kBlock};
  const u8* from = core.read_global({Space::GM, source, copy.bytes, from_step}, element);
  u8* to = core.write({Space::UB, target, padded, to_step});
  for (u64 burst = 0; burst < copy.bursts; ++burst, from += from_step.stride, to += to_step.stride) {
    std::memcpy(to + copy.left_pad, from, copy.bytes);
    if (padded == copy.bytes) continue;
    // Without pads, the rest of the last block repeats the burst's first element.
    u64 padding = core.registers.pad_value;
    if (!copy.left_pad && !copy.right_pad) std::memcpy(&padding, from, std::min(element, copy.bytes));
    fill(to, copy.left_pad, padding, element);
    fill(to + data_end, padded - data_end, padding, element);
  }
}

void store_aligned(Core& core, u64 target, u64 source, const AlignedCopy& copy, u64 element) {
  const Step from_step{copy.bursts, round_up(copy.bytes, kBlock) + copy.source_gap * kBlock};
  const u8* from = core.read({Space::UB, source, copy.bytes, from_step});
  core.write_global(target, copy.bytes, {copy.bursts, copy.bytes + copy.target_gap}, element, from, from_step.stride,
                    core.atomic());
}

// Copies of whole units: blocks, unless stated.
struct BlockCopy {
  u64 bytes;
  Step from, to;

  explicit BlockCopy(u64 word, u64 unit = kBlock, u64 target_gap_unit = kBlock)
      : bytes(field(word, 16, 16) * unit),
        from{field(word, 4, 12), bytes + field(word, 32, 16) * kBlock},
        to{from.count, bytes + field(word, 48, 16) * target_gap_unit} {}

  void move(u8* target, const u8* source) const {
    for (u64 burst = 0; burst < from.count && bytes; ++burst)
      std::memmove(target + burst * to.stride, source + burst * from.stride, bytes);
  }
};

void copy_on_chip(Core& core, Space target_space, u64 target, Space source_space, u64 source, const BlockCopy& copy) {
  const u8* from = core.read({source_space, source, copy.bytes, copy.from});
  copy.move(core.write({target_space, target, copy.bytes, copy.to}), from);
}

void load_l1(Core& core, u64 target, u64 source, u64 word) {
  const BlockCopy copy(word);
  const u8* from = core.read_global({Space::GM, source, copy.bytes, copy.from}, 1);
  copy.move(core.write({Space::L1, target, copy.bytes, copy.to}), from);
}

void store_l1(Core& core, u64 target, u64 source, u64 word) {
  const BlockCopy copy(word);
  const u8* from = core.read({Space::L1, source, copy.bytes, copy.from});
  core.write_global(target, copy.bytes, copy.to, 1, from, copy.from.stride, core.atomic());
}

void load_bias(Core& core, u64 target, u64 source, u64 word) {
  const BlockCopy copy(word, 64, 64);
  const bool widens = field(word, 3, 1);
  if (!widens) return copy_on_chip(core, Space::Bias, target, Space::L1, source, copy);
  const Step to_step{copy.to.count, copy.to.stride + copy.bytes};
  const u8* from = core.read({Space::L1, source, copy.bytes, copy.from});
  u8* to = core.write({Space::Bias, target, 2 * copy.bytes, to_step});
  for (u64 burst = 0; burst < to_step.count; ++burst)
    widen_all<Half>(reinterpret_cast<float*>(to + burst * to_step.stride), from + burst * copy.from.stride,
                    copy.bytes / 2);
}

// The operand word of fills of L1.
struct Fill {
  u64 bytes;
  Step repeats;

  explicit Fill(u64 word)
      : bytes(field(word, 16, 15) * kBlock), repeats{field(word, 0, 15), bytes + field(word, 32, 15) * kBlock} {}
};

void fill_l1(Core& core, u64 target, u64 word, u64 value, u64 pattern_bytes) {
  const auto [bytes, repeats] = Fill(word);
  u8* to = core.write({Space::L1, target, bytes, repeats});
  for (u64 repeat = 0; repeat < repeats.count; ++repeat)
    fill(to + repeat * repeats.stride, bytes, value, pattern_bytes);
}

}  // namespace

void define_copies() {
  for (const u64 element : {1, 2, 4}) {
    const std::string form = format(".ALIGN.b%lu.V220", 8 * element);
    define("MOV.OUT.TO.UB" + form, Pipe::MTE2, [=](Core& core, u64 target, u64 source, u64 shape, u64 gaps) {
      load_aligned(core, target, source, {shape, gaps, element}, element);
    });
    define("MOV.UB.TO.OUT" + form, Pipe::MTE3, [=](Core& core, u64 target, u64 source, u64 shape, u64 gaps) {
      store_aligned(core, target, source, {shape, gaps, element}, element);
    });
  }
  define("MOV.UB.TO.UB.v220", Pipe::Vector, [](Core& core, u64 target, u64 source, u64 word) {
    copy_on_chip(core, Space::UB, target, Space::UB, source, BlockCopy(word));
  });
  define("MOV.L1.TO.FB.v220", Pipe::Fix, [](Core& core, u64 target, u64 source, u64 word) {
    copy_on_chip(core, Space::Fixpipe, target, Space::L1, source, BlockCopy(word, 128, 128));
  });
  define("MOV.OUT.TO.L1.v220", Pipe::MTE2, load_l1);
  define("MOV.L1.TO.OUT.V220.CUBE", Pipe::MTE3, store_l1);
  define("MOV.L1.TO.BT", Pipe::MTE1, load_bias);
  // The pattern has the size of the value operand, whatever the buffer's type.
  const std::pair<std::string, u64> fills[] = {{"bf16.ori", 2}, {"f16.h", 2}, {"f32.h", 2}, {"v2.u16", 4}};
  for (const auto& [form, size] : fills) {
    define("CREATE.CBUF.MATRIX." + form, Pipe::MTE2,
           [bytes = size](Core& core, u64 target, u64 word, u64 value) { fill_l1(core, target, word, value, bytes); });
  }
}

}  // namespace npu
