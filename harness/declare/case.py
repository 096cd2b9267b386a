"""A case ties a routine, a world, hooks and a port together."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from ..image.states import State
from ..machine.base import DEFAULT_BUDGET
from ..numbers.ee import in_float_model
from ..numbers.softfloat import MODELS
from ..platforms.registry import PLATFORMS
from ..support import files
from ..support.errors import InputError
from ..world.world import World
from .calls import Calls, ListedCalls, hooks_of
from .exemptions import Constant, Distinct, Exemption, Library
from .game import Game
from .hook import Hook
from .routine import Frames, Port, Routine

Argument = TypeVar("Argument")
Result = TypeVar("Result")
W = TypeVar("W", bound=World)
C = TypeVar("C", bound=Calls[Any])

Marks = Sequence[tuple[float, float, str]]
"""Points on a map, each with a label."""

_LARGEST_BUDGET = (1 << 31) - 1


@dataclass(frozen=True, eq=False)
class Case:
    """Everything that is declared about the checking of one routine. `@case` makes one; docs/cases.md explains it."""

    name: str
    game: Game
    world: type[World]
    routine: Routine
    port: Port
    hooks: Sequence[Hook] = ()
    frames: Frames | None = None
    exempt: Sequence[Exemption] = ()
    assume: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)
    """Preconditions by name. A world that fails one is excluded."""
    worlds: int = 2000
    """How many seeds run, unless the command says otherwise."""
    budget: int = DEFAULT_BUDGET
    """How many instructions the original may run in one call."""
    patience: float = 5.0
    """How many seconds the port may take in one call."""
    floats: str = "console"
    picture: Callable[[Sequence[Any]], Marks] | None = None
    notes: Sequence[str] = ()
    stand_in_only: str = ""
    """Why no original fits this case, if none does."""
    folder: Path | None = None
    """Where its module is. Its recordings, and the worlds that the user keeps with it, are beside the module."""
    state: State | None = None
    """The save state that its worlds lie on."""
    guesses: Sequence[str] = ()
    """What it takes for granted that no run can check. While there are any, it is inconclusive at best."""
    overlays: Sequence[str] = ()
    """Overlays to load besides those that hold its routine, its hooks and its fields."""
    calls_class: type[Calls[Any]] = ListedCalls
    """The class of the object through which the port calls its hooks."""
    builds_on: Sequence[Case] = field(default=(), repr=False)
    """The cases of callees whose branches count as covered here. It is equal only while they are."""
    foundations: Sequence[Case] = field(default=(), init=False, repr=False)
    """The cases that it builds on, and those that they build on. Each comes after its own."""

    def __post_init__(self) -> None:
        problems = [*self._field_problems(), *self._hook_problems(), *self._option_problems()]
        problems += self._callee_problems()
        if problems:
            raise InputError(f"in the case {self.name}, {problems[0]}")
        # One command may give its model to the cases of several machines.
        object.__setattr__(self, "floats", self.game.platform.float_model(self.floats))
        if self.builds_on:
            below = dict.fromkeys(each for callee in self.builds_on for each in (*callee.foundations, callee))
            object.__setattr__(self, "foundations", list(below))
            object.__setattr__(self, "exempt", [*self.exempt, *self._inherited_exemptions()])

    def _inherited_exemptions(self) -> list[Exemption]:
        """What a callee's case says of the game's libraries and constants holds for its callers too."""
        under_test = {routine.where for routine in self.routines}
        inherited: list[Exemption] = []
        for exemption in (each for callee in self.builds_on for each in callee.exempt):
            is_library = isinstance(exemption, Library) and exemption.routine not in under_test
            if (is_library or isinstance(exemption, Constant)) and exemption not in (*self.exempt, *inherited):
                inherited.append(exemption)
        return inherited

    @property
    def routines(self) -> list[Routine]:
        """The routine under test, and then the one that runs before the frames, if there is one."""
        if self.frames and self.frames.first:
            return [self.routine, self.frames.first[0]]
        return [self.routine]

    @property
    def distinct(self) -> list[Distinct]:
        """The exemptions that say which pointers never lead to one object."""
        return [each for each in self.exempt if isinstance(each, Distinct)]

    @property
    def summary(self) -> str:
        """The first line of the docstring of the case's function."""
        return (self.port.__doc__ or "").strip().partition("\n")[0]

    def in_its_floats(self, function: Callable[[Argument], Result]) -> Callable[[Argument], Result]:
        """Wrap a function so that it runs under the case's float model, if the machine has a choice of them."""
        if self.game.platform.has_soft_floats:
            return in_float_model(self.floats, function)
        return function

    def _field_problems(self) -> Iterator[str]:
        used = []
        for routine in self.routines:
            used += [*routine.arguments, *routine.registers.values()]
            if routine.into:
                used.append(routine.into)
        if self.frames:
            used.append(self.frames.each)
        for name in used:
            if name not in self.world._fields:
                yield f"{self.world.__name__} has no field {name!r}"
        if "result" in self.world._fields:
            yield "a world's field cannot be named `result`, which is the routine's"

    def _hook_problems(self) -> Iterator[str]:
        for names in ([hook.name for hook in self.hooks], [hook.label for hook in self.hooks]):
            for name in names:
                if names.count(name) > 1:
                    yield f"two hooks are both {name}"
        under_test = {routine.where for routine in self.routines}
        for hook in self.hooks:
            if hook.skips and hook.routine in under_test:
                yield f"the hook {hook.label} skips the routine under test"

    def _callee_problems(self) -> Iterator[str]:
        callees: object = self.builds_on
        if not isinstance(callees, list | tuple) or not all(isinstance(callee, Case) for callee in callees):
            yield "builds_on is a list of cases: import each one from its module in cases/"
            return
        for callee in self.builds_on:
            if callee.game.name != self.game.name:
                yield f"builds_on has {callee.name}, which is a case of another game"
            elif callee.routine.where == self.routine.where or callee.name == self.name:
                yield f"builds_on has {callee.name}, which checks the same routine, and not a callee"

    def _option_problems(self) -> Iterator[str]:
        under_test = {routine.where for routine in self.routines}
        for exemption in self.exempt:
            if not exemption.why.strip(". "):
                yield f"an exemption needs a reason: {exemption}"
            if isinstance(exemption, Library) and exemption.routine in under_test:
                yield f"{exemption.label} is the routine under test, so it is no Library"
        if any(isinstance(option, str) for option in (self.notes, self.guesses, self.overlays)):
            yield "notes, guesses and overlays are lists of strings"
        if not any(self.floats in each.float_models for each in PLATFORMS.values()):
            yield f"floats must be one of {', '.join(self.game.platform.float_models or MODELS)}"
        if self.worlds < 1 or not 1 <= self.budget <= _LARGEST_BUDGET:
            yield "worlds and budget must be positive, and the budget below 2**31"


_collectors: list[list[Case]] = []


@contextmanager
def cases_declared_during() -> Iterator[list[Case]]:
    """Collect every case that `@case` makes meanwhile, even one whose name is then bound to something else."""
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


def case(
    game: Game,
    world: type[W],
    routine: Routine,
    *,
    hooks: type[C] | Sequence[Hook] = (),
    frames: Frames | None = None,
    exempt: Sequence[Exemption] = (),
    assume: Mapping[str, Callable[[W], bool]] | None = None,
    worlds: int = Case.worlds,
    budget: int = Case.budget,
    patience: float = Case.patience,
    floats: str = Case.floats,
    picture: Callable[[Sequence[Any]], Marks] | None = None,
    notes: Sequence[str] = (),
    stand_in_only: str = "",
    state: State | None = None,
    guesses: Sequence[str] = (),
    overlays: Sequence[str] = (),
    builds_on: Sequence[Case] = (),
) -> Callable[[Callable[[W, C], object]], Case]:
    """Make a case of a function that takes the world and the hooks, and calls the port.

    `hooks` is a subclass of `Calls`, or a list of hooks. docs/cases.md explains each option.
    """
    calls_class: type[Calls[Any]] = ListedCalls
    if isinstance(hooks, type):
        if not issubclass(hooks, Calls):
            raise InputError(f"hooks={hooks.__name__} must be a subclass of Calls, or a list of hooks")
        calls_class = hooks
        hooks = hooks_of(calls_class)
    hook_list = hooks

    def make(port: Port) -> Case:
        folder = Path(port.__code__.co_filename).parent
        made = Case(
            name=port.__name__,
            game=game,
            world=world,
            routine=routine,
            port=port,
            hooks=hook_list,
            frames=frames,
            exempt=exempt,
            assume=assume or {},
            worlds=worlds,
            budget=budget,
            patience=patience,
            floats=floats,
            picture=picture,
            notes=notes,
            stand_in_only=stand_in_only,
            folder=folder,
            state=state and replace(state, path=files.beside(folder, state.path)),
            guesses=guesses,
            overlays=overlays,
            calls_class=calls_class,
            builds_on=builds_on,
        )
        if _collectors:
            _collectors[-1].append(made)
        return made

    return make
