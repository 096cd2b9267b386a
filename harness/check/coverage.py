"""Which branch directions the worlds must reach, and which they have.

Every branch that ran must have gone both ways, and through every entry of its table. By induction that
covers all code that can run, in the routine and in each callee that is not skipped, however it is reached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from ..definition import Library, Unreached
from ..errors import Halt
from ..machine.base import NOT_TAKEN, TAKEN, Edge
from ..result import Branches, Exempt, Line, Missing
from .rig import LiveRig, Source
from .tables import Tables

_MOST_INSTRUCTIONS = 20_000
_MOST_LINES = 2500


class Coverage:
    def __init__(self, rig: LiveRig, edges: Mapping[Edge, Source]) -> None:
        self._rig, self._program, self._machine = rig, rig.program, rig.original.machine
        self.edges = edges
        self.tables = Tables(rig)
        self._libraries = {each.routine: each for each in rig.case.exempt if isinstance(each, Library)}
        self._unreached = {(e.where, e.direction, e.code): e for e in rig.case.exempt if isinstance(e, Unreached)}
        self._skipped = {self._program.address(hook.routine) & ~1 for hook in rig.case.hooks if hook.skips}
        self.library: Callable[[int], Library | None] = cache(self._library)
        self._key = cache(self._name)

    def _library(self, site: int) -> Library | None:
        routine = self._program.routine(site)
        return self._libraries.get(routine.name) if routine else None

    def _name(self, edge: Edge) -> tuple[str, str, str]:
        site, way = edge
        direction = {NOT_TAKEN: "not taken", TAKEN: "taken"}.get(way) or f"to {self._program.where(way)}"
        return self._program.where(site), direction, self._program.hash_at(site)

    def required(self) -> list[Edge]:
        self.tables.update({edge: source for edge, source in self.edges.items() if not self.library(edge[0])})
        branches = {(site, way) for site, seen in self.edges if seen <= TAKEN for way in (NOT_TAKEN, TAKEN)}
        entries = {(site, target) for site, table in self.tables.found.items() for target in table.targets}
        return sorted(edge for edge in branches | entries if not self.library(edge[0]))

    def missing(self) -> list[Edge]:
        return [edge for edge in self.required() if edge not in self.edges and self._key(edge) not in self._unreached]

    def _leads_to(self, edge: Edge) -> int | None:
        flow = self._machine.flow(edge[0])
        return edge[1] if edge[1] > TAKEN else flow.target if edge[1] == TAKEN else flow.following

    def _walk(self, starts: Iterable[int | None], follows: Callable[[Edge], bool]) -> Iterator[int]:
        """The instructions that can be reached from `starts`, as far as the code alone tells."""
        pending, seen = list(starts), set[int]()
        jumps: dict[int, list[int]] = {}
        for site, way in {*self.edges, *self.required()}:
            jumps.setdefault(site, []).extend([way] * (way > TAKEN and follows((site, way))))
        while pending and len(seen) < _MOST_INSTRUCTIONS:
            address = pending.pop()
            if address is None or address in seen or address & ~1 in self._skipped or self.library(address):
                continue
            seen.add(address)
            try:
                self._machine.check_code(address & ~1, 2)
                flow = self._machine.flow(address)
            except Halt:
                continue
            yield address
            taken, passed = (not flow.conditional or follows((address, way)) for way in (TAKEN, NOT_TAKEN))
            pending += (
                [flow.target] * taken + [flow.following] * (passed or flow.target is None) + jumps.get(address, [])
            )

    def branches(self, tests: Mapping[int, list[str]], show_code: bool) -> Branches:
        required, missing = self.required(), self.missing()
        reached, ran = [edge for edge in required if edge in self.edges], {site for site, _ in required}
        beyond = self._walk(map(self._leads_to, missing), lambda edge: edge[0] not in ran)
        unseen = sum(2 for address in beyond if address not in ran and self._machine.flow(address).conditional)
        rows: list[Missing] = [
            {
                "where": where,
                "direction": direction,
                "code": code,
                "instruction": self._machine.disassemble(edge[0])[0] if show_code else "",
                "tests": tests.get(edge[0], []),
            }
            for edge in missing
            for where, direction, code in [self._key(edge)]
        ]
        return {
            "reached": len(reached),
            "total": len(required) + unseen,
            "exempted": len(required) - len(reached) - len(missing),
            "missing": rows,
            "taken": [" ".join(self._key(edge)[:2]) for edge in reached],
        }

    def exemptions(self) -> list[Exempt]:
        """Those that this run relied on."""
        used = [self._unreached.get(self._key(edge)) for edge in self.required() if edge not in self.edges]
        libraries = dict.fromkeys(filter(None, (self.library(site) for site, _ in sorted(self.edges))))
        return [
            *(Exempt(what=f"{each.where} {each.direction}", why=each.why) for each in used if each),
            *(Exempt(what=f"the branches of {each.routine}", why=each.why) for each in libraries),
        ]

    def listing(self) -> list[Line]:
        case, missing = self._rig.case, {site for site, _ in self.missing()}
        starts = [self._program.entry(routine.where) for routine in case.routines]
        starts += [way if way > TAKEN else site for site, way in self.edges]
        reached = set(self._walk(starts, self.edges.__contains__))
        one_way = {edge[0] for edge in self.required() if edge not in self.edges}
        own = self._program.routine(starts[0])
        lines: list[Line] = []
        for address in sorted(
            self._walk(starts, lambda edge: True), key=lambda at: (self._program.routine(at) != own, at)
        ):
            line = Line(where=self._program.where(address), text=self._machine.disassemble(address)[0], state="reached")
            if address in one_way or address not in reached:
                line["state"] = "partial" if address in missing else "exempt" if address in one_way else "unreached"
            lines.append(line)
        return lines[:_MOST_LINES]
