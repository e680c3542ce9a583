// DMA: bursts between GM, UB and L1.
#include "shared/instruction.hpp"
#include "shared/numbers.hpp"

namespace npu::a2 {
namespace {

// Copies of any length between GM and UB. In UB each burst takes whole blocks, and gaps there count blocks.
template <Space to, Space from>
struct AlignedCopy : Addresses<to, from> {
  u64 bursts = this->bits(2, "bursts", {4, 12});
  u64 bytes = this->bits(2, "bytes", {16, 21});
  u64 src_gap = this->bits(3, "src_gap", {0, 32});
  u64 dst_gap = this->bits(3, "dst_gap", {32, 32});
};

// Pads count elements.
struct AlignedLoad : AlignedCopy<Space::UB, Space::GM> {
  u64 left_pad = bits(2, "left_pad", {48, 6});
  u64 right_pad = bits(2, "right_pad", {54, 6});
};

using AlignedStore = AlignedCopy<Space::GM, Space::UB>;

void load_aligned(Core& core, const AlignedLoad& copy, u64 element) {
  if (!copy.bytes) return;
  const u64 data_start = copy.left_pad * element, data_end = data_start + copy.bytes;
  const u64 padded = round_up(data_end + copy.right_pad * element, kBlock);
  const Step from_step{copy.bursts, copy.bytes + copy.src_gap}, to_step{copy.bursts, padded + copy.dst_gap * kBlock};
  const u8* from = core.read_global({Space::GM, copy.src, copy.bytes, from_step}, element);
  u8* to = core.write({Space::UB, copy.dst, padded, to_step});
  for (u64 burst = 0; burst < copy.bursts; ++burst, from += from_step.stride, to += to_step.stride) {
    std::memcpy(to + data_start, from, copy.bytes);
    if (padded == copy.bytes) continue;
    // Without pads, the rest of the last block repeats the burst's first element.
    u64 padding = core.registers.pad_value;
    if (!copy.left_pad && !copy.right_pad) std::memcpy(&padding, from, std::min(element, copy.bytes));
    fill(to, data_start, padding, element);
    fill(to + data_end, padded - data_end, padding, element);
  }
}

void store_aligned(Core& core, const AlignedStore& copy, u64 element) {
  const Step from_step{copy.bursts, round_up(copy.bytes, kBlock) + copy.src_gap * kBlock};
  const u8* from = core.read({Space::UB, copy.src, copy.bytes, from_step});
  core.write_global(copy.dst, copy.bytes, {copy.bursts, copy.bytes + copy.dst_gap}, element, from, from_step.stride,
                    core.atomic());
}

// Copies of whole units, in which the length and the target's gap count. The source's gap counts blocks.
template <Space to, Space from, u64 unit = kBlock>
struct BlockCopy : Addresses<to, from> {
  u64 bursts = this->bits(2, "bursts", {4, 12});
  u64 bytes = this->bits(2, "length", {16, 16}) * unit;
  Step source_step{bursts, bytes + this->bits(2, "src_gap", {32, 16}) * kBlock};
  Step target_step{bursts, bytes + this->bits(2, "dst_gap", {48, 16}) * unit};

  Footprint source() const { return {from, this->src, bytes, source_step}; }
  Footprint target() const { return {to, this->dst, bytes, target_step}; }
};

template <Space to, Space from, u64 unit>
void copy_blocks(Core& core, const BlockCopy<to, from, unit>& copy) {
  const u8* source = from == Space::GM ? core.read_global(copy.source(), 1) : core.read(copy.source());
  if (to == Space::GM)
    return core.write_global(copy.dst, copy.bytes, copy.target_step, 1, source, copy.source_step.stride, core.atomic());
  u8* target = core.write(copy.target());
  for (u64 burst = 0; burst < copy.bursts && copy.bytes; ++burst)
    std::memmove(target + burst * copy.target_step.stride, source + burst * copy.source_step.stride, copy.bytes);
}

template <Space to, Space from, u64 unit = kBlock>
void define_block_copy(const std::string& name, Pipe pipe, CostClass cost) {
  define<BlockCopy<to, from, unit>>(name, pipe, untyped(), cost, copy_blocks<to, from, unit>);
}

struct BiasCopy : BlockCopy<Space::Bias, Space::L1, 64> {
  u64 widens = bits(2, "widens", {3, 1});
};

void load_bias(Core& core, const BiasCopy& copy) {
  if (!copy.widens) return copy_blocks(core, copy);
  const Step to_step{copy.bursts, copy.target_step.stride + copy.bytes};
  const u8* from = core.read(copy.source());
  u8* to = core.write({Space::Bias, copy.dst, 2 * copy.bytes, to_step});
  for (u64 burst = 0; burst < to_step.count; ++burst)
    widen_all<Half>(reinterpret_cast<float*>(to + burst * to_step.stride), from + burst * copy.source_step.stride,
                    copy.bytes / 2);
}

struct FillForm : Form {
  u64 dst = word(0, "dst");
  u64 repeats = bits(1, "repeats", {0, 15});
  u64 blocks = bits(1, "blocks", {16, 15});
  u64 gap = bits(1, "gap", {32, 15});
  u64 scalar = word(2, "scalar", Notation::Element);
};

// The pattern has the type of the scalar, whatever the buffer's.
void define_fill(const std::string& ending, const char* scalar_type, u64 pattern_bytes) {
  define<FillForm>("CREATE.CBUF.MATRIX." + ending, Pipe::MTE2, scalar_type, CostClass::OnChipCopy,
                   [=](Core& core, const FillForm& form) {
                     const u64 bytes = form.blocks * kBlock, stride = bytes + form.gap * kBlock;
                     u8* to = core.write({Space::L1, form.dst, bytes, {form.repeats, stride}});
                     for (u64 repeat = 0; repeat < form.repeats; ++repeat)
                       fill(to + repeat * stride, bytes, form.scalar, pattern_bytes);
                   });
}

}  // namespace

void define_copies() {
  for (const u64 element : {1, 2, 4}) {
    const std::string ending = format(".ALIGN.b%lu.V220", 8 * element);
    define<AlignedLoad>("MOV.OUT.TO.UB" + ending, Pipe::MTE2, untyped(element), CostClass::GmToUb,
                        [=](Core& core, const AlignedLoad& copy) { load_aligned(core, copy, element); });
    define<AlignedStore>("MOV.UB.TO.OUT" + ending, Pipe::MTE3, untyped(element), CostClass::UbToGm,
                         [=](Core& core, const AlignedStore& copy) { store_aligned(core, copy, element); });
  }
  define_block_copy<Space::UB, Space::UB>("MOV.UB.TO.UB.v220", Pipe::Vector, CostClass::OnChipCopy);
  define_block_copy<Space::Fixpipe, Space::L1, 128>("MOV.L1.TO.FB.v220", Pipe::Fix, CostClass::OnChipCopy);
  define_block_copy<Space::L1, Space::GM>("MOV.OUT.TO.L1.v220", Pipe::MTE2, CostClass::GmToL1);
  define_block_copy<Space::GM, Space::L1>("MOV.L1.TO.OUT.V220.CUBE", Pipe::MTE3, CostClass::L1ToGm);
  define<BiasCopy>("MOV.L1.TO.BT", Pipe::MTE1, untyped(), CostClass::OnChipCopy, load_bias);
  define_fill("bf16.ori", "bf16", 2);
  define_fill("f16.h", "f16", 2);
  define_fill("f32.h", "f16", 2);
  define_fill("v2.u16", "x32", 4);
}

}  // namespace npu::a2
