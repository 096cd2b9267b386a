"""The Emotion Engine: what stock Unicorn gets wrong, and the two tiers against each other."""

from random import Random

import pytest

from harness.machine.base import OUT_OF_BUDGET, Tracer
from harness.machine.mips.flow import BRANCHES
from harness.machine.ps2 import guest, state, translate, vu0
from harness.machine.ps2.decode import OPCODES, decode
from harness.machine.shadow.area import REGISTER_FILE
from harness.numbers import EeFloat, s64
from harness.support.errors import Halt

from .machines import EE_CODE, EE_DATA, JR_RA, ee, ps2, words

V0, A0, A1, S0 = 2, 4, 5, 16


@pytest.fixture(scope="module", params=["guest tier", "Python tier"])
def bench(request):
    return ps2(budget=100_000, python_tier=request.param == "Python tier")


def run(bench, *code, **options):
    return bench.run(words(*code, JR_RA, 0), **options)


def bits(value):
    return EeFloat(value).bits


@pytest.mark.parametrize("slot", [0xAFC20000, 0x8FC20000])
@pytest.mark.parametrize("watched", [False, True])
def test_an_access_in_a_delay_slot_does_not_repeat_the_target(slot, watched):
    bench = ps2(traceable=True)
    bench.machine.trace(Tracer(access=(lambda *_: None) if watched else None))
    code = (0x0C040008, 0, 0x26100001, 0x26100010, 0x26100100, ee("jr", A0), 0, 0, JR_RA, slot)
    assert bench.run(words(*code), lambda machine: machine.set("a0", machine.get("ra")), fp=EE_DATA).get("s0") == 0x111


def test_sq_stores_and_mult_has_three_operands(bench):
    machine = run(
        bench, ee("sq", A0, S0, immediate=7), 0x00851018, memory={EE_DATA: b"\xff" * 17}, s0=0x55, a0=EE_DATA, a1=2
    )
    assert machine.memory.read(EE_DATA, 17) == b"\x55" + bytes(15) + b"\xff"
    assert (machine.get("s0"), machine.get("v0")) == (0x55, 2 * EE_DATA)
    assert [
        bench.run(words(word, JR_RA, 0), a0=6, a1=7).instruction(EE_CODE).text
        for word in (0x7FB00000, 0x7BB00000, 0x00851018)
    ] == [
        "sq s0, 0x0(sp)",
        "lq s0, 0x0(sp)",
        "mult v0, a0, a1",
    ]


@pytest.mark.parametrize(
    ("word", "f1", "f2", "expected"),
    [
        (0x46000824, bits(2.7), 0, 2),
        (0x46000824, bits(-3e9), 0, 0x80000000),
        (0x46020803, bits(1), 0, 0x7FFFFFFF),
        (0x46020803, 0, 0, 0x7FFFFFFF),
        (0x46020004, 0, bits(16), bits(4)),
        (0x46020816, bits(8), bits(16), bits(2)),
    ],
)
def test_floats_are_not_ieee(bench, word, f1, f2, expected):
    assert run(bench, word, f1=f1, f2=f2).get("f0") == expected


def test_comparisons_have_the_ees_function_codes(bench):
    assert [run(bench, 0x46020800 | code, f1=bits(1), f2=bits(1)).get("fcr31") >> 23 for code in (0x34, 0x36)] == [0, 1]


@pytest.mark.parametrize(("dividend", "low"), [(7, -1), (-7, 1)])
def test_division_by_zero(bench, dividend, low):
    machine = run(bench, 0x0085001A, a0=dividend)
    assert (s64(machine.get("lo")), s64(machine.get("hi"))) == (low, dividend)


def test_sra_shifts_only_the_low_word_and_lwr_keeps_the_upper(bench):
    assert run(bench, ee("sra", rt=A0, rd=V0, sa=4), a0=0x1F_00000010).get("v0") == 1
    machine = run(
        bench, ee("lwr", A0, V0, immediate=1), memory={EE_DATA: words(0x11223344)}, a0=EE_DATA, v0=0x77777777_80000000
    )
    assert machine.get("v0") == 0x77777777_80112233


def test_a_long_straight_run_does_not_kill_the_process(bench):
    assert run(bench, *[ee("addiu", V0, V0, immediate=1), 0, ee("vmadd", 15, 1, 2, 3)] * 1000).get("v0") == 1000


def test_a_likely_branch_annuls_its_slot_for_hooks_too():
    bench, steps = ps2(traceable=True), []
    bench.machine.trace(Tracer(step=lambda: steps.append(bench.machine.site - EE_CODE)))
    assert run(bench, ee("bnel", A0, 0, immediate=1), ee("addiu", 0, V0, immediate=1)).get("v0") == 0
    assert steps == [0, 8, 12]


def test_a_fault_in_a_delay_slot_names_it_and_leaves_nothing_pending(bench):
    with pytest.raises(Halt, match="null pointer") as caught:
        bench.run(words(JR_RA, ee("lw", 0, V0)))
    assert caught.value.address == EE_CODE + 4
    assert run(bench, ee("addiu", 0, V0, immediate=3), ee("addiu", V0, V0, immediate=3)).get("v0") == 6


def test_changed_code_and_late_hooks_take_effect():
    bench, calls = ps2(), []
    assert [run(bench, 0x24020000 | n, 0x24030001).get("v0") for n in (1, 2)] == [1, 2]
    bench.machine.hook(EE_CODE + 4, lambda: calls.append(1) or True)
    assert (run(bench, 0x24020002, 0x24030001).get("v1"), calls) == (0, [1])


@pytest.mark.parametrize("address", [0x20108000, 0x30108000, 0x80108000, 0xA0108000])
def test_ram_mirrors(bench, address):
    assert run(bench, ee("sw", A0, A1), ee("lw", S0, V0), a0=address, a1=9, s0=EE_DATA).get("v0") == 9


def test_scratchpad_and_the_kernels_registers_are_usable(bench):
    assert run(bench, ee("sw", 26, 27), ee("lw", 26, V0), k0=0x70003FFC, k1=9).get("v0") == 9


def test_a_call_through_a_pointer_shows_original_addresses(bench):
    code = (ee("or", 31, rd=A1), ee("jalr", A0, rd=31), 0, ee("jr", A1), 0, JR_RA, ee("or", 31, rd=V0))
    assert bench.run(words(*code), a0=EE_CODE + 20).get("v0") == EE_CODE + 12


def test_vu0_arithmetic(bench):
    vectors = {EE_DATA: words(*map(bits, (1, 2, 3, 4, 5, 6, 7, 8)))}
    load = ee("lqc2", A0, 1), ee("lqc2", A0, 2, immediate=16)

    def result(*code):
        data = run(bench, *load, *code, ee("sqc2", A0, 3), memory=vectors, a0=EE_DATA).memory.read(EE_DATA, 16)
        return [float(EeFloat.from_bits(int.from_bytes(data[n : n + 4], "little"))) for n in range(0, 16, 4)]

    assert result(ee("vaddy", 0b1010, 2, 1, 3)) == [7, 0, 9, 0]
    assert result(ee("vopmula", 14, 2, 1), ee("vopmsub", 14, 1, 2, 3)) == [-4, 8, -4, 0]
    assert result(ee("vdiv", 0b0111, 1, 2), ee("vwaitq"), ee("vmulq", 15, 0, 1, 3)) == [4, 8, 12, 16]
    assert result(ee("vmr32", 15, 3, 1)) == [2, 3, 4, 1]
    assert result(ee("vftoi4", 15, 3, 1), ee("vitof0", 15, 3, 3), ee("vminiw", 15, 3, 3, 3)) == [16, 32, 48, 64]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ([ee("syscall")], "system call"),
        ([ee("vcallms")], "VU microprogram"),
        ([ee("lw", A0, V0)], "hardware register at 0x10003000"),
        ([ee("beq", immediate=1), ee("beq", immediate=1)], "branch in a delay slot"),
        ([0x4C000000], "no R5900 instruction"),
        ([ee("lw", A1, V0, immediate=1)], "misaligned"),
        ([ee("add", S0, S0, V0)], "overflows"),
        ([ee("sw", 0, V0, immediate=-0x8000)], "no memory"),
        ([ee("vdiv"), ee("vmulq", 15)], "Q while a division"),
        ([0x1000FFFF, 0], OUT_OF_BUDGET),
        ([ee("jr", A1), 0], "nothing is loaded"),
    ],
)
def test_what_is_not_modelled_is_named_with_its_address(bench, code, cause):
    with pytest.raises(Halt, match=cause) as caught:
        run(bench, *code, a0=0x10003000, a1=EE_DATA, s0=2**31 - 1)
    assert caught.value.address in (EE_CODE, EE_CODE + 4, EE_DATA)


def test_every_instruction_decodes_and_has_a_meaning(bench):
    for name, word in OPCODES.items():
        assert decode(word).name == name
        try:
            bench.run(words(word, 0, JR_RA, 0))
        except Halt as halt:
            assert "no R5900 instruction" not in halt.cause


def _random_word(random):
    exponent = random.choice([0, 1, 254, 255, 127, 127, random.randrange(120, 135), random.randrange(256)])
    fraction = random.choice([0, 0x7FFFFF, random.getrandbits(23), random.getrandbits(23), random.getrandbits(5) << 18])
    return random.choice([0, 1, 2**32 - 1, 2**31, *[random.getrandbits(1) << 31 | exponent << 23 | fraction] * 12])


def _random_instruction(random, names):
    name = random.choice(names)
    if name in ("lq", "sq", "lqc2", "sqc2", "lwc1", "swc1"):
        return ee(name, 28, random.randrange(6), immediate=4 * random.randrange(16))
    fields = {
        "rs": random.randrange(16 if name[0] == "v" else 6),
        **{key: random.randrange(6) for key in ("rt", "rd", "sa")},
    }
    word = ee(name)
    for key, value in fields.items():  # leave the fields that are part of the opcode alone
        if decode(word | ee("sll", **{key: value})).name == name:
            word |= ee("sll", **{key: value})
    return word


def _same_on_both_tiers(tiers, random, code):
    registers = words(*(_random_word(random) for _ in range(REGISTER_FILE // 4)))
    data = words(*(_random_word(random) for _ in range(20)))

    def prepare(machine):
        for first, end in (
            (16, 16 * 8),
            (state.HI, state.FCR31),
            (state.FPR, state.VF),
            (state.VF + 16, state.VU_ACC_OVERFLOW),
        ):
            machine.state[first:end] = registers[first:end]
        machine.words[state.ACC_OVERFLOW // 4] = registers[0] & registers[4] & 1
        machine.words[state.VU_ACC_OVERFLOW // 4] = registers[0] & registers[4] & 15

    machines = [tier.run(words(*code, JR_RA, 0), prepare, memory={EE_DATA: data}, gp=EE_DATA) for tier in tiers]
    made = [(bytes(machine.state[:REGISTER_FILE]), machine.memory.read(EE_DATA, 80)) for machine in machines]
    assert made[0] == made[1], [decode(word).name for word in code]


@pytest.fixture(scope="module", params=["console", "truncate"])
def tiers(request):
    return [ps2(python_tier=python_tier, floats=request.param) for python_tier in (False, True)]


def test_the_guest_tier_equals_the_python_tier_on_random_operands(tiers):
    random = Random(3)
    assert set(guest.EMITTERS) < set(translate.DEFINITIONS)
    for name in guest.EMITTERS:
        for _ in range(4):
            code = [_random_instruction(random, [name])]
            for _ in range(100 if name in ("vmul", "vadd", "vmsub") else 3):
                _same_on_both_tiers(tiers, random, code)


@pytest.mark.parametrize("name", ["div.s", "sqrt.s", "rsqrt.s", "vrsqrt", "vsub", "vmul", "vmaddy", "vmsuba"])
def test_the_tiers_agree_on_quotients_roots_and_whole_vectors(tiers, name):
    random = Random(name)
    lanes = 15 if name.startswith("v") else 0
    first = 0 if name == "sqrt.s" else 2
    destination = 0 if name in ("vrsqrt", "vmsuba") else 3
    code = [ee(name, lanes, 1, first, destination)]
    assert decode(code[0]).name == name
    for _ in range(150):
        _same_on_both_tiers(tiers, random, code)


def test_the_tiers_agree_on_random_sequences_with_branches(tiers):
    random, names = Random(4), [name for name in guest.EMITTERS if name not in vu0.LATENCY]  # no waiting for Q
    names += ["addu", "sra", "movn", "pextlw", "div.s", "slt", "pmaddh"] * 3
    branches = [name for name in BRANCHES if "al" not in name]
    for _ in range(250):
        code = [_random_instruction(random, names) for _ in range(24)]
        for n in random.sample(range(0, 18, 2), 4):
            name = random.choice(branches)
            rs = 0 if name.startswith("bc1") else random.randrange(6)
            rt = random.randrange(6) if name.startswith(("beq", "bne")) else 0
            code[n] = ee(name, rs, rt, immediate=random.randrange(1, 5))
        _same_on_both_tiers(tiers, random, code)


def test_the_multiplier_array_agrees_where_it_loses_a_bit():
    random, bench = Random(5), ps2()
    lost = 0
    for _ in range(3000):
        a, b = bits(random.choice([1, 3, 5, 10, 1200])), random.randrange(0x3F000000, 0x41000000)
        made = run(bench, ee("mul.s", rt=2, rd=1), f1=a, f2=b).get("f0")
        assert made == (EeFloat.from_bits(a) * EeFloat.from_bits(b)).bits
        lost += made != (EeFloat.from_bits(b) * EeFloat.from_bits(a)).bits
    assert lost > 300
