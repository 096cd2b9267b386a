"""Tells whether a program is written for 32 float registers, with Status.FR set, or for 16 pairs of halves."""

from __future__ import annotations

import re
from functools import lru_cache

from ...platforms.mips_convention import O32Convention
from ..base import Setup
from .decode import decode
from .forms import FORMS, TRANSFER_SIZES, needs_all_registers, transferred

_OPERATION = re.compile(rb"\x46(?=..[\x00-\x07\x20-\x27\x30-\x47\x80-\x87\xc0-\xc7])", re.DOTALL)
"""The first byte of what may be an operation on singles or doubles. It only spares decoding every word."""
_LOOK_BACK = 4
"""How many instructions before an operation are searched for one that loads its operand."""
_LEAST_SHARE = 0.05
"""The share of the operations that must use an odd register. Data that looks like code comes to far less."""


def has_all_registers(setup: Setup) -> bool:
    """Say whether Status.FR is to be set: as the convention says, or else as the code shows."""
    convention = setup.convention
    if isinstance(convention, O32Convention) and convention.float_registers is not None:
        return convention.float_registers == 32
    counts = [_count_operations(start % 4, bytes(data)) for start, data in setup.segments]
    return sum(odd for odd, _ in counts) > _LEAST_SHARE * sum(total for _, total in counts)


@lru_cache(maxsize=16)
def _count_operations(misalignment: int, data: bytes) -> tuple[int, int]:
    """Count the float operations that use an odd register, and all. Only those next to other float code count."""
    odd = total = 0
    for match in _OPERATION.finditer(data):
        at = match.start()
        if (at + misalignment) % 4:
            continue
        op = decode(int.from_bytes(data[at : at + 4], "big"))
        if op.name in FORMS and not _registers_set_before(data, at).isdisjoint(FORMS[op.name].operands(op)):
            total += 1
            odd += needs_all_registers(op)
    return odd, total


def _registers_set_before(data: bytes, end: int) -> set[int]:
    found = set()
    for at in range(end - 4, max(end - 4 * _LOOK_BACK, 0) - 1, -4):
        op = decode(int.from_bytes(data[at : at + 4], "big"))
        if op.name in TRANSFER_SIZES:
            found.add(transferred(op))
        elif op.name in FORMS:
            found.add(op.fd)
    return found
