"""Decodes ARM and Thumb instructions, up to ARMv7, from the operands that Capstone finds.

Capstone's own lists of the registers read and written have many errors, so those are worked out here.
"""

from __future__ import annotations

import platform
from dataclasses import replace
from typing import Any

from capstone import arm_const as cs

from ...numbers import u32
from ...platforms.instruction import Access, Instruction, Jump, Operation
from .conditions import CONDITIONS, ORDERS
from .family import ArmDecoded, Input, Shift, condition_of, text_of
from .jumps import THUMB


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
_BRANCHES = _names("b bl blx bx cbz cbnz tbb tbh")
_LONG_MULTIPLIES = _names("umull smull umlal smlal umaal smlsld")
_MULTIPLIES = (*_LONG_MULTIPLIES, *_names("mul mla mls smul smla smmul smmla"))
_ARITHMETIC = _names("add adc sub sbc rsb rsc and orr orn eor bic lsl lsr asr ror mul")
"""In Thumb code these have a short form, whose first operand is both an input and the result."""
_SET_FLAGS = {f"{name}s" for name in (*_ARITHMETIC, *_LONG_MULTIPLIES, "mov", "mvn", "mla", "rrx")}
_ONLY_SET_FLAGS = _names("cmp cmn tst teq vmrs msr")
_USE_FLAGS = _names("adc sbc rsc rrx sel mrs")
_SHIFTS: dict[str, Operation] = {"lsl": "shift left", "lsr": "shift right", "asr": "shift right signed"}
_SHIFT_TYPES: dict[int, Shift] = {cs.ARM_SFT_LSL: "lsl", cs.ARM_SFT_LSR: "lsr", cs.ARM_SFT_ASR: "asr"}
_EXTENSIONS = {"uxtb": (1, False), "sxtb": (1, True), "uxth": (2, False), "sxth": (2, True)}
_ON_STACK = _names("push pop vpush vpop")

# Each of these holds the beginnings of names.
_LOADS = _names("ldr ldm lda pop vldr vld vpop fldm tb swp")
_STORES = _names("str stm stl push vstr vst vpush fstm")
_MULTIPLE = _names("ldm stm vldm vstm fldm fstm")
_NO_RESULT = _names("cmp cmn tst teq pld pli vcmp vmsr msr")
_TWO_RESULTS = (*_LONG_MULTIPLIES, *_names("vswp vzip vuzp vtrn"))
_ADD_TO_RESULT = _names("""
    movt bfi bfc umlal smlal umaal smlsld vswp vzip vuzp vtrn vmla vmls vnml vfm vfnm vaba vpadal vsra vrsra vsli vsri
    vbsl vbit vbif vtbx vqdml vld1 vld2 vld3 vld4
""")
_SYSTEM = _names("svc bkpt udf trap hvc smc hlt wfi wfe yield setend cps rfe srs eret bxj mcr mrc mrrc cdp ldc stc")

_CRASH_UNICORN = _names("vqadd.s64 vqadd.u64 vqsub.s64 vqsub.u64 vshl.s64 vshl.u64")
"""On d registers, Unicorn 2.1.4 compiles these for a 64-bit ARM computer into an instruction that does not exist."""
_ON_64_BIT_ARM = platform.machine().lower() in ("aarch64", "arm64")


def decode(found: Any, is_thumb: bool, in_it_block: bool = False) -> ArmDecoded:
    """Describe an instruction from Capstone. It does not look back, so a return is only a "jump" (see `jumps`)."""
    return _Decoder(found, is_thumb, in_it_block).decoded()


def _whole_registers(name: str) -> tuple[str, ...]:
    """Return the registers of `Machine.REGISTERS`, or the pc, that hold the one that Capstone calls `name`."""
    name = _ALIASES.get(name, name)
    if name in ("sp", "lr", "pc"):
        return (name,)
    if not name[1:].isdigit():
        return ()
    number = int(name[1:])
    holders = {"r": (name,), "d": (name,), "s": (f"d{number // 2}",), "q": (f"d{2 * number}", f"d{2 * number + 1}")}
    return holders.get(name[0], ())


class _Decoder:
    """Works out the facts about one instruction."""

    def __init__(self, found: Any, is_thumb: bool, in_it_block: bool) -> None:
        self._found = found
        self._mode = THUMB if is_thumb else 0
        self._in_it_block = in_it_block
        self._operands = found.operands
        self._condition = condition_of(found)
        self._mnemonic = found.mnemonic.partition(".")[0]
        self._is_it = found.id == cs.ARM_INS_IT
        if not self._is_it:
            self._mnemonic = self._mnemonic.removesuffix(self._condition)
        self._name = self._mnemonic[:-1] if self._mnemonic in _SET_FLAGS else self._mnemonic
        self._listed = [found.reg_name(each.reg) for each in self._operands if each.type == cs.ARM_OP_REG]
        self._reads: set[str] = set()
        self._writes: set[str] = set()
        self._base_step: int | None = None
        """The constant that a transfer adds to its base register."""

    def decoded(self) -> ArmDecoded:
        """Return all the facts."""
        found, name = self._found, self._name
        access = None
        if name.startswith(_LOADS + _STORES):
            access = self._note_transfer()
        else:
            self._note_arithmetic()
        if name in ("bl", "blx"):
            self._writes.add("lr")
        if self._is_it:
            self._reads.clear()
        jump = self._jump()
        # The IT instruction makes the choice for all of its block, but a jump has directions of its own.
        condition = self._condition if jump or not self._in_it_block else ""
        can_go_on = not jump or jump == "call" or bool(condition) or name in ("cbz", "cbnz")
        is_refused = name.startswith(_SYSTEM) or self._crashes_unicorn()
        pointer = found.address | self._mode
        target = self._target()
        instruction = Instruction(
            pointer=pointer,
            size=found.size,
            disassemble=text_of(found),
            following=pointer + found.size if can_go_on and not is_refused else None,
            jump=jump,
            target=target,
            conditional=(bool(condition) or name in ("cbz", "cbnz")) and target != pointer + found.size,
            access=access,
            reads=frozenset(self._reads - {"pc"}),
            writes=frozenset(self._writes - {"pc"}),
            may_skip=bool(self._condition) and not self._is_it,
            uses_flags=bool(self._condition) or name in _USE_FLAGS or self._rotates_carry_in(),
            copies=self._copies(),
            extends=_EXTENSIONS.get(name),
            comparison="float" if name.startswith("vcmp") else ORDERS.get(self._condition, ""),
            traps=name in ("udf", "bkpt", "trap"),
            adds=self._base_step if access else self._added_constant(),
            sets_flags=self._mnemonic in _SET_FLAGS or name in _ONLY_SET_FLAGS,
            condition=CONDITIONS.index(self._condition) if self._condition and not self._is_it else None,
        )
        operands = tuple(map(self._input, self._operands))
        mnemonic = self._mnemonic
        if name in _SHIFTS and self._operands[-1].shift.type:  # In ARM code, this is a move of a shifted register.
            mnemonic = mnemonic.replace(name, "mov")
        return ArmDecoded(
            self._with_operation(instruction), bytes(found.bytes), is_refused, mnemonic, condition, operands
        )

    # Registers.

    def _note(self, registers: set[str], names: list[str]) -> None:
        for name in names:
            registers.update(_whole_registers(name))

    def _note_arithmetic(self) -> None:
        name, listed = self._name, self._listed
        count = self._result_count()
        self._note(self._writes, listed[:count])
        self._note(self._reads, listed[count:])
        is_short_form = name in _ARITHMETIC and len(self._operands) == 2 and bool(self._mode)
        has_one_operand_less = name in ("vorr", "vbic") and len(listed) == 1
        sets_one_lane = name == "vmov" and self._operands[0].vector_index >= 0
        if is_short_form or has_one_operand_less or sets_one_lane or name.startswith(_ADD_TO_RESULT):
            self._note(self._reads, listed[:count])
        for operand in self._operands:
            if operand.shift.type >= cs.ARM_SFT_ASR_REG:
                self._note(self._reads, [self._found.reg_name(operand.shift.value)])

    def _result_count(self) -> int:
        name, listed = self._name, self._listed
        if name in _BRANCHES or name.startswith(_NO_RESULT):
            return 0
        if name == "vmov" and len(listed) > 2 and listed[0][0] != "d":  # to two core registers, or two singles
            return 2
        return 2 if name.startswith(_TWO_RESULTS) else 1

    def _note_transfer(self) -> Access:
        name = self._name
        is_store = name.startswith(_STORES)
        base, offsets, data = self._transfer_registers()
        if name.startswith(("strex", "stlex")):  # The first register is told whether the store took place.
            self._note(self._writes, [data.pop(0)])
        if name.startswith("swp"):
            self._note(self._reads, [data.pop()])
        self._note(self._reads if is_store else self._writes, data)
        if name.startswith(_ADD_TO_RESULT):  # It may load only one lane.
            self._note(self._reads, data)
        address: set[str] = set()
        self._note(address, [base, *offsets])
        self._reads |= address
        is_post_indexed = self._operands[-1].type != cs.ARM_OP_MEM and not name.startswith(_MULTIPLE)
        if self._found.writeback or is_post_indexed or (name.endswith("t") and not self._mode):
            self._note(self._writes, [base])
        is_float = name[0] in "vf"
        size = self._access_size(data) if is_float or name[-1] != "d" else 4
        displacement, step = self._displacement_and_step(size * len(data))
        if base == "pc":
            displacement += self._pc if offsets else self._pc & ~3
        elif not offsets and (name in _ON_STACK or self._found.writeback or is_post_indexed):
            self._base_step = step
            self._note(self._writes, [base])
        return Access(
            size=size,
            is_store=is_store,
            is_signed=name.startswith("ldrs"),
            is_float=is_float,
            address_registers=frozenset(address - {"pc"}),
            data_registers=tuple(whole for each in data for whole in _whole_registers(each)),
            displacement=displacement,
        )

    def _displacement_and_step(self, moved: int) -> tuple[int, int]:
        """Return how far from its base a transfer of `moved` bytes starts, and how far it would move that base."""
        name, last = self._name, self._operands[-1]
        if name.endswith(("push", "db", "dbx")) and name.startswith((*_MULTIPLE, *_ON_STACK)):
            return -moved, -moved
        if name in _ON_STACK or name.startswith(_MULTIPLE):
            return {"ib": (4, moved), "da": (4 - moved, -moved)}.get(name[-2:], (0, moved))
        if last.type == cs.ARM_OP_MEM:
            return last.mem.disp, last.mem.disp or (moved if name[0] == "v" else 0)
        if last.type == cs.ARM_OP_IMM:
            return 0, -abs(last.imm) if last.subtracted else last.imm
        return 0, 0

    @property
    def _pc(self) -> int:
        """The value that it gets from reading the pc."""
        return int(self._found.address) + (4 if self._mode else 8)

    def _added_constant(self) -> int | None:
        name, operands = self._name.removesuffix("w"), self._operands
        if name not in ("add", "sub", "mov", "mvn", "adr") or any(each.shift.type for each in operands):
            return None
        constants = [each.imm for each in operands if each.type == cs.ARM_OP_IMM]
        from_pc = self._pc if "pc" in self._reads or name == "adr" else 0
        if len(constants) == 1:
            value: int = constants[0]
            return (from_pc & ~3) + {"sub": -value, "mvn": ~value}.get(name, value)
        is_sum = name == "add" and len(self._reads) == 2
        return from_pc if not constants and (is_sum or (name == "mov" and from_pc)) else None

    def _transfer_registers(self) -> tuple[str, list[str], list[str]]:
        """Return a transfer's base register, the registers that are added to that, and those that it moves."""
        listed, name_of = self._listed, self._found.reg_name
        if self._name in _ON_STACK:
            return "sp", [], list(listed)
        for position, operand in enumerate(self._operands):
            if operand.type == cs.ARM_OP_MEM:
                index = [name_of(operand.mem.index)] if operand.mem.index else []
                return name_of(operand.mem.base), index + listed[position:], listed[:position]
        return listed[0], [], listed[1:]

    def _access_size(self, data: list[str]) -> int:
        if self._name[0] in "vf":
            return 4 if data and data[0][0] == "s" else 8
        if self._name.startswith(_MULTIPLE) or self._name in _ON_STACK:
            return 4
        return {"b": 1, "h": 2}.get(self._name.removesuffix("t")[-1], 4)

    # The rest.

    def _crashes_unicorn(self) -> bool:
        if not _ON_64_BIT_ARM or [name[0] for name in self._listed] != ["d", "d", "d"]:
            return False
        return f"{self._name}.{self._found.mnemonic.partition('.')[2]}" in _CRASH_UNICORN

    def _jump(self) -> Jump:
        if self._name in ("bl", "blx"):
            return "call"
        if self._name in _BRANCHES or "pc" in self._writes:
            return "jump"
        return ""

    def _target(self) -> int | None:
        if self._name not in _BRANCHES:
            return None
        last = self._operands[-1]
        if last.type == cs.ARM_OP_IMM:
            mode = self._mode ^ THUMB if self._name == "blx" else self._mode
            return u32(last.imm) | mode
        if self._name == "bx" and self._listed == ["pc"]:  # It goes on in ARM code.
            return u32(self._found.address + (4 if self._mode else 8)) & ~3
        return None

    def _rotates_carry_in(self) -> bool:
        return any(operand.shift.type == cs.ARM_SFT_RRX for operand in self._operands)

    def _copies(self) -> bool:
        if len(self._listed) != len(self._operands) and self._name != "add":
            return False
        if len(self._reads) != 1 or "pc" in self._reads or any(each.shift.type for each in self._operands):
            return False
        if self._name == "add":  # This is how early Thumb code moves a low register.
            last = self._operands[-1]
            return len(self._operands) == 3 and last.type == cs.ARM_OP_IMM and last.imm == 0
        return self._name in ("mov", "bx") or (self._name == "vmov" and len(self._listed) == 2)

    def _with_operation(self, instruction: Instruction) -> Instruction:
        if self._name.startswith(_MULTIPLIES):
            return replace(instruction, operation="multiply")
        if self._name not in _SHIFTS:
            return instruction
        last = self._operands[-1]
        amount = None
        if last.type == cs.ARM_OP_IMM:
            amount = last.imm
        elif last.shift.type in _SHIFT_TYPES:
            amount = last.shift.value
        return replace(instruction, operation=_SHIFTS[self._name], immediate=amount)

    def _input(self, operand: Any) -> Input | None:
        if operand.type == cs.ARM_OP_IMM:
            return Input(constant=u32(operand.imm))
        if operand.type != cs.ARM_OP_REG or (operand.shift.type and operand.shift.type not in _SHIFT_TYPES):
            return None
        whole = _whole_registers(self._found.reg_name(operand.reg))
        if not whole or whole[0] == "pc" or whole[0][0] == "d":
            return None
        shift = _SHIFT_TYPES.get(operand.shift.type, "lsl")
        return Input(whole[0], bits=32, shift=shift, amount=operand.shift.value)
