"""Decodes x86 instructions from the operands that Capstone finds, and refuses those that are not modelled."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from capstone import x86_const as cs

from ...platforms.instruction import Instruction
from ...platforms.x86_code import PREFIXES, disassembler
from .describe import STRING_INSTRUCTIONS, describe
from .operands import CONDITIONS, GENERAL, MMX, VECTORS, Address, Constant, Operand, Register, X86Decoded
from .vectors import ESTIMATES, VECTOR_ARITHMETIC
from .x87_forms import FIRST_OPCODE, LAST_OPCODE, SIZES, form_of

_MOST_REMEMBERED = 16384
"""How many decoded instructions the machines of a process share. Decoding is slow, and cases run the same code."""
_TRAPS = ("int3", "ud2")
_OPERAND_SIZE, _ADDRESS_SIZE, _TWO_BYTE_OPCODE = 0x66, 0x67, 0x0F
_REPEATS = {0xF2: "repne", 0xF3: "repe"}
_STRING_OPCODES = (*range(0xA4, 0xA8), *range(0xAA, 0xB0))
_ONLY_WITH_32_BITS = ("call", "ret", "jmp", "j", "jecxz", "loop", "loope", "loopne", "leave", "enter", "bswap")
_UNTRUSTED_GROUPS = {
    *(cs.X86_GRP_3DNOW, cs.X86_GRP_AES, cs.X86_GRP_PCLMUL),
    *(cs.X86_GRP_SHA, cs.X86_GRP_SSE42, cs.X86_GRP_SSE4A),
}
"""The vector instructions that no compiler makes of plain C."""


def _registers() -> dict[str, Register]:
    found = {name: Register(name, 16) for name in VECTORS} | {name: Register(name, 8) for name in MMX}
    for whole in GENERAL:
        short = whole.removeprefix("e")
        found |= {f"e{short}": Register(whole, 4), short: Register(whole, 2)}
        if short.endswith("x"):
            found |= {f"{short[0]}l": Register(whole, 1), f"{short[0]}h": Register(whole, 1, 8)}
    return found


_REGISTERS = _registers()
"""By Capstone's names."""


class _NotModelled(Exception):
    """An instruction has a prefix or an operand that only an operating system, or 16-bit code, has a use for."""


@lru_cache(maxsize=_MOST_REMEMBERED)
def decode(pointer: int, data: bytes) -> X86Decoded:
    """Describe the instruction that `data` starts with."""
    found = next(disassembler().disasm(data, pointer, 1), None)
    if found is None:
        return X86Decoded(Instruction(pointer, 1, lambda: f".byte {data[0]:#x}", None), data[:1], is_refused=True)
    text = partial(str.strip, f"{found.mnemonic} {found.op_str}")
    bare = X86Decoded(Instruction(pointer, found.size, text, None), data[: found.size], name=found.mnemonic.split()[-1])
    try:
        decoded = _with_operands(bare, found)
    except _NotModelled:
        return replace(bare, is_refused=True)
    instruction = describe(decoded)
    if instruction is None:
        return replace(bare, instruction=replace(bare.instruction, traps=bare.name in _TRAPS), is_refused=True)
    is_attended = decoded.name in (*VECTOR_ARITHMETIC, *ESTIMATES, "ldmxcsr")
    return replace(decoded, instruction=instruction, is_attended=is_attended)


def _with_operands(bare: X86Decoded, found: Any) -> X86Decoded:
    body = bare.data.lstrip(PREFIXES)
    prefixes = bare.data[: len(bare.data) - len(body)]
    if _ADDRESS_SIZE in prefixes:
        raise _NotModelled
    if FIRST_OPCODE <= body[0] <= LAST_OPCODE:
        return _of_x87(bare, found, body, prefixes)
    decoded = replace(bare, operands=tuple(_operand(found, each) for each in found.operands))
    if body[0] in _STRING_OPCODES:
        decoded = _of_strings(decoded, prefixes)
    for stem in ("j", "set", "cmov"):
        if decoded.name.startswith(stem) and decoded.name.removeprefix(stem) in CONDITIONS:
            decoded = replace(decoded, name=stem, condition=decoded.name.removeprefix(stem))
    if _OPERAND_SIZE in prefixes and decoded.name in _ONLY_WITH_32_BITS:
        raise _NotModelled
    # Unicorn takes AVX instructions for those of SSE, and runs them wrongly.
    if decoded.is_of_vectors and (body[0] != _TWO_BYTE_OPCODE or not _UNTRUSTED_GROUPS.isdisjoint(found.groups)):
        raise _NotModelled
    if any(isinstance(each, Address) and each.is_of_thread for each in decoded.operands):
        return _of_thread(decoded)
    return decoded


def _of_x87(bare: X86Decoded, found: Any, body: bytes, prefixes: bytes) -> X86Decoded:
    form = form_of(body[0], body[1])
    if form is None or _OPERAND_SIZE in prefixes:
        raise _NotModelled
    places = [_address(found, each) for each in found.operands if each.type == cs.X86_OP_MEM]
    if any(place.is_of_thread for place in places):
        raise _NotModelled
    operands = tuple(place._replace(size=SIZES[form.memory]) for place in places)
    return replace(bare, is_replaced=True, operands=operands, condition=form.condition, form=form)


def _of_strings(decoded: X86Decoded, prefixes: bytes) -> X86Decoded:
    """Give a string instruction one name for all its sizes, which also tells `movsd` from its namesake in SSE."""
    name = decoded.name[:-1]
    if name not in STRING_INSTRUCTIONS:
        raise _NotModelled
    repeat = next((_REPEATS[byte] for byte in reversed(prefixes) if byte in _REPEATS), "")
    if repeat and name not in ("cmps", "scas"):
        repeat = "rep"
    size = 2 if _OPERAND_SIZE in prefixes else 4
    if decoded.data[-1] % 2 == 0:
        size = 1
    return replace(decoded, name=name, repeat=repeat, operands=tuple(_sized(each, size) for each in decoded.operands))


def _sized(operand: Operand, size: int) -> Operand:
    """Capstone gets the size of a string's elements wrong after some orders of prefixes."""
    return operand._replace(size=size)


def _of_thread(decoded: X86Decoded) -> X86Decoded:
    """Of the thread's block, only the chain of exception frames is modelled, and only as compilers use it."""
    place = next(each for each in decoded.operands if isinstance(each, Address))
    if decoded.name not in ("mov", "push", "pop") or place.size != 4 or place.displacement or place.index:
        raise _NotModelled
    return replace(decoded, is_replaced=True)


def _operand(found: Any, operand: Any) -> Operand:
    if operand.type == cs.X86_OP_IMM:
        return Constant(operand.imm, operand.size)
    if operand.type == cs.X86_OP_MEM:
        return _address(found, operand)
    return _register(found, operand.reg)


def _register(found: Any, number: int) -> Register:
    name = found.reg_name(number)
    if name not in _REGISTERS:
        raise _NotModelled
    return _REGISTERS[name]


def _address(found: Any, operand: Any) -> Address:
    memory = operand.mem
    if memory.segment == cs.X86_REG_GS:
        raise _NotModelled
    base, index = (
        "" if each in (0, cs.X86_REG_EIZ) else _register(found, each).name for each in (memory.base, memory.index)
    )
    scale = memory.scale
    if index and (base, scale) == (index, 1):
        base, scale = "", 2
    return Address(operand.size, base, index, scale, memory.disp, memory.segment == cs.X86_REG_FS)
