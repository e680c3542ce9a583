"""How many planted faults the sanitizer reports. Arguments name some of the kernels; the default is all."""

import sys
from collections import Counter, defaultdict

from tests.support.mutation.kernels import SUBJECTS
from tests.support.mutation.mutants import Subject

tally: defaultdict[str, Counter[str]] = defaultdict(Counter)
for name in sys.argv[1:] or SUBJECTS:
    subject = Subject(*SUBJECTS[name])
    if subject.false_alarms:
        sys.exit(f"{name} has findings before any mutation: {subject.false_alarms}")
    for mutant in subject.mutants():
        for row in (mutant.kind, "all"):
            tally[row][mutant.fate] += 1
        if mutant.fate == "missed":
            print(f"missed in {name}: {mutant.kind}, {mutant.where}", flush=True)

tally["all"] = tally.pop("all")
print(f"{'':28}{'mutants':>9}{'harmless':>10}{'reported':>10}{'missed':>8}{'share':>8}")
for kind, counts in tally.items():
    harmless, reported, missed = counts["harmless"], counts["reported"], counts["missed"]
    print(f"{kind:28}{counts.total():9}{harmless:10}{reported:10}{missed:8}{reported / max(1, reported + missed):8.1%}")
