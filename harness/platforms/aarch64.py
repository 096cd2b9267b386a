"""A 64-bit ARM process, as on the Switch."""

from .convention import AAPCS64
from .process import process

AARCH64 = process("aarch64", ".arm.aarch64:Aarch64", "EM_AARCH64", AAPCS64, library=0x71_0000_0000)
