"""Conditions compiled to a Python function, for trying many worlds quickly."""

from collections.abc import Callable, Sequence
from typing import Any

from .. import term as ops
from ..evaluation import MEANINGS
from ..term import Term, in_order

_INFIX = {ops.PRODUCT: " * ", ops.AND: " & ", ops.OR: " | ", ops.XOR: " ^ "}
_WITH_CONSTANT = {ops.QUOTIENT: "//", ops.REMAINDER: "%", ops.AT_MOST: "<=", ops.EQUALS: "=="}
_LONGEST_EXPRESSION = 100
"""Python's compiler recurses on a chain of operators, so a longer one is computed by a call."""

COMPILING_TICKS = 20
"""What it costs to compile one term."""
TERMS_PER_TICK = 10
CALL_TICKS = 2


class Program:
    """Computes every part of some conditions from a list of values for their variables."""

    def __init__(self, conditions: Sequence[Term]) -> None:
        self.terms = [term for term in in_order(conditions) if term.op != ops.CONSTANT]
        self.places = {term: place for place, term in enumerate(self.terms)}
        """Where each term's value is in the result of `run`."""
        self.variables = [term for term in self.terms if term.op == ops.VARIABLE]
        calls = sum(term.op == ops.CALL for term in self.terms)
        operands = sum(len(term.operands) for term in self.terms if term.op != ops.SELECTION)
        self.ticks = 1 + operands // TERMS_PER_TICK + CALL_TICKS * calls
        """What one run costs."""

        self._scope: dict[str, Any] = {"MEANINGS": MEANINGS}
        lines = ["def run(values):", f" {''.join(self._name(term) + ',' for term in self.variables)} = values"]
        lines += [f" {self._name(term)} = {self._expression(term)}" for term in self.terms if term.op != ops.VARIABLE]
        lines.append(f" return [{','.join(map(self._name, self.terms))}]")
        exec("\n".join(lines), self._scope)
        self.run: Callable[[Sequence[int]], list[int]] = self._scope.pop("run")

    def _name(self, term: Term) -> str:
        return f"({term.data:#x})" if term.op == ops.CONSTANT else f"t{self.places[term]}"

    def _outside(self, value: object) -> str:
        """Returns a name by which the function can reach an object."""
        name = f"k{len(self._scope)}"
        self._scope[name] = value
        return name

    def _expression(self, term: Term) -> str:
        if term.op == ops.SELECTION:
            return self._selection(term)
        names = [self._name(operand) for operand in term.operands]
        if len(names) > _LONGEST_EXPRESSION:
            return f"MEANINGS[{term.op}]({self._outside(term.data)}, [{','.join(names)}])"
        if term.op == ops.SUM:
            addends = [f"{coefficient:#x} * {name}" for coefficient, name in zip(term.data[1], names, strict=True)]
            return " + ".join([*addends, f"{term.data[0]:#x}"])
        if term.op in _INFIX:
            return _INFIX[term.op].join(names)
        if term.op in _WITH_CONSTANT:
            return f"{names[0]} {_WITH_CONSTANT[term.op]} {term.data:#x}"
        if term.op == ops.CHOICE:
            return f"{names[1]} if {names[0]} else {names[2]}"
        return f"{self._outside(term.data.compute)}({','.join(names)})"

    def _selection(self, term: Term) -> str:
        index, *entries = term.operands
        if all(entry.op == ops.CONSTANT for entry in entries):
            table = self._outside([entry.data for entry in entries])
        else:
            table = f"({','.join(map(self._name, entries))},)"
        return f"{table}[max(0, min({self._name(index)}, {len(entries) - 1}))]"
