"""A big-endian machine for the tests: ARMv7 with big-endian data and little-endian instructions, as GCC's BE8.

It shows that nothing outside a machine's own files assumes a byte order. Importing this module registers it.
"""

from dataclasses import replace

from harness.machine.arm.arm32 import Arm
from harness.platforms.arm import ARM
from harness.platforms.c_types import CDialect
from harness.platforms.registry import register

BIG_ENDIAN_DATA = 1 << 9


class BigEndianArm(Arm):
    """The arm machine, with the bit of its status register set that swaps the bytes of each load and store."""

    STATUS = Arm.STATUS | BIG_ENDIAN_DATA


ARMEB = replace(
    ARM,
    name="armeb",
    implementation=f"{__name__}:BigEndianArm",
    byte_order="big",
    c_dialects=(CDialect("armeb", ("__arm__", "__ARMEB__")),),
)
register(ARMEB)
