"""Hooks: callees that are logged, answered from the world, or both. A callee with no hook simply runs.

A hook stands on both sides. The original meets it at the routine's address; the port calls it by name
on the `calls` object that its case is given.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .compiled import Function, indented, listed
from .errors import DoesNotFit, InputError
from .machine.convention import Kind
from .params import Param, as_param, as_result
from .world.plain import Names
from .world.pointers import address_of
from .world.scalars import Int
from .world.types import Plain, as_type

if TYPE_CHECKING:
    from .sides.live import LiveSide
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
        self._passed = [(key, param) for key, param in self.parameters.items() if param.from_caller]
        self._out_count = sum(param.written is not None for param in self.parameters.values())
        if port and (answer is not None or self._out_count):
            raise InputError(f"the hook {self.label} runs for real, so it can have no answer and no `out`")
        if not port and answer is None and (self.result or self._out_count):
            raise InputError(f"the hook {self.label} gives a value back, so it needs an `answer` or a `port`")

    def _function(self, parameters: str, side: LiveSide) -> Function:
        """Each side's handler takes its arguments into value0, raw0 and so on, and then goes on alike."""
        return Function(parameters, side=side, world=side.world, label=self.label, DoesNotFit=DoesNotFit)

    def _converters(self, wanted: bool) -> list[Param]:
        """The parameters that the caller passes. Their values are made only if something will look at them."""
        wanted = wanted or bool(self.sees or self.except_when)
        return [param if wanted else param.raw_only() for _, param in self._passed]

    def _logging(self, code: Function, site: str) -> list[str]:
        values, raws = listed("value", len(self._passed)), listed("raw", len(self._passed))
        raws += f"tuple({code.name(self.sees)}(world, {values})), " if self.sees else ""
        log = [f"side.run.log(event := [label, ({raws}), None], {site})"]
        if not self.unlogged:
            return log
        excepted = [f"if {code.name(self.except_when)}({values}):", *indented(log)] if self.except_when else []
        return ["event = [None, None, None]", *excepted]

    def _answering(self, code: Function) -> str:
        if not callable(self.answer):
            return f"answer = {code.name(self.answer)}"
        return f"answer = {code.name(self.answer)}(world, {listed('value', len(self._passed))})"

    def install(self, side: OriginalSide) -> None:
        machine, convention, result = side.machine, side.machine.setup.convention, self.result
        kinds: list[Kind] = [param.kind or side.pointer_kind for param in self.parameters.values()]
        takers = dict(zip(self.parameters, map(machine.taker, convention.slots(kinds), kinds), strict=True))
        result_kind = (result and result.kind) or side.pointer_kind
        take_result, open_events = machine.taker(convention.result(result_kind), result_kind), list[list[Any]]()

        def returned() -> None:
            event = open_events.pop()
            if result:
                event[2] = result.from_guest(side, take_result())[1]

        code = self._function("", side)
        if not self.skips:
            code.add(f"if not {code.name(machine.on_return)}({code.name(returned)}): return False")
        for n, param in enumerate(self._converters(callable(self.answer))):
            take = takers[self._passed[n][0]]
            code.add(f"value{n}, raw{n} = {code.name(param.from_guest)}(side, {code.name(take)}())")
        code.add(*self._logging(code, f"{code.name(machine.taker((convention.link,), side.pointer_kind))}()"))
        if not self.skips:
            code.add(f"{code.name(open_events.append)}(event)", "return False")
            return side.hook(self, code.define())
        code.add(self._answering(code))
        outs = [(takers[key], param.written) for key, param in self.parameters.items() if param.written]
        if outs:
            code.add(f"{'answer, ' * bool(result)}{listed('out', len(outs))}".rstrip(", ") + " = answer")
        for n, (take, type) in enumerate(outs):
            code.add(f"side.write({code.name(take)}(), {code.name(type)}, out{n})")
        if result:
            put = machine.putter(convention.result(result_kind), result_kind)
            code.add(f"event[2] = {code.name(result.raw_only().from_port)}(side, answer)[1]")
            code.add(f"{code.name(put)}({code.name(result.to_word)}(answer))")
        else:
            code.add("side.leave_junk(label)")
        code.add("return True")
        return side.hook(self, code.define())

    def bind(self, side: PythonSide) -> Callable[..., Any]:
        code, count = self._function("*arguments, **keywords", side), len(self._passed)
        code.add(f"if keywords or len(arguments) != {count}:")
        code.add(f"    arguments = {code.name(self._in_order)}(arguments, keywords)")
        for n, param in enumerate(self._converters(bool(self.port) or callable(self.answer))):
            blame = code.name(f"{self.name}'s {self._passed[n][0]}: ")
            code.add(f"try: value{n}, raw{n} = {code.name(param.from_port)}(side, arguments[{n}])")
            code.add(f"except DoesNotFit as error: raise DoesNotFit({blame} + str(error)) from None")
        code.add(*self._logging(code, "side.caller()"))
        first = "world" if self.is_draw else "world, side.calls"
        code.add(
            f"answer = {code.name(self.port)}({first}, {listed('value', count)})"
            if self.port
            else self._answering(code)
        )
        if not self.result:
            code.add("return answer" if self._out_count else "return None")
            return code.define()
        code.add(f"result, event[2] = {code.name(self.result.from_port)}(side, answer{'[0]' * bool(self._out_count)})")
        code.add("return (result, *answer[1:])" if self._out_count else "return result")
        return code.define()

    def _in_order(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        arguments += tuple(keywords.pop(key) for key, _ in self._passed[len(arguments) :] if key in keywords)
        if keywords or len(arguments) != len(self._passed):
            raise TypeError(f"{self.name} takes ({', '.join(key for key, _ in self._passed)})")
        return arguments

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
