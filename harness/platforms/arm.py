"""A 32-bit ARM process, as on Linux or Android."""

from dataclasses import replace

from .arm_code import THUMB, Arm32Code
from .arm_linking import ArmLinking
from .c_types import CDialect
from .convention import AAPCS
from .process import process
from .relocations import Relocations

_HARD_FLOAT = 0x400

ARM = replace(
    process("arm", ".arm.arm32:Arm", "EM_ARM", AAPCS, library=0x1000_0000),
    mode_bits=THUMB,
    shortest_instruction=2,
    c_dialects=(CDialect("arm", ("__arm__", "__ARMEL__")),),
    semantics=".arm.semantics32:ArmSemantics",
    static_code=Arm32Code,
    linking=ArmLinking(),
    refused_elf_flags={
        _HARD_FLOAT: "passes floats in VFP registers (armhf): only the soft-float convention is supported"
    },
    relocations=Relocations(
        relative=frozenset({23}),  # R_ARM_RELATIVE
        absolute=frozenset({2}),  # ABS32
        slots=frozenset({21, 22}),  # GLOB_DAT and JUMP_SLOT
        indirect=frozenset({160}),  # IRELATIVE
        ignored=frozenset({0, 20, 17, 18, 19}),  # NONE, COPY, and those for thread-local data
    ),
)
