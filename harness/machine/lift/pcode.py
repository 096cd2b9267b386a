"""Compiles the p-code of one instruction into the Python functions of its `Meaning`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ...platforms.instruction import Instruction
from ...symbolic import Number
from .formulas import BY_CONSTANT, DIVISIONS, FLOAT_FORMATS, FORMULAS
from .meaning import Effect, State
from .sleigh import CONSTANT, MEMORY, Language, Operation, Varnode
from .statements import Statements, Value

_JUMPS = ("BRANCH", "CALL", "BRANCHIND", "CALLIND", "RETURN")
_LARGEST_CONSTANT_SHIFT = 256

_Byte = tuple[str, int]
"""A byte's space and its offset there."""


class UnknownInput(Exception):
    """The p-code reads a register that is no cell, so that not all of its inputs could be pinned."""


class Unsupported(Exception):
    """The p-code uses something that cannot be compiled. The message names it."""


@dataclass(frozen=True)
class Dialect:
    """How one SLEIGH language maps to a machine's cells. Its other registers count as temporaries."""

    language: Language
    cells: Mapping[str, Varnode]
    lazy: Collection[str] = ()
    """The cells that are set far more often than they are read."""
    ignored: Collection[str] = ()
    """The language's own operations that have no effect here."""
    formulas: Mapping[str, str] = field(default_factory=dict)
    """What its own operations compute, written as in `formulas`."""
    stand_ins: Mapping[Varnode, Varnode] = field(default_factory=dict)
    """For a temporary that may be read before it is set, the register that it is taken to be a copy of."""
    zeros: Collection[Varnode] = ()
    """The registers that are no cells, and that are only ever read in order to be set again."""
    mode: tuple[Varnode, int] | None = None
    """The register that says which instruction set a jump leads to, as mode bits, and what it starts as."""

    skips_whole: bool = False
    """Whether any instruction may have a condition that skips it, which the `Meaning` is then to have."""

    def bytes_of(self, node: Varnode) -> list[_Byte]:
        """List the bytes of a varnode, the least significant first."""
        found = [(node.space, offset) for offset in range(node.offset, node.offset + node.size)]
        if self.language.byte_order == "big":
            found.reverse()
        return found

    @cached_property
    def owners(self) -> dict[_Byte, tuple[str, int]]:
        """For each byte of a cell: the cell, and the byte's significance in it."""
        return {byte: (cell, n) for cell, node in self.cells.items() for n, byte in enumerate(self.bytes_of(node))}

    def footprint(self, operations: Iterable[Operation]) -> tuple[set[str], set[str]]:
        """Return the cells that p-code reads or only partly sets, and those that it sets."""
        read: set[_Byte] = set()
        written: set[_Byte] = set()
        for operation in operations:
            read.update(byte for node in operation.inputs for byte in self.bytes_of(node) if byte not in written)
            if operation.output:
                written.update(self.bytes_of(operation.output))
        reads, writes = ({self.owners[byte][0] for byte in each if byte in self.owners} for each in (read, written))
        return reads | {cell for cell in writes if not written.issuperset(self.bytes_of(self.cells[cell]))}, writes


class Compiled(NamedTuple):
    """The two functions of a `Meaning`."""

    condition: Callable[[State], Number] | None
    effect: Effect


class _Part(NamedTuple):
    """One byte of a value."""

    value: Value
    significance: int
    size: int
    """The size of the whole value."""


def compile_instruction(dialect: Dialect, instruction: Instruction, operations: Sequence[Operation]) -> Compiled:
    """Compile p-code, or raise Unsupported or UnknownInput."""
    return _Compiler(dialect, instruction, operations).compile()


class _Compiler:
    """Runs through p-code once, and notes for each byte which value it holds.

    A branch that passes over the whole instruction, or that leaves it, becomes the instruction's condition. Any other
    forward branch becomes a choice of values.
    """

    def __init__(self, dialect: Dialect, instruction: Instruction, operations: Sequence[Operation]) -> None:
        self._dialect = dialect
        self._instruction = instruction
        self._operations = operations
        self._end = (instruction.pointer & ~(dialect.mode[1] if dialect.mode else 0)) + instruction.size
        self._statements = Statements()
        self._bytes: dict[_Byte, _Part] = {}
        self._initial: dict[str, Value] = {}
        self._skips: list[tuple[int, Value]] = []  # the open inner branches: where each leads, and if it is taken
        self._condition: Value | None = None
        self._target: Value | None = None

    def compile(self) -> Compiled:
        """Return the functions."""
        if self._dialect.mode:
            self._write(*self._dialect.mode)
        for node in self._dialect.zeros:
            self._write(node, 0)
        for index, operation in enumerate(self._operations):
            if self._target is not None:
                raise Unsupported("p-code after a jump")
            self._skips = [skip for skip in self._skips if skip[0] > index]
            self._step(index, operation)
        self._skips = []
        cells = {cell: self._read(self._dialect.cells[cell]) for cell in self._cells_written()}
        changed = {cell: value for cell, value in cells.items() if value != self._initial.get(cell)}
        effect = self._statements.effect(changed, self._dialect.lazy, self._target)
        if self._condition is None:
            return Compiled(None, effect)
        return Compiled(self._statements.condition(self._condition), effect)

    def _cells_written(self) -> list[str]:
        owners = self._dialect.owners
        return list(dict.fromkeys(owners[byte][0] for byte in self._bytes if byte in owners))

    def _step(self, index: int, operation: Operation) -> None:
        name, output, inputs = operation
        if name == "CBRANCH":
            self._branch(index, inputs[0], self._read(inputs[1]))
        elif name == "BRANCH" and (inputs[0].space == CONSTANT or not self._instruction.jump):
            self._branch(index, inputs[0], self._runs())
        elif name in _JUMPS:
            self._jump(inputs[0].offset if name in ("BRANCH", "CALL") else self._read(inputs[0]))
        elif name == "STORE":
            address, value = map(self._read, inputs)
            self._access(f"state.store({address}, {inputs[1].size}, {value})", [address, value])
        elif output:
            self._write(output, self._result(name, inputs, output.size))
        elif name not in self._dialect.ignored:
            raise Unsupported(name)

    # Control.

    def _branch(self, index: int, to: Varnode, is_taken: Value) -> None:
        is_last = index == len(self._operations) - 1
        if to.space == CONSTANT:
            if not 0 < to.offset <= len(self._operations):
                raise Unsupported("a loop")
            self._skip(index + to.offset, is_taken)
        elif self._instruction.jump and is_last:
            self._set_condition(is_taken)
            self._jump(to.offset)
        elif to.offset != self._end:
            raise Unsupported("a branch out of the middle")
        elif self._has_done_nothing() and (self._instruction.jump or self._dialect.skips_whole):
            self._set_condition(self._statements.compute(f"negate({is_taken})", [is_taken]))
        else:
            self._skip(len(self._operations), is_taken)

    def _has_done_nothing(self) -> bool:
        return not (self._condition is not None or self._skips or self._statements.actions or self._cells_written())

    def _set_condition(self, holds: Value) -> None:
        if not self._has_done_nothing():
            raise Unsupported("a conditional jump with another effect")
        self._condition = holds

    def _skip(self, until: int, is_taken: Value) -> None:
        runs = self._runs()
        if runs != 1:
            is_taken = self._statements.compute(f"{runs} & {is_taken}", [runs, is_taken])
        if is_taken != 0:
            self._skips.append((until, is_taken))

    def _runs(self) -> Value:
        """Return the condition under which no inner branch passes over the present operation."""
        skipped = [is_taken for _, is_taken in self._skips]
        return self._statements.compute(f"negate({' | '.join(map(str, skipped)) or 0})", skipped)

    def _jump(self, address: Value) -> None:
        if self._skips:
            raise Unsupported("a jump under an inner branch")
        self._target = address
        if self._instruction.target is not None:
            self._target = self._instruction.target
        elif self._dialect.mode:
            mode = self._read(self._dialect.mode[0])
            self._target = self._statements.compute(f"{address} | {mode}", [address, mode])

    # Values.

    def _access(self, expression: str, inputs: Sequence[Value]) -> Value:
        if self._skips:
            raise Unsupported("an access under an inner branch")
        return self._statements.act(expression, inputs)

    def _result(self, name: str, inputs: Sequence[Varnode], size: int) -> Value:
        values = [self._read(node) for node in inputs]
        if name in ("COPY", "INT_ZEXT"):
            return values[0]
        if name == "LOAD":
            return self._access(f"state.load({values[0]}, {size})", values)
        if name == "SUBPIECE":
            return self._cut(_Part(values[0], inputs[1].offset, inputs[0].size), size)
        if name in ("BOOL_AND", "INT_AND") and 0 in values:
            return 0
        if name in DIVISIONS:
            return self._statements.act(_filled(DIVISIONS[name], inputs, values, size), values)
        formula = FORMULAS.get(name) or self._dialect.formulas.get(name)
        if formula is None:
            raise Unsupported(name)
        if name in BY_CONSTANT and isinstance(values[1], int) and values[1] <= _LARGEST_CONSTANT_SHIFT:
            formula = BY_CONSTANT[name]
        return self._statements.compute(_filled(formula, inputs, values, size), values)

    def _cut(self, first: _Part, size: int) -> Value:
        """Return `size` bytes of a value, from this one up."""
        expression = str(first.value)
        if first.significance:
            expression = f"({expression} >> {8 * first.significance})"
        if first.significance + size < first.size:
            expression = f"{expression} & {(1 << 8 * size) - 1:#x}"
        if expression == first.value:
            return first.value
        return self._statements.compute(expression, [first.value])

    def _read(self, node: Varnode) -> Value:
        if node.space == CONSTANT:
            return node.offset & (1 << 8 * node.size) - 1
        if node.space == MEMORY:
            return self._access(f"state.load({node.offset}, {node.size})", [])
        parts = enumerate(self._part(byte) for byte in self._dialect.bytes_of(node))
        pieces = []
        for _, group in groupby(parts, lambda each: (each[1].value, each[1].significance - each[0])):
            (position, first), *others = group
            pieces.append((self._cut(first, 1 + len(others)), position))
        pieces = [piece for piece in pieces if piece[0] != 0] or [(0, 0)]
        if pieces == [(pieces[0][0], 0)]:
            return pieces[0][0]
        joined = " + ".join(f"({value} << {8 * position})" for value, position in pieces)
        return self._statements.compute(joined, [value for value, _ in pieces])

    def _part(self, byte: _Byte) -> _Part:
        if byte in self._bytes:
            return self._bytes[byte]
        if stand_in := self._dialect.stand_ins.get(Varnode(*byte, 1)):
            byte = stand_in.space, stand_in.offset
        if byte not in self._dialect.owners:
            raise UnknownInput
        cell, significance = self._dialect.owners[byte]
        self._initial[cell] = self._statements.ask(f"state.get({cell!r})")
        return _Part(self._initial[cell], significance, self._dialect.cells[cell].size)

    def _write(self, node: Varnode, value: Value) -> None:
        if node.space == MEMORY:
            self._access(f"state.store({node.offset}, {node.size}, {value})", [value])
            return
        places = self._dialect.bytes_of(node)
        if self._skips and all(byte in self._bytes or byte in self._dialect.owners for byte in places):
            runs, before = self._runs(), self._read(node)
            if isinstance(runs, int):
                value = value if runs else before
            else:
                runs = self._statements.ask(f"state.known({runs})", [runs])
                value = self._statements.compute(f"choose({runs}, {value}, {before})", [runs, value, before])
        for significance, byte in enumerate(places):
            self._bytes[byte] = _Part(value, significance, node.size)


def _filled(formula: str, inputs: Sequence[Varnode], values: Sequence[Value], size: int) -> str:
    """Return a formula with these inputs in it, for an output of this size."""
    formats = {"f": FLOAT_FORMATS.get(inputs[0].size), "g": FLOAT_FORMATS.get(size)}
    if any(name is None and f"{{{key}}}" in formula for key, name in formats.items()):
        raise Unsupported("a float of an unusual size")
    fields = {"bits": 8 * inputs[0].size, "mask": hex((1 << 8 * size) - 1), **formats}
    for letter, node, value in zip("ab", inputs, values, strict=False):
        fields[letter] = value
        fields[f"s{letter}"] = f"signed({value}, {8 * node.size})"
    return formula.format_map(fields)
