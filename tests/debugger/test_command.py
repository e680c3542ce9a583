"""`npubolt debug` and the routes, on the real service."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from npubolt.cli import main as cli
from npubolt.formats.recording import RECORDING_ARTIFACT
from tests.debugger.steps import line_of, submit_softmax
from tests.paths import FAULTS


@pytest.fixture(scope="module")
def job(client, scores):
    return submit_softmax(client, scores)


@pytest.fixture
def npubolt_debug(service, monkeypatch, capsys):
    """Gives the exit status, what was printed before the first command and after each, and the errors."""
    monkeypatch.setenv("NPUBOLT_URL", service.url)
    monkeypatch.setenv("NPUBOLT_TOKEN", service.token)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*words, typed=""):
        monkeypatch.setattr(sys, "argv", ["npubolt", "debug", *words])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as raised:
            cli.main()
        printed = capsys.readouterr()
        return raised.value.code, re.split(r"\(npubolt\) .*\n", printed.out), printed.err

    return run


def numbers(text):
    rows = (line.split()[1:] for line in text.split("\n") if re.match(r"\[\d|\w+:\d+: ", line))
    return np.array([value.rstrip("*") for row in rows for value in row], np.float32)


def test_stop_after_the_exponential_and_step_back(npubolt_debug, job, scores):
    typed = "break VEXP\nc\np powers[:100]\nreverse-step 2\nbt\nfinish\nx/100fw op0\nquit\nnonsense\n"
    status, (_, _, stop, powers, back, trace, _, before), _ = npubolt_debug(job.id, typed=typed)
    shifted = scores[1] - scores[1].max()
    assert status == 0 and "powers = tl.exp" in stop and "VEXP.f32 [V]" in stop
    np.testing.assert_allclose(numbers(powers), np.exp(shifted), 1e-6)
    assert "return values - top" in back
    assert re.findall(r"kernels.py:(\d+)", trace) == [str(line_of("values - top")), str(line_of("powers ="))]
    np.testing.assert_equal(numbers(before), shifted)


def test_every_word_answers_and_mistakes_go_on(npubolt_debug, job):
    topics = ("locals", "args", "buffers", "registers", "flags", "breakpoints", "findings", "cores")
    good = ["n 2", "b", "watch weights[1]", "si", "ni", "rn", "l", "disas", "help", "p", "goto 9", "core 0", "start"]
    good += [f"info {topic}" for topic in topics]
    bad = ["re", "frobnicate", "n x", "goto 999999", "core 1", "delete 9", "p 变量", "x/8fb ub:0", "x/", "watch", "i"]
    status, (_, *answers), errors = npubolt_debug(job.url, typed="\ufeff" + "\r\n".join(bad + good))
    assert status == 2 and len(errors.splitlines()) == len(bad)
    assert list(map(bool, answers)) == [False] * len(bad) + [True] * len(good)


def test_a_race_leads_to_its_instruction(npubolt_debug, client):
    job = client.submit(FAULTS / "race.py", wait=120)
    race = job.findings[0]
    status, (stop, *_), _ = npubolt_debug(job.id, "--finding", "-ex", "info findings")
    assert status == 0 and race.kind == "race" and f"program {race.program}:" in stop
    assert re.search(rf"# finding: race\n=> {race.step} LOAD.GM.b32 \[S\] src=result .*\nerror \[race\]", stop)


@pytest.mark.parametrize(
    ("example", "instruction"),
    [("uninitialized.py", "MOV.UB.TO.OUT"), ("deadlock.mlir", "WAIT.FLAG"), ("misaligned.mlir", "VABS")],
)
def test_every_kind_of_finding_has_its_instruction(npubolt_debug, client, example, instruction):
    """One that the sanitizer raises while it replays an instruction, one that stops the launch, and a plain one."""
    job = client.submit(FAULTS / example, record={}, wait=120)
    _, (stop,), _ = npubolt_debug(job.id, "--finding")
    assert "linked job" not in stop
    assert re.search(rf"finding: {Path(example).stem}\n=> \d+ {instruction}", stop)


def test_the_routes_refuse_bad_questions_and_forged_recordings(service, client, job):
    def get(job, path, **query):
        with service.http() as http:
            return http.get(f"/jobs/{job.id}/recording{path}", params=query)

    assert get(job, "/stop", move="continue", breakpoint=["VEXP"]).json()["instruction"]["name"] == "VEXP.f32"
    assert get(job, "/tile", expression="f32[999999999,999999999]@ub:0").json()["rows"][63]["values"] == ["?"] * 32
    for path, query in (("/stop", {"at": 10**6}), ("/stop", {"core": 2}), ("/tile", {"expression": "nothing"})):
        assert get(job, path, **query).status_code == 422
    script = f"open('../artifacts/{RECORDING_ARTIFACT}', 'w').write('x')"
    forged = client.submit(files={"main.py": script}, wait=60)
    assert "is no recording" in get(forged, "").json()["detail"]
