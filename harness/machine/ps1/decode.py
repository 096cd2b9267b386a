"""The instructions of the PS1's R3000 and of its GTE."""

from ...numbers.gte.commands import COMMANDS
from ..mips.decode import FUNCTION, MIPS_I_NAMES, MIPS_III, OPCODE, RS, InstructionSet, table

_PRIMARY, _SPECIAL = list(MIPS_III[""][1]), list(MIPS_III["SPECIAL"][1])
_PRIMARY[0x1C], _PRIMARY[0x1F], _PRIMARY[0x33] = "SPECIAL2", "SPECIAL3", "pref"
_PRIMARY[0x11] = "cop1"
_SPECIAL[0x0A], _SPECIAL[0x0B] = "movz", "movn"

GTE_COMMANDS = frozenset(function.__name__ for function in COMMANDS.values())
_IS_COMMAND = 1 << 25
_GROUPS = {
    **MIPS_III,
    "": (OPCODE, _PRIMARY),
    "SPECIAL": (FUNCTION, _SPECIAL),
    "SPECIAL2": (FUNCTION, [*table("madd maddu mul - msub msubu"), *[""] * 26, "clz", "clo"]),
    "SPECIAL3": (FUNCTION, table("ext - - - ins")),
    "COP0": (_IS_COMMAND, ["MOVE0", "C0"]),
    "MOVE0": (RS, table("mfc0 - - - mtc0 - - - bc0")),
    "C0": (FUNCTION, [*[""] * 16, "rfe"]),
    "COP2": (_IS_COMMAND, ["MOVE2", "GTE"]),
    "MOVE2": (RS, table("mfc2 - cfc2 - mtc2 - ctc2 - bc2")),
    "GTE": (FUNCTION, [COMMANDS[number].__name__ if number in COMMANDS else "" for number in range(64)]),
}
_COPROCESSORS = frozenset(table("mfc0 mtc0 bc0 rfe mfc2 cfc2 mtc2 ctc2 bc2 lwc2 swc2"))

R3000 = InstructionSet("R3000", _GROUPS, only=MIPS_I_NAMES | _COPROCESSORS | GTE_COMMANDS)
LATER_CPUS = InstructionSet("MIPS", _GROUPS)
"""It has the instructions of later CPUs too, so that a message can name one."""

DELAYED_LOADS = frozenset(table("lb lbu lh lhu lw lwl lwr mfc2 cfc2"))
"""The instructions whose result, in rt, the next instruction does not yet see."""
