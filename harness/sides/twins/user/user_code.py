"""The context in which the user's functions have their rewritten code, and the obstacles that were found in it."""

from __future__ import annotations

import inspect
import types
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from ....declare.case import Case
from ....hooks import Call, InlinedRng
from ....libc.hook import LibcFunction
from ....symbolic.path import allow_escapes
from ..sites import Line
from ..work import Meter
from .callees import CACHE, known_callee
from .kinds import (
    CONTAINERS,
    SCALARS,
    implicit_callees,
    is_known_class,
    is_known_module,
    is_users_class,
    is_users_function,
    name_of,
)
from .reach import Reach, cell_contents
from .runtime import RUNTIME
from .statements import replacements
from .static import obstacles_in
from .syntax import Definition

_DEEPEST = 16
"""Containers are looked into no deeper than this, since one may hold itself."""
_WRAPPERS = ("harness.hooks", "harness.libc")
"""The modules of Twinrun's own functions that a hook may hold in the place of the user's."""


def _functions_of(case: Case) -> list[Any]:
    """Return the functions of a case that Twinrun itself calls in a run."""
    functions: list[Any] = [case.port, *case.assume.values()]
    if case.frames:
        functions += [case.frames.before, case.frames.until, case.frames.first[1] if case.frames.first else None]
    for hook in case.hooks:
        if isinstance(hook, Call):
            functions += [hook.answer, hook.port, hook.sees, hook.except_when]
        elif isinstance(hook, InlinedRng):
            functions.append(hook.step)
        elif isinstance(hook, LibcFunction):
            functions.append(hook.function)
    return [function for function in functions if callable(function)]


def _ports_of(case: Case) -> list[Any]:
    """Return those of them that only the port's side runs."""
    first = [case.frames.first[1]] if case.frames and case.frames.first else []
    return [case.port, *first, *(hook.port for hook in case.hooks if isinstance(hook, Call))]


def _changing(name: str) -> str:
    return f"a run changes {name}, which outlives it"


class UserCode:
    """A context for the code of one case, which may be entered again from within. Nothing may be replayed inside it.

    On the way out, the user's data is put back as it was, so a symbolic run leaves no trace.
    """

    def __init__(self, case: Case) -> None:
        self._case = case
        self._depth = 0
        self._obstacles: dict[Line, str] = {}
        """The first obstacle on each line."""
        self._is_port_running = False
        self.is_case_trusted = True
        """Whether every obstacle is the port's own. If not, the worlds or the answers may be followed wrongly."""
        self._read: set[tuple[Definition, bool]] = set()
        """The functions that have been read, each with whether that was for the port."""
        self._classes: dict[type, str | None] = {}
        self._replacements: dict[str, dict[types.CodeType, types.CodeType]] = {}
        self._rewritten: set[int] = set()
        """The ids of all rewritten code, that of inner functions included."""
        self._misses: list[int] = []
        self.cached_results: dict[Any, Any] = {}
        self._survey()
        for function in [*_functions_of(case), *self._reach.declared, case.world, case.calls_class]:
            problem = (
                None
                if getattr(function, "__module__", "").startswith(_WRAPPERS)
                else self._problem_with_callee(function)
            )
            if problem:
                self._note(None, problem, is_the_ports=function in _ports_of(case))

    def _survey(self) -> None:
        case = self._case
        answers = [hook.answer for hook in case.hooks if isinstance(hook, Call)]
        self._reach = Reach([*case.hooks, case.world, case.calls_class], [*_functions_of(case), *answers])
        self._swaps: dict[types.FunctionType, tuple[types.CodeType, types.CodeType]] = {}
        for function in self._reach.functions:
            code = function.__code__
            if code.co_filename not in self._replacements:
                found = self._replacements[code.co_filename] = replacements(code.co_filename)
                self._rewritten.update(id(each) for new in found.values() for each in _with_inner_code(new))
            if rewritten := self._replacements[code.co_filename].get(code):
                self._swaps[function] = code, rewritten

    def obstacles(self) -> list[str]:
        """Return why no proof may rest on the code that has run so far. Each has a file, a line and a construct."""
        if not self._depth:
            self._note_changes(self._reach.changed(), is_the_ports=True)
        return [f"{line}: {what}" for line, what in self._obstacles.items()]

    # The context.

    def __enter__(self) -> Self:
        if not self._depth:
            changed = self._reach.changed()
            if changed:  # An ordinary run has done that.
                self._note_changes(changed, is_the_ports=True)
                self._survey()
            self._misses = self._reach.cache_misses()
            for function, (_, rewritten) in self._swaps.items():
                function.__code__ = rewritten
            RUNTIME.inspector = self
        self._depth += 1
        return self

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if not self._depth:
            RUNTIME.inspector = None
            for function, (code, _) in self._swaps.items():
                function.__code__ = code
            self._note_changes(self._reach.restore(), self._is_port_running)
            self._reach.clear_caches_used_since(self._misses)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Leave the context for a while, if it has been entered, so that an ordinary run can be made."""
        depth = self._depth
        if depth:
            self._depth = 1
            self.__exit__()
        try:
            yield
        finally:
            if depth:
                self.__enter__()
                self._depth = depth

    @contextmanager
    def metered(self, meter: Meter) -> Iterator[None]:
        """Count the statements that run meanwhile."""
        RUNTIME.meter = meter
        try:
            yield
        finally:
            RUNTIME.meter = None

    @contextmanager
    def running_the_port(self) -> Iterator[None]:
        """Take the obstacles that are found meanwhile as the port's own."""
        self._is_port_running = True
        try:
            yield
        finally:
            self._is_port_running = False

    # Obstacles.

    def _note(self, line: Line | None, what: str, is_the_ports: bool) -> None:
        self._obstacles.setdefault(line or self._line_of(self._case.port), what)
        self.is_case_trusted &= is_the_ports
        allow_escapes()  # A library's cache is not put back, and must not make a later ordinary run fail.

    def _note_changes(self, names: Sequence[str], is_the_ports: bool) -> None:
        for name in names:
            self._note(None, _changing(name), is_the_ports)

    @staticmethod
    def _line_of(function: Any) -> Line:
        code = function.__code__
        return Line(code.co_filename, code.co_firstlineno)

    def refuse(self, what: str) -> None:
        """Note an obstacle at the line that is running."""
        self._note(RUNTIME.line, what, self._is_port_running)

    def vet_write(self, holder: object) -> None:
        """Refuse a write to something that outlives the run. It may change nothing, if an earlier run made it too."""
        if name := self._reach.name_of_lasting(holder):
            self.refuse(_changing(name))

    def is_rewritten(self, function: types.FunctionType) -> bool:
        """Say whether one of the user's functions has rewritten code inside the context."""
        return id(function.__code__) in self._rewritten or function in self._swaps

    def on_entry(self, definition: Definition, names: dict[str, Any]) -> None:
        """Read a function that is about to run, unless that has been done."""
        if (definition, self._is_port_running) in self._read:
            return
        self._read.add((definition, self._is_port_running))
        lasting = [function for function, (_, code) in self._swaps.items() if definition in code.co_consts]
        for kept in [_kept_by(function) for function in lasting] or [{}]:
            for line, what in obstacles_in(definition, names, kept, self._problem_with):
                self._note(Line(definition.line.file, line), what, self._is_port_running)

    def vet(self, value: object) -> None:
        """Refuse a value that is not of a known kind. What it holds is not looked at."""
        if isinstance(value, types.ModuleType):
            problem = self._problem_with(value)
        elif isinstance(value, type):
            problem = self._problem_with_class(value) if is_users_class(value) else None
        else:
            problem = None if _is_function(value) else self._problem_with_class(type(value))
        if problem:
            self.refuse(problem)

    def _problem_with(self, value: Any, depth: int = 0) -> str | None:
        """Name what is unsafe about a value that outlives a run, or about anything in it."""
        if type(value) in SCALARS or value is getattr or value is setattr:
            return None
        if type(value) is CACHE and not depth:  # The runtime looks at each call of it.
            return self._problem_with(value.__wrapped__)
        if isinstance(value, types.ModuleType):
            return None if is_known_module(value) else f"the module {name_of(value)}"
        if isinstance(value, type) and is_known_class(value):
            return self._problem_with_class(value)
        if type(value) in CONTAINERS or isinstance(value, tuple):
            members = [*value, *value.values()] if isinstance(value, dict | types.MappingProxyType) else value
            if depth > _DEEPEST:
                return "data that is nested too deeply"
            return next(filter(None, (self._problem_with(member, depth + 1) for member in members)), None)
        if callable(value) and not is_known_class(type(value)):
            return self._problem_with_callee(value)
        return self._problem_with_class(type(value))

    def _problem_with_callee(self, function: Any) -> str | None:
        own = getattr(function, "__func__", None) or getattr(function, "func", function)
        if is_users_function(own):
            return None if self.is_rewritten(own) else f"{name_of(own)}, whose code is not what its file says"
        if known_callee(function) or known_callee(own):
            return None
        if hasattr(function, "cache_info"):
            return f"the cache of {name_of(function.__wrapped__)}"
        return f"`{name_of(function)}`"

    def _problem_with_class(self, cls: type) -> str | None:
        if cls not in self._classes:
            self._classes[cls] = None if is_known_class(cls) else f"an object of the class {name_of(cls)}"
            if is_users_class(cls) and not self._classes[cls]:
                self._classes[cls] = next(filter(None, map(self._problem_with_callee, implicit_callees(cls))), None)
        return self._classes[cls]


def _is_function(value: object) -> bool:
    """Say whether a value is a function. Whether it is safe is asked when it is called."""
    return isinstance(value, types.FunctionType | types.BuiltinFunctionType | types.MethodType) or (
        callable(value) and not is_users_class(type(value)) and known_callee(value) is not None
    )


def _with_inner_code(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_inner_code(constant)


def _kept_by(function: types.FunctionType) -> dict[str, Any]:
    """Return the defaults of a function's parameters and the variables of its closure, by name."""
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    kept = {each.name: each.default for each in parameters if type(each.default) not in SCALARS}
    kept = {name: value for name, value in kept.items() if value is not inspect.Parameter.empty}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        for value in cell_contents(cell):
            kept[name] = value
    return kept
