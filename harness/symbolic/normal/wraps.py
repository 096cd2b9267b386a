"""Remainders by constants. Wrapping a number to a width is the remainder by a power of two.

A machine wraps after every step, and a port perhaps only at the end. To give both one form, the term under a
remainder is *loosened*: it is replaced by the simplest term that leaves the same remainder, which drops inner wraps.
"""

from collections.abc import Iterator
from functools import reduce

from ..term import (
    AND,
    AT_MOST,
    CHOICE,
    CONSTANT,
    PRODUCT,
    QUOTIENT,
    REMAINDER,
    SELECTION,
    SUM,
    ZERO,
    Term,
    constant,
    is_call,
    is_condition,
    remembered,
)
from .bitwise import OPERATORS, bitwise, ones, possible_bits, trailing_zeros
from .choices import choice, selection, two_values
from .comparisons import SHALLOW
from .functions import left_over
from .products import MOST_FACTORS, product
from .quotients import quotient, split_low_part
from .sums import (
    FEW_ATOMS,
    Weights,
    accumulate,
    affine,
    atoms,
    centred,
    combine,
    fitted,
    half_turned,
    is_sign_test,
    multiple_in,
    parts,
    plain_remainder,
    plus,
    total,
)

REACH = 4
"""How many levels of atoms a remainder looks into. The limit keeps the work for each operation small."""
WORD_VALUES = 1 << 32
MOST_RUNS = 3
"""A mask with more runs of ones stays an AND. One with fewer becomes a sum of fields."""


@remembered
def remainder(term: Term, modulus: int, reach: int = REACH) -> Term:
    """Returns `term % modulus`, for a positive modulus."""
    if modulus == 1:
        return ZERO
    fit = fitted(term, modulus)
    if fit and not _is_complement(term, modulus):
        return fit
    loose = loosen(term, modulus, reach)
    cases = two_values(loose)
    if cases:
        return choice(cases[0], constant(cases[1] % modulus), constant(cases[2] % modulus))
    for candidate in _congruent_forms(loose, modulus):
        fit = fitted(candidate, modulus)
        if fit:
            return fit
    split = split_low_part(loose, modulus)
    if split:
        factor, upper, lower = split
        carry = quotient(lower, factor)
        # The atoms stay as they are, so that the shifts and additions of a multiplication come together again.
        return plus(plus(lower, carry, -factor), remainder(plus(upper, carry), modulus // factor, 0), factor)
    return _pushed_in(loose, modulus, reach) or plain_remainder(loose, modulus)


@remembered
def settle_shifted(term: Term) -> Term:
    """Looks into the wraps that a left shift has left, for when a right shift shows them to be meant as wraps."""
    offset, weights = parts(term)
    is_shifted = any(atom.op == REMAINDER and weight % 2 == 0 for atom, weight in weights.items())
    if not is_shifted or len(weights) > FEW_ATOMS:
        return term
    settled = [remainder(atom.operands[0], atom.data) if atom.op == REMAINDER else atom for atom in weights]
    return combine(offset, zip(settled, weights.values(), strict=True))


def _is_complement(term: Term, modulus: int) -> bool:
    """Says whether the term is like `~wrap(x)`, whose normal form is that of `wrap(~x)`."""
    if term.op != SUM or term.data[1] != (-1,):
        return False
    return term.operands[0].op == REMAINDER and term.operands[0].data == modulus


def _congruent_forms(loose: Term, modulus: int) -> Iterator[Term]:
    """Yields terms that leave the same remainder as a loosened one. One of them may need no wrap."""
    yield loose
    offset, weights = parts(loose)
    if len(weights) > FEW_ATOMS:
        return
    # In `x + 3 * (x < 0)`, loosening has dropped the wrap of the first x only. This puts it back.
    for atom in weights:
        for inner in _wrapped_within(atom, modulus):
            factor = multiple_in(weights, inner)
            if factor:
                yield combine(0, [(loose, 1), (plain_remainder(inner, modulus), factor), (inner, -factor)])
    if any(weight < 0 for weight in weights.values()):
        yield total(offset, {atom: weight % modulus for atom, weight in weights.items()})


def _wrapped_within(atom: Term, modulus: int) -> Iterator[Term]:
    """Yields the terms that a comparison or a quotient uses wrapped."""
    if atom.op in (AT_MOST, QUOTIENT):
        for wrapped in atoms(atom.operands[0]):
            if wrapped.op == REMAINDER and wrapped.data == modulus:
                yield wrapped.operands[0]
        if is_sign_test(atom, modulus):
            yield half_turned(atom.operands[0], modulus)


def _pushed_in(loose: Term, modulus: int, reach: int) -> Term | None:
    """Moves a remainder into the one atom of a sum, where the normal form has it there."""
    offset, weights = parts(loose)
    if len(weights) != 1:
        return None
    [(atom, weight)] = weights.items()
    if atom.op == QUOTIENT and _is_power_of_two(atom.data * modulus) and abs(weight) == 1:
        dividend = affine(atom.operands[0], weight, offset * atom.data + (atom.data - 1 if weight < 0 else 0))
        if reach or atom.depth <= SHALLOW:
            return quotient(remainder(dividend, modulus * atom.data, max(reach - 1, 0)), atom.data)
        return quotient(plain_remainder(dividend, modulus * atom.data), atom.data)
    if not reach:
        return None
    if atom.op == CHOICE:
        a, b = (remainder(affine(side, weight, offset), modulus, reach - 1) for side in atom.operands[1:])
        return choice(atom.operands[0], a, b)
    if atom.op == SELECTION and all(entry.op == CONSTANT for entry in atom.operands[1:]):
        entries = [constant((weight * entry.data + offset) % modulus) for entry in atom.operands[1:]]
        return selection(atom.operands[0], entries)
    if atom.op in OPERATORS and atom is loose and _is_power_of_two(modulus):
        return _bitwise(atom.op, [remainder(operand, modulus, reach - 1) for operand in atom.operands], reach - 1)
    return None


def _is_power_of_two(value: int) -> bool:
    return not value & (value - 1)


@remembered
def loosen(term: Term, modulus: int, reach: int = REACH) -> Term:
    """Returns the simplest term that leaves the same remainder."""
    loose = _loosen_atoms(term, modulus, reach)
    if reach and 1 < len(atoms(loose)) <= FEW_ATOMS:
        for atom in atoms(loose):
            for zero in _identities(atom, loose, reach - 1):
                shorter = _shortened(loose, atom, _loosen_atoms(zero, modulus, reach))
                if shorter:
                    return _loosen_atoms(shorter, modulus, 0)
    return loose


def _loosen_atoms(term: Term, modulus: int, reach: int) -> Term:
    offset, weights = parts(term)
    loose: Weights = {}
    for atom, weight in weights.items():
        if weight % modulus == 0:
            continue
        if atom.op == PRODUCT and reach and any(_is_needless(factor, weight, modulus) for factor in atom.operands):
            factors = [
                _loosen_atoms(factor, factor.data, 0) if _is_needless(factor, weight, modulus) else factor
                for factor in atom.operands
            ]
            simpler = reduce(product, [_narrow(factor, modulus, reach - 1) for factor in factors])
        elif not _is_needless(atom, weight, modulus):
            simpler = _loosen_atom(atom, modulus, reach)
        elif reach and atom.data != modulus:
            simpler = _loosen_atoms(affine(atom.operands[0], weight), modulus, reach - (atom.depth > SHALLOW))
            weight = 1
        else:
            simpler = atom.operands[0]
        offset += accumulate(loose, weight, simpler)
    return total(centred(offset, modulus), {atom: centred(weight, modulus) for atom, weight in loose.items()})


def _is_needless(atom: Term, weight: int, modulus: int) -> bool:
    """Says whether the atom is a wrap that makes no difference. With an even coefficient, it may be a narrower one."""
    return atom.op == REMAINDER and weight * atom.data % modulus == 0


def _loosen_atom(atom: Term, modulus: int, reach: int) -> Term:
    if atom.op == REMAINDER:
        return atom
    if not reach or not atom.operands or is_condition(atom):
        return atom
    # A small atom holds no wrap that could go, unless it only passes on values that were wrapped to signed ones.
    is_small = -modulus <= 2 * atom.low and 2 * atom.high < modulus
    if is_small and atom.op != CHOICE and (atom.op not in OPERATORS or atom.low >= 0):
        return atom
    return _loosen_operands(atom, modulus, reach - 1)


@remembered
def _loosen_operands(atom: Term, modulus: int, reach: int) -> Term:
    first, *others = atom.operands
    if atom.op == PRODUCT:
        return reduce(product, [_narrow(factor, modulus, reach) for factor in atom.operands])
    if atom.op == CHOICE:
        return choice(first, loosen(others[0], modulus, reach), loosen(others[1], modulus, reach))
    if atom.op == SELECTION:
        return selection(first, [loosen(entry, modulus, reach) for entry in others])
    if not _is_power_of_two(modulus):
        return atom
    if atom.op == QUOTIENT and _is_power_of_two(atom.data):
        return quotient(loosen(first, modulus * atom.data, reach), atom.data)
    if atom.op in OPERATORS:
        return _bitwise(atom.op, [_narrow_bits(operand, modulus, reach) for operand in atom.operands], reach)
    return atom


def _narrow(factor: Term, modulus: int, reach: int) -> Term:
    """Loosens a factor. One that would be much wider keeps its wrap, or intervals would grow without end in a loop."""
    loose = loosen(factor, modulus, reach)
    if loose.high - loose.low <= 2 * max(modulus, WORD_VALUES):
        return loose
    [atom, *others] = atoms(loose)
    is_plain_product = atom.op == PRODUCT and not others and parts(loose)[0] == 0
    if is_plain_product and len(atom.operands) <= MOST_FACTORS // 2:
        return loose
    if not others and parts(loose)[0] == 0:
        return affine(remainder(atom, modulus, reach), parts(loose)[1][atom])
    return remainder(loose, modulus, reach)


def _narrow_bits(operand: Term, modulus: int, reach: int) -> Term:
    """Wraps the operand of a bitwise operation, unless it stands for a signed number that needs no wrap."""
    loose = loosen(operand, modulus, reach)
    if loose.op != CONSTANT and -modulus <= 2 * loose.low and 2 * loose.high < modulus:
        return loose
    return remainder(operand, modulus, reach)


def _bitwise(op: int, operands: list[Term], reach: int) -> Term:
    if op == AND and operands[-1].op == CONSTANT:
        return mask(bitwise(AND, operands[:-1]), operands[-1].data, reach)
    return bitwise(op, operands)


def rejoin(term: Term) -> Term:
    """Shortens a sum by `x == d * (x // d) + x % d`. That joins split bytes, and finds remainders in longhand."""
    while 1 < len(atoms(term)) <= FEW_ATOMS:
        zeros = ((atom, zero) for atom in atoms(term) for zero in _identities(atom, term, REACH))
        candidates = (_shortened(term, atom, zero) for atom, zero in zeros)
        shorter = next(filter(None, candidates), None)
        if shorter is None:
            break
        term = shorter
    return term


def _identities(atom: Term, within: Term, reach: int) -> Iterator[Term]:
    """Yields sums that are always 0, and that may let an atom of a sum cancel with others."""
    if atom.op == QUOTIENT:
        dividend, divisor = atom.operands[0], atom.data
        weight = parts(within)[1][atom]
        # The rest of the dividend may be there whole, or without its lowest bits.
        for unit in dict.fromkeys([1, *[other.data for other in atoms(within) if other.op == QUOTIENT]]):
            if unit < divisor and divisor % unit == 0 and weight % (divisor // unit) == 0:
                lower = quotient(remainder(dividend, divisor, reach), unit)
                yield combine(0, [(atom, divisor // unit), (lower, 1), (quotient(dividend, unit), -1)])
    elif atom.op == PRODUCT:
        for factor in atom.operands:
            if is_call(factor, "divide"):
                a, b = factor.operands
                yield combine(0, [(product(factor, b), 1), (left_over(a, b), 1), (a, -1)])


def _shortened(term: Term, atom: Term, zero: Term) -> Term | None:
    """Subtracts the multiple of `zero` that removes the atom, if the result has fewer atoms."""
    weight = parts(zero)[1].get(atom)
    if not weight:
        return None
    factor, left = divmod(parts(term)[1][atom], weight)
    if left:
        return None
    shorter = plus(term, zero, -factor)
    return shorter if len(atoms(shorter)) < len(atoms(term)) else None


@remembered
def mask(term: Term, bits: int, reach: int = REACH) -> Term:
    """Returns `term & bits`."""
    if term.op == CONSTANT:
        return constant(term.data & bits)
    possible = possible_bits(term)
    if not possible & ~bits:
        return term
    if not possible & bits:
        return ZERO
    if term.low >= 0:
        bits &= ones(term.high.bit_length())
    runs = _runs(bits)
    if len(runs) > MOST_RUNS:
        if bits > 0:
            term = remainder(term, 1 << bits.bit_length(), reach)
        return bitwise(AND, [term, constant(bits)])
    fields = []
    for start, end in runs:
        below_end = term if end is None else remainder(term, 1 << end, reach)
        fields.append((quotient(below_end, 1 << start), 1 << start))
    return combine(0, fields)


def _runs(bits: int) -> list[tuple[int, int | None]]:
    """Returns where each run of ones starts and ends. The last run of a negative number has no end."""
    runs: list[tuple[int, int | None]] = []
    while bits:
        start = trailing_zeros(bits)
        carried = bits + (1 << start)
        runs.append((start, trailing_zeros(carried) if carried else None))
        bits &= carried
    return runs
