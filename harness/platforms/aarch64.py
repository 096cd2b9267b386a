"""A 64-bit ARM process, as on the Switch."""

from dataclasses import replace

from .aarch64_linking import Aarch64Linking
from .arm_code import Aarch64Code
from .c_types import CDialect
from .convention import AAPCS64
from .process import process
from .relocations import Relocations

AARCH64 = replace(
    process("aarch64", ".arm.aarch64:Aarch64", "EM_AARCH64", AAPCS64, library=0x71_0000_0000),
    c_dialects=(
        CDialect("aarch64", ("__aarch64__", "__LP64__"), long_size=8, long_double_size=16, largest_alignment=16),
    ),
    semantics=".arm.semantics64:Aarch64Semantics",
    static_code=Aarch64Code,
    linking=Aarch64Linking(),
    relocations=Relocations(
        relative=frozenset({1027}),  # R_AARCH64_RELATIVE
        absolute=frozenset({257}),  # ABS64
        slots=frozenset({1025, 1026}),  # GLOB_DAT and JUMP_SLOT
        indirect=frozenset({1032}),  # IRELATIVE
        ignored=frozenset({0, 1024, 1028, 1029, 1030, 1031}),  # NONE, COPY, and those for thread-local data
    ),
)
