"""The meanings of the SSE instructions that compilers use for scalar floats and for copies, for the solver."""

from __future__ import annotations

import operator
from collections.abc import Callable

from ...symbolic import Number, choose, ieee, negate, pin, signed, wrap
from ..lift.meaning import Lazy, State
from .cells import read, write
from .describe import FLOAT_COMPARISONS, WHOLE_VECTOR_MOVES
from .operands import MMX, VECTORS, Address, Operand, Register, X86Decoded
from .vectors import compute, format_of, rounding_of

VectorEffect = Callable[[X86Decoded, State], None]

_HALF = 8
_BITWISE: dict[str, Callable[[Number, Number], Number]] = {
    **dict.fromkeys(("andps", "andpd", "pand"), operator.and_),
    **dict.fromkeys(("andnps", "andnpd", "pandn"), lambda a, b: wrap(~a, 64) & b),
    **dict.fromkeys(("orps", "orpd", "por"), operator.or_),
    **dict.fromkeys(("xorps", "xorpd", "pxor"), operator.xor),
}
_RELATIONS: dict[str, Callable[[ieee.Format, Number, Number], Number]] = {
    "eq": ieee.equal,
    "lt": ieee.less,
    "le": ieee.less_equal,
    "unord": lambda format, a, b: ieee.is_nan(format, a) | ieee.is_nan(format, b),
}
_OPPOSITES = {"neq": "eq", "nlt": "lt", "nle": "le", "ord": "unord"}


def effect_of(decoded: X86Decoded) -> VectorEffect | None:
    """Return the effect of a vector instruction, or None if it has none here."""
    if any(isinstance(each, Register) and each.name in MMX for each in decoded.operands):
        return None
    return _EFFECTS.get(decoded.name)


def set_order_flags(state: State, format: ieee.Format, a: Number, b: Number, cells: tuple[str, str, str]) -> None:
    """Set three cells to whether a float is below another, is equal to it, or has no order with it, which sets all."""
    below, equal, unordered = cells
    has_nan = Lazy(lambda: ieee.is_nan(format, a) | ieee.is_nan(format, b))
    state.set(below, Lazy(lambda: negate(ieee.less_equal(format, b, a))))
    state.set(equal, Lazy(lambda: ieee.equal(format, a, b) | has_nan.force()))
    state.set(unordered, has_nan)


def compare_into_flags(state: State, format: ieee.Format, a: Number, b: Number) -> None:
    """Set the flags as `comiss` and `fcomi` do."""
    set_order_flags(state, format, a, b, ("CF", "ZF", "PF"))
    state.set("SF", 0)
    state.set("LESS", 0)


def to_integer(format: ieee.Format, a: Number, bits: int, rounding: str) -> Number:
    """Convert a float to a signed integer. What does not fit gives the most negative one."""
    limit = 1 << bits - 1
    integer = ieee.to_int(format, a, -limit, limit, rounding)
    return choose(ieee.is_nan(format, a) | (integer == limit), -limit, integer)


def _halves(operand: Operand) -> tuple[Operand, Operand]:
    if isinstance(operand, Register):
        return Register(operand.name, _HALF), Register(f"{operand.name}+8", _HALF)
    assert isinstance(operand, Address)
    return operand._replace(size=_HALF), operand._replace(size=_HALF, displacement=operand.displacement + _HALF)


def _lane(operand: Operand, format: ieee.Format) -> Operand:
    return operand._replace(size=format.width // 8)


def _move_whole(decoded: X86Decoded, state: State) -> None:
    target, source = map(_halves, decoded.operands)
    for half, number in zip(target, [read(state, each) for each in source], strict=True):
        write(state, half, number)


def _move_low(decoded: X86Decoded, state: State) -> None:
    name, (target, source) = decoded.name, decoded.operands
    size = 4 if name in ("movd", "movss") else _HALF
    number = read(state, source._replace(size=size))
    clears_rest = name in ("movd", "movq") or (name in ("movss", "movsd") and isinstance(source, Address))
    if clears_rest and isinstance(target, Register) and target.name in VECTORS:
        state.set(target.name, number)
        state.set(f"{target.name}+8", 0)
    else:
        write(state, target._replace(size=size), number)


def _bitwise(decoded: X86Decoded, state: State) -> None:
    is_clearing = decoded.operands[0] == decoded.operands[1] and "xor" in decoded.name
    for target, source in zip(*map(_halves, decoded.operands), strict=True):
        write(state, target, 0 if is_clearing else _BITWISE[decoded.name](read(state, target), read(state, source)))


def _scalar(decoded: X86Decoded, state: State) -> None:
    format, operation = format_of(decoded.name), decoded.name[:-2]
    target, source = (_lane(each, format) for each in decoded.operands)
    operands = [read(state, each) for each in ([source] if operation == "sqrt" else [target, source])]
    a, b = operands[0], operands[-1]
    if operation in ("min", "max"):
        result = choose(ieee.less(format, a, b) if operation == "min" else ieee.less(format, b, a), a, b)
    elif operation.startswith("cmp"):
        relation = operation.removeprefix("cmp")
        is_so = _RELATIONS[_OPPOSITES.get(relation, relation)](format, a, b)
        result = choose(is_so, 0, -1) if relation in _OPPOSITES else choose(is_so, -1, 0)
    else:
        result = compute(operation, format, _rounding(state), *operands)
    write(state, target, result)


def _rounding(state: State) -> str:
    return rounding_of(pin(state.get("mxcsr")))


def _compare(decoded: X86Decoded, state: State) -> None:
    format = format_of(decoded.name)
    a, b = (read(state, _lane(each, format)) for each in decoded.operands)
    compare_into_flags(state, format, a, b)


def _convert(decoded: X86Decoded, state: State) -> None:
    target, source = decoded.operands
    before, after = decoded.name.split("2")
    rounding = ieee.TOWARD_ZERO if before.startswith("cvtt") else _rounding(state)
    if before.endswith("si"):
        format = format_of(after)
        write(state, _lane(target, format), ieee.from_int(format, signed(read(state, source), 32), rounding))
        return
    format = format_of(before)
    a = read(state, _lane(source, format))
    if after == "si":
        write(state, target, to_integer(format, a, 32, rounding))
    else:
        write(state, _lane(target, format_of(after)), ieee.convert(format, format_of(after), a, rounding))


_SCALAR_OPERATIONS = (
    "add",
    "sub",
    "mul",
    "div",
    "sqrt",
    "min",
    "max",
    *(f"cmp{r}" for r in (*_RELATIONS, *_OPPOSITES)),
)
_EFFECTS: dict[str, VectorEffect] = {
    **dict.fromkeys(WHOLE_VECTOR_MOVES, _move_whole),
    **dict.fromkeys(("movd", "movq", "movss", "movsd", "movlps", "movlpd"), _move_low),
    **dict.fromkeys(_BITWISE, _bitwise),
    **dict.fromkeys((name + kind for name in _SCALAR_OPERATIONS for kind in ("ss", "sd")), _scalar),
    **dict.fromkeys(FLOAT_COMPARISONS, _compare),
    **dict.fromkeys(("cvtsi2ss", "cvtsi2sd", "cvtss2sd", "cvtsd2ss"), _convert),
    **dict.fromkeys(("cvtss2si", "cvtsd2si", "cvttss2si", "cvttsd2si"), _convert),
}
