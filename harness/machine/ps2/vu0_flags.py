"""VU0's three flag registers.

- The MAC flags describe the last arithmetic result. They have four bits for each of zero, sign, underflow and
  overflow: one for each lane, with x the highest. A lane that the instruction did not write has none set.
- The status flags say whether any lane had each of those four, and what the last division raised. Each of the six
  has a sticky twin, which stays set until the program clears it.
- The clip flags hold the verdicts of the last four `vclipw`, six bits each.

The layouts and rules agree with PCSX2's, and ps2autotests shows which bits a program can write. On a console a flag
takes a few cycles to arrive, and programs wait for it with `vnop`. Here it arrives at once, as it does in PCSX2.
"""

from collections.abc import Mapping, Sequence

from ...numbers import softfloat
from ...numbers.softfloat import EXPONENT, SIGN, rank
from . import fpu
from .state import VU_CLIP, VU_MAC, VU_STATUS, EeCpu

# The bits of the status flags. The first four are also the order of the groups in the MAC flags.
ZERO, NEGATIVE, UNDERFLOW, OVERFLOW, INVALID, DIVIDE = (1 << bit for bit in range(6))
STICKY_SHIFT = 6
OF_ARITHMETIC = ZERO | NEGATIVE | UNDERFLOW | OVERFLOW
OF_DIVISION = INVALID | DIVIDE
STICKY = (OF_ARITHMETIC | OF_DIVISION) << STICKY_SHIFT

STATUS_BITS = 0xFFF
MAC_BITS = 0xFFFF
CLIP_BITS = 0xFF_FFFF


def lane_bit(lane: int) -> int:
    """Returns a lane's bit in a group of four, where x is lane 0."""
    return 8 >> lane


def _update_status(cpu: EeCpu, cleared: int, raised: int) -> None:
    status = cpu.words[VU_STATUS // 4] & STATUS_BITS & ~cleared
    cpu.words[VU_STATUS // 4] = status | raised | raised << STICKY_SHIFT


def note_arithmetic(cpu: EeCpu, results: Mapping[int, int]) -> None:
    """Sets the flags from what a `softfloat` operation returned for each lane that was written."""
    mac = raised = 0
    for lane, result in results.items():
        conditions = (not result & EXPONENT, result & SIGN, result & softfloat.UNDERFLOW, result & softfloat.OVERFLOW)
        for group, holds in enumerate(conditions):
            if holds:
                mac |= lane_bit(lane) << 4 * group
                raised |= 1 << group
        if result & softfloat.PRODUCT_UNDERFLOW:
            cpu.words[VU_STATUS // 4] |= UNDERFLOW << STICKY_SHIFT
    cpu.words[VU_MAC // 4] = mac
    _update_status(cpu, OF_ARITHMETIC, raised)


def note_division(cpu: EeCpu, fpu_flags: int) -> None:
    """Sets the status flags from what `fpu.quotient` raised."""
    raised = 0
    if fpu_flags & fpu.INVALID:
        raised |= INVALID
    if fpu_flags & fpu.DIVIDE:
        raised |= DIVIDE
    _update_status(cpu, OF_DIVISION, raised)


def note_clipping(cpu: EeCpu, point: Sequence[int], limit: int) -> None:
    """Shifts in two bits for each of x, y and z: whether it is above the limit's magnitude, and below minus that."""
    bound = abs(rank(limit))
    verdict = 0
    for lane, value in enumerate(point):
        if rank(value) > bound:
            verdict |= 1 << 2 * lane
        if rank(value) < -bound:
            verdict |= 2 << 2 * lane
    cpu.words[VU_CLIP // 4] = (cpu.words[VU_CLIP // 4] << 6 | verdict) & CLIP_BITS
