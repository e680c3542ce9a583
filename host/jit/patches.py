"""Every change that the host side makes to Triton, each with its reason.

tests/host/test_patches.py fails when the code that they rely on changes.
"""

import ast
import dataclasses
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import triton
import triton.backends.ascend.driver
import triton.language as tl
import triton.runtime.interpreter
from triton.compiler.code_generator import CodeGenerator

from compiler.toolchains.launch_options import LAUNCH_OPTIONS
from host.errors import unsupported
from host.jit import cann
from host.jit.driver import Driver, Utils
from host.jit.fitting import Fitting
from host.jit.frontend import compile_kernel
from host.reporter import Reporter
from host.session import Session
from host.stopwatch import Stopwatch
from host.tuning import TuningTable
from npubolt.models.result import Finding


def patch_triton() -> None:
    """The changes that need no job."""
    _always_check_assertions()
    _accept_newer_names()


def attach_triton(session: Session) -> None:
    _use_our_driver(session)
    _compile_through_the_service(session)
    _benchmark_once(session.stopwatch)
    _record_autotuning(session.tunings)
    _never_interpret(session.reporter)


def _use_our_driver(session: Session) -> None:
    """The vendor's driver, and its NPUUtils, build C++ against CANN."""
    triton.runtime.driver.default = triton.runtime.driver.active = Driver(session)
    triton.backends.ascend.driver.NPUUtils = partial(Utils, session.target)


def _compile_through_the_service(session: Session) -> None:
    """The vendor's `compile` runs the tools in this process, where their output could not be trusted or cached."""
    ours = partial(compile_kernel, session, Fitting(session))
    triton.compile = triton.compiler.compile = triton.compiler.compiler.compile = ours


def _always_check_assertions() -> None:
    """Triton drops assertions unless `debug` is set. Setting it would also add overflow checks to every kernel."""

    def check(condition: Any, message: Any, source: ast.AST, builder: Any) -> None:
        condition, message = (tl.core._constexpr_to_value(value) for value in (condition, message))
        tensor = tl.semantic.to_tensor(condition, builder)
        # One that holds at compile time leaves the kernel as it is for the device.
        if builder.options.debug or isinstance(condition, tl.tensor) or not condition:
            builder.create_assert(tl.semantic.cast(tensor, tl.int1, builder).handle, message or ast.unparse(source))

    @tl.core.builtin  # type: ignore[untyped-decorator]
    def device_assert(cond: Any, msg: Any = "", _builder: Any = None, _generator: Any = None) -> None:
        call = _generator.cur_node
        check(cond, msg, call.args[0] if call.args else call, _builder)

    def visit_assert(self: Any, node: ast.Assert) -> None:
        check(self.visit(node.test), self.visit(node.msg), node.test, self.builder)

    tl.device_assert = tl.core.device_assert = device_assert
    CodeGenerator.visit_Assert = visit_assert


def _benchmark_once(stopwatch: Stopwatch) -> None:
    """The vendor's benchmarks repeat a kernel hundreds of times, and read the device's clock or profiler."""

    def do_bench(
        fn: Callable[[], object],
        warmup: int = 25,
        rep: int = 100,
        grad_to_none: object = None,
        quantiles: Sequence[float] | None = None,
        return_mode: str = "mean",
        **ignored: object,
    ) -> float | list[float]:
        time = stopwatch.measure(fn)
        if quantiles is not None:
            return [time] * len(quantiles) if len(quantiles) > 1 else time
        return [time] if return_mode == "all" else time

    def do_bench_npu(fn: Callable[[], object], *args: object, **kwargs: object) -> float:
        return stopwatch.measure(fn) * 1000

    triton.testing.do_bench = do_bench
    triton.testing.do_bench_npu = do_bench_npu


def _record_autotuning(tunings: TuningTable) -> None:
    """The autotuner tells no one what it tried. Its subclasses replace `run`, but all go through `_bench`."""
    bench = triton.runtime.Autotuner._bench

    def recorded(self: Any, *args: Any, config: Any, **keywords: Any) -> Any:
        return tunings.try_configuration(lambda: bench(self, *args, config=config, **keywords), self, config, keywords)

    triton.runtime.Autotuner._bench = recorded


def _never_interpret(reporter: Reporter) -> None:
    """With TRITON_INTERPRET=1 left in a script, its tests would pass without meeting the compiler."""

    def compiled_function(fn: Any, **options: Any) -> Any:
        message = "TRITON_INTERPRET=1 is ignored: kernels are always compiled and simulated."
        reporter.report(Finding(kind="unsupported", severity="advice", message=message))
        return triton.JITFunction(fn, **options)

    triton.runtime.interpreter.InterpretedFunction = compiled_function


def _accept_newer_names() -> None:
    """Users write for triton-ascend 3.2.1 and 3.2.2, which are not on PyPI."""
    # Triton loads its live back end apart from triton.backends.ascend.compiler.
    backend = triton.backends.backends["ascend"].compiler.parse_options.__globals__
    options = backend["NPUOptions"]
    newer = sorted(LAUNCH_OPTIONS - {"all_blocks_parallel", *options.__dataclass_fields__})
    backend["NPUOptions"] = dataclasses.make_dataclass(
        "NPUOptions", [(name, object, None) for name in newer], bases=(options,), frozen=True
    )

    class TensorDescriptor:
        def __init__(self, *args: object, **kwargs: object) -> None:
            message = "triton-ascend 3.2.0 has no host-side TensorDescriptor. Use tl.make_tensor_descriptor."
            raise unsupported(NotImplementedError, message)

        from_tensor = classmethod(lambda cls, *args, **kwargs: cls())

    _add_module("triton.tools.tensor_descriptor", TensorDescriptor=TensorDescriptor)
    _add_module("triton.language.extra.cann", __path__=[])
    _add_module("triton.language.extra.cann.libdevice", **cann.libdevice())
    _add_module("triton.language.extra.cann.extension", **cann.extension())


def _add_module(name: str, **members: object) -> None:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members)
    parent, _, child = name.rpartition(".")
    setattr(sys.modules[parent], child, module)
