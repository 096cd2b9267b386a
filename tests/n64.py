"""Helps a test to run a few words of code on the N64."""

import struct
from dataclasses import replace
from functools import cache

from harness.machine.mips.state import HI, LO
from harness.machine.n64 import floats
from harness.machine.n64.decode import OPCODES, decode
from harness.machine.n64.forms import FORMS, ROUNDINGS, SIZES
from harness.platforms.mips_convention import O32
from harness.platforms.n64 import N64
from harness.support.errors import Halt, HaltKind

from .machines import JR_RA, Bench

CODE, DATA = 0x8001_0000, 0x8001_8000
FLAG_NAMES = ("inexact_operation", "underflow", "overflow", "division_by_zero", "invalid_operation")


def words(*values):
    """Return the bytes of these instructions."""
    return struct.pack(f">{len(values)}I", *values)


def vr(name, rs=0, rt=0, rd=0, sa=0, immediate=0):
    """Return the word of an instruction. For the FPU's, rt is ft, rd is fs and sa is fd."""
    return OPCODES[name] | rs << 21 | rt << 16 | rd << 11 | sa << 6 | immediate & 0xFFFF


@cache
def bench(float_registers=32, **options):
    return Bench(replace(N64, convention=replace(O32, float_registers=float_registers)), CODE, **options)


def run(code, general=None, fprs=None, mode=floats.LIBULTRA_MODE, memory=None, **options):
    """Run some instructions with all 64 bits of these registers, by their numbers, and return the machine."""

    def prepare(machine):
        machine.set("fpmode", mode)
        for number, value in (general or {}).items():
            machine.cpu.set_double(number, value)
        for number, value in (fprs or {}).items():
            machine.set(f"f{number}", value)

    return bench(**options).run(words(*code, JR_RA, 0), prepare, memory=memory)


def float_outcome(word, operands, mode, **options):
    """Return the bits of f4 and the exceptions after an operation on f0 and f2, or "trap" if the FPU traps."""
    try:
        machine = run([word], fprs=dict(zip((0, 2), operands, strict=False)), mode=mode, **options)
    except Halt as halt:
        assert halt.kind is HaltKind.FLOAT_TRAP and "the FPU traps" in halt.cause and halt.address == CODE
        return "trap"
    status = machine.get("fcr31")
    assert status >> floats.FLAG_SHIFT & 31 == status >> floats.CAUSE_SHIFT & 63
    return machine.get("f4"), status >> floats.FLAG_SHIFT & 31


def check_integer(row):
    """Return what each tier leaves in the registers that a vector has values for."""
    made = []
    for python_tier in (False, True):
        # Some vectors use ra, so they end by another register.
        general = {int(number): int(value, 16) for number, value in row["before"].items()}
        code = [vr("or", 31, 0, 27), int(row["word"], 16), vr("jr", 27), 0]
        cpu = run(code, general, python_tier=python_tier).cpu
        offsets = {name: {"hi": HI, "lo": LO}.get(name) or 16 * int(name) for name in row["after"]}
        made.append({name: f"{cpu.doubles[offset // 8]:016x}" for name, offset in offsets.items()})
    return made


def check_float(row):
    """Return what each tier makes of a vector. A conversion is also run as the instruction of its rounding mode."""
    word, name = int(row["word"], 16), row["op"]
    assert decode(word).name == name
    flush = floats.FLUSH * row["fs_bit"]
    runs = [(word, flush | row["rounding"])]
    if name.startswith(("cvt.w", "cvt.l")):
        fixed = OPCODES[name.replace("cvt", ROUNDINGS[row["rounding"]])]
        runs.append((word & ~63 | fixed, flush | 3 - row["rounding"]))
    made = []
    for word, mode in runs:
        for python_tier in (False, True):
            outcome = float_outcome(word, [int(each, 16) for each in row["inputs"]], mode, python_tier=python_tier)
            if outcome != "trap":
                flags = sorted(flag for bit, flag in enumerate(FLAG_NAMES) if outcome[1] >> bit & 1)
                outcome = f"{outcome[0]:0{2 * SIZES[FORMS[name].target]}x}", flags
            made.append(outcome)
    return made
