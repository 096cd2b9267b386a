"""The PlayStation 2's main processor, the Emotion Engine."""

from dataclasses import replace

from ..numbers.softfloat import MODELS
from .base import Platform, Region
from .built_in import BuiltIn, BuiltInName
from .c_types import CDialect
from .convention import METROWERKS
from .mips_code import MipsCode
from .mips_linking import MipsLinking

EE_RAM = range(32 << 20)
SCRATCHPAD = range(0x7000_0000, 0x7000_4000)
_VECTORS = range(0x6E00_0000, 0x6E00_0200)
"""Where the vector registers of VU0 are kept for a world that declares them. The console has nothing there."""
_VECTOR_NAMES = tuple(BuiltInName(f"vu0.vf{n}", _VECTORS.start + 16 * n, 16, register=f"vf{n}") for n in range(1, 32))

_C99 = CDialect(
    "ps2-c99",
    ("__mips__", "__MIPSEL__", "__R5900__", "_MIPS_ARCH_R5900"),
    long_size=8,
    largest_alignment=16,
    char_is_signed=True,
    unnamed_bit_fields_align=False,
    float_type="ee32",
)
_DIALECTS = (
    replace(_C99, name="ps2", before_c99=True),
    _C99,
    replace(_C99, name="ps2-long32", long_size=4),
)


def _fold_ps2(address: int) -> int:
    uncached_or_kernel = address >> 28 in (0x2, 0x3, 0x8, 0xA)
    if uncached_or_kernel and address & 0x0FFFFFFF < EE_RAM.stop:
        return address & 0x0FFFFFFF
    return address


PS2 = Platform(
    name="ps2",
    implementation=".ps2.machine:Ps2",
    elf_machine="EM_MIPS",
    regions=(
        Region("RAM", 0x00080000, 0x01F80000),  # the kernel has the first 512 KiB, so null pointers fault
        Region("scratchpad", SCRATCHPAD.start, len(SCRATCHPAD), runs=False),
        Region("VU0 code", 0x11000000, 0x1000, runs=False),
        Region("VU0 data", 0x11004000, 0x1000, runs=False),
        Region("VU0 registers", _VECTORS.start, len(_VECTORS), "", runs=False, is_latch=True),
    ),
    fold=_fold_ps2,
    float_models=tuple(MODELS),
    convention=METROWERKS,
    stack=range(0x01F00000, 0x01FFF000),
    arena=range(0x01000000, 0x01F00000),
    global_pointer=("gp", "_gp"),
    c_dialects=_DIALECTS,
    semantics=".ps2.semantics:Ps2Semantics",
    static_code=MipsCode,
    linking=MipsLinking(),
    built_in=BuiltIn(_VECTOR_NAMES, lasting=_VECTORS),
    whole_rams=(EE_RAM, SCRATCHPAD),
    hardware=(range(0x1000_0000, 0x1001_0000), range(0x1200_0000, 0x1200_2000)),  # the EE's own, and the GS's
)
