"""A comparison whose original is machine code that runs now, so that any world can be tried."""

from __future__ import annotations

from pathlib import Path

from ..declare.case import Case
from ..declare.program import Program
from ..machine.base import Edge
from ..result import Against
from ..sides.observation import Observation, Stop
from ..sides.on_state import original_side
from ..sides.original import OriginalSide
from ..sides.ports import PortMaker
from ..sides.python import PythonSide
from ..support.errors import HaltKind, InputError
from ..support.junk import NOISE, ONES, ZEROS, Junk
from ..world.free_floats import AVOIDED
from ..world.image import WorldImage
from ..world.named_values import from_plain
from ..world.pick import Pick, Tape
from ..world.saved import SavedWorld
from ..world.world import BoundWorld
from .comparison import Comparison, other_state
from .signature import Failure, Signature
from .trial import Trial
from .world_id import WorldId


def program_for(case: Case, program: Program) -> Program:
    """Return the program as a case runs it: with the overlays that it needs loaded, and on its save state."""
    code = [routine.where for routine in case.routines] + [hook.routine for hook in case.hooks]
    data = [field.where for field in case.world._fields.values() if field.where]
    program = program.needing(code=code, data=data, overlays=case.overlays)
    if case.state:
        return program.on(case.state.load(case.game.machine))
    return program


class LiveComparison(Comparison):
    """Compares a port with the user's game or a stand-in. Its worlds come from seeds, choices or files."""

    original: OriginalSide

    def __init__(self, case: Case, program: Program, make_port: PortMaker = PythonSide) -> None:
        self.given_program = program
        self.program = program = program_for(case, program)
        """The given program as this case runs it."""
        platform = program.platform
        bound_world = BoundWorld(
            case.world,
            platform,
            program.address,
            case.game.arena or platform.arena,
            state=program.base.read if program.base else None,
            original=program.file_image.read,
        )
        port = make_port(case, bound_world)
        try:
            original = original_side(case, program, bound_world)
        except BaseException:
            port.close()
            raise
        super().__init__(case, bound_world, original, port, self.against)
        self.machine_code = original
        if program.base:
            self.state = program.base.hash
        self.generate = case.in_its_floats(bound_world.generate)
        """Makes the world that a `Pick` chooses."""
        self.suspected_junk: Junk | None = None
        """Junk that the search has chosen. While it is set, each thorough trial tries it besides the fixed kinds."""
        self._pick = Pick(0)
        self._hooks_calls = not all(hook.is_draw for hook in case.hooks)

    @property
    def against(self) -> Against:
        return "stand-in" if self.program.stand_in else "original"

    @property
    def origin(self) -> str:
        return self.program.image.origin

    def edges(self, reached: int) -> list[Edge]:
        return self.original.machine.edges(reached)

    # Worlds.

    def world_id(self, number: int) -> WorldId:
        # This runs for every world, and costs a third of what `WorldId(seed=number)` does.
        return tuple.__new__(WorldId, (number, None, None, None))

    def tape(self, world_id: WorldId) -> Tape | None:
        """Return the choices behind a world, or None if it was not generated."""
        if world_id.seed is None and world_id.choices is None:
            return None
        tape = Tape(world_id.seed or 0, world_id.choices or ())
        self.generate(tape)
        return tape

    def world(self, world_id: WorldId) -> WorldImage:
        seed, choices, file, _ = world_id
        if choices is not None:
            return self.generate(Tape(0, choices))
        if file is not None:
            return self._saved_world(file)
        self._pick.start_over(seed or 0)
        return self.generate(self._pick)

    def _saved_world(self, file: Path) -> WorldImage:
        saved = SavedWorld.read(file)
        if saved.state not in ("", self.state):
            raise other_state(file, saved.state, self.state)
        try:
            return from_plain(self.bound_world, saved.values)
        except InputError as error:
            if saved.case != self.case.name:
                raise InputError(f"{file}: {error} (it was saved for {saved.case})") from None
            raise InputError(f"{file}: {error}") from None

    # Worlds that are excluded because their floats trap.

    def is_avoided(self, stop: Stop | None) -> bool:
        """Say whether a world in which the original stops like this is excluded."""
        return stop is not None and stop.kind is HaltKind.FLOAT_TRAP and self.bound_world.avoids_traps

    def run_original(self, world: WorldImage) -> Observation | str:
        if self.case.assume and (precondition := super().excluded_by(world)) is not None:
            return precondition
        observation = self.original.observe(world)
        if observation.stop and self.is_avoided(observation.stop):
            return AVOIDED
        return observation

    def excluded_by(self, world: WorldImage) -> str | None:
        if not self.bound_world.avoids_traps:
            return super().excluded_by(world)
        outcome = self.run_original(world)
        return outcome if isinstance(outcome, str) else None

    # The checks that cost further runs.

    def trial(self, world: WorldImage, original: Observation, thorough: bool) -> Trial:
        """A failure always gets the further checks too: if the original leans on junk, the port is not to blame."""
        trial = self.compare(world, original)
        if trial.verdict == "equal" and not thorough:
            return trial
        if self._hooks_calls and not trial.is_slow:
            # Only a thorough run sees each use of a freed block, and the fields at each call in a large world.
            closer = self.compare(world, self.original.observe(world, thorough=True), thorough=True)
            names_the_cause = closer.stop is not None and closer.stop.kind is HaltKind.USE_AFTER_FREE
            if names_the_cause or closer.verdict not in ("equal", trial.verdict):
                return self._amid_other_junk(world, closer, thorough=True)
        return self._amid_other_junk(world, trial, thorough=False)

    def _amid_other_junk(self, world: WorldImage, trial: Trial, thorough: bool) -> Trial:
        """Run a world again with other junk in every undeclared place, and return the trial that then stands."""
        if trial.is_slow:
            return trial
        varied: list[tuple[WorldImage, Observation]] = []
        for junk in filter(None, (ZEROS, ONES, NOISE, self.suspected_junk)):
            other = world.with_junk(junk)
            varied.append((other, self.original.observe(other, thorough)))
        inconclusive = self._fault_of_the_original(world, trial, varied)
        if inconclusive:
            return inconclusive
        if trial.verdict != "equal":
            return trial
        stopped = self.original.stopped_by_hidden_store(world)
        if stopped is not None:
            return self.compare(world, stopped)
        # Noise is left out here: a copy of padding would change it, and look like a store outside the fields.
        for other, observation in varied[:2]:
            again = self._port_again(other, observation, trial)
            if again.verdict != "equal":
                return again
        if self.suspected_junk:
            other, observation = varied[-1]
            again = self._port_again(other, observation, trial)
            # This junk may be copied as padding too, but a mere copy takes no other branch and changes no field.
            is_no_copy = observation.reached != trial.original.reached
            if again.signature and (is_no_copy or again.signature.failure is Failure.TWO_ANSWERS):
                return again
        return trial

    def _fault_of_the_original(
        self, world: WorldImage, trial: Trial, varied: list[tuple[WorldImage, Observation]]
    ) -> Trial | None:
        """Return an inconclusive trial if the original breaks its convention, or behaves otherwise amid other junk."""
        # A routine may write the very value that a preserved register has under one junk, and so be caught only
        # under another. That is no dependence on the register.
        for other, observation in [(world, trial.original), *varied]:
            if observation.stop and observation.stop.kind is HaltKind.CHANGED_REGISTER:
                return self.compare(other, observation)
        if trial.original.stop and trial.original.stop.kind is HaltKind.USE_AFTER_FREE:
            return trial
        for other, observation in varied:
            if not self.comparer.behaves_alike(trial.original, observation):
                signature = (trial.signature or Signature(Failure.HIDDEN_INPUT))._replace(failure=Failure.HIDDEN_INPUT)
                return Trial("inconclusive", trial.original, None, signature, junk=other.junk)
        return None

    def _port_again(self, world: WorldImage, original: Observation, first: Trial) -> Trial:
        """Run the port a second time, amid other junk. It was equal in the `first` trial."""
        with self.port.with_new_views():
            again = self.compare(world, original)
        if again.verdict != "equal":
            assert first.port is not None and again.port is not None
            again.junk = world.junk
            changes_a_register = again.port.stop and again.port.stop.kind is HaltKind.CHANGED_REGISTER
            if not changes_a_register and not self.comparer.behaves_alike(first.port, again.port):
                again.signature = Signature(Failure.TWO_ANSWERS)
        return again
