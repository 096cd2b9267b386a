"""Helps a test to run a few words of PS1 code."""

from harness.machine.ps1.decode import R3000
from harness.platforms.ps1 import PS1

from .machines import JR_RA, Bench, words

__all__ = ["JR_RA", "words"]

CODE, DATA = 0x80010000, 0x80108000
V0, V1, A0, A1, A2, T0, T1, T2, SP, RA = 2, 3, 4, 5, 6, 8, 9, 10, 29, 31


def r3000(name, rs=0, rt=0, rd=0, sa=0, immediate=0):
    """Return the word of an instruction."""
    return R3000.opcodes[name] | rs << 21 | rt << 16 | rd << 11 | sa << 6 | immediate & 0xFFFF


def move(target, source):
    return r3000("addu", source, 0, target)


def bench(**options):
    return Bench(PS1, CODE, **options)
