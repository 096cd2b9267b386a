"""Symbolic floats agree with plain ones, and the solver's view of them agrees with both."""

import math
import operator
import random

import pytest

from harness import symbolic as s
from harness.numbers import EeFloat, Float32, float_model, softfloat
from harness.symbolic import ieee, ps2, terms
from harness.symbolic.floats import formats, ieee_order, ieee_terms
from harness.symbolic.ieee import DOUBLE, SINGLE
from harness.symbolic.solver import Solver, Status, backend
from harness.symbolic.solver.answers import Meter
from harness.symbolic.solver.smtlib import Script

WORD = 2**32 - 1
ROUNDINGS = [ieee.NEAREST, ieee.AWAY, ieee.TOWARD_ZERO, ieee.UP, ieee.DOWN]
SPECIAL = [0, 1, 0x007FFFFF, 0x00800000, 0x3F000000, 0x3F800000, 0x40200000, 0x7F7FFFFF, 0x7F800000, 0x7FC00000]
SPECIAL += [0x7F800001, 0x7FC00123, 0x4F000000, 0x5F800000]


@pytest.fixture(autouse=True)
def path():
    with s.Path() as path:
        yield path


def pattern(rng):
    size = rng.choice([rng.choice(SPECIAL), rng.getrandbits(31), rng.randrange(0x3D000000, 0x43000000)])
    return size & rng.choice([WORD, WORD, 0xFFFF0000]) | rng.getrandbits(1) << 31


def ranged(name, low, high):
    """Returns the pattern of a single that is from low to high, and is high in the present world."""
    low, high = (SINGLE.rank(SINGLE.pattern(end)) for end in (low, high))
    return ieee.from_rank(SINGLE, s.variable(name, high, low, high))


def outcome(function, *operands):
    try:
        return function(*operands)
    except (ArithmeticError, ValueError) as error:
        return type(error)


def as_integer(result):
    """Returns a number that tells every two results apart."""
    if isinstance(result, type):
        return len(result.__name__) << 70
    if isinstance(result, EeFloat | Float32):
        return result.bits
    return s.float_bits(result) if isinstance(result, float) else result


def check_against_plain(function, draw, seeds):
    """Runs a function on variables. In every world that makes the same decisions, its term must give the result."""
    compared = 0
    for seed in seeds:
        rng = random.Random(seed)
        worlds = [dict(zip("abc", draw(rng), strict=True)) for _ in range(5)]
        ranges = {name: sorted(world[name] for world in worlds) for name in "abc"}
        with s.Path() as path:
            inputs = [s.variable(name, worlds[0][name], ends[0], ends[-1]) for name, ends in ranges.items()]
            result = as_integer(outcome(function, *inputs))
        assert s.value_of(result) == as_integer(outcome(function, *worlds[0].values())), seed
        for world in worlds:
            evaluation = s.Evaluation(world)
            if all(evaluation(decision.condition) for decision in path.decisions):
                assert evaluation(s.term_of(result)) == as_integer(outcome(function, *world.values())), (seed, world)
                assert all(term.low <= value <= term.high for term, value in evaluation.known.items()), (seed, world)
                compared += 1
    assert compared > 2 * len(seeds)


def ranks(rng):
    return [SINGLE.rank(pattern(rng)) for _ in range(3)]


def finite_ranks(rng):
    """Returns ranks that leave no room for a NaN, so that the rules that need that are tried too."""
    first, second = (SINGLE.pattern(rng.choice([0.0, -0.0, 1.5, 1e-44, rng.uniform(-9, 9)])) for _ in range(2))
    return [SINGLE.rank(first), SINGLE.rank(second) * rng.choice([1, 1, 1, 0]), SINGLE.pattern(rng.uniform(0.1, 9))]


def on_singles(function, kind):
    return lambda *places: function(*[kind(ieee.from_rank(SINGLE, place)) for place in places])


def narrow(x):
    return s.float_bits(x, SINGLE)


COMMON = [
    lambda a, b, c: a * b + c,
    lambda a, b, c: (a - b) / c,
    lambda a, b, c: 0.1 - a * 3,
    lambda a, b, c: a / 4 + abs(b) - 2.5,
    lambda a, b, c: -a + (b + b),
    lambda a, b, c: -abs(a) * b - c / -abs(b) + -2 * c,
    lambda a, b, c: (-a * 3 < 2) + 2 * (-abs(b) >= -1.5) + 4 * (-c == 0),
    lambda a, b, c: s.as_int(a * a),
    lambda a, b, c: (a < b) + 2 * (a <= c) + 4 * (b == c) + 8 * (a != b) + 16 * (a > 0.1) + 32 * (c >= 0),
    lambda a, b, c: (a * 0.3 < 7) + 2 * (5 - b >= 0.25) + 4 * (c / -3 <= 0),
]
PYTHON = [
    lambda a, b, c: round(a) + math.floor(b) + math.ceil(c),
    lambda a, b, c: s.square_root(a**2 + b * b),
    lambda a, b, c: narrow(a * b) + (narrow(a / c) << 32),
    lambda a, b, c: narrow(a + 1.5) + (narrow(-b - c) << 32) + (narrow(a) << 64),
    lambda a, b, c: (Float32(a) + c).bits,
]
METHODS = [
    lambda a, b, c: (a * b).madd(b, c).msub(c, a),
    lambda a, b, c: a.max(b).min(c),
    lambda a, b, c: a.rsqrt(b) + c.sqrt(),
    lambda a, b, c: s.as_float(a) * 0.1,
]


@pytest.mark.parametrize("function", COMMON + PYTHON)
@pytest.mark.parametrize("draw", [ranks, finite_ranks])
def test_python_floats(function, draw):
    check_against_plain(on_singles(function, lambda bits: s.float_from_bits(bits, SINGLE)), draw, range(40))


@pytest.mark.parametrize("function", COMMON + METHODS)
@pytest.mark.parametrize("kind", [Float32, EeFloat])
def test_the_floats_of_ports(function, kind):
    with float_model("console"):
        check_against_plain(on_singles(function, kind.from_bits), ranks, range(25))
        check_against_plain(on_singles(function, kind.from_bits), finite_ranks, range(25))


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b, c: s.as_int(a / b * 100),
        lambda a, b, c: s.as_int(a / b) + math.floor(b / c) * 3 + math.ceil(c / 4) * 7,
        lambda a, b, c: s.as_int(a * 1.5) + math.floor(0.1 * b) * 3 + round(c / 2) * 7,
        lambda a, b, c: (a / b < 0.25) + 2 * (a < 2.5) + 4 * (b == 3.0) + 8 * (c >= a * 0.5),
        lambda a, b, c: Float32.from_bits(0x3F800000 | a & 0x7FFFFF) - 1,
        lambda a, b, c: Float32((a & 0xFFFFFF) / 65536 * s.as_float(Float32(b & 255))),
        lambda a, b, c: Float32(a) / Float32(b) + Float32(c / 3),
        lambda a, b, c: EeFloat(a) * b + EeFloat(c * 0.5),
    ],
)
def test_integers_with_floats(function):
    def draw(rng):
        return [rng.randint(-(size := rng.choice([4, 100, 100, 2**30])), size) for _ in range(3)]

    check_against_plain(function, draw, range(80))


@pytest.mark.parametrize("kind", [Float32, EeFloat])
def test_the_floats_of_ports_record_no_decisions(kind, path):
    a, b = (kind.from_bits(s.variable(name, 0x3F800000, 0, WORD)) for name in "ab")
    assert s.is_symbolic((a * b + 1).madd(a, b).max(a / b) != a.sqrt())
    assert path.decisions == []


@pytest.mark.parametrize("model", softfloat.MODELS)
@pytest.mark.parametrize("name", ["add", "mul", "div", "sqrt"])
def test_ps2_circuits_are_softfloat(model, name):
    operands = [s.variable(letter, 0, 0, WORD) for letter in "ab"[: 1 if name == "sqrt" else 2]]
    result = getattr(ps2.MODELS[model], name)(*operands)
    opaque = [term for term in (s.term_of(result & WORD), s.term_of(result >> 32)) if term.operands]
    circuits = [term.data.define(*term.operands) for term in opaque]
    rng = random.Random(name)
    for _ in range(60 if name in ("div", "sqrt") else 500):
        a = pattern(rng)
        b = rng.choice([pattern(rng), a ^ 1 << 31 ^ rng.getrandbits(rng.randint(1, 28))])
        if name == "mul" and rng.random() < 0.5:  # the console's multiplier errs only where these bits are 0
            a = 0x3F800000 | rng.getrandbits(23)
            b = 0x3F800000 | -(-(rng.randrange(2**23, 2**24) * (a & 0xFFFFFF) >> 23 << 23) // (a & 0xFFFFFF)) & 0x7FFFFF
        evaluation = s.Evaluation({"a": a, "b": b})
        assert [evaluation(term) for term in circuits] == [evaluation(term) for term in opaque], (a, b)


def test_ps2_conversion_circuits_are_softfloat():
    word, integer = s.variable("a", 0, 0, WORD), s.variable("n", 0, -(2**31), 2**31 - 1)
    results = [ps2.to_int(word), ps2.to_int(word, 12), ps2.rank(word), ps2.from_int(integer), ps2.from_int(integer, 4)]
    pairs = [(term, term.data.define(*term.operands)) for term in map(s.term_of, results)]
    rng = random.Random(0)
    for _ in range(300):
        evaluation = s.Evaluation({"a": pattern(rng), "n": rng.randrange(-(2**31), 2**31) >> rng.randrange(33)})
        assert all(evaluation(term) == evaluation(circuit) for term, circuit in pairs)


def smt_status(conditions):
    return backend.check(Script(conditions, exact=True), Meter(10**9), 10**9).status


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_ieee_operations_agree_with_the_solvers(rounding):
    rng = random.Random(rounding)
    a, b, c = (terms.variable(name, 0, WORD) for name in "abc")
    wide = ieee_terms.convert(SINGLE, DOUBLE, rounding, ieee.ARM_NANS, a)
    third = ieee_terms.arithmetic("div", DOUBLE, rounding, ieee.ARM_NANS, wide, terms.constant(DOUBLE.pattern(3.1)))
    operands = {"add": (a, b), "sub": (a, b), "mul": (a, b), "div": (a, b), "sqrt": (a,), "fma": (a, b, c)}
    floats = [ieee_terms.arithmetic(name, SINGLE, rounding, ieee.ARM_NANS, *each) for name, each in operands.items()]
    floats += [ieee_terms.convert(DOUBLE, SINGLE, rounding, ieee.ARM_NANS, third)]
    floats += [ieee_terms.from_int(SINGLE, rounding, terms.signed(a, 32))]
    floats += [ieee_terms.round_to_integral(SINGLE, rounding, ieee.ARM_NANS, a)]
    for _ in range(25):
        world = {name: pattern(rng) for name in "abc"}
        value = s.Evaluation(world)
        right = [terms.equal(term, terms.constant(value(term))) for term in floats if not SINGLE.is_nan(value(term))]
        right += [ieee_order.is_nan(SINGLE, term) for term in floats if SINGLE.is_nan(value(term))]
        integer = ieee_terms.to_int(SINGLE, rounding, a)
        right.append(terms.equal(integer, terms.constant(value(integer))))
        pinned = [terms.equal(variable, terms.constant(value(variable))) for variable in (a, b, c)]
        assert smt_status([*pinned, *right]) is Status.FOUND, world
        assert smt_status([*pinned, terms.negate(terms.all_of(right))]) is Status.IMPOSSIBLE, world


def test_one_operation_in_doubles_is_the_operation_in_singles():
    a, b = ranged("a", -5, 100), ranged("b", 1, 9)
    x, y = s.float_from_bits(a, SINGLE), s.float_from_bits(b, SINGLE)
    assert s.same(narrow(x * y), ieee.mul(SINGLE, b, a))
    assert s.same(narrow(x / y), ieee.div(SINGLE, a, b))
    assert s.same(narrow(-x * y), ieee.neg(SINGLE, ieee.mul(SINGLE, a, b)))
    assert s.same(narrow(-x + y), ieee.sub(SINGLE, b, a))
    assert s.same(x < y, ieee.less(SINGLE, a, b))
    assert not s.same(narrow(x * y + x), ieee.add(SINGLE, ieee.mul(SINGLE, a, b), a))
    assert not s.same(narrow(x * 0.1), ieee.mul(SINGLE, a, SINGLE.pattern(0.1)))


def test_a_random_mantissa_is_a_fraction():
    draw = s.variable("draw", 5, 0, WORD)
    assert s.same((Float32.from_bits(0x3F800000 | draw >> 9) - 1).bits, narrow((draw >> 9) / 2**23))


def test_the_bits_of_nans_are_never_assumed_to_agree():
    a, b = (s.variable(name, 0, 0, WORD) for name in "ab")
    for other in (ieee.add(SINGLE, b, a), ieee.add(SINGLE, a, b, nans=ieee.DEFAULT_NANS)):
        answer = Solver().solve([s.term_of(ieee.add(SINGLE, a, b) != other)], {}, 200)
        assert answer.status is not Status.IMPOSSIBLE


@pytest.mark.parametrize("kind", [Float32.from_bits, EeFloat.from_bits, lambda bits: s.float_from_bits(bits, SINGLE)])
def test_a_result_that_some_world_gives_is_never_called_impossible(kind, seeds=range(12)):
    for seed in seeds:
        rng = random.Random(seed)
        draw, function = rng.choice([ranks, finite_ranks]), on_singles(rng.choice(COMMON), kind)
        world, hint = draw(rng), draw(rng)
        inputs = [s.variable(name, a, min(a, b), max(a, b)) for name, a, b in zip("abc", world, hint, strict=True)]
        with s.Path() as path:
            s.pin(as_integer(outcome(function, *inputs)))
        conditions = [decision.condition for decision in path.decisions]
        answer = Solver().solve(conditions, dict(zip("abc", hint, strict=True)), 150)
        assert answer.status is not Status.IMPOSSIBLE, seed


def faults():
    v = ranged("v", 0, 100)
    double = s.float_from_bits(v, SINGLE)
    single = Float32.from_bits(v)
    hp, most = s.variable("hp", 70, 0, 9999), s.variable("most", 777, 1, 9999)
    speed, grip = (EeFloat.from_bits(ranged(name, 1, 50)) for name in ("speed", "grip"))
    return [
        (single > 0.1, double > 0.1),
        (Float32(hp) / most < 0.25, hp / most <= 0.25),
        (s.as_int(single * 16 + 0.5), round(double * 16)),
        (s.as_int(single * 16 + 0.5), s.as_int(double * 16 + 0.5)),
        (hp * 100 // most, s.as_int(hp / most * 100)),
        (speed * grip + 3 > 731.37, speed * grip + 3 >= 731.37),
        (speed * grip, grip * speed),
    ]


@pytest.mark.parametrize("index", range(7))
def test_thresholds_and_roundings_are_found(index):
    right, wrong = faults()[index]
    assert Solver().solve([s.term_of(right != wrong)], {"v": 0x41000123, "hp": 70, "most": 777}).status is Status.FOUND


def test_a_ratio_against_a_threshold_is_proved():
    hp, most = s.variable("hp", 70, 0, 9999), s.variable("most", 777, 1, 9999)
    for other in (hp / most < 0.25, 4 * hp < most):
        answer = Solver().solve([s.term_of((Float32(hp) / most < 0.25) != other)], {}, 100)
        assert answer.status is Status.IMPOSSIBLE


@pytest.mark.parametrize("threshold", [0.0, -0.0, 0.1, 0.25, 1 / 3, -0.7, 0.3, 2.0, 1e-50])
def test_thresholds_on_ratios_keep_their_values(threshold):
    def tests(a, b):
        ratios = [a / b, Float32(a) / b, a / b * 100 - 3, 1 - Float32(a) / b]
        return [test(ratio, threshold) for ratio in ratios for test in (operator.lt, operator.le, operator.eq)]

    conditions = [*map(s.term_of, tests(s.variable("a", 1, -12, 24), s.variable("b", 1, 1, 12)))]
    for a in range(-12, 25):
        for b in range(1, 13):
            assert [*map(s.Evaluation({"a": a, "b": b}), conditions)] == tests(a, b), (a, b)


def test_rounding_to_integers():
    assert [formats.to_integer(-2.5, rounding) for rounding in ROUNDINGS] == [-2, -3, -2, -2, -3]
    assert operator.index(ieee.to_int(SINGLE, SINGLE.pattern(1e30), -128, 127)) == 127
