"""Helps a test to run a few words of code on a machine."""

import struct

from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.machine.ps2.decode import OPCODES
from harness.platforms.gba import GBA
from harness.platforms.ps2 import PS2
from harness.support.junk import ZEROS

EE_CODE, EE_DATA = 0x100000, 0x108000
GBA_CODE, GBA_DATA = 0x08000000, 0x02008000
JR_RA, BX_LR, THUMB_BX_LR = 0x03E00008, 0xE12FFF1E, 0x4770


def words(*values):
    """Return the bytes of these 32-bit instructions."""
    return struct.pack(f"<{len(values)}I", *values)


def halves(*values):
    """Return the bytes of these Thumb instructions."""
    return struct.pack(f"<{len(values)}H", *values)


def ee(name, rs=0, rt=0, rd=0, sa=0, immediate=0):
    """Return the word of a PS2 instruction."""
    return OPCODES[name] | rs << 21 | rt << 16 | rd << 11 | sa << 6 | immediate & 0xFFFF


class Bench:
    """A machine that is given new code for each run."""

    def __init__(self, platform, code_address, **options):
        self.machine = create_machine(platform, Setup([], platform.convention, platform.stack, **options))
        self.address = code_address
        self._prepare = None
        self.machine.hook(code_address, self._start)

    def _start(self):
        prepare, self._prepare = self._prepare, None
        if prepare:
            prepare(self.machine)
        return False

    def run(self, code, prepare=None, thumb=False, memory=None, **registers):
        """Call `code` in a new world, with this memory and these registers. `prepare` gets the machine at the entry."""
        machine = self.machine
        machine.begin(ZEROS)
        for address, data in {self.address: code, **(memory or {})}.items():
            machine.place(address, data)
        self._prepare = prepare
        machine.call(self.address | thumb, [((name,), "long", value) for name, value in registers.items()])
        return machine


def ps2(**options):
    return Bench(PS2, EE_CODE, **options)


def gba(**options):
    return Bench(GBA, GBA_CODE, **options)
