"""The side that runs machine code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

from ..declare.case import Case
from ..declare.hook import Hook
from ..declare.params import ByValue, is_struct
from ..declare.program import Program
from ..declare.routine import Port, Routine
from ..machine.base import Setup, Tracer
from ..machine.create import create_machine
from ..machine.slots import Parameter
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Slot
from ..support.errors import Halt, HaltKind, InputError
from ..support.junk import USUAL
from ..world.image import WorldImage
from ..world.pointers import Pointer
from ..world.scalars import Int
from ..world.types import Scalar
from ..world.world import BoundWorld
from .aggregates import aggregate_of
from .bound_params import BoundParam, Taken
from .freed import USES_FREED_BLOCK, UsedAfterFree
from .guest_hooks import GuestHooks, Handler, StoreSite, guarded, place_reader
from .guest_memory import GuestMemory
from .live import LiveSide
from .observation import Stop, Watched
from .run import Run
from .watch_code import CodeWatcher

_READS_FREED_BLOCK = "reads a block after freeing it"
_WRITES_FREED_BLOCK = "writes to a block after freeing it"

_Argument = tuple[Kind | Aggregate, Callable[[], Any]]
"""How a field of the world travels, and a function that gives its word or its bytes in the loaded world."""


class CallPlan(NamedTuple):
    """How a routine under test is called."""

    parameters: Sequence[Parameter]
    """Its arguments, and then those that it takes in registers outside its convention."""
    result: Slot | AggregatePlace | None
    result_travels_as: Kind | Aggregate
    run: Callable[..., list[str]]
    """What `Machine.caller` gave for it."""


class OriginalSide(LiveSide):
    """Runs a program's routine on a machine of its own, with the case's hooks in place."""

    IS_A_PORT = False
    """Whether its code is the one that is being checked."""
    world_memory: GuestMemory

    def __init__(
        self,
        case: Case,
        program: Program,
        bound_world: BoundWorld[Any],
        traceable: bool = False,
        python_tier: bool = False,
    ) -> None:
        """`traceable` and `python_tier` are as in the machine's `Setup`."""
        self.program = program
        _check_places(case, program, bound_world)
        game, image, platform = case.game, program.image, bound_world.platform
        convention = game.convention or platform.convention
        stack = game.stack or platform.stack
        setup = Setup(
            image.segments, convention, stack, image.registers, case.budget, case.floats, traceable, python_tier
        )
        setup = replace(setup, stops_at_underflow=bound_world.avoids_traps and not self.IS_A_PORT)
        self.machine = create_machine(platform, setup)
        super().__init__(case, bound_world, GuestMemory(self.machine, bound_world.outline))
        self.name_site = cache(self._name_site)
        self.hooked: dict[int, Hook] = {}
        """The hooks by the address of their routine."""
        self.machine.refuse_imports(image.imports)
        self.hooks = GuestHooks(self, self.machine, self.world_memory, self.hook)
        for hook in case.hooks:
            self._check_convention(hook.convention, hook.label)
            self.hooks.install(hook, image.imports)
        self.plans: dict[Routine, CallPlan] = {}
        self._play = self._player(self.world_memory.strays_so_far if case.frames else self.world_memory.strays)

    # Setting up.

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"in the case {self.case.name}, {problem}")

    def hook(self, hook: Hook, handler: Handler) -> None:
        """Have the machine call a handler whenever it reaches the hook's routine."""
        pointer = self.program.address(hook.routine)
        other = self.hooked.setdefault(self.machine.platform.code_address(pointer), hook)
        if other is not hook:
            raise self._refusal(f"{other.label} and {hook.label} hook one address")
        if self.machine.popped_by(pointer) is None:  # Where there is code, it knows better than any declaration.
            self.machine.popped_on_skip[pointer] = self.hooks.popped(hook)
        self.machine.hook(pointer, guarded(hook, handler, self.machine, self.bound_world))

    def _check_registers(self, registers: Sequence[str], user: str) -> None:
        for register in registers:
            if register not in self.machine.REGISTERS:
                raise self._refusal(f"{self.machine.platform.name} has no register {register!r}, which {user} names")

    def _check_convention(self, convention: Convention | None, owner: str) -> None:
        if convention:
            registers = [*convention.integers, *convention.results, *convention.floats, *convention.preserved]
            self._check_registers(registers, f"the convention of {owner}")

    def _name_site(self, site: int) -> str:
        if isinstance(site, StoreSite):
            return self.program.where(site)
        if not self.machine.memory.in_image(site):
            return "(entry)"
        return self.program.where(self.machine.call_before(site))

    def _argument(self, name: str) -> _Argument:
        type = self.bound_world.fields[name].type
        block = self.world_memory.fields[list(self.bound_world.fields).index(name)]
        scalar = type.word if isinstance(type, Pointer) else type
        if isinstance(scalar, Int):
            unpack_from = scalar.unpack_from
            return scalar.kind, lambda: unpack_from(block.data)[0]
        if isinstance(scalar, Scalar):
            return scalar.kind, lambda: scalar.to_word(scalar.get(block, 0))
        if block.address:
            return self.machine.platform.pointer_kind, lambda: block.address
        if is_struct(type):
            return aggregate_of(ByValue(type).type), lambda: bytes(block.data)
        raise self._refusal(f"the argument {name} must be a number, a struct or a ptr(...)")

    def _register_arguments(self, routine: Routine) -> list[_Argument]:
        self._check_registers(list(routine.registers), "the routine")
        arguments = [self._argument(name) for name in routine.registers.values()]
        for name, (travels_as, _) in zip(routine.registers.values(), arguments, strict=True):
            if isinstance(travels_as, Aggregate):
                raise self._refusal(f"{name} is a struct, so `registers` cannot pass it: give the routine a convention")
        return arguments

    def _caller(self, routine: Routine, port: Port, result: BoundParam | None) -> Callable[[], Taken]:
        machine = self.machine
        entry = self.program.entry(routine.where)
        hook = self.hooked.get(machine.platform.code_address(entry))
        if hook and hook.skips:
            raise self._refusal(f"the hook {hook.label} skips the routine under test")
        self._check_convention(routine.convention, "the routine")
        convention = routine.convention or machine.setup.convention
        arguments = [self._argument(name) for name in routine.arguments]
        signature = convention.signature([kind for kind, _ in arguments], result.travels_as if result else None)
        places = [*signature.arguments, *((register,) for register in routine.registers)]
        arguments += self._register_arguments(routine)
        parameters = [(place, kind) for place, (kind, _) in zip(places, arguments, strict=True)]
        run_routine = machine.caller(entry, parameters, result=signature.result, convention=routine.convention)
        travels_as = result.travels_as if result else "int"
        self.plans[routine] = CallPlan(parameters, signature.result, travels_as, run_routine)
        readers = [read for _, read in arguments]
        take_result = self._result_taker(result, signature.result)
        stack = machine.setup.stack
        memory = self.world_memory

        def call() -> Taken:
            for prepare in self.before_each_call:
                prepare()
            changed = run_routine(*[read() for read in readers])
            machine.check_return(signature, entry)
            if changed:
                cause = f"returns with {', '.join(changed)} changed, against the calling convention"
                raise Halt(cause, entry, kind=HaltKind.CHANGED_REGISTER)
            if machine.stack_used.start < stack.start:
                raise Halt(f"uses more than its {len(stack):,} bytes of stack", entry)
            if memory.allocations and memory.allocations.freed_block_changed():
                raise Halt(_WRITES_FREED_BLOCK, kind=HaltKind.USE_AFTER_FREE)
            return take_result()

        return call

    def _result_taker(self, result: BoundParam | None, place: Any) -> Callable[[], Taken]:
        if result is None:
            return lambda: (None, None)
        if isinstance(place, AggregatePlace):
            read = self.machine.aggregate_result_reader(place)
        else:
            read = place_reader(self.machine, place, result.travels_as)
        take = result.from_guest(self.world_memory)
        return lambda: take(read())

    # Running.

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        run = self._run_once(world, thorough)
        allocations = self.world_memory.allocations
        if allocations and allocations.freed and self._is_worth_tracing(run, thorough):
            traced = self._run_until_use_after_free(world, thorough)
            if traced.stop and traced.stop.kind is HaltKind.USE_AFTER_FREE:
                traced.reached = run.reached  # Only this side's machine can read the mask.
                return traced
        return run

    def load(self, world: WorldImage, thorough: bool = False) -> Run:
        """Put a world into the machine, and return its run, which has yet to be played."""
        self.machine.begin(world.junk)
        return self._start_run(world, thorough)

    def _run_once(self, world: WorldImage, thorough: bool) -> Run:
        run = self.load(world, thorough)
        try:
            self._play(run)
        except Halt as halt:
            run.end_with(self._stop(halt))
        except UsedAfterFree:  # The case's own code between two frames has followed a dangling pointer.
            run.end_with(
                Stop(f"leaves a pointer through which the case {USES_FREED_BLOCK}", kind=HaltKind.USE_AFTER_FREE)
            )
        run.pairing = self.world_memory.pairing
        run.reached = self.machine.reached()
        return run

    def _stop(self, halt: Halt) -> Stop:
        cause, site = halt.cause, ""
        if halt.address is not None:
            site = self.program.where(halt.address)
            advice = self.program.advice(halt.address)
            if advice:
                cause = f"{cause}. {advice.strip('. ')}"
        slow = halt.kind is HaltKind.OUT_OF_BUDGET
        return Stop(cause, site, halt.address, slow=slow, kind=halt.kind, target=halt.target)

    def _is_worth_tracing(self, run: Run, thorough: bool) -> bool:
        """Say whether a run that freed a block is to be repeated with each access checked, which is slow.

        The junk in a freed block shows most uses of it. Tracing finds the rest, and the instruction that is to blame.
        """
        if self.machine.setup.traceable:
            return False
        if run.stop:
            return not run.stop.slow
        return thorough and run.initial.junk is USUAL

    def _run_until_use_after_free(self, world: WorldImage, thorough: bool) -> Run:
        """Return a run that stops at its first access to a freed block, if it makes one."""
        side = self.traceable
        memory = side.world_memory

        def on_access(address: int, size: int, value: int, is_store: bool) -> None:
            if memory.allocations and memory.allocations.touches_freed(address, size):
                cause = _WRITES_FREED_BLOCK if is_store else _READS_FREED_BLOCK
                raise Halt(cause, side.machine.site, kind=HaltKind.USE_AFTER_FREE)

        return side.observe_with(Tracer(access=on_access), world, thorough)

    def observe_with(self, tracer: Tracer, world: WorldImage, thorough: bool) -> Run:
        """On a traceable side, observe one world with a tracer, and then put back the one that was in use."""
        usual_tracer = self.machine.tracer
        self.machine.trace(tracer)
        try:
            return self.observe(world, thorough)
        finally:
            self.machine.trace(usual_tracer)

    # The rest of the Side interface.

    @cached_property
    def traceable(self) -> OriginalSide:
        """The same side on a machine that can be traced. It is made when it is first needed."""
        return self.traceable_copy()

    def traceable_copy(self) -> Self:
        """Return the same side on a new machine that can be traced. The caller is to close it."""
        return type(self)(self.case, self.program, self.bound_world, traceable=True)

    def _side_to_trace(self) -> OriginalSide:
        return self if self.machine.setup.traceable else self.traceable

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        side = self._side_to_trace()
        return CodeWatcher(side, side.machine, side.program.where, registers).watch(world, frame_index)

    def close(self) -> None:
        if "traceable" in vars(self):
            vars(self).pop("traceable").close()
        super().close()
        self.machine.close()


def _check_places(case: Case, program: Program, bound_world: BoundWorld[Any]) -> None:
    """Refuse a world that has a field outside memory, or whose arena lies over the program."""
    arena = bound_world.arena
    places = [(name, at, bound_world.fields[name].type.size) for name, at in bound_world.addresses.items() if at]
    for name, address, size in [*places, ("the arena", arena.start, len(arena))]:
        if bound_world.platform.region(address, size) is None:
            raise InputError(f"in the case {case.name}, {name} is at {address:#010x}, outside memory or in a mirror")
    for start, data in program.image.segments:
        if start < arena.stop and arena.start < start + len(data):
            raise InputError(f"{case.game.title} has code or data at {start:#010x}: give its Game another arena")
