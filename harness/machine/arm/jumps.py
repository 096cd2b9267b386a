"""Tells returns and calls from other jumps on 32-bit ARM, where any instruction that writes the pc can be each of them.

The code just before a jump decides. It may mislead, as control need not have come through it, so the machines also
check where each return lands.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ...platforms.instruction import Instruction
from ..memory import Memory

THUMB = 1
"""The bit of a code pointer that chooses the Thumb instruction set."""

_LOOK_BACK = 4
_LONGEST_ROW = 64
_LINK_FROM_PC = (0x01A0E00F, 0x028FE000)  # mov lr, pc and add lr, pc, #0, without their conditions
_THUMB_LINK_FROM_PC = 0x46FE
_FIRST_OF_TWO_HALVES = 0xE800
"""A Thumb halfword of at least this value begins an instruction of four bytes."""


def in_context(jump: Instruction, memory: Memory, decode: Callable[[int], Instruction]) -> Instruction:
    """Return a plain "jump" as the call or the return that it is, if it is one. `decode` must not look back itself."""
    if jump.jump != "jump":
        return jump
    if _link_is_set_before(jump, memory):
        return replace(jump, jump="call", following=jump.pointer + jump.size)
    if jump.target is None and _returns(jump, _earlier(jump.pointer, memory, decode)):
        return replace(jump, jump="return")
    return jump


def call_sizes(return_address: int, memory: Memory) -> Sequence[int]:
    """List the sizes that a call just before this code pointer may have."""
    if not return_address & THUMB:
        return (4,)
    last = _code_before(return_address, 2, memory)
    if last >= 0xC000:  # the second half of bl or blx, which on the GBA also stands alone, or a b after `mov lr, pc`
        return (4, 2)
    if last >> 8 in (0x46, 0x47):  # mov, bx or blx, with a register
        return (2,)
    return ()


def _code_before(pointer: int, size: int, memory: Memory) -> int:
    """Return the `size` bytes before a code pointer as a number, or 0 if there is no memory there."""
    address = (pointer & ~THUMB) - size
    if memory.platform.region(memory.platform.fold(address), size) is None:
        return 0
    return int.from_bytes(memory.read(address, size), "little")


def _link_is_set_before(jump: Instruction, memory: Memory) -> bool:
    if jump.pointer & THUMB:
        return jump.size == 2 and _code_before(jump.pointer, 2, memory) == _THUMB_LINK_FROM_PC
    return _code_before(jump.pointer, 4, memory) & 0x0FFF_FFFF in _LINK_FROM_PC


def _size_before(pointer: int, memory: Memory) -> int:
    """Return the size of the instruction that ends at `pointer`."""
    if not pointer & THUMB:
        return 4
    # A second half can look like a first. But any other halfword ends an instruction, so those after it pair up.
    count = 0
    while count < _LONGEST_ROW and _code_before(pointer - 2 * (count + 1), 2, memory) >= _FIRST_OF_TWO_HALVES:
        count += 1
    return 4 if count % 2 else 2


def _earlier(pointer: int, memory: Memory, decode: Callable[[int], Instruction]) -> Iterator[Instruction]:
    """Yield the few instructions that run straight into `pointer`, the nearest first."""
    for _ in range(_LOOK_BACK):
        size = _size_before(pointer, memory)
        if not _code_before(pointer, size, memory):
            return
        instruction = decode(pointer - size)
        if instruction.size != size:  # The GBA has no such pair of halfwords.
            size = 2
            instruction = decode(pointer - size)
        if instruction.jump or instruction.following != pointer:
            return
        yield instruction
        pointer -= size


def _returns(jump: Instruction, earlier: Iterator[Instruction]) -> bool:
    """Say whether a jump's target is the link register as it was, or a value from the stack."""
    if jump.access:
        return _loads_from_stack(jump)
    is_bx = len(jump.reads) == 1 and jump.copies
    if not is_bx:
        return False
    (source,) = jump.reads
    for instruction in earlier:
        # Data before a routine often decodes as a conditional instruction, or as one that reads nothing.
        is_doubtful = source == "lr" and (instruction.may_skip or not instruction.reads)
        if source not in instruction.writes or is_doubtful:
            continue
        if not instruction.copies:
            return _loads_from_stack(instruction)
        (source,) = instruction.reads
    return source == "lr"


def _loads_from_stack(instruction: Instruction) -> bool:
    access = instruction.access
    if access is None or access.is_store:
        return False
    restores_frame = access.address_registers == {"r11"} and "sp" in access.data_registers
    return access.address_registers == {"sp"} or restores_frame
