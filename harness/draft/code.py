"""What a routine's instructions tell: where its stubs lead, and the types of what it loads."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise

from ..declare.program import Program
from ..image.objects.helpers import is_veneer
from ..image.symbols import Symbol
from ..machine.base import Setup, Tracer
from ..machine.create import create_machine
from ..platforms.convention import Kind, Slot
from ..platforms.instruction import Instruction
from ..support.errors import Halt, HaltKind
from ..support.junk import ZEROS
from .model import Variable

_LONGEST_STUB = 5
"""How many instructions a linker's stub runs at most, with the first of its target."""
_LARGEST_NAMED_STUB = 8
_VECTOR_SIZE = 16
_WORD_BITS = 32


class CodeReader:
    """Reads a program's instructions, on a machine of its own. Close it when it has served."""

    def __init__(self, program: Program) -> None:
        platform, image = program.platform, program.image
        setup = Setup(
            image.segments, platform.convention, program.game.stack or platform.stack, image.registers, traceable=True
        )
        self._machine = create_machine(platform, setup)
        self._machine.refuse_imports(image.imports)
        self._program = program
        self._code_address = platform.code_address
        self.instruction = cache(self._machine.instruction)
        """Returns the instruction at a code pointer. It raises Halt if there is no memory there."""

    def close(self) -> None:
        """Give back the machine."""
        self._machine.close()

    def instructions_from(self, pointer: int, count: int) -> list[Instruction]:
        """Return `count` instructions that lie in a row, or as many as there are."""
        instructions: list[Instruction] = []
        with suppress(Halt):
            while len(instructions) < count:
                instructions.append(self.instruction(pointer))
                pointer += instructions[-1].size
        return instructions

    def symbol_starting_at(self, pointer: int) -> Symbol | None:
        """Return the routine whose first instruction this is, if it has a name."""
        symbol = self._program.routine(pointer)
        if symbol and self._code_address(symbol.address) == self._code_address(pointer):
            return symbol
        return None

    # Callees.

    def behind_stub(self, entry: int) -> int:
        """Return the named routine that a linker's stub leads to. Any other entry gives itself."""
        symbol = self.symbol_starting_at(entry)
        if symbol and not (is_veneer(symbol.name) or self._may_be_named_stub(symbol, entry)):
            return entry
        steps: list[int] = []

        def step() -> None:
            steps.append(self._machine.site)
            if len(steps) > _LONGEST_STUB:
                raise Halt("is no stub")

        self._machine.begin(ZEROS)
        self._machine.trace(Tracer(step=step))
        try:
            self._machine.call(entry, self._stub_registers())
        except Halt as halt:
            if halt.kind is HaltKind.UNHOOKED_IMPORT and halt.target is not None and symbol is None:
                return halt.target
        for before, site in pairwise(steps):
            target = self.symbol_starting_at(site)
            if target and not is_veneer(target.name) and self.instruction(before).following is None:
                return site
        return entry

    def _stub_registers(self) -> list[tuple[Slot, Kind, int]]:
        platform = self._program.platform
        tables = [each.span.start for each in self._program.image.sections if each.name.startswith(".got")]
        register = platform.convention.table_register
        return [((register,), platform.pointer_kind, max(tables))] if register and tables else []

    def _may_be_named_stub(self, symbol: Symbol, entry: int) -> bool:
        """A stub that has a name is tiny, and starts by loading the address of its target."""
        if not 0 < symbol.size <= _LARGEST_NAMED_STUB:
            return False
        return any(each.access and not each.access.is_store for each in self.instructions_from(entry, 1))

    def leads_to_computed_jump(self, site: int) -> bool:
        """Return whether a computed jump follows closely on an instruction, as it does on a load from a jump table."""
        return any(instruction.is_computed for instruction in self.instructions_from(site, 5))

    # Types.

    def moves_vector(self, site: int) -> bool:
        """Return whether an instruction loads or stores a whole register of several floats."""
        accesses = [each.access for each in self.instructions_from(site, 1)]
        return any(access and access.is_float and access.size == _VECTOR_SIZE for access in accesses)

    def is_float(self, variable: Variable) -> bool:
        """Return whether a variable is known to be a float, or is loaded into a float register or stored from one."""
        if variable.is_float:
            return True
        accesses = [each.access for site in variable.sites for each in self.instructions_from(site, 1)]
        return variable.size in (4, 8) and any(access and access.is_float for access in accesses)

    def is_signed(self, variable: Variable) -> bool:
        """Guess whether an integer is signed: a narrow one by how it is loaded, and a word by how it is compared."""
        if variable.size < 4:
            return any(_loads_signed(self.instructions_from(site, 4), variable.size) for site in variable.sites)
        if variable.is_rng_state:
            return False
        return "signed" in variable.orders or "unsigned" not in variable.orders


def _loads_signed(instructions: Sequence[Instruction], size: int) -> bool:
    """Return whether the first of these instructions is a load whose sign it extends, or the others extend."""
    if not instructions or instructions[0].access is None or instructions[0].access.is_store:
        return False
    if instructions[0].access.is_signed:
        return True
    loaded, later = instructions[0].writes, instructions[1:]
    if any(each.extends == (size, True) and loaded & each.reads for each in later):
        return True
    shifts = [each for each in later if each.immediate == _WORD_BITS - 8 * size]
    shifts_up = any(each.operation == "shift left" and loaded & each.reads for each in shifts)
    return shifts_up and any(each.operation == "shift right signed" for each in shifts)
