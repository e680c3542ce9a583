"""Reads a user's MLIR as far as is needed to choose its tools and flags."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from compiler.errors import refusal
from compiler.executable import Ordering
from compiler.ir import syntax
from compiler.ir.syntax import STRING
from npubolt.models.result import Stage
from npubolt.wording import nearest

_COMMENT_OR_STRING = re.compile(rf"//[^\n]*|{STRING}")
_LOCATION_TOKEN = re.compile(rf"//[^\n]*|{STRING}|(?P<attribute>=\s*loc\()|(?P<open>(?<![\w.$%#!@^-])loc\s*\()|[()]")
_FUNCTION = re.compile(
    rf"^ *(?:func|tt)\.func (?:(?P<visibility>\w+) )?(?P<symbol>@(?:{STRING}|[\w.$-]+))\(.* \{{$", re.MULTILINE
)
_TRITON_ATTRIBUTE = re.compile(r"\b(?:global_kernel|WorkspaceArgIdx) = ")
# Operations only: final HIVM keeps attributes such as hfusion.fusion_kind.
_STRUCTURED = re.compile(r"(?<![#\w.{])(?<!, )(?:linalg|hfusion)\.\w")
_UNLOWERED = re.compile(r"\bhivm\.hir\.(?:v\w+|load|store|copy|debug|nd2nz|fixpipe|\w*mmad\w*|\w*matmul)\b|\btensor<")
_LOWERED = re.compile(r"\bhacc\.always_inline\b|\bhivm\.storage_aligned\b")
_PIPE_FLAG = re.compile(r"\bhivm\.hir\.(?:set|wait)_flag\b")
_CORE_FLAG = re.compile(r"\bhivm\.hir\.sync_block(?:_set|_wait)?\b")
MIX_MODE = ', mix_mode = "[^"]*"'
"""A pattern for Python and sed alike."""


class Level(Enum):
    TRITON_LINALG = auto()
    """What triton-adapter-opt makes of TTIR."""
    TORCH = auto()
    GRAPH = auto()
    """linalg or HFusion, which the compiler fuses and tiles."""
    HIVM = auto()
    FINAL = auto()

    @property
    def stage(self) -> Stage:
        return "final" if self is Level.FINAL else "hivm" if self is Level.HIVM else "linalg"


@dataclass(frozen=True)
class Function:
    name: str
    public: bool
    header: re.Match[str]

    @property
    def is_entry(self) -> bool:
        code = syntax.blank_strings(self.header[0])
        return bool(re.search(r"\bhacc\.entry\b", code) or _TRITON_ATTRIBUTE.search(code))


def is_ttir(text: str) -> bool:
    """For text as a user wrote it, since this decides which tool can parse it."""
    code = _COMMENT_OR_STRING.sub(lambda match: match[0] if match[0] == '"tt.func"' else "", text)
    return bool(re.search(r'(?<![\w.%@#!])tt\.func\s|"tt\.func"\s*\(', code))


def is_torch(text: str) -> bool:
    return bool(re.search(r"[ !]torch\.\w", _COMMENT_OR_STRING.sub("", text)))


def is_tritons(module: str) -> bool:
    """Whether a module past TTIR began as a Triton kernel."""
    return bool(_TRITON_ATTRIBUTE.search(syntax.blank_strings(module)))


def without_locations(text: str) -> str:
    """Drops the locations that a user's text came with, and keeps its lines, so that each operation is where it is."""
    if "loc" not in text:
        return text
    kept = []
    resume = start = depth = 0
    for token in _LOCATION_TOKEN.finditer(text):
        if not depth and token["open"]:
            start, depth = token.start(), 1
        elif depth:
            depth += token[0].endswith("(") and not token[0].startswith("//")
            depth -= token[0] == ")"
            if not depth:
                kept += [text[resume:start], "\n" * text.count("\n", start, token.end())]
                resume = token.end()
    return "".join([*kept, text[resume:]])


def level(module: str) -> Level:
    """For a module as bishengir-opt prints it, which leaves no comments and no generic form."""
    if is_torch(module):
        return Level.TORCH
    code = re.sub(STRING, lambda match: match[0] if match[0].startswith('"hivm_regbase') else '""', module)
    if "hivm_regbaseintrins." in code:
        return Level.FINAL
    structured = _STRUCTURED.search(code)
    if not structured and not _UNLOWERED.search(code) and _LOWERED.search(code) and "memref.alloc(" not in code:
        return Level.FINAL
    # The pass that consumes Triton's program ids leaves this attribute, and cannot run twice.
    if _TRITON_ATTRIBUTE.search(code) and "func_dyn_memref_args" not in code:
        return Level.TRITON_LINALG
    return Level.GRAPH if structured or ("tensor<" in code and "hivm.hir." not in code) else Level.HIVM


def uses_cube(module: str) -> bool:
    return bool(re.search(r"\b(?:linalg|hfusion|torch\.aten)\.(?:\w*matmul\w*|b?mm|addmm|linear)\b", module))


def left_to_compiler(module: str, level: Level) -> list[Ordering]:
    """HIVM may place its own buffers, and Triton orders its accesses to GM with barriers of its own."""
    if level is Level.HIVM:
        return []
    code = syntax.blank_strings(module)
    orderings: list[Ordering] = [] if _CORE_FLAG.search(code) else ["cores"]
    if not _PIPE_FLAG.search(code):
        orderings += ["on-chip"] if level is Level.TRITON_LINALG else ["on-chip", "global"]
    return orderings


def without_mix_mode(module: str) -> str:
    """Triton's back end takes this attribute for itself before it calls the compiler."""
    return re.sub(MIX_MODE, "", module)


def defined_functions(module: str) -> list[Function]:
    return [
        Function(syntax.symbol(header["symbol"]), header["visibility"] in (None, "public"), header)
        for header in _FUNCTION.finditer(module)
    ]


def kernel(module: str, name: str | None, file: str | None) -> Function:
    """The function to compile: the one named, else the first entry, else the only public one."""
    functions = defined_functions(module)
    if not functions:
        raise refusal("There is no function with a body to compile. Add a func.func or a tt.func.", file)
    names = [function.name for function in functions]
    listed = ", ".join(names[:20])
    if name is not None:
        # The compiler splits a mixed kernel in two, and names the halves after it.
        for function in functions:
            if function.name in (name, f"{name}_mix_aic"):
                return function
        raise refusal(f"There is no function {name!r}.{nearest(name, names) or f' There are: {listed}.'}", file)
    if entries := [function for function in functions if function.is_entry]:
        return entries[0]
    candidates = [function for function in functions if function.public] or functions
    if len(candidates) > 1:
        message = f"Which of {listed} is the kernel? Give it the attribute hacc.entry, or name it as `launch.kernel`."
        raise refusal(message, file)
    return candidates[0]


def with_entry(module: str, function: Function) -> str:
    """Adds the attributes that make a function a kernel, where it lacks them."""
    header = function.header
    line = header[0].replace("func.func private @", "func.func @", 1)  # or it would be removed as unused
    attributes = {}
    # A result's attributes are inside brackets, so only the function's own can end the line like this.
    if line.endswith("} {") and (start := syntax.blank_strings(line).rfind(" attributes {")) >= 0:
        attributes = syntax.dictionary(line[start + len(" attributes {") : -len("} {")])
        line = line[:start]
    else:
        line = line.removesuffix(" {")
    attributes = {"hacc.entry": "", "hacc.function_kind": "#hacc.function_kind<DEVICE>"} | attributes
    body = ", ".join(f"{name} = {value}" if value else name for name, value in sorted(attributes.items()))
    return f"{module[: header.start()]}{line} attributes {{{body}}} {{{module[header.end() :]}"
