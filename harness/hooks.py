"""Hooks: declarations of the callees that are logged, answered from the world, or both.

A callee with no hook simply runs. A hook stands on both sides: the original meets it at the callee's address, and the
port calls it by name on the `calls` object that its case is given. The classes here are plain data. Each side binds
them for itself, in `sides/guest_hooks.py` and `sides/port_hooks.py`.
"""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .declare.calls import Calls, MethodHook
from .declare.hook import Hook
from .declare.params import as_param, as_result, checked_reason
from .declare.routine import REST_UNUSED, checked_convention
from .platforms.convention import Convention
from .support.errors import InputError
from .world.types import Type

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])

_IDLE_OPERATIONS = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}


class Call(Hook):
    """A callee, with its parameters by name in the original's order.

    By default the callee is skipped, and each call is logged with its arguments. Since a skipped routine could read
    any field of the world, the fields are compared at each call too.

    - `answer` is a constant, or a function of the world and the arguments. It stands in for the callee on both sides,
      and may write to the world. It returns the result, followed by a value for each `out` and `inout` parameter.
    - `port` is a function of the world, the calls and the arguments. With it, the original's routine runs for real,
      and the function is the port's version of that routine.
    - `sees` is a function of the world and the arguments. It returns further numbers to log with each call.
    - `unlogged` is a reason for not comparing the calls. Those for which `except_when(*arguments)` is true still are.
    - `reads_no_fields` is a reason for not comparing the world's fields at each call.
    - `rest_unused` is a reason for a `returns` that leaves out bits which callers use, if the callee runs for real.
    """

    def __init__(
        self,
        routine: str | int,
        /,
        *,
        returns: object = None,
        answer: object = None,
        port: Callable[..., Any] | None = None,
        sees: Callable[..., Any] | None = None,
        unlogged: str = "",
        except_when: Callable[..., object] | None = None,
        reads_no_fields: str = "",
        rest_unused: str = "",
        convention: Convention | None = None,
        name: str | None = None,
        **parameters: object,
    ) -> None:
        super().__init__(routine, name)
        self.parameters = {key: as_param(declared) for key, declared in parameters.items()}
        self.passed = [(key, param) for key, param in self.parameters.items() if param.from_caller]
        """The parameters that the port passes and an answer receives, with their names."""
        self.out_count = sum(param.written is not None for param in self.parameters.values())
        """How many values the answer stores through pointers."""
        self.result = as_result(returns)
        self.answer = answer
        self.port = port
        self.skips = port is None
        self.sees = sees
        self.unlogged = unlogged
        self.except_when = except_when
        self.reads_no_fields = reads_no_fields
        self.rest_unused = checked_reason(rest_unused, REST_UNUSED)
        self.convention = checked_convention(convention, self.label)
        self._check()

    def _check(self) -> None:
        if self.port and (self.answer is not None or self.out_count):
            raise InputError(f"the hook {self.label} runs for real, so it can have no answer and no `out`")
        if not self.port and self.answer is None and (self.result or self.out_count):
            raise InputError(f"the hook {self.label} gives a value back, so it needs an `answer` or a `port`")
        reason: object = self.reads_no_fields
        if reason != "" and not (isinstance(reason, str) and reason.strip(". ")):
            raise InputError(f'the hook {self.label} needs a reason: write reads_no_fields="why it reads none"')
        if self.port and reason:
            raise InputError(f"the hook {self.label} runs for real, so `reads_no_fields` does not apply to it")

    @property
    def compares_fields(self) -> bool:
        """Whether the world's fields are compared at each of its logged calls."""
        return self.skips and not self.reads_no_fields

    if TYPE_CHECKING:  # As an attribute of a `Calls` class, a hook stands for the function that the port calls.

        def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...


class Rng(Call):
    """A random number generator. The game's own runs, and `port(world, *arguments)` is the port's.

    Each draw is logged with its arguments, its value and the place where it was made.
    """

    is_draw = True

    def __init__(
        self,
        routine: str | int,
        /,
        *,
        returns: object,
        port: Callable[..., Any],
        convention: Convention | None = None,
        name: str | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(routine, returns=returns, port=port, convention=convention, name=name, **parameters)


class InlinedRng(Hook):
    """A random number generator that the compiler has inlined, so that it has no routine to hook.

    `state` names the integer global that holds its state, and `step` takes a state to the next. Twinrun watches that
    global, and logs each step as a draw whose value is the new state. The port's call makes one step and returns it.
    """

    is_draw = True
    skips = False

    def __init__(self, name: str, *, state: str, step: Callable[[int], int]) -> None:
        super().__init__(name, name)
        self.state = state
        self.step = step

    if TYPE_CHECKING:

        def __call__(self) -> int: ...


class Allocator(Hook):
    """A routine that takes a size and returns a new block. The port passes a layout, and gets a view of the block.

    Nothing is logged. The two sides' blocks are paired by how they are reached, so the order of allocation is free.
    """

    def __init__(
        self, routine: str | int, *, zeroed: bool = False, convention: Convention | None = None, name: str | None = None
    ) -> None:
        super().__init__(routine, name)
        self.convention = checked_convention(convention, self.label)
        self.zeroed = zeroed

    if TYPE_CHECKING:

        def __call__(self, layout: Type[T] | type[T]) -> T: ...


class Free(Hook):
    """A routine that takes an allocated block back. Neither side may read or write the block afterwards."""

    def __init__(self, routine: str | int, *, convention: Convention | None = None, name: str | None = None) -> None:
        super().__init__(routine, name)
        self.convention = checked_convention(convention, self.label)

    if TYPE_CHECKING:

        def __call__(self, block: object) -> None: ...


# The same hooks, written as the methods of a `Calls` class.


def _declared(method: Method, make: Callable[[type[Calls[Any]], str], Call]) -> Method:
    """Return what stands in the class for a decorated method. To mypy it is still the method."""

    def make_checked(calls: type[Calls[Any]], name: str) -> Call:
        hook = make(calls, name)
        declared = [key for key, _ in hook.passed]
        taken = list(inspect.signature(method).parameters)[1:]
        if taken != declared:
            raise InputError(
                f"{calls.__name__}.{name} takes ({', '.join(taken)}), "
                f"and its decorator declares that the port passes ({', '.join(declared)})"
            )
        return hook

    return cast(Method, MethodHook(make_checked))


def _only_constants(method: Callable[..., Any]) -> list[object] | None:
    """Return the constants that a method loads, if its body is only `...`, `pass` or the return of a constant."""
    steps = list(dis.get_instructions(method))
    if not all(step.opname in _IDLE_OPERATIONS for step in steps):
        return None
    return [step.argval for step in steps if step.opname.endswith("_CONST")]


def _answer_of(method: Callable[..., Any], calls: type[Calls[Any]], has_result: bool) -> object:
    """Return the `answer` that a skipped method stands for. A constant saves making the arguments of each call."""
    match _only_constants(method):
        case [int(number)]:
            return number
        case [None] if not has_result:  # A callee that returns a pointer may well answer None.
            return None
    return _given_the_world(method, calls)


def _given_the_world(method: Callable[..., Any], calls: type[Calls[Any]]) -> Callable[..., Any]:
    """Turn a method into a function of the world and the arguments, which is what a plain hook takes."""

    def with_world(world: object, *arguments: object) -> Any:
        # A case outlives its worlds, so it must keep no instance. This makes one at half the usual cost.
        instance = object.__new__(calls)
        instance.world = world  # type: ignore[misc]
        return method(instance, *arguments)

    return with_world


def skipped(routine: str | int, /, **declared: Any) -> Callable[[Method], Method]:
    """Mark a callee that does not run. Its calls are logged, and the method's body answers them on both sides.

    `declared` holds its parameters in the original's order, and any option of `Call`, such as `returns`.
    """

    def decorate(method: Method) -> Method:
        def make(calls: type[Calls[Any]], name: str) -> Call:
            answer = _answer_of(method, calls, has_result=declared.get("returns") is not None)
            return Call(routine, name=name, answer=answer, **declared)

        return _declared(method, make)

    return decorate


def followed(routine: str | int, /, **declared: Any) -> Callable[[Method], Method]:
    """Mark a callee that runs for real in the original, and is logged. The method's body is the port's version."""

    def decorate(method: Method) -> Method:
        def port(world: object, calls: Calls[Any], *arguments: object) -> Any:
            return method(calls, *arguments)

        def make(calls: type[Calls[Any]], name: str) -> Call:
            return Call(routine, name=name, port=port, **declared)

        return _declared(method, make)

    return decorate


def drawn(routine: str | int, /, **declared: Any) -> Callable[[Method], Method]:
    """Mark a random number generator. The game's own runs, the method's body is the port's, and each draw is logged."""

    def decorate(method: Method) -> Method:
        def make(calls: type[Calls[Any]], name: str) -> Call:
            return Rng(routine, name=name, port=_given_the_world(method, calls), **declared)

        return _declared(method, make)

    return decorate
