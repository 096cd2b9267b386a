"""Reaches new code without the solver, by *nudging* the inputs that a comparison was seen to depend on.

A nudge costs two plain runs, whereas the solver must follow both sides on formulas. So probing goes much further into
long functions. It shows nothing to be impossible.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Container, Iterator
from itertools import chain
from random import Random
from typing import NamedTuple

from ...check.solve.budget import Meter
from ...check.totals import Totals
from ...machine.base import NOT_TAKEN, TAKEN, Edge
from ..bench import Bench, tagged, untagged
from ..comparisons import Comparison
from ..draws import Draws
from ..inputs import Input
from ..judge import Judgement
from ..shape import POINTERS
from ..side import FAULTS
from ..territory import ARENA, STUBS
from ..world import DemandWorld
from .mending import Mender
from .replay import PairReplayer

_BOUNDARY = (0, 1, -1)
"""The distances between a comparison's two values at which a wrong constant or a wrong operator shows."""
_MOST_INPUTS = 3
_MOST_CASES = 128
_TRIES_FOR_A_BOUNDARY = 2
_TRIES_FOR_A_DIRECTION = 4
_SHARE_OF_WANTED = 0.6
_NEAR = 8
_WORD_BITS = 32
_TELLING_BITS = 4
"""Fewer bits than this match by chance."""


class _Test(NamedTuple):
    """A comparison that some world makes, and the branch that follows from it. Both sites are `tagged`."""

    world: DemandWorld
    reached: int
    """The mask of the edges that the world takes."""
    site: int
    branch: int
    comparison: Comparison
    values: dict[Input, int]
    """The inputs that the comparison depends on."""
    is_suspect: bool
    """Whether only one side has come here, so that this may be all that stands between the world and a difference."""


def _steps(comparison: Comparison, value: int, size: int, distance: int) -> list[int]:
    """Guess what must be added to an input's value to move a comparison's left value by some distance."""
    left, bits = comparison.left, 8 * size
    modulus = 1 << min(bits, _WORD_BITS)
    if (left - value) % modulus == 0 or comparison.is_of_a_switch:
        steps = [distance]
    elif (comparison.right - value) % modulus == 0:
        steps = [-distance]
    else:
        steps = [distance, -distance]
        width = min(left.bit_length(), _WORD_BITS - 1)
        for shift in range(1, bits) if width >= _TELLING_BITS else ():
            if ((value >> shift) ^ left) % (1 << width) == 0:
                return [distance << shift, *steps]
            if ((value << shift) - left) % (1 << _WORD_BITS) == 0:
                return [distance >> shift, *steps]
    if bits > _WORD_BITS:  # Code may compare the high word alone, as it does for a double.
        steps.append(distance << _WORD_BITS)
    return steps


class Prober:
    """Nudges the worlds that were the first to take some edge. Each nudged world that is such a first joins them."""

    def __init__(self, bench: Bench, totals: Totals, replayer: PairReplayer, mender: Mender, meter: Meter) -> None:
        self._bench = bench
        self._shape = bench.study.shape
        self._totals = totals
        self._replayer = replayer
        self._mender = mender
        self._meter = meter
        self._random = Random(0)
        self._waiting: deque[list[_Test]] = deque()
        self._nudges: Iterator[tuple[_Test, Input, int]] = iter(())
        self._tests: defaultdict[int, list[_Test]] = defaultdict(list)
        """All the tests so far, by their branch."""
        self._tries: Counter[tuple[int, int | None]] = Counter()
        self._parted: set[Edge] = set()
        self._fruitful: defaultdict[int, list[int]] = defaultdict(list)
        """For each site, the values that have led to a new edge there."""

    def add(self, judgement: Judgement, suspects: Container[int] = ()) -> None:
        """Take in a world that has been looked at closely. The branches in `suspects` are nudged at once."""
        world, reached = judgement.original.world, self._bench.with_edges(judgement).reached
        first: dict[int, _Test] = {}
        last: dict[int, _Test] = {}
        for number, watcher in enumerate(judgement.watchers):
            for comparison in watcher.comparisons:
                site, branch = (tagged((each, 0), number)[0] for each in (comparison.site, comparison.branch))
                values = {input: watcher.values[input] for input in comparison.inputs}
                last[site] = _Test(world, reached, site, branch, comparison, values, branch in suspects)
                first.setdefault(site, last[site])
        tests = [*first.values(), *(test for site, test in last.items() if test is not first[site])]
        if suspects:
            self._nudges = chain(self._aimed([test for test in tests if test.is_suspect]), self._nudges)
        else:
            self._waiting.append(tests)
        for test in tests:
            self._tests[test.branch].append(test)

    def run(self, shares: float, at_random: bool) -> bool:
        """Probe until a world takes a new edge, and return True; or until one fails, or these shares are spent.

        Nudges that aim at a boundary come first. With `at_random`, others follow when those have run out.
        """
        limit = self._meter.limit_after(shares)
        while self._meter.used < limit and not self._replayer.has_failed:
            nudge = next(self._nudges, None)
            if nudge is None and self._waiting:
                self._nudges = self._aimed(self._waiting.popleft())
                continue
            if nudge is None and not (at_random and self._tests):
                break
            if self._try(*(nudge or self._random_nudge())):
                return True
        return False

    def _try(self, test: _Test, input: Input, value: int) -> bool:
        """Judge a test's world with another value for one input, and say whether that takes a new edge."""
        replayer = self._replayer
        found = replayer.new_edges
        judgement = replayer.judge(test.world.with_values({input: value}))
        if judgement.dropped == FAULTS and replayer.goes_further(judgement.original):
            mended = self._mender.mended(judgement.original.world, kept={input})
            judgement = replayer.judge(mended)
        if replayer.new_edges == found:
            self._notice_parting(test, judgement)
            return False
        self._fruitful[test.site].append(value)
        return True

    def _notice_parting(self, test: _Test, judgement: Judgement) -> None:
        """Keep a world in which a nudge has changed the way of one side only. It is halfway to a difference."""
        if judgement.dropped or judgement.verdict != "equal" or test.is_suspect or test.reached == judgement.reached:
            return
        changed = frozenset(self._bench.edges(test.reached ^ judgement.reached))
        if len({untagged(edge)[0] for edge in changed}) == 1 and not changed <= self._parted:
            self._parted |= changed
            self.add(self._replayer.look_closely(judgement), {site for site, _ in changed})

    def _lacks_a_direction(self, branch: int) -> bool:
        edges = self._totals.edges
        return ((branch, TAKEN) in edges) != ((branch, NOT_TAKEN) in edges)

    # Nudges with an aim.

    def _aimed(self, tests: list[_Test]) -> Iterator[tuple[_Test, Input, int]]:
        tried: set[tuple[Input, int]] = set()
        for test in tests:
            for left in self._aims(test):
                for input in list(test.values)[:_MOST_INPUTS]:
                    for value in self._values_for(test, input, left):
                        if (input, value) not in tried and value != test.values[input]:
                            tried.add((input, value))
                            yield test, input, value

    def _aims(self, test: _Test) -> Iterator[int]:
        """Yield the numbers that a comparison's left value is still to be brought to."""
        comparison = test.comparison
        if comparison.is_of_a_switch:
            self._tries[test.site, None] += 1
            if self._tries[test.site, None] == 1:
                yield from range(min(comparison.right + 1, _MOST_CASES))
            return
        if test.is_suspect:
            yield from (comparison.right + distance for distance in _BOUNDARY)
            return
        for distance in _BOUNDARY:
            key = test.site, distance
            most = _TRIES_FOR_A_DIRECTION if self._lacks_a_direction(test.branch) else _TRIES_FOR_A_BOUNDARY
            if self._tries[key] < most:
                self._tries[key] += 1
                yield comparison.right + distance

    def _values_for(self, test: _Test, input: Input, left: int) -> list[int]:
        """List the values of an input that may give a comparison this left value."""
        comparison, value, modulus = test.comparison, test.values[input], 1 << 8 * input.size
        steps = _steps(comparison, value, input.size, left - comparison.left)
        values = [(value + each) % modulus for each in steps]
        if not self._is_pointer(input, value):
            return values
        # No game has a pointer that is just off null, or that leads somewhere by chance.
        exact = {0, comparison.left % modulus, comparison.right % modulus}
        chosen = [each for each in values if each in exact or (each in ARENA and value in ARENA)]
        return chosen if value else [*chosen, self._shape.target(input, self._shape.role(input).use)]

    def _is_pointer(self, input: Input, value: int) -> bool:
        return value in ARENA or value in STUBS or self._shape.role(input).use in POINTERS

    # Nudges at random.

    def _random_nudge(self) -> tuple[_Test, Input, int]:
        random = self._random
        branches = list(self._tests)
        if random.random() < _SHARE_OF_WANTED:
            branches = list(filter(self._lacks_a_direction, branches)) or branches
        test = random.choice(self._tests[random.choice(branches)])
        input = random.choice(list(test.values))
        return test, input, self._random_value(test, input) % (1 << 8 * input.size)

    def _random_value(self, test: _Test, input: Input) -> int:
        random, value = self._random, test.values[input]
        if value in ARENA:
            return value + random.randrange(_NEAR)
        drawn = Draws(self._shape, random.getrandbits(32)).value(input)
        if self._is_pointer(input, value):
            return drawn
        fruitful = self._fruitful[test.site] or [drawn]
        flipped = value ^ 1 << random.randrange(8 * input.size)
        near = value + random.randint(-_NEAR, _NEAR)
        return random.choice([drawn, drawn, flipped, flipped, near, random.choice(fruitful), random.choice(fruitful)])
