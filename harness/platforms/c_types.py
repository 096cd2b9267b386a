"""How each machine's usual compiler lays out C's types."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..support.errors import InputError


@dataclass(frozen=True)
class Target:
    macros: tuple[str, ...]
    pointer: int = 4
    long: int = 4
    long_double: int = 8
    most_aligned: int = 8
    """No number is aligned to more, and `aligned` alone means this."""
    signed_char: bool = False
    short_enums: bool = False
    least_struct: int = 1
    """The alignment of the least aligned struct, unless it is packed."""
    bit_units: bool = True
    """Whether a bit field keeps within a unit of its type, and aligns its struct as that type does."""
    unnamed_bits_align: bool = True
    ee_floats: bool = False


_ARM = Target(("__arm__", "__ARMEL__"))
_APCS = replace(_ARM, most_aligned=4, least_struct=4, unnamed_bits_align=False)
_PS2 = Target(
    ("__mips__", "__MIPSEL__", "__R5900__", "_MIPS_ARCH_R5900"),
    most_aligned=16,
    signed_char=True,
    unnamed_bits_align=False,
    ee_floats=True,
)
TARGETS = {
    "gba": replace(_ARM, short_enums=True),
    "gba-apcs": _APCS,
    "gba-agbcc": replace(_APCS, bit_units=False),
    "ps2": replace(_PS2, long=8),
    "ps2-long32": _PS2,
    "arm": _ARM,
    "aarch64": Target(("__aarch64__", "__LP64__"), pointer=8, long=8, long_double=16, most_aligned=16),
}


def target(name: str) -> Target:
    if name not in TARGETS:
        raise InputError(f"a Header cannot be laid out for {name!r}: choose from {', '.join(TARGETS)}")
    return TARGETS[name]
