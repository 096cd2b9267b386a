"""What the rest of the harness may ask of a machine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from ..numbers import s32
from ..platforms.base import Platform
from ..platforms.convention import Convention, Kind, Slot, width
from ..support.errors import Halt
from ..support.junk import Junk
from .memory import Memory, Segment

DEFAULT_BUDGET = 2_000_000
RETURN = 0x7FFF_FFF0
"""The return address that a routine is given. No machine has memory there."""
OUT_OF_BUDGET = "did not return within its instruction budget"
_STACK_ARGUMENTS = 0x100
"""The room for them, at the top of the stack."""

Parameters = Sequence[tuple[Slot, Kind]]
NOT_TAKEN, TAKEN = 0, 1
Edge = tuple[int, int]
"""An instruction's address, and NOT_TAKEN, TAKEN or the target of a computed jump."""


@dataclass(frozen=True)
class Setup:
    segments: Sequence[Segment]
    convention: Convention
    stack: range
    registers: Mapping[str, int] = field(default_factory=dict)
    """Registers that hold one value for the whole program, such as gp."""
    budget: int = DEFAULT_BUDGET
    floats: str = "console"
    traceable: bool = False
    """Whether `Machine.trace` can be used, which makes even untraced runs slower."""
    python_tier: bool = False
    """Run every instruction that has a Python definition through it, to test or time the fast forms."""


@dataclass(frozen=True)
class Tracer:
    """What to be told as code runs. `Machine.site` is the instruction concerned."""

    step: Callable[[], None] | None = None
    """Before each instruction."""
    compare: Callable[[int, int], None] | None = None
    """The two values behind each decision."""
    access: Callable[[int, int, int, bool], None] | None = None
    """After each access: its address, size and value, and whether it is a store."""
    image_only: bool = False
    """Accesses away from the image need not be told, which is much quicker."""


@dataclass(frozen=True)
class Flow:
    """Where control may go after an instruction, as far as the instruction alone tells."""

    following: int | None
    target: int | None = None
    conditional: bool = False


class Machine(ABC):
    """Runs routines. Code addresses are the original's, and odd for Thumb."""

    CALL_SIZE: ClassVar[int]
    """How far a return address lies past its call."""
    REGISTERS: ClassVar[Sequence[str]]

    def __init__(self, platform: Platform, setup: Setup) -> None:
        self.platform = platform
        self.setup = setup
        self.memory = Memory(platform, setup.segments)
        self.spent = 0
        """Instructions run since `begin`."""
        self.stack_used = range(0)
        """The last call's own frames and stack arguments."""
        self.site = 0
        """The instruction on whose behalf a callback is running."""
        self.tracer = Tracer()
        self.vet_code: Callable[[int, int], None] = lambda address, size: None
        """Given the address and size of code before it first runs. It may raise Halt."""
        self.hooks: dict[int, Callable[[], bool]] = {}
        """By folded address."""
        self.return_traps: dict[int, Callable[[], None]] = {}
        """What is due at each address that an awaited call returns to."""
        self._returns: list[tuple[int, int, Callable[[], object]]] = []
        self._watches: list[tuple[range, Callable[[], None]]] = []

    @property
    def effort(self) -> int:
        """A measure of the time that the world so far takes on two sides, which is the same on every run."""
        return self.spent // 20 + 50 * self.hooks_met

    def trace(self, tracer: Tracer) -> None:
        """Takes effect from the next call."""
        assert self.setup.traceable
        self.tracer = tracer

    def place(self, address: int, data: bytes | bytearray | memoryview) -> memoryview:
        """Put part of a world into memory, be it RAM, ROM or a hardware register."""
        return self.memory.write(address, data)

    def declare(self, address: int, size: int) -> None:  # noqa: B027 (only hardware registers need it)
        """Every world from now on sets these bytes, though not through `place`."""

    def call(self, entry: int, arguments: Iterable[tuple[Slot, Kind, int]] = ()) -> list[str]:
        """Use a `caller` once."""
        given = list(arguments)
        return self.caller(entry, [(slot, kind) for slot, kind, _ in given])(*[value for _, _, value in given])

    def _set_up_call(self, entry: int) -> None:
        """Set the registers that every call is given."""
        for name, value in self.setup.registers.items():
            self.put((name,), self.platform.pointer_kind, value)
        self.set("sp", self.setup.stack.stop - _STACK_ARGUMENTS)
        self.set(self.setup.convention.link, RETURN | entry & 1)

    def _stack_end(self, parameters: Parameters) -> int:
        """The end of a call's stack arguments."""
        convention = self.setup.convention
        ends = [slot + max(width(kind), convention.word) for slot, kind in parameters if isinstance(slot, int)]
        return self.setup.stack.stop - _STACK_ARGUMENTS + max(ends, default=convention.home)

    def slot_reader(self, slot: Slot, kind: Kind) -> Callable[[], int]:
        """`take`, made ready for use on every call."""
        if isinstance(slot, int) or len(slot) != 1:
            return partial(self.take, slot, kind)
        register, mask = slot[0], (1 << 8 * width(kind)) - 1
        return lambda: self.get(register) & mask

    def slot_writer(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        """`put`, made ready for use on every call."""
        return partial(self.put, slot, kind)

    def take(self, slot: Slot, kind: Kind) -> int:
        """The unsigned bits of an argument or result."""
        size = width(kind)
        if isinstance(slot, int):
            return int.from_bytes(self.memory.read(self.get("sp") + slot, size), "little")
        value = self.get(slot[0]) if len(slot) == 1 else self.get(slot[0]) | self.get(slot[1]) << 32
        return value & (1 << 8 * size) - 1

    def put(self, slot: Slot, kind: Kind, value: int) -> None:
        if kind == "int":
            value = s32(value)  # 64-bit registers hold even unsigned words sign-extended
        if isinstance(slot, int):
            size = max(width(kind), self.setup.convention.word)
            self.memory.write(self.get("sp") + slot, (value & (1 << 8 * size) - 1).to_bytes(size, "little"))
            return
        for n, name in enumerate(slot):
            self.set(name, value >> 32 * n)

    def hook(self, address: int, handler: Callable[[], bool]) -> None:
        """Call `handler` on reaching `address`. If it returns True, the routine there is skipped."""
        self.hooks[self.platform.fold(address & ~1)] = handler
        self._trap(address & ~1, by_return=False)

    def refuse_imports(self, imports: Mapping[str, int]) -> None:
        """Stop by name at each, unless it is hooked afterwards."""

        def refuse(name: str) -> bool:
            raise Halt(f"calls {name}, an import with no hook", self.return_address - self.CALL_SIZE)

        for name, address in imports.items():
            self.hook(address, partial(refuse, name))

    def on_return(self, callback: Callable[[], object]) -> Callable[[], bool]:
        """What a hook calls to have `callback` called when its call returns. False if the routine only looped there."""
        link, stack_pointer = self._word_in(self.setup.convention.link), self._word_in("sp")
        returns, traps = self._returns, self.return_traps

        def await_return() -> bool:
            address = link() & ~1
            awaited = address, stack_pointer(), callback
            if returns and returns[-1] == awaited:
                return False
            returns.append(awaited)
            if address not in traps:
                traps[address] = self._return_server(address)
                self._trap(address, by_return=True)
            return True

        return await_return

    def _return_server(self, address: int) -> Callable[[], None]:
        returns, stack_pointer = self._returns, self._word_in("sp")

        def serve() -> None:
            while returns and (last := returns[-1])[0] == address and last[1] <= stack_pointer():
                returns.pop()[2]()

        return serve

    def _word_in(self, register: str) -> Callable[[], int]:
        return self.slot_reader((register,), self.platform.pointer_kind)

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        """Call `callback` after each store that touches these bytes."""
        self._watches.append((range(address, address + size), callback))

    def accessed(self, address: int, size: int, value: int, store: bool) -> None:
        if not (self.tracer.access or self._watches):
            return
        address = self.platform.fold(address)
        if self.tracer.access:
            self.tracer.access(address, size, value, store)
        if store:
            for watched, callback in self._watches:
                if address < watched.stop and watched.start < address + size:
                    callback()

    def check_code(self, address: int, size: int) -> None:
        """Refuse to run where there is no memory, or where neither the image nor the run put anything."""
        folded = self.platform.fold(address)
        region = self.platform.region(folded, size)
        if region is None or not region.runs:
            raise Halt(f"jumped to {address:#010x}, where there is no code", address)
        self.vet_code(folded, size)
        start = max(region.start, folded - 4)  # a copied nop may look like junk, but not its neighbours too
        memory, size = self.memory, min(folded + 16, region.start + region.size) - start
        if not memory.in_image(address) and memory.read(start, size) == memory.pristine(start, size):
            raise Halt(f"reached {address:#010x}, where nothing is loaded", address)

    @abstractmethod
    def begin(self, junk: Junk) -> None:
        """Forget the last world: pristine memory, no edges reached, nothing spent."""

    @abstractmethod
    def caller(self, entry: int, parameters: Parameters) -> Callable[..., list[str]]:
        """A function of the arguments' words that runs a routine until it returns, or raises Halt.

        Registers that are not given hold junk. It returns those that were changed against the calling convention.
        """

    @property
    @abstractmethod
    def hooks_met(self) -> int:
        """Since `begin`."""

    @property
    @abstractmethod
    def return_address(self) -> int: ...

    @abstractmethod
    def get(self, register: str) -> int: ...

    @abstractmethod
    def set(self, register: str, value: int) -> None: ...

    @property
    @abstractmethod
    def lowest_stack(self) -> int:
        """The lowest value that the stack pointer took in the last call."""

    @abstractmethod
    def reached(self) -> int:
        """The edges taken since `begin`, as a bit mask that only this machine's `edges` can read."""

    @abstractmethod
    def edges(self, mask: int) -> list[Edge]: ...

    @abstractmethod
    def flow(self, address: int) -> Flow: ...

    @abstractmethod
    def disassemble(self, address: int) -> tuple[str, int]:
        """The text and size of an instruction."""

    @abstractmethod
    def range_check(self, address: int) -> tuple[int, int] | None:
        """If the instruction about to run bounds a value as for a table: that value, and the table's size."""

    @abstractmethod
    def _trap(self, address: int, by_return: bool) -> None:
        """See to it that the hook or the returns at this address are served, even in code that has already run."""
