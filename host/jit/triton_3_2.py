"""The script's side of triton-ascend 3.2.0, with the reason for each change to it."""

import ast
import dataclasses
import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import triton
import triton.backends.ascend.driver
import triton.language as tl
from triton._C.libtriton import ir, passes
from triton.compiler.code_generator import CodeGenerator

from compiler.toolchains.launch_options import EFFECTIVE_LAUNCH_OPTIONS, LAUNCH_OPTIONS
from host.compilations import CompiledKernel
from host.errors import unsupported
from host.jit import cann, patches
from host.jit.driver import Argument, Driver, Utils
from host.jit.frontend import Frontend, backend_for
from host.session import Session
from host.stopwatch import Stopwatch
from npubolt.models.request import OptionValue


class _Kernel(triton.compiler.CompiledKernel):  # type: ignore[misc]
    """What a launch returns. Its "binary" is a `CompiledKernel` of ours, which our driver loads."""

    def __init__(self, src: Any, kernel: CompiledKernel, metadata: SimpleNamespace) -> None:
        self.src = src
        self.metadata = self.packed_metadata = metadata
        self.hash = metadata.hash
        self.name = metadata.name
        self.asm = dict(kernel.compiled.stages)
        self.kernel = kernel
        self.module = self.function = None


class _Utils(Utils):
    def load_binary(self, name: str, kernel: CompiledKernel, shared: int, device: int) -> tuple[Any, Any, int, int]:
        return kernel, kernel, 0, 0


def patch() -> None:
    _always_check_assertions()
    _accept_newer_names()


def patch_for_torch() -> None:
    patches.hide_launches_from_dynamo()
    import_module("triton.runtime.libentry")


def attach(session: Session) -> None:
    patches.attach(session)
    # The vendor's driver, and its NPUUtils, build C++ against CANN.
    triton.runtime.driver.default = triton.runtime.driver.active = Driver(session, _Utils, _arguments)
    triton.backends.ascend.driver.NPUUtils = partial(_Utils, session.target)
    # The vendor's runs the tools in this process, where their output could not be trusted or cached.
    triton.compile = triton.compiler.compile = triton.compiler.compiler.compile = partial(_compile, Frontend(session))
    _benchmark_once(session.stopwatch)


def _compile(frontend: Frontend, src: Any, target: Any = None, options: dict[str, Any] | None = None) -> _Kernel:
    backend = backend_for(src, target)
    parsed = backend.parse_options(options or {})
    # Hashing also makes Triton note the globals that the kernel reads, which it checks at each launch.
    digest = hashlib.sha256(f"{src.hash()}-{parsed.hash()}".encode()).hexdigest()
    kernel = frontend.compile(src, partial(_module, backend, parsed), _launch_options(parsed))
    return _Kernel(
        src, kernel, SimpleNamespace(**vars(parsed), hash=digest, target=backend.target, name=src.name, shared=1)
    )


def _module(backend: Any, options: Any, src: Any, context: Any) -> str:
    context.disable_multithreading()
    ir.load_dialects(context)
    module = src.make_ir(options, backend.get_codegen_implementation(), backend.get_module_map(), context)
    # tl.extract_slice and tl.insert_slice build IR that no parser accepts until the vendor's first pass has folded
    # their sizes. Only for such a module, which MLIR prints in generic form, does that pass run here.
    text: str = module.str()
    if '"builtin.module"' in text:
        manager = ir.pass_manager(context)
        passes.common.add_inliner(manager)
        with suppress(RuntimeError):  # if it is still invalid, the compiler says where
            manager.run(module)
            text = module.str()
    return text


def _launch_options(options: Any) -> dict[str, OptionValue]:
    """Only those that change the result, so that configs which differ in `num_warps` share a compilation."""
    chosen: dict[str, OptionValue] = {
        field.name: value
        for field in dataclasses.fields(options)
        if field.name in EFFECTIVE_LAUNCH_OPTIONS
        and isinstance(value := getattr(options, field.name), OptionValue)
        and value != field.default
    }
    if os.environ.get("TRITON_ALL_BLOCKS_PARALLEL", "").lower() in ("1", "true"):
        chosen["all_blocks_parallel"] = True
    return chosen


def _arguments(src: Any, given: Sequence[Any]) -> Iterator[Argument]:
    for (key, kind), value in zip(src.signature.items(), given, strict=True):
        name = key if isinstance(key, str) else src.fn.arg_names[key]
        if name not in src.constants:  # None, and integers that equal 1, are passed but compiled into the kernel
            yield Argument(name, kind, value)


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
    """The vendor's reads the device's profiler."""

    def do_bench_npu(fn: Callable[[], object], *args: object, **kwargs: object) -> float:
        return stopwatch.measure(fn) * 1000

    triton.testing.do_bench_npu = do_bench_npu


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
