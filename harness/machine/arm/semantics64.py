"""The meanings of AArch64's instructions, for the solver."""

from __future__ import annotations

from dataclasses import replace

from unicorn import arm64_const

from ..lift.by_sleigh import SleighSemantics
from ..lift.meaning import Cell, LeftToMachine, Meaning, no_effect, refusing
from ..lift.pcode import Dialect
from ..lift.sleigh import Operation, language
from . import floats64
from .aarch64 import Aarch64
from .family import ArmDecoded
from .flags import FLAG_CELLS, FLAGS, condition_test
from .floats64 import general_register
from .trusted import TRUSTED64, UNTRUSTED

_LANGUAGE = "AARCH64:LE:64:v8A"
_GENERAL = {general_register(number): f"x{number}" for number in range(31)} | {"sp": "sp"}
"""SLEIGH's name for each."""
_VECTORS = range(32)
_UPPER_HALVES = {f"d{number}+8": number for number in _VECTORS}
_NO_EFFECT = ("nop", "prfm", "prfum", "dmb", "dsb", "isb", "hint", "bti", "paciasp", "autiasp")
"""The last three are hints too on this CPU."""
_SET_FLAGS_WITH_CARRY = ("adcs", "sbcs", "ngcs")
_SIGNED_LOADS = {"ldrsb": 1, "ldrsh": 2, "ldursb": 1, "ldursh": 2}
_INTO_A_WORD = 1 << 22
_OF_A_DOUBLEWORD = 1 << 30
_RESULT = 31
"""The bits that name the register for the result. With all of them set, that is mostly the zero register."""
_LOAD_OF_A_LANE = 0xBF40_0000, 0x0D40_0000
_THREAD_POINTER_READ = 0xFFFF_FFC0, 0xD53B_D040
_CELLS = {
    **{name: Cell(name, 0, 64) for name in (*_GENERAL, *(f"d{number}" for number in _VECTORS))},
    **{name: Cell(f"d{number}", 64, 64) for name, number in _UPPER_HALVES.items()},
    **FLAG_CELLS,
}


def _dialect() -> Dialect:
    sleigh = language(_LANGUAGE)
    place = sleigh.register
    cells = {cell: place(name) for cell, name in _GENERAL.items()} | {flag: place(flag) for flag in FLAGS}
    for number in _VECTORS:
        low = cells[f"d{number}"] = place(f"d{number}")
        cells[f"d{number}+8"] = low._replace(offset=low.offset + low.size)
    return Dialect(sleigh, cells, lazy=FLAGS, stand_ins={place(f"tmp{flag}"): place(flag) for flag in FLAGS})


class Aarch64Semantics(SleighSemantics[Aarch64]):
    """The cells are the general registers, the flags and each half of a vector register."""

    cells = _CELLS

    def __init__(self, machine: Aarch64) -> None:
        super().__init__(machine)
        self._dialect = _dialect()

    def read(self, name: str) -> int:
        if name in _UPPER_HALVES:
            vector: int = self.machine.engine.uc.reg_read(arm64_const.UC_ARM64_REG_Q0 + _UPPER_HALVES[name])
            return vector >> 64
        return super().read(name)

    def lift(self, pointer: int) -> Meaning:
        decoded = self.machine.decode(pointer)
        meaning = self._meaning(decoded)
        if decoded.condition:
            return replace(meaning, condition=condition_test(decoded.condition))
        return meaning

    def _meaning(self, decoded: ArmDecoded) -> Meaning:
        instruction, name = decoded.instruction, decoded.name
        word = int.from_bytes(decoded.data, "little")
        if effects := floats64.effects(name, word):
            return Meaning(instruction, effects[0], otherwise=effects[1])
        if name in _NO_EFFECT:
            return Meaning(instruction, no_effect)
        if name in ("mrs", "msr"):
            is_harmless = word & _THREAD_POINTER_READ[0] == _THREAD_POINTER_READ[1]
            problem = LeftToMachine("a use of a system register", is_flaw=not is_harmless)
            return refusing(instruction, problem)
        if name not in TRUSTED64:
            kept = self.cells_written(instruction) if word & _LOAD_OF_A_LANE[0] == _LOAD_OF_A_LANE[1] else []
            return refusing(instruction, LeftToMachine(UNTRUSTED, [*self.cells_read(instruction), *kept]))
        operations = self._dialect.language.translate(decoded.data, instruction.pointer)
        if operations and name in _SET_FLAGS_WITH_CARRY and word & _RESULT == _RESULT:
            return self.refused(self._dialect, instruction, operations, "lifted with the flags of the zero register")
        if operations and name in _SIGNED_LOADS and word & _RESULT != _RESULT:
            operations += self._extending_sign(word, _SIGNED_LOADS[name])
        if operations and name == "ldar" and not word & _OF_A_DOUBLEWORD and word & _RESULT != _RESULT:
            operations += self._extending_sign(word | _INTO_A_WORD, 4)  # This only clears the upper word.
        if operations and name == "ldpsw":
            operations = _with_adjacent_words(operations)
        meaning = self.compiled(self._dialect, instruction, operations)
        return replace(meaning, selects=not instruction.jump)

    def _extending_sign(self, word: int, size: int) -> list[Operation]:
        """Return p-code that completes a signed load. In some forms SLEIGH extends it too far, or not at all."""
        whole = self._dialect.cells[general_register(word & _RESULT)]
        result = whole._replace(size=4) if word & _INTO_A_WORD else whole
        return [Operation("INT_SEXT", result, (whole._replace(size=size),)), Operation("INT_ZEXT", whole, (result,))]


def _with_adjacent_words(operations: list[Operation]) -> list[Operation]:
    """Correct the p-code of ldpsw, which takes its second word from 8 bytes on instead of 4."""
    last_load = max(index for index, operation in enumerate(operations) if operation.name == "LOAD")
    step = operations[last_load - 1]
    step = step._replace(inputs=(step.inputs[0], step.inputs[1]._replace(offset=4)))
    return [*operations[: last_load - 1], step, *operations[last_load:]]
