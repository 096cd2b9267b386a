"""Wrong ports and unsound cases: one for each way to a false "equal". Beside each, the right one is equal."""

import itertools
from dataclasses import replace

import pytest

from harness import (
    Call,
    Executable,
    Game,
    Ignore,
    Library,
    Routine,
    Unreached,
    World,
    at,
    case,
    given,
    ints,
    one_of,
    ptr,
    s8,
    s32,
    u32,
)
from harness.numbers import div
from harness.numbers import s32 as wrap
from harness.report.words import ruled_out
from harness.support.errors import InputError
from harness.testing import check

from .support import (
    DRAW,
    MACHINES,
    NOTIFY,
    Seeds,
    Thing,
    WithThing,
    sample_game,
    short_search,  # noqa: F401 (a fixture)
)

pytestmark = pytest.mark.machines_take_turns


@pytest.fixture(params=MACHINES)
def game(request):
    return sample_game(request.param)


def run(game, world, routine, port, worlds=60, effort=1, **options):
    return check(case(game, world, routine, worlds=worlds, **options)(port), effort=effort)


def verdict(*arguments, **options):
    return run(*arguments, **options)["verdict"]


def summary(result, expected):
    assert result["verdict"] == expected
    return result["findings"][0]["summary"]


def on_thing(name, returns=s32):
    return Routine(name, "thing", returns=returns)


class Two(World):
    a = given(s32)
    b = given(s32)


# The body never runs.

GUARDS = {
    "guard16": lambda t: t.kind == 3,
    "guard16_odd": lambda t: t.kind == 0x9E37,
    "guard32": lambda t: t.a == 0x5EED1234,
    "guard_sum": lambda t: wrap(t.a + t.b) == t.c and t.a > 1000 and t.b == 77777,
    "guard_in_tail_call": lambda t: t.a == 0x5EED1234,
}


@pytest.mark.parametrize("name", GUARDS)
def test_a_guard_that_random_worlds_never_pass(game, name):
    assert verdict(game, WithThing, on_thing(name), lambda w, calls: 0, hooks=[NOTIFY]) == "mismatch"
    right = run(
        game,
        WithThing,
        on_thing(name),
        lambda w, calls: calls.notify(None, 1) if GUARDS[name](w.thing) else 0,
        hooks=[NOTIFY],
    )
    assert right["verdict"] == "equal" and right["branches"]["reached"] == right["branches"]["total"] > 0


MAGIC = 0x1BADB002


@pytest.mark.parametrize(
    "guard",
    [lambda t: t.b == MAGIC, lambda t: t.c in (-777_001, 5_000_003), lambda t: t.kind == 41_234],
    ids=["named", "listed", "short"],
)
def test_a_branch_that_only_the_port_has(game, guard):
    def port(w, calls):
        return int(w.thing.a == 0x5EED1234) + guard(w.thing)

    assert verdict(game, WithThing, on_thing("guard_branchless"), port) == "mismatch"


def test_a_guard_behind_a_function_pointer(game):
    assert verdict(game, WithThing, on_thing("guard_by_pointer"), lambda w, calls: 1, hooks=[NOTIFY]) == "mismatch"


@pytest.mark.parametrize("build", [*MACHINES, "gba-arm", "gba-O0", "ps2-O0"])
def test_a_guard_with_no_branch(build):
    assert verdict(sample_game(build), WithThing, on_thing("guard_branchless"), lambda w, calls: 0) == "mismatch"


def test_a_guard_on_a_draw(game):
    routine = Routine("guard_by_draw", returns=s32)
    assert verdict(game, Seeds, routine, lambda w, calls: calls.draw() * 0, hooks=[DRAW, NOTIFY]) == "mismatch"


class Narrow(Thing):
    a = at(4, s32, ints(0, 1000))


class WithNarrow(World):
    thing = given(ptr(Narrow))


def test_a_range_that_cannot_pass_the_guard_is_named_and_can_be_exempted(game):
    arguments = game, WithNarrow, on_thing("guard32"), lambda w, calls: 0
    (dead,) = run(*arguments, hooks=[NOTIFY])["branches"]["dead"]
    assert (dead["reach"], dead["tests"]) == ("wider", ["thing.a"])
    unsearched = {"hooks": [NOTIFY], "effort": 0}
    (row,) = run(*arguments, **unsearched)["branches"]["missing"]
    assert row["where"].startswith("guard32+") and row["instruction"].startswith(("b", "j"))
    exemption = Unreached(row["where"], row["direction"], row["code"], "a is small")
    assert verdict(*arguments, **unsearched, exempt=[exemption]) == "equal"
    assert verdict(*arguments, **unsearched, exempt=[replace(exemption, code="0" * 12)]) == "inconclusive"


@pytest.mark.parametrize("build", [*MACHINES, "gba-Os", "gba-arm", "gba-O0", "ps2-O0", "arm-thumb", "arm-thumb2"])
def test_a_jump_table_entry_that_no_world_takes(build):
    def port(w, calls):
        if not 1000 <= w.kind <= 1006:
            return 0
        answer = calls.notify(None, (3, 5, 7, 11, 13, 17, 19)[w.kind - 1000])
        return (answer + 1, answer * 2, answer - 3, answer ^ 4, answer << 1, answer | 64, -answer)[w.kind - 1000]

    def result(values, port):
        world = type(World)("Kinds", (World,), {"kind": given(s32, values)})
        return run(sample_game(build), world, Routine("dispatch", "kind", returns=s32), port, hooks=[NOTIFY])

    short = result(one_of(0, 1000, 1001, 1002, 1004, 1005, 1006), port)
    (row,) = ruled_out(short)
    assert row["direction"].startswith("to ") and "dispatch+" in row["direction"]
    assert result(None, port)["verdict"] == "equal"
    assert result(None, lambda w, calls: port(w, calls) + (w.kind == 1003))["verdict"] == "mismatch"


def test_preconditions_that_exclude_everything_or_the_hard_part(game):
    routine, port = on_thing("guard16"), lambda w, calls: 0
    easy_part = run(game, WithThing, routine, port, hooks=[NOTIFY], assume={"not 3": lambda w: w.thing.kind != 3})
    assert [row["reach"] for row in easy_part["branches"]["dead"]] == ["wider"]
    nothing = run(game, Two, Routine("halve", "a", returns=s32), port, assume={"never": lambda w: False})
    assert (nothing["verdict"], nothing["worlds"], nothing["excluded"]) == ("inconclusive", 0, {"never": 60})


def test_a_forgotten_result(game):
    routine = Routine("many", "a", "b", returns=None)
    assert verdict(game, Two, routine, lambda w, calls: None) == "inconclusive"
    assert "returns=None" in summary(run(game, Two, routine, lambda w, calls: 5), "mismatch")


# What is compared.


def test_swapped_operands(game):
    routine = Routine("greater", "a", "b", returns=s32)
    assert verdict(game, Two, routine, lambda w, calls: w.a > w.b) == "equal"
    assert verdict(game, Two, routine, lambda w, calls: w.b > w.a) == "mismatch"
    assert verdict(game, Two, routine, lambda w, calls: w.a >= w.b, worlds=3) == "mismatch"
    assert (
        verdict(game, Two, routine, lambda w, calls: w.b > w.a, exempt=[Ignore("a", "no"), Ignore("res", "no")])
        == "mismatch"
    )


class Placing(Seeds):
    position = at("position", s32[2])


def test_draws_taken_in_the_other_order(game):
    def port(w, calls):
        w.position = [calls.draw(), calls.draw()]

    result = run(game, Placing, Routine("place", returns=None), port, hooks=[DRAW])
    finding = result["findings"][0]
    assert (result["verdict"], finding["cause"][:17]) == ("mismatch", "two draws swapped")
    rows = finding["frames"][0]["rows"]
    assert len({row["original"]["site"] for row in rows}) == 2
    assert all(
        row["original"]["site"].startswith("place+") and "test_false_equal.py" in row["port"]["site"] for row in rows
    )


def test_a_port_that_steps_the_generator_without_drawing(game):
    def port(w, calls):
        w.position[1], w.position[0] = DRAW.port(w), DRAW.port(w)

    result = run(game, Placing, Routine("place", returns=None), port, hooks=[DRAW])
    assert result["verdict"] == "mismatch" and "traceback" not in result["findings"][0]


def test_a_field_that_differs_only_while_a_callee_sees_it(game):
    def port(w, calls, during):
        w.thing.a = during
        calls.notify(w.thing, 0)
        w.thing.a = 2

    routine = on_thing("notify_between", None)
    assert verdict(game, WithThing, routine, lambda w, calls: port(w, calls, 1), hooks=[NOTIFY]) == "equal"
    wrong = game, WithThing, routine, lambda w, calls: port(w, calls, 2)
    assert verdict(*wrong, hooks=[NOTIFY]) == "mismatch"
    blind = Call("notify", what=ptr(Thing), how=s32, returns=s32, answer=1, reads_no_fields="only its argument")
    assert verdict(*wrong, hooks=[blind]) == "mismatch"
    assert verdict(*wrong, hooks=[blind], exempt=[Ignore("notify.what.a", "unread")]) == "equal"
    for too_narrow in (
        Ignore("notify.what.b", "no"),
        Ignore("thing.a", "no"),
        Ignore("notify", "no", against="original"),
    ):
        assert verdict(*wrong, hooks=[blind], exempt=[too_narrow]) == "mismatch"


def test_a_result_or_field_that_only_agrees_after_wrapping(game):
    def unwrapped(w, calls):
        w.thing.c = w.thing.a + w.thing.b

    result = run(game, WithThing, on_thing("add_up", None), unwrapped, worlds=200)
    assert "does not fit s32" in summary(result, "mismatch") and "wrap" in result["findings"][0]["cause"]
    assert "does not fit s8" in summary(
        run(game, WithThing, on_thing("widen", s8), lambda w, calls: w.thing.small), "mismatch"
    )


def test_a_port_that_changes_what_the_original_leaves(game):
    def port(w, calls):
        w.thing.c, w.thing.small = wrap(w.thing.a + w.thing.b), 0

    assert summary(run(game, WithThing, on_thing("add_up", None), port), "mismatch") == "thing.small differs"


@pytest.mark.parametrize(("name", "argument"), [("write_global", "a"), ("set_a_bit", "a"), ("write_padding", "thing")])
def test_a_write_outside_the_declared_fields_even_of_the_junk_that_is_there(game, name, argument):
    class Both(WithThing):
        a = given(s32, -0x5A5A5A5B)

    result = run(game, Both, Routine(name, argument, returns=s32), lambda w, calls: 1)
    assert "outside the declared fields" in summary(result, "mismatch")


# Hidden inputs.


@pytest.mark.parametrize(
    ("routine", "junk_result", "place"),
    [
        (Routine("read_global", returns=s32), 1, "(never_declared"),
        (on_thing("read_padding"), 0xA5, "the byte thing+0x3, read at read_padding"),
        (on_thing("read_past"), wrap(0xA5A5A5A5), "beside the world's objects"),
        (Routine("read_stack", returns=s32), wrap(0xA5A5A5A5), "an unset stack slot"),
        (Routine("halve", returns=s32), div(wrap(0xA5A5A5A5), 2), "the register "),
        (Routine("compare_undeclared", returns=s32), 0, "(position"),
        (Routine("widen", returns=s32), 0, "the register "),
    ],
)
def test_a_port_that_matches_the_junk(game, routine, junk_result, place):
    if place == "the register " and not game.platform.convention.integers:
        place = "an unset stack slot"
    assert place in summary(run(game, WithThing, routine, lambda w, calls: junk_result), "inconclusive")


def test_the_result_of_a_hook_that_declares_none(game):
    port = lambda w, calls: calls.notify() or wrap(0xA5A5A5A6)  # noqa: E731
    result = run(game, Two, Routine("use_result", returns=s32), port, hooks=[Call("notify")])
    assert "the result of notify" in summary(result, "inconclusive")


def test_copied_padding_is_no_alarm(game):
    class Things(WithThing):
        target = given(ptr(Thing))

    def port(w, calls):
        for name in ("kind", "small", "a", "b", "c"):
            setattr(w.target, name, getattr(w.thing, name))

    assert verdict(game, Things, Routine("copy", "target", "thing", returns=None), port) == "equal"


def test_the_images_own_data_is_listed(game):
    result = run(game, Two, Routine("square", "a", returns=s32), lambda w, calls: (w.a & 7) ** 2)
    assert result["verdict"] == "equal" and [read[:7] for read in result["image_reads"]] == ["squares"]


def test_a_clobbered_register(game):
    register = game.platform.convention.results[0]
    strict = replace(game, convention=replace(game.platform.convention, preserved=(register,)))
    result = run(strict, Two, Routine("greater", "a", "b", returns=s32), lambda w, calls: w.a > w.b)
    assert result["verdict"] == "inconclusive"
    assert f"returns with {register} changed, against the calling convention" in result["findings"][0]["summary"]


# Sides that do not finish, or do not repeat themselves.


def test_an_original_that_never_returns(game):
    result = run(game, Two, Routine("spin", "a", returns=s32), lambda w, calls: w.a, budget=5000)
    assert "did not return" in summary(result, "inconclusive")


@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit, RecursionError, StopIteration])
def test_a_port_that_raises(game, error):
    def port(w, calls):
        if w.a == 0:
            raise error
        return div(w.a, 2)

    result = run(game, Two, Routine("halve", "a", returns=s32), port, worlds=300)
    assert error.__name__ in summary(result, "mismatch") and "raise error" in result["findings"][0]["traceback"]


def test_a_port_that_loops_even_through_its_own_handler(game):
    def port(w, calls):
        while True:
            try:
                sum(range(1000))
            except Exception:
                continue

    result = run(game, Two, Routine("halve", "a", returns=s32), port, patience=0.2)
    assert "never ends" in summary(result, "mismatch") and "in port" in result["findings"][0]["traceback"]


def test_a_port_that_gives_two_answers(game):
    seen = set()

    def port(w, calls):
        again = (w.a, w.b) in seen
        seen.add((w.a, w.b))
        return div(w.a, 2) + again

    assert "two answers" in summary(run(game, Two, Routine("halve", "a", returns=s32), port), "mismatch")


def test_a_port_that_keeps_state_between_worlds(game):
    class Counting(World):
        counter = at("counter", s32, 0)

    counter = itertools.count(1)
    assert (
        verdict(
            game, Counting, Routine("count", returns=s32), lambda w, calls: setattr(w, "counter", 1) or next(counter)
        )
        == "mismatch"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda: {"hooks": [Call("halve", returns=s32, answer=0)]}, "skips the routine under test"),
        (lambda: {"exempt": [Library("halve", "hard")]}, "routine under test"),
        (lambda: {"exempt": [Ignore("result", "")]}, "needs a reason"),
        (lambda: {"exempt": [Ignore("*", "all")]}, "must start with"),
        (lambda: {"hooks": [Call("notify", returns=s32)]}, "needs an `answer`"),
        (lambda: {"hooks": [Call("notifi")]}, "did you mean notify"),
    ],
)
def test_a_case_that_could_not_fail_is_refused(game, options, message):
    with pytest.raises(InputError, match=message):
        run(game, Two, Routine("halve", "a", returns=s32), lambda w, calls: 0, **options())


def thumb_game(folder, code):
    file = folder / "code.bin"
    file.write_bytes(bytes.fromhex(code))
    return Game("thumb", "some Thumb code", "gba", Executable(base=0x08000000), stand_in=file)


def xorshift(word):
    word ^= word << 13 & 0xFFFFFFFF
    word ^= word >> 17
    return word ^ word << 5


# Thumb code that leaves a number in r0, the same in Python, and the range of its arguments.
NUMBERS = {
    "a product that one factor steps over": ("4843", lambda w: wrap(w.a * w.b), ints(1, 2**23)),
    "a squared distance": ("4043 4943 4018", lambda w: w.a**2 + w.b**2, ints(-30_000, 30_000)),
    "a word made of bytes": ("0902 1204 0843 1043", lambda w: w.a | w.b << 8 | w.c << 16, ints(0, 255)),
    "a step of a xorshift generator": ("4103 4840 410c 4840 4101 4840", lambda w: wrap(xorshift(w.a % 2**32)), None),
}


@pytest.mark.parametrize("name", NUMBERS)
def test_a_boundary_that_no_one_field_reaches(name, tmp_path):
    code, number, values = NUMBERS[name]

    class Three(World):
        a = given(s32, values)
        b = given(s32, values)
        c = given(s32, values)

    game = thumb_game(tmp_path, code + " fb21 c900 4943 8842 01dd 0120 7047 0020 7047")  # return r0 > 2008**2
    routine = Routine(0x08000001, "a", "b", "c", returns=s32)

    def above(limit):
        return lambda w, calls: int(number(w) > limit)

    assert [verdict(game, Three, routine, above(2008**2 - less)) for less in (1, 0)] == ["mismatch", "equal"]


def test_a_boundary_in_one_part_of_a_word_behind_a_guard_on_another(tmp_path):
    class Packed(World):
        word = given(u32)

    # return (word & 0x1FF) == 0xA7 && word >> 24 > 200
    game = thumb_game(tmp_path, "c105 c90d a729 04d1 000e c828 01d9 0120 7047 0020 7047")

    def above(limit):
        return lambda w, calls: int(w.word & 0x1FF == 0xA7 and w.word >> 24 > limit)

    routine = Routine(0x08000001, "word", returns=s32)
    verdicts = [verdict(game, Packed, routine, above(limit), worlds=2000) for limit in (199, 200, 201)]
    assert verdicts == ["mismatch", "equal", "mismatch"]
