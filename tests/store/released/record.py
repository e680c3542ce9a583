"""Has a release make a small data folder, and keeps it with all that the release answered about it.

python -m tests.store.released.record PATH/TO/ITS/npubolt-server tests/store/released/SCHEMA.tar.xz
"""

import json
import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.store.released.answers import read
from tests.support import service

KERNEL = """\
import torch, torch_npu, triton, triton.language as tl

@triton.jit
def double(x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + i, mask=i < n)
    tl.store(out + i, values * 2, mask=i < n)

x = torch.arange(100.0, device="npu")
out = torch.empty_like(x)
"""
SCRIPT = KERNEL + 'double[(2,)](x, out, 100, 64)\nprint("总和", out.sum().item())\n'
TUNED = f"""{KERNEL}
tuned = triton.autotune([triton.Config({{"BLOCK": size}}) for size in (64, 128)], key=["n"])(double)
tuned[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](x, out, 100)
"""
SUITE = f"""{KERNEL}
def test_right():
    double[(2,)](x, out, 100, 64)
    assert torch.equal(out, x * 2)

def test_wrong():
    assert 1 + 1 == 3

def test_out_of_bounds():
    double[(2,)](x, out, 128, 64)
"""
# Machine code holds the vendor's operators, which are not ours to publish.
WITHOUT_MACHINE_CODE = """
    DELETE FROM compile_cache;
    UPDATE compilations SET key = NULL;
    DELETE FROM compilation_files WHERE role = 'bundle' OR name LIKE '%.o' OR name LIKE '%.ll';
    DELETE FROM blobs WHERE sha256 NOT IN (SELECT sha256 FROM job_files UNION SELECT sha256 FROM compilation_files);
    DELETE FROM workers;
    VACUUM;
"""


def work(http):
    """Returns the secrets that it was given."""

    def call(method, path, body, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return http.request(method, path, json=body, headers=headers, timeout=600).raise_for_status().json()

    def run(status, files, **settings):
        job = call("POST", "/jobs?wait=600", {"files": files, **settings}, token)
        assert job["status"] == status, job
        return job["id"]

    call("POST", "/projects", {"name": "kernels"})
    for user, role in (("dev", "member"), ("reader", "viewer"), ("left", "member")):
        call("POST", "/users", {"name": user})
        call("PUT", f"/projects/kernels/members/{user}", {"role": role})
    call("PATCH", "/users/left", {"disabled": True})
    token = call("POST", "/tokens", {"name": "laptop", "user": "dev"})["secret"]
    call("POST", "/tokens", {"name": "ci", "user": "reader", "project": "kernels", "role": "viewer", "days": 36_500})
    first = run("passed", {"double.py": SCRIPT}, labels={"branch": "main"}, env={"SEED": "1"})
    call("PATCH", f"/jobs/{first}", {"name": "第一", "pinned": True})
    call("POST", f"/jobs/{first}/inquiries?wait=600", {"accuracy": True, "bisect": True}, token)
    call("POST", f"/jobs/{first}/inquiries?wait=600", {"record": {}}, token)
    run("passed", {"tuned.py": TUNED})
    run("failed", {"test_double.py": SUITE})
    call("POST", f"/jobs/{first}/shares", {"days": 36_500}, token)
    link = call("POST", f"/jobs/{first}/shares", {}, token)["url"]
    return {"token": token, "link": link[link.index("/jobs/") :]}


def addresses(http):
    """Every address that may have something to say."""
    yield from ("/jobs", "/users", "/projects", "/projects/kernels/members", "/tokens?user=reader")
    yield from ("/jobs?label=branch%3Dmain", "/jobs?text=第一", "/jobs?kernel=double", "/jobs?status=failed")
    for summary in http.get("/jobs").json()["jobs"]:
        job = http.get(at := f"/jobs/{summary['id']}").json()
        parts = ["events", "shares", "tunings", "artifacts", "recording"]
        parts += [f"recording/stop?{query}" for query in ("", "move=next", "move=continue")]
        parts += [f"artifacts/{artifact['name']}" for artifact in http.get(f"{at}/artifacts").json()]
        for number, launch in enumerate(job["launches"]):
            parts += [f"launches/{number}/{view}" for view in ("accuracy", "bisection")]
            parts += [f"profiles/{launch['profile']}{view}" for view in ("", "/timeline")]
        for number in range(len(job["compilations"])):
            passes = f"compilations/{number}/passes"
            parts += [passes, f"compilations/{number}/memory", f"compilations/{number}/search?text=vmul"]
            if not job["parent"]:
                changed = [each["index"] for each in http.get(f"{at}/{passes}").json() if each["changed"]]
                parts += [*(f"{passes}/{index}" for index in changed), f"{passes}/{changed[-1]}/diff"]
        yield from (at, *(f"{at}/{part}" for part in parts))


def main(server, archive):
    service.SERVER = server
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), Path(name, "data")
        with service.serving(folder) as running, running.http() as http:
            secrets = work(http)
        with closing(sqlite3.connect(data / "npubolt.db")) as database:
            database.executescript(WITHOUT_MACHINE_CODE)
            kept = {sha256 for (sha256,) in database.execute("SELECT sha256 FROM blobs")}
        for path in data.glob("artifacts/??/*"):
            if path.stem not in kept:
                path.unlink()
        asked = shutil.copytree(data, folder / "asked", ignore=shutil.ignore_patterns("doorbell"))
        with service.serving(folder, data_dir=asked) as running, running.http() as http:
            answers = {address: read(http, address) for address in addresses(http) if http.get(address).is_success}
        (data / "answers.json").write_text(json.dumps(secrets | {"answers": answers}))
        with tarfile.open(archive, "w:xz") as tar:
            for path in sorted([data / "npubolt.db", data / "answers.json", *data.glob("artifacts/??/*")]):
                member = tarfile.TarInfo(str(path.relative_to(data)))  # which has no owner
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    tar.addfile(member, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
