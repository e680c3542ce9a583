import pytest

from compiler.device.instrument.library import Library
from compiler.pipeline import Compiler
from compiler.request import CompileRequest
from compiler.toolchains.installed import find
from compiler.toolchains.toolchain import Toolchain, UnusableToolchain
from npubolt.errors import NpuboltError
from tests.paths import ROOT
from tests.support import DEFAULT, TOOLCHAINS
from worker import toolchain_command as command
from worker.sandbox.policy import Policy
from worker.settings import WorkerSettings

MIXED = ROOT / "tests/cases/matmul_silu.py"
HIVM = ROOT / "examples/hivm_exp.mlir"


def test_one_kernel_is_compiled_by_both_and_compared(equipped):
    old, new = (equipped.submit(MIXED, toolchain=name, wait=300) for name in ("1.1.0", None))
    assert (old.status, new.status) == ("passed", "passed"), (old.findings, new.findings)
    assert [job.compilations[0].toolchain for job in (old, new)] == ["1.1.0", "1.2.0"]
    divergence = equipped.divergence(new.id, 0, against=old.id)
    first = divergence.pairs[divergence.first]
    assert (first.after or first.before).stage in ("hfusion", "hivm")  # Triton's stages are the same
    diff = equipped.diff(new.id, 0, first.after_index, against=old.id, against_index=first.before_index)
    assert diff.changes and not divergence.same_inputs
    final = equipped.download(old.id, "compilations/0/kernel.hivm.mlir").decode()
    assert "test-toolchains" not in final and "<site-packages>/ascendnpuir/lib" in final
    assert b"ascendnpu-ir 1.1.0" in equipped.download(old.id, "compilations/0/compile.sh")


def test_each_has_its_own_operator_library(toolchains, cache):
    new, _, old = (set(Library("vector", cache, each).templates()) for each in find(toolchains))
    assert old and new - old


def test_the_default_by_its_name_shares_its_cache(equipped):
    jobs = [equipped.submit(HIVM, toolchain=name, compile_only=True, wait=300) for name in (None, "1.2.0", "1.1.0")]
    assert [job.compilations[0].cached for job in jobs] == [False, True, False]


def test_what_a_toolchain_lacks_is_said(equipped):
    listed = {choice.name: choice for choice in equipped.toolchains()}
    assert [name for name, choice in listed.items() if choice.default] == ["1.2.0"]
    assert list(listed) == ["1.2.0", "triton-3.6", "1.1.0"]
    assert "enable-preload" in listed["1.1.0"].lacks["bishengir-compile"]
    [finding] = equipped.submit(HIVM, toolchain="1.1.0", options={"enable-preload": True}, wait=300).findings
    assert finding.kind == "unsupported" and "1.1.0 has no option enable-preload" in finding.message
    with pytest.raises(NpuboltError, match=r"no toolchain '1\.3\.0'.* 1\.1\.0, 1\.2\.0"):
        equipped.submit(HIVM, toolchain="1.3.0")


def test_a_cann_folder_is_added_and_removed(cann, cache, tmp_path, toolchain_command):
    folder = tmp_path / "cann-8.5"
    tools = folder / "tools/bishengir/bin"
    tools.mkdir(parents=True)
    (tools / "hivmc").symlink_to(cann / "tools/bishengir/bin/hivmc")
    for name in ("bishengir-compile", "bishengir-opt"):
        (tools / name).symlink_to(DEFAULT.folder / "bin" / name)
    added = toolchain_command(tmp_path / "added", "add", str(folder), "--name", "site")
    assert "makes kernel.o" in added.stdout and "only compiles" in added.stdout, added.stderr

    compiler = Compiler(cache, toolchain=find(tmp_path / "added")[-1])
    results = []
    for target in ("Ascend910B4", "Ascend950PR_9579"):
        (tmp_path / target).mkdir()
        results.append(compiler.compile(CompileRequest(ir=HIVM.read_text(), target=target), tmp_path / target))
    assert (results[0].compilation.toolchain, results[0].compilation.binary) == ("site", "npu")
    assert "site has no operator library" in results[0].unrunnable.message
    assert "site has no bishengir-opt-a5" in results[1].findings[0].message

    settings = WorkerSettings(toolchains_dir=tmp_path / "added")
    tools.rename(folder / "moved")
    with pytest.raises(UnusableToolchain, match="toolchain remove site"):
        find(settings.toolchains)
    command.remove(settings, "site")
    assert len(find(settings.toolchains)) == len(TOOLCHAINS) and (folder / "moved/hivmc").exists()


def test_a_compiler_without_dumps_is_refused(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("bishengir-compile", "bishengir-opt"):
        (tmp_path / "bin" / name).write_text("#!/bin/sh\necho '  --bishengir-print-ir-after=<pass>'\n")
        (tmp_path / "bin" / name).chmod(0o755)
    with pytest.raises(UnusableToolchain, match="cannot print the IR after each pass"):
        Toolchain.examine("old", DEFAULT.front_end, tmp_path)


def test_a_toolchain_is_readable_inside_the_hidden_data_folder(tmp_path):
    (folder := WorkerSettings(data_dir=tmp_path, toolchains_dir=None).toolchains / "1.1.0").mkdir(parents=True)
    grants = Policy(hidden=[tmp_path], readable=[folder]).grants()
    assert [path for path in grants if path.is_relative_to(tmp_path)] == [folder]


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        ("1.2.0", None, "already"),
        ("latest", None, "neither a release"),
        ("1.1.0", "../up", "cannot be a name"),
        ("{cann}", None, "has no bishengir-compile"),
        ("{cann}/lib64", None, "not CANN"),
    ],
)
def test_a_refused_addition_leaves_nothing(cann, tmp_path, source, name, words):
    with pytest.raises(UnusableToolchain, match=words):
        command.add(WorkerSettings(toolchains_dir=tmp_path), source.format(cann=cann), name)
    assert list(tmp_path.iterdir()) == []
