"""How much of a suite's kernels the reference interpreter runs at each level, and whether the simulator agrees.

python -m benchmarks.reference triton-ascend/ascend/examples/pytest_ut CAPTURES
"""

import argparse
import time
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.reference.capture import Capture, capture
from compiler.capture.generic import generic_forms
from compiler.ir.lineage import lineage
from compiler.targets import TARGETS
from compiler.toolchains.tools import Tools
from npubolt.models.execution import Tensor
from npubolt.models.result import Pass
from reference.accuracy import Baseline
from reference.bisection import changes
from reference.decoded import DecodedModule
from reference.errors import Fault, Unsupported
from reference.interpreter import run
from reference.launch import Launch
from tests.support.compiling import compiler

# Each level is the dump before this pass.
LEVELS = {
    "TTIR": "triton-to-linalg",
    "linalg": "hacc-append-device-spec",
    "HFusion": "convert-hfusion-to-hivm",
    "HIVM on tensors": "one-shot-bufferize",
    "HIVM on buffers": "convert-hivm-to-std",
}
EXPLAINED = tomllib.loads(Path(__file__).with_name("explained.toml").read_text())


def launches(captured: Capture) -> tuple[Launch, Launch]:
    """Before and after the simulator ran."""
    arguments = captured.arguments
    others = [Tensor("another tensor", start, start, len(data), 1) for start, data in captured.before.items()]
    before, after = (
        Launch(captured.grid, arguments, others, {start: np.frombuffer(data, np.uint8) for start, data in each.items()})
        for each in (captured.before, captured.after)
    )
    return before, after


def levels(passes: list[Pass]) -> dict[str, int]:
    kept, names = lineage(passes), [each.name for each in passes]
    ends = {level: len(names) - 1 - names[::-1].index(name) for level, name in LEVELS.items()}
    # Triton's last dump is the one that its own passes leave.
    ends["TTIR"] = next(each.index for each in passes if each.stage != "triton")
    return {level: max(each.index for each in kept if each.index < end) for level, end in ends.items()}


def examine(captured: Capture, tools: Tools, folder: Path, seconds: float) -> dict[str, str]:
    """For each level: `agrees`, `differs`, or why it did not run."""
    result, indices = captured.result, levels(captured.result.passes)
    dumps = {index: result.dumps[index] for index in indices.values()}
    forms = generic_forms(tools, TARGETS[captured.request.target], dumps, folder, 120)
    before, after = launches(captured)
    simulator_faults = {finding.kind for finding in captured.findings} & {"out-of-bounds", "assert"}
    outcomes = {}
    for level, index in indices.items():
        try:
            program, deadline = DecodedModule(forms.get(index, "")), time.monotonic() + seconds
            # The float64 run is needed only to judge a difference.
            own = run(program, before, deadline=deadline)
            same = all(np.array_equal(each.data, after.storages[at].data) for at, each in own.storages.items())
            differs = simulator_faults or (
                not same and changes(Baseline(program, before, {}, deadline + 2 * seconds), after)
            )
            outcomes[level] = "differs" if differs else "agrees"
        except Unsupported as error:
            outcomes[level] = f"lacks {error.lacks}"
        except Fault as fault:
            kind = fault.finding.kind
            outcomes[level] = "too slow" if kind == "limit" else "agrees" if kind in simulator_faults else "differs"
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a folder of pytest files")
    parser.add_argument("captures", type=Path, help="where launches are kept, so that the suite runs only once")
    parser.add_argument("--per-file", type=int, default=2, help="launches to capture from each file")
    parser.add_argument("--seconds", type=float, default=60, help="for one run of one dump")
    parser.add_argument("--only", default="*", help="a pattern for the names of the launches to examine")
    options = parser.parse_args()
    folder = options.captures.resolve()
    capture(options.suite, folder, options.per_file)

    tools, paths = compiler().tools, sorted(folder.glob(f"{options.only}.launch"))
    counts: Counter[tuple[str, str]] = Counter()
    for path in paths:
        outcomes = examine(Capture.load(path), tools, folder, options.seconds)
        reason = EXPLAINED.get(path.name.partition(".")[0])
        for level, outcome in outcomes.items():
            counts[level, "explained" if outcome == "differs" and reason else outcome] += 1
        if problems := [f"{level}: {outcome}" for level, outcome in outcomes.items() if outcome != "agrees"]:
            print(f"{path.stem}: {'; '.join(problems)}{f' ({reason})' if reason else ''}", flush=True)

    print(f"\n{len(paths)} launches, each of a different compilation\n")
    print("| Level | Runs | Agrees with the simulator | Differs, explained | Differs, unexplained |")
    print("|---|---|---|---|---|")
    for level in LEVELS:
        agrees, explained, differs = (counts[level, outcome] for outcome in ("agrees", "explained", "differs"))
        ran = agrees + explained + differs
        print(f"| {level} | {ran} ({ran / len(paths):.1%}) | {agrees} | {explained} | {differs} |")


if __name__ == "__main__":
    main()
