"""Gekko's instructions: results that consoles have given, another emulator's, and the solver's meanings."""

import os
import struct
from collections import Counter
from random import Random

import pytest
import unicorn
from unicorn import ppc_const

from harness.machine.gamecube import flow
from harness.machine.gamecube.decode import OPCODES, decode
from harness.machine.gamecube.describe import describe
from harness.machine.gamecube.integer import DEFINITIONS as ON_INTEGERS
from harness.machine.gamecube.registers import FLOATS, GENERAL, INDEXES, SECOND_HALVES
from harness.numbers.gekko_bits import widen
from harness.numbers.gekko_operations import bits_of, float_of
from harness.platforms.gamecube import FIXED_CONTROLS, GAMECUBE, quantiser_address
from harness.support.errors import Halt

from .gekko_code import BLR, CODE, DATA, branch, paired, ppc, random_word, run, special, words
from .lifting import Rig, awkward

RANDOM_RUNS = int(os.environ.get("RANDOM_RUNS", 2000))
INFINITY = 0x7FF << 52
FLUSH_TO_ZERO, KEEP_DENORMALS = ppc("mtfsb1", 29), ppc("mtfsb0", 29)
CONTROLS = {address: words(value) for address, value in FIXED_CONTROLS.items()}


@pytest.mark.parametrize(
    ("code", "operands", "expected"),
    [
        ([ppc("frsqrte", 0, 0, 1), ppc("fmuls", 1, 0, 0, 1)], [bits_of(100.0)], widen(0x411F_FDD0)),
        ([ppc("fres", 1, 0, 1)], [bits_of(69.0)], 0x3F8D_AF20_0000_0000),
        ([ppc("fctiwz", 1, 0, 1)], [INFINITY], 0xFFF8_0000_7FFF_FFFF),
        ([ppc("fctiwz", 1, 0, 1)], [bits_of(3e9)], 0xFFF8_0000_7FFF_FFFF),
        ([ppc("fmuls", 1, 1, 0, 2)], [bits_of(9.0), bits_of(0.1)], widen(0x3F66_6667)),
        ([ppc("fmadds", 1, 1, 3, 2)], [*map(widen, (0x4248_0000, 0xBC88_CC38, 0x1B1C_72A0))], widen(0xBF55_BF17)),
        ([FLUSH_TO_ZERO, ppc("fmuls", 1, 1, 0, 2)], [bits_of(2.0**-126), bits_of(0.5)], 0),
        ([FLUSH_TO_ZERO, ppc("fmuls", 1, 1, 0, 2)], [bits_of(2.0**-126), widen(0x3F7F_FFFF)], 0),
        ([KEEP_DENORMALS, ppc("fmuls", 1, 1, 0, 2)], [bits_of(2.0**-126), bits_of(0.5)], bits_of(2.0**-127)),
    ],
    ids=[
        "root",
        "reciprocal",
        "infinity",
        "too large",
        "25 bits",
        "fused",
        "flushed",
        "before rounding",
        "not flushed",
    ],
)
def test_floats_are_the_consoles_where_a_common_powerpc_differs(code, operands, expected):
    assert hex(run(*code, **{f"f{n}": each for n, each in enumerate(operands, 1)}).get("f1")) == hex(expected)


@pytest.mark.parametrize(
    ("name", "dividend", "divisor", "expected"),
    [("divw", 0x7FFF_FFFF, 0, 0), ("divw", -5, 0, -1), ("divw", 1 << 31, -1, -1), ("divwu", -5, 0, 0)],
)
def test_a_division_that_has_no_result_gives_the_consoles(name, dividend, divisor, expected):
    assert run(ppc(name, 3, 3, 4), r3=dividend, r4=divisor).get("r3") == expected & 0xFFFF_FFFF


def halves(machine, number):
    return [float_of(machine.cell(INDEXES[each[number]])) for each in (FLOATS, SECOND_HALVES)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ps_add", [13, 16]),
        ("ps_msub", [-1, 8]),
        ("ps_nmadd", [-21, -34]),
        ("ps_sum0", [15, 7]),
        ("ps_sum1", [5, 15]),
        ("ps_muls0", [10, 15]),
        ("ps_madds1", [25, 34]),
        ("ps_sel", [5, 7]),
        ("ps_merge10", [3, 11]),
        ("ps_neg", [-11, -13]),
    ],
)
def test_paired_singles(name, expected):
    data = struct.pack(">6f", 2, 3, 11, 13, 5, 7)
    loads = [paired("psq_l", 1 + n, 3, 8 * n) for n in range(3)]  # a is 2 and 3, b is 11 and 13, c is 5 and 7.
    c = 0 if name in ("ps_add", "ps_merge10", "ps_neg") else 3
    assert halves(run(*loads, ppc(name, 4, 1, 2, c), r3=DATA, memory={DATA: data, **CONTROLS}), 4) == expected


def test_quantised_loads_and_stores_scale_and_saturate():
    signed_halfwords_by_8, unsigned_bytes_by_4 = 0x0307 << 16, 0x0204
    code = [special("mtspr", 4, 912 + 7), paired("psq_l", 1, 3, quantiser=7), paired("psq_st", 1, 3, 4, quantiser=7)]
    code += [paired("psq_l", 2, 3, 4, quantiser=7, is_single=True)]
    machine = run(*code, r3=DATA, r4=signed_halfwords_by_8 | unsigned_bytes_by_4, memory={DATA: b"\xff\xf4\x00\x1b"})
    assert halves(machine, 1) == [-1.5, 3.375] and machine.memory.read(DATA + 4, 2) == bytes([0, 13])
    assert halves(machine, 2) == [13 / 8, 1]
    assert machine.memory.read_number(quantiser_address(7), 4) == 0x0307_0204


@pytest.mark.parametrize(("name", "line"), [("dcbz", DATA), ("dcbz_l", 0xE000_0000)])
def test_a_line_of_the_cache_is_cleared(name, line):
    machine = run(ppc(name, 0, 0, 3), r3=line + 37, memory={line: b"\1" * 96})
    assert machine.memory.read(line, 96) == b"\1" * 32 + bytes(32) + b"\1" * 32


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        (ppc("sc") | 2, "system call"),
        (special("mftb", 3, 268), "time base"),
        (special("mfspr", 3, 920), "special register 920"),
        (ppc("lwz", 3, 0, immediate=0), "0x00000000"),
        (0xFC20_082C, "no Gekko instruction"),  # fsqrt
        (branch(0), "budget"),
    ],
)
def test_what_is_not_modelled_stops_the_world_by_name(word, cause):
    with pytest.raises(Halt) as raised:
        run(word)
    assert cause in raised.value.cause and raised.value.address == CODE


def test_random_words_end_in_a_result_or_a_named_cause():
    random, outcomes = Random(0), Counter()
    pointers = (DATA, CODE, 0xC020_0000, 0xE000_3FFC, 0xCC00_8000, 0x817F_FFFE)
    for _ in range(RANDOM_RUNS):
        code = [random.choice((random.getrandbits(32), random_word(random))) for _ in range(random.randrange(1, 6))]
        values = {each: random.choice([*pointers, random.getrandbits(32), 3]) for each in GENERAL[3:13]}
        try:
            run(*code, **values, **{each: awkward(random, 64) for each in FLOATS[:8]})
            outcomes["returned"] += 1
        except Halt as halt:
            assert halt.cause and halt.address is not None
            outcomes["stopped"] += 1
    assert min(outcomes["returned"], outcomes["stopped"]) > RANDOM_RUNS // 10


def on_unicorn(emulator, code, values):
    emulator.mem_write(0x1000, code)
    emulator.ctl_remove_cache(0x1000, 0x1000 + len(code))
    for number, value in values.items():
        emulator.reg_write(ppc_const.UC_PPC_REG_0 + number, value)
    emulator.emu_start(0x1000, 0x1000 + len(code))
    return [emulator.reg_read(ppc_const.UC_PPC_REG_0 + number) for number in values]


def test_arithmetic_on_integers_agrees_with_unicorn():
    """The flags pass through r8 and r9. Unicorn is another PowerPC, so a division must have a result."""
    emulator = unicorn.Uc(unicorn.UC_ARCH_PPC, unicorn.UC_MODE_PPC32 | unicorn.UC_MODE_BIG_ENDIAN)
    emulator.mem_map(0x1000, 0x1000)
    random, checked = Random(1), set()
    for _ in range(RANDOM_RUNS * 2):
        op = decode(random_word(random))
        if op.name not in ON_INTEGERS or op.name in ("tw", "twi"):
            continue
        word = op.word & ~(0x3FF << 16) | random.randrange(3, 8) << 21 | random.randrange(3, 8) << 16
        if op.name.startswith("cmp"):
            word &= ~(3 << 21)
        if op.word >> 26 == 31:
            is_unary = op.name.endswith(("ze", "me", "neg")) or op.name.startswith(("ext", "cnt"))
            word = word & ~(31 << 11 | op.name.startswith("cmp")) | (0 if is_unary else random.randrange(3, 8) << 11)
        elif op.name == "rlwnm":
            word = word & ~(31 << 11) | 5 << 11
        values = {number: awkward(random, 32) for number in range(3, 9)} | {9: random.getrandbits(3) << 29}
        if op.name.startswith("div") and values[decode(word).b] in (0, 0xFFFF_FFFF):
            continue
        code = [ppc("mtcrf", 8, immediate=0) | 0xFF << 12, special("mtspr", 9, 1), word]
        code += [ppc("mfcr", 8), special("mfspr", 9, 1)]
        machine = run(*code, **{f"r{number}": value for number, value in values.items()})
        found = [machine.get(f"r{number}") for number in values]
        assert found == on_unicorn(emulator, words(*code), values), describe(word, CODE).text
        checked.add(op.name)
    assert checked == ON_INTEGERS.keys() - {"tw", "twi"}


def write_cells(machine, values):
    for name, value in values.items():
        machine.cells[INDEXES[name]] = float_of(value) if name.startswith("f") else value


class GekkoRig(Rig):
    """Its worlds have the lasting registers that the SDK sets, and mostly singles in the float registers."""

    def __init__(self):
        super().__init__(GAMECUBE, CODE, self._write)

    @staticmethod
    def _write(machine, values):
        for address, data in CONTROLS.items():
            machine.place(address, data)
        write_cells(machine, values)

    def world(self, random, pointers=()):
        values = super().world(random, pointers)
        values |= {name: widen(awkward(random, 32)) for name in (*FLOATS, *SECOND_HALVES) if random.random() < 0.7}
        return values | {"msr": 0xB032}


HALTING = {"sc", "rfi", "mftb", "mfsr", "mfsrin", "mtsr", "mtsrin", "tlbie", "tlbsync", "eciwx", "ecowx", "lswx"}
HALTING |= {"stswx", "mtmsr", "mfspr", "mtspr", "dcbz_l", "stwcx."}
"""These halt in nearly every world, or with nearly all operands."""
ON_THE_STATUS = {"mffs", "mcrfs", "mtfsb0", "mtfsb1", "mtfsf", "mtfsfi"}


def foretold_worlds(rig, random, word):
    """Follow an instruction in one world. Return how many others its terms foretell, after asserting that they do."""
    instruction, code = describe(word, CODE), words(word, BLR)
    access, pointers = instruction.access, {}
    if access:
        registers = sorted(access.address_registers)
        pointers = dict.fromkeys(registers, (0, 4, 8))
        pointers |= {
            each: [rig.data.start + 32 * n - access.displacement & ~3 for n in (1, 2)] for each in registers[:1]
        }
    if "sp" in instruction.reads | instruction.writes:
        return 0
    first = rig.world(random, pointers)
    followed = rig.follow(code, 0, first)
    if followed.halted or followed.path.flaws:
        return 0
    count = 0
    for number in range(5):
        values = rig.world(random, pointers) if number else first
        errors = rig.errors(followed, code, 0, values)
        assert not errors, f"{instruction.text} ({word:#x})"
        count += errors is not None
    return count


def test_the_terms_of_each_instruction_foretell_other_worlds():
    rig, random = GekkoRig(), Random(2)
    wanted = OPCODES.keys() - HALTING - ON_THE_STATUS - set(flow.BRANCHES)
    left = Counter(dict.fromkeys(wanted, max(1, RANDOM_RUNS // 2000)))
    for _ in range(RANDOM_RUNS * 10):
        word = random_word(random)
        name = decode(word).name
        if left[name] > 0 and foretold_worlds(rig, random, word) > 1:
            left[name] -= 1
    assert not sorted(+left)


@pytest.mark.parametrize("word", [ppc("mffs", 1), ppc("mtfsb1", 31), ppc("fadds", 1, 1, 2) | 1, ppc("mcrfs", 0, 4)])
def test_no_proof_can_rest_on_the_float_units_flags(word):
    rig = GekkoRig()
    assert rig.follow(words(word, BLR), 0, rig.world(Random(3))).path.flaws
