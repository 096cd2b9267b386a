"""Lists where two records may differ. The same rules serve for plain values and for formulas."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ..header.model import CPointer, CType
from ..header.model import Record as CRecord
from ..signatures.members import part_at
from ..signatures.places import name_of
from ..signatures.signature import FunctionSignature
from ..symbolic import Number, Symbolic, same, value_of
from .frames import WORD, Frame
from .function import Function, pointee_of
from .operands import Interface, Operand
from .record import Happening, Moment, Record
from .territory import STACK

_DEEPEST_OBJECT = 3
_SHORTEST_GAP = 4
"""After this many bytes that the original has not set, what follows may well be another object."""


class Aspect(Enum):
    """What can differ at a moment."""

    COURSE = auto()
    """The sides do different things, such as calling different functions."""
    OPERAND = auto()
    """An argument, the result, or the value that is stored to a hardware register."""
    STACK_OBJECT = auto()
    MEMORY = auto()
    CONSTANT = auto()
    """The constant that a pointer leads to, such as a string, where each side has its own at one address."""
    HARDWARE_READS = auto()
    """How often a hardware register is read. Reading acknowledges some, and takes a value out of others."""
    UNKNOWN_ARGUMENT = auto()
    """A side reads a word of its caller's stack that is no input, so that what it does with it is not compared."""
    CALLERS_FRAME = auto()
    """A word of the caller's stack, above the arguments."""
    FLOAT_FLAG = auto()
    """The flag that tells a variadic callee of floats in registers."""


WITHOUT_VALUES = (
    Aspect.COURSE,
    Aspect.CONSTANT,
    Aspect.HARDWARE_READS,
    Aspect.UNKNOWN_ARGUMENT,
    Aspect.CALLERS_FRAME,
    Aspect.FLOAT_FLAG,
)
"""The numbers of such a difference only say that there is one."""


class Difference(NamedTuple):
    """Two numbers that should be equal. If they are formulas, they may be equal in some worlds or in all."""

    moment: int
    """The index of the moment."""
    aspect: Aspect
    name: str
    """The operand, or the way to a part of a stack object, as in `buffer->+0x4`. It is empty for memory."""
    ours: Number
    theirs: Number
    is_sure: bool = True
    """Whether the numbers are sure to matter."""
    address: int = 0
    """For memory and for a stack object, the address on the original's side."""
    size: int = 0
    their_address: int = 0
    operand: Operand | None = None
    mask: int = -1
    """The bits of the operand that are meant."""

    def value_in(self, record: Record) -> int:
        """Return what another run of the original, which took the same course, has in the place of `ours`."""
        moment = record.moments[self.moment]
        if self.operand:
            return value_of(moment.plain.take(self.operand)) & self.mask
        if self.aspect is Aspect.OPERAND:
            return value_of(moment.stored)
        return moment.plain.number(self.address, self.size)


def differences(
    function: Function, frames: tuple[Frame, Frame], original: Record, rebuilt: Record
) -> Iterator[Difference]:
    """Yield the differences in the order of their moments, as far as both sides take the same course."""
    for index, (ours, theirs) in enumerate(zip(original.moments, rebuilt.moments, strict=False)):
        if (ours.happening, ours.name) != (theirs.happening, theirs.name):
            # A helper that is skipped for want of its code may do just what the other side does inline.
            is_sure = not any(each.callee and each.callee.is_helper for each in (ours, theirs))
            yield Difference(index, Aspect.COURSE, "", 0, 1, is_sure)
            return
        for difference in _MomentPair(function, frames, index, original, rebuilt).differences():
            if not function.exemptions or not function.is_ignored(_exempt_path(function, ours, difference)):
                yield difference
    if rebuilt.stop and not original.stop:
        yield Difference(len(rebuilt.moments), Aspect.COURSE, "", 0, 1)
    elif not original.stop:
        if original.hardware_reads != rebuilt.hardware_reads:
            yield from _unlike_reads(function, original, rebuilt)
        yield from _in_callers_frame(function, original, rebuilt)


def _in_callers_frame(function: Function, original: Record, rebuilt: Record) -> Iterator[Difference]:
    """Yield a difference for each word above the arguments that the sides leave unlike as they return.

    It is unsure, since a function may use the place of an argument that it never reads, and that is thus not known.
    """
    ours, theirs = original.moments[-1], rebuilt.moments[-1]
    if ours.happening is not Happening.RETURN:
        return
    frame = range(max(original.arguments.stop, rebuilt.arguments.stop), STACK.stop)
    word = function.platform.convention.word
    untouched = bytes([original.leftovers.in_stack]) * len(frame)
    if ours.plain.stack.endswith(untouched) and theirs.plain.stack.endswith(untouched):
        return
    # A tail call has its arguments where the function had its own.
    tail_calls = [
        (moment, function.call(moment.name, moment.callee, (None, None)))
        for record in (original, rebuilt)
        for moment in record.moments[-2:]
        if moment.happening is Happening.CALL and moment.site is None
    ]
    ends = [moment.plain.stack_pointer + function.end_of_arguments(interface) for moment, interface in tail_calls]
    for address in range(max([frame.start, *ends]), frame.stop, word):
        is_output = address in ours.outputs or address in theirs.outputs
        name = name_of(address - original.arguments.start)
        numbers = ours.state.number(address, word), theirs.state.number(address, word)
        if not (is_output or same(*numbers) or function.is_ignored(name)):
            yield Difference(len(original.moments) - 1, Aspect.CALLERS_FRAME, name, *numbers, is_sure=False)


def _unlike_reads(function: Function, original: Record, rebuilt: Record) -> Iterator[Difference]:
    """Yield an unsure difference for each hardware register that one side reads more often than the other."""
    for address in sorted(original.hardware_reads.keys() | rebuilt.hardware_reads.keys()):
        register = f"{address:#010x}"
        if original.hardware_reads[address] != rebuilt.hardware_reads[address] and not function.is_ignored(register):
            name = f"the number of reads of {register}"
            yield Difference(len(original.moments) - 1, Aspect.HARDWARE_READS, name, 0, 1, False, address)


def _exempt_path(function: Function, moment: Moment, difference: Difference) -> str:
    """Return the name by which an exemption refers to what differs."""
    if difference.aspect is Aspect.MEMORY:
        if lasting := function.versions[0].program.names.built_in.holding(difference.address):
            return lasting.name
        place = function.pair.place(difference.address)
        return place.name if place else f"{difference.address:#010x}"
    operand = difference.name.partition("->")[0]
    return f"{moment.name}.{operand}" if moment.name else operand


def interface_at(function: Function, ours: Moment, theirs: Moment) -> Interface:
    """Return the interface of a call that both sides make."""
    return function.call(ours.name, ours.callee, (ours.site, theirs.site))


def _are_plain(ours: Number, theirs: Number) -> bool:
    """Say whether neither number has a formula. `isinstance` takes one that has for an `int` too."""
    return not isinstance(ours, Symbolic) and not isinstance(theirs, Symbolic)


class _MomentPair:
    """Compares what the sides show at one moment."""

    def __init__(
        self, function: Function, frames: tuple[Frame, Frame], index: int, original: Record, rebuilt: Record
    ) -> None:
        self._function = function
        self._frames = frames
        self._index = index
        self._ours = original.moments[index]
        self._theirs = rebuilt.moments[index]
        self._leftovers = original.leftovers
        self._widths = sorted({WORD, function.platform.pointer_size})
        self._visited: set[tuple[int, int]] = set()

    def differences(self) -> Iterator[Difference]:
        """Yield those of the operands, and then those of memory."""
        ours, theirs = self._ours, self._theirs
        if ours.happening is Happening.HARDWARE_STORE:
            # Memory is left out, since a compiler may move plain stores past those to hardware.
            yield from self._constant("value", ours.stored)
            yield from self._numbers("value", ours.stored, theirs.stored, None, is_sure=True)
        elif ours.happening is Happening.RETURN:
            for operand in self._function.interface.results:
                yield from self._operand(operand)
            yield from self._memory()
        else:
            interface = interface_at(self._function, ours, theirs)
            for operand in interface.arguments:
                if not (operand.is_room or (ours.leaves_out(operand) and theirs.leaves_out(operand))):
                    yield from self._operand(operand)
            signature = interface.signature
            yield from self._float_flag(signature)
            if signature.reads_memory or signature.writes_memory or signature.never_returns:
                yield from self._memory()

    def _float_flag(self, signature: FunctionSignature) -> Iterator[Difference]:
        """Compare the flag if the callee may be variadic. It is unsure, as a call with no prototype sets it too."""
        flag, ours = self._function.platform.convention.float_flag, self._ours.float_flag
        may_be_variadic = signature.is_variadic or signature.source == "call sites"
        if flag and may_be_variadic and ours not in (None, self._theirs.float_flag):
            yield Difference(self._index, Aspect.FLOAT_FLAG, flag.name, 0, 1, is_sure=False)

    def _constant(self, name: str, pointer: Number) -> Iterator[Difference]:
        """Compare what a value points to, if that is a constant which the sides do not share."""
        address = value_of(pointer)
        for span in self._function.unshared_constants:
            if address in span:
                ours, theirs = (
                    each.program.image.read(address, span.stop - address) for each in self._function.versions
                )
                if ours != theirs:
                    is_sure = span not in self._function.endless_constants
                    yield Difference(self._index, Aspect.CONSTANT, f"what {name} points to", 0, 1, is_sure, address)

    def _operand(self, operand: Operand) -> Iterator[Difference]:
        ours, theirs = self._ours.state.take(operand), self._theirs.state.take(operand)
        if operand.mask and self._function.unshared_constants and not self._name_one_source_file(ours, theirs):
            yield from self._constant(operand.name, ours)
        if value_of(ours) in STACK and value_of(theirs) in STACK:
            yield from self._numbers(operand.name, ours, theirs, operand.type, is_sure=bool(operand.mask))
        elif not self._agree(ours, theirs) and not self._name_one_source_file(ours, theirs):
            for mask, is_sure in ((operand.mask, True), (operand.unsure_mask, False)):
                if mask and not same(ours & mask, theirs & mask):
                    found = Difference(self._index, Aspect.OPERAND, operand.name, ours & mask, theirs & mask, is_sure)
                    yield found._replace(operand=operand, mask=mask)

    def _agree(self, ours: Number, theirs: Number) -> bool:
        if same(ours, theirs):
            return True
        return _are_plain(ours, theirs) and self._function.are_one_string(value_of(ours), value_of(theirs))

    def _name_one_source_file(self, ours: Number, theirs: Number) -> bool:
        """Say whether two numbers are `__FILE__` as two builds spell it, which depends on where each ran."""
        if self._ours.happening is not Happening.CALL or not _are_plain(ours, theirs):
            return False
        name = self._function.source_file_at(0, value_of(ours))
        return bool(name) and name == self._function.source_file_at(1, value_of(theirs))

    def _numbers(
        self, name: str, ours: Number, theirs: Number, type: CType | None, is_sure: bool
    ) -> Iterator[Difference]:
        if value_of(ours) in STACK and value_of(theirs) in STACK:
            yield from self._object(name, value_of(ours), value_of(theirs), pointee_of(type), is_sure, depth=0)
        elif not self._agree(ours, theirs):
            yield Difference(self._index, Aspect.OPERAND, name, ours, theirs, is_sure)

    def _memory(self) -> Iterator[Difference]:
        our_state, their_state = self._ours.state, self._theirs.state
        if self._function.unshared_constants:
            for address in self._ours.plain.changed_words():
                yield from self._constant(f"{address:#x}", self._ours.plain.number(address, WORD))
        for address, size in our_state.stores_unlike(their_state):
            ours, theirs = our_state.number(address, size), their_state.number(address, size)
            if value_of(ours) in STACK and value_of(theirs) in STACK:
                yield from self._object(f"*{address:#x}", value_of(ours), value_of(theirs), None, True, depth=0)
            elif not self._agree(ours, theirs):
                yield Difference(self._index, Aspect.MEMORY, "", ours, theirs, True, address, size, address)
        if self._ours.happening is Happening.CALL:
            # Where both frames have a local at one address, the pointers to it agree, though its contents may not.
            for address in self._ours.plain.published_locals():
                pointer = self._ours.plain.number(address, WORD)
                if pointer == self._theirs.plain.number(address, WORD):
                    yield from self._object(f"*{address:#x}", pointer, pointer, None, True, depth=0)

    # Objects on the stack.

    def _object(
        self, name: str, ours: int, theirs: int, pointee: CType | None, is_sure: bool, depth: int
    ) -> Iterator[Difference]:
        """Compare the contents of the stack objects at these two addresses."""
        is_gone = ours < self._ours.plain.stack_pointer or theirs < self._theirs.plain.stack_pointer
        if is_gone or depth > _DEEPEST_OBJECT or (ours, theirs) in self._visited:
            return
        self._visited.add((ours, theirs))
        our_frame, their_frame = self._frames
        sure_size = min(our_frame.sure_size(ours, pointee), their_frame.sure_size(theirs, pointee))
        our_rest = self._rest(our_frame, self._ours, ours, sure_size)
        their_rest = self._rest(their_frame, self._theirs, theirs, sure_size)
        size = min(sure_size + min(our_rest, their_rest), STACK.stop - max(ours, theirs))
        is_set = self._ours.set_bytes(ours, size, self._leftovers)
        gap = 0
        for offset, width in self._units(ours, is_set):
            if not is_set[offset] and not any(is_set[offset : offset + width]):
                # The callee cannot rely on these bytes, whatever the rebuilt code has there.
                gap += width if offset >= sure_size else 0
                continue
            in_object = offset < sure_size or gap < _SHORTEST_GAP
            yield from self._unit(name, ours, theirs, offset, width, pointee, is_sure and in_object, sure_size, depth)

    def _rest(self, frame: Frame, moment: Moment, address: int, size: int) -> int:
        """Return how many bytes after the first `size` may be more of an object."""
        rest = frame.possible_rest(moment, address, size, self._leftovers.in_registers)
        return min((each - rest.start for each in frame.reloaded if each in rest), default=len(rest))

    def _units(self, start: int, is_set: bytearray) -> Iterator[tuple[int, int]]:
        """Yield the offset and the width of each piece to compare: a word if the original has set it all, or a byte."""
        offset, end = 0, is_set.rfind(1) + 1
        while offset < end:
            width = 1
            for wider in self._widths:
                if (start + offset) % wider == 0 and offset + wider <= len(is_set):
                    is_alike = is_set.count(1, offset, offset + wider) in (0, wider)
                    if is_alike or self._ours.plain.number(start + offset, wider) in STACK:
                        width = wider
            yield offset, width
            offset += width

    def _is_unset_in_rebuilt(self, address: int, size: int) -> bool:
        moment = self._theirs
        if address & -WORD in moment.padding or not any(moment.set_bytes(address, size, self._leftovers)):
            return True
        return moment.plain.number(address, size) == self._leftovers.named("", size)  # a register that was pushed

    def _is_output(self, moment: Moment, address: int) -> bool:
        output = moment.outputs.get(address)
        return output is not None and output.byte == moment.plain.number(address, 1)

    def _unit(
        self,
        name: str,
        our_start: int,
        their_start: int,
        offset: int,
        width: int,
        pointee: CType | None,
        is_sure: bool,
        sure_size: int,
        depth: int,
    ) -> Iterator[Difference]:
        """Compare one piece of a stack object, which the original has set."""
        address, their_address = our_start + offset, their_start + offset
        ours, theirs = self._ours.state.number(address, width), self._theirs.state.number(their_address, width)
        if same(ours, theirs) and value_of(ours) not in STACK and not self._function.unshared_constants:
            return
        part = part_at(pointee, offset) if pointee else None
        if isinstance(pointee, CRecord) and offset < pointee.size and part is None:
            return  # It is padding.
        name = f"{name}->+{offset:#x}"
        if is_sure:
            yield from self._constant(name, ours)
        if address & -WORD in self._ours.padding:
            if self._is_unset_in_rebuilt(their_address, width):
                return
            is_sure = False  # Code that was written in assembly may mean to pass what it has pushed.
        if value_of(ours) in STACK and value_of(theirs) in STACK:
            inner = part.type.pointee() if part and isinstance(part.type, CPointer) else None
            yield from self._object(name, value_of(ours), value_of(theirs), inner, is_sure, depth + 1)
        elif not self._agree(ours, theirs):
            if self._is_unset_in_rebuilt(their_address, width):
                # The original's bytes may be a neighbour's, or be left from an earlier object at the same address.
                is_sure = is_sure and offset < sure_size and not self._is_output(self._ours, address)
            yield Difference(
                self._index, Aspect.STACK_OBJECT, name, ours, theirs, is_sure, address, width, their_address
            )
