"""Runs the worlds of recipes, and counts the work that this takes."""

from __future__ import annotations

from ..sweep.record import Record
from ..sweep.study import LONGEST_WATCHED, Study
from ..sweep.territory import USUAL_LEFTOVERS
from .rules import Rules
from .runs import Logger, Run
from .side import CaseSide
from .worlds import CaseWorld, Recipe

_LEAST_BUDGET = 50_000
_STEPS_FOR_A_RUN = 12
_STEPS_FOR_A_MOMENT = 3
_INSTRUCTIONS_FOR_A_STEP = 60
_INPUTS_FOR_A_STEP = 3
_ACCESSES_FOR_A_STEP = 8


class Runner:
    """Starts with the sweep's study of the routine, whose findings become the first rules."""

    def __init__(self, side: CaseSide) -> None:
        self.side = side
        self.study = Study((side,))
        self.study.run()
        self.study.shape.is_final = False  # Further pointers to functions still need stubs of their own.
        self.rules = Rules(self.study.shape)
        side.set_budget(max(side.machine.setup.budget, _LEAST_BUDGET))
        self.patience = LONGEST_WATCHED
        """How many instructions of a run are watched."""
        self.effort = 0
        """The work so far, counted in watched instructions, so that it is the same on every computer."""

    def glance(self, recipe: Recipe) -> Record:
        """Run a world without watching it, which is far quicker."""
        record = self.side.run(CaseWorld(self.side.function.platform, self.rules, recipe))
        self.effort += _STEPS_FOR_A_RUN + record.spent // _INSTRUCTIONS_FOR_A_STEP
        self.effort += _STEPS_FOR_A_MOMENT * len(record.moments) + len(record.world.given) // _INPUTS_FOR_A_STEP
        return record

    def watch(self, recipe: Recipe, record: Record | None = None) -> Run:
        """Run a world under watch. `record` is what a glance at it has just given, if there was one."""
        record = record or self.glance(recipe)
        log = Logger(self.side, self.rules, record.world, self.patience)
        log.record = self.side.run(record.world, USUAL_LEFTOVERS, log)
        steps = len(log.watched.steps)
        self.effort += _STEPS_FOR_A_RUN + steps + (log.record.spent - steps) // _ACCESSES_FOR_A_STEP
        self.study.homed_sites[0].update(log.homed_sites)
        values = {self.rules.plain(input): value for input, value in (log.record.inputs | log.values).items()}
        return Run(recipe, record, log, steps < self.patience, values, self.side.clobbered)
