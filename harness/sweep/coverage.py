"""The coverage of a pair of functions: each side must have gone both ways at each branch of its own."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from ..check.coverage.coverage import UNLISTED, Coverage
from ..check.coverage.covered import CoveredCode
from ..check.world_id import WorldId
from ..image.objects.helpers import is_helper
from ..machine.base import TAKEN, Edge, Tracer
from ..result import Branches, Exempt
from ..support.errors import Halt
from .bench import Bench, tagged, untagged
from .companion import Companion
from .function import Exemption
from .side import ORIGINAL, REBUILT, FunctionSide

_LONGEST_WAY_TO_A_TRAP = 4
_PREFIXES = ("", "rebuilt ")
_is_helper = lru_cache(1 << 17)(is_helper)
"""It is asked of every symbol of a linked program, for each of its functions."""


def _covered_code(bench: Bench, side: FunctionSide) -> CoveredCode:
    def run_traced(world_id: WorldId, tracer: Tracer) -> None:
        companion = Companion(side.machine)
        companion.tracer = tracer
        side.run(bench.world(world_id), companion=companion)

    helpers = {each.start for each in side.program.image.symbols if _is_helper(each.name)}
    helpers.discard(side.machine.platform.code_address(side.version.entry))
    return CoveredCode(
        name=bench.function.name,
        program=side.program,
        machine=side.machine,
        entries=[side.version.entry],
        exempt=(),
        hooked=side.machine.hooks.keys(),
        skipped=side.machine.hooks.keys() | helpers,
        traceable=lambda: side.machine,
        run_traced=run_traced,
    )


class PairCoverage:
    """The coverage of both sides. Its edges are `tagged`. Call `update` after more have been taken."""

    def __init__(self, bench: Bench, edges: Mapping[Edge, WorldId]) -> None:
        self._bench = bench
        self._edges = edges
        self._own_edges: tuple[dict[Edge, WorldId], ...] = ({}, {})
        self.sides = [Coverage(_covered_code(bench, side), self._own_edges[side.number]) for side in bench.sides]
        self.update()

    def update(self) -> None:
        """Work out what is required, now that the worlds have taken the present edges."""
        for edge, world_id in self._edges.items():
            side, own = untagged(edge)
            self._own_edges[side].setdefault(own, world_id)
        for side, coverage in enumerate(self.sides):
            coverage.update()
            for edge in coverage.missing():
                if self._only_traps(self._bench.sides[side], edge):
                    coverage.waived[edge] = "never"

    def _only_traps(self, side: FunctionSide, edge: Edge) -> bool:
        site, way = edge
        if way == UNLISTED:
            return False
        branch = side.instruction(site)
        if branch.traps:
            return way == TAKEN
        pointer = way if way > TAKEN else branch.following
        if way == TAKEN:
            pointer = branch.delay_slot if branch.slot_only_if_taken else None
            if pointer is None or not side.instruction(pointer).traps:
                pointer = branch.target
        return bool(branch.jump) and _leads_to_a_trap(side, pointer)

    def missing(self) -> list[Edge]:
        """Return the required edges that no world has taken, and that are neither exempted nor waived."""
        return [
            tagged(edge, side)
            for side, coverage in enumerate(self.sides)
            for edge in coverage.missing()
            if self._exemption_for(side, edge) is None
        ]

    def waive(self, edges: list[Edge]) -> None:
        """Note that no world can take these edges."""
        for side, edge in map(untagged, edges):
            self.sides[side].waived[edge] = "never"

    def _name(self, side: int, edge: Edge) -> str:
        where, direction, _ = self.sides[side].name(edge)
        return f"{_PREFIXES[side]}{where} {direction}"

    def _exemption_for(self, side: int, edge: Edge) -> Exemption | None:
        exemptions = [each for each in self._bench.function.exemptions if each.unreached]
        return next((each for each in exemptions if fnmatchcase(self._name(side, edge), each.unreached)), None)

    def exemptions(self) -> list[Exempt]:
        """Return the directions that only an exemption accounts for."""
        return [
            Exempt(what=self._name(side, edge), why=exemption.why)
            for side, coverage in enumerate(self.sides)
            for edge in coverage.missing()
            if (exemption := self._exemption_for(side, edge))
        ]

    def branches(self, tests: Mapping[int, list[str]], show_code: bool) -> Branches:
        """Count the directions of both sides together. `tests` has the inputs that each branch tests, by its site."""
        whole = Branches(reached=0, total=0, exempted=0, missing=[], taken=[])
        for side in (ORIGINAL, REBUILT):
            coverage, prefix = self.sides[side], _PREFIXES[side]
            own_tests = {site: tests.get(tagged((site, 0), side)[0], []) for site, _ in coverage.required}
            part = coverage.branches(own_tests, show_code)
            whole["reached"] += part["reached"]
            whole["total"] += part["total"]
            for edge, row in zip(coverage.missing(), part["missing"], strict=True):
                row["where"] = prefix + row["where"]
                if self._exemption_for(side, edge):
                    whole["exempted"] += 1
                else:
                    whole["missing"].append(row)
            for dead in part.get("dead", []):
                dead["where"] = prefix + dead["where"]
                whole.setdefault("dead", []).append(dead)
                whole["waived"] = len(whole["dead"])
        return whole


def _leads_to_a_trap(side: FunctionSide, pointer: int | None) -> bool:
    """Say whether the code at a pointer stops the program before it does anything else."""
    for _ in range(_LONGEST_WAY_TO_A_TRAP):
        if pointer is None:
            return False
        try:
            instruction = side.instruction(pointer)
        except Halt:
            return False
        if instruction.traps:
            return not instruction.reads
        if (
            instruction.conditional
            or instruction.jump == "call"
            or (instruction.access and instruction.access.is_store)
        ):
            return False
        pointer = instruction.target if instruction.jump else instruction.following
    return False
