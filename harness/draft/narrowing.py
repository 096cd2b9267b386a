"""Changes the rules so that a trouble does not come again.

The sweep's cures tell which inputs are pointers. What is left is to find how large the indexes and counts may be.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..support.errors import HaltKind
from ..sweep.cures import cures
from ..sweep.inputs import Input, in_memory
from ..sweep.shape import Use
from ..sweep.side import TRAPS
from ..sweep.territory import ARENA, REACH, is_hardware
from .model import OFFSET_TARGET_SIZE, SMALL
from .ranges import rows_of
from .rules import Rule
from .runner import Runner
from .runs import Run, inputs_of
from .troubles import Kind, Trouble, TroubleFinder
from .waiting import end_waiting
from .walks import Walks
from .worlds import Recipe

_MOST_SUSPECTS = 10
_MOST_SCANNED = 5
_MOST_NARROWINGS_FOR_A_SITE = 6
_TINY = 7
_SAMPLES = (1, 0, 4, SMALL)
_LONGEST_GAP = 4
"""A scan ends after this many bad values in a row, once it has found a good one."""
_LARGE_VALUES = (0x7F, -1, 0x4321_4321)
_LONGEST_TABLE = 256
_HARDWARE_REGISTER_SIZE = 2
_OFFSETS = range(0x2000, 0x8000, OFFSET_TARGET_SIZE)
"""The values that offset pointers may be given."""


class Narrower:
    """Tries one remedy after another. Each method says whether its remedy has changed the rules."""

    def __init__(self, runner: Runner, finder: TroubleFinder, walks: Walks) -> None:
        self._walks = walks
        self._runner = runner
        self._rules = runner.rules
        self._finder = finder
        self._narrowings: Counter[int] = Counter()
        self._offsets_used: set[int] = set()

    def mend(self, run: Run, trouble: Trouble) -> bool:
        """Find the inputs that are to blame for a run's first trouble, and change their rules."""
        if trouble.kind is Kind.OFFSET:
            return self._give_offset(run, trouble)
        if self._declare_hardware_register(trouble) or self._mend_pointers(run, trouble):
            return True
        if self._narrowings[trouble.site] >= _MOST_NARROWINGS_FOR_A_SITE and trouble.kind is not Kind.FAR:
            return False
        is_mended = self._keep_small(run, trouble) or end_waiting(self._runner, run, trouble)
        if trouble.kind is Kind.LONG:
            is_mended = is_mended or self._keep_tiny(run, trouble)
        elif trouble.kind is not Kind.FAR:
            is_mended = (
                is_mended or self._mend_tamed(run, trouble) or self._shorten(run, trouble) or self._scan(run, trouble)
            )
        self._narrowings[trouble.site] += is_mended
        return is_mended

    def give_up_on(self, indexes: Iterable[Rule]) -> None:
        """Limit the indexes that there was no time to try at their extremes."""
        for rule in indexes:
            if rule.values is None and not rule.is_pointer:
                self._rules.limit(rule, frozenset(range(rule.is_nonzero, SMALL + 1)))

    def tamed(self, run: Run, trouble: Trouble) -> Recipe:
        """Return a run's recipe with small values for all that the troubled address was made from."""
        return run.recipe.forcing(self._tame_values(self._untamed(run, inputs_of(trouble.taint))))

    # Places and pointers.

    def _declare_hardware_register(self, trouble: Trouble) -> bool:
        side, address = self._runner.side, trouble.address
        if trouble.kind is not Kind.STOP or address is None or not is_hardware(side.program.platform, address):
            return False
        address -= address % _HARDWARE_REGISTER_SIZE
        side.variables.added.add(address)
        return not trouble.taint.bases and self._rules.adopt(in_memory(None, address, _HARDWARE_REGISTER_SIZE))

    def _mend_pointers(self, run: Run, trouble: Trouble) -> bool:
        if trouble.kind not in (Kind.STOP, Kind.STRAY):
            return False
        rules = self._rules
        for input in trouble.taint.bases:
            rules.shape.role(input).use = rules.of(input).use
        is_jump = run.record.stop is not None and run.record.stop.kind is HaltKind.BAD_JUMP
        strayed = None if is_jump and trouble.kind is Kind.STOP else trouble.taint
        for input, use in cures(rules.shape, run.log, strayed).items():
            rule, value = rules.of(input), run.log.values[input]
            is_near = trouble.address is None or abs(trouble.address - self._fold(value)) < REACH
            if use not in (Use.POINTER, Use.CODE) or not is_near or input.size < run.log.machine.platform.pointer_size:
                continue
            if rule.use is not use and not rule.is_surely_number:
                rules.set_use(rule, use)
                return True
            if rule.may_be_null and not value:
                rules.forbid_zero(rule)
                return True
        return self._demote(run, trouble)

    def _fold(self, address: int) -> int:
        return self._runner.side.program.platform.fold(address)

    def _demote(self, run: Run, trouble: Trouble) -> bool:
        """Take for a number what was taken for a pointer, if it is added to a further address."""
        followed = [each for each in trouble.taint.bases if run.log.values[each] in ARENA]
        if not followed or trouble.address is None or self._untamed(run, inputs_of(trouble.taint)):
            return False
        rule = self._rules.of(followed[-1])
        if rule.is_declared or any(abs(trouble.address - run.log.values[each]) < 8 * REACH for each in followed):
            return False
        self._rules.set_use(rule, Use.NUMBER)
        rule.is_surely_number = True
        return True

    def _give_offset(self, run: Run, trouble: Trouble) -> bool:
        """Give an offset pointer an object, if the access really moves with it one byte for one."""
        region = self._runner.side.program.platform.region(run.log.short_pointers[trouble.taint.indexes[0]])
        assert region
        start, rule = region.start, self._rules.of(trouble.taint.indexes[0])
        taken = {each.offset & -OFFSET_TARGET_SIZE for each in self._rules.memory if each.base is None}
        offset = next((each for each in _OFFSETS if start + each not in taken | self._offsets_used), None)
        if offset is None:
            return False
        probe = self._runner.watch(run.recipe.forcing({rule: offset}))
        addresses = [each.address for each in probe.log.touches if each.origin.site == trouble.site]
        if not addresses or not 0 <= addresses[0] - start - offset < OFFSET_TARGET_SIZE:
            return False
        rule.offset_target = start + offset
        self._offsets_used.add(start + offset)
        self._rules.limit(rule, frozenset({offset}))
        return True

    # Suspects.

    def _numbers(self, inputs: Iterable[Input]) -> list[Rule]:
        rules = dict.fromkeys(map(self._rules.of, inputs))
        return [each for each in rules if not each.is_pointer and each.offset_target is None]

    def _untamed(self, run: Run, inputs: Iterable[Input]) -> list[Rule]:
        rules = self._rules
        return self._numbers(each for each in inputs if not rules.of(each).is_tame(self._value(run, each)))

    def _value(self, run: Run, input: Input) -> int:
        return run.values.get(self._rules.plain(input), 0) % (1 << 8 * self._rules.of(input).size)

    def _circles(self, run: Run, trouble: Trouble) -> list[Sequence[Input]]:
        """Return ever wider circles of suspects: the address's inputs, those of loops' conditions, and all."""
        tests = [each for each in reversed(run.log.tests) if each.step <= trouble.step]
        times = Counter((each.site, input) for each in tests for input in each.inputs)
        in_loops = [input for (_, input), count in times.items() if count > 1]
        tested = [input for each in tests[:_MOST_SUSPECTS] for input in each.inputs]
        return [inputs_of(trouble.taint), in_loops, [*tested, *reversed(run.values)]]

    def _tame_values(self, rules: Iterable[Rule]) -> dict[Rule, int]:
        return {each: 1 if each.values is None or 1 in each.values else min(each.values) for each in rules}

    def _probe(self, recipe: Recipe, trouble: Trouble, way: Sequence[int] = ()) -> tuple[bool, bool]:
        """Return whether a world is free of a trouble, and whether it runs that instruction, or all those of `way`."""
        record = self._runner.glance(recipe)
        if record.stop and record.stop.kind is HaltKind.OUT_OF_BUDGET:
            return False, True
        run = self._runner.watch(recipe, record)
        other = self._finder.first(run, is_probe=True)
        is_free = other is None or other.site != trouble.site
        if other and other.kind is Kind.LONG:
            is_free = trouble.kind is not Kind.LONG
        elif other and other.kind is Kind.FAR and trouble.kind is not Kind.FAR:
            is_free = True
        elif other and other.kind is Kind.FAR and other.site == trouble.site:
            is_free = other.address != trouble.address and not self._untamed(run, self._circles(run, other)[0])
        return is_free, set(way or (trouble.site,)).issubset(run.sites)

    # Large values.

    def _keep_small(self, run: Run, trouble: Trouble) -> bool:
        """Find the fewest large numbers without which the trouble is gone, and limit them."""
        suspects: list[Rule] = []
        for number, circle in enumerate(self._circles(run, trouble)):
            more = [each for each in self._untamed(run, circle) if each not in suspects][:_MOST_SUSPECTS]
            suspects += more
            # A value that only leads to the troubled code is innocent, unless the address is made from it.
            if more and self._is_cured_by(run, trouble, suspects, must_arrive=number > 0):
                for each in suspects[::-1]:
                    rest = [other for other in suspects if other is not each]
                    if rest and self._is_cured_by(run, trouble, rest, must_arrive=number > 0):
                        suspects = rest
                for each in suspects:
                    self._limit(run, trouble, each, is_alone=len(suspects) == 1)
                return True
        return False

    def _is_cured_by(self, run: Run, trouble: Trouble, suspects: Sequence[Rule], must_arrive: bool) -> bool:
        choices = [self._tame_values(suspects)]
        if must_arrive and len(suspects) > 1:  # A loop may run from one of them to another.
            choices += [{each: n + 1 for n, each in enumerate(order)} for order in (suspects, suspects[::-1])]
        for values in choices:
            is_free, arrives = self._probe(run.recipe.forcing(values), trouble)
            if arrives or not must_arrive:
                return is_free
        return False

    def _limit(self, run: Run, trouble: Trouble, rule: Rule, is_alone: bool) -> None:
        if rule.values is None:
            most = self._end_of_table(run, trouble, rule) if is_alone else SMALL
            self._rules.limit(rule, frozenset(range(rule.is_nonzero, most + 1)))
            return
        own = (self._value(run, each) for each in run.values if self._rules.of(each) is rule)
        least_bad = min(value for value in own if value > SMALL)
        self._rules.limit(rule, frozenset(each for each in rule.values if each < least_bad) or frozenset({0}))

    def _end_of_table(self, run: Run, trouble: Trouble, rule: Rule) -> int:
        """Return the largest index into a table whose size is known. Any other index stays small."""
        anchor = trouble.taint.anchor
        table = None if anchor is None else self._runner.side.function.pair.place(anchor)
        if table is None or table.kind == "function" or rule.use is Use.FLOAT:
            return SMALL
        good, bad = SMALL - 1, _LONGEST_TABLE
        while bad - good > 1:
            middle = SMALL + 1 if good < SMALL else (good + bad) // 2
            probe = self._runner.watch(run.recipe.forcing({rule: middle}))
            addresses = [each.address for each in probe.log.touches if each.origin.site == trouble.site]
            if addresses and all(each in table.span for each in addresses) and not probe.record.stop:
                good = middle
            elif good < SMALL:
                return SMALL
            else:
                bad = middle
        return good

    def _mend_tamed(self, run: Run, trouble: Trouble) -> bool:
        """If the trouble stays with small indexes, its cause is plainer there."""
        if not self._untamed(run, inputs_of(trouble.taint)) or run.recipe.forced:
            return False
        tamed = self._runner.watch(self.tamed(run, trouble))
        other = self._finder.first(tamed, is_probe=True)
        return other is not None and other.site == trouble.site and self.mend(tamed, other)

    # Small values.

    def _keep_tiny(self, run: Run, trouble: Trouble) -> bool:
        """Limit the counts of nested loops further, if a run takes long even while they are small."""
        in_loops = self._circles(run, trouble)[1]
        counts = []
        for rule in self._numbers(each for each in in_loops if self._value(run, each) > _TINY)[:_MOST_SCANNED]:
            if min(rule.values or {0}) > _TINY:
                continue
            few, more = (self._runner.glance(run.recipe.forcing({rule: each})) for each in (_TINY // 2, _TINY))
            if not (few.stop or more.stop) and few.spent < more.spent < run.record.spent:
                counts.append(rule)
        for rule in counts:
            self._rules.limit(rule, frozenset(each for each in rule.values or range(_TINY + 1) if each <= _TINY))
            rule.refused.clear()
        return bool(counts)

    def _shorten(self, run: Run, trouble: Trouble) -> bool:
        if trouble.kind is Kind.ENDLESS or inputs_of(trouble.taint):
            return False

        def is_good(recipe: Recipe) -> bool:
            other = self._finder.first(self._runner.watch(recipe), is_probe=True)
            return other is None or other.kind in (Kind.FAR, Kind.LONG)

        return self._walks.shorten(run, is_good)

    def _scan(self, run: Run, trouble: Trouble) -> bool:
        """Find a number for which even some small values are bad, and keep the others."""
        for rule, must_arrive in self._to_scan(run, trouble):
            # A number that the address is not made from is innocent if other values only avoid some code.
            way = () if rule in self._numbers(inputs_of(trouble.taint)) else run.sites[: trouble.step + 1]
            samples = (self._probe(run.recipe.forcing({rule: each}), trouble, way) for each in self._samples(rule))
            if any(is_free and (arrives or not must_arrive) for is_free, arrives in samples):
                return self._keep_good_values(run, trouble, rule)
        return False

    def _to_scan(self, run: Run, trouble: Trouble) -> list[tuple[Rule, bool]]:
        """List the suspects, each with whether the routine must still come to the troubled place without it."""
        address, in_loops, others = self._circles(run, trouble)
        suspects = dict.fromkeys(self._numbers(address), True)
        for rule in self._numbers(in_loops):
            suspects.setdefault(rule, trouble.kind is not Kind.ENDLESS)
        if run.record.impossible == TRAPS and run.log.tests:
            suspects = dict.fromkeys(self._numbers(run.log.tests[-1].inputs), False) | suspects
        for rule in self._numbers(others) if trouble.is_fatal or not suspects else ():
            suspects.setdefault(rule, True)
        return list(suspects.items())[:_MOST_SCANNED]

    def _samples(self, rule: Rule) -> list[int]:
        if rule.values is None:
            return [*_SAMPLES, *self._value_in_file(rule)]
        return [each for each in dict.fromkeys((*_SAMPLES, min(rule.values))) if each in rule.values]

    def _value_in_file(self, rule: Rule) -> list[int]:
        """The file or the save state may have the one value that works."""
        program, input = self._runner.side.program, rule.first
        data = program.image.read(input.offset, input.size) if input.base is None and not input.name else None
        return [] if data is None else [int.from_bytes(data, program.platform.byte_order)]

    def _good_values(self, run: Run, trouble: Trouble, rule: Rule) -> Iterator[int]:
        gap = None
        for value in sorted(rule.values or range(rule.is_nonzero, SMALL + 1)):
            if self._probe(run.recipe.forcing({rule: value}), trouble)[0]:
                gap = 0
                yield value
            elif gap is not None:
                gap += 1
                if gap == _LONGEST_GAP:
                    return

    def _keep_good_values(self, run: Run, trouble: Trouble, rule: Rule) -> bool:
        good = list(self._good_values(run, trouble, rule)) or self._value_in_file(rule)
        large = (run.recipe.forcing({rule: each}) for each in _LARGE_VALUES)
        lacks_only_zero = rule.values is None and good == list(range(1, SMALL + 1)) and not rule.is_nonzero
        if lacks_only_zero and all(self._probe(each, trouble)[0] for each in large):
            self._rules.forbid_zero(rule)
            return True
        # Beyond the first bad index lie other objects, which only happen to do no harm.
        values = frozenset(next((row for row in rows_of(good) if len(row) > 1), good))
        if not values or values == rule.values:
            return False
        self._rules.limit(rule, values)
        return True
