// MAD: C += A B on L0A, L0B and L0C. Each element is summed in the order of k, with one rounding a step; the chip's
// own order is not published.
#include "a2/fractal.hpp"
#include "shared/instruction.hpp"
#include "shared/nan.hpp"
#include "shared/numbers.hpp"

namespace npu::a2 {
namespace {

struct Nibble {};

template <class T>
constexpr u64 kC0 = std::is_same_v<T, Nibble> ? 2 * kBlock : kBlock / sizeof(T);

template <class T>
using Accumulator = std::conditional_t<std::is_same_v<Wide<T>, float>, float, i32>;

struct Product : Form {
  u64 c = word(0, "c");
  u64 a = word(1, "a");
  u64 b = word(2, "b");
  u64 m = bits(3, "m", {0, 12});
  u64 k = bits(3, "k", {12, 12});
  u64 n = bits(3, "n", {24, 12});
  bool has_unit_flag = bits(3, "unit_flag", {55, 2});
  bool k_in_sixteens = bits(3, "k_in_sixteens", {58, 1});
  bool starts_from_bias = bits(3, "from_bias", {62, 1});
  bool starts_from_zero = bits(3, "from_zero", {63, 1});
};

// The tile of C that stays in the host's registers.
#if defined(__AVX512F__)
constexpr u64 kVectorLanes = 16, kTileRows = 8, kTileFractals = 2;
#elif defined(__AVX2__)
constexpr u64 kVectorLanes = 8, kTileRows = 4, kTileFractals = 1;
#else
constexpr u64 kVectorLanes = 4, kTileRows = 4, kTileFractals = 1;
#endif
typedef float Floats __attribute__((vector_size(4 * kVectorLanes)));
typedef u32 Integers __attribute__((vector_size(4 * kVectorLanes)));

inline Integers multiply_add(i32 a, Integers b, Integers c) { return static_cast<u32>(a) * b + c; }

inline Floats multiply_add(float a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(_mm512_set1_ps(a), b, c);
#elif defined(__AVX2__)
  return _mm256_fmadd_ps(_mm256_set1_ps(a), b, c);
#else
  for (u64 lane = 0; lane < kVectorLanes; ++lane) c[lane] = std::fma(a, b[lane], c[lane]);
  return c;
#endif
}

inline Integers settled(Integers sums) { return sums; }
inline Floats settled(Floats sums) {
  return sums == sums ? sums : std::bit_cast<Floats>(Integers{} + std::bit_cast<u32>(kNan));
}

// `a` is [k / c0][16 rows][c0] from the tile's first row on, `b` is [fractal][k][16] and `c` is [fractal][m][16].
template <u64 c0, u64 fractals, class Sum>
void multiply_tile(u8* c, u64 c_stride, const Sum* a, const Sum* b, u64 b_stride, u64 k) {
  using Vector = std::conditional_t<std::is_same_v<Sum, float>, Floats, Integers>;
  constexpr u64 per_fractal = 16 / kVectorLanes, vectors = fractals * per_fractal;
  const auto place = [&](u64 row, u64 v) {
    return c + v / per_fractal * c_stride + row * 64 + v % per_fractal * sizeof(Vector);
  };
  Vector sums[kTileRows][vectors];
#pragma GCC unroll 16
  for (u64 i = 0; i < kTileRows * vectors; ++i)
    sums[i / vectors][i % vectors] = load<Vector>(place(i / vectors, i % vectors));
  for (u64 step = 0; step < k; ++step, b += 16) {
    const Sum* column = a + step / c0 * (kFractalRows * c0) + step % c0;
#pragma GCC unroll 16
    for (u64 i = 0; i < kTileRows * vectors; ++i) {
      const u64 row = i / vectors, v = i % vectors;
      const auto right = load<Vector>(reinterpret_cast<const u8*>(b + v / per_fractal * b_stride), v % per_fractal);
      sums[row][v] = multiply_add(column[row * c0], right, sums[row][v]);
    }
  }
#pragma GCC unroll 16
  for (u64 i = 0; i < kTileRows * vectors; ++i)
    store(place(i / vectors, i % vectors), 0, settled(sums[i / vectors][i % vectors]));
}

template <class T>
void unpack(Accumulator<T>* to, const u8* from, u64 count, bool hf32) {
  if constexpr (std::is_same_v<T, Nibble>) {
    for (u64 i = 0; i < count; ++i) to[i] = static_cast<i8>(from[i / 2] << (i % 2 ? 0 : 4)) >> 4;
  } else if constexpr (std::is_same_v<T, i8>) {
    for (u64 i = 0; i < count; ++i) to[i] = load<i8>(from, i);
  } else {
    widen_all<T>(to, from, count);
    // HF32 keeps 11 bits after the point.
    for (u64 i = 0; std::is_same_v<T, float> && hf32 && i < count; ++i) {
      const u32 word = std::bit_cast<u32>(to[i]);
      if (to[i] == to[i])
        to[i] =
            std::bit_cast<float>(round_magnitude<Rounding::Even, u32>(word >> 12, word & 0xfff, 0x800, false) << 12);
    }
  }
}

// A fractal of L0B, [16 n][C0 k], as [C0 k][16 n].
template <class T>
void unpack_transposed(Accumulator<T>* to, const u8* from, bool hf32) {
  constexpr u64 count = kFractalRows * kC0<T>;
  if constexpr (kIsShortFloat<T>) {
    alignas(64) u8 transposed[kFractal];
    transpose_square<u16>(transposed, from);
    unpack<T>(to, transposed, count, hf32);
  } else {
    Accumulator<T> values[count];
    unpack<T>(values, from, count, hf32);
    for (u64 k = 0; k < kC0<T>; ++k)
      for (u64 n = 0; n < kFractalRows; ++n) to[k * kFractalRows + n] = values[n * kC0<T> + k];
  }
}

template <class T>
void multiply(Core& core, const Product& product) {
  using Sum = Accumulator<T>;
  constexpr u64 c0 = kC0<T>, per_fractal = kFractalRows * c0;
  if (!product.m || !product.k || !product.n) return;
  const u64 m_groups = ceil_div(product.m, 16), n_groups = ceil_div(product.n, 16), k_blocks = ceil_div(product.k, c0);
  const u64 a_stride = (product.k_in_sixteens ? round_up(product.k, 16) / c0 : k_blocks) * kFractal;
  const u64 b_stride = k_blocks * per_fractal, c_stride = m_groups * 16 * 64;
  if (core.watch) core.watch->work(m_groups * n_groups * k_blocks, 0);
  if (core.watch && product.has_unit_flag) core.watch->follow(Pipe::Fix);
  // A single row is a plain vector, not a row of fractals.
  const bool a_is_vector = product.m == 1;
  const u8* a =
      core.read({Space::L0A, product.a, k_blocks * (a_is_vector ? kBlock : kFractal), {m_groups, a_stride}}, kFractal);
  const u8* b = core.read({Space::L0B, product.b, k_blocks * n_groups * kFractal}, kFractal);
  const u8* bias = product.starts_from_bias ? core.read({Space::Bias, 0, n_groups * 64}) : nullptr;
  const Footprint result{Space::L0C, product.c, n_groups * c_stride};
  if (!product.starts_from_zero && !bias) core.read(result, 64);
  u8* c = core.write(result, 64);
  if (product.starts_from_zero) std::memset(c, 0, result.bytes);
  for (u64 row = 0; bias && !product.starts_from_zero && row < result.bytes / 64; ++row)
    std::memcpy(c + row * 64, bias + row * 64 / c_stride * 64, 64);

  const bool hf32 = core.registers.control & control::kHf32;
  Sum* const right = reinterpret_cast<Sum*>(core.scratch((n_groups + 1) * b_stride * sizeof(Sum)));
  Sum* const left = right + n_groups * b_stride;
  for (u64 block = 0; block < k_blocks; ++block)
    for (u64 group = 0; group < n_groups; ++group)
      unpack_transposed<T>(right + group * b_stride + block * per_fractal, b + (block * n_groups + group) * kFractal,
                           hf32);
  for (u64 m_group = 0; m_group < m_groups; ++m_group) {
    if (a_is_vector) {
      std::fill_n(left, b_stride, 0);
      for (u64 block = 0; block < k_blocks; ++block)
        unpack<T>(left + block * per_fractal, a + block * kBlock, c0, hf32);
    } else {
      unpack<T>(left, a + m_group * a_stride, b_stride, hf32);
    }
    for (u64 group = 0; group < n_groups; group += kTileFractals) {
      const auto tile =
          group + kTileFractals <= n_groups ? multiply_tile<c0, kTileFractals, Sum> : multiply_tile<c0, 1, Sum>;
      for (u64 row = 0; row < 16; row += kTileRows)
        tile(c + group * c_stride + (m_group * 16 + row) * 64, c_stride, left + row * c0, right + group * b_stride,
             b_stride, product.k);
    }
  }
}

// A step multiplies two fractals: a product and a sum for each of 16 by 16 by C0 terms.
template <class T>
void define_product(const std::string& ending, const std::string& type, CostClass cost) {
  define<Product>("MAD." + ending, Pipe::Cube, {type, suffix<Accumulator<T>>()},
                  {cost, 2 * kFractalRows * kFractalRows * kC0<T>}, multiply<T>);
}

}  // namespace

void define_matrix_products() {
  define_product<Half>("f162f32", "f16", CostClass::Product);
  define_product<BFloat>("bf162f32", "bf16", CostClass::Product);
  define_product<float>("f322f32", "f32", CostClass::SlowProduct);
  define_product<i8>("s8", "s8", CostClass::Product);
  define_product<Nibble>("s4", "s4", CostClass::Product);
}

}  // namespace npu::a2
