"""The instructions of the VR4300, in tables as `mips.decode` reads them."""

from ..mips.decode import FUNCTION, MIPS_III, RS, RT, Group, InstructionSet, table

CONDITIONS = table("f un eq ueq olt ult ole ule sf ngle seq ngl lt nge le ngt")
"""The FPU's comparisons. The bits of each one's number say what it tests: see `fpu`."""

_OPERATIONS = table("""
    add     sub     mul     div     sqrt    abs     mov     neg
    round.l trunc.l ceil.l  floor.l round.w trunc.w ceil.w  floor.w
    -       -       -       -       -       -       -       -
    -       -       -       -       -       -       -       -
    cvt.s   cvt.d   -       -       cvt.w   cvt.l   -       -
    -       -       -       -       -       -       -       -
""") + [f"c.{condition}" for condition in CONDITIONS]


def _on_format(letter: str) -> Group:
    """Return the FPU's operations on one format. The FPU traps on those that make no sense, such as add.w."""
    return FUNCTION, [operation and f"{operation}.{letter}" for operation in _OPERATIONS]


VR4300 = InstructionSet(
    "VR4300",
    {
        **MIPS_III,
        "COP0": (RS, table("mfc0 dmfc0 - - mtc0 dmtc0 - - bc0 - - - - - - - C0")),
        "C0": (FUNCTION, [*table("- tlbr tlbwi - - - tlbwr - tlbp"), *[""] * 15, "eret"]),
        "COP1": (RS, table("mfc1 dmfc1 cfc1 - mtc1 dmtc1 ctc1 - BC1 - - - - - - - S D - - W L")),
        "BC1": (RT, table("bc1f bc1t bc1fl bc1tl")),
        **{letter.upper(): _on_format(letter) for letter in "sdwl"},
    },
)
OPCODES = VR4300.opcodes
decode = VR4300.decode
