"""Decodes the instructions of the x87 from their two bytes. Disassemblers disagree on their names and operands."""

from __future__ import annotations

from typing import NamedTuple

FIRST_OPCODE, LAST_OPCODE = 0xD8, 0xDF
ARITHMETIC = ("add", "mul", "sub", "subr", "div", "divr")
"""The operations on two numbers. One that ends in `r` takes them in the reverse order."""
COMPARISONS = ("com", "ucom", "comi", "ucomi", "tst")
CONSTANTS = ("ld1", "ldl2t", "ldl2e", "ldpi", "ldlg2", "ldln2", "ldz")
TRANSCENDENTAL = ("sin", "cos", "sincos", "ptan", "patan", "2xm1", "yl2x", "yl2xp1")
SIZES = {"f32": 4, "f64": 8, "f80": 10, "i16": 2, "i32": 4, "i64": 8, "bcd": 10, "word": 2, "env": 28, "state": 108}
"""The bytes of each kind of operand in memory."""
STORES = ("st", "sttruncated", "stcw", "stsw", "stenv", "save")


class Form(NamedTuple):
    """What one instruction does."""

    action: str
    """Its mnemonic, without the leading f and without the letters that the other fields stand for."""
    memory: str = ""
    """The kind of its operand in memory, if it has one."""
    other: int = 0
    """If it has none, the register that it uses beside st0."""
    into_other: bool = False
    """Whether an operation leaves its result in that register, and not in st0."""
    pops: int = 0
    condition: str = ""


_ROW = ("add", "mul", "com", "com+", "sub", "subr", "div", "divr")
_WITH_MEMORY = {
    0xD8: [f"{action} f32" for action in _ROW],
    0xD9: ["ld f32", "", "st f32", "st+ f32", "ldenv env", "ldcw word", "stenv env", "stcw word"],
    0xDA: [f"{action} i32" for action in _ROW],
    0xDB: ["ld i32", "sttruncated+ i32", "st i32", "st+ i32", "", "ld f80", "", "st+ f80"],
    0xDC: [f"{action} f64" for action in _ROW],
    0xDD: ["ld f64", "sttruncated+ i64", "st f64", "st+ f64", "rstor state", "", "save state", "stsw word"],
    0xDE: [f"{action} i16" for action in _ROW],
    0xDF: ["ld i16", "sttruncated+ i16", "st i16", "st+ i16", "ld bcd", "ld i64", "st+ bcd", "st+ i64"],
}
"""By the opcode and the middle field of the next byte. Each + is a pop."""
_WITH_REGISTER = {
    0xD8: _ROW,
    0xD9: ("ld", "xch", "", "", "", "", "", ""),
    0xDA: ("cmov b", "cmov e", "cmov be", "cmov p", "", "", "", ""),
    0xDB: ("cmov ae", "cmov ne", "cmov a", "cmov np", "", "ucomi", "comi", ""),
    0xDC: ("add", "mul", "", "", "subr", "sub", "divr", "div"),
    0xDD: ("free", "", "st", "st+", "ucom", "ucom+", "", ""),
    0xDE: ("add+", "mul+", "", "", "subr+", "sub+", "divr+", "div+"),
    0xDF: ("free+", "", "", "", "", "ucomi+", "comi+", ""),
}
_LAST_ROWS = (
    *("2xm1", "yl2x+", "ptan", "patan+", "xtract", "prem1", "decstp", "incstp"),
    *("prem", "yl2xp1+", "sqrt", "sincos", "rndint", "scale", "sin", "cos"),
)
_WITHOUT_OPERANDS = {
    **{0xD9D0: "nop", 0xD9E0: "chs", 0xD9E1: "abs", 0xD9E4: "tst", 0xD9E5: "xam"},
    **dict(enumerate(CONSTANTS, 0xD9E8)),
    **dict(enumerate(_LAST_ROWS, 0xD9F0)),
    **{0xDAE9: "ucom++", 0xDED9: "com++", 0xDBE2: "clex", 0xDBE3: "init", 0xDFE0: "stsw"},
}
_REGISTER_MODE = 3


def form_of(opcode: int, second: int) -> Form | None:
    """Return the form of the instruction that starts with these bytes, or None if Intel's manual lists none."""
    mode, middle, other = second >> 6, second >> 3 & 7, second & 7
    if mode != _REGISTER_MODE:
        action, _, memory = _WITH_MEMORY[opcode][middle].partition(" ")
        form = Form(action, memory)
    elif (both := opcode << 8 | second) in _WITHOUT_OPERANDS:
        form = Form(_WITHOUT_OPERANDS[both], other=1)
    else:
        action, _, condition = _WITH_REGISTER[opcode][middle].partition(" ")
        form = Form(action, other=other, into_other=opcode in (0xDC, 0xDE), condition=condition)
    if not form.action:
        return None
    return form._replace(action=form.action.rstrip("+"), pops=form.action.count("+"))
