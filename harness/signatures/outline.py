"""A quick look at a callee, for what its caller's reader must know: whether it returns, and what it may change."""

from __future__ import annotations

from dataclasses import dataclass

from ..platforms.instruction import Instruction
from ..platforms.returns import popped_by
from .function import Body, Function

_MOST_INSTRUCTIONS = 400
_DEEPEST = 2
"""How many calls deep it looks. A function below that is taken to return, and to change all that it may."""
NEVER_RETURNING = {
    *("abort", "exit", "_exit", "_Exit", "quick_exit", "longjmp", "_longjmp", "siglongjmp"),
    *("__assert", "__assert_func", "__assert_fail", "__assert2", "__stack_chk_fail", "__chk_fail"),
    *("__cxa_throw", "__cxa_rethrow", "__cxa_end_cleanup", "_Unwind_Resume"),
    *("_CxxThrowException", "ExitProcess", "__report_gsfailure"),
}
"""The functions of C's and C++'s libraries that never return, for when their code is absent."""


@dataclass(frozen=True)
class Outline:
    """What a call of one function does to its caller's control and registers."""

    returns: bool = True
    writes: frozenset[str] | None = None
    """All the registers that it may change, if they are known. GCC keeps values in the others across the call."""
    jumps_to: str = ""
    """The register that it jumps to, if that is all that it does. Code with no `call register` uses such stubs."""
    returns_elsewhere: bool = False
    """Whether it computes where to return to, as a helper for `switch` does from the table that follows its call."""


class Outlines:
    """Works out the outlines of functions, and remembers them."""

    def __init__(self) -> None:
        self._known: dict[tuple[Function, int], Outline] = {}
        self._popped: dict[Function, int | None] = {}

    def popped_by(self, function: Function) -> int | None:
        """Return how many bytes of arguments a function pops, or None if its code is absent or does not tell."""
        if function not in self._popped:
            self._popped[function] = None  # This is the answer to a function that jumps to itself.
            self._popped[function] = self._find_popped(function)
        return self._popped[function]

    def _find_popped(self, function: Function) -> int | None:
        body = function.body()
        if body is None or not body.has_code:
            return None
        if not body.platform.convention.pushed_by_call:
            return 0
        jumped_to: list[int] = []

        def own_instruction(pointer: int) -> Instruction | None:
            instruction = body.instruction(pointer) if body.holds(pointer) else None
            if instruction and instruction.jump == "jump" and instruction.target is not None:
                jumped_to.append(instruction.target)
            return instruction

        popped = popped_by(body.entry, own_instruction)
        others = (self.popped_by(function.callee(each)) for each in jumped_to if not body.holds(each))
        return next((each for each in others if each is not None), None) if popped is None else popped

    def of(self, function: Function, depth: int = 0) -> Outline:
        """Return a function's outline."""
        if depth > _DEEPEST:
            return Outline()
        if (function, depth) not in self._known:
            self._known[function, depth] = self._work_out(function, depth)
        return self._known[function, depth]

    def _work_out(self, function: Function, depth: int) -> Outline:
        declared = function.declared()
        if function.name in NEVER_RETURNING or (declared and declared.never_returns):
            return Outline(returns=False)
        body = function.body()
        first = body.instruction(body.entry) if body and body.has_code else None
        if body is None or first is None:
            return Outline()
        if first.jump == "jump" and first.copies and first.delay_slot is None:
            (register,) = first.reads
            return Outline(jumps_to=register)
        return _Walk(function, body, self, depth).outline()


def _is_unknown(instruction: Instruction) -> bool:
    """Say whether a word is no instruction. The file then holds data where the game loads code, such as an overlay."""
    return instruction.following is None and not (instruction.jump or instruction.traps)


class _Walk:
    """Goes through one function's instructions. It looks into callees only if no path returns without them."""

    def __init__(self, function: Function, body: Body, outlines: Outlines, depth: int) -> None:
        self._function = function
        self._body = body
        self._outlines = outlines
        self._depth = depth
        self._pending = [body.entry]
        self._seen: set[int] = set()
        self._calls: list[Instruction] = []
        self._writes: set[str] = set()
        self._is_leaf = True
        self._returns = False
        self._saves_link = False
        self._changes_link = False

    def outline(self) -> Outline:
        """Walk until the outline is clear."""
        while (self._pending or self._calls) and (self._is_leaf or not self._returns):
            if len(self._seen) > _MOST_INSTRUCTIONS:
                return Outline()
            if self._pending:
                self._visit(self._pending.pop())
            else:
                self._pass(self._calls.pop())
        if not self._is_leaf:
            return Outline(self._returns)
        return Outline(self._returns, frozenset(self._writes), returns_elsewhere=self._changes_link)

    def _visit(self, pointer: int) -> None:
        if pointer in self._seen:
            return
        self._seen.add(pointer)
        if not self._body.holds(pointer):
            self._is_leaf = False
            self._returns |= self._outlines.of(self._function.callee(pointer), self._depth + 1).returns
            return
        instruction = self._body.instruction(pointer)
        if instruction is None or instruction.is_computed or _is_unknown(instruction):
            self._is_leaf, self._returns = False, True
            return
        self._note_writes(instruction)
        self._returns |= instruction.jump == "return"
        if instruction.jump == "call" and not self._body.is_far_jump(instruction):
            self._is_leaf = False
            self._calls.append(instruction)
        else:
            self._pending += [each for each in (instruction.target, instruction.following) if each is not None]

    def _note_writes(self, instruction: Instruction) -> None:
        link = self._body.platform.convention.link
        self._writes |= instruction.writes
        if instruction.access and link in instruction.access.data_registers:
            self._saves_link = True
        if link in instruction.writes & instruction.reads and not self._saves_link:
            self._changes_link = True
        slot = self._body.instruction(instruction.delay_slot) if instruction.delay_slot is not None else None
        if slot:
            self._writes |= slot.writes

    def _pass(self, call: Instruction) -> None:
        assert call.target is not None and call.following is not None
        goes_on = call.conditional or self._outlines.of(self._function.callee(call.target), self._depth + 1).returns
        if goes_on and self._body.holds(call.following):
            self._pending.append(call.following)
        elif goes_on:
            self._returns = True  # Either the callee is taken wrongly to return, or the code runs on into more.
