"""The meanings of the FPU's and VU0's arithmetic. The machine's own definitions would fork on every flag."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from ...numbers import softfloat
from ...numbers.softfloat import EXPONENT, LARGEST, SIGN
from ...symbolic import Number, negate, ps2, signed, truth, wrap
from ..lift.meaning import Lazy, State, forced
from ..mips.cells import CONDITION
from ..mips.decode import MipsInstruction
from . import fpu, vu0, vu0_flags
from .cells import NAMES, Definition, EeCellCpu
from .decode import written_lanes
from .state import ACC_OVERFLOW, VF, VU_ACC, VU_ACC_OVERFLOW
from .vu0_flags import lane_bit

_SELECTIONS = {"max": ps2.maximum, "mini": ps2.minimum}


def _has(result: Number, flag: int) -> Number:
    return result >> flag.bit_length() - 1 & 1


def _update(state: State, cell: str, kept: int, raised: Callable[[], Number]) -> None:
    """Clear some bits of a register of flags and raise others, once that register is read."""
    before = state.held(cell)
    state.set(cell, Lazy(lambda: forced(before) & kept | raised()))


def _with_sticky(raised: Number) -> Number:
    return raised | raised >> fpu.STICKY_SHIFT


def _compute(cpu: EeCellCpu, operation: str, accumulator: Callable[[], Number], a: Number, b: Number) -> Number:
    operands = (accumulator(), a, b) if operation in ("madd", "msub") else (a, b)
    result: Number = getattr(cpu.floats, operation)(*operands)
    return result


def _divide(cpu: EeCellCpu, operation: str, a: Number, b: Number) -> tuple[Number, Callable[[], tuple[Number, Number]]]:
    """Return the divider's result, and a function that says whether it raises INVALID and whether DIVIDE."""
    divisor = b if operation == "div" else cpu.floats.sqrt(b)

    def raised() -> tuple[Number, Number]:
        is_negative = 0 if operation == "div" else ps2.rank(b) < 0
        by_zero = 0 if operation == "sqrt" else (divisor & EXPONENT) == 0
        has_dividend = truth(a & EXPONENT)
        return is_negative | by_zero & negate(has_dividend), by_zero & has_dividend

    return wrap(divisor if operation == "sqrt" else cpu.floats.div(a, divisor), 32), raised


# The FPU.


def _arithmetic(operation: str, to_accumulator: bool, cpu: EeCellCpu, op: MipsInstruction) -> None:
    state = cpu.state

    def accumulator() -> Number:
        return state.get("acc") + state.get(NAMES[ACC_OVERFLOW]) * softfloat.OVERFLOW

    def raised() -> Number:
        now = _has(result, softfloat.OVERFLOW) * fpu.OVERFLOW + _has(result, softfloat.UNDERFLOW) * fpu.UNDERFLOW
        return _with_sticky(now) | _has(result, softfloat.PRODUCT_UNDERFLOW) * fpu.STICKY_UNDERFLOW

    result = _compute(cpu, operation, accumulator, state.get(f"f{op.fs}"), state.get(f"f{op.ft}"))
    state.set("acc" if to_accumulator else f"f{op.fd}", wrap(result, 32))
    if to_accumulator:
        state.set(NAMES[ACC_OVERFLOW], _has(result, softfloat.OVERFLOW))
    _update(state, "fcr31", ~(fpu.OVERFLOW | fpu.UNDERFLOW), raised)


def _quotient(operation: str, cpu: EeCellCpu, op: MipsInstruction) -> None:
    state = cpu.state
    result, raised = _divide(
        cpu, operation, 0 if operation == "sqrt" else state.get(f"f{op.fs}"), state.get(f"f{op.ft}")
    )

    def flags() -> Number:
        invalid, divide = raised()
        return _with_sticky(invalid * fpu.INVALID + divide * fpu.DIVIDE)

    state.set(f"f{op.fd}", result)
    _update(state, "fcr31", ~(fpu.INVALID | fpu.DIVIDE), flags)


def _simple(compute: Callable[..., Number], operands: int, clears: bool, cpu: EeCellCpu, op: MipsInstruction) -> None:
    state = cpu.state
    state.set(f"f{op.fd}", wrap(compute(*(state.get(f"f{n}") for n in (op.fs, op.ft)[:operands])), 32))
    if clears:
        _update(state, "fcr31", ~(fpu.OVERFLOW | fpu.UNDERFLOW), int)


def _compare(test: Callable[[Number, Number], Number], cpu: EeCellCpu, op: MipsInstruction) -> None:
    cpu.state.set(CONDITION, test(ps2.rank(cpu.state.get(f"f{op.fs}")), ps2.rank(cpu.state.get(f"f{op.ft}"))))


# VU0.


def _lane(form: vu0.Form, cpu: EeCellCpu, op: MipsInstruction, lane: int) -> Number:
    a, b = (cpu.words[offset // 4] for offset in form.operands(op, lane))
    if form.operation in _SELECTIONS:
        return _SELECTIONS[form.operation](a, b)

    def accumulator() -> Number:
        has_overflowed = _has(cpu.words[VU_ACC_OVERFLOW // 4], lane_bit(lane))
        bits: Number = cpu.words[VU_ACC // 4 + lane]
        return bits + has_overflowed * softfloat.OVERFLOW

    return _compute(cpu, form.operation, accumulator, a, b)


def _vector_arithmetic(form: vu0.Form, cpu: EeCellCpu, op: MipsInstruction) -> None:
    results = {lane: _lane(form, cpu, op, lane) for lane in form.lanes(op)}
    if form.operation not in _SELECTIONS:
        cpu.state.set("vmac", Lazy(partial(_mac_flags, results)))
        _update(cpu.state, "vstatus", vu0_flags.STATUS_BITS & ~vu0_flags.OF_ARITHMETIC, partial(_status_flags, results))
    destination = form.destination(op)
    if destination is None:
        return
    for lane, result in results.items():
        cpu.words[destination // 4 + lane] = wrap(result, 32)
        if form.to_accumulator:
            others = cpu.words[VU_ACC_OVERFLOW // 4] & ~lane_bit(lane)
            cpu.words[VU_ACC_OVERFLOW // 4] = others | _has(result, softfloat.OVERFLOW) * lane_bit(lane)


def _conditions(result: Number) -> list[Number]:
    flags = (SIGN, softfloat.UNDERFLOW, softfloat.OVERFLOW)
    return [(result & EXPONENT) == 0, *(_has(result, flag) for flag in flags)]


def _mac_flags(results: dict[int, Number]) -> Number:
    mac: Number = 0
    for lane, result in results.items():
        for group, holds in enumerate(_conditions(result)):
            mac += holds * (lane_bit(lane) << 4 * group)
    return mac


def _status_flags(results: dict[int, Number]) -> Number:
    raised: Number = 0
    for result in results.values():
        for group, holds in enumerate(_conditions(result)):
            raised |= holds * ((1 | 1 << vu0_flags.STICKY_SHIFT) << group)
        raised |= _has(result, softfloat.PRODUCT_UNDERFLOW) * (vu0_flags.UNDERFLOW << vu0_flags.STICKY_SHIFT)
    return raised


def _vector_quotient(cpu: EeCellCpu, op: MipsInstruction) -> None:
    a, b = (cpu.words[offset // 4] for offset in vu0.divider_operands(op))
    result, raised = _divide(cpu, op.name.removeprefix("v"), a, b)

    def flags() -> Number:
        invalid, divide = raised()
        return (invalid * vu0_flags.INVALID + divide * vu0_flags.DIVIDE) * (1 | 1 << vu0_flags.STICKY_SHIFT)

    cpu.state.set("q", result)
    _update(cpu.state, "vstatus", vu0_flags.STATUS_BITS & ~vu0_flags.OF_DIVISION, flags)


def _each_lane(convert: Callable[[Number], Number], cpu: EeCellCpu, op: MipsInstruction) -> None:
    if op.ft:
        for lane in written_lanes(op):
            cpu.words[VF // 4 + 4 * op.ft + lane] = wrap(convert(cpu.words[VF // 4 + 4 * op.fs + lane]), 32)


def _from_fixed_point(fraction_bits: int, word: Number) -> Number:
    return ps2.from_int(signed(word, 32), fraction_bits)


_FRACTION_BITS = (0, 4, 12, 15)

DEFINITIONS: dict[str, Definition] = {
    **{f"{name}.s": partial(_arithmetic, name, False) for name in fpu.ARITHMETIC},
    **{f"{name}a.s": partial(_arithmetic, name, True) for name in fpu.ARITHMETIC},
    **{f"{name}.s": partial(_quotient, name) for name in ("div", "sqrt", "rsqrt")},
    "mov.s": partial(_simple, lambda a: a, 1, False),
    "abs.s": partial(_simple, lambda a: a & LARGEST, 1, True),
    "neg.s": partial(_simple, lambda a: a ^ SIGN, 1, True),
    "max.s": partial(_simple, ps2.maximum, 2, True),
    "min.s": partial(_simple, ps2.minimum, 2, True),
    "cvt.w.s": partial(_simple, ps2.to_int, 1, False),
    "cvt.s.w": partial(_simple, partial(_from_fixed_point, 0), 1, False),
    "c.f.s": partial(_compare, lambda a, b: 0),
    "c.eq.s": partial(_compare, operator.eq),
    "c.lt.s": partial(_compare, operator.lt),
    "c.le.s": partial(_compare, operator.le),
    **{name: partial(_vector_arithmetic, form) for name, form in vu0.FORMS.items()},
    **dict.fromkeys(vu0.LATENCY, _vector_quotient),
    **{f"vitof{bits}": partial(_each_lane, partial(_from_fixed_point, bits)) for bits in _FRACTION_BITS},
    **{f"vftoi{bits}": partial(_each_lane, partial(ps2.to_int, fraction_bits=bits)) for bits in _FRACTION_BITS},
}
