"""Works out which words a function has pushed for each of its calls, and how many of them the callee pops.

This matters only where a call pushes its return address, as on x86. A callee whose code is at hand says what it pops.
For any other, such as an import or a virtual method, that amount is chosen with which the caller's stack adds up.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from ..image.windows_names import convention_in
from ..platforms.instruction import Instruction
from .function import Body, Function

_HORIZON = 160
"""How many instructions after a call are read to see whether the stack adds up."""
_MOST_TRIED = 4000
_MOST_WORDS = 24
_NEAR = 6
"""How many instructions after a call the caller may set its stack right."""
_UNLIKELY, _LEFT_OVER, _IMPOSSIBLE = 2, 5, 20
"""The costs of a callee that pops an unusual amount, of a word that nobody pops, and of one popped too many."""
_STACK_PROBE = re.compile(r"_*(chkstk|alloca_probe(_\d+)?)")
"""MSVC's helper that takes as many bytes of stack as its caller has put in the first result register."""


class Pushed(NamedTuple):
    """What lies on the stack for one call, in bytes from its first argument."""

    popped: int = 0
    """What the callee takes off. It is negative for a helper that makes room."""
    sure: int = 0
    """What has surely been pushed for this callee."""
    possible: int = 0
    """What may have been."""


class _Stack(NamedTuple):
    """The stack at one point. Its places are offsets from the stack pointer at the function's entry."""

    pointer: int = 0
    base: int = 0
    """Where the saved registers and the locals end. Below that are arguments."""
    spent: int = 0
    """Where the arguments of earlier calls end. Below that are new ones."""
    frame: tuple[str, int] | None = None
    """The register that points into the frame, and where."""
    touched: frozenset[str] = frozenset()
    """The registers that have been saved or set."""
    has_called: bool = False
    constant: int = 0
    """What has last been put in the first result register."""

    def moved(self, pointer: int) -> _Stack:
        """Return the stack with another stack pointer."""
        return self._replace(pointer=pointer, spent=max(self.spent, pointer))

    def as_frame(self, pointer: int) -> _Stack:
        """Return the stack with all of it down to a new stack pointer counted as the frame."""
        return self._replace(pointer=pointer, base=pointer, spent=pointer)


class Pushes:
    """Follows the stack pointer through one function."""

    def __init__(self, function: Function, body: Body, popped_by: Callable[[Function], int | None]) -> None:
        self._function = function
        self._body = body
        self._popped_by = popped_by
        self._convention = body.platform.convention
        self._word = self._convention.word
        self._stacks = {body.entry: _Stack()}
        self._pending = [body.entry]
        self._calls: dict[int, Pushed] = {}

    def at(self, site: int) -> Pushed:
        """Return what has been pushed for the call at a code pointer."""
        while site not in self._calls and self._pending:
            self._visit(self._pending.pop())
        return self._calls.get(site, Pushed())

    def add_jump(self, site: int, targets: Iterable[int]) -> None:
        """Say where a computed jump leads."""
        while site not in self._stacks and self._pending:
            self._visit(self._pending.pop())
        for target in targets if site in self._stacks else ():
            self._go(target, self._stacks[site])

    def _go(self, pointer: int | None, stack: _Stack) -> None:
        if pointer is not None and pointer not in self._stacks:
            self._stacks[pointer] = stack
            self._pending.append(pointer)

    def _instruction(self, pointer: int | None) -> Instruction | None:
        return self._body.instruction(pointer) if pointer is not None and self._body.holds(pointer) else None

    def _visit(self, pointer: int) -> None:
        instruction, stack = self._instruction(pointer), self._stacks[pointer]
        if instruction is None:
            return
        if instruction.jump == "call":
            choices = list(self._choices(instruction, stack))
            popped = choices[0][1] if len(choices) == 1 else self._likeliest(instruction, stack, choices)
            self._calls[pointer] = self._pushed(instruction, stack, popped)
            self._go(instruction.following, self._after_call(instruction, stack, popped))
            return
        stack, _ = self._after(instruction, stack)
        self._go(instruction.target, stack)
        self._go(instruction.following, stack)

    # Instructions.

    def _after(self, instruction: Instruction, stack: _Stack) -> tuple[_Stack, int]:
        """Return the stack after an instruction that is no call, and the cost of what that shows to be amiss."""
        cost = 0
        for part in () if instruction.jump else instruction.steps:
            if "sp" in part.writes:
                cost += self._cost_of_leaving(part, stack)
                stack = self._with_move(part, stack)
            elif part.copies and part.reads == {"sp"} and not stack.has_called:
                (register,) = part.writes
                if register in self._convention.preserved:  # This sets up a frame, or an exception frame.
                    stack = stack.as_frame(stack.pointer)._replace(frame=stack.frame or (register, stack.pointer))
            elif part.adds is not None and not part.reads and self._convention.results[0] in part.writes:
                stack = stack._replace(constant=part.adds)
            if not part.writes <= stack.touched:
                stack = stack._replace(touched=stack.touched | part.writes)
        return stack, cost

    def _with_move(self, part: Instruction, stack: _Stack) -> _Stack:
        if part.reads.isdisjoint(["sp"]):
            is_from_frame = stack.frame is not None and part.reads == {stack.frame[0]}
            return stack.as_frame(stack.frame[1] + (part.adds or 0)) if stack.frame and is_from_frame else stack
        if part.reads == {"sp", self._convention.results[0]} and part.access is None and part.adds is None:
            return stack.as_frame(stack.pointer - max(stack.constant, 0))  # MinGW's helper only probes the stack.
        pointer = stack.pointer + (part.adds or 0) * (part.access is not None or len(part.reads) == 1)
        if pointer >= stack.pointer or stack.pointer != stack.base:
            return stack.moved(pointer)
        if part.access is None:
            return stack.moved(pointer) if stack.has_called else stack.as_frame(pointer)
        # A register that is pushed as the caller has left it is being saved, or else makes room for a local.
        (register, *_) = part.access.data_registers
        is_saved = register in self._convention.preserved or (
            register in self._convention.other_arguments and stack.frame is not None and not stack.has_called
        )
        if is_saved and register not in stack.touched:
            return stack.as_frame(pointer)._replace(touched=stack.touched | {register})
        return stack.moved(pointer)

    def _cost_of_leaving(self, part: Instruction, stack: _Stack) -> int:
        """Return the cost of starting to leave the frame, by a pop of a saved register or by the frame's register."""
        pops_saved = part.access is not None and not part.access.is_store
        pops_saved &= not part.writes.isdisjoint(self._convention.preserved)
        if not pops_saved and "sp" in part.reads:
            return 0
        words = (stack.pointer - stack.base) // self._word
        if words < 0:
            return -words * _LEFT_OVER
        return 0 if pops_saved else words * _UNLIKELY

    def _next_move(self, call: Instruction) -> int:
        """Return how far the stack pointer is moved just after a call, before anything is pushed."""
        moved, instruction = 0, self._instruction(call.following)
        for _ in range(_NEAR):
            if instruction is None or instruction.jump:
                break
            if "sp" in instruction.writes:
                is_plain = instruction.adds is not None and instruction.reads == {"sp"}
                if not is_plain or not instruction.writes.isdisjoint(self._convention.preserved):
                    break
                moved += instruction.adds or 0
                if instruction.access is None:
                    break
            instruction = self._instruction(instruction.following)
        return moved

    # Calls.

    def _callee(self, call: Instruction) -> Function | None:
        target, access = call.target, call.access
        if target is None and access and not access.is_store and not access.address_registers:
            target = self._body.constant(access.displacement, access.size)
        return None if target is None else self._function.callee(target)

    def _choices(self, call: Instruction, stack: _Stack) -> Iterator[tuple[int, int]]:
        """Yield the cost and the amount of each thing that a callee may pop."""
        callee, moved = self._callee(call), self._next_move(call)
        new = stack.spent - stack.pointer
        popped = self._popped_by(callee) if callee else None
        if callee and _STACK_PROBE.fullmatch(callee.name):
            popped = -stack.constant
        elif popped is None and callee and convention_in(callee.symbol) == "cdecl":
            popped = 0
        elif popped is None and moved < 0 and stack.pointer == stack.base:
            yield 0, -moved  # GCC stores arguments in its frame, and takes back what the callee has popped.
            yield 1, 0
            return
        if popped is not None:
            yield 0, popped
            return
        is_c_function = call.target is not None and not (callee and convention_in(callee.symbol))
        usual, other = (0, new) if is_c_function or moved > 0 else (new, 0)
        for amount in range(0, min(max(-stack.pointer, 0), _MOST_WORDS * self._word) + 1, self._word):
            yield {other: 1, usual: 0}.get(amount, _UNLIKELY + (amount > new)), amount

    def _after_call(self, call: Instruction, stack: _Stack, popped: int) -> _Stack:
        if popped < 0:
            return stack.as_frame(stack.pointer + popped)
        # What neither the callee nor its caller takes off at once has been pushed for a later call.
        is_cleared = popped > 0 or self._next_move(call) > 0
        after = stack.moved(stack.pointer + popped)._replace(has_called=True)
        return after if is_cleared else after._replace(spent=after.pointer)

    def _pushed(self, call: Instruction, stack: _Stack, popped: int) -> Pushed:
        if popped:
            return Pushed(popped, max(popped, 0), max(popped, 0))
        new, cleared = stack.spent - stack.pointer, self._next_move(call)
        if cleared <= 0 or not new:
            return Pushed(0, new, new)
        return Pushed(0, min(new, cleared), min(cleared, stack.base - stack.pointer))

    def _likeliest(self, call: Instruction, stack: _Stack, choices: list[tuple[int, int]]) -> int:
        """Return what a callee pops on the cheapest way on from its call, of all the ways that later callees allow."""
        # Of ways that cost the same, the one that has come furthest goes first.
        heap = sorted((cost, 0, popped, call.following or 0, number) for number, (cost, popped) in enumerate(choices))
        stacks = [self._after_call(call, stack, popped) for _, popped in choices]
        seen: set[tuple[int, int]] = set()
        while heap:
            cost, age, first, pointer, number = heappop(heap)
            stack = stacks[number]
            instruction = self._instruction(pointer)
            is_settled = age < -_HORIZON and (stack.pointer == stack.base or age < -2 * _HORIZON)
            if instruction is None or is_settled or len(stacks) > _MOST_TRIED:
                return first
            if (pointer, stack.pointer) not in seen:
                seen.add((pointer, stack.pointer))
                for more, following, after in self._ways_on(instruction, stack):
                    heappush(heap, (cost + more, age - 1, first, following, len(stacks)))
                    stacks.append(after)
        return min(choices)[1]

    def _ways_on(self, instruction: Instruction, stack: _Stack) -> Iterator[tuple[int, int, _Stack]]:
        """Yield the cost, the next code pointer and the stack of each way on. The pointer is 0 at a way's end."""
        too_high = max(stack.pointer - stack.base, 0) // self._word * _IMPOSSIBLE
        if instruction.jump == "call":
            for cost, popped in self._choices(instruction, stack):
                yield cost + too_high, instruction.following or 0, self._after_call(instruction, stack, popped)
        elif instruction.jump == "return" or (instruction.jump and self._leaves(instruction)):
            yield abs(stack.pointer) // self._word * _IMPOSSIBLE, 0, stack
        elif instruction.jump:
            for pointer in (instruction.following, instruction.target) if not instruction.is_computed else (0,):
                if pointer is not None:
                    yield too_high, pointer, stack
        else:
            after, cost = self._after(instruction, stack)
            yield cost, instruction.following or 0, after

    def _leaves(self, jump: Instruction) -> bool:
        return jump.target is not None and not jump.conditional and not self._body.holds(jump.target)
