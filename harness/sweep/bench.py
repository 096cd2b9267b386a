"""Two versions of a function, set up to try worlds."""

from __future__ import annotations

import re
from contextlib import ExitStack
from itertools import product

from ..check.base import BaseComparison
from ..check.divergence import Comparer
from ..check.signature import Failure, Signature
from ..check.trial import Trial
from ..check.world_id import WorldId
from ..machine.base import TAKEN, Edge
from ..sides.observation import Observation
from . import saved
from .differences import Aspect
from .function import Function
from .judge import Judge, Judgement
from .lasting import shared_registers
from .side import ORIGINAL, REBUILT, FunctionSide
from .study import REBUILT_ALLOWANCE, SHORT_BUDGET, Study
from .territory import STUBS
from .world import DemandWorld

REBUILT_SITES = 1 << 64
"""This is added to the site of each of the rebuilt code's edges, so that one set can hold those of both sides."""

_CONFIRMING_SEEDS = 24
_SEEDS_TO_LOOK_AT = 30
_NUMBERS = re.compile(r"0x\w+|\d+")


def tagged(edge: Edge, side: int) -> Edge:
    """Return one side's edge as the totals have it."""
    return edge[0] + side * REBUILT_SITES, edge[1]


def untagged(edge: Edge) -> tuple[int, Edge]:
    """Return the number of the side that an edge of the totals belongs to, and the edge as that side has it."""
    side, site = divmod(edge[0], REBUILT_SITES)
    return side, (site, edge[1])


class Bench(BaseComparison[DemandWorld]):
    """Its worlds come from seeds and from files, or are kept here once the search or the shrinker has made them."""

    def __init__(self, function: Function) -> None:
        super().__init__(Comparer())
        self.function = function
        with ExitStack() as stack:
            original = FunctionSide(function, ORIGINAL, SHORT_BUDGET)
            stack.callback(original.close)
            rebuilt = FunctionSide(function, REBUILT, SHORT_BUDGET * REBUILT_ALLOWANCE)
            stack.callback(rebuilt.close)
            self.sides = original, rebuilt
            for register, side in product(shared_registers(original), self.sides):
                side.machine.declare(register.address, register.size)
            self.study = Study(self.sides)
            self.study.run()
            self._closer = stack.pop_all()
        self.judge = Judge(self.sides, self.study)
        self._kept: list[DemandWorld] = []
        self._first_seeds: list[tuple[Signature | None, Judgement]] = []
        self._bits: dict[Edge, int] = {}
        self._masks: dict[tuple[int, int], int] = {}

    def close(self) -> None:
        self._closer.close()

    def where(self, site: int) -> str:
        """Name a place in either side's code. One in the rebuilt code has REBUILT_SITES added."""
        side, pointer = divmod(site, REBUILT_SITES)
        where = self.sides[side].program.where(pointer)
        return f"rebuilt {where}" if side == REBUILT else where

    # Worlds.

    def world_id(self, number: int) -> WorldId:
        return WorldId(seed=number)

    def first_possible_seed(self) -> WorldId:
        """Name the first world in which the original runs to its end, or else the very first."""
        finishing = (seed for seed in range(_SEEDS_TO_LOOK_AT) if not self.sides[0].run(self.study.world(seed)).stop)
        return WorldId(seed=next(finishing, 0))

    def keep(self, world: DemandWorld) -> WorldId:
        """Name a world that no seed gives. The name holds only while this bench is open."""
        self._kept.append(world)
        return WorldId(choices=(len(self._kept) - 1,))

    def world(self, world_id: WorldId) -> DemandWorld:
        if world_id.choices is not None:
            return self._kept[world_id.choices[0]]
        if world_id.file is not None:
            return DemandWorld(self.function.platform, self.study.shape, None, saved.load(self.function, world_id.file))
        return self.study.world(world_id.seed or 0)

    # Trials.

    def run_original(self, world: DemandWorld) -> Observation | str:
        """Both sides run here, since the rebuilt code's edges count too."""
        if world.seed is not None and world.seed < _CONFIRMING_SEEDS and not world.given:
            judgement = self._first_seed(world.seed)[1]
        else:
            judgement = self.judge.judge(world, self.study.reached, self._is_confirmed)
        return judgement.dropped or self.with_edges(judgement)

    def _first_seed(self, seed: int) -> tuple[Signature | None, Judgement]:
        """Judge one of the first seeds. Also return how it seemed to fail before it was looked at closely."""
        while len(self._first_seeds) <= seed:
            seeming = self.judge.glance(self.study.world(len(self._first_seeds)))
            signature = signature_of(seeming)
            self._first_seeds.append((signature, self.judge.settle(seeming, self.study.reached, self._is_confirmed)))
        return self._first_seeds[seed]

    def _is_confirmed(self, judgement: Judgement) -> bool:
        """Say whether a world fails as an earlier one of the first seeds does. Those alone count, so workers agree."""
        seed, signature = judgement.original.world.seed, signature_of(judgement)
        if signature is None or seed is None:
            return False
        earlier = (self._first_seed(each) for each in range(min(seed, _CONFIRMING_SEEDS)))
        upheld = [signature_of(final) == signature for seeming, final in earlier if seeming == signature]
        # One mismatch settles the verdict. A doubt may yet turn out to be none.
        return any(upheld) if judgement.verdict == "mismatch" else len(upheld) > 1 and all(upheld)

    def with_edges(self, judgement: Judgement) -> Judgement:
        """Give a judgement the mask of the edges that it covers. A side that was stopped covers none."""
        if judgement.rebuilt and not judgement.dropped:
            judgement.reached = self._mask(ORIGINAL, judgement.original.reached)
            judgement.reached |= self._mask(REBUILT, judgement.rebuilt.reached)
        return judgement

    def _mask(self, side: int, reached: int) -> int:
        mask = self._masks.get((side, reached))
        if mask is None:
            mask = 0
            for edge in self.sides[side].machine.edges(reached):
                if self.counts(side, edge):
                    mask |= self._bits.setdefault(tagged(edge, side), 1 << len(self._bits))
            self._masks[side, reached] = mask
        return mask

    def counts(self, number: int, edge: Edge) -> bool:
        """Say whether an edge is the function's own. A helper's is not, unless it leads back, as in a `switch`."""
        side = self.sides[number]
        site, way = edge
        if way <= TAKEN:
            return side.is_own(site)
        is_a_worlds_pointer = side.machine.platform.code_address(way) in STUBS
        return not is_a_worlds_pointer and (side.is_own(site) or side.is_own(way))

    def edges(self, reached: int) -> list[Edge]:
        return [edge for edge, bit in self._bits.items() if reached & bit]

    def trial(self, world: DemandWorld, original: Observation, thorough: bool) -> Trial:
        assert isinstance(original, Judgement)
        return Trial(original.verdict, original.original, original.rebuilt, signature_of(original))


def signature_of(judgement: Judgement) -> Signature | None:
    """Return what failures with the same cause have in common, or None if the world does not fail."""
    original, rebuilt, difference = judgement.original, judgement.rebuilt, judgement.difference
    if judgement.dropped:
        return None
    if original.stop:
        return Signature(Failure.HALT, _NUMBERS.sub("", original.stop.cause), original.stop.site)
    if judgement.stray:
        return Signature(Failure.PORT_STOPPED, "strays", hex(judgement.stray.site))
    if difference is None or rebuilt is None:
        return None
    certainty = "" if difference.is_sure else "unsure"
    if difference.moment == len(rebuilt.moments) and rebuilt.stop:
        return Signature(Failure.PORT_STOPPED, _NUMBERS.sub("", rebuilt.stop.cause), certainty)
    name = original.moments[difference.moment].name
    if difference.aspect is Aspect.COURSE:
        return Signature(Failure.EVENT, f"{name} {rebuilt.moments[difference.moment].name}", certainty)
    if difference.aspect is Aspect.MEMORY:
        return Signature(Failure.FIELD, "memory", certainty)
    return Signature(Failure.FIELD, f"{name} {difference.name}", certainty)
