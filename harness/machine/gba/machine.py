"""The GBA as a whole machine."""

from unicorn import arm_const

from ..shadow.exits import Stubs
from . import encoding, host
from .core import GbaCore
from .translate import ArmTranslator


class Gba(GbaCore):
    """Runs the GBA's ARM and Thumb code, translated for an ARMv7 host."""

    HOST = host.HOST
    HOST_NOP = host.NOP
    HOST_PC = arm_const.UC_ARM_REG_PC

    def write_prelude(self, origin: int) -> tuple[list[int], Stubs]:
        return ArmTranslator(self, origin).prelude()

    def write_block(self, origin: int, pointer: int) -> tuple[list[int], int]:
        return ArmTranslator(self, origin).block(pointer)

    def host_branch(self, source: int, target: int) -> int:
        return encoding.branch(source, target)
