"""The branches: where each goes, on what condition, and what else it does."""

from __future__ import annotations

from ...numbers import signed
from .cpu import WORD, Cpu, Value
from .decode import Op
from .registers import CONDITIONS

BRANCHES = ("b", "bc", "bclr", "bcctr")

# The bits of a conditional branch's first operand.
_IGNORES_CONDITION, _IF_SET, _LEAVES_COUNT, _IF_COUNT_IS_ZERO = 16, 8, 4, 2
_ABSOLUTE, _LINKS = 2, 1


def tests_bit(op: Op) -> bool:
    """Say whether a branch depends on a bit of the condition register."""
    return op.name != "b" and not op.d & _IGNORES_CONDITION


def counts(op: Op) -> bool:
    """Say whether a branch counts down, and depends on the count. One that goes to the count register never does."""
    return op.name in ("bc", "bclr") and not op.d & _LEAVES_COUNT


def links(op: Op) -> bool:
    """Say whether a branch leaves the address after it in the link register, whichever way it goes."""
    return bool(op.word & _LINKS)


def fixed_target(op: Op, pointer: int) -> int | None:
    """Return where the branch at `pointer` goes, if its word alone tells."""
    if op.name not in ("b", "bc"):
        return None
    distance = signed(op.word & ~3, 26 if op.name == "b" else 16)
    return distance + (0 if op.word & _ABSOLUTE else pointer) & WORD


def only_finds_itself(op: Op, pointer: int) -> bool:
    """Say whether a branch is a call of the next instruction, by which position-independent code learns its address."""
    return links(op) and fixed_target(op, pointer) == pointer + 4 and not tests_bit(op) and not counts(op)


def condition(cpu: Cpu, op: Op) -> Value | None:
    """Return the condition on which a branch is about to be taken, or None if it always is."""
    holds = None
    if tests_bit(op):
        bit = cpu.get(CONDITIONS[op.a])
        holds = bit if op.d & _IF_SET else bit == 0
    if counts(op):
        by_count = cpu.get("ctr") == 1 if op.d & _IF_COUNT_IS_ZERO else cpu.get("ctr") != 1
        holds = by_count if holds is None else holds & by_count
    return holds


def branch(cpu: Cpu, op: Op, pointer: int) -> Value:
    """Do what a branch does whichever way it goes. Return where it goes if it is taken."""
    target: Value = fixed_target(op, pointer)
    if target is None:
        target = cpu.kept(cpu.get("lr" if op.name == "bclr" else "ctr") & WORD - 3)
    if counts(op):
        cpu.set("ctr", cpu.get("ctr") - 1 & WORD)
    if links(op):
        cpu.set("lr", pointer + 4)
    return target
