from compiler.ir.locations import annotate
from npubolt.models.result import SourceLine
from reference.decoded import DecodedModule
from tests.reference.harness import generic

MODULE = """\
#loc1 = loc("inner.py":3:1)
#loc2 = loc("核 \\22outer\\22.py":NUMBER:1)
#loc3 = loc(callsite(#loc1 at #loc2))
func.func @kernel() attributes {note = "// -----"} {
  %0 = arith.constant NUMBER : i32 loc(#loc3)
  return
}"""


def test_each_dump_keeps_its_key_and_its_source_lines_around_one_that_cannot_be_read():
    dumps = {number: annotate(MODULE.replace("NUMBER", str(number))) for number in (4, 7, 9)}
    dumps[7] = annotate("func.func @broken(")
    forms = generic(dumps)
    assert list(forms) == [4, 9]
    for number, form in forms.items():
        (step,) = DecodedModule(form).entries[0].steps
        assert step.integer("value") == number
        assert step.stack == [SourceLine(file="inner.py", line=3), SourceLine(file='核 "outer".py', line=number)]
