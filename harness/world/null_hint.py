"""Advice for code that uses a pointer which its range, ZERO, has left null."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator, Mapping
from typing import Any

from ..support.user_code import is_users
from .blame import FieldName
from .fields import Field
from .fixed_array import Array
from .pointers import Pointer
from .ranges import ZERO
from .structs import Layout
from .types import Type

_MOST_NAMED = 3


def null_hint(owner: str, fields: Mapping[str, Field], error: BaseException | None) -> str:
    """Return a sentence to append to an error that came from using None, or "" if no ZERO pointer is a likely cause.

    `owner` and `fields` are the name and the bound fields of the world's class.
    """
    # Python has no other sign that a TypeError was about None. A wrong guess costs only a sentence.
    if not isinstance(error, TypeError | AttributeError) or "NoneType" not in str(error):
        return ""
    candidates = list(_null_pointers(owner, fields, set()))
    words = _words_of_failing_line(error)
    suspects = [name for name, _ in candidates if name.name in words]
    if not suspects and isinstance(error, TypeError):  # The pointer has been passed on, and then indexed.
        suspects = [name for name, pointer in candidates if isinstance(pointer.target, Array)]
    if not suspects:
        return ""
    names = " and ".join(map(str, suspects[:_MOST_NAMED]))
    return f". ZERO leaves {names} null: for a pointer to zeros, write maybe(1, ZERO)"


def _words_of_failing_line(error: BaseException) -> set[str]:
    lines = [frame.line or "" for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    return set(re.findall(r"\w+", lines[-1])) if lines else set()


def _null_pointers(
    owner: str, fields: Mapping[str, Field], seen: set[Type[Any]]
) -> Iterator[tuple[FieldName, Pointer[Any]]]:
    """Yield the pointers whose range is ZERO, among these fields and in the structs that the others lead to."""
    for name, field in fields.items():
        type = field.type
        if isinstance(type, Pointer) and field.values is ZERO:
            yield FieldName(owner, name, field.declared_at), type
            continue
        while isinstance(type, Array | Pointer) and type not in seen and field.values is not ZERO:
            seen.add(type)
            type = type.element if isinstance(type, Array) else type.target
        if isinstance(type, Layout) and type not in seen:
            seen.add(type)
            yield from _null_pointers(type.name, type.fields, seen)
