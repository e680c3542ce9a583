"""Flash attention, a mixed kernel: the cube core multiplies while two vector cores keep a running softmax."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def attention(q, k, v, out, scale, LENGTH: tl.constexpr, WIDTH: tl.constexpr, TILE: tl.constexpr, CAUSAL: tl.constexpr):
    head = tl.program_id(1) * LENGTH * WIDTH
    queries = tl.program_id(0) * TILE + tl.arange(0, TILE)
    features = tl.arange(0, WIDTH)
    query = tl.load(q + head + queries[:, None] * WIDTH + features[None, :])
    peak = tl.full((TILE,), -1e30, tl.float32)
    mass = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, WIDTH), tl.float32)
    end = (tl.program_id(0) + 1) * TILE if CAUSAL else LENGTH
    for start in range(0, end, TILE):
        keys = start + tl.arange(0, TILE)
        tile = head + keys[:, None] * WIDTH + features[None, :]
        scores = tl.dot(query, tl.trans(tl.load(k + tile))) * scale
        if CAUSAL:
            # Compared as floats: the vector unit cannot order integers.
            scores = tl.where(queries[:, None].to(tl.float32) >= keys[None, :].to(tl.float32), scores, -1e30)
        new_peak = tl.maximum(peak, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_peak[:, None])
        fade = tl.exp(peak - new_peak)
        mass = mass * fade + tl.sum(weights, axis=1)
        total = total * fade[:, None] + tl.dot(weights.to(tl.float16), tl.load(v + tile))
        peak = new_peak
    tl.store(out + head + queries[:, None] * WIDTH + features[None, :], (total / mass[:, None]).to(tl.float16))


heads, length, width = 2, 512, 64
q, k, v = (torch.randn(heads, length, width, dtype=torch.float16, device="npu") for _ in range(3))
out = torch.empty_like(q)
attention[(length // 64, heads)](q, k, v, out, width**-0.5, LENGTH=length, WIDTH=width, TILE=64, CAUSAL=True)
expected = torch.nn.functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
torch.testing.assert_close(out.float(), expected, atol=2e-3, rtol=2e-3)
print(f"causal attention over {heads} heads of {length} tokens matches torch")
