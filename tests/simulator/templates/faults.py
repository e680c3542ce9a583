"""Where the vendor's templates are themselves wrong, as their source shows.

The simulator runs them as they are, so a kernel that meets one of these fails as it would on the device. The table says
what each does to a case: which wrong values it gives, which finding, or which other bytes it writes. Any other result
fails the case, and a test fails when a fault no longer shows.
"""

from enum import Enum


class Fault(Enum):
    # Wrong results
    ATOMIC_DROPPED = "An atomic store from UB that is not in whole blocks stores nothing, and may stay atomic."
    BIT_OFFSET = "The offset of packed booleans is taken as bytes."
    BOOL_COLUMN = "Spreading packed booleans along rows reads only the first, or the first 128 again and again."
    BOOL_XOR = "The 2-D xor of booleans pads the rows of its temporary buffer to 32 bits, not 32 bytes."
    BYTES_INVERTED_TWICE = "Inverting misaligned bytes in place goes by pairs, so a row may undo the next one's first."
    DENSE_COLUMN = "A column with a row stride of 1 counts as aligned, though each row would need a block."
    DENSE_STORE = "A 2-D store of dense rows to dense rows reads them as if padded to whole blocks."
    LOAD_PADS_OVER_HEAD = "A misaligned load copies the head of each row first, then pads the row before it over that."
    ONE_ROW_STORE = "A 2-D store of one row whose elements lie apart in UB takes both sides to have no gaps."
    ONLY_SOURCE_CHECKED = "A broadcast takes its scalar path for a misaligned source, but not for a misaligned target."
    REPEAT_OVERFLOW = "The 3-D broadcast between different row strides puts over 255 rows in an 8-bit repeat count."
    ROWS_OF_ONE_BLOCK = (
        "3-D arithmetic on rows of one block ignores the sources' row strides, and overflows its fields."
    )
    SCALAR_CAST = "Scalar casts trap from float to half, skip bfloat16, and neither round nor saturate from integers."
    REDUCE_ONE_ROW = "A reduction of one element stores a value that it never set, or calls an undefined function."
    REDUCE_BY_BLOCKS = "A reduction by blocks reads its source again in the second round, not the first's results."
    RIGHT_TIES = "The `right` forms of argmax and argmin along the last axis give the leftmost of equal extremes."
    REVERSE_SCAN = "A reversed 3-D scan mixes up the row strides of source and target."
    FILL_L1 = "Filling L1 packs a byte into only 16 bits of the 32, and narrows a float to a half."
    FRACTALS_TO_ROWS = "The copy from L1 for printing skips bytes, and stages each matrix over the start of the first."
    NIBBLE_DEPTH = "The int4 product counts k in bytes for A and in elements for B, so loads only half of B."
    NIBBLE_TRANSPOSED = "The int4 product with a transposed B never loads B."
    FIXPIPE_FRACTALS = "The 2-D fixpipe passes a burst count and length where the instruction takes n and m."
    NULL_SCALES = "The int8 matmul without scales loads them anyway, through a null pointer."
    # Right results, but other memory changes
    ARGMAX_ROOM = "Argmax and argmin get less temporary room than they write, such as one block for all repeats."
    BYTE_FILL = "Spreading one byte fills as many 16-bit words as there are bytes."
    BOOL_FILL = "Spreading booleans along padded rows fills as many 16-bit words as there are bits."
    EXTRA_BLOCK = "The copy from L1 for printing moves one block too many after rows of whole blocks."
    FILLS_GAPS = "A broadcast fills the gaps between rows too."
    ODD_BYTES = "A reduction of an odd number of bytes writes its identity after each row of the source."
    REDUCE_ROOM = "A reduction writes more than the temporary room that the compiler gives it."
    STAGES_IN_TARGET = "The target serves as temporary room, which may be larger than it."
    WHOLE_SQUARES = "A transpose writes whole squares, though the compiler has not rounded the target up to them."


OVERRUNS = set(list(Fault)[list(Fault).index(Fault.ARGMAX_ROOM) :])
"""Those that leave the results right."""
