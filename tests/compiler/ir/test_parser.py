import re

import pytest

from compiler.capture.runner import Runner
from compiler.ir import syntax
from compiler.ir.parser import parse
from compiler.ir.syntax import ParseError
from compiler.ir.types import MemRef, parse_type
from tests.paths import CASES

MODULE = r"""
#map = affine_map<(d0) -> (d0 + 1)>
"builtin.module"() ({
  "func.func"() <{function_type = (i1, memref<?xf32>) -> (), sym_name = "k\22 loc("}> ({
  ^bb0(%arg0: i1 loc("k.mlir":1:2), %arg1: memref<?xf32> loc(unknown)):
    %0:2 = "test.pair"() {set = affine_set<(d0) : (d0 >= 0)>, unit} : () -> (i32, f16) loc(#loc1)
    %1 = "scf.if"(%arg0) ({
      "scf.yield"(%0#0) : (i32) -> () loc(#loc1)
    }, {
      "scf.yield"(%0#0) : (i32) -> () loc(#loc1)
    }) {note = "}, {"} : (i1) -> i32 loc(#loc1)
    "cf.cond_br"(%arg0, %1)[^bb1, ^bb2] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1, i32) -> () loc(#loc1)
  ^bb1(%2: i32 loc(unknown)):  // pred: ^bb0
    "func.return"() : () -> () loc(#loc1)
  ^bb2:  // pred: ^bb0
    "func.return"() : () -> () loc(#loc1)
  }) : () -> () loc(#loc1)
}) : () -> () loc(#loc1)
#loc1 = loc("k.mlir":3:7)
"""


def test_structure():
    module = parse(MODULE)
    _, function, pair, choice, *_, branch, _, _ = module.operation.walk()
    assert module.aliases == {"#map": "affine_map<(d0) -> (d0 + 1)>", "#loc1": 'loc("k.mlir":3:7)'}
    assert syntax.string(function.attributes["sym_name"]) == 'k" loc('
    blocks = [(block.label, block.arguments) for block in function.regions[0]]
    arguments = [("%arg0", "i1"), ("%arg1", MemRef((None,), "f32"))]
    assert blocks == [("^bb0", arguments), ("^bb1", [("%2", "i32")]), ("^bb2", [])]
    assert pair.results == [("%0#0", "i32"), ("%0#1", "f16")]
    assert pair.attributes == {"set": "affine_set<(d0) : (d0 >= 0)>", "unit": ""}
    assert (len(choice.regions), choice.attributes, choice.location) == (2, {"note": '"}, {"'}, "#loc1")
    assert branch.successors == ["^bb1", "^bb2"]
    assert branch.operand_groups() == [[("%arg0", "i1")], [("%1", "i32")], []]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("memref<f32>", MemRef((), "f32")),
        ("memref<2x?xi1, #hivm.address_space<ub>>", MemRef((2, None), "i1", "ub")),
        ("memref<2x3xf16, strided<[?, 1], offset: ?>>", MemRef((2, 3), "f16", None, (None, 1), None)),
        ("memref<4xindex, strided<[-1], offset: 3>>", MemRef((4,), "index", None, (-1,), 3)),
        ("memref<*xf32>", "memref<*xf32>"),
        ("memref<4xf32, #map>", "memref<4xf32, #map>"),
    ],
)
def test_types(text, expected):
    assert parse_type(text) == expected


def test_error_names_its_line():
    with pytest.raises(ParseError, match=r"line 2: expected an operation in generic form"):
        parse("\nfunc.func @k() {\n}")


def test_reads_every_operation_that_the_vendors_tool_prints(tools, tmp_path):
    runner = Runner(tools, tmp_path, "k.mlir", 60)
    printing = ["--mlir-print-op-generic", "--mlir-print-debuginfo", "-o", "out.mlir"]
    runner.run("bishengir-opt", [str(CASES / "fused.mlir"), "--lower-hfusion-pipeline", *printing])
    text = runner.read("out.mlir")
    names = re.findall(r'^ *(?:%\S+ = )?"([\w.]+)"\(', text, re.MULTILINE)
    assert [operation.name for operation in parse(text).operation.walk()] == names and len(names) > 15


def test_deep_nesting_can_be_walked():
    depth = 5000
    assert len(list(parse('"a"() ({\n' * depth + "}) : () -> ()\n" * depth).operation.walk())) == depth
