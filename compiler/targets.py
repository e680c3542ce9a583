"""The chips that the vendor's compilers know.

The figures are those of the `dlti.target_system_spec` attribute that ascendnpu-ir 1.2.0 puts on a module.
"""

from npubolt.memory import SpaceName
from npubolt.models.capabilities import Target

_KIB = 1024


def _family(cube_cores: dict[int, str], *, runnable: bool, vectors: int, ub: int, l1: int, l0c: int) -> list[Target]:
    """`cube_cores` lists names by their number of cube cores; `vectors` is for each cube core; sizes are in KiB."""
    return [
        Target(
            name=f"Ascend{name}",
            runnable=runnable,
            cube_cores=cores,
            vector_cores=cores * vectors,
            ub_bytes=ub * _KIB,
            l1_bytes=l1 * _KIB,
            l0a_bytes=64 * _KIB,
            l0b_bytes=64 * _KIB,
            l0c_bytes=l0c * _KIB,
        )
        for cores, names in cube_cores.items()
        for name in names.split()
    ]


_A2_A3 = {
    20: "910B3 910B4 910B4-1 910_9362 910_9372",
    24: "910B1 910B2 910B2C 910_9381 910_9382 910_9391 910_9392",
}
_A5 = {
    4: "910_950z 950PR_950z",
    8: "950DT_950x 950DT_950y",
    28: """910_9579 910_957b 910_957d 950PR_9579 950PR_957a 950PR_957b 950PR_957c 950PR_957d
           950DT_9571 950DT_9572 950DT_9573 950DT_9574 950DT_9575 950DT_9576 950DT_9577 950DT_9578""",
    32: """910_9581 910_9589 910_958a 910_958b 950PR_9589 950PR_958a 950PR_958b 950PR_958c 950PR_958d
           950DT_9581 950DT_9582 950DT_9583 950DT_9584 950DT_9585 950DT_9586 950DT_9587 950DT_9588""",
    36: """910_9599 950PR_9599 950PR_959a 950PR_959b
           950DT_9591 950DT_9592 950DT_9595 950DT_9596 950DT_95A1 950DT_95A2""",
}
_MEMORY_BASED = _family(_A2_A3, runnable=True, vectors=2, ub=192, l1=512, l0c=128)
_REGISTER_BASED = [
    *_family(_A5, runnable=False, vectors=2, ub=248, l1=512, l0c=256),
    *_family({1: "310B1 310B2 310B3 310B4"}, runnable=False, vectors=1, ub=256, l1=1024, l0c=128),
]

TARGETS = {target.name: target for target in sorted(_MEMORY_BASED + _REGISTER_BASED, key=lambda each: each.name)}


def capacities(target: Target) -> dict[SpaceName, int]:
    """In bytes."""
    return {
        "UB": target.ub_bytes,
        "L1": target.l1_bytes,
        "L0A": target.l0a_bytes,
        "L0B": target.l0b_bytes,
        "L0C": target.l0c_bytes,
    }


def is_register_based(target: Target) -> bool:
    """Whether the chip's vector unit works on registers. The `-a5` tools compile for those."""
    return target in _REGISTER_BASED
