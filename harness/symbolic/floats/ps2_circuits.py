"""The PS2's float arithmetic without branches, so that the solver can reason about every bit of it.

Each function mirrors one of `numbers.softfloat`, which explains the rules, and tests hold the two together.
An operation returns its pattern, and its flags shifted down by 32 bits.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...numbers import softfloat
from ...numbers.softfloat import BOOTH_DIGITS, FRACTION, HIDDEN, INTEGER_BIAS, LARGEST, SIGN
from .. import terms
from ..term import Term, constant

OVERFLOWED = softfloat.OVERFLOW >> 32
UNDERFLOWED = softfloat.UNDERFLOW >> 32
GUARD_BITS = {"console": 1, "truncate": 3}
"""The bits that an adder keeps below the last place. With a sticky bit, three are as good as all of them."""


def _operator(operation: Callable[[Term, Term], Term], swapped: bool = False) -> Callable[[Any, Any], Wires]:
    def method(a: Any, b: Any) -> Wires:
        return Wires(operation(_term(b), _term(a)) if swapped else operation(_term(a), _term(b)))

    return method


class Wires:
    """A term with operators, so that the circuits read as the integer code that they mirror."""

    def __init__(self, term: Term) -> None:
        self.term = term

    __add__ = __radd__ = _operator(terms.add)
    __sub__ = _operator(terms.subtract)
    __rsub__ = _operator(terms.subtract, swapped=True)
    __mul__ = __rmul__ = _operator(terms.multiply)
    __floordiv__ = _operator(terms.floor_divide)
    __and__ = _operator(terms.bit_and)
    __or__ = __ror__ = _operator(terms.bit_or)
    __xor__ = _operator(terms.bit_xor)
    __lshift__ = _operator(terms.shift_left)
    __rshift__ = _operator(terms.shift_right)
    __lt__ = _operator(terms.less)
    __gt__ = _operator(terms.less, swapped=True)

    def __invert__(self) -> Wires:
        return -1 - self

    def is_zero(self) -> Wires:
        """Returns the condition that no wire is set."""
        return Wires(terms.negate(terms.truth(self.term)))


def _term(x: Wires | int) -> Term:
    return x.term if isinstance(x, Wires) else constant(x)


def _either(condition: Wires, a: Wires | int, b: Wires | int) -> Wires:
    return Wires(terms.choice(terms.truth(condition.term), _term(a), _term(b)))


def _exponent(pattern: Wires) -> Wires:
    return pattern >> 23 & 255


def _mantissa(pattern: Wires) -> Wires:
    return (pattern & FRACTION) + HIDDEN


def _pack(sign: Wires, exponent: Wires | int, mantissa: Wires) -> tuple[Wires, Wires]:
    length = Wires(terms.bit_length(mantissa.term))
    biased = length + exponent - 24
    fraction = ((mantissa << 24) >> length) & FRACTION
    size = _either(biased > 255, LARGEST, _either(biased < 1, 0, ((biased & 255) << 23) + fraction))
    return sign + size, OVERFLOWED * (biased > 255) + UNDERFLOWED * (biased < 1)


def _unless(special: Wires, pattern: Wires | int, usual: tuple[Wires, Wires]) -> tuple[Wires, Wires]:
    """Returns the pattern with no flags in a special case, and the usual result otherwise."""
    return _either(special, pattern, usual[0]), _either(special, 0, usual[1])


def _add(model: str, first: Term, second: Term) -> tuple[Term, Term]:
    x, y = Wires(first), Wires(second)
    swapped = (x & LARGEST) < (y & LARGEST)
    a, b = _either(swapped, y, x), _either(swapped, x, y)
    guard_bits = GUARD_BITS[model]
    distance = Wires(terms.clamp((_exponent(a) - _exponent(b)).term, 0, 31))
    unshifted = _mantissa(b) << guard_bits
    smaller = unshifted >> distance
    if model == softfloat.TRUNCATE.name:
        smaller = smaller | ((smaller << distance) < unshifted)
    larger = _mantissa(a) << guard_bits
    total = _either((x >> 31) ^ (y >> 31), larger - smaller, larger + smaller) & ((1 << (25 + guard_bits)) - 1)
    result = _pack(a & SIGN, _exponent(a) - guard_bits, total)
    result = _unless(total.is_zero(), 0, result)
    result = _unless(_exponent(b).is_zero(), a, result)
    word, flags = _unless(_exponent(a).is_zero(), x & y & SIGN, result)
    return word.term, flags.term


def _carry_save(a: Wires, b: Wires, c: Wires | int) -> tuple[Wires, Wires]:
    return a ^ b ^ c, (a & b | a & c | b & c) << 1


def _array_product(x: Wires, y: Wires) -> Wires:
    """Only the lowest 16 bits of the array matter, since all that it decides is one carry."""
    product = x * y
    rows, owed = [], []
    for place in range(0, 16, 2):
        group = (y << 1) >> place & 7
        multiples = [(~(x * -digit) if digit < 0 else x * digit) << place & 0xFFFF for digit in BOOTH_DIGITS]
        rows.append(Wires(terms.selection(group.term, [multiple.term for multiple in multiples])))
        owed.append(((group > 3) & (group < 7)) << place)
    low_sum, low_carry = _carry_save(rows[1], rows[2], rows[3])
    high_sum, high_carry = _carry_save(rows[4] & ~0x7FF, rows[5] & ~0xFFF, rows[6])
    low_sum, low_carry = _carry_save(rows[0], low_sum, low_carry)
    last_row = rows[7] | (owed[5] + (rows[5] & 0x400))
    high_sum, high_carry = _carry_save(last_row, high_sum, high_carry | owed[6] | rows[5] & 0x800)
    high_sum, high_carry = _carry_save(low_carry, high_sum, high_carry)
    total, carry = _carry_save(low_sum, high_sum, high_carry)
    formed = (total >> 15) + ((carry + owed[7]) >> 15)
    lost = (formed & 1) ^ (product >> 15 & 1)
    is_whole = (y & 0xFFFF).is_zero()
    return product - (_either(is_whole, 0, lost) << 15)


def _mul(model: str, first: Term, second: Term) -> tuple[Term, Term]:
    a, b = Wires(first), Wires(second)
    sign = ((a >> 31) ^ (b >> 31)) << 31
    x, y = _mantissa(a), _mantissa(b)
    product = _array_product(x, y) if model == softfloat.CONSOLE.name else x * y
    result = _pack(sign, _exponent(a) + _exponent(b) - INTEGER_BIAS, product)
    word, flags = _unless(_exponent(a).is_zero() | _exponent(b).is_zero(), sign, result)
    return word.term, flags.term


def _next_digit(total: Wires, carry: Wires) -> tuple[Wires, Wires]:
    """Returns whether the divider's next digit is 1, and whether it is -1."""
    estimate = Wires(terms.signed(((total >> 24) + (carry >> 24)).term, 8))
    return (estimate > 0) | (estimate.is_zero() & (((total | carry) & HIDDEN) > 0)), estimate < -1


def _srt(total: Wires, divisor: Wires | None) -> Wires:
    carry = result = down = Wires(constant(0))
    up = Wires(constant(1))
    for step in range(25):
        addend = (4 * result + up - down) << (24 - step) if divisor is None else divisor
        result = 2 * result + up - down
        third = _either(up, ~addend & softfloat.WORD, _either(down, addend & softfloat.WORD, 0))
        new_total, new_carry = _carry_save(total, carry + up, third)
        moved = up | down
        up, down = _next_digit(_either(moved, new_total, total), _either(moved, new_carry, carry))
        total, carry = new_total << 1 & softfloat.WORD, new_carry << 1 & softfloat.WORD
    return result & ((1 << 26) - 1)


def _div(model: str, first: Term, second: Term) -> tuple[Term, Term]:
    a, b = Wires(first), Wires(second)
    sign = ((a >> 31) ^ (b >> 31)) << 31
    x, y = _mantissa(a), _mantissa(b)
    quotient = _srt(4 * x, 4 * y) if model == softfloat.CONSOLE.name else (x << 24) // y
    result = _pack(sign, _exponent(a) - _exponent(b) + INTEGER_BIAS - 24, quotient)
    result = _unless(_exponent(a).is_zero(), sign, result)
    word, flags = _unless(_exponent(b).is_zero(), sign + LARGEST, result)
    return word.term, flags.term


def _sqrt(model: str, operand: Term) -> tuple[Term, Term]:
    a = Wires(operand)
    exponent = _exponent(a)
    x = _either(exponent & 1, _mantissa(a) << 1, _mantissa(a) << 2)
    root = _srt(x, None) >> 1 if model == softfloat.CONSOLE.name else Wires(terms.isqrt((x << 22).term))
    return _either(exponent, (((exponent + 127) >> 1) << 23) + (root & FRACTION), 0).term, constant(0)


OPERATIONS: dict[str, Callable[..., tuple[Term, Term]]] = {"add": _add, "mul": _mul, "div": _div, "sqrt": _sqrt}


def from_int(fraction_bits: int, integer: Term) -> Term:
    """Mirrors `softfloat.from_int`, without its flags."""
    value = Wires(integer)
    word, _ = _pack((value < 0) << 31, INTEGER_BIAS - fraction_bits, Wires(terms.absolute(integer)))
    return _either(value, word, 0).term


def to_int(fraction_bits: int, operand: Term) -> Term:
    """Mirrors `softfloat.to_int`."""
    a = Wires(operand)
    # Nine places to the left saturate every mantissa.
    size = (_mantissa(a) << 9) >> (INTEGER_BIAS + 9 - fraction_bits - _exponent(a))
    return terms.clamp(_either(a >> 31, 0 - size, size).term, -SIGN, LARGEST)


def rank(operand: Term) -> Term:
    """Mirrors `softfloat.rank`."""
    a = Wires(operand)
    return _either(_exponent(a), _either(a >> 31, 0 - (a & LARGEST), a & LARGEST), 0).term
