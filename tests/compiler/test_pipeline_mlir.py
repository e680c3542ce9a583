import re

import pytest

from tests.compiler.dumps import final_dump, stack_of
from tests.paths import CASES

SQUARE = (CASES / "square.mlir").read_text()
FUSED = (CASES / "fused.mlir").read_text()
BARE = re.sub(r" attributes \{.*\} \{", " {", FUSED)
LARGE = FUSED.replace("96x1000", "4096x4096")
TORCH = """
!t = !torch.vtensor<[64,32],f32>
func.func @f(%x: !t) -> !t {
  %y = torch.aten.exp %x : !t -> !t
  return %y : !t
}"""
HFUSION = """
func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %n = tensor.dim %x, %zero : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %y = hfusion.elemwise_unary {fun = #hfusion.unary_fn<sqrt>} ins(%x : tensor<?xf32>) outs(%empty : tensor<?xf32>)
       -> tensor<?xf32>
  return %y : tensor<?xf32>
}"""
GENERIC = """// Neither tt.func nor torch.aten.exp, and no hivm.hir.load.
"func.func"() <{sym_name = "f", function_type = (tensor<64xf32>) -> tensor<64xf32>}> ({
^bb0(%x: tensor<64xf32>):
  %y = "arith.mulf"(%x, %x) {note = "tt.func !torch.int"} : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  "func.return"(%y) : (tensor<64xf32>) -> ()
}) : () -> ()"""
MATMUL = """
!t = tensor<64x64xf16>
func.func @f(%a: !t, %b: !t) -> !t {
  %empty = tensor.empty() : !t
  %c = linalg.matmul ins(%a, %b : !t, !t) outs(%empty : !t) -> !t
  return %c : !t
}"""
RECIPROCAL = """
!t = tensor<16xi32>
func.func @f(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %y = hfusion.elemwise_unary {fun = #hfusion.unary_fn<rec>} ins(%x : !t) outs(%empty : !t) -> !t
  return %y : !t
}"""


def only_finding(result):
    [finding] = result.findings
    assert not result.compilation.succeeded
    return finding


@pytest.mark.parametrize(
    ("text", "call", "line", "options"),
    [
        (SQUARE, "vmul", 9, {}),
        (FUSED, "vexp", 6, {"enable-hfusion-compile": True, "block-dim": 40}),
        (HFUSION, "vsqrt", 6, {"enable-hfusion-compile": True, "block-dim": 40}),
        (GENERIC, "vmul", 4, {"enable-hfusion-compile": True, "block-dim": 40}),
        (TORCH, "vexp", 4, {"enable-torch-compile": True, "enable-hfusion-compile": True, "block-dim": 40}),
    ],
    ids=["hivm", "linalg", "dynamic hfusion", "generic form", "torch"],
)
def test_each_level_gets_its_flags_and_keeps_its_lines(compile_ir, text, call, line, options):
    result = compile_ir(text, file='核 "1"/k.mlir')
    assert not result.findings and result.compilation.options == options
    assert stack_of(final_dump(result), f"call @{call}") == [('核 "1"/k.mlir', line)]


def test_torch_is_refused_for_the_chips_whose_compiler_lacks_it(compile_ir):
    assert "does not read the torch dialect" in only_finding(compile_ir(TORCH, "Ascend950PR_9579")).message


def test_graph_that_overflows_is_told_of_the_option_that_helps(compile_ir):
    crowded = {"hfusion-max-buffer-count-tuning": -1}
    finding = only_finding(compile_ir(LARGE, file="k.mlir", options=crowded))
    assert (finding.kind, finding.line) == ("memory-overflow", 4) and "enable-tuning-mode=true" in finding.message
    retried = compile_ir(LARGE, file="k.mlir", options=crowded | {"enable-tuning-mode": True})
    assert retried.compilation.succeeded and [each.kind for each in retried.findings] == ["compiler-fallback"]


def test_matrix_product_is_tiled_for_cube_cores(compile_ir):
    result = compile_ir(MATMUL, "Ascend910B1", file="k.mlir", options={"cube-tiling-tuning": "32,32,64"})
    assert not result.findings and result.compilation.options["block-dim"] == 24


@pytest.mark.parametrize("text", [BARE, BARE.replace("func.func", "func.func private")], ids=["public", "private"])
def test_lone_function_becomes_the_entry_in_a_visible_step(compile_ir, text):
    result = compile_ir(text, file="k.mlir")
    assert [each.name for each in result.passes[:2]] == ["input", "add-entry-attributes"]
    assert "hacc.entry" not in result.dumps[0].ir and "hacc.entry" in result.dumps[1].ir
    assert final_dump(result).ir == final_dump(compile_ir(FUSED, file="k.mlir")).ir


def test_strings_are_not_taken_for_attributes(compile_ir):
    text = 'func.func @f() attributes {note = "hacc.entry attributes {"} { return }'
    result = compile_ir(text, file="k.mlir")
    assert not result.findings and 'hacc.function_kind<DEVICE>, note = "hacc.entry attributes {"}' in result.dumps[1].ir
    assert "Which of f, g" in only_finding(compile_ir(text + "func.func @g() { return }", file="k.mlir")).message


def test_constant_of_thousands_of_digits_is_unsupported(compile_ir):
    text = f"""
    !t = memref<i20000, #hivm.address_space<gm>>
    func.func @f(%out: !t) attributes {{hacc.entry, hivm.storage_aligned}} {{
      %huge = arith.constant {"9" * 5000} : i20000
      memref.store %huge, %out[] : !t
      return
    }}"""
    assert "a value of type i20000" in compile_ir(text, file="k.mlir").unrunnable.message


def test_one_of_several_functions_must_be_named(compile_ir):
    text = re.sub(r" attributes \{.*\} \{", " {", SQUARE) + "func.func @other() { return }"
    assert "Which of square, other is the kernel?" in only_finding(compile_ir(text, file="k.mlir")).message
    assert "Did you mean square?" in only_finding(compile_ir(text, file="k.mlir", kernel="sqare")).message
    result = compile_ir(text, file="k.mlir", kernel="square")
    assert re.findall(r"@(\w+)\(.*hacc\.entry", result.dumps[1].ir) == ["square"] and not result.findings


def test_file_as_people_save_it_compiles_alike(compile_ir):
    saved = "\ufeff" + SQUARE.replace("Hand-written", "手写的").replace("\n", "\r\n")
    assert final_dump(compile_ir(saved, file="k.mlir")) == final_dump(compile_ir(SQUARE, file="k.mlir"))


@pytest.mark.parametrize("text", ["", "// nothing", "module {}", "func.func private @declared()"])
def test_no_function(compile_ir, text):
    finding = only_finding(compile_ir(text, file="k.mlir"))
    assert (finding.kind, finding.file) == ("compile-error", "k.mlir") and "no function" in finding.message


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (SQUARE.replace("vmul", "vmool"), 9, "'hivm.hir.vmool' is unknown"),
        (SQUARE.replace("%tile, %tile", "%tile\uff0c%tile"), 9, "unexpected character"),
        (SQUARE.replace("%product =", "%tile ="), 7, "previously defined here (line 6)"),
        ("tt.func @f(%a: i32) {\n %b = arith.addf %a, %a : i32\n tt.return\n}", 2, "must be floating-point-like"),
        ("\0\1\2", 1, "unexpected character"),
        (f"oops // k.mlir:{'9' * 5000}: error: quoted", 1, "'oops' is unknown"),
    ],
    ids=["unknown operation", "full-width comma", "note", "ttir", "binary", "comment like a message"],
)
def test_syntax_error_is_on_its_line(compile_ir, text, line, words):
    finding = only_finding(compile_ir(text, file="my 核.mlir"))
    assert (finding.kind, finding.file, finding.line) == ("compile-error", "my 核.mlir", line)
    assert words in finding.message


@pytest.mark.parametrize(
    "rest", [": i32 // old.mlir:7:1: error: x", ": i32 // 核.mlir:7:1: error: x", '{a = "old.mlir:7: error: x"} : i32']
)
def test_a_quoted_source_line_is_no_diagnostic(compile_ir, rest):
    text = f"func.func @f(%a: i32) {{\n%b = arith.addf %a, %a {rest}\nreturn\n}}"
    assert only_finding(compile_ir(text, file="k.mlir")).line == 2


def test_location_in_the_text_reads_no_file(compile_ir, tmp_path):
    (tmp_path / "notes").write_text("private words\n")
    text = f'func.func @f(%a: i32) {{\n %b = arith.addf %a, %a : i32 loc("{tmp_path}/notes":1:1)\n return\n}}'
    result = compile_ir(text, file="k.mlir")
    assert only_finding(result).line == 2
    assert b"private words" not in result.artifacts["log.txt"]


def test_crash_names_the_pass_and_the_signal(compile_ir):
    result = compile_ir((CASES / "crashes_compiler.mlir").read_text(), file="k.mlir")
    finding = only_finding(result)
    assert (finding.kind, finding.origin) == ("compiler-crash", "compiler")
    assert "SIGABRT in the pass hivm-plan-memory: PlanMemory Traverse IR Failed." in finding.message
    assert [each.name for each in result.passes if each.failed] == [result.passes[-1].name] == ["hivm-plan-memory"]
    assert len(result.passes) > 100


def test_failure_of_our_back_end_keeps_the_passes(compile_ir, monkeypatch):
    def fail(*arguments, **keywords):
        raise RuntimeError("bad LLVM IR")

    monkeypatch.setattr("compiler.device.build.Backend.build", fail)
    result = compile_ir(SQUARE, file="k.mlir")
    assert result.unrunnable.kind == "unsupported" and "bad LLVM IR" in result.unrunnable.message
    assert result.compilation.succeeded and result.passes[-1].stage == "final"


def test_unknown_target_offers_the_nearest(compile_ir):
    assert "Did you mean Ascend910B4" in only_finding(compile_ir(SQUARE, "Ascend910B44", file="k.mlir")).message


@pytest.mark.parametrize(
    "passes",
    [["hfusion-normalize-ops"], ["--hfusion-normalize-ops"], ["builtin.module(func.func(hfusion-normalize-ops))"]],
)
def test_passes_show_the_casts_that_an_integer_reciprocal_gains(compile_ir, passes):
    result = compile_ir(RECIPROCAL, file="k.mlir", passes=passes)
    assert [(each.name, each.changed) for each in result.passes] == [("input", True), ("hfusion-normalize-ops", True)]
    assert "hfusion.cast" not in result.dumps[0].ir and result.dumps[1].ir.count("hfusion.cast") == 2
    assert b"hfusion.cast" in result.artifacts["kernel.output.mlir"]
    assert result.compilation.succeeded and result.executable is None


@pytest.mark.parametrize("target", ["Ascend910B4", "Ascend950PR_9579"])
def test_passes_and_pipelines_mix(compile_ir, target):
    passes = ["canonicalize=top-down=false", "func.func(cse", "canonicalize{max-iterations=2})", "symbol-dce"]
    result = compile_ir(FUSED, target, file="k.mlir", passes=passes)
    assert [each.name for each in result.passes] == ["input", "canonicalize", "cse", "canonicalize", "symbol-dce"]
    assert b"linalg.elemwise_unary" in result.artifacts["kernel.output.mlir"]


@pytest.mark.parametrize(
    ("passes", "words"),
    [
        (["hfusion-normalise-ops"], "Did you mean hfusion-normalize-ops"),
        (["canonicalize=topdown=false"], "Did you mean top-down"),
        (["canonicalize=top-down=maybe"], "'maybe' is invalid"),
        (["builtin.module(hfusion-normalize-ops)"], "did you intend to nest"),
        (["fnuc.func(cse)"], "No pass ran"),
        (["func.func(cse"], "not closed"),
        ([], "names no pass"),
        (["-o=out.mlir"], "no pass 'o'"),
        (["--mlir-print-ir-tree-dir=dumps"], "no pass"),
        (["@arguments"], "expected NAME"),
        (["transform-preload-library=transform-library-paths=k.mlir"], "not allowed"),
        (["func.func(snapshot-op-locations{filename=out})"], "not allowed"),
        (["hfusion-auto-schedule=external-tiling-func-path=k.mlir"], "not allowed"),
        (["inline{default-pipeline=cse}"], "not allowed"),
    ],
)
def test_bad_passes(compile_ir, passes, words):
    assert words in only_finding(compile_ir(FUSED, file="k.mlir", passes=passes)).message


def test_passes_do_not_take_ttir(compile_ir):
    result = compile_ir("tt.func @f() { tt.return }", file="k.mlir", passes=["cse"])
    assert "cannot read TTIR" in only_finding(result).message
