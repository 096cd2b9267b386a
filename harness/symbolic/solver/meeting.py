"""Finds inputs that give a hash a wanted value, by meeting in the middle.

A hash of a string mixes in one small value after another, by steps that can each be undone. Undoing the last steps
gives thousands of states that lead to the value. Random first inputs then soon reach one of them.
"""

import itertools
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

from .. import term as ops
from .. import terms
from ..normal.sums import parts, span
from ..term import Term, constant
from .answers import Meter
from .program import COMPILING_TICKS, Program

MOST_STATES = 4096
MOST_TRIALS = 1 << 16
SMALL = 1 << 8
"""What is mixed in at one step has at most this many values."""
FEWEST_STEPS = 4
"""A shorter chain is left to the solver."""


class _Step(NamedTuple):
    """One step undone: `outer` can have the value `leads_to[inner >> free_bits]`."""

    outer: Term
    inner: Term
    free_bits: int
    leads_to: dict[int, int]

    def states(self) -> list[int]:
        """Returns values of the inner term that lead to the wanted value."""
        blocks = (range(key << self.free_bits, key + 1 << self.free_bits) for key in self.leads_to)
        return list(itertools.islice(itertools.chain.from_iterable(blocks), MOST_STATES))


def meetings(goal: Term, meter: Meter, limit: int) -> Iterator[list[Term]]:
    """Yields conditions that fix the first inputs and the later states of a hash, so that an EQUALS may well hold.

    It ends when the meter has reached the limit.
    """
    steps = _undone(goal.operands[0], goal.data, meter)
    if len(steps) < FEWEST_STEPS:
        return
    middle = steps[-1]
    program = Program([middle.inner])
    meter.used += COMPILING_TICKS * len(program.terms)
    rng = random.Random(0)
    sizes = [(variable.low, variable.high - variable.low + 1) for variable in program.variables]
    for _ in range(min(MOST_TRIALS, math.prod(size for _, size in sizes))):
        if meter.used >= limit:
            return
        meter.used += program.ticks + 1
        values = [low + int(size * rng.random()) for low, size in sizes]
        state = program.run(values)[-1]
        if state >> middle.free_bits in middle.leads_to:
            conditions = list(map(terms.equal, program.variables, map(constant, values)))
            for step in reversed(steps):
                state = step.leads_to[state >> step.free_bits]
                conditions.append(terms.equal(step.outer, constant(state)))
            yield conditions


def _undone(term: Term, value: int, meter: Meter) -> list[_Step]:
    """Undoes steps from the outermost inwards, until enough states are known."""
    steps: list[_Step] = []
    states = [value]
    while meter.left and term.operands:
        if steps and len(steps[-1].leads_to) > MOST_STATES // 2 and term.op != ops.XOR:
            break
        step = _undo_xor(term, states) if term.op == ops.XOR else _undo_sum(term, states)
        if step is None:
            break
        steps.append(step)
        term, states = step.inner, step.states()
        meter.used += len(states)
    return steps


def _undo_xor(term: Term, states: list[int]) -> _Step | None:
    inner = max(term.operands, key=lambda operand: operand.high - operand.low)
    others = [operand for operand in term.operands if operand is not inner]
    if any(other.low < 0 or other.high >= SMALL for other in others):
        return None
    free_bits = max(other.high for other in others).bit_length()
    return _Step(term, inner, free_bits, {state >> free_bits: state for state in states})


def _undo_sum(term: Term, states: list[int]) -> _Step | None:
    if term.op not in (ops.SUM, ops.REMAINDER):
        return None
    offset, weights = parts(term if term.op == ops.SUM else term.operands[0])
    inner = max(weights, key=lambda atom: atom.high - atom.low)
    factor = weights.pop(inner)
    modulus = term.data if term.op == ops.REMAINDER else 1 << inner.high.bit_length()
    low, high = span(offset, weights)
    if high - low >= SMALL or math.gcd(factor, modulus) != 1:
        return None
    inverse = pow(factor, -1, modulus)
    pairs = itertools.islice(itertools.product(states, range(low, high + 1)), MOST_STATES)
    return _Step(term, inner, 0, {(state - rest) * inverse % modulus: state for state, rest in pairs})
