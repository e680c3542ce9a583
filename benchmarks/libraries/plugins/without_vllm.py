"""A pytest plugin that stands in for vLLM, so that vllm-ascend's kernels can be imported.

Only the few names in `_WORKING` work. Any other name is a placeholder, so a test that needs it fails.
"""

import logging
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

import torch
import triton
import triton.language.extra.libdevice
import vllm_references as references

_operators = torch.library.Library("vllm", "FRAGMENT")  # type: ignore[no-untyped-call]


class _Placeholder(type):
    """A class, so that it can be a base, an annotation or a decorator."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return _placeholder(f"{cls.__name__}.{name}")

    def __getitem__(cls, key: object) -> Any:
        return cls

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls.__module__ != __name__:  # a subclass of vllm-ascend's
            return super().__call__(*args, **kwargs)
        if any(isinstance(each, torch.Tensor) for each in (*args, *kwargs.values())):
            raise NotImplementedError(f"{cls.__name__} is only a placeholder")
        return args[0] if len(args) == 1 and callable(args[0]) else cls


def _placeholder(name: str) -> type:
    return _Placeholder(name, (), {"__module__": __name__})


def _register(op_name: str, op_func: Callable[..., Any], mutates_args: Sequence[str] = (), **ignored: object) -> None:
    _operators.define(op_name + torch.library.infer_schema(op_func, mutates_args=mutates_args or ()))  # type: ignore[no-untyped-call]
    _operators.impl(op_name, op_func, "PrivateUse1")  # type: ignore[no-untyped-call]


def _cube_cores(device: int = 0) -> int:
    return int(torch.get_device_module("npu").get_device_properties(device).cube_core_num)


_WORKING: dict[str, dict[str, object]] = {
    "vllm": {"__version__": "0.27.1"},
    "vllm.envs": {"VLLM_BATCH_INVARIANT": False},
    "vllm.logger": {"logger": logging.getLogger("vllm")},
    "vllm.triton_utils": {
        "HAS_TRITON": True,
        "triton": triton,
        "tl": triton.language,
        "tldevice": triton.language.extra.libdevice,
    },
    "vllm.utils.math_utils": {"cdiv": triton.cdiv, "next_power_of_2": triton.next_power_of_2},
    "vllm.utils.torch_utils": {"direct_register_custom_op": _register, "make_tensor_with_pad": references.padded},
    "vllm.utils.platform_utils": {"num_compute_units": _cube_cores},
    "vllm.v1.outputs": {"LogprobsTensors": SimpleNamespace},
    "vllm.v1.sample.rejection_sampler": {"GREEDY_TEMPERATURE": 0, "MAX_SPEC_LEN": 128, "PLACEHOLDER_TOKEN_ID": -1},
    "vllm.v1.sample.ops.penalties": {"apply_all_penalties": references.apply_all_penalties},
    "vllm.v1.sample.ops.topk_topp_sampler": {"apply_top_k_top_p_pytorch": references.apply_top_k_top_p},
    "vllm.model_executor.layers.mamba.gdn.base": {"GatedDeltaNetAttention": references.GatedDeltaNetAttention},
    "vllm.third_party.flash_linear_attention.ops.l2norm": {"l2norm_fwd": references.l2norm},
    "vllm.third_party.flash_linear_attention.ops.utils": {"SUPPRESS_LEVEL": 0},
    "vllm.platforms": {"current_platform": _Placeholder("current_platform", (), {"device_type": "npu"})},
    "vllm.v1.attention.backends.utils": {"PAD_SLOT_ID": -1},
    # vllm-ascend's setup.py writes this one.
    "vllm_ascend._build_info": {"__device_type__": "A2"},
}


class _Finder:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] == "vllm" or name in _WORKING
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        names.update(_WORKING.get(module.__name__, {}))
        names["__getattr__"] = lambda name: names.setdefault(name, getattr(_placeholder(module.__name__), name))


sys.meta_path.insert(0, _Finder())
