import socket
import subprocess
import sys
from pathlib import Path

import pytest

from worker.sandbox import selftest
from worker.sandbox.policy import Policy
from worker.sandbox.process import SandboxError

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def neighbour():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@pytest.mark.parametrize(
    "attempt",
    [
        "open(outside).read()",
        "open(outside + '.new', 'w')",
        "os.listdir(os.path.dirname(outside))",
        "os.symlink(outside, 'link'); open('link').read()",
        "os.link(outside, 'link')",
        "os.rename(outside, 'mine')",
        "os.unlink(outside)",
        "open(packages + '/data/token').read()",
        "open(checkout + '/pyproject.toml').read()",
        "open(readable, 'a')",
        "os.truncate(readable, 0)",
        "os.open(readable, os.O_RDONLY | os.O_TRUNC)",
        "os.utime(readable)",
        "os.setxattr(readable, 'user.note', b'x')",
        "os.chown(readable, os.getuid(), os.getgid())",
        "open(f'/proc/{neighbour}/environ').read()",
        "open(f'/proc/{neighbour}/cmdline').read()",
        "os.kill(neighbour, signal.SIGTERM)",
        "os.pidfd_open(neighbour)",
        "os.setpriority(os.PRIO_PROCESS, neighbour, 5)",
        "os.sched_setaffinity(neighbour, os.sched_getaffinity(0))",
        "import resource; resource.prlimit(neighbour, resource.RLIMIT_CORE, (0, 0))",
        "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, neighbour)",
        "socket.create_connection(('127.0.0.1', port))",
        "socket.socket(socket.AF_INET, socket.SOCK_DGRAM)",
        "socket.socketpair(type=socket.SOCK_DGRAM)",
        "socket.socketpair()[0].bind('named')",
        "subprocess.run(['true'], start_new_session=True)",
        "subprocess.run(['true'], process_group=0)",
        "import multiprocessing; multiprocessing.Lock()",
    ],
)
def test_is_refused(on_any_kernel, neighbour, tmp_path, attempt):
    outside, readable = tmp_path / "outside", on_any_kernel.packages / "snippets.py"
    outside.write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        names = {
            "outside": str(outside),
            "readable": str(readable),
            "packages": str(on_any_kernel.packages),
            "checkout": str(CHECKOUT),
            "neighbour": neighbour.pid,
            "port": listener.getsockname()[1],
        }
        outcome = on_any_kernel.run(f"""
            globals().update({names})
            try:
                {attempt}
            except OSError as error:
                print("refused" if not isinstance(error, FileNotFoundError) else error)
        """)
    assert outcome.output == "refused\n"
    assert (outside.read_text(), neighbour.poll()) == ("secret", None)
    assert readable.stat().st_size > 0


def test_modes_and_times_outside_stay(on_any_kernel):
    readable = on_any_kernel.packages / "snippets.py"
    before = readable.stat()
    outcome = on_any_kernel.run(f"""
        for target in ({str(readable)!r}, os.open({str(readable)!r}, os.O_RDONLY)):
            os.chmod(target, 0o777)
            os.utime(target, (0, 0))
    """)
    assert outcome.exit_code == 0
    assert (readable.stat().st_mode, readable.stat().st_mtime_ns) == (before.st_mode, before.st_mtime_ns)


def test_there_is_no_system_v_ipc(snippets):
    outcome = snippets.run("""
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        for call in (libc.shmget, libc.semget, libc.msgget):
            call(1, 0, 0)  # only looks a key up
            print(errno.errorcode[ctypes.get_errno()])
    """)
    assert outcome.output.split() == ["ENOSYS"] * 3


def test_ordinary_programs_work(on_any_kernel):
    outcome = on_any_kernel.run("""
        import asyncio, concurrent.futures, multiprocessing, pathlib, shutil, tempfile
        import numpy
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "a").write_text("copied")
            shutil.copytree(folder, "copy")
        pathlib.Path("touched").touch()
        subprocess.run("touch also && cp -r copy again && cat touched also", shell=True, check=True)
        print(pathlib.Path("copy/a").read_text())
        print(subprocess.check_output([sys.executable, "-c", "import numpy; print('python')"], text=True), end="")
        subprocess.run("echo shell | cat", shell=True, check=True)
        child = multiprocessing.Process(target=time.sleep, args=(60,))
        child.start()
        child.terminate()
        child.join()
        print(child.exitcode, subprocess.run([sys.executable, "-c", "import os; os.abort()"]).returncode)
        print(concurrent.futures.ThreadPoolExecutor().submit(str, "thread").result())
        print(asyncio.run(asyncio.sleep(0, "asyncio")))
    """)
    assert outcome.output.split() == ["copied", "python", "shell", "-15", "-6", "thread", "asyncio"]


def test_nothing_is_inherited(snippets):
    outcome = snippets.run("""
        import ctypes
        print(*sorted(set(os.environ) - {"LD_LIBRARY_PATH"}))
        print(sum(os.path.exists(f"/proc/self/fd/{number}") for number in range(1024)))
        print([name for name in sys.modules if name.startswith(("store", "sqlalchemy", "pydantic_settings"))])
        capabilities = (ctypes.c_uint32 * 6)()
        print(ctypes.CDLL(None).capget((ctypes.c_uint32 * 2)(0x20080522, 0), capabilities), sum(capabilities))
    """)
    assert outcome.output.splitlines() == [
        "HOME LANG OPENBLAS_NUM_THREADS PATH PYTHONHASHSEED PYTHONUNBUFFERED TMPDIR USER",
        "4",  # the three standard ones and the channel
        "[]",
        "0 0",
    ]


def test_a_prefix_or_the_checkout_is_never_granted_whole():
    assert not any(
        Path(sys.prefix).resolve().is_relative_to(path) for path in Policy().grants() if path != Path("/usr")
    )
    assert not any(CHECKOUT.is_relative_to(path) for path in Policy(packages=[CHECKOUT.parent]).grants())


def test_the_self_test_passes(tmp_path):
    selftest.prove(Policy(), tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_self_test_names_what_an_open_sandbox_can_do(tmp_path):
    with pytest.raises(SandboxError, match=r"could read a file outside.*signal the worker.*network socket.*mode"):
        selftest.prove(Policy(confined=False), tmp_path)
