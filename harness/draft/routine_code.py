"""What the code of the routine and of its callers shows, before anything has run."""

from __future__ import annotations

from ..platforms.convention import Aggregate, Convention
from ..platforms.instruction import Instruction
from ..signatures.program import ProgramFunctions
from ..signatures.signature import FunctionSignature
from ..signatures.summary import Setting
from .known import Knowledge
from .names import convention_name


class RoutineCode:
    """One routine of a program, with its signature and its calling convention."""

    def __init__(self, functions: ProgramFunctions, entry: int, known: Knowledge | None) -> None:
        self._known = known
        self._functions = functions
        self._inference = functions.inference
        self._routine = functions.at(entry)
        self._platform = functions.program.platform
        self.program = functions.program
        self.entry = entry
        body, address = self._routine.body(), self._platform.code_address(entry)
        self.span = (body and body.span) or range(address, address + 1)
        """The routine's own code, or only its start if no symbol gives its size."""
        self.signature = self._own_signature()
        self.convention = self._convention_of(entry, self.signature)
        """The convention that the routine keeps to."""
        self.summary = self._inference.summaries.of(self._routine)
        self._own = {each.pointer for each in self.instructions()}

    def _own_signature(self) -> FunctionSignature:
        """A prototype is passed over if it has a struct by value, since a draft declares that by its words."""
        declared = self._routine.declared()
        values = (*declared.parameters, *declared.results) if declared else ()
        if declared and not any(isinstance(each.kind, Aggregate) for each in values):
            return declared
        return self._inference.of_function(self._routine)

    def _convention_of(self, pointer: int, signature: FunctionSignature) -> Convention:
        """Return a function's convention: the one that another case gives it, or else the one that its code shows."""
        usual = self._platform.convention
        routine = self._known.routine(pointer) if self._known else None
        if routine and routine.convention and convention_name(routine.convention):
            return routine.convention
        may_return_struct = pointer == self.entry and usual.aggregates.callee_pops_pointer
        on_stack = [each for each in signature.parameters if isinstance(each.place, int) and each.is_sure]
        if may_return_struct and signature.popped == usual.word and len(on_stack) > 1:
            return usual  # It pops only the hidden pointer to its result.
        return signature.convention or usual

    @property
    def is_whole(self) -> bool:
        """Whether all of the routine's code could be read."""
        return self.summary is not None and self.summary.is_whole

    def instructions(self, entry: int | None = None) -> list[Instruction]:
        """Return the instructions of the routine, or of another that starts at `entry`, with their delay slots."""
        summary = self.summary if entry is None else self._inference.summaries.of(self._functions.at(entry))
        found = []
        for instruction in map(self._functions.decode, sorted(summary.instructions) if summary else ()):
            found.append(instruction)
            if instruction.delay_slot:
                found.append(self._functions.decode(instruction.delay_slot))
        return found

    def is_own(self, pointer: int) -> bool:
        """Say whether an instruction is known to be one of the routine's."""
        return pointer in self._own or self._platform.code_address(pointer) in self.span

    def callers_use(self, register: str) -> bool:
        """Say whether some caller is seen to use what the routine leaves in a register."""
        is_set = self._inference.leaves(self._routine, register) is not Setting.JUNK
        return is_set and self._inference.callers_use(self._routine, register).size > 0

    def has_callers(self) -> bool:
        """Say whether any direct call of the routine is known."""
        return any(self._inference.sites(each, self._routine) for each in self._routine.callers().functions)
