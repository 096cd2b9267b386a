"""The twins of both sides, with each kind of hook. A right port is proved, and a rare fault is found."""

from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from harness import (
    Allocator,
    Call,
    Frames,
    Free,
    Ignore,
    InlinedRng,
    Rng,
    Routine,
    Struct,
    World,
    at,
    case,
    chars,
    given,
    ints,
    maybe,
    out,
    ptr,
    ref,
    s16,
    s32,
    text,
    u8,
    u32,
    up_to,
)
from harness.check.live import LiveComparison
from harness.declare.program import open_program
from harness.libc import Libc
from harness.numbers import s32 as wrap
from harness.sides.twins.pairs import pairs
from harness.sides.twins.twins import Twins
from harness.symbolic import Path, value_of
from harness.world.pick import Tape
from harness.world.symbolic.worlds import SymbolicWorlds

from .callees import HEAP, Listed, Node, game_of, wrong_build
from .ports import comparison_with
from .support import DRAW, MACHINES, NOTIFY, SAMPLES, Seeds, Thing, WithThing, sample_game
from .twins import explore

pytestmark = pytest.mark.machines_take_turns
on_each_machine = pytest.mark.parametrize("machine", MACHINES)

RARE = 0x1234567


def comparison_of(game, world, routine, port, **options):
    return closing(LiveComparison(case(game, world, routine, **options)(port), open_program(game, game.stand_in)))


def explored(game, world, routine, port, **options):
    with comparison_of(game, world, routine, port, **options) as comparison:
        return explore(comparison)


def outcomes(game, world, routine, port, **options):
    """Explore a port without its fault and with it. Return the first verdict, and what differs in the second."""
    right = explored(game, world, routine, lambda w, calls: port(w, calls, False), **options)
    wrong = explored(game, world, routine, lambda w, calls: port(w, calls, True), **options)
    assert (right.doubts, right.obstacles) == ([], [])
    return right.verdict, wrong.differing


@on_each_machine
def test_the_fields_behind_an_argument(machine):
    def port(w, calls, is_wrong):
        w.thing.a = 1 + (is_wrong and w.thing.b == RARE)
        calls.notify(w.thing, 0)
        w.thing.a = 2

    routine = Routine("notify_between", "thing", returns=None)
    assert outcomes(sample_game(machine), WithThing, routine, port, hooks=[NOTIFY]) == ("proved", "notify.what.a")


class Scenes(World):
    scene = at("scene", s32)
    busy = at("busy", s32)
    id = given(s32)


def enter(w, calls, is_wrong):
    if not (is_wrong and w.id == RARE):
        w.scene = w.id
    w.busy = 1
    calls.load_scene()
    w.scene, w.busy = w.id, 0


ENTER = Routine("enter", "id", returns=None)


@on_each_machine
def test_the_fields_at_a_skipped_call(machine):
    found = outcomes(game_of(machine), Scenes, ENTER, enter, hooks=[Call("load_scene")])
    assert found == ("proved", "scene at the call of load_scene")


@pytest.mark.parametrize(
    "options",
    [
        {"hooks": [Call("load_scene", reads_no_fields="it is a test")]},
        {"hooks": [Call("load_scene", unlogged="it is a test")]},
        {"hooks": [Call("load_scene")], "exempt": [Ignore("scene", "it is a test")]},
        {"hooks": [Call("load_scene")], "exempt": [Ignore("load_scene", "it is a test")]},
    ],
)
def test_what_the_case_leaves_out_is_not_compared(options):
    assert explored(game_of("gba"), Scenes, ENTER, lambda w, c: enter(w, c, True), **options).verdict == "proved"


def test_what_a_hook_sees_and_what_its_answer_stores():
    def answer(w):
        w.id = w.scene

    seeing = Call("load_scene", sees=lambda w: [w.scene], reads_no_fields="it is a test")
    assert outcomes(game_of("gba"), Scenes, ENTER, enter, hooks=[seeing]) == ("proved", "load_scene.sees[0]")
    storing = Call("load_scene", answer=answer, reads_no_fields="it is a test")
    assert outcomes(game_of("gba"), Scenes, ENTER, enter, hooks=[storing])[0] == "proved"


@on_each_machine
def test_an_answer_with_text_and_an_out(machine):
    class Widths(World):
        width = given(s16)

    def port(w, calls, is_wrong):
        label = "<script>]]> [bold]\033[31m日本"
        return calls.measure(label.upper() if is_wrong and w.width == 1234 else label) + 1

    hook = Call("measure", label=text, width=out(s32), answer=lambda w, label: w.width + len(label))
    found = outcomes(sample_game(machine), Widths, Routine("measure_name", returns=s32), port, hooks=[hook])
    assert found == ("proved", "measure.label[1]")


def test_a_list_that_an_answer_stores():
    class Found(World):
        found = given(up_to(3, s16))

    def port(w, calls, is_wrong):
        count, found = calls.search()
        return found[count - 1] + (is_wrong and found[0] == 1234) if count else 0

    hook = Call("search", found=out(up_to(14, s16)), returns=s32, answer=lambda w: (len(w.found), w.found))
    assert outcomes(game_of("gba"), Found, Routine("last_found", returns=s32), port, hooks=[hook]) == (
        "proved",
        "result",
    )


@on_each_machine
def test_draws_are_compared_in_order(machine):
    class Streams(Seeds):
        other = at("other_seed", u32)

    def other_draw(w):
        w.other = (w.other * 69069 + 1) % 2**32
        return w.other >> 24

    def port(w, calls, is_wrong):
        if is_wrong and w.seed == RARE:
            return calls.other_draw() + calls.draw()
        return calls.draw() + calls.other_draw()

    hooks = [DRAW, Rng("other_draw", returns=u32, port=other_draw)]
    found = outcomes(sample_game(machine), Streams, Routine("two_streams", returns=u32), port, hooks=hooks)
    assert found == ("proved", "the call of draw")


@on_each_machine
def test_an_inlined_generator(machine):
    def step(state):
        return (state * 1103515245 + 12345) % 2**32

    def port(w, calls, is_wrong):
        if is_wrong and w.seed == RARE:  # It ends in the right state, but makes no draw on the way.
            first = w.seed = step(w.seed)
        else:
            first = calls.lcg()
        return (first >> 16) + (calls.lcg() >> 16)

    hooks = [InlinedRng("lcg", state="seed", step=step)]
    found = outcomes(sample_game(machine), Seeds, Routine("inlined_draws", returns=u32), port, hooks=hooks)
    assert found == ("proved", "lcg.result")


@on_each_machine
def test_a_callee_that_runs_for_real(machine):
    def guard(w, calls, thing):
        return int(thing.a == 0x5EED1234) * 2

    def port(w, calls, is_wrong):
        return calls.guard32(w.thing) + 1

    routine = Routine("guard_by_pointer", "thing", returns=s32)
    for answer, verdict in ((guard, "proved"), (lambda w, calls, thing: 0, "mismatch")):
        hooks = [Call("guard32", thing=ref(Thing), returns=s32, port=answer)]
        assert (
            explored(sample_game(machine), WithThing, routine, lambda w, c: port(w, c, False), hooks=hooks).verdict
            == verdict
        )


@on_each_machine
def test_an_allocated_block_at_a_call(machine):
    def port(w, calls, is_wrong):
        node = w.head = calls.allocate(Node)
        node.next = None
        if not (is_wrong and w.value == RARE):
            node.value = w.value
        calls.load_scene()
        w.head = None
        calls.release(node)

    found = outcomes(
        game_of(machine), Listed, Routine("lend", "value", returns=None), port, hooks=[*HEAP, Call("load_scene")]
    )
    assert found == ("proved", "Node#1.value at the call of load_scene")


def test_blocks_are_paired_whatever_their_order():
    class Link(Struct):
        next = given(ptr(lambda: Link), maybe(0))
        value = given(s32)

    class Links(World):
        head = at("list", ptr(Link), maybe(0.5))
        value = given(s32)

    def port(w, calls, is_wrong):
        second, first = calls.allocate(Link), calls.allocate(Link)
        first.value, second.value = 1, w.value
        first.next, second.next, w.head = second, first if is_wrong and w.value == RARE else w.head, first

    hooks = [Allocator("allocate"), Free("release")]
    found = outcomes(sample_game("gba"), Links, Routine("push_two", "value", returns=None), port, hooks=hooks)
    assert found == ("proved", "Link#2.next")


@on_each_machine
def test_a_struct_by_value(machine):
    class Tag(Struct):
        kind = at(0, u8)
        count = at(4, s32)
        owner = at(8, ptr(Node), maybe(0.5))

    class Tags(World):
        tag = given(Tag)
        count = given(s32)

    def port(w, calls, is_wrong):
        owner = None if is_wrong and w.count == RARE else w.tag.owner
        return SimpleNamespace(kind=(w.tag.kind + 1) % 256, count=w.count, owner=owner)

    found = outcomes(game_of(machine), Tags, Routine("retag", "tag", "count", returns=Tag), port)
    assert found == ("proved", "result.owner")


class Counting(World):
    counter = at("counter", s32)
    last = given(s32)
    frames = given(u8, ints(0, 3))


def count(w, calls, is_wrong=False):
    w.counter = wrap(w.counter + 1)
    return wrap(w.counter + (is_wrong and w.last == RARE))


def double(w, frame):
    w.counter = wrap(2 * w.counter)


FRAMES = Frames("frames", before=double, until=lambda result: result == 7, first=(Routine("count", returns=s32), count))
COUNT = Routine("count", returns=s32, into="last")


def test_frames():
    verdict, differing = outcomes(sample_game("gba"), Counting, COUNT, count, frames=FRAMES)
    assert (verdict, differing.partition(" in frame")[0]) == ("proved", "last")


@on_each_machine
def test_a_run_that_is_cut_short_is_flawed_and_shows_no_difference(machine):
    class Long(Seeds):
        frames = given(u32, 200)

    routine, port = Routine("guard_by_draw", returns=s32), lambda w, calls: int(calls.draw() == 0x1234) * 2
    with comparison_of(sample_game(machine), Long, routine, port, frames=Frames("frames"), hooks=[DRAW]) as comparison:
        twins = Twins(comparison.original, comparison.port)
        world = SymbolicWorlds(comparison.bound_world).make(Tape(0))
        for most_work in range(3, 9):
            with Path() as path:
                runs = [twin.follow(world, most_work=most_work) for twin in (twins.original, twins.port)]
                assert all(value_of(pair.original) == value_of(pair.port) for pair in pairs(*runs, lambda path: False))
            assert all(run.is_cut_short and not run.stop for run in runs)
            assert "the original runs too long to be followed" in path.flaws
        twins.close()


class Value(World):
    value = given(s32)


def test_a_store_outside_the_fields_differs_and_copied_padding_does_not():
    game = sample_game("gba")
    stray = explored(game, Value, Routine("write_global", "value", returns=s32), lambda w, calls: 1)
    assert stray.differing.startswith("0x")

    class Things(World):
        to = given(ptr(Thing))
        source = given(ptr(Thing))

    def port(w, calls):
        w.to.kind, w.to.small, w.to.a, w.to.b, w.to.c = (
            w.source.kind,
            w.source.small,
            w.source.a,
            w.source.b,
            w.source.c,
        )

    assert explored(game, Things, Routine("copy", "to", "source", returns=None), port).verdict == "proved"
    padding = explored(game, WithThing, Routine("write_padding", "thing", returns=s32), lambda w, calls: 1)
    assert padding.differing == "thing+0x0 (byte 3)"  # It stores what the usual junk is.


def test_the_result_of_a_hook_that_declares_none_is_junk():
    hooks = [Call("notify", what=s32, how=s32)]
    usual = wrap(0xA5A5A5A6)
    port = lambda w, calls: calls.notify(0, 0) or usual  # noqa: E731
    assert (
        explored(sample_game("gba"), Value, Routine("use_result", returns=s32), port, hooks=hooks).verdict != "proved"
    )


@on_each_machine
@pytest.mark.parametrize("name", ["lend", "read_idly"])
def test_a_rebuilt_program(machine, name):
    game = game_of(machine)
    routine = Routine(name, "value", returns=None)
    chosen = case(game, Listed, routine, hooks=[*HEAP, Call("load_scene")])(lambda w, calls: None)
    for build, verdict in ((game.stand_in, "proved"), (wrong_build(machine), "mismatch")):
        with closing(comparison_with(chosen, build)) as comparison:
            assert explore(comparison).verdict == verdict


@pytest.mark.parametrize(
    ("name", "returns", "differing"),
    [
        ("choose_routine", None, "chosen"),
        ("choose_declared", ptr(u8), "result"),
        ("choose_undeclared", ptr(u8), "result"),
        ("hard_coded", ptr(u8), "result"),
        ("pass_byte", None, "notify.what"),
        ("write_undeclared", None, "0x"),
        ("wander", s32, "the port jumped"),
    ],
)
def test_a_rebuilt_programs_addresses_are_compared_by_what_they_name(name, returns, differing):
    class Pointing(Value):
        chosen = at("chosen", ptr(u8), maybe(0.5))
        declared = at("declared", s32[2])

    game = replace(sample_game("gba"), stand_in=SAMPLES / "moved.elf")
    routine = Routine(name, "value", returns=returns)
    chosen = case(game, Pointing, routine, hooks=[Call("notify", what=ref(u8))])(lambda w, calls: None)
    with closing(comparison_with(chosen, SAMPLES / "moved-O0.elf")) as comparison:
        assert explore(comparison).verdict == "proved"
    with closing(comparison_with(chosen, SAMPLES / "moved-changed.elf")) as comparison:
        assert explore(comparison).differing.startswith(differing)


def test_a_rebuilt_program_that_depends_on_junk_is_not_proved():
    chosen = case(sample_game("gba"), Value, Routine("read_global", returns=s32))(lambda w, calls: None)
    with closing(comparison_with(chosen, SAMPLES / "gba.elf")) as comparison:
        assert "memory that the case does not declare" in explore(comparison).doubts[0]


def test_a_function_of_the_c_library_is_followed():
    class Name(World):
        name = given(ptr(chars(4)[1]))

    def port(w, calls, is_wrong):
        return len(w.name[0]) + (is_wrong and w.name[0] == b"BUG")

    # Any routine will do that passes its first argument on and returns what it gets.
    hooks = [Libc().function("guard32", like="strlen")]
    found = outcomes(sample_game("arm"), Name, Routine("guard_in_tail_call", "name", returns=s32), port, hooks=hooks)
    assert found == ("proved", "result")
