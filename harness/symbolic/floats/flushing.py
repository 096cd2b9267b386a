"""IEEE operations on terms for a CPU that makes zero of each result that is denormal before it is rounded."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, partial

from .. import terms
from ..term import CHOICE, CONSTANT, Function, Term, constant, is_call, remembered
from .formats import FORMATS, NEAREST, TOWARD_ZERO, Format
from .ieee_terms import absolute, arithmetic, convert, extent, float_term, negated

_DEEPEST = 24
"""How far into a term its grain is sought."""


def _least_normal(form: Format) -> int:
    return 2 * form.quiet


def _exponent(form: Format, bits: int) -> int:
    """Returns the exponent of the highest bit of a finite number that is not zero."""
    return math.frexp(form.value(bits))[1] - 1


@remembered
def _grain(form: Format, a: Term, depth: int = 0) -> float:
    """Returns an exponent such that each finite value of a float is a whole multiple of 2 to that power."""
    if a.op == CONSTANT:
        if not 0 < abs(form.value(a.data)) < math.inf:
            return math.inf
        top, bottom = form.value(a.data).as_integer_ratio()
        return (top & -top).bit_length() - bottom.bit_length()
    low, high = extent(form, a)
    nearest_to_zero = min(max(low, ~high, 1), form.infinity - 1)
    by_size = max(_exponent(form, nearest_to_zero) - form.precision + 1, _exponent(form, 1))
    return max(by_size, _grain_by_parts(form, a, depth + 1)) if depth < _DEEPEST else by_size


def _grain_by_parts(form: Format, a: Term, depth: int) -> float:
    if inner := negated(form, a):
        return _grain(form, inner, depth)
    if a.op == CHOICE:
        return min(_grain(form, each, depth) for each in a.operands[1:])
    if is_call(a, "from_int") and a.data.parameters[0] == form.width:
        return 0
    if is_call(a, "convert") and a.data.parameters[1] == form.width:
        return _grain(FORMATS[a.data.parameters[0]], a.operands[0], depth)
    if is_call(a, "ieee") and a.data.parameters[1] == form.width:
        name = a.data.parameters[0]
        return _floor(name, form, a.operands, depth) - (form.precision if name == "div" else 0)
    return -math.inf


def _floor(name: str, form: Format, operands: tuple[Term, ...], depth: int = 0) -> float:
    """Returns an exponent such that the exact result of an operation is zero, or at least 2 to that power."""
    grains = [_grain(form, operand, depth) for operand in operands]
    if name == "div":
        low, high = extent(form, operands[1])
        return grains[0] - _exponent(form, min(max(~low, high, 1), form.infinity - 1)) - 1
    if name == "fma":
        return min(grains[0], grains[1] + grains[2])
    if name == "mul":
        return sum(grains)
    return min(grains) if name in ("add", "sub") else -math.inf


def flushing_arithmetic(name: str, form: Format, nans: str, *operands: Term) -> Term:
    """Does as `ieee_terms.arithmetic` does, rounding to the nearest."""
    result = arithmetic(name, form, NEAREST, nans, *operands)
    if _floor(name, form, operands) >= _exponent(form, _least_normal(form)):
        return result
    if name in ("add", "sub"):  # A sum that is so small is exact.
        return flushed(form, result, result)
    return flushed(form, result, arithmetic(name, form, TOWARD_ZERO, nans, *operands))


def flushing_conversion(source: Format, target: Format, nans: str, a: Term) -> Term:
    """Narrows a float, rounding to the nearest."""
    result = convert(source, target, NEAREST, nans, a)
    if _grain(source, a) >= _exponent(target, _least_normal(target)):
        return result
    return flushed(target, result, convert(source, target, TOWARD_ZERO, nans, a))


def flushed(form: Format, result: Term, cut: Term) -> Term:
    """Returns a result, or a zero of its sign if it is denormal when it is `cut` toward zero instead of rounded."""
    low, high = extent(form, cut)
    least = _least_normal(form)
    if max(low, ~high) >= least or (cut is result and is_call(result, "flushed")):
        return result
    low, high = extent(form, result)
    ranks = [0 if 0 <= low <= least else low, -1 if 0 <= ~high <= least else high]
    return float_term(_flushed(form), (result, cut), form, ranks)


@cache
def _flushed(form: Format) -> Function:
    least = _least_normal(form)

    def compute(result: int, cut: int) -> int:
        return result & form.sign if cut & ~form.sign < least else result

    def define(result: Term, cut: Term) -> Term:
        is_tiny = terms.less(absolute(form, cut), constant(least))
        return terms.choice(is_tiny, terms.bit_and(result, constant(form.sign)), result)

    build: Callable[..., Term] = partial(flushed, form)
    return Function("flushed", (form.width,), compute, build, define)
