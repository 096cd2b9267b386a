"""Translates ARM7TDMI instructions into shadow code.

The host does the arithmetic and sets the flags. What the ARM7TDMI does in its own way is spelled out: misaligned
transfers, the edge cases of ldm and stm, the values of the pc, and which jumps change the instruction set.
"""

from __future__ import annotations

from functools import partial

from ..arm.jumps import THUMB
from ..base import NOT_TAKEN, TAKEN
from ..shadow import area
from . import bios
from . import encoding as arm
from .encoding import LR, PC, Class, data, immediate, shifted, shifted_by
from .host import ADDRESS, BASE, CURSOR, SECOND, SPARE, THIRD, VALUE, ArmHost
from .thumb import ArmForm

_LOGICAL = (arm.AND, arm.EOR, arm.TST, arm.TEQ, arm.ORR, arm.BIC)
"""These may leave the carry flag as it was."""
_COMPARE_THEIR_OPERANDS = (arm.SUB, arm.RSB, arm.CMP, arm.EOR, arm.TEQ)
_SXTB, _SXTH = 0xE6AF0070, 0xE6BF0070
_MULTIPLY = 0xE0000090
_MULTIPLY_OPTIONS = 0x00F00000


class ArmTranslator(ArmHost):
    """Translates one block of ARM or Thumb code. There is a method for each class of instruction."""

    _form: ArmForm
    """The instruction that is being translated."""
    _carry_is_unknown = False
    """Whether a multiply in this block has left the carry flag with a value that is not modelled."""
    _has_jumped = False

    @property
    def _is_thumb(self) -> bool:
        return bool(self.site & THUMB)

    def fetch(self, pointer: int) -> int:
        address = pointer & ~THUMB
        self.read_code(address, 2 if pointer & THUMB else 4)
        self._form = self.machine.arm_form(pointer)
        self.end = max(self.end, address + self._form.size)
        return self._form.word

    def instruction(self, pointer: int) -> int | None:
        word = self.fetch(pointer)
        kind = arm.classify(word)
        condition = arm.condition(word)
        following = pointer + self._form.size
        translate = _TRANSLATIONS[kind]
        uses_carry = kind is Class.DATA and arm.operation(word) in arm.WITH_CARRY
        if self._carry_is_unknown and (uses_carry or condition in arm.CARRY_CONDITIONS):
            self.refuse("uses the carry flag that a multiply left, which is not modelled")
        if condition < arm.ALWAYS or uses_carry:
            self.when_tracing(area.TRACE_COMPARES, self.machine.report_comparison)
        if condition >= arm.ALWAYS:
            translate(self, word)
        else:
            opposite = condition ^ 1
            self.mark(NOT_TAKEN, opposite)
            with self.skipped_if(opposite):
                self.mark(TAKEN)
                translate(self, word)
            if self._has_jumped:
                self.jump(following)
        return None if self._has_jumped else following

    # Registers and jumps.

    def _read(self, register: int, number: int, late: bool = False) -> None:
        """Put a guest register in a host register. Reading the pc a cycle late finds it one instruction further on."""
        if number != PC:
            self.from_state(register, 4 * number)
        elif late:
            self.constant(register, self._form.pc + (2 if self._is_thumb else 4))
        else:
            self.constant(register, self._form.pc)

    def _write(self, number: int, register: int) -> None:
        """Set a guest register from a host register. Setting the pc is a jump within the same instruction set."""
        if number != PC:
            self.write_register(number, register)
            return
        if self._is_thumb:
            self.emit(data(arm.ORR, VALUE, register, immediate(THUMB)))
        else:
            self.emit(data(arm.BIC, VALUE, register, immediate(3)))
        self._go_to_value()

    def _go_to_value(self) -> None:
        self._has_jumped = True
        if self.machine.instruction(self.site).jump == "return":
            self.jump_as_return()
        else:
            self.jump_computed()

    def _return_from_exception(self) -> None:
        machine = self.machine

        def restore_and_jump() -> None:
            machine.status.return_from_exception()
            if not machine.is_return_address(machine.words[area.TARGET // 4]):
                machine.note_jump()

        self._has_jumped = True
        self.leave(restore_and_jump)

    def _branch(self, word: int) -> None:
        target = self._form.target
        if target is None:  # This is the second half of a Thumb bl, on its own.
            self._read(VALUE, LR)
            self.constant(SECOND, 2 * (word & 0x7FF))
            self.emit(data(arm.ADD, VALUE, VALUE, SECOND))
        if word & arm.LINK:
            self.constant(SECOND, self.site + self._form.size)
            self.write_register(LR, SECOND)
        if target is None:
            self._write(PC, VALUE)
        else:
            self._has_jumped = True
            self.jump(target)

    def _exchange(self, word: int) -> None:
        if arm.rm(word) == PC:
            self._has_jumped = True
            self.jump(self._form.pc & ~3)
            return
        self._read(VALUE, arm.rm(word))
        self.emit(  # A target in ARM code loses its bit 1.
            data(arm.MVN, SECOND, 0, shifted(VALUE, arm.LSL, 1)),
            data(arm.AND, SECOND, SECOND, immediate(2)),
            data(arm.BIC, VALUE, VALUE, SECOND),
        )
        self._go_to_value()

    # Arithmetic.

    def _data_processing(self, word: int) -> None:
        operation = arm.operation(word)
        sets_flags = bool(word & arm.SETS_FLAGS)
        second = self._read_second_operand(word)
        first = 0
        if operation not in (arm.MOV, arm.MVN):
            first = ADDRESS
            self._read(first, arm.rn(word), late=arm.shifts_by_register(word))
        if sets_flags and self.machine.setup.traceable:
            self._keep_comparison(operation, first, second)
        self.emit(data(operation, VALUE, first, second, sets_flags))
        if sets_flags and operation not in _LOGICAL:
            self._carry_is_unknown = False
        if operation in arm.TESTS:
            if arm.rd(word) == PC:
                self.python(self.machine.status.restore)
        elif sets_flags and arm.rd(word) == PC:
            self._return_from_exception()
        else:
            self._write(arm.rd(word), VALUE)

    def _read_second_operand(self, word: int) -> int:
        """Bring the registers of a second operand to the host, and return the same operand made of those."""
        operand = word & (arm.IMMEDIATE | 0xFFF)
        if not word & arm.IMMEDIATE:
            self._read(SECOND, arm.rm(word), late=arm.shifts_by_register(word))
            operand = operand & ~0xF | SECOND
        if arm.shifts_by_register(word):
            self._read(THIRD, arm.rs(word))
            operand = operand & ~0xF00 | THIRD << 8
        return operand

    def _keep_comparison(self, operation: int, first: int, second: int) -> None:
        """Put in LEFT and RIGHT the two values whose relation the flags are about to hold."""
        self.emit(data(arm.MOV, CURSOR, 0, second))
        if operation in (arm.ADD, arm.CMN):
            self.emit(data(arm.RSB, CURSOR, CURSOR, immediate(0)))
        elif operation not in _COMPARE_THEIR_OPERANDS:  # The result is compared with 0.
            self.emit(data(arm.AND if operation == arm.TST else operation, BASE, first, second))
            self.constant(CURSOR, 0)
            first = BASE
        self.to_state(first, area.LEFT)
        self.to_state(CURSOR, area.RIGHT)

    def _multiply(self, word: int) -> None:
        high, low = arm.rn(word), arm.rd(word)
        if PC in (high, low):
            self._undefined(word)
            return
        for register, number in ((VALUE, high), (ADDRESS, low), (SECOND, arm.rm(word)), (THIRD, arm.rs(word))):
            self._read(register, number)
        addend = ADDRESS if word & (arm.LONG_RESULT | arm.ACCUMULATE) else 0
        self.emit(_MULTIPLY | word & _MULTIPLY_OPTIONS | VALUE << 16 | addend << 12 | THIRD << 8 | SECOND)
        if word & arm.LONG_RESULT:
            self.write_register(low, ADDRESS)
        self.write_register(high, VALUE)
        if word & arm.SETS_FLAGS:
            self._carry_is_unknown = True

    # Memory.

    def _load(self, size: int, signed: bool = False) -> None:
        """Load VALUE. A misaligned load gets the aligned unit, turned so that the addressed byte is the lowest."""
        self.access(size, load=True)
        if signed:
            self.emit((_SXTB if size == 1 else _SXTH) | VALUE << 12 | VALUE)
        if size > 1:
            self.emit(
                data(arm.AND, SPARE, ADDRESS, immediate(size - 1)),
                data(arm.MOV, SPARE, 0, shifted(SPARE, arm.LSL, 3)),
                data(arm.MOV, VALUE, 0, shifted_by(VALUE, arm.ASR if signed else arm.ROR, SPARE)),
            )

    def _transfer(self, word: int, size: int, signed: bool = False) -> None:
        """Translate a load or store of one value, whose offset is already in SECOND."""
        base = arm.rn(word)
        if arm.writes_back(word) and base == PC:
            self._undefined(word)
            return
        self._read(ADDRESS, base)
        self.emit(data(arm.ADD if word & arm.UP else arm.SUB, BASE, ADDRESS, SECOND))
        if word & arm.PRE_INDEX:
            self.emit(data(arm.MOV, ADDRESS, 0, BASE))
        if word & arm.LOAD:
            self._load(size, signed)
        else:
            self._read(VALUE, arm.rd(word), late=True)
            self.access(size, load=False)
        if arm.writes_back(word):
            self.write_register(base, BASE)
        if word & arm.LOAD:
            self._write(arm.rd(word), VALUE)

    def _single(self, word: int) -> None:
        if word & arm.REGISTER_OFFSET:
            self._read(SECOND, arm.rm(word))
            self.emit(data(arm.MOV, SECOND, 0, word & 0xFF0 | SECOND))
        else:
            self.constant(SECOND, word & 0xFFF)
        self._transfer(word, 1 if word & arm.BYTE else 4)

    def _halfword(self, word: int) -> None:
        if word & arm.HALFWORD_IMMEDIATE:
            self.constant(SECOND, word >> 4 & 0xF0 | word & 15)
        else:
            self._read(SECOND, arm.rm(word))
        self._transfer(word, 2 if word & arm.HALFWORD else 1, signed=bool(word & arm.SIGNED))

    def _swap(self, word: int) -> None:
        size = 1 if word & arm.BYTE else 4
        self._read(ADDRESS, arm.rn(word))
        self._load(size)
        self.emit(data(arm.MOV, BASE, 0, VALUE))
        self._read(VALUE, arm.rm(word))
        self.access(size, load=False)
        self._write(arm.rd(word), BASE)

    def _block_transfer(self, word: int) -> None:
        base = arm.rn(word)
        if base == PC:
            self._undefined(word)
            return
        is_load = bool(word & arm.LOAD)
        jumps = is_load and PC in arm.register_list(word)
        uses_user_bank = word & arm.USER_BANK and not jumps  # With a jump, that bit restores the status instead.
        self._find_block(word)
        if is_load and word & arm.WRITE_BACK:  # This comes first, so that a base in the list keeps what is loaded.
            self.write_register(base, BASE)
        if uses_user_bank:
            self.python(self.machine.status.swap_user_bank)
        for number in arm.register_list(word):
            self._transfer_listed(word, number)
        if uses_user_bank:
            self.python(self.machine.status.swap_user_bank)
        if not is_load and word & arm.WRITE_BACK:
            self.write_register(base, BASE)
        if jumps and word & arm.USER_BANK:
            self._return_from_exception()
        elif jumps:
            self._write(PC, VALUE)

    def _find_block(self, word: int) -> None:
        """Put the lowest address of an ldm or stm in ADDRESS, and the base's value afterwards in BASE."""
        count = (word & 0xFFFF).bit_count() or 16  # An empty list moves the base as if it had all the registers.
        goes_up = bool(word & arm.UP)
        self._read(ADDRESS, arm.rn(word))
        self.emit(data(arm.ADD if goes_up else arm.SUB, BASE, ADDRESS, immediate(4 * count)))
        skip = 4 if bool(word & arm.PRE_INDEX) == goes_up else 0
        self.emit(data(arm.ADD, ADDRESS, ADDRESS if goes_up else BASE, immediate(skip)))

    def _transfer_listed(self, word: int, number: int) -> None:
        """Move one register of an ldm or stm, and step ADDRESS on. A loaded pc is left in VALUE."""
        self.break_long_run()
        if word & arm.LOAD:
            self.access(4, load=True)
            if number != PC:
                self.write_register(number, VALUE)
        else:
            # The base has been written back by the time that any register but the first is stored.
            if number == arm.rn(word) and word & arm.WRITE_BACK and number != arm.register_list(word)[0]:
                self.emit(data(arm.MOV, VALUE, 0, BASE))
            else:
                self._read(VALUE, number, late=True)
            self.access(4, load=False)
        self.emit(data(arm.ADD, ADDRESS, ADDRESS, immediate(4)))

    # What Python does.

    def _read_status(self, word: int) -> None:
        self.python(partial(self.machine.status.read, word))

    def _write_status(self, word: int) -> None:
        self.python(partial(self.machine.status.write, word))

    def _bios_call(self, word: int) -> None:
        self.python(partial(bios.call, self.machine, word >> 16 & 255))

    def _undefined(self, word: int) -> None:
        self.refuse("met an instruction that the ARM7TDMI does not define")
        self._has_jumped = True


_TRANSLATIONS = {
    Class.EXCHANGE: ArmTranslator._exchange,
    Class.MULTIPLY: ArmTranslator._multiply,
    Class.MULTIPLY_LONG: ArmTranslator._multiply,
    Class.SWAP: ArmTranslator._swap,
    Class.HALFWORD: ArmTranslator._halfword,
    Class.READ_STATUS: ArmTranslator._read_status,
    Class.WRITE_STATUS: ArmTranslator._write_status,
    Class.DATA: ArmTranslator._data_processing,
    Class.SINGLE: ArmTranslator._single,
    Class.BLOCK: ArmTranslator._block_transfer,
    Class.BRANCH: ArmTranslator._branch,
    Class.BIOS: ArmTranslator._bios_call,
    Class.UNDEFINED: ArmTranslator._undefined,
}
