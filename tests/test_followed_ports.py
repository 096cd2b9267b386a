"""A Python port on symbolic numbers: what keeps its terms, what can raise, and what no proof may rest on."""

import re
from contextlib import closing

import pytest

from harness import Calls, Frames, Routine, Struct, World, at, case, given, ptr, s32, skipped
from harness.check.live import LiveComparison
from harness.declare.program import open_program
from harness.numbers import Float32

from . import port_constructs
from .port_constructs import FOLLOWED, RAISING, UNPROVABLE, K
from .support import WithThing, sample_game
from .twins import explore

GAME = sample_game("arm")
GUARD = Routine("guard_branchless", "thing", returns=s32)
"""It returns whether `thing.a` is K - 1."""


def explored(port, world=WithThing, routine=GUARD, most_paths=12, **options):
    chosen = case(GAME, world, routine, **options)(port)
    with closing(LiveComparison(chosen, open_program(GAME, GAME.stand_in))) as comparison:
        found = explore(comparison, most_paths)
        if found.mismatch:
            found.value = comparison.bound_world.open(found.mismatch).thing.a
        return found


def with_a_fault(is_rare):
    return explored(lambda w, calls: (w.thing.a == K - 1) + (1 if is_rare(w.thing.a) else 0))


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_guard_that_only_the_port_has_is_found(name):
    found = with_a_fault(FOLLOWED[name])
    assert (found.verdict, found.value) == ("mismatch", K)


@pytest.mark.parametrize("name", FOLLOWED)
def test_a_right_port_is_proved(name):
    is_rare = FOLLOWED[name]
    found = explored(lambda w, calls: 1 if is_rare(w.thing.a + (w.thing.a < K + 9)) else 0)
    assert (found.doubts, found.obstacles, found.verdict) == ([], [], "proved")


@pytest.mark.parametrize("name", RAISING)
def test_the_world_in_which_a_port_raises_is_found(name):
    raising = RAISING[name]
    found = explored(lambda w, calls: (w.thing.a == K - 1) + raising(w.thing.a))
    assert (found.verdict, found.value) == ("mismatch", K)
    assert found.differing.startswith("the port raises")


@pytest.mark.parametrize("name", UNPROVABLE)
def test_an_obstacle_is_named_with_its_line(name):
    is_rare, construct = UNPROVABLE[name]
    found = with_a_fault(is_rare)
    assert found.verdict != "proved"
    assert any(construct in each and re.match(r"tests/\w+\.py:\d+: ", each) for each in found.obstacles), (
        found.obstacles
    )


NAN, SINGLE_NAN = float("nan"), Float32(float("nan"))


@pytest.mark.parametrize(
    "is_rare",
    [
        lambda x: (NAN if x == K else 0.0) in (NAN, 1.0),
        lambda x: (SINGLE_NAN if x == K else Float32(0)) in [SINGLE_NAN],
        lambda x: [NAN if x == K else 0.0] == [NAN],
        lambda x: (1, NAN if x == K else 0.0) == (1, NAN),
        lambda x: [NAN].count(NAN if x == K else 0.0),
        lambda x: {NAN: 1}.get(NAN if x == K else 0.0),
    ],
)
def test_a_nan_that_a_container_finds_by_identity_gets_a_path_and_no_proof(is_rare):
    found = with_a_fault(is_rare)
    assert found.paths > 1 and any("two NaNs" in each for each in found.doubts)


@pytest.mark.parametrize(
    "is_rare",
    [
        lambda x: (NAN if x == K else 0.0, 1) <= (NAN, 1),
        lambda x: [(0.0, NAN)[x == K], 1] >= [NAN, 1],
        lambda x: (SINGLE_NAN if x == K else Float32(0), 1) <= (SINGLE_NAN, 1),
    ],
)
def test_a_nan_that_an_ordering_finds_by_identity_gets_a_path(is_rare):
    assert with_a_fault(is_rare).paths > 1


def test_a_symbolic_run_leaves_nothing_in_the_ports_state():
    with_a_fault(UNPROVABLE["a module's list"][0])
    with_a_fault(UNPROVABLE["class_state"][0])
    assert {type(each) for each in [*port_constructs.SEEN, port_constructs.Memory.last]} == {int}


def test_a_decision_has_the_ports_line_as_its_site():
    function = FOLLOWED["list_changed_in_place"]
    assert with_a_fault(function).sites == {f"tests/port_constructs.py:{function.__code__.co_firstlineno + 3}"}


def test_stores_to_the_world_are_merged():
    def port(w, calls):
        thing = w.thing
        for bit in range(16):
            if thing.a >> bit & 1:
                thing.small ^= 1
            if thing.a >> bit & 1:
                thing.small ^= 1
        return thing.a == K - 1

    found = explored(port)
    assert (found.verdict, found.paths) == ("proved", 1)


def test_code_that_is_not_what_its_file_says_is_an_obstacle():
    def is_rare(x):
        return x == K

    is_rare.__code__ = is_rare.__code__.replace(co_firstlineno=1)
    found = with_a_fault(is_rare)
    assert found.verdict == "mismatch"
    assert "whose code is not what its file says" in found.obstacles[0]


def peek(x):
    return type(x) is int


def right(w, calls):
    return w.thing.a == K - 1


class Peeking(Struct, size=16):
    a = at(4, s32)

    def is_plain(self):
        return peek(self.a)

    def raw(self):
        return self._block


class WithMethods(World):
    thing = given(ptr(Peeking))


class Aimed(WithThing):
    def aim(self, pick):
        self.thing.b = int(peek(pick.integer(0, 9)))


class Ranged(WithThing):
    spare = given(s32, lambda pick: int(peek(pick.integer(0, 9))))


class Repeated(WithThing):
    count = given(s32, 2)


class Answering(Calls[WithThing]):
    @skipped("notify", what=s32, how=s32, returns=s32)
    def notify(self, what, how):
        return int(peek(self.world.thing.a) or True)


class Remembering(Calls[WithThing]):
    @skipped("notify", what=s32, how=s32, returns=s32)
    def notify(self, what, how):
        self.has_been_called = True
        return 1


def notifying(w, calls):
    return calls.notify(0, 1) if w.thing.a == K - 1 else 0


NOTIFYING = {"port": notifying, "routine": Routine("guard32", "thing", returns=s32)}
ELSEWHERE = {
    "a method": {"port": lambda w, calls: right(w, w.thing.is_plain()), "world": WithMethods},
    "an aim": {"world": Aimed},
    "a range": {"world": Ranged},
    "assume": {"assume": {"plain": lambda w: peek(w.thing.a) or True}},
    "before": {"world": Repeated, "frames": Frames("count", before=lambda w, n: peek(w.thing.a))},
    "until": {"world": Repeated, "frames": Frames("count", until=lambda result: peek(result) and False)},
    "an answer": {**NOTIFYING, "hooks": Answering},
}


@pytest.mark.parametrize("where", ELSEWHERE)
def test_all_the_code_that_a_case_runs_is_checked(where):
    found = explored(**{"port": right, **ELSEWHERE[where]})
    assert found.obstacles == [f"tests/test_followed_ports.py:{peek.__code__.co_firstlineno + 1}: `type`"]


def test_the_bytes_behind_a_view_are_out_of_bounds():
    found = explored(lambda w, calls: right(w, w.thing.raw()), WithMethods)
    assert found.obstacles[0].endswith("the attribute `_block`")


def test_the_object_of_the_hooks_is_no_place_for_state():
    assert "a write to `has_been_called`" in explored(**NOTIFYING, hooks=Remembering).obstacles[0]
