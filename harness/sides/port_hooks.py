"""Binds each kind of hook for a port: each becomes the function that the port calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..declare.hook import Hook
from ..hooks import Allocator, Call, Free, InlinedRng
from ..support.errors import DoesNotFit
from ..world.pointers import address_of
from ..world.types import as_type
from .live import LiveSide
from .run import RESULT


class PortHooks:
    """Makes the functions through which a port reaches the hooks of its case."""

    def __init__(self, side: LiveSide, find_site: Callable[[], Any]) -> None:
        """`find_site` returns the place in the port from which the function that calls it was called."""
        self._side = side
        self._find_site = find_site
        functions = {hook.name: self._bind(hook) for hook in side.case.hooks}
        self.calls = side.case.calls_class(side.world, functions)
        """What the port is given as `calls`."""

    def _bind(self, hook: Hook) -> Callable[..., Any]:
        match hook:
            case Call():
                return self._call(hook)
            case InlinedRng():
                return self._inlined_rng(hook)
            case Allocator():
                return self._allocator(hook)
            case Free():
                return self._free

        def refuse(*arguments: object) -> None:
            raise TypeError(f"{hook.name} is for the original alone: a port finds its files in the world")

        return refuse

    def _call(self, hook: Call) -> Callable[..., Any]:
        bound = self._side.bound_calls[hook.label]
        wanted = bound.wanted(runs_port=True)
        numbered_takers = list(enumerate(param.from_port(wanted) for param in bound.passed.values()))
        take_result = bound.result.from_port() if bound.result else None
        log = self._side.call_logger(hook)
        find_site = self._find_site
        respond = self._responder(hook)
        world = self._side.world
        count = len(numbered_takers)
        has_outs = bool(hook.out_count)

        def call(*arguments: Any, **keywords: Any) -> Any:
            if keywords or len(arguments) != count:
                arguments = in_order(hook, arguments, keywords)
            values: list[Any] = []
            raws: list[Any] = []
            try:
                for index, take in numbered_takers:
                    value, raw = take(arguments[index])
                    values.append(value)
                    raws.append(raw)
            except DoesNotFit as error:
                raise DoesNotFit(f"{hook.name}'s {hook.passed[index][0]}: {error}") from None
            event = log(values, raws, find_site())
            answer: Any = respond(world, *values) if respond else hook.answer
            if take_result is None:
                return answer if has_outs else None
            if has_outs:
                result, event[RESULT] = take_result(answer[0])
                return (result, *answer[1:])
            result, event[RESULT] = take_result(answer)
            return result

        if count or has_outs or not (respond and take_result):
            return call

        def draw(*arguments: Any, **keywords: Any) -> Any:
            """Do the same for a hook that takes nothing and computes a result, as most generators do."""
            if arguments or keywords:
                in_order(hook, arguments, keywords)  # It says what is wrong.
            event = log((), [], find_site())
            result, event[RESULT] = take_result(respond(world))
            return result

        return draw

    def _responder(self, hook: Call) -> Callable[..., Any] | None:
        """Return the function of the world and the arguments that gives a call's answer, unless that is a constant."""
        port = hook.port
        if port is None:
            return hook.answer if callable(hook.answer) else None
        if hook.is_draw:
            return port
        return lambda world, *arguments: port(world, self.calls, *arguments)

    def _inlined_rng(self, hook: InlinedRng) -> Callable[[], int]:
        side = self._side

        def draw() -> int:
            state = hook.step(getattr(side.world, hook.state))
            setattr(side.world, hook.state, state)
            side.run.log([hook.label, [], state], self._find_site())
            return state

        return draw

    def _allocator(self, hook: Allocator) -> Callable[[Any], Any]:
        memory = self._side.world_memory

        def allocate(layout: Any) -> Any:
            type = as_type(layout).bound(memory.platform)
            return type.get(memory.allocate_block(type.size, hook.zeroed).block, 0)

        return allocate

    def _free(self, block: object) -> None:
        self._side.world_memory.free_block(address_of(block))


def in_order(hook: Call, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """Return a call's arguments in the hook's order, or raise TypeError if they are not the hook's."""
    names = [name for name, _ in hook.passed]
    remaining = names[len(arguments) :]
    if len(arguments) > len(names) or set(keywords) != set(remaining):
        given = [*(type(argument).__name__ for argument in arguments), *(f"{name}=..." for name in keywords)]
        raise TypeError(f"{hook.name} takes ({', '.join(names)}), and was given ({', '.join(given)})")
    return (*arguments, *[keywords[name] for name in remaining])
