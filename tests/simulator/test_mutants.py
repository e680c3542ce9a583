"""A sample of the mutation benchmark: what the sanitizer passes, a brute-force check finds harmless."""

import pytest

from tests.support.mutation.kernels import SUBJECTS
from tests.support.mutation.mutants import Subject


@pytest.mark.parametrize("name", ["add", "scaled matmul"])
def test_mutants_are_reported_or_harmless(name):
    subject = Subject(*SUBJECTS[name])
    mutants = list(subject.mutants(["remove a wait", "remove a barrier", "remove a mask", "shorten a tensor"]))

    assert subject.false_alarms == []
    assert [mutant for mutant in mutants if mutant.fate == "missed"] == []
    assert sum(mutant.fate == "reported" for mutant in mutants) >= 8
