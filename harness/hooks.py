"""Hooks: callees that are logged, answered from the world, or both. A callee with no hook simply runs.

A hook stands on both sides. The original meets it at the routine's address; the port calls it by name
on the `calls` object that its case is given.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .declare.params import as_param, as_result
from .sides import handlers
from .support.errors import InputError
from .world.named_values import Names
from .world.pointers import address_of
from .world.scalars import Int
from .world.types import Plain, as_type

if TYPE_CHECKING:
    from .sides.original import OriginalSide
    from .sides.python import PythonSide


class Hook(ABC):
    is_draw = False
    skips = True
    """Whether the original's routine is left unrun."""
    unlogged = ""

    def __init__(self, routine: str | int, name: str | None) -> None:
        self.routine = routine
        self.label = routine if isinstance(routine, str) else name or f"{routine:#010x}"
        """What reports call it."""
        self.name = name or self.label
        """What the port calls it."""

    @abstractmethod
    def install(self, side: OriginalSide) -> None: ...

    @abstractmethod
    def bind(self, side: PythonSide) -> Callable[..., Any]: ...

    def describe(self, arguments: Sequence[Any], value: Any, names: Names) -> tuple[dict[str, Plain], Plain]:
        """A logged event's arguments by name, and its result."""
        return {}, value


class Call(Hook):
    """A callee, with its parameters by name in the original's order.

    By default it is skipped and logged. `answer(world, *arguments)`, or a constant, stands in for it on
    both sides; it may write to the world, and returns the result followed by a value for each `out`.
    With `port(world, calls, *arguments)` instead, the original's routine runs for real, and that is the
    port's. `sees(world, *arguments)` returns further numbers to log with each call. `unlogged`
    gives the reason why its calls are not compared, but for any that `except_when(*arguments)` accepts.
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
        name: str | None = None,
        **parameters: object,
    ) -> None:
        super().__init__(routine, name)
        self.parameters = {key: as_param(declared) for key, declared in parameters.items()}
        self.result = as_result(returns)
        self.port, self.sees, self.unlogged, self.skips = port, sees, unlogged, port is None
        self.except_when = except_when
        self.answer = answer
        self.passed = [(key, param) for key, param in self.parameters.items() if param.from_caller]
        self.out_count = sum(param.written is not None for param in self.parameters.values())
        if port and (answer is not None or self.out_count):
            raise InputError(f"the hook {self.label} runs for real, so it can have no answer and no `out`")
        if not port and answer is None and (self.result or self.out_count):
            raise InputError(f"the hook {self.label} gives a value back, so it needs an `answer` or a `port`")

    def install(self, side: OriginalSide) -> None:
        side.hook(self, handlers.for_guest(self, side))

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        return handlers.for_port(self, side)

    def describe(self, arguments: Sequence[Any], value: Any, names: Names) -> tuple[dict[str, Plain], Plain]:
        described: dict[str, Plain] = {}
        for (key, param), raw in zip(self.passed, arguments, strict=False):
            described.update(param.describe(key, raw, names))
        if self.sees:
            described |= {f"sees[{n}]": x if isinstance(x, str) else int(x) for n, x in enumerate(arguments[-1])}
        if self.result is None or value is None:
            return described, None
        return described, next(self.result.describe("", value, names))[1]


class Rng(Call):
    """A tap on a generator. The game's own runs, `port(world, *arguments)` is the port's, and each draw
    is logged with its arguments, its value and where it was made."""

    is_draw = True

    def __init__(
        self,
        routine: str | int,
        /,
        *,
        returns: object,
        port: Callable[..., Any],
        name: str | None = None,
        **parameters: Any,
    ) -> None:
        super().__init__(routine, returns=returns, port=port, name=name, **parameters)


class InlinedRng(Hook):
    """A generator that has no routine, followed by its state: an integer field of the world.

    `step` takes a state to the next. When the original stores the state, each step that it has advanced
    is a draw, whose value is the new state. The port's call makes one step and returns that value.
    """

    is_draw = True
    skips = False
    _MOST_STEPS = 4096

    def __init__(self, name: str, *, state: str, step: Callable[[int], int]) -> None:
        super().__init__(name, name)
        self.state, self.step = state, step

    def install(self, side: OriginalSide) -> None:
        field, address = side.bound_world.fields.get(self.state), side.bound_world.addresses.get(self.state)
        if not (field and address and isinstance(field.type, Int)):
            raise InputError(f"the state of {self.label}, {self.state!r}, is no integer global of the world")
        last = [0]

        def remember() -> None:
            last[0] = getattr(side.world, self.state)

        def stored() -> None:
            states, now = [last[0]], getattr(side.world, self.state)
            while states[-1] != now and len(states) <= self._MOST_STEPS:
                states.append(self.step(states[-1]))
            for state in states[1:] if states[-1] == now else [now]:
                side.run.log([self.label, (), state], side.machine.site + side.machine.CALL_SIZE)
            last[0] = now

        side.before_each_call.append(remember)
        side.machine.watch(address, field.type.size, side.guarded(self, stored))

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        def draw() -> int:
            state = self.step(getattr(side.world, self.state))
            setattr(side.world, self.state, state)
            side.run.log([self.label, (), state], side.caller())
            return state

        return draw


class Allocator(Hook):
    """A routine that takes a size and returns a new block. The port passes a layout, and gets its view.

    Nothing is logged: blocks pair up by how they are reached, so the order of allocation is free.
    """

    def __init__(self, routine: str | int, *, zeroed: bool = False, name: str | None = None) -> None:
        super().__init__(routine, name)
        self.zeroed = zeroed

    def install(self, side: OriginalSide) -> None:
        machine, kind = side.machine, side.pointer_kind
        (slot,), result = machine.setup.convention.slots([kind]), machine.setup.convention.result(kind)

        def allocate() -> bool:
            machine.put(result, kind, side.run.allocate(machine.take(slot, kind), self.zeroed))
            return True

        side.hook(self, allocate)

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        def allocate(layout: Any) -> Any:
            type = as_type(layout)
            return type.get(
                side.world_memory.heap, side.run.allocate(type.size, self.zeroed) - side.world_memory.arena.start
            )

        return allocate


class Free(Hook):
    """A routine that takes an allocated block back. A freed block's bytes are not compared."""

    def __init__(self, routine: str | int, *, name: str | None = None) -> None:
        super().__init__(routine, name)

    def install(self, side: OriginalSide) -> None:
        (slot,) = side.machine.setup.convention.slots([side.pointer_kind])

        def free() -> bool:
            side.run.free(side.machine.take(slot, side.pointer_kind))
            return True

        side.hook(self, free)

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        def free(view: Any) -> None:
            side.run.free(address_of(view))

        return free
