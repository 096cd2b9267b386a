"""The side that runs machine code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from ..declare.case import Case
from ..declare.game import Program
from ..declare.params import Taken
from ..declare.routine import Port, Routine
from ..hooks import Hook
from ..machine.base import OUT_OF_BUDGET, Setup
from ..machine.create import create_machine
from ..numbers import s32
from ..platforms.convention import Kind, Slot
from ..support.errors import Halt, HaltKind, InputError
from ..support.generated_source import Function, specialised
from ..world.image import WorldImage
from ..world.memory import Block
from ..world.pointers import Pointer
from ..world.scalars import Int
from ..world.types import Scalar, Type
from ..world.world import BoundWorld
from .guest_memory import GuestMemory
from .live import LiveSide
from .observation import Stop, Watched
from .run import Run
from .watch_code import CodeWatcher, constants_in_code

T = TypeVar("T")


class OriginalSide(LiveSide):
    world_memory: GuestMemory

    def __init__(
        self,
        case: Case,
        program: Program,
        bound_world: BoundWorld[Any],
        traceable: bool = False,
        python_tier: bool = False,
    ) -> None:
        game, image, platform = case.game, program.image, case.game.platform
        self.program = program
        _check_places(case, program, bound_world)
        self.pointer_kind = platform.pointer_kind
        convention, stack = game.convention or platform.convention, game.stack or platform.stack
        self.machine = create_machine(
            platform,
            Setup(image.segments, convention, stack, image.registers, case.budget, case.floats, traceable, python_tier),
        )
        super().__init__(case, bound_world, GuestMemory(self.machine, bound_world.outline))
        self.read: Callable[[int, int], bytes] = self._traced_read if traceable else self.machine.memory.read
        self.name_site = cache(self._name_site)
        self.hooked: dict[int, Hook] = {}
        self.machine.refuse_imports(image.imports)
        for hook in case.hooks:
            hook.install(self)
        self._play = self._player(self.world_memory.strays_so_far if case.frames else self.world_memory.strays)

    # For hooks.

    def _traced_read(self, address: int, size: int) -> bytes:
        self.machine.accessed(address, size, 0, False)
        return self.machine.memory.read(address, size)

    def read_text(self, address: int, limit: int) -> bytes:
        read = self.machine.memory.read
        text = read(address, 64 - address % 64)
        while (end := text.find(0, -64)) < 0:
            if len(text) > limit:
                raise Halt(f"passes a string of over {limit:,} bytes")
            text += read(address + len(text), 64)
        self.machine.accessed(address, end + 1, 0, False)
        return text[:end]

    def writer(self, type: Type[Any]) -> Callable[[int, Any], None]:
        """What stores a value at an address, as the original would."""
        writable, accessed, store, size = self.machine.memory.writable, self.machine.accessed, type.setter, type.size
        block = Block(self.world_memory, 0, bytearray())

        @specialised
        def write(address: int, value: Any) -> None:
            block.data = writable(address, size)
            if block.views:
                block.views.clear()
            store(block, 0, value)
            accessed(address, size, 0, True)

        return write

    def guarded(self, hook: Hook, handler: Callable[[], T]) -> Callable[[], T]:
        """A hook's own code may fail on what the original hands it."""

        @specialised
        def run() -> T:
            try:
                return handler()
            except Halt as halt:
                raise Halt(
                    f"calls {hook.label}, and {halt.cause}", self._call_site(), kind=halt.kind, target=halt.target
                ) from None
            except MemoryError:
                raise
            except Exception as error:
                cause = f"calls {hook.label}, whose hook raised {type(error).__name__}: {error}"
                raise Halt(cause, self._call_site()) from error

        return run

    def _call_site(self) -> int:
        return self.machine.return_address - self.machine.CALL_SIZE

    def hook(self, hook: Hook, handler: Callable[[], bool]) -> None:
        address = self.program.address(hook.routine)
        other = self.hooked.setdefault(address & ~1, hook)
        if other is not hook:
            raise InputError(f"in the case {self.case.name}, {other.label} and {hook.label} hook one address")
        self.machine.hook(address, self.guarded(hook, handler))

    def junk_leaver(self, label: str) -> Callable[[], None]:
        """A skipped routine with no declared result leaves junk, so that any use of it is noticed."""
        put, memory = self.machine.slot_writer(self.machine.setup.convention.results[:1], "long"), self.machine.memory
        return lambda: put(s32(memory.junk.named(result_of(label), 4)) if (word := memory.junk.word) is None else word)

    def _name_site(self, return_address: int) -> str:
        return (
            self.program.where(return_address - self.machine.CALL_SIZE)
            if self.machine.memory.in_image(return_address)
            else "(entry)"
        )

    # Running.

    def _argument(self, name: str, code: Function) -> tuple[Kind, str]:
        """How a field travels, and the expression for its word."""
        index, type = list(self.bound_world.addresses).index(name), self.bound_world.fields[name].type
        block, scalar = self.world_memory.fields[index], type.word if isinstance(type, Pointer) else type
        if isinstance(scalar, Int):
            return scalar.kind, f"{code.name(memoryview(block.data).cast(scalar.code))}[0]"  # type: ignore[call-overload]
        if isinstance(scalar, Scalar):
            return scalar.kind, f"{code.name(lambda: scalar.to_word(scalar.get(block, 0)))}()"
        if not self.bound_world.addresses[name]:
            raise InputError(f"in the case {self.case.name}, the argument {name} must be a number or a ptr(...)")
        return self.pointer_kind, f"{self.bound_world.addresses[name]:d}"

    def _caller(self, routine: Routine, port: Port) -> Callable[[], Taken]:
        machine, convention, entry = self.machine, self.machine.setup.convention, self.program.entry(routine.where)
        if (hook := self.hooked.get(entry & ~1)) and hook.skips:
            raise InputError(f"in the case {self.case.name}, the hook {hook.label} skips the routine under test")
        for register in routine.registers:
            if register not in machine.REGISTERS:
                raise InputError(f"in the case {self.case.name}, {machine.platform.name} has no register {register!r}")
        code = Function("")
        arguments = [self._argument(name, code) for name in (*routine.arguments, *routine.registers.values())]
        kinds = [kind for kind, _ in arguments]
        slots: list[Slot] = convention.slots(kinds[: len(routine.arguments)])
        slots += [(register,) for register in routine.registers]
        caller = machine.caller(entry, list(zip(slots, kinds, strict=True)))
        code.add(f"return {code.name(caller)}({', '.join(word for _, word in arguments)})")
        run, stack = code.define(), machine.setup.stack
        result = routine.result
        kind = (result and result.kind) or self.pointer_kind
        result_word, take = machine.slot_reader(convention.result(kind), kind), result and result.from_guest(self)

        def call() -> Taken:
            for prepare in self.before_each_call:
                prepare()
            clobbered = run()
            if clobbered:
                raise Halt(
                    f"returns with {', '.join(clobbered)} changed, against the calling convention",
                    entry,
                    kind=HaltKind.CHANGED_REGISTER,
                )
            if machine.stack_used.start < stack.start:
                raise Halt(f"uses more than its {len(stack):,} bytes of stack", entry)
            return take(result_word()) if take else (None, None)

        return call

    def _begin(self, world: WorldImage) -> Run:
        return Run(self, world)

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        run = self.run = self._begin(world)
        self.machine.begin(world.junk)
        self.world_memory.load(run.initial)
        try:
            self._play(run)
        except Halt as halt:
            site = "" if halt.address is None else self.program.where(halt.address)
            run.end_with(
                Stop(
                    halt.cause, site, halt.address, slow=halt.cause == OUT_OF_BUDGET, kind=halt.kind, target=halt.target
                )
            )
        run.reached = self.machine.reached()
        return run

    @cached_property
    def traceable(self) -> OriginalSide:
        """The same side on a machine that can be traced."""
        return type(self)(self.case, self.program, self.bound_world, traceable=True)

    def _traced(self) -> OriginalSide:
        return self if self.machine.setup.traceable else self.traceable

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        side = self._traced()
        return CodeWatcher(side, side.machine, side.program.where, registers).watch(world, frame_index)

    def compared_constants(self, worlds: Sequence[WorldImage]) -> list[int]:
        side = self._traced()
        return constants_in_code(side, side.machine, worlds)

    def close(self) -> None:
        for name in ("traceable", "_watched"):
            if name in vars(self):
                vars(self).pop(name).close()
        getattr(self.machine, "close", bool)()


def _check_places(case: Case, program: Program, bound_world: BoundWorld[Any]) -> None:
    arena = bound_world.arena
    places = {name: (at, bound_world.fields[name].type.size) for name, at in bound_world.addresses.items() if at}
    for name, (address, size) in {**places, "the arena": (arena.start, len(arena))}.items():
        if case.game.platform.region(address, size) is None:
            raise InputError(f"in the case {case.name}, {name} is at {address:#010x}, outside memory or in a mirror")
    for start, data in program.image.segments:
        if start < arena.stop and arena.start < start + len(data):
            raise InputError(f"{case.game.title} has code or data at {start:#010x}: give its Game another arena")


def result_of(label: str) -> str:
    return f"the result of {label}"
