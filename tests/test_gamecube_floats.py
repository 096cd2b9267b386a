"""The GameCube's arithmetic for ports, and the quick way that the machine takes through it."""

import math
from inspect import signature
from random import Random

import pytest

from harness.numbers import GekkoFloat, gekko
from harness.numbers.gekko_bits import USUAL_MODE, widen
from harness.numbers.gekko_operations import OPERATIONS, bits_of, float_of

from .gekko_code import ppc, run
from .lifting import awkward

_NEAR_EDGES = (0x0080_0000, 0x007F_FFFF, 0x2000_0000, 0x1FFF_FFFF, 0x3F7F_FFFF, 0x3380_0000, 0x7F7F_FFFF, 0x5F7F_FFFF)


def operand(random):
    kind = random.randrange(6)
    if kind == 0:
        return awkward(random, 64)
    if kind == 1:
        return bits_of(random.uniform(-4, 4))
    if kind == 2:
        return widen(random.choice(_NEAR_EDGES) + random.randrange(3) | random.getrandbits(1) << 31)
    return widen(awkward(random, 32)) if kind == 3 else bits_of(gekko.frsp(random.uniform(-4, 4)))


def operands_for(name, random):
    return [operand(random) for _ in signature(getattr(gekko, name)).parameters]


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_quick_way_gives_the_exact_result_or_none(name):
    operation, random, answered = OPERATIONS[name], Random(name), 0
    for _ in range(600):
        patterns = operands_for(name, random)
        quick = operation.quick(*map(float_of, patterns))
        if quick is not None:
            answered += 1
            assert bits_of(quick) == operation.exact(USUAL_MODE, *patterns)[0], [*map(hex, patterns)]
    assert answered > 100 or not name.endswith(("adds", "subs", "muls", "divs"))


@pytest.mark.parametrize("name", sorted(OPERATIONS.keys() - {"fctiw", "fctiwz"}))
def test_a_port_gets_what_the_instruction_of_that_name_gives(name):
    random, fields = Random(name), signature(getattr(gekko, name)).parameters
    word = ppc(name, 1, **{field: number for number, field in enumerate(fields, 2)})
    for _ in range(20):
        patterns = operands_for(name, random)
        machine = run(ppc("mtfsb1", 29), word, **{f"f{number}": each for number, each in enumerate(patterns, 2)})
        assert bits_of(getattr(gekko, name)(*map(float_of, patterns))) == machine.get("f1")


def test_a_fused_single_is_rounded_once():
    a, c, b = (GekkoFloat.from_bits(each) for each in (0x4248_0000, 0xBC88_CC38, 0x1B1C_72A0))
    assert b.madd(a, c).bits == 0xBF55_BF17
    assert GekkoFloat(float(a) * float(c) + float(b)).bits == 0xBF55_BF18


def test_a_gekko_float_has_operators():
    tenth = GekkoFloat(0.1)
    assert (9 * tenth).bits == 0x3F66_6667 and (GekkoFloat(2.0**-126) / 2).bits == 0
    assert math.isinf(float(1 / GekkoFloat(0))) and int(GekkoFloat(3e9)) == 2**31 - 1
    assert (1 - tenth + -tenth).bits == GekkoFloat(gekko.fsubs(gekko.fsubs(1.0, tenth), tenth)).bits


@pytest.mark.parametrize(
    ("value", "type", "scale", "expected"),
    [(1.99, "u8", 0, 1), (-1.99, "s8", 1, -3), (-1.0, "u16", 0, 0), (1e9, "s16", 0, 32767), (1000.0, "u8", -3, 125)],
)
def test_quantising_cuts_toward_zero_and_saturates(value, type, scale, expected):
    assert gekko.quantise(value, type, scale) == expected
    assert gekko.dequantise(expected, scale) == expected / 2**scale
