"""Cases and sweeps of routines that use the GTE, the scratchpad and the BIOS."""

from contextlib import closing

import pytest

from harness import (
    ZERO,
    Executable,
    Game,
    Gte,
    Ignore,
    Routine,
    Struct,
    World,
    at,
    case,
    chars,
    given,
    ints,
    one_of,
    ptr,
    s16,
    s32,
    skipped,
    u32,
)
from harness import numbers as c
from harness.check.checker import try_numbers
from harness.check.options import Options
from harness.declare.builds import Inputs, open_builds
from harness.libc import Bios
from harness.numbers import gte
from harness.sweep.subject import FunctionSubject
from harness.testing import check

from .callees import checked_quickly
from .drafting import drafted
from .drafting import project as new_project
from .support import SAMPLES

CONSOLE = SAMPLES / "ps1/console.elf"
GAME = Game("console", "the PS1's own samples", "ps1", Executable(), stand_in=CONSOLE)


def run(world, routine, port, worlds=30, effort=1, **options):
    return check(case(GAME, world, routine, worlds=worlds, **options)(port), effort=effort)


def outcome(*arguments, **options):
    result = run(*arguments, **options)
    return "proved" if result.get("proved") else result["verdict"]


class Point(Struct, size=4):
    x = at(0, s16)
    y = at(2, s16)


class Screen(World):
    x = given(s32)
    y = given(s32)


class WithGte(World):
    gte = at("gte", Gte)


class WithQuietGte(World):
    """A failing world shrinks quickly if it has few numbers."""

    gte = at("gte", Gte, ZERO)

    def aim(self, pick):
        self.gte.h = pick.integer(0, 0xFFFF)


class QuietScreen(Screen, WithQuietGte):
    pass


class QuietProjecting(WithQuietGte):
    vector = given(ptr(s16[4]), [1, 2, 3, 0])
    point = given(ptr(Point))


class Projecting(WithGte):
    vector = given(ptr(s16[4]), ints(-1000, 1000))
    point = given(ptr(Point))


SET_SCREEN = Routine("set_screen", "x", "y", returns=None)
PROJECT = Routine("project", "vector", "point", returns=s32)


def set_screen(w, calls):
    w.gte.ofx, w.gte.ofy = c.s32(w.x << 16), c.s32(w.y << 16)


def set_half_of_screen(w, calls):
    w.gte.ofx = c.s32(w.x << 16)


def test_what_a_routine_leaves_in_the_gte_is_compared():
    assert outcome(QuietScreen, SET_SCREEN, set_screen) == "proved"
    assert "gte.ofy" in run(QuietScreen, SET_SCREEN, set_half_of_screen)["findings"][0]["summary"]


def test_leaving_out_the_gte_is_never_equal():
    result = run(Screen, SET_SCREEN, lambda w, calls: None)
    assert result["verdict"] == "mismatch" and "gte.ofx" in str(result["findings"])
    result = run(Screen, Routine("distance", returns=s32), lambda w, calls: c.s16(0xA5A5))
    assert result["verdict"] == "inconclusive" and "gte.h" in str(result)


def project(w, calls):
    w.gte.v0[:] = w.vector[:3]
    gte.rtps(w.gte)
    w.point.x, w.point.y = w.gte.sxy2
    return w.gte.sz[3] >> 2


def project_but_for_one_distance(w, calls):
    return project(w, calls) + (w.gte.h == 54321)


def project_unless_rare(w, calls):
    """The solver must not take the command for an expression that it may try in every world."""
    w.gte.v0[:] = w.vector[:3]
    _ = gte.rtps(w.gte) if w.gte.h != 54321 else None
    w.point.x, w.point.y = w.gte.sxy2
    return w.gte.sz[3] >> 2


def project_on_a_copy(w, calls):
    own = gte.new()
    for number in range(gte.CONTROL, 64):
        gte.write(own, number, gte.read(w.gte, number))
    own.v0 = list(w.vector[:3])
    gte.rtps(own)
    w.point.x, w.point.y = own.sxy2
    return own.sz[3] >> 2


def test_a_port_that_shares_the_machines_arithmetic_is_proved():
    assert outcome(Projecting, PROJECT, project) == "proved"


@pytest.mark.parametrize("port", [project_but_for_one_distance, project_unless_rare, project_on_a_copy])
def test_a_wrong_use_of_the_gte_is_found(port):
    assert outcome(QuietProjecting, PROJECT, port) == "mismatch"


def test_a_case_may_say_that_the_gtes_leftovers_do_not_matter():
    exempt = [Ignore("gte", "the port has no GTE")]
    assert outcome(Projecting, PROJECT, project_on_a_copy, exempt=exempt) == "proved"


def test_a_rebuilt_port_shares_the_gte():
    changed = CONSOLE.with_name("console-changed.elf")
    assert not checked_quickly(case(GAME, Projecting, PROJECT, hooks=Bios)(project), changed)["findings"]
    result = checked_quickly(case(GAME, QuietScreen, SET_SCREEN)(set_screen), changed)
    assert "gte.ofy" in result["findings"][0]["summary"]


def test_one_register_can_be_declared_alone():
    class Counting(World):
        word = given(s32)
        lzcs = at("gte.lzcs", s32)

    def leading_bits(w, calls):
        w.lzcs = w.word
        return 32 - (~w.word if w.word < 0 else w.word).bit_length()

    assert outcome(Counting, Routine("leading_bits", "word", returns=s32), leading_bits) == "proved"


def test_the_scratchpad_is_a_place_for_globals():
    class Counted(World):
        count = at(0x1F80_0010, s32)

    def count(w, calls):
        w.count = c.s32(w.count + 1)
        return w.count

    assert outcome(Counted, Routine("count_in_scratchpad", returns=s32), count) == "proved"


class Seeded(World):
    rand_seed = at("bios_rand_seed", u32)


def test_rand_is_a_tap():
    routine = Routine("roll", returns=s32)
    assert outcome(Seeded, routine, lambda w, calls: calls.rand() % 6 + calls.rand() % 6 + 2, hooks=Bios) == "proved"
    result = run(Seeded, routine, lambda w, calls: calls.rand() % 11 + 2, hooks=Bios)
    assert result["verdict"] == "mismatch" and "bios_rand" in str(result["findings"])
    assert "bios_rand_seed" in str(run(Screen, routine, lambda w, calls: calls.rand(), hooks=Bios))


def test_the_solver_follows_the_bios():
    class Named(World):
        name = given(ptr(chars(8)))

    class Likely(World):
        name = given(ptr(chars(8)), one_of(b"snake", b"snakes", b"otacon"))

    routine = Routine("is_snake", "name", returns=s32)
    assert outcome(Named, routine, lambda w, calls: 0) == "mismatch"
    assert outcome(Likely, routine, lambda w, calls: int(w.name[0] == b"snake")) == "proved"


def test_the_bios_allocates_and_prints():
    class Copying(World):
        point = given(ptr(Point))

    def copy_of(w, calls):
        made = calls.malloc(Point)
        made.overwrite(w.point)
        return made

    assert outcome(Copying, Routine("copy_of", "point", returns=ptr(Point)), copy_of, hooks=Bios) == "proved"


def test_any_call_of_the_bios_can_have_a_hook():
    class Events(Bios):
        @skipped("bios_TestEvent", event=s32, returns=s32)
        def test_event(self, event):
            return self.world.y

    routine = Routine("is_ready", "x", returns=s32)
    assert outcome(Screen, routine, lambda w, calls: int(calls.test_event(w.x) == 1), hooks=Events) == "proved"
    assert "calls bios_TestEvent" in str(run(Screen, routine, lambda w, calls: 0))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("set_screen", "gte.ofy differs"),
        ("distance", "the result differs"),
        ("lend_distance", "gte.h differs"),
        ("set_height", "set_screen"),
        ("project_corner", None),
        ("strcmp", None),
    ],
)
def test_a_sweep_varies_and_compares_the_gte(name, expected):
    inputs = Inputs(CONSOLE, CONSOLE.with_name("console-changed.elf"))
    (key,) = open_builds(inputs).select([name])
    with closing(FunctionSubject(inputs, key, worlds=20).open()) as comparison:
        totals = try_numbers(comparison, range(20), fail_fast=False, keep=False)
        result = comparison.conclude(totals, Options(effort=0))
    assert result["verdict"] == ("mismatch" if expected else "equal")
    assert not expected or expected in result["findings"][0]["summary"]


def test_a_draft_declares_the_gte_whole(tmp_path):
    text = drafted(new_project(tmp_path / "p", CONSOLE), "project")
    assert 'gte = at("gte", Gte)' in text and "gte." not in text
    assert "gte: Registers" in (tmp_path / "p/port/draft.py").read_text()
