"""Runs one version of a function in worlds that are made on demand, with its callees skipped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial

from ..declare.pairs import Callee
from ..header.model import CPointer
from ..image.objects.helpers import is_helper
from ..image.symbols import Symbol
from ..machine.base import RETURN, TAKEN, Setup, out_of_budget
from ..machine.create import create_machine
from ..sides.observation import Stop
from ..support.errors import Halt, HaltKind
from ..symbolic import Number, join_bytes, split_bytes, value_of
from .companion import Companion
from .float_flags import FloatFlags
from .frames import WORD, Frame
from .function import Function, Sites, pointee_of
from .helpers import BLOCK_MODELS, DividesByZero, Model, arithmetic_model
from .inputs import Input, Source
from .operands import Operand
from .padding import Padding
from .paging import Paging, Variables
from .record import Happening, Moment, Output, PlainState, Record
from .territory import NULL_REACH, STACK, STUBS, USUAL_LEFTOVERS, Leftovers, stub_name
from .world import DemandWorld

ORIGINAL, REBUILT = 0, 1
"""The numbers of the sides."""

FAULTS = "the original reaches for memory or code that is not there"
RUNS_ON = "the original runs too long"
TRAPS = "the original traps or divides by zero"
SMASHES_STACK = "the original overwrites its saved registers"
_IMPOSSIBLE = {
    HaltKind.BAD_ACCESS: FAULTS,
    HaltKind.BAD_JUMP: FAULTS,
    HaltKind.OUT_OF_BUDGET: RUNS_ON,
    HaltKind.CHANGED_REGISTER: SMASHES_STACK,
}

_INSTRUCTIONS_FOR_A_MOMENT = 100
"""A moment takes far longer than an instruction, so a run may have only one for so many of its budget."""
_GUESSED_OUTPUT = 64
"""How many bytes a callee writes beyond the part of a stack object that is sure to be there, if no more is used."""
_DIVISION_BY_ZERO = ("__aeabi_idiv0", "__aeabi_ldiv0", "__div0")


class _Ended(Exception):
    """The function has called another that never returns."""


class FunctionSide:
    """One version of a function, on a machine of its own."""

    def __init__(self, function: Function, number: int, budget: int, variables: Variables | None = None) -> None:
        """`number` is ORIGINAL or REBUILT. By default, the image's sections tell which bytes are `variables`."""
        self.function = function
        self.number = number
        self.version = version = function.versions[number]
        self.program = version.program
        platform, image = function.platform, version.program.image
        self.machine = machine = create_machine(
            platform, Setup(image.segments, platform.convention, STACK, image.registers, budget, traceable=True)
        )
        self.variables = variables or Variables(function.pair, version)
        self.frame = Frame(self._locals, is_original=number == ORIGINAL)
        self.padding = Padding(machine)
        self._float_flags = FloatFlags(machine, version)
        self._paging = Paging(machine, self.variables)
        self._plain = self._companion = Companion(machine)
        convention = platform.convention
        names = (*convention.integers, *convention.floats, *convention.results, convention.float_result)
        names += convention.other_arguments + convention.other_floats + convention.helper_arguments
        self._registers = [name for name in (*names, *convention.aggregates.result_registers) if name]
        self._registers += filter(None, [convention.aggregates.result_pointer, *convention.aggregates.float_results])
        self._call_before = cache(machine.call_before)
        self.instruction = cache(machine.instruction)
        self.is_own = cache(self._is_own)
        """Says whether the instruction at a code pointer is the function's own business, and not a helper's."""
        self._in_helpers = 0
        """The mask of some edges that are known to be in helpers."""
        self._add_hooks()
        self.set_budget(budget)

        # The state of the run that is under way.
        self.record: Record
        self.outputs: dict[int, Output] = {}
        self._handed: set[int] = set()
        """The addresses on the stack that callees have been given."""
        self._calls: Counter[str] = Counter()
        self._turn = 0

    def set_budget(self, budget: int) -> None:
        """Say how many instructions a run may take from now on."""
        self.machine.setup = replace(self.machine.setup, budget=budget)
        self.prepare_call()

    def prepare_call(self) -> None:
        """Get ready to call the function with the arguments that it is now known to take."""
        arguments = self.function.entrances[self.number].arguments
        parameters = [(each.slot, each.kind) for each in arguments]
        self._call_function = self.machine.caller(self.version.entry, parameters)
        self._stack_arguments = self.machine.stack_arguments(parameters)
        self.entry_stack_pointer = self._stack_arguments.start
        convention = self.machine.platform.convention
        room = STACK.stop - convention.pushed_by_call - self.entry_stack_pointer
        taken = {offset for each in arguments for offset in each.stack_words(convention.word)}
        self.spare_words = set(range(convention.home, room, convention.word)) - taken
        """The offsets of the words of the caller's stack that hold no known argument."""

    def close(self) -> None:
        """Release the machine."""
        self.machine.close()

    def _locals(self) -> list[range]:
        base = self.entry_stack_pointer + self.machine.platform.convention.pushed_by_call
        return [range(base + each.start, base + each.stop) for each in self.function.locals(self.number)]

    @cached_property
    def _both_know_locals(self) -> bool:
        return self.frame.knows_locals and bool(self.function.locals(ORIGINAL))

    def _is_own(self, pointer: int) -> bool:
        address = self.machine.platform.code_address(pointer)
        if address in self.version.span:
            return True
        routine = self.program.routine(address)
        return routine is None or not is_helper(routine.name)

    def takes_new_edge(self, record: Record, known: int) -> bool:
        """Say whether a run takes an edge that is not in a mask. Those inside helpers do not count."""
        new = record.reached & ~(known | self._in_helpers)
        if not new:
            return False
        for site, way in self.machine.edges(new):
            if self.is_own(site) or (way > TAKEN and self.is_own(way)):
                return True
        self._in_helpers |= new
        return False

    def routines_named(self, names: Collection[str]) -> list[tuple[str, Symbol]]:
        """List the other routines that have one of these names. One that is linked in has a door, and then its code."""
        symbols = self.program.image.symbols
        found = [(name, symbol) for name in sorted(names) for symbol in symbols.named(name)]
        # A name finds only the door, whereas a call goes straight to the code.
        found += [(symbol.name, symbol) for symbol in symbols if symbol.name in names and symbol.kind == "code"]
        return [(name, symbol) for name, symbol in dict.fromkeys(found) if symbol.start not in self.version.span]

    def _add_hooks(self) -> None:
        machine = self.machine
        for stub in STUBS:
            machine.hook(stub, partial(self._on_call, stub_name(stub), None))
        for place in self.function.pair.places:
            if place.kind == "undefined":
                machine.hook(place.span.start, partial(self._on_call, place.name, None))
        for address, callee in self.version.skipped.items():
            machine.hook(address, self._handler(callee))
        for name, symbol in self.routines_named({*BLOCK_MODELS, *_DIVISION_BY_ZERO}):
            if name != self.function.pair.key.symbol:
                machine.hook(symbol.address, partial(self._on_helper, BLOCK_MODELS.get(name, _divide_by_zero)))
        for addresses in machine.platform.hardware:
            machine.listen(addresses, self._on_hardware)
        machine.listen(NULL_REACH, _refuse_null)

    def _handler(self, callee: Callee) -> Callable[[], bool]:
        model = (BLOCK_MODELS.get(callee.symbol) or arithmetic_model(callee.symbol)) if callee.is_helper else None
        if model is None:
            return partial(self._on_call, callee.name, callee)
        return partial(self._on_helper, model)

    # Running.

    def run(
        self, world: DemandWorld, leftovers: Leftovers = USUAL_LEFTOVERS, companion: Companion | None = None
    ) -> Record:
        """Run the function in a world. What the code does wrong becomes the record's `stop`."""
        machine = self.machine
        self._companion = companion = companion or self._plain
        if machine.tracer is not companion.tracer:
            machine.trace(companion.tracer)
        machine.begin(leftovers)
        self._paging.begin(world)
        self.padding.begin()
        self.record = record = Record(world, leftovers, self._stack_arguments)
        self.outputs = {}
        self._turn = 0
        self._handed.clear()
        self._calls.clear()
        try:
            self._call()
        except _Ended:
            companion.finish(has_returned=False)
        except Halt as halt:
            companion.finish(has_returned=False)
            self._note_halt(halt)
        record.reached = machine.reached()
        record.spent = machine.spent
        record.has_quieted_nan = machine.has_quieted_nan
        return record

    def _call(self) -> None:
        arguments = []
        for operand in self.function.entrances[self.number].arguments:
            input = Input(Source.ARGUMENT, operand.size, operand.name)
            arguments.append((operand, input, operand.extended(self._number(input))))
        self._companion.begin(arguments)
        changed = self._call_function(*[value_of(number) for _, _, number in arguments])
        if changed:
            cause = f"returns with {', '.join(changed)} changed, against the calling convention"
            raise Halt(cause, self.version.entry, kind=HaltKind.CHANGED_REGISTER)
        self._companion.finish(has_returned=True)
        popped = self.function.entrances[self.number].signature.popped
        if popped not in (None, self.machine.popped):
            cause = f"pops {self.machine.popped} bytes of arguments as it returns, and not {popped}"
            raise Halt(cause, self.version.entry, kind=HaltKind.CHANGED_REGISTER)
        # What a skipped callee takes off a stack of floats is only guessed.
        if not self._calls and (cause := self.machine.disorder()):
            raise Halt(cause, self.version.entry, kind=HaltKind.CHANGED_REGISTER)
        self._add_moment(Happening.RETURN, "", None)

    def _note_halt(self, halt: Halt) -> None:
        site = "" if halt.address is None else self.program.where(halt.address)
        # It is never `slow`, since the budget is small.
        self.record.stop = Stop(halt.cause, site, halt.address, kind=halt.kind, target=halt.target)
        self.record.impossible = _IMPOSSIBLE.get(halt.kind, "")
        is_trap = halt.kind is HaltKind.FLOAT_TRAP or (halt.kind is HaltKind.OTHER and self._is_trap(halt.address))
        if isinstance(halt, DividesByZero) or is_trap:
            self.record.impossible = TRAPS

    def _is_trap(self, pointer: int | None) -> bool:
        return pointer is not None and self.machine.memory.in_image(pointer) and self.machine.instruction(pointer).traps

    def _number(self, input: Input) -> Number:
        value = self.record.inputs[input] = self.record.world.value(input)
        return self._companion.number_for(input, value)

    def _add_moment(self, happening: Happening, name: str, site: int | None) -> Moment:
        machine, record = self.machine, self.record
        if len(record.moments) * _INSTRUCTIONS_FOR_A_MOMENT > machine.setup.budget:
            raise out_of_budget()
        stack_pointer = machine.get("sp")
        if stack_pointer not in STACK:
            raise Halt("moves its stack pointer off the stack", site, kind=HaltKind.CHANGED_REGISTER)
        plain = PlainState(
            machine.platform,
            record.world,
            {name: machine.get(name) for name in self._registers},
            stack_pointer,
            machine.memory.read(stack_pointer, STACK.stop - stack_pointer),
            self._paging.changed(),
            self._paging.first,
        )
        moment = Moment(happening, name, site, plain, self._companion.state(plain), self.outputs, self.padding.words())
        record.moments.append(moment)
        return moment

    # Callees.

    def _on_helper(self, model: Model) -> bool:
        with self._companion.in_hook():
            model(self._companion)
        return True

    def own_sites(self, site: int | None) -> Sites:
        """Return the sites of a call of which only this side's is known."""
        return (site, None) if self.number == ORIGINAL else (None, site)

    def _on_call(self, name: str, callee: Callee | None) -> bool:
        machine = self.machine
        return_address = machine.return_address
        is_tail_call = machine.platform.code_address(return_address) == RETURN
        site = None if is_tail_call else self._call_before(return_address)
        interface = self.function.call(name, callee, self.own_sites(site))
        popped = interface.signature.popped
        if is_tail_call and (popped is None or callee is None or callee.key is None):
            popped = self.function.entrances[self.number].signature.popped
        machine.popped_on_skip[machine.site] = popped or 0
        with self._companion.in_hook():
            moment = self._add_moment(Happening.CALL, name, site)
            moment.callee, moment.target = callee, machine.site
            moment.float_flag = self._float_flags.at_call(site)
            if interface.signature.never_returns:
                raise _Ended
            self._calls[name] += 1
            if self.function.is_ignored(name):
                self.record.moments.pop()
            elif interface.signature.writes_memory:
                self._change_memory()
            if interface.signature.writes_memory:
                passed = (value_of(moment.plain.take(each)) for each in interface.arguments if each.mask)
                self._handed.update(each for each in passed if each in STACK)
            for operand in interface.arguments:
                if (operand.is_room or interface.signature.writes_memory) and not moment.leaves_out(operand):
                    self._write_through(moment, operand)
            # The sites are left out, since both sides must get the same answers.
            for operand in self.function.call(name, callee, (None, None)).results:
                self._answer(moment, operand)
        return True

    def _answer(self, moment: Moment, operand: Operand) -> None:
        input = Input(Source.ANSWER, operand.size, f"{moment.name}.{operand.name}", turn=self._calls[moment.name])
        number = operand.extended(self._number(input))
        self._companion.on_put(operand.slot, operand.kind, number, input)
        self.machine.put(operand.slot, operand.kind, value_of(number))
        if operand.mask:
            moment.answers[operand.name] = value_of(number)

    def _change_memory(self) -> None:
        self._turn += 1
        self._companion.on_turn(self._turn)
        for address, data, input in self.record.world.patches(self._turn):
            if self.variables.holds(address, len(data)):
                self.record.inputs[input] = self.record.world.value(input)
                self.machine.memory.write(address, data)

    def _write_through(self, moment: Moment, operand: Operand) -> None:
        """Do what a callee may do to the stack object, or to the room for its result, that an argument points to."""
        if operand.kind != self.machine.platform.pointer_kind and operand.kind != "long":
            return
        address = value_of(moment.plain.take(operand))
        name = f"{moment.name}.{operand.name}"
        pointee = pointee_of(operand.type)
        if address not in STACK:
            if operand.is_room and pointee:
                address = self._companion.take_address(operand.slot, pointee.size, is_store=True)
                self._write_output(name, address, list(range(address, address + pointee.size)), pointee.size, True)
            return
        is_constant = isinstance(operand.type, CPointer) and operand.type.is_to_const
        if is_constant or address < moment.plain.stack_pointer:
            return
        if not operand.mask:
            # This side's code alone does not show it to be an argument. Another call may show that it is none.
            everywhere = self.function.call(moment.name, moment.callee, (None, None)).arguments
            if moment.callee and all(each.slot != operand.slot for each in everywhere):
                return
            self.record.unsure_outputs.add((len(self.record.moments) - 1, operand.name))
        sure = self.frame.sure_size(address, pointee) if operand.mask else 0
        addresses = [*range(address, min(address + sure, STACK.stop)), *self._unset_rest(moment, address, sure)]
        self._write_output(name, address, addresses, sure, pointee is not None and pointee.size > 1)

    def _unset_rest(self, moment: Moment, start: int, sure: int) -> Iterator[int]:
        """Yield the bytes after the sure part of an object that can be written harmlessly, as the function has not."""
        plain, leftovers = moment.plain, self.record.leftovers
        rest = self.frame.possible_rest(moment, start, max(sure, 1), leftovers.in_registers)
        if not self.frame.is_used(rest[_GUESSED_OUTPUT:]):
            rest = rest[:_GUESSED_OUTPUT]
        # A neighbour that a callee has filled must keep its bytes, since on the other side it is no neighbour.
        ends = [each for each in self._handed if each > start]
        if self._both_know_locals and (local := self.frame.local_at(start)):
            ends.append(local.stop)
        rest = range(rest.start, min([rest.stop, *ends]))
        for first in range(rest.start & -WORD, rest.stop, WORD):
            word = range(max(first, start + sure), first + WORD)
            data = plain.stack[word.start - plain.stack_pointer : word.stop - plain.stack_pointer]
            is_untouched = data.count(leftovers.in_stack) == len(word) or first in moment.padding
            if is_untouched or all(map(self._is_unset, word, data)):
                yield from range(max(word.start, rest.start), min(word.stop, rest.stop))

    def _is_unset(self, address: int, byte: int) -> bool:
        output = self.outputs.get(address)
        return byte == self.record.leftovers.in_stack or (output is not None and output.byte == byte)

    def _write_output(self, name: str, start: int, addresses: list[int], sure: int, is_declared: bool) -> None:
        """Put inputs in these bytes of the object at `start`, in units that are as large as they can be.

        `is_declared` says whether a type gives the `sure` size. If not, each side may have room for other units.
        """
        platform, wanted = self.machine.platform, set(addresses)
        sizes = (platform.pointer_size, WORD, 2, 1)
        call = self._calls[name.rpartition(".")[0]]
        self.outputs = outputs = dict(self.outputs)
        end = start
        for address in addresses:
            if address < end:
                continue
            offset = address - start
            size = next(n for n in sizes if offset % n == 0 and wanted.issuperset(range(address, address + n)))
            end = address + size
            input = Input(Source.OUTPUT, size, name, None, offset, call)
            input, number = self._output(input, is_alike=is_declared and offset < sure)
            self._companion.on_store(address, size, number, input)
            data = value_of(number).to_bytes(size, platform.byte_order)
            self.machine.memory.write(address, data)
            for each, byte in enumerate(data, address):
                outputs[each] = Output(byte, input, offset < sure)

    def _output(self, part: Input, is_alike: bool) -> tuple[Input, Number]:
        """Return the input that an output is taken from, and its number. Both sides must get the same bytes.

        So unless the other side is known to ask for the same unit, a narrow one is cut from a whole word.
        """
        platform, (original, rebuilt) = self.machine.platform, self.function.versions
        size = platform.pointer_size
        if is_alike or part.size == size or original is rebuilt or part in self.record.world.given:
            return part, self._number(part)
        whole, first = part._replace(size=size, offset=part.offset & -size), part.offset % size
        parts = split_bytes(self._number(whole), size, platform.byte_order)[first : first + part.size]
        return whole, join_bytes(parts, platform.byte_order)

    # Hardware registers.

    def _on_hardware(self, address: int, size: int, value: int, is_store: bool) -> None:
        if is_store:
            stored = self._companion.hardware_value(address, size, value)
            name = f"{8 * size} bits at {address:#010x}"
            self._add_moment(Happening.HARDWARE_STORE, name, self.machine.site).stored = stored
            return
        self.record.hardware_reads[address] += 1
        turn = self.record.hardware_reads[address]
        if turn * _INSTRUCTIONS_FOR_A_MOMENT > self.machine.setup.budget:
            raise out_of_budget()
        # The next read finds another value, as it does in a timer, in a queue or in a register that is polled.
        input = Input(Source.HARDWARE, size, offset=address, turn=turn)
        number = self._number(input)
        self._companion.on_store(address, size, number, input)
        self.machine.memory.write(address, value_of(number).to_bytes(size, self.machine.platform.byte_order))


def _refuse_null(address: int, size: int, value: int, is_store: bool) -> None:
    """Some machines let a store through a null pointer pass."""
    raise Halt(f"writes to {address:#010x}, through a null pointer", kind=HaltKind.BAD_ACCESS, target=address)


def _divide_by_zero(companion: Companion) -> None:
    raise DividesByZero("divides by zero")
