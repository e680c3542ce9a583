"""The device's default generator."""

import torch
from torch import Tensor

__all__ = [
    "default_generators", "get_rng_state", "get_rng_state_all", "initial_seed", "manual_seed", "manual_seed_all",
    "seed", "seed_all", "set_rng_state", "set_rng_state_all",
]  # fmt: skip

_generator: torch.Generator = torch.ops.npubolt.default_generator()
default_generators = (_generator,)


def manual_seed(seed: int) -> None:
    _generator.manual_seed(int(seed))


def seed() -> None:
    _generator.seed()


def initial_seed() -> int:
    return _generator.initial_seed()


def get_rng_state(device: object = "npu") -> Tensor:
    return _generator.get_state()


def set_rng_state(new_state: Tensor, device: object = "npu") -> None:
    _generator.set_state(new_state)


def get_rng_state_all() -> list[Tensor]:
    return [get_rng_state()]


def set_rng_state_all(new_states: list[Tensor]) -> None:
    set_rng_state(new_states[0])


manual_seed_all, seed_all = manual_seed, seed
