"""What the x86 machine says of an instruction, and the solver's meaning of it, are held to what it does."""

import os
import struct
from collections import Counter
from functools import cache
from random import Random

import pytest

from harness.machine.lift.meaning import forced
from harness.machine.x86.cells import EXCEPTION_FLAGS, FLAGS, LAYOUT, REST
from harness.machine.x86.operands import GENERAL, STACK, VECTORS
from harness.numbers import extended
from harness.platforms.x86 import X86
from harness.support.errors import Halt
from harness.symbolic import term_of, variables

from .lifting import Rig, awkward
from .x86_code import CODE, DATA, RET, random_instruction, x86

SCALE = int(os.environ.get("X86_SCALE", "1"))
NOT_FORETOLD = ("lahf", "fnstenv", "fnsave", "fnstsw", "fldenv", "frstor")
"""These move state that the terms leave out."""
FULL = 4
"""How many registers of the x87 are not empty."""
FIXED = {"DF", "C0", "C1", "C2", "C3", "fpcw", "mxcsr", "ebx", "esi", "edi", LAYOUT, *REST, *STACK[FULL:]}


def write_cells(machine, values):
    for name in (*GENERAL, "fs0", "fpcw", "mxcsr", *(f"mm{number}" for number in range(8))):
        if name in values:
            machine.set(name, values[name])
    for name in VECTORS:
        machine._set_vector(name, values[name] | values[f"{name}+8"] << 64)
    flags = sum(values[name] << bit for name, bit in FLAGS.items()) ^ values["SF"] << FLAGS["LESS"]
    machine.set("flags", flags | values["DF"] << 10)
    for number in range(FULL):
        machine.x87.set(number, extended.widen(values[STACK[number]], extended.DOUBLE)[0])


@cache
def rig():
    return Rig(X86, CODE, write_cells)


def double(random):
    """A double that a register can hold: any but a signalling NaN. Many are singles too."""
    if random.random() < 0.5:
        value = struct.unpack("<f", awkward(random, 32).to_bytes(4, "little"))[0]
        bits = int.from_bytes(struct.pack("<d", value), "little")
    else:
        bits = awkward(random, 64)
    return bits | 1 << 51 if bits % 2**63 > 0x7FF << 52 else bits


def fixed_cells(random):
    values = dict.fromkeys(FIXED, 0) | dict.fromkeys(STACK[FULL:], 0xFFF8 << 48)
    control = 0x7F | random.choice([0, 0x200, 0x200, 0x300]) | random.choice([0, 0, 0x400, 0x800, 0xC00])
    pointers = {"ebx": DATA, "esi": DATA + 64, "edi": DATA + 128}
    return values | pointers | {"fpcw": control, "mxcsr": 0x1F80, LAYOUT: (1 << FULL) - 1, "DF": random.randrange(2)}


def world(random, fixed, repeats):
    values = rig().world(random) | fixed | {name: double(random) for name in STACK[:FULL]}
    del values[EXCEPTION_FLAGS]
    if repeats:
        values["ecx"] = random.randrange(4)
    for start in (16, 64, 128):  # These are the operands in memory.
        number = awkward(random, random.choice((32, 64)))
        values |= {f"byte {start + n}": byte for n, byte in enumerate(number.to_bytes(8, "little"))}
    return values


def check(code, random, repeats=False, worlds=5):
    """Follow code in one world. Return in how many worlds its terms were tried."""
    bench, fixed = rig(), fixed_cells(random)
    values = world(random, fixed, repeats)
    followed = bench.follow(code + RET, 0, values, {name: (value, value) for name, value in fixed.items()})
    if followed.halted:
        return 0
    assert not followed.path.flaws, (code.hex(), followed.path.flaws)
    # A flag that the manual leaves undefined, or that shows an exception, may be anything.
    followed.cells = {
        name: number
        for name, number in followed.cells.items()
        if not any(each.startswith("leftover") for each in variables(term_of(forced(number))))
    }
    tried = 0
    for other in [values, *(world(random, fixed, repeats) for _ in range(worlds))]:
        errors = bench.errors(followed, code + RET, 0, other)
        assert not errors, (code.hex(), bench.machine.instruction(CODE).text, errors)
        tried += errors is not None
    return tried


@pytest.mark.parametrize(("family", "draws", "least"), [("integer", 300, 35), ("x87", 150, 20), ("vector", 200, 15)])
def test_the_terms_of_an_instruction_foretell_other_worlds(family, draws, least):
    random, tries, checked = Random(family), Counter(), set()
    for _ in range(draws * SCALE):
        decoded = random_instruction(random, family)
        tries[decoded.name] += 1
        if tries[decoded.name] > 2 * SCALE or decoded.name in NOT_FORETOLD:
            continue
        if check(decoded.data, random, bool(decoded.repeat)) > 1:
            checked.add(decoded.name)
    assert len(checked) >= least


@pytest.mark.parametrize(
    "code",
    [
        "39c8 f3a5 0f9cc0",  # cmp; rep movsd; setl: the flags outlast a string instruction
        "f3a6 0f94c0",  # repe cmpsb; sete
        "f2ae f7d1",  # repne scasb; not ecx
        "39c8 d36310 0f92c2",  # cmp; shl [ebx+16], cl; setb
        "99 f7f9",  # cdq; idiv
        "39c8 7c02 89c8 40",  # cmp; jl; mov; inc
        "41 40 e2fd",  # a loop
        "50 ff7310 58 5a",  # pushes and pops
        "55 89e5 83ec08 8945fc 8b55fc c9",  # a frame
        "e800000000 58",  # call; pop
        "64ff3500000000 64892500000000 648f0500000000",  # an exception frame
        "d94310 d84b40 d95b10",  # fld; fmul; fstp, of singles
        "db4310 d84b40 db5b10",  # fild; fmul; fistp
        "d85b10 dfe0 f6c441 b800000000 0f95c0",  # fcomp; fnstsw; test ah; setne, as MSVC compares
        "dae9 dfe0 9e b800000000 0f97c0",  # fucompp; fnstsw; sahf; seta, as GCC does
    ],
)
def test_the_terms_of_a_sequence_foretell_other_worlds(code):
    random = Random(code)
    assert sum(check(bytes.fromhex(code), random, repeats=True) for _ in range(3 * SCALE)) > 1


@pytest.mark.parametrize("family", ["integer", "x87", "vector"])
def test_an_instruction_changes_and_depends_on_only_the_registers_that_it_lists(family):
    random, bench, checked = Random(family), x86(), 0
    names = [name for name in bench.machine.REGISTERS if name not in ("sp", "flags", "fpcw", "fpsw", "mxcsr")]

    def value(name):
        return DATA + 16 * random.randrange(256) if name in GENERAL else random.getrandbits(62 if name in STACK else 32)

    def run(code, before):
        def prepare(machine):
            for name, each in before.items():
                machine.set(name, each)
            machine.x87.free(7)

        machine = bench.run(code + RET, prepare)
        return {name: machine.get(name) for name in names}

    for _ in range(150 * SCALE):
        decoded = random_instruction(random, family)
        instruction = decoded.instruction
        before = {name: value(name) for name in names}
        other = {name: before[name] if name in instruction.reads else value(name) for name in names}
        try:
            after, other_after = run(decoded.data, before), run(decoded.data, other)
        except Halt:
            continue
        changed = {name for name in names if after[name] != before[name]} - {"st7"}
        assert changed <= instruction.writes, instruction.text
        assert all(after[name] == other_after[name] for name in changed), instruction.text
        checked += 1
    assert checked > 100
