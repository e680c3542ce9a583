"""Files that are written as LLVM's tests are."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from compiler.languages import lit
from tests.support import DEFAULT

GOOD = "func.func @f(%x: {0}) {{\n  %unused = arith.{1} %x, %x : {0}\n  return\n}}\n"
FLOATS, INTEGERS = GOOD.format("f32", "addf"), GOOD.format("i32", "addi")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_part_is_processed_alone_and_every_dump_shows_them_all(compile_ir, ending, tmp_path):
    text = f"// a heading\n// -----\n{FLOATS}// ----- \n{INTEGERS}// -----\n".replace("\n", ending)
    result = compile_ir(text, file="k.mlir", passes=["cse"])
    assert not result.findings
    assert [("addf" in dump.ir, "addi" in dump.ir) for dump in result.dumps.values()] == [(1, 1), (0, 1), (0, 0)]
    dump = result.dumps[1]
    [stack] = (stack for line, stack in zip(dump.ir.split("\n"), dump.lines, strict=True) if "addi" in line)
    assert dump.sources[stack[0]].line == 9

    for name in ("compile.sh", "kernel.input.mlir"):
        (tmp_path / name).write_bytes(result.artifacts[name])
    path = f"{Path(sys.executable).parent}:{os.defpath}"
    subprocess.run(
        ["sh", "compile.sh"], cwd=tmp_path, env={"PATH": path, "PYTHONPATH": DEFAULT.front_end.packages}, check=True
    )
    for output in ((tmp_path / "kernel.output.mlir").read_bytes(), result.artifacts["kernel.output.mlir"]):
        assert output.count(b"func.func") == 2 and b"arith" not in output


def test_a_fault_in_one_part_stands_on_its_line_and_the_others_still_run(compile_ir):
    result = compile_ir(
        f"{FLOATS}// -----\n{GOOD.format('f32', 'addi')}// -----\n{INTEGERS}", file="k.mlir", passes=["cse"]
    )
    assert [(each.kind, each.line) for each in result.findings] == [("compile-error", 7)]
    assert not result.compilation.succeeded and [each.name for each in result.passes] == ["input", "cse", "cse"]


def test_a_banner_of_dashes_splits_nothing():
    assert len(lit.parts(f"{FLOATS}// ----------\n{INTEGERS}")) == 1


@pytest.mark.parametrize("unknown", ['"placeholder.use"() : () -> ()', "func.func private @g(!placeholder.type)"])
def test_unknown_dialects_are_for_passes_alone(compile_ir, unknown):
    assert "placeholder" in compile_ir(unknown, file="k.mlir", passes=["cse"]).dumps[0].ir
    [finding] = compile_ir(unknown, file="k.mlir").findings
    assert "Only a job with `passes`" in finding.message and "-allow-" not in finding.message


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("%s -split-input-file -verify-diagnostics -o - | FileCheck %s --check-prefix=A", []),
        (
            '-cse --canonicalize="top-down=false max-iterations=2" <%s 2>&1',
            ["cse", "canonicalize=top-down=false max-iterations=2"],
        ),
        ("%s \\\n// RUN:   -pass-pipeline='builtin.module(cse)' \\\n// RUN: | FileCheck %s", ["builtin.module(cse)"]),
        ("--cse --mlir-print-op-generic %s|bishengir-opt -inline | FileCheck -v %s", ["cse", "inline"]),
    ],
)
def test_a_run_line_is_read_as_a_shell_would(command, passes):
    assert lit.runs(f"\n// RUN: bishengir-opt {command}\n// RUN: other -flag\n") == [lit.Run(2, passes)]


def test_run_lines_are_chosen_by_number_and_checked_as_any_passes(compile_ir):
    flags = ["", "-canonicalize", "--inject-ir=file-path=x", "--test-assign-fusion-kind --fusion-kind=ANY_PB"]
    text = "".join(f"// RUN: bishengir-opt {each} %s\n" for each in flags) + FLOATS
    first, second, third, fourth, fifth = (compile_ir(text, file="k.mlir", passes=[f"RUN{n}"]) for n in range(1, 6))
    assert not first.findings and [each.name for each in first.passes] == ["input"]
    assert [each.name for each in second.passes] == ["input", "canonicalize"]
    assert "not allowed" in third.findings[0].message
    assert not fourth.findings and b"--fusion-kind=ANY_PB" in fourth.artifacts["compile.sh"]
    assert "lines is 4" in fifth.findings[0].message
