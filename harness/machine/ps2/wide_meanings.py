"""The meanings of some instructions on all 128 bits of a register.

The machine's own definitions would join the cells only to cut them up again, or would fork on every lane.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

from ...symbolic import Number, bit_length, maximum, minimum, signed, wrap
from ..mips.decode import MipsInstruction
from .cells import Definition, EeCellCpu
from .state import VF

_QUADWORD = 16
_LANE_BITS = {"b": 8, "h": 16, "w": 32}


def move(cpu: EeCellCpu, op: MipsInstruction) -> None:
    """Serve for an addition of register 0, which is how Metrowerks' compiler writes a move."""
    if op.rd:
        for half in (0, 1):
            cpu.doubles[2 * op.rd + half] = cpu.doubles[2 * (op.rs or op.rt) + half]


def _transfer(first_register: int, size: int, is_load: bool, cpu: EeCellCpu, op: MipsInstruction) -> None:
    """Load or store a register, one cell of `size` bytes at a time."""
    cells = cpu.doubles if size == 8 else cpu.words
    address = cpu.address(op) & -_QUADWORD
    for offset in range(0, _QUADWORD, size):
        index = (first_register + _QUADWORD * op.rt + offset) // size
        if not is_load:
            cpu.state.store(address + offset, size, cells[index])
            continue
        number = cpu.state.load(address + offset, size)
        if op.rt:
            cells[index] = number


def _lanes(cpu: EeCellCpu, register: int, bits: int, is_signed: bool) -> list[Number]:
    extend = signed if is_signed else wrap
    halves = (cpu.doubles[2 * register], cpu.doubles[2 * register + 1])
    return [extend(half >> shift, bits) for half in halves for shift in range(0, 64, bits)]


def _saturating(
    bits: int, combine: Callable[[Number, Number], Number], is_signed: bool, cpu: EeCellCpu, op: MipsInstruction
) -> None:
    least = -(1 << bits - 1) if is_signed else 0
    halves: list[Number] = [0, 0]
    results = map(combine, _lanes(cpu, op.rs, bits, is_signed), _lanes(cpu, op.rt, bits, is_signed))
    for number, result in enumerate(results):
        half, shift = divmod(number * bits, 64)
        halves[half] += wrap(maximum(least, minimum(result, least + (1 << bits) - 1)), bits) << shift
    if op.rd:
        cpu.doubles[2 * op.rd], cpu.doubles[2 * op.rd + 1] = halves


def _leading_sign_bits(cpu: EeCellCpu, op: MipsInstruction) -> None:
    low, high = (31 - bit_length(maximum(word, ~word)) for word in _lanes(cpu, op.rs, 32, is_signed=True)[:2])
    cpu.set_double(op.rd, low + (high << 32))


def _definitions() -> dict[str, Definition]:
    found: dict[str, Definition] = {
        "lq": partial(_transfer, 0, 8, True),
        "sq": partial(_transfer, 0, 8, False),
        "lqc2": partial(_transfer, VF, 4, True),
        "sqc2": partial(_transfer, VF, 4, False),
        "plzcw": _leading_sign_bits,
    }
    for size, bits in _LANE_BITS.items():
        for name, combine in (("add", operator.add), ("sub", operator.sub)):
            found[f"p{name}s{size}"] = partial(_saturating, bits, combine, True)
            found[f"p{name}u{size}"] = partial(_saturating, bits, combine, False)
        if size != "b":
            found[f"pmax{size}"] = partial(_saturating, bits, maximum, True)
            found[f"pmin{size}"] = partial(_saturating, bits, minimum, True)
            found[f"pabs{size}"] = partial(_saturating, bits, lambda _, lane: abs(lane), True)
    return found


DEFINITIONS = _definitions()
