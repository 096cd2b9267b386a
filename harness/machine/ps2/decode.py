"""The instructions of the R5900, the Emotion Engine's CPU core, in tables as `mips.decode` reads them."""

from ..mips.decode import FUNCTION, OPCODE, RS, RT, SA, InstructionSet, MipsInstruction, table

_PRIMARY = table("""
    SPECIAL REGIMM  j       jal     beq     bne     blez    bgtz
    addi    addiu   slti    sltiu   andi    ori     xori    lui
    COP0    COP1    COP2    -       beql    bnel    blezl   bgtzl
    daddi   daddiu  ldl     ldr     MMI     -       lq      sq
    lb      lh      lwl     lw      lbu     lhu     lwr     lwu
    sb      sh      swl     sw      sdl     sdr     swr     cache
    -       lwc1    -       pref    -       -       lqc2    ld
    -       swc1    -       -       -       -       sqc2    sd
""")
_SPECIAL = table("""
    sll     -       srl     sra     sllv    -       srlv    srav
    jr      jalr    movz    movn    syscall break   -       sync
    mfhi    mthi    mflo    mtlo    dsllv   -       dsrlv   dsrav
    mult    multu   div     divu    -       -       -       -
    add     addu    sub     subu    and     or      xor     nor
    mfsa    mtsa    slt     sltu    dadd    daddu   dsub    dsubu
    tge     tgeu    tlt     tltu    teq     -       tne     -
    dsll    -       dsrl    dsra    dsll32  -       dsrl32  dsra32
""")
_REGIMM = table("""
    bltz    bgez    bltzl   bgezl   -       -       -       -
    tgei    tgeiu   tlti    tltiu   teqi    -       tnei    -
    bltzal  bgezal  bltzall bgezall -       -       -       -
    mtsab   mtsah   -       -       -       -       -       -
""")
_MMI = table("""
    madd    maddu   -       -       plzcw   -       -       -
    MMI0    MMI2    -       -       -       -       -       -
    mfhi1   mthi1   mflo1   mtlo1   -       -       -       -
    mult1   multu1  div1    divu1   -       -       -       -
    madd1   maddu1  -       -       -       -       -       -
    MMI1    MMI3    -       -       -       -       -       -
    PMFHL   PMTHL   -       -       psllh   -       psrlh   psrah
    -       -       -       -       psllw   -       psrlw   psraw
""")
_MMI0 = table("""
    paddw   psubw   pcgtw   pmaxw   paddh   psubh   pcgth   pmaxh
    paddb   psubb   pcgtb   -       -       -       -       -
    paddsw  psubsw  pextlw  ppacw   paddsh  psubsh  pextlh  ppach
    paddsb  psubsb  pextlb  ppacb   -       -       pext5   ppac5
""")
_MMI1 = table("""
    -       pabsw   pceqw   pminw   padsbh  pabsh   pceqh   pminh
    -       -       pceqb   -       -       -       -       -
    padduw  psubuw  pextuw  -       padduh  psubuh  pextuh  -
    paddub  psubub  pextub  qfsrv   -       -       -       -
""")
_MMI2 = table("""
    pmaddw  -       psllvw  psrlvw  pmsubw  -       -       -
    pmfhi   pmflo   pinth   -       pmultw  pdivw   pcpyld  -
    pmaddh  phmadh  pand    pxor    pmsubh  phmsbh  -       -
    -       -       pexeh   prevh   pmulth  pdivbw  pexew   prot3w
""")
_MMI3 = table("""
    pmadduw -       -       psravw  -       -       -       -
    pmthi   pmtlo   pinteh  -       pmultuw pdivuw  pcpyud  -
    -       -       por     pnor    -       -       -       -
    -       -       pexch   pcpyh   -       -       pexcw   -
""")
_FPU = table("""
    add.s   sub.s   mul.s   div.s   sqrt.s  abs.s   mov.s   neg.s
    -       -       -       -       -       -       -       -
    -       -       -       -       -       -       rsqrt.s -
    adda.s  suba.s  mula.s  -       madd.s  msub.s  madda.s msuba.s
    -       -       -       -       cvt.w.s -       -       -
    max.s   min.s   -       -       -       -       -       -
    c.f.s   -       c.eq.s  -       c.lt.s  -       c.le.s  -
""")
_VU = table("""
    vaddx   vaddy   vaddz   vaddw   vsubx   vsuby   vsubz   vsubw
    vmaddx  vmaddy  vmaddz  vmaddw  vmsubx  vmsuby  vmsubz  vmsubw
    vmaxx   vmaxy   vmaxz   vmaxw   vminix  vminiy  vminiz  vminiw
    vmulx   vmuly   vmulz   vmulw   vmulq   vmaxi   vmuli   vminii
    vaddq   vmaddq  vaddi   vmaddi  vsubq   vmsubq  vsubi   vmsubi
    vadd    vmadd   vmul    vmax    vsub    vmsub   vopmsub vmini
    viadd   visub   viaddi  -       viand   vior    -       -
    vcallms vcallmsr -      -       VU2     VU2     VU2     VU2
""")
_VU2 = table("""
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

_GROUPS = {  # the bits that choose within a group, and its members
    "": (OPCODE, _PRIMARY),
    "SPECIAL": (FUNCTION, _SPECIAL),
    "REGIMM": (RT, _REGIMM),
    "MMI": (FUNCTION, _MMI),
    "MMI0": (SA, _MMI0),
    "MMI1": (SA, _MMI1),
    "MMI2": (SA, _MMI2),
    "MMI3": (SA, _MMI3),
    "PMFHL": (SA, table("pmfhl.lw pmfhl.uw pmfhl.slw pmfhl.lh pmfhl.sh")),
    "PMTHL": (SA, table("pmthl.lw")),
    "COP0": (RS, table("mfc0 - - - mtc0 - - - bc0 - - - - - - - C0")),
    "C0": (FUNCTION, [""] * 56 + ["ei", "di"]),
    "COP1": (RS, table("mfc1 - cfc1 - mtc1 - ctc1 - BC1 - - - - - - - S - - - W")),
    "BC1": (RT, table("bc1f bc1t bc1fl bc1tl")),
    "S": (FUNCTION, _FPU),
    "W": (FUNCTION, [""] * 32 + ["cvt.s.w"]),
    "COP2": (1 << 25, ["MOVE2", "VU"]),
    "MOVE2": (RS, table("- qmfc2 cfc2 - - qmtc2 ctc2 - bc2")),
    "VU": (FUNCTION, _VU),
    "VU2": (SA | 3, _VU2),
}

R5900 = InstructionSet("R5900", _GROUPS)
OPCODES = R5900.opcodes
decode = R5900.decode


def written_lanes(op: MipsInstruction) -> list[int]:
    """Return the lanes that a VU0 instruction writes, x being 0."""
    return [lane for lane in range(4) if op.rs & 8 >> lane]
