import subprocess
import sys
from fractions import Fraction
from random import Random

import pytest

from harness.numbers import EeFloat, div, float_model, rem, s8, s32, softfloat, u16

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


def test_ports_load_no_emulator():
    code = "import sys, port.symbol, port.gimmick, port.encounter; "
    code += "print([m for m in sys.modules if 'unicorn' in m or 'machine.' in m])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
