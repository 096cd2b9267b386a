"""The twin of machine code. It mirrors `OriginalSide`, with a follower beside the machine."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ...declare.exemptions import Library
from ...declare.hook import Hook
from ...declare.routine import Port, Routine
from ...hooks import Call, InlinedRng
from ...machine.base import Tracer
from ...machine.lift.follower import Follower
from ...machine.lift.lifter import Lifter
from ...machine.lift.operations import NAMES
from ...platforms.convention import Aggregate, AggregatePlace, Kind
from ...support.errors import Halt, HaltKind, InputError
from ...symbolic import Number, flaw, value_of
from ...world.pointers import Pointer
from ...world.symbolic.values import from_word, to_word
from ...world.symbolic.worlds import SymbolicWorld
from ...world.types import Scalar
from ..bound_params import Taken
from ..on_state import SideOnState
from ..original import OriginalSide
from ..run import WORD
from .code_hooks import CodeHooks
from .guest import SymbolicGuest
from .memory import TwinMemory, stray_path
from .observation import ABSENT, State, Stored
from .params import SymbolicParam
from .run import SymbolicRun
from .twin import Twin
from .user.user_code import UserCode
from .work import HOOK, INSTRUCTION, Meter


class CodeTwin(Twin):
    """Follows a program's routine on a traceable machine of its own."""

    _run: CodeRun

    def __init__(self, side: OriginalSide, user_code: UserCode, role: str) -> None:
        super().__init__(side, user_code, role)
        self.side = side.traceable_copy()
        """The side whose machine is followed. Its hooks are the twin's, so it cannot observe."""
        machine = self.side.machine
        libraries = {each.label: each.routine for each in side.case.exempt if isinstance(each, Library)}
        self.lifter = Lifter(machine, self._entries({name: name for name in NAMES}), self._entries(libraries))
        for hook in self.side.hooked.values():
            machine.hook(side.program.address(hook.routine), self._handler(hook))
        for hook in side.case.hooks:
            if isinstance(hook, InlinedRng):
                size = side.bound_world.fields[hook.state].type.size
                machine.watch(side.bound_world.addresses[hook.state], size, partial(self._on_store, hook))

    def _entries(self, routines: dict[str, str | int]) -> dict[str, int]:
        """Return the code pointer to each of these routines that is loaded, has no hook and is not under test."""
        program, code_address = self.side.program, self.side.machine.platform.code_address
        taken = {*self.side.hooked, *(code_address(program.entry(each.where)) for each in self.side.case.routines)}
        entries = {}
        for label, routine in routines.items():
            if label in NAMES and not (program.image.symbols.named(label) or label in self.side.case.game.addresses):
                continue  # A search that fails is slow, since it looks for similar names.
            with suppress(InputError):
                found = program.names.find(routine)
                is_loaded = isinstance(found, int) or program.image.symbols.is_present(found)
                if is_loaded and code_address(program.entry(routine)) not in taken:
                    entries[label] = program.entry(routine)
        return entries

    def _handler(self, hook: Hook) -> Callable[[], bool]:
        is_followed = isinstance(hook, Call) and not hook.skips
        await_return = self.side.machine.on_return(self._on_return)

        def handle() -> bool:
            self._run.meter.spend(HOOK)
            with self._run.follower.paused():
                # A followed routine may only have looped back to its own first instruction.
                if not is_followed or await_return():
                    self._run.hooks.serve(hook)
            return not is_followed

        return handle

    def _on_return(self) -> None:
        with self._run.follower.paused():
            self._run.hooks.on_return()

    def _on_store(self, hook: InlinedRng) -> None:
        self._run.hooks.on_store(hook)

    def _begin(self, world: SymbolicWorld, meter: Meter, summarise: bool) -> SymbolicRun:
        side = self.side
        image = side.load(world.image).initial
        memory = TwinMemory(world, image, self._concrete, side.bound_world, owner="")
        follower = Follower(self.lifter, memory.symbolic.initial, memory.symbolic.extent, summarise)
        self._run = CodeRun(side, memory, follower, meter, self._word_name)
        return self._run

    def _word_name(self, address: int) -> tuple[str, int]:
        """Return the name of the word that a byte outside every object is in, and the byte's address for both sides."""
        return f"{address & -WORD:#010x}", address

    def close(self) -> None:
        vars(self).pop("_run", None)
        self.lifter.close()
        self.side.close()
        super().close()


class CodeRun(SymbolicRun):
    """One run of machine code."""

    def __init__(
        self,
        side: OriginalSide,
        memory: TwinMemory,
        follower: Follower,
        meter: Meter,
        word_name: Callable[[int], tuple[str, int]],
    ) -> None:
        super().__init__(side.case, memory, meter)
        self._side = side
        self._machine = side.machine
        self._word_name = word_name
        self.follower = follower
        self._guest = SymbolicGuest(side.machine, follower, memory, side.world_memory)
        self.hooks = CodeHooks(side, self, self._guest)
        self.observation.is_machine_code = True
        self.observation.directions = follower.directions
        self.observation.summarised = follower.summarised
        self._machine.trace(Tracer(step=self._on_step, access=self._on_access))

    def _on_step(self) -> None:
        self.meter.spend(INSTRUCTION)
        assert self.follower.tracer.step
        self.follower.tracer.step()

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        self._guest.refuse_freed(address, size)
        assert self.follower.tracer.access
        self.follower.tracer.access(address, size, value, is_store)

    def play(self) -> None:
        try:
            super().play()
        finally:
            self.observation.edges = self._machine.edges(self._machine.reached())
            self.observation.junk.update(self.follower.junk)

    def _call(self, routine: Routine, port: Port, result: SymbolicParam | None, wants_value: bool) -> Taken:
        machine, follower = self._machine, self.follower
        plan = self._side.plans[routine]
        self._guest.push()
        self.hooks.remember_generators()
        for prepare in self._side.before_each_call:
            prepare()
        names = [*routine.arguments, *routine.registers.values()]
        values = [self._argument(name, kind) for name, (_, kind) in zip(names, plan.parameters, strict=True)]
        follower.expect_call(plan.parameters, values, plan.result, routine.convention)
        try:
            changed = plan.run(
                *[bytes(map(value_of, each)) if type(each) is list else value_of(each) for each in values]
            )
        except BaseException:
            follower.finish(has_returned=False)
            raise
        follower.finish(has_returned=True)
        if changed or not follower.keeps(("sp", *(routine.convention or machine.setup.convention).preserved)):
            raise Halt("returns with a register changed", kind=HaltKind.CHANGED_REGISTER)
        if machine.stack_used.start < machine.setup.stack.start:
            raise Halt("uses too much stack")
        self.hooks.check_generators()
        self._guest.pull()
        if result is None or plan.result is None:
            return None, None
        if isinstance(plan.result, AggregatePlace):
            word: Any = follower.take_aggregate(plan.result, is_result=True)
        else:
            word = self._guest.take(plan.result, plan.result_travels_as)
        return result.from_guest(word, self._guest, wants_value)

    def _argument(self, name: str, travels_as: Kind | Aggregate) -> Any:
        symbolic = self.memory.symbolic
        type = self._side.bound_world.fields[name].type
        if isinstance(travels_as, Aggregate):
            return symbolic.field_bytes(name)
        if isinstance(type, Scalar):  # A float goes through Python's own type, as in the ordinary run.
            return to_word(type, from_word(type, symbolic.field_word(name)))
        if isinstance(type, Pointer):
            return symbolic.field_word(name)
        return self._side.bound_world.addresses[name]

    def _end_state(self) -> State:
        state = super()._end_state()
        self._guest.push()
        stack = self._machine.stack_used
        outside = self._guest.outside
        for address in [address for address in outside if address in stack]:
            del outside[address]
        if self.case.frames:  # The next frame finds junk on the stack again.
            self._side.world_memory.strays_so_far()
            self.follower.forget(stack.start, len(stack))
        for address, piece in outside.items():
            path = stray_path(*self._word_name(address))
            state.strays[path] = Stored(piece, partial(self._first_byte, address))
            if isinstance(self._side, SideOnState) and self._machine.memory.in_image(address):
                flaw(f"a store to {self._side.program.where_data(address)} lies outside the declared fields")
                state.strays[path] = Stored(piece, lambda: ABSENT)
        return state

    def _first_byte(self, address: int) -> Number:
        if self._machine.memory.in_image(address):
            return self._machine.memory.pristine(address, 1)[0]
        return self.memory.junk_at(address)
