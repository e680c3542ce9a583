"""Whatever reads MLIR, or what the tools say of it, gives an answer or its documented error, and in linear time."""

import random
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from compiler import diagnostics, source
from compiler.capture import generic, outline
from compiler.errors import CompileFailed
from compiler.ir.locations import Locations, annotate
from compiler.ir.parser import parse
from compiler.ir.syntax import ParseError
from compiler.languages.masks import Masks
from reference.decoded import DecodedModule
from reference.dialects.affine import affine_map
from reference.errors import Unsupported
from reference.types import constant, shaped
from tests.compiler import kernels
from tests.reference.harness import compile_ir

PIECES = [
    *'"\\(){}[]<>,:=%^#?*@!x9 \n核',
    *('\\"', "})", "}, {", " ({", " -> ", " : ", "%a ", "1x", "()", "= ", "//", "[], offset: ", '"a"() ({\n'),
    *(" loc(", "callsite(", "fused[", '"a"(', " at ", "#loc1", "#map", "memref<", "tensor<", "strided<[", ") -> ("),
    *(" attributes {", "[NOTE] ", "Assertion `", "temp_buffer(", " : memref<f32,", "// -----// IR Dump After A (a)\n"),
]
_FUNCTION = '"func.func"() <{function_type = (TYPE) -> (), sym_name = "k"}> ({\nBODY\n}) : () -> ()'
_PLACED = annotate('#loc = loc("k.py":1:1)\nreturn loc(#loc)')


def read_source(text):
    for read in (source.is_ttir, source.without_locations, source.level, source.uses_cube, source.without_mix_mode):
        read(text)
    return source.with_entry(text, source.kernel(text, None, "k.mlir"))


def read_messages(text):
    diagnostics.overflows(text)
    diagnostics.fallback(text, None)
    diagnostics.crash("tool", signal.SIGABRT, None, text)
    return diagnostics.errors("tool", None, text)


def read_masks(text):
    masks = Masks()
    masks.begin(text)
    masks.follow("a pass", text)


def read_attribute(text):
    if text.startswith("tensor"):
        return shaped(text).pointee.dtype
    return affine_map(text) if text.startswith("affine_map") else constant(text)


class Reader(NamedTuple):
    read: Callable
    errors: type | tuple
    kind: str
    """Of the real text that it reads."""
    frames: list[str]
    """Texts in which a piece is to be repeated at `@@`."""


READERS = {
    "parser": Reader(
        lambda text: list(parse(text).operation.walk()),
        ParseError,
        "generic",
        [
            "@@",
            '"a"() <{a = "@@}> : () -> ()',
            '"a"(%0) : (memref<@@> a) -> ()',
            '"a"(%0) : (memref<f32, strided<[@@]>a>) -> ()',
        ],
    ),
    "program": Reader(
        DecodedModule,
        Unsupported,
        "generic",
        [
            _FUNCTION.replace("TYPE", "tensor<@@").replace("BODY", "^bb0:"),
            _FUNCTION.replace("TYPE", "").replace("BODY", '"func.call"() <{callee = @a@@z}> : () -> ()'),
            _FUNCTION.replace("TYPE", "").replace("BODY", '"gpu.barrier"() : () -> () loc(@@)'),
        ],
    ),
    "attributes": Reader(
        read_attribute,
        # The interpreter reads these as it runs, and turns such errors into Unsupported.
        (Unsupported, ArithmeticError, LookupError, RecursionError, ValueError),
        "attributes",
        ["affine_map<(@@", "affine_map<(d0) -> (@@)>", "tensor<@@", "tensor<2x!tt.ptr<@@>", "dense<@@> : tensor<2xi8>"],
    ),
    "source": Reader(read_source, CompileFailed, "custom", ["@@", 'func.func @f() attributes {a = "@@"} {']),
    "dump": Reader(
        annotate, (), "custom", ["a loc(@@", "#loc1 = loc(@@)\na loc(#loc1)", '#loc = loc("a":@@)\na loc(#loc)']
    ),
    "location": Reader(lambda text: Locations({}).stack(text), (), "locations", ["@@", "callsite(@@ at unknown)"]),
    "masks": Reader(read_masks, (), "custom", ['tt.print "@@"', "tt.load @@"]),
    "reprint": Reader(lambda text: generic._placed(text, _PLACED), (), "reprinted", ["@@", 'loc("<stdin>":@@:1)']),
    "outline": Reader(outline.passes, (), "messages", ["@@", "// -----// IR Dump After @@"]),
    "messages": Reader(read_messages, (), "messages", ["@@", "error: @@", "k.mlir:@@: error: a", "loc(@@): error: a"]),
}


@cache
def real_texts():
    """By kind. Most come from a compilation."""
    compiled = compile_ir(kernels.ttir(kernels.running_sums, 64))
    custom = [compiled.result.artifacts[f"kernel.{level}.mlir"].decode() for level in ("ttir", "linalg", "hivm")]
    return {
        "custom": custom,
        "generic": [compiled.dumps[each.index] for each in compiled.passes[:: len(compiled.passes) // 3]],
        "messages": [path.read_text() for path in sorted((Path(__file__).parent / "output").iterdir())],
        "locations": ['callsite("n"("a.py":1:2) at fused<"m">[unknown, callsite("b.py":3:4 at "c.py":5:6)])'],
        "reprinted": ['#loc1 = loc("<stdin>":2:3)\n#loc2 = loc("within split at <stdin>:4 offset ":1:1)'],
        "attributes": [
            "affine_map<(d0, d1)[s0] -> (d1, -d0 * 2 + s0, (d0 + s0) ceildiv 4)>",
            "tensor<64x?x!tt.ptr<f32>>",
            "dense<[[1.5, -2.0], [0x7F800000, 4.0]]> : tensor<2x2xf32>",
            'dense<"0x01000200"> : tensor<2xi16>',
        ],
    }


def damaged(text, generator):
    for _ in range(generator.randint(1, 4)):
        start, elsewhere = generator.randrange(len(text) + 1), generator.randrange(len(text) + 1)
        repeated = generator.choice(PIECES) * generator.choice([1, 1, 1, 2, 40, 5000])
        piece = generator.choice([repeated, repeated, "", text[elsewhere : elsewhere + generator.choice([4, 40, 400])]])
        text = text[:start] + piece + text[start + generator.choice([0, 1, 5, 80]) :]
    return text


def is_answered(reader, text):
    read, errors, *_ = READERS[reader]
    with suppress(errors):
        read(text)
        return True
    return False


@pytest.mark.parametrize("reader", READERS)
def test_damaged_output_of_the_compiler(reader):
    _, errors, kind, _ = READERS[reader]
    generator, texts = random.Random(0), real_texts()[kind]
    assert all(is_answered(reader, text) for text in texts)
    answers = {is_answered(reader, damaged(generator.choice(texts), generator)) for _ in range(400)}
    assert answers == ({True, False} if errors else {True})


@pytest.mark.parametrize(
    ("reader", "frame", "piece", "answered"),
    [
        *(("parser", frame, piece, False) for frame in (0, 1) for piece in ('\\"', "(", "%a ", "1x")),
        ("parser", 2, "(", False),
        ("parser", 2, "1x", True),
        ("parser", 3, "[], offset: ", True),
        ("program", 1, "9", False),
        ("program", 2, "fused[", True),
        ("attributes", 0, ") -> (", False),
        ("attributes", 2, "1x", False),
        ("source", 0, '\\"', False),
        ("source", 1, " attributes {", True),
        ("dump", 0, '\\"', True),
        ("dump", 2, "9", True),
        ("location", 0, "fused[", True),
        ("location", 1, '\\"', True),
        ("masks", 0, "%", True),
        ("masks", 1, "(", True),
        ("reprint", 1, "9", True),
        ("outline", 0, "// -----// IR Dump After A (a)\n", True),
        *(("messages", 0, piece, True) for piece in ("x", "[NOTE] ", "Assertion `")),
        ("messages", 2, "9", True),
    ],
)
def test_long_repetitions_end(reader, frame, piece, answered):
    """At these lengths, a reader that takes quadratic time runs for minutes."""
    assert is_answered(reader, READERS[reader].frames[frame].replace("@@", piece * 100_000)) == answered


def test_regions_nested_past_pythons_stack_are_unsupported():
    body = '"scf.execute_region"() ({\n' * 2000 + "}) : () -> ()\n" * 2000
    with pytest.raises(Unsupported, match="nested this deeply"):
        DecodedModule(_FUNCTION.replace("TYPE", "").replace("BODY", body))


def test_long_chain_of_calls_is_followed():
    def function(number):
        call = f'"func.call"() <{{callee = @k{number + 1}}}> : () -> ()' if number < 2000 else "^bb0:"
        return _FUNCTION.replace("TYPE", "").replace('"k"', f'"k{number}"').replace("BODY", call)

    module = "\n".join(['"builtin.module"() ({', *map(function, range(2001)), "}) : () -> ()"])
    assert len(DecodedModule(module, "k0").entries[0].steps) == 2000
