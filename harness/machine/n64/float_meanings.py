"""The meanings of the FPU's operations. The machine's own definitions work only on plain numbers.

Whether an operation traps or underflows is a decision of the path. What is left is plain IEEE 754, so that its terms
are the very ones that a port's arithmetic gives.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...symbolic import Number, ieee, negate, pin, signed, wrap
from ...symbolic.ieee import DOWN, NEAREST, UP, Format
from ..lift.meaning import Lazy, LeftToMachine, State, forced
from ..mips.cells import CONDITION
from ..mips.decode import MipsInstruction
from ..mips.state import CONDITION_BIT
from . import floats, fpu
from .cells import CAUSES, FLAGS, MODE, Definition, VrCellCpu
from .floats import CAUSE_SHIFT, ENABLE_SHIFT, FLAG_SHIFT, FORMATS, INTEGERS, least_normal
from .forms import FORMS, SIZES, Form

_TRAP = partial(floats.trap, "computes with floats")
"""Makes a halt that only ends a meaning. The machine's own says what went wrong."""
_BEYOND_ANY_INTEGER = 1 << 62


def _leave(what: str, form: Form, cpu: VrCellCpu, op: MipsInstruction) -> LeftToMachine:
    """Leave an operation to the machine. The sticky flags, which have a history of their own, may then be anything."""
    reads = [f"f{number}{half}" for number in form.operands(op) for half in ("", "+4")[: SIZES[form.source] // 4]]
    writes = [f"f{op.fd}", f"f{op.fd}+4"] if form.target else [CONDITION]
    return LeftToMachine(what, reads, [*writes, CAUSES], spoils=[FLAGS])


def _note(state: State, raised: Callable[[], Number]) -> None:
    """Set the causes and add to the flags, once anything reads them."""
    before, causes = state.held(FLAGS), Lazy(raised)
    state.set(CAUSES, causes)
    state.set(FLAGS, Lazy(lambda: forced(before) | causes.force()))


def _size(form: Format, bits: Number) -> Number:
    return ieee.absolute(form, bits)


def _is_usable(form: Format, bits: Number) -> Number:
    """Return the condition that a float is neither a NaN nor denormal."""
    size = _size(form, bits)
    return negate(ieee.is_nan(form, bits)) & ((size == 0) | (size >= least_normal(form)))


def _differs(form: Format, result: Callable[[str], Number]) -> Number:
    """Return the condition that a result is inexact, which it is if rounding up and down give different numbers."""
    return negate(ieee.equal(form, result(UP), result(DOWN)))


def _operate(form: Form, cpu: VrCellCpu, op: MipsInstruction) -> None:
    if not form.is_implemented:
        raise _TRAP()
    mode = pin(cpu.state.get(MODE))
    if mode >> ENABLE_SHIFT & 31 & ~floats.INVALID:
        raise _leave("float exceptions that are enabled", form, cpu, op)
    operands = [cpu.float_bits(number, SIZES[form.source]) for number in form.operands(op)]
    if form.operation == "c":
        _compare(form, mode, cpu, *operands)
        return
    if form.source in INTEGERS:
        result = _from_integer(form, mode, cpu, signed(operands[0], 8 * SIZES[form.source]))
    elif form.target in INTEGERS:
        result = _to_integer(form, mode, cpu, operands[0])
    else:
        result = _arithmetic(form, mode, cpu, op, operands)
    cpu.set_float_bits(op.fd, 8, wrap(result, 8 * SIZES[form.target]))


def _compare(form: Form, mode: int, cpu: VrCellCpu, a: Number, b: Number) -> None:
    source, condition = FORMATS[form.source], form.condition
    is_unordered = ieee.is_nan(source, a) | ieee.is_nan(source, b)
    is_invalid = is_unordered
    if not condition & floats.SIGNALS:
        is_invalid = is_unordered & (
            (_size(source, a) >= source.default_nan) | (_size(source, b) >= source.default_nan)
        )
    if mode >> ENABLE_SHIFT & floats.INVALID:
        cpu.require_of_floats(negate(is_invalid), _TRAP)
    tests = {floats.IF_EQUAL: ieee.equal, floats.IF_LESS: ieee.less, floats.IF_EQUAL | floats.IF_LESS: ieee.less_equal}
    test = tests.get(condition & (floats.IF_EQUAL | floats.IF_LESS))
    holds = test(source, a, b) if test else 0
    if condition & floats.IF_UNORDERED:
        holds |= is_unordered
    cpu.state.set(CONDITION, holds)
    _note(cpu.state, lambda: is_invalid * floats.INVALID)


def _from_integer(form: Form, mode: int, cpu: VrCellCpu, integer: Number) -> Number:
    target = FORMATS[form.target]
    cpu.require_of_floats((integer >= floats.CONVERTIBLE.start) & (integer < floats.CONVERTIBLE.stop), _TRAP)
    _note(cpu.state, partial(_differs, target, partial(ieee.from_int, target, integer)))
    return ieee.from_int(target, integer, floats.rounding_of(form, mode))


def _to_integer(form: Form, mode: int, cpu: VrCellCpu, bits: Number) -> Number:
    source, possible = FORMATS[form.source], INTEGERS[form.target]
    convert = partial(ieee.to_int, source, bits, -_BEYOND_ANY_INTEGER, _BEYOND_ANY_INTEGER)
    rounding = floats.rounding_of(form, mode)
    cpu.require_of_floats(_is_usable(source, bits), _TRAP)
    cpu.require_of_floats((convert(rounding) >= possible.start) & (convert(rounding) < possible.stop), _TRAP)
    _note(cpu.state, lambda: convert(UP) != convert(DOWN))
    return ieee.to_int(source, bits, possible.start, possible.stop - 1, rounding)


def _ieee_result(form: Form, operands: list[Number], rounding: str) -> Number:
    source = FORMATS[form.source]
    if form.operation == "cvt":
        return ieee.convert(source, FORMATS[form.target], operands[0], rounding)
    if form.operation in ("abs", "neg"):
        return (ieee.absolute if form.operation == "abs" else ieee.neg)(source, operands[0])
    result: Number = getattr(ieee, form.operation)(source, *operands, rounding)
    return result


def _arithmetic(form: Form, mode: int, cpu: VrCellCpu, op: MipsInstruction, operands: list[Number]) -> Number:
    source, target, known = FORMATS[form.source], FORMATS[form.target], cpu.state.known
    rounding = floats.rounding_of(form, mode)
    result = _ieee_result(form, operands, rounding)
    if not mode >> ENABLE_SHIFT & floats.INVALID and known(ieee.is_nan(target, result)):
        raise _leave("a NaN", form, cpu, op)
    for bits in operands:
        cpu.require_of_floats(_is_usable(source, bits), _TRAP)
    if rounding != NEAREST and known(_size(target, result) >= target.infinity - 1):
        raise _leave("a float that may have overflowed", form, cpu, op)
    if form.operation in ("abs", "neg") or (form.source, form.target) == ("s", "d"):
        _note(cpu.state, int)
        return result
    is_usable, is_large_enough = _is_usable(target, result), negate(_is_nearly_tiny(form, operands, result))
    if cpu.stops_at_underflow:
        cpu.require_of_floats(is_usable, _TRAP)
        cpu.require_of_floats(is_large_enough, _TRAP)
    if cpu.stops_at_underflow or (known(is_usable) and known(is_large_enough)):
        _note(cpu.state, partial(_exceptions, form, operands, result))
        return result
    if known(ieee.is_nan(target, result)):
        raise _TRAP()
    if rounding != NEAREST or not mode & floats.FLUSH or known(_size(target, result) == least_normal(target)):
        raise _leave("a float that may have underflowed", form, cpu, op)
    _note(cpu.state, lambda: floats.UNDERFLOW | floats.INEXACT)
    return result & target.sign


def _is_nearly_tiny(form: Form, operands: list[Number], result: Number) -> Number:
    """Return the condition that a result which is not denormal comes from an underflow, or may do so."""
    if not fpu.can_round_to_least_normal(form):
        return 0
    source, target = FORMATS[form.source], FORMATS[form.target]
    is_tiny = (_size(target, result) <= least_normal(target)) & (_size(source, operands[0]) != 0)
    if form.operation == "cvt":
        return is_tiny
    return is_tiny & (_size(source, operands[1]) != (0 if form.operation == "mul" else source.infinity))


def _exceptions(form: Form, operands: list[Number], result: Number) -> Number:
    """Return what an operation raises that neither underflows nor is invalid."""
    source, target = FORMATS[form.source], FORMATS[form.target]
    is_inexact = _differs(target, partial(_ieee_result, form, operands))
    raised = is_inexact + (is_inexact & (_size(target, result) == target.infinity)) * floats.OVERFLOW
    if form.operation == "div":
        raised += ((_size(source, operands[1]) == 0) & (_size(source, operands[0]) < source.infinity)) * floats.DIVIDE
    return raised


def _read_control(cpu: VrCellCpu, op: MipsInstruction) -> None:
    get = cpu.state.get
    if fpu.check_control_register(op):
        past = (get(FLAGS) << FLAG_SHIFT) + (get(CAUSES) << CAUSE_SHIFT) + (get(CONDITION) << CONDITION_BIT)
        cpu.set_double(op.rt, past + get(MODE))
    else:
        cpu.set_double(op.rt, fpu.REVISION)


def _write_control(cpu: VrCellCpu, op: MipsInstruction) -> None:
    if fpu.check_control_register(op):
        status = cpu.word(op.rt)
        fpu.check_causes(cpu, status)
        cpu.state.set(FLAGS, wrap(status >> FLAG_SHIFT, 5))
        cpu.state.set(CAUSES, wrap(status >> CAUSE_SHIFT, 6))
        cpu.state.set(CONDITION, wrap(status >> CONDITION_BIT, 1))
        cpu.state.set(MODE, status & fpu.MODE_BITS)


DEFINITIONS: dict[str, Definition] = {
    **{name: partial(_operate, form) for name, form in FORMS.items()},
    **fpu.TRANSFERS,
    **dict.fromkeys(("mov.s", "mov.d"), lambda cpu, op: cpu.copy_float(op.fd, op.fs)),
    "cfc1": _read_control,
    "ctc1": _write_control,
}
