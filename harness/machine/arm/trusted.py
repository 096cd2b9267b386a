"""The instructions whose p-code is used, by Capstone's names. The tests hold each of them to the machine.

The others are left to the machine. SLEIGH gets many of them wrong in rare cases, such as the saturating and the fused
ones, and some of 32-bit ARM's vector instructions make it crash.
"""

UNTRUSTED = "not among the instructions that are lifted"


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MAY_SET_FLAGS = _names("""
    add adc sub sbc rsb rsc and orr orn eor bic mov mvn lsl lsr asr ror rrx mul mla umull smull umlal smlal
""")

TRUSTED32 = _names("""
    b bx blx cbz cbnz tbb tbh adr addw subw movw movt cmp cmn tst teq mls sdiv udiv clz rbit rev rev16 revsh
    bfc bfi sbfx ubfx sxtb sxth uxtb uxth sxtab sxtah uxtab uxtah smmul smmla
    smulbb smulbt smultb smultt smlabb smlabt smlatb smlatt usat ssat
    ldr ldrb ldrh ldrsb ldrsh ldrd str strb strh strd push pop ldm ldmib ldmda ldmdb stm stmib stmda stmdb
    vmov vldr vstr
""").union(_MAY_SET_FLAGS, (f"{name}s" for name in _MAY_SET_FLAGS))

TRUSTED64 = _names("""
    b bl br blr ret cbz cbnz tbz tbnz adr adrp mov movk movn movz mvn
    add adds adc adcs sub subs sbc sbcs neg negs ngc ngcs cmp cmn ccmp ccmn tst and ands bic bics orr orn eor eon
    csel csinc csinv csneg cset csetm cinc cinv cneg lsl lsr asr ror extr clz cls rbit rev rev16 rev32
    bfi bfxil bfc sbfx sbfiz ubfx ubfiz sxtb sxth sxtw uxtb uxth sdiv udiv
    mul mneg madd msub smull umull smulh umulh smaddl umaddl smsubl umsubl smnegl umnegl
    ldr ldrb ldrh ldrsb ldrsh ldrsw ldur ldurb ldurh ldursb ldursh ldursw ldp ldnp ldpsw ldar ldarb ldarh
    str strb strh stur sturb sturh stp stnp stlr
    fmov fcsel movi mvni dup umov smov fadd fsub fmul fdiv fneg fabs
""")
"""Of the float arithmetic, only the forms for vectors come from SLEIGH."""
