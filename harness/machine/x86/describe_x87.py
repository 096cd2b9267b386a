"""Says what each instruction of the x87 reads and writes. Its registers are named from the top of their stack."""

from __future__ import annotations

from typing import Any

from .operands import STACK, Address, Operand, Register, X86Decoded
from .parts import VALUE, WORD, Parts
from .x87_forms import ARITHMETIC, COMPARISONS, CONSTANTS, SIZES, STORES, Form

_SIZE = SIZES["f80"]
_TOP, _SECOND = Register(STACK[0], _SIZE), Register(STACK[1], _SIZE)
_CONTROL, _STATUS = Register("fpcw", WORD), Register("fpsw", WORD)
_PUSH = tuple(zip(STACK[1:], STACK, strict=False))
_POP = tuple(zip(STACK, (*STACK[1:], ""), strict=True))
_ON_TOP = ("chs", "abs", "sqrt", "rndint", "sin", "cos", "2xm1")
_INTO_TOP = ("scale", "prem", "prem1")
_INTO_SECOND = ("patan", "yl2x", "yl2xp1")
_GIVE_TWO = ("sincos", "ptan", "xtract")


def describe_x87(parts: Parts, decoded: X86Decoded) -> None:
    """Add the parts of an instruction that has a `form`."""
    form = decoded.form
    assert form is not None
    other: Operand = decoded.operands[0] if form.memory else Register(STACK[form.other], _SIZE)
    parts.involve([_CONTROL.name, _STATUS.name], [_STATUS.name])
    if form.action in ("ld", "st", "sttruncated", "xch", "cmov", *CONSTANTS):
        _move(parts, form, other)
    elif form.action in (*ARITHMETIC, *COMPARISONS, "xam"):
        _with_two(parts, form, other)
    elif form.action in (*_ON_TOP, *_INTO_TOP, *_INTO_SECOND, *_GIVE_TWO):
        _function(parts, form.action)
    else:
        _control(parts, form, other)
    for _ in range(form.pops):
        parts.add(renames=_POP)


def _move(parts: Parts, form: Form, other: Operand) -> None:
    action, is_float = form.action, form.memory.startswith("f")
    if action == "cmov":
        parts.compute(_TOP, [other], copies=True, may_skip=True, conditional=True, uses_flags=True)
    elif isinstance(other, Register) and action not in CONSTANTS:
        to_top, from_top = (_TOP.name, other.name), (other.name, _TOP.name)
        parts.add(renames={"ld": (to_top, *_PUSH), "st": (from_top,), "xch": (to_top, from_top)}[action])
    elif action not in STORES:
        parts.add(renames=_PUSH)
        if is_float:
            parts.move(_TOP, other, is_float=True)
        elif action == "ld":
            parts.compute(_TOP, [other], is_signed=True)
        else:
            parts.compute(_TOP, [])
    elif is_float:
        parts.move(other, _TOP, is_float=True)
    else:
        parts.compute(other, [_TOP])


def _with_two(parts: Parts, form: Form, other: Operand) -> None:
    action, is_float = form.action, form.memory.startswith("f")
    sources: list[Operand] = [_TOP] if action in ("tst", "xam") else [_TOP, other]
    signs: dict[str, Any] = {"is_signed": True} if form.memory.startswith("i") else {}
    if action in ARITHMETIC:
        parts.compute(other if form.into_other else _TOP, sources, is_float, **signs)
    elif action.endswith("i"):
        parts.compute(None, sources, sets_flags=True, comparison="float")
    else:
        parts.compute(_STATUS, sources, is_float, comparison="float", **signs)


def _function(parts: Parts, action: str) -> None:
    if action in _GIVE_TWO:
        parts.add(renames=_PUSH)
        parts.compute(_TOP, [_SECOND], also=[_SECOND.name])
    else:
        parts.compute(_SECOND if action in _INTO_SECOND else _TOP, [_TOP] if action in _ON_TOP else [_TOP, _SECOND])


def _control(parts: Parts, form: Form, other: Operand) -> None:
    action = form.action
    if action == "ldcw":
        parts.move(_CONTROL, other)
    elif action in ("stcw", "stsw"):
        target = other if isinstance(other, Address) else Register("eax", 2)
        parts.move(target, _CONTROL if action == "stcw" else _STATUS)
    elif action in ("nop", "clex"):
        parts.add()
    else:  # The rest work on the stack as a whole.
        parts.involve(STACK, [*STACK, _CONTROL.name])
        if not isinstance(other, Address):
            parts.add()
        elif action in STORES:
            parts.compute(other, [])
        else:
            parts.load(other, Register(VALUE, WORD))
