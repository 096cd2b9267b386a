"""The hooks that put the C library under an original."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, get_type_hints
from weakref import WeakValueDictionary

from ..hooks import Hook
from ..support.errors import InputError
from ..world.scalars import f64, s32, s64
from ..world.types import Scalar
from . import memory, numbers, stdio, system  # noqa: F401 (they fill FUNCTIONS)
from .file import file
from .process import FUNCTIONS, Address, Int64, Long, Process

if TYPE_CHECKING:
    from ..sides.original import OriginalSide
    from ..sides.python import PythonSide


class OriginalsOwn(Hook):
    """Nothing is logged, and the port has no part in it."""

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        def refuse(*arguments: object) -> None:
            raise TypeError(f"{self.name} is for the original alone: a port finds its files in the world")

        return refuse


class Libc(OriginalsOwn):
    """Answers each import of the C library that is modelled and that the case does not hook itself.

    `files` gives, for each path that the original may name, a `file(...)` field of the world.
    """

    skips = False

    def __init__(self, files: Mapping[str, str] | None = None) -> None:
        super().__init__("libc", None)
        self.files = {path.encode(): field for path, field in (files or {}).items()}
        self._processes = WeakValueDictionary[int, Process]()

    def process(self, side: OriginalSide) -> Process:
        """One for each side, which all the functions share."""
        process = self._processes.get(id(side))
        if process is None:
            for field in self.files.values():
                declared = side.bound_world.fields.get(field)
                if declared is None or not isinstance(declared.type, file):
                    raise InputError(f"in the case {side.case.name}, the world has no file(...) named {field!r}")
            process = self._processes[id(side)] = Process(side, self.files)
        return process

    def install(self, side: OriginalSide) -> None:
        self.process(side)
        taken = {hook.routine for hook in side.case.hooks}
        for name in sorted(side.program.image.imports.keys() & FUNCTIONS.keys() - taken):
            self.function(name).install(side)

    def function(self, routine: str | int, like: str | Callable[..., Any] | None = None) -> Hook:
        """A hook for a routine inside the original: a linked-in copy of a C function, or an engine's own.

        `like` is the C function's name, if that differs, or a Python function of a `Process` and the arguments.
        """
        if not callable(like) and (like or routine) not in FUNCTIONS:
            raise InputError(f"the C function {like or routine} is not modelled: pass a Python function for it")
        return _Function(self, routine, like if callable(like) else FUNCTIONS[str(like or routine)])


@cache
def _prototype(function: Callable[..., Any]) -> tuple[list[object], object]:
    hints = get_type_hints(function, include_extras=True)
    code = function.__code__
    return [hints.get(name) for name in code.co_varnames[1 : code.co_argcount]], hints.get("return")


class _Function(OriginalsOwn):
    def __init__(self, libc: Libc, routine: str | int, function: Callable[..., Any]) -> None:
        super().__init__(routine, None)
        self._libc, self._function = libc, function

    def install(self, side: OriginalSide) -> None:
        machine, convention, function = side.machine, side.machine.setup.convention, self._function
        process = self._libc.process(side)
        types: dict[object, Scalar[Any]] = {int: s32, float: f64, Int64: s64}
        types |= {Address: process.unsigned_word, Long: process.signed_word}
        parameters, returns = _prototype(function)
        if not types.keys() >= {*parameters, int if returns is type(None) else returns}:
            raise InputError(f"annotate the function for {self.label} with int, float, Address, Size, Long or Int64")
        slots = convention.slots([types[each].kind for each in parameters])
        takers = [
            machine.slot_reader(slot, types[each].kind) if each == Address else _taker(side, slot, types[each])
            for each, slot in zip(parameters, slots, strict=True)
        ]
        result = types.get(returns)
        result_slot = convention.result(result.kind if result else "int")

        leave_junk = side.junk_leaver(self.label)

        def call() -> bool:
            value = function(process, *[take() for take in takers])
            if result:
                machine.put(result_slot, result.kind, result.to_word(value))
            else:
                leave_junk()
            return True

        side.hook(self, call)


def _taker(side: OriginalSide, slot: Any, type: Scalar[Any]) -> Callable[[], Any]:
    take, convert = side.machine.slot_reader(slot, type.kind), type.from_word
    return lambda: convert(take())
