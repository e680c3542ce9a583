"""The gate's judgement, on jobs made by hand. tests/service/test_profile.py runs it on real ones."""

from types import SimpleNamespace

import pytest

from npubolt.cli.baseline import Gate
from npubolt.errors import BadInput
from npubolt.models.result import Compilation, Job, Launch


def job(us, ub=1000, mixed=False, tensors="float32[8]", target="Ascend910B4"):
    compilation = Compilation(kernel="k", memory={"UB": ub} | ({"L0C": 1} if mixed else {}))
    launches = [Launch(kernel="k", grid=(1, 1, 1), compilation=0, tensors=tensors, estimated_us=us)] if us else []
    return Job.model_construct(id="j", url="u", target=target, compilations=[compilation], launches=launches)


def judge(before, after, *recompiled, same_inputs=False):
    """Fails if it recompiles more or less often than there are jobs for."""
    client = SimpleNamespace(job=lambda _: before, divergence=lambda *_, **__: SimpleNamespace(same_inputs=same_inputs))
    left = list(recompiled)
    verdict = Gate(client, "j", time_percent=5, memory_percent=20).judge(after, lambda: left.pop(0))
    assert not left
    return [finding.message for finding in verdict.findings()]


def test_each_threshold_holds():
    assert judge(job(100), job(104.9, ub=1199)) == []
    assert judge(job(100), job(106)) == ["k(float32[8]): 100.00 -> 106.00 us (+6.0%), since u"]
    assert judge(job(100, ub=1024), job(50, ub=2048)) == ["k(float32[8]): 1.00 -> 2.00 KiB of UB (+100.0%), since u"]


def test_jobs_that_only_compile_are_judged_by_ub():
    assert len(judge(job(None), job(None, ub=2000))) == 1


def test_an_unchanged_kernel_never_trips_it():
    assert judge(job(100, mixed=True), job(200, mixed=True), same_inputs=True) == []


def test_a_rise_that_recompiling_undoes_is_the_compilers():
    assert judge(job(100, mixed=True), job(120, mixed=True), job(130), job(101)) == []


def test_a_rise_that_stays_shows_its_spread():
    [message] = judge(job(100, mixed=True), job(120, mixed=True), job(130), job(110), job(125))
    assert "100.00 -> 110.00 us (+10.0%), up to 130.00 in 4 compilations" in message


@pytest.mark.parametrize("other", [job(100, tensors="float32[9]"), job(100, target="Ascend910B1")])
def test_comparing_nothing_is_no_pass(other):
    with pytest.raises(BadInput):
        judge(other, job(100))
