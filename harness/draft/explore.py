"""Learns a model of a routine from trial runs.

Numbers start small, so that a pointer which is not yet known faults at once. Each suspect is then tried as a pointer.
Large values are tried a few at a time, and those that lead the routine astray are kept small from then on.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from dataclasses import replace

from ..numbers import u32
from .arguments import find_arguments
from .cures import Healer
from .handed import learn_from_calls
from .model import SMALL, TEXT_SIZE, Route, Shape, Variable
from .skipping import CallPlanner
from .touches import Touch, TouchFinder
from .trials import PLAIN_SEEDS, TracedAccess, TrialInputs, TrialRun, TrialRunner

MOST_EFFORT = 6_000_000
"""Exploring ends when `TrialRunner.effort` passes this."""

_MOST_CURES = 24
"""How often one set of inputs is run again after the model has changed."""
_MOST_VARIABLES = 4096
_MOST_COMPARED_VALUES = 64
_MOST_HOLDERS = 4
_SHORT_TRIAL_ACCESSES = 200
_CYCLE = 40
"""Of each this many rounds, the first quarter have fresh small inputs, and the others change earlier inputs."""


class Explorer:
    """Runs trials, and adds what they show to the runner's model. The same routine always gives the same model."""

    def __init__(self, runner: TrialRunner, planner: CallPlanner) -> None:
        self.runner = runner
        self.finder = TouchFinder(runner)
        self.healer = Healer(runner, self.finder, planner)
        self.corpus: list[TrialInputs] = []
        """The inputs that reached a branch direction for the first time."""
        self.constants_read: dict[int, TracedAccess] = {}
        """A read of each address among the file's constants, leaving out those within the routine's own code."""
        self.goes_before_an_object = False
        """Whether the routine accesses bytes before what a pointer points at, which the model cannot hold."""
        self._random = random.Random(0)
        self._edges = 0
        arguments = runner.model.integers + runner.model.floats
        self._candidates = [each for each in arguments if planner.may_read(runner.slot_of(each))]

    def explore(self, rounds: int) -> None:
        """Try this many sets of inputs, or fewer if the routine is slow."""
        for number in range(rounds):
            if self.runner.effort > MOST_EFFORT:
                return
            self._try(self._inputs_of_round(number))

    # Choosing inputs.

    def _inputs_of_round(self, number: int) -> TrialInputs:
        if number < 3 * PLAIN_SEEDS or number % _CYCLE < PLAIN_SEEDS:
            return TrialInputs(number % PLAIN_SEEDS)
        if number < _CYCLE // 2 or number % _CYCLE < _CYCLE // 4:
            return TrialInputs(number)
        return self._changed(self._random.choice(self.corpus), number)

    def _changed(self, inputs: TrialInputs, new_seed: int) -> TrialInputs:
        """Return inputs in which a few variables have large or telling values. Sometimes only the seed is new."""
        chooser = self._random
        routes = [route for route in self.finder.inputs_used(self.runner.run(inputs)) if route[-1].read]
        if not routes or chooser.random() < 0.15:
            return replace(inputs, seed=new_seed)
        for route in chooser.sample(routes, min(len(routes), chooser.choice((1, 1, 2, 4)))):
            variable = route[-1]
            if variable.compared_with and chooser.random() < 0.6:
                value = chooser.choice(variable.compared_with) + chooser.choice((0, 0, 1, -1))
            else:
                value = chooser.choice((-1, chooser.getrandbits(64), chooser.getrandbits(64), chooser.getrandbits(8)))
            # A loop often goes on only while a callee keeps giving one answer.
            alike = self.runner.all_turns(route)
            if len(alike) > 1 and chooser.random() < 0.5:
                alike = [route]
            for each in alike if not variable.bounded else ():
                inputs = inputs.with_value(each, value)
        return inputs

    # One round.

    def _try(self, inputs: TrialInputs) -> None:
        """Run some inputs until the model has nothing more to learn from them."""
        for _ in range(_MOST_CURES):
            trial = self.runner.run(inputs)
            faults = self.finder.faults(trial)
            strays = bool(inputs.overrides) and self.finder.strays(trial)
            if self._learn(trial, is_sound=not (faults or strays)):
                continue
            if not (faults or strays):
                break
            cured = self._cure(trial, faults)
            if cured is None and inputs.overrides:
                return  # these values are no world that the game could have
            if cured is None:
                break
            inputs = cured
        self._conclude(trial)

    def _cure(self, trial: TrialRun, faults: bool) -> TrialInputs | None:
        """Change the model for a trial that went astray. Return the inputs to run next, or None if nothing helps."""
        healer, inputs = self.healer, trial.inputs
        if self.finder.stores_to_named_constant(trial):
            healer.give_up(trial)
            return None
        if faults:
            if healer.declare_hardware_register(trial):
                return inputs
            if pointer := healer.find_code_pointer(trial) or healer.find_pointer(trial):
                return inputs.without(pointer)
            if healer.lower_most(trial):
                return inputs
        if not inputs.overrides:
            return inputs if healer.raise_least(trial) else None
        # A short trial that took a new branch has more likely found new fields than overrun an array.
        found_new_code = not faults and self._is_novel(trial) and len(trial.accesses) < _SHORT_TRIAL_ACCESSES
        if found_new_code and self._learn(trial, is_sound=True):
            return inputs
        return healer.blame_override(trial)

    def _is_novel(self, trial: TrialRun) -> bool:
        return bool(trial.edges & ~self._edges) or not self.corpus

    def _conclude(self, trial: TrialRun) -> None:
        is_novel = self._is_novel(trial)
        self.healer.give_up(trial)
        self._edges |= trial.edges
        if is_novel or self._random.random() < 0.1:
            find_arguments(self.runner, trial, self._candidates)
        if is_novel:
            self.corpus.append(trial.inputs)
            for alphabet in (b"A", b"1", b"ABCD"):
                self._find_text(replace(trial.inputs, alphabet=alphabet))
        self._note_compares(trial)

    # Learning.

    def _learn(self, trial: TrialRun, is_sound: bool) -> bool:
        """Add a trial's accesses to the model, and return whether there is a new input among them.

        Of a trial that is not sound, only the first access of each instruction counts.
        """
        if learn_from_calls(self.runner, trial):
            return True
        if is_sound:
            self._note_unmodelled(trial)
        touches = list(self.finder.touches(trial))
        new_places = Counter(touch.access.origin for touch in touches if not touch.variable)
        shapes_by_address = {placed.address: placed.shape for placed in trial.objects}
        found_input = False
        for touch in touches:
            origin, shape = touch.access.origin, touch.shape
            # A search for a zero would go one place further every time, since all beyond the model is zero.
            seeks_zero = new_places[origin] == 1 and len(shape.offsets_by_origin.get(origin, ())) > 2 * SMALL
            if (seeks_zero and not touch.access.is_store) or shape.is_text or len(shape.variables) >= _MOST_VARIABLES:
                continue
            if is_sound or origin not in self.finder.known_origins:
                is_new_input = self._add(touch, shapes_by_address)
                if is_new_input and (self._had_pointer_from_file(touch) or self._is_offset_pointer(trial, touch)):
                    return True  # the rest of the trial went where this pointer led, and the next will not
                found_input |= is_new_input
        return found_input

    def _add(self, touch: Touch, shapes_by_address: dict[int, Shape]) -> bool:
        """Add one access to the model, and return whether it shows a new input."""
        access = touch.access
        variable = touch.variable
        if variable is None:
            variable = Variable(touch.offset, access.size)
            variable.keeps_file_value = not touch.route and self.finder.reads_pointer_to_constant(access)
            touch.shape.variables[touch.offset, access.size] = variable
        variable.sites.add(access.site)
        touch.shape.offsets_by_origin[access.origin].add(touch.offset)
        self.finder.known_origins.add(access.origin)
        if not access.is_store:
            was_input = variable.read
            variable.read = True
            return not was_input
        variable.written = True
        if access.size == self.runner.platform.pointer_size and not (variable.pointee or variable.keeps_file_value):
            variable.pointee = shapes_by_address.get(access.value)
        return False

    def _is_offset_pointer(self, trial: TrialRun, touch: Touch) -> bool:
        """Look into a new halfword, unless its instruction has loaded others that were no offset pointers."""
        access = touch.access
        is_first = len(touch.shape.offsets_by_origin[access.origin]) == 1
        is_worth_trying = access.size == 2 and (is_first or access.site in self.runner.model.offset_targets)
        if touch.variable is None or not is_worth_trying:
            return False
        return self.healer.find_offset_pointer(trial.inputs, (*touch.route, touch.variable), access.site)

    def _had_pointer_from_file(self, touch: Touch) -> bool:
        """Return whether a load gave the address of a variable, from a global that trials will set themselves."""
        platform, access = self.runner.platform, touch.access
        if touch.route or access.size != platform.pointer_size or (touch.variable and touch.variable.keeps_file_value):
            return False
        return self.runner.machine.memory.in_image(access.address) and platform.region(access.value) is not None

    def _note_unmodelled(self, trial: TrialRun) -> None:
        """Note the accesses that belong to no variable, so that the user can be told of them."""
        for access in trial.accesses:
            if self.finder.goes_before_an_object(trial, access):
                self.goes_before_an_object = True
            elif self.finder.reads_constant(access) and not self.runner.program.is_literal(access.address, access.site):
                self.constants_read.setdefault(access.address, access)

    def _find_text(self, inputs: TrialInputs) -> None:
        """Mark the objects that are strings. A string is read up to its end, however far that is."""
        strings = self._read_to_their_end(replace(inputs, letters=100))
        if strings:
            for shape in strings & self._read_to_their_end(replace(inputs, letters=200)):
                shape.is_text = True

    def _read_to_their_end(self, inputs: TrialInputs) -> set[Shape]:
        ends: dict[Shape, int] = defaultdict(int)
        for touch in self.finder.touches(self.runner.run(inputs)):
            if touch.route and not touch.access.is_store:
                ends[touch.shape] = max(ends[touch.shape], touch.offset + touch.access.size)
        return {shape for shape, end in ends.items() if 0 < end - inputs.letters <= 2 * TEXT_SIZE}

    def _note_compares(self, trial: TrialRun) -> None:
        """Take each compared value to come from the inputs that hold that value."""
        holders: dict[int, list[Route]] = defaultdict(list)
        for route in self.finder.inputs_used(trial):
            if route[-1].read:
                holders[u32(trial.values[route])].append(route)
        for site, left, right in sorted(trial.compares):
            for own, other in ((left, right), (right, left)):
                for route in holders[u32(own)][:_MOST_HOLDERS]:
                    self._note_compare(route[-1], site, own, other)

    def _note_compare(self, variable: Variable, site: int, own: int, other: int) -> None:
        if variable.pointee or variable.callee:
            variable.tested_for_null |= own != 0 and other == 0
        elif other not in variable.compared_with and other not in self.runner.arena:
            variable.compared_with = [*variable.compared_with, other][:_MOST_COMPARED_VALUES]
        routine_at = self.runner.program.routine
        if u32(own) > SMALL and routine_at(site) == routine_at(self.runner.entry):  # a small value may be anything's
            variable.compared_at.add(site)
