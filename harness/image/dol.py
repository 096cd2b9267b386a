"""DOL files, which are the main programs of GameCube and Wii games."""

from __future__ import annotations

import struct

from ..platforms.gamecube import GAMECUBE, MEM1, MEM2
from ..platforms.powerpc_code import PowerPcCode
from ..support import files
from ..support.errors import InputError
from . import segments
from .image import Image
from .sections import Content, Section

HEADER_SIZE = 0x100
_TEXTS, _PARTS = 7, 18
"""The header lists this many parts. The first are for code, and the rest for data."""
_HEADER = struct.Struct(f">{_PARTS}I{_PARTS}I{_PARTS}I3I")
_SMALL_DATA_REACH = 0x8000


def _parts(header: bytes) -> list[tuple[int, int, range]]:
    """Return the number, the offset in the file and the addresses of each part that is in use."""
    numbers = _HEADER.unpack_from(header)
    offsets, addresses, sizes = (numbers[start : start + _PARTS] for start in range(0, 3 * _PARTS, _PARTS))
    return [(n, offsets[n], range(addresses[n], addresses[n] + sizes[n])) for n in range(_PARTS) if sizes[n]]


def is_dol(header: bytes) -> bool:
    """Say whether these are the first bytes of a DOL. It has no magic, but its header must make sense."""
    if len(header) < HEADER_SIZE:
        return False
    parts = _parts(header)
    in_ram = all(any(ram.start <= span.start and span.stop <= ram.stop for ram in (MEM1, MEM2)) for _, _, span in parts)
    return bool(parts) and parts[0][0] < _TEXTS and in_ram and all(offset >= HEADER_SIZE for _, offset, _ in parts)


def dol_size(header: bytes) -> int:
    """Return the size of the DOL that starts with these bytes."""
    return max(offset + len(span) for _, offset, span in _parts(header))


def load_dol(data: bytes, what: object) -> Image:
    """Load a DOL. `what` names it in messages."""
    if not is_dol(data):
        raise files.WrongKind(f"{what} is not a DOL")
    if dol_size(data) > len(data):
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {dol_size(data):,}")
    parts = _parts(data)
    image = Image(GAMECUBE.name, [(span.start, data[offset : offset + len(span)]) for _, offset, span in parts])
    code = [segment for segment, (number, _, _) in zip(image.segments, parts, strict=True) if number < _TEXTS]
    image.registers = PowerPcCode(code, GAMECUBE.byte_order, GAMECUBE.pointer_size).start_up_registers()
    for number, _, span in parts:
        name = f"text{number}" if number < _TEXTS else f"data{number - _TEXTS}"
        image.sections.append(Section(name, span, "code" if number < _TEXTS else _content(span, image.registers)))
    # The header gives one range for all that starts as zeros, and the small data lies amid it.
    start, size, _ = _HEADER.unpack_from(data)[-3:]
    if GAMECUBE.region(start, size):
        blank = segments.outside([range(start, start + size)], [span for _, _, span in parts])
        image.sections += [Section(f"bss{number}", span, "blank") for number, span in enumerate(blank)]
    return image


def _content(span: range, registers: dict[str, int]) -> Content:
    """A DOL names no section. But a linker points r2 just so far into the small constants."""
    return "constant" if span.start + _SMALL_DATA_REACH == registers.get("r2") else "mixed"
