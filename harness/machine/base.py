"""What the rest of the harness may ask of a machine, and the part of the answers that is the same for every CPU."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

from ..image.image import Segment
from ..platforms.base import Platform
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Signature, Slot, round_up
from ..platforms.instruction import Instruction
from ..support.errors import Halt, HaltKind, InputError
from ..support.junk import Junk
from .memory import Memory
from .slots import Parameter, SlotAccess, stack_extent

DEFAULT_BUDGET = 2_000_000
"""How many instructions a call may run, unless its case says otherwise."""
RETURN = 0x7FFF_FFF0
"""The return address that a routine is given. No machine has memory there."""
OUT_OF_BUDGET = "did not return within its instruction budget"
MOST_DIRTY_PAGES = 400
"""After a wild run has written to more pages than this, they are forgotten, lest they slow every later world."""
_ARGUMENT_ROOM = 0x100
"""The top of the stack is left for a routine's arguments, in units of this many bytes."""

NOT_TAKEN, TAKEN = 0, 1
Edge = tuple[int, int]
"""One way that an instruction went: its code pointer, and NOT_TAKEN, TAKEN or the code pointer that it jumped to.

Every instruction that is `conditional` gives NOT_TAKEN or TAKEN. Every jump or call that `is_computed` gives its
target, whichever register or memory that came from, and linkers' stubs are no exception. A "return" gives its target
only if that is no return address (see `Machine.is_return_address`), which shows that it was a computed jump after all.
No jump to RETURN gives its target, and neither does the return of a routine that a hook has skipped.
"""


@dataclass(frozen=True)
class Setup:
    """What a machine is given when it is made."""

    segments: Sequence[Segment]
    """The image: the program's own bytes, and their addresses."""
    convention: Convention
    """The convention of a call that names no other."""
    stack: range
    registers: Mapping[str, int] = field(default_factory=dict)
    """The registers that hold one value for the whole program, such as gp."""
    budget: int = DEFAULT_BUDGET
    floats: str = "console"
    """One of the platform's float models, if it has any."""
    traceable: bool = False
    """Whether `Machine.trace` can be used, which makes even untraced runs slower."""
    python_tier: bool = False
    """Whether to run every instruction that has a Python definition through it, to test or time the fast forms."""
    stops_at_underflow: bool = False
    """Whether a float that underflows stops the world as a trap does, on a machine whose floats trap."""


@dataclass(frozen=True)
class Tracer:
    """The callbacks that are told what code does as it runs. `Machine.site` is the instruction concerned."""

    step: Callable[[], None] | None = None
    """Is called before each instruction."""
    compare: Callable[[int, int], None] | None = None
    """Is given the two values behind each decision."""
    access: Callable[[int, int, int, bool], None] | None = None
    """Is given, after each access, its address, size and value, and whether it is a store."""
    image_only: bool = False
    """Whether accesses away from the image may go untold, which is much quicker."""


@dataclass(frozen=True)
class PreparedCall:
    """All that an engine needs to make calls of one routine."""

    entry: int
    set_registers: Callable[[], None]
    """Sets what is the same in every call, such as the stack pointer, over registers that are full of junk."""
    argument_writers: Sequence[Callable[[Any], None]]
    preserved: tuple[str, ...]
    """The registers that must come back unchanged."""
    stack_end: int
    """The address at which the arguments on the stack end."""


def out_of_budget(site: int | None = None) -> Halt:
    """Make the halt for a call that has run too long."""
    return Halt(OUT_OF_BUDGET, site, kind=HaltKind.OUT_OF_BUDGET)


def bad_jump(cause: str, target: int) -> Halt:
    """Make the halt for a jump to where no code can run."""
    return Halt(cause, target, kind=HaltKind.BAD_JUMP, target=target)


def bad_access(cause: str, target: int, site: int | None = None) -> Halt:
    """Make the halt for a load or a store that the machine refuses."""
    return Halt(cause, site, kind=HaltKind.BAD_ACCESS, target=target)


def _accept_code(address: int, size: int) -> None:
    """Serve as `Machine.vet_code` until a side sets its own."""


class Machine(SlotAccess):
    """An emulated CPU with its memory, which runs the routines of one program.

    For each world, call `begin`, put the world in memory, and make one or more calls. Call `close` when there are no
    more worlds. Code is named by the original's code pointers throughout, however the machine really runs it.
    """

    REGISTERS: ClassVar[Sequence[str]]
    """The names of the registers, without the program counter."""
    CALL_SIZE: ClassVar[int]
    """How far a return address usually lies past its call. Code outside the machine uses `call_before` instead."""

    def __init__(self, platform: Platform, setup: Setup) -> None:
        super().__init__(platform, Memory(platform, setup.segments), setup.convention)
        self.setup = setup
        self.spent = 0
        """How many instructions have run since `begin`."""
        self.stack_used = range(0)
        """The addresses of the last call's own frames and stack arguments."""
        self.site = 0
        """The code pointer to the instruction on whose behalf a callback is running."""
        self.tracer = Tracer()
        self.vet_code: Callable[[int, int], None] = _accept_code
        """Is given the address and size of code before it first runs. It may raise Halt."""
        self.hooks: dict[int, Callable[[], bool]] = {}
        """The handler for each hooked address, which is never in a mirror."""
        self.return_traps: dict[int, Callable[[], None]] = {}
        """What is to be done at each address that an awaited call returns to."""
        self.popped = 0
        """How many bytes of arguments the last call's routine took off the stack as it returned."""
        self.popped_on_skip: dict[int, int] = {}
        """The same for the routine at a hooked address, when it is skipped. For any other address, its code tells."""
        self.has_quieted_nan = False
        """Whether the last call has changed a signalling NaN by merely loading it, as the x87 does."""
        self.inexact: dict[int, str] = {}
        """The instructions that have run whose last bit differs between real CPUs, each with its name."""
        self._awaited: list[tuple[int, int, Callable[[], object]]] = []  # return address, caller's stack, callback
        self._watches: list[tuple[range, Callable[[], None]]] = []
        self._listeners: list[tuple[range, Callable[[int, int, int, bool], None]]] = []

    def close(self) -> None:
        """Give back the emulator and the memory. The machine, and any view of its memory, must not be used again."""
        self.memory.close()
        self.tracer = Tracer()
        self.vet_code = _accept_code
        for callbacks in (self.hooks, self.return_traps, self._awaited, self._watches, self._listeners):
            callbacks.clear()

    # Worlds.

    @abstractmethod
    def begin(self, junk: Junk) -> None:
        """Forget the last world: memory becomes pristine amid this junk, no edge is reached and nothing is spent."""

    def place(self, address: int, data: bytes | bytearray | memoryview) -> memoryview:
        """Put part of a world into memory, be it RAM, ROM or a hardware register. Return a live view of it."""
        return self.memory.write(address, data)

    @abstractmethod
    def forget_pages(self, unused: Iterable[int]) -> None:
        """Between two worlds, make these pages count as never used. No code may have run from them."""

    def declare(self, address: int, size: int) -> None:
        """Say that every world will set these bytes, though not through `place`. Only hardware registers care."""

    @property
    def effort(self) -> int:
        """A measure of the time that the world so far takes on two sides, which is the same on every run."""
        return self.spent // 20 + 50 * self.hooks_met

    @property
    @abstractmethod
    def hooks_met(self) -> int:
        """How many times a hook has been reached since `begin`."""

    @abstractmethod
    def reached(self) -> int:
        """Return the edges taken since `begin`, as a bit mask that only this machine's `edges` can read."""

    @abstractmethod
    def edges(self, mask: int) -> list[Edge]:
        """List the edges in a mask that `reached` gave, or that was made from such masks with `&`, `|` and `~`."""

    def notes_on_inexact(self, where: Callable[[int], str]) -> list[str]:
        """Return a note for a report on each kind of `inexact` instruction. `where` names a place in the code."""
        first = {name: site for site, name in sorted(self.inexact.items(), reverse=True)}
        return [
            f"`{name}` ran at {where(site)}. Real CPUs differ in its last bits, and here they are the exact result's."
            for name, site in sorted(first.items())
        ]

    # Calling a routine.

    def caller(
        self,
        entry: int,
        parameters: Sequence[Parameter],
        result: Slot | AggregatePlace | None = None,
        convention: Convention | None = None,
    ) -> Callable[..., list[str]]:
        """Return a function that runs the routine at `entry` until it returns, or raises Halt.

        The function takes each argument's bits, or an aggregate's bytes. Registers that are not given hold junk. It
        returns the names of the registers that were changed against the convention, which is by default the Setup's.
        `result` is needed only for an aggregate, which the caller may have to make room for.
        """
        convention = convention or self.setup.convention
        in_memory = result if isinstance(result, AggregatePlace) and result.pointer is not None else None
        arguments = self.stack_arguments(parameters, in_memory, convention)
        stack_pointer = arguments.start

        def set_registers() -> None:
            for name, value in self.setup.registers.items():
                self.put((name,), self.platform.pointer_kind, value)
            self.set("sp", stack_pointer)
            self.entry_stack_pointer = stack_pointer
            if in_memory:
                self._point_at_copy(in_memory)
            self._give_return_address(self.platform.code_pointer(RETURN, like=entry), convention)

        writers = [self._argument_writer(parameter) for parameter in parameters]
        preserved = ("sp", *convention.preserved)
        return self._caller(PreparedCall(entry, set_registers, writers, preserved, stack_end=arguments.stop))

    def stack_arguments(
        self,
        parameters: Sequence[Parameter],
        in_memory: AggregatePlace | None = None,
        convention: Convention | None = None,
    ) -> range:
        """Return the stack that a `caller` gives to arguments and a result in memory, from the stack pointer up."""
        convention = convention or self.setup.convention
        stack = self.setup.stack
        ends = [convention.home, *(stack_extent(parameter, convention.word) for parameter in parameters)]
        if in_memory:
            ends.append(in_memory.copy_offset + in_memory.size)
        used = round_up(max(ends), convention.word)
        # It is the arguments that are aligned, and so not a return address that the call pushes below them.
        stack_pointer = stack.stop - round_up(max(used, 1), _ARGUMENT_ROOM) - convention.pushed_by_call
        if stack_pointer <= stack.start:
            raise InputError(f"a routine's arguments and result take {used:,} bytes: give the Game a larger stack")
        return range(stack_pointer, stack_pointer + used)

    def call(
        self,
        entry: int,
        arguments: Iterable[tuple[Slot | AggregatePlace, Kind | Aggregate, int | bytes]] = (),
        result: Slot | AggregatePlace | None = None,
        convention: Convention | None = None,
    ) -> list[str]:
        """Make a `caller` and use it once. Each argument is its place, its kind and its value."""
        given = list(arguments)
        call = self.caller(entry, [(place, kind) for place, kind, _ in given], result, convention)
        return call(*[value for _, _, value in given])

    @abstractmethod
    def _caller(self, prepared: PreparedCall) -> Callable[..., list[str]]:
        """Return the function that `caller` promises."""

    def _give_return_address(self, pointer: int, convention: Convention) -> None:
        """Put the return address where a call instruction would."""
        self._write_word(convention.link, pointer)

    def disorder(self) -> str:
        """Say what a routine that has just returned has left behind, if no declaration could allow that."""
        return ""

    def check_return(self, signature: Signature, entry: int) -> None:
        """After a call of the routine at `entry`, raise Halt if it has returned in a way that its signature denies.

        There is nothing to check where only the caller pops, and where a result leaves no trace of being there.
        """

    def is_filled(self, register: str) -> bool:
        """Say whether a register holds anything. One in a stack of registers may be empty."""
        return True

    def popped_by(self, entry: int) -> int | None:
        """Return how many bytes of arguments a routine pops, or None if its code is absent or does not tell."""
        return 0

    @property
    @abstractmethod
    def lowest_stack(self) -> int:
        """The lowest value that the stack pointer took in the last call."""

    # Hooks.

    def hook(self, pointer: int, handler: Callable[[], bool]) -> None:
        """Call `handler` whenever this code is reached. If it returns True, the machine returns from the routine."""
        address = self.platform.code_address(pointer)
        self.hooks[self.platform.fold(address)] = handler
        self._trap(address, by_return=False)

    def refuse_imports(self, imports: Mapping[str, int]) -> None:
        """Make a call to any of these routines halt and name it, unless it is hooked afterwards."""

        def refuse(name: str, address: int) -> bool:
            raise Halt(self._import_cause(name), self.call_site, kind=HaltKind.UNHOOKED_IMPORT, target=address)

        for name, address in imports.items():
            self.hook(address, partial(refuse, name, address))

    def _import_cause(self, name: str) -> str:
        """Return the cause of the halt at an import that has no hook."""
        return f"calls {name}, an import with no hook"

    def return_address_reader(self) -> Callable[[], int]:
        """Return a function that gives `return_address`, and is quick enough for use on every call."""
        return self.slot_reader((self.setup.convention.link,), self.platform.pointer_kind)

    @property
    def return_address(self) -> int:
        """At a routine's entry, as inside a hook: the code pointer that the routine is to return to."""
        return self.return_address_reader()()

    @property
    def call_site(self) -> int:
        """At a routine's entry, as inside a hook: the code pointer to the call. A tail call is not seen."""
        return self.call_before(self.return_address)

    def call_before(self, return_address: int) -> int:
        """Return the code pointer to the call that returns here. If there is none, return where it would be."""
        call = self._find_call(return_address)
        if call is None:
            return return_address - self.CALL_SIZE
        return call.pointer

    def is_return_address(self, pointer: int) -> bool:
        """Say whether some call returns to this code pointer, be it one in the program or Twinrun's own."""
        return self.platform.code_address(pointer) == RETURN or self._find_call(pointer) is not None

    def _find_call(self, return_address: int) -> Instruction | None:
        for distance in self._call_sizes(return_address):
            try:
                call = self.instruction(return_address - distance)
            except Halt:
                continue
            if call.jump == "call" and call.following == return_address:
                return call
        return None

    def _call_sizes(self, return_address: int) -> Sequence[int]:
        """List how far before this return address its call may be, the likeliest first."""
        return (self.CALL_SIZE,)

    def on_return(self, callback: Callable[[], object]) -> Callable[[], bool]:
        """Return a function that a hook calls to have `callback` called when the hooked routine returns.

        That function returns False, and does nothing, if the routine has only looped back to its own entry.
        """
        return_address = self.return_address_reader()
        stack_pointer = self.slot_reader(("sp",), self.platform.pointer_kind)
        address_bits = ~self.platform.mode_bits
        pushed = self.setup.convention.pushed_by_call
        awaited, traps = self._awaited, self.return_traps

        def await_return() -> bool:
            address = return_address() & address_bits
            call = address, stack_pointer() + pushed, callback
            if awaited and awaited[-1] == call:
                return False
            awaited.append(call)
            if address not in traps:
                traps[address] = self._return_server(address)
                self._trap(address, by_return=True)
            return True

        return await_return

    def _return_server(self, address: int) -> Callable[[], None]:
        """Return a function that completes the calls that return to `address`. Tail calls all return at once."""
        awaited = self._awaited
        stack_pointer = self.slot_reader(("sp",), self.platform.pointer_kind)

        def serve() -> None:
            while awaited:
                return_address, callers_stack, callback = awaited[-1]
                if return_address != address or stack_pointer() < callers_stack:
                    return
                awaited.pop()
                callback()

        return serve

    @abstractmethod
    def _trap(self, address: int, by_return: bool) -> None:
        """See to it that the hook or the returns at this address are served, even in code that has already run."""

    # Tracing.

    def trace(self, tracer: Tracer) -> None:
        """Replace the tracer, from the next call on. The machine must have been set up as traceable."""
        assert self.setup.traceable
        self.tracer = tracer

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        """Call `callback` after each store that touches these bytes."""
        self._watches.append((range(address, address + size), callback))

    def listen(self, addresses: range, callback: Callable[[int, int, int, bool], None]) -> None:
        """Tell `callback` of each access to these addresses, as a tracer is told. They must not be plain memory."""
        self._listeners.append((addresses, callback))

    def is_watched(self, address: int, size: int) -> bool:
        """Say whether a store to these bytes would call a watch."""
        return any(address < watched.stop and watched.start < address + size for watched, _ in self._watches)

    def accessed(self, address: int, size: int, value: int, store: bool) -> None:
        """Tell the tracer and the watches of an access that was made on the guest's behalf."""
        if not (self.tracer.access or self._watches or self._listeners):
            return
        address = self.platform.fold(address)
        if self.tracer.access:
            self.tracer.access(address, size, value, store)
        for addresses, listener in self._listeners:
            if address in addresses:
                listener(address, size, value, store)
        if store:
            for watched, callback in self._watches:
                if address < watched.stop and watched.start < address + size:
                    callback()

    # Code.

    def check_code(self, address: int, size: int) -> None:
        """Raise Halt if code cannot run at this address, or if neither the image nor the run has put anything there."""
        folded = self.platform.fold(address)
        region = self.platform.region(folded, size)
        if region is None or not region.runs:
            raise bad_jump(f"jumped to {address:#010x}, where there is no code", address)
        self.vet_code(folded, size)
        if self.memory.in_image(address):
            return
        # A copied instruction may look like junk, but its neighbours will not do so too.
        start = max(region.start, folded - 4)
        nearby = self.memory.span(start, min(folded + 16, region.start + region.size) - start)
        if nearby.live == nearby.pristine:
            raise bad_jump(f"reached {address:#010x}, where nothing is loaded", address)

    @abstractmethod
    def instruction(self, pointer: int) -> Instruction:
        """Decode the instruction that memory now holds at a code pointer. Raise Halt if there is no memory there."""

    @abstractmethod
    def range_check(self, pointer: int) -> tuple[int, int] | None:
        """If the instruction that is about to run bounds a value as for a table, return it and the table's length."""
