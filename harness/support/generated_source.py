"""Functions whose Python source is written at run time, for the few paths where a benchmark justifies it.

The source is registered with `linecache`, so tracebacks and debuggers show it as they would a file.
"""

from __future__ import annotations

import keyword
import linecache
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_INDENT = "    "


def _identifier(text: str) -> str:
    """Turn any text, such as a field's name, into a name that Python accepts."""
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    if not name.isidentifier() or keyword.iskeyword(name):
        return f"_{name}"
    return name


class Function:
    """The source of one function, which is built line by line.

    Only numbers and Twinrun's own words may go into a line. Any other value goes in through `name`, so that nothing
    which a user has written is ever compiled. `title` is the function's name in tracebacks.
    """

    def __init__(self, parameters: str, title: str = "generated", **names: object) -> None:
        self._title = _identifier(title)
        self._lines = [f"def {self._title}({parameters}):"]
        self._globals = names
        self._depth = 1

    def name(self, value: object, hint: str = "value") -> str:
        """Return a name by which the source can refer to `value`. It starts with `hint`, and hides no local."""
        name = f"{_identifier(hint)}_{len(self._globals)}"
        self._globals[name] = value
        return name

    def add(self, *lines: str) -> None:
        """Append lines to the body."""
        self._lines += [_INDENT * self._depth + line for line in lines]

    @contextmanager
    def under(self, heading: str) -> Iterator[None]:
        """Append a line such as "if x:", and indent the lines that are added within the `with` statement."""
        self.add(heading)
        self._depth += 1
        yield
        self._depth -= 1

    def define(self) -> Callable[..., Any]:
        """Compile the source, and return the function."""
        code = _compile(self._title, "\n".join(self._lines) + "\n")
        return specialised(FunctionType(code, self._globals))


@lru_cache(maxsize=256)
def _compile(title: str, source: str) -> CodeType:
    # The checksum tells apart functions that share a title. With no time of change, `linecache` keeps the entry.
    filename = f"<twinrun {title} {zlib.crc32(source.encode()):08x}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    module = compile(source, filename, "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def specialised(function: F) -> F:
    """Give a closure its own copy of its code.

    Python tunes each code object to the types that it meets. Closures that share one, but meet different classes of
    view, would undo each other's tuning again and again.
    """
    function.__code__ = function.__code__.replace()
    return function
