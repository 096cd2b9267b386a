"""Finds which arguments a routine takes, and how wide they are, by changing each and watching what else changes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..platforms.instruction import Instruction
from .model import Variable
from .trials import TrialRun, TrialRunner

Widths = Mapping[str, int]
"""The registers that a result is in, each with the number of its bytes that count."""

_PROBES = (0x4047_0000_4123_4567, 0x100, -0x3FB9_0000_3D00_0003, 0x3F80_0002)
"""Values that differ whether they are read as bytes, words, floats or doubles."""
_LOW_WORD = 5
_HIGH_WORDS = (0x4047_0000, 0x1234_5679)
"""Both are positive, so a comparison of the whole register with a word comes out alike for them."""


def _behaviour(trial: TrialRun) -> object:
    return trial.edges, trial.accesses, trial.calls, trial.halt is None


def _likely_results(runner: TrialRunner, trial: TrialRun, argument: Variable) -> list[int | None]:
    """Return the first result register of each kind. An argument that is merely still in one has had no effect."""
    results: list[int | None] = []
    for register in (*runner.integer_results[:1], *runner.float_results[:1]):
        value = trial.registers.get(register)
        is_left_alone = runner.slot_of(argument) == (register,) and value == trial.values[argument,]
        results.append(None if is_left_alone else value)
    return results


def _matters(runner: TrialRunner, trial: TrialRun, argument: Variable, values: Sequence[int]) -> bool:
    def effects(value: int) -> object:
        other = runner.run(trial.inputs.with_value((argument,), value))
        return _behaviour(other), other.compares, _likely_results(runner, other, argument)

    first = effects(values[0])
    return any(effects(value) != first for value in values[1:])


def find_arguments(runner: TrialRunner, trial: TrialRun, candidates: Sequence[Variable]) -> None:
    """Mark as read each of these arguments that makes a difference to a trial."""
    values = [_PROBES[0], _PROBES[1 + runner.effort % (len(_PROBES) - 1)]]  # the effort varies the second one
    for argument in candidates:
        if not argument.read:
            argument.read = _matters(runner, trial, argument, values)


def _result(trial: TrialRun, widths: Widths) -> list[int]:
    return [trial.registers.get(register, 0) % (1 << 8 * width) for register, width in widths.items()]


def find_arguments_of_result(runner: TrialRunner, trials: Sequence[TrialRun], widths: Widths) -> None:
    """Mark as read each argument that changes the result, even if only by staying in one of its registers."""

    def changes_result(argument: Variable, trial: TrialRun) -> bool:
        first, *others = (runner.run(trial.inputs.with_value((argument,), value)) for value in _PROBES[:3])
        return any(_result(other, widths) != _result(first, widths) for other in others)

    for argument in runner.model.integers + runner.model.floats:
        if not argument.read:
            argument.read = any(changes_result(argument, trial) for trial in trials)


def narrow_arguments(runner: TrialRunner, trials: Sequence[TrialRun], widths: Widths | None = None) -> None:
    """Give an argument that starts with 8 bytes only 4, if its high word changes nothing.

    Until the `widths` of the result are known, a high word that only stays in its register counts for nothing.
    """

    def effects(argument: Variable, trial: TrialRun, high_word: int) -> object:
        other = runner.run(trial.inputs.with_value((argument,), high_word << 32 | _LOW_WORD))
        result = _likely_results(runner, other, argument) if widths is None else _result(other, widths)
        return _behaviour(other), other.compares, result

    for argument in runner.model.integers + runner.model.floats:
        if argument.read and not argument.pointee and runner.usual_size(argument.in_float_register) == 8:
            argument.size = 8
            if all(effects(argument, trial, 0) == effects(argument, trial, _HIGH_WORDS[0]) for trial in trials):
                argument.size = 4


def _high_word_matters(runner: TrialRunner, trials: Sequence[TrialRun], argument: Variable, widths: Widths) -> bool:
    """Return whether a high word makes a difference, given to an argument of 4 bytes in a register of 8."""

    def effects(trial: TrialRun, high_word: int) -> object:
        other = runner.run(trial.inputs.with_value((argument,), high_word << 32 | _LOW_WORD))
        return _behaviour(other), _result(other, widths)

    has_room = runner.usual_size(in_float_register=False) == argument.size < runner.convention.word
    if not has_room or argument.pointee or argument.bounded:
        return False
    argument.size = 8
    matters = any(effects(trial, _HIGH_WORDS[0]) != effects(trial, _HIGH_WORDS[1]) for trial in trials)
    argument.size = 4
    return matters


def widen_arguments(runner: TrialRunner, trials: Sequence[TrialRun], widths: Widths) -> None:
    """Give an integer argument that starts with 4 bytes 8, if its register has room and its high word matters.

    Code that works on words often moves and compares whole registers. So only the `widths` of the result count, and
    the values that are compared do not count at all.
    """
    for argument in runner.model.integers:
        if _high_word_matters(runner, trials, argument, widths):
            argument.size = 8
            argument.read = True


def hands_on_high_words(runner: TrialRunner, trials: Sequence[TrialRun], register: str) -> bool:
    """Return whether the high word of an argument that is taken for 4 bytes would reach a result register."""
    return any(_high_word_matters(runner, trials, each, {register: 8}) for each in runner.model.integers if each.read)


def is_taken_apart(runner: TrialRunner, argument: Variable, trail: Sequence[Instruction]) -> bool:
    """Return whether a run shifted the high word out of an argument, as it does for a struct of two words."""
    slot = runner.slot_of(argument)
    if isinstance(slot, int) or argument.size != 8 or argument.pointee or argument.in_float_register:
        return False
    holders = set(slot)
    for instruction in trail:
        reads_it = bool(holders & instruction.reads)
        if reads_it and instruction.operation in ("shift right", "shift right signed") and instruction.immediate == 32:
            return True
        if reads_it and instruction.copies:
            holders |= instruction.writes
        else:
            holders -= instruction.writes
    return False
