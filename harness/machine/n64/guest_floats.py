"""Routines in shadow code that run the FPU's operations on the host's FPU, when nothing unusual is involved.

A routine has the name of its instruction. It takes the operands' bits in a0 and a1. If it can do the operation, it
updates FCR31, and returns the result in v0 and 1 in v1. Otherwise it changes nothing and returns 0 in v1, and the
Python definition has to run. It can if each float is zero or an ordinary number, and no exception is raised but an
inexact result that is not enabled. There the VR4300 is plain IEEE 754, as Unicorn is.
"""

from functools import cache

from ..mips.state import CONDITION_BIT
from .decode import OPCODES
from .floats import CAUSE_SHIFT, CAUSES, ENABLE_SHIFT, FLAG_SHIFT, FORMATS, INEXACT, ROUNDING, least_normal
from .forms import FORMS, SIZES, Form
from .state import FCR31, FPU_MODE

ROUTINES = {
    name: form
    for name, form in FORMS.items()
    if form.is_implemented and form.operation != "mov" and "l" not in (form.source, form.target)
}
"""The operations that have a routine. Compilers seldom convert integers of 64 bits."""

# The host's float registers for the operands and the result. `mips.host` holds none of the guest's in them.
_FIRST, _SECOND, _RESULT = 10, 11, 12
_CFC1_T0, _CTC1_T0 = (OPCODES[name] | 8 << 16 | 31 << 11 for name in ("cfc1", "ctc1"))


def _check(register: str, letter: str) -> str:
    """Return code that clears v1 unless a register holds zero, or a finite float above the least normal one."""
    if letter not in FORMATS:
        return ""
    form = FORMATS[letter]
    shift = 65 - form.width  # This drops the sign, and puts the exponent at the top.
    unit = least_normal(form) << shift
    return f"""
        {"dsll32" if shift > 32 else "dsll"} t0, {register}, {shift % 32}
        ori t1, zero, {unit >> 48}; dsll32 t1, t1, 16; dsubu t2, t0, t1; daddiu t2, t2, -1
        daddu t1, t1, t1; nor t1, t1, zero; sltu t2, t2, t1
        sltiu t0, t0, 1; or t2, t2, t0; and v1, v1, t2
    """


def _ending(name: str, target: str) -> str:
    """Return the code that follows the host's operation, for a result of one format or for a comparison."""
    result = ""
    condition = ""
    if target:
        move = f"mfc1 v0, f{_RESULT}; ext v0, v0, 0, 32" if SIZES[target] == 4 else f"dmfc1 v0, f{_RESULT}"
        result = f"{move}; {_check('v0', target)}"
    else:
        condition = f"lui t2, {1 << CONDITION_BIT - 16}; and t0, t0, t2; or t1, t1, t2; xor t1, t1, t2; or t1, t1, t0"
    return f"""
    {name}:
        {result}
        word {_CFC1_T0}; ext t3, t0, {CAUSE_SHIFT}, 6
        ext t1, t8, {ENABLE_SHIFT}, 1; ori t1, t1, {63 & ~INEXACT}; and t1, t1, t3; movn v1, zero, t1
        beq v1, zero, give_up
        lw t1, {FCR31}(state); li t2, {~CAUSES}; and t1, t1, t2
        {condition}
        sll t2, t3, {CAUSE_SHIFT}; or t1, t1, t2; sll t2, t3, {FLAG_SHIFT}; or t1, t1, t2
        sw t1, {FCR31}(state)
        jr ra
    """


def _routine(name: str, form: Form) -> str:
    is_binary = form.operation in ("add", "sub", "mul", "div", "c")
    word = OPCODES[name] | _FIRST << 11 | (_SECOND << 16 if is_binary else 0) | (_RESULT << 6 if form.target else 0)
    return f"""
    {name}:
        ori v1, zero, 1; {_check("a0", form.source)}; {_check("a1", form.source) if is_binary else ""}
        lw t8, {FPU_MODE}(state); andi t0, t8, {ROUNDING}; word {_CTC1_T0}
        dmtc1 a0, f{_FIRST}; dmtc1 a1, f{_SECOND}; word {word}
        j end_{form.target}
    """


@cache
def routines() -> str:
    """Return the text of all the routines."""
    endings = [_ending(f"end_{target}", target) for target in ("s", "d", "w", "")]
    return "\n".join(["give_up:; jr ra", *endings, *(_routine(name, form) for name, form in ROUTINES.items())])
