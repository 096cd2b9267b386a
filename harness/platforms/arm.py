"""A 32-bit ARM process, as on Linux or Android."""

from dataclasses import replace

from .convention import AAPCS
from .process import process

ARM = replace(
    process("arm", ".arm.arm32:Arm", "EM_ARM", AAPCS, library=0x1000_0000), mode_bits=1, shortest_instruction=2
)
