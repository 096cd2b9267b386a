"""Turns an instruction's definition into lines of Python, and learns from it which cells the instruction uses.

The lines keep the cells in a list called `R`, and call the functions that `blocks.Blocks` gives them. Nothing goes into
them but numbers and Twinrun's own words.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ...numbers import signed
from . import flow
from .cpu import Cpu, Real, Value
from .decode import decode
from .definitions import DEFINITIONS
from .registers import INDEXES, LOWEST_STACK

_INDENT = "    "
_INLINE = {
    "shift_left": "({} << {} & 0xFFFFFFFF)",
    "shift_right": "({} >> {})",
    "leading_zeros": "(32 - ({}).bit_length())",
    "negative": "(-{})",
    "magnitude": "abs({})",
    "is_not_negative": "({} >= 0)",
}
"""The functions that are written out, since a call would take longer than they do."""

_Operator = Callable[["Expression", Value], Value]


def _infix(symbol: str, neutral: int | None = None) -> _Operator:
    def combine(left: Expression, right: Value) -> Value:
        if isinstance(right, int) and right == neutral:
            return left
        return Expression(f"({left} {symbol} {right})")

    return combine


def _reflected(symbol: str) -> _Operator:
    return lambda right, left: Expression(f"({left} {symbol} {right})")


class Expression:
    """Stands for a value that only the running code has. Its operators write a longer expression."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        raise TypeError("a definition cannot branch on a value that only the running code has")

    __add__ = __radd__ = _infix("+", 0)
    __mul__ = __rmul__ = _infix("*", 1)
    __or__ = __ror__ = _infix("|", 0)
    __xor__ = __rxor__ = _infix("^", 0)
    __and__ = __rand__ = _infix("&")
    __sub__, __rsub__ = _infix("-", 0), _reflected("-")
    __lshift__, __rshift__ = _infix("<<", 0), _infix(">>", 0)
    __lt__, __le__, __gt__, __ge__ = _infix("<"), _infix("<="), _infix(">"), _infix(">=")
    __eq__, __ne__ = _infix("=="), _infix("!=")


class Source(Cpu):
    """Writes the lines of one instruction. It sets the cells last, so that a halt leaves them as they were."""

    def __init__(self, site: int) -> None:
        self.lines: list[str] = []
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        self.always_halts = False
        self._site = site
        self._sets: dict[str, Value] = {}
        self._locals = 0

    def _new_local(self) -> Expression:
        self._locals += 1
        return Expression(f"v{self._locals}")

    def get(self, cell: str) -> Value:
        self.reads.add(cell)
        return Expression(f"R[{INDEXES[cell]}]")

    def set(self, cell: str, value: Value) -> None:
        self.writes.add(cell)
        self._sets[cell] = value

    def kept(self, value: Value) -> Value:
        if not isinstance(value, Expression) or value.text.isidentifier():
            return value
        local = self._new_local()
        self.lines.append(f"{local} = {value}")
        return local

    def choose(self, condition: Value, if_so: Value, if_not: Value) -> Value:
        return Expression(f"({if_so} if {condition} else {if_not})")

    def call(self, name: str, *operands: Value) -> Value:
        if name in _INLINE:
            return Expression(_INLINE[name].format(*operands))
        return Expression(f"{name}({', '.join(map(str, operands))})")

    def signed(self, value: Value, bits: int = 32) -> Value:
        if isinstance(value, int):
            return signed(value, bits)
        half = 1 << bits - 1
        return ((value if bits == 32 else value & 2 * half - 1) ^ half) - half

    def load(self, address: Value, size: int) -> Value:
        return self.act(f"load{size}", address)[0]

    def store(self, address: Value, size: int, value: Value) -> None:
        self.act(f"store{size}", address, value, results=0)

    def act(self, name: str, *operands: Value, results: int = 1) -> list[Value]:
        names = [self._new_local() for _ in range(results)]
        call = self.call(name, self._site, *operands)
        self.lines.append(f"{', '.join(map(str, names))} = {call}" if names else str(call))
        return names

    def set_reals(self, reals: dict[str, Real]) -> None:
        self.writes.update(reals)
        targets = [f"R[{INDEXES[cell]}]" for cell in reals]
        values = list(dict.fromkeys(map(str, reals.values())))
        assignment = f"{(' = ' if len(values) == 1 else ', ').join(targets)} = {', '.join(values)}"
        self.lines += [f"try: {assignment}", "except Suppressed: pass"]

    def halt_if(self, condition: Value, cause: str) -> None:
        if isinstance(condition, Expression):
            self.lines.append(f"if {condition}: halt({self._site}, {cause!r})")
        elif condition:
            self.lines.append(f"halt({self._site}, {cause!r})")
            self.always_halts = True

    def set_cells(self) -> None:
        """Write the lines that set the cells. Every value is worked out before any is stored."""
        if self._sets:
            targets = ", ".join(f"R[{INDEXES[cell]}]" for cell in self._sets)
            self.lines.append(f"{targets} = {', '.join(map(str, self._sets.values()))}")
        if "sp" in self._sets:
            stack_pointer, lowest = f"R[{INDEXES['sp']}]", f"R[{LOWEST_STACK}]"
            self.lines.append(f"if {stack_pointer} < {lowest}: {lowest} = {stack_pointer}")


class Translation(NamedTuple):
    """The lines of one instruction, and what writing them has shown."""

    lines: tuple[str, ...]
    reads: frozenset[str]
    writes: frozenset[str]
    ends_block: bool
    """Whether the lines never come to their end. Those of a branch return the code pointer at which to go on."""


@lru_cache(maxsize=1 << 14)
def translate(word: int, pointer: int) -> Translation:
    """Return the translation of an instruction."""
    op, source = decode(word), Source(pointer)
    is_branch = op.name in flow.BRANCHES
    if is_branch:
        _branch(source, word, pointer)
    else:
        DEFINITIONS[op.name](source, op)
        source.set_cells()
    ends_block = is_branch or source.always_halts
    return Translation(tuple(source.lines), frozenset(source.reads), frozenset(source.writes), ends_block)


def _branch(source: Source, word: int, pointer: int) -> None:
    """Write a branch. A direction is marked as the branch's code pointer, plus 1 if it is taken."""
    op = decode(word)
    condition = flow.condition(source, op)
    if condition is not None and flow.counts(op):
        condition = source.kept(condition)
    target = flow.branch(source, op, pointer)
    source.set_cells()
    if condition is not None:
        source.lines += [
            f"if not {condition}:",
            f"{_INDENT}mark({pointer}); return {pointer + 4}",
            f"mark({pointer + 1})",
        ]
    if op.name == "bclr" and not flow.links(op):
        source.lines.append(f"if {target} not in return_addresses: note_return({pointer}, {target})")
    elif isinstance(target, Expression):
        source.lines.append(f"note_jump({pointer}, {target})")
    source.lines.append(f"return {target}")
