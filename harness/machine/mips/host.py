"""The host's side of a MIPS CPU's shadow code: registers, jumps and memory, as MIPS64 instructions.

The low halves of the guest's busiest registers are held in the host's float registers, which Unicorn reaches far
sooner than memory, and are in the state page while Python runs. The host's general registers are scratch, but for
four: `state` points at the state page, `budget` and `lowest` hold BUDGET and LOWEST_STACK, and s0 holds a jump's
target. A callback spoils only k0.

The host is little-endian whatever the guest is, so that Python reads the state page as it reads its own memory. For a
big-endian guest, each load and store turns its bytes round.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn

from unicorn import mips_const

from ...numbers import signed, u32, u64
from ..base import out_of_budget
from ..shadow import area
from ..shadow.exits import UNLISTED_RETURN, UNTRANSLATED, Stubs
from ..shadow.machine import ShadowMachine
from ..shadow.translator import Translator
from .assembler import assemble
from .decode import MipsInstruction
from .state import RA, SP, is_narrow

HOST = 0xFFFF_FFFF_0000_0000 + area.START
_SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}
_HELD = {16 * n: f"f{n}" for n in (*range(1, 10), *range(16, 22), SP, RA)}
"""By offset in the state page: at to t1, s0 to s5, sp and ra. Each adds to every callback, so the rest are not held."""
_SAVE_COUNTS = f"sw budget, {area.BUDGET}(state); sw lowest, {area.LOWEST_STACK}(state)"
_RESTORE_COUNTS = f"lw budget, {area.BUDGET}(state); lwu lowest, {area.LOWEST_STACK}(state)"
_REVERSALS = {2: "wsbh {0}, {1}", 4: "wsbh {0}, {1}; rotr {0}, {0}, 16", 8: "dsbh {0}, {1}; dshd {0}, {0}"}
"""By size, the code that puts the low bytes of its second register in its first, in the opposite order."""
_BIG_ENDIAN_LOADS = {"lh": ("lhu", "seh v0, v0"), "lwu": ("lw", "ext v0, v0, 0, 32")}
"""The loads that take another load before the bytes are turned round, and an extension afterwards."""


def _move_held(name: str) -> str:
    """Return code that loads or stores all the held registers, with the host instruction `name`."""
    return ";".join(f"{name} {register}, {offset}(state)" for offset, register in _HELD.items())


def _look_up_s0(tables: int) -> str:
    """Return code that finds the code pointer in s0 in the directory and `tables`, and adds CODE to its entry in k0."""
    return f"""
        ext k0, s0, 16, 16; sll k0, k0, 2; lui k1, {HOST + area.DIRECTORY >> 16}; addu k0, k0, k1
        lw k0, 0(k0)
        andi k1, s0, 0xFFFF; sll k1, k1, 2; addu k0, k0, k1
        lui k1, {HOST + tables >> 16}; addu k0, k0, k1
        lw k0, 0(k0)
        lui k1, {HOST + area.CODE >> 16}; addu k0, k0, k1
    """


_JUMP_TO_S0 = f"{_look_up_s0(area.TABLES)}; jr k0"
_RETURN_TO_S0 = f"{_look_up_s0(area.TABLES + area.RETURNS)}; addiu k0, k0, {area.RETURN_STUB}; jr k0"


class MipsHost(Translator[ShadowMachine]):
    """Writes the pieces that the translation of every instruction is made of."""

    def __init__(self, machine: ShadowMachine, origin: int) -> None:
        super().__init__(machine, origin)
        self._is_narrow = is_narrow(machine)
        self._is_big_endian = machine.platform.byte_order == "big"

    def emit(self, text: str) -> None:
        """Append host instructions, written as `assembler` reads them."""
        words, _ = assemble(text, self.here, self.machine.stubs)
        self.code += words

    @abstractmethod
    def by_definition(self, op: MipsInstruction) -> None:
        """Write a call of an instruction's Python definition. An emitter may fall back on it in unusual cases."""

    # Registers.

    def from_state(self, register: str, offset: int) -> None:
        """Put 64 bits of the state page in a host register; for a guest of 32 bits, one word with its sign."""
        move, load = ("mfc1", "lw") if self._is_narrow else ("dmfc1", "ld")
        if offset in _HELD:
            self.emit(f"{move} {register}, {_HELD[offset]}")
        elif offset == 0:  # This is the guest's register 0.
            self.emit(f"or {register}, zero, zero")
        else:
            self.emit(f"{load} {register}, {offset}(state)")

    def to_state(self, register: str, offset: int) -> None:
        """Put a host register in 64 bits of the state page."""
        if offset in _HELD:
            self.emit(f"dmtc1 {register}, {_HELD[offset]}")
        else:
            self.emit(f"sd {register}, {offset}(state)")

    def read(self, register: str, number: int) -> None:
        """Put the low 64 bits of a guest register in a host register."""
        self.from_state(register, 16 * number)

    def write(self, number: int, register: str) -> None:
        """Set the low 64 bits of a guest register from a host register."""
        if number:
            self.to_state(register, 16 * number)
        if number == SP:
            self.emit(f"ext k0, {register}, 0, 32; sltu k1, k0, lowest; movn lowest, k0, k1")

    # Branches within a block.

    def mark(self, direction: int) -> None:
        """Mark an edge of the present instruction as taken."""
        self.emit(f"li k0, {HOST + self.machine.edge_flag(self.site, direction)}; ori k1, zero, 1; sb k1, 0(k0)")

    @contextmanager
    def skipped_if(self, branch: str) -> Iterator[None]:
        """Skip the code that is written inside the context if this host branch, which lacks its label, is taken."""
        index = len(self.code)
        self.emit(f"{branch}, next; next:")
        yield
        self.code[index] = self.code[index] & ~0xFFFF | len(self.code) - index - 1

    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        self.emit(f"lw k0, {switch}(state)")
        return self.skipped_if("beq k0, zero")

    def break_run(self) -> None:
        self.emit("j next; next:")

    # Jumps.

    def jump(self, pointer: int) -> None:
        self.machine.translations.note_direct_jump(self.here, pointer)
        self.emit("sll zero, zero, 0; sll zero, zero, 0")  # This is room for a shortcut and its delay slot.
        self.emit(f"li s0, {pointer}; j look_up")

    def jump_as_return(self) -> None:
        """Jump to s0, and mark an edge only if that turns out to be no return address."""
        self.emit(f"li t0, {self.site}; {_RETURN_TO_S0}")

    def jump_computed(self) -> None:
        """Jump to s0, and mark the edge. Python has to find an edge that SEEN_JUMPS lacks."""
        self.emit(f"""
            sll s0, s0, 0; li t0, {self.site}; xor t1, t0, s0; ext t1, t1, 1, {area.SEEN_BITS}; sll t1, t1, 4
            li t2, {HOST + area.SEEN_JUMPS}; addu t2, t2, t1                             # the entry
            lw t1, 0(t2); xor t0, t0, t1; lw t1, 4(t2); xor t1, t1, s0; or t0, t0, t1    # 0 if it is this jump's
        """)
        with self.skipped_if("bne t0, zero"):
            self.emit("lw k0, 8(t2); addu k0, k0, state; ori k1, zero, 1; sb k1, 0(k0)")
            self.emit(_JUMP_TO_S0)
        self.leave(self.machine.note_jump)

    def return_to_caller(self) -> None:
        self.from_state("s0", self.machine.LAYOUT[self.machine.setup.convention.link_register][0])
        self.emit(_JUMP_TO_S0)

    # Exits and counts.

    def count_hook(self) -> None:
        self.emit(f"lw k0, {area.HOOKS_MET}(state); addiu k0, k0, 1; sw k0, {area.HOOKS_MET}(state)")

    def call_back(self, number: int) -> None:
        self.emit(f"li k0, {number}; j call_back")

    def leave_for(self, reason: int) -> None:
        self.emit(f"li k0, {reason}; j leave")

    def spend(self) -> Callable[[int], None]:
        index = len(self.code)
        self.emit(f"addiu budget, budget, 0; li at, {self.site}; tlt budget, zero")

        def set_cost(cost: int) -> None:
            self.code[index] |= -cost & 0xFFFF

        return set_cost

    def _stop_for_budget(self) -> NoReturn:
        raise out_of_budget(u32(self.machine.engine.get(mips_const.UC_MIPS_REG_AT)))

    # Memory.

    def address(self, op: MipsInstruction) -> None:
        """Put the address of a load or store in a0. It is zero-extended, so that it cannot reach the host area."""
        self.read("a0", op.rs)
        self.emit(f"daddiu a0, a0, {op.immediate}; ext a0, a0, 0, 32")

    def access(self, name: str) -> None:
        """Load or store v0 at a0, with the host instruction `name`."""
        size = _SIZES[name[1]]
        is_reversed = self._is_big_endian and size > 1
        # A misaligned address is made null, so that it faults and the bus can refuse it.
        self.emit(f"andi k0, a0, {size - 1}; or k1, a0, zero; movn k1, zero, k0")
        if name[0] == "s":
            self._store(name, size, is_reversed)
        elif is_reversed:
            load, extension = _BIG_ENDIAN_LOADS.get(name, (name, ""))
            self._load(load, size, is_reversed)
            self.emit(f"{_REVERSALS[size].format('v0', 'v0')}; {extension}")
        else:
            self._load(name, size, is_reversed)

    def _store(self, name: str, size: int, is_reversed: bool) -> None:
        engine, site = self.machine.engine, self.site

        def by_bus() -> None:
            address = u32(engine.get(mips_const.UC_MIPS_REG_A0))
            self.bus_store(address, size, engine.get(mips_const.UC_MIPS_REG_V0), site)

        source = "v0"
        if is_reversed:
            source = "k0"
            self.emit(_REVERSALS[size].format(source, "v0"))
        self.on_fault(by_bus, self.here)
        self.emit(f"{name} {source}, 0(k1)")

    def _load(self, name: str, size: int, is_reversed: bool) -> None:
        machine, engine = self.machine, self.machine.engine

        def by_bus() -> None:
            value = machine.load(u32(engine.get(mips_const.UC_MIPS_REG_A0)), size)
            if is_reversed:  # The code that follows turns it round again.
                value = int.from_bytes(value.to_bytes(size, "big"), "little")
            engine.set(mips_const.UC_MIPS_REG_V0, value if name[-1] == "u" else u64(signed(value, 8 * size)))

        self.on_fault(by_bus, self.here)
        self.emit(f"{name} v0, 0(k1)")

    # The prelude.

    def _define(self, text: str) -> None:
        """Emit code whose labels all later code can use."""
        words, labels = assemble(text, self.here, self.machine.stubs)
        self.code += words
        self.machine.stubs |= labels

    def routines(self) -> str:
        """Return the text of the CPU's own routines in shadow code, which its translations may call by their labels."""
        return ""

    def prelude(self) -> tuple[list[int], Stubs]:
        stubs = self.machine.stubs
        save = f"{_move_held('sdc1')}; {_SAVE_COUNTS}"
        restore = f"{_move_held('ldc1')}; {_RESTORE_COUNTS}"
        self._define(f"""
            j untranslated
        unlisted_return:
            sw t0, {area.RETURN_SITE}(state); li k0, {UNLISTED_RETURN}; j leave
        untranslated:
            li k0, {UNTRANSLATED}
        leave:
            sw k0, {area.REASON}(state); sw s0, {area.TARGET}(state); {save}
        stop:
            wait
        """)
        assert stubs["unlisted_return"] == self.origin + area.RETURN_STUB
        self._define(f"""
        call_back:
            sw k0, {area.EXIT}(state)
        fault:
            {save}; li k0, {stubs["stop"]}; sw k0, {area.RESUME}(state)
        hooked:
            {restore}; lw k0, {area.RESUME}(state); jr k0
        start:
            lui state, {HOST >> 16}; lw k0, {16 * SP}(state); sw k0, {area.LOWEST_STACK}(state)
        go_on:
            {restore}; lw s0, {area.TARGET}(state)
        look_up:
            {_JUMP_TO_S0}
        """)
        self._define(self.routines())
        self.on_fault(self._stop_for_budget, 0)  # After the trap in `spend`, Unicorn's pc is 0.
        return self.code, Stubs(*(stubs[name] for name in Stubs._fields))
