"""Compiles an MLIR file, and runs it on described or generated arguments."""

import re
from pathlib import Path

import numpy as np

from compiler.executable import Parameter
from host.compilations import CompiledKernel
from host.described import outputs, tensors
from host.described.grid import grid_of
from host.described.tensors import DescribedTensor
from host.errors import BadLaunchError
from host.executors.protocol import Call, Signature, Unrunnable
from host.session import Session
from npubolt.models.request import Argument, LaunchDescription, TensorArgument
from npubolt.models.result import Finding, SourceLine


def run_mlir(session: Session, path: Path) -> None:
    settings, file = session.settings, session.folder.name(path)
    # Comments in another encoding do no harm; anything else that is not text is for the compiler to refuse.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    kernel = session.compilations.compile(text, file=file, name=settings.launch.kernel if settings.launch else None)
    for finding in kernel.errors:
        session.reporter.report(finding)
    if not kernel.compiled.succeeded or settings.compile_only or (settings.passes and not settings.compares):
        return
    try:
        signature = session.executor.signature(kernel)
    except Unrunnable as refusal:
        session.reporter.report(refusal.finding)
        return
    with session.reporter.falling_back_on(SourceLine(file=file, line=_line_of(signature.name, text)) if file else None):
        try:
            _run(session, kernel, signature, settings.launch)
        except (BadLaunchError, MemoryError, RuntimeError) as error:
            session.report_uncaught(error)


def _line_of(function: str, text: str) -> int:
    definition = re.search(rf'@"?{re.escape(function)}"?\s*\(', text)
    return text.count("\n", 0, definition.start() if definition else 0) + 1


def _run(session: Session, kernel: CompiledKernel, signature: Signature, launch: LaunchDescription | None) -> None:
    parameters = dict(_named(signature.parameters))
    if launch is None and any(p.shape is None or None in p.shape for p in parameters.values()):
        message = (
            f"{signature.name} compiled, but did not run: scalars and tensors without a static shape cannot be "
            f"generated. Add `launch`, with a list of `args` for {_signature(parameters)}."
        )
        session.reporter.report(Finding(kind="unchecked", severity="advice", message=message))
        return

    launch = launch or LaunchDescription()
    given = _padded(launch, signature.name, parameters)
    values = [
        _argument(session, name, parameter, argument, seed)
        for seed, ((name, parameter), argument) in enumerate(zip(parameters.items(), given, strict=True))
    ]
    arguments = [value.tensor() if isinstance(value, DescribedTensor) else value for value in values]
    executable = kernel.compiled.executable
    grid = grid_of(launch.grid or [(executable and executable.blocks) or 1])
    with outputs.watch(session, [value for value in values if isinstance(value, DescribedTensor)]):
        session.launcher.launch(Call(kernel, grid, arguments))


def _named(parameters: list[Parameter]) -> list[tuple[str, Parameter]]:
    inputs = sum(not parameter.result for parameter in parameters)
    return [
        (f"result{position - inputs}" if parameter.result else f"arg{position}", parameter)
        for position, parameter in enumerate(parameters)
    ]


def _type(parameter: Parameter) -> str:
    if parameter.shape is None:
        return parameter.dtype
    return f"{parameter.dtype}[{', '.join('?' if extent is None else str(extent) for extent in parameter.shape)}]"


def _signature(parameters: dict[str, Parameter]) -> str:
    return f"({', '.join(f'{name}: {_type(parameter)}' for name, parameter in parameters.items())})"


def _padded(launch: LaunchDescription, kernel: str, parameters: dict[str, Parameter]) -> list[Argument]:
    """One entry for each parameter. Results may be left out, and so may the whole list."""
    given = launch.args or []
    if isinstance(given, dict):
        raise BadLaunchError(f"For MLIR, `args` is a list, in the order {_signature(parameters)}.")
    inputs = sum(not parameter.result for parameter in parameters.values())
    if given and not inputs <= len(given) <= len(parameters):
        raise BadLaunchError(f"{kernel} takes {_signature(parameters)}, but `args` lists {len(given)}.")
    return [*given, *[None] * (len(parameters) - len(given))]


def _argument(session: Session, name: str, parameter: Parameter, given: Argument, seed: int) -> DescribedTensor | float:
    if parameter.shape is None:
        return _scalar(name, parameter, given)
    static = [extent for extent in parameter.shape if extent is not None]
    is_static = len(static) == len(parameter.shape)
    if given is None and is_static and not parameter.result:
        return tensors.generated(name, static, parameter.dtype, seed)
    given = TensorArgument() if given is None else given
    if not isinstance(given, TensorArgument):
        raise BadLaunchError(f"{name} is a tensor, {_type(parameter)}, but got {given!r}.")
    if given.dtype is not None and _signless(given.dtype) != _signless(parameter.dtype):
        raise BadLaunchError(f"{name} is {_type(parameter)}, but its `dtype` is {given.dtype}.")

    shape = static if given.shape is None and is_static else given.shape
    complete = given.model_copy(update={"shape": shape, "dtype": given.dtype or parameter.dtype})
    tensor = tensors.described(name, complete, session.folder, seed)
    tensor.is_result = parameter.result
    if not _fits(tensor.shape, parameter.shape):
        raise BadLaunchError(f"{name} is {_type(parameter)}, but got the shape {list(tensor.shape)}.")
    return tensor


def _fits(shape: tuple[int, ...], declared: list[int | None]) -> bool:
    if declared == [None]:  # a pointer, which may point at any shape
        return True
    return len(shape) == len(declared) and all(
        wanted in (None, extent) for wanted, extent in zip(declared, shape, strict=True)
    )


def _signless(dtype: str) -> str:
    """MLIR's integers have no sign, and a bool in memory is a byte."""
    return "int8" if dtype == "bool" else dtype.removeprefix("u")


def _scalar(name: str, parameter: Parameter, given: Argument) -> float:
    dtype = np.dtype(parameter.dtype)
    if not isinstance(given, int | float):
        raise BadLaunchError(f"{name} is a scalar of {dtype}. Give a number for it in `args`.")
    if tensors.is_float(dtype):
        return float(given)
    bits = 1 if dtype == np.bool_ else dtype.itemsize * 8
    if not -(2 ** (bits - 1)) <= given < 2**bits or given != int(given):
        raise BadLaunchError(f"{name} is {dtype}, which cannot hold {given}.")
    return int(given)
