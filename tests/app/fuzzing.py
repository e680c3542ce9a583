"""What the fuzz tests share. FUZZ_SEED gives them other cases, and FUZZ_SCALE that many times as many."""

import os
import random

SEED = int(os.environ.get("FUZZ_SEED", 0))
SCALE = int(os.environ.get("FUZZ_SCALE", 1))


def cases(count):
    """A source of chance for each. The output of a test that fails ends with the number of its case."""
    for number in range(count * SCALE):
        print("case", number)
        yield random.Random(f"{SEED}/{number}")


def spliced(chance, pieces, most):
    return pieces[0][:0].join(chance.choices(pieces, k=chance.randint(1, most)))
