"""The grid of a described launch."""

from host.errors import BadLaunchError
from npubolt.models.execution import Grid


def grid_of(extents: list[int]) -> Grid:
    if min(extents) < 1:
        raise BadLaunchError(f"Each extent of `grid` must be at least 1, but it is {extents}.")
    x, y, z = [*extents, 1, 1][:3]
    return x, y, z
