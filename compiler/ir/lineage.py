"""Which dumps of a compilation descend from one another."""

from collections.abc import Sequence

from npubolt.models.result import Pass


def lineage(passes: Sequence[Pass]) -> list[Pass]:
    """The passes whose dumps led to the result: not those of attempts that the compiler gave up, nor our back end's."""
    last = [each for each in passes if each.attempt == passes[-1].attempt]
    shared = []
    if passes and passes[-1].attempt:
        restart = next(each.index for each in passes if (each.name, each.stage) == (last[0].name, last[0].stage))
        shared = [each for each in passes if each.index < restart and not each.attempt]
    return [each for each in shared + last if each.changed and not each.failed and each.stage != "llvm"]
