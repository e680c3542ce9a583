import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compiler.ir import syntax
from compiler.ir.locations import Locations, annotate, quoted
from compiler.source import is_ttir, without_locations

ALIASES = {"#loc1": 'loc("a.py":1:0)', "#loc2": 'loc("b.py":2:4)', "#loc3": "loc(callsite(#loc1 at #loc2))"}


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ("unknown", []),
        ("#loc3", [("a.py", 1), ("b.py", 2)]),
        ('callsite(#loc3 at "c at (d).py":3:1)', [("a.py", 1), ("b.py", 2), ("c at (d).py", 3)]),
        ("callsite(unknown at #loc2)", [("b.py", 2)]),
        ('callsite("/usr/lib/x.py":5:1 at #loc2)', [("b.py", 2)]),
        ('"name"(#loc1)', [("a.py", 1)]),
        ('"name"', []),
        ("fused[unknown, #loc2, #loc1]", [("b.py", 2)]),
        ('fused<"x[0]">[#loc1, #loc2]', [("a.py", 1)]),
        ('"k.mlir":0:0', []),
    ],
)
def test_stack(location, expected):
    assert [(each.file, each.line) for each in Locations(ALIASES).stack(location)] == expected


@settings(derandomize=True)
@given(st.text())
def test_any_name_survives_quoting(name):
    assert syntax.string(quoted(name)) == name


def test_operation_with_regions_has_its_line_on_each_of_its_own():
    dump = annotate("""#loc1 = loc("a.py":1:0)
func.func @f(%a: i1 loc("a (1).py":1:0), %b: f32 loc(callsite(#loc1 at #loc2))) {
  scf.if %a {
    %r = linalg.reduce ins(%x) outs(%y) dimensions = [0]
      (%in: f32 loc(unknown)) {
        tt.print " loc(#loc1)" loc(#loc1)
      } loc(#loc3)
  } else {
  } loc(#loc2)
} loc(#loc1)
#loc2 = loc("a.py":2:0)
#loc3 = loc("a.py":3:0)
""")
    assert [dump.sources[index].line for [index] in dump.lines] == [1, 2, 3, 3, 1, 3, 2, 2, 1]
    assert dump.ir.startswith("func.func @f(%a: i1, %b: f32) {\n")
    assert dump.ir.count("loc") == 2 and 'tt.print " loc(#loc1)"\n' in dump.ir


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('return loc("a).py":1:2)\nnext', "return \nnext"),
        ("%a: f32 loc(callsite(#loc1\n at #loc2)), %b", "%a: f32 \n, %b"),
        ('#loc1 = loc("a.py":1:2)', None),
        ("%loc = memref.alloc() // loc(here)", None),
        ('call @loc(%a) {text = " loc(x)"}', None),
    ],
)
def test_users_locations_are_dropped_and_lines_kept(text, expected):
    assert without_locations(text) == (expected or text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tt.func public @f() {", True),
        ('"tt.func"() ({', True),
        ('// tt.func @f\nfunc.func @f() attributes {a = "tt.func ", b = "tt.func"}', False),
    ],
)
def test_ttir_is_told_from_mentions_of_it(text, expected):
    assert is_ttir(text) == expected
