"""The search for rare worlds: those that reach a missing direction, or sit on a comparison's boundary.

It edits a world's choices, never its bytes, so whatever it finds is a world that the case could have
generated. It is deterministic: its budget is counted in work, not in time.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product

from ...machine.base import TAKEN, Edge, Tracer
from ...numbers import s32, u32
from ...world.named_values import to_plain
from ...world.pick import Choice, Pick, Tape
from ..checker import THOROUGH_EVERY, Checker
from ..coverage.coverage import UNLISTED, Coverage
from ..live import LiveComparison
from ..tracing import traced
from ..world_id import WorldId
from .divisors import watch_divisors
from .lever import Lever, Overstep, Probe, by_bits, by_xor

BOUNDARY_BUDGET = 1_200_000
PORT_BUDGET = 200_000
MISSING_BUDGET = 12_000_000
"""Units of work, each somewhat under a microsecond."""
_BOUNDARIES = (0, 1, -1)
_OCCURRENCES = 16
_NUDGES = 160
_GROUP = 8
_SCALES = 3
_VARIATIONS = 20
_PORT_BASES = 4
_SEEDS_SUFFICE = 64
_TRIES_AT_A_BOUNDARY = 16


class _Done(Exception):
    pass


class Search:
    def __init__(self, comparison: LiveComparison, checker: Checker, coverage: Coverage) -> None:
        self._comparison, self._checker, self._coverage = comparison, checker, coverage
        self._machine = comparison.original.traceable.machine
        watch_divisors(comparison.original.traceable)
        self._pick = Pick(0)
        self._work = 0
        self._edges_seen = 0
        self._missing = self._reachable_missing()
        self._budget = MISSING_BUDGET if self._missing else BOUNDARY_BUDGET
        self._corpus: list[Probe] = []
        self._rare: list[Probe] = []
        self._met: set[tuple[int, int]] = set()
        self._tries: Counter[tuple[int, int]] = Counter()
        self._closest: dict[int, Probe] = {}
        self._oversteps: dict[tuple[int, int], Overstep] = {}
        self._combined: set[int] = set()
        self._constants: dict[int, None] = {}
        self._influences: dict[int, dict[int, tuple[Probe, Probe]]] = {}  # by site, and then by choice
        self.found: list[WorldId] = []
        """The worlds that reached new edges."""

    def run(self) -> None:
        """Stops at the first failure, which the tally then holds."""
        try:
            for world_id in self._bases():
                if (tape := self._comparison.tape(world_id)) and (
                    probe := self._probe([c.value for c in tape.choices])
                ):
                    self._corpus.append(probe)
            self._try_the_ports_constants()
            explored = 0
            while self._corpus and (self._missing or explored < len(self._corpus)):
                if explored < len(self._corpus):
                    self._corpus[explored:] = sorted(self._corpus[explored:], key=self._promise, reverse=True)
                    explored += 1
                    self._explore(self._corpus[explored - 1])
                    self._rescale()
                    self._combine()
                    while self._rare:
                        self._vary(self._rare.pop(0))
                else:
                    self._transplant()
                    self._descend()
                    self._mutate()
        except _Done:
            pass

    def _reachable_missing(self) -> list[Edge]:
        return [edge for edge in self._coverage.missing() if edge[1] != UNLISTED]

    def _bases(self) -> list[WorldId]:
        """The latest worlds to have found anything, which go deepest."""
        return list(dict.fromkeys([*reversed(list(self._coverage.edges.values())), WorldId(seed=0)]))

    def _try_the_ports_constants(self) -> None:
        """A branch that only the port has is in no coverage, so give each choice the value that it may wait for."""
        bases, limit = self._corpus[:_PORT_BASES], self._work + PORT_BUDGET
        known = {s32(value) for probe in self._corpus for pairs in probe.compared.values() for value in chain(*pairs)}
        tapes = [Tape(0, base.values) for base in bases]
        constants = self._comparison.port.compared_constants([self._comparison.generate(tape) for tape in tapes])
        own = [value for value in constants if known.isdisjoint(s32(value + gap) for gap in _BOUNDARIES)]
        for base, constant in product(bases, sorted(own, key=abs, reverse=True)):
            for index, (low, high, _) in enumerate(base.choices):
                value = next((v for v in (constant, s32(constant), u32(constant)) if low <= v <= high), None)
                if value is not None and high - low > _SEEDS_SUFFICE and self._work < limit:
                    before = self._work
                    self._probe(base.changing(index, value))
                    self._budget += self._work - before

    def _promise(self, probe: Probe) -> tuple[int, int]:
        goals = self._goals(probe)
        return sum(self._urgent(site) for site, _ in goals), len(goals)

    def _probe(self, values: Sequence[int]) -> Probe | None:
        """Run one world on both sides, and keep what the original compared."""
        comparison, checker, machine = self._comparison, self._checker, self._machine
        if self._work > self._budget or checker.totals.groups:
            raise _Done
        tape = Tape(checker.totals.searched, values)
        world, probe = comparison.generate(tape), Probe(tape.choices, {})
        self._work += 200 + 2 * len(tape.choices) + len(world.heap) // 1000
        if comparison.excluded_by(world):
            return None
        compares, met = 0, len(self._met)

        def compare(a: int, b: int) -> None:
            nonlocal compares
            compares += 1
            pairs = probe.compared.setdefault(machine.site, [])
            if len(pairs) < _OCCURRENCES:
                pairs.append((a, b))
            if -2 < a - b < 2:
                self._met.add((machine.site, a - b))

        original = traced(comparison.original, world, Tracer(compare=compare))
        self._work += machine.effort + 3 * compares + 100 * len(original)
        for site in filter(self._urgent, probe.compared) if self._missing else ():
            closest = self._closest.setdefault(site, probe)
            if abs(probe.gap(site, 0) or 0) < abs(closest.gap(site, 0) or 0):
                self._closest[site] = probe
        world_id = WorldId(choices=tuple(choice.value for choice in tape.choices))
        checker.totals.searched += 1
        new = [edge for edge in machine.edges(original.reached & ~self._edges_seen) if edge not in checker.totals.edges]
        self._edges_seen |= original.reached
        checker.totals.edges |= dict.fromkeys(new, world_id)
        is_new = bool(new)
        checker.judge(world_id, world, original, thorough=is_new or checker.totals.searched % THOROUGH_EVERY == 0)
        if checker.totals.tried and not is_new and met == len(self._met):
            checker.totals.tried.pop()  # a step on the way, with nothing of its own to show
        if is_new and not checker.totals.groups:
            self._coverage.update()
            before, self._missing = self._missing, self._reachable_missing()
            if before != self._missing:
                self._corpus.append(probe)
                self.found.append(world_id)
                # Seeds that missed a direction will have missed more boundaries too.
                self._budget = MISSING_BUDGET if self._missing else self._work + 4 * BOUNDARY_BUDGET
                self._rare.append(probe)
        elif self.found and met != len(self._met):
            self._rare.append(probe)
        return probe

    def _vary(self, rare: Probe) -> None:
        """One world says little of a path or boundary that no seed met: redraw the choices that did not lead there."""
        needed = {a for a, b in chain(*rare.compared.values()) if a == b}
        free = [
            n
            for n, (low, high, value) in enumerate(rare.choices)
            if high - low > _SEEDS_SUFFICE and value not in needed
        ]
        for _ in range(_VARIATIONS if free else 0):
            values = rare.values
            for n in free:
                if self._pick.chance(0.3):
                    values[n] = self._pick.integer(*rare.choices[n][:2])
            self._probe(values)

    # Steering comparisons.

    def _goals(self, base: Probe) -> list[tuple[int, int]]:
        """Each a site, and a difference between its two values that no world has had."""
        goals = [
            (site, gap) for site in base.compared if not self._coverage.libraries.covering(site) for gap in _BOUNDARIES
        ]
        for jump in {site for site, way in self._missing if way > TAKEN}:
            for check, count in self._coverage.jumps.tables[jump].checks.items():
                goals += [(site, -n) for site in base.compared if 0 <= site - check <= 4 for n in range(2, count + 1)]
        return sorted(filter(self._is_open, goals), key=lambda goal: not self._urgent(goal[0]))

    def _is_open(self, goal: tuple[int, int]) -> bool:
        persistent = bool(self.found) or self._urgent(goal[0])
        return goal not in self._met and self._tries[goal] < _TRIES_AT_A_BOUNDARY * (4 if persistent else 1)

    def _urgent(self, site: int) -> bool:
        return any(0 <= branch - site <= 16 for branch, _ in self._missing)

    def _explore(self, base: Probe) -> None:
        """Learn which choices move which comparisons, and steer each towards its goals."""
        goals = self._goals(base)
        for site in dict.fromkeys(site for site, _ in goals):
            self._constants |= dict.fromkeys(value for pair in base.compared[site][:2] for value in pair)
        suspects = self._suspects(base, {site for site, _ in goals}) if goals else []
        groups = (suspects[n : n + _GROUP] for n in range(0, len(suspects), _GROUP))
        for index in chain.from_iterable(self._sift(base, group) for group in groups):
            lever = Lever(self._probe, base, index)
            for value in self._nudges(base.choices[index]):
                nudged = lever.at(value)
                if nudged is not None and nudged.compared != base.compared:
                    self._steer_all(lever, value, nudged, goals)
                    break

    def _suspects(self, base: Probe, sites: set[int]) -> list[int]:
        """Choices whose very value was compared come first. A large world has only a sample of the rest."""
        operands = {value for site in sites for pair in base.compared[site] for value in pair} - {0, 1}
        indices = [n for n, choice in enumerate(base.choices) if choice.low < choice.high]
        order = {n: self._pick.uniform(0, 1 << 30) for n in indices}
        return sorted(indices, key=lambda n: (base.choices[n].value not in operands, order[n]))[:_NUDGES]

    def _sift(self, base: Probe, group: list[int]) -> Iterator[int]:
        """Most choices move no comparison, and one world can show that of a whole group."""
        if len(group) <= 2:
            yield from group
            return
        values = base.values
        for n in group:
            values[n] = [value for value in self._nudges(base.choices[n]) if value != values[n]][-1]
        probe = self._probe(values)
        if probe is None or probe.compared != base.compared:
            yield from self._sift(base, group[: len(group) // 2])
            yield from self._sift(base, group[len(group) // 2 :])

    def _nudges(self, choice: Choice) -> Iterator[int]:
        low, high, value = choice
        yield value + 1 if value < high else value - 1
        if high - low > 1:
            yield self._pick.uniform(low, high)

    def _steer_all(self, lever: Lever, value: int, nudged: Probe, goals: list[tuple[int, int]]) -> None:
        base = lever.base
        low, high, _ = base.choices[lever.index]
        for site in base.compared:
            if base.compared[site][:1] != nudged.compared.get(site, base.compared[site])[:1]:
                self._influences.setdefault(site, {}).setdefault(lever.index, (base, nudged))
        for goal in filter(self._is_open, goals):
            site, want = goal
            gaps = [(base.gap(site, n), nudged.gap(site, n), n) for n in range(len(base.compared[site]))]
            moved = [(abs(a - want), n) for a, b, n in gaps if a is not None and b is not None and a != b]
            if moved:
                self._tries[goal] += 1
                if lever.steer(value, site, min(moved)[1], want, urgent=self._urgent(site)):
                    self._met.add(goal)
            elif site not in nudged.compared and high - low > _SEEDS_SUFFICE:
                self._tries[goal] += 1
                if values := by_bits([lever], site, want):  # some bits of a word may guard the way to the others
                    self._probe(values)
        self._oversteps |= lever.oversteps

    def _rescale(self) -> None:
        """One choice has stepped over a goal. In a quotient or a product, another sets the size of its steps."""
        for (site, want), (nearest, index, stride) in list(self._oversteps.items()):
            others = [n for n in self._influences.get(site, ()) if n != index and n < len(nearest.choices)]
            if others:
                del self._oversteps[site, want]
            for other in others[:_SCALES]:
                low, high, value = nearest.choices[other]
                for scaled in (value * (stride + 1), value // (stride + 1) or 1):
                    worth_a_run = (site, want) not in self._met and low <= scaled <= high and scaled != value
                    if worth_a_run and (probe := self._probe(nearest.changing(other, scaled))):
                        self._push(probe, index, site, want)

    def _combine(self) -> None:
        """Where no one choice has made a comparison's sides equal, use all that move it."""
        for site, influences in list(self._influences.items()):
            if site in self._combined or (site, 0) in self._met or self._coverage.libraries.covering(site):
                continue
            self._combined.add(site)
            base, _ = next(iter(influences.values()))
            indices = [n for n, (each, _) in influences.items() if each is base][:_GROUP]
            levers = [Lever(self._probe, base, n) for n in indices]
            for solver, want in product((by_bits, by_xor), _BOUNDARIES):
                if (site, want) not in self._met and (values := solver(levers, site, want)):
                    self._probe(values)
            for neutral, index in product((0, 1), indices[:_SCALES]):
                if (site, 0) not in self._met:
                    self._isolate(base, index, indices, neutral, site)

    def _isolate(self, base: Probe, index: int, indices: list[int], neutral: int, site: int) -> None:
        """Steer by one choice with the rest out of the way, as on an axis for a distance, and then step off it."""
        values = [neutral if n in indices and n != index else value for n, value in enumerate(base.values)]
        probe = self._probe(values)
        if probe and (equal := self._push(probe, index, site)):
            for n, want in product(indices, _BOUNDARIES):
                if (site, want) not in self._met:
                    self._push(equal, n, site, want)

    # Blind mutation, for what no single comparison leads to.

    def _mutate(self) -> None:
        pick, sites = self._pick, {site for site, _ in self._missing}
        near = [probe for probe in self._corpus if not sites.isdisjoint(probe.compared)]
        constants = list(self._constants) or [0]
        for attempt in range(200):
            base = pick.choice(near if near and pick.chance(0.8) else self._corpus)
            values = base.values
            for _ in range(pick.choice((1, 1, 2, 4, 8)) if values else 0):
                index = pick.uniform(0, len(values) - 1)
                low, high, _ = base.choices[index]
                constant = pick.choice(constants) + pick.uniform(-1, 1)
                values[index] = constant if pick.chance(0.4) and low <= constant <= high else pick.integer(low, high)
            probe = self._probe(values[: pick.uniform(0, len(values))] if pick.chance(0.2) else values)
            if probe and attempt == 0 and not sites.isdisjoint(probe.compared):
                self._explore(probe)  # the same goals may be within reach from elsewhere
            elif probe and base in near and sites.isdisjoint(probe.compared):
                self._repair(base, probe, 1)

    def _transplant(self) -> None:
        """Give a choice that was compared as it is the other side's value, and mend what that undoes."""
        for site, base in [(site, base) for site, base in self._closest.items() if self._urgent(site)]:
            a, b = base.compared[site][0]
            direct = [(n, a + b - choice.value) for n, choice in enumerate(base.choices) if choice.value in (a, b)]
            for (index, value), gap in product(direct[:8], _BOUNDARIES):
                probe = self._probe(base.changing(index, value + gap))
                if probe and site not in probe.compared:
                    self._repair(base, probe, 4)

    def _repair(self, base: Probe, broken: Probe, tries: int) -> None:
        """A change has undone an equality on the way to a missing direction: restore it by other choices."""
        undone = (site for site in base.compared if base.gap(site, 0) == 0 and broken.gap(site, 0))
        for site in islice(undone, 1):
            levers = [n for n in self._influences.get(site, ()) if base.choices[n : n + 1] == broken.choices[n : n + 1]]
            for _ in range(min(tries, len(levers))):
                self._push(broken, levers.pop(self._pick.uniform(0, len(levers) - 1)), site)

    def _descend(self) -> None:
        """Where no one choice can close a gap, as in a sum, let each in turn narrow it."""
        for site in [site for site in self._closest if self._urgent(site) and (site, 0) not in self._met]:
            for index in list(self._influences.get(site, ())):
                self._push(self._closest[site], index, site)

    def _push(self, probe: Probe, index: int, site: int, want: int = 0) -> Probe | None:
        """Steer a site's first comparison towards a difference of `want` by one choice."""
        if index < len(probe.choices):
            lever, value = Lever(self._probe, probe, index), next(self._nudges(probe.choices[index]))
            gap, nudged = probe.gap(site, 0), lever.at(value)
            if nudged and gap not in (None, want) and nudged.gap(site, 0) not in (None, gap):
                return lever.steer(value, site, 0, want, urgent=self._urgent(site))
        return None

    def tested_fields(self) -> dict[int, list[str]]:
        """For each branch with a missing direction, the fields that were seen to move its comparison."""
        tests: dict[int, list[str]] = {}
        for branch in {site for site, _ in self._missing}:
            nearest = max((site for site in self._influences if 0 <= branch - site <= 8), default=None)
            fields: dict[str, None] = {}
            for pair in list(self._influences[nearest].values())[:8] if nearest else ():
                a, b = (
                    to_plain(self._comparison.bound_world, self._comparison.generate(Tape(0, p.values))) for p in pair
                )
                changed = [path for path in a | b if a.get(path) != b.get(path)]
                fields |= dict.fromkeys(changed if len(changed) == 1 else ())
            tests[branch] = list(fields)[:4]
        return tests
