// The way of a matrix to the cube: GM to L1 in fractal layout, then L1 to L0A or L0B.
#include "a2/fractal.hpp"
#include "shared/instruction.hpp"
#include "shared/numbers.hpp"

namespace npu::a2 {
namespace {

// Of ND2NZ. The target's column and row strides count blocks, and the others elements.
struct MatrixCopy : Addresses<Space::L1, Space::GM> {
  u64 matrices = bits(2, "matrices", {4, 12});
  u64 rows = bits(2, "rows", {16, 16});
  u64 columns = bits(2, "columns", {32, 16});
  u64 src_matrix_stride = bits(2, "src_matrix_stride", {48, 16});
  u64 src_row_stride = bits(3, "src_row_stride", {0, 16});
  u64 dst_column_stride = bits(3, "dst_column_stride", {16, 16});
  u64 dst_row_stride = bits(3, "dst_row_stride", {32, 16});
  u64 dst_matrix_stride = bits(3, "dst_matrix_stride", {48, 16});
};

// ND2NZ: cuts the rows of row-major matrices into blocks. The last block of a row is filled with zeros.
template <u64 element>
void load_matrices(Core& core, const MatrixCopy& copy) {
  const u64 row_bytes = copy.columns * element, whole = row_bytes / kBlock, rest = row_bytes % kBlock;
  const u64 column_stride = copy.dst_column_stride * kBlock;
  const Step from_rows{copy.rows, copy.src_row_stride * element}, to_rows{copy.rows, copy.dst_row_stride * kBlock};
  const Step to_columns{ceil_div(row_bytes, kBlock), column_stride};
  for (u64 matrix = 0; matrix < copy.matrices; ++matrix) {
    const u8* from = core.read_global(
        {Space::GM, copy.src + matrix * copy.src_matrix_stride * element, row_bytes, from_rows}, element);
    u8* to = core.write({Space::L1, copy.dst + matrix * copy.dst_matrix_stride * element, kBlock, to_rows, to_columns});
    for (u64 row = 0; row < from_rows.count; ++row, from += from_rows.stride, to += to_rows.stride) {
      for (u64 block = 0; block < whole; ++block)
        std::memcpy(to + block * column_stride, from + block * kBlock, kBlock);
      if (!rest) continue;
      std::memset(to + whole * column_stride, 0, kBlock);
      std::memcpy(to + whole * column_stride, from + whole * kBlock, rest);
    }
  }
}

// Of 2-D loads. The source counts in what one repeat moves, and the target in fractals.
struct FractalCopy : Addresses<> {
  u64 first = bits(2, "first_fractal", {0, 16});
  u64 repeats = bits(2, "repeats", {16, 8});
  u64 src_stride = bits(2, "src_stride", {24, 16});
  u64 dst_gap = bits(2, "dst_gap", {44, 16});

  Footprint source(u64 bytes) const { return {Space::L1, src + first * bytes, bytes, {repeats, src_stride * bytes}}; }
  Step target_step() const { return {repeats, (dst_gap + 1) * kFractal}; }
};

struct FractalLoad : FractalCopy {
  u64 transposes = word(3, "transpose");
};

struct TransposingLoad : FractalCopy {
  u64 fractal_gap = bits(3, "fractal_gap", {0, 16});
};

// Only 16-bit fractals are square, and only they transpose.
void load_fractals(Core& core, Space space, const FractalLoad& copy, bool square) {
  const Footprint source = copy.source(kFractal), target{space, copy.dst, kFractal, copy.target_step()};
  const bool transposes = square && copy.transposes;
  const u8* from = core.read(source);
  u8* to = core.write(target, kFractal);
  for (u64 repeat = 0; repeat < source.inner.count; ++repeat, from += source.inner.stride, to += target.inner.stride) {
    if (transposes) {
      transpose_square<u16>(to, from);
    } else {
      std::memcpy(to, from, kFractal);
    }
  }
}

// Transposes squares of two fractals of bytes, or of four of nibbles, and sets the resulting fractals apart.
void load_transposed(Core& core, Space space, const TransposingLoad& copy, u64 bits) {
  const u64 side = 8 * kBlock / bits, fractals = side / kFractalRows;
  const Footprint source = copy.source(fractals * kFractal);
  const Step parts{fractals, (copy.fractal_gap + 1) * kFractal}, repeats = copy.target_step();
  const u8* from = core.read(source);
  u8* to = core.write({space, copy.dst, kFractal, parts, repeats}, kFractal);
  for (u64 repeat = 0; repeat < repeats.count; ++repeat, from += source.inner.stride, to += repeats.stride) {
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

// Of 3-D loads: a window on the matrix, and the filter. One of two registers holds the image's shape.
struct ImageCopy : Addresses<> {
  u64 columns = bits(2, "columns", {0, 16});
  u64 rows = bits(2, "rows", {16, 16});
  u64 first_column = bits(2, "first_column", {32, 16});
  u64 first_row = bits(2, "first_row", {48, 16});
  u64 transposes = bits(3, "transpose", {46, 1});
  u64 x_stride = bits(3, "x_stride", {0, 6});
  u64 y_stride = bits(3, "y_stride", {6, 6});
  u64 x_taps = bits(3, "x_taps", {12, 8}, {44, 1});
  u64 y_taps = bits(3, "y_taps", {20, 8}, {45, 1});
  u64 x_dilation = bits(3, "x_dilation", {28, 8});
  u64 y_dilation = bits(3, "y_dilation", {36, 8});
  u64 shape_register = bits(3, "shape_register", {47, 1});

  Axis x(u64 shape) const {
    return {field(shape, 0, 16), field(shape, 32, 8), field(shape, 40, 8), x_stride, x_taps, x_dilation};
  }
  Axis y(u64 shape) const {
    return {field(shape, 16, 16), field(shape, 48, 8), field(shape, 56, 8), y_stride, y_taps, y_dilation};
  }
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
void load_image(Core& core, const ImageCopy& copy) {
  constexpr u64 c0 = kBlock / sizeof(Word), squares = kFractalRows / c0;
  const u64 column_blocks = ceil_div(copy.columns, c0), first_block = copy.first_column / c0;
  const u64 row_groups = ceil_div(copy.rows, kFractalRows);
  // A load to L0B always transposes: the image's rows are k.
  const bool transposes = space == Space::L0B || copy.transposes;
  const u64 column_groups = ceil_div(column_blocks, squares), row_blocks = row_groups * squares;
  const u64 shape = core.registers.fmatrix[copy.shape_register];
  const Image image(core, copy.src, copy.x(shape), copy.y(shape));
  u8* to = core.write(
      {space, copy.dst, (transposes ? column_groups * row_blocks : row_groups * column_blocks) * kFractal}, kFractal);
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
void define_loads_to(CostClass cost) {
  const std::string prefix = std::string("LOAD.L1.TO.") + name(space);
  for (const std::string type : {"bf16", "f16", "f32", "s4", "s8"}) {
    const bool square = type.ends_with("16");
    define<FractalLoad>(prefix + ".2D.V220." + type + ".addr", Pipe::MTE1, type, cost,
                        [=](Core& core, const FractalLoad& copy) { load_fractals(core, space, copy, square); });
  }
  for (const u64 bits : {4, 8}) {
    const std::string type = format("s%lu", bits);
    define<TransposingLoad>(prefix + ".2D.TRANSPOSE." + type, Pipe::MTE1, type, cost,
                            [=](Core& core, const TransposingLoad& copy) { load_transposed(core, space, copy, bits); });
  }
  define<ImageCopy>(prefix + ".3DV2.f16", Pipe::MTE1, "f16", cost, load_image<u16, space>);
  define<ImageCopy>(prefix + ".3DV2.f32", Pipe::MTE1, "f32", cost, load_image<u32, space>);
}

template <class... T>
void define_matrix_loads() {
  (define<MatrixCopy>("MOV.OUT.TO.L1.MULTI.ND2NZ." + suffix<T>() + (sizeof(T) == 4 ? "s" : ""), Pipe::MTE2, suffix<T>(),
                      CostClass::GmToL1, load_matrices<sizeof(T)>),
   ...);
}

}  // namespace

void define_cube_loads() {
  define_matrix_loads<i8, u8, i16, u16, Half, BFloat, i32, u32, float>();
  define_loads_to<Space::L0A>(CostClass::L1ToL0A);
  define_loads_to<Space::L0B>(CostClass::L1ToL0B);
}

}  // namespace npu::a2
