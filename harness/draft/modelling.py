"""Makes a model of a survey's runs: it groups the inputs that they have touched into objects and fields."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..sweep.inputs import Input, Source
from ..sweep.record import Happening
from ..sweep.shape import Use
from ..sweep.territory import ARENA, STACK, slot_of, slot_pointer
from .handed import arguments_of, note_local
from .model import Block, Local, Model, Origin, Shape, Variable
from .rules import Rule
from .runs import Run, StackTouch, Touch, inputs_of
from .survey import Survey
from .worlds import Recipe

_LONGEST_ROW_OF_BLOCKS = 0x8000
_TESTS_OF_A_SMALL_ROUTINE = 8
"""The search finds its way through such a routine by itself, so its draft needs no hints."""


class Modeller:
    """Builds the `model`, and can then tell which of its parts a run's addresses and inputs are."""

    def __init__(self, survey: Survey) -> None:
        self._side = survey.runner.side
        self._function = self._side.function
        self._rules = survey.rules
        self._runs = [*survey.runs, *survey.stopped.values()]
        self._ends = survey.ends_of_stopped
        self._first_blocks: dict[tuple[Shape, Origin], Block] = {}
        self._leaders: dict[Rule, Rule] = {}
        self._shapes: dict[Rule, Shape] = defaultdict(Shape)
        self._arguments = {each.name: Variable(0, each.size) for each in self._function.interface.arguments}
        self.model = Model({each.slot: self._arguments[each.name] for each in self._function.interface.arguments})

        self._join_types()
        for operand in self._function.interface.arguments:
            self._describe(self._arguments[operand.name], Input(Source.ARGUMENT, operand.size, operand.name))
        for run in self._runs:
            self._add_calls(run)
        for run in self._runs:
            self._add_accesses(run)
        self._add_ends_of_guarded_arrays()
        for run in survey.runs:
            self._add_stored_pointers(run)
        self._add_callees()
        if len({test.site for run in survey.runs for test in run.log.tests}) > _TESTS_OF_A_SMALL_ROUTINE:
            self._add_hints(survey.turning)

    def _touches(self, run: Run) -> Iterator[Touch]:
        """Yield the accesses to variables. In a run that has stopped, those after the first trouble do not count."""
        end = self._ends.get(run, len(run.sites))
        return (each for each in run.log.touches if each.input and each.step < end)

    # Types. The pointers whose rules have one leader point at objects of one shape.

    def _leader(self, rule: Rule) -> Rule:
        while rule in self._leaders:
            rule = self._leaders[rule]
        return rule

    def _join(self, one: Rule, other: Rule) -> bool:
        one, other = self._leader(one), self._leader(other)
        if one is not other:
            self._leaders[other] = one
        return one is not other

    def _join_types(self) -> None:
        """Give one shape to the elements of an array of pointers, and to the nodes of a list or a tree."""
        rules = self._rules
        loads = {
            (touch.origin, touch.input): None
            for run in self._runs
            for touch in self._touches(run)
            if touch.input and not (touch.is_store or touch.length) and rules.of(touch.input).use is Use.POINTER
        }
        has_joined = True
        while has_joined:
            has_joined = False
            firsts: dict[object, Rule] = {}
            for origin, input in loads:
                rule, holder = rules.of(input), rules.of(input.base) if input.base else None
                place = holder and self._leader(holder), input.offset
                has_joined |= self._join(firsts.setdefault(origin, rule), rule)
                has_joined |= self._join(firsts.setdefault(place, rule), rule)
                if holder:
                    has_joined |= self._join(firsts.setdefault((origin, input.offset), holder), holder)

    def _shape_behind(self, pointer: Input | None) -> Shape:
        return self.model.globals if pointer is None else self._shapes[self._leader(self._rules.of(pointer))]

    def pointer_to(self, run: Run, address: int) -> Input | None:
        """Return the pointer into whose object an address of a run leads."""
        if address not in ARENA:
            return None
        start = slot_pointer(slot_of(address))
        pointers = (each for each, value in run.values.items() if value == start)
        return next((each for each in pointers if self._rules.of(each).use is Use.POINTER), None)

    def shape_at(self, run: Run, address: int) -> Shape | None:
        """Return the shape of the object that starts at an address in a run."""
        pointer = self.pointer_to(run, address)
        return self._shape_behind(pointer) if pointer and run.values[pointer] == address else None

    # Variables.

    def variable(self, input: Input) -> Variable | None:
        """Return the variable that an input is, if the model has it."""
        if input.source is Source.ARGUMENT:
            return self._arguments[input.name]
        if input.source is Source.ANSWER:
            return self._function.callees[input.name.rpartition(".")[0]].result
        return self._holder(input).get((input.offset, input.size))

    def _holder(self, input: Input) -> dict[tuple[int, int], Variable]:
        if input.source is Source.MEMORY:
            return self._shape_behind(input.base).variables
        callee, _, name = input.name.rpartition(".")
        parameter = next(each for each in self._function.callees[callee].parameters if each.name == name)
        parameter.local = parameter.local or Local()
        return parameter.local.outputs

    def _add(self, input: Input, is_read: bool) -> Variable | None:
        """Return an input's variable, which is made if need be, as are those of the pointers that lead to it."""
        if input.base:
            self._add(input.base, is_read=True)
        if input.offset < 0:
            self.model.goes_before_an_object = True
            return None
        variable = self.variable(input)
        if variable is None:
            variable = self._holder(input)[input.offset, input.size] = Variable(input.offset, input.size)
        if is_read:
            variable.read |= input.source is not Source.ARGUMENT
            self._describe(variable, input)
        return variable

    def _describe(self, variable: Variable, input: Input) -> None:
        """Give a variable what the rule of one of its inputs demands."""
        rules = self._rules
        rule = rules.of(input)
        variable.is_float |= rule.use is Use.FLOAT
        variable.limit(rule.values)
        if input in rules.ends:
            variable.values, variable.ends_row = frozenset({rules.ends[input]}), True
        if rule.offset_target is not None:
            variable.offset_target = rule.offset_target
            self.model.offset_targets.add(rule.offset_target)
        if rule.use is Use.POINTER:
            variable.pointee = variable.pointee or self._shape_behind(input)
        elif rule.use is Use.CODE:
            stub = rules.shape.target(rule.first, Use.CODE)
            callee = self._function.callees.get(f"(*{stub:#x})")
            if callee is None or not callee.most_calls:
                return  # It is declared as a pointer to a function, but the routine never calls it.
            variable.callee, callee.entry = callee, stub
        variable.is_nonzero |= not rule.may_be_null if rule.is_pointer else rule.is_nonzero

    def _add_accesses(self, run: Run) -> None:
        for touch in self._touches(run):
            self._add_touch(touch)
        tested = [
            each for test in run.log.tests if test.step < self._ends.get(run, len(run.sites)) for each in test.inputs
        ]
        for input in dict.fromkeys([*tested, *(each for one in self._touches(run) for each in inputs_of(one.taint))]):
            input = self._rules.plain(input)
            rule = self._rules.of(input)
            if input.source is not Source.OUTPUT and (rule.is_pointer or rule.values or rule.is_nonzero):
                self._add(input, is_read=True)
        for each in run.log.stack_touches:
            self._add_on_stack(each)
        for input, orders in run.log.orders.items():
            if variable := self.variable(self._rules.plain(input)):
                variable.orders |= orders

    def _add_touch(self, touch: Touch) -> None:
        input = touch.input
        assert input
        shape = self._shape_behind(input.base)
        if touch.length and input.offset >= 0:
            if input.base:
                self._add(input.base, is_read=True)
            block = Block(input.offset, input.offset + touch.length, input.size, touch.is_store)
            # With an index, a block may lie anywhere between the places at which it was seen.
            if any(not self._rules.of(each).is_pointer for each in inputs_of(touch.taint)):
                first = self._first_blocks.setdefault((shape, touch.origin), block)
                if abs(first.start - block.start) <= _LONGEST_ROW_OF_BLOCKS:
                    block = block._replace(start=min(first.start, block.start), end=max(first.end, block.end))
            shape.blocks.add(block)
        elif variable := self._add(input, is_read=not touch.is_store):
            variable.written |= touch.is_store
            variable.sites.add(touch.origin.site)
            shape.offsets_by_origin[touch.origin].add(input.offset)
            if input.base or touch.taint.anchor is not None:
                shape.indexed.add(touch.origin)

    def _add_ends_of_guarded_arrays(self) -> None:
        """Add the first and the last element of each array whose free index the routine checks against a limit."""
        seen: dict[tuple[Origin, int, int], dict[int, Touch]] = defaultdict(dict)
        for run in self._runs:
            for touch in self._touches(run):
                guard = None if touch.length else run.guard_of(touch)
                if guard and any(self._rules.of(each).values is None for each in guard.inputs):
                    seen[touch.origin, guard.site, guard.right].setdefault(guard.left, touch)
        at_limit = {(each.site, each.left) for run in self._runs for each in run.log.tests if each.left == each.right}
        for (origin, site, limit), touches in seen.items():
            last = limit - ((site, limit) in at_limit and limit not in touches)
            for touch in _ends_of_row(touches, last):
                assert touch.input
                self._rules.of(touch.input, origin)
                self._add_touch(touch)

    def _add_on_stack(self, touch: StackTouch) -> None:
        site, size, output = touch.site, touch.size, touch.output
        argument = self.model.arguments.get(touch.address - self._side.entry_stack_pointer)
        if argument and not touch.is_store:
            argument.sites.add(site)
        if output is None:
            return
        rule = self._rules.of(output)
        if size < output.size and not (rule.is_pointer or rule.values or rule.is_nonzero):
            output = output._replace(offset=output.offset + touch.within, size=size)
        if variable := self._add(output, is_read=True):
            variable.sites.add(site)

    def _add_stored_pointers(self, run: Run) -> None:
        """Let a field point at the kind of object whose address the routine stores there, if nothing else is known."""
        for touch in self._touches(run):
            variable = self.variable(touch.input) if touch.is_store and touch.input and not touch.length else None
            shape = self.shape_at(run, touch.value) if variable else None
            if variable is None or shape is None:
                continue
            is_unfollowed = variable.pointee is not None and not (variable.pointee.variables or variable.pointee.blocks)
            if is_unfollowed or not variable.read:
                variable.pointee, variable.is_nonzero = shape, False

    def _add_hints(self, recipes: Iterable[Recipe]) -> None:
        for recipe in recipes:
            for input, value in recipe.by_input.items():
                variable = self.variable(input)
                if variable and variable.is_number and not variable.is_float:
                    variable.hints.add(value)

    # Callees.

    def _add_calls(self, run: Run) -> None:
        calls = Counter(each.name for each in run.record.moments if each.happening is Happening.CALL)
        for name, count in calls.items():
            callee = self._function.callees[name]
            callee.most_calls = max(callee.most_calls, count)
        for argument in arguments_of(self._side, run):
            if argument.value in STACK:
                note_local(self._side, run, argument)
            elif pointer := self.pointer_to(run, argument.value):
                self._add(pointer, is_read=True)
                argument.parameter.targets.add(self.shape_at(run, argument.value))
            else:
                argument.parameter.numbers.add(argument.value)

    def _way_to(self, input: Input) -> list[Variable]:
        variable = self._add(input, is_read=True)
        return [*(self._way_to(input.base) if input.base else ()), *([variable] if variable else ())]

    def _add_callees(self) -> None:
        for name, callee in self._function.callees.items():
            for operand in self._function.call(name, None, (None, None)).results:
                answer = Input(Source.ANSWER, operand.size, f"{name}.{operand.name}", turn=1)
                self._add(answer, is_read=True)
                callee.runs_out = self._rules.of(answer).runs_out
            callee.changes = [(self._way_to(input), value) for input, value in self._side.changes[name].items()]
        planner = self._function.planner
        self.model.skipped = [
            each
            for each in self._function.callees.values()
            if each.entry and (each.most_calls or each.entry not in planner.met_in_runs)
        ]


def _ends_of_row(touches: dict[int, Touch], last: int) -> Iterator[Touch]:
    """Yield accesses for the indexes 0 and `last`, if these accesses by index show that they lie in equal steps."""
    offsets = {index: touch.input.offset for index, touch in touches.items() if touch.input}
    low, high = min(offsets), max(offsets)
    stride = (offsets[high] - offsets[low]) // max(1, high - low)
    start, touch = offsets[low] - low * stride, touches[low]
    if touch.input and stride > 0 and all(offset == start + index * stride for index, offset in offsets.items()):
        for offset in (start, start + last * stride):
            if offset >= 0:
                yield touch._replace(input=touch.input._replace(offset=offset))
