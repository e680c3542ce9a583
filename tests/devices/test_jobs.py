"""Jobs with the executor `npu`, through the whole service."""

import pytest

from npubolt.errors import NpuboltError
from tests.paths import ROOT

ADD = ROOT / "tests/cases/add.py"
CHECK = "\nimport npu_stand_in\nassert npu_stand_in.violations == [] and npu_stand_in.chip.memory == {}\n"
HEADER = "import pytest, torch, triton, triton.language as tl, npu_stand_in\n"

MATMUL = """
@triton.jit
def matmul(a, b, c, N: tl.constexpr):
    i = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :] + tl.program_id(0) * N * N
    tl.store(c + i, tl.dot(tl.load(a + i), tl.load(b + i)))

a, b = torch.randn(2, 3, 32, 32, device="npu").half()
c = torch.empty(3, 32, 32, device="npu")
matmul[(3,)](a, b, c, 32)
torch.testing.assert_close(c, a.float() @ b.float(), atol=1e-3, rtol=1e-3)
"""
SUITE = """
import threading

@triton.jit
def scale(x, out, flag, factor, offset, n):
    i = tl.arange(0, 64)
    value = tl.load(x + i, mask=i < n) * factor + (offset >> 40).to(tl.float32)
    tl.store(out + i, tl.where(flag, value, 0.0), mask=i < n)

def run():
    both = torch.arange(200.0, device="npu")
    scale[(1,)](both[8:], both[104:], True, 0.5, 3 << 40, 50)
    return both

def test_views_of_one_storage_and_scalars_of_each_width():
    expected = torch.arange(200.0)
    expected[104:154] = expected[8:58] * 0.5 + 3
    assert torch.equal(run().cpu(), expected)

def test_the_total_memory_is_the_operators_limit():
    assert torch.npu.mem_get_info()[1] == 6 * 10**9

def test_a_fault_of_the_device():
    npu_stand_in.failures["aclrtSynchronizeStreamWithTimeout"] = 0, 507035
    run()

def test_the_next_launch_works_also_from_another_thread():
    results = [run()]
    thread = threading.Thread(target=lambda: results.append(run()))
    thread.start(), thread.join()
    assert [float(both[104]) for both in results] == [7, 7] and npu_stand_in.violations == []

def test_an_atomic_that_takes_a_lock():
    @triton.jit
    def toggle(x):
        tl.atomic_xor(x + tl.arange(0, 8), tl.full((8,), 1, tl.int32) << tl.program_id(0))
    x = torch.zeros(8, dtype=torch.int32, device="npu")
    toggle[(3,)](x)
    assert x.tolist() == [7] * 8 and npu_stand_in.violations == []
    assert list(npu_stand_in._kernels.values())[-1].executable.locks.ordered

def test_a_grid_that_each_core_loops_over(monkeypatch):
    @triton.jit
    def count(x):
        place = x + tl.program_id(0) * tl.num_programs(1) + tl.program_id(1)
        tl.store(place, tl.load(place) + 1)
    monkeypatch.setenv("TRITON_ALL_BLOCKS_PARALLEL", "1")
    for grid in ((3, 2), (33_000, 2)):
        x = torch.zeros(grid, dtype=torch.int32, device="npu")
        count[grid](x)
        assert x.unique().tolist() == [1] and npu_stand_in.violations == []
"""
OBSTACLES = """
def test_asserting():
    @triton.jit
    def insist(x):
        tl.device_assert(tl.load(x) > 0)
    insist[(1,)](torch.ones(8, device="npu"))

def test_a_raw_address():
    @triton.jit
    def follow(table):
        tl.store(tl.load(table).to(tl.pointer_type(tl.float32)) + tl.arange(0, 8), 1.0)
    x = torch.zeros(8, device="npu")
    follow[(1,)](torch.tensor([x.data_ptr()], device="npu"))

def test_printing():
    @triton.jit
    def talk(x):
        tl.device_print("x", tl.load(x + tl.arange(0, 8)))
    talk[(1,)](torch.ones(8, device="npu"))
"""
PROBE = """
import errno, fcntl, os, time

# The scheduler's first request, its configuration and its last two; a memory pool's; the driver's version.
DRIVER = (0xC02C5800, 0x402C580A, 0xC018581F, 0xC0185820, 0x5802, 0x80047600)
# XFS_IOC_ALLOCSP and FREESP, FS_IOC_FSGETXATTR, FSSETXATTR and SETVERSION, and FITHAW.
FILE_SYSTEMS = (0x4030580A, 0x4030580B, 0x801C581F, 0x401C5820, 0x40087602, 0xC0045878)

def test_nodes():
    def attempt(action):
        try:
            action()
        except OSError as error:
            return errno.errorcode[error.errno]
    print("opens", [attempt(lambda: open(f"{DEV}/davinci{name}", "r+b")) for name in ("5", "_manager", "3")])
    with open(__file__) as file:  # the kernel answers a driver's request on a file with ENOTTY, and the filter ENOSYS
        print("controls", [attempt(lambda: fcntl.ioctl(file, request, bytes(8))) for request in (0x4D01, 0x80086601)])
        for name, requests in (("driver", DRIVER), ("files", FILE_SYSTEMS)):
            print(name, {attempt(lambda: fcntl.ioctl(file, request, bytes(256))) == "ENOSYS" for request in requests})
    print("packages", {os.path.isdir(os.environ[f"ASCEND_{name}_PATH"] + "/lib64") for name in ("HOME", "AICPU")})
    time.sleep(SECONDS)
"""


@pytest.mark.parametrize(
    ("source", "cores", "blocks"),
    [
        (ADD.read_text(), {"vector"}, 98),
        (HEADER + MATMUL, {"cube"}, 3),
        ((ROOT / "tests/cases/matmul_silu.py").read_text(), {"cube", "vector"}, 6),
    ],
    ids=["add", "matmul", "mixed"],
)
def test_kernels_pass_on_the_device(equipped, source, cores, blocks):
    job = equipped.submit(files={"k.py": source + CHECK}, executor="npu", wait=300)
    assert job.status == "passed", (job.findings, job.stdout)
    [launch], [compilation] = job.launches, job.compilations
    assert launch.measured_us == pytest.approx(2 + blocks / 4)  # the stand-in's clock
    assert launch.estimated_us and launch.estimated_us != launch.measured_us
    assert (compilation.binary, compilation.binary_note) == ("npu", None)
    assert equipped.download(job.id, "compilations/0/kernel.o").startswith(b"\x7fELF")
    names = {artifact.name for artifact in equipped.artifacts(job.id)}
    assert cores <= {core for core in ("cube", "vector") if f"compilations/0/simulator.{core}.o" in names}


def test_the_accuracy_view_judges_the_devices_results(equipped):
    corrupt = """
copy = npu_stand_in.Chip.aclrtMemcpy
def flip_a_bit(chip, target, room, source, size, kind):
    if kind == 2:
        chip.memory[source][3] ^= 0x80 * (source == max(chip.memory))
    copy(chip, target, room, source, size, kind)
npu_stand_in.Chip.aclrtMemcpy = flip_a_bit
"""
    kernel = ADD.read_text().partition("n = 100_003")[0]
    launch = "x, y, out = torch.ones(3, 1024, device='npu').flip(0)\nadd[(1,)](out, y, x, 1000, BLOCK=1024)"
    verdicts = [
        equipped.submit(files={"k.py": HEADER + kernel + extra + launch}, executor="npu", accuracy=True, wait=300)
        for extra in ("", corrupt)
    ]
    assert [job.launches[0].accuracy for job in verdicts] == ["within-rounding", "wrong"], verdicts


def test_a_suite_goes_on_after_a_fault(equipped):
    job = equipped.submit(files={"test_k.py": HEADER + SUITE}, executor="npu", wait=300)
    assert [test.outcome for test in job.tests] == ["passed", "passed", "failed", *["passed"] * 3], job
    [fault] = (finding for finding in job.findings if finding.severity == "error")
    assert (job.status, fault.kind, fault.file) == ("failed", "device-error", "test_k.py")
    assert "507035: a vector core raised an exception" in fault.message
    # The stand-in's clock counts blocks, and the last grid has one for each of the 40 vector cores.
    assert [launch.measured_us for launch in job.launches] == [2.25, None, 2.25, 2.25, 2.75, 3.5, 12]


def test_what_a_device_cannot_run_is_named(equipped):
    job = equipped.submit(files={"test_k.py": HEADER + OBSTACLES}, executor="npu", wait=300)
    errors = [finding for finding in job.findings if finding.severity == "error"]
    for finding, words in zip(errors, ["asserts", "addresses as numbers", "prints"], strict=True):
        assert finding.kind == "unsupported" and words in finding.message


def test_an_exception_in_the_executor_is_the_services_fault(equipped):
    source = HEADER + MATMUL + "triton.runtime.driver.active.launcher_cls.args[0].executor._device.access = None\n"
    source += "matmul[(3,)](a, b, c, 32)"
    job = equipped.submit(files={"k.py": source}, executor="npu", wait=300)
    assert (job.status, job.findings[-1].kind) == ("error", "service")


def test_jobs_take_turns_at_the_device_and_only_they_can_open_it(equipped, cann):
    def submit(executor, seconds=0):
        source = f"DEV, SECONDS = {str(cann.parent / 'dev')!r}, {seconds}\n{PROBE}"
        return equipped.submit(files={"test_k.py": source}, executor=executor).id

    holding, waiting, other = submit("npu", seconds=500), submit("npu"), submit("simulator")
    try:
        simulated = equipped.wait(other, 300)
        assert [equipped.job(each).status for each in (holding, waiting)] == ["running", "queued"]
    finally:
        equipped.cancel(holding)
    stdout = equipped.wait(waiting, 300).stdout
    assert "opens [None, None, None]\ncontrols ['ENOTTY', 'ENOSYS']\ndriver {False}\nfiles {True}" in stdout
    assert "packages {True}" in stdout
    assert "opens ['EACCES', 'EACCES', 'EACCES']\ncontrols ['ENOSYS', 'ENOSYS']\ndriver {True}" in simulated.stdout


def test_a_job_without_its_device_is_refused_at_once(client, equipped):
    with pytest.raises(NpuboltError, match="No worker has an NPU"):
        client.submit(ADD, executor="npu")
    with pytest.raises(NpuboltError, match=r"No worker's NPU is an Ascend910B1\. .* Ascend910B4"):
        equipped.submit(ADD, executor="npu", target="Ascend910B1")
