"""The PS1's executables: a header that starts with `PS-X EXE`, and the bytes of one stretch of RAM."""

from __future__ import annotations

import struct
from itertools import pairwise
from pathlib import Path

from ..numbers import s16, u32
from ..platforms.ps1 import PS1, RAM
from ..support import files
from ..support.errors import InputError
from .image import Image
from .products import product_of
from .release import Loader

MAGIC = b"PS-X EXE"
_HEADER_SIZE = 0x800
"""The size of the header, and of the sectors that the rest is padded to."""
_FIELDS = struct.Struct("<16x4I")
_START_UP_WORDS = 128
_LUI_GP, _ADDIU_GP, _ORI_GP = 0x3C1C, 0x279C, 0x379C
"""The upper halves of the instructions with which start-up sets gp."""


def load_exe(data: bytes, what: object, machine: str | None) -> Image:
    """Load the bytes of an executable. `what` names it in a refusal."""
    if machine not in (None, PS1.name):
        raise files.WrongKind(f"{what} is a PS1 executable, and not for {machine}")
    if len(data) <= _HEADER_SIZE:
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes, and its header alone has {_HEADER_SIZE:,}")
    entry, global_pointer, address, size = _FIELDS.unpack_from(data)
    start = PS1.fold(address)
    if not size or start not in RAM or start + size > RAM.stop:
        raise InputError(
            f"{what} is damaged, or is for a development kit: {size:,} bytes at {address:#010x} are not RAM"
        )
    contents = data[_HEADER_SIZE : _HEADER_SIZE + size]
    if len(contents) + _HEADER_SIZE < size:  # Some tools leave out the padding, or count the header too.
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {_HEADER_SIZE + size:,}")
    image = Image(PS1.name, [(address, contents)], is_whole_file=True)
    if entry - address in range(len(contents)):
        global_pointer = _set_by_start_up(contents[entry - address :]) or global_pointer
    if global_pointer:
        image.registers = {"gp": global_pointer}
    return image


def _set_by_start_up(code: bytes) -> int | None:
    """Return the value that the first instructions give to gp, if they plainly do. The header mostly has 0 for it."""
    count = min(len(code) // 4, _START_UP_WORDS)
    words = struct.unpack_from(f"<{count}I", code)
    for first, second in pairwise(words):
        if first >> 16 == _LUI_GP and second >> 16 in (_ADDIU_GP, _ORI_GP):
            low = s16(second) if second >> 16 == _ADDIU_GP else second & 0xFFFF
            return u32((first << 16) + low)
    return None


def _load(path: Path, machine: str | None) -> Image:
    data = files.read(path)
    image = load_exe(data, path, machine)
    image.product = product_of(path.name, data)
    return image


LOADER = Loader(_load, MAGIC)
