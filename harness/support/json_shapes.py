"""Whether what a JSON file holds has the type that the code takes it for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict


@cache
def shape(type: Any) -> Callable[[Any], bool]:
    """The test for a TypedDict, or for what one is made of. A tuple is a list of that length."""
    origin, arguments = get_origin(type), get_args(type)
    if type is Any:
        return lambda value: True
    if is_typeddict(type):
        hints = get_type_hints(type, include_extras=True)
        members = [(name, shape(hint), get_origin(hint) is NotRequired) for name, hint in hints.items()]
        return lambda value: (
            isinstance(value, dict)
            and all(fits(value[name]) if name in value else optional for name, fits, optional in members)
        )
    if origin is Literal:
        return lambda value: value in arguments
    tests = [shape(argument) for argument in arguments]
    if origin in (Union, UnionType, NotRequired):
        return lambda value: any(fits(value) for fits in tests)
    if origin is list:
        return lambda value: isinstance(value, list) and all(map(tests[0], value))
    if origin is dict:
        return lambda value: isinstance(value, dict) and all(map(tests[1], value.values()))
    if origin is tuple:
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(fits(each) for fits, each in zip(tests, value, strict=True))
        )
    return lambda value: isinstance(value, int | float if type is float else type)
