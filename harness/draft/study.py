"""Studies a routine: its arguments, its result, its callees and its generators."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from ..declare.program import Program
from ..platforms.convention import Aggregate, Convention, Slot
from ..platforms.instruction import Instruction
from ..sides.observation import Stop
from ..signatures.program import ProgramFunctions
from ..sweep.inputs import Input, Source
from ..sweep.study import LONGEST_WATCHED
from . import arguments, generators
from .code import CodeReader
from .function import LoneFunction
from .known import Knowledge
from .model import Origin, Shape, Variable
from .modelling import Modeller
from .results import FoundResult, ResultFinder
from .sharing import shapes_reached
from .side import CaseSide
from .skipping import CallPlanner
from .survey import Survey
from .trails import Trail, trail_of
from .worlds import Recipe

_USUAL_EFFORT = 150_000
_EFFORT_FOR_A_GENERATOR = 4000
_LANE = 4
_MOST_RUNS_FOR_RESULT = 40
_LARGE_FILLS = (0x4040_1234_5678_9ABC, 0x7FFF_FFFF_7FFF_FFFF, 0x8000_0000_8000_0000, -1)
"""The first is an ordinary number even if it is read as a double."""
_RUNS_FOR_LARGE_FILLS = 3


class Study:
    """All that a survey shows of one routine. Making one takes up to some seconds. Close it when it has served."""

    def __init__(
        self, program: Program, entry: int, known: Knowledge | None = None, effort: int = _USUAL_EFFORT
    ) -> None:
        self.program = program
        self.entry = entry
        self.code = CodeReader(program)
        functions = ProgramFunctions(program, self.code.instruction)
        if known:
            functions.declared = known.signature
        self.planner = CallPlanner(functions, entry, self.code.behind_stub, known)
        self.generators: dict[int, GeneratorSignature] = {}
        """The callees that seem to be random number generators. The plain ones run, and every other is skipped."""
        self._find_generators(known)

        self._side = side = self._make_side(known)
        self.survey = Survey(side, effort)
        self._set_sizes_of_arguments()
        self.survey.run()
        self._modeller = Modeller(self.survey)
        self.model = self._modeller.model
        self.callees = sorted(
            {*self.planner.sites, *self.planner.helpers} - self.planner.met_in_runs
            | {each.entry for each in self.model.skipped if not each.is_behind_pointer}
        )
        self.generator_signs = generators.signs(self.survey.runs, self._modeller)
        self.clobbered = self.planner.never_saved().union(*(run.clobbered for run in self.survey.runs))
        """The registers that it changes against the calling convention."""
        self.stops: list[Stop] = [run.record.stop for run in self.survey.stopped.values() if run.record.stop]
        """How runs have stopped that no input is to blame for."""

        self._trails = [trail_of(side, run) for run in self.survey.runs[:_MOST_RUNS_FOR_RESULT]]
        self._arguments = arguments.ArgumentFinder(self.survey.runner, self.model, self.survey.runs)
        self.result, self.doubts_of_result = self._find_result()
        self.arguments = self._arguments.in_order(self.result.hidden_pointer if self.result else None)
        """The routine's arguments in C."""
        for shape in (self.model.globals, *shapes_reached(self.roots)):
            self._split_vectors(shape)

    def close(self) -> None:
        """Give back the machines."""
        self._side.close()
        self.code.close()

    @property
    def roots(self) -> list[Variable]:
        """The inputs that no pointer leads to: the arguments, the globals, and what skipped callees give."""
        answers = [each for callee in self.model.skipped for each in callee.inputs]
        return [*self.arguments.values(), *self.model.globals.variables.values(), *answers]

    def is_struct_of_two_words(self, slot: Slot) -> bool:
        """Return whether an argument seems to be a struct of two words, rather than one number of 64 bits."""
        scalar = self.result.scalar if self.result else None
        if self.planner.signature.source != "code" or (
            scalar and scalar.size == 8 and scalar.is_free and not scalar.is_float
        ):
            return False  # Arithmetic on 64 bits shifts high words out too.
        return any(arguments.is_taken_apart(slot, self.arguments[slot], each.instructions) for each in self._trails)

    # Before the survey.

    def _find_generators(self, known: Knowledge | None) -> None:
        for pointer in self.planner.sites:
            is_drawn = known is not None and known.is_drawn(pointer)
            is_likely = is_drawn or self.planner.may_be_generator(pointer)
            if is_likely and (generator := study_generator(self.program, pointer, is_drawn)):
                self.generators[pointer] = generator

    def _make_side(self, known: Knowledge | None) -> CaseSide:
        planner = self.planner
        self._offered = arguments.offered(planner.signature, planner.convention, planner.is_whole)
        side = CaseSide(LoneFunction(planner, self._offered, known))
        for pointer in planner.sites:
            generator = self.generators.get(pointer)
            if not (generator and generator.is_plain) and (callee := planner.skipped(pointer)):
                side.skip(callee)
        return side

    def _set_sizes_of_arguments(self) -> None:
        for operand, value in zip(self._side.function.interface.arguments, self._offered.parameters, strict=False):
            if value.type is None and not isinstance(value.kind, Aggregate):
                rule = self.survey.rules.of(Input(Source.ARGUMENT, operand.size, operand.name))
                rule.size = min(operand.size, arguments.size_of(value))

    # After the survey.

    def _split_vectors(self, shape: Shape) -> None:
        """Turn the pieces in which a machine moves a vector of floats into an array of its lanes."""
        for place, variable in list(shape.variables.items()):
            site = next((each for each in sorted(variable.sites) if self.code.moves_vector(each)), None)
            if site is None or variable.size <= _LANE or not variable.is_free:
                continue
            del shape.variables[place]
            for origin in [each for each in shape.offsets_by_origin if each.site == site and each.size > _LANE]:
                del shape.offsets_by_origin[origin]
            for offset in range(variable.offset, variable.end, _LANE):
                shape.variables.setdefault((offset, _LANE), replace(variable, offset=offset, size=_LANE, is_float=True))
                shape.offsets_by_origin[Origin(site, 0, _LANE)].add(offset)

    def _find_result(self) -> tuple[FoundResult | None, list[str]]:
        """Find the result and the doubts about it, and settle the arguments. Each depends on the other."""
        executed = {site for run in self.survey.runs for site in run.sites}
        unreached = [each for each in self.planner.instructions() if each.pointer not in executed]
        result = self._finder(unreached).result()
        self._arguments.settle(result.widths(self.planner.convention.word) if result else {})
        finder = self._finder(unreached)
        result = finder.result()
        return result, list(finder.doubts(result))

    def _finder(self, unreached: list[Instruction]) -> ResultFinder:
        return ResultFinder(
            self.planner, self._modeller, self._arguments, self._trails, self._large_trails(), unreached
        )

    def _large_trails(self) -> list[Trail]:
        """Make some runs again with large values, which show how wide the result can be."""
        runner = self.survey.runner
        recipes = [Recipe(is_tame=False, fill=fill) for fill in _LARGE_FILLS]
        recipes += [
            replace(each.run.recipe, is_tame=False, fill=_LARGE_FILLS[0])
            for each in self._trails
            if each.run.recipe.by_input
        ]
        glances = [(each, runner.glance(each)) for each in recipes[: len(_LARGE_FILLS) + _RUNS_FOR_LARGE_FILLS]]
        short = [(recipe, record) for recipe, record in glances if not record.stop and record.spent < LONGEST_WATCHED]
        return [trail_of(self._side, runner.watch(*each)) for each in short]


class GeneratorSignature(NamedTuple):
    """How a random number generator is called."""

    evidence: str
    """Why it seems to be one, in words that can follow "since"."""
    argument_count: int
    is_plain: bool
    """Whether it surely takes and returns only words, so that a draft can hook it."""
    convention: Convention


def study_generator(program: Program, entry: int, is_drawn: bool) -> GeneratorSignature | None:
    """Study a callee by itself. Return None if it shows no sign of being a generator, and no case has it as one."""
    with closing(Study(program, entry, effort=_EFFORT_FOR_A_GENERATOR)) as study:
        if not (study.generator_signs or is_drawn):
            return None
        evidence = study.generator_signs[0].evidence if study.generator_signs else "another case draws from it"
        values = [*study.arguments.values(), study.result.scalar if study.result else None]
        are_words = all(each and each.size == 4 and each.is_number and not each.is_float for each in values)
        is_plain = are_words and not (study.stops or study.model.skipped)
        return GeneratorSignature(evidence, len(study.arguments), is_plain, study.planner.convention)
