"""The GameCube and the Wii. They have the same CPU but for its speed, and the Wii has a second RAM."""

from dataclasses import replace

from ..numbers import gekko
from ..numbers.gekko_bits import USUAL_MODE
from .base import Platform, Region
from .built_in import BuiltIn, BuiltInName
from .c_types import CDialect
from .convention import AggregateRules, Convention, FloatFlag, RegisterFloats, numbered
from .powerpc_code import PowerPcCode
from .powerpc_linking import PowerPcLinking

MEM1 = range(0x8000_0000, 0x8180_0000)
MEM2 = range(0x9000_0000, 0x9400_0000)
DEVELOPMENT_RAM = range(MEM1.stop, 0x8300_0000)
"""Only development kits had this, so no game uses it, and nothing that Twinrun puts there lies over a game's data."""
MODULES = range(DEVELOPMENT_RAM.start, 0x8200_0000)
"""Where RELs are loaded. A branch from there reaches all of MEM1."""
_UNCACHED = 0x4000_0000

CONTROL = range(0xF000_0000, 0xF000_0024)
"""The lasting registers: the eight quantisation registers, and then the float unit's mode."""
FLOAT_MODE = CONTROL.stop - 4


def quantiser_address(number: int) -> int:
    """Return where a quantisation register is kept."""
    return CONTROL.start + 4 * number


FIXED_CONTROLS = {
    quantiser_address(0): 0,
    # The SDK's OSInitFastCast sets these four to u8, u16, s8 and s16, and CodeWarrior's code relies on that.
    **{quantiser_address(number): 0x0001_0001 * (number + 2) for number in range(2, 6)},
    FLOAT_MODE: USUAL_MODE,
}
"""The values of those lasting registers that a game sets once, as it starts."""

SMALL_DATA_BASES = {"r13": "_SDA_BASE_", "r2": "_SDA2_BASE_"}
"""The registers through which code reaches small variables and small constants, with the symbols for their values."""

EABI = Convention(
    integers=numbered("r", 3, 10),
    results=("r3", "r4"),
    preserved=(*numbered("r", 14, 31), *SMALL_DATA_BASES, *numbered("f", 14, 31), *numbered("cr", 2, 4)),
    link="lr",
    floats=numbered("f", 1, 8),
    float_result="f1",
    doubles_as_floats=True,
    register_floats=RegisterFloats(gekko.widen, gekko.narrow),
    helper_arguments=("r12",),  # CodeWarrior's `__ptmf_scall` takes a pointer to a member function there.
    align_pairs=True,
    home=8,
    # The setters are `crxor 6, 6, 6` and `creqv 6, 6, 6`.
    float_flag=FloatFlag("cr6", "cr1", 0b0010, (bytes.fromhex("4cc63182"), bytes.fromhex("4cc63242"))),
    aggregates=AggregateRules(largest_argument=0, result_registers=("r3", "r4")),
)
"""PowerPC's embedded convention, as CodeWarrior follows it."""

EABI_GCC = replace(EABI, aggregates=replace(EABI.aggregates, results_as_numbers=True))
"""The same for GCC and Clang, which return a struct of an odd size in the low end of its registers."""

_MACROS = ("__PPC__", "__powerpc__", "__PPCGEKKO__", "__POWERPC__", "GEKKO")
_DIALECTS = (
    CDialect("gamecube", (*_MACROS, "__MWERKS__"), char_is_signed=True, unnamed_bit_fields_align=False),
    CDialect(
        "gamecube-enum-min",
        (*_MACROS, "__MWERKS__"),
        char_is_signed=True,
        short_enums=True,
        unnamed_bit_fields_align=False,
    ),
    CDialect("gamecube-gcc", _MACROS, largest_alignment=16, unnamed_bit_fields_align=False),
)


def _fold_gamecube(address: int) -> int:
    cached = address - _UNCACHED
    if MEM1.start <= cached < DEVELOPMENT_RAM.stop or MEM2.start <= cached < MEM2.stop:
        return cached
    return address


GAMECUBE = Platform(
    name="gamecube",
    implementation=".gamecube.machine:GameCube",
    elf_machine="EM_PPC",
    regions=(
        Region("RAM", MEM1.start, len(MEM1)),
        Region("development RAM", DEVELOPMENT_RAM.start, len(DEVELOPMENT_RAM)),
        Region("MEM2", MEM2.start, len(MEM2)),
        Region("locked cache", 0xE000_0000, 0x4000, runs=False),
        Region("control registers", CONTROL.start, len(CONTROL), direct="", runs=False, is_latch=True),
    ),
    fold=_fold_gamecube,
    byte_order="big",
    convention=EABI,
    stack=range(0x82F0_0000, 0x82FF_F000),
    arena=range(MODULES.stop, 0x82F0_0000),
    compiler_marks=dict.fromkeys(("gcc2_compiled.", ".gnu.attributes", ".note.GNU-stack"), EABI_GCC),
    global_pointer=("r13", SMALL_DATA_BASES["r13"]),
    second_global_pointer=("r2", SMALL_DATA_BASES["r2"]),
    c_dialects=_DIALECTS,
    semantics=".gamecube.semantics:GekkoSemantics",
    static_code=PowerPcCode,
    linking=PowerPcLinking(),
    whole_rams=(MEM1, MEM2),
    hardware=(range(0xCC00_0000, 0xCC00_9000), range(0xCD00_0000, 0xCD00_8000), range(0xCD80_0000, 0xCD80_1000)),
    built_in=BuiltIn(
        names=(
            *(BuiltInName(f"gqr{number}", quantiser_address(number), 4) for number in range(8)),
            BuiltInName("fpscr_mode", FLOAT_MODE, 4),
        ),
        segments=tuple((address, value.to_bytes(4, "big")) for address, value in FIXED_CONTROLS.items()),
        lasting=CONTROL,
    ),
)
