import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from compiler.errors import CompileFailed
from compiler.targets import TARGETS
from compiler.toolchains import options
from compiler.toolchains.capabilities import describe
from tests.support import DEFAULT

A2, A5 = TARGETS["Ascend910B4"], TARGETS["Ascend950PR_9579"]


@pytest.fixture(scope="module")
def run_tool(tools, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tool")
    (folder / "empty.mlir").write_text("module {}")

    def run(tool, *arguments):
        command = [tools.path(tool), *arguments]
        done = subprocess.run(command, cwd=folder, env=tools.environment(folder), capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_describing_loads_no_compiler():
    code = "import sys; from compiler.toolchains import capabilities as c, installed as i; c.describe(i.standard())"
    code += "; assert not {'triton', 'llvmlite'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert describe([DEFAULT]).versions["ascendnpu-ir"] == "1.2.0"


def test_targets_are_those_of_the_compilers(run_tool):
    helps = run_tool("bishengir-compile", "--help") + run_tool("bishengir-compile-a5", "--help")
    assert set(re.findall(r"^ +=(Ascend\S+)", helps, re.MULTILINE)) == set(TARGETS)
    for target in describe([DEFAULT]).targets:
        assert target.runnable == target.name.startswith(("Ascend910B", "Ascend910_93"))


def test_sizes_are_those_that_the_compiler_plans_with(run_tool):
    def specification(target):
        argument = f"--hacc-append-device-spec=target={target.name}"
        module = run_tool(DEFAULT.tool_for("bishengir-opt", target), "empty.mlir", argument)
        return {name: int(value) for name, value in re.findall(r'dl_entry<"(\w+)", (\d+)', module)}

    with ThreadPoolExecutor(2) as pool:
        for target, emitted in zip(TARGETS.values(), pool.map(specification, TARGETS.values()), strict=True):
            assert (target.cube_cores, target.vector_cores) == (
                emitted["CUBE_CORE_COUNT"],
                emitted["VECTOR_CORE_COUNT"],
            )
            for memory in ("ub", "l1", "l0a", "l0b", "l0c"):
                assert getattr(target, f"{memory}_bytes") * 8 == emitted[f"{memory.upper()}_SIZE"]


@pytest.mark.parametrize("target", [A2, A5], ids=lambda target: target.name)
def test_the_binary_takes_every_option_that_is_offered_for_it(run_tool, target):
    tool = DEFAULT.tool_for("bishengir-compile", target)
    listed = set(re.findall(r"^  --([\w-]+)", run_tool(tool, "--help"), re.MULTILINE))
    offered = [option for option in describe([DEFAULT]).options if options.applies(option.name, target)]
    assert {option.name for option in offered} == listed & set(options.OPTIONS)
    for pick in range(4):
        chosen = {}
        for option in offered:
            values = option.choices or ([True, False] if option.type == "bool" else [option.minimum, option.maximum])
            chosen[option.name] = values[pick % len(values)]
        options.check(chosen, target)
        # The tool complains of each bad argument before it comes to --version.
        assert run_tool(tool, *(f"--{name}={options.spelled(value)}" for name, value in chosen.items()), "--version")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"enable-auto-multibuffer": True}, "Did you mean enable-auto-multi-buffer"),
        ({"save-temps": "elsewhere"}, "no compiler option"),
        ({"enable-vf-fusion": True}, "The compiler for Ascend910B4 has no option enable-vf-fusion"),
        ({"tile-mix-vector-loop": 0}, "a whole number from 1 to 64"),
        ({"tile-mix-vector-loop": True}, "a whole number"),
        ({"tile-mix-vector-loop": "2,2"}, "a whole number"),
        ({"cube-tiling-tuning": "128,9999,1"}, "a list of numbers from -1 to 4096"),
        ({"enable-preload": "yes -o x"}, "true or false"),
        ({"limit-auto-multi-buffer-buffer": "all"}, "one of no-limit, only-cube, only-vector"),
    ],
)
def test_bad_options(given, words):
    with pytest.raises(CompileFailed) as failure:
        options.check(given, A2)
    assert words in failure.value.findings[0].message


def test_the_pipeline_checks_options_itself(compile_ir):
    result = compile_ir("func.func @f() { return }", options={"o": "elsewhere"})
    assert "no compiler option 'o'" in result.findings[0].message and not result.passes
