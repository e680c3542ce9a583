// The cube's unit of data. A fractal has 16 rows of one block; C0 is the number of elements in a block.
//
//   L1:  [columns / C0][rows][C0]      L0A: [m / 16][k / C0][16 m][C0 k]
//   L0C: [n / 16][m][16 n] of 32 bits  L0B: [k / C0][n / 16][16 n][C0 k]
#pragma once

#include "shared/base.hpp"

namespace npu::a2 {

constexpr u64 kFractalRows = 16;
constexpr u64 kFractal = kFractalRows * kBlock;

// Transposes a square whose rows are one block each. Interleaving its halves log2(n) times does that.
template <class Word>
void transpose_square(u8* to, const u8* from) {
  constexpr u64 n = kBlock / sizeof(Word);
  typedef Word Row __attribute__((vector_size(kBlock)));
  Row low, high, rows[n], mixed[n];
  for (u64 lane = 0; lane < n; ++lane) {
    low[lane] = lane / 2 + lane % 2 * n;
    high[lane] = low[lane] + n / 2;
  }
  std::memcpy(rows, from, sizeof rows);
  for (u64 round = 1; round < n; round *= 2) {
    for (u64 row = 0; row < n / 2; ++row) {
      mixed[2 * row] = __builtin_shuffle(rows[row], rows[row + n / 2], low);
      mixed[2 * row + 1] = __builtin_shuffle(rows[row], rows[row + n / 2], high);
    }
    for (u64 row = 0; row < n; ++row) rows[row] = mixed[row];
  }
  std::memcpy(to, rows, sizeof rows);
}

}  // namespace npu::a2
