"""The x86 machine: what it does in place of Unicorn, what it refuses, and the numbers that ports compute with."""

import math
import os
from contextlib import closing
from fractions import Fraction
from random import Random

import pytest

from harness.numbers import X87Double, X87Extended, X87Single
from harness.platforms.x86 import CONTROL_WORDS
from harness.support.errors import Halt

from .x86_code import CODE, DATA, RET, pattern, random_instruction, run_x87, x86

RUNS = int(os.environ.get("X86_RUNS", 300))
INDEFINITE = 0xFFFF_C000_0000_0000_0000
"""The NaN that the x87 makes of an invalid operation."""
INVALID, DIVIDED_BY_ZERO, INEXACT, STACK_FAULT = 1, 4, 0x20, 0x40
ROUND_DOWN = 0x77F


@pytest.fixture(scope="module")
def bench():
    bench = x86()
    with closing(bench.machine):
        yield bench


def stack_of(x87):
    return [x87.peek(number) for number in range(x87.full.bit_count())]


def halt_of(bench, code, **registers):
    with pytest.raises(Halt) as caught:
        bench.run(bytes.fromhex(code) + RET, **registers)
    return caught.value.cause


@pytest.mark.parametrize(
    ("code", "before", "control", "after"),
    [
        pytest.param("d9f8", [10.0, 0.1], None, [0.09999999999999945, 0.1], id="fprem is exact"),
        pytest.param("d9f5", [7.0, 2.0], None, [-1.0, 2.0], id="fprem1 takes the nearest even quotient"),
        pytest.param("d9fe", [1.0], None, [0x3FFE_D76A_A478_4867_7021], id="fsin has 64 bits"),
        pytest.param("d9fe", [0x4000_C90F_DAA2_2168_C235], None, [0xBFBF_8000 << 48], id="fsin has the x87's pi"),
        pytest.param("d9fb", [0.0], None, [1.0, 0.0], id="fsincos"),
        pytest.param("d9f2", [0.0], None, [1.0, 0.0], id="fptan"),
        pytest.param("d9f3", [1.0, 1.0], None, [0x3FFE_C90F_DAA2_2168_C235], id="fpatan has 64 bits"),
        pytest.param("d9f0", [2.0**-70], None, [0x3FB8_B172_17F7_D1CF_79AC], id="f2xm1 does not cancel"),
        pytest.param("d9f0", [2.0**-70], ROUND_DOWN, [0x3FB8_B172_17F7_D1CF_79AB], id="f2xm1 rounds as told"),
        pytest.param("d9f1", [0.0, 1.0], None, [-math.inf], id="fyl2x of zero pops"),
        pytest.param("d9f1", [10.0, 1.0], None, [0x4000_D49A_784B_CD1B_8AFE], id="fyl2x has 64 bits"),
        pytest.param("d9fd", [1 + 2.0**-40, 1.0], 0x7F, [2 + 2.0**-39, 1.0], id="fscale ignores the precision"),
        pytest.param("def9", [3.0, 1.0], 0x07F, [0x3FFD_AAAA_AB00_0000_0000], id="a third in 24 bits"),
        pytest.param("def9", [3.0, 1.0], None, [0x3FFD_AAAA_AAAA_AAAA_A800], id="a third in 53 bits"),
        pytest.param("def9", [3.0, 1.0], 0x37F, [0x3FFD_AAAA_AAAA_AAAA_AAAB], id="a third in 64 bits"),
    ],
)
def test_the_x87_gives_the_results_of_a_real_one(bench, code, before, control, after):
    assert stack_of(run_x87(bench, code, *before, control=control)) == [pattern(each) for each in after]


def test_the_x87_starts_as_windows_leaves_it(bench):
    x87 = run_x87(bench, "90")
    assert (x87.control, x87.full, x87.status) == (0x27F, 0, 0)


def test_a_ninth_number_on_the_stack_is_a_nan(bench):
    x87 = run_x87(bench, "d9e8" * 9)
    assert (x87.peek(0), x87.status & 0xFF) == (INDEFINITE, INVALID | STACK_FAULT)


@pytest.mark.parametrize(("bits", "is_changed"), [(0x7FA0_0000, True), (0x7FC0_0000, False), (1, False)])
def test_a_load_that_changes_a_nan_is_noticed(bench, bits, is_changed):
    machine = bench.run(bytes.fromhex("d903d91b") + RET, memory={DATA: bits.to_bytes(4, "little")}, ebx=DATA)
    assert machine.has_quieted_nan == is_changed == (machine.memory.read_number(DATA, 4) != bits)


def test_an_empty_register_reads_as_a_nan(bench):
    x87 = run_x87(bench, "d8c1", 1.0)
    assert (x87.peek(0), x87.status & 0xFF) == (INDEFINITE, INVALID | STACK_FAULT)


@pytest.mark.parametrize(("a", "b", "flags"), [(0.0, 0.0, INVALID), (1.0, 0.0, DIVIDED_BY_ZERO), (1.0, 3.0, INEXACT)])
def test_the_status_word_keeps_the_exceptions(bench, a, b, flags):
    assert run_x87(bench, "def9", b, a).status & 0xFF == flags


def test_an_exception_that_is_not_masked_stops_the_world(bench):
    with pytest.raises(Halt, match="x87"):
        run_x87(bench, "def9", 0.0, 1.0, control=0x27F & ~DIVIDED_BY_ZERO)


def test_each_division_by_zero_is_told_as_one(bench):
    """Unicorn takes the second for a double fault."""
    assert [halt_of(bench, "f7f1", ecx=0, edx=0) for _ in range(3)] == ["divides by zero"] * 3
    assert "does not fit" in halt_of(bench, "f7f1", ecx=1, edx=1)


def test_an_exception_frame_can_be_pushed_and_popped(bench):
    push, link, read, unlink = "64ff3500000000", "64892500000000", "648b0d00000000", "648f0500000000"
    machine = bench.run(bytes.fromhex("64a100000000" + push + link + read + "89e2" + unlink) + RET)
    assert machine.get("ecx") == machine.get("edx") != machine.get("eax") == machine.get("fs0")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("0f31", "differs from one computer or run to the next"),
        ("0fa2", "differs from one computer or run to the next"),
        ("64a118000000", "only the chain of frames"),
        ("000000000000", "runs into zeros"),
        ("c5f858c1", "not modelled"),
        ("68c09f00000fae1424", "mxcsr"),
    ],
)
def test_what_is_not_modelled_stops_the_world_by_name(bench, code, cause):
    assert cause in halt_of(bench, code)


@pytest.mark.parametrize(("code", "name"), [("d9e8d9fe", "fsin"), ("f30f53c1", "rcpss"), ("f30f52c1", "rsqrtss")])
def test_an_instruction_on_which_cpus_differ_is_noted(code, name):
    bench = x86()
    with closing(bench.machine) as machine:
        assert not bench.run(bytes.fromhex("d9e8d9fa") + RET).notes_on_inexact(hex)
        bench.run(bytes.fromhex(code) + RET)
        (note,) = machine.notes_on_inexact(hex)
        assert name in note


def rounded(exact, bits):
    """The nearest number that has so many bits, with ties to even."""
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    exponent += abs(exact) >= Fraction(2) ** exponent
    unit = Fraction(2) ** (exponent - bits)
    return round(exact / unit) * unit


def exactly(bits):
    return (-1) ** (bits >> 79) * (bits % 2**64) * Fraction(2) ** ((bits >> 64) % 2**15 - 16383 - 63)


@pytest.mark.parametrize(("floats", "kind"), [("x87-24", X87Single), ("x87-53", X87Double), ("x87-64", X87Extended)])
def test_the_machine_and_a_ports_numbers_round_the_exact_result(bench, floats, kind):
    random = Random(floats)
    operations = {"dec1": "__add__", "dee9": "__sub__", "dec9": "__mul__", "def9": "__truediv__"}
    for code, name in operations.items():
        for _ in range(25):
            a, b = (
                random.getrandbits(1) << 79 | random.randrange(16350, 16420) << 64 | 1 << 63 | random.getrandbits(63)
                for _ in range(2)
            )
            result = run_x87(bench, code, b, a, control=CONTROL_WORDS[floats]).peek(0)
            assert result == getattr(kind.from_bits(a), name)(kind.from_bits(b)).bits
            assert exactly(result) == rounded(getattr(exactly(a), name)(exactly(b)), kind.PRECISION)


def test_a_ports_functions_are_near_those_of_c():
    random = Random(1)
    for _ in range(40):
        x, y = random.uniform(0.01, 1), random.uniform(-9, 9)
        a, b = X87Double(x), X87Double(y)
        ours = b.sin(), b.cos(), a.tan(), b.atan2(x), a.log2(), a.exp2m1(), b.fmod(x), a.sqrt(), a.scale(3.5)
        theirs = math.sin(y), math.cos(y), math.tan(x), math.atan2(y, x), math.log2(x), math.expm1(x * math.log(2))
        assert [float(each) for each in ours] == pytest.approx([*theirs, math.fmod(y, x), x**0.5, 8 * x], rel=1e-14)


def test_a_port_converts_as_the_x87_does():
    assert (int(X87Double(-2.9)), X87Double(2.5).to_int(truncates=False)) == (-2, 2)
    assert (X87Double(1e10).to_int(), int(X87Double(math.nan))) == (-(2**31), -(2**63))
    assert float(X87Single(2.0**100) * 2.0**100 / 2.0**150) == 2.0**50  # The exponent keeps its 15 bits.


def random_code(random):
    """Bytes that are all random seldom get far, so most runs have instructions that exist among them."""
    if random.random() < 0.4:
        return random.randbytes(24)
    families = random.choices(["integer", "x87", "vector"], k=6)
    parts = [random_instruction(random, family).data for family in families]
    parts.insert(random.randrange(7), random.randbytes(random.randrange(4)))
    return b"".join(parts)


def outcome_of(bench, code):
    try:
        machine = bench.run(code + RET * 16, ebx=DATA, esi=DATA, edi=DATA + 64, ecx=3)
    except Halt as halt:
        return halt.cause, halt.address
    return [machine.get(name) for name in machine.REGISTERS], machine.memory.read(DATA, 128)


def test_random_code_returns_or_halts_and_leaves_nothing_for_the_next_world():
    random = Random(86)
    codes = [random_code(random) for _ in range(RUNS)]
    bench = x86(budget=2000)
    with closing(bench.machine):
        outcomes = [outcome_of(bench, code) for code in codes]
        for code, outcome in reversed(list(zip(codes, outcomes, strict=True))):
            assert outcome_of(bench, code) == outcome, code.hex()
    returned = sum(isinstance(first, list) for first, _ in outcomes)
    assert RUNS // 10 < returned < RUNS
    assert any(address == CODE for _, address in outcomes)
