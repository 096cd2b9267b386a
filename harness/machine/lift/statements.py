"""A straight list of assignments, which is written out as a Python function without those that nothing needs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...support.generated_source import Function
from .formulas import NAMES

Value = int | str
"""A constant, or the name of a local variable."""


class _Statement(NamedTuple):
    expression: str
    inputs: tuple[str, ...]
    uses_state: bool
    """Whether it must run at once if it runs at all, and not when a lazy flag is asked for."""


class Statements:
    """Assignments to local variables, each of which is set once. They may refer to the `State` as `state`."""

    def __init__(self) -> None:
        self._statements: dict[str, _Statement] = {}
        self._names: dict[str, str] = {}
        self.actions: list[Value] = []
        """The variables whose statements must run even if their value is not used."""

    def compute(self, expression: str, inputs: Sequence[Value]) -> Value:
        """Return the value of an expression that depends on its inputs alone."""
        if all(isinstance(each, int) for each in inputs):
            return int(eval(expression, dict(NAMES)))  # It holds only numbers and our own formulas.
        return self._names.get(expression) or self._add(expression, inputs, uses_state=False)

    def ask(self, expression: str, inputs: Sequence[Value] = ()) -> Value:
        """Return the value of an expression that reads the state."""
        return self._names.get(expression) or self._add(expression, inputs, uses_state=True)

    def act(self, expression: str, inputs: Sequence[Value]) -> Value:
        """Return the value of an expression that touches memory or decides something."""
        name = self._add(expression, inputs, uses_state=True)
        self.actions.append(name)
        return name

    def _add(self, expression: str, inputs: Sequence[Value], uses_state: bool) -> str:
        name = self._names[expression] = f"v{len(self._statements)}"
        variables = tuple(each for each in inputs if isinstance(each, str))
        self._statements[name] = _Statement(expression, variables, uses_state)
        return name

    def _needed(self, values: Iterable[Value | None]) -> list[str]:
        """List, in order, the variables that these values depend on."""
        needed = {value for value in values if isinstance(value, str)}
        for name in reversed(self._statements):
            if name in needed:
                needed.update(self._statements[name].inputs)
        return [name for name in self._statements if name in needed]

    def condition(self, value: Value) -> Callable[..., Any]:
        """Return a function of the state that gives one value and does nothing else."""
        function = Function("state", "condition", **NAMES)
        self._write(function, self._needed([value]))
        function.add(f"return {value}")
        return function.define()

    def effect(self, cells: Mapping[str, Value], lazy: Collection[str], result: Value | None) -> Callable[..., Any]:
        """Return a function of the state that acts, sets the cells and returns the result."""
        function = Function("state", "effect", **NAMES)
        from_state = [name for name in self._needed(cells.values()) if self._statements[name].uses_state]
        at_once = [value for cell, value in cells.items() if cell not in lazy]
        eager = self._needed([*self.actions, *from_state, *at_once, result])
        self._write(function, eager)
        function.add("written = state.written")
        for number, (cell, value) in enumerate(cells.items()):
            if isinstance(value, int) or value in eager:
                function.add(f"written[{cell!r}] = {value}")
                continue
            with function.under(f"def later{number}():"):
                self._write(function, [name for name in self._needed([value]) if name not in eager])
                function.add(f"return {value}")
            function.add(f"written[{cell!r}] = Lazy(later{number})")
        function.add(f"return {result}")
        return function.define()

    def _write(self, function: Function, names: Iterable[str]) -> None:
        function.add(*(f"{name} = {self._statements[name].expression}" for name in names))
