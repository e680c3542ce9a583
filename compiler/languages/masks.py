"""Follows masked loads, stores and atomics through triton-adapter-opt, which drops the masks that it cannot lower."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from compiler.executable import Site
from compiler.ir import syntax
from compiler.ir.locations import Locations, Positions
from compiler.ir.parser import parse
from compiler.ir.types import MemRef

_ACCESS = re.compile(
    r"^ *(?:%\S+ = )?(tt\.load|tt\.store|tt\.atomic_rmw|memref\.load|memref\.copy) "
    r"([^:{\n]*+)(.*) loc\((#loc\d*)\)$",
    re.MULTILINE,
)
_ALIAS = re.compile(r"^(#loc\d*) = (.*)", re.MULTILINE)
_TRUE = re.compile(r"^ *(%\S+) = arith\.constant (?:true|dense<true>)", re.MULTILINE)
_MASK_OPERAND = {"tt.load": 1, "tt.store": 2, "tt.atomic_rmw": 2}


class _Access(NamedTuple):
    name: str
    operands: list[str]
    rest: str
    place: Positions

    @property
    def mask(self) -> str | None:
        return next(iter(self.operands[_MASK_OPERAND[self.name] :]), None) if self.name in _MASK_OPERAND else None

    @property
    def is_whole(self) -> bool:
        """A store that loses its mask gains a load of the whole tile. An atomic is only marked."""
        if self.name == "tt.atomic_rmw":
            return "DiscreteMask" in self.rest
        return self.name in ("tt.load", "memref.load") and not self.mask


class Masks:
    def __init__(self, ttir: str) -> None:
        accesses = list(_accesses(ttir))
        true = set(_TRUE.findall(ttir))  # what an atomic has in place of no mask
        self._masked = {each.place: each.name for each in accesses if each.place and each.mask not in {None, *true}}
        # In an unrolled loop, some copies of an access may have had no need of their mask.
        self._whole = Counter(access.place for access in accesses if access.is_whole)
        self._lost: dict[Positions, str] = {}
        self._lost_for_reading: dict[Positions, str] = {}

    def follow(self, name: str, module: str) -> None:
        """Takes the module after each pass that changed it."""
        if not self._masked:
            return
        accesses = [access for access in _accesses(module) if access.place in self._masked]
        whole = Counter(access.place for access in accesses if access.is_whole) - self._whole
        if "tt.func" in module:  # an indirect store gets its mask back
            self._lost = {place: culprit for place, culprit in self._lost.items() if place in whole}
        for place in whole:
            self._lost.setdefault(place, name)
        # An atomic whose result is used keeps its mask for writing, but first copies the whole tile.
        for access in accesses:
            copies_tile = access.name == "memref.copy" and not access.operands[0].startswith("%subview")
            if copies_tile and self._masked[access.place] == "tt.atomic_rmw":
                self._lost_for_reading.setdefault(access.place, name)

    def mark(self, sites: Sequence[Site], flat_ir: str) -> None:
        """Sets `widened_by` on the sites that access GM for what lost its mask. They were made from `flat_ir`."""
        if not self._lost and not self._lost_for_reading:
            return
        module = parse(flat_ir)
        locations = Locations(module.aliases)
        culprits = {}
        for operation in module.operation.walk():
            if any(isinstance(value.type, MemRef) and value.type.space == "gm" for value in operation.operands):
                name = syntax.symbol(operation.attributes.get("callee", operation.name))
                place = locations.positions(operation.location)
                if "sync_block" not in name:
                    for_reading = self._lost_for_reading.get(place) if "load" in name else None
                    culprits[name, operation.location] = self._lost.get(place) or for_reading
        for site in sites:
            site.widened_by = culprits.get((site.operation, site.location))


def _accesses(module: str) -> Iterator[_Access]:
    locations = Locations(dict(_ALIAS.findall(module)))
    for name, operands, rest, location in _ACCESS.findall(module):
        yield _Access(name, re.findall(r"%[\w.$#-]+", operands), rest, locations.positions(location))
