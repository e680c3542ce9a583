"""Follows masked loads, stores and atomics through the passes to linalg, which drop the masks they cannot lower."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from compiler.ir.locations import Locations, Positions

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
    def __init__(self) -> None:
        self._masked: dict[Positions, str] = {}
        self._whole: Counter[Positions] = Counter()
        self._lost: dict[Positions, str] = {}
        self._lost_for_reading: dict[Positions, str] = {}

    def begin(self, ttir: str) -> None:
        """Takes the module that those passes start from."""
        accesses = list(_accesses(ttir))
        true = set(_TRUE.findall(ttir))  # what an atomic has in place of no mask
        self._masked = {each.place: each.name for each in accesses if each.place and each.mask not in {None, *true}}
        # In an unrolled loop, some copies of an access may have had no need of their mask.
        self._whole = Counter(access.place for access in accesses if access.is_whole)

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

    def culprit(self, name: str, place: Positions) -> str | None:
        """The pass that dropped the mask for which this operation of final HIVM accesses GM."""
        if "sync_block" in name:
            return None
        return self._lost.get(place) or (self._lost_for_reading.get(place) if "load" in name else None)


def _accesses(module: str) -> Iterator[_Access]:
    locations = Locations(dict(_ALIAS.findall(module)))
    for name, operands, rest, location in _ACCESS.findall(module):
        yield _Access(name, re.findall(r"%[\w.$#-]+", operands), rest, locations.positions(location))
