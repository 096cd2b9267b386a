"""A value that its type cannot hold, as data from which a report can name the likely slip."""

from __future__ import annotations

from typing import NamedTuple

from .errors import DoesNotFit


class Misfit(NamedTuple):
    """An integer, and the name of the type that cannot hold it, such as "u16"."""

    value: int
    type_name: str


class ValueDoesNotFit(DoesNotFit):
    """The error that a type raises for a value that it cannot hold."""

    def __init__(self, value: object, type_name: str) -> None:
        super().__init__(f"{value!r:.80} does not fit {type_name}")
        self.value = value
        self.type_name = type_name


def misfit_behind(error: BaseException | None) -> Misfit | None:
    """Return the integer that did not fit, even if the error was raised anew with the name of its field."""
    while isinstance(error, DoesNotFit):
        if isinstance(error, ValueDoesNotFit) and isinstance(error.value, int):
            return Misfit(int(error.value), error.type_name)
        error = error.__context__
    return None
