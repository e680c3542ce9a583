"""What each template of the operator library computes. Temporary buffers have the sizes that the compiler gives."""

from tests.simulator.templates.table import (  # noqa: F401
    broadcasts,
    casts,
    copies,
    cube,
    debugging,
    elementwise,
    permutations,
    reductions,
)
from tests.simulator.templates.trial import TABLE

__all__ = ["TABLE"]
