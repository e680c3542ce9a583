import pytest

PRELUDE = "import torch, torch_npu, triton, triton.language as tl\nfrom kernels import *\n"
OVERRUN = "x = torch.zeros(16, device='npu')\nfor _ in range(2): fill[(1,)](x, 2.0, 64)\nprint('went on')\n"
FAULT = "for _ in range(2): positive[(1,)](torch.zeros(1).npu())\nprint('went on')\n"


def test_a_script_runs_as_main_with_the_same_data_each_time(run):
    source = f"""{PRELUDE}import numpy, os, random
if __name__ == "__main__":
    x = torch.randn(100, device="npu")
    add[(2,)](x, x, x, 100, 64)
    print(os.environ["WHO"], x.sum().item(), numpy.random.rand(), random.random())
"""
    first, second = (run({"main.py": source}, env={"WHO": "me"}) for _ in range(2))
    assert (first.status, first.findings) == ("passed", [])
    assert [(launch.kernel, launch.grid, launch.compilation) for launch in first.launches] == [("add", (2, 1, 1), 0)]
    assert first.stdout.startswith("me ")
    assert first.stdout == second.stdout


def test_a_file_as_saved_on_windows_in_chinese(run, errors):
    source = f"""{PRELUDE}# 核函数
@triton.jit
def 写(out_ptr):  # 越界
    tl.store(out_ptr + tl.arange(0, 64), 1.0)
print("开始")
写[(1,)](torch.zeros(8).npu())
"""
    job = run({"我的 算子/核 100%.py": source.replace("\n", "\r\n").encode("utf-8-sig")})
    assert errors(job) == [("out-of-bounds", "我的 算子/核 100%.py", 6)]
    assert job.stdout == "开始\n"


def test_an_overrun_lets_the_script_go_on_and_fails_the_job(run, errors):
    job = run({"main.py": PRELUDE + OVERRUN})
    assert (job.status, job.stdout) == ("failed", "went on\n")
    assert errors(job) == [("out-of-bounds", "kernels.py", 17)]


def test_a_fault_stops_the_script_with_one_finding(run, errors):
    job = run({"main.py": PRELUDE + FAULT})
    assert errors(job) == [("assert", "kernels.py", 22)]
    assert "went on" not in job.stdout


def test_an_ignored_fault_lets_the_script_go_on_and_is_reported_once(run, errors):
    job = run({"main.py": PRELUDE + FAULT}, ignore=["assert"])
    assert (job.status, len(job.launches), len(errors(job))) == ("passed", 2, 1)
    assert job.stdout.endswith("went on\n")


def test_a_caught_fault_still_fails_the_job(run, errors):
    job = run({"main.py": PRELUDE + "try: positive[(1,)](torch.zeros(1).npu())\nexcept RuntimeError: pass"})
    assert (job.status, errors(job)) == ("failed", [("assert", "kernels.py", 22)])


REJECTED = """@triton.jit
def helper(x):
    return tl.sum(x, 3)
@triton.autotune([triton.Config({})], key=[])
@triton.jit
def kernel(x_ptr):
    tl.store(x_ptr, helper(tl.arange(0, 8)))
kernel[(1,)](torch.zeros(1).npu())"""
KERNEL = "@triton.jit\ndef kernel(x_ptr):\n    {}\nkernel[(1,)](torch.zeros(8).npu())"


@pytest.mark.parametrize(
    ("source", "kind", "line", "words"),
    [
        ("def f():\n    torch.ones(2) + torch.ones(3)\nf()", "exception", 4, 'File "main.py", line 5'),
        ("x = (", "exception", 3, "SyntaxError"),
        ("import no_such_package", "exception", 3, "--with NAME"),
        ("import worker", "exception", 3, "No module named 'worker'"),
        ("raise SystemExit(3)", "exception", 3, "status 3"),
        ("torch.ones(1, device='cuda')", "exception", 3, '"npu"'),
        ("fill[1](torch.zeros(64).npu(), 2.0, 64)", "exception", 3, "kernel[(64,)]"),
        ("raise SystemExit(0)", "nothing-to-run", None, "`launch`"),
        ("torch_npu.npu_moe_init_routing(1)", "unsupported", 3, "torch_npu.npu_moe_init_routing"),
        ("torch.npu.mstx", "unsupported", 3, "npu.mstx"),
        ("import torch_npu._inductor", "unsupported", 3, "torch_npu._inductor"),
        ("torch.empty(1 << 50, device='npu')", "limit", 3, "memory"),
        ("fill[(70_000,)](torch.zeros(64).npu(), 2.0, 64)", "grid-limit", 3, "TRITON_ALL_BLOCKS_PARALLEL"),
        (REJECTED, "compile-error", 5, "axis"),
        (KERNEL.format("tl.static_assert(False, 'no good')"), "compile-error", 5, "no good"),
        (KERNEL.format("tl.store(x_ptr, undefined)"), "compile-error", 5, "undefined"),
        (KERNEL.format("tl.device_assert(tl.load(x_ptr) > 0)"), "assert", 5, "tl.load(x_ptr) > 0"),
        (KERNEL.format("assert tl.load(x_ptr) > 0, 'not positive'"), "assert", 5, "not positive"),
    ],
)
def test_what_ends_a_script_is_one_finding_on_its_line(run, errors, source, kind, line, words):
    job = run({"main.py": PRELUDE + source})
    assert (job.status, errors(job)) == ("failed", [(kind, "main.py", line)])
    message = job.findings[-1].message
    assert words in message
    assert not any(ours in message for ours in ('"/', "site-packages", "worker/host"))


def test_an_exception_in_the_simulator_is_the_services_fault(run, errors):
    source = f"""{PRELUDE}x = torch.zeros(64).npu()
fill[(1,)](x, 2.0, 64).kernel.compiled.executable.target = None
fill[(1,)](x, 2.0, 64)
"""
    job = run({"main.py": source})
    assert (job.status, errors(job)) == ("error", [("service", "main.py", 5)])
    assert "AttributeError" in job.findings[-1].message


def test_an_uncaught_overflow_is_on_the_kernels_line(run, errors):
    job = run({"main.py": PRELUDE + "x = torch.ones(100).npu()\nadd[(1,)](x, x, x, 100, 65536)"})
    assert errors(job) == [("memory-overflow", "kernels.py", 8)]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("torch_npu.npu_sort_v9(1)", "torch_npu.npu_sort_v9"),
        ("torch.npu.stress_detect()", "torch_npu.npu.stress_detect"),
        ("torch.ops.npu.npu_sort_v9(1)", "torch.ops.npu.npu_sort_v9"),
        ("from torch_npu import npu_sort_v9", "torch_npu.npu_sort_v9"),
        ("import torch_npu.onnx", "torch_npu.onnx"),
    ],
)
def test_what_torch_npu_lacks_is_named(run, line, name):
    [finding] = run({"main.py": f"import torch, torch_npu\n{line}"}).findings
    assert (finding.kind, finding.line) == ("unsupported", 2) and f"has no {name}." in finding.message


def test_a_script_gets_its_arguments_and_its_files_come_back(run, client):
    source = """
        import os, sys
        os.makedirs("plots/.cache")
        for name in ("plots/a.txt", "plots/.cache/b", "data.txt"):
            open(name, "a").write(" ".join(sys.argv))
        os.symlink("/etc/hostname", "link")
        """
    job = run({"main.py": source, "data.txt": "old "}, args=["--size", "a b"])
    kept = {
        each.name: client.download(job.id, each.name) for each in client.artifacts(job.id) if "outputs/" in each.name
    }
    assert kept == {"outputs/plots/a.txt": b"main.py --size a b", "outputs/data.txt": b"old main.py --size a b"}


@pytest.mark.parametrize(
    ("executor", "host"),
    [
        ("simulator", "host"),
        ("reference", "host"),
        ("simulator", "type('Pointer', (), {'data_ptr': host.data_ptr, 'dtype': host.dtype})"),
    ],
)
def test_a_host_tensor_fails_a_launch_that_touches_it(run, errors, executor, host):
    launches = (
        "x, host = torch.ones(64).npu(), torch.ones(64)\nadd[(1,)](x, host, x, 0, 64)\nadd[(1,)](x, host, x, 64, 64)"
    )
    job = run({"main.py": PRELUDE + launches.replace("(x, host,", f"(x, {host},")}, executor=executor)
    assert errors(job) == [("bad-launch", "main.py", 5)]
    assert "is on the CPU, and the kernel reaches for it at kernels.py:" in job.findings[-1].message


def test_users_modules_may_have_our_names(run):
    files = {
        "main.py": "import compiler, app.ops, store\nprint(compiler.mine, app.ops.mine, store.mine)",
        "compiler.py": "mine = 1",
        "app/ops.py": "mine = 2",
        "store/__init__.py": "mine = 3",
    }
    assert run(files).stdout == "1 2 3\n"


def test_our_functions_can_be_found_by_their_modules_beside_a_users_of_that_name(run):
    source = "import host, pickle, triton\nprint(host.mine, pickle.loads(pickle.dumps(triton.compile.func)).__name__)"
    assert run({"main.py": source, "host.py": "mine = 1"}).stdout == "1 _compile\n"


def test_compile_only_excuses_what_follows_a_launch(run):
    job = run({"main.py": PRELUDE + OVERRUN + "assert x[0] == 2"}, compile_only=True)
    assert (job.status, job.findings, len(job.compilations), job.launches) == ("passed", [], 1, [])
    assert "Skipped the rest" in job.stdout


def test_a_kernel_for_a_chip_that_is_not_simulated(run, errors, client):
    target = next(target.name for target in client.targets() if "950" in target.name)
    job = run({"main.py": PRELUDE + OVERRUN}, target=target, executor="simulator")
    assert [kind for kind, _, _ in errors(job)] == ["unsupported"]
    assert job.compilations[0].succeeded


def test_a_generated_kernel_keeps_its_lines(run):
    kernel = """import triton, triton.language as tl
@triton.jit
def even(x_ptr):
    i = tl.arange(0, 16)
    tl.store(x_ptr, tl.sum(tl.load(x_ptr + i, mask=i % 16 * 2 < 8, other=0)))
"""
    source = f"""
        import pathlib, sys, torch
        (pathlib.Path.home() / "generated.py").write_text({kernel!r})
        sys.path.append(str(pathlib.Path.home()))
        import generated
        generated.even[(1,)](torch.ones(4).npu())
        """
    job = run({"main.py": source})
    [found] = [each for each in job.findings if each.kind == "out-of-bounds"]
    assert (found.file, found.line, found.origin, job.status) == ("generated.py", 5, "compiler", "passed")
