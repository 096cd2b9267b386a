"""Where the calls of the PS1's BIOS are, and the little code that leads to them.

A program calls the BIOS by jumping to 0xA0, 0xB0 or 0xC0 with a number in t1. Twinrun needs no BIOS file. It has code
of its own at those three *vectors*, which jumps to an *entry* for that number. The entry is one `syscall`, in place of
which the machine does the call's work, and a return. The numbers are those that the psx-spx project lists.
"""

from __future__ import annotations

import struct

from .built_in import BuiltInName

ROM = range(0xBFC0_0000, 0xBFC8_0000)
VECTORS = range(0xA0, 0xD4)
"""The offsets of the three vectors, in RAM and in ROM alike, with the delay slot of the last."""
_TABLES = {"a": ROM.start + 0x1_0000, "b": ROM.start + 0x2_0000, "c": ROM.start + 0x3_0000}
_CALLS_IN_A_TABLE = 0x100
_ENTRY = struct.pack("<4I", 0x0000_000C, 0x03E0_0008, 0, 0)  # syscall; jr ra; nop; nop

_NAMES = {
    ("a", 0x0A): """
        todigit atof strtoul strtol abs labs atoi atol atob setjmp longjmp strcat strncat strcmp strncmp strcpy strncpy
        strlen index rindex strchr strrchr strpbrk strspn strcspn strtok strstr toupper tolower bcopy bzero bcmp memcpy
        memset memmove memcmp memchr rand srand qsort strtod malloc free lsearch bsearch calloc realloc InitHeap
    """,
    ("a", 0x3F): "printf",
    ("a", 0x44): "FlushCache",
    ("b", 0x07): """
        DeliverEvent OpenEvent CloseEvent WaitEvent TestEvent EnableEvent DisableEvent OpenTh CloseTh ChangeTh
    """,
    ("b", 0x32): "open lseek read write close ioctl exit isatty getc putc getchar putchar gets puts",
}
"""The calls that are known by name, in rows that start at a table and a number."""


def _entry(table: str, number: int) -> int:
    return _TABLES[table] + len(_ENTRY) * number


def _calls() -> dict[int, str]:
    calls = {_entry(table, n): f"{table}0_{n:02x}" for table in _TABLES for n in range(_CALLS_IN_A_TABLE)}
    for (table, first), names in _NAMES.items():
        calls |= {_entry(table, number): name for number, name in enumerate(names.split(), first)}
    return calls


def _vectors() -> bytes:
    shift = 0x0009_4100  # sll t0, t1, 4
    words = []
    for table in _TABLES.values():
        words += [shift, 0x3C0A_0000 | table >> 16, 0x010A_4021, 0x0100_0008]  # lui t2; addu t0, t0, t2; jr t0
    return struct.pack("<13I", *words, shift)  # Each vector's first instruction is also the last one's delay slot.


CALLS = _calls()
"""The name of each call by its entry: that of its C function, or else its vector and number, as in `b0_5b`."""
NAMES = (
    BuiltInName("bios", ROM.start + VECTORS.start, len(VECTORS), "code"),
    *(BuiltInName(f"bios_{name}", entry, len(_ENTRY), "code") for entry, name in CALLS.items()),
)
SEGMENTS = (
    (ROM.start + VECTORS.start, _vectors()),
    *((table, _ENTRY * _CALLS_IN_A_TABLE) for table in _TABLES.values()),
)
