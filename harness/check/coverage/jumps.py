"""Studies each computed jump that has run, to learn which other targets the worlds must reach."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from itertools import islice

from ...machine.base import TAKEN, Edge, Tracer
from ...support.errors import Halt
from ..world_id import WorldId
from .covered import CoveredCode
from .origins import History, Load, Origin, OriginKind, Step
from .tables import Table, TableReader

_REMEMBERED_STEPS = 2000
_MOST_PARTS = 4


class ComputedJumps:
    """What is known of the jumps and calls whose targets are in registers or in memory."""

    def __init__(self, covered: CoveredCode) -> None:
        self._covered_code = covered
        self.tables: dict[int, Table] = {}
        """By the jump's site. A jump has none if its target is a constant, or one of the world's own values."""
        self.origins: dict[Edge, Origin] = {}
        """Where each edge's target came from, in the first world that took it."""

    def study(self, edges: Mapping[Edge, WorldId]) -> None:
        """Run the first world of each edge that is new since the last call."""
        new: defaultdict[WorldId, set[Edge]] = defaultdict(set)
        for edge, world_id in edges.items():
            if edge[1] > TAKEN and edge not in self.origins:
                new[world_id].add(edge)
        for world_id, wanted in new.items():
            for edge in list(wanted):
                self._settle_without_a_run(edge, wanted)
            if wanted:
                _Follower(self._covered_code, wanted, self._learn).follow(world_id)
            for site, target in wanted:  # which the run did not get to, so nothing can be said of them
                self.origins[site, target] = Origin(OriginKind.COMPUTED)
                self._add_table(site, Table({target}, is_complete=False))

    def _settle_without_a_run(self, edge: Edge, wanted: set[Edge]) -> None:
        """An entry of a table that has been read already needs no run of its own."""
        site, target = edge
        if site in self.tables and target in self.tables[site].targets:
            self.origins[edge] = next(
                origin
                for (other_site, other_target), origin in self.origins.items()
                if other_site == site and other_target in self.tables[site].targets
            )
            wanted.remove(edge)

    def _learn(self, edge: Edge, history: History, jump_index: int) -> None:
        site, target = edge
        origin = self.origins[edge] = history.origin_of_target(jump_index, target)
        if origin.kind in (OriginKind.TABLE, OriginKind.COMPUTED):
            self._add_table(site, TableReader(self._covered_code.program, history.steps, origin, target).read(site))

    def _add_table(self, site: int, table: Table) -> None:
        """One jump can serve several tables, as a compiler's helper for `switch` does."""
        known = self.tables.setdefault(site, Table())
        known.targets |= table.targets
        known.checks |= table.checks
        known.is_complete &= table.is_complete


class _Follower:
    """Follows one run step by step, and hands over the recent steps whenever it takes one of the wanted edges."""

    def __init__(self, covered: CoveredCode, wanted: set[Edge], learn: Callable[[Edge, History, int], None]) -> None:
        """Each edge is taken out of `wanted` as it is met. `learn` is also given the index of the jump's step."""
        self._covered_code = covered
        self._machine = covered.traceable()
        self._wanted = wanted
        self._sites = {site for site, _ in wanted}
        self._learn = learn
        self._recent: deque[Step] = deque(maxlen=_REMEMBERED_STEPS)
        self._jump: Step | None = None
        """A jump that has begun, and whose target has not been reached yet."""
        self._accessing: list[Step] = []
        """The parts of the present instruction that its next accesses belong to. The last takes all that are left."""

    def follow(self, world_id: WorldId) -> None:
        """Run the world until no edge is wanted any more."""
        self._covered_code.run_traced(world_id, Tracer(step=self._on_step, access=self._on_access))
        self._finish_jump(None)

    def _on_step(self) -> None:
        machine = self._machine
        site = machine.site
        if self._jump and site != self._jump.instruction.delay_slot:
            self._finish_jump(site)
        if not self._wanted:
            raise Halt("has been followed far enough")
        bound = machine.range_check(site)
        steps = [
            Step(part, bound, {register: machine.get(register) for register in part.reads})
            for part in machine.instruction(site).steps
        ]
        self._recent += steps
        self._accessing = [step for step in steps if step.instruction.access] or steps[-1:]
        if site in self._sites:
            self._jump = steps[-1]

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        if not self._accessing:
            return
        step = self._accessing.pop(0) if len(self._accessing) > 1 else self._accessing[0]
        if is_store:
            step.stores.append(address)
        else:
            step.loads.append(Load(address, size, value))

    def _finish_jump(self, arrival: int | None) -> None:
        jump, self._jump = self._jump, None
        if jump is None:
            return
        site = jump.instruction.pointer
        # A callee that a hook skips has no step of its own, so its address shows only in what the jump read.
        parts = islice(reversed(self._recent), _MOST_PARTS)
        loads = [load for step in (jump, *parts) if step.instruction.pointer == site for load in step.loads]
        read = [*jump.operands.values(), *(load.value for load in loads)]
        skipped = [value for value in read if self._machine.platform.code_address(value) in self._covered_code.hooked]
        for target in (*skipped, arrival):
            if target is not None and (site, target) in self._wanted:
                self._wanted.remove((site, target))
                steps = list(self._recent)
                index = len(steps) - 1 if steps[-1] is jump else len(steps) - 2
                self._learn((site, target), History(steps, self._machine.memory), index)
                return
