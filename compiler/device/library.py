"""The installed operator library, retargeted once and cached."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import zstandard

from compiler.device import abi, retarget
from compiler.executable import IMPORT_PREFIX, CoreKind
from compiler.ir.syntax import split
from compiler.toolchains.toolchain import Toolchain

# These are the files that bishengir-compile names. The `.c220.bc` ones beside them have other signatures.
_FILES: dict[CoreKind, str] = {"vector": "meta_op.aiv.bc", "cube": "meta_op.aic.bc"}
# Mixed kernels print and assert through templates of their own, whose names end in `.vector` or `.cube`.
_MIXED_FILES: dict[CoreKind, str] = {"vector": "meta_op.mix.aiv.bc", "cube": "meta_op.mix.aic.bc"}
_ENTRY = "@_mlir_ciface_"
_INTRINSIC = "@hivm."
_REFERENCE = re.compile(r'@[\w.]+|%(?:struct|class|union)\.[\w.]+|%"[^"]+"')


def bitcode_path(core: CoreKind, toolchain: Toolchain | None = None, *, mixed: bool = False) -> Path:
    return (toolchain or Toolchain.installed()).folder / "lib" / (_MIXED_FILES if mixed else _FILES)[core]


def _retargeted(source: Path, cache: Path) -> dict[str, str]:
    bitcode = source.read_bytes()
    recipe = b"".join(Path(str(module.__file__)).read_bytes() for module in (abi, retarget))
    key = hashlib.sha256(bitcode + recipe + version("llvmlite").encode()).hexdigest()[:16]
    path = cache / f"operators-{source.stem}-{key}.json.zst"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cache, delete=False) as file:
            file.write(zstandard.compress(json.dumps(retarget.retarget(bitcode)).encode()))
        Path(file.name).replace(path)
    items: dict[str, str] = json.loads(zstandard.decompress(path.read_bytes()))
    return items


def _renamed(items: dict[str, str]) -> dict[str, str]:
    """The files for mixed kernels give their strings and types the same names as the main files do."""

    def rename(reference: re.Match[str]) -> str:
        name = reference[0]
        if name not in items or name.startswith((_ENTRY, _INTRINSIC)):
            return name
        return f'{name[:-1]}.mixed"' if name.endswith('"') else f"{name}.mixed"

    return {_REFERENCE.sub(rename, name): _REFERENCE.sub(rename, text) for name, text in items.items()}


class Library:
    def __init__(self, core: CoreKind, cache: Path, toolchain: Toolchain | None = None) -> None:
        mixed = _renamed(_retargeted(bitcode_path(core, toolchain, mixed=True), cache))
        self._items = mixed | _retargeted(bitcode_path(core, toolchain), cache)

    def templates(self) -> list[str]:
        """The names by which final HIVM calls the library, without their variants for mixed kernels."""
        return [name.removeprefix(_ENTRY) for name in self._items if name.startswith(_ENTRY) and "." not in name]

    def intrinsics(self) -> list[str]:
        return [name.removeprefix(_INTRINSIC) for name in self._items if name.startswith(_INTRINSIC)]

    def signature(self, template: str) -> tuple[str, list[str]] | None:
        """The template's symbol and the LLVM types of its parameters, or None if there is no such template."""
        definition = self._items.get(_ENTRY + template)
        if definition is None:
            return None
        header = definition[: definition.index("\n")]
        _, *parameters = split(header[header.index("(") + 1 : header.rindex(")")])
        return _ENTRY + template, [parameter.rsplit(" ", 1)[0] for parameter in parameters]

    def link(self, definitions: Iterable[str]) -> tuple[str, list[str]]:
        """The definitions with all that they need of the library, and the simulator's intrinsics that it calls."""
        linked = list(definitions)
        seen: set[str] = set()
        for text in linked:
            for name in dict.fromkeys(_REFERENCE.findall(text)):
                if name not in seen and name in self._items:
                    linked.append(self._items[name])
                seen.add(name)
        imports = sorted(name[1:] for name in seen if name.startswith(f"@{IMPORT_PREFIX}"))
        declarations = [f"@{name} = external constant ptr" for name in imports]
        # A type has to be defined before it is used.
        linked.sort(key=lambda text: not text.startswith("%"))
        return "\n\n".join(["\n".join(declarations), *linked]), [name.removeprefix(IMPORT_PREFIX) for name in imports]
