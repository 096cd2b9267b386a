"""The cells of the x86 for the solver, and the operands of its instructions as numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ...symbolic import Number, bit_count, negate, pin, wrap
from ..lift.meaning import Cell, Lazy, LeftToMachine, State
from .operands import CHAIN, CONDITIONS, GENERAL, MMX, STACK, VECTORS, Address, Constant, Operand, Register

FLAGS = {"CF": 0, "PF": 2, "ZF": 6, "SF": 7, "LESS": 11}
"""The flags that are cells, each with its bit.

LESS stands in for the overflow flag. It says whether that differs from the sign, so that after a comparison it is
simply `a < b`, as a port has it.
"""
CODES = {"C0": 8, "C1": 9, "C2": 10, "C3": 14}
LAYOUT = "x87 stack"
"""Has a bit for each register of the x87 that is not empty, and above those the number of the top one."""
EXCEPTION_FLAGS = "x87 exceptions"
"""The low byte of the status word. No meaning sets it, so it is only ever read as `unfollowed`."""
REST = tuple(f"{name}+8" for name in STACK)
"""A register of the x87 is a double. If its value is no double, then the cell with its rest has all 80 bits."""

CELLS = {
    **{name: Cell(name, 0, 32) for name in (*GENERAL, CHAIN, "fpcw", "mxcsr")},
    **{name: Cell("flags", bit, 1) for name, bit in (FLAGS | {"DF": 10}).items()},
    **{name: Cell(name, 0, 64) for name in (*VECTORS, *MMX, *STACK)},
    **{f"{name}+8": Cell(name, 64, 64) for name in VECTORS},
    **{rest: Cell(name, 64, 80) for name, rest in zip(STACK, REST, strict=True)},
    **{name: Cell("fpsw", bit, 1) for name, bit in CODES.items()},
    LAYOUT: Cell("fpsw", 64, 11),
    EXCEPTION_FLAGS: Cell("", 0, 7),
}

_EVEN_CONDITIONS: Sequence[Callable[[Callable[[str], Number]], Number]] = (
    lambda get: get("LESS") != get("SF"),
    lambda get: get("CF"),
    lambda get: get("ZF"),
    lambda get: get("CF") | get("ZF"),
    lambda get: get("SF"),
    lambda get: get("PF"),
    lambda get: get("LESS"),
    lambda get: get("LESS") | get("ZF"),
)


def condition_test(name: str) -> Callable[[State], Number]:
    """Return the function that tests one of the CONDITIONS."""
    pair, is_opposite = divmod(CONDITIONS.index(name), 2)
    test = _EVEN_CONDITIONS[pair]
    if is_opposite:
        return lambda state: negate(test(state.get))
    return lambda state: test(state.get)


def leave_undefined(state: State, *cells: str) -> None:
    """Let these cells of one bit hold anything, as flags do that the manual leaves undefined."""
    for cell in cells:
        state.set(cell, Lazy(partial(state.unfollowed, cell)))


def set_result_flags(state: State, result: Number, bits: int) -> None:
    """Set the zero, sign and parity flags."""
    state.set("ZF", Lazy(lambda: result == 0))
    state.set("SF", Lazy(lambda: result >= 1 << bits - 1))
    state.set("PF", Lazy(lambda: wrap(bit_count(wrap(result, 8)), 1) == 0))


def address_of(state: State, place: Address) -> Number:
    """Return the address of an operand in memory."""
    address: Number = place.displacement
    if place.base:
        address += state.get(place.base)
    if place.index:
        address += state.get(place.index) * place.scale
    return wrap(address, 32)


def _check_chain(state: State, place: Address) -> None:
    if pin(address_of(state, place)):
        raise LeftToMachine("a use of a thread's own data")


def read(state: State, operand: Operand) -> Number:
    """Return the unsigned number in an operand of up to 8 bytes."""
    bits = 8 * operand.size
    if isinstance(operand, Constant):
        return operand.value % (1 << bits)
    if isinstance(operand, Register):
        return wrap(state.get(operand.name) >> operand.shift, bits)
    if operand.is_of_thread:
        _check_chain(state, operand)
        return state.get(CHAIN)
    return state.load(address_of(state, operand), operand.size)


def write(state: State, operand: Operand, number: Number) -> None:
    """Set an operand of up to 8 bytes to the low bits of a number."""
    bits = 8 * operand.size
    number = wrap(number, bits)
    if isinstance(operand, Register):
        if bits < CELLS[operand.name].bits:
            old, end = state.get(operand.name), operand.shift + bits
            number = (
                (old >> end << end) + (number << operand.shift) + (wrap(old, operand.shift) if operand.shift else 0)
            )
        state.set(operand.name, number)
        return
    assert isinstance(operand, Address)
    if operand.is_of_thread:
        _check_chain(state, operand)
        state.set(CHAIN, number)
    else:
        state.store(address_of(state, operand), operand.size, number)
