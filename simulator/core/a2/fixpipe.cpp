// FIX: moves a result from L0C to GM, converting it on the way.
#include "shared/instruction.hpp"
#include "shared/numbers.hpp"

namespace npu::a2 {
namespace {

struct Transfer : Addresses<Space::GM, Space::L0C> {
  u64 columns = bits(2, "columns", {4, 12});
  u64 rows = bits(2, "rows", {16, 16});
  u64 target_stride = bits(2, "dst_stride", {32, 32});
  u64 source_stride = bits(3, "src_stride", {0, 16}) * 64;
  bool has_unit_flag = bits(3, "unit_flag", {32, 2});
  u64 quantization = bits(3, "quantization", {34, 5});
  u64 activation = bits(3, "activation", {39, 3});
  bool splits_channels = bits(3, "split_channels", {42, 1});
  bool to_row_major = bits(3, "to_row_major", {43, 1});
};

// The register that says how many matrices a row-major transfer moves.
struct Batch {
  u64 matrices, source_stride, target_stride;  // in bytes of L0C, and in elements of GM

  explicit Batch(u64 word)
      : matrices(field(word, 0, 16)), source_stride(field(word, 16, 16) * 1024), target_stride(field(word, 32, 16)) {}
};

// The one quantization for which the library supplies scales: one for each column, in the fixpipe buffer.
constexpr u64 kScalePerColumn = 10;

// Sixteen values of a row. Integers saturate; without scales, the scale is taken to be 1.
template <class From, class To>
void convert_row(u8* to, const u8* from, bool rectifies, const u8* scales) {
  Wide<To> values[16];
  for (u64 lane = 0; lane < 16; ++lane) {
    const From value = rectifies ? maximum(load<From>(from, lane), From{0}) : load<From>(from, lane);
    if constexpr (std::is_integral_v<To>) {
      values[lane] = saturate<To>(value);
    } else {
      values[lane] = static_cast<float>(value);
      // A scale is a float cut to its high 19 bits.
      if (scales) values[lane] *= std::bit_cast<float>(load<u32>(scales, 2 * lane) & 0xffffe000);
    }
  }
  narrow_all<To>(to, values, 16);
}

template <class From, class To>
void move_matrix(Core& core, u64 target, u64 source, const Transfer& transfer) {
  const u64 groups = ceil_div(transfer.columns, 16), rows = transfer.rows, group_bytes = 16 * sizeof(To);
  const u64 whole = transfer.to_row_major ? transfer.columns / 16 : groups;
  core.read({Space::L0C, source, rows * 64, {whole, transfer.source_stride}}, 64);
  core.read(
      {Space::L0C, source + whole * transfer.source_stride, (groups - whole) * (transfer.columns % 16) * 4, {rows, 64}},
      64);
  const u8* from = core.read({Space::L0C, source, 4}, 64);
  const u8* scales =
      transfer.quantization == kScalePerColumn ? core.read({Space::Fixpipe, 0, groups * 16 * 8}) : nullptr;
  u8* converted = core.scratch(groups * rows * group_bytes);
  for (u64 group = 0; group < groups; ++group)
    for (u64 row = 0; row < rows; ++row)
      convert_row<From, To>(
          converted + (transfer.to_row_major ? row * groups + group : group * rows + row) * group_bytes,
          from + group * transfer.source_stride + row * 64, transfer.activation,
          scales ? scales + group * 16 * 8 : nullptr);
  if (transfer.to_row_major) {
    core.write_global(target, transfer.columns * sizeof(To), {rows, transfer.target_stride * sizeof(To)}, sizeof(To),
                      converted, groups * group_bytes, core.atomic());
  } else {
    core.write_global(target, rows * group_bytes, {groups, transfer.target_stride * kBlock}, sizeof(To), converted,
                      rows * group_bytes, core.atomic());
  }
}

template <class From, class To>
void move_result(Core& core, const Transfer& transfer) {
  if (transfer.activation > 1 || transfer.splits_channels)
    core.fault("unsupported",
               "uses a fixpipe with a leaky ReLU or split channels, which the simulator does not model.");
  if (!transfer.columns || !transfer.rows) return;
  if (core.watch && transfer.has_unit_flag) core.watch->follow(Pipe::Cube);
  const Batch batch(transfer.to_row_major ? core.registers.nd_parameters : 1);
  for (u64 matrix = 0; matrix < batch.matrices; ++matrix)
    move_matrix<From, To>(core, transfer.dst + matrix * batch.target_stride * sizeof(To),
                          transfer.src + matrix * batch.source_stride, transfer);
}

template <class From, class To>
void define_transfer(const std::string& ending) {
  define<Transfer>("FIX.L0C.TO.OUT." + ending, Pipe::Fix, {suffix<From>(), suffix<To>()}, CostClass::L0CToGm,
                   move_result<From, To>);
}

}  // namespace

void define_fixpipe() {
  define_transfer<float, float>("f32");
  define_transfer<float, Half>("f2h");
  define_transfer<float, BFloat>("f322bf16");
  define_transfer<i32, i32>("s32");
  define_transfer<i32, Half>("s322f16");
  define_transfer<i32, i16>("s322s16");
  define_transfer<i32, i8>("s322s8");
}

}  // namespace npu::a2
