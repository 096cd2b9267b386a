"""Helps a test to run a few bytes of x86 code, and makes random instructions."""

import struct

from harness.machine.x86.decode import decode
from harness.numbers import extended
from harness.platforms.x86 import X86

from .machines import Bench

CODE, DATA = 0x401000, X86.arena.start
RET = b"\xc3"


def x86(**options):
    return Bench(X86, CODE, **options)


def pattern(value):
    """The 80 bits of a Python float, or of a pattern that is given as an integer."""
    if isinstance(value, int):
        return value
    return extended.widen(int.from_bytes(struct.pack("<d", value), "little"), extended.DOUBLE)[0]


def run_x87(bench, code, *stack, control=None):
    """Run code, written in hexadecimal, on a stack that is listed from its top. Return the x87 afterwards."""

    def prepare(machine):
        for value in reversed(stack):
            machine.x87.push(pattern(value))
        if control is not None:
            machine.x87.set_control(control)

    return bench.run(bytes.fromhex(code) + RET, prepare, ebx=DATA).x87


def random_instruction(random, family):
    """Return the record of a random instruction that is no jump. Its operand in memory, if any, counts from ebx."""
    while True:
        if family == "x87":
            head = bytes([random.randrange(0xD8, 0xE0)])
        elif family == "vector":
            second = random.choice([*range(0x10, 0x18), *range(0x28, 0x30), *range(0x50, 0x80), *range(0xC2, 0x100)])
            head = random.choice([b"", b"\x66", b"\xf2", b"\xf3"]) + bytes([0x0F, second])
        else:
            two_bytes = bytes([0x0F, random.choice([*range(0x40, 0x50), *range(0x90, 0xD0)])])
            groups = bytes([random.choice([0x80, 0x81, 0x83, 0xC0, 0xC1, 0xD1, 0xD2, 0xD3, 0xF6, 0xF7, 0xFE, 0xFF])])
            head = random.choice([b"", b"", b"", b"\x66"]) + random.choice([random.randbytes(1), two_bytes, groups])
        middle = random.randrange(8) << 3
        operand = [0xC0 | middle | random.randrange(8)] if random.random() < 0.6 else [0x43 | middle, 16]
        decoded = decode(CODE, head + bytes(operand) + random.randbytes(8))
        instruction = decoded.instruction
        if not (decoded.is_refused or instruction.jump or "sp" in instruction.reads | instruction.writes):
            return decoded
