"""The table of templates, and how its entries draw random cases."""

import re
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from tests.simulator.templates.bench import (
    BFLOAT,
    BOOL,
    FLOAT,
    HALF,
    Bench,
    DoesNotFit,
    bits,
    is_float,
    mismatch,
    per_block,
    round_up,
)
from tests.simulator.templates.faults import OVERRUNS
from tests.simulator.templates.harness import library

# How the operands of a case lie in UB.
ALIGNED = "aligned"  # rows are padded to whole blocks
PADDED = "padded"  # and then by more blocks, some past what a stride field holds; the offset is whole blocks
SHIFTED = "shifted"  # all operands start equally far into a block
SKEWED = "skewed"  # each starts anywhere
DENSE = "dense"  # rows are not padded
STRIDED = "strided"  # the elements of a row lie apart
IN_BLOCKS = (ALIGNED, PADDED)
ANYWHERE = (*IN_BLOCKS, SHIFTED, SKEWED, DENSE, STRIDED)
CONTIGUOUS = (*IN_BLOCKS, SHIFTED, SKEWED, DENSE)

_TYPE = r"(?:u?int\d+_t|half|float|bfloat16_t|bool)"
_TYPES = {"half": HALF, "float": FLOAT, "bfloat16_t": BFLOAT, "bool": BOOL}
_ROWS = [1, 2, 3, 5, 7, 8, 9, 16, 17, 33, 64, 254, 255, 256, 257, 300]
_MOST_BYTES = 100_000


class NotSupported(Exception):
    """The template asserts, in the vendor's debug build, that it gets no such layout."""


@dataclass(frozen=True)
class Family:
    """`draw(trial, *groups)` sets up one case for a template whose name matches the pattern."""

    draw: Callable
    pattern: re.Pattern
    core: str
    layouts: tuple
    cases: int

    def templates(self):
        return [name for name in library(self.core).templates() if self.pattern.fullmatch(name)]


TABLE = []


def covers(pattern, layouts=IN_BLOCKS, core="vector", cases=8):
    """In the pattern, {T} is a type and {N} a rank. Each template gets `cases` aligned ones, and fewer of the rest."""

    def enter(draw):
        expression = pattern.replace("{T}", f"({_TYPE})").replace("{N}", r"(\d)")
        TABLE.append(Family(draw, re.compile(expression), core, layouts, cases))
        return draw

    return enter


def _parsed(group):
    if group and re.fullmatch(_TYPE, group):
        return _TYPES[group] if group in _TYPES else np.dtype(group.removesuffix("_t"))
    return int(group) if group and group.isdigit() else group


def spelled(dtype):
    """As templates' names have it."""
    return next((name for name, each in _TYPES.items() if each == dtype), f"{dtype}_t")


class Trial(Bench):
    def __init__(self, core, template, layout=ALIGNED, seed=()):
        super().__init__(core)
        self.template, self.layout = template, layout
        self.random = np.random.default_rng([zlib.crc32(f"{template} {layout}".encode()), *seed])
        self._effects, self._overruns, self._failure, self._misprint = [], [], None, None
        self.prints, self.fails_with = "", None
        self._shift = self.between(1, 31)
        self._expectations = []

    def between(self, low, high):
        return int(self.random.integers(low, high + 1))

    def pick(self, *choices):
        return choices[self.between(0, len(choices) - 1)]

    def length(self, dtype, *, long=False):
        """Around the limits of a block, a repeat and, if `long`, 255 repeats."""
        block = per_block(dtype)
        repeat = 8 * block
        sizes = [1, 2, 3, block // 2, block, block, 2 * block, repeat, repeat, 2 * repeat, 4 * repeat]
        sizes += [self.between(1, repeat), self.between(1, repeat), self.between(1, 20 * repeat)]
        sizes += [self.between(1, 128) * repeat, 255 * repeat, 256 * repeat, 257 * repeat] * long
        return max(1, self.pick(*sizes) + self.pick(-1, 0, 0, 1))

    def shape(self, rank, dtype):
        while True:
            shape = (*(self.pick(*_ROWS) for _ in range(rank - 1)), self.length(dtype, long=rank == 1))
            if np.prod(shape[:-1]) * round_up(shape[-1], per_block(dtype)) * bits(dtype) <= 8 * _MOST_BYTES:
                return shape

    def values(self, dtype, shape):
        """Of the type's whole range for integers, and of moderate size for floats."""
        if dtype == BOOL:
            return self.random.integers(0, 2, shape, bool)
        if is_float(dtype):
            return (self.random.standard_normal(shape, np.float32) * 4).astype(dtype)
        return self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    def scalar(self, dtype):
        return self.values(dtype, (1,))[0]

    def place(self, dtype, shape, layout=None, elements=0, space="UB"):
        layout, block = layout or self.layout, per_block(dtype)
        strides = [self.pick(2, block) if layout == STRIDED else 1]
        for size in shape[:0:-1]:
            stride = size * strides[0] if layout == DENSE else round_up(size * strides[0], block)
            if layout == PADDED:
                stride += block * self.pick(0, 1, 1, 2, 3, 260)
            strides.insert(0, stride)
        offsets = {PADDED: block * self.between(0, 3), SHIFTED: self._shift % block or 1, SKEWED: self.between(0, 40)}
        offset = offsets.get(layout, 0)
        return self.allocate(dtype, shape, strides, offset=offset, space=space, elements=offset + elements)

    def source(self, values, layout=None, elements=0):
        return self.fill(self.place(values.dtype, values.shape, layout, elements), values)

    def target(self, expected, layout=None, *, ulps=0):
        return self.expect(self.place(expected.dtype, expected.shape, layout), expected, ulps=ulps)

    def expect(self, memref, expected, extent="rows", *, ulps=0):
        self._expectations.append((memref, expected, ulps))
        return self.may_write(memref, extent)

    def invoke(self, *operands):
        self.call(self.template, *operands)

    def instead(self, fault, effect):
        """A vendor's fault replaces the right results with what `effect(image)` makes of memory as it was before."""
        self._effects.append((fault, effect))

    def gives(self, fault, memref, values):
        self.instead(fault, lambda image: image.__setitem__(memref, values))

    def reads(self, fault, target, source, convert=np.asarray):
        """The target gets what lay at `source`."""
        self.instead(fault, lambda image: image.__setitem__(target, convert(image[source])))

    def writes_nothing(self, fault):
        self.instead(fault, lambda image: None)

    def gives_garbage(self, fault, memref):
        """The template stores a variable that it never set, so only these elements may hold anything."""
        self.instead(fault, lambda image: image.__setitem__(memref, self.read(memref)))

    def misprints(self, fault, text):
        """`text(image)` is what it prints."""
        self._misprint = fault, text

    def fails(self, fault, pattern):
        """The first finding matches the pattern. The device would stop there, so nothing else is checked."""
        self._failure = fault, pattern

    def misaligns(self, fault, memref):
        byte = memref.address + memref.offset * bits(memref.dtype) // 8
        self.fails(fault, rf"UB at byte {byte} with \S+, which needs a multiple of 32")

    def overruns(self, fault, memref, values=None):
        """It also writes these elements: with `values`, or if there are none, with intermediate results."""
        self._overruns.append((fault, memref, values))

    def supports(self, layouts, when=True):
        if when and self.layout not in layouts:
            raise NotSupported

    def check(self, variant=None):
        """Raises unless all is as expected, with the vendor's faults. Returns those that made a difference."""
        outcome = self.run(variant)
        message = outcome.findings[0].message if outcome.findings else None
        if self._failure:
            fault, pattern = self._failure
            assert re.search(pattern, message or ""), f"{fault.name} should give {pattern!r}, not {message!r}"
            return {fault}
        assert message == self.fails_with, message
        image = self.before.copy() if self._effects or self._overruns else self.before
        return self._check_output(outcome.output) | self._check_results(image) | self._check_bounds(image)

    def _check_output(self, output):
        expected = self._misprint[1](self.before) if self._misprint else self.prints
        assert expected in (None, output), f"printed {output!r}, not {expected!r}"
        return {self._misprint[0]} if expected != self.prints else set()

    def _check_results(self, image):
        for _, effect in self._effects:
            effect(image)
        faults, shown = {fault for fault, _ in self._effects}, set()
        for memref, right, ulps in self._expectations:
            difference = mismatch(self.read(memref), image[memref] if faults else right, ulps)
            assert not difference, " ".join([*(fault.name for fault in faults), difference])
            if faults and mismatch(self.read(memref), right, ulps):
                shown = faults
        return shown

    def _check_bounds(self, image):
        overran = self._overruns and self.stray_bytes(image)
        for _, memref, values in self._overruns:
            image[memref] = self.read(memref) if values is None else values
        strays = self.stray_bytes(image)
        assert not strays, " ".join([*(each[0].name for each in self._effects + self._overruns), strays])
        return {fault for fault, _, _ in self._overruns if overran}


@np.errstate(all="ignore")
def draw(family, template, layout, number):
    groups = [_parsed(group) for group in family.pattern.fullmatch(template).groups()]
    for attempt in range(1000):
        trial = Trial(family.core, template, layout, (number, attempt))
        try:
            family.draw(trial, *groups)
        except DoesNotFit:
            continue
        return trial
    raise DoesNotFit(template)


@dataclass
class Tally:
    passed: int = 0
    """How many cases gave the right results."""
    failures: list = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    """How many cases each of the vendor's faults changed."""


@cache
@np.errstate(all="ignore")
def examine(family, template):
    tally = Tally()
    for layout in family.layouts:
        for number in range(family.cases if layout == family.layouts[0] else -(-family.cases // 3)):
            try:
                trial = draw(family, template, layout, number)
                faults = trial.check()
            except NotSupported:
                break
            except AssertionError as error:
                tally.failures.append(f"{layout} {number} {trial.calls[-1]}: {error}")
            else:
                tally.passed += faults <= OVERRUNS
                tally.faults.update(faults)
    return tally
