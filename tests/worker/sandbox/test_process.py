import contextlib
import os
import select
import signal
import subprocess
import sys

import psutil
import pytest

from worker.sandbox import scratch
from worker.sandbox.process import SandboxError

LEAVES_A_GRANDCHILD = """
    ready, tell = os.pipe()
    if os.fork() == 0:
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            print(os.getpid())
            os.write(tell, b".")
            time.sleep(60)
        os._exit(0)
    os.read(ready, 1)
"""


def assert_dies(pid):
    with contextlib.suppress(ProcessLookupError), os.fdopen(os.pidfd_open(pid)) as process:
        assert select.select([process], [], [], 10)[0]


@pytest.mark.parametrize(
    ("resource", "code"),
    [
        ("output", "while True: print('x' * 1000)"),
        ("memory", "kept = b'x' * 400_000_000; time.sleep(60)"),
        ("memory", "os.fork(); os.fork(); kept = b'x' * 100_000_000; time.sleep(60)"),
        ("disk", "open('big', 'wb').write(bytes(6_000_000))"),
        ("disk", "for n in range(6): open(f'{n}', 'wb').write(bytes(1_000_000))"),
        ("disk", "for n in range(2000): open(f'{n}', 'w').close()"),
        ("disk", "for n in range(100): os.mkdir('d' * 200); os.chdir('d' * 200)"),
        (
            "disk",
            "import tempfile; files = [tempfile.TemporaryFile() for _ in range(6)]\n"
            "for file in files: file.write(bytes(1_000_000))\ntime.sleep(60)",
        ),
        ("processes", "for _ in range(5): os.fork()\ntime.sleep(60)"),
        ("processes", "import _thread\nfor _ in range(400): _thread.start_new(time.sleep, (60,))\ntime.sleep(60)"),
    ],
)
def test_a_budget_holds_for_all_processes_together(snippets, resource, code):
    outcome = snippets.run(code)
    assert outcome.exceeded == resource
    assert len(outcome.output) <= 100_000
    assert [path.name for path in snippets.folder.iterdir()] == ["packages"]


def test_time_runs_out(snippets):
    assert snippets.run("os.closerange(0, 100)\nwhile True: time.sleep(1)", seconds=0.2).exceeded == "time"


def test_memory_that_forks_share_counts_once(snippets):
    outcome = snippets.run("kept = b'x' * 100_000_000; os.fork(); os.fork(); time.sleep(0.3)")
    assert (outcome.exceeded, outcome.exit_code) == (None, 0)


def test_a_signal_is_told(snippets):
    assert snippets.run("import ctypes; ctypes.string_at(0)").exit_code == -signal.SIGSEGV


def test_no_process_outlives_its_sandbox(snippets):
    assert not psutil.pid_exists(int(snippets.run(LEAVES_A_GRANDCHILD).output))


def test_no_process_outlives_a_killed_worker(snippets, tmp_path):
    worker = f"""if True:
        import pathlib, sys
        from worker.sandbox.warm_parent import WarmParent, Setup, Budget
        parent = WarmParent(Setup.model_validate_json({snippets.setup.model_dump_json()!r}))
        print(parent.pid)
        budget = Budget(seconds=60, memory_bytes=10**9, disk_bytes=10**6, processes=9, output_bytes=999)
        sandbox = parent.start(pathlib.Path({str(tmp_path)!r}), budget, sys.stdout.buffer.write)
        sandbox.channel.answer({"if True:" + LEAVES_A_GRANDCHILD + "    time.sleep(60)"!r}.encode())
        sandbox.wait()
    """
    with subprocess.Popen([sys.executable, "-u", "-c", worker], stdout=subprocess.PIPE) as process:
        pids = [int(process.stdout.readline()) for _ in ("parent", "grandchild")]
        process.kill()
    for pid in pids:
        assert_dies(pid)


def test_a_dead_parent_takes_its_sandboxes_along_and_is_replaced(snippets):
    with snippets.start("worker.tell(b'%d' % os.getpid()); time.sleep(60)") as sandbox:
        pid = int(sandbox.channel.receive(100))
        os.kill(snippets.parent.pid, signal.SIGKILL)
        with pytest.raises(SandboxError, match="parent process died"):
            sandbox.wait()
    assert_dies(pid)
    assert_dies(snippets.parent.pid)
    assert snippets.run("print('back')").output == "back\n"


def test_only_dead_workers_folders_are_swept(tmp_path):
    stale = tmp_path / "npubolt-worker-dead"
    (stale / "closed").mkdir(parents=True)
    (stale / "closed" / "link").symlink_to(tmp_path)
    (stale / "closed").chmod(0)
    with scratch.worker_folder(tmp_path) as first, scratch.worker_folder(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second}
    assert list(tmp_path.iterdir()) == []
