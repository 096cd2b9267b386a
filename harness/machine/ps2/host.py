"""The host's side of shadow code for the Emotion Engine: registers, jumps and memory.

Host registers are scratch but for `state`, which points at the state page, and s0, which holds a
jump's target while its delay slot runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from unicorn import mips_const

from ...errors import Halt
from ...numbers import signed, u32, u64
from .. import shadow
from ..translator import Translator
from . import guest_floats
from .assembler import assemble
from .decode import Instruction
from .state import SP

if TYPE_CHECKING:
    from .machine import Ps2  # noqa: F401 (named in the base class below)

HOST = 0xFFFF_FFFF_0000_0000 + shadow.HOST_START
_SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}


class MipsHost(Translator["Ps2"]):
    def emit(self, text: str) -> None:
        self.code += assemble(text, self.here, self.machine.routines)[0]

    def read(self, register: str, number: int) -> None:
        self.emit(f"ld {register}, {16 * number}(state)")

    def write(self, number: int, register: str) -> None:
        """Set the low 64 bits of a guest register."""
        if number:
            self.emit(f"sd {register}, {16 * number}(state)")
        if number == SP:
            self.emit(f"""
                ext k0, {register}, 0, 32; lwu k1, {shadow.LOWEST_STACK}(state)
                sltu at, k0, k1; movn k1, k0, at; sw k1, {shadow.LOWEST_STACK}(state)
            """)

    def mark(self, direction: int) -> None:
        self.emit(f"li k0, {HOST + self.machine.edge(self.site, direction)}; ori k1, zero, 1; sb k1, 0(k0)")

    @contextmanager
    def skipped_if(self, branch: str) -> Iterator[None]:
        index = len(self.code)
        self.emit(f"{branch}, next; next:")
        yield
        self.code[index] = self.code[index] & ~0xFFFF | len(self.code) - index - 1

    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        self.emit(f"lw k0, {switch}(state)")
        return self.skipped_if("beq k0, zero")

    def jump(self, address: int) -> None:
        self.machine.jumps_to(self.here, address)
        self.emit(f"sll zero, zero, 0; sll zero, zero, 0; li s0, {address}")
        self.jump_to_s0()

    def jump_to_s0(self) -> None:
        """Look the guest address up in the directory and its table, and go there."""
        self.emit(f"""
            ext k0, s0, 16, 16; sll k0, k0, 2; lui k1, {HOST + shadow.DIRECTORY >> 16}; addu k0, k0, k1
            lw k0, 0(k0)
            andi k1, s0, 0xFFFF; sll k1, k1, 2; addu k0, k0, k1
            lui k1, {HOST + shadow.TABLES >> 16}; addu k0, k0, k1
            lw k0, 0(k0)
            lui k1, {HOST + shadow.CODE >> 16}; addu k0, k0, k1; jr k0
        """)

    def leave(self, exit_number: int) -> None:
        self.emit(f"li k0, {exit_number}; sw k0, {shadow.EXIT}(state); wait")

    def break_run(self) -> None:
        self.emit("j next; next:")

    def spend(self) -> Callable[[int], None]:
        index = len(self.code) + 1
        self.emit(f"""
            lw k0, {shadow.BUDGET}(state); addiu k0, k0, 0; sw k0, {shadow.BUDGET}(state)
            slt k0, k0, zero; or k1, state, zero; movn k1, zero, k0  # null, once it is negative
        """)
        self.on_budget_fault()
        self.emit("lw k0, 0(k1)")

        def set_cost(cost: int) -> None:
            self.code[index] |= -cost & 0xFFFF

        return set_cost

    def address(self, op: Instruction) -> None:
        """Put an instruction's address in a0. Zero-extended, it cannot reach the host area."""
        self.emit(f"ld a0, {16 * op.rs}(state); daddiu a0, a0, {op.immediate}; ext a0, a0, 0, 32")

    def access(self, name: str) -> None:
        """Load or store v0 at a0 with the instruction `name`. A misaligned address is made to fault."""
        machine, engine, site, size = self.machine, self.machine.engine, self.site, _SIZES[name[1]]

        def by_bus() -> None:
            address = u32(engine.reg_read(mips_const.UC_MIPS_REG_A0))
            if address % size:
                raise Halt(f"makes a misaligned access at {address:#010x}, which raises an exception")
            if name[0] == "s":
                self.bus_store(address, size, engine.reg_read(mips_const.UC_MIPS_REG_V0), site)
            else:
                value = machine.load(address, size)
                engine.reg_write(mips_const.UC_MIPS_REG_V0, value if "u" in name else u64(signed(value, 8 * size)))

        self.emit(f"andi k0, a0, {size - 1}; or k1, a0, zero; movn k1, zero, k0")
        self.on_fault(by_bus)
        self.emit(f"{name} v0, 0(k1)")

    def prelude(self) -> tuple[list[int], int]:
        self.emit(f"sw s0, {shadow.TARGET}(state)")
        self.leave(0)
        entry = self.here
        self.emit(f"lui state, {HOST >> 16}; lw s0, {shadow.TARGET}(state)")
        self.jump_to_s0()
        words, self.machine.routines = assemble(guest_floats.routines(self.machine.setup.floats), self.here, {})
        return self.code + words, entry
