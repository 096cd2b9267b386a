"""A case that leaves out an argument which a callee reads, or result bits which callers use, needs a reason."""

import pytest

from harness import Call, Case, Executable, Game, Routine, World, given, s32, s64, u8, u32, unused
from harness.support.errors import InputError
from harness.testing import check

from .machines import halves

GAME = Game("code", "some Thumb code", "gba", Executable(base=0x08000000))
CALLER, SUM, INCREMENT, LOW_BYTE, USER = (0x08000001 + offset for offset in (0, 0x10, 0x14, 0x18, 0x20))
CODE = halves(
    *(0xB500, 0x2107, 0xF000, 0xF804, 0xBC01, 0x4700, 0, 0),  # Calls SUM with its argument and 7.
    *(0x1840, 0x4770),  # adds r0, r0, r1
    *(0x3001, 0x4770),  # adds r0, #1
    *(0x0600, 0x0E00, 0x2100, 0x4770),  # lsls r0, #24; lsrs r0, #24; movs r1, #0
    *(0xB510, 0xF7FF, 0xFFF7, 0x6020),  # Calls INCREMENT, and stores r0.
    *(0xF7FF, 0xFFF6, 0x6020, 0xBC10, 0xBC01, 0x4700),  # Calls LOW_BYTE, and stores r0.
)


class One(World):
    a = given(u32)


@pytest.fixture
def result(tmp_path):
    def run(routine, port, *hooks, code=CODE):
        (tmp_path / "code.bin").write_bytes(code)
        case = Case("case", GAME, One, routine, port, hooks=list(hooks))
        return check(case, tmp_path / "code.bin", worlds=30, effort=0)

    return run


@pytest.mark.parametrize(
    ("parameters", "doubt"),
    [
        ({}, "leaves out what that routine reads in r1"),
        ({"b": unused}, 'b=unused("why")'),
        ({"b": unused("it is always 7")}, None),
    ],
)
def test_an_argument_that_the_callee_reads(result, parameters, doubt):
    hook = Call(SUM, name="add", a=u32, **parameters)
    found = result(Routine(CALLER, "a", returns=None), lambda w, calls: calls.add(w.a), hook)
    assert found["verdict"] == ("inconclusive" if doubt else "equal")
    assert [doubt in each for each in found["doubts"]] == ([True] if doubt else [])
    assert any(each["why"] == "it is always 7" for each in found["exemptions"]) == (doubt is None)


def test_a_narrow_argument_counts_only_if_a_call_passes_more(result):
    routine = Routine(CALLER, "a", returns=None)
    fits = result(routine, lambda w, calls: calls.add(w.a, 7), Call(SUM, name="add", a=u32, b=u8))
    too_large = result(routine, lambda w, calls: calls.add(w.a & 255, 7), Call(SUM, name="add", a=u8, b=u8))
    assert (fits["verdict"], too_large["verdict"]) == ("equal", "inconclusive")


def test_a_callee_with_no_code_raises_no_doubt(result):
    blank = CODE[:0x10] + bytes(4) + CODE[0x14:]
    found = result(Routine(CALLER, "a", returns=None), lambda w, calls: calls.add(), Call(SUM, name="add"), code=blank)
    assert found["verdict"] == "equal"


@pytest.mark.parametrize(
    ("entry", "returns", "port", "doubt"),
    [
        (INCREMENT, None, lambda w, calls: None, "leaves out r0"),
        (INCREMENT, u8, lambda w, calls: w.a + 1 & 255, "uses 32 bits"),
        (INCREMENT, u32, lambda w, calls: w.a + 1 & 0xFFFF_FFFF, None),
        (LOW_BYTE, u8, lambda w, calls: w.a & 255, None),  # The rest only extends it, and no caller uses r1.
        (LOW_BYTE, s64, lambda w, calls: w.a & 255, None),
    ],
)
def test_result_bits_that_callers_use(result, entry, returns, port, doubt):
    found = result(Routine(entry, "a", returns=returns), port)
    assert [doubt in each for each in found["doubts"]] == ([True] if doubt else [])
    excused = result(Routine(entry, "a", returns=returns, rest_unused="a reason"), port)
    assert not excused["doubts"] and len(excused["exemptions"]) == bool(doubt)


def test_the_result_of_a_followed_hook(result):
    stores_sum = CODE[:8] + halves(0x2800, 0xBC01, 0x4700, 0) + CODE[0x10:]  # It now compares the sum with 0.
    hook = Call(SUM, name="add", a=u32, b=s32, port=lambda w, calls, a, b: None)
    found = result(Routine(CALLER, "a", returns=None), lambda w, calls: calls.add(w.a, 7), hook, code=stores_sum)
    assert found["verdict"] == "inconclusive" and "`returns` of add leaves out r0" in found["doubts"][0]


def test_a_reason_must_say_something():
    with pytest.raises(InputError, match="is no reason"):
        unused(" ")


def test_an_argument_that_only_a_function_behind_a_pointer_could_read(result):
    passes_it_on = CODE[:0x10] + halves(0x6803, 0x4718) + CODE[0x14:]  # SUM is now: ldr r3, [r0]; bx r3
    hook = Call(SUM, name="add", a=u32)
    found = result(Routine(CALLER, "a", returns=None), lambda w, calls: calls.add(w.a), hook, code=passes_it_on)
    assert found["verdict"] == "inconclusive" and "reads in r1." in found["doubts"][0]


def test_a_further_argument_of_a_variadic_function(result):
    # SUM is now: push {r1-r3}; mov r1, sp; str r1, [r0]; add sp, #12; bx lr
    variadic = CODE[:0x10] + halves(0xB40E, 0x4669, 0x6001, 0xB003, 0x4770)
    routine = Routine(CALLER, "a", returns=None)
    short = result(routine, lambda w, calls: calls.add(w.a), Call(SUM, name="add", a=u32), code=variadic)
    whole = result(routine, lambda w, calls: calls.add(w.a, 7), Call(SUM, name="add", a=u32, b=u32), code=variadic)
    assert (short["verdict"], whole["verdict"]) == ("inconclusive", "equal")


def test_a_result_that_only_a_late_caller_uses(result):
    code = halves(0x3001, 0x4770)  # adds r0, #1
    for number in range(12):
        uses = 0x6020 if number == 11 else 0x2000  # str r0, [r4], or else movs r0, #0
        code += halves(0xB500, 0xF7FF, 0xF800 | -(len(code) + 6) // 2 & 0x7FF, uses, 0xBC02, 0x4708)
    found = result(Routine(CALLER, "a", returns=None), lambda w, calls: None, code=code)
    assert found["verdict"] == "inconclusive" and "leaves out r0" in found["doubts"][0]


def test_a_result_that_is_set_on_only_some_ways(result):
    code = halves(
        *(0xB500, 0x2800, 0xD002, 0xF000, 0xF803, 0xE000, 0x2005, 0xBD00),  # if (a) Other(); else return 5
        *(0xB500, 0xBC01, 0x4700, 0),  # Other returns through r0.
        *(0xB510, 0xF7FF, 0xFFF1, 0x6020, 0xBD10),  # Calls the first, and stores r0.
    )
    found = result(Routine(CALLER, "a", returns=None), lambda w, calls: None, code=code)
    assert found["verdict"] == "inconclusive" and "leaves out r0" in found["doubts"][0]
