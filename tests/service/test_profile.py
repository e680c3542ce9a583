"""Profiles of real kernels, from the job to the command line."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import pytest

from tests.paths import CASES
from tests.service.steps import run

KERNEL = """
import torch, torch_npu, triton, triton.language as tl

@triton.jit
def double(x_ptr, out_ptr, n, BLOCK: tl.constexpr):
    share = n // tl.num_programs(0)
    for start in range(0, share, BLOCK):
        i = tl.program_id(0) * share + start + tl.arange(0, BLOCK)
        tl.store(out_ptr + i, tl.exp(tl.load(x_ptr + i)))

n = 40 * 65536
x = torch.ones(n, device="npu")
out = torch.empty_like(x)
"""
LAUNCH = "double[(40,)](x, out, n, BLOCK=4096)\n"


@pytest.fixture(scope="module")
def job(client):
    job = run(client, KERNEL + "for _ in range(20): " + LAUNCH)
    assert job.status == "passed", job.findings
    return job


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def test_equal_launches_share_an_estimate_and_a_profile(client, job):
    assert len({(launch.estimated_us, launch.profile) for launch in job.launches}) == 1
    assert job.launches[0].tensors == "float32[2621440], float32[2621440]"
    assert job.findings == []
    stored = [artifact.name for artifact in client.artifacts(job.id) if artifact.name.startswith("profiles/")]
    assert stored == ["profiles/0/profile.json", "profiles/0/timeline.json"]
    profile = client.profile(job.id, 0)
    assert (profile.estimated_us, profile.pipes) == (job.launches[0].estimated_us, job.launches[0].pipes)
    assert profile.bytes["GM>UB"] == profile.bytes["UB>GM"] == 4 * 40 * 65536
    assert profile.roofline.operations == 40 * 65536
    assert (profile.lines[0].file, profile.lines[0].line) == ("main.py", 9)


def test_double_buffering_shows_as_overlap(client, job):
    single = run(client, KERNEL + LAUNCH, options={"enable-auto-multi-buffer": False})

    def copies_and_work(job):
        return sum(ratio for pipe, ratio in job.launches[0].pipes.items() if pipe != "aiv_scalar")

    assert copies_and_work(job) > 1.4 * copies_and_work(single)
    assert job.launches[0].estimated_us < single.launches[0].estimated_us
    assert [(f.kind, f.line, f.launch) for f in single.findings] == [("no-overlap", 9, 0)]


def test_exports(job, http, npubolt):
    trace = http.get(f"/jobs/{job.id}/profiles/0/trace").json()
    assert {"VEXP.f32", "WAIT.FLAG", "flag"} <= {event["name"] for event in trace["traceEvents"]}
    with zipfile.ZipFile(io.BytesIO(http.get(f"/jobs/{job.id}/profiles/0/msprof").content)) as files:
        assert float(rows(files.read("OpBasicInfo.csv"))[0]["Task Duration(us)"]) == job.launches[0].estimated_us
        assert files.read("OpBasicInfo.csv").startswith(
            b"Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq"
        )
        assert len(rows(files.read("PipeUtilization.csv"))) == 40
    assert http.get(f"/jobs/{job.id}/profiles/1").status_code == 404

    text = npubolt("profile", job.url, "--export", "out")
    assert job.launches[0].bottleneck in text
    assert "main.py:9" in text
    assert json.loads(Path("out/trace.json").read_text()) == trace
    assert (
        npubolt("profile", job.id, "--launch", "20", code=2)
        == "npubolt: The job has no launch 20: it has 20, from 0.\n"
    )


def test_a_profile_that_the_job_overwrote_is_refused(client, http):
    script = """
import json, pathlib
folder = pathlib.Path("../artifacts/profiles/0")
timeline = json.loads((folder / "timeline.json").read_text())
timeline["tracks"][0]["instructions"][0] = 10**6
(folder / "timeline.json").write_text(json.dumps(timeline))
(folder.parent / "autotune.json").write_text("[")
"""
    job = run(client, KERNEL + LAUNCH + script)
    assert job.status == "passed", job.findings
    answers = [http.get(f"/jobs/{job.id}/{path}") for path in ("profiles/0", "profiles/0/trace", "tunings")]
    assert [answer.status_code for answer in answers] == [200, 404, 404]


def test_a_job_keeps_few_profiles_of_one_kernel_and_estimates_all(client):
    job = run(client, KERNEL + "for size in range(1, 12): double[(size,)](x, out, size * 4096, BLOCK=4096)")
    assert [launch.profile for launch in job.launches] == [*range(8), None, None, None]
    assert all(launch.estimated_us for launch in job.launches)


def test_scripts_read_estimates_also_without_profiles(client, job):
    script = f"""
{LAUNCH}
start, end = torch.npu.Event(enable_timing=True), torch.npu.Event(enable_timing=True)
start.record()
{LAUNCH}{LAUNCH}
end.record()
launch = lambda: {LAUNCH}
print(start.elapsed_time(end) * 500, triton.testing.do_bench(launch) * 1000, triton.testing.do_bench_npu(launch))
triton.testing.do_bench(x.exp)
"""
    timed = run(client, KERNEL + script, profile=False)
    assert list(map(float, timed.stdout.split())) == pytest.approx([job.launches[0].estimated_us] * 3)
    assert timed.launches[0].estimated_us is None
    assert {launch.profile for launch in timed.launches} == {None}
    assert ["No kernel ran" in finding.message for finding in timed.findings] == [True]


def test_autotune_picks_for_the_chip_and_leaves_its_table(client, npubolt):
    script = """
tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 4096, 65536)], key=["n"])(double)
for _ in range(2):
    tuned[(40,)](x, out, n)
print(tuned.best_config.kwargs)
"""
    job = run(client, KERNEL + script)
    assert "{'BLOCK': 4096}" in job.stdout
    assert [launch.tuning for launch in job.launches] == [True, True, False, False]
    assert job.findings == []
    [tuning] = client.tunings(job.id)
    assert (tuning.kernel, tuning.key) == ("double", "n=2621440, torch.float32")
    small, good, huge = tuning.trials
    assert [trial.chosen for trial in tuning.trials] == [False, True, False]
    assert small.estimated_us > 5 * good.estimated_us == 5 * job.launches[-1].estimated_us
    assert small.ub_bytes < good.ub_bytes < 192 * 1024 < huge.ub_bytes
    assert huge.estimated_us is None

    text = npubolt("profile", job.id, "--launch", "0", "--export", "trial")
    assert text.startswith("double [BLOCK=64")
    assert re.search("BLOCK=65536.* did not compile.* compilation 2", text)
    assert json.loads(Path("trial/trace.json").read_text())["otherData"]["config"].startswith("BLOCK=64")
    assert rows(Path("trial/config.csv").read_bytes())[0] == {"name": "BLOCK", "value": "64"}

    Path("tuned.py").write_text(KERNEL + script)
    outcomes = re.findall(r"BLOCK=(\d+).*?  (compiled|did not compile)", npubolt("run", "tuned.py", "--compile-only"))
    assert outcomes == [("64", "compiled"), ("4096", "compiled"), ("65536", "did not compile")]


def test_the_vendors_profiler_leaves_its_files(client):
    job = client.submit(CASES / "profiled.py", wait=120)
    assert (job.status, job.findings) == ("passed", [])
    folder = "profile/npubolt_0_ascend_pt/ASCEND_PROFILER_OUTPUT"
    details = rows(client.download(job.id, f"{folder}/kernel_details.csv"))
    assert [(row["Name"], row["Step Id"], row["Block Num"]) for row in details] == [
        ("halve", step, "40") for step in "123"
    ]
    assert ",".join(details[0]).startswith(
        "Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Num,Mix Block Num,"
    )
    assert (details[0]["Input Shapes"], details[0]["Output Data Types"]) == ('"40,2048"', "FLOAT16")
    assert float(details[0]["Duration(us)"]) == job.launches[1].estimated_us
    assert float(details[0]["aiv_vec_ratio"]) == job.launches[1].pipes["aiv_vec"]
    [statistic] = rows(client.download(job.id, f"{folder}/op_statistic.csv"))
    assert (statistic["Device_id"], statistic["OP Type"], statistic["Count"]) == ("0", "halve", "3")
    trace = json.loads(client.download(job.id, f"{folder}/trace_view.json"))
    assert [event["name"] for event in trace if event["ph"] == "X"] == ["halve"] * 3


def test_wide_integers_get_their_advice(client):
    job = client.submit(CASES / "wide_integers.py", wait=120)
    [advice] = [finding for finding in job.findings if finding.kind == "scalar-fallback"]
    assert (job.status, advice.severity, advice.line, advice.launch) == ("passed", "advice", 14, 0)
    assert "64-bit" in advice.message


def test_the_gate(npubolt):
    def gate(script, *words, code=0):
        Path("gated.py").write_text(KERNEL + script)
        return npubolt("run", "gated.py", "--baseline", "line=main", *words, code=code)

    assert "There is no baseline" in gate(LAUNCH, "--label", "line=main", code=2)

    text = gate("double[(1,)](x[:4096], out[:4096], 4096, BLOCK=4096)\n" + LAUNCH, "--max-time-rise", "0")
    assert "(+0.0%)" in text and "1 of the launches" in text

    slower = LAUNCH.replace("4096", "64")
    assert "failed  double(float32[2621440]" in gate(slower, "--junit", "junit.xml", code=1)
    assert "regression: double(" in Path("junit.xml").read_text()
    gate(slower, "--max-time-rise", "10000%")
    gate(LAUNCH.replace("40,", "8,"), code=1)

    npubolt("run", "gated.py", "--baseline", "nosuchjob", code=2)


def test_renaming_a_job_does_not_change_the_baseline(client, npubolt):
    def submit(launch, **settings):
        return client.submit(files={"kept.py": KERNEL + launch}, labels={"line": "renamed"}, wait=120, **settings)

    slower = LAUNCH.replace("4096", "64")
    submit(slower)
    faster = submit(LAUNCH)
    submit(LAUNCH, profile=False)
    other = submit(slower, name="kept.py, an experiment")
    client.update(faster.id, name="the fast one")
    client.update(other.id, name="kept.py")
    Path("kept.py").write_text(KERNEL + slower)
    assert f"Against {faster.url}" in npubolt("run", "kept.py", "--baseline", "line=renamed", code=1)


def test_both_sides_of_a_mixed_kernel_are_compiled_equally_often(client, npubolt):
    source = (CASES / "matmul_silu.py").read_text()
    baseline = client.submit(files={"mixed.py": source}, wait=120)
    Path("mixed.py").write_text(source)
    changed = ["--option", "enable-auto-multi-buffer=false", "--max-time-rise", "1000", "--max-ub-rise", "1000"]
    job_id = json.loads(npubolt("run", "mixed.py", "--baseline", baseline.id, "--json", *changed))["id"]
    for repeated in (baseline, client.job(job_id)):
        again = [client.job(each.id) for each in client.jobs(label=[f"recompiles={repeated.id}"])]
        assert [(each.status, each.settings.options, each.compilations[0].cached) for each in again] == [
            ("passed", repeated.settings.options, False)
        ] * 3
