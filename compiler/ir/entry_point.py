"""What the vendor's compiler says, in names and attributes, of a function that is launched."""

import re
from dataclasses import dataclass

from compiler.ir import syntax
from compiler.ir.nodes import Operation
from compiler.ir.types import Type, parse_signature

_HALF = re.compile(r"_mix_ai[cv]$")
_VARIANT = re.compile(r"_(\d+)$")


@dataclass(frozen=True)
class EntryPoint:
    symbol: str
    operation: Operation

    @property
    def is_cube(self) -> bool:
        return self.operation.attributes.get("hivm.func_core_type", "").endswith("<AIC>")

    @property
    def name(self) -> str:
        """The same for both halves of a mixed kernel."""
        return _HALF.sub("", self.symbol)

    @property
    def kernel(self) -> str:
        """The name of the function that the user wrote."""
        return self.tiling_function.removesuffix("_tiling_function") if self.tiling_function else self.name

    @property
    def tiling_function(self) -> str | None:
        reference = self.operation.attributes.get("hacc.tiling_function")
        return syntax.symbol(syntax.enumerator(reference)) if reference else None

    @property
    def key(self) -> int | None:
        """Where the compiler made several kernels of one function: what the tiling function picks this one by."""
        variant = self.tiling_function and _VARIANT.search(self.name)
        return int(variant[1]) if variant else None

    @property
    def arguments(self) -> list[tuple[Type, str]]:
        """Each type, and what it is for: `input`, `output`, `workspace` and so on."""
        types, _ = parse_signature(self.operation.attributes["function_type"])
        listed = syntax.split(self.operation.attributes.get("arg_attrs", "[]")[1:-1]) or ["{}"] * len(types)
        usages = (syntax.enumerator(syntax.dictionary(each[1:-1]).get("hacc.arg_type", "<input>")) for each in listed)
        return list(zip(types, usages, strict=True))

    @property
    def results(self) -> list[Type]:
        return parse_signature(self.operation.attributes["function_type"])[1]
