"""A 32-bit x86 process, as on Windows."""

from dataclasses import replace
from typing import Any

from .base import Region
from .c_types import CDialect
from .convention import AggregateRules, Convention, RegisterFloats
from .process import process
from .relocations import Relocations
from .x86_code import X86Code
from .x86_linking import X86Linking

CONTROL_WORDS = {"x87-53": 0x27F, "x87-24": 0x07F, "x87-64": 0x37F}
"""The x87's control word in each float model: as Windows starts a program, as Direct3D leaves it, and as on Linux."""


def _widened(single: Any) -> Any:
    from ..symbolic import ieee  # slow to import, and every command loads the platforms

    return ieee.convert(ieee.SINGLE, ieee.DOUBLE, single)


def _narrowed(double: Any) -> Any:
    from ..symbolic import ieee

    return ieee.convert(ieee.DOUBLE, ieee.SINGLE, double)


CDECL = Convention(
    integers=(),
    results=("eax", "edx"),
    preserved=("ebx", "ebp", "esi", "edi", "fpcw", "mxcsr", "fs0"),
    link=0,
    home=4,
    float_result="st0",
    register_floats=RegisterFloats(_widened, _narrowed),
    only_words_in_registers=True,
    other_arguments=("ecx", "edx", "eax"),
    other_floats=("st0", "st1"),
    aggregates=AggregateRules(result_registers=("eax", "edx"), result_sizes=(1, 2, 4, 8)),
)
"""The usual convention of Windows. Every argument is on the stack, and the caller pops them."""

STDCALL = replace(CDECL, callee_pops=True)
"""The convention of Windows' own routines, and of COM. The routine pops its arguments."""

THISCALL = replace(STDCALL, integers=("ecx",), aggregates=AggregateRules(result_sizes=(), pointer_on_stack=True))
"""The convention of C++ methods: as STDCALL, but with `this` in ecx. Any struct is returned through a pointer."""

FASTCALL = replace(STDCALL, integers=("ecx", "edx"))
"""As STDCALL, but with the first two integers or pointers of up to 32 bits in ecx and edx."""

SYSTEM_V = replace(CDECL, aggregates=AggregateRules(result_sizes=(), callee_pops_pointer=True), table_register="ebx")
"""The convention of ELF files: as CDECL, but any struct is returned through a pointer, which the routine pops."""

REGPARM = replace(CDECL, integers=("eax", "edx", "ecx"), only_words_in_registers=False, floats_on_stack=True)
"""As CDECL, but with the first three words in registers. GCC chooses it by itself for static functions."""

COFF_MARK = "@coff"
"""The symbol that shows an object to have been made for Windows."""

_PROCESS = process("x86", ".x86.machine:X86", "EM_386", CDECL, library=0x1000_0000)
_MACROS = ("__i386__", "_M_IX86", "_X86_")

X86 = replace(
    _PROCESS,
    regions=(*_PROCESS.regions, Region("Linux program", 0x0800_0000, 0x0200_0000)),
    shortest_instruction=1,
    float_models=tuple(CONTROL_WORDS),
    c_dialects=(
        CDialect("msvc", (*_MACROS, "_WIN32"), char_is_signed=True, bit_fields_take_units=True),
        CDialect(
            "i386",
            _MACROS,
            long_double_size=12,
            largest_alignment=4,
            char_is_signed=True,
            unnamed_bit_fields_align=False,
        ),
    ),
    semantics=".x86.semantics:X86Semantics",
    static_code=X86Code,
    linking=X86Linking(),
    conventions={
        "CDECL": CDECL,
        "STDCALL": STDCALL,
        "THISCALL": THISCALL,
        "FASTCALL": FASTCALL,
        "SYSTEM_V": SYSTEM_V,
        "REGPARM": REGPARM,
    },
    elf_convention=SYSTEM_V,
    compiler_marks={COFF_MARK: CDECL},
    relocations=Relocations(
        relative=frozenset({8}),  # R_386_RELATIVE
        absolute=frozenset({1}),  # R_386_32
        slots=frozenset({6, 7}),  # GLOB_DAT and JMP_SLOT
        indirect=frozenset({42}),  # IRELATIVE
        ignored=frozenset({0, 5, 14, 35, 36, 37, 41}),  # NONE, COPY, and those for thread-local data
    ),
)
