"""The PS2's float operations on terms. `numbers.softfloat` gives them their meaning.

They are opaque at first: the solver knows only that equal operands give equal results. `ps2_circuits` has their
exact definitions, for when that is not enough.
"""

from functools import cache, partial

from ...numbers import softfloat
from ...numbers.softfloat import LARGEST, SIGN, WORD
from .. import terms
from ..normal.sums import by_fingerprint
from ..term import Function, Term, call, remembered
from . import ps2_circuits

OPAQUE = "ps2"
"""The name of the functions that the solver first treats as opaque."""


@remembered
def arithmetic(name: str, model: str, part: str, *given: Term) -> Term:
    """Returns one part of the result of "add", "mul", "div" or "sqrt": its "word", or the "flags" above that."""
    operands = tuple(terms.wrap(operand, 32) for operand in given)
    if name == "add" or (name == "mul" and model == softfloat.TRUNCATE.name):
        operands = tuple(sorted(operands, key=by_fingerprint))
    if part == "flags":
        greatest = 0 if name == "sqrt" else softfloat.UNDERFLOW >> 32
    else:
        greatest = LARGEST if name == "sqrt" or all(operand.high < SIGN for operand in operands) else WORD
    return call(_arithmetic(name, model, part), operands, 0, greatest)


@cache
def _arithmetic(name: str, model: str, part: str) -> Function:
    operation = getattr(softfloat.MODELS[model], name)

    def compute(*operands: int) -> int:
        result: int = operation(*operands)
        return result & WORD if part == "word" else result >> 32

    def define(*operands: Term) -> Term:
        word, flags = ps2_circuits.OPERATIONS[name](model, *operands)
        return word if part == "word" else flags

    return Function(OPAQUE, (name, model, part), compute, partial(arithmetic, name, model, part), define)


def from_int(fraction_bits: int, integer: Term) -> Term:
    """Converts an integer, or a fixed-point number, toward zero. It gives no flags."""
    return call(_from_int(fraction_bits), (integer,), 0, LARGEST if integer.low >= 0 else WORD)


@cache
def _from_int(fraction_bits: int) -> Function:
    def compute(integer: int) -> int:
        return softfloat.from_int(integer, fraction_bits) & WORD

    define = partial(ps2_circuits.from_int, fraction_bits)
    return Function(OPAQUE, ("from_int", fraction_bits), compute, partial(from_int, fraction_bits), define)


def to_int(fraction_bits: int, a: Term) -> Term:
    """Converts toward zero, and saturates to a signed 32-bit integer."""
    a = terms.wrap(a, 32)
    return call(_to_int(fraction_bits), (a,), 0 if a.high < SIGN else -SIGN, LARGEST)


@cache
def _to_int(fraction_bits: int) -> Function:
    compute = partial(softfloat.to_int, fraction_bits=fraction_bits)
    define = partial(ps2_circuits.to_int, fraction_bits)
    return Function(OPAQUE, ("to_int", fraction_bits), compute, partial(to_int, fraction_bits), define)


def rank(a: Term) -> Term:
    """Returns an integer that orders patterns as comparisons do: all zeros are equal."""
    a = terms.wrap(a, 32)
    return call(_RANK, (a,), 0 if a.high < SIGN else -LARGEST, min(a.high, LARGEST))


_RANK = Function("ps2_rank", (), softfloat.rank, rank, ps2_circuits.rank)
