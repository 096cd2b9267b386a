"""Reads one function's code along all its paths, without running it, and makes its summary."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count

from ..platforms.convention import Location
from ..platforms.instruction import Instruction
from .effects import DOUBLE_SIZE, FLAGS, Effects, Places
from .function import Body, Function
from .outline import Outline, Outlines
from .places import argument_registers, float_results, integer_results, result_registers
from .pushes import Pushed, Pushes
from .summary import (
    AT_ENTRY,
    INCIDENTAL,
    LEFT_OVER,
    NOTHING,
    RETURNED,
    STORED,
    UNTOUCHED,
    Content,
    Exit,
    Held,
    Input,
    Known,
    Maker,
    Setting,
    Summary,
)

_MOST_STEPS = 100_000
_LONGEST_TABLE = 2048
_MOST_STACK_ARGUMENTS = 32
_NO_CONDITION = -1
"""Stands in for the condition that is known to hold, on a path where none is."""


def summarise(function: Function, body: Body, outlines: Outlines) -> Summary:
    """Return the summary of a function whose code is `body`."""
    return _Reader(function, body, outlines).summary()


class _Reader:
    """Carries a state along each path, and merges states where jumps lead, until none of them changes.

    A path splits at an instruction that a condition may skip. The two halves stay apart until the flags change, so
    that a register which is set under one condition and used under the same is not taken for an argument.
    """

    def __init__(self, function: Function, body: Body, outlines: Outlines) -> None:
        self._function = function
        self._body = body
        self._outlines = outlines
        self._convention = convention = body.platform.convention
        self._arguments = argument_registers(convention)
        self._results = result_registers(convention)
        self._kept = {*convention.preserved, "sp"}
        self._link = Held(Input(AT_ENTRY, convention.link))
        self._summary = Summary()
        self._effects = Effects(body, self._summary)
        self._states: dict[tuple[int, int], Places] = {}
        self._pending: list[tuple[int, int, int]] = []
        """A heap of the states to go on from, each after its round. A jump backwards waits for the next round."""
        self._waiting: set[tuple[int, int]] = set()
        self._position = (0, 0, _NO_CONDITION)
        self._instructions: dict[int, Instruction | None] = {}
        self._stack_at_calls: dict[int, int] = {}
        self._steps = 0
        self._pushes = Pushes(function, body, outlines.popped_by) if convention.pushed_by_call else None

    def summary(self) -> Summary:
        """Read the whole function."""
        untouched = frozenset({UNTOUCHED})
        state: Places = {"sp": Content(known=Known(0, on_stack=True))}
        for register in (*self._arguments, self._convention.link):
            state[register] = Content(frozenset({Held(Input(AT_ENTRY, register))}), untouched)
        self._go(self._body.entry, state)
        while self._pending:
            self._position = heappop(self._pending)
            key = self._position[1:]
            self._waiting.remove(key)
            self._follow(*key, dict(self._states[key]))
        self._settle_stack()
        self._settle_doubles()
        self._settle_exits()
        return self._summary

    # Paths.

    def _go(self, pointer: int, state: Places, holding: int = _NO_CONDITION) -> None:
        """Merge a state into what is known at a code pointer, and go on from there later if that has changed."""
        key = pointer, holding
        if key not in self._states:
            self._states[key] = dict(state)
        elif not self._effects.merge(self._states[key], state):
            return
        if key not in self._waiting:
            self._waiting.add(key)
            round, position, _ = self._position
            heappush(self._pending, (round + (pointer < position), *key))

    def _follow(self, pointer: int, holding: int, state: Places) -> None:
        """Apply instructions from `pointer` on, until the path splits, jumps or meets another."""
        while True:
            instruction = self._fetch(pointer, state)
            if instruction is None:
                return
            condition = instruction.condition
            if condition is not None and holding | 1 != condition | 1 and not instruction.jump:
                self._go(pointer, state, condition)
                self._go(pointer, state, condition ^ 1)
                return
            if instruction.jump or instruction.delay_slot is not None:
                self._jump(instruction, holding, state)
                return
            is_skipped = condition is not None and holding != condition
            if not is_skipped:
                self._apply(instruction, state)
            if instruction.following is None:
                if not instruction.traps:  # It is no instruction, so the real code is not known.
                    self._lose_track(state)
                return
            pointer = instruction.following
            ends_condition = holding != _NO_CONDITION and instruction.sets_flags and not is_skipped
            if ends_condition or (pointer, holding) in self._states:
                self._go(pointer, state, _NO_CONDITION if ends_condition else holding)
                return

    def _fetch(self, pointer: int, state: Places) -> Instruction | None:
        """Return the function's instruction at a code pointer, or None if the path ends there."""
        self._steps += 1
        if pointer not in self._instructions:
            if not self._body.holds(pointer):
                self._call(pointer, self._function.callee(pointer), state, is_tail_call=True)
                return None
            self._instructions[pointer] = self._body.instruction(pointer)
        instruction = self._instructions[pointer]
        if instruction is None or self._steps > _MOST_STEPS:
            self._lose_track(state)
            return None
        self._summary.instructions.add(pointer)
        return instruction

    def _apply(self, instruction: Instruction, state: Places) -> None:
        is_system_call = not (instruction.access or instruction.operation or self._pushes)
        is_system_call &= instruction.reads.issuperset(self._convention.integers or {""})
        if is_system_call:  # It is said to read every argument register, but which it needs depends on its number.
            self._call(instruction.pointer, None, state)
            self._come_back(instruction.pointer, Outline(writes=instruction.writes), state)
        else:
            self._effects.apply(instruction, state)

    def _lose_track(self, state: Places) -> None:
        self._summary.is_whole = False
        self._summary.loads = self._summary.stores = True
        for content in state.values():
            self._summary.maybe_used.update(input for input, size in content.held if size)
            self._effects.needs.need(content.makers)

    # Jumps.

    def _jump(self, jump: Instruction, holding: int, state: Places) -> None:
        if jump.uses_flags:
            self._effects.use_flags(state)
        is_decided = jump.condition is not None and holding | 1 == jump.condition | 1
        may_jump = bool(jump.jump) and (not is_decided or holding == jump.condition)
        may_go_on = not may_jump or (jump.conditional and not is_decided)
        before = dict(state)
        through, destination = self._destination(jump, state)
        slot = self._body.instruction(jump.delay_slot) if jump.delay_slot is not None else None
        if slot:
            self._effects.apply(slot, state)
        if may_go_on and jump.following is not None:
            self._go(jump.following, state if slot and not jump.slot_only_if_taken else before)
        if may_jump:
            self._take(jump, through, destination, state)

    def _destination(self, jump: Instruction, state: Places) -> tuple[str, Content]:
        """Apply what a jump does besides jumping. Return the register that it goes by, if any, and its target."""
        *leading, jump = jump.steps
        for part in leading:
            self._effects.apply(part, state)
        if jump.access:
            self._effects.apply(jump, state)
            return "", state.pop("pc", NOTHING)
        sources = [state.get(register, NOTHING) for register in jump.reads]
        for source in sources:
            self._effects.use(source, jump.operand_size or self._body.platform.pointer_size, state)
        if jump.target is not None:
            return "", Content(known=Known(jump.target))
        if len(sources) == 1 and (jump.copies or not jump.sets_flags) and jump.adds is None:
            (register,) = jump.reads
            return register, sources[0]
        return "", NOTHING

    def _take(self, jump: Instruction, through: str, destination: Content, state: Places) -> None:
        known = destination.known
        target = known.value if known and known == Known(known.value) else None
        after = (jump.delay_slot or jump.pointer) + jump.size
        if jump.jump == "call" and not self._body.is_far_jump(jump):
            self._call_and_go_on(jump, through, target, state)
        elif self._link in destination.held or (jump.jump == "return" and target is None):
            self._return(jump.pointer, through, state)
        elif target is not None and self._body.holds(target):
            # A jump to a register that holds an address need not stay in the same instruction set.
            self._go(target, state)
        elif self._is_handed_return_address(after, state):
            self._call(jump.pointer, None if target is None else self._function.callee(target), state, through=through)
            self._come_back(jump.pointer, Outline(writes=frozenset(self._results[:1])), state)
            self._go(after, state)
        elif target is not None:
            self._call(jump.pointer, self._function.callee(target), state, is_tail_call=True, through=through)
        else:
            self._jump_anywhere(jump, through, known, state)

    def _is_handed_return_address(self, after: int, state: Places) -> bool:
        """Say whether some register holds the address after a jump, which makes that jump a call."""
        returning = {Known(after), Known(self._body.platform.code_address(after))}
        return any(content.known in returning for location, content in state.items() if isinstance(location, str))

    def _jump_anywhere(self, jump: Instruction, through: str, known: Known | None, state: Places) -> None:
        """Follow a jump whose target is not known: one of a `switch`, or a tail call through a pointer."""
        targets = list(self._table(known.value, jump)) if known and known.is_from_table else []
        targets = targets or self._cases(jump.pointer) or list(self._row_of_jumps(jump))
        if self._pushes:
            self._pushes.add_jump(jump.pointer, targets)
        for target in dict.fromkeys(targets):
            self._go(target, state)
        if targets:
            return
        is_by_pointer = through or (self._pushes and jump.access and len(jump.access.address_registers) < 2)
        if (
            state.get("sp", NOTHING).known == Known(0, on_stack=True)
            and is_by_pointer
            and not (known and known.is_indexed)
        ):
            self._call(jump.pointer, None, state, is_tail_call=True, through=through)
        else:
            self._lose_track(state)

    def _table(self, start: int, jump: Instruction) -> Iterator[int]:
        """Yield the words of a table for as long as they point into the function."""
        body, platform = self._body, self._body.platform
        near = body.span or range(body.entry - 0x2000, body.entry + 0x8000)
        for index in range(_LONGEST_TABLE):
            word = body.number(start + index * platform.pointer_size, platform.pointer_size)
            if word is None or platform.code_address(word) not in near:
                return
            yield platform.code_pointer(word, like=jump.pointer)

    def _cases(self, site: int, helper: str = "") -> list[int]:
        """List the targets in a table of distances that follows a jump or a call, if they are all in the function."""
        targets = list(dict.fromkeys(self._body.image.code.cases(site, helper)))
        return targets if all(map(self._body.holds, targets)) else []

    def _row_of_jumps(self, jump: Instruction) -> Iterator[int]:
        """Yield the plain jumps that follow one which adds an index to the program counter, and the code after them."""
        if not jump.conditional or jump.access or jump.following is None:
            return
        for pointer in count(jump.following, jump.size):
            instruction = self._body.instruction(pointer) if self._body.holds(pointer) else None
            if instruction is None:
                return
            yield pointer
            if instruction.jump != "jump" or instruction.conditional or instruction.target is None:
                return

    # Calls and returns.

    def _call_and_go_on(self, call: Instruction, through: str, target: int | None, state: Places) -> None:
        callee = None if target is None else self._function.callee(target)
        if callee and (cases := self._cases(call.pointer, callee.name)):
            # A helper for `switch` takes its index as a first argument, and keeps every register.
            self._effects.use(state.get(self._arguments[0], NOTHING), self._body.platform.pointer_size, state)
            for case in cases:
                self._go(case, state)
            return
        outline = self._outlines.of(callee) if callee else Outline()
        if outline.jumps_to:
            through = outline.jumps_to
            pointer = state.get(through, NOTHING)
            self._effects.use(pointer, self._body.platform.pointer_size, state)
            is_known = pointer.known is not None and pointer.known == Known(pointer.known.value)
            callee = self._function.callee(pointer.known.value) if pointer.known and is_known else None
            outline = self._outlines.of(callee) if callee else Outline()
        self._call(call.pointer, callee, state, through=through)
        if outline.returns_elsewhere:
            self._lose_track(state)
        elif outline.returns and call.following is not None and self._is_own_code(call.following):
            self._come_back(call.pointer, outline, state)
            self._note_computed(call.pointer, callee, state)
            self._go(call.following, state)

    def _note_computed(self, site: int, callee: Function | None, state: Places) -> None:
        """Treat a call that has no other effect as an instruction that makes its result."""
        declared = callee.declared() if callee else None
        for result in declared.results if declared and not declared.writes_memory else ():
            for location in state.keys() & result.locations:
                state[location] = state[location]._replace(makers=frozenset({RETURNED, Maker(site, location)}))

    def _is_own_code(self, pointer: int) -> bool:
        """Say whether code may follow a call. If literals or another function do, the callee never returns."""
        return self._body.holds(pointer) and self._body.platform.code_address(pointer) not in self._effects.literals

    def _call(
        self, site: int, callee: Function | None, state: Places, is_tail_call: bool = False, through: str = ""
    ) -> None:
        exit = self._summary.calls.setdefault(site, Exit(callee, is_tail_call, through=through))
        if exit.callee is not callee:
            exit.callee = None
        contents: Places = {register: state.get(register, NOTHING) for register in self._arguments}
        on_stack = self._stack_arguments(site, state, is_tail_call)
        pushed = self._pushed(site)
        exit.popped = pushed.popped
        end = self._convention.home + pushed.possible
        # Clang stores a call's arguments through a copy of the stack pointer, which is then no argument itself.
        pointer = state.get("sp", NOTHING).known
        top = pointer and pointer._replace(value=pointer.value + self._convention.pushed_by_call)
        passed = [
            each for at, each in contents.items() if each.known != top or at not in self._convention.other_arguments[1:]
        ]
        for content in (*passed, *(each for at, each in on_stack.items() if int(at) < end)):
            self._effects.let_escape(content, state)
        _add_contents(exit, contents | on_stack)

    def _pushed(self, site: int) -> Pushed:
        instruction = self._instructions.get(site)
        is_call = instruction is not None and instruction.jump == "call"
        return self._pushes.at(site) if self._pushes and is_call else Pushed()

    def _stack_arguments(self, site: int, state: Places, is_tail_call: bool) -> Places:
        """Return what lies in the row of words that a callee would take its further arguments from."""
        stack = state.get("sp", NOTHING).known
        if stack is None or not stack.on_stack or stack.is_indexed:
            return {}
        self._stack_at_calls[site] = stack.value
        convention = self._convention
        found: Places = {}
        for offset in range(
            convention.home, convention.home + _MOST_STACK_ARGUMENTS * convention.word, convention.word
        ):
            start = stack.value + offset
            is_patched = is_tail_call and any(each in state for each in range(start + 1, start + convention.word))
            if start in state:
                found[offset] = state[start]
            elif is_patched and stack.value == 0:  # A part of one of the function's own arguments has been replaced.
                found[offset] = Content(frozenset({Held(Input(AT_ENTRY, offset))}), frozenset({STORED}))
            elif is_tail_call and stack.value == 0:
                found[offset] = Content(frozenset({Held(Input(AT_ENTRY, offset))}), frozenset({UNTOUCHED}))
            elif offset - convention.word not in found:  # One word may be left out, to align the next.
                break
        return found

    def _come_back(self, site: int, outline: Outline, state: Places) -> None:
        """Change a state as a call does."""
        if self._pushes:
            self._pop_arguments(self._pushed(site), state)
        for location in list(state):
            if isinstance(location, str) and location not in self._kept:
                if outline.writes is None or location in outline.writes or location in (FLAGS, self._convention.link):
                    del state[location]
                else:
                    state[location] = state[location]._replace(makers=state[location].makers | {INCIDENTAL})
        for register in self._results:
            if outline.writes is None or register in outline.writes:
                state[register] = Content(frozenset({Held(Input(site, register))}), frozenset({RETURNED}))

    def _pop_arguments(self, pushed: Pushed, state: Places) -> None:
        """Move the stack pointer as a callee's return does, and see to it that no later call takes its arguments."""
        stack = state.get("sp", NOTHING)
        if stack.known is None or not stack.known.on_stack:
            return
        word = self._convention.word
        first = stack.known.value + self._convention.home
        state["sp"] = stack._replace(known=stack.known._replace(value=first + pushed.popped))
        for offset in range(first - word, first + pushed.sure, word):
            state.pop(offset, None)
        for offset in count(first, word) if not pushed.possible else ():
            if STORED not in state.get(offset, NOTHING).makers:
                break
            state[offset] = state[offset]._replace(makers=frozenset({INCIDENTAL}))

    def _return(self, site: int, through: str, state: Places) -> None:
        exit = self._summary.returns.setdefault(site, Exit(through=through))
        _add_contents(exit, {register: state.get(register, NOTHING) for register in self._results})

    # Conclusions, once every path has been followed.

    def _settle_stack(self) -> None:
        """Decide which inputs count as used for having been stored on the stack."""
        effects, summary = self._effects, self._summary
        saved_row = self._saved_for_va_list()
        summary.is_variadic = bool(saved_row) or any(offset >= self._convention.home for offset in effects.escapes)
        lowest_escape = effects.lowest_escape()
        for offset, inputs in effects.spills.items():
            if offset in saved_row or (offset in effects.loaded and offset < lowest_escape):
                continue
            for input, size in inputs.items():
                size = min(size, self._body.platform.pointer_size)
                summary.used[input] = max(summary.used.get(input, 0), size)
        for offset, pushed in effects.pushed.items():
            if offset >= lowest_escape and offset not in saved_row:
                summary.maybe_used |= pushed

    def _settle_doubles(self) -> None:
        """Count all of a float as used if some instruction treats it as a double, and none as a single."""
        suggested, summary = self._effects.suggested, self._summary
        for input in suggested["double"] - suggested["single"]:
            if input in summary.used and not (summary.is_variadic and input.site == AT_ENTRY):
                summary.used[input] = DOUBLE_SIZE

    def _saved_for_va_list(self) -> set[int]:
        """Return the offsets at which the last argument registers are stored in a row, as `va_start` needs them."""
        effects, convention = self._effects, self._convention
        if not effects.escapes:
            return set()
        homes = {
            input.location: offset
            for offset, inputs in (*effects.spills.items(), *effects.pushed.items())
            for input in inputs
            if input.site == AT_ENTRY
        }
        row = _row(convention.integers, homes)
        ends_at_stack_arguments = bool(row) and row[0] + convention.word == convention.home
        is_unloaded = len(row) > 1 and effects.loaded.isdisjoint(row[:1]) and len(convention.integers) > 4
        if not (ends_at_stack_arguments or is_unloaded):
            return set()
        return {*row, *_row(convention.floats, homes)}

    def _settle_exits(self) -> None:
        calls, returns = self._summary.calls, self._summary.returns
        calls_reached = Counter(maker for exit in calls.values() for maker in _makers(exit))
        returned = {maker for exit in returns.values() for maker in _makers(exit)}
        other_uses = self._effects.needs.used | {INCIDENTAL}
        shared = other_uses | returned | {maker for maker, times in calls_reached.items() if times > 1}
        home = self._convention.home
        for site, exit in calls.items():
            pushed = self._pushed(site)
            exit.maybe_pushed = range(home + pushed.sure, home + pushed.possible, self._convention.word)
            for location, content in exit.contents.items():
                setting = _setting(content, shared)
                if isinstance(location, int) and pushed.possible and not pushed.popped:
                    is_pushed = location < home + pushed.sure and setting is not Setting.JUNK
                    setting = Setting.MEANT if is_pushed else Setting.JUNK
                elif isinstance(location, int) and pushed.popped:
                    setting = Setting.MEANT if location < home + pushed.popped else Setting.JUNK
                elif isinstance(location, int) and not exit.is_tail_call:
                    offset = self._stack_at_calls[site] + location
                    if offset >= self._effects.lowest_escape(offset) or offset in self._effects.loaded:
                        setting = Setting.JUNK  # It is a local variable.
                    elif setting is not Setting.JUNK and STORED in content.makers:
                        setting = Setting.MEANT
                exit.settings[location] = setting
        self._settle_returns(returned, set(calls_reached))

    def _settle_returns(self, returned: set[Maker], passed: set[Maker]) -> None:
        """`returned` are the makers of what is in the result registers, and `passed` of what callees may be given."""
        exits = self._summary.returns.values()
        rows = integer_results(self._convention), float_results(self._convention)
        for row, other_row in (rows, rows[::-1]):
            for index, register in enumerate(row):
                # A result may be computed in a later register of its row, or in one of the other kind.
                rivals = {
                    maker
                    for exit in exits
                    for rival in (*row[:index], *other_row)
                    for maker in exit.contents[rival].makers
                    if maker.location != register
                }
                needed = self._effects.needs.all_needed(returned, passed | rivals | {INCIDENTAL})
                needed |= self._effects.needs.by_products(needed, self._results)
                for exit in exits:
                    content = exit.contents[register]
                    is_link = register == exit.through or any(held.input == self._link.input for held in content.held)
                    exit.settings[register] = Setting.JUNK if is_link else _setting(content, needed)
                    if size := self._size_made(content):
                        exit.sizes[register] = size

    def _size_made(self, content: Content) -> int | None:
        """Return the fewest low bytes that the instructions set which have put a value in a register, if not all."""
        makers = filter(None, (self._instructions.get(maker.site) for maker in content.makers))
        return min(filter(None, (part.result_size for each in makers for part in each.steps)), default=None)


def _merged(old: Places, new: Places) -> Places:
    merged = dict(old)
    for location in old.keys() | new.keys():
        one, other = old.get(location, NOTHING), new.get(location, NOTHING)
        merged[location] = one if one == other else one.merged(other)
    return merged


def _add_contents(exit: Exit, contents: Places) -> None:
    exit.contents = _merged(exit.contents, contents) if exit.contents else contents


def _makers(exit: Exit) -> set[Maker]:
    return {maker for content in exit.contents.values() for maker in content.makers}


def _setting(content: Content, used_otherwise: set[Maker]) -> Setting:
    if LEFT_OVER in content.makers:
        return Setting.JUNK
    made = content.makers - {UNTOUCHED, RETURNED}
    if made - used_otherwise:
        return Setting.MEANT
    return Setting.IN_USE if made else Setting.PASSED


def _row(registers: tuple[str, ...], homes: dict[Location, int]) -> list[int]:
    """Return the offsets at which the last of some registers lie at even steps, from the last register back."""
    row: list[int] = []
    for register in reversed(registers):
        offset = homes.get(register)
        if offset is None or (row and offset >= row[-1]) or (len(row) > 1 and row[-1] - offset != row[0] - row[1]):
            break
        row.append(offset)
    return row
