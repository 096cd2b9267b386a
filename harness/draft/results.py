"""Works out what a routine returns.

A result that is left out of a case is never compared. So what is likely to be part of the result is drafted, and
whatever else might be part of it becomes a doubt, which the user must settle before the case can be equal.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from ..header.model import CType
from ..machine.base import RETURN
from ..numbers import s32, u32, u64
from ..platforms.convention import Aggregate, AggregatePlace, round_up
from ..platforms.instruction import Instruction
from ..signatures.places import float_results
from ..sweep.territory import ARENA, STACK, USUAL_LEFTOVERS
from .arguments import ArgumentFinder
from .fates import Fate, fate_of, last_write
from .layout import fields_of
from .model import Shape, Variable
from .modelling import Modeller
from .skipping import CallPlanner
from .trails import Trail

_SMALL_MEMBER = 1 << 20
"""Small inputs are taken to give members of less than this."""
_LARGEST_PADDING = 7
_LARGE_STRUCT = 0x100
_JUNK = int.from_bytes(bytes([USUAL_LEFTOVERS.in_stack]) * 4)


@dataclass(frozen=True)
class FoundResult:
    """What a routine seems to return: one number or pointer, or a struct."""

    registers: tuple[str, ...] = ()
    """The registers that it comes back in. There are none for a struct that is stored through a pointer."""
    scalar: Variable | None = None
    struct: Shape | None = None
    struct_size: int = 0
    hidden_pointer: Variable | None = None
    """The argument that says where to store the struct. It is no argument of the routine in C."""
    points_into: Variable | None = None
    """The argument into whose object it points, if it is a pointer to the middle of one."""
    echoes: Variable | None = None
    """The argument that it always equals. Perhaps there is no result, and the register was only left alone."""
    type: CType | None = None
    """Its type in the routine's prototype, if that is known."""

    @property
    def is_pointer(self) -> bool:
        """Whether it is one pointer."""
        return bool(self.points_into or (self.scalar and self.scalar.pointee))

    def widths(self, word: int) -> dict[str, int]:
        """Return its registers, each with the number of its bytes that count. `word` is the size of a register."""
        if self.scalar:
            return dict.fromkeys(self.registers, self.scalar.size)
        assert self.struct
        first = min(self.struct.variables.values(), key=lambda member: member.offset)
        each = first.size if first.is_float else word
        return {name: min(each, self.struct_size - index * each) for index, name in enumerate(self.registers)}


class ResultFinder:
    """Finds a routine's result from its prototype, or else from runs that returned and from its callers.

    `large_runs` have had large inputs, which show how wide the result can be. `unreached` are the instructions of the
    routine that no run came to.
    """

    def __init__(
        self,
        planner: CallPlanner,
        modeller: Modeller,
        arguments: ArgumentFinder,
        runs: Sequence[Trail],
        large_runs: Sequence[Trail],
        unreached: Sequence[Instruction],
    ) -> None:
        self._planner = planner
        self._modeller = modeller
        self._arguments = arguments
        self._platform = planner.program.platform
        self._convention = convention = planner.convention
        self._runs = runs
        self._all_runs = [*runs, *large_runs]
        self._unreached = unreached
        self._integers = convention.aggregates.result_registers or convention.results
        self._floats = float_results(convention)
        self._second_word = convention.results[1:2]
        """The register for the second word of a 64-bit number, if the machine needs one."""
        low_word = convention.results[0 if self._platform.byte_order == "little" else -1]
        self._fates = {
            register: [
                Fate.UNTOUCHED
                if register in run.junk
                else fate_of(register, run.instructions, row, register == low_word)
                for run in runs
            ]
            for row in (self._integers, self._floats)
            for register in row
        }
        self._wanted = {register for register in self._fates if planner.callers_use(register)}
        """The registers whose values some caller is seen to use."""

    def result(self) -> FoundResult | None:
        """Return the likeliest result, or None if there seems to be none. When in doubt, there is one."""
        if self._planner.signature.source != "code":
            return self._declared()
        if not self._runs:
            return None
        if in_memory := self._struct_in_memory():
            return in_memory
        if self._prefers_floats():
            return self._float_result(self._registers_taken(self._floats))
        if not self._may_hold_result(self._integers[0]) or self._is_ignored():
            return None
        registers = self._registers_taken(self._integers)
        if len(registers) == 1:
            return self._one_register_result(registers[0])
        if self._second_word:
            return FoundResult(registers, scalar=Variable(0, 8))
        return self._integer_struct(registers)

    def _declared(self) -> FoundResult | None:
        if not self._planner.signature.results:
            return None
        (value,) = self._planner.signature.results
        assert value.type
        registers = tuple(map(str, value.locations))
        if value.is_pointer and self._runs and (found := self._pointer_result(registers[0])):
            return found
        scalar = Variable(0, value.type.size, is_float=value.kind in ("float", "double"))
        return FoundResult(registers, scalar, type=value.type)

    def doubts(self, result: FoundResult | None) -> Iterator[str]:
        """Yield what a case with this result takes for granted, though the routine may produce more."""
        if self._planner.signature.source != "code":
            return
        if not self._runs:
            yield "the routine returns nothing, though no trial run came to its end"
            return
        if result and result.hidden_pointer:
            return
        if result is None and self._is_ignored():
            yield f"the routine returns nothing, as no caller that was read uses {self._integers[0]}"
            return
        doubtful = [each for each in self._further_registers(result) if self._may_extend_result(each)]
        if doubtful and doubtful[0] in self._second_word:
            yield f"the result has 32 bits, though {doubtful[0]} is left with a value too (if not, use returns=s64)"
        elif doubtful:
            advice = "if it is, declare the result as a Struct or as another type"
            yield f"what the routine leaves in {' and '.join(doubtful)} is no part of its result ({advice})"
        for register in (*self._integers[:1], *self._floats[:1]) if result is None else ():
            if {Fate.LEFT, Fate.UNTOUCHED} <= set(self._fates[register]):  # as in C that lacks a `return` on one way
                yield f"the routine returns nothing, though on some ways it leaves a value in {register}"
        yield from self._doubts_of_width(result)

    # What the runs show of one register.

    def _argument_in(self, register: str) -> Variable | None:
        return self._modeller.model.arguments.get((register,))

    def _values(self, register: str) -> list[int]:
        return [trail.registers[register] for trail in self._all_runs]

    def _is_narrow(self, register: str) -> bool:
        """Return whether a register never held more than a word, extended as the machine extends words."""
        if form := self._convention.float_form(register, "float"):
            return all(form.to_register(form.from_register(value)) == value for value in self._values(register))
        if register in self._floats:  # On some CPUs, a load of a single leaves the upper half as it was.
            return all(value >> 32 in (0, USUAL_LEFTOVERS.named(register, 4)) for value in self._values(register))
        extends_sign = self._convention.word > self._platform.pointer_size
        return all(value == (u64(s32(value)) if extends_sign else u32(value)) for value in self._values(register))

    def _may_hold_result(self, register: str) -> bool:
        """Return False if some run left junk, a return address or an address on the stack in a register."""
        if Fate.UNTOUCHED in self._fates[register] and self._argument_in(register) is None:
            return False
        if any(register in run.junk for run in self._runs):
            return False
        if register in self._floats:
            return True
        values = [trail.registers[register] for trail in self._runs if _is_tame(trail)]
        return not any(
            self._platform.code_address(value) == RETURN or value in STACK or u32(value) == _JUNK for value in values
        )

    def _sign_of_result(self, registers: Sequence[str]) -> Fate:
        """Return the best sign that any of these registers gives, in all the runs that wrote to it."""
        signs = [Fate.UNTOUCHED]
        for register in takewhile(self._may_hold_result, registers):
            written = [fate for fate in self._fates[register] if fate is not Fate.UNTOUCHED]
            signs.append(Fate.LEFT if register in self._wanted else min(written, default=Fate.UNTOUCHED))
        return max(signs)

    def _is_ignored(self) -> bool:
        """Say whether the routine has a use of its own for what it leaves, and its known callers have none."""
        register = self._integers[0]
        may_be_meant = Fate.LEFT in self._fates[register] or Fate.UNTOUCHED in self._fates[register] or self._wanted
        return self._may_hold_result(register) and not may_be_meant and self._planner.has_callers()

    def _prefers_floats(self) -> bool:
        float_sign, integer_sign = self._sign_of_result(self._floats), self._sign_of_result(self._integers)
        if float_sign != integer_sign or float_sign is Fate.UNTOUCHED:
            return float_sign > integer_sign

        def time_of_write(register: str, run: Trail) -> int:
            index = last_write(register, run.instructions)
            return -1 if index is None else index

        first_float, first_integer = self._floats[0], self._integers[0]
        float_is_later = [time_of_write(first_float, run) > time_of_write(first_integer, run) for run in self._runs]
        return 2 * sum(float_is_later) > len(self._runs)

    # Results in registers.

    def _registers_taken(self, registers: Sequence[str]) -> tuple[str, ...]:
        """Return the first of these registers, and the others up to the last that is clearly part of the result."""
        count = 1
        for index, register in enumerate(registers[1:], 1):
            if not self._may_hold_result(register):
                break
            fates = set(self._fates[register]) - {Fate.UNTOUCHED}
            is_meant_for_caller = register in self._wanted or (Fate.LEFT in fates and min(fates) >= Fate.STORED)
            if is_meant_for_caller or (register in self._second_word and self._is_number_from_memory(register)):
                count = index + 1
        return tuple(registers[:count])

    def _is_number_from_memory(self, second_register: str) -> bool:
        """Return whether both result registers always hold a 64-bit number that the run has stored or loaded."""
        if min(self._fates[second_register]) < Fate.USED:
            return False
        return all(self._moves_words(trail) for trail in self._all_runs)

    def _moves_words(self, trail: Trail) -> bool:
        byte_order = self._platform.byte_order
        wanted = b"".join(trail.registers[register].to_bytes(4, byte_order) for register in self._integers)
        for is_store in (True, False):
            moved = {
                access.address: access.value.to_bytes(access.origin.size, byte_order)
                for access in trail.run.log.touches
                if access.is_store == is_store
            }
            if any(wanted in (data, data + moved.get(address + 4, b"")) for address, data in moved.items()):
                return True
        return False

    def _float_result(self, registers: tuple[str, ...]) -> FoundResult:
        # A register that only hands on an unread argument has whatever width the trials gave it.
        telling = [register for register in registers if not self._hands_on_unread_argument(register)]
        size = 4 if all(map(self._is_narrow, telling)) else 8
        members = [Variable(index * size, size, is_float=True) for index in range(len(registers))]
        if len(members) == 1:
            return FoundResult(registers, scalar=members[0])
        return _struct_of(registers, members)

    def _hands_on_unread_argument(self, register: str) -> bool:
        argument = self._argument_in(register)
        return argument is not None and not argument.read and Fate.UNTOUCHED in self._fates[register]

    def _integer_struct(self, registers: tuple[str, ...]) -> FoundResult:
        word = self._convention.word
        members = []
        for index, register in enumerate(registers):
            offset = index * word
            if pointee := self._object_pointed_at(register):
                members.append(Variable(offset, self._platform.pointer_size, pointee=pointee))
            elif self._holds_two_words(register):
                members += [Variable(offset, 4), Variable(offset + 4, 4)]
            elif members and members[-1].size == 4 and self._holds_one_word(register):
                members.append(Variable(offset, 4))  # the last of an odd number of words
            else:
                members.append(Variable(offset, word))
        return _struct_of(registers, members)

    def _holds_one_word(self, register: str) -> bool:
        """Return whether the high word of a register is never more than padding, on any way through the routine."""
        is_zero_extended = all(value == u32(value) for value in self._values(register))
        return (is_zero_extended or self._is_narrow(register)) and not self._unreached

    def _holds_two_words(self, register: str) -> bool:
        """Return whether small inputs give a register two small halves, which one number would hardly have."""
        values = [trail.registers[register] for trail in self._runs if _is_tame(trail)]
        halves_are_small = all(abs(s32(half)) < _SMALL_MEMBER for value in values for half in (value, value >> 32))
        return halves_are_small and any(value != u64(s32(value)) for value in values)

    def _object_pointed_at(self, register: str) -> Shape | None:
        """Return the shape of the objects that a register points at, if it is always such a pointer or null."""
        shapes = []
        for trail in self._all_runs:
            address = trail.registers[register]
            if shape := self._modeller.shape_at(trail.run, address):
                shapes.append(shape)
            elif address:
                return None
        return shapes[0] if shapes else None

    def _one_register_result(self, register: str) -> FoundResult | None:
        registers = (register,)
        argument = self._argument_in(register)
        has_stores = any(access.is_store for trail in self._runs for access in trail.run.log.touches)
        if argument and has_stores and self._always_equals(register, argument):
            if not argument.read and register not in self._wanted and set(self._fates[register]) == {Fate.UNTOUCHED}:
                return None
            return FoundResult(registers, scalar=argument, echoes=argument)
        if size := self._size_of_low_part(register):
            return FoundResult(registers, scalar=Variable(0, size))
        if pointer := self._pointer_result(register):
            return pointer
        is_narrow = self._convention.word == 4 or self._is_narrow(register)
        return FoundResult(registers, scalar=Variable(0, 4 if is_narrow else 8))

    def _size_of_low_part(self, register: str) -> int:
        """Return how many bytes of a register count, if some run sets only those last and leaves more above. Else 0."""
        for run in self._all_runs:
            index = last_write(register, run.instructions)
            size = None if index is None else run.instructions[index].steps[-1].result_size
            if size and run.registers[register] >> 8 * size:
                return size
        return 0

    def _pointer_result(self, register: str) -> FoundResult | None:
        size = self._platform.pointer_size
        if pointee := self._object_pointed_at(register):
            return FoundResult((register,), scalar=Variable(0, size, pointee=pointee))
        if owner := self._argument_pointed_into(register):
            return FoundResult((register,), scalar=Variable(0, size), points_into=owner)
        return None

    def _always_equals(self, register: str, argument: Variable) -> bool:
        modulus = 1 << 8 * argument.size
        return all(
            trail.registers[register] % modulus == self._arguments.value(trail.run, argument)
            for trail in self._all_runs
        )

    def _argument_pointed_into(self, register: str) -> Variable | None:
        """Return the argument into whose object a register always points, unless it is null."""
        addresses = [(trail, trail.registers[register]) for trail in self._runs if trail.registers[register]]
        owners = {self._modeller.pointer_to(trail.run, address) for trail, address in addresses}
        return self._arguments.is_argument(owners.pop()) if len(owners) == 1 else None

    # Results in memory.

    def _struct_in_memory(self) -> FoundResult | None:
        """Return the struct that the routine stores where its caller says, if it does so."""
        place = self._convention.signature([], Aggregate(_LARGE_STRUCT, alignment=4)).result
        assert isinstance(place, AggregatePlace) and place.pointer is not None
        pointer = self._modeller.model.arguments.get(place.pointer)
        if pointer is None or pointer.pointee is None or not pointer.pointee.variables:
            return None
        size = round_up(fields_of(pointer.pointee)[-1].end, 4)
        if self._convention.aggregates.result_pointer:
            while not self._is_returned_in_memory(size):  # the routine leaves its last members unset
                size += 4
        elif not (
            self._is_returned_in_memory(size)
            and (self._pops_only_pointer() or self._acts_as_hidden_pointer(pointer, pointer.pointee))
        ):
            return None
        return FoundResult(struct=pointer.pointee, struct_size=size, hidden_pointer=pointer)

    def _pops_only_pointer(self) -> bool:
        return self._convention.aggregates.callee_pops_pointer and bool(self._planner.signature.popped)

    def _is_returned_in_memory(self, size: int) -> bool:
        place = self._convention.signature([], Aggregate(size, alignment=4)).result
        return isinstance(place, AggregatePlace) and place.pointer is not None

    def _acts_as_hidden_pointer(self, pointer: Variable, shape: Shape) -> bool:
        """Return whether every run fills the first argument's object without reading it, and returns its address."""
        variables = sorted(shape.variables.values(), key=lambda each: each.offset)
        gaps = [after.offset - before.end for before, after in pairwise(variables)]
        if variables[0].offset or max(gaps, default=0) > _LARGEST_PADDING or any(each.read for each in variables):
            return False
        if not self._always_equals(self._integers[0], pointer):
            return False
        if not all(_fills(trail, self._arguments.value(trail.run, pointer), shape) for trail in self._runs):
            return False
        # A routine that only leaves the register alone is more likely to fill an object through a plain pointer. If
        # it has other pointers, the difference matters, because a plain pointer may point at one of their objects.
        has_other_pointers = any(sum(each in ARENA for each in trail.run.values.values()) > 1 for trail in self._runs)
        return not has_other_pointers or set(self._fates[self._integers[0]]) != {Fate.UNTOUCHED}

    # Doubts.

    def _further_registers(self, result: FoundResult | None) -> list[str]:
        """Return the registers beyond a result's own that it could also be in."""
        taken = result.registers if result else ()
        # Once a value is known to be meant for the caller, or none is, only a clear sign speaks for another kind.
        is_settled = result is None or self._sign_of_result(taken) is Fate.LEFT
        further: list[str] = []
        for registers in (self._integers, self._floats):
            is_other_kind = registers[:1] != taken[:1]
            if not (is_other_kind and is_settled and self._sign_of_result(registers) is not Fate.LEFT):
                further += takewhile(self._may_hold_result, registers)
        # A pointer is no half of a number, and callers that want the first half of a number want the second too.
        if result and (result.is_pointer or self._integers[0] in self._wanted):
            taken += self._second_word
        return [register for register in further if register not in taken]

    def _may_extend_result(self, register: str) -> bool:
        fates = set(self._fates[register]) - {Fate.UNTOUCHED}
        if not fates:
            return any(register in instruction.writes for instruction in self._unreached)
        if max(fates) is Fate.LEFT or register in self._floats:
            return True
        values = set(self._values(register))
        if register in self._second_word:
            is_scratch_constant = len(values) == 1 and s32(min(values)) not in (0, -1)
            return Fate.ADDRESS not in fates and not is_scratch_constant
        if len(values) == 1 and fates == {Fate.ADDRESS}:  # the address of a global
            return False
        # Two registers are needed only by a struct of over 8 bytes, and that would fill one of them.
        is_second = register != self._integers[0]
        return not (is_second and Fate.ADDRESS not in fates and all(map(self._is_narrow, self._integers)))

    def _doubts_of_width(self, result: FoundResult | None) -> Iterator[str]:
        for register in result.registers if result else ():
            writes = [(run.instructions, last_write(register, run.instructions)) for run in self._runs]
            if any(trail[index].is_wide for trail, index in writes if index is not None):
                yield f"the result takes no more than 64 bits of {register}, though the routine sets more"
        if result is None or result.scalar is None or result.is_pointer or result.scalar.is_float:
            return
        register = result.registers[0]
        if result.scalar.size < 4:
            yield f"the result has {8 * result.scalar.size} bits, though the rest of {register} is not clear"
        if result.scalar.size == self._convention.word or self._second_word:
            return
        if any(register in instruction.writes for instruction in self._unreached):
            yield "the result has 32 bits in the code that no trial run reached too (if not, use returns=s64)"
        elif self._arguments.hands_on_high_words(register):
            yield "the arguments and the result have 32 bits, though the code would serve for 64 (if not, use s64)"


def _is_tame(trail: Trail) -> bool:
    recipe = trail.run.recipe
    return recipe.is_tame and not (recipe.by_input or recipe.by_rule)


def _fills(trail: Trail, address: int, shape: Shape) -> bool:
    """Return whether a run stored to every field of the object at an address."""
    offsets = {access.address - address for access in trail.run.log.touches if access.is_store}
    return all(variable.offset in offsets for variable in shape.variables.values())


def _struct_of(registers: tuple[str, ...], members: Sequence[Variable]) -> FoundResult:
    variables = {(member.offset, member.size): replace(member, written=True) for member in members}
    return FoundResult(registers, struct=Shape(variables=variables), struct_size=members[-1].end)
