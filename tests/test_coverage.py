"""What a `Library` exempts, and which worlds a check from Python runs."""

import json
from dataclasses import replace

import pytest

from harness import Address, Executable, Game, Library, Routine, World, case, given, ints, s32
from harness.support.errors import InputError
from harness.testing import check

from .machines import halves

HELPER, ROUTINE = 0x08000001, 0x08000009
CODE = halves(
    *(0x2864, 0xD100, 0x2000, 0x4770),  # the helper: cmp r0, #100; bne out; movs r0, #0; out: bx lr
    *(0xB500, 0xF7FF, 0xFFF9, 0x2800, 0xDA00, 0x2000, 0xBD00),  # push; bl helper; cmp r0, #0; bge out; movs r0, #0
)


class Small(World):
    a = given(s32, ints(0, 9))


@pytest.fixture
def original(tmp_path):
    (tmp_path / "code").write_bytes(CODE)
    return tmp_path / "code"


def identity(routine, helper=HELPER):
    game = Game("raw", "raw code", "gba", Executable(base=HELPER - 1), {"helper": helper})
    exempt = [Library("helper", "a test")]
    return case(game, Small, Routine(routine, "a", returns=s32), exempt=exempt, worlds=10)(lambda w, calls: w.a)


def test_a_library_with_no_size_does_not_exempt_the_code_after_it(original):
    result = check(identity(ROUTINE), original)
    assert [row["where"] for row in result["branches"]["dead"]] == ["helper+0x10"]


@pytest.mark.parametrize(("routine", "helper"), [(HELPER, HELPER), (ROUTINE, Address(HELPER, len(CODE)))])
def test_the_routine_under_test_is_no_library_by_its_address_either(original, routine, helper):
    with pytest.raises(InputError, match="routine under test"):
        check(identity(routine, helper), original)


def test_the_worlds_kept_with_a_case_are_run(original):
    kept = replace(identity(ROUTINE), name="kept", folder=original.parent)
    (folder := original.parent / "worlds/kept").mkdir(parents=True)
    (folder / "negative.json").write_text(json.dumps({"format": 1, "case": "kept", "values": {"a": -1}}))
    assert check(kept, original)["verdict"] == "mismatch"
