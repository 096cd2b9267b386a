"""Runs the instructions of the x87.

Unicorn runs none of them. It keeps no exception flags, sees no stack fault, and computes many results in doubles.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import cache
from typing import Protocol

from ...numbers import extended, signed, transcendental
from ...numbers.extended import DENORMAL, INDEFINITE, INVALID, SIGN, ZERO_DIVIDE, Mode, Outcome
from .operands import CARRY, PARITY, ZERO, holds
from .x87 import AFTER_RESET, C0, C1, C2, C3, CODES, DEPTH, EXCEPTIONS, X87
from .x87_forms import COMPARISONS, CONSTANTS, SIZES, Form

FORMATS = {"f32": extended.SINGLE, "f64": extended.DOUBLE}
_OPERATIONS: dict[str, Callable[[int, int, Mode], Outcome]] = {
    "add": extended.add,
    "mul": extended.multiply,
    "sub": extended.subtract,
    "subr": lambda a, b, mode: extended.subtract(b, a, mode),
    "div": extended.divide,
    "divr": lambda a, b, mode: extended.divide(b, a, mode),
}
_ON_TOP: dict[str, Callable[[int, Mode], Outcome]] = {
    "chs": lambda a, mode: (a ^ SIGN, 0),
    "abs": lambda a, mode: (a & ~SIGN, 0),
    "sqrt": extended.square_root,
    "rndint": lambda a, mode: extended.round_to_integral(a, mode.rounding),
    "2xm1": lambda a, mode: transcendental.power_of_two_minus_one(a, mode.rounding),
}
_INTO_SECOND: dict[str, Callable[[int, int, int], Outcome]] = {
    "patan": transcendental.arctangent,
    "yl2x": transcendental.times_logarithm,
    "yl2xp1": lambda y, x, rounding: transcendental.times_logarithm(y, x, rounding, added=1),
}
_OF_ANGLE = {
    "sin": transcendental.sine,
    "cos": transcendental.cosine,
    "sincos": transcendental.sine,
    "ptan": transcendental.tangent,
}
_ORDER_CODES = {-1: C0, 0: C3, 1: 0, None: C0 | C2 | C3}
_ORDER_FLAGS = {-1: CARRY, 0: ZERO, 1: 0, None: CARRY | PARITY | ZERO}
_KEEP_C1 = ("ldcw", "stcw", "stsw", "stenv", "ldenv", "save", "rstor", "clex", "nop", "free")
_DIGITS = 18
_ENVIRONMENT = struct.Struct("<3I16x")
"""The control, status and tag words. The addresses of the last instruction and its operand follow, as zeros."""
_UNUSED_HALF = 0xFFFF_0000


class Cpu(Protocol):
    """What an instruction of the x87 needs of the rest of the CPU."""

    x87: X87
    has_quieted_nan: bool

    def load_operand(self) -> int:
        """Return the bits of the instruction's operand in memory."""

    def store_operand(self, bits: int) -> None:
        """Set the instruction's operand in memory, or ax if it has none."""

    def get(self, register: str) -> int:
        """Return a register."""

    def set_arithmetic_flags(self, flags: int) -> None:
        """Set the six flags that a comparison sets."""


def run(cpu: Cpu, form: Form) -> None:
    """Run one instruction."""
    unit = cpu.x87
    if form.action not in _KEEP_C1:
        unit.status &= ~C1
    _ACTIONS[form.action](cpu, unit, form)
    for _ in range(form.pops):
        unit.pop()


def from_memory(bits: int, kind: str) -> Outcome:
    """Return the pattern of an operand in memory, and DENORMAL if it is one. A signalling NaN stays one."""
    if kind in FORMATS:
        return extended.widen(bits, FORMATS[kind])
    if kind == "f80":
        return bits, 0
    if kind == "bcd":
        size = sum((bits >> 4 * place & 15) * 10**place for place in range(_DIGITS))
        return bits & SIGN | extended.pack(size)[0], 0
    return extended.pack(signed(bits, 8 * SIZES[kind]))


def _to_memory(value: int, kind: str, rounding: int) -> Outcome:
    if kind in FORMATS:
        return extended.narrow(value, FORMATS[kind], rounding)
    if kind == "f80":
        return value, 0
    integer, flags = extended.to_integer(value, min(8 * SIZES[kind], 64), rounding)
    if kind != "bcd":
        return integer, flags
    if abs(integer) >= 10**_DIGITS:
        return INDEFINITE, INVALID
    return value & SIGN | int(str(abs(integer)), 16), flags


def second_operand(cpu: Cpu, unit: X87, form: Form) -> Outcome:
    """Return the operand that an instruction has beside st0, and DENORMAL if it was one in memory."""
    if form.memory:
        return from_memory(cpu.load_operand(), form.memory)
    return (0 if form.action == "tst" else unit.get(form.other)), 0


# Moves.


def _load(cpu: Cpu, unit: X87, form: Form) -> None:
    value, flags = second_operand(cpu, unit, form)
    if form.memory in FORMATS:
        value, flags = extended.passed_nan(value) or (value, flags)
        cpu.has_quieted_nan |= bool(flags & INVALID)
    unit.signal(flags)
    unit.push(value)


@cache
def constant(action: str, rounding: int) -> int:
    """Return the pattern that one of the CONSTANTS pushes."""
    if action in ("ld1", "ldz"):
        return extended.ONE if action == "ld1" else 0
    return transcendental.constant(f"f{action}", rounding)


def _load_constant(cpu: Cpu, unit: X87, form: Form) -> None:
    unit.push(constant(form.action, unit.mode.rounding))


def _store(cpu: Cpu, unit: X87, form: Form) -> None:
    value = unit.get(0)
    if not form.memory:
        unit.set(form.other, value)
        return
    rounding = extended.TOWARD_ZERO if form.action == "sttruncated" else unit.mode.rounding
    bits, flags = _to_memory(value, form.memory, rounding)
    unit.signal(flags)
    cpu.store_operand(bits)


def _exchange(cpu: Cpu, unit: X87, form: Form) -> None:
    top, other = unit.get(0), unit.get(form.other)
    unit.set(0, other)
    unit.set(form.other, top)


def _conditional_move(cpu: Cpu, unit: X87, form: Form) -> None:
    top, other = unit.get(0), unit.get(form.other)
    if not (unit.has(0) and unit.has(form.other)):
        unit.set(0, INDEFINITE)
    else:
        unit.set(0, other if holds(form.condition, cpu.get("flags")) else top)


# Arithmetic.


def _finish(unit: X87, target: int, outcome: Outcome, *sources: int) -> None:
    """Leave a result. If any of the registers that it came from was empty, it is a NaN instead."""
    value, flags = outcome
    if not all(map(unit.has, sources)):
        value, flags = INDEFINITE, 0
    unit.signal(flags)
    unit.set(target, value)


def _arithmetic(cpu: Cpu, unit: X87, form: Form) -> None:
    other, denormal = second_operand(cpu, unit, form)
    top = unit.get(0)
    first, second = (other, top) if form.into_other else (top, other)
    value, flags = _OPERATIONS[form.action](first, second, unit.mode)
    if denormal and not (flags & ZERO_DIVIDE or extended.is_nan(value)):
        flags |= DENORMAL
    _finish(unit, form.other if form.into_other else 0, (value, flags), 0, form.other)


def _on_top(cpu: Cpu, unit: X87, form: Form) -> None:
    _finish(unit, 0, _ON_TOP[form.action](unit.get(0), unit.mode), 0)


def _into_second(cpu: Cpu, unit: X87, form: Form) -> None:
    _finish(unit, 1, _INTO_SECOND[form.action](unit.get(1), unit.get(0), unit.mode.rounding), 0, 1)


def _scale(cpu: Cpu, unit: X87, form: Form) -> None:
    _finish(unit, 0, extended.scale(unit.get(0), unit.get(1), unit.mode.rounding), 0, 1)


def _extract(cpu: Cpu, unit: X87, form: Form) -> None:
    exponent, mantissa, flags = extended.extract(unit.get(0))
    _leave_two(unit, exponent, mantissa, flags)


def _leave_two(unit: X87, lower: int, upper: int, flags: int) -> None:
    if unit.full >> DEPTH - 1:
        lower, flags = INDEFINITE, 0
    unit.signal(flags)
    unit.set(0, lower)
    unit.push(upper)


def _remainder(cpu: Cpu, unit: X87, form: Form) -> None:
    value, flags, quotient = extended.remainder(unit.get(0), unit.get(1), form.action == "prem1")
    _finish(unit, 0, (value, flags), 0, 1)
    if quotient is None:
        unit.set_codes(CODES, C2)
    else:
        unit.set_codes(CODES, sum(code for bit, code in enumerate((C1, C3, C0)) if quotient >> bit & 1))


def _of_angle(cpu: Cpu, unit: X87, form: Form) -> None:
    angle, rounding = unit.get(0), unit.mode.rounding
    is_too_large = transcendental.is_too_large(angle)
    unit.set_codes(C2, C2 if is_too_large else 0)
    if is_too_large:
        return
    value, flags = _OF_ANGLE[form.action](angle, rounding)
    if form.action == "sincos":
        cosine, cosine_flags = transcendental.cosine(angle, rounding)
        _leave_two(unit, value, cosine, flags & ~C1 | cosine_flags)
    elif form.action == "ptan":
        _leave_two(unit, value, value if extended.is_nan(value) else extended.ONE, flags)
    else:
        _finish(unit, 0, (value, flags), 0)


# Comparisons.


def _compare(cpu: Cpu, unit: X87, form: Form) -> None:
    other, denormal = second_operand(cpu, unit, form)
    top = unit.get(0)
    order = extended.compare(top, other)
    if nan := extended.passed_nan(top, other):
        unit.signal(nan[1] if form.action.startswith("u") else INVALID)
    else:
        unit.signal(denormal | extended.denormal_flag(top, other))
    if form.action.endswith("i"):
        cpu.set_arithmetic_flags(_ORDER_FLAGS[order])
    else:
        unit.set_codes(CODES, _ORDER_CODES[order])


def _examine(cpu: Cpu, unit: X87, form: Form) -> None:
    value = unit.values[0]
    kinds = (
        (not unit.has(0), C3 | C0),
        (extended.is_unsupported(value), 0),
        (extended.is_nan(value), C0),
        (extended.is_infinite(value), C2 | C0),
        (extended.is_zero(value), C3),
        (extended.is_denormal(value), C3 | C2),
    )
    unit.set_codes(CODES, next((codes for applies, codes in kinds if applies), C2) | (C1 if value & SIGN else 0))


# Control.


def _load_control(cpu: Cpu, unit: X87, form: Form) -> None:
    unit.set_control(cpu.load_operand())
    unit.signal(unit.status)  # An exception that is flagged already takes effect once it is unmasked.


def _store_state(cpu: Cpu, unit: X87, form: Form) -> None:
    words = (unit.control, unit.status_word, unit.tag_word())
    data = _ENVIRONMENT.pack(*(word | _UNUSED_HALF for word in words))
    if form.action == "save":
        data += b"".join(value.to_bytes(SIZES["f80"], "little") for value in unit.values)
    cpu.store_operand(int.from_bytes(data, "little"))
    if form.action == "save":
        _initialise(cpu, unit, form)
    else:
        unit.set_control(unit.control | EXCEPTIONS)


def _load_state(cpu: Cpu, unit: X87, form: Form) -> None:
    bits = cpu.load_operand()
    unit.set_environment(*(bits >> 32 * number & 0xFFFF for number in range(3)))
    if form.action == "rstor":
        unit.values = [bits >> 8 * _ENVIRONMENT.size + 80 * number & 2 * SIGN - 1 for number in range(DEPTH)]
    unit.signal(unit.status)


def _initialise(cpu: Cpu, unit: X87, form: Form) -> None:
    unit.reset(AFTER_RESET)


_ACTIONS: dict[str, Callable[[Cpu, X87, Form], None]] = {
    **dict.fromkeys(_OPERATIONS, _arithmetic),
    **dict.fromkeys(_ON_TOP, _on_top),
    **dict.fromkeys(_INTO_SECOND, _into_second),
    **dict.fromkeys(_OF_ANGLE, _of_angle),
    **dict.fromkeys(COMPARISONS, _compare),
    **dict.fromkeys(CONSTANTS, _load_constant),
    **dict.fromkeys(("st", "sttruncated"), _store),
    **dict.fromkeys(("prem", "prem1"), _remainder),
    **dict.fromkeys(("stenv", "save"), _store_state),
    **dict.fromkeys(("ldenv", "rstor"), _load_state),
    "ld": _load,
    "xch": _exchange,
    "cmov": _conditional_move,
    "scale": _scale,
    "xtract": _extract,
    "xam": _examine,
    "ldcw": _load_control,
    "init": _initialise,
    "stcw": lambda cpu, unit, form: cpu.store_operand(unit.control),
    "stsw": lambda cpu, unit, form: cpu.store_operand(unit.status_word),
    "clex": lambda cpu, unit, form: unit.set_codes(~CODES, 0),
    "free": lambda cpu, unit, form: unit.free(form.other),
    "incstp": lambda cpu, unit, form: unit.turn(1),
    "decstp": lambda cpu, unit, form: unit.turn(DEPTH - 1),
    "nop": lambda cpu, unit, form: None,
}
