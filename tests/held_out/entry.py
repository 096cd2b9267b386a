"""Declares a routine's case once, so that it can be made for any machine and any port."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import Case, Executable, Game, Library, Routine, World, case

MACHINES = ("gba", "ps2", "gamecube", "n64", "ps1", "arm", "aarch64")
_PS1_FLOATS = (
    "__addsf3",
    "__subsf3",
    "__mulsf3",
    "__floatsisf",
    "__fixsfsi",
    "__ltsf2",
    "__lesf2",
    "__gtsf2",
    "__gesf2",
)
Port = Callable[..., Any]
Caller = Callable[[Port, Any, Any], Any]


def game(machine: str) -> Game:
    """Return the invented game, as it is built for a machine."""
    stand_in = Path(__file__).with_name(f"{machine}.elf")
    return Game(f"held-out-{machine}", "The held-out routines", machine, Executable(), stand_in=stand_in)


@dataclass(frozen=True)
class Entry:
    """One routine of the set. `call` takes a port, the world and the hooks, and runs that port."""

    call: Caller
    world: type[World]
    routine: Routine
    right: Port
    gba_helpers: Sequence[str] = ()
    uses_floats: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name of the routine's right port."""
        return self.right.__name__

    def runs_on(self, machine: str) -> bool:
        """Say whether the ports fit a machine. Those with floats compute as IEEE does, which the PS2 does not."""
        return not (self.uses_floats and machine == "ps2")

    def case(self, machine: str, port: Port) -> Case:
        """Return the case that checks a port on a machine. It has the port's name."""

        def run(w: Any, calls: Any) -> Any:
            return self.call(port, w, calls)

        run.__name__ = port.__name__
        helpers = self.gba_helpers if machine == "gba" else ()
        if machine == "ps1" and self.uses_floats:
            helpers = _PS1_FLOATS
        exempt = [Library(helper, "the port uses Python's operators") for helper in helpers]
        return case(game(machine), self.world, self.routine, exempt=exempt, **self.options)(run)


def entry(
    world: type[World],
    routine: Routine,
    right: Port,
    gba_helpers: Sequence[str] = (),
    uses_floats: bool = False,
    **options: Any,
) -> Callable[[Caller], Entry]:
    """Make an `Entry` of a function that calls a port. The options are those of `@case`.

    `gba_helpers` names the compiler's routines for division and floats, which only the GBA's build calls.
    """
    return lambda call: Entry(call, world, routine, right, gba_helpers, uses_floats, options)


@dataclass(frozen=True)
class WrongPort:
    """A port with a mistake. `witness` holds the values of a saved world in which it differs from the original."""

    port: Port
    right: Port
    witness: Mapping[str, object]

    @property
    def name(self) -> str:
        """The name of the port."""
        return self.port.__name__


def wrong(right: Port, witness: Mapping[str, object]) -> Callable[[Port], WrongPort]:
    """Mark a function as a wrong version of a right port."""
    return lambda port: WrongPort(port, right, witness)
