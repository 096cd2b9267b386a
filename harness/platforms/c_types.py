"""How a C compiler lays out types. Each platform lists the dialects of its compilers in `Platform.c_dialects`."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class CDialect:
    """The sizes and alignments of one compiler for one machine. All of them are in bytes.

    The size of a pointer and the byte order are not here, because they are the platform's.
    """

    name: str
    """What `Header` and `twinrun layouts` call it."""
    macros: tuple[str, ...]
    """The macros by which a header can tell the machine. Each is defined as 1."""
    long_size: int = 4
    long_double_size: int = 8
    largest_alignment: int = 8
    """No number is aligned to more than this, and the attribute `aligned` with no argument means this."""
    char_is_signed: bool = False
    short_enums: bool = False
    """Whether an enum is as short as its values allow. Otherwise it is at least an int."""
    least_struct_alignment: int = 1
    """Every struct is aligned to at least this, unless it is packed."""
    bit_fields_keep_to_units: bool = True
    """Whether a bit field keeps within a unit of its type, and aligns its struct as that type does."""
    unnamed_bit_fields_align: bool = True
    """Whether a bit field with no name aligns its struct too."""
    before_c99: bool = False
    """Whether the compiler is GCC 2, which has no `_Bool`. Its <stdbool.h> makes `bool` an enum of four bytes."""
    float_type: str = "f32"
    """The name, in `harness`, of the field type that a `float` has."""
    double_type: str = "f64"
    """The name, in `harness`, of the field type that a `double` has."""


_ARM = CDialect("arm", ("__arm__", "__ARMEL__"))
ARM_DIALECTS = (_ARM,)

_APCS = replace(_ARM, name="gba-apcs", largest_alignment=4, least_struct_alignment=4, unnamed_bit_fields_align=False)
GBA_DIALECTS = (
    replace(_ARM, name="gba", short_enums=True),
    _APCS,
    replace(_APCS, name="gba-agbcc", bit_fields_keep_to_units=False, before_c99=True, double_type="f64_high_first"),
)

_PS2_C99 = CDialect(
    "ps2-c99",
    ("__mips__", "__MIPSEL__", "__R5900__", "_MIPS_ARCH_R5900"),
    long_size=8,
    largest_alignment=16,
    char_is_signed=True,
    unnamed_bit_fields_align=False,
    float_type="ee32",
)
PS2_DIALECTS = (
    replace(_PS2_C99, name="ps2", before_c99=True),
    _PS2_C99,
    replace(_PS2_C99, name="ps2-long32", long_size=4),
)

AARCH64_DIALECTS = (
    CDialect("aarch64", ("__aarch64__", "__LP64__"), long_size=8, long_double_size=16, largest_alignment=16),
)
