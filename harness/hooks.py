"""Hooks: callees that are logged, answered from the world, or both. A callee with no hook simply runs.

A hook stands on both sides. The original meets it at the routine's address; the port calls it by name
on the `calls` object that its case is given.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .errors import DoesNotFit, InputError
from .machine.convention import Kind
from .params import as_param, as_result
from .world.plain import Names
from .world.pointers import address_of
from .world.scalars import Int
from .world.types import Plain, as_type

if TYPE_CHECKING:
    from .sides.original import OriginalSide
    from .sides.python import PythonSide

_NONE: Any = ()
_UNLOGGED: list[Any] = [None] * 3
"""Stands for the event of a call that is not logged: its result goes nowhere."""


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
        self.answer: Callable[..., Any] = answer if callable(answer) else lambda *_: answer
        self._passed = [(key, param) for key, param in self.parameters.items() if param.from_caller]
        self._out_count = sum(param.written is not None for param in self.parameters.values())
        if port and (answer is not None or self._out_count):
            raise InputError(f"the hook {self.label} runs for real, so it can have no answer and no `out`")
        if not port and answer is None and (self.result or self._out_count):
            raise InputError(f"the hook {self.label} gives a value back, so it needs an `answer` or a `port`")

    def _split(self, answer: Any) -> tuple[Any, Sequence[Any]]:
        """An answer's result, and its values for the `out` parameters."""
        if self.result:
            return answer[0], answer[1:]
        return None, answer if self._out_count > 1 else (answer,)

    def install(self, side: OriginalSide) -> None:
        machine, convention = side.machine, side.machine.setup.convention
        kinds: list[Kind] = [param.kind or side.pointer_kind for param in self.parameters.values()]
        takers = list(map(machine.taker, convention.slots(kinds), kinds))
        parameters = list(zip(self.parameters.values(), takers, strict=True))
        passed = [(param.from_guest, take) for param, take in parameters if param.from_caller]
        outs = [(param.written, take) for param, take in parameters if param.written]
        result, result_kind = self.result, (self.result and self.result.kind) or side.pointer_kind
        result_slot = convention.result(result_kind)
        take_result, put_result = machine.taker(result_slot, result_kind), machine.putter(result_slot, result_kind)
        label, answer, world, link = (
            self.label,
            self.answer,
            side.world,
            machine.taker((convention.link,), side.pointer_kind),
        )
        unusual = self._unusual(world)
        open_events: list[list[Any]] = []

        def logged() -> tuple[Sequence[Any], list[Any]]:
            """The arguments, and the call's event, which still lacks the result."""
            values, raws = _NONE, _NONE
            for convert, take in passed:
                value, raw = convert(side, take())
                values, raws = values + (value,), raws + (raw,)  # noqa: RUF005 (quicker)
            if unusual and (raws := unusual(values, raws)) is None:
                return values, _UNLOGGED
            side.run.log(event := [label, raws, None], link())
            return values, event

        def returned() -> None:
            event = open_events.pop()
            if result:
                event[2] = result.from_guest(side, take_result())[1]

        def tapped() -> bool:
            if machine.on_return(returned):
                open_events.append(logged()[1])
            return False

        def answered() -> bool:
            values, event = logged()
            value = answer(world, *values)
            if outs:
                value, written = self._split(value)
                for (type, take), each in zip(outs, written, strict=True):
                    side.write(take(), type, each)
            if result:
                event[2] = result.from_port(side, value)[1]
                put_result(result.to_word(value))
            else:
                side.leave_junk(label)
            return True

        side.hook(self, answered if self.skips else tapped)

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        converters, count = [param.from_port for _, param in self._passed], len(self._passed)
        label, result, outs, unusual = self.label, self.result, self._out_count, self._unusual(side.world)
        stand_in = self._stand_in(side)

        def call(*arguments: Any, **keywords: Any) -> Any:
            if keywords or len(arguments) != count:
                arguments = self._in_order(arguments, keywords)
            values, raws = _NONE, _NONE
            try:
                for convert in converters:
                    value, raw = convert(side, arguments[len(values)])
                    values, raws = values + (value,), raws + (raw,)  # noqa: RUF005 (quicker)
            except DoesNotFit as error:
                raise DoesNotFit(f"{self.name}'s {self._passed[len(values)][0]}: {error}") from None
            if unusual and (raws := unusual(values, raws)) is None:
                event = _UNLOGGED
            else:
                side.run.log(event := [label, raws, None], side.caller())
            answer = stand_in(*values)
            if not result:
                return answer if outs else None
            value, event[2] = result.from_port(side, answer[0] if outs else answer)
            return (value, *answer[1:]) if outs else value

        return call

    def _stand_in(self, side: PythonSide) -> Callable[..., Any]:
        """What runs for the port, given the arguments."""
        return partial(self.port, side.world, side.calls) if self.port else partial(self.answer, side.world)

    def _in_order(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        arguments += tuple(keywords.pop(key) for key, _ in self._passed[len(arguments) :] if key in keywords)
        if keywords or len(arguments) != len(self._passed):
            raise TypeError(f"{self.name} takes ({', '.join(key for key, _ in self._passed)})")
        return arguments

    def _unusual(self, world: Any) -> Callable[[Any, Any], Any] | None:
        """Unless each call is logged as it is: what takes its values and raws to the raws to log, or to None."""

        def to_log(values: tuple[Any, ...], raws: tuple[Any, ...]) -> tuple[Any, ...] | None:
            if self.unlogged and not (self.except_when and self.except_when(*values)):
                return None
            return (*raws, tuple(self.sees(world, *values))) if self.sees else raws

        return to_log if self.unlogged or self.sees else None

    def describe(self, arguments: Sequence[Any], value: Any, names: Names) -> tuple[dict[str, Plain], Plain]:
        described: dict[str, Plain] = {}
        for (key, param), raw in zip(self._passed, arguments, strict=False):
            described.update(param.describe(key, raw, names))
        if self.sees:
            described |= {f"sees[{n}]": _plain(seen) for n, seen in enumerate(arguments[-1])}
        if self.result is None or value is None:
            return described, None
        return described, next(self.result.describe("", value, names))[1]


def _plain(value: object) -> Plain:
    return int(value) if isinstance(value, int) else repr(value)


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

    def _stand_in(self, side: PythonSide) -> Callable[..., Any]:
        assert self.port
        return partial(self.port, side.world)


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
        field, address = side.plan.cls._fields.get(self.state), side.plan.addresses.get(self.state)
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
            return type.get(side.stage.heap, side.run.allocate(type.size, self.zeroed) - side.stage.arena.start)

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
