"""Terms keep their values when they are normalised, and a machine's way to compute gives the port's term."""

import os
import subprocess
import sys
import weakref

import pytest

from harness import numbers
from harness import symbolic as s
from harness.symbolic import signed, wrap
from harness.symbolic.solver import Solver, Status

from .expressions import RANGES, SMALL_RANGES, case, run, sample

WORD = 2**32 - 1


@pytest.fixture(autouse=True)
def path():
    with s.Path() as path:
        yield path


def unsigned_word(name="x"):
    return s.variable(name, 77, 0, WORD)


def signed_word(name="x"):
    return s.variable(name, -77, -(2**31), 2**31 - 1)


def signed_words():
    """Returns a variable, and a number that needs a wrap, which the normal form treats differently."""
    return [signed_word(), signed(unsigned_word() + unsigned_word("y"), 32), signed(unsigned_word(), 32)]


def assert_same(a, b):
    assert s.same(a, b), f"{s.describe(s.term_of(a))}\n{s.describe(s.term_of(b))}"


@pytest.mark.parametrize("ranges", [RANGES, SMALL_RANGES], ids=["wide", "narrow"])
def test_random_terms_have_the_values_of_plain_integers_within_their_intervals(ranges):
    for seed in range(300):
        rng, limits, steps, terms = case(seed, ranges, 16)
        for _ in range(6):
            world = {name: sample(rng, *ends) for name, ends in limits.items()}
            evaluation = s.Evaluation(world)
            assert [evaluation(term) for term in terms] == run(steps, world.values()), (seed, world)
            assert all(term.low <= value <= term.high for term, value in evaluation.known.items()), (seed, world)


def test_substitution_keeps_values():
    for seed in range(150):
        rng, limits, steps, terms = case(seed)
        world = {name: sample(rng, *ends) for name, ends in limits.items()}
        narrower = {}
        for name, (low, high) in limits.items():
            ends = sample(rng, low, world[name]), sample(rng, world[name], high)
            narrower[s.terms.variable(name, low, high)] = s.terms.variable(name, *ends)
        values = [s.evaluate(term, world) for term in s.terms.substitute_all(terms, narrower)]
        assert values == run(steps, world.values()), seed


def test_inner_wraps_are_dropped():
    x, y = signed_word(), unsigned_word("y")
    assert_same(signed(wrap(wrap(wrap(x, 32) * y, 32) + 5, 32), 32), numbers.s32(y * x + 5))
    assert_same(wrap(wrap(x << 24, 32) >> 24, 32), x & 255)
    assert_same(signed(wrap(y << 16, 32), 32) >> 16, numbers.s16(y))
    assert_same(y ^ wrap(y << 13, 32), numbers.u32(y ^ y << 13))
    assert_same(y & (wrap(x, 32) ^ WORD), y & ~x)


def test_shifts_and_additions_are_a_multiplication():
    byte = s.variable("byte", 3, 0, 255)
    ours = theirs = unsigned_word()
    for _ in range(8):
        ours = numbers.u32((ours ^ byte) * 0x01000193)
        mixed = theirs = theirs ^ byte
        for places in (1, 4, 7, 8, 24):
            theirs = wrap(theirs + wrap(mixed << places, 32), 32)
    assert_same(theirs, ours)


def test_two_shifts_are_a_narrower_wrap():
    x, y = unsigned_word(), unsigned_word("y")
    mixed = wrap(x * y, 32) ^ wrap(x + y, 32)
    assert_same(wrap(mixed << 24, 32) >> 24, numbers.u8(x * y ^ x + y))
    assert_same(signed(mixed << 16, 32) >> 16, numbers.s16(x * y ^ x + y))


@pytest.mark.parametrize("order", ["little", "big"])
def test_bytes_are_joined_again(order):
    x = wrap(unsigned_word() * 3 + 1, 32)
    assert_same(s.join_bytes(s.split_bytes(x, 4, order), order), x)
    assert_same(x & 255 | (x >> 8 & 255) << 8 | (x >> 16 & 255) << 16 | x >> 24 << 24, x)


def test_shifted_halves_are_joined_again():
    product = signed_word() * signed_word("y")
    low, high = wrap(product, 32), wrap(product >> 32, 32)
    assert_same(low >> 16 | wrap(high << 16, 32), numbers.u32(product >> 16))


@pytest.mark.parametrize("kind", range(3))
def test_flags_become_comparisons(kind):
    x, y = signed_words()[kind], signed_word("z")
    a, b = wrap(x, 32), wrap(y, 32)
    result = wrap(a - b, 32)
    negative, zero = signed(result, 32) < 0, result == 0
    overflow = s.overflows(signed(a, 32) - signed(b, 32), 32)
    assert_same(negative != overflow, x < y)
    assert_same(negative ^ overflow, x < y)
    assert_same(zero, x == y)
    assert_same(s.negate(zero) & (negative == overflow), x > y)
    assert_same(zero | (negative != overflow), x <= y)
    assert_same((b <= a) & s.negate(zero), a > b)


@pytest.mark.parametrize("divisor", [3, 5, 10, 60, 100, 255, 1000, 3600])
def test_unsigned_reciprocals_become_divisions(divisor):
    x = unsigned_word()
    shift = next(s for s in range(32, 64) if (-(2**s) % divisor) << 32 <= 2**s)
    assert_same(wrap(x * -(-(2**shift) // divisor) >> 32, 32) >> (shift - 32), x // divisor)


def test_a_reciprocal_of_33_bits_becomes_a_division():
    x = unsigned_word()
    high = x * 0x24924925 >> 32
    assert_same(wrap((wrap(x - high, 32) >> 1) + high, 32) >> 2, x // 7)


@pytest.mark.parametrize("kind", range(3))
def test_signed_sequences_become_divisions(kind):
    x = signed_words()[kind]
    sign = wrap(x >> 31, 32)

    def high_word(factor):
        return wrap(wrap(x * factor, 64) >> 32, 32)

    hundredth = wrap(wrap(signed(high_word(0x51EB851F), 32) >> 5, 32) - sign, 32)
    assert_same(signed(hundredth, 32), numbers.div(x, 100))
    assert_same(signed(wrap(x, 32) - wrap(hundredth * 100, 32), 32), numbers.rem(x, 100))
    assert_same(signed(high_word(0x55555556) - sign, 32), numbers.div(x, 3))
    assert_same(signed((signed(high_word(-0x6DB6DB6D) + wrap(x, 32), 32) >> 2) - sign, 32), numbers.div(x, 7))
    assert_same(signed(wrap(x, 32) + (sign >> 29), 32) >> 3, numbers.div(x, 8))
    assert_same(signed(wrap(x, 32) + (wrap(x, 32) >> 31), 32) >> 1, numbers.div(x, 2))
    assert_same(signed(s.choose(x < 0, wrap(x + 3, 32), wrap(x, 32)), 32) >> 2, numbers.div(x, 4))


def test_an_inexact_reciprocal_is_no_division():
    assert_same(s.variable("x", 0, 0, 40000) * 5243 >> 19, s.variable("x", 0, 0, 40000) // 100)
    x = s.variable("x", 0, 0, 50000)
    assert s.evaluate(s.term_of(x * 5243 >> 19), {"x": 43699}) == 437


def test_a_flag_is_read_back_from_its_byte():
    flags = [s.variable(f"flag {place}", 0, 0, 1) for place in range(8)]
    byte = sum(flag << place for place, flag in enumerate(flags))
    for place, flag in enumerate(flags):
        assert_same(byte >> place & 1, flag)
        assert_same(byte & 1 << place != 0, flag)
        assert_same(signed(byte << 31 - place, 32) < 0, flag)


def test_a_clamp_in_flags_and_a_shifted_factor():
    x, y = s.maximum(s.variable("x", 9, -99, 99), 0), signed_word("y")
    assert_same(wrap(x - 5, 32) == 0, x == 5)
    assert_same(wrap(wrap(wrap(x - 1 << 4, 32) * wrap(y, 32), 32) + x, 32), numbers.u32((16 * x - 16) * y + x))


def test_remainders_in_longhand():
    x, y = s.variable("x", 9, 0, 9999), s.variable("y", 2, 1, 99)
    assert_same(wrap(x - wrap(x // y * y, 32), 32), x % y)
    assert_same(wrap(wrap(x - x // 10 * 8, 32) - x // 10 * 2, 32), x % 10)


def test_branch_free_idioms():
    x, y = s.variable("x", 9, -999, 999), s.variable("y", 9, -999, 999)
    sign = wrap(x >> 31, 32)
    assert_same(signed((wrap(x, 32) ^ sign) - sign, 32), abs(x))
    assert_same(signed(wrap(x, 32) & (sign ^ WORD), 32), s.maximum(x, 0))
    assert_same(s.choose(x < y, x, y), s.minimum(y, x))
    assert_same((32 - s.bit_length(wrap(x, 32))) >> 5, x == 0)
    difference = unsigned_word() & 0x70 ^ 0x30
    assert_same((wrap(-difference, 32) | difference) >> 31, unsigned_word() & 0x70 != 0x30)


def test_a_table_read_through_an_address_is_the_ports_selection():
    table = [5, -9, 300, 7, -1]
    index = s.variable("i", 2, 0, 4)
    halves = {0x100 + 2 * place: entry & 0xFFFF for place, entry in enumerate(table)}
    memory = [halves.get(address) for address in range(0x110)]
    assert_same(signed(s.select(memory, 0x100 + (index << 1)), 16), s.select(table, index))


@pytest.mark.parametrize(
    "step",
    [
        lambda h, x: wrap((h ^ x) * 0x01000193, 32),
        lambda h, x: wrap(h * h + x, 32),
        lambda h, x: s.minimum(h * 3 // 4 + x, 100000),
        lambda h, x: wrap(h << 5 | h >> 27, 32) ^ x,
    ],
)
def test_long_chains_need_no_deep_recursion(step):
    x = s.variable("x", 3, 0, 255)
    h, plain = unsigned_word("h"), 77
    for _ in range(1100):
        h, plain = step(h, x), step(plain, 3)
    assert s.evaluate(s.term_of(h & 255), {"h": 77, "x": 3}) == plain & 255
    assert Solver().solve([s.term_of(h != plain)], {"h": 77, "x": 3}).status is Status.FOUND


def test_terms_are_freed():
    term = weakref.ref(s.term_of(unsigned_word("freed") + 1))
    assert term() is not None
    s.forget_terms()
    assert term() is None


def test_terms_and_answers_are_the_same_in_every_process():
    program = """if True:
        from harness.symbolic.solver import Solver
        from harness.symbolic import terms
        from tests.symbolic.expressions import case
        for seed in range(25):
            last = case(seed)[3][-1]
            print(last.fingerprint, Solver().solve([terms.equal(last, terms.constant(last.high - 1))], {}, 30))
    """
    outputs = {
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1
