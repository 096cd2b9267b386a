"""A case set up against one original, ready to try worlds."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..declare.case import Case
from ..declare.exemptions import Ignore
from ..declare.game import Program
from ..machine.base import Tracer
from ..result import Against, Verdict
from ..sides.observation import Observation, Stop
from ..sides.on_state import SideOnState, original_side
from ..sides.original import OriginalSide
from ..sides.ports import PortMaker
from ..sides.python import PythonSide
from ..sides.recording import Recording
from ..support.errors import InputError
from ..support.junk import NOISE, ONES, ZEROS, Junk
from ..support.user_code import explain_error
from ..world.image import WorldImage
from ..world.named_values import from_plain
from ..world.pick import Pick, Tape
from ..world.saved import SavedWorld
from ..world.world import BoundWorld
from .divergence import Comparer, Divergence, Signature

SAMPLE = 64
"""One world in so many gets the checks that need further runs, beside each that reaches a new edge."""
MOST_AT_ONCE = 256
"""How many worlds may be under way together."""
HIDDEN, UNSTEADY = "hidden input", "two answers"


class WorldId(NamedTuple):
    """Which world: by seed, by the choices that generate it, by file, or by row of a recording."""

    seed: int | None = None
    choices: tuple[int, ...] | None = None
    file: Path | None = None
    row: int | None = None

    @property
    def label(self) -> str:
        if self.row is not None:
            return f"row {self.row}" + f" (seed {self.seed})" * (self.seed is not None)
        return f"seed {self.seed}" if self.seed is not None else self.file.name if self.file else "a searched world"


@dataclass(slots=True)
class Trial:
    verdict: Verdict
    original: Observation
    port: Observation | None = None
    signature: Signature = ()
    divergence: Divergence | None = None
    junk: Junk | None = None
    """The junk amid which the failure shows, if not the usual."""

    @property
    def stop(self) -> Stop | None:
        return self.original.stop or (self.port.stop if self.port else None)


def _other_state(file: Path, its: str, ours: str) -> InputError:
    its, ours = (f"the state {each:.20}" if each else "no state" for each in (its, ours))
    return InputError(f"{file} was made on {its}, and the case has {ours}")


class Comparison(ABC):
    state = ""
    """The hash of the state that its worlds lie on."""

    def __init__(self, case: Case, bound_world: BoundWorld[Any], made_from: str, make_port: PortMaker) -> None:
        self.case, self.bound_world = case, bound_world
        self.ignores = [each for each in case.exempt if isinstance(each, Ignore) and each.against in (None, made_from)]
        self.comparer = Comparer(self.ignores)
        self.port = make_port(case, bound_world)
        self.port_name = ""
        self.arguments: list[str] = []
        """What a command needs to set this rig up again."""

    @property
    @abstractmethod
    def against(self) -> Against: ...

    @property
    @abstractmethod
    def origin(self) -> str: ...

    @abstractmethod
    def world_id(self, number: int) -> WorldId: ...

    @abstractmethod
    def world(self, world_id: WorldId) -> WorldImage: ...

    @abstractmethod
    def observe(self, world_id: WorldId, world: WorldImage) -> Observation: ...

    @contextmanager
    def case_code(self) -> Iterator[None]:
        """A fault in a case's own code is the user's to mend, not a verdict."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"in the case {self.case.name}, {explain_error(error)}") from error

    def close(self) -> None:
        """Release both sides' machines and processes."""
        self.port.close()
        for name in ("original", "traceable"):
            if name in vars(self):
                vars(self)[name].close()

    def excluded_by(self, world: WorldImage) -> str | None:
        return next((name for name, holds in self.case.assume.items() if not holds(self.bound_world.open(world))), None)

    def compare(self, world: WorldImage, original: Observation) -> Trial:
        if stop := original.stop:
            return Trial("inconclusive", original, None, ("halt", re.sub(r"0x\w+|\d+", "", stop.cause), stop.site))
        port = self.port.observe(world)
        divergence = self.comparer.first_divergence(original, port)
        if divergence is None:
            return Trial("equal", original, port)
        return Trial("mismatch", original, port, divergence.signature, divergence)

    def _with_new_views(self) -> AbstractContextManager[None]:
        """Worlds put their objects at the same addresses, which would hide a port's use of a pointer that it kept."""
        return self.port.world_memory.arena_elsewhere() if type(self.port) is PythonSide else nullcontext()

    def trial(self, world: WorldImage, original: Observation, thorough: bool) -> Trial:
        trial = self.compare(world, original)
        if trial.verdict == "equal" and thorough:
            with self._with_new_views():
                trial = self.compare(world, original)
            trial.signature = trial.signature and (UNSTEADY,)
        return trial


class LiveComparison(Comparison):
    def __init__(self, case: Case, program: Program, make_port: PortMaker = PythonSide) -> None:
        base = case.state.load(case.game.machine) if case.state else None
        if base:
            program, self.state = program.on(base), base.hash
        self.program = program
        bound_world = BoundWorld(
            case.world,
            case.game.platform,
            program.address,
            case.game.arena or case.game.platform.arena,
            base.read if base else None,
        )
        super().__init__(case, bound_world, self.against, make_port)
        self.original = original_side(case, program, bound_world)
        self.generate = case.in_its_floats(bound_world.generate)
        self._pick = Pick(0)

    @property
    def against(self) -> Against:
        return "stand-in" if self.program.stand_in else "original"

    @property
    def origin(self) -> str:
        return self.program.image.origin

    @cached_property
    def traceable(self) -> OriginalSide:
        return original_side(self.case, self.program, self.bound_world, traceable=True)

    def traced(self, world: WorldImage, tracer: Tracer) -> Observation:
        self.traceable.machine.trace(tracer)
        return self.traceable.observe(world)

    def world_id(self, number: int) -> WorldId:
        return tuple.__new__(WorldId, (number, None, None, None))  # a third of the usual cost

    def tape(self, world_id: WorldId) -> Tape | None:
        """The choices behind a world, if it was generated."""
        if world_id.seed is None and world_id.choices is None:
            return None
        tape = Tape(world_id.seed or 0, world_id.choices or ())
        self.generate(tape)
        return tape

    def world(self, world_id: WorldId) -> WorldImage:
        seed, choices, file, _ = world_id
        if choices is not None:
            return self.generate(Tape(0, choices))
        if file is None:
            self._pick.start_over(seed or 0)
            return self.generate(self._pick)
        return self._saved(file)

    def _saved(self, file: Path) -> WorldImage:
        saved = SavedWorld.read(file)
        if saved.state not in ("", self.state):
            raise _other_state(file, saved.state, self.state)
        try:
            return from_plain(self.bound_world, saved.values)
        except InputError as error:
            whose = f" (it was saved for {saved.case})" * (saved.case != self.case.name)
            raise InputError(f"{file}: {error}{whose}") from None

    def observe(self, world_id: WorldId, world: WorldImage) -> Observation:
        return self.original.observe(world)

    def trial(self, world: WorldImage, original: Observation, thorough: bool) -> Trial:
        """A failure is always checked too: if the original leans on junk, the port is not to blame."""
        trial = self.compare(world, original)
        if (trial.verdict == "equal" and not thorough) or (trial.stop and trial.stop.slow):
            return trial
        varied = [(junk, other := world.with_junk(junk), self.original.observe(other)) for junk in (ZEROS, ONES, NOISE)]
        for junk, _, observation in varied:
            if not self.comparer.behaves_alike(original, observation):
                return Trial("inconclusive", original, None, (HIDDEN, *trial.signature[1:]), junk=junk)
        if trial.verdict != "equal":
            return trial
        if isinstance(self.original, SideOnState) and (stopped := self.original.stopped_by_store(world)).stop:
            return self.compare(world, stopped)
        for junk, other, observation in varied[:2]:
            with self._with_new_views():
                again = self.compare(other, observation)
            if again.verdict != "equal":
                assert trial.port and again.port
                again.junk = junk
                again.signature = (
                    again.signature if self.comparer.behaves_alike(trial.port, again.port) else (UNSTEADY,)
                )
                return again
        return trial


class ReplayComparison(Comparison):
    def __init__(self, case: Case, recording: Recording, make_port: PortMaker = PythonSide) -> None:
        self.recording, header = recording, recording.header
        if header["case"] != case.name:
            raise InputError(f"{recording.path} is a recording of {header['case']}, not of {case.name}")
        self.state, state = header.get("state", ""), case.state
        if state and not state.hash and not Path(state.path).exists():
            if not self.state:
                raise InputError(f"{recording.path} was made before the case had a state: record it again")
        elif self.state != (ours := state.hash or state.load(case.game.machine).hash if state else ""):
            raise _other_state(recording.path, self.state, ours)

        def address(symbol: str) -> int:
            if symbol in case.game.addresses:
                return case.game.addresses[symbol].address
            if symbol not in header["addresses"]:
                raise InputError(f"{recording.path} was made before the case used {symbol}: record it again")
            return int(header["addresses"][symbol])

        bound_world = BoundWorld(case.world, case.game.platform, address, case.game.arena or case.game.platform.arena)
        super().__init__(case, bound_world, header["against"], make_port)
        self._recorded = lru_cache(maxsize=MOST_AT_ONCE)(recording.__getitem__)

    @property
    def against(self) -> Against:
        return "recording"

    @property
    def origin(self) -> str:
        return f"recorded from {self.recording.header['origin']}"

    def world_id(self, number: int) -> WorldId:
        return WorldId(seed=self._recorded(number).seed, row=number)

    def world(self, world_id: WorldId) -> WorldImage:
        try:
            return from_plain(self.bound_world, self._recorded(world_id.row or 0).world)
        except InputError as error:
            raise InputError(f"{self.recording.path} does not fit the case as it is now: {error}") from None

    def observe(self, world_id: WorldId, world: WorldImage) -> Observation:
        observation: Observation = self._recorded(world_id.row or 0)
        return observation
