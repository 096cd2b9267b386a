"""What `twinrun new` finds in a routine. Above all, an unedited draft must compare all that the routine produces."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness import Struct, at, u8
from harness.draft.layout import fields_of
from harness.draft.model import Block, Origin, Shape, Variable
from harness.draft.new import add_case
from harness.platforms.registry import platform
from harness.support.errors import InputError

from .drafting import drafted, loaded, project, thumb_project, verdict
from .machines import EE_CODE, JR_RA, ee, halves, words
from .support import MACHINES, SAMPLES, short_search  # noqa: F401
from .type_checks import assert_passes_mypy

pytestmark = pytest.mark.machines_take_turns


def sample(folder, machine, routine):
    """Draft a routine of drafts.c, and return the case's text."""
    return drafted(project(folder, SAMPLES / f"drafts-{machine}.elf", machine), routine)


def guesses(folder):
    return loaded(folder)[0].guesses


SCORE = [
    "field_00 = at(0x00, u16)  # read\n",
    "field_02 = at(0x02, u8)  # read\n",
    "field_0c = at(0x0c, s32)  # written\n",
    "a0 = given(ptr(A0Data))\n    a1 = given(s32)",
    'seed = at("seed", u32)',
    "guess: a generator, since",
    '@drawn("draw", returns=u32)',
    '@skipped("notify"',
    'Routine("score", "a0", "a1", returns=s32)',
    "def draft(w: DraftWorld, calls: DraftCalls) -> int:",
]


@pytest.mark.parametrize(
    ("machine", "routine", "expected"),
    [
        *((machine, "score", SCORE) for machine in MACHINES if machine != "x86"),
        ("x86", "score", SCORE[1:]),  # Its compiler loads only the byte of the first field that matters.
        ("gba", "sum_list", ["at(0x00, ptr(lambda: List2Data), maybe(0.6))", 'at("list", ptr(List2Data), maybe(0.8))']),
        ("gba", "widen", ["at(0x02, s8)"]),
        ("ps2", "widen", ["at(0x02, s8)"]),
        ("ps2", "halve", ["a0 = given(s32)", "returns=s32"]),
        ("gba", "add_up", ["returns=ptr(A0Data)", "port.draft(w.a0)\n    return w.a0"]),
        ("gba", "place", ["returns=None"]),
        ("gba", "many", ['"a8", "a9", returns']),
        ("gba", "dispatch", ['Routine("dispatch", "a0", returns=s32)']),
        ("gba", "copy", ["a0 = given(ptr(s32[4]))", "a1 = given(ptr(s32[4]))"]),
        ("gba", "two_streams", ['@drawn("draw"', '@drawn("other_draw"', "state * 69069 + 1"]),
        ("gba", "inlined_draws", ["Guess: it is a generator or has one inlined"]),
    ],
)
def test_a_draft_declares_what_the_routine_uses(tmp_path, machine, routine, expected):
    text = drafted(project(tmp_path, SAMPLES / f"{machine}.elf", machine), routine)
    assert [part for part in expected if part not in text] == [], text


def test_a_string_and_a_result_that_points_into_it(tmp_path):
    # ldrb r1, [r0]; adds r0, #1; cmp r1, #0; bne start; subs r0, #1; bx lr
    folder = thumb_project(tmp_path, 0x7801, 0x3001, 0x2900, 0xD1FB, 0x3801, 0x4770)
    assert "ptr(chars(32))" in drafted(folder, 0x08000001)
    assert verdict(folder, "def draft(a0): return len(a0[0])") == "equal"


def test_an_index_a_global_in_the_arena_and_a_scratch_register(tmp_path):
    # ldr r4, =0x02030000; lsls r0, #1; ldrsh r0, [r4, r0]; bx lr
    text = drafted(thumb_project(tmp_path, 0x4C01, 0x0040, 0x5E20, 0x4770, 0x0000, 0x0203), 0x08000001)
    for part in ("ints(0, 31))  # guess: an index", "at(0x02030000, s16[", "arena=range(", "free to change r4"):
        assert part in text, text


def test_a_global_where_the_stack_would_be(tmp_path):
    # ldr r0, =0x03005000; ldr r0, [r0]; bx lr
    folder = thumb_project(tmp_path, 0x4801, 0x6800, 0x4770, 0, 0x5000, 0x0300)
    assert "stack=range(0x03005100, 0x03007f00)" in drafted(folder, 0x08000001)
    assert verdict(folder, "def draft(world): return world.global_03005000") == "equal"


def test_a_hardware_register_becomes_a_field(tmp_path):
    # ldr r0, =0x04000130; ldrh r0, [r0]; bx lr
    assert "at(0x04000130, u16)" in drafted(
        thumb_project(tmp_path, 0x4801, 0x8800, 0x4770, 0, 0x130, 0x400), 0x08000001
    )


def test_a_trial_that_stops_is_reported(tmp_path):
    said = add_case(project(tmp_path), "spin", None, None, None)
    assert any("stopped at spin" in line and "budget" in line for line in said)


# Results.


@pytest.mark.parametrize("machine", MACHINES)
def test_a_result_of_64_bits_that_is_also_stored_is_compared_whole(tmp_path, machine):
    text = sample(tmp_path, machine, "long_stored")
    assert "returns=s64" in text
    load, store = "world.state", "world.state = s64(new)"
    if "state_4" in text:
        low, high = ("state_4", "state") if platform(machine).byte_order == "big" else ("state", "state_4")
        load = f"(world.{high} << 32 | u32(world.{low}))"
        store = f"world.{high}, world.{low} = s32(new >> 32), s32(new)"
        if re.search(rf"{low} = at\(.*u32", text):  # A carry by comparison shows that a word is unsigned.
            store = store.replace("s32(new)", "u32(new)")
        if re.search(rf"{high} = at\(.*u32", text):
            store = store.replace("s32(new >> 32)", "u32(new >> 32)")
    port = f"def draft(world):\n    new = {load} * 5 + 0x14057B7EF767814F\n    {store}\n    return "
    assert verdict(tmp_path, port + "s64(new)", confirmed=True) == "equal"
    assert verdict(tmp_path, port + "s32(new)") == "mismatch"


@pytest.mark.parametrize(
    ("machine", "routine", "argument"),
    [
        ("gba", "long_sum", "a3 = given(s32)\n"),
        ("gba", "long_counted", "state_4 = at("),
        ("gba", "long_larger", "a3 = given(u32)\n"),
        ("gba", "long_of_words", "a1 = given(s32)\n"),
        ("arm", "long_folded", "a1 = given(s32)\n"),
        ("armeb", "long_sum", "a3 = given(s32)\n"),
        ("ps2", "long_sum", "a1 = given(s64)\n"),
        ("ps2", "long_of_words", "a1 = given(s32)\n"),
        ("aarch64", "long_if_magic", "a0 = given(s32)\n"),
        ("aarch64", "long_larger", "a1 = given(u64)\n"),
    ],
)
def test_a_result_of_64_bits_is_drafted_with_all_that_goes_into_it(tmp_path, machine, routine, argument):
    text = sample(tmp_path, machine, routine)
    assert "returns=s64" in text and argument in text, text


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(
    ("routine", "parameters", "members"),
    [("cell", "a", "a, a + 1, a + 2"), ("six", "a, b", "a, b, a + b, a - b, a ^ b, 7")],
)
def test_a_struct_result_is_compared_whole(tmp_path, machine, routine, parameters, members):
    assert "returns=DraftResult" in sample(tmp_path, machine, routine)
    port = f"def draft({parameters}):\n    return Members(**{{f'field_{{4 * n:02x}}': s32(value) for n, value in "
    assert verdict(tmp_path, port + f"enumerate([{members}])}})") == "equal"
    assert verdict(tmp_path, port + f"enumerate([{members} + 1])}})") == "mismatch"


@pytest.mark.parametrize(
    ("machine", "routine", "expected"),
    [
        ("aarch64", "vec", ["size=0xc", "field_08 = at(0x08, f32)", "returns=DraftResult"]),
        ("aarch64", "vec_raised", ["field_00 = at(0x00, f32)", '"f0", "f1", "f2", returns=DraftResult']),
        ("aarch64", "wide", ["field_08 = at(0x08, f64)", "f0 = given(f64)"]),
        ("aarch64", "scaled", ["returns=f32"]),
        ("ps2", "scaled", ["returns=ee32", "-> EeFloat:"]),
        ("ps2", "step", ["field_08 = at(0x08, s64)", "a0 = given(s64)"]),
    ],
)
def test_results_in_other_registers(tmp_path, machine, routine, expected):
    text = sample(tmp_path, machine, routine)
    assert [part for part in expected if part not in text] == [], text


@pytest.mark.parametrize("machine", ["ps2", "aarch64"])
def test_a_struct_that_is_passed_in_one_register(tmp_path, machine):
    assert "a0 = given(A0Value)" in sample(tmp_path, machine, "point_difference")
    assert verdict(tmp_path, "def draft(p): return s32(p.field_00 - p.field_04 * 3)") == "equal"


@pytest.mark.parametrize(
    ("machine", "routine", "guess"),
    [
        ("aarch64", "step", "leaves in x1 is no part of its result"),
        ("aarch64", "quad", "no more than 64 bits of d0"),
        ("ps2", "long_larger", "the code would serve for 64"),
        ("gba", "high_word", "the result has 32 bits"),
        ("gba", "copy_first_byte", "a0 and a1 never point at one object"),
        *((machine, "twice", None) for machine in MACHINES),
    ],
)
def test_what_no_run_can_check_is_a_guess(tmp_path, machine, routine, guess):
    sample(tmp_path, machine, routine)
    assert [guess in each for each in guesses(tmp_path)] == ([True] if guess else [])


@pytest.mark.parametrize(
    ("code", "guess"),
    [
        ((0x4901, 0x5C08, 0x4770, 0, 0, 0x0202), "keeps a0 within ints(0, 31)"),  # ldr r1, =table; ldrb r0, [r1, r0]
        ((0x6042, 0x6808, 0x4770), None),  # str r2, [r0, #4]; ldr r0, [r1]
        ((0x3101, 0x1840, 0x4770), "the result has 32 bits"),  # adds r1, #1; adds r0, r0, r1
        ((0xB500, 0x3101, 0x1840, 0xBC02, 0x4708), None),  # the same, but it returns through r1
    ],
)
def test_guesses_about_thumb_code(tmp_path, code, guess):
    drafted(folder := thumb_project(tmp_path, *code), 0x08000001)
    assert [guess in each for each in guesses(folder)] == ([True] if guess else [])


def test_a_result_on_only_some_ways_is_a_guess(tmp_path):
    code = words(ee("beq", rs=4, immediate=2), 0, ee("addiu", rs=4, rt=2, immediate=1), JR_RA, 0)
    (tmp_path / "code.bin").write_bytes(code)
    text = drafted(project(tmp_path / "p", tmp_path / "code.bin", "ps2", EE_CODE), EE_CODE)
    assert "on some ways it leaves a value in v0" in text


def test_the_result_of_a_routine_that_never_returned_is_a_guess(tmp_path):
    add_case(folder := thumb_project(tmp_path, 0xDE00), 0x08000001, "draft", None, None)  # an undefined instruction
    assert guesses(folder) == ["the routine returns nothing, though no trial run came to its end"]


def test_a_draft_is_not_equal_until_its_guesses_are_confirmed(tmp_path):
    sample(tmp_path, "aarch64", "step")
    port = "def draft(a): return s64((a ^ 9) + 1)"
    assert [verdict(tmp_path, port), verdict(tmp_path, port, confirmed=True)] == ["inconclusive", "equal"]


# The file's own data.


@pytest.mark.parametrize("machine", MACHINES)
def test_initialised_data_that_the_game_can_change_is_an_input(tmp_path, machine):
    sample(tmp_path, machine, "reward")
    port = "def draft(base, world): return "
    assert verdict(tmp_path, port + "s32(base * world.options + world.options_4)", confirmed=True) == "equal"
    assert verdict(tmp_path, port + "base") == "mismatch"


@pytest.mark.parametrize("machine", ["gba", "aarch64"])
def test_an_initialised_pointer_to_a_variable_may_point_anywhere(tmp_path, machine):
    text = sample(tmp_path, machine, "read_current")
    assert 'at("current", ptr(CurrentData))' in text and "counter" not in text


@pytest.mark.parametrize("machine", MACHINES)
def test_a_constant_table_is_offered_to_the_port(tmp_path, machine):
    text = sample(tmp_path, machine, "price")
    offer = 'prices = at("prices", s16[4], kept())'
    assert f"    # {offer}\n" in text
    text = text.replace(f"# {offer}", offer).replace("import Calls,", "import Calls, at, kept, s16,")
    (tmp_path / "cases/draft.py").write_text(text.replace("port.draft(w.a0)", "port.draft(w.a0, w.prices)"))
    assert verdict(tmp_path, "def draft(n, prices): return prices[n & 3]", confirmed=True) == "equal"


def test_a_constant_with_no_name_is_listed(tmp_path):
    # ldr r1, =0x08002000; ldrb r0, [r1]; bx lr
    folder = thumb_project(tmp_path, 0x4901, 0x7808, 0x4770, 0, 0x2000, 0x0800, *[1] * 0x1000)
    assert "It reads constants of the file: 0x08002000." in drafted(folder, 0x08000001)


# Pointers and callees.


def test_pointers_that_may_share_an_object_get_one_type(tmp_path):
    sample(tmp_path, "gba", "drain")
    reads_too_early = """
def draft(target, attacker):
    amount, hp = u32(target.field_00) // 4, attacker.field_00
    target.field_00 = s32(target.field_00 - amount)
    attacker.field_00 = s32(hp + amount // 2)
    attacker.field_04 = 0
"""
    assert guesses(tmp_path) == ()
    assert verdict(tmp_path, reads_too_early) == "inconclusive"
    assert verdict(tmp_path, reads_too_early.replace("s32(hp +", "s32(attacker.field_00 +")) == "equal"


@pytest.mark.parametrize("machine", ["gba", "arm"])
def test_one_library_covers_a_helper_and_all_that_it_calls(tmp_path, machine):
    assert sample(tmp_path, machine, "remainder_of").count("Library(") == 1
    assert verdict(tmp_path, "def draft(a, b): return (a & 0xFFFF) % ((b & 0xFF) + 1) + 1", confirmed=True) == "equal"


@pytest.mark.parametrize("machine", ["gba", "ps2", "aarch64"])
def test_callees_are_skipped_with_their_parameters_and_answers(tmp_path, machine):
    assert "a1=out(s32), returns=s32)" in sample(tmp_path, machine, "measured")
    port = """
def draft(n, calls):
    unit = calls.find_unit(n)
    return s32(sum(calls.measure(unit)) + unit.field_00) if unit else 0
"""
    assert verdict(tmp_path, port, confirmed=True) == "equal"
    assert verdict(tmp_path, port.replace("find_unit(n)", "find_unit(0)"), confirmed=True) == "mismatch"


def test_a_loop_that_waits_for_a_callee_ends(tmp_path):
    sample(tmp_path, "gba", "wait_for_it")
    port = "def draft(unit, calls):\n    while calls.is_busy():\n        unit.field_00 = s32(unit.field_00 + 1)"
    assert verdict(tmp_path, port) == "equal"


@pytest.mark.parametrize(
    ("machine", "routine", "port"),
    [
        ("gba", "far_field", "def draft(task): return task.field_7828"),
        ("gba", "task_hp", "def draft(task, world): return world.object_03002000.field_04"),
        *(
            (machine, "run_task", "def draft(t, calls): return s32(calls.callback(5, 6) + 1) if t.field_00 else 0")
            for machine in ("gba", "ps2")
        ),
    ],
)
def test_far_fields_offset_pointers_and_function_pointers(tmp_path, machine, routine, port):
    sample(tmp_path, machine, routine)
    assert verdict(tmp_path, port, confirmed=True) == "equal"


@pytest.mark.parametrize(
    ("routine", "declared", "port", "wrong"),
    [
        ("clear_by_dma", "ptr(s32[8])", "def draft(row): row[:6] = [0] * 6", ("[:6] = [0] * 6", "[:5] = [0] * 5")),
        ("copy_by_bios", "a1 = given(ptr(s32[4]))", "def draft(a, b): b[:3] = a[:3]; return 12", (":3", ":2")),
        ("checked", "s32[500]", "def draft(a, n): return a.field_00[n] if n < 500 else 0", ("[n]", "[0]")),
        (
            "total",
            "at(0x3e, s16, -1)",
            "def draft(a):\n    row = [*a.field_00, -1]\n    return sum(row[: row.index(-1)])",
            ("row.index(-1)", "1"),
        ),
        (
            "by_table",
            '@skipped("price"',
            "def draft(n, calls): return s32((calls.price if n & 1 else calls.twice)(7) + 1)",
            ("(7)", "(8)"),
        ),
        (
            "turned",
            "a0=inout(TurnA0)",
            "def draft(x, y, calls):\n    p = calls.turn(Members(field_00=x, field_04=y))\n"
            "    return p.field_00 ^ p.field_04",
            ("p.field_04", "y"),
        ),
        ("wider", "a1=out(s32)", "def draft(a, b, c): return s32(c.measure(a) - c.measure(b))", (") - c", ") * 0 * c")),
        (
            "wait_for_frames",
            "self.world.counter = 0",
            "def draft(w, calls):\n    n = 0\n    while w.counter:\n        n += 1\n        calls.next_frame()\n"
            "    return n",
            ("while", "if"),
        ),
    ],
)
def test_what_only_devices_loops_and_callees_show(tmp_path, routine, declared, port, wrong):
    text = sample(tmp_path, "gba", routine)
    assert declared in text, text
    assert verdict(tmp_path, port, confirmed=True) == "equal", text
    assert verdict(tmp_path, port.replace(*wrong), confirmed=True) == "mismatch"


LAYOUTS = """
from harness import ZERO, Struct, array, at, bits, ints, ptr, u16, u32

class Unit(Struct, size=8):
    hp = at(0, u32, ints(0, 9))
    mp = at(4, u32)

class Link(Struct, size=20):
    next = at(0, ptr(lambda: Link), ZERO)
    units = at(4, ptr(Unit)[4], ZERO)

class Member(Struct, size=12):
    power = at(0, u32)
    low = at(4, bits(0, 9))
    high = at(4, bits(9, 7))
    unit = at(8, ptr(Unit), ZERO)
"""
FIRST_CASE = """
from harness import Calls, Routine, World, array, at, case, ptr, s32, skipped, u32
from .game import GAME
from .layouts import Member, Unit

class First(World):
    members = at("party", array(Member, 4))

class FirstCalls(Calls[First]):
    @skipped("find_unit", number=u32, returns=ptr(Unit), reads_no_fields="it only looks in a table")
    def unit_of(self, number: int) -> Unit | None:
        return None

@case(GAME, First, Routine("twice", returns=s32), hooks=FirstCalls)
def first(w: First, calls: FirstCalls) -> int:
    return 0
"""
HEADER = """
typedef struct Unit { unsigned hp, mp; } Unit;
typedef struct Link { struct Link *next; Unit *units[4]; } Link;
unsigned element(const Link *link, unsigned index);
"""


def test_a_draft_builds_on_the_projects_layouts_hooks_and_headers(tmp_path):
    project(tmp_path, SAMPLES / "drafts-gba.elf", "gba")
    (tmp_path / "cases/layouts.py").write_text(LAYOUTS)
    (tmp_path / "cases/first.py").write_text(FIRST_CASE)
    (tmp_path / "cases/game.h").write_text(HEADER)
    (tmp_path / "cases/types.py").write_text("from harness import Header\nTYPES = Header('game.h', 'gba')\n")
    for routine, parts, port in [
        (
            "element",
            ["class Link(_layouts_Link", "link = given(ptr(Link))", "index = given(u32, ints(0, 3))", "returns=u32"],
            "def draft(link, index): return link.units[index].mp",
        ),
        (
            "strongest",
            ['at("party", array(Member, 4))', "# low is inherited", "hp = given(u32)  #"],
            "def draft(n, w):\n    m = w.members[n & 3]\n    return s32(m.power + m.low + 512 * m.high + m.unit.hp)",
        ),
        (
            "measured",
            ['number=u32, returns=ptr(Unit), reads_no_fields="it only', "class Unit(_layouts_Unit"],
            "def draft(n, c):\n    u = c.unit_of(u32(n))\n    return s32(sum(c.measure(u)) + u.hp) if u else 0",
        ),
    ]:
        add_case(tmp_path, routine, None, None, None)
        text = drafted(tmp_path, routine)
        assert [part for part in parts if part not in text] == [], text
        assert verdict(tmp_path, port, confirmed=True) == "equal"
        for folder in ("cases", "port"):
            (tmp_path / folder / "draft.py").unlink()
    assert_passes_mypy(tmp_path, "cases", "port")


def x86_project(folder, code):
    (folder / "code.bin").write_bytes(bytes.fromhex(code))
    return project(folder / "p", folder / "code.bin", "x86", 0x401000)


def test_the_conventions_of_a_routine_and_of_each_callee_are_found(tmp_path):
    folder = x86_project(
        tmp_path,
        # A method: it calls the four below with its object and some constants, and returns 1.
        "56 89ce 6a02 6a01 e826000000"  # stdcall(1, 2)
        "6a03 89f1 e82a000000"  # this->thiscall(3)
        "ba05000000 89f1 e827000000"  # fastcall(this, 5)
        "6a06 e823000000 59 b801000000 5e c20400"  # cdecl(6)
        "8b442404 010500204000 c20800"
        "8b442404 0101 c20400"
        "8911 c3"
        "8b442404 010500204000 c3",
    )
    text = drafted(folder, 0x401000)
    for part in (
        '"a0", "a1", returns=s32, convention=THISCALL)',
        "a1=s32, convention=THISCALL)",
        "a1=s32, convention=FASTCALL)",
        "a0=s32, a1=unused, convention=STDCALL)",
        "@skipped(0x0040104b, a0=s32)",
    ):
        assert part in text, text
    calls = "c.callee_00401032(1); c.callee_0040103f(this, 3); c.callee_00401048(this, 5); c.callee_0040104b(6)"
    assert verdict(folder, f"def draft(this, c): {calls}; return 1") == "equal"


def test_a_vector_is_four_floats(tmp_path):
    assert "ptr(f32[4])" in sample(tmp_path, "aarch64", "quad")


def test_names_come_from_other_cases_and_from_debug_information(tmp_path):
    text = drafted(project(tmp_path / "dwarf", SAMPLES / "signatures-gba.elf", "gba"), "store_byte")
    assert "flags_1 = at(0x03, u8)" in text

    sample(folder := tmp_path / "cases", "gba", "measured")
    (folder / "port/draft.py").rename(folder / "port/first.py")
    first = (
        (folder / "cases/draft.py").read_text().replace("field_00", "hp").replace("import draft as", "import first as")
    )
    (folder / "cases/first.py").write_text(
        first.replace("def draft(", "def first(").replace("def measure(", "def gauge(")
    )
    (folder / "cases/draft.py").unlink()
    text = drafted(folder, "measured")
    assert "def gauge(" in text and "hp = given(s32)" in text


def test_force_drafts_again_and_loses_nothing(tmp_path):
    text = sample(tmp_path, "gba", "twice")
    (tmp_path / "cases/draft.py").write_text(text + "# mine\n")
    (tmp_path / "port/draft.py").write_text(port := "def draft(a): return a + a\n")
    with pytest.raises(InputError, match="--force"):
        add_case(tmp_path, "twice", "draft", None, None)
    add_case(tmp_path, "twice", "draft", None, None, force=True)
    files = [(tmp_path / name).read_text() for name in ("cases/draft.py", "cases/draft.py.old1", "port/draft.py")]
    assert files == [text, text + "# mine\n", port]


def test_a_routine_is_drafted_on_a_save_state(tmp_path):
    folder = thumb_project(tmp_path, 0x4770)
    ram = bytearray(0x40000)
    # ldr r1, =0x02000200; ldr r1, [r1]; ldr r0, [r1, #4]; bx lr
    ram[0x100:0x10C] = halves(0x4901, 0x6809, 0x6848, 0x4770, 0x0200, 0x0200)
    (tmp_path / "ram.bin").write_bytes(ram)
    add_case(folder, 0x02000101, "draft", None, None, state=tmp_path / "ram.bin")
    assert verdict(folder, "def draft(world): return world.global_02000200.field_04") == "equal"


def test_a_routine_in_an_overlay_is_studied_with_its_own_code(tmp_path):
    for name, port in [("first", "a + 1"), ("second", "a + world[0].maps_30000")]:
        drafted(folder := project(tmp_path / name, SAMPLES / "drafts-cartridge.elf"), name)
        assert verdict(folder, f"def draft(a, *world): return s32({port})") == "equal"


# Types.

TYPED = {
    "gba.elf": ["score", "sum_list", "add_up", "place", "copy", "two_streams", "guard_by_pointer"],
    "drafts-ps2.elf": ["scaled", "cell_sum", "point_difference"],
    "drafts-aarch64.elf": ["vec", "six"],
    "drafts-arm.elf": ["remainder_of", "find", "relink", "measured", "wait_for_it", "run_task"],
    "drafts-armeb.elf": ["long_stored", "strongest"],
}


def test_drafts_and_their_empty_ports_pass_mypy(tmp_path):
    project(tmp_path, SAMPLES / "drafts-cartridge.elf")
    for index, (file, routines) in enumerate(TYPED.items()):
        machine = file.removeprefix("drafts-").removesuffix(".elf")
        game = f"GAME = Game('game{index}', '', '{machine}', Executable())"
        (tmp_path / f"cases/game{index}.py").write_text(f"from harness import Executable, Game\n{game}\n")
        for routine in routines:
            add_case(tmp_path, routine, None, f"game{index}", SAMPLES / file)
    ports = "".join(file.read_text() for file in (tmp_path / "port").iterdir())
    assert {line.split()[1] for line in ports.splitlines() if line.startswith(("from ", "import "))} == {
        *("__future__", "dataclasses", "typing", "harness.numbers")
    }
    assert "Any" not in ports
    assert_passes_mypy(tmp_path, "cases", "port")


LOOPS = st.tuples(*map(st.sampled_from, [range(16), (1, 2, 4, 8), (1, 2, 3, 5), (1, 3, 4)]), st.booleans())


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.lists(LOOPS), st.lists(st.tuples(st.integers(0, 30), st.integers(1, 30)), max_size=3))
@example([(0, 1, 1, 1, False), (0, 2, 1, 1, False), (1, 1, 1, 3, False)], [])
def test_fields_cover_every_access_and_never_overlap(loops, blocks):
    shape = Shape(blocks={Block(4 * first, 4 * (first + count), 4, True) for first, count in blocks})
    for site, (first, size, step, count, is_pointer) in enumerate(loops):
        for offset in range(first * size, (first + step * count) * size, step * size):
            pointee = Shape() if is_pointer and size == 4 else None
            shape.variables[offset, size] = Variable(offset, size, pointee=pointee)
            shape.offsets_by_origin[Origin(site, 0, size)].add(offset)
    places = []
    for field in fields_of(shape):
        parts = [(member.offset, member.end - member.offset) for member in field.members] or [(0, field.size)]
        places += [
            (start + offset, size) for start in range(field.offset, field.end, field.size) for offset, size in parts
        ]
    declared = type(Struct)("S", (Struct,), {f"f{n}": at(offset, u8[size]) for n, (offset, size) in enumerate(places)})
    accessed = [*shape.variables, *((each.start, each.end - each.start) for each in shape.blocks)]
    assert all(declared._layout.mask >> 8 * (offset + n) & 1 for offset, size in accessed for n in range(size))
