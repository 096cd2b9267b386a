"""Studies a routine: its arguments, its result, its callees and its generators."""

from __future__ import annotations

import random
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from ..declare.program import Program
from ..platforms.instruction import Instruction
from ..signatures.program import ProgramFunctions
from ..support.errors import Halt
from . import arguments, bounds, generators
from .code import CodeReader
from .explore import Explorer
from .handed import note_targets
from .known import Knowledge
from .model import SMALL, Origin, Shape, SkippedCallee, Variable
from .results import FoundResult, ResultFinder, WatchedRun
from .sharing import shapes_reached
from .skipping import CallPlanner
from .trials import TrialInputs, TrialRun, TrialRunner

_LANE = 4
_ROUNDS = 500
_QUICK_ROUNDS = 40
_MOST_WATCHED = 40
_FRESH_INPUTS = 12
_TRIALS_FOR_ARGUMENTS = 8
_ORDINARY_DOUBLE = 0x4040 << 48
"""The upper bits of a large value, which make it an ordinary number even if it is read as a double."""
_EXTREMES = (0x7FFF_FFFF_7FFF_FFFF, 0x8000_0000_8000_0000, -1)
_TRIALS_FOR_EXTREMES = 4
_MOST_TELLING_VALUES = 32


class Study:
    """All that trial runs show of one routine. Making one takes up to some seconds. Close it when it has served."""

    def __init__(self, program: Program, entry: int, known: Knowledge | None = None, rounds: int = _ROUNDS) -> None:
        self.program = program
        self.entry = entry
        self.runner = TrialRunner(program, entry)
        self.model = self.runner.model
        self.code = CodeReader(self.runner)
        functions = ProgramFunctions(program, self.code.instruction)
        if known:
            functions.declared = known.signature
        self.planner = CallPlanner(functions, entry, self.code.behind_stub)
        self.callees = sorted([*self.planner.sites, *self.planner.helpers])
        self.generators: dict[int, GeneratorSignature] = {}
        """The callees that seem to be random number generators. The plain ones run, and every other is skipped."""
        self._skip_callees()
        self.explorer = Explorer(self.runner, self.planner)
        self._random = random.Random(0)
        self._explore(rounds)

        self.executed: set[int] = set()
        """The instructions that the watched trials ran, in the routine and in its callees."""
        self._factors: set[tuple[int, int]] = set()
        watched = [self._watch(inputs) for inputs in self._sample_inputs()]
        self.runs = [run for run in watched if not run.trial.halt]
        """The watched trials that returned."""
        trials = [run.trial for run in watched]
        for trial in trials:
            note_targets(self.runner, trial)
        self.generator_signs = generators.mark_states(self.explorer.finder, trials)
        self.generator_signs += generators.signs_in_constants(trials, self._factors)

        self.clobbered = {register for run in self.runs for register in run.trial.clobbered}
        """The registers that it changes against the calling convention."""
        self.clobbered |= self._never_saved()
        unreached = [each for each in self._own_instructions() if each.pointer not in self.executed]
        self.result, self.doubts_of_result = self._find_signature(unreached)
        self.halts = self._uncured_halts()
        for shape in (self.model.globals, *shapes_reached(self.roots)):
            self._split_vectors(shape)

    def close(self) -> None:
        """Give back the machine."""
        self.runner.close()

    @property
    def arguments(self) -> list[Variable]:
        """The routine's arguments in C: those of each kind, up to the last that matters."""
        hidden_pointer = self.result.hidden_pointer if self.result else None
        found = []
        for candidates in (self.model.integers, self.model.floats):
            count = max((index + 1 for index, each in enumerate(candidates) if each.read), default=0)
            found += [each for each in candidates[:count] if each is not hidden_pointer]
        return found

    def is_struct_of_two_words(self, argument: Variable) -> bool:
        """Return whether an argument seems to be a struct of two words, rather than one number of 64 bits."""
        scalar = self.result.scalar if self.result else None
        if scalar and scalar.size == 8 and not (scalar.pointee or scalar.in_float_register):
            return False  # arithmetic on 64 bits shifts high words out too
        return any(arguments.is_taken_apart(self.runner, argument, run.trail) for run in self.runs)

    def _skip_callees(self) -> None:
        for pointer in self.planner.sites:
            generator = study_generator(self.program, pointer) if self.planner.may_be_generator(pointer) else None
            if generator:
                self.generators[pointer] = generator
            if not (generator and generator.is_plain) and (callee := self.planner.skipped(pointer)):
                self.runner.skip(callee)

    def _own_instructions(self) -> list[Instruction]:
        summary = self.planner.summary
        instructions = [self.code.instruction(each) for each in sorted(summary.instructions)] if summary else []
        return instructions + [self.code.instruction(each.delay_slot) for each in instructions if each.delay_slot]

    def _never_saved(self) -> set[str]:
        """Return the preserved registers that its code sets without saving them, on any way through it."""
        unsaved = set(self.runner.convention.preserved)
        written: set[str] = set()
        for instruction in self._own_instructions():
            if instruction.copies or (instruction.access and instruction.access.is_store):
                unsaved -= instruction.reads - written
            written |= instruction.writes
        stored = {each for one in self._own_instructions() if "sp" in one.reads and one.access for each in one.reads}
        return unsaved & written - stored

    @property
    def roots(self) -> list[Variable]:
        """The inputs that no pointer leads to: the arguments, the globals, and what skipped callees give."""
        answers = [each for callee in self.model.skipped for each in callee.inputs]
        return [*self.arguments, *self.model.globals.variables.values(), *answers]

    def _explore(self, rounds: int) -> None:
        runner, explorer = self.runner, self.explorer
        explorer.explore(rounds // 5)
        # Do these early: a generator's state must not be taken for an index, and a wide argument needs wide values.
        trials = [runner.run(inputs) for inputs in self._sample_inputs()]
        generators.mark_states(explorer.finder, trials)
        returned = [trial for trial in trials if not trial.halt][:_TRIALS_FOR_ARGUMENTS]
        arguments.widen_arguments(runner, returned, {runner.integer_results[0]: 4})
        explorer.explore(rounds)
        bounds.free_the_innocent(explorer)
        bounds.fit_indexes_to_tables(explorer)
        self._forget_false_loops()

    def _forget_false_loops(self) -> None:
        """An instruction that moves several registers goes to several offsets, and yet that shows no array."""
        roots = [*self.model.arguments, *self.model.globals.variables.values()]
        roots += [each for callee in self.model.skipped for each in callee.inputs]
        for shape in (self.model.globals, *shapes_reached(roots)):
            for origin, offsets in list(shape.offsets_by_origin.items()):
                if len(offsets) <= self.code.registers_moved(origin.site):
                    del shape.offsets_by_origin[origin]

    def _split_vectors(self, shape: Shape) -> None:
        """Turn the halves in which a machine moves a vector of floats into an array of its lanes."""
        for place, variable in list(shape.variables.items()):
            site = next((each for each in sorted(variable.sites) if self.code.moves_vector(each)), None)
            if site is None or variable.size <= _LANE or not variable.is_number:
                continue
            del shape.variables[place]
            for offset in range(variable.offset, variable.end, _LANE):
                shape.variables.setdefault((offset, _LANE), replace(variable, offset=offset, size=_LANE))
                shape.offsets_by_origin[Origin(site, 0, _LANE)].add(offset)

    def _sample_inputs(self) -> list[TrialInputs]:
        return [*self.explorer.corpus[:_MOST_WATCHED], *map(TrialInputs, range(_FRESH_INPUTS))]

    def _watch(self, inputs: TrialInputs) -> WatchedRun:
        """Make a trial, noting each instruction, and the values that go into each multiplication."""
        machine = self.runner.machine
        trail: list[Instruction] = []

        def on_skip(callee: SkippedCallee) -> None:
            slot = self.runner.convention.result(callee.result_kind)
            writes = frozenset(each for each in slot if isinstance(each, str)) if isinstance(slot, tuple) else ()
            trail.append(Instruction(callee.entry, 0, str, None, writes=frozenset(writes)))

        def step() -> None:
            if self.runner.platform.code_address(machine.site) in machine.hooks:
                return
            instruction = self.code.instruction(machine.site)
            trail.append(instruction)
            if instruction.operation == "multiply" and machine.site not in self.executed:
                self._factors.update((machine.site, machine.get(register)) for register in instruction.reads)
            self.executed.add(machine.site)

        return WatchedRun(self.runner.run(inputs, step, on_skip), trail)

    def _find_signature(self, unreached: list[Instruction]) -> tuple[FoundResult | None, list[str]]:
        """Find the result and the doubts about it, and settle the arguments. Each depends on the other."""
        runner = self.runner
        trials = [run.trial for run in self.runs]
        arguments.narrow_arguments(runner, trials)
        result = ResultFinder(runner, self.runs, self._large_trials(), unreached).result()
        if result:
            widths = result.widths(runner.convention.word)
            arguments.find_arguments_of_result(runner, trials[:_TRIALS_FOR_ARGUMENTS], widths)
            arguments.narrow_arguments(runner, trials, widths)
            arguments.widen_arguments(runner, trials[:_TRIALS_FOR_ARGUMENTS], widths)
        finder = ResultFinder(runner, self.runs, self._large_trials(), unreached)
        result = finder.result()
        return result, list(finder.doubts(result))

    def _large_trials(self) -> list[TrialRun]:
        """Run the watched trials again, with large values, and with those that the routine compares its inputs with."""
        trials = []
        for index, run in enumerate(self.runs):
            inputs = run.trial.inputs
            routes = self.explorer.finder.inputs_used(run.trial)
            routes = [route for route in routes if route[-1].is_number and not route[-1].bounded]
            choices = [{route: _ORDINARY_DOUBLE | self._random.getrandbits(48) for route in routes}]
            if index < _TRIALS_FOR_EXTREMES:
                choices += [dict.fromkeys(routes, extreme) for extreme in _EXTREMES]
                # Code without branches may give a wide result for just one value.
                telling = [{route: value} for route in routes for value in route[-1].compared_with if value > SMALL]
                choices += telling[:_MOST_TELLING_VALUES]
            trials += [self.runner.run(replace(inputs, overrides={**large, **inputs.overrides})) for large in choices]
        return [trial for trial in trials if not trial.halt]

    def _uncured_halts(self) -> list[Halt]:
        """Return the halts that still happen with the finished model."""
        halts = [self.runner.run(inputs).halt for inputs in self.explorer.healer.uncured.values()]
        return [halt for halt in halts if halt]


class GeneratorSignature(NamedTuple):
    """How a random number generator is called."""

    evidence: str
    """Why it seems to be one, in words that can follow "since"."""
    argument_count: int
    is_plain: bool
    """Whether it surely takes and returns only words, so that a draft can hook it."""


def study_generator(program: Program, entry: int) -> GeneratorSignature | None:
    """Study a callee briefly by itself. Return None if it shows no sign of being a generator."""
    with closing(Study(program, entry, rounds=_QUICK_ROUNDS)) as study:
        if not study.generator_signs:
            return None
        values = [*study.arguments, study.result.scalar if study.result else None]
        are_words = all(each and each.size == 4 and not (each.pointee or each.in_float_register) for each in values)
        return GeneratorSignature(
            study.generator_signs[0].evidence, len(study.arguments), are_words and not study.halts
        )
