"""Imports a Python file, and launches one of its kernels on described arguments."""

import __future__

import ast
import inspect
import sys
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.compiler import make_backend
from triton.runtime import Autotuner, Heuristics, KernelInterface, driver
from triton.runtime.jit import get_jit_fn_file_line

from host.compilations import Intercepted
from host.described import outputs, tensors
from host.described.files import offer
from host.described.grid import grid_of
from host.described.sizes import with_whole_sizes
from host.errors import BadLaunchError
from host.script import new_module
from host.session import Session
from npubolt.models.request import Argument, LaunchDescription, TensorArgument
from npubolt.models.result import SourceLine

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def run_described(session: Session, path: Path, launch: LaunchDescription) -> None:
    try:
        if not path.is_file():
            raise BadLaunchError("With `launch`, the entry must be the file that has the kernel, not a folder.")
        kernel = _find_kernel(_import(session, path), launch.kernel, session.folder.name(path))
    except BaseException as error:
        session.report_uncaught(error)
        return
    source, line = get_jit_fn_file_line(_layers(kernel)[-1])
    file = session.folder.name(source)
    with session.reporter.falling_back_on(SourceLine(file=file, line=line) if file else None):
        try:
            _launch(session, kernel, launch)
        except BaseException as error:
            session.report_uncaught(error)


def _import(session: Session, path: Path) -> dict[str, Any]:
    """The file's globals. If it launches a kernel by itself, only its definitions count from there on."""
    tree = ast.parse(path.read_bytes(), path)
    flags = compile(tree, path, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
    namespace = vars(new_module(f"{path.stem}_" if path.stem in sys.modules else path.stem, path))
    launched = False
    for statement in tree.body:
        is_definition = isinstance(statement, _DEFINITIONS)
        if launched and not is_definition and not isinstance(statement, ast.Assign | ast.AnnAssign):
            continue
        try:
            with session.compilations.intercepting():
                exec(compile(ast.Module([statement], []), path, "exec", flags, dont_inherit=True), namespace)
        except Intercepted:
            if not launched:
                print(f"{path.name}:{statement.lineno}: skipped the file's own launches, since `launch` describes one.")
            launched = True
        except Exception:
            # An assignment may be a constant that a later kernel needs, or may need the launch that was skipped.
            if is_definition or not launched:
                raise
    return namespace


def _layers(kernel: Any) -> list[Any]:
    """The decorators around a kernel, from the outside in, and last its JITFunction."""
    return [kernel] if isinstance(kernel, triton.JITFunction) else [kernel, *_layers(kernel.fn)]


def _find_kernel(namespace: dict[str, Any], name: str | None, file: str | None) -> Any:
    kernels = {key: value for key, value in namespace.items() if isinstance(value, KernelInterface)}
    if not kernels:
        raise BadLaunchError(f"{file} has no @triton.jit function at its top level.")
    if name is not None:
        if name not in kernels:
            raise BadLaunchError(f"{file} has no kernel called {name!r}. {offer(name, kernels)}")
        return kernels[name]
    # Helpers that other kernels call are no candidates.
    called = {used for kernel in kernels.values() for used in _layers(kernel)[-1].fn.__code__.co_names}
    candidates = [key for key in kernels if key not in called] or list(kernels)
    if len(candidates) > 1:
        raise BadLaunchError(f"{file} has several kernels: {', '.join(candidates)}. Name one as `kernel`.")
    return kernels[candidates[0]]


def _launch(session: Session, kernel: Any, launch: LaunchDescription) -> None:
    function = _layers(kernel)[-1]
    grid = grid_of(launch.grid or [1])
    given = _by_name(function, launch.args)
    _check_names(function, given, _supplied_by_decorators(kernel, given))
    values = {name: _value(session, function, name, argument) for name, argument in given.items()}
    values = with_whole_sizes(session.compilations, kernel[grid], values)
    with outputs.watch(session, [value for value in values.values() if isinstance(value, tensors.DescribedTensor)]):
        kernel[grid](**values)


def _by_name(function: Any, arguments: dict[str, Argument] | list[Argument]) -> dict[str, Argument]:
    if isinstance(arguments, dict):
        return arguments
    names = function.arg_names
    if len(arguments) > len(names):
        raise BadLaunchError(f"{function.__name__} takes ({', '.join(names)}), but `args` lists {len(arguments)}.")
    return dict(zip(names, arguments, strict=False))


def _supplied_by_decorators(kernel: Any, given: dict[str, Argument]) -> set[str]:
    """The grid is fixed, so there is nothing to tune: an autotuner keeps its first config, less what was given."""
    supplied: set[str] = set()
    for layer in _layers(kernel):
        if isinstance(layer, Autotuner):
            first = layer.configs[0]
            kept = {name: value for name, value in first.all_kwargs().items() if name not in given}
            first.all_kwargs = kept.copy
            layer.configs = [first]
            supplied |= kept.keys()
        elif isinstance(layer, Heuristics):
            supplied |= layer.values.keys()
    return supplied


def _check_names(function: Any, given: dict[str, Argument], supplied: set[str]) -> None:
    options = vars(make_backend(driver.active.get_current_target()).parse_options({}))
    for name in given:
        if name not in function.arg_names and name not in options:
            raise BadLaunchError(f"{function.__name__} has no argument {name!r}. {offer(name, function.arg_names)}")
    required = [p.name for p in function.params if p.default is inspect.Parameter.empty]
    if missing := [name for name in required if name not in given and name not in supplied]:
        raise BadLaunchError(f"`args` lacks {', '.join(missing)}, which {function.__name__} needs.")


def _value(session: Session, function: Any, name: str, argument: Argument) -> object:
    parameter = next((parameter for parameter in function.params if parameter.name == name), None)
    is_constant = parameter is None or parameter.is_constexpr
    match argument:
        case TensorArgument() if is_constant:
            raise BadLaunchError(f"{name} is a compile-time constant, so it cannot be a tensor.")
        case TensorArgument():
            return tensors.described(name, argument, session.folder, seed=function.arg_names.index(name))
        case str() if not is_constant:
            raise BadLaunchError(
                f'{name} is not a tl.constexpr, so it cannot be the text "{argument}". Give a number, or a tensor '
                'such as {"file": "x.npy"}.'
            )
        case str() if argument.startswith("tl.") and isinstance(dtype := getattr(tl, argument[3:], None), tl.dtype):
            return dtype
    return argument
