"""Accuracy, bisection and recording: in a job, and as a linked job."""

import json
import re

import pytest

from tests.paths import EXAMPLES, FAULTS
from tests.service.steps import line_of, run

SUM, PRODUCT = FAULTS / "long_sum.py", FAULTS / "high_product.py"


def kinds(job, severity):
    return [finding.kind for finding in job.findings if finding.severity == severity]


def with_product(script):
    return PRODUCT.read_text().partition("x = torch")[0] + script


@pytest.fixture(scope="module")
def failed_sum(client):
    job = client.submit(SUM, labels={"branch": "main"}, wait=120)
    assert job.status == "failed" and len(job.launches) == 2, job.findings
    return job


def test_an_ordinary_job_is_not_examined_but_offers_it(client, npubolt, failed_sum):
    assert not [each for each in client.artifacts(failed_sum.id) if each.name.startswith(("launches/", "recording"))]
    shown = npubolt("show", failed_sum.id)
    assert all(f"npubolt {command} {failed_sum.id}" in shown for command in ("accuracy", "bisect", "debug"))


def test_a_linked_job_finds_the_line_that_loses_precision(client, npubolt, failed_sum):
    shown = npubolt("accuracy", failed_sum.id)
    line = line_of(SUM, "partial +=")
    assert "launch 0, long_sum: within rounding" in shown
    assert f"launch 1, long_sum: lost to precision, at long_sum.py:{line}" in shown
    linked = client.job(next(client.jobs(parent=failed_sum.id)).id)
    assert (linked.parent, linked.name, linked.labels) == (failed_sum.id, "long_sum.py (accuracy)", {})
    assert [each.inputs for each in linked.launches] == [each.inputs for each in failed_sum.launches]
    assert [(each.kind, each.line, each.launch) for each in linked.findings if each.severity == "warning"] == [
        ("precision", line, 1)
    ]
    assert json.JSONDecoder().raw_decode(npubolt("accuracy", linked.id, "--json"))[0]["job"] == linked.id


def test_tolerances_and_the_launch_can_be_chosen(npubolt, failed_sum):
    shown = npubolt("accuracy", failed_sum.id, "--launch", "1", "--tolerance", "float32=0.1")
    assert re.findall(r"launch (\d), long_sum: (.*)", shown) == [("1", "within rounding")]


def test_a_vendor_fault_is_wrong_and_its_pass_is_named(client, npubolt):
    shown = npubolt("run", str(PRODUCT), "--accuracy", "--bisect", "--record-at", "0:1", code=1)
    job = client.job(re.search(r"npubolt debug (\w+)", shown)[1])
    (launch,) = job.launches
    assert (launch.accuracy, client.passes(job.id)[launch.culprit].name) == ("wrong", "triton-to-linalg")
    assert f"npubolt diff {job.id} --compilation 0 --pass {launch.culprit}" in shown
    (output,) = client.accuracy(job.id).outputs
    assert (output.own_precision.outside, output.result.outside) == (0, 23)
    writer = output.result.worst[0].writer
    assert (writer.program, writer.stack[0].line) == (1, line_of(PRODUCT, "tl.store"))
    assert [change.count for change in client.bisection(job.id).changes] == [23]
    assert "recording.bin" in [each.name for each in client.artifacts(job.id)]
    npubolt("bisect", job.id, code=1)


def test_a_linked_job_takes_the_compilation_of_a_parent_that_bypassed_the_cache(client):
    parent = client.submit(PRODUCT, no_cache=True, wait=120)
    linked = client.inquire(parent.id, record={}, wait=120)
    assert linked.settings.no_cache and linked.compilations[0].cached and not kinds(linked, "warning")
    client.delete(parent.id)
    again = client.inquire(linked.id, record={}, wait=120)
    assert again.compilations[0].cached and again.name == "high_product.py (recording)"


def test_repeats_are_examined_once_and_only_so_many_others(client):
    script = """
for value in [0, *range(52)]:
    x = torch.full((32,), value, dtype=torch.int32, device="npu")
    high_product[(1,)](x, x)"""
    job = run(client, with_product(script), accuracy=True)
    assert [number for number, each in enumerate(job.launches) if not each.accuracy] == [1, 51, 52]
    assert (job.status, kinds(job, "warning")) == ("passed", ["limit"])


def test_the_pass_that_drops_a_mask_is_named_but_does_not_fail_the_job(client):
    job = client.submit(FAULTS / "dropped_mask.py", bisect=True, wait=120)
    assert (job.status, kinds(job, "warning")) == ("passed", ["wrong-result", "out-of-bounds"])
    assert client.passes(job.id)[job.launches[0].culprit].name == "discrete-mask-access-conversion"


def test_other_inputs_are_noticed(client):
    script = """
import os
x = torch.frombuffer(bytearray(os.urandom(256)), dtype=torch.int32).npu()
high_product[(2,)](x, torch.empty_like(x))"""
    linked = client.inquire(run(client, with_product(script)).id, record={}, wait=120)
    assert [each for each in linked.findings if "Launch 0 does not have the inputs" in each.message]


def test_what_cannot_be_answered_is_said(client):
    script = """
x = torch.ones(33_000_000, dtype=torch.int32, device="npu")
high_product[(1,)](x, x)"""
    job = run(client, with_product(script), accuracy=True, record={"launch": 1})
    assert (job.launches[0].accuracy, kinds(job, "warning"), kinds(job, "error")) == (None, ["limit"], ["bad-launch"])
    assert [each for each in job.findings if "132.0 MB, and the limit is 128 MB" in each.message]


def test_the_first_nan_has_its_line(client):
    ir = """func.func @root(%x: tensor<8xf32>) -> tensor<8xf32> {
      %negative = arith.negf %x : tensor<8xf32>
      %root = math.sqrt %negative : tensor<8xf32>
      return %root : tensor<8xf32>
    }"""
    job = client.submit(files={"root.mlir": ir}, passes=["convert-elementwise-to-linalg"], accuracy=True, wait=120)
    assert job.status == "passed", job.findings
    assert client.accuracy(job.id).first_nan.stack[0].line == 3


def test_a_job_of_passes_compares_before_and_after(client):
    job = client.submit(EXAMPLES / "scale_and_shift.mlir", passes=["linalg-generalize-named-ops"], wait=120)
    assert (job.status, job.launches) == ("passed", [])
    linked = client.inquire(job.id, accuracy=True, bisect=True, wait=120)
    (launch,) = linked.launches
    assert (linked.status, launch.interpreted, launch.accuracy) == ("passed", 1, "within-rounding")
    assert client.accuracy(linked.id).outputs[0].result is not None
    assert [(each.index, each.outcome) for each in client.bisection(linked.id).trials] == [(0, "agrees"), (1, "agrees")]
