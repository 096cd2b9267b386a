"""Plausible mistakes in the OHRRPGCE's ports, against what the 2016 release was recorded doing."""

import pytest

from harness.check.checker import try_numbers
from harness.check.recording.replay import ReplayComparison
from harness.sides.recording import Recording, recordings_of
from harness.testing import check

from .support import planted

LOAD, SAVE, LAST = "load_hero_formation", "save_hero_formation", "last_hero_formation_id"
NUMBERED = "if number(node) == form]"
# The case, the port's module, then old text and new text.
MISTAKES = {
    "LEB128": ("write_vli", "vli", "[magnitude & 0x3F]", "[magnitude & 0x7F]", "magnitude >>= 6", "magnitude >>= 7"),
    "zigzag": ("write_vli", "vli", "write(value & 0x3F if value < 0 else value)", "write(value << 1 ^ value >> 63)"),
    "the modern VLI, written": ("write_vli", "vli", "value & 0x3F if value < 0 else value", "value"),
    "the modern sign, read": ("read_vli", "vli", "return -magnitude if", "return ~magnitude if"),
    "the modern shifts, read": ("read_vli", "vli", "s32(group << shift)", "s64(group << shift)"),
    "a size that counts itself": (SAVE, "reload", "start - 4, len(data) - start)", "start - 4, len(data) - start + 4)"),
    "the table counted from 0": (LOAD, "reload", "s16(self._vli())", "s16(self._vli()) + 1"),
    "the table pruned": (SAVE, "reload", "document.names[1:]", "list(dict.fromkeys(document.names))[1:]"),
    "128 in one byte": (
        SAVE,
        "reload",
        "value < limit",
        "value <= limit",
        "signed=True)\n    raise",
        "signed=value < 0)\n    raise",
    ),
    "id left alone": (LOAD, "heroform", "slot.id = -1", "pass"),
    "only the first form loaded": (LOAD, "heroform", NUMBERED, NUMBERED + "[:1]"),
    "only the first form saved": (SAVE, "heroform", NUMBERED, NUMBERED + "[:1]"),
    "the last x wins": (LOAD, "tree", "children = parent.children", "children = parent.children[::-1]"),
    "a missing x is reset": (LOAD, "heroform", "slot.id = -1", "slot.id, slot.x = -1, 16 + 8 * n"),
    "doubles truncated": (LOAD, "tree", "round(self.value)", "int(self.value)"),
    "the slot not wrapped": (LOAD, "heroform", "number(slot_node)", "slot_node.integer()"),
    "the form not wrapped": (LOAD, "heroform", NUMBERED, "if node.integer() == form]"),
    "the stance wrapped": (LOAD, "heroform", "if stance.integer():", "if number(stance):"),
    "a warning left out": (LOAD, "heroform", 'warn(f"form {form} slot {n} is invalid")', "pass"),
    "the last id as a count": (LAST, "heroform", "max([0, *map(", "len([*map("),
    "an eager load": (LOAD, "heroform", ":= _open(file, lazy=True)", ":= _open(file, lazy=False)"),
    "a lazy save": (SAVE, "heroform", "_open(file, lazy=False)", "_open(file, lazy=True)"),
    "forms sorted": (
        SAVE,
        "heroform",
        "    return reload",
        "    document.root.children.sort(key=number)\n    return reload",
    ),
    "x always found by its text": (LOAD, "tree", "LOOKED_UP_BY_INDEX = 10", "LOOKED_UP_BY_INDEX = 99"),
    "the usual seeding": (
        "ohr_randomize",
        "rng",
        "words[-1] * 1664525 + 1013904223",
        "1812433253 * (words[-1] ^ words[-1] >> 30) + len(words)",
    ),
    "a draw truncated": ("ohr_randint", "rng", "math.floor(", "int("),
    "halves rounded up": (
        "ohr_range",
        "rng",
        "round(value / 100 * percent)",
        "math.floor(value / 100 * percent + 0.5)",
    ),
}


def wrong(mistake):
    name, module, *edits = MISTAKES[mistake]
    return planted(name, f"port/ohrrpgce/{module}.py", *edits)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_is_a_mismatch_with_the_release(mistake):
    case = wrong(mistake)
    recording = Recording(recordings_of(case)[0])
    assert recording.header["against"] == "original"
    totals = try_numbers(ReplayComparison(case, recording), range(len(recording)), fail_fast=True, keep=False)
    assert totals.mismatched and not any(group.stop for group in totals.groups.values())


@pytest.mark.parametrize("mistake", ["the modern sign, read", "a warning left out", "forms sorted", "a draw truncated"])
def test_the_stand_in_catches_mistakes_too(mistake):
    assert check(wrong(mistake), fail_fast=True)["verdict"] == "mismatch"
