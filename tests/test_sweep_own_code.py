"""A program is no mismatch against itself, even where its code depends on its own place."""

import pytest

from harness.declare.builds import Inputs, open_builds
from harness.sweep.subject import FunctionSubject

from .machines import JR_RA, ee, words
from .test_sweep_verdicts import check

V0, V1, A0 = 2, 3, 4
BASE = 0x8001_0000
SYMBOLS = """
registers = 0x80010000; // type:func size:0x18
runs_on = 0x80010018; // type:func size:0x4
follows = 0x8001001C; // type:func size:0x8
"""
CODE = [
    *(ee("lui", rt=V1, immediate=0x8001), ee("addiu", V1, V1, immediate=0x10), JR_RA, ee("sw", A0, V1)),
    *(JR_RA, 0),  # a callback with no symbol of its own
    ee("addiu", A0, A0, immediate=1),
    *(JR_RA, ee("addiu", A0, V0, immediate=2)),
]


@pytest.mark.parametrize(("name", "cause"), [("registers", "within itself"), ("runs_on", "past the end")])
def test_it_is_inconclusive_and_says_why(tmp_path, name, cause):
    program, symbols = tmp_path / "game.bin", tmp_path / "symbol_addrs.txt"
    program.write_bytes(words(*CODE))
    symbols.write_text(SYMBOLS)
    inputs = Inputs(program, program, machine="ps1", symbols=(symbols,), base=BASE)
    (key,) = open_builds(inputs).select([name])
    result = check(FunctionSubject(inputs, key, worlds=5))
    assert result["verdict"] == "inconclusive" and cause in result["findings"][0]["cause"]
