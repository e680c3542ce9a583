"""How texts, passes and compilations differ."""

from npubolt.models.result import Model, Pass, PassDump


class Change(Model):
    """Lines that were replaced. Lines count from 0, and each range leaves out its end."""

    before_start: int
    before_end: int
    after_start: int
    after_end: int


class Diff(Model):
    before: PassDump
    after: PassDump
    changes: list[Change]
    """In order. The lines between them are equal, but for value names if those were masked."""


class Occurrences(Model):
    index: int
    """A pass that changed how often the text occurs."""
    count: int
    """How often it occurs after that pass."""


class PassPair(Model):
    """The same step of two compilations. A side that did not run it has None."""

    before: Pass | None
    after: Pass | None
    before_index: int
    """The latest pass of that side, whose IR is compared."""
    after_index: int
    equal: bool


class Divergence(Model):
    pairs: list[PassPair]
    """The steps that changed the IR of either side."""
    first: int | None
    """The first of `pairs` after which the IR differs. None if it never does."""
    same_inputs: bool
    """Whether the input IR and the tools' command lines were equal, so that a difference is the compiler's own."""
