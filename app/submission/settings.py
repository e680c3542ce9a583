"""Checks a job's settings against its files and against what the workers accept."""

import re
from collections.abc import Collection, Mapping
from typing import get_args

from pydantic import TypeAdapter, ValidationError

from app.problems import Invalid
from app.submission.files import normalise_path, resolve_entry
from npubolt.errors import TooLarge
from npubolt.files import TENSOR_SUFFIXES, format_size, is_mlir, is_tensor
from npubolt.models.capabilities import Capabilities, Option
from npubolt.models.request import Executor, JobSettings, LaunchDescription, OptionValue
from npubolt.models.result import FindingKind
from npubolt.wording import nearest

SETTINGS_BYTES = 1_000_000
_BOOL = TypeAdapter(bool)
_TEXT_LENGTH = 500
_LAUNCH_FILE = "launch.json"


def default_executor(settings: JobSettings, capabilities: Capabilities) -> Executor:
    """After a few passes there is nothing yet that the simulator could run."""
    if settings.passes and settings.compares:
        return "reference"
    return next((target.executor for target in capabilities.targets if target.name == settings.target), "reference")


def check_settings(given: JobSettings, files: Collection[str], capabilities: Capabilities) -> JobSettings:
    """Returns the settings as a worker expects them: entry resolved, paths normalised and options typed."""
    check_settings_size(len(given.model_dump_json(exclude_unset=True).encode()))
    settings = given.model_copy(deep=True)
    for kind in settings.ignore:
        _require_known("ignore", "kind of finding", kind, list(get_args(FindingKind)))
    for toolchain in capabilities.choices:
        if toolchain.name == settings.toolchain and settings.target in toolchain.lacks_targets:
            raise Invalid("target", f"The toolchain {toolchain.name} has no target {settings.target}. Change either.")
    settings.options = _typed_options(settings.options, capabilities)
    _check_texts(settings)
    entry = settings.entry = resolve_entry(settings, files)
    if settings.passes is not None:
        _check_passes(settings, entry)
    if settings.select and (is_mlir(entry) or settings.launch):
        raise Invalid("select", "`select` picks pytest tests, and a job with MLIR or `launch` runs none. Leave it out.")
    _check_command(settings, entry)
    if settings.shards:
        _check_shards(settings, entry)
    if settings.launch:
        _check_launch(settings.launch, files)
    elif is_mlir(entry) and _LAUNCH_FILE in files and not (settings.passes or settings.compile_only):
        advice = "Give it as `launch` (--launch), or remove it to run on generated inputs."
        raise Invalid("launch", f"{_LAUNCH_FILE} is among the files, where nothing would read it. {advice}")
    check_inquiry(settings)
    if entry == "." and not settings.name:
        settings.name = "tests"
    return settings


def check_settings_size(size: int) -> None:
    if size > SETTINGS_BYTES:
        raise TooLarge(f"The settings are past the limit of {format_size(SETTINGS_BYTES)}. Put data in files.")


def check_inquiry(settings: JobSettings) -> None:
    if settings.inquires and settings.compile_only:
        raise Invalid("compile_only", "`accuracy`, `bisect` and `record` need a run, and `compile_only` forbids one.")
    if settings.record and (not settings.traits.records or settings.passes):
        runs = "has `passes`" if settings.passes else f"has the executor {settings.executor}"
        raise Invalid("record", f"`record` keeps the simulator's instructions, and this job {runs}.")
    if settings.compares and settings.passes and not settings.traits.interprets:
        raise Invalid(
            "executor", "Only the reference interpreter can run the result of `passes`. Leave `executor` out."
        )
    if not settings.compares and (settings.tolerances or settings.only_launch is not None):
        field = "tolerances" if settings.tolerances else "only_launch"
        raise Invalid(field, f"`{field}` applies to `accuracy` and `bisect`. Set one of them, or leave it out.")


def where_listed(route: str) -> str:
    return f"`npubolt {route}` lists them all, as does GET /api/v1/{route}."


def _require_known(field: str, noun: str, name: str, known: list[str], route: str | None = None) -> None:
    if name not in known:
        listing = where_listed(route) if route else f"They are: {', '.join(known)}."
        raise Invalid(field, f"There is no {noun} {name[:100]!r}.{nearest(name, known)} {listing}")


def _typed_options(given: Mapping[str, OptionValue], capabilities: Capabilities) -> dict[str, OptionValue]:
    known = {option.name: option for option in capabilities.options}
    options: dict[str, OptionValue] = {}
    for spelling, value in given.items():
        name = spelling.strip().lstrip("-")
        _require_known("options", "option", name, list(known), "options")
        if name in options:
            raise Invalid("options", f"The option {name} is given twice.")
        options[name] = _typed(known[name], value)
    return options


def _typed(option: Option, value: OptionValue) -> OptionValue:
    match option.type:
        case "bool":
            try:
                return _BOOL.validate_python(value)
            except ValidationError:
                raise _refusal(option, "true or false", value) from None
        case "int":
            return _number(option, str(value), "a whole number")
        case "ints":
            numbers = [_number(option, text, "whole numbers with commas") for text in str(value).split(",")]
            return ",".join(map(str, numbers))
        case "choice":
            if str(value) not in (option.choices or ()):
                raise _refusal(option, "one of " + ", ".join(option.choices or ()), value)
            return str(value)


def _number(option: Option, text: str, wanted: str) -> int:
    try:
        number = int(text)
    except ValueError:
        raise _refusal(option, wanted, text) from None
    if option.minimum is not None and number < option.minimum:
        raise _refusal(option, f"at least {option.minimum}", number)
    if option.maximum is not None and number > option.maximum:
        raise _refusal(option, f"at most {option.maximum}", number)
    return number


def _refusal(option: Option, wanted: str, value: OptionValue) -> Invalid:
    return Invalid(f"options.{option.name}", f"The option {option.name} takes {wanted}, not {value!r:.100}.")


def _check_texts(settings: JobSettings) -> None:
    lines = [("name", settings.name or "")]
    lines += [("labels", text) for label in settings.labels.items() for text in label]
    for field, text in lines:
        if len(text) > _TEXT_LENGTH or "\0" in text:
            raise Invalid(field, f"Text in `{field}` may have at most {_TEXT_LENGTH} characters, and no NUL.")
    for name in settings.labels:
        if not name or "=" in name:
            raise Invalid("labels", f"{name!r} cannot be a label's name, which must not be empty or have '=' in it.")
    for name, value in settings.env.items():
        if not re.fullmatch(r"[^=\s\0]+", name) or "\0" in value:
            rule = "its name must not be empty or have a space or '=' in it, nor its value a NUL"
            raise Invalid("env", f"{name[:100]!r} cannot be an environment variable: {rule}.")


def _check_command(settings: JobSettings, entry: str) -> None:
    if any("\0" in word for word in settings.args):
        raise Invalid("args", "An argument cannot have a NUL in it.")
    if (settings.args or settings.runner) and (is_mlir(entry) or settings.launch):
        field = "args" if settings.args else "runner"
        raise Invalid(field, f"`{field}` is for pytest or a script, and a job with MLIR or `launch` runs neither.")
    if settings.select is not None and settings.runner == "python":
        raise Invalid("select", "`select` picks pytest tests, and this job runs a script. Leave it out.")


def _check_shards(settings: JobSettings, entry: str) -> None:
    if is_mlir(entry) or settings.launch or settings.runner == "python":
        raise Invalid("shards", "`shards` splits a pytest suite, and this job runs none. Leave it out.")
    if settings.inquires:
        why = "`accuracy`, `bisect` and `record` go by the order of launches, which shards do not keep."
        raise Invalid("shards", f"{why} Leave `shards` out, and select the tests to examine.")


def _check_passes(settings: JobSettings, entry: str) -> None:
    if not is_mlir(entry):
        advice = "Leave it out to see every pass of a Triton kernel, or send one of its dumps."
        raise Invalid("passes", f"`passes` runs bishengir-opt on an MLIR file, and {entry!r} is not one. {advice}")
    if not settings.passes:
        raise Invalid("passes", "`passes` is empty. Name a pass, or leave it out to run the whole pipeline.")
    if settings.launch and not settings.compares:
        advice = "Leave one out, or set `accuracy` or `bisect` to compare the results before and after the passes."
        raise Invalid("passes", f"A job with `passes` runs no kernel, so it cannot have `launch`. {advice}")


def _check_launch(launch: LaunchDescription, files: Collection[str]) -> None:
    if any(extent < 0 for extent in launch.grid or ()):
        raise Invalid("launch.grid", f"The grid {launch.grid} has a negative extent.")
    for key, tensor in launch.tensors().items():
        field = f"launch.args.{key}"
        if any(extent < 0 for extent in tensor.shape or ()):
            raise Invalid(f"{field}.shape", f"The shape {tensor.shape} of argument {key} has a negative extent.")
        tensor.file = tensor.file and _tensor_file(tensor.file, f"{field}.file", files)
        tensor.expect = tensor.expect and _tensor_file(tensor.expect, f"{field}.expect", files)


def _tensor_file(name: str, field: str, files: Collection[str]) -> str:
    path = normalise_path(name, field)
    if not is_tensor(path):
        raise Invalid(field, f"{field} names {name!r}, which is not a tensor file ({', '.join(TENSOR_SUFFIXES)}).")
    if path not in files:
        advice = nearest(path, filter(is_tensor, files)) or " Send it with the kernel."
        raise Invalid(field, f"{field} names {name!r}, which is not among the job's files.{advice}")
    return path
