"""Checks that a caller's port calls its callee's port. A copy of that code would have been checked by nobody."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType

from ...declare.case import Case
from ...result import Callee
from ...sides.python import PythonSide
from ...support.user_code import is_users
from ...world.image import WorldImage
from ..comparison import Comparison

_NOT_CALLED = "this port never calls the function that that case checks"


def object_to_copies(comparison: Comparison, callees: list[Callee], worlds: Iterable[WorldImage]) -> None:
    """Add an objection to each callee that has directions to lend, and whose port none of these worlds calls."""
    if not isinstance(comparison.port, PythonSide):
        return
    cases = {case.name: case for case in comparison.case.foundations}
    lending = [callee for callee in callees if callee["directions"] and callee["case"] in cases]
    uncalled = {callee["case"]: _checked_by(cases[callee["case"]]) for callee in lending}
    called: set[CodeType] = set()

    def on_call(frame: FrameType, event: str, argument: object) -> None:
        called.add(frame.f_code)

    previous = sys.gettrace()
    for world in worlds if uncalled else ():
        sys.settrace(on_call)
        try:
            comparison.port.observe(world)
        finally:
            sys.settrace(previous)
        uncalled = {name: codes for name, codes in uncalled.items() if codes.isdisjoint(called)}
        if not uncalled:
            return
    for callee in lending:
        if callee["case"] in uncalled:
            callee["objections"].append(_NOT_CALLED)


def _checked_by(case: Case) -> set[CodeType]:
    """Return the code of the functions that may be a case's port. Those that it merely uses are left out if can be."""
    named = list(_named_by(case.port, {case.port}))
    namesakes = [
        each for each in named if each.__name__.lower() in (case.name.lower(), str(case.routine.where).lower())
    ]
    ported = [each for each in named if not _is_in_cases(each)]
    return {case.port.__code__, *(each.__code__ for each in namesakes or ported or named)}


def _is_in_cases(function: object) -> bool:
    return getattr(function, "__module__", "").partition(".")[0] == "cases"


def _named_by(function: object, seen: set[object]) -> Iterator[FunctionType]:
    """Yield the user's functions that a function's code names, and those that its helpers in `cases/` name."""
    if not isinstance(function, FunctionType):
        return
    names = set(_names_in(function.__code__))
    pending = [function.__globals__[name] for name in names if name in function.__globals__]
    pending += [cell.cell_contents for cell in function.__closure__ or ()]
    pending += [module for name, module in sys.modules.items() if name in names or name.rpartition(".")[2] in names]
    visited: set[int] = set()
    while pending:
        value = pending.pop()
        value = getattr(value, "__func__", None) or getattr(value, "__wrapped__", value)
        if id(value) in visited:
            continue
        visited.add(id(value))
        if isinstance(value, FunctionType) and is_users(value.__code__.co_filename) and value not in seen:
            seen.add(value)
            yield value
            if _is_in_cases(value):
                yield from _named_by(value, seen)
        elif isinstance(value, type):
            pending += [vars(base)[name] for base in value.__mro__ for name in names if name in vars(base)]
        elif isinstance(value, ModuleType):
            pending += [member for name, member in vars(value).items() if name in names]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
