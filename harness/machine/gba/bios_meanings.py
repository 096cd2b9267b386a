"""The meanings of the BIOS calls, for the solver."""

from __future__ import annotations

from functools import partial

from ...symbolic import div, isqrt, pin, rem, signed, wrap
from ..lift.meaning import Effect, LeftToMachine, State, leaving

_DIV, _DIV_ARM, _SQRT, _ARC_TAN, _ARC_TAN2, _CPU_SET, _CPU_FAST_SET = range(0x06, 0x0D)
_REGISTERS = ("r0", "r1", "r2", "r3")
_CHANGED = ("r0", "r1", "r3")
"""No call changes any other register."""
_ARGUMENT_COUNTS = {_ARC_TAN: 1, 0x0E: 3, 0x0F: 4, 0x10: 3}
"""Each of the other calls has two arguments."""


def effect(number: int) -> Effect:
    """Return the effect of `swi number`."""
    if number in (_DIV, _DIV_ARM):
        return partial(_divide, ("r0", "r1") if number == _DIV else ("r1", "r0"))
    if number == _SQRT:
        return _square_root
    if number in (_CPU_SET, _CPU_FAST_SET):
        return partial(_copy, 2 if number == _CPU_SET else 4)
    reads = _REGISTERS[: _ARGUMENT_COUNTS.get(number, 2)]
    results = _CHANGED[:1] if number in (_ARC_TAN, _ARC_TAN2) else ()
    return leaving(LeftToMachine("a BIOS call", reads, results, spoils=_CHANGED[len(results) :]))


def _divide(operands: tuple[str, str], state: State) -> None:
    number, divisor = (signed(state.get(name), 32) for name in operands)
    if divisor == 0:
        raise LeftToMachine("a division by zero", operands, _CHANGED)
    quotient = div(number, divisor)
    for name, result in zip(_CHANGED, (quotient, rem(number, divisor), abs(quotient)), strict=True):
        state.set(name, wrap(result, 32))


def _square_root(state: State) -> None:
    state.set("r0", isqrt(state.get("r0")))
    for name in _CHANGED[1:]:
        state.set(name, state.junk(name, 32))


def _copy(unit: int, state: State) -> None:
    is_aligned = pin(state.get("r0")) % unit == 0  # From any other address, the bytes are turned about on the way.
    raise LeftToMachine("a copy by the BIOS", _REGISTERS[:3], _CHANGED[:2], spoils=_CHANGED[2:], copies=is_aligned)
