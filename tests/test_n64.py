"""The N64's CPU: where Unicorn's own would be wrong, its two tiers against each other, and what it refuses."""

import os
from collections import Counter
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest

from harness import O32, Mapped
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.machine.mips.flow import BRANCHES, JUMPS
from harness.machine.n64 import floats, guest, state
from harness.machine.n64.cells import CELLS
from harness.machine.n64.decode import OPCODES, decode
from harness.machine.n64.floats import DIVIDE, FLUSH, INEXACT, INVALID, LIBULTRA_MODE, OVERFLOW, UNDERFLOW
from harness.machine.n64.forms import FORMS
from harness.machine.n64.translate import VrTranslator
from harness.numbers import N64Float
from harness.platforms.convention import Aggregate
from harness.platforms.mapped import with_mappings
from harness.platforms.n64 import N64
from harness.support.errors import Halt, HaltKind, InputError
from harness.support.junk import ZEROS

from .lifted_code import pointers_for
from .lifting import Rig, awkward
from .machines import JR_RA, Bench
from .n64 import CODE, DATA, bench, float_outcome, run, vr, words

V0, V1, A0, A1 = 2, 3, 4, 5
ONE, TWO, LEAST, NAN = 0x3F80_0000, 0x4000_0000, 0x0080_0000, 0x7FBF_FFFF
UP = 2
TIERS = pytest.mark.parametrize("python_tier", [False, True])


def on_f0_and_f2(name):
    return vr(name, rt=2 if len(FORMS[name].operands(decode(0))) == 2 else 0, sa=4 if FORMS[name].target else 0)


def cause(code, **options):
    with pytest.raises(Halt) as caught:
        run(code, **options)
    return caught.value.cause


@TIERS
@pytest.mark.parametrize(
    ("name", "a", "b", "lo", "hi"),
    [
        ("div", 7, 0, -1, 7),
        ("div", -7, 0, 1, -7),
        ("divu", 7, 0, -1, 7),
        ("div", -(2**31), -1, -(2**31), 0),
        ("ddiv", -(2**63), -1, -(2**63), 0),
        ("ddivu", 2**40, 0, -1, 2**40),
        ("mult", -(2**31), -(2**31), 0, 2**30),
        ("multu", -1, -1, 1, -2),
        ("dmult", -(2**62), 8, 0, -2),
        ("dmultu", -1, -1, 1, -2),
    ],
)
def test_hi_and_lo(name, a, b, lo, hi, python_tier):
    cpu = run([vr(name, A0, A1), vr("mflo", rd=V0), vr("mfhi", rd=V1)], {A0: a, A1: b}, python_tier=python_tier).cpu
    assert (cpu.double(V0), cpu.double(V1)) == (lo, hi)


@TIERS
def test_sra_shifts_the_upper_word_in_and_keeps_one_word(python_tier):
    cpu = run([vr("sra", 0, A0, V0, 5)], {A0: 0x4321_4321_8321_4321}, python_tier=python_tier).cpu
    assert cpu.double(V0) == 0x0C19_0A19


@TIERS
@pytest.mark.parametrize(
    ("name", "operands", "mode", "outcome"),
    [
        ("add.s", [1, ONE], 0, "trap"),
        ("cvt.w.s", [0x4F00_0000], 0, "trap"),
        ("div.s", [LEAST, TWO], FLUSH | UP, (LEAST, UNDERFLOW | INEXACT)),
        ("abs.s", [0x7FC0_0000], 0, (NAN, INVALID)),
        ("cvt.s.l", [9], 0, (0x4110_0000, 0)),
        ("div.s", [LEAST, TWO], 0, "trap"),
        ("div.s", [LEAST | 1 << 31, TWO], LIBULTRA_MODE, (1 << 31, UNDERFLOW | INEXACT)),
        ("div.s", [0, 0], LIBULTRA_MODE, "trap"),
        ("div.s", [ONE, 0], LIBULTRA_MODE, (0x7F80_0000, DIVIDE)),
        ("mul.s", [0x7F7F_FFFF, TWO], 1, (0x7F7F_FFFF, OVERFLOW | INEXACT)),
        ("div.s", [ONE, 0x4040_0000], INEXACT << floats.ENABLE_SHIFT, "trap"),
        ("c.lt.s", [NAN, ONE], LIBULTRA_MODE, "trap"),
        ("c.eq.s", [NAN, 1], LIBULTRA_MODE, (0, 0)),
    ],
)
def test_the_fpu_at_its_edges(name, operands, mode, outcome, python_tier):
    assert float_outcome(on_f0_and_f2(name), operands, mode, python_tier=python_tier) == outcome


def test_a_double_is_a_pair_of_registers_unless_there_are_32():
    code = [vr("mtc1", rt=A0, rd=0), vr("mtc1", rt=A1, rd=1), vr("dmfc1", rt=V0, rd=0), vr("mfc1", rt=V1, rd=1)]
    for count, double in ((16, 2 << 32 | 1), (32, 7 << 32 | 1)):
        cpu = run(code, {A0: 1, A1: 2}, {0: 7 << 32}, float_registers=count).cpu
        assert (cpu.double(V0), cpu.double(V1)) == (double, 2)
    assert "float_registers=32" in cause([vr("add.s", rt=2, rd=1)], float_registers=16)


@pytest.mark.parametrize(("register", "has_all"), [(1, True), (2, False)])
def test_the_code_shows_how_many_float_registers_it_has(register, has_all):
    code = words(vr("mtc1", rt=A0, rd=register), vr("add.s", rt=register, rd=12), JR_RA, 0)
    with closing(create_machine(N64, Setup([(CODE, code)], O32, N64.stack))) as machine:
        machine.begin(ZEROS)
        machine.call(CODE, [(("f12",), "float", ONE), (("a0",), "float", ONE)])
        assert machine.get("f0") == TWO
        assert bool(machine.get("status") & state.ALL_FLOAT_REGISTERS) == has_all


def test_a_routine_must_put_the_rounding_mode_back():
    machine = bench().machine
    for code, changed in (([], ["fpmode"]), ([vr("ctc1", rt=V0, rd=31)], [])):
        machine.begin(ZEROS)
        machine.place(CODE, words(vr("cfc1", rt=V0, rd=31), vr("ctc1", rt=0, rd=31), *code, JR_RA, 0))
        assert machine.call(CODE) == changed


@TIERS
def test_memory_is_big_endian_in_both_segments(python_tier):
    loads = ("lb", "lh", "lhu", "lw", "lwu", "ld")
    code = [vr(name, A0, 8 + n) for n, name in enumerate(loads)] + [vr("lwl", A0, V0, immediate=1)]
    code += [vr("lwr", A0, V0, immediate=4), vr("swl", A1, V0, immediate=9), vr("swr", A1, V0, immediate=12)]
    code += [vr("sh", A1, V0, immediate=14)]
    memory = {DATA: bytes(range(0x80, 0x90))}
    machine = run(code, {A0: DATA + 0x2000_0000, A1: DATA}, memory=memory, python_tier=python_tier)
    wanted = [-0x80, -0x7F7F, 0x8081, -0x7F7E_7D7D, 0x8081_8283, 0x8081_8283_8485_8687 - 2**64]
    assert [machine.cpu.double(8 + n) for n in range(6)] == wanted
    assert machine.memory.read(DATA + 8, 8).hex() == "88818283848d8384"


@pytest.mark.parametrize(
    ("code", "address", "words_of_cause"),
    [
        (vr("lw", A0, V0), 0x10, "through a null pointer"),
        (vr("sw", A0, V0), 0x0010_0000, "where the game has no memory"),
        (vr("lw", A0, V0), 0x8080_0000, "where the game has no memory"),
        (vr("lw", A0, V0), 0xA440_0010, "the hardware register"),
        (vr("ldc1", A0, 0), DATA + 4, "misaligned"),
        (vr("mfc0", rt=V0, rd=9), 0, "system register 9"),
        (vr("mtc0", rt=A0, rd=12), 0, "changes the CPU's mode"),
        (vr("tlbwi"), 0, "(tlbwi)"),
        (vr("ll", A0, V0), DATA, "(ll)"),
        (vr("mult", A0, A0), 1 << 32, "no sign-extended word"),
        (vr("addi", A0, V0, immediate=1), 0x7FFF_FFFF, "overflows in addi"),
        (0x0085_100A, 0, "no VR4300 instruction"),  # movz
    ],
)
def test_what_is_not_modelled_stops_the_world_by_name(code, address, words_of_cause):
    assert words_of_cause in cause([code], general={A0: address})


def test_a_mapping_is_another_name_for_ram_or_has_its_own_memory():
    mapped = with_mappings(N64, (Mapped(0x7000_0000, 0x10_0000, onto=0x8000_0000), Mapped(0x7F00_0000, 0x2000)))
    running = Bench(mapped, 0x7F00_0000)
    with closing(running.machine):
        code = words(vr("lw", A0, V0), JR_RA, 0)
        assert running.run(code, memory={DATA: b"\0\0\0\7"}, a0=DATA - 0x1000_0000).get("v0") == 7
        with pytest.raises(Halt, match="no memory"):
            running.run(code, a0=0x7F00_2000)


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: [Mapped(0x7F00_0010, 0x1000)], "multiples"),
        (lambda: [Mapped(0, 0x1000)], "cannot map"),
        (lambda: [Mapped(0x7000_0000, 0x1000, onto=0x9000_0000)], "within RAM"),
        (lambda: [Mapped(0x7000_0000, 0x2000), Mapped(0x7000_1000, 0x1000)], "overlap"),
        (lambda: [Mapped(0x1000_0000, 0x4000_0000)], "limit"),
    ],
)
def test_an_impossible_mapping_is_refused(make, problem):
    with pytest.raises(InputError, match=problem):
        with_mappings(N64, tuple(make()))


@pytest.mark.parametrize(
    ("kinds", "places"),
    [
        (["float", "float", "float"], [("f12",), ("f14",), ("a2",)]),
        (["int", "float"], [("a0",), ("a1",)]),
        (["float", "int", "float"], [("f12",), ("a1",), ("a2",)]),
        (["double", "float", "int", "int"], [("f12",), ("f14",), ("a3",), 16]),
        (["float", "double", "int"], [("f12",), ("f14",), 16]),
        (["int", "double", "long"], [("a0",), ("a2", "a3"), 16]),
    ],
)
def test_only_leading_floats_travel_in_float_registers(kinds, places):
    assert O32.slots(kinds) == O32.signature(kinds).arguments == places


def test_the_pointer_to_a_returned_struct_comes_before_any_float():
    signature = O32.signature(["float"], Aggregate(4, 4, float_size=4, members=1))
    assert (signature.result.pointer, signature.arguments) == (("a0",), [("a1",)])


# Random instructions.


def random_word(random, name):
    """Return an instruction with this name. Its registers are few, so that they are often the same."""
    while True:
        fields = sum(random.choice((0, 2, 4, 5, 6)) << shift for shift in (6, 11, 16, 21))
        word = OPCODES[name] | fields & random.choice((0x3FF_FFC0, 0x1F_FFC0, 0x3E0_FFC0))
        if name in ("cfc1", "ctc1", "mfc0", "mtc0"):
            word = word & ~0xFFFF | (12 if name[-1] == "0" else 31) << 11
        if decode(word).name == name:
            return word


def awkward_float(random, width):
    """Return a float that is often near an end of the range, or whose square is."""
    form = floats.FORMATS["s" if width == 32 else "d"]
    unit = floats.least_normal(form)
    most = form.infinity // unit
    exponent = random.choice((0, 1, 2, most - 1, most, most // 4, 3 * most // 4, *[most // 2] * 6, most // 2 + 30))
    fraction = random.choice((0, 0, 1, unit - 1, unit // 2, random.randrange(unit), random.randrange(unit)))
    return random.getrandbits(1) * form.sign + min(exponent + random.choice((0, 0, 1)), most) * unit + fraction


def random_mode(random):
    return random.choice((LIBULTRA_MODE, LIBULTRA_MODE, FLUSH, 0, random.getrandbits(5) << 7)) | random.choice(
        (0, random.randrange(4))
    )


def test_shadow_code_does_what_the_python_definitions_do():
    random, outcomes = Random(64), Counter()
    assert set(guest.EMITTERS) < set(VrTranslator.DEFINITIONS)
    for name in guest.EMITTERS:
        word = random_word(random, name)
        width = 64 if name.endswith(".d") else 32
        for _ in range(int(os.environ.get("N64_TRIES", 12))):
            general = {n: random.choice((awkward(random, 64), awkward(random, 31), DATA)) for n in range(2, 7)}
            fprs = {n: awkward_float(random, width) for n in range(7)}
            mode, made = random_mode(random), []
            for python_tier in (False, True):
                try:
                    machine = run([word], general, fprs, mode, python_tier=python_tier)
                    made.append((bytes(machine.state[:0x400]), machine.memory.read(DATA, 0x4000)))
                except Halt as halt:
                    made.append(halt.cause)
            assert made[0] == made[1], (name, hex(word), general, fprs, mode)
            outcomes[type(made[0])] += 1
    assert outcomes[tuple] > outcomes[str] > 0


def test_a_ports_arithmetic_is_the_machines():
    random, compared = Random(5), 0
    operations = {"add.s": N64Float.__add__, "sub.s": N64Float.__sub__, "mul.s": N64Float.__mul__}
    operations |= {"div.s": N64Float.__truediv__, "sqrt.s": lambda a, _: a.sqrt(), "neg.s": lambda a, _: -a}
    on_the_brink = [("mul.s", [LEAST, ONE - 1]), ("mul.s", [LEAST + 1, ONE - 2]), ("div.s", [2 * LEAST - 1, TWO])]
    drawn = [(random.choice(list(operations)), [awkward_float(random, 32) for _ in "ab"]) for _ in range(1500)]
    for name, operands in on_the_brink + drawn:
        try:
            bits, _ = floats.compute(FORMS[name], operands[: len(FORMS[name].operands(decode(0)))], FLUSH)
        except Halt:
            continue
        assert operations[name](*map(N64Float.from_bits, operands)).bits == bits, (name, operands)
        compared += 1
    assert compared > 900


def write_cells(machine, values):
    for name, value in values.items():
        cell = CELLS[name]
        offset, size = machine.LAYOUT[cell.register]
        view = machine.cpu.doubles if size == 8 else machine.words
        view[offset // size] = view[offset // size] & ~((1 << cell.bits) - 1 << cell.shift) | value << cell.shift


def lifted_world(rig, random, name, pointers, mode):
    values = rig.world(random, pointers) | {"fpmode": mode}
    for number in range(0, 7, 2 if name.endswith(".d") else 1):
        if name.endswith(".d"):
            values[f"f{number}+4"], values[f"f{number}"] = divmod(awkward_float(random, 64), 1 << 32)
        elif name.endswith(".s"):
            values[f"f{number}"] = awkward_float(random, 32)
    if name in ("mult", "div", "ctc1"):
        values |= {each: awkward(random, 12) for each in ("v0", "a0", "a1", "a2")}
    return values


@pytest.mark.parametrize(("registers", "stops_at_underflow"), [(32, False), (16, True)])
def test_the_terms_of_each_instruction_foretell_other_worlds(registers, stops_at_underflow):
    platform = replace(N64, convention=replace(O32, float_registers=registers))
    rig, random = Rig(platform, CODE, write_cells, stops_at_underflow=stops_at_underflow), Random(registers)
    names = OPCODES.keys() - BRANCHES.keys() - JUMPS - VrTranslator.NOT_MODELLED.keys() - {"mtc0", "tne", "tnei"}
    names -= {name for name, form in FORMS.items() if not form.is_implemented}
    checked = Counter()
    for name in sorted(names)[:: 1 if registers == 32 else 3] * int(os.environ.get("N64_TRIES", 1)):
        for _ in range(30):
            # The last word reads the FPU's flags, which are worked out only then.
            code = words(random_word(random, name), vr("cfc1", rt=27, rd=31), JR_RA, 0)
            rig.machine.place(CODE, code)
            pointers, mode = pointers_for([rig.machine.instruction(CODE)], rig.data, random), random_mode(random)
            first = lifted_world(rig, random, name, pointers, mode)
            followed = rig.follow(code, 0, first, {"fpmode": (mode, mode)})
            assert not followed.path.flaws, (name, code.hex())
            if followed.halted or any(each.startswith("leftover") for each in followed.follower.junk):
                continue
            for values in (first, *(lifted_world(rig, random, name, pointers, mode) for _ in range(3))):
                errors = rig.errors(followed, code, 0, values)
                assert not errors, (name, code.hex(), mode)
                checked[name] += errors is not None
            break
    rig.lifter.close()
    rig.machine.close()
    assert set(+checked) == set(sorted(names)[:: 1 if registers == 32 else 3])


@pytest.mark.parametrize("registers", [16, 32])
def test_an_instruction_changes_and_depends_on_only_the_registers_that_it_lists(registers):
    random, running = Random(registers), bench(registers)
    names = [name for name in running.machine.REGISTERS if name not in ("fcr31", "fpmode", "status", "ra", "sp")]

    def after(word, before):
        def prepare(machine):
            for name, value in before.items():
                machine.set(name, value)

        machine = running.run(words(word, JR_RA, 0), prepare)
        return {name: machine.get(name) for name in names}

    def value(name):
        return DATA + 8 * random.randrange(99) if name[0] != "f" else (ONE + random.randrange(999)) * (1 << 32 | 1)

    checked = 0
    for name in sorted(OPCODES.keys() - BRANCHES.keys() - JUMPS):
        word = random_word(random, name)
        before = {each: value(each) & (2**32 - 1 if each == "fp" else -1) for each in names}
        running.machine.place(CODE, words(word))
        instruction = running.machine.instruction(CODE)
        try:
            made = after(word, before)
            other = after(word, {each: before[each] if each in instruction.reads else value(each) for each in names})
        except Halt:
            continue
        checked += 1
        changed = {each for each in names if made[each] != before[each]}
        assert changed <= instruction.writes, instruction.text
        if name not in ("lwc1", "mtc1"):  # These set half of a register.
            assert all(made[each] == other[each] for each in changed), instruction.text
    assert checked > 110


def test_random_words_end_in_a_result_or_a_named_cause():
    random, outcomes, opcodes = Random("n64"), Counter(), list(OPCODES.values())
    benches = [bench(count, budget=2000) for count in (16, 32)]
    for number in range(int(os.environ.get("N64_RANDOM_RUNS", 1500))):
        # Most random words are no instruction, so half are made from one.
        code = [
            random.choice(opcodes) | random.getrandbits(21) & ~63 if random.getrandbits(1) else random.getrandbits(32)
            for _ in range(random.randrange(1, 6))
        ]
        running = benches[number % 2]
        values = {
            each: random.choice([DATA, CODE, random.getrandbits(32), 3]) for each in running.machine.REGISTERS[:12]
        }
        try:
            running.run(words(*code, JR_RA, 0), **values)
            outcomes["returned"] += 1
        except Halt as halt:
            assert halt.cause and halt.address is not None
            outcomes[halt.kind] += 1
    assert min(outcomes["returned"], outcomes[HaltKind.BAD_ACCESS], outcomes[HaltKind.FLOAT_TRAP]) > 15
