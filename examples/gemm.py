"""Matrix multiplication on the cube cores, for any shape: float16 inputs, summed in float32."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def gemm(a, b, c, M, N, K, TILE_M: tl.constexpr, TILE_N: tl.constexpr, TILE_K: tl.constexpr):
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    total = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, K, TILE_K):
        k = start + tl.arange(0, TILE_K)
        left = tl.load(a + rows * K + k[None, :], mask=(rows < M) & (k[None, :] < K), other=0.0)
        right = tl.load(b + k[:, None] * N + columns, mask=(k[:, None] < K) & (columns < N), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * N + columns, total.to(tl.float16), mask=(rows < M) & (columns < N))


M, N, K = 500, 700, 300
a = torch.randn(M, K, dtype=torch.float16, device="npu")
b = torch.randn(K, N, dtype=torch.float16, device="npu")
c = torch.empty(M, N, dtype=torch.float16, device="npu")
tile_m, tile_n, tile_k = 128, 128, 128
gemm[(triton.cdiv(M, tile_m), triton.cdiv(N, tile_n))](a, b, c, M, N, K, tile_m, tile_n, tile_k)
# Summing in another order moves a float32 total of this size by about 1e-5, which shows in the results near zero.
torch.testing.assert_close(c, (a.float() @ b.float()).half(), rtol=1e-3, atol=1e-4)
print(f"the {M}x{K} by {K}x{N} product matches torch")
