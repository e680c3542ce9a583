"""What goes into and comes out of one launch, on any executor. These never leave the process."""

from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from npubolt.models.result import Finding

_Traces = TypeVar("_Traces", covariant=True)

OUTPUT_LIMIT = 1 << 20
"""What a launch prints beyond this many bytes is dropped."""


@dataclass(frozen=True)
class Tensor:
    """A tensor in the caller's memory, which a kernel works on in place."""

    name: str
    address: int
    """Of its first element."""
    storage_address: int
    storage_bytes: int
    """The kernel may touch all of the storage, as a view's kernel can on the device."""
    element_bytes: int
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] | None = None
    """In elements, or None for row-major. Only reports use them."""
    dtype: str | None = None
    """NumPy's name. Only reports use it; without it they take the kernel's type, whose integers have no sign."""
    owner: object = field(default=None, compare=False, repr=False)
    """Keeps the memory alive."""

    @classmethod
    def of(cls, name: str, array: Any) -> "Tensor":
        """For a contiguous NumPy array."""
        if not array.flags.c_contiguous:
            raise ValueError(f"{name} is not contiguous")
        address = array.ctypes.data
        return cls(name, address, address, array.nbytes, array.itemsize, array.shape, None, array.dtype.name, array)


Value = Tensor | int | float | bool
Grid = tuple[int, int, int]


@dataclass(frozen=True)
class Outcome(Generic[_Traces]):
    findings: list[Finding] = field(default_factory=list)
    """Those that belong to no line of the kernel, such as `grid-limit`, have no file: the caller knows the launch's."""
    stopped: bool = False
    """Whether a fault ended the launch early."""
    output: str = ""
    """What the kernel printed."""
    written: frozenset[int] = frozenset()
    """The positions of the arguments that the kernel wrote to."""
    seconds: float = 0
    """How long this machine took."""
    traces: _Traces | None = None
    """What a time can be estimated from, if the launch was profiled and ran to its end."""
    measured_us: float | None = None
    """How long a device took."""


def printed(output: bytes) -> str:
    """A kernel's output as text, cut at the limit."""
    text = output[:OUTPUT_LIMIT].decode(errors="replace").replace("\0", "")
    if len(output) > OUTPUT_LIMIT:
        text += f"\n[The launch printed more than {OUTPUT_LIMIT} bytes; the rest is dropped.]\n"
    return text
