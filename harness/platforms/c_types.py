"""How a C compiler lays out types. Each platform lists the dialects of its compilers in `Platform.c_dialects`."""

from __future__ import annotations

from dataclasses import dataclass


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
    bit_fields_take_units: bool = False
    """Whether bit fields take whole units of their type, which only those with types of one size share, as in MSVC."""
    before_c99: bool = False
    """Whether the compiler is GCC 2, which has no `_Bool`. Its <stdbool.h> makes `bool` an enum of four bytes."""
    float_type: str = "f32"
    """The name, in `harness`, of the field type that a `float` has."""
    double_type: str = "f64"
    """The name, in `harness`, of the field type that a `double` has."""
