// The way of a matrix to the cube: GM to L1 in fractal layout, then L1 to L0A or L0B.
#include "instructions/fractal.hpp"
#include "intrinsic.hpp"

namespace npu {
namespace {

// The operand words of ND2NZ.
struct MatrixCopy {
  u64 row_bytes;
  Step from_matrices, to_matrices, from_rows, to_rows, to_columns;

  MatrixCopy(u64 shape, u64 strides, u64 element)
      : row_bytes(field(shape, 32, 16) * element),
        from_matrices{field(shape, 4, 12), field(shape, 48, 16) * element},
        to_matrices{from_matrices.count, field(strides, 48, 16) * element},
        from_rows{field(shape, 16, 16), field(strides, 0, 16) * element},
        to_rows{from_rows.count, field(strides, 32, 16) * kBlock},
        to_columns{ceil_div(row_bytes, kBlock), field(strides, 16, 16) * kBlock} {}
};

// ND2NZ: cuts the rows of row-major matrices into blocks. The last block of a row is filled with zeros.
void load_matrices(Core& core, u64 target, u64 source, u64 shape, u64 strides, u64 element) {
  const MatrixCopy copy(shape, strides, element);
  const u64 whole = copy.row_bytes / kBlock, rest = copy.row_bytes % kBlock, column_stride = copy.to_columns.stride;
  for (u64 matrix = 0; matrix < copy.from_matrices.count; ++matrix) {
    const u8* from = core.read_global(
        {Space::GM, source + matrix * copy.from_matrices.stride, copy.row_bytes, copy.from_rows}, element);
    u8* to = core.write({Space::L1, target + matrix * copy.to_matrices.stride, kBlock, copy.to_rows, copy.to_columns});
    for (u64 row = 0; row < copy.from_rows.count; ++row, from += copy.from_rows.stride, to += copy.to_rows.stride) {
      for (u64 block = 0; block < whole; ++block)
        std::memcpy(to + block * column_stride, from + block * kBlock, kBlock);
      if (!rest) continue;
      std::memset(to + whole * column_stride, 0, kBlock);
      std::memcpy(to + whole * column_stride, from + whole * kBlock, rest);
    }
  }
}

// The operand word of 2-D loads, which move `fractals` fractals in each repeat.
struct FractalCopy {
  u64 skipped;
  Step from, to;

  FractalCopy(u64 word, u64 fractals)
      : skipped(field(word, 0, 16) * fractals * kFractal),
        from{field(word, 16, 8), field(word, 24, 16) * fractals * kFractal},
        to{from.count, (field(word, 44, 16) + 1) * kFractal} {}
};

// Only 16-bit fractals are square, and only they transpose.
void load_fractals(Core& core, Space space, u64 target, u64 source, u64 word, bool transposes) {
  const FractalCopy copy(word, 1);
  const u8* from = core.read({Space::L1, source + copy.skipped, kFractal, copy.from});
  u8* to = core.write({space, target, kFractal, copy.to}, kFractal);
  for (u64 repeat = 0; repeat < copy.from.count; ++repeat, from += copy.from.stride, to += copy.to.stride) {
    if (transposes) {
      transpose_square<u16>(to, from);
    } else {
      std::memcpy(to, from, kFractal);
    }
  }
}

// Transposes squares of two fractals of bytes, or of four of nibbles, and sets the resulting fractals apart.
void load_transposed(Core& core, Space space, u64 target, u64 source, u64 word, u64 gap, u64 bits) {
  const u64 side = 8 * kBlock / bits, fractals = side / kFractalRows;
  const FractalCopy copy(word, fractals);
  const Step parts{fractals, (field(gap, 0, 16) + 1) * kFractal};
  const u8* from = core.read({Space::L1, source + copy.skipped, fractals * kFractal, copy.from});
  u8* to = core.write({space, target, kFractal, parts, copy.to}, kFractal);
  for (u64 repeat = 0; repeat < copy.from.count; ++repeat, from += copy.from.stride, to += copy.to.stride) {
    u8 square[4 * kFractal] = {};
    for (u64 row = 0; row < side; ++row) {
      for (u64 column = 0; column < side; ++column) {
        const u64 value = field(from[row * kBlock + column * bits / 8], column * bits % 8, bits);
        square[column * kBlock + row * bits / 8] |= value << row * bits % 8;
      }
    }
    for (u64 part = 0; part < fractals; ++part)
      std::memcpy(to + part * parts.stride, square + part * kFractal, kFractal);
  }
}

// One direction of an image, and of the filter that moves over it.
struct Axis {
  u64 size, pad_before, pad_after, stride, taps, dilation;

  u64 padded() const { return pad_before + size + pad_after; }
  u64 reach() const { return (taps - 1) * dilation + 1; }
  u64 at(u64 position, u64 tap) const { return position * stride + tap * dilation - pad_before; }
  bool plain() const { return taps == 1 && stride == 1 && padded() == size; }
};

// The operand words of 3-D loads, with the register that holds the image's shape.
struct ImageCopy {
  u64 columns, rows, first_column, first_row;
  bool transposes;
  Axis x, y;

  ImageCopy(const Registers& registers, u64 window, u64 filter)
      : ImageCopy(registers.fmatrix[field(filter, 47, 1)], window, filter) {}

  ImageCopy(u64 shape, u64 window, u64 filter)
      : columns(field(window, 0, 16)),
        rows(field(window, 16, 16)),
        first_column(field(window, 32, 16)),
        first_row(field(window, 48, 16)),
        transposes(field(filter, 46, 1)),
        x{.size = field(shape, 0, 16),
          .pad_before = field(shape, 32, 8),
          .pad_after = field(shape, 40, 8),
          .stride = field(filter, 0, 6),
          .taps = field(filter, 12, 8) | field(filter, 44, 1) << 8,
          .dilation = field(filter, 28, 8)},
        y{.size = field(shape, 16, 16),
          .pad_before = field(shape, 48, 8),
          .pad_after = field(shape, 56, 8),
          .stride = field(filter, 6, 6),
          .taps = field(filter, 20, 8) | field(filter, 45, 1) << 8,
          .dilation = field(filter, 36, 8)} {}
};

// A 3-D load reads an image [channels / C0][height][width][C0] as the matrix of a convolution: a row for each position
// of the filter, and a block of columns for each block of channels and tap. Plain matrices use a 1x1 filter.
class Image {
 public:
  Image(Core& core, u64 source, const Axis& x, const Axis& y)
      : core_(core), source_(source), x_(x), y_(y), plain_(x.plain() && y.plain()) {
    if (!x.stride || !x.taps || !y.taps || x.padded() < x.reach())
      core.fault("illegal-instruction", "loads an image with a filter that does not fit it.");
    positions_per_line_ = (x.padded() - x.reach()) / x.stride + 1;
  }

  // Sixteen rows of one block of columns: in place if they lie so, else copied to `scratch`.
  const u8* fractal(u64 first_row, u64 column_block, u8* scratch) const {
    if (plain_)
      return core_.read({Space::L1, source_ + (column_block * x_.size * y_.size + first_row) * kBlock, kFractal});
    const u64 plane = column_block / (x_.taps * y_.taps);
    for (u64 row = 0; row < kFractalRows; ++row) {
      const u64 x = x_.at((first_row + row) % positions_per_line_, column_block % x_.taps);
      const u64 y = y_.at((first_row + row) / positions_per_line_, column_block / x_.taps % y_.taps);
      if (x < x_.size && y < y_.size) {
        std::memcpy(scratch + row * kBlock,
                    core_.read({Space::L1, source_ + ((plane * y_.size + y) * x_.size + x) * kBlock, kBlock}), kBlock);
      } else {
        fill(scratch + row * kBlock, kBlock, core_.registers.image_padding, 2);
      }
    }
    return scratch;
  }

 private:
  Core& core_;
  const u64 source_;
  const Axis x_, y_;
  const bool plain_;
  u64 positions_per_line_;
};

template <class Word, Space space>
void load_image(Core& core, u64 target, u64 source, u64 window, u64 filter) {
  constexpr u64 c0 = kBlock / sizeof(Word), squares = kFractalRows / c0;
  const ImageCopy copy(core.registers, window, filter);
  const u64 column_blocks = ceil_div(copy.columns, c0), first_block = copy.first_column / c0;
  const u64 row_groups = ceil_div(copy.rows, kFractalRows);
  // A load to L0B always transposes: the image's rows are k.
  const bool transposes = space == Space::L0B || copy.transposes;
  const u64 column_groups = ceil_div(column_blocks, squares), row_blocks = row_groups * squares;
  const Image image(core, source, copy.x, copy.y);
  u8* to = core.write(
      {space, target, (transposes ? column_groups * row_blocks : row_groups * column_blocks) * kFractal}, kFractal);
  for (u64 block = 0; block < column_blocks; ++block) {
    for (u64 group = 0; group < row_groups; ++group) {
      u8 scratch[kFractal];
      const u8* from = image.fractal(copy.first_row + group * kFractalRows, first_block + block, scratch);
      if (!transposes) std::memcpy(to + (group * column_blocks + block) * kFractal, from, kFractal);
      for (u64 square = 0; transposes && square < squares; ++square) {
        const u64 k = group * squares + square, other = block / squares;
        const u64 fractal = space == Space::L0A ? other * row_blocks + k : k * column_groups + other;
        transpose_square<Word>(to + fractal * kFractal + block % squares * c0 * kBlock, from + square * c0 * kBlock);
      }
    }
  }
}

template <Space space>
void define_loads_to() {
  const std::string prefix = std::string("LOAD.L1.TO.") + name(space);
  for (const std::string type : {"bf16", "f16", "f32", "s4", "s8"}) {
    const bool square = type.ends_with("16");
    define(prefix + ".2D.V220." + type + ".addr", Pipe::MTE1,
           [=](Core& core, u64 target, u64 source, u64 word, u64 transposes) {
             load_fractals(core, space, target, source, word, square && transposes);
           });
  }
  for (const u64 bits : {4, 8}) {
    define(prefix + format(".2D.TRANSPOSE.s%lu", bits), Pipe::MTE1,
           [=](Core& core, u64 target, u64 source, u64 word, u64 gap) {
             load_transposed(core, space, target, source, word, gap, bits);
           });
  }
  define(prefix + ".3DV2.f16", Pipe::MTE1, load_image<u16, space>);
  define(prefix + ".3DV2.f32", Pipe::MTE1, load_image<u32, space>);
}

}  // namespace

void define_cube_loads() {
  const std::pair<const char*, u64> types[] = {{"s8", 1},   {"u8", 1},   {"s16", 2},  {"u16", 2}, {"f16", 2},
                                               {"bf16", 2}, {"s32s", 4}, {"u32s", 4}, {"f32s", 4}};
  for (const auto& [type, size] : types) {
    define(std::string("MOV.OUT.TO.L1.MULTI.ND2NZ.") + type, Pipe::MTE2,
           [element = size](Core& core, u64 target, u64 source, u64 shape, u64 strides) {
             load_matrices(core, target, source, shape, strides, element);
           });
  }
  define_loads_to<Space::L0A>();
  define_loads_to<Space::L0B>();
}

}  // namespace npu
