"""Hooks: declarations of the callees that are logged, answered from the world, or both.

A callee with no hook simply runs. A hook stands on both sides: the original meets it at the callee's address, and the
port calls it by name on the `calls` object that its case is given. The classes here are plain data. Each side binds
them for itself, in `sides/guest_hooks.py` and `sides/port_hooks.py`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from .declare.params import as_param, as_result
from .declare.routine import checked_convention
from .platforms.convention import Convention
from .support.errors import InputError
from .world.types import Type

T = TypeVar("T")


class Hook:
    """What all hooks have in common."""

    is_draw = False
    """Whether its events are draws from a random number generator."""
    skips = True
    """Whether the original's routine is left unrun."""
    unlogged = ""
    """The reason why its calls are not compared. It is empty if they are."""
    reads_no_fields = ""
    """The reason why the world's fields are not compared at each of its calls. It is empty if none was given."""
    convention: Convention | None = None
    """The routine's own calling convention. With None, it has the game's."""

    def __init__(self, routine: str | int, name: str | None) -> None:
        self.routine = routine
        """The callee's symbol or address."""
        if isinstance(routine, str):
            self.label = routine
            """What reports call it."""
        else:
            self.label = name or f"{routine:#010x}"
        self.name = name or self.label
        """What the port calls it."""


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

    def __init__(self, routine: str | int, *, zeroed: bool = False, name: str | None = None) -> None:
        super().__init__(routine, name)
        self.zeroed = zeroed

    if TYPE_CHECKING:

        def __call__(self, layout: Type[T] | type[T]) -> T: ...


class Free(Hook):
    """A routine that takes an allocated block back. Neither side may read or write the block afterwards."""

    def __init__(self, routine: str | int, *, name: str | None = None) -> None:
        super().__init__(routine, name)

    if TYPE_CHECKING:

        def __call__(self, block: object) -> None: ...
