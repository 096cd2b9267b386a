"""Which branch directions the worlds must reach, and which they have.

Every branch that ran must have gone both ways, and through every entry of its table. By induction that
covers all code that can run, in the routine and in each callee that is not skipped, however it is reached.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

from ..declare.exemptions import Library, Unreached
from ..machine.base import NOT_TAKEN, TAKEN, Edge
from ..result import Branches, Exempt, Line, Missing
from ..support.errors import Halt, InputError
from .comparison import LiveComparison, WorldId
from .tables import Tables

_MOST_INSTRUCTIONS = 20_000
_MOST_LINES = 2500


class Coverage:
    def __init__(self, comparison: LiveComparison, edges: Mapping[Edge, WorldId]) -> None:
        self._program, self._machine = comparison.program, comparison.original.machine
        self.edges = edges
        self.tables = Tables(comparison)
        self._libraries = {each.routine: each for each in comparison.case.exempt if isinstance(each, Library)}
        self._unreached = {
            (e.where, e.direction, e.code): e for e in comparison.case.exempt if isinstance(e, Unreached)
        }
        self._skipped = {self._program.address(hook.routine) & ~1 for hook in comparison.case.hooks if hook.skips}
        self._entries = [self._program.entry(routine.where) for routine in comparison.case.routines]
        self._routine, self._key = cache(self._program.routine), cache(self._name)
        self._own_code = cache(self._walk_own_code)
        self._jumps = self._computed_jumps()
        for entry in self._entries:
            if library := self._surely_library(entry):
                raise InputError(
                    f"in the case {comparison.case.name}, the Library {library.routine} is the routine under test"
                )

    def library(self, site: int) -> Library | None:
        """A symbol with no size seems to reach to the next, over any unnamed routines between. So what the
        routine under test gets to by another way than that symbol's start is no part of it."""
        routine = self._routine(site)
        if routine is None or routine.name not in self._libraries:
            return None
        return self._libraries[routine.name] if routine.size or site not in self._own_code(self._jumps) else None

    def _surely_library(self, site: int) -> Library | None:
        routine = self._routine(site)
        return (
            self._libraries.get(routine.name) if routine and (routine.size or routine.address | 1 == site | 1) else None
        )

    def _computed_jumps(self) -> frozenset[Edge]:
        return frozenset(edge for edge in self.edges if edge[1] > TAKEN)

    def _walk_own_code(self, jumps: frozenset[Edge]) -> set[int]:
        return set(self._follow(self._entries, jumps, lambda edge: True, self._surely_library))

    def _name(self, edge: Edge) -> tuple[str, str, str]:
        site, way = edge
        direction = {NOT_TAKEN: "not taken", TAKEN: "taken"}.get(way) or f"to {self._program.where(way)}"
        return self._program.where(site), direction, self._program.hash_at(site)

    def required(self) -> list[Edge]:
        self._jumps = self._computed_jumps()
        self.tables.update({edge: world_id for edge, world_id in self.edges.items() if not self.library(edge[0])})
        branches = {(site, way) for site, seen in self.edges if seen <= TAKEN for way in (NOT_TAKEN, TAKEN)}
        entries = {(site, target) for site, table in self.tables.found.items() for target in table.targets}
        return sorted(edge for edge in branches | entries if not self.library(edge[0]))

    def missing(self) -> list[Edge]:
        return [edge for edge in self.required() if edge not in self.edges and self._key(edge) not in self._unreached]

    def _leads_to(self, edge: Edge) -> int | None:
        flow = self._machine.flow(edge[0])
        return edge[1] if edge[1] > TAKEN else flow.target if edge[1] == TAKEN else flow.following

    def _walk(self, starts: Iterable[int | None], follows: Callable[[Edge], bool]) -> Iterator[int]:
        return self._follow(starts, {*self.edges, *self.required()}, follows, self.library)

    def _follow(
        self,
        starts: Iterable[int | None],
        edges: Iterable[Edge],
        follows: Callable[[Edge], bool],
        stops: Callable[[int], object],
    ) -> Iterator[int]:
        """The instructions that can be reached from `starts`, as far as the code and the known edges tell."""
        pending, seen, jumps = list(starts), set[int](), defaultdict[int, list[int]](list)
        for site, way in edges:
            if way > TAKEN and follows((site, way)):
                jumps[site].append(way)
        while pending and len(seen) < _MOST_INSTRUCTIONS:
            address = pending.pop()
            if address is None or address in seen or address & ~1 in self._skipped or stops(address):
                continue
            seen.add(address)
            try:
                self._machine.check_code(address & ~1, 2)
                flow = self._machine.flow(address)
            except Halt:
                continue
            yield address
            taken, passed = (not flow.conditional or follows((address, way)) for way in (TAKEN, NOT_TAKEN))
            pending += [flow.target] * taken + [flow.following] * (passed or flow.target is None) + jumps[address]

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
        missing = {site for site, _ in self.missing()}
        starts = [*self._entries, *(way if way > TAKEN else site for site, way in self.edges)]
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
