"""Scripts: tapes on which each choice belongs to a name, so that a world can be made again with some values changed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from ..pick import Choice, Tape
from .sources import Cell, Variables

T = TypeVar("T")

Encode = Callable[[int], Sequence[int]]
"""A function that returns the choices which give a variable some value."""


class Script(Tape):
    """Plays back a world's choices, and notes which of them each name takes."""

    def __init__(self, values: Sequence[int] = ()) -> None:
        super().__init__(0)
        self._given: list[int] = list(values)
        self.spans: dict[str, tuple[int, int]] = {}
        """Where each name's choices start and end."""

    def _take(self, low: int, high: int, from_seed: int) -> int:
        position = len(self.choices)
        value = max(low, min(self._given[position] if position < len(self._given) else from_seed, high))
        self.choices.append(tuple.__new__(Choice, (low, high, value)))
        return value

    def integer(self, low: int, high: int) -> int:
        if len(self.choices) < len(self._given) and low <= high:  # Drawing from the seed would be wasted work.
            return self._take(low, high, low)
        return super().integer(low, high)

    def taken_by(self, name: str) -> list[int]:
        """Return the choices that a name took, if any."""
        start, end = self.spans.get(name, (0, 0))
        return [choice.value for choice in self.choices[start:end]]

    def take(self, name: str, draw: Callable[[], T], encode: Encode | None = None, default: int | None = None) -> T:
        """Run a function that takes the choices of one name.

        `encode` gives those choices from the value of the variable of that name, if there is such a variable.
        `default` is the value that the variable has in a world where the name takes no choices.
        """
        start = len(self.choices)
        result = draw()
        self.spans[name] = start, len(self.choices)
        return result


class SteeredScript(Script):
    """Gives the choices of the world that a model describes.

    A name that the model leaves alone takes what it took in the earlier world. A new name draws from a seed.
    """

    def __init__(self, earlier: Script, variables: Variables, model: Mapping[str, int]) -> None:
        super().__init__()
        self.earlier = earlier
        self.model = model
        self._known = variables.values
        self.changed_cells: dict[str, list[tuple[Cell, int]]] = {}
        """For each name that is a whole object, such as noise: those of its numbers that change, with their keys."""
        for name, cell in variables.cells.items():
            if cell.owner and model.get(name, self._known[name]) != self._known[name]:
                self.changed_cells.setdefault(cell.owner.name, []).append((cell, cell.domain.nearest(model[name])))
        self._planned: dict[str, Sequence[int]] = {}

    def plan(self, name: str, choices: Sequence[int]) -> None:
        """Say what a name is to take, for one whose choices follow from several variables."""
        self._planned[name] = choices

    def _choices_of(self, name: str, encode: Encode | None, default: int | None) -> Sequence[int]:
        if name in self._planned:
            return self._planned[name]
        wanted = self.model.get(name)
        if name in self.earlier.spans and (wanted is None or wanted == self._known.get(name) or not encode):
            return self.earlier.taken_by(name)
        if wanted is None:
            wanted = default
        return encode(wanted) if encode and wanted is not None else ()

    def take(self, name: str, draw: Callable[[], T], encode: Encode | None = None, default: int | None = None) -> T:
        self._given += self._choices_of(name, encode, default)
        start = len(self.choices)
        result = super().take(name, draw)
        self._given[start:] = [choice.value for choice in self.choices[start:]]
        return result


def as_it_is(value: int) -> list[int]:
    """Encode a variable that is one choice."""
    return [value]
