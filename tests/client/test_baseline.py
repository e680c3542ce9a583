"""The gate's judgement, on jobs made by hand. tests/service/test_profile.py runs it on real ones."""

import secrets
from types import SimpleNamespace

import pytest

from npubolt.cli.baseline import Gate, _work
from npubolt.errors import BadInput
from npubolt.models.request import JobSettings
from npubolt.models.result import Compilation, Job, Launch


def job(us, ub=1000, mixed=False, tensors="float32[8]", target="Ascend910B4"):
    compilation = Compilation(kernel="k", memory={"UB": ub} | ({"L0C": 1} if mixed else {}))
    launches = [Launch(kernel="k", grid=(1, 1, 1), compilation=0, tensors=tensors, estimated_us=us)] if us else []
    known = {"url": "u", "project": "p", "target": target, "files": [], "settings": JobSettings()}
    return Job.model_construct(id=secrets.token_hex(8), compilations=[compilation], launches=launches, **known)


def test_other_arguments_are_other_work():
    jobs = [SimpleNamespace(settings=JobSettings(entry="t", args=args)) for args in (["-x"], ["-x"], ["t/test_a.py"])]
    assert _work(jobs[0]) == _work(jobs[1]) != _work(jobs[2])


def compilations(*times):
    return [job(us, mixed=True) for us in times]


def judge(before, after, same_inputs=False):
    """A side is a job, or a list of a job and its recompilations, all of which must be asked for."""
    before, after = (side if isinstance(side, list) else [side] for side in (before, after))
    left = {side[0].id: side[1:] for side in (before, after)}
    client = SimpleNamespace(
        job=lambda _: before[0],
        divergence=lambda *_, **__: SimpleNamespace(same_inputs=same_inputs),
        resubmit=lambda _job, labels, **_: SimpleNamespace(id=labels["recompiles"]),
        wait=lambda repeated: left[repeated].pop(0),
    )
    comparison = Gate(client, "j", time_percent=5, memory_percent=20).compare(after[0])
    assert not any(left.values())
    return [finding.message for finding in comparison.findings()]


def test_each_threshold_holds():
    assert judge(job(100), job(104.9, ub=1199)) == []
    assert judge(job(100), job(106)) == ["k(float32[8]): 100.00 -> 106.00 us (+6.0%), since u"]
    assert judge(job(100, ub=1024), job(50, ub=2048)) == ["k(float32[8]): 1.00 -> 2.00 KiB of UB (+100.0%), since u"]


def test_jobs_that_only_compile_are_judged_by_ub():
    assert len(judge(job(None), job(None, ub=2000))) == 1


def test_an_unchanged_kernel_never_trips_it():
    assert judge(job(100, mixed=True), job(200, mixed=True), same_inputs=True) == []


def test_a_rise_that_recompiling_undoes_is_the_compilers():
    assert judge(compilations(100, 130, 100, 120), compilations(120, 130, 101, 120)) == []


@pytest.mark.parametrize("first", [140, 120])
def test_an_unlucky_baseline_hides_no_rise(first):
    [message] = judge(compilations(125, 100, 125, 100), compilations(first, 140, 120, 140))
    assert "100.00 -> 120.00 us (+20.0%), at worst 125.00 -> 140.00 in 4 compilations each" in message


def test_a_recompilation_counts_only_if_the_other_side_has_one_too():
    [message] = judge(compilations(100, None, None, None), compilations(120, 101, 101, 101))
    assert "100.00 -> 120.00 us (+20.0%), since" in message


def test_a_baseline_without_estimates_lets_no_time_pass():
    untimed = job(100)
    untimed.launches[0].estimated_us = None
    with pytest.raises(BadInput, match="no estimated times"):
        judge(untimed, job(200))
    assert judge(job(100), untimed) == []


@pytest.mark.parametrize("other", [job(100, tensors="float32[9]"), job(100, target="Ascend910B1")])
def test_comparing_nothing_is_no_pass(other):
    with pytest.raises(BadInput):
        judge(other, job(100))
