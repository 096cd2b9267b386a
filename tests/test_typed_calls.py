"""Hooks that are declared as the methods of a class."""

import subprocess
import sys

import pytest

from harness import Allocator, Calls, Routine, case, drawn, followed, ptr, s32, skipped, u32
from harness.support.errors import InputError
from harness.testing import check

from .support import ROOT, Seeds, Thing, WithThing, draw, sample_game

GAME = sample_game("gba")


class Drawing(Calls[Seeds]):
    @drawn("draw", returns=u32)
    def roll(self):
        return draw(self.world)


class Notifying(Calls[WithThing]):
    @skipped("notify", what=ptr(Thing), how=s32, returns=s32)
    def notify(self, what, how):
        return self.doubled(how)

    def doubled(self, number):
        return 2 * number


def verdict(world, routine, hooks, port):
    return check(case(GAME, world, routine, hooks=hooks, worlds=30)(port))["verdict"]


def test_a_method_answers_a_skipped_call_and_a_subclass_changes_the_answer():
    class Tripling(Notifying):
        def doubled(self, number):
            return 3 * number

    routine = Routine("guard16", "thing", returns=s32)

    def expecting(answer):
        return lambda w, calls: (calls.notify(None, how=1) * 0 + answer) if w.thing.kind == 3 else 0

    assert verdict(WithThing, routine, Notifying, expecting(2)) == "equal"
    assert verdict(WithThing, routine, Tripling, expecting(2)) == "mismatch"
    assert verdict(WithThing, routine, Tripling, expecting(3)) == "equal"


def test_classes_combine_and_a_followed_method_calls_other_hooks():
    class Both(Drawing, Notifying):
        @followed("guard_by_draw", returns=s32)
        def guard(self):
            return self.notify(None, 1) if self.roll() == 0x1234 else 0

        make = Allocator("allocate")

    routine = Routine("guard_by_draw", returns=s32)
    made = case(GAME, Seeds, routine, hooks=Both, worlds=30)(lambda w, calls: calls.guard())
    assert {hook.name: hook.label for hook in made.hooks} == {
        "notify": "notify",
        "roll": "draw",
        "guard": "guard_by_draw",
        "make": "allocate",
    }
    assert check(made)["verdict"] == "equal"


def test_a_method_whose_parameters_are_not_the_declared_ones_is_refused():
    class Swapped(Calls[WithThing]):
        @skipped("notify", what=ptr(Thing), how=s32)
        def notify(self, how, what): ...

    with pytest.raises(InputError, match=r"Swapped.notify takes \(how, what\).*passes \(what, how\)"):
        case(GAME, WithThing, Routine("guard16", "thing", returns=s32), hooks=Swapped)


TYPED_CASE = """
from harness import Calls, Executable, Game, Routine, Struct, World, at, case, given, maybe, ptr, s16, skipped

class Party(Struct, size=8):
    steps = at(0, s16)

class Walking(World):
    party = given(ptr(Party))
    guest = given(ptr(Party), maybe(0.5))

class Sounds(Calls[Walking]):
    @skipped("PlaySound", sound=s16)
    def PlaySound(self, sound: int) -> None: ...

GAME = Game("quest", "Quest", "gba", Executable())

@case(GAME, Walking, Routine("Walk", "party", returns=None), hooks=Sounds)
def walk(w: Walking, calls: Sounds) -> None:
    calls.PlaySound(w.party.steps)
    calls.PlaySound(w.party.stpes)  # wrong
    calls.PlaySound(w.party)  # wrong
    calls.PlaySound()  # wrong
    calls.PlaySuond(1)  # wrong
    calls.PlaySound(w.guest.steps)  # wrong

@case(GAME, Walking, Routine("Walk", "party", returns=None))  # wrong
def of_another_world(w: Party, calls: Calls[Walking]) -> None: ...

@case(GAME, Walking, Routine("Walk", "party", returns=None), assume={"moved": lambda w: w.party.steps > 0})
def without_hooks(w: Walking, calls: Calls[Walking]) -> None: ...
"""


def test_mypy_catches_each_slip_in_a_typed_case_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    file = tmp_path / "walk.py"
    file.write_text(TYPED_CASE)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(file)]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    reported = {int(line.split(":")[1]) for line in output.splitlines() if ": error:" in line}
    assert reported == {n for n, line in enumerate(TYPED_CASE.splitlines(), 1) if line.endswith("# wrong")}, output
