"""A routine that writes a preserved register is told apart from one that reads it."""

import pytest

from harness import Executable, Game, Routine, World, case, given, s32
from harness.testing import check

from .armeb import ARMEB
from .machines import BX_LR, EE_CODE, GBA_CODE, JR_RA, ee, words

V0, A0, S0, S1 = 2, 4, 16, 17
ARM_CODE = {
    "copies its argument": [0xE1A04000, 0xE3A00000],
    "swaps two": [0xE1A01004, 0xE1A04005, 0xE1A05001, 0xE3A00000],
    "tests for 0": [0xE2740001, 0x33A00000],  # rsbs r0, r4, #1; movcc r0, #0
}
MACHINES = {
    "gba": (GBA_CODE, "r4", "r5", ARM_CODE, [BX_LR]),
    "arm": (0x10000, "r4", "r5", ARM_CODE, [BX_LR]),
    ARMEB.name: (0x10000, "r4", "r5", ARM_CODE, [BX_LR]),
    "aarch64": (
        0x10000,
        "x19",
        "x20",
        {
            "copies its argument": [0xAA0003F3, 0xD2800000],
            "swaps two": [0xAA1303E1, 0xAA1403F3, 0xAA0103F4, 0xD2800000],
            "tests for 0": [0xDAC01260, 0xD346FC00],  # clz x0, x19; lsr x0, x0, #6
        },
        [0xD65F03C0],
    ),
    "ps2": (
        EE_CODE,
        "s0",
        "s1",
        {
            "copies its argument": [ee("or", A0, rd=S0), ee("or", rd=V0)],
            "swaps two": [ee("or", S0, rd=A0), ee("or", S1, rd=S0), ee("or", A0, rd=S1), ee("or", rd=V0)],
            "tests for 0": [ee("sltiu", S0, V0, immediate=1)],
        },
        [JR_RA, 0],
    ),
}


def finding(folder, machine, routine, argument=0):
    address, _, _, routines, back = MACHINES[machine]
    path = folder / "code.bin"
    path.write_bytes(words(*routines[routine], *back))
    game = Game("code", "some code", machine, Executable(base=address), stand_in=path)

    class Argument(World):
        x = given(s32, argument)

    result = check(case(game, Argument, Routine(address, "x", returns=s32), worlds=3)(lambda w, calls: 0))
    assert result["verdict"] == "inconclusive"
    return result["findings"][0]["summary"]


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("value", [0, -1, -0x5A5A5A5B], ids=["zeros", "ones", "the usual junk"])
def test_writing_one_is_a_change_even_with_a_value_that_junk_has(tmp_path, machine, value):
    assert f"returns with {MACHINES[machine][1]} changed" in finding(tmp_path, machine, "copies its argument", value)


@pytest.mark.parametrize("machine", MACHINES)
def test_swapping_two_is_a_change(tmp_path, machine):
    _, first, second, _, _ = MACHINES[machine]
    assert f"returns with {first}, {second} changed" in finding(tmp_path, machine, "swaps two")


@pytest.mark.parametrize("machine", MACHINES)
def test_reading_one_is_a_hidden_input_even_if_only_0_shows_it(tmp_path, machine):
    assert f"depends on the register {MACHINES[machine][1]}" in finding(tmp_path, machine, "tests for 0")
