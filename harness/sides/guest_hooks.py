"""Binds each kind of hook for machine code: each becomes a handler that the machine calls at the routine's address."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from ..declare.hook import Hook
from ..hooks import Allocator, Call, Free, InlinedRng
from ..libc.hook import FileNames, Libc, LibcFunction
from ..libc.process import Process
from ..machine.base import Machine
from ..numbers import s32
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Signature, Slot
from ..support.errors import Halt, HaltKind, InputError
from ..world.arrays import Counted
from ..world.scalars import Int
from ..world.types import Type
from ..world.world import BoundWorld
from .bound_call import BoundCall
from .bound_params import RAW_ONLY, Taker
from .freed import USES_FREED_BLOCK, UsedAfterFree
from .guest_memory import GuestMemory
from .live import LiveSide
from .run import RESULT, RawEvent

T = TypeVar("T")

Handler = Callable[[], bool]
"""What the machine calls on reaching a hooked routine. It returns True if the routine is to be skipped."""

_MOST_INLINED_STEPS = 4096
"""How far an inlined generator is stepped in search of the state that the original stored."""


def result_of(label: str) -> str:
    """Return the name of the junk that a skipped routine with no declared result leaves in the result register."""
    return f"the result of {label}"


def guarded(hook: Hook, handler: Callable[[], T], machine: Machine, bound_world: BoundWorld[Any]) -> Callable[[], T]:
    """Wrap a handler so that whatever goes wrong in it is a Halt at the call, which names the hook."""

    def handle() -> T:
        try:
            return handler()
        except Halt as halt:
            cause = f"calls {hook.label}, and {halt.cause}"
            raise Halt(cause, machine.call_site, kind=halt.kind, target=halt.target) from None
        except UsedAfterFree:
            cause = f"calls {hook.label}, whose hook {USES_FREED_BLOCK}"
            raise Halt(cause, machine.call_site, kind=HaltKind.USE_AFTER_FREE) from None
        except MemoryError:
            raise
        except Exception as error:
            cause = (
                f"calls {hook.label}, whose hook raised {type(error).__name__}: {error}{bound_world.null_hint(error)}"
            )
            raise Halt(cause, machine.call_site) from error

    return handle


def place_reader(machine: Machine, place: Slot | AggregatePlace, travels_as: Kind | Aggregate) -> Callable[[], Any]:
    """Return a function that reads an argument's word, or its bytes if it is a struct."""
    if isinstance(place, AggregatePlace):
        return machine.aggregate_reader(place)
    assert not isinstance(travels_as, Aggregate)
    return machine.slot_reader(place, travels_as)


class _LibcGuest:
    """A side of machine code, as the C library sees it."""

    def __init__(self, side: LiveSide, machine: Machine, memory: GuestMemory) -> None:
        self._machine = machine
        self._memory = memory
        self.platform = machine.platform
        self.world = side.world

    def read(self, address: int, size: int) -> bytes:
        return self._memory.read(address, size)

    def read_text(self, address: int, limit: int) -> bytes:
        return self._memory.read_text(address, limit)

    def write(self, address: int, data: bytes) -> None:
        self._memory.write(address, data)

    def allocate(self, size: int, zeroed: bool) -> int:
        return self._memory.allocate_block(size, zeroed).address

    def free(self, address: int) -> bytes:
        return self._memory.free_block(address)

    def last_argument(self, kinds: Sequence[Kind]) -> int:
        return self._machine.take(self._machine.setup.convention.slots(kinds)[-1], kinds[-1])


class GuestHooks:
    """Puts the hooks of a case on a machine."""

    def __init__(
        self, side: LiveSide, machine: Machine, memory: GuestMemory, attach: Callable[[Hook, Handler], None]
    ) -> None:
        """`attach` has the machine call a handler at the address of a hook's routine."""
        self._side = side
        self._machine = machine
        self._memory = memory
        self._attach = attach
        self._pointer_kind = machine.platform.pointer_kind
        self.processes: dict[FileNames, Process] = {}
        """The state of the C library. All the functions of one `Libc` share theirs."""

    def install(self, hook: Hook, imports: Collection[str]) -> None:
        """Install one hook. `imports` has the names that the program takes from other modules."""
        match hook:
            case Call() if hook.skips:
                self._attach(hook, self._skipped_call(self._side.bound_calls[hook.label]))
            case Call():
                self._attach(hook, self._followed_call(self._side.bound_calls[hook.label]))
            case InlinedRng():
                self._watch_inlined_rng(hook)
            case Allocator():
                self._attach(hook, self._allocator(hook))
            case Free():
                self._attach(hook, self._free(hook))
            case LibcFunction():
                self._attach(hook, self._libc_function(hook))
            case Libc():
                self._process(hook.files)
                for function in hook.functions_for(imports, self._side.case.hooks):
                    self.install(function, imports)
            case _:
                raise InputError(f"in the case {self._side.case.name}, {hook.label} is no kind of hook that is known")

    def _convention(self, hook: Hook) -> Convention:
        return hook.convention or self._machine.setup.convention

    def popped(self, hook: Hook) -> int:
        """Return how many bytes of arguments a hook's routine takes off the stack, going by its declaration."""
        match hook:
            case Call():
                return self.signature(self._side.bound_calls[hook.label]).popped
            case Allocator() | Free():
                return self._convention(hook).signature([self._pointer_kind]).popped
        return 0

    # Calls.

    def signature(self, call: BoundCall) -> Signature:
        """Return where a call's arguments and result travel."""
        parameters = [self.travels_as(call, name) for name in call.hook.parameters]
        return self._convention(call.hook).signature(parameters, call.result.travels_as if call.result else None)

    def travels_as(self, call: BoundCall, name: str) -> Kind | Aggregate:
        """Return what the calling convention has to place for one parameter."""
        if name in call.passed:
            return call.passed[name].travels_as
        return self._pointer_kind

    def _readers(self, call: BoundCall) -> dict[str, Callable[[], Any]]:
        """Return, by the name of each parameter, a function that reads it from where it travels."""
        places = zip(call.hook.parameters, self.signature(call).arguments, strict=True)
        return {name: place_reader(self._machine, place, self.travels_as(call, name)) for name, place in places}

    def _taking_steps(self, call: BoundCall) -> list[tuple[Callable[[], Any], Taker]]:
        """Return, for each argument that the caller passes, a function that reads its word and one that takes that."""
        readers = self._readers(call)
        wanted = call.wanted(runs_port=False)
        return [(readers[name], param.from_guest(self._memory, wanted)) for name, param in call.passed.items()]

    def _arrival(self, call: BoundCall) -> Callable[[], tuple[Sequence[Any], RawEvent]]:
        """Return a function that takes a call's arguments and logs it. That returns the arguments and the event."""
        steps = self._taking_steps(call)
        log = self._side.call_logger(call.hook)
        return_address = self._machine.return_address_reader()

        def arrive() -> tuple[Sequence[Any], RawEvent]:
            values, raws = [], []
            for read, take in steps:
                value, raw = take(read())
                values.append(value)
                raws.append(raw)
            return values, log(values, raws, return_address())

        def arrive_with_nothing() -> tuple[Sequence[Any], RawEvent]:
            return (), log((), [], return_address())

        return arrive if steps else arrive_with_nothing

    def _skipped_call(self, call: BoundCall) -> Handler:
        hook = call.hook
        respond = hook.answer if callable(hook.answer) else None
        world = self._side.world
        give = self._out_storer(call) if hook.out_count else self._result_giver(call)
        if hook.unlogged and not hook.except_when:
            return self._unlogged_call(call, give)
        arrive = self._arrival(call)

        def handle() -> bool:
            values, event = arrive()
            event[RESULT] = give(respond(world, *values) if respond else hook.answer)
            return True

        return handle

    def _unlogged_call(self, call: BoundCall, give: Callable[[Any], Any]) -> Handler:
        """Return the handler of a skipped call that is never logged. It still takes its arguments, which may fault."""
        answer = call.hook.answer
        respond = answer if callable(answer) else None
        steps = self._taking_steps(call)
        world = self._side.world

        def handle() -> bool:
            arguments = [world]
            for read, take in steps:
                arguments.append(take(read())[0])
            give(respond(*arguments) if respond else answer)
            return True

        return handle

    def _out_storer(self, call: BoundCall) -> Callable[[Any], Any]:
        """Return a function that stores an answer's values through their pointers, and does as `_result_giver`."""
        readers = self._readers(call)
        outs = [
            (readers[name], self._writer(param.written.bound(self._memory.platform)))
            for name, param in call.hook.parameters.items()
            if param.written
        ]
        first_out = 1 if call.result else 0
        count = first_out + len(outs)
        give_result = self._result_giver(call)
        read_only_address, write_only_value = outs[0]

        def store(answer: Any) -> Any:
            answers = tuple(answer)
            if len(answers) != count:
                raise ValueError(f"its answer has {len(answers)} values, and needs {count}")
            for (read_address, write), value in zip(outs, answers[first_out:], strict=True):
                write(read_address(), value)
            return give_result(answers[0])

        def store_one(answer: Any) -> Any:
            write_only_value(read_only_address(), answer)
            return give_result(answer)

        return store if count > 1 else store_one

    def _writer(self, type: Type[Any]) -> Callable[[int, Any], None]:
        """Return a function that stores a value at an address. Of an `up_to` list, it stores only the elements."""
        if not isinstance(type, Counted):
            return self._memory.writer(type)
        items = type.items
        write_element = self._memory.writer(items.element)

        def write_elements(address: int, value: Any) -> None:
            elements = list(value)
            if len(elements) > items.length:
                raise type.misfit(value)
            for number, element in enumerate(elements):
                write_element(address + number * items.element.size, element)

        return write_elements

    def _result_giver(self, call: BoundCall) -> Callable[[Any], Any]:
        """Return a function that hands an answer to the caller as the routine's result, and returns its raw form."""
        result = call.result
        if result is None:
            return self._junk_leaver(call.hook)
        place = self.signature(call).result
        write: Callable[[Any], None]
        if isinstance(place, AggregatePlace):
            write = self._machine.aggregate_writer(place)
        else:
            assert place is not None and not isinstance(result.travels_as, Aggregate)
            write = self._machine.slot_writer(place, result.travels_as)
        take = result.from_port(RAW_ONLY)
        to_guest = result.to_guest()

        def give(answer: Any) -> Any:
            _, raw = take(answer)
            write(to_guest(answer))
            return raw

        return give

    def _junk_leaver(self, hook: Hook) -> Callable[[Any], None]:
        """Return a function that drops an answer and leaves junk as the result, so that any use of it is noticed."""
        write = self._machine.slot_writer(self._convention(hook).results[:1], "long")
        memory = self._machine.memory
        name = result_of(hook.label)

        def leave_junk(answer: Any) -> None:
            word = memory.junk.word
            if word is None:
                word = s32(memory.junk.named(name, 4))
            write(word)

        return leave_junk

    def _followed_call(self, call: BoundCall) -> Handler:
        arrive = self._arrival(call)
        place = self.signature(call).result
        take_result = call.result.from_guest(self._memory, RAW_ONLY) if call.result else None
        # Where a struct is returned, only the routine's entry tells. Any other result is always in the same place.
        await_struct = self._machine.aggregate_awaiter(place) if isinstance(place, AggregatePlace) else None
        read_word: Callable[[], Any] = tuple
        if call.result and place is not None and not await_struct:
            read_word = place_reader(self._machine, place, call.result.travels_as)
        under_way: list[tuple[RawEvent, Callable[[], Any]]] = []

        def on_return() -> None:
            event, read_result = under_way.pop()
            if take_result:
                event[RESULT] = take_result(read_result())[1]

        await_return = self._machine.on_return(on_return)

        def handle() -> bool:
            if await_return():  # It is false if the routine has only looped back to its own first instruction.
                under_way.append((arrive()[1], await_struct() if await_struct else read_word))
            return False

        self._side.before_each_call.append(under_way.clear)  # A run that was stopped leaves calls unfinished.
        return handle

    # The other hooks.

    def _watch_inlined_rng(self, hook: InlinedRng) -> None:
        side, machine = self._side, self._machine
        field = side.bound_world.fields.get(hook.state)
        address = side.bound_world.addresses.get(hook.state)
        if not (field and address and isinstance(field.type, Int)):
            raise InputError(f"the state of {hook.label}, {hook.state!r}, is no integer global of the world")
        last_state = 0

        def remember_state() -> None:
            nonlocal last_state
            last_state = getattr(side.world, hook.state)

        def on_store() -> None:
            for state in states_between(hook, last_state, getattr(side.world, hook.state)):
                side.run.log([hook.label, [], state], StoreSite(machine.site))
            remember_state()

        side.before_each_call.append(remember_state)
        machine.watch(address, field.type.size, guarded(hook, on_store, machine, side.bound_world))

    def _first_argument(self, hook: Hook) -> Callable[[], int]:
        (slot,) = self._convention(hook).slots([self._pointer_kind])
        return self._machine.slot_reader(slot, self._pointer_kind)

    def _allocator(self, hook: Allocator) -> Handler:
        read_size = self._first_argument(hook)
        write_result = self._machine.slot_writer(self._convention(hook).result(self._pointer_kind), self._pointer_kind)

        def allocate() -> bool:
            write_result(self._memory.allocate_block(read_size(), hook.zeroed).address)
            return True

        return allocate

    def _free(self, hook: Free) -> Handler:
        read_address = self._first_argument(hook)

        def free() -> bool:
            self._memory.free_block(read_address())
            return True

        return free

    def _process(self, files: FileNames) -> Process:
        """Return the state of the C library for one `Libc`. Its files are closed whenever a new run begins."""
        if files in self.processes:
            return self.processes[files]
        side = self._side
        files.check(side.bound_world.fields, side.case.name)
        process = self.processes[files] = Process(_LibcGuest(side, self._machine, self._memory), files.fields)

        def close_files_of_last_run() -> None:
            if not side.run.frames:
                process.streams.clear()

        side.before_each_call.append(close_files_of_last_run)
        return process

    def _libc_function(self, hook: LibcFunction) -> Handler:
        machine, convention = self._machine, self._convention(hook)
        process = self._process(hook.files)
        parameters, result = hook.prototype(process)
        slots = convention.slots([type.kind for type in parameters])
        steps = [
            (machine.slot_reader(slot, type.kind), type.from_word) for slot, type in zip(slots, parameters, strict=True)
        ]
        write_result = machine.slot_writer(convention.result(result.kind), result.kind) if result else None
        leave_junk = self._junk_leaver(hook)
        function = hook.function

        def handle() -> bool:
            value = function(process, *[convert(read()) for read, convert in steps])
            if write_result and result:
                write_result(result.to_word(value))
            else:
                leave_junk(value)
            return True

        return handle


class StoreSite(int):
    """The site of a draw from an inlined generator: the instruction that stored the state.

    The site of any other event is the address that its call returns to.
    """


def states_between(hook: InlinedRng, first: int, last: int) -> list[int]:
    """Return the states after `first`, up to `last`. A state that stepping does not lead to counts as one draw."""
    states = [first]
    while states[-1] != last:
        if len(states) > _MOST_INLINED_STEPS:
            return [last]
        states.append(hook.step(states[-1]))
    return states[1:]
