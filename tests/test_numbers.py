import math
import subprocess
import sys
from fractions import Fraction
from random import Random

import pytest

from harness.numbers import EeFloat, Float32, div, float_model, rem, s8, s32, softfloat, u16

F = EeFloat.from_bits


def test_integers_behave_as_in_c():
    assert (div(-7, 2), rem(-7, 2), div(7, -2), rem(7, -2), div(-7, -2)) == (-3, -1, -3, 1, 3)
    assert (s8(128), s32(2**31), s32(-(2**31) - 1), u16(-1)) == (-128, -(2**31), 2**31 - 1, 65535)


def test_results_reported_from_a_console():
    assert (F(0x3F800000) / F(0x3F800001)).bits == 0x3F7FFFFF
    assert F(0x7FFFFFF0).sqrt().bits == 0x5FB504ED


def test_operand_order_matters_only_on_the_console():
    x = EeFloat(1.2345)
    assert (x * 1).bits == x.bits == (1 * x).bits + 1
    with float_model("truncate"):
        assert (1 * x).bits == x.bits
        assert (EeFloat(160) + 0.8).bits == 0x4320CCCC


def test_the_truncating_model_is_the_exact_result_cut_toward_zero():
    random = Random(1)
    for _ in range(3000):
        a, b = (F(random.getrandbits(1) << 31 | random.randrange(0x30000000, 0x50000000)) for _ in range(2))
        x, y = Fraction(float(a)), Fraction(float(b))
        with float_model("truncate"):
            for made, exact in ((a + b, x + y), (a - b, x - y), (a * b, x * y), (a / b, x / y)):
                assert abs(Fraction(float(made))) <= abs(exact) < abs(Fraction(float(F(made.bits + 1))))
                assert (made < 0) == (exact < 0)
            root = a.sqrt()
            assert Fraction(float(root)) ** 2 <= abs(x) < Fraction(float(F(root.bits + 1))) ** 2


def test_the_two_models_are_within_one_last_place():
    random = Random(2)
    for _ in range(2000):
        a, b = (random.randrange(0x3D000000, 0x45000000) for _ in range(2))
        for name in ("add", "mul", "div"):
            assert abs(getattr(softfloat.CONSOLE, name)(a, b) - getattr(softfloat.TRUNCATE, name)(a, b)) <= 1


def test_the_range_has_no_infinity_and_no_denormals():
    assert (F(0x7F7FFFFF) * 2).bits == 0x7FFFFFFF == (EeFloat(1) / 0).bits
    assert F(1) == 0 and not F(0x80000001) and float(F(0x7F800000)) == 2.0**128
    assert (int(EeFloat(-2.7)), int(EeFloat(3e9)), EeFloat(2**24 + 3).bits) == (-2, 2**31 - 1, 0x4B800001)
    with pytest.raises(ValueError, match="no number"):
        EeFloat(float("inf"))


def test_a_multiply_add_never_adds_an_overflow_away():
    largest = F(0x7FFFFFFF)
    # ps2autotests recorded this one on a console. The operators would give 0.
    assert F(0xFFFFFFFF).madd(largest, largest).bits == 0x7FFFFFFF
    assert largest.msub(largest, largest).bits == 0xFFFFFFFF
    assert (largest * 2).madd(-largest, 1).madd(-largest, 1).bits == 0x7FFFFFFF
    assert (largest * 1).madd(-largest, 1).bits == 0
    assert (largest * 2 + 0).madd(-largest, 1).bits == 0
    assert EeFloat(1).madd(2, 3) == 7 and EeFloat(1).msub(2, 3) == -5


@pytest.mark.parametrize("number", [EeFloat, Float32])
def test_max_and_min_tell_zeros_apart(number):
    zero = number(0)
    assert [x.bits for x in (zero.max(-zero), (-zero).max(zero), zero.min(-zero))] == [0, 0, 0x80000000]
    assert (number(-2).max(-3), number(-2).min(-3), number(8).rsqrt(16)) == (-2, -3, 2)


def _is_nearest(made, exact):
    """Whether no neighbour of `made` is nearer to the exact value, and a tie went to the even one."""
    error = abs(Fraction(float(made)) - exact)
    others = [abs(Fraction(float(Float32.from_bits(made.bits + step))) - exact) for step in (-1, 1)]
    return error < min(others) or (error == min(others) and made.bits % 2 == 0)


def test_a_single_is_the_nearest_to_the_exact_result():
    random = Random(3)

    def number():
        fraction = random.choice([random.getrandbits(23), random.getrandbits(4), random.getrandbits(4) << 19])
        return Float32.from_bits(random.getrandbits(1) << 31 | random.randrange(100, 150) << 23 | fraction)

    for _ in range(1000):
        a, b, c = number(), number(), number()
        x, y, z = (Fraction(float(each)) for each in (a, b, c))
        pairs = [(a + b, x + y), (a - b, x - y), (a * b, x * y), (a / b, x / y)]
        pairs += [(c.madd(a, b), z + x * y), (c.msub(a, b), z - x * y)]
        assert all(_is_nearest(made, exact) for made, exact in pairs if exact)


def test_a_single_is_not_rounded_twice():
    assert Float32(2**60 + 2**36 + 1).bits == Float32(2**60).bits + 1
    # The product is half way between two singles, and the nearest double would lose what breaks the tie.
    assert Float32(2.0**-60).madd(4097, 4097).bits == Float32(4097 * 4097 + 1).bits != (Float32(4097) * 4097).bits


def test_a_single_has_infinities_nans_and_denormals():
    single = Float32.from_bits
    assert [(Float32(n) / 0).bits for n in (1, -1, 0)] == [0x7F800000, 0xFF800000, 0x7FC00000]
    assert (Float32(3e38) * 2).bits == Float32(10**400).bits == Float32(math.inf).bits == 0x7F800000
    assert (single(3) / 2).bits == 2 and Float32(-1).sqrt().bits == 0x7FC00000 and Float32(2).sqrt().bits == 0x3FB504F3
    assert (single(0x7FC00001) + single(0xFF800002)).bits == 0xFFC00002
    assert single(0x7FC00000) != single(0x7FC00000) and Float32(0.1) == 0.1
    assert [int(Float32(x)) for x in (-2.7, 3e9, -math.inf, math.nan)] == [-2, 2**31 - 1, -(2**31), 0]


def test_ports_load_no_emulator():
    code = "import sys, port.symbol, port.gimmick, port.encounter; "
    code += "print([m for m in sys.modules if 'unicorn' in m or 'machine.' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
