"""A recording tells its reader all about its instructions, and one that release 0.1.0 stored still opens whole."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from npubolt.debug.debugger import Debugger
from npubolt.debug.recording import Damaged
from npubolt.formats.recording import LENGTH, MAGIC
from tests.debugger.steps import run_to, values

FORMAT_1 = Path(__file__).with_name("format_1")
"""The release recorded mixed.py. shown.txt has what its debugger showed of the first instruction of each name."""


@pytest.fixture(scope="module")
def stored():
    return lzma.decompress((FORMAT_1 / "recording.bin.xz").read_bytes())


@pytest.fixture(scope="module")
def released(stored):
    return Debugger(stored, lambda file: (FORMAT_1 / file).read_text())


def test_a_stored_recording_spells_its_operands_as_the_release_did(released):
    lines = (FORMAT_1 / "shown.txt").read_text().splitlines()
    for position, name, pipe, *operands in map(str.split, lines):
        shown = released.stop(released.cursor(int(position))).instruction
        assert (shown.name, shown.pipe) == (name, pipe)
        assert shown.operands.items() >= dict(each.split("=") for each in operands).items()
    assert len(lines) == len({each.descriptor for each in released.recording.instructions})


def test_a_stored_recording_keeps_its_cores_flags_and_values(released):
    assert released.summary().cores == ["cube core", "vector core 0", "vector core 1"]
    assert released.summary().instructions == released.summary().total == 117
    assert released.stop(released.cursor(3)).flags == ["MTE2 -> MTE1 event 0"]
    product = (np.arange(256).reshape(16, 16) % 5 - 2) / 2
    np.testing.assert_equal(values(released, run_to(released, "MAD"), "l0c"), product)
    np.testing.assert_allclose(values(released, released.cursor(116), "c"), np.exp(product + 0.5), 1e-6)
    powers = values(released, released.move(run_to(released, "VEXP"), "finish")[0], "powers")
    np.testing.assert_allclose(powers.ravel(), np.exp(product[:8] + 0.5).ravel(), 1e-6)


def _with_header(content, change):
    start = len(MAGIC) + LENGTH.size
    end = start + LENGTH.unpack_from(content, len(MAGIC))[0]
    header = json.loads(content[start:end])
    change(header)
    text = json.dumps(header).encode()
    return content[: len(MAGIC)] + LENGTH.pack(len(text)) + text + content[end:]


def _describing_vexp_as(**descriptor):
    return lambda header: next(each for each in header["descriptors"] if each["name"] == "VEXP.f32").update(descriptor)


def test_a_recording_carries_only_the_descriptors_that_it_needs(debug, softmax):
    recording = debug(softmax).recording
    assert {each.descriptor for each in recording.instructions} == set(range(len(recording.header.descriptors)))


def test_an_instruction_that_the_client_never_heard_of_is_spelled_out(debug, softmax):
    fields = [{"name": "turns", "word": 2, "pieces": [[56, 8], [0, 16]], "notation": "hex"}]
    debugger = debug(_with_header(softmax, _describing_vexp_as(name="NOVEL", pipe="V2", fields=fields)))
    shown = debugger.stop(run_to(debugger, "NOVEL")).instruction
    assert (shown.pipe, shown.operands) == ("V2", {"turns": "0x101"})


@pytest.mark.parametrize("field", [{"word": 6}, {"pieces": [[0, 10**9]]}, {"pieces": [[-1, 8]]}, {"notation": "?"}])
def test_a_damaged_descriptor_is_refused(debug, softmax, field):
    with pytest.raises(Damaged):
        debug(_with_header(softmax, _describing_vexp_as(fields=[{"name": "x", "word": 0, "pieces": []} | field])))


@pytest.mark.parametrize("name", ["NOVEL", ["VEXP.f32"]])
def test_a_name_that_format_1_never_had_is_refused(debug, stored, name):
    with pytest.raises(Damaged):
        debug(_with_header(stored, lambda header: header["names"].append(name)))
