"""Serves each kind of hook for machine code on symbolic numbers. It mirrors `GuestHooks`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...declare.hook import Hook
from ...hooks import Allocator, Call, Free, InlinedRng
from ...libc.hook import LibcFunction
from ...platforms.convention import AggregatePlace, Convention
from ...symbolic import Number, decide, flaw, pin, signed, value_of
from ...world.arrays import Counted
from ...world.types import Type
from ..guest_hooks import result_of, states_between
from ..original import OriginalSide
from .guest import SymbolicGuest
from .libc import SymbolicLibc
from .run import Logged, SymbolicCall, SymbolicRun

_MOST_FOLLOWED_STEPS = 64
"""An inlined generator that makes more steps than this between two stores is not followed."""
_JUNK_BITS = 32


class CodeHooks:
    """The hooks of one run. Each method is called while the follower is paused."""

    def __init__(self, side: OriginalSide, run: SymbolicRun, guest: SymbolicGuest) -> None:
        self._side = side
        self._run = run
        self._guest = guest
        self._pointer_kind = side.machine.platform.pointer_kind
        self._libc = SymbolicLibc(guest)
        self._under_way: list[Callable[[], None]] = []
        """For each followed call that has not returned, the function that logs its result."""
        self._generators: dict[InlinedRng, Number] = {}
        """The state that each inlined generator had at its last draw."""

    def serve(self, hook: Hook) -> None:
        """Do what a hook does as its routine is reached."""
        self.check_generators()
        match hook:
            case Call() if hook.skips:
                self._skip(self._run.calls[hook.label])
            case Call():
                self._enter(self._run.calls[hook.label])
            case Allocator():
                address = self._guest.allocate(self._first_argument(hook), hook.zeroed)
                self._guest.put(self._convention(hook).result(self._pointer_kind), self._pointer_kind, address)
            case Free():
                self._guest.free(self._first_argument(hook))
            case LibcFunction():
                if not self._libc.serve(hook, self._convention(hook)):
                    self._leave_junk(hook)

    def _convention(self, hook: Hook) -> Convention:
        return hook.convention or self._side.machine.setup.convention

    def _first_argument(self, hook: Hook) -> Number:
        (slot,) = self._convention(hook).slots([self._pointer_kind])
        return self._guest.follower.take(slot, self._pointer_kind)

    # Calls.

    def _word(self, hook: Call, name: str) -> Any:
        """Return a parameter's word, or its bytes if it is a struct."""
        bound = self._side.bound_calls[hook.label]
        places = dict(zip(hook.parameters, self._side.hooks.signature(bound).arguments, strict=True))
        return self._guest.take(places[name], self._side.hooks.travels_as(bound, name))

    def _arrive(self, call: SymbolicCall) -> tuple[list[Any], Logged | None]:
        wants_values = self._side.bound_calls[call.hook.label].wanted(runs_port=False).value
        taken = [
            param.from_guest(self._word(call.hook, name), self._guest, wants_values)
            for name, param in call.passed.items()
        ]
        return [value for value, _ in taken], self._run.log_call(call, taken)

    def _skip(self, call: SymbolicCall) -> None:
        hook = call.hook
        with self._guest.in_python():
            values, logged = self._arrive(call)
            answer = hook.answer(self._run.world, *values) if callable(hook.answer) else hook.answer
        if hook.out_count:
            answer = self._store_outs(hook, answer)
        if call.result is None:
            self._leave_junk(hook)
            return
        bound = self._side.bound_calls[hook.label]
        place = self._side.hooks.signature(bound).result
        assert bound.result and place is not None
        self._run.log_result(call, logged, call.result.from_port(answer, wants_value=False)[1])
        self._guest.put(place, bound.result.travels_as, call.result.to_guest(answer))

    def _store_outs(self, hook: Call, answer: Any) -> Any:
        """Store an answer's values through their pointers, and return its result."""
        outs = [(name, param.written) for name, param in hook.parameters.items() if param.written]
        first_out = 1 if hook.result else 0
        answers = tuple(answer) if first_out + len(outs) > 1 else (answer,)
        for (name, type), value in zip(outs, answers[first_out:], strict=True):
            self._store(pin(self._word(hook, name)), type.bound(self._side.machine.platform), value)
        return answers[0]

    def _store(self, address: int, type: Type[Any], value: Any) -> None:
        """Store a value over what is there. Of an `up_to` list, store only the elements."""
        if isinstance(type, Counted):
            elements = [element for element in value]  # noqa: C416 (`list` would pin the length)
            if len(elements) > type.items.length:
                raise type.misfit(value)
            for position, element in enumerate(elements):
                self._store(address + position * type.items.element.size, type.items.element, element)
            return
        # Some types leave bytes as they were, such as their padding or those past a string's NUL.
        before = self._guest.read(address, type.size)
        symbolic = self._guest.memory.symbolic
        block = symbolic.outside(before)
        symbolic.set(type, block, 0, value)
        pieces = block.load_bytes(0, type.size)
        for offset, (old, new) in enumerate(zip(before, pieces, strict=True)):
            if new is not old:
                self._guest.write(address + offset, [new])

    def _leave_junk(self, hook: Hook) -> None:
        word = signed(self._guest.follower.junk_number(result_of(hook.label), _JUNK_BITS), _JUNK_BITS)
        self._guest.put(self._convention(hook).results[:1], "long", word)

    def _enter(self, call: SymbolicCall) -> None:
        with self._guest.in_python():
            _, logged = self._arrive(call)
        place = self._side.hooks.signature(self._side.bound_calls[call.hook.label]).result
        room = None
        if isinstance(place, AggregatePlace) and place.pointer is not None:
            room = self._guest.take(place.pointer, self._pointer_kind)
        self._under_way.append(partial(self._log_result, call, logged, room))

    def on_return(self) -> None:
        """Complete the innermost followed call."""
        self._under_way.pop()()

    def _log_result(self, call: SymbolicCall, logged: Logged | None, room: Number | None) -> None:
        """`room` is the address at which the routine was told to put a struct."""
        bound = self._side.bound_calls[call.hook.label]
        place = self._side.hooks.signature(bound).result
        if call.result is None or bound.result is None or place is None:
            return
        if isinstance(place, AggregatePlace) and room is not None:
            word = self._guest.read(room, place.size)
        else:
            word = self._guest.take(place, bound.result.travels_as)
        with self._guest.in_python():
            self._run.log_result(call, logged, call.result.from_guest(word, self._guest, wants_value=False)[1])

    # Inlined generators.

    def _state_of(self, hook: InlinedRng) -> Number:
        type = self._side.bound_world.fields[hook.state].type
        data = self._guest.follower.load_bytes(self._side.bound_world.addresses[hook.state], type.size)
        state: Number = self._guest.memory.symbolic.decode(type, data)
        return state

    def remember_generators(self) -> None:
        """Note the state of each inlined generator, as a frame begins."""
        self._generators = {hook: self._state_of(hook) for hook in self._run.case.hooks if isinstance(hook, InlinedRng)}

    def check_generators(self) -> None:
        """Make sure that no world on this path has a draw which this world has not, in code that was merged."""
        for hook, last in self._generators.items():
            if not decide(self._state_of(hook) == last):
                flaw(f"the state of {hook.label} is changed by something other than the original's own store")

    def on_store(self, hook: InlinedRng) -> None:
        """Log the draws that lead to the state which has just been stored."""
        state, stored = self._generators[hook], self._state_of(hook)
        plain_states = states_between(hook, value_of(state), value_of(stored))
        if len(plain_states) > _MOST_FOLLOWED_STEPS or plain_states[:1] not in ([], [hook.step(value_of(state))]):
            flaw(f"the state of {hook.label} is set to one that a few steps do not lead to")
            states: list[Any] = [*plain_states[:-1], stored]
        else:
            states = []
            while state != stored:
                state = hook.step(state)  # type: ignore[arg-type]
                states.append(state)
        for each in states:
            self._run.log_inlined_draw(hook.label, each)
        self._generators[hook] = stored
