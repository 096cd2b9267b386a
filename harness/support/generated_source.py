"""Python source that is written for one layout or hook, so that what is known beforehand costs nothing later."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


class Function:
    """Only integers and our own words go into its text. All else goes in by `name`."""

    def __init__(self, parameters: str, **names: object) -> None:
        self._lines, self._names = [f"def compiled({parameters}):"], names

    def name(self, value: object) -> str:
        name = f"known{len(self._names)}"
        self._names[name] = value
        return name

    def add(self, *lines: str) -> None:
        self._lines += [f"    {line}" for line in lines]

    def define(self) -> Callable[..., Any]:
        return specialised(FunctionType(_code("\n".join(self._lines)), self._names))


@lru_cache(maxsize=256)  # most fields have the same text
def _code(text: str) -> CodeType:
    return next(each for each in compile(text, "<twinrun>", "exec").co_consts if isinstance(each, CodeType))


def specialised(function: F) -> F:
    """Give a function its own copy of its code, which Python can then tune to the types that it alone meets."""
    function.__code__ = function.__code__.replace()
    return function


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines] or ["    pass"]


def listed(stem: str, count: int, suffix: str = "") -> str:
    """Such as "raw0, raw1, ", to go between brackets."""
    return "".join(f"{stem}{n}{suffix}, " for n in range(count))
