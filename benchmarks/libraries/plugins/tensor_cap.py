"""A pytest plugin that skips a test when it asks one of torch's factories for too large a tensor."""

import math
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import pytest
import torch
from torch.utils._device import _device_constructors

_FACTORIES = ("empty", "zeros", "ones", "full", "rand", "randn", "randint")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--most-elements", type=int, required=True)


@pytest.fixture(scope="session", autouse=True)
def capped_factories(pytestconfig: pytest.Config) -> Iterator[None]:
    _device_constructors()  # on its first call it notes the factories to which a default device applies
    with pytest.MonkeyPatch.context() as patch:
        for name in _FACTORIES:
            patch.setattr(torch, name, _capped(getattr(torch, name), pytestconfig.option.most_elements))
        yield


def _capped(factory: Callable[..., Any], most: int) -> Callable[..., Any]:
    @wraps(factory)
    def make(*args: Any, **kwargs: Any) -> Any:
        shape = next((each for each in (kwargs.get("size"), *args) if isinstance(each, tuple | list)), args)
        if math.prod(shape) > most and str(kwargs.get("device")) != "meta":
            pytest.skip("Over the cap on tensors.")
        return factory(*args, **kwargs)

    return make
