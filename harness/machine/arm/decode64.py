"""Decodes AArch64 instructions from the operands that Capstone finds.

Capstone's own lists of the registers read and written have many errors, so those are worked out here.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from capstone import arm64_const as cs

from ...numbers import u64
from ...platforms.instruction import Access, Instruction, Jump, Operation
from .conditions import ORDERS
from .family import ArmDecoded, Input, Shift, condition_of, text_of


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_TESTS = _names("cbz cbnz tbz tbnz")
_JUMPS: dict[str, Jump] = {**dict.fromkeys(("b", "br", *_TESTS), "jump"), "bl": "call", "blr": "call", "ret": "return"}
_NO_RESULT = (*_JUMPS, *_names("cmp cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe msr prfm prfum"))
_ADD_TO_RESULT = _names("""
    movk bfi bfxil bfm bfc bsl bit bif fmla fmls mla mls sli sri tbx saba uaba sabal uabal sadalp uadalp smlal smlsl
    umlal umlsl sqdmlal sqdmlsl ssra usra srsra ursra suqadd usqadd aese aesd
""")
_USE_FLAGS = _names("adc adcs sbc sbcs ngc ngcs")
_SET_FLAGS = _names("adds subs ands bics adcs sbcs negs ngcs cmp cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe")
_MULTIPLIES = _names("mul madd msub mneg smull umull smulh umulh smaddl umaddl smsubl umsubl smnegl umnegl")
_SHIFTS: dict[str, Operation] = {"lsl": "shift left", "lsr": "shift right", "asr": "shift right signed"}
_SHIFT_TYPES: dict[int, Shift] = {cs.ARM64_SFT_LSL: "lsl", cs.ARM64_SFT_LSR: "lsr", cs.ARM64_SFT_ASR: "asr"}
_SIZES = {"b": 1, "h": 2, "w": 4, "s": 4, "x": 8, "d": 8, "q": 16, "v": 16}
"""The bytes that a letter stands for, at the start of a register's name or at the end of an instruction's."""
_EXTENSIONS = {f"{sign}xt{letter}": (_SIZES[letter], sign == "s") for sign in "su" for letter in "bhw"}
_OPERAND_EXTENSIONS = {getattr(cs, f"ARM64_EXT_{name.upper()}"): how for name, how in _EXTENSIONS.items()}
_SYSTEM = _names("""
    svc hvc smc brk hlt udf dcps1 dcps2 dcps3 drps eret eretaa eretab wfi wfe wfit wfet yield sys sysl at dc ic tlbi
""")
_NZCV = 0xDA10
_USER_SYSTEM_REGISTERS = {_NZCV, 0xDA20, 0xDA21, 0xDE82, 0xDE83}  # nzcv, fpcr, fpsr, tpidr_el0, tpidrro_el0


def decode(found: Any) -> ArmDecoded:
    """Describe an instruction from Capstone."""
    return _Decoder(found).decoded()


def _whole_register(name: str) -> str:
    """Return the register of `Machine.REGISTERS` that holds the one that Capstone calls `name`, or "zero"."""
    if name in ("sp", "wsp"):
        return "sp"
    if name == "fp":
        return "x29"
    if name in ("lr", "w30"):
        return "lr"
    if not name[1:].isdigit():
        return "zero"
    return f"x{name[1:]}" if name[0] in "wx" else f"d{name[1:]}"


def _register_size(name: str) -> int:
    if name in ("sp", "fp", "lr"):
        return 8
    return _SIZES.get(name[0], 8)


class _Decoder:
    """Works out the facts about one instruction."""

    def __init__(self, found: Any) -> None:
        self._found = found
        self._name: str = found.mnemonic.partition(".")[0]
        self._operands = found.operands
        self._listed = [found.reg_name(each.reg) for each in self._operands if each.type == cs.ARM64_OP_REG]
        self._whole = list(map(_whole_register, self._listed))
        self._reads: set[str] = set()
        self._writes: set[str] = set()
        self._base_step: int | None = None
        """The constant that a transfer adds to its base register."""

    def decoded(self) -> ArmDecoded:
        """Return all the facts."""
        found, name = self._found, self._name
        access = None
        if name.startswith(("ld", "st")):
            access = self._note_transfer()
        else:
            self._note_arithmetic()
        jump = _JUMPS.get(name, "")
        condition = condition_of(found)
        has_two_ways = bool(condition) or name in _TESTS
        is_refused = name in _SYSTEM or (name in ("mrs", "msr") and self._system_register not in _USER_SYSTEM_REGISTERS)
        can_go_on = not is_refused and (jump in ("", "call") or has_two_ways)
        target = u64(self._operands[-1].imm) if name in ("b", "bl", *_TESTS) else None
        instruction = Instruction(
            pointer=found.address,
            size=4,
            disassemble=text_of(found),
            following=found.address + 4 if can_go_on else None,
            jump=jump,
            target=target,
            conditional=has_two_ways and target != found.address + 4,
            access=access,
            reads=frozenset(self._reads - {"zero"}),
            writes=frozenset(self._writes - {"zero"}),
            is_wide=self._is_wide(),
            uses_flags=bool(condition) or name in _USE_FLAGS or (name == "mrs" and self._system_register == _NZCV),
            copies=self._copies(),
            extends=self._extension(),
            comparison="float" if name.startswith(("fcmp", "fccmp")) else ORDERS.get(condition, ""),
            traps=name in ("udf", "brk"),
            adds=self._base_step if access else self._added_constant(),
            sets_flags=name in _SET_FLAGS,
            operand_size=None if access else self._operand_size(),
        )
        operands = tuple(map(self._input, self._operands))
        return ArmDecoded(self._with_operation(instruction), bytes(found.bytes), is_refused, name, condition, operands)

    @property
    def _system_register(self) -> int:
        return int.from_bytes(self._found.bytes, "little") >> 5 & 0xFFFF

    def _note_arithmetic(self) -> None:
        name = self._name
        count = 0 if name in _NO_RESULT else 1
        self._writes.update(self._whole[:count])
        self._reads.update(self._whole[count:])
        is_vector = bool(self._listed) and self._listed[0][0] == "v"
        sets_part = is_vector and (self._operands[0].vector_index >= 0 or name.endswith("n2"))
        has_one_operand_less = name in ("orr", "bic") and len(self._listed) == 1
        if sets_part or has_one_operand_less or name.removesuffix("2") in _ADD_TO_RESULT:
            self._reads.update(self._whole[:count])
        if name in ("bl", "blr"):
            self._writes.add("lr")
        if name == "ret" and not self._listed:
            self._reads.add("lr")

    def _note_transfer(self) -> Access | None:
        name, found = self._name, self._found
        if not self._listed:
            return None
        position = next((n for n, each in enumerate(self._operands) if each.type == cs.ARM64_OP_MEM), None)
        data = self._whole[:position]
        address: set[str] = set()
        final = self._operands[-1]
        displacement = final.imm if final.type == cs.ARM64_OP_IMM else 0
        if position is not None:  # Otherwise it loads a literal.
            memory = self._operands[position].mem
            address = {_whole_register(found.reg_name(each)) for each in (memory.base, memory.index) if each}
            self._reads.update(address, self._whole[position:])
            if found.writeback or position < len(self._operands) - 1:
                self._writes.add(_whole_register(found.reg_name(memory.base)))
                if final.type != cs.ARM64_OP_REG:
                    self._base_step = memory.disp + displacement
            displacement = memory.disp
        is_store = name.startswith("st")
        if name.startswith(("stx", "stlx")):  # The first register is told whether the store took place.
            self._writes.add(data.pop(0))
        if is_store or self._operands[0].vector_index >= 0:
            self._reads.update(data)
        if not is_store:
            self._writes.update(data)
        last = self._listed[:position][-1]
        return Access(
            size=_SIZES[name[-1]] if name[-1] in "bhw" else _register_size(last),
            is_store=is_store,
            is_signed=name.endswith(("sb", "sh", "sw")),
            is_float=_whole_register(last)[0] == "d",
            address_registers=frozenset(address - {"zero"}),
            data_registers=tuple(data),
            displacement=displacement,
        )

    def _added_constant(self) -> int | None:
        if self._name not in ("add", "sub", "mov", "adr", "adrp") or self._whole[0][0] == "d":
            return None
        last = self._operands[-1]
        if last.type == cs.ARM64_OP_IMM:
            value: int = last.imm << last.shift.value
            return -value if self._name == "sub" else value
        is_plain_sum = self._name == "add" and len(self._reads) == 2 and not (last.shift.type or last.ext)
        return 0 if is_plain_sum else None

    def _operand_size(self) -> int | None:
        """Return the size of its narrowest source: `add x0, x1, w2, sxtw` is only sure to take 4 bytes of each."""
        sources = self._listed if self._name in _NO_RESULT else self._listed[1:]
        return min(map(_register_size, sources), default=None)

    def _is_wide(self) -> bool:
        if not self._listed or self._whole[0] not in self._writes:
            return False
        has_all_lanes = self._found.bytes[3] & 0x40  # This is the instruction's Q bit.
        return self._listed[0][0] == "q" or (self._listed[0][0] == "v" and bool(has_all_lanes))

    def _copies(self) -> bool:
        if self._name not in ("mov", "fmov") or len(self._whole) != 2 or "zero" in self._whole:
            return False
        return all(operand.vector_index < 0 for operand in self._operands)

    def _extension(self) -> tuple[int, bool] | None:
        for operand in self._operands:
            if operand.type == cs.ARM64_OP_REG and operand.ext in _OPERAND_EXTENSIONS:
                return _OPERAND_EXTENSIONS[operand.ext]
        if self._name == "and" and self._operands[-1].type == cs.ARM64_OP_IMM:  # This is how GCC writes uxtb and uxth.
            return {0xFF: (1, False), 0xFFFF: (2, False)}.get(self._operands[-1].imm)
        return _EXTENSIONS.get(self._name)

    def _with_operation(self, instruction: Instruction) -> Instruction:
        if self._name in _MULTIPLIES:
            return replace(instruction, operation="multiply")
        if self._name not in _SHIFTS:
            return instruction
        last = self._operands[-1]
        amount = last.imm if last.type == cs.ARM64_OP_IMM else None
        return replace(instruction, operation=_SHIFTS[self._name], immediate=amount)

    def _input(self, operand: Any) -> Input | None:
        if operand.shift.type and operand.shift.type not in _SHIFT_TYPES:
            return None
        shifted = Input(shift=_SHIFT_TYPES.get(operand.shift.type, "lsl"), amount=operand.shift.value)
        if operand.type == cs.ARM64_OP_IMM:
            return shifted._replace(constant=operand.imm)
        if operand.type != cs.ARM64_OP_REG:
            return None
        name = self._found.reg_name(operand.reg)
        whole = _whole_register(name)
        if whole[0] == "d":
            return None
        return shifted._replace(
            register="" if whole == "zero" else whole,
            bits=8 * _register_size(name),
            extends=_OPERAND_EXTENSIONS.get(operand.ext),
        )
