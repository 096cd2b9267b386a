"""A routine's signature, callees and generators, from trial runs and its disassembly."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from ..declare.game import Program
from ..machine.base import RETURN
from ..numbers import s32, u64
from ..support.junk import ONES
from . import generators
from .code import Code
from .explore import Explorer
from .model import Slot
from .trials import Bench, Inputs, Trial

_MOST_REVIEWED = 40


@dataclass(frozen=True)
class Result:
    slot: Slot
    signed: bool = False
    inside: Slot | None = None
    """The argument that it points into the middle of."""
    echoes: Slot | None = None
    """The argument that it always was: perhaps there is no result, and the register was only left alone."""
    may_be_long: bool = False


class Study:
    def __init__(self, program: Program, entry: int, rounds: int = 500) -> None:
        self.program, self.entry = program, entry
        self.bench = bench = Bench(program, entry)
        self.model, self.code, self.explorer = bench.model, Code(bench), Explorer(bench)
        self.explorer.explore(rounds // 5)
        list(generators.by_state(self.explorer, map(bench.run, self._samples())))  # a state is no index
        self.explorer.explore(rounds)
        self.explorer.acquit()
        self.explorer.fit_table_indexes()

        self.executed: set[int] = set()
        self._factors: set[tuple[int, int]] = set()
        self._float_last = 0
        self._sets_high_word = len(bench.convention.results) > 1
        self._multiplies = cache(lambda site: any(word in self.code.text(site)[0] for word in ("mul", "mla", "madd")))
        trials = [self._review(inputs) for inputs in self._samples()]
        self.returned = [trial for trial in trials if not trial.halt]
        self.generators = [*generators.by_state(self.explorer, trials), *generators.by_constant(trials, self._factors)]
        self.callees = self.code.callees(entry, sorted(self.executed))
        self.clobbered = {name for trial in self.returned for name in trial.clobbered}
        self._narrow_arguments()
        self.result = self._result()
        again = (bench.run(inputs).halt for inputs in self.explorer.halts.values())
        self.halts = [halt for halt in again if halt]

    def _samples(self) -> list[Inputs]:
        return [*self.explorer.corpus[:_MOST_REVIEWED], *map(Inputs, range(12))]

    def _review(self, inputs: Inputs) -> Trial:
        """A run that is watched step by step."""
        machine, convention = self.bench.machine, self.bench.convention
        names = [name for name in (convention.results[0], convention.float_result) if name]
        held: dict[str, int] = {}
        steps: list[int] = []
        last_changed = ""

        def step() -> None:
            if machine.site not in self.executed and self._multiplies(machine.site):
                self._factors.update((machine.site, machine.get(name)) for name in machine.REGISTERS)
            self.executed.add(machine.site)
            steps.append(machine.site)
            note_results()

        def note_results() -> None:
            nonlocal last_changed
            for name in names:
                if held.setdefault(name, value := machine.get(name)) != value:
                    held[name], last_changed = value, name

        trial = self.bench.run(inputs, step=step)
        note_results()
        if last_changed:
            self._float_last += 1 if last_changed == convention.float_result else -1
        if self._sets_high_word and not trial.halt:
            self._sets_high_word = self.code.ends_by_setting(convention.results[1], steps)
        return trial

    def _narrow_arguments(self) -> None:
        """In a register of 64 bits, an argument has 32 if the others never matter."""
        for slot in self.model.arguments:
            if slot.read and slot.size == 8 and not slot.target:
                pairs = (
                    [self.bench.run(trial.inputs.with_value((slot,), top << 32 | 5)) for top in (0, 0x40470000)]
                    for trial in self.returned[:8]
                )
                if all(self.explorer.effects(one, slot) == self.explorer.effects(other, slot) for one, other in pairs):
                    slot.size = 4

    def _result(self) -> Result | None:
        """When in doubt there is one: a result that is left out is never compared."""
        bench, trials = self.bench, self.returned
        varied = [*trials, *(self.explorer.at_large(trial.inputs) for trial in trials if bench.convention.word == 8)]
        if self._float_last > 0:
            wide = any(trial.float_result >> 32 for trial in varied)
            return Result(Slot(0, 8 if wide else 4, floating=True))
        first, has_effects = self.model.integers[0], any(access.store for t in trials for access in t.accesses)
        if not trials or any(t.result & ~1 == RETURN or t.result in bench.stack for t in trials if not t.inputs.wild):
            return None
        if bench.shares_register and all(trial.result == trial.values[first,] for trial in trials):
            if has_effects and not first.read:
                return None
            if has_effects:
                return Result(first, self.code.is_signed(first), echoes=first)
            first.read = True
        if not bench.shares_register:
            again = (bench.run(trial.inputs, ONES) for trial in trials)
            if any(
                other.result & 0xFFFF_FFFF == 0xFFFF_FFFF and not t.result
                for t, other in zip(trials, again, strict=True)
            ):
                return None
        pointing = [(bench.object_at(trial, trial.result), trial.result) for trial in trials if trial.result]
        owners = [owner for owner, _ in pointing if owner]
        if owners and len(owners) == len(pointing):
            inside = any(owner and owner.address != address for owner, address in pointing)
            if not inside or (
                len({owner.route for owner in owners}) == 1 and owners[0].route[-1] in self.model.integers
            ):
                slot = Slot(0, bench.word, target=owners[0].shape)
                return Result(slot, inside=owners[0].route[0] if inside else None)
        size = 8 if any(trial.result >> 32 for trial in varied) else 4
        draws = any(self.program.routine(each.site) == self.program.routine(self.entry) for each in self.generators)
        narrow_pointers = bench.word < bench.convention.word  # the PS2, whose registers hold a word sign-extended
        spills = narrow_pointers and any(trial.long_result != u64(s32(trial.result)) for trial in varied)
        return Result(Slot(0, size), signed=not draws, may_be_long=spills or self._sets_high_word)

    @property
    def arguments(self) -> list[Slot]:
        """Up to the last of each kind that matters."""
        kinds = self.model.integers, self.model.floats
        return [slot for slots in kinds for n, slot in enumerate(slots) if any(later.read for later in slots[n:])]
