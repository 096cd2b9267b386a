"""Finding a jump table's targets from a run that goes through it.

Tables have many forms, but each use bounds an index, loads an entry and jumps. From one use, the other
entries lie beside the one loaded, and bear the same relation to their targets.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..machine.base import TAKEN, Edge, Tracer
from ..numbers import signed
from ..support.errors import Halt
from .comparison import LiveComparison, WorldId

_LOOK_BACK = 20
_MOST_ENTRIES = 1024
_NEAR = 0x10000


@dataclass
class Table:
    targets: set[int] = field(default_factory=set)
    checks: dict[int, int] = field(default_factory=dict)
    """The instructions that bound its index, each with its number of entries."""


@dataclass
class _Step:
    site: int
    bound: tuple[int, int] | None
    loads: list[tuple[int, int, int]] = field(default_factory=list)


class Tables:
    def __init__(self, comparison: LiveComparison) -> None:
        self.found: dict[int, Table] = {}
        self._comparison = comparison
        self._studied: set[Edge] = set()

    def update(self, edges: Mapping[Edge, WorldId]) -> None:
        for edge, world_id in list(edges.items()):
            known = edge[0] in self.found and edge[1] in self.found[edge[0]].targets
            if edge[1] > TAKEN and edge not in self._studied and not known:
                self._study({e for e, s in edges.items() if s == world_id and e[1] > TAKEN} - self._studied, world_id)

    def _study(self, wanted: set[Edge], world_id: WorldId) -> None:
        self._studied |= wanted
        machine = self._comparison.traceable.machine
        history: deque[_Step] = deque(maxlen=_LOOK_BACK)

        def step() -> None:
            for back in (1, 2):  # the jump may have had a delay slot
                if len(history) >= back and (edge := (history[-back].site, machine.site)) in wanted:
                    wanted.remove(edge)
                    self._read(edge, list(history))
            if not wanted:
                raise Halt("has been seen through")
            history.append(_Step(machine.site, machine.range_check(machine.site)))

        def access(address: int, size: int, value: int, store: bool) -> None:
            if history and not store and machine.memory.in_image(address):
                history[-1].loads.append((address, size, value))

        self._comparison.traced(self._comparison.world(world_id), Tracer(step=step, access=access, image_only=True))

    def _read(self, edge: Edge, history: list[_Step]) -> None:
        site, target = edge
        for n, step in reversed(list(enumerate(history))):
            index, count = step.bound or (0, 0)
            if 0 <= index < count and 2 <= count <= _MOST_ENTRIES:
                for targets in self._readings(history[n + 1 :], index, count, target):
                    if all(map(self._is_code, targets)):
                        table = self.found.setdefault(site, Table())
                        table.targets.update(targets)
                        table.checks[step.site] = count
                        return
        self._read_unbounded(edge, history)

    def _readings(self, steps: list[_Step], index: int, count: int, target: int) -> Iterator[list[int]]:
        image, machine = self._comparison.program.image, self._comparison.traceable.machine
        loads = [(step.site, *load) for step in steps for load in step.loads]
        if not loads and len(steps) == 1:  # a row of branches, jumped into
            yield [target + 4 * (n - index) for n in range(count)]
        for site, address, size, _ in reversed(loads):
            data = image.read(address - index * size, count * size) or b""
            entries = [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]
            extension = "sxtb #" if size == 1 else "sxth #"  # AArch64 extends an entry as it adds it
            extended = any(extension in machine.disassemble(step.site)[0] for step in steps)
            if size == 4 or extended or machine.disassemble(site)[0].startswith(("ldrs", "lb ", "lh ")):
                entries = [signed(entry, 8 * size) for entry in entries]
            for scale in (1,) if size >= 4 else (2, 4) if target & 1 else (4,):
                targets = [target + scale * (entry - entries[index]) for entry in entries]
                if targets and (entries[index] | 1 == target | 1 or max(targets) - min(targets) < _NEAR):
                    yield targets

    def _read_unbounded(self, edge: Edge, history: list[_Step]) -> None:
        """With no check in sight, a table is as long as its entries stay within the jump's own routine."""
        program, (site, target) = self._comparison.program, edge
        routine = program.routine(site)

        def entry(address: int) -> int | None:
            value = int.from_bytes(program.image.read(address, 4) or b"", "little") | target & 1
            return value if routine and program.routine(value) == routine and self._is_code(value) else None

        for address, size, value in (load for step in history for load in step.loads):
            if size == 4 and value | 1 == target | 1:
                for direction in (4, -4):
                    for n in range(_MOST_ENTRIES):
                        if (found := entry(address + n * direction)) is None:
                            break
                        self.found.setdefault(site, Table()).targets.add(found)

    def _is_code(self, address: int) -> bool:
        aligned = address & 1 or address % 4 == 0
        return bool(aligned and self._comparison.program.image.read(address & ~1, 2))
