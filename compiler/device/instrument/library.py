"""A toolchain's operator library, instrumented once and cached."""

import hashlib
import json
import re
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import zstandard

from compiler.device.instrument import helpers
from compiler.device.instrument.library_changes import instrument
from compiler.executable import IMPORT_PREFIX, CoreKind
from compiler.ir.syntax import split
from compiler.toolchains.toolchain import Toolchain

_ENTRY = "@_mlir_ciface_"
_REFERENCE = re.compile(r'@[\w.]+|%(?:struct|class|union)\.[\w.]+|%"[^"]+"')


def _instrumented(source: Path, cache: Path) -> dict[str, str]:
    bitcode, here = source.read_bytes(), Path(__file__).parents[1]
    recipe = b"".join(
        path.read_bytes() for part in ("instrument", "llvm") for path in sorted(here.glob(f"{part}/*.py"))
    )
    key = hashlib.sha256(bitcode + recipe + version("llvmlite").encode()).hexdigest()[:16]
    path = cache / f"operators-{source.stem}-{key}.json.zst"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cache, delete=False) as file:
            file.write(zstandard.compress(json.dumps(instrument(bitcode)).encode()))
        Path(file.name).replace(path)
    items: dict[str, str] = json.loads(zstandard.decompress(path.read_bytes()))
    return items


def _renamed(items: dict[str, str], suffix: str) -> dict[str, str]:
    """Each file gives its strings, types and helpers the same names as the main one does."""

    def rename(reference: re.Match[str]) -> str:
        name = reference[0]
        if name not in items or name.startswith(_ENTRY):
            return name
        return f'{name[:-1]}.{suffix}"' if name.endswith('"') else f"{name}.{suffix}"

    return {_REFERENCE.sub(rename, name): _REFERENCE.sub(rename, text) for name, text in items.items()}


class Library:
    def __init__(self, core: CoreKind, cache: Path, toolchain: Toolchain) -> None:
        main, *others = toolchain.bitcode(core)
        self._items = dict(helpers.definitions())
        for number, path in enumerate(others):
            self._items |= _renamed(_instrumented(path, cache), f"file{number}")
        self._items |= _instrumented(main, cache)

    def templates(self) -> list[str]:
        """The names by which final HIVM calls the library, without their variants for mixed kernels."""
        return [name.removeprefix(_ENTRY) for name in self._items if name.startswith(_ENTRY) and "." not in name]

    def parameters(self, symbol: str) -> list[str] | None:
        """The LLVM types that a function takes after the core, or None if there is no such function."""
        header = self._items.get(symbol, "").partition("\n")[0]
        if not header.startswith("define "):
            return None
        _, *parameters = split(header[header.index("(", header.index(symbol)) + 1 : header.rindex(")")])
        return [parameter.rsplit(" ", 1)[0] for parameter in parameters]

    def signature(self, template: str) -> tuple[str, list[str]] | None:
        """The template's symbol and parameters, or None if there is no such template."""
        symbol = _ENTRY + template.removeprefix(_ENTRY[1:])
        return None if (parameters := self.parameters(symbol)) is None else (symbol, parameters)

    def link(self, roots: list[str], own: Mapping[str, str]) -> tuple[str, list[str]]:
        """The roots with all that they need, of `own` or else of the library, and the instructions that this calls."""
        linked = list(roots)
        seen: set[str] = set()
        for text in linked:
            for name in dict.fromkeys(_REFERENCE.findall(text)):
                if name not in seen and (item := own.get(name) or self._items.get(name)):
                    linked.append(item)
                seen.add(name)
        imports = sorted(name[1:] for name in seen if name.startswith(f"@{IMPORT_PREFIX}"))
        declarations = [f"@{name} = external constant ptr" for name in imports]
        # A type has to be defined before it is used.
        linked.sort(key=lambda text: not text.startswith("%"))
        return "\n\n".join(["\n".join(declarations), *linked]), [name.removeprefix(IMPORT_PREFIX) for name in imports]
