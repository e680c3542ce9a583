"""A compilation's dumps, fetched only when the reference interpreter needs them."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from compiler.executable import Parameter
from compiler.ir.types import parse_signature
from host.protocol import CompileService, Forms
from npubolt.models.result import Pass
from reference.decoded import DecodedModule
from reference.errors import Fault, Unsupported
from reference.types import Shaped, shaped


class DecodedDump(NamedTuple):
    after: Pass
    module: DecodedModule

    def parameters(self) -> list[Parameter]:
        """What a caller passes, as `Executable.arguments` would list it."""
        entry = self.module.entries[0]
        given = [_parameter(each.type) for each in entry.parameters if each.role == "user"]
        if entry.from_triton and entry.function.name != "tt.func":
            # The grid ends the list, and so does the program's place in it until a pass takes that away.
            del given[-3 if "func_dyn_memref_args" in entry.function.attributes else -6 :]
        _, results = parse_signature(entry.function.attributes["function_type"])
        return given + [_parameter(shaped(kind), result=True) for kind in results]


class Dumps:
    """Its properties raise Fault."""

    def __init__(self, compiler: CompileService, compilation: int, kernel: str | None) -> None:
        self.kernel = kernel
        self._compiler = compiler
        self._compilation = compilation

    @cached_property
    def all(self) -> Forms:
        return self._fetch(first_only=False)

    @cached_property
    def first(self) -> DecodedDump:
        """The kernel as it was written, or as near to that as the interpreter can run."""
        forms = self._fetch(first_only=True)
        try:
            return self._runnable(forms, forms.lineage[:1])
        except Unsupported:
            return self._runnable(self.all, self.all.lineage)

    @cached_property
    def last(self) -> DecodedDump:
        return self._runnable(self.all, self.all.lineage[-1:])

    def _fetch(self, first_only: bool) -> Forms:
        forms = self._compiler.forms(self._compilation, first_only)
        if forms.failure:
            raise Fault(forms.failure.kind, forms.failure.message)
        return forms

    def _runnable(self, forms: Forms, candidates: Iterable[Pass]) -> DecodedDump:
        errors = []
        for each in candidates:
            try:
                if each.index in forms.texts:
                    return DecodedDump(each, DecodedModule(forms.texts[each.index], self.kernel))
            except Unsupported as error:
                errors.append(error)
        raise errors[0] if errors else Unsupported("a dump that the vendor's tools cannot read back")


def _parameter(kind: Shaped, result: bool = False) -> Parameter:
    if kind.pointee is not kind:
        return Parameter(dtype=kind.pointee.dtype.name, shape=[None])
    is_tensor = kind.buffer or kind.is_tensor or result
    return Parameter(dtype=kind.dtype.name, shape=list(kind.shape) if is_tensor else None, result=result)
