"""Describes an R5900 instruction in the terms that all CPUs share."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

from ...platforms.instruction import Instruction
from ..mips.decode import MipsInstruction
from ..mips.describe import Describer, by_name
from . import vu0

# Beside the words that `by_name` knows, vs, vt and vd are VU0's vectors, and is, it and id are its integers.
_OPERAND_ROWS = {
    "rd = rs rt": """
        paddw psubw pcgtw pmaxw paddh psubh pcgth pmaxh paddb psubb pcgtb paddsw psubsw pextlw ppacw paddsh psubsh
        pextlh ppach paddsb psubsb pextlb ppacb pceqw pminw padsbh pceqh pminh pceqb padduw psubuw pextuw padduh psubuh
        pextuh paddub psubub pextub psllvw psrlvw psravw pinth pinteh pcpyld pcpyud pand pxor por pnor
    """,
    "rd = rt": """
        psllh psrlh psrah psllw psrlw psraw
        pext5 ppac5 pabsw pabsh pexeh prevh pexew prot3w pexch pcpyh pexcw
    """,
    "rd = rs": "plzcw",
    "rd = rs rt sa": "qfsrv",
    "rt = rs": "lq",
    "= rs rt": "sq",
    "rd hi lo = rs rt": "mult multu mult1 multu1 pmultw pmultuw pmulth phmadh phmsbh",
    "rd hi lo = rs rt hi lo": "madd maddu madd1 maddu1 pmaddw pmadduw pmsubw pmaddh pmsubh",
    "hi lo = rs rt": "div1 divu1 pdivw pdivuw pdivbw",
    "rd = hi": "mfhi1 pmfhi",
    "rd = lo": "mflo1 pmflo",
    "rd = hi lo": "pmfhl.lw pmfhl.uw pmfhl.slw pmfhl.lh pmfhl.sh",
    "hi = rs": "mthi1 pmthi",
    "lo = rs": "mtlo1 pmtlo",
    "hi lo = rs": "pmthl.lw",
    "rd = sa": "mfsa",
    "sa = rs": "mtsa mtsab mtsah",
    "rt = status": "mfc0",
    "status = status": "ei di",
    # The FPU. Its arithmetic also sets flags in fcr31, which is left out like the flags of other CPUs.
    "fd = fs ft": "add.s sub.s mul.s div.s rsqrt.s max.s min.s",
    "fd = fs": "abs.s neg.s mov.s cvt.w.s cvt.s.w",
    "fd = ft": "sqrt.s",
    "acc = fs ft": "adda.s suba.s mula.s",
    "fd = fs ft acc": "madd.s msub.s",
    "acc = fs ft acc": "madda.s msuba.s",
    "= fs ft": "c.f.s c.eq.s c.lt.s c.le.s",
    # VU0, but for the arithmetic that `vu0.FORMS` describes.
    "vt = rs": "lqc2",
    "= rs vt": "sqc2",
    "rt = vs": "qmfc2",
    "vs = rt": "qmtc2",
    "rt = control": "cfc2",
    "control = rt": "ctc2",
    "vt = vs": "vmove vmr32 vabs vitof0 vitof4 vitof12 vitof15 vftoi0 vftoi4 vftoi12 vftoi15",
    "q = vs vt": "vdiv vrsqrt",
    "q = vt": "vsqrt",
    "vclip = vs vt vclip": "vclipw",
    "id = is it": "viadd visub viand vior",
    "it = is": "viaddi vilwr",
    "= is it": "viswr",
    "it = vs": "vmtir",
    "vt = is": "vmfir",
    "vt is = is": "vlqi vlqd",
    "it = vs it": "vsqi vsqd",
    "vt r = r": "vrnext vrget",
    "r = vs": "vrinit",
    "r = vs r": "vrxor",
}
_CONTROL_REGISTERS = {16: "vstatus", 17: "vmac", 18: "vclip", 20: "r", 21: "i", 22: "q"}


class EeDescriber(Describer):
    """Describes the Emotion Engine's instructions."""

    CATEGORY = "R5900"
    OPERANDS: ClassVar = {**Describer.OPERANDS, **by_name(_OPERAND_ROWS)}
    ACCESS_SIZES: ClassVar = {**Describer.ACCESS_SIZES, **dict.fromkeys(("lq", "sq", "lqc2", "sqc2"), 16)}
    ADDITIONS = (*Describer.ADDITIONS, "por", "paddub")  # Metrowerks' compiler moves with paddub.

    def describe(self, op: MipsInstruction, address: int) -> Instruction:
        instruction = super().describe(op, address)
        if any(name.startswith("vf") for name in instruction.writes):
            return replace(instruction, lasting="writes")
        if any(name.startswith("vf") for name in instruction.reads):
            return replace(instruction, lasting="reads")
        return instruction

    def operand_row(self, op: MipsInstruction) -> str:
        form = vu0.FORMS.get(op.name)
        if form is None:
            return super().operand_row(op)
        result = "vacc" if form.to_accumulator else "vd"
        second = form.source if form.source in ("q", "i") else "vt"
        addend = "vacc" if form.operation in ("madd", "msub") else ""
        return f"{result} = vs {second} {addend}"

    def register(self, op: MipsInstruction, operand: str) -> str:
        match operand:
            case "vs" | "vt" | "vd":
                return f"vf{getattr(op, 'f' + operand[1])}"
            case "is" | "it" | "id":
                return f"vi{getattr(op, 'f' + operand[1]) % 16}"
            case "control":
                return _CONTROL_REGISTERS.get(op.fs, f"vi{op.fs}")
        return super().register(op, operand)

    def is_wide(self, op: MipsInstruction, writes: frozenset[str]) -> bool:
        is_multimedia = op.name.startswith("p") and op.name != "plzcw"
        if is_multimedia or op.name in ("lq", "qmfc2", "qfsrv"):
            return bool(writes)
        return any(name.startswith(("vf", "vacc")) for name in writes)

    def disassemble(self, op: MipsInstruction, address: int) -> str:
        # rabbitizer knows only other CPUs' forms of these three.
        if op.name == "sqrt.s":
            return f"sqrt.s f{op.fd}, f{op.ft}"
        if op.name in ("c.lt.s", "c.le.s"):
            return f"{op.name} f{op.fs}, f{op.ft}"
        return super().disassemble(op, address)
