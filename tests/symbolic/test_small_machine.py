"""Compilers' idioms, and near misses of them, on a machine so small that every world can be tried.

The rules for those idioms are too narrow for random expressions to meet them.
"""

import itertools
import random

import pytest

from harness import symbolic as s
from harness.symbolic.solver import Solver, Status, problem

BITS = 5
RANGES = [(0, 31), (-16, 15), (0, 7), (-3, 4), (1, 20), (10, 40)]


def u(x):
    return s.wrap(x, BITS)


def i(x):
    return s.signed(x, BITS)


def flags(a, b, k):
    negative, zero = i(a - b + k[0]) < 0, u(a - b) == abs(k[1])
    overflow = s.overflows(i(a) - i(b), BITS + k[2])
    return (negative != overflow) + 2 * (s.negate(zero) & (negative == overflow)) + 4 * ((u(b) > u(a)) | zero)


def reciprocal(a, b, k):
    high = i(u(i(a) * (1365 + k[0]) >> 12))
    return high - (i(a) >> BITS - 1 + k[1])


def longhand(a, b, k):
    return u(a - u(u(a) // 3 * (3 + k[0]))) + u(a) // 6 % (3 + k[1]) * 6 + u(a) % (6 + k[2])


IDIOMS = [
    flags,
    reciprocal,
    longhand,
    lambda a, b, k: (u(k[0] - a) | u(a)) >> BITS - 1 + k[1],
    lambda a, b, k: i(u(a) + (u(i(a) >> BITS - 1) >> 3 + k[0])) >> 2 + k[1],
    lambda a, b, k: s.choose(i(a) < k[0], u(a + 3 + k[1]), u(a)),
    lambda a, b, k: u((u(a) ^ u(i(a) >> 4)) - u(i(a + k[0]) >> 4)),
    lambda a, b, k: (u(u(a) - (high := u(a) * (147 + k[0]) >> 10)) // 2 + high) >> 2 + k[1],
    lambda a, b, k: u(a * b) >> 2 | u(u(a * b >> BITS + k[0]) << 3 + k[1]),
    lambda a, b, k: u(a - 4 + k[0]) <= 9 + k[1],
    lambda a, b, k: s.choose(a * b < 40 + k[0], s.maximum(s.div(a * b, 4), k[1]), 9),
    lambda a, b, k: u(a) & (u(b) ^ 31 + k[0]),
    lambda a, b, k: u(a - s.div(a, u(b) + 1) * (u(b) + 1 + k[0])),
    lambda a, b, k: s.rem(i(a + b), 4 + k[0]),
    lambda a, b, k: (a * (b + 2) + k[0]) // 3,
    lambda a, b, k: (a * b + 2 * a + k[0]) // 3,
    lambda a, b, k: i(a * b) // (3 + k[0]),
    lambda a, b, k: s.div(a * b, 3 + k[0]),
    lambda a, b, k: i(a + b + k[0]),
    lambda a, b, k: u(a ^ b << 1 + k[0]) & 22 + k[1],
]


def program(seed):
    """Returns a generator, the ranges of two variables, and a function of them that gives a list of values."""
    rng = random.Random(seed)
    steps = [
        (rng.choice(IDIOMS), rng.randrange(count), rng.randrange(count), rng.choices([0, 0, 0, 0, 1, -1], k=3))
        for count in range(2, 6)
    ]

    def function(*values):
        values = list(values)
        for idiom, first, second, changes in steps:
            values.append(idiom(values[first], values[second], changes))
        return values

    return rng, {name: rng.choice(RANGES) for name in "xy"}, function


def terms_and_rows(limits, function):
    with s.Path():
        numbers = function(*[s.variable(name, low, low, high) for name, (low, high) in limits.items()])
    worlds = itertools.product(*[range(low, high + 1) for low, high in limits.values()])
    return [*map(s.term_of, numbers)], [function(*world) for world in worlds]


def test_terms_have_the_right_value_in_every_world(seeds=range(60)):
    for seed in seeds:
        _, limits, function = program(seed)
        terms, rows = terms_and_rows(limits, function)
        for row in rows:
            evaluation = s.Evaluation(dict(zip(limits, row, strict=False)))
            assert [evaluation(term) for term in terms] == row, (seed, row)
            assert all(term.low <= value <= term.high for term, value in evaluation.known.items()), (seed, row)


def test_the_later_stages_of_the_solver_are_sound(monkeypatch, seeds=range(60)):
    for early_stage in ("FEW_WORLDS", "FIRST_GUESSES", "MORE_GUESSES", "FIRST_SOLVING"):
        monkeypatch.setattr(problem, early_stage, 0)
    monkeypatch.setattr(problem.Guesser, "ticks_to_try_all", lambda self: 10**9)
    for seed in seeds:
        rng, limits, function = program(seed)
        terms, rows = terms_and_rows(limits, function)
        hint = rng.choice(rows)
        # The facts keep two values near those of the hint, and the goal is that two others drift apart.
        near, (a, b) = rng.sample(range(len(terms)), 2), rng.sample(range(2, len(terms)), 2)
        conditions = [s.terms.at_most(s.terms.affine(terms[n], -1, hint[n]), s.terms.constant(1)) for n in near]
        conditions += [s.terms.at_most(terms[n], s.terms.constant(hint[n])) for n in near]
        conditions.append(s.terms.differ(s.terms.affine(terms[a], 1, hint[b] - hint[a]), terms[b]))
        alike = [row for row in rows if all(0 <= hint[n] - row[n] <= 1 for n in near)]
        is_possible = any(row[a] - row[b] != hint[a] - hint[b] for row in alike)
        answer = Solver().solve(conditions, dict(zip(limits, hint, strict=False)))
        assert answer.status is (Status.FOUND if is_possible else Status.IMPOSSIBLE), seed


@pytest.mark.parametrize("low", [0, -150, 77])
def test_every_reciprocal_keeps_its_values(low):
    rng = random.Random(low)
    for _ in range(150):
        shift, high = rng.randint(8, 18), low + rng.randint(1, 300)
        factor = (rng.choice([1, 1, 3, -2, 25]) << shift) // rng.randint(1, 40) + rng.randint(-1, 2)
        offset = rng.choice([0, 0, factor * 7, rng.getrandbits(shift)])
        term = s.term_of(s.variable("x", low, low, high) * factor + offset >> shift)
        assert all(s.evaluate(term, {"x": x}) == x * factor + offset >> shift for x in range(low, high + 1))
