"""The definitions of the instructions that compute with integers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from .cpu import WORD, Cpu, Definition, Value
from .decode import Op
from .registers import CARRY, GENERAL, OVERFLOW, SUMMARY_OVERFLOW

_SIGN = 1 << 31
_Combine = Callable[[Value, Value], Value]


def _finish(cpu: Cpu, op: Op, number: int, result: Value, overflows: Callable[[], Value] | None = None) -> None:
    """Put an unsigned result in a register, and record what the instruction's form asks for."""
    overflowed = None
    if overflows and op.notes_overflow:
        now = cpu.kept(overflows())
        overflowed = cpu.kept(cpu.get(SUMMARY_OVERFLOW) | now)
        cpu.set(OVERFLOW, now)
        cpu.set(SUMMARY_OVERFLOW, overflowed)
    if op.records:
        result = cpu.kept(result)
        cpu.set_order(0, cpu.signed(result), 0, overflowed)
    cpu.set(GENERAL[number], result)


def _is_out_of_range(exact: Value) -> Value:
    return (exact < -_SIGN) | (exact >= _SIGN)


# Sums.

_SUMS = {
    # Each adds rA or its complement, a second operand, and 0, 1 or the carry. The last column: it sets the carry.
    "add": (False, "b", 0, False),
    "addc": (False, "b", 0, True),
    "adde": (False, "b", CARRY, True),
    "addic": (False, "immediate", 0, True),
    "addic.": (False, "immediate", 0, True),
    "addme": (False, WORD, CARRY, True),
    "addze": (False, 0, CARRY, True),
    "neg": (True, 0, 1, False),
    "subf": (True, "b", 1, False),
    "subfc": (True, "b", 1, True),
    "subfe": (True, "b", CARRY, True),
    "subfic": (True, "immediate", 1, True),
    "subfme": (True, WORD, CARRY, True),
    "subfze": (True, 0, CARRY, True),
}


def _sum(cpu: Cpu, op: Op) -> None:
    complements, operand, carry_in, sets_carry = _SUMS[op.name]
    second: Value
    if complements and operand == "b" and op.a == op.b:
        first, second = WORD, 0  # Compilers use this to spread the carry over a word, with any register at all.
    else:
        first = WORD - cpu.general(op.a) if complements else cpu.general(op.a)
        second = cpu.general(op.b) if operand == "b" else op.immediate & WORD if operand == "immediate" else operand
    third = cpu.get(CARRY) if carry_in == CARRY else carry_in
    total = first + second + third
    if sets_carry:
        total = cpu.kept(total)
        cpu.set_flag(CARRY, lambda: total > WORD)
    _finish(cpu, op, op.d, total & WORD, lambda: _is_out_of_range(cpu.signed(first) + cpu.signed(second) + third))


def _add_constant(shift: int, cpu: Cpu, op: Op) -> None:
    cpu.set(GENERAL[op.d], cpu.base(op.a) + (op.immediate << shift) & WORD)


# Products and quotients.


def _multiply(cpu: Cpu, op: Op) -> None:
    a = cpu.general(op.a)
    b = op.immediate if op.name == "mulli" else cpu.general(op.b)
    _finish(cpu, op, op.d, a * b & WORD, lambda: _is_out_of_range(cpu.signed(a) * cpu.signed(b)))


def _multiply_high(is_signed: bool, cpu: Cpu, op: Op) -> None:
    a, b = cpu.general(op.a), cpu.general(op.b)
    product = cpu.signed(a) * cpu.signed(b) if is_signed else a * b
    _finish(cpu, op, op.d, product >> 32 & WORD)


def _divide(is_signed: bool, cpu: Cpu, op: Op) -> None:
    """PowerPC leaves a quotient open if it does not exist. Gekko then gives -1 for a negative dividend, or else 0."""
    a, b = cpu.general(op.a), cpu.general(op.b)
    if is_signed:
        a, b = cpu.kept(cpu.signed(a)), cpu.kept(cpu.signed(b))
    is_open = cpu.decided(b == 0)
    if is_signed:
        is_open = is_open | cpu.decided((a == -_SIGN) & (b == -1))
    instead = cpu.choose(a < 0, WORD, 0) if is_signed else 0
    _finish(cpu, op, op.d, cpu.choose(is_open, instead, cpu.call("quotient", a, b) & WORD), lambda: is_open)


# Bits.

_LOGIC: dict[str, _Combine] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andc": lambda a, b: a & WORD - b,
    "orc": lambda a, b: a | WORD - b,
    "nand": lambda a, b: WORD - (a & b),
    "nor": lambda a, b: WORD - (a | b),
    "eqv": lambda a, b: WORD - (a ^ b),
}
_WITH_CONSTANT = {"andi.": ("and", 0), "andis.": ("and", 16), "ori": ("or", 0), "oris": ("or", 16), "xori": ("xor", 0)}


def _logic(cpu: Cpu, op: Op) -> None:
    combine = _LOGIC[op.name]
    if op.d != op.b:
        result = combine(cpu.general(op.d), cpu.general(op.b))
    elif combine(0, 0) == combine(WORD, WORD):
        result = combine(0, 0)
    else:
        result = WORD - cpu.general(op.d) if combine(0, 0) else cpu.general(op.d)
    _finish(cpu, op, op.a, result)


def _logic_with_constant(cpu: Cpu, op: Op) -> None:
    name, shift = _WITH_CONSTANT[op.name]
    if op.unsigned or op.records or op.a != op.d:  # Otherwise it is a `nop`.
        _finish(cpu, op, op.a, _LOGIC[name](cpu.general(op.d), op.unsigned << shift))


def _flip_upper(cpu: Cpu, op: Op) -> None:
    value, bits = cpu.general(op.d), op.unsigned << 16
    # Turning the sign starts a conversion to a float, which the solver recognises best as a sum.
    cpu.set(GENERAL[op.a], value + _SIGN & WORD if bits == _SIGN else value ^ bits)


def rotation_mask(op: Op) -> int:
    """Return the bits of its result that a rotation keeps. The manuals count bits from the highest."""
    first, last = op.c, op.word >> 1 & 31
    from_first, after_last = WORD >> first, WORD >> last + 1
    return from_first & ~after_last if first <= last else (from_first | ~after_last) & WORD


def _rotated(value: Value, count: int, mask: int) -> Value:
    upper, lower = mask & WORD << count, mask & (1 << count) - 1
    moved_up = value << count & upper if upper else 0
    return moved_up + (value >> 32 - count & lower) if lower else moved_up


def _rotate(cpu: Cpu, op: Op) -> None:
    _finish(cpu, op, op.a, _rotated(cpu.general(op.d), op.b, rotation_mask(op)))


def _insert(cpu: Cpu, op: Op) -> None:
    mask = rotation_mask(op)
    _finish(cpu, op, op.a, _rotated(cpu.general(op.d), op.b, mask) + (cpu.general(op.a) & WORD - mask))


def _rotate_by_register(cpu: Cpu, op: Op) -> None:
    value, count = cpu.general(op.d), cpu.kept(cpu.general(op.b) & 31)
    rotated = cpu.call("shift_left", value, count) | cpu.call("shift_right", value, 32 - count)
    _finish(cpu, op, op.a, rotated & rotation_mask(op))


def _shift(function: str, cpu: Cpu, op: Op) -> None:
    _finish(cpu, op, op.a, cpu.call(function, cpu.general(op.d), cpu.general(op.b) & 63))


def _shift_signed(cpu: Cpu, op: Op) -> None:
    word = cpu.general(op.d)
    value = cpu.kept(cpu.signed(word))
    # The carry tells that a negative number has lost a 1, so that adding it rounds the result toward zero.
    if op.name == "srawi":
        result = value >> op.b
        cpu.set_flag(CARRY, lambda: (value < 0) & (word & (1 << op.b) - 1 != 0))
    else:
        count = cpu.kept(cpu.general(op.b) & 63)
        result = cpu.kept(cpu.call("shift_right", value, count))
        cpu.set_flag(CARRY, lambda: (value < 0) & (cpu.call("shift_left", result & WORD, count) != word))
    _finish(cpu, op, op.a, result & WORD)


def _extend(bits: int, cpu: Cpu, op: Op) -> None:
    _finish(cpu, op, op.a, cpu.signed(cpu.general(op.d), bits) & WORD)


def _count_leading_zeros(cpu: Cpu, op: Op) -> None:
    _finish(cpu, op, op.a, cpu.call("leading_zeros", cpu.general(op.d)))


# Comparisons.


def compared(cpu: Cpu, op: Op) -> tuple[Value, Value]:
    """Return the two integers whose order a comparison records."""
    is_signed = op.name in ("cmp", "cmpi")
    left = cpu.general(op.a)
    if op.name.endswith("i"):
        return (cpu.signed(left), op.immediate) if is_signed else (left, op.unsigned)
    right = cpu.general(op.b)
    return (cpu.signed(left), cpu.signed(right)) if is_signed else (left, right)


def _compare(cpu: Cpu, op: Op) -> None:
    cpu.set_order(op.d >> 2, *compared(cpu, op))


def _trap(cpu: Cpu, op: Op) -> None:
    if op.name == "tw" and op.a == op.b:
        a = b = 0
    else:
        a, b = cpu.general(op.a), op.immediate & WORD if op.name == "twi" else cpu.general(op.b)
    tests = (a > b, a < b, a == b, cpu.signed(a) > cpu.signed(b), cpu.signed(a) < cpu.signed(b))
    holds: Value = 0
    for bit, test in enumerate(tests):
        if op.d >> bit & 1:
            holds = holds | test
    cpu.halt_if(holds, "raises a trap exception, which is not modelled")


COMPARISONS = ("cmp", "cmpi", "cmpl", "cmpli")

DEFINITIONS: dict[str, Definition] = {
    **dict.fromkeys(_SUMS, _sum),
    "addi": partial(_add_constant, 0),
    "addis": partial(_add_constant, 16),
    **dict.fromkeys(("mulli", "mullw"), _multiply),
    "mulhw": partial(_multiply_high, True),
    "mulhwu": partial(_multiply_high, False),
    "divw": partial(_divide, True),
    "divwu": partial(_divide, False),
    **dict.fromkeys(_LOGIC, _logic),
    **dict.fromkeys(_WITH_CONSTANT, _logic_with_constant),
    "xoris": _flip_upper,
    "rlwinm": _rotate,
    "rlwimi": _insert,
    "rlwnm": _rotate_by_register,
    "slw": partial(_shift, "shift_left"),
    "srw": partial(_shift, "shift_right"),
    **dict.fromkeys(("sraw", "srawi"), _shift_signed),
    "extsb": partial(_extend, 8),
    "extsh": partial(_extend, 16),
    "cntlzw": _count_leading_zeros,
    **dict.fromkeys(COMPARISONS, _compare),
    **dict.fromkeys(("tw", "twi"), _trap),
}
