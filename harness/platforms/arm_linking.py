"""How ARM and Thumb code is linked. The numbers are those of Arm's "ELF for the Arm Architecture"."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from . import arm_fields as fields
from .arm_code import THUMB
from .arm_scan import ArmScanner, rotated_immediate
from .fields import POINTERS, Base, Field, data_word
from .linking import Code, Linking, Scan, Use
from .static_code import ByteOrder

_TO_ARM = bytes.fromhex("7847 c046")  # bx pc; nop
_ARM_TO_ARM = bytes.fromhex("04f01fe5")  # ldr pc, [pc, #-4]
_ARM_TO_ANY = bytes.fromhex("00c09fe5 1cff2fe1")  # ldr ip, [pc]; bx ip
_THUMB_TO_THUMB = bytes.fromhex("03b4 0148 0190 01bd")
"""push {r0, r1}; ldr r0, [pc, #4]; str r0, [sp, #4]; pop {r0, pc}. It spares ip, which `_call_via_ip` needs."""
_BX_PC = _TO_ARM[:2]
_ADD_TO_PC, _ADD_TO_IP, _JUMP_THROUGH_IP = 0xE28FC, 0xE28CC, 0xE5BCF
"""The upper 20 bits of the instructions in a PLT entry."""
_LONGEST_PLT_ENTRY = 16
_REGISTERS = {f"r{number}": number for number in range(13)} | {"sb": 9, "sl": 10, "fp": 11, "ip": 12, "lr": 14}


class ArmLinking(Linking):
    """Linking for ARMv4T and later. A call that changes the instruction set always goes through a veneer."""

    FIELDS: ClassVar[Mapping[int, Field]] = {
        1: fields.JUMP,  # R_ARM_PC24
        2: POINTERS[4],  # ABS32
        3: fields.DISTANCE,  # REL32
        5: data_word(2),  # ABS16
        8: data_word(1),  # ABS8
        10: fields.THUMB_CALL,  # THM_CALL
        15: fields.CALL,  # XPC25
        16: fields.THUMB_CALL,  # THM_XPC22
        24: POINTERS[4],  # GOTOFF32
        25: fields.DISTANCE,  # BASE_PREL
        26: data_word(4, through_slot=True),  # GOT_BREL
        27: fields.JUMP,  # PLT32
        28: fields.CALL,  # CALL
        29: fields.JUMP,  # JUMP24
        30: fields.THUMB_JUMP24,  # THM_JUMP24
        38: POINTERS[4],  # TARGET1
        43: fields.MOVW,  # MOVW_ABS_NC
        44: fields.MOVT,  # MOVT_ABS
        47: fields.THUMB_MOVW,  # THM_MOVW_ABS_NC
        48: fields.THUMB_MOVT,  # THM_MOVT_ABS
        51: fields.THUMB_JUMP19,  # THM_JUMP19
        96: data_word(4, Base.PLACE, through_slot=True),  # GOT_PREL
        102: fields.THUMB_JUMP11,  # THM_JUMP11
        103: fields.THUMB_JUMP8,  # THM_JUMP8
        108: POINTERS[4],  # TLS_LE32. With a thread pointer of 0, the distance from there is an address.
    }
    IGNORED = frozenset({0, 40, 100, 101})  # NONE, V4BX, and GNU's notes on virtual tables
    FROM_OFFSET_TABLE = frozenset({25})
    CODE_ORDER = "little"
    CODE_UNITS: ClassVar[Mapping[int, int]] = {0: 4, THUMB: 2}
    MARKS: ClassVar[Mapping[str, int | None]] = {"$a": 0, "$t": THUMB, "$d": None}
    ANCHOR_REACH = 0x1000
    HELPERS: ClassVar[Mapping[str, tuple[int, bytes]]] = {
        f"_call_via_{name}": (THUMB, (0x4700 | number << 3).to_bytes(2, "little"))  # bx
        for name, number in _REGISTERS.items()
    }

    def veneer(self, mode: int, target: int, order: ByteOrder) -> bytes:
        """Return a jump that works on ARMv4T, where only `bx` changes the instruction set."""
        code = {
            (0, 0): _ARM_TO_ARM,
            (0, THUMB): _ARM_TO_ANY,
            (THUMB, 0): _TO_ARM + _ARM_TO_ARM,
            (THUMB, THUMB): _THUMB_TO_THUMB,
        }[mode, target & THUMB]
        return code + target.to_bytes(4, order)

    def scan(self, code: Code) -> Scan:
        """Find the branches that leave a function, and the words that it loads from its pools."""
        return ArmScanner(code).scan()

    def stub(self, code: Code) -> Use | None:
        """Recognise the veneers and PLT entries of GNU ld."""
        start = len(_TO_ARM) if code.data.startswith(_BX_PC) else 0
        for jump in (_ARM_TO_ARM, _ARM_TO_ANY):
            if code.data.startswith(jump, start):
                return Use(0, fields.JUMP, code.number(start + len(jump), 4))
        words = [int.from_bytes(code.data[at : at + 4], "little") for at in range(start, start + _LONGEST_PLT_ENTRY, 4)]
        address = code.address + start + 8
        if start and words[0] >> 24 == 0xEA:  # b
            return Use(0, fields.JUMP, address + fields.JUMP.addend(words[0]))
        for index, word in enumerate(words):
            if index and word >> 12 == _JUMP_THROUGH_IP:
                return Use(0, POINTERS[4], address + (word & 0xFFF) & 0xFFFF_FFFF)
            if word >> 12 != (_ADD_TO_IP if index else _ADD_TO_PC):
                break
            address += rotated_immediate(word)
        return None
