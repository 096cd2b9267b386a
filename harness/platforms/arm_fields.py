"""The fields of ARM and Thumb instructions that hold addresses."""

from .arm_code import THUMB
from .fields import Base, Field, data_word

_LONG_THUMB = ((12, 11, 16), (1, 11, 0))
"""The bits that Thumb-1 has. Within their reach of 4 MiB, Thumb-2 encodes a branch in just the same way."""
_ARM_HALF = ((0, 12, 0), (12, 4, 16))
_THUMB_HALF = ((0, 8, 0), (8, 3, 12), (11, 1, 26), (12, 4, 16))


def _thumb_branch(size: int, parts: tuple[tuple[int, int, int], ...], opcode: tuple[int, int] = (0, 0)) -> Field:
    reach = max(lowest + width for lowest, width, _ in parts)
    return Field(size, parts, Base.PLACE, unit=2, bias=4, reach=reach, branch_mode=THUMB, opcode=opcode)


def _upper_half(parts: tuple[tuple[int, int, int], ...], unit: int) -> Field:
    return Field(4, tuple((lowest + 16, width, at) for lowest, width, at in parts), unit=unit, addend_parts=parts)


DISTANCE = data_word(4, Base.PLACE)
JUMP = Field(4, ((2, 24, 0),), Base.PLACE, unit=4, bias=8, reach=26, branch_mode=0)
CALL = Field(4, JUMP.parts, Base.PLACE, unit=4, bias=8, reach=26, branch_mode=0, opcode=(0xFF00_0000, 0xEB00_0000))
MOVW = Field(4, _ARM_HALF, unit=4)
MOVT = _upper_half(_ARM_HALF, 4)

THUMB_CALL = _thumb_branch(4, _LONG_THUMB, (0xF800_F800, 0xF000_F800))
THUMB_JUMP24 = _thumb_branch(4, _LONG_THUMB, (0xF800_F800, 0xF000_B800))
THUMB_JUMP19 = _thumb_branch(4, ((1, 11, 0), (12, 6, 16), (18, 1, 13), (19, 1, 11), (20, 1, 26)))
THUMB_JUMP11 = _thumb_branch(2, ((1, 11, 0),))
THUMB_JUMP8 = _thumb_branch(2, ((1, 8, 0),))
THUMB_MOVW = Field(4, _THUMB_HALF, unit=2)
THUMB_MOVT = _upper_half(_THUMB_HALF, 2)
