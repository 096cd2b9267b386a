"""Watching machine code as it runs, to learn where it did what it did."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from ..machine.base import Machine, Tracer
from ..world.image import WorldImage
from .live import LiveSide
from .observation import Decision, Moment, Watched

_MOST_STEPS = 300_000
_REMEMBERED_LOADS = 8
"""How many loads back a compared value is looked for, to name the field that it came from."""


def trace_one_frame(
    side: LiveSide, machine: Machine, world: WorldImage, frame_index: int, tracer: Tracer, on_event: Callable[[], None]
) -> None:
    """Run a whole world, but tell the tracer and `on_event` only of what happens in one of its frames."""

    def trace_if_in_frame() -> None:
        machine.trace(tracer if len(side.run.frames) == frame_index else Tracer())

    def tell_if_in_frame() -> None:
        if len(side.run.frames) == frame_index:
            on_event()

    side.before_each_call.append(trace_if_in_frame)
    side.on_event = tell_if_in_frame
    try:
        side.observe(world)
    finally:
        side.before_each_call.remove(trace_if_in_frame)
        side.on_event = None


class CodeWatcher:
    """Watches one frame of one world. The side's machine must be traceable."""

    def __init__(self, side: LiveSide, machine: Machine, name_place: Callable[[int], str], registers: bool) -> None:
        self._side = side
        self._machine = machine
        self._name_place = name_place
        self._registers = machine.REGISTERS if registers else ()
        self._watched = Watched(is_machine_code=True)
        self._calls: list[tuple[int, int]] = []
        """For each call that is under way, the instruction that made it and the one that it will return to."""
        self._stores: dict[int, tuple[int, int]] = {}
        """For each byte, the step and the instruction that last stored it."""
        self._loads: deque[tuple[int, int, int]] = deque(maxlen=_REMEMBERED_LOADS)
        self._comparisons: list[tuple[int, int, int, int | None]] = []
        """Each comparison's step, its two values, and the address that the first was loaded from."""

    def watch(self, world: WorldImage, frame_index: int) -> Watched:
        """Run the world, and return what happened in the frame."""
        tracer = Tracer(self._on_step, self._on_compare, self._on_access)
        trace_one_frame(self._side, self._machine, world, frame_index, tracer, self._note_event)
        self._name_findings()
        return self._watched

    @property
    def _step(self) -> int:
        return len(self._watched.steps) - 1

    def _on_step(self) -> None:
        machine = self._machine
        if len(self._watched.steps) >= _MOST_STEPS:
            return
        self._follow_calls(machine.site)
        self._watched.steps.append((machine.site, tuple(map(machine.get, self._registers))))

    def _follow_calls(self, site: int) -> None:
        """Keep the list of calls under way up to date, before the instruction at `site` runs."""
        machine = self._machine
        returns = [return_address for _, return_address in self._calls]
        if site in returns:
            del self._calls[returns.index(site) :]
            return
        return_address = machine.return_address
        if return_address == site or return_address in returns:
            return
        # The call is the last instruction, or the one before it on a CPU that has delay slots.
        if not machine.is_return_address(return_address):
            return
        call_site = machine.call_before(return_address)
        if any(call_site == earlier for earlier, _ in self._watched.steps[-2:]):
            self._calls.append((call_site, return_address))

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        if is_store:
            self._stores.update(dict.fromkeys(range(address, address + size), (self._step, self._machine.site)))
        elif self._side.world_memory.find(address, 1):
            self._loads.append((address, size, value))

    def _on_compare(self, left: int, right: int) -> None:
        source = None
        for address, size, value in reversed(self._loads):
            if (left - value) % (1 << 8 * size) == 0:
                source = address
                break
        self._comparisons.append((self._step, left, right, source))

    def _note_event(self) -> None:
        hooked_return = self._machine.return_address
        callers = [self._name_place(site) for site, back in reversed(self._calls) if back != hooked_return]
        self._watched.events.append(Moment(self._step, callers))

    def _name_findings(self) -> None:
        """Name addresses only now, since an allocated block has no name until the run has reached it."""
        run = self._side.run
        for address, (step, site) in self._stores.items():
            self._watched.writes[run.known_as(address)] = Moment(step, [self._name_place(site)])
        for step, left, right, source in self._comparisons:
            field = run.names.field(run.known_as(source)) if source else None
            self._watched.decisions.append(Decision(step, left, right, field or ""))
