"""Decodes MIPS words by tables, of which each CPU has its own choice.

Each table lists a group's members in the order of their numbers. A name in capitals is a further group, and a dash is
no instruction.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...numbers import s16

Group = tuple[int, Sequence[str]]
"""The bits of a word that choose within a group, and the group's members."""
OPCODE, RS, RT, SA, FUNCTION = 63 << 26, 31 << 21, 31 << 16, 31 << 6, 63
"""The bits of each field that can choose within a group."""


def table(names: str) -> list[str]:
    """Read a table of a group's members."""
    return ["" if name == "-" else name for name in names.split()]


_PRIMARY = table("""
    SPECIAL REGIMM  j       jal     beq     bne     blez    bgtz
    addi    addiu   slti    sltiu   andi    ori     xori    lui
    COP0    COP1    COP2    -       beql    bnel    blezl   bgtzl
    daddi   daddiu  ldl     ldr     -       -       -       -
    lb      lh      lwl     lw      lbu     lhu     lwr     lwu
    sb      sh      swl     sw      sdl     sdr     swr     cache
    ll      lwc1    lwc2    -       lld     ldc1    ldc2    ld
    sc      swc1    swc2    -       scd     sdc1    sdc2    sd
""")
_SPECIAL = table("""
    sll     -       srl     sra     sllv    -       srlv    srav
    jr      jalr    -       -       syscall break   -       sync
    mfhi    mthi    mflo    mtlo    dsllv   -       dsrlv   dsrav
    mult    multu   div     divu    dmult   dmultu  ddiv    ddivu
    add     addu    sub     subu    and     or      xor     nor
    -       -       slt     sltu    dadd    daddu   dsub    dsubu
    tge     tgeu    tlt     tltu    teq     -       tne     -
    dsll    -       dsrl    dsra    dsll32  -       dsrl32  dsra32
""")
_REGIMM = table("""
    bltz    bgez    bltzl   bgezl   -       -       -       -
    tgei    tgeiu   tlti    tltiu   teqi    -       tnei    -
    bltzal  bgezal  bltzall bgezall -       -       -       -
""")

MIPS_III: Mapping[str, Group] = {"": (OPCODE, _PRIMARY), "SPECIAL": (FUNCTION, _SPECIAL), "REGIMM": (RT, _REGIMM)}
"""The groups of MIPS III, without those of its coprocessors: COP0, COP1 and COP2. The first group has no name."""
MIPS_I_NAMES = frozenset(
    table("""
    j jal jr jalr beq bne blez bgtz bltz bgez bltzal bgezal syscall break addi addiu slti sltiu andi ori xori lui
    lb lh lwl lw lbu lhu lwr sb sh swl sw swr sll srl sra sllv srlv srav mfhi mthi mflo mtlo mult multu div divu
    add addu sub subu and or xor nor slt sltu
""")
)
"""The instructions of MIPS I that use no coprocessor."""


def _bits(mask: int) -> list[int]:
    """Return the positions of the bits that are set, the lowest first."""
    return [bit for bit in range(32) if mask >> bit & 1]


class MipsInstruction(NamedTuple):
    """An instruction's name, and its word cut into the usual fields of MIPS, whether or not it uses them."""

    name: str
    """Empty if the CPU has no such instruction."""
    word: int
    rs: int
    rt: int
    rd: int
    sa: int
    immediate: int
    """The low 16 bits, signed."""

    @property
    def ft(self) -> int:
        """The name that a coprocessor has for rt."""
        return self.rt

    @property
    def fs(self) -> int:
        """The name that a coprocessor has for rd."""
        return self.rd

    @property
    def fd(self) -> int:
        """The name that a coprocessor has for sa."""
        return self.sa


class InstructionSet:
    """The instructions that one CPU has."""

    def __init__(self, cpu: str, groups: Mapping[str, Group], only: Collection[str] | None = None) -> None:
        """A group that `groups` does not define is empty. With `only`, no instruction exists that it does not name."""
        self.cpu = cpu
        """The CPU's name, for messages."""
        self._groups = groups
        self._only = only
        self._choosers = {group: _bits(mask) for group, (mask, _) in groups.items()}
        self.opcodes = self._opcodes("", 0)
        """Each instruction's word, with all its operands 0."""

    def _exists(self, name: str) -> bool:
        if name.isupper():
            return name in self._groups
        return bool(name) and (self._only is None or name in self._only)

    def _opcodes(self, group: str, word: int) -> dict[str, int]:
        """Return the word of each instruction in a group, given the word that chooses that group."""
        mask, members = self._groups[group]
        found: dict[str, int] = {}
        for index, name in enumerate(members):
            if not self._exists(name):
                continue
            member = word & ~mask | sum((index >> n & 1) << bit for n, bit in enumerate(self._choosers[group]))
            if name.isupper():
                found |= self._opcodes(name, member)
            else:
                found[name] = member
        return found

    def _member(self, group: str, word: int) -> str:
        members = self._groups[group][1]
        index = sum((word >> bit & 1) << n for n, bit in enumerate(self._choosers[group]))
        if index < len(members) and self._exists(members[index]):
            return members[index]
        return ""

    def decode(self, word: int) -> MipsInstruction:
        """Decode any word. One that is no instruction gets an empty name."""
        name = self._member("", word)
        while name.isupper():
            name = self._member(name, word)
        return MipsInstruction(name, word, word >> 21 & 31, word >> 16 & 31, word >> 11 & 31, word >> 6 & 31, s16(word))
