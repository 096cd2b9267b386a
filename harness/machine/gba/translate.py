"""ARM7TDMI instructions as shadow code.

The host's ALU does the arithmetic and sets the flags. What the ARM7TDMI does its own way is spelled out:
misaligned transfers, the edge cases of ldm and stm, the values of r15, and which jumps change state.
"""

from __future__ import annotations

from functools import partial

from .. import area
from ..base import NOT_TAKEN, TAKEN
from . import bios
from . import encoding as arm
from .encoding import LR, PC, Class, data, immediate, shifted, shifted_by
from .host import ADDRESS, BASE, CURSOR, SECOND, SPARE, THIRD, VALUE, ArmHost
from .thumb import Instruction

_TESTS = (arm.TST, arm.TEQ, arm.CMP, arm.CMN)
_MOVE_FROM_LR = 0x01A0000E
_WITH_CARRY = (arm.ADC, arm.SBC, arm.RSC)


class ArmTranslator(ArmHost):
    ALIGNMENT = 1
    current: Instruction
    previous = 0
    """The word of the instruction before, within the block."""
    carry_is_junk = False
    link_is_computed = False
    """Whether the block has worked lr out, as a switch helper does. A jump to it is then no return."""
    jumped = False

    @property
    def thumb(self) -> int:
        return self.site & 1

    def fetch(self, address: int) -> int:
        self.read_code(address & ~1, 2 if address & 1 else 4)
        self.current = self.machine.decode(address)
        self.end = max(self.end, (address & ~1) + self.current.size)
        return self.current.word

    def instruction(self, address: int) -> int | None:
        word = self.fetch(address)
        kind, condition, following = arm.classify(word), word >> 28, address + self.current.size
        translate = _TRANSLATIONS[kind]
        uses_carry = kind is Class.DATA and word >> 21 & 15 in _WITH_CARRY
        if self.carry_is_junk and (uses_carry or condition in arm.CARRY_CONDITIONS):
            self.refuse("uses the carry flag that a multiply left, which is not modelled")
        if condition < arm.ALWAYS or uses_carry:
            self.when_tracing(area.TRACE_COMPARES, self.machine.report_comparison)
        if condition >= arm.ALWAYS:
            translate(self, word)
        else:
            self.mark(NOT_TAKEN, condition ^ 1)
            with self.skipped_if(condition ^ 1):
                self.mark(TAKEN)
                translate(self, word)
            if self.jumped:
                self.jump(following)
        self.previous = word
        return None if self.jumped else following

    # Registers and jumps.

    def read(self, register: int, number: int, late: bool = False) -> None:
        """An instruction that reads r15 a cycle late finds it one instruction further on."""
        if number == PC:
            self.constant(register, self.current.pc + (late and (2 if self.thumb else 4)))
        else:
            self.from_state(register, 4 * number)

    def write(self, number: int, register: int, computed: bool = True) -> None:
        """A write to r15 is a jump that keeps the state, ARM or Thumb."""
        if number != PC:
            self.write_register(number, register)
            return
        operation, bits = (arm.ORR, 1) if self.thumb else (arm.BIC, 3)
        self.emit(data(operation, VALUE, register, immediate(bits)))
        self.go(computed)

    def go(self, computed: bool) -> None:
        """Jump to VALUE. Where a computed jump goes is counted; where a return goes is not."""
        self.jumped = True
        if computed:
            self.jump_computed()
        else:
            self.jump_to_value()

    def return_from_exception(self) -> None:
        self.jumped = True
        self.leave(self.machine.status.return_from_exception)

    def branch(self, word: int) -> None:
        target = self.current.target
        if target is None:  # the second half of a Thumb bl, on its own
            self.read(VALUE, LR)
            self.constant(SECOND, 2 * (word & 0x7FF))
            self.emit(data(arm.ADD, VALUE, VALUE, SECOND))
        if word & 1 << 24:
            self.constant(SECOND, self.site + self.current.size)
            self.write_register(LR, SECOND)
        if target is None:
            self.write(PC, VALUE)
        else:
            self.jumped = True
            self.jump(target)

    def exchange(self, word: int) -> None:
        number, previous = word & 15, self.previous
        popped = previous & 0x0FFF0000 == 0x08BD0000 and previous >> number & 1
        literal = previous & 0x0F7FF000 == 0x051F0000 | number << 12
        self.read(VALUE, number)
        self.emit(  # an ARM target loses bit 1
            data(arm.MVN, SECOND, 0, shifted(VALUE, arm.LSL, 1)),
            data(arm.AND, SECOND, SECOND, immediate(2)),
            data(arm.BIC, VALUE, VALUE, SECOND),
        )
        self.go(computed=self.link_is_computed if number == LR else not (number == PC or popped or literal))

    # Arithmetic.

    def data_processing(self, word: int) -> None:
        operation, flags, rn, rd = word >> 21 & 15, bool(word & arm.SETS_FLAGS), word >> 16 & 15, word >> 12 & 15
        by_register = word & 0x02000010 == 0x10
        operand = word & (arm.IMMEDIATE | 0xFFF)
        if not word & arm.IMMEDIATE:
            self.read(SECOND, word & 15, late=by_register)
            operand = operand & ~15 | SECOND
        if by_register:
            self.read(THIRD, word >> 8 & 15)
            operand = operand & ~0xF00 | THIRD << 8
        first = 0 if operation in (arm.MOV, arm.MVN) else ADDRESS
        if first:
            self.read(first, rn, late=by_register)
        if flags and self.machine.setup.traceable:
            self._keep_comparison(operation, first, operand)
        self.emit(data(operation, VALUE, first, operand, flags))
        if flags and operation not in (arm.AND, arm.EOR, arm.TST, arm.TEQ, arm.ORR, arm.BIC):
            self.carry_is_junk = False
        if operation in _TESTS:
            if rd == PC:
                self.python(self.machine.status.restore)
        elif flags and rd == PC:
            self.return_from_exception()
        else:
            self.write(rd, VALUE, computed=self.link_is_computed or word & 0x0FFF0FFF != _MOVE_FROM_LR)
            self.link_is_computed |= rd == LR

    def _keep_comparison(self, operation: int, first: int, operand: int) -> None:
        """Note the two values whose relation the flags are about to hold."""
        self.emit(data(arm.MOV, CURSOR, 0, operand))
        if operation in (arm.ADD, arm.CMN):
            self.emit(data(arm.RSB, CURSOR, CURSOR, immediate(0)))
        elif operation not in (arm.SUB, arm.RSB, arm.CMP, arm.EOR, arm.TEQ):
            self.emit(data(arm.AND if operation == arm.TST else operation, BASE, first, operand))
            self.constant(CURSOR, 0)
            first = BASE
        self.to_state(first, area.LEFT)
        self.to_state(CURSOR, area.RIGHT)

    def multiply(self, word: int) -> None:
        high, low, long = word >> 16 & 15, word >> 12 & 15, bool(word & 1 << 23)
        if PC in (high, low):
            self.undefined(word)
            return
        for register, number in ((VALUE, high), (ADDRESS, low), (SECOND, word & 15), (THIRD, word >> 8 & 15)):
            self.read(register, number)
        addend = ADDRESS if long or word & 1 << 21 else 0
        self.emit(0xE0000090 | word & 0x00F00000 | VALUE << 16 | addend << 12 | THIRD << 8 | SECOND)
        if long:
            self.write_register(low, ADDRESS)
        self.write_register(high, VALUE)
        self.carry_is_junk |= bool(word & arm.SETS_FLAGS)

    # Memory.

    def load(self, size: int, signed: bool = False) -> None:
        """A misaligned load gets the aligned unit, turned so that the addressed byte is the lowest."""
        self.access(size, load=True)
        if signed:
            self.emit((0xE6AF0070 if size == 1 else 0xE6BF0070) | VALUE << 12 | VALUE)  # sxtb, sxth
        if size > 1:
            self.emit(
                data(arm.AND, SPARE, ADDRESS, immediate(size - 1)),
                data(arm.MOV, SPARE, 0, shifted(SPARE, arm.LSL, 3)),
                data(arm.MOV, VALUE, 0, shifted_by(VALUE, arm.ASR if signed else arm.ROR, SPARE)),
            )

    def _transfer(self, word: int, size: int, signed: bool = False) -> None:
        """One load or store, whose offset is in SECOND."""
        rn, rd = word >> 16 & 15, word >> 12 & 15
        write_back = word & arm.WRITE_BACK or not word & arm.PRE_INDEX
        if write_back and rn == PC:
            self.undefined(word)
            return
        self.read(ADDRESS, rn)
        self.emit(data(arm.ADD if word & arm.UP else arm.SUB, BASE, ADDRESS, SECOND))
        if word & arm.PRE_INDEX:
            self.emit(data(arm.MOV, ADDRESS, 0, BASE))
        if word & arm.LOAD:
            self.load(size, signed)
        else:
            self.read(VALUE, rd, late=True)
            self.access(size, load=False)
        if write_back:
            self.write_register(rn, BASE)
        if word & arm.LOAD:
            self.write(rd, VALUE, computed=rn not in (arm.SP, PC) or bool(word & arm.IMMEDIATE))

    def single(self, word: int) -> None:
        if word & arm.IMMEDIATE:
            self.read(SECOND, word & 15)
            self.emit(data(arm.MOV, SECOND, 0, word & 0xFF0 | SECOND))
        else:
            self.constant(SECOND, word & 0xFFF)
        self._transfer(word, 1 if word & arm.BYTE else 4)

    def halfword(self, word: int) -> None:
        if word & 1 << 22:
            self.constant(SECOND, word >> 4 & 0xF0 | word & 15)
        else:
            self.read(SECOND, word & 15)
        self._transfer(word, 2 if word & 0x20 else 1, signed=bool(word & 0x40))

    def swap(self, word: int) -> None:
        size = 1 if word & arm.BYTE else 4
        self.read(ADDRESS, word >> 16 & 15)
        self.load(size)
        self.emit(data(arm.MOV, BASE, 0, VALUE))
        self.read(VALUE, word & 15)
        self.access(size, load=False)
        self.write(word >> 12 & 15, BASE)

    def block_transfer(self, word: int) -> None:
        rn, load, write_back = word >> 16 & 15, bool(word & arm.LOAD), word & arm.WRITE_BACK
        if rn == PC:
            self.undefined(word)
            return
        numbers = [n for n in range(16) if word >> n & 1] or [PC]
        span = 4 * len(numbers) if word & 0xFFFF else 0x40  # an empty list moves r15 alone, as if all 16
        jumps = load and PC in numbers
        user_bank = word & arm.USER_BANK and not jumps
        self.read(ADDRESS, rn)
        self.emit(data(arm.ADD if word & arm.UP else arm.SUB, BASE, ADDRESS, immediate(span)))
        skip = 4 * (bool(word & arm.PRE_INDEX) == bool(word & arm.UP))
        self.emit(data(arm.ADD, ADDRESS, ADDRESS if word & arm.UP else BASE, immediate(skip)))
        if load and write_back:  # first, so that a base in the list keeps what is loaded
            self.write_register(rn, BASE)
        if user_bank:
            self.python(self.machine.status.borrow_user_bank)
        for number in numbers:
            self.break_long_run()
            if load:
                self.access(4, load=True)
                if number != PC:
                    self.write_register(number, VALUE)
            else:
                if number == rn and write_back and number != numbers[0]:
                    self.emit(data(arm.MOV, VALUE, 0, BASE))
                else:
                    self.read(VALUE, number, late=True)
                self.access(4, load=False)
            self.emit(data(arm.ADD, ADDRESS, ADDRESS, immediate(4)))
        if user_bank:
            self.python(self.machine.status.return_user_bank)
        if write_back and not load:
            self.write_register(rn, BASE)
        if jumps and word & arm.USER_BANK:
            self.return_from_exception()
        elif jumps:
            self.write(PC, VALUE, computed=False)

    # What Python does.

    def read_status(self, word: int) -> None:
        self.python(partial(self.machine.status.read, word))

    def write_status(self, word: int) -> None:
        self.python(partial(self.machine.status.write, word))

    def bios_call(self, word: int) -> None:
        self.python(partial(bios.call, self.machine, word >> 16 & 255))

    def undefined(self, word: int) -> None:
        self.refuse("met an instruction that the ARM7TDMI does not define")
        self.jumped = True


_TRANSLATIONS = {
    Class.EXCHANGE: ArmTranslator.exchange,
    Class.MULTIPLY: ArmTranslator.multiply,
    Class.MULTIPLY_LONG: ArmTranslator.multiply,
    Class.SWAP: ArmTranslator.swap,
    Class.HALFWORD: ArmTranslator.halfword,
    Class.READ_STATUS: ArmTranslator.read_status,
    Class.WRITE_STATUS: ArmTranslator.write_status,
    Class.DATA: ArmTranslator.data_processing,
    Class.SINGLE: ArmTranslator.single,
    Class.BLOCK: ArmTranslator.block_transfer,
    Class.BRANCH: ArmTranslator.branch,
    Class.BIOS: ArmTranslator.bios_call,
    Class.UNDEFINED: ArmTranslator.undefined,
}
