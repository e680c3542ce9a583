"""The script's side of triton-ascend 3.6, with the reason for each change to it."""

import ast
import dataclasses
import hashlib
import json
from collections import namedtuple
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import triton
import triton.backends.ascend.testing
import triton.language as tl
from triton import knobs
from triton._C.libtriton import ir
from triton.backends.ascend import compiler as vendor
from triton.backends.ascend import driver as vendor_driver
from triton.backends.ascend import launcher, utils
from triton.compiler.code_generator import CodeGenerator
from triton.compiler.compiler import CompiledKernel as TritonKernel
from triton.language.extra.cann.extension import core as extension
from triton.runtime.cache import get_cache_key

from compiler.languages.triton_3_6 import SEQUENCES
from host.compilations import CompiledKernel
from host.errors import unsupported
from host.jit import batching, patches
from host.jit.driver import Argument, Driver, Utils
from host.jit.frontend import Frontend, backend_for
from host.session import Session
from host.stopwatch import Stopwatch
from host.tuning import TuningTable
from npubolt.models.request import OptionValue

# They steer the front end, GPUs or the choice among compilations, so configs that differ in them share one.
_WITHOUT_EFFECT = """debug sanitize_overflow cluster_dims num_warps num_ctas enable_warp_specialization
    enable_persistent optimize_epilogue enable_fp_fusion launch_cooperative_grid instrumentation_mode extern_libs
    block_auto_contract block_compile_context supported_fp8_dtypes deprecated_fp8_dtypes
    deprecated_fp8_dot_operand_dtypes default_dot_input_precision allowed_dot_input_precisions
    max_num_imprecise_acc_default compile_on_910_95"""


class _Kernel(TritonKernel):  # type: ignore[misc]
    """What a launch returns. It has no binary, and its function is a `CompiledKernel` of ours."""

    def __init__(self, src: Any, kernel: CompiledKernel, backend: Any, metadata: dict[str, Any]) -> None:
        self.src, self.hash, self.name = src, metadata["hash"], metadata["name"]
        self.metadata = namedtuple("KernelMetadata", sorted(metadata))(**metadata)
        self.packed_metadata = backend.pack_metadata(self.metadata)
        self.asm, self.kernel = dict(kernel.compiled.stages), b""
        self.metadata_group: dict[str, str] = {}
        self.module = self.function = kernel
        self.n_regs = self.n_spills = 0
        self._run = triton.runtime.driver.active.launcher_cls(src, self.metadata)
        self._initialization_complete = True


class _Utils(Utils):
    def get_device_core(self) -> tuple[int, int]:
        return self.get_aicore_num(), self.get_aivector_core_num()

    def get_device_limit(self) -> tuple[bool, int, int]:
        return False, *self.get_device_core()


class _Driver(Driver):
    def map_python_to_cpp_type(self, kind: str) -> Any:
        return launcher.ty_to_cpp(kind)

    def get_empty_cache_for_benchmark(self) -> Any:
        return import_module("torch").empty(0, device="npu")

    def clear_cache(self, cache: Any) -> None:
        """The estimates take no cache into account."""


def patch() -> None:
    _do_without_cann()
    _always_check_assertions()


def patch_for_torch() -> None:
    patches.hide_launches_from_dynamo()
    import_module("triton.runtime.libentry")
    import_module("triton.backends.ascend.runtime")  # as the vendor's driver does. It replaces `triton.autotune`
    # Its threads would each wait for the one compile service, and on one core it starts none.
    knobs.ascend.__dict__["autotune_parallel_compile"] = False


def attach(session: Session) -> None:
    patches.attach(session)
    type(knobs.cache).__dict__["home_dir"].default = str(Path.home())  # it read this before the job had a home
    # The vendor's driver, and its NPUUtils, build C++ against CANN.
    triton.runtime.driver._default = triton.runtime.driver._active = _Driver(session, _Utils, _arguments)
    vendor.NPUUtils = vendor_driver.NPUUtils = extension.NPUUtils = partial(_Utils, session.target)
    # This one runs the tools in this process, where their output could not be trusted or cached.
    triton.compiler.compiler._compile = partial(_compile, Frontend(session))
    batching.attach()
    _benchmark_once(session.stopwatch)
    if tuners := vars(triton.backends.ascend).get("runtime"):
        _record_autotuning(tuners.autotuner.AutoTilingTuner, session.tunings)


def _compile(frontend: Frontend, src: Any, target: Any = None, options: Any = None, _env_vars: Any = None) -> _Kernel:
    backend = backend_for(src, target)
    parsed = backend.parse_options(dict(options or {}, **src.parse_options()))
    if parsed.ir_override or parsed.enable_tla_mode:
        what = "ir_override" if parsed.ir_override else "A TLA kernel"
        raise unsupported(NotImplementedError, f"{what} cannot be compiled here.")
    variables = triton.compiler.compiler.get_cache_invalidating_env_vars() if _env_vars is None else _env_vars
    # The vendor's batching finds a kernel by this. Hashing also makes Triton note the globals that the kernel reads.
    digest = hashlib.sha256(get_cache_key(src, backend, parsed, variables).encode()).hexdigest()
    kernel = frontend.compile(src, partial(_module, backend, parsed), _launch_options(parsed))
    metadata = {**vars(parsed), **variables, **kernel.compiled.triton_metadata}
    return _Kernel(src, kernel, backend, metadata | {"hash": digest, "target": backend.target})


def _module(backend: Any, options: Any, src: Any, context: Any) -> str:
    ir.load_dialects(context)
    backend.load_dialects(context)
    codegen = backend.get_codegen_implementation(options)
    return str(src.make_ir(backend.target, options, codegen, backend.get_module_map(), context))


def _launch_options(options: Any) -> dict[str, OptionValue]:
    usual = vars(vendor.NPUOptions(arch=options.target_arch))
    settable = {field.name for field in dataclasses.fields(options) if field.init} | {"rule_mask"}
    chosen = {
        name: json.dumps(value) if name in SEQUENCES else value
        for name, value in vars(options).items()
        if name in settable.difference(_WITHOUT_EFFECT.split()) and value is not None and value != usual.get(name)
    }
    if chosen.get("num_stages") != 1:  # all that it does is turn multi-buffering off
        chosen.pop("num_stages", None)
    if options.block_batching_factor > 1:
        chosen["block_batching_layout"] = options.block_batching_layout
    return chosen


def _arguments(src: Any, given: Sequence[Any]) -> Iterator[Argument]:
    """A launcher gets constants too, and tuples and tensor descriptors whole."""

    def flattened(name: str, kind: Any, value: Any, path: tuple[int, ...]) -> Iterator[Argument]:
        if kind == "constexpr" or path in src.constants:
            return
        if isinstance(kind, tuple):
            for index, (inner, member) in enumerate(zip(kind, value, strict=True)):
                yield from flattened(f"{name}[{index}]", inner, member, (*path, index))
        elif kind.startswith("tensordesc"):
            fields = zip(launcher._descriptor_signature(kind), launcher.make_tensordesc_arg(value), strict=True)
            yield from (Argument(name, *field) for field in fields)
        else:
            yield Argument(name, kind, value)

    for (name, kind), value in zip(src.signature.items(), given, strict=True):
        yield from flattened(name, kind, value, (src.fn.arg_names.index(name),))


def _do_without_cann() -> None:
    """Its keys for caches read CANN's version, and hash all of Triton's own binaries."""
    utils.get_cann_version = lambda: None
    vendor.get_cann_version_file_hash = lambda: ""
    triton.runtime.cache.triton_key = triton.runtime.autotuner.triton_key = lambda: f"npubolt-{triton.__version__}"


def _always_check_assertions() -> None:
    """Triton drops assertions unless `debug` is set. Setting it would also add overflow checks to every kernel."""

    def check(condition: Any, message: Any, mask: Any, source: ast.AST, semantic: Any) -> None:
        condition, message, mask = map(tl.core._unwrap_if_constexpr, (condition, message, mask))
        # One that holds at compile time leaves the kernel as it is for the device.
        if semantic.builder.options.debug or isinstance(condition, tl.tensor) or not condition:
            holds = semantic.cast(semantic.to_tensor(condition), tl.int1)
            if mask is not None:
                holds = semantic.or_(holds, semantic.not_(semantic.to_tensor(mask)))
            semantic.builder.create_assert(holds.handle, message or ast.unparse(source))

    @tl.core.builtin  # type: ignore[untyped-decorator]
    def device_assert(
        cond: Any, msg: Any = "", mask: Any = None, _semantic: Any = None, _generator: Any = None
    ) -> None:
        call = _generator.cur_node
        check(cond, msg, mask, call.args[0] if call.args else call, _semantic)

    def visit_assert(self: Any, node: ast.Assert) -> None:
        check(self.visit(node.test), self.visit(node.msg), None, node.test, self.semantic)

    tl.device_assert = tl.core.device_assert = device_assert
    CodeGenerator.visit_Assert = visit_assert


def _benchmark_once(stopwatch: Stopwatch) -> None:
    """The vendor's reads the device's profiler."""

    def do_bench_npu(funcs: Any, *args: object, **kwargs: object) -> float | list[float]:
        times = [stopwatch.measure(each) for each in (funcs if isinstance(funcs, list) else [funcs])]
        return times if len(times) > 1 else times[0]

    triton.backends.ascend.do_bench_npu = triton.backends.ascend.testing.do_bench_npu = do_bench_npu


def _record_autotuning(tuner_class: Any, tunings: TuningTable) -> None:
    """The vendor's tuner runs every config once before it times any. With one at a time, each is a trial of its own."""
    bench_all: Callable[..., dict[Any, Any]] = tuner_class._batch_bench

    def one_at_a_time(self: Any, *args: Any, configs: Sequence[Any], **keywords: Any) -> dict[Any, Any]:
        failures = []

        def bench(config: Any) -> Any:
            try:
                return bench_all(self, *args, configs=[config], **keywords)[config]
            except RuntimeError as error:
                if not str(error).startswith(("No valid triton configs", "All triton configs are cached")):
                    raise
                failures.append((config, error))
                return [float("inf")] * 3

        times = {each: tunings.try_configuration(partial(bench, each), self, each, keywords) for each in configs}
        self._compile_failed_configs = [config for config, _ in failures]
        if len(failures) == len(configs):
            raise failures[-1][1]
        return {config: time for config, time in times.items() if config not in self._compile_failed_configs}

    tuner_class._batch_bench = one_at_a_time
