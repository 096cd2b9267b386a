"""The account of branch directions: which are required, reached, exempted, waived and missing.

Every branch that ran must have gone both ways, and every computed jump that ran must have gone to each of its
targets. By induction that covers all code that can run, in the routine and in each callee that is not skipped,
however it is reached.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from ...declare.exemptions import Unreached
from ...machine.base import NOT_TAKEN, TAKEN, Edge
from ...platforms.instruction import Instruction
from ...result import Branches, Dead, Deadness, Exempt, Line, Missing
from ..world_id import WorldId
from .code import Code
from .covered import CoveredCode
from .jumps import ComputedJumps
from .libraries import Libraries

UNLISTED = -1
"""Stands in an edge for the targets of a computed jump that cannot be listed. No world can reach it."""

_MOST_LINES = 2500
_MOST_UNREACHED = 20_000
"""How far a walk goes into code that has never run. That could be most of the game."""


class Direction(NamedTuple):
    """An edge as reports and `Unreached` name it."""

    where: str
    direction: str
    code: str


class Coverage:
    """The coverage of one side's machine code. Call `update` after more edges have been added."""

    def __init__(self, covered: CoveredCode, edges: Mapping[Edge, WorldId]) -> None:
        """`edges` has each edge that was taken, with a world that takes it."""
        self.edges = edges
        self.skipped = covered.skipped
        self._program = covered.program
        self.entries = list(covered.entries)
        self._unreached = {
            Direction(each.where, each.direction, each.code): each
            for each in covered.exempt
            if isinstance(each, Unreached)
        }
        self._code = Code(covered)
        self.jumps = ComputedJumps(covered)
        self.libraries = Libraries(covered, self._code, self.jumps)
        self._names: dict[Edge, Direction] = {}
        self.required: list[Edge] = []
        """The edges that the worlds must take, in the order of their addresses."""
        self.waived: dict[Edge, Deadness] = {}
        """The edges that the solver has shown to be dead. The search fills this in."""
        self.update()

    def update(self) -> None:
        """Work out what is required, now that the worlds have taken the present edges."""
        self._capture_copied_code()
        computed = [edge for edge in self.edges if edge[1] > TAKEN]
        self.jumps.study(self.edges)
        self.libraries.update(self.edges)
        branches = {site for site, way in self.edges if way <= TAKEN and not self.libraries.covering(site)}
        required = {(site, way) for site in branches for way in (NOT_TAKEN, TAKEN)}
        for site, table in self.jumps.tables.items():
            taken = [edge for edge in computed if edge[0] == site and edge[1] in table.targets]
            if not all(map(self.libraries.covers_jump, taken)):
                required |= {(site, target) for target in table.targets}
                if not table.is_complete:
                    required.add((site, UNLISTED))
        self.required = sorted(required)

    def _capture_copied_code(self) -> None:
        unknown: defaultdict[WorldId, set[int]] = defaultdict(set)
        for (site, _), world_id in self.edges.items():
            if not self._code.is_known(site):
                unknown[world_id].add(site)
        for world_id, sites in unknown.items():
            if not all(map(self._code.is_known, sites)):  # an earlier world may have shown them meanwhile
                self._code.capture(world_id, sites)

    def name(self, edge: Edge) -> Direction:
        """Name an edge whose branch has run."""
        site, way = edge
        if way == UNLISTED:
            # The number is in the name so that an exemption lapses if the worlds come to reach fewer targets.
            direction = f"to a target besides the {len(self.jumps.tables[site].targets)} known"
            return Direction(self._program.where(site), direction, self._code.hash_at(site))
        if edge not in self._names:
            direction = {NOT_TAKEN: "not taken", TAKEN: "taken"}.get(way) or f"to {self._program.where(way)}"
            self._names[edge] = Direction(self._program.where(site), direction, self._code.hash_at(site))
        return self._names[edge]

    def _untaken(self) -> list[Edge]:
        return [edge for edge in self.required if edge not in self.edges]

    def missing(self) -> list[Edge]:
        """Return the required edges that no world has taken, and that are neither exempted nor waived."""
        return [edge for edge in self._unexempted() if edge not in self.waived]

    def _unexempted(self) -> list[Edge]:
        return [edge for edge in self._untaken() if self.name(edge) not in self._unreached]

    def reachable_from(self, entries: Iterable[int], stops_at: Callable[[int], bool] = lambda _: False) -> set[int]:
        """Return the code pointer to each instruction that can run after one of these, before its routine returns.

        It leaves out each pointer that `stops_at` accepts, and all that is reached only by way of one.
        """
        walk = self._code.walk(entries, self._jump_targets(), lambda edge: True, stops_at)
        return {instruction.pointer for instruction in walk}

    def code_that_ran(self) -> set[int]:
        """Return the code pointer to each instruction outside the libraries that some world has run."""
        return {instruction.pointer for instruction in self._walk(self._starts(), self.edges.__contains__)}

    def _starts(self) -> list[int]:
        return [*self.entries, *(way if way > TAKEN else site for site, way in self.edges)]

    # For the result.

    def branches(self, tests: Mapping[int, list[str]], show_code: bool) -> Branches:
        """Count the directions. `tests` has the fields that each branch tests, by its site."""
        missing = self.missing()
        reached = [edge for edge in self.required if edge in self.edges]
        rows = []
        for edge in missing:
            where, direction, code = self.name(edge)
            instruction = self._code.instruction(edge[0])
            text = instruction.text if instruction and show_code else ""
            rows.append(
                Missing(where=where, direction=direction, code=code, instruction=text, tests=tests.get(edge[0], []))
            )
        dead = [self._dead_row(edge, tests) for edge in self._unexempted() if edge in self.waived]
        branches = Branches(
            reached=len(reached),
            total=len(self.required) + self._directions_behind(missing),
            exempted=len(self.required) - len(reached) - len(missing) - len(dead),
            missing=rows,
            taken=[f"{self.name(edge).where} {self.name(edge).direction}" for edge in reached],
        )
        if dead:
            branches["waived"] = len(dead)
            branches["dead"] = dead
        return branches

    def _dead_row(self, edge: Edge, tests: Mapping[int, list[str]]) -> Dead:
        where, direction, _ = self.name(edge)
        behind = self._directions_behind([edge])
        return Dead(
            where=where, direction=direction, reach=self.waived[edge], tests=tests.get(edge[0], []), behind=behind
        )

    def _directions_behind(self, missing: Iterable[Edge]) -> int:
        """Count the directions of the branches that have never run, because they lie behind a missing direction."""
        ran = {site for site, _ in self.required}
        beyond = self._walk(map(self._leads_to, missing), lambda edge: edge[0] not in ran)
        return sum(
            2
            for instruction in islice(beyond, _MOST_UNREACHED)
            if instruction.conditional and instruction.pointer not in ran
        )

    def _leads_to(self, edge: Edge) -> int | None:
        site, way = edge
        instruction = self._code.instruction(site)
        if way > TAKEN:
            return way
        if instruction is None or way == UNLISTED:
            return None
        return instruction.target if way == TAKEN else instruction.following

    def _walk(self, starts: Iterable[int | None], follows: Callable[[Edge], bool]) -> Iterator[Instruction]:
        return self._code.walk(starts, self._jump_targets(), follows, self.libraries.covering)

    def _jump_targets(self) -> Mapping[int, list[int]]:
        jumps: defaultdict[int, list[int]] = defaultdict(list)
        for site, way in {*self.edges, *self.required}:
            if way > TAKEN:
                jumps[site].append(way)
        return jumps

    def notes(self) -> list[str]:
        """Explain each missing direction that stands for targets which cannot be listed."""
        return [
            f"The targets of the computed jump at {self._program.where(site)} cannot be listed, so worlds may have "
            "missed some. Check in the code that there are no others, and then exempt that direction."
            for site, way in self.missing()
            if way == UNLISTED
        ]

    def exemptions(self) -> list[Exempt]:
        """Return the `Unreached` and `Library` exemptions that this run relied on."""
        names = [self.name(edge) for edge in self._untaken()]
        used = [self._unreached[name] for name in names if name in self._unreached]
        libraries = dict.fromkeys(self.libraries.covering(site) for site, _ in sorted(self.edges))
        return [
            *(Exempt(what=f"{each.where} {each.direction}", why=each.why) for each in used),
            *(Exempt(what=f"the branches of {each.label}", why=each.why) for each in libraries if each),
        ]

    def listing(self) -> list[Line]:
        """List the instructions that can run, each marked as reached or not. The routine's own come first."""
        missing = {site for site, _ in self.missing()}
        one_way = {site for site, _ in self._untaken()}
        starts = self._starts()
        reached = self.code_that_ran()
        own = self._program.routine(starts[0])
        instructions = sorted(
            islice(self._walk(starts, lambda edge: True), _MOST_UNREACHED),
            key=lambda instruction: (self._program.routine(instruction.pointer) != own, instruction.pointer),
        )
        lines = []
        for instruction in instructions[:_MOST_LINES]:
            line = Line(where=self._program.where(instruction.pointer), text=instruction.text, state="reached")
            if instruction.pointer in missing:
                line["state"] = "partial"
            elif instruction.pointer in one_way:
                line["state"] = "exempt"
            elif instruction.pointer not in reached:
                line["state"] = "unreached"
            lines.append(line)
        return lines
