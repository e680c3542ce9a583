"""Where the checkout keeps the files that tests run."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "cases"
EXAMPLES = ROOT / "examples"
FAULTS = EXAMPLES / "faults"
