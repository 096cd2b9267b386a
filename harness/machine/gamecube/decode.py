"""Takes the words of Gekko's instructions apart."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ...numbers import signed


def _table(text: str) -> dict[int, str]:
    return {int(number): name for name, number in (entry.split("=") for entry in text.split())}


_PRIMARY = _table("""
    twi=3 mulli=7 subfic=8 cmpli=10 cmpi=11 addic=12 addic.=13 addi=14 addis=15 bc=16 sc=17 b=18 rlwimi=20 rlwinm=21
    rlwnm=23 ori=24 oris=25 xori=26 xoris=27 andi.=28 andis.=29 lwz=32 lwzu=33 lbz=34 lbzu=35 stw=36 stwu=37 stb=38
    stbu=39 lhz=40 lhzu=41 lha=42 lhau=43 sth=44 sthu=45 lmw=46 stmw=47 lfs=48 lfsu=49 lfd=50 lfdu=51 stfs=52 stfsu=53
    stfd=54 stfdu=55 psq_l=56 psq_lu=57 psq_st=60 psq_stu=61
""")
_WITH_OVERFLOW = _table("""
    subfc=8 addc=10 subf=40 neg=104 subfe=136 adde=138 subfze=200 addze=202 subfme=232 addme=234 mullw=235 add=266
    divwu=459 divw=491
""")
"""Each of these has a second form, which also records an overflow."""
_RECORDING = _table("""
    mulhwu=11 slw=24 cntlzw=26 and=28 andc=60 mulhw=75 nor=124 eqv=284 xor=316 orc=412 or=444 nand=476 srw=536 sraw=792
    srawi=824 extsh=922 extsb=954
""")
_OTHERS = _table("""
    cmp=0 tw=4 mfcr=19 lwarx=20 lwzx=23 cmpl=32 dcbst=54 lwzux=55 mfmsr=83 dcbf=86 lbzx=87 lbzux=119 mtcrf=144 mtmsr=146
    stwcx.=150 stwx=151 stwux=183 mtsr=210 stbx=215 mtsrin=242 dcbtst=246 stbux=247 dcbt=278 lhzx=279 tlbie=306
    eciwx=310 lhzux=311 mfspr=339 lhax=343 mftb=371 lhaux=375 sthx=407 ecowx=438 sthux=439 mtspr=467 dcbi=470 mcrxr=512
    lswx=533 lwbrx=534 lfsx=535 tlbsync=566 lfsux=567 mfsr=595 lswi=597 sync=598 lfdx=599 lfdux=631 mfsrin=659 stswx=661
    stwbrx=662 stfsx=663 stfsux=695 stswi=725 stfdx=727 stfdux=759 lhbrx=790 eieio=854 sthbrx=918 icbi=982 stfiwx=983
    dcbz=1014
""")
_ON_CONDITIONS = _table("""
    mcrf=0 bclr=16 crnor=33 rfi=50 crandc=129 isync=150 crxor=193 crnand=225 crand=257 creqv=289 crorc=417 cror=449
    bcctr=528
""")
_FLOAT_ARITHMETIC = _table("div=18 sub=20 add=21 mul=25 msub=28 madd=29 nmsub=30 nmadd=31")
_FLOAT_OTHERS = _table("""
    fcmpu=0 frsp=12 fctiw=14 fctiwz=15 fcmpo=32 mtfsb1=38 fneg=40 mcrfs=64 mtfsb0=70 fmr=72 mtfsfi=134 fnabs=136
    fabs=264 mffs=583 mtfsf=711
""")
_PAIRED_ARITHMETIC = _table("""
    ps_sum0=10 ps_sum1=11 ps_muls0=12 ps_muls1=13 ps_madds0=14 ps_madds1=15 ps_sel=23 ps_res=24 ps_rsqrte=26
""")
_PAIRED_OTHERS = _table("""
    ps_cmpu0=0 ps_cmpo0=32 ps_neg=40 ps_cmpu1=64 ps_mr=72 ps_cmpo1=96 ps_nabs=136 ps_abs=264 ps_merge00=528
    ps_merge01=560 ps_merge10=592 ps_merge11=624 dcbz_l=1014
""")
_OVERFLOW_BIT = 1 << 9


def _arithmetic(pattern: str) -> dict[int, str]:
    return {number: pattern.format(name) for number, name in _FLOAT_ARITHMETIC.items()}


_EXTENDED: dict[int, list[tuple[int, dict[int, str]]]] = {
    4: [
        (31, _PAIRED_ARITHMETIC | _arithmetic("ps_{}")),
        (63, _table("psq_lx=6 psq_stx=7 psq_lux=38 psq_stux=39")),
        (1023, _PAIRED_OTHERS),
    ],
    19: [(1023, _ON_CONDITIONS)],
    31: [(1023, _RECORDING | _OTHERS), (1023 & ~_OVERFLOW_BIT, _WITH_OVERFLOW)],
    59: [(31, _arithmetic("f{}s") | {24: "fres"})],
    63: [(31, _arithmetic("f{}") | {23: "fsel", 26: "frsqrte"}), (1023, _FLOAT_OTHERS)],
}
"""For each primary opcode that has a second one: the masks of that, each with the instructions that it tells apart."""

OPCODES = {name: number << 26 for number, name in _PRIMARY.items()} | {
    name: primary << 26 | number << 1
    for primary, tables in _EXTENDED.items()
    for _, table in tables
    for number, name in table.items()
}
"""The word of each instruction, with all its operands 0."""

_MAY_OVERFLOW = frozenset(_WITH_OVERFLOW.values())
_MAY_RECORD = _MAY_OVERFLOW | {*_RECORDING.values(), "rlwimi", "rlwinm", "rlwnm"}
_MAY_RECORD |= {name for name in OPCODES if name.startswith(("f", "ps_", "mtfs", "mffs")) and "cmp" not in name}


class Op(NamedTuple):
    """One instruction. Its fields of five bits are named as the manuals name them in a float instruction."""

    name: str
    """It is empty if the word is no instruction."""
    word: int
    d: int
    a: int
    b: int
    c: int

    @property
    def immediate(self) -> int:
        """The low 16 bits, signed."""
        return signed(self.word, 16)

    @property
    def unsigned(self) -> int:
        """The low 16 bits."""
        return self.word & 0xFFFF

    @property
    def records(self) -> bool:
        """Whether it sums up its result in the condition register, as a name that ends in a dot does."""
        return self.name.endswith(".") or (bool(self.word & 1) and self.name in _MAY_RECORD)

    @property
    def notes_overflow(self) -> bool:
        """Whether it records in XER if its result has overflowed."""
        return bool(self.word >> 1 & _OVERFLOW_BIT) and self.name in _MAY_OVERFLOW

    @property
    def special_register(self) -> int:
        """The number of the register that `mfspr` or `mtspr` names."""
        return self.b << 5 | self.a


@lru_cache(maxsize=1 << 14)
def decode(word: int) -> Op:
    """Return the instruction that a word is."""
    primary = word >> 26
    name = _PRIMARY.get(primary, "")
    for mask, table in _EXTENDED.get(primary, ()):
        name = name or table.get(word >> 1 & mask, "")
    return Op(name, word, word >> 21 & 31, word >> 16 & 31, word >> 11 & 31, word >> 6 & 31)
