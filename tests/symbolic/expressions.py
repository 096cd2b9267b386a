"""Random expressions that can be computed on plain integers and on symbolic ones alike."""

import operator
import random

from harness import symbolic as s

RANGES = [(0, 1), (0, 7), (-4, 4), (3, 9), (0, 255), (-128, 127), (0, 0xFFFF), (-1000, 50)]
RANGES += [(0, 2**32 - 1), (-(2**31), 2**31 - 1)]
SMALL_RANGES = [(0, 1), (0, 7), (-4, 4), (3, 9), (-9, -2), (250, 260), (2**31 - 4, 2**31 + 4), (0, 15)]
CONSTANTS = [0, 1, -1, 2, 3, 4, 5, 7, 8, -8, 10, 16, 100, 127, 128, 205, 255, 256, 0xF0, 0x5555, 0x8000, 0xFFFF]
CONSTANTS += [2**31, 2**32 - 1, 2**32 - 4, 0x51EB851F, 0xCCCCCCCD, 0x24924925, -0x6DB6DB6D]
WIDTHS = [1, 2, 3, 8, 8, 16, 32, 32, 32]


def nonzero(x):
    return x + (x == 0)


def signed_less(a, b):
    difference = s.signed(a, 8) - s.signed(b, 8)
    return s.overflows(difference, 8) ^ (s.signed(a - b, 8) < 0)


BINARY = [operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor] * 3 + [
    operator.lt,
    operator.le,
    operator.eq,
    operator.ne,
    s.minimum,
    s.maximum,
    signed_less,
    lambda a, b: (a >= b) & (a != b),
    lambda a, b: s.choose(a < b, a + 3, a),
    lambda a, b: s.shift_left(a, b & 15, 32),
    lambda a, b: s.shift_right(a, b & 7),
    lambda a, b: s.select([a, 5, b, -7], a & 3),
    lambda a, b: s.join_bytes(s.split_bytes(a, 4, "big")[1:3] + s.split_bytes(b, 2, "big"), "big"),
]
DIVISIONS = [operator.floordiv, operator.mod, s.div, s.rem, lambda a, b: a - s.div(a, b) * b]
UNARY = [operator.neg, abs, s.bit_length, s.bit_count, s.negate, lambda a: -1 - a, lambda a: s.isqrt(a & 0xFFFF)]
UNARY += [lambda a: a * a, lambda a: s.select([9, 200, -3, 2**31, 0, 1, 77, 255], a & 7), lambda a: round(a, -1)]


def program(rng, inputs, length):
    """Returns steps, each of which is a function and the places of its operands among the earlier values."""
    steps = []
    for count in range(inputs, inputs + length):
        a, b, c = (max(rng.randrange(count), rng.randrange(count)) for _ in range(3))
        steps.append(_step(rng, a, b, c))
    return steps


def _step(rng, a, b, c):
    constant, width, places = rng.choice(CONSTANTS), rng.choice(WIDTHS), rng.choice([1, 2, 3, 5, 8, 11, 16, 31, 32, 37])
    binary, division = rng.choice(BINARY), rng.choice(DIVISIONS)
    return rng.choice(
        [
            (binary, (a, b)),
            (binary, (a, b)),
            (binary, (a, b)),
            (lambda x: binary(x, constant), (a,)),
            (lambda x: binary(constant, x), (a,)),
            (lambda x: s.wrap(x, width), (a,)),
            (lambda x: s.signed(x, width), (a,)),
            (lambda x: x >> places, (a,)),
            (lambda x: x * constant >> places, (a,)),
            (lambda x: x << places, (a,)),
            (lambda x: division(x, constant or 6), (a,)),
            (lambda x, y: division(x, nonzero(y)), (a, b)),
            (rng.choice(UNARY), (a,)),
            (s.choose, (a, b, c)),
        ]
    )


def run(steps, inputs):
    values = list(inputs)
    for function, places in steps:
        values.append(function(*[values[place] for place in places]))
    return values


def sample(rng, low, high):
    near = [value for value in (low, high, low + 1, high - 1, 0, -1, 1, 2**31) if low <= value <= high]
    return rng.choice(near) if rng.random() < 0.4 else rng.randint(low, high)


def case(seed, ranges=RANGES, length=12):
    """Returns a generator, the ranges of three variables by name, a program, and the terms of all its values."""
    rng = random.Random(seed)
    limits = {name: rng.choice(ranges) for name in "xyz"}
    steps = program(rng, len(limits), length)
    with s.Path():
        numbers = run(steps, [s.variable(name, sample(rng, *ends), *ends) for name, ends in limits.items()])
    return rng, limits, steps, [s.term_of(number) for number in numbers]
