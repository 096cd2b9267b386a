"""The base of the semantics that take their meanings from SLEIGH."""

from __future__ import annotations

from collections.abc import Sequence

from ...platforms.instruction import Instruction
from .meaning import LeftToMachine, M, Meaning, Semantics, refusing
from .pcode import Dialect, UnknownInput, Unsupported, compile_instruction
from .sleigh import Operation


class SleighSemantics(Semantics[M]):
    """A subclass finds each instruction's p-code, and says whether it is known to be right for its machine.

    SLEIGH is written for a decompiler, and often errs in rare cases. So only the kinds of instruction that the tests
    hold to the machine should be compiled.
    """

    def compiled(self, dialect: Dialect, instruction: Instruction, operations: Sequence[Operation] | None) -> Meaning:
        """Return the meaning that some p-code gives an instruction. With None, SLEIGH could not decode it."""
        if operations is None:
            return refusing(instruction, LeftToMachine("unknown to SLEIGH", is_flaw=True))
        try:
            condition, effect = compile_instruction(dialect, instruction, operations)
        except UnknownInput:
            return refusing(instruction, LeftToMachine("lifted with a register that is not followed", is_flaw=True))
        except Unsupported as problem:
            return self.refused(dialect, instruction, operations, f"lifted with {problem}")
        return Meaning(instruction, effect, condition)

    def refused(self, dialect: Dialect, instruction: Instruction, operations: Sequence[Operation], why: str) -> Meaning:
        """Return a meaning that leaves an instruction to the machine. Its p-code still tells which cells it uses."""
        reads, writes = dialect.footprint(operations)
        listed = set(self.cells_written(instruction))
        # A cell that only one of the two decoders takes to be set may keep its value, so it is pinned too.
        doubtful = {cell for cell in listed ^ writes if cell not in dialect.lazy}
        reads |= doubtful | set(self.cells_read(instruction))
        return refusing(instruction, LeftToMachine(why, sorted(reads), sorted(writes | listed)))
