"""A comparison whose original is a recording, so that only the recorded worlds can be tried."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from ...declare.case import Case
from ...declare.params import data
from ...hooks import Call
from ...result import Against
from ...sides.observation import Observation
from ...sides.ports import PortMaker
from ...sides.python import PythonSide
from ...sides.recording import RecordedSide, Recording
from ...support.errors import InputError
from ...world.image import WorldImage
from ...world.world import BoundWorld
from ..comparison import Comparison, other_state
from ..signature import Failure, Signature
from ..trial import Trial
from ..world_id import WorldId
from .declarations import changes, declarations


class ReplayComparison(Comparison):
    """Compares a port with a recording. Its worlds are the recording's rows."""

    original: RecordedSide

    def __init__(self, case: Case, recording: Recording, make_port: PortMaker = PythonSide) -> None:
        header = recording.header
        if header["case"] != case.name:
            raise InputError(f"{recording.path} is a recording of {header['case']}, not of {case.name}")
        _check_state(case, recording)
        self.recording = recording
        self.case = case
        self.row = lru_cache(maxsize=2)(recording.__getitem__)
        """Parses a row. Naming a world and making it both need it, one after the other."""
        changed = []
        if "declared" in header:
            changed = list(changes(header["declared"], declarations(case, header["against"])))
        elif _returns_members_by_pointer(case):
            changed = ["a `returns=data(...)` is now compared whole, and format 1 holds only its first member"]
        self._addresses = dict(header["addresses"])
        if changed:
            self._invent_addresses()
        platform = case.game.platform
        bound_world = BoundWorld(case.world, platform, self._address, case.game.arena or platform.arena)
        port = make_port(case, bound_world)
        super().__init__(case, bound_world, RecordedSide(recording, bound_world), port, header["against"])
        self.state = header.get("state", "")
        self.obstacles = changed

    @property
    def against(self) -> Against:
        return "recording"

    @property
    def origin(self) -> str:
        return f"recorded from {self.recording.header['origin']}"

    def _address(self, symbol: str) -> int:
        if symbol in self.case.game.addresses:
            return self.case.game.addresses[symbol].address
        if symbol not in self._addresses:
            raise InputError(f"{self.recording.path} was made before the case used {symbol}: record it again")
        return self._addresses[symbol]

    def _invent_addresses(self) -> None:
        """No world of an outdated recording will run, so a symbol that it does not know need not be anywhere."""
        for field in self.case.world._fields.values():
            if isinstance(field.where, str):
                self._addresses.setdefault(field.where, 0)

    def world_id(self, number: int) -> WorldId:
        return WorldId(seed=self.row(number).seed, row=number)

    def world(self, world_id: WorldId) -> WorldImage:
        return self.original.world(self.row(world_id.row or 0))

    def compare(self, world: WorldImage, original: Observation, thorough: bool = False) -> Trial:
        """Every row was recorded thoroughly, so the port is always observed so."""
        return super().compare(world, original, thorough=True)

    def trial(self, world: WorldImage, original: Observation, thorough: bool) -> Trial:
        """The only further check that needs no machine code is that the port gives the same answer again."""
        trial = self.compare(world, original)
        if trial.verdict != "equal" or not thorough:
            return trial
        with self.port.with_new_views():
            again = self.compare(world, original)
        if again.verdict != "equal":
            again.signature = Signature(Failure.TWO_ANSWERS)
        return again


def _returns_members_by_pointer(case: Case) -> bool:
    results = [routine.result for routine in case.routines]
    results += [hook.result for hook in case.hooks if isinstance(hook, Call)]
    return any(isinstance(result, data) and result.type.parts for result in results)


def _check_state(case: Case, recording: Recording) -> None:
    """Refuse a recording that was made on another save state, as far as the case's own state can be known."""
    recorded = recording.header.get("state", "")
    state = case.state
    if state is None:
        ours = ""
    elif state.hash:
        ours = state.hash
    elif Path(state.path).exists():
        ours = state.load(case.game.machine).hash
    elif recorded:
        return
    else:
        raise InputError(f"{recording.path} was made before the case had a state: record it again")
    if recorded != ours:
        raise other_state(recording.path, recorded, ours)
