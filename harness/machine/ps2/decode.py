"""Decodes the words of the R5900, the Emotion Engine's CPU core.

Each table lists a group's members in the order of their numbers. A name in capitals is a further group, and a dash is
no instruction.
"""

from typing import NamedTuple

from ...numbers import s16


def _table(names: str) -> list[str]:
    return ["" if name == "-" else name for name in names.split()]


_PRIMARY = _table("""
    SPECIAL REGIMM  j       jal     beq     bne     blez    bgtz
    addi    addiu   slti    sltiu   andi    ori     xori    lui
    COP0    COP1    COP2    -       beql    bnel    blezl   bgtzl
    daddi   daddiu  ldl     ldr     MMI     -       lq      sq
    lb      lh      lwl     lw      lbu     lhu     lwr     lwu
    sb      sh      swl     sw      sdl     sdr     swr     cache
    -       lwc1    -       pref    -       -       lqc2    ld
    -       swc1    -       -       -       -       sqc2    sd
""")
_SPECIAL = _table("""
    sll     -       srl     sra     sllv    -       srlv    srav
    jr      jalr    movz    movn    syscall break   -       sync
    mfhi    mthi    mflo    mtlo    dsllv   -       dsrlv   dsrav
    mult    multu   div     divu    -       -       -       -
    add     addu    sub     subu    and     or      xor     nor
    mfsa    mtsa    slt     sltu    dadd    daddu   dsub    dsubu
    tge     tgeu    tlt     tltu    teq     -       tne     -
    dsll    -       dsrl    dsra    dsll32  -       dsrl32  dsra32
""")
_REGIMM = _table("""
    bltz    bgez    bltzl   bgezl   -       -       -       -
    tgei    tgeiu   tlti    tltiu   teqi    -       tnei    -
    bltzal  bgezal  bltzall bgezall -       -       -       -
    mtsab   mtsah   -       -       -       -       -       -
""")
_MMI = _table("""
    madd    maddu   -       -       plzcw   -       -       -
    MMI0    MMI2    -       -       -       -       -       -
    mfhi1   mthi1   mflo1   mtlo1   -       -       -       -
    mult1   multu1  div1    divu1   -       -       -       -
    madd1   maddu1  -       -       -       -       -       -
    MMI1    MMI3    -       -       -       -       -       -
    PMFHL   PMTHL   -       -       psllh   -       psrlh   psrah
    -       -       -       -       psllw   -       psrlw   psraw
""")
_MMI0 = _table("""
    paddw   psubw   pcgtw   pmaxw   paddh   psubh   pcgth   pmaxh
    paddb   psubb   pcgtb   -       -       -       -       -
    paddsw  psubsw  pextlw  ppacw   paddsh  psubsh  pextlh  ppach
    paddsb  psubsb  pextlb  ppacb   -       -       pext5   ppac5
""")
_MMI1 = _table("""
    -       pabsw   pceqw   pminw   padsbh  pabsh   pceqh   pminh
    -       -       pceqb   -       -       -       -       -
    padduw  psubuw  pextuw  -       padduh  psubuh  pextuh  -
    paddub  psubub  pextub  qfsrv   -       -       -       -
""")
_MMI2 = _table("""
    pmaddw  -       psllvw  psrlvw  pmsubw  -       -       -
    pmfhi   pmflo   pinth   -       pmultw  pdivw   pcpyld  -
    pmaddh  phmadh  pand    pxor    pmsubh  phmsbh  -       -
    -       -       pexeh   prevh   pmulth  pdivbw  pexew   prot3w
""")
_MMI3 = _table("""
    pmadduw -       -       psravw  -       -       -       -
    pmthi   pmtlo   pinteh  -       pmultuw pdivuw  pcpyud  -
    -       -       por     pnor    -       -       -       -
    -       -       pexch   pcpyh   -       -       pexcw   -
""")
_FPU = _table("""
    add.s   sub.s   mul.s   div.s   sqrt.s  abs.s   mov.s   neg.s
    -       -       -       -       -       -       -       -
    -       -       -       -       -       -       rsqrt.s -
    adda.s  suba.s  mula.s  -       madd.s  msub.s  madda.s msuba.s
    -       -       -       -       cvt.w.s -       -       -
    max.s   min.s   -       -       -       -       -       -
    c.f.s   -       c.eq.s  -       c.lt.s  -       c.le.s  -
""")
_VU = _table("""
    vaddx   vaddy   vaddz   vaddw   vsubx   vsuby   vsubz   vsubw
    vmaddx  vmaddy  vmaddz  vmaddw  vmsubx  vmsuby  vmsubz  vmsubw
    vmaxx   vmaxy   vmaxz   vmaxw   vminix  vminiy  vminiz  vminiw
    vmulx   vmuly   vmulz   vmulw   vmulq   vmaxi   vmuli   vminii
    vaddq   vmaddq  vaddi   vmaddi  vsubq   vmsubq  vsubi   vmsubi
    vadd    vmadd   vmul    vmax    vsub    vmsub   vopmsub vmini
    viadd   visub   viaddi  -       viand   vior    -       -
    vcallms vcallmsr -      -       VU2     VU2     VU2     VU2
""")
_VU2 = _table("""
    vaddax  vadday  vaddaz  vaddaw  vsubax  vsubay  vsubaz  vsubaw
    vmaddax vmadday vmaddaz vmaddaw vmsubax vmsubay vmsubaz vmsubaw
    vitof0  vitof4  vitof12 vitof15 vftoi0  vftoi4  vftoi12 vftoi15
    vmulax  vmulay  vmulaz  vmulaw  vmulaq  vabs    vmulai  vclipw
    vaddaq  vmaddaq vaddai  vmaddai vsubaq  vmsubaq vsubai  vmsubai
    vadda   vmadda  vmula   -       vsuba   vmsuba  vopmula vnop
    vmove   vmr32   -       -       vlqi    vsqi    vlqd    vsqd
    vdiv    vsqrt   vrsqrt  vwaitq  vmtir   vmfir   vilwr   viswr
    vrnext  vrget   vrinit  vrxor
""")

_RS, _RT, _SA, _FUNCTION = 31 << 21, 31 << 16, 31 << 6, 63
_GROUPS = {  # the bits that choose within a group, and its members
    "": (63 << 26, _PRIMARY),
    "SPECIAL": (_FUNCTION, _SPECIAL),
    "REGIMM": (_RT, _REGIMM),
    "MMI": (_FUNCTION, _MMI),
    "MMI0": (_SA, _MMI0),
    "MMI1": (_SA, _MMI1),
    "MMI2": (_SA, _MMI2),
    "MMI3": (_SA, _MMI3),
    "PMFHL": (_SA, _table("pmfhl.lw pmfhl.uw pmfhl.slw pmfhl.lh pmfhl.sh")),
    "PMTHL": (_SA, _table("pmthl.lw")),
    "COP0": (_RS, _table("mfc0 - - - mtc0 - - - bc0 - - - - - - - C0")),
    "C0": (_FUNCTION, [""] * 56 + ["ei", "di"]),
    "COP1": (_RS, _table("mfc1 - cfc1 - mtc1 - ctc1 - BC1 - - - - - - - S - - - W")),
    "BC1": (_RT, _table("bc1f bc1t bc1fl bc1tl")),
    "S": (_FUNCTION, _FPU),
    "W": (_FUNCTION, [""] * 32 + ["cvt.s.w"]),
    "COP2": (1 << 25, ["MOVE2", "VU"]),
    "MOVE2": (_RS, _table("- qmfc2 cfc2 - - qmtc2 ctc2 - bc2")),
    "VU": (_FUNCTION, _VU),
    "VU2": (_SA | 3, _VU2),
}


def _bits(mask: int) -> list[int]:
    """Return the positions of the bits that are set, the lowest first."""
    return [bit for bit in range(32) if mask >> bit & 1]


def _opcodes(group: str, word: int) -> dict[str, int]:
    """Return the word of each instruction in a group, given the word that chooses that group."""
    mask, members = _GROUPS[group]
    found: dict[str, int] = {}
    for index, name in enumerate(members):
        member = word & ~mask | sum((index >> n & 1) << bit for n, bit in enumerate(_bits(mask)))
        if name.isupper():
            found |= _opcodes(name, member)
        elif name:
            found[name] = member
    return found


OPCODES = _opcodes("", 0)
"""Each instruction's word, with all its operands 0."""
_CHOOSERS = {group: _bits(mask) for group, (mask, _) in _GROUPS.items()}


class EeInstruction(NamedTuple):
    """An instruction's name, and its word cut into the usual fields of MIPS, whether or not it uses them."""

    name: str
    """Empty if the R5900 has no such instruction."""
    word: int
    rs: int
    rt: int
    rd: int
    sa: int
    immediate: int
    """The low 16 bits, signed."""

    @property
    def ft(self) -> int:
        """The name that the FPU and VU0 have for rt."""
        return self.rt

    @property
    def fs(self) -> int:
        """The name that the FPU and VU0 have for rd."""
        return self.rd

    @property
    def fd(self) -> int:
        """The name that the FPU and VU0 have for sa."""
        return self.sa

    @property
    def lanes(self) -> list[int]:
        """The lanes that a VU0 instruction writes, x being 0."""
        return [lane for lane in range(4) if self.rs & 8 >> lane]


def _member(group: str, word: int) -> str:
    members = _GROUPS[group][1]
    index = sum((word >> bit & 1) << n for n, bit in enumerate(_CHOOSERS[group]))
    return members[index] if index < len(members) else ""


def decode(word: int) -> EeInstruction:
    """Decode any word. One that is no instruction gets an empty name."""
    name = _member("", word)
    while name.isupper():
        name = _member(name, word)
    return EeInstruction(name, word, word >> 21 & 31, word >> 16 & 31, word >> 11 & 31, word >> 6 & 31, s16(word))
