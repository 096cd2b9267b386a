"""The twin of a Python port. It mirrors `PortSide` and `PortHooks`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...declare.hook import Hook
from ...declare.routine import Port, Routine
from ...hooks import Allocator, Call, Free, InlinedRng
from ...support.errors import DoesNotFit
from ...symbolic import pin
from ...world.pointers import address_of
from ...world.symbolic.worlds import SymbolicWorld
from ...world.types import as_type
from ..bound_params import Taken
from ..live import LiveSide
from ..port_hooks import in_order
from ..port_side import struct_arguments, take_nothing
from .memory import TwinMemory
from .observation import SymbolicObservation
from .params import SymbolicParam
from .run import SymbolicCall, SymbolicRun
from .twin import MOST_WORK, Twin
from .user.callees import HookFunction
from .work import HOOK, Meter


class PythonTwin(Twin):
    """Calls the case's function with symbolic views of the world."""

    def follow(self, world: SymbolicWorld, summarise: bool = True, most_work: int = MOST_WORK) -> SymbolicObservation:
        with self._user_code.running_the_port():
            return super().follow(world, summarise, most_work)

    def _begin(self, world: SymbolicWorld, meter: Meter, summarise: bool) -> SymbolicRun:
        memory = TwinMemory(world, world.image, self._concrete, self._side.bound_world, owner="the port's ")
        return _PythonRun(self._side, memory, meter)


class _PythonRun(SymbolicRun):
    def __init__(self, side: LiveSide, memory: TwinMemory, meter: Meter) -> None:
        super().__init__(side.case, memory, meter)
        self._side = side
        functions = {hook.name: HookFunction(self._bind(hook)) for hook in side.case.hooks}
        self._hooks = side.case.calls_class(self.world, functions)

    def _call(self, routine: Routine, port: Port, result: SymbolicParam | None, wants_value: bool) -> Taken:
        symbolic = self.memory.symbolic
        copies = {name: symbolic.field_bytes(name) for name in struct_arguments(routine, self._side.bound_world)}
        value = port(self.world, self._hooks)
        taken = result.from_port(value, wants_value) if result else take_nothing(value)
        for name, data in copies.items():
            symbolic.set_field_bytes(name, data)
        return taken

    # Hooks.

    def _bind(self, hook: Hook) -> Callable[..., Any]:
        match hook:
            case Call():
                return partial(self._serve_call, self.calls[hook.label])
            case InlinedRng():
                return partial(self._draw, hook)
            case Allocator():
                return partial(self._allocate, hook)
            case Free():
                return self._free
        return partial(_refuse, hook)

    def _serve_call(self, call: SymbolicCall, /, *arguments: Any, **keywords: Any) -> Any:
        hook = call.hook
        self.meter.spend(HOOK)
        wants_values = self._side.bound_calls[hook.label].wanted(runs_port=True).value
        passed = zip(call.passed.values(), in_order(hook, arguments, keywords), strict=True)
        taken = [param.from_port(argument, wants_values) for param, argument in passed]
        logged = self.log_call(call, taken)
        answer = self._answer(hook, [value for value, _ in taken])
        if call.result is None:
            return answer if hook.out_count else None
        result, raw = call.result.from_port(answer[0] if hook.out_count else answer, wants_value=True)
        self.log_result(call, logged, raw)
        return (result, *answer[1:]) if hook.out_count else result

    def _answer(self, hook: Call, values: list[Any]) -> Any:
        if hook.port is None:
            return hook.answer(self.world, *values) if callable(hook.answer) else hook.answer
        if hook.is_draw:
            return hook.port(self.world, *values)
        return hook.port(self.world, self._hooks, *values)

    def _draw(self, hook: InlinedRng) -> Any:
        state = hook.step(getattr(self.world, hook.state))
        setattr(self.world, hook.state, state)
        self.log_inlined_draw(hook.label, state)
        return state

    def _allocate(self, hook: Allocator, layout: Any) -> Any:
        type = as_type(layout).bound(self.memory.platform)
        return self.memory.symbolic.view(type, self.memory.allocate(type.size, hook.zeroed))

    def _free(self, block: object) -> None:
        self.memory.concrete.free_block(pin(address_of(block)))


def _refuse(hook: Hook, *arguments: object) -> None:
    raise DoesNotFit(f"{hook.name} is for the original alone")
