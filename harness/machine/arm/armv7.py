"""Starts the Unicorn CPU that runs the arm machine's code, and the GBA's shadow code."""

import unicorn
from unicorn import arm_const

from ..engine import open_cpu
from ..memory import PAGE

_USER_ACCESS_TO_VFP = 0xF << 20
_VFP_ENABLED = 1 << 30


def open_armv7() -> unicorn.Uc:
    """Start an ARMv7 CPU whose float unit, the VFP, is on and open to user code."""
    cpu = open_cpu(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM, arm_const.UC_CPU_ARM_CORTEX_A15, PAGE)
    cpu.reg_write(arm_const.UC_ARM_REG_C1_C0_2, _USER_ACCESS_TO_VFP)
    cpu.reg_write(arm_const.UC_ARM_REG_FPEXC, _VFP_ENABLED)
    return cpu
