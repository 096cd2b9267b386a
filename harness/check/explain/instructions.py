"""Shows the original's instructions around the point at which the sides parted."""

from __future__ import annotations

from typing import Protocol

from ...declare.program import Program
from ...machine.base import Machine
from ...sides.observation import Watched

_STEPS_BEFORE, _STEPS_AFTER = 30, 8


class CodeSide(Protocol):
    """A side that runs machine code."""

    program: Program
    machine: Machine


def last_decision(side: CodeSide, watched: Watched, step: int) -> str:
    """Describe the last comparison that machine code made up to a step, in that step's own routine if it made any."""
    program, machine = side.program, side.machine
    sites = [site for site, _ in watched.steps]
    made = [decision for decision in watched.decisions if decision.step <= step]
    if not made:
        return ""
    routine = program.routine(sites[step])
    made = [decision for decision in made if program.routine(sites[decision.step]) == routine] or made
    decision = made[-1]
    if (
        len(made) > 1
        and decision.step - made[-2].step <= 2
        and not machine.instruction(sites[made[-2].step]).conditional
    ):
        # This is only a branch on the outcome of the comparison just before it, as MIPS code has after `slt`.
        decision = made[-2]
    site = sites[decision.step]
    left = f"{decision.left} ({decision.field})" if decision.field else str(decision.left)
    return f"{program.where(site)}  {machine.instruction(site).text}  compared {left} with {decision.right}"


def trace_around(side: CodeSide, watched: Watched, step: int) -> list[str]:
    """List the instructions around a step, each with the registers that it changed."""
    machine, steps = side.machine, watched.steps
    lines = []
    for index in range(max(0, step - _STEPS_BEFORE), min(step + _STEPS_AFTER, len(steps))):
        site, before = steps[index]
        _, after = steps[min(index + 1, len(steps) - 1)]
        registers = zip(machine.REGISTERS, before, after, strict=True)
        changed = " ".join(f"{name}={new:#x}" for name, old, new in registers if old != new)
        marker = ">" if index == step else " "
        lines.append(f"{marker} {side.program.where(site):34} {machine.instruction(site).text:30} {changed}".rstrip())
    return lines
