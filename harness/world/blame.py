"""Errors in making a world, with the place in the user's case that has to change."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from ..support.errors import DoesNotFit, InputError
from ..support.user_code import explain_error, is_users, line_name

SourceLine = tuple[str, int]
"""The name of a file, and the number of a line in it."""


class GenerationError(InputError):
    """A range or an `aim` has failed. The message already says where, so the fields around it add nothing."""


def users_line() -> SourceLine | None:
    """Return the innermost line of the user's code that is running now."""
    frame = inspect.currentframe()
    while frame is not None:
        if is_users(frame.f_code.co_filename):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return None


class FieldName(NamedTuple):
    """A field as messages name it: by its class, its name, and the line that declares it."""

    owner: str
    name: str
    declared_at: SourceLine | None

    def __str__(self) -> str:
        if self.declared_at is None:
            return f"{self.owner}.{self.name}"
        return f"{self.owner}.{self.name} ({line_name(*self.declared_at)})"

    def blame(self, error: Exception) -> NoReturn:
        """Raise an error that came from this field's range again, with the field's name."""
        _raise_from(f"the range of {self}", error)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Blame this field for any error within the `with` statement."""
        try:
            yield
        except Exception as error:
            self.blame(error)


def blame_aim(owner: str, error: Exception) -> NoReturn:
    """Raise an error that came from a class's `aim` again, with the line that it came from."""
    _raise_from(f"{owner}.aim", error)


def _raise_from(culprit: str, error: Exception) -> NoReturn:
    if isinstance(error, GenerationError | MemoryError):
        raise error
    explanation = explain_error(error)
    if isinstance(error, DoesNotFit):  # Its message needs no class name.
        explanation = explanation.replace(f"{type(error).__name__}: ", "", 1)
    raise GenerationError(f"in {culprit}: {explanation}") from error
