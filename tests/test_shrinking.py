"""Shrinking ends at the plainest world, and its work grows in step with the world."""

from contextlib import closing

import pytest

from harness import Routine, World, array, case, given, ptr, s32
from harness.check.live import LiveComparison
from harness.check.reduction import lowered, without_runs
from harness.check.shrink import shrink
from harness.check.world_id import WorldId
from harness.declare.program import open_program
from harness.numbers import div
from harness.world.named_values import to_plain

from .support import Thing, sample_game

GAME = sample_game("gba")


def shrunk(world, port):
    """Return the values of the first failing seed once it is shrunk, and how many worlds that took."""
    chosen = case(GAME, world, Routine("halve", "a", returns=s32))(port)
    with closing(LiveComparison(chosen, open_program(GAME, GAME.stand_in))) as comparison:
        trials = ((seed, comparison.try_world(comparison.world(WorldId(seed=seed)))) for seed in range(500))
        seed, trial = next(each for each in trials if each[1].signature)
        generate, tapes = comparison.generate, []
        comparison.generate = lambda tape: tapes.append(None) or generate(tape)
        small = comparison.world(shrink(comparison, WorldId(seed=seed), trial.signature))
        return to_plain(comparison.bound_world, small), len(tapes)


def test_ten_times_the_structs_take_few_more_tries():
    tries = []
    for count in (32, 320):

        class Crowd(World):
            a = given(s32)
            things = given(ptr(array(Thing, count)))

        def port(w, calls):
            return div(w.a, 2) + (w.things[20].b > 1000)

        values, tried = shrunk(Crowd, port)
        assert values == {"things": "new", "things[20].b": 1001}
        tries.append(tried)
    assert tries[1] < tries[0] + 20


@pytest.mark.parametrize(
    ("is_wrong", "expected"),
    [
        (lambda w: w.a < 0 and w.a % 2, {"a": -1}),
        (lambda w: w.a > 77_777 and w.b < -5, {"a": 77_778, "b": -6}),
        (lambda w: w.a > 100 and 0 <= w.b - w.a < 2**28, {"a": 101, "b": 101}),
    ],
)
def test_numbers_end_as_plain_as_they_can_be(is_wrong, expected):
    class Two(World):
        a = given(s32)
        b = given(s32)

    def port(w, calls):
        return div(w.a, 2) + bool(is_wrong(w))

    assert shrunk(Two, port)[0] == expected


def test_the_two_moves():
    kept = set(range(1000))

    def does_without(run):
        if {3, 700}.isdisjoint(run):
            kept.difference_update(run)
            return True
        return False

    without_runs(sorted(kept), does_without)
    assert kept == {3, 700}
    assert [lowered(10**9, lambda size, least=least: size >= least) for least in (1, 4, 513, 10**9)] == [
        1,
        4,
        513,
        10**9,
    ]
