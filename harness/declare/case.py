"""A case ties a routine, a world, hooks and a port together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from ..hooks import Hook
from ..image.states import State
from ..machine.base import DEFAULT_BUDGET
from ..numbers.ee import in_float_model
from ..numbers.softfloat import MODELS
from ..support import files
from ..support.errors import InputError
from ..world.world import World
from .exemptions import Exemption, Library
from .game import Game
from .routine import Frames, Port, Routine

A = TypeVar("A")
R = TypeVar("R")

Marks = Sequence[tuple[float, float, str]]
"""Points on a map, each with a label."""


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    game: Game
    world: type[World]
    routine: Routine
    port: Port
    hooks: Sequence[Hook] = ()
    frames: Frames | None = None
    exempt: Sequence[Exemption] = ()
    assume: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)
    worlds: int = 2000
    budget: int = DEFAULT_BUDGET
    patience: float = 5.0
    floats: str = "console"
    picture: Callable[[Sequence[Any]], Marks] | None = None
    notes: Sequence[str] = ()
    stand_in_only: str = ""
    folder: Path | None = None
    """Where its module is. Its recordings and kept worlds are beside it."""
    state: State | None = None
    """The memory that its worlds lie on."""
    guesses: Sequence[str] = ()
    """What it takes for granted that no run can check. While there are any, it is inconclusive at best."""

    def __post_init__(self) -> None:
        for problem in self._problems():
            raise InputError(f"in the case {self.name}, {problem}")

    def _problems(self) -> list[str]:
        routines = self.routines
        used = [
            name
            for routine in routines
            for name in (*routine.arguments, *routine.registers.values(), routine.into)
            if name
        ]
        used += [self.frames.each] if self.frames else []
        own = {routine.where for routine in routines}
        problems = [f"{self.world.__name__} has no field {name!r}" for name in used if name not in self.world._fields]
        for names in ([hook.name for hook in self.hooks], [hook.label for hook in self.hooks]):
            problems += [f"two hooks are both {name}" for name in names if names.count(name) > 1]
        problems += [
            f"the hook {h.label} skips the routine under test" for h in self.hooks if h.skips and h.routine in own
        ]
        problems += [f"an exemption needs a reason: {each}" for each in self.exempt if not each.why.strip(". ")]
        problems += [
            f"{each.routine} is the routine under test, so it is no Library"
            for each in self.exempt
            if isinstance(each, Library) and each.routine in own
        ]
        if "result" in self.world._fields:
            problems.append("a world's field cannot be named `result`, which is the routine's")
        if isinstance(self.notes, str) or isinstance(self.guesses, str):
            problems.append("notes and guesses are lists of strings")
        if self.floats not in MODELS:
            problems.append(f"floats must be one of {', '.join(MODELS)}")
        if min(self.worlds, self.budget) < 1 or self.budget >= 1 << 31:
            problems.append("worlds and budget must be positive, and the budget below 2**31")
        return problems

    @property
    def routines(self) -> list[Routine]:
        return [self.routine, *([self.frames.first[0]] if self.frames and self.frames.first else [])]

    def in_its_floats(self, function: Callable[[A], R]) -> Callable[[A], R]:
        """The function, under the case's float model if its machine has a choice of them."""
        return in_float_model(self.floats, function) if self.game.machine == "ps2" else function

    @property
    def summary(self) -> str:
        return (self.port.__doc__ or "").strip().partition("\n")[0]


def case(
    game: Game,
    world: type[World],
    routine: Routine,
    *,
    hooks: Sequence[Hook] = (),
    frames: Frames | None = None,
    exempt: Sequence[Exemption] = (),
    assume: Mapping[str, Callable[[Any], bool]] | None = None,
    worlds: int = Case.worlds,
    budget: int = Case.budget,
    patience: float = Case.patience,
    floats: str = Case.floats,
    picture: Callable[[Sequence[Any]], Marks] | None = None,
    notes: Sequence[str] = (),
    stand_in_only: str = "",
    state: State | None = None,
    guesses: Sequence[str] = (),
) -> Callable[[Port], Case]:
    """Makes a case of a function that calls the port. docs/cases.md explains each option."""

    def make(port: Port) -> Case:
        options = hooks, frames, exempt, assume or {}, worlds, budget, patience, floats, picture, notes, stand_in_only
        folder = Path(port.__code__.co_filename).parent
        found = state and replace(state, path=files.beside(folder, state.path))
        return Case(port.__name__, game, world, routine, port, *options, folder, found, guesses)

    return make
