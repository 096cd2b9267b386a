"""Describes an R5900 instruction in the terms that all CPUs share."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ...platforms.instruction import Access, Comparison, Instruction, Jump, Operation
from ..base import NOT_TAKEN, TAKEN
from . import vu0
from .decode import EeInstruction
from .flow import BRANCHES, JUMPS, fixed_direction, has_delay_slot, target_of
from .state import GPR_NAMES, LAYOUT, RA

# Each row is "the registers written = the registers read", and the instructions that have them. rs, rt and rd are
# general registers; fs, ft and fd the FPU's; vs, vt and vd VU0's vectors; is, it and id its integers. Any other word
# is a register's own name. An instruction that sets only a part of a register is said to read it if it merges bytes
# into it, but not if it sets whole lanes or the low 64 bits.
_OPERAND_ROWS = {
    "rd = rs rt": """
        add addu sub subu dadd daddu dsub dsubu and or xor nor slt sltu sllv srlv srav dsllv dsrlv dsrav movz movn
        paddw psubw pcgtw pmaxw paddh psubh pcgth pmaxh paddb psubb pcgtb paddsw psubsw pextlw ppacw paddsh psubsh
        pextlh ppach paddsb psubsb pextlb ppacb pceqw pminw padsbh pceqh pminh pceqb padduw psubuw pextuw padduh psubuh
        pextuh paddub psubub pextub psllvw psrlvw psravw pinth pinteh pcpyld pcpyud pand pxor por pnor
    """,
    "rd = rt": """
        sll srl sra dsll dsrl dsra dsll32 dsrl32 dsra32 psllh psrlh psrah psllw psrlw psraw
        pext5 ppac5 pabsw pabsh pexeh prevh pexew prot3w pexch pcpyh pexcw
    """,
    "rd = rs": "plzcw jalr",
    "rd = rs rt sa": "qfsrv",
    "rt = rs": "addi addiu daddi daddiu slti sltiu andi ori xori lb lbu lh lhu lw lwu ld lq",
    "rt = rs rt": "lwl lwr ldl ldr",
    "rt =": "lui",
    "= rs rt": "sb sh sw sd sq swl swr sdl sdr beq bne beql bnel tge tgeu tlt tltu teq tne",
    "= rs": "jr blez bgtz bltz bgez blezl bgtzl bltzl bgezl tgei tgeiu tlti tltiu teqi tnei cache pref",
    "ra = rs": "bltzal bgezal bltzall bgezall",
    "ra =": "jal",
    "rd hi lo = rs rt": "mult multu mult1 multu1 pmultw pmultuw pmulth phmadh phmsbh",
    "rd hi lo = rs rt hi lo": "madd maddu madd1 maddu1 pmaddw pmadduw pmsubw pmaddh pmsubh",
    "hi lo = rs rt": "div divu div1 divu1 pdivw pdivuw pdivbw",
    "rd = hi": "mfhi mfhi1 pmfhi",
    "rd = lo": "mflo mflo1 pmflo",
    "rd = hi lo": "pmfhl.lw pmfhl.uw pmfhl.slw pmfhl.lh pmfhl.sh",
    "hi = rs": "mthi mthi1 pmthi",
    "lo = rs": "mtlo mtlo1 pmtlo",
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
    "rt = fs": "mfc1",
    "fs = rt": "mtc1",
    "rt = fcr31": "cfc1",
    "fcr31 = rt": "ctc1",
    "ft = rs": "lwc1",
    "= rs ft": "swc1",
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
_OPERANDS = {name: row for row, names in _OPERAND_ROWS.items() for name in names.split()}
_CONTROL_REGISTERS = {16: "vstatus", 17: "vmac", 18: "vclip", 20: "r", 21: "i", 22: "q"}

_ACCESS_SIZES = {
    name: size
    for size, names in {
        1: "lb lbu sb",
        2: "lh lhu sh",
        4: "lw lwu lwl lwr sw swl swr lwc1 swc1",
        8: "ld ldl ldr sd sdl sdr",
        16: "lq sq lqc2 sqc2",
    }.items()
    for name in names.split()
}
_SHIFTS: dict[str, Operation] = {"sll": "shift left", "srl": "shift right", "sra": "shift right signed"}
_COMPARISONS: dict[str, Comparison] = {
    **dict.fromkeys(("slt", "slti", "blez", "bgtz", "bltz", "bgez"), "signed"),
    **dict.fromkeys(("sltu", "sltiu"), "unsigned"),
    **dict.fromkeys(("c.eq.s", "c.lt.s", "c.le.s"), "float"),
}
_ADDITIONS = ("add", "addu", "dadd", "daddu", "or", "por", "paddub")
"""With register 0 as one operand, each of these is a move. Metrowerks' compiler uses paddub."""
_ON_DOUBLEWORDS = ("dadd", "dsub", "dsll", "dsrl", "dsra")


def describe(op: EeInstruction, address: int) -> Instruction:
    """Describe the instruction `op`, which is at `address`."""
    written, _, read = _operand_row(op).partition("=")
    reads = _registers(op, read)
    writes = _registers(op, written)
    test = BRANCHES[op.name].test if op.name in BRANCHES else op.name
    is_conditional_move = op.name in ("movz", "movn")
    instruction = Instruction(
        pointer=address,
        size=4,
        disassemble=partial(_disassemble, op, address),
        following=address + 4 if op.name else None,
        conditional=is_conditional_move,
        access=_access(op),
        reads=reads,
        writes=writes,
        is_wide=_is_wide(op, writes),
        may_skip=is_conditional_move,
        uses_flags=test in ("bc1f", "bc1t"),
        copies=len(reads) == len(writes) == 1 and _is_move(op),
        extends={0xFF: (1, False), 0xFFFF: (2, False)}.get(op.word & 0xFFFF) if op.name == "andi" else None,
        comparison=_COMPARISONS.get(test, ""),
        traps=op.name == "break" or op.name.startswith(("teq", "tne", "tge", "tlt")),
        adds=_added_constant(op),
        operand_size=8 if op.name.startswith(_ON_DOUBLEWORDS) and not _is_move(op) else None,
    )
    if has_delay_slot(op):
        return _with_flow(instruction, op)
    return _with_operation(instruction, op)


def _operand_row(op: EeInstruction) -> str:
    form = vu0.FORMS.get(op.name)
    if form is None:
        return _OPERANDS.get(op.name, "=")
    result = "vacc" if form.to_accumulator else "vd"
    second = form.source if form.source in ("q", "i") else "vt"
    addend = "vacc" if form.operation in ("madd", "msub") else ""
    return f"{result} = vs {second} {addend}"


def _registers(op: EeInstruction, operands: str) -> frozenset[str]:
    """Name the registers that these words of a row stand for, without those that are constant."""
    return frozenset(_register(op, operand) for operand in operands.split()).intersection(LAYOUT)


def _register(op: EeInstruction, operand: str) -> str:
    match operand:
        case "rs" | "rt" | "rd":
            number: int = getattr(op, operand)
            return GPR_NAMES[number]
        case "fs" | "ft" | "fd":
            return f"f{getattr(op, operand)}"
        case "vs" | "vt" | "vd":
            return f"vf{getattr(op, 'f' + operand[1])}"
        case "is" | "it" | "id":
            return f"vi{getattr(op, 'f' + operand[1]) % 16}"
        case "control":
            return _CONTROL_REGISTERS.get(op.fs, f"vi{op.fs}")
    return operand


def _access(op: EeInstruction) -> Access | None:
    if op.name not in _ACCESS_SIZES:
        return None
    data = {"c1": "ft", "c2": "vt"}.get(op.name[-2:], "rt")
    return Access(
        size=_ACCESS_SIZES[op.name],
        is_store=op.name[0] == "s",
        is_signed=op.name in ("lb", "lh", "lw"),
        is_float=data != "rt",
        address_registers=_registers(op, "rs"),
        data_registers=(_register(op, data),),
        displacement=op.immediate,
    )


def _is_wide(op: EeInstruction, writes: frozenset[str]) -> bool:
    is_multimedia = op.name.startswith("p") and op.name != "plzcw"
    if is_multimedia or op.name in ("lq", "qmfc2", "qfsrv"):
        return bool(writes)
    return any(name.startswith(("vf", "vacc")) for name in writes)


def _is_move(op: EeInstruction) -> bool:
    if op.name in _ADDITIONS:
        return op.rs == 0 or op.rt == 0
    if op.name in ("addiu", "daddiu", "ori"):
        return op.immediate == 0
    return op.name in ("mov.s", "mfc1", "mtc1", "mfhi", "mflo", "mthi", "mtlo")


def _added_constant(op: EeInstruction) -> int | None:
    if op.name in ("addi", "addiu", "daddi", "daddiu"):
        return op.immediate
    if op.name == "lui":
        return op.immediate << 16
    if op.name == "ori" and op.rs == 0:
        return op.word & 0xFFFF
    if op.name in ("add", "addu", "dadd", "daddu") and (op.rs != op.rt or op.rs == 0):
        return 0
    return None


def _with_operation(instruction: Instruction, op: EeInstruction) -> Instruction:
    if op.name.removesuffix("1") in ("mult", "multu", "madd", "maddu"):
        return replace(instruction, operation="multiply")
    shift = op.name.removeprefix("d")[:3]
    if shift not in _SHIFTS or not op.word:
        return instruction
    if op.name.endswith("v"):
        return replace(instruction, operation=_SHIFTS[shift])
    if op.name == "sll" and op.sa == 0:
        return replace(instruction, extends=(4, True))
    return replace(instruction, operation=_SHIFTS[shift], immediate=op.sa + 32 if op.name.endswith("32") else op.sa)


def _with_flow(instruction: Instruction, op: EeInstruction) -> Instruction:
    address = instruction.pointer
    instruction = replace(instruction, delay_slot=address + 4, following=address + 8, target=target_of(op, address))
    jump: Jump
    if op.name in JUMPS:
        if op.name == "jal" or (op.name == "jalr" and op.rd):
            return replace(instruction, jump="call")
        jump = "return" if op.name == "jr" and op.rs == RA else "jump"
        return replace(instruction, jump=jump, following=None)
    branch = BRANCHES[op.name]
    direction = fixed_direction(op)
    instruction = replace(instruction, slot_only_if_taken=branch.is_likely, conditional=direction is None)
    if direction == NOT_TAKEN:
        return replace(instruction, target=None, reads=frozenset())
    jump = "call" if branch.links else "jump"
    if direction == TAKEN:
        return replace(instruction, jump=jump, following=address + 8 if branch.links else None, reads=frozenset())
    return replace(instruction, jump=jump)


def _disassemble(op: EeInstruction, address: int) -> str:
    import rabbitizer  # A run that passes shows no code, and need not load it.

    # rabbitizer knows only other CPUs' forms of these three.
    if op.name == "sqrt.s":
        return f"sqrt.s f{op.fd}, f{op.ft}"
    if op.name in ("c.lt.s", "c.le.s"):
        return f"{op.name} f{op.fs}, f{op.ft}"
    target = target_of(op, address)
    found = rabbitizer.Instruction(op.word, address, rabbitizer.InstrCategory.R5900)
    text = " ".join(found.disassemble(None if target is None else hex(target)).split())
    if text.startswith(".word"):
        return f"{op.name or '.word'} {op.word:#010x}"
    return text.replace("$", "")
