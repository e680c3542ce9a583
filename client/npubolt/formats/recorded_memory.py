"""What a memory held at some time, worked out from the touches until then."""

from collections.abc import Collection, Iterable

from npubolt.formats.recording import ABSENT, Space, Touch

PAGE = 1024
Pages = dict[int, tuple[bytearray, bytearray]]
"""By number: the bytes, and their undefined bits."""
_UNKNOWN = b"\xff" * PAGE


def memory_of(space: int, core: int) -> tuple[int, int]:
    """The cores share GM, and nothing else."""
    return space, 0 if space == Space.GM else core


def replay(pages: Pages, touches: Iterable[Touch], data: bytes | bytearray, wanted: Collection[int] | None) -> None:
    """Applies touches of one memory to the wanted pages, or to all."""
    low, high = (0, 2**80) if wanted is None else (min(wanted, default=0) * PAGE, (max(wanted, default=-1) + 1) * PAGE)
    for touch in touches:
        if touch.data == ABSENT or touch.address >= high or touch.end <= low:
            continue
        for run, start in enumerate(touch.starts()):
            end, shift = start + touch.size, run * touch.size - start
            for number in range(max(start, low) // PAGE, (min(end, high) - 1) // PAGE + 1):
                if wanted is not None and number not in wanted:
                    continue
                if number not in pages:
                    pages[number] = bytearray(_UNKNOWN), bytearray(_UNKNOWN)
                first, last = max(start, number * PAGE), min(end, (number + 1) * PAGE)
                part = slice(first - number * PAGE, last - number * PAGE)
                for page, source in zip(pages[number], (touch.data, touch.undefined), strict=True):
                    is_blank = source == ABSENT
                    page[part] = (
                        bytes(last - first) if is_blank else data[source + shift + first : source + shift + last]
                    )


def pages_of(bit: int, bits: int) -> range:
    return range(bit // 8 // PAGE, (bit + bits - 1) // 8 // PAGE + 1)


def read(pages: Pages, bit: int, bits: int) -> int | None:
    """None if any of the bits is undefined, or not in the recording."""
    value = undefined = 0
    for address in reversed(range(bit // 8, (bit + bits + 7) // 8)):
        values, marks = pages.get(address // PAGE) or (_UNKNOWN, _UNKNOWN)
        value, undefined = value << 8 | values[address % PAGE], undefined << 8 | marks[address % PAGE]
    mask = (1 << bits) - 1
    return None if undefined >> bit % 8 & mask else value >> bit % 8 & mask
