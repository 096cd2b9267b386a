"""Reads the values that a Python port has at hand at some of its statements, whether or not it uses them there."""

from __future__ import annotations

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache
from types import CodeType, FrameType, ModuleType
from typing import Any

from .probes import Site
from .python_sample import PythonSample
from .source import SourceFile
from .specimens import Specimen

Reading = dict[str, Any]
"""The values at one turn of a site, by the text that gives each. Such a text is called a term.

A value is an integer, a frozen set, None, or else `OTHER`.
"""
OTHER = object()

_MOST_TURNS = 32
_EARLIER_FRAMES = 2
_DEEPEST_FIELD = 2
_FEW_FIELDS = 16
"""Of an object with more fields, only those that the port's file names are read."""
_WORK_FOR_A_VALUE = 2


class Readings:
    """Takes the readings of some sites. It runs the port once more in each specimen that is asked about."""

    def __init__(self, sample: PythonSample, sites: Iterable[Site]) -> None:
        self._sample = sample
        self._places = {site.number for site in sites}
        self._of_specimen = cache(self._take)
        self._items = cache(_items_read_by)
        self._words = cache(lambda file: set(re.findall(r"\w+", file.text)))
        self._fields: dict[tuple[type, SourceFile], list[str]] = {}

    def at(self, site: Site, specimen: Specimen) -> list[Reading]:
        """Return a reading for each of the first turns that the unchanged port takes at a site."""
        return self._of_specimen(specimen).get(site.number, [])

    def _take(self, specimen: Specimen) -> dict[int, list[Reading]]:
        found: dict[int, list[Reading]] = defaultdict(list)

        def look(place: int, frame_index: int, value: Any) -> Any:
            is_wanted = place in self._places and 0 <= specimen.last_frame - frame_index <= _EARLIER_FRAMES
            if is_wanted and len(found[place]) < _MOST_TURNS:
                found[place].append(self._read(self._sample.sites.all[place]))
            return value

        self._sample.try_overruling(specimen, look)
        return found

    def _read(self, site: Site) -> Reading:
        frame = _running_frame(site.file)
        variables = frame.f_locals
        roots = {name: value for name, value in variables.items() if name.isidentifier()}
        for text, code in self._items(site.piece.node).items():
            with suppress(Exception):  # Its variables may have no values yet.
                roots[text] = eval(code, frame.f_globals, variables)
        reading = dict(pair for term, value in roots.items() for pair in self._terms(term, value, site.file, 0))
        self._sample.budget.used += _WORK_FOR_A_VALUE * len(reading)
        return reading

    def _terms(self, term: str, value: Any, file: SourceFile, depth: int) -> Iterator[tuple[str, Any]]:
        """Yield a term with its value, and likewise the fields of an object."""
        if value is None or isinstance(value, int):
            yield term, value
        elif isinstance(value, Set):
            yield term, frozenset(value)
        elif not (callable(value) or isinstance(value, Sequence | Mapping | float | ModuleType)):
            yield term, OTHER
            for name in self._fields_of(value, file) if depth < _DEEPEST_FIELD else ():
                with suppress(Exception):  # A field may refuse to be read.
                    yield from self._terms(f"{term}.{name}", getattr(value, name), file, depth + 1)

    def _fields_of(self, value: object, file: SourceFile) -> list[str]:
        key = type(value), file
        if key not in self._fields:
            names = [name for name in dir(value) if name[0] != "_" and not callable(getattr(key[0], name, None))]
            self._fields[key] = [name for name in names if len(names) <= _FEW_FIELDS or name in self._words(file)]
        return self._fields[key]


def _running_frame(file: SourceFile) -> FrameType:
    """Return the innermost call that runs a file's code."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename != file.path:
        frame = frame.f_back
    assert frame
    return frame


def _items_read_by(function: ast.stmt) -> dict[str, CodeType]:
    """Compile each expression such as `units[n]` in a function, unless it calls something."""
    found = {}
    for node in (each for statement in getattr(function, "body", ()) for each in ast.walk(statement)):
        if isinstance(node, ast.Subscript) and not any(
            isinstance(each, ast.Call | ast.Slice) for each in ast.walk(node)
        ):
            found[ast.unparse(node)] = compile(ast.unparse(node), "<term>", "eval")
    return found
