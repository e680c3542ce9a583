"""The base class of tests that are written as torch_npu's own are."""

import unittest
from collections.abc import Sequence
from typing import Any

import torch

run_tests = unittest.main


class TestCase(unittest.TestCase):
    precision = 1e-5

    def assertRtolEqual(
        self,
        x: Any,
        y: Any,
        prec: float = 1e-4,
        prec16: float = 1e-3,
        auto_trans_dtype: bool = False,
        message: Any = None,
    ) -> None:
        """The vendor's rule: `prec` is the tolerance, absolute or relative, and the share of elements that may miss."""
        if isinstance(x, Sequence) and isinstance(y, Sequence):
            for pair in zip(x, y, strict=True):
                self.assertRtolEqual(*pair, prec, prec16, auto_trans_dtype, message)
            return
        x, y = _on_host(x, y), _on_host(y, x)
        x = x.to(y.dtype) if auto_trans_dtype else x
        super().assertEqual((x.shape, x.dtype), (y.shape, y.dtype), message)
        if x.dtype in (torch.bfloat16, torch.bool):
            torch.testing.assert_close(x, y, rtol=prec16, atol=prec16, msg=message)
            return
        self.assertTrue(torch.equal(x.isnan(), y.isnan()), message or "NaNs are in different places")
        tolerance = prec16 if x.dtype == torch.float16 else prec
        x, y = x.double(), y.double()
        error = (x - y).abs().masked_fill(x.isnan() | (x == y), 0)
        bounds = tolerance, tolerance * torch.maximum(x.abs(), y.abs()).nan_to_num(posinf=0)
        missed = min(int((error > bound).sum()) for bound in bounds)
        self.assertLessEqual(missed, tolerance * x.numel(), message or f"{missed} of {x.numel()} elements differ")

    def assertEqual(self, first: Any, second: Any, prec: Any = None, message: Any = None, **options: Any) -> None:  # type: ignore[override]
        """Numbers and tensors need only be within `prec`."""
        if isinstance(prec, str):  # as unittest has it
            prec, message = None, prec
        if isinstance(first, list | tuple) and isinstance(second, list | tuple):
            super().assertEqual(len(first), len(second), message)
            for pair in zip(first, second, strict=True):
                self.assertEqual(*pair, prec, message)
        elif any(isinstance(each, torch.Tensor | float) for each in (first, second)):
            wide = (torch.as_tensor(each, dtype=torch.float64, device="cpu") for each in (first, second))
            atol = self.precision if prec is None else prec
            torch.testing.assert_close(*wide, rtol=0, atol=atol, equal_nan=True, msg=message)
        else:
            super().assertEqual(first, second, message)


def _on_host(value: Any, other: Any) -> torch.Tensor:
    takes_type = isinstance(value, Sequence) and isinstance(other, torch.Tensor)
    return torch.as_tensor(value, dtype=other.dtype if takes_type else None, device="cpu").detach()
