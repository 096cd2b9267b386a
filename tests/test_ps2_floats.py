"""The multiply-add of the FPU and VU0 against `EeFloat`, and VU0's flags, on both tiers."""

from random import Random

import pytest

from cases.hack.game import GAME
from harness import Routine, World, case, ee32, given, packed, ptr
from harness.machine.ps2 import state
from harness.numbers import EeFloat
from harness.testing import check
from port.vectors import Vec, apply

from .machines import JR_RA, ee, ps2, words

V0, V1, A0 = 2, 3, 4
STATUS, MAC, CLIP = 16, 17, 18
XYZW, XYW, XY, X = 0b1111, 0b1101, 0b1100, 0b1000
LARGEST, SMALLEST = EeFloat.from_bits(0x7FFFFFFF), EeFloat.from_bits(0x00800000)


@pytest.fixture(scope="module", params=["guest tier", "Python tier"])
def bench(request):
    return ps2(python_tier=request.param == "Python tier")


def run(bench, code, *vectors, **registers):
    """Runs the code with the vectors in vf1, vf2 and so on."""

    def prepare(machine):
        for number, vector in enumerate(vectors, 1):
            for lane, value in enumerate(vector):
                machine.words[state.VF // 4 + 4 * number + lane] = EeFloat(value).bits

    return bench.run(words(*code, JR_RA, 0), prepare, **registers)


def flags(bench, code, *vectors):
    """Returns the status and MAC flags after the code."""
    machine = run(bench, [*code, ee("cfc2", rt=V0, rd=STATUS), ee("cfc2", rt=V1, rd=MAC)], *vectors)
    return machine.get("v0"), machine.get("v1")


def huge_or_plain(random):
    exponent = random.choice([127, 128, 190, 192, 254, 255])
    return EeFloat.from_bits(random.getrandbits(1) << 31 | exponent << 23 | random.getrandbits(23))


def test_a_matrix_product_with_overflows_is_what_madd_gives(bench):
    random = Random(1)
    code = [ee(name, XYZW, 5, row) for row, name in enumerate(("vmulax", "vmadday", "vmaddaz"), 1)]
    code.append(ee("vmsubw", XYZW, 5, 4, 6))
    operators_differ = 0
    for _ in range(200):
        *matrix, (x, y, z, w) = vectors = [[huge_or_plain(random) for _ in range(4)] for _ in range(5)]
        machine = run(bench, code, *vectors)
        for lane, (a, b, c, d) in enumerate(zip(*matrix, strict=True)):
            made = machine.words[state.VF // 4 + 4 * 6 + lane]
            assert made == (a * x).madd(b, y).madd(c, z).msub(d, w).bits
            operators_differ += made != (a * x + b * y + c * z - d * w).bits
    assert operators_differ > 100


def test_the_fpus_multiply_add_is_what_madd_gives(bench):
    random = Random(2)
    code = [ee("adda.s", rt=2, rd=1), ee("msuba.s", rt=4, rd=3), ee("madd.s", rt=6, rd=5)]
    for _ in range(300):
        a, b, c, d, e, f = numbers = [huge_or_plain(random) for _ in range(6)]
        machine = run(bench, code, **{f"f{n}": number.bits for n, number in enumerate(numbers, 1)})
        assert machine.get("f0") == (a + b).msub(c, d).madd(e, f).bits


@pytest.mark.parametrize(
    ("point", "outside"),
    [((5, 5, -1, 1), 0), ((-5, 5, 0, 1), 0x80), ((5, 5000, 0, 1), 0x80), ((4096, 5, 0, 1), 0x40), ((5, 5, 0, 0), 0x40)],
)
def test_sticky_flags_gather_a_test_for_being_on_the_screen(bench, point, outside):
    code = [ee("vsub", XYZW, 1, 1, 3), ee("ctc2", rd=STATUS), ee("vsub", XYW, 3, 1), ee("vsub", XY, 1, 2)]
    assert flags(bench, code, point, (4096, 4096, 0, 0))[0] & 0xFC0 == outside


def test_each_lane_has_its_four_mac_flags(bench):
    a, b = (0, -1, SMALLEST, LARGEST), (1, 1, SMALLEST, 2)
    assert flags(bench, [ee("vmul", XYZW, 2, 1, 3)], a, b) == (0x3CF, 0x124A)
    assert flags(bench, [ee("vmul", XYZW, 2, 1, 3), ee("vmula", X, 2, 1)], a, b) == (0x3C1, 0x0008)
    assert flags(bench, [ee("vmul", XY, 2, 1, 3), ee("vmax", XYZW, 2, 2, 3)], a, b) == (0x0C3, 0x0048)


def test_an_underflow_inside_a_multiply_add_is_only_sticky(bench):
    assert flags(bench, [ee("vadda", X, 2, 2), ee("vmadd", X, 1, 1, 3)], [SMALLEST] * 4, [1] * 4) == (0x100, 0)


def test_the_divider_has_its_own_status_flags(bench):
    by_zero, zero_by_zero, root = ee("vdiv", 0, 0, 1), ee("vdiv"), ee("vsqrt", 0, 1)
    assert flags(bench, [by_zero], [-1] * 4)[0] == 0x820
    assert flags(bench, [zero_by_zero])[0] == flags(bench, [root], [-1] * 4)[0] == 0x410
    assert flags(bench, [by_zero, root], [4] * 4)[0] == 0x800
    assert flags(bench, [by_zero, ee("vadd", X, 1, 1, 3)], [-1] * 4)[0] == 0x8A2


def test_a_program_can_write_only_the_sticky_flags(bench):
    code = [ee("vsub", X, 1, 0, 3), ee("ctc2", rd=STATUS), ee("ctc2", rd=MAC)]
    assert flags(bench, code, [1] * 4) == (0x002, 0x0080)


def test_the_clip_flags_hold_four_verdicts(bench):
    """The points and their verdicts are those that ps2autotests recorded on a console."""
    points = [(2, 2, 2, 2), (-2, -2, -2, -2), (2, -2, 2, -2), (-2, 2, -2, 2)]
    code = [ee("vclipw", 14, 0, number) for number in (4, 1, 2, 3, 4)]
    made = run(bench, [*code, ee("cfc2", rt=V0, rd=CLIP)], *points).get("v0")
    assert made == 0x15 << 18 | 0x2A << 12 | 0x19 << 6 | 0x26


vec = packed(Vec, ee32)


class Product(World):
    """Every value of the type is tried, and so many sums overflow."""

    out = given(ptr(vec))
    matrix = given(ptr(vec[4]))
    vector = given(ptr(vec))


def with_operators(matrix, v):
    return Vec(*(a * v.x + b * v.y + c * v.z + d * v.w for a, b, c, d in zip(*matrix, strict=True)))


@pytest.mark.parametrize(("port", "verdict"), [(apply, "equal"), (with_operators, "mismatch")])
def test_only_the_multiply_add_ports_a_matrix_product_in_every_world(port, verdict):
    @case(GAME, Product, Routine("sceVu0ApplyMatrix", "out", "matrix", "vector", returns=None), worlds=300)
    def product(w, calls):
        w.out[0] = port(w.matrix[:], w.vector[0])

    assert check(product, fail_fast=True)["verdict"] == verdict
