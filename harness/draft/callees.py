"""Sorts a routine's callees: generators, the compiler's own helpers, and the rest."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from .names import RESERVED_FOR_FUNCTIONS, identifier
from .study import Study, study_generator

_HELPER = re.compile(
    r"""__aeabi_ (u?[il]div(mod)? | lmul | l(lsl|lsr|asr) | u?lcmp                    # ARM's, for integers
                  | c?[fd]r?(add|sub|mul|div|cmp\w+) | (u?[il]|[fd])2\w+)             # and for floats
      | __ (u?(mul|div|mod|divmod)[sdt]i[34] | (ashl|ashr|lshr)di3                    # libgcc's, for integers
            | (add|sub|mul|div)[sd]f3 | (eq|ne|lt|le|gt|ge|neg|unord)[sd]f2           # and for floats
            | fix(uns)?[sd]f[sd]i | float(un)?[sd]i[sd]f | extendsfdf2 | truncdfsf2)""",
    re.VERBOSE,
)
"""The routines that a compiler calls for arithmetic that the CPU lacks. A port uses its own language's operators."""
_LONGEST_GENERATOR = 0x400


@dataclass(frozen=True)
class Callee:
    """A routine that the studied one calls."""

    where: str | int
    """Its symbol, or else its address."""
    name: str
    """What a hook for it is called in Python."""
    evidence: str = ""
    """Why it seems to be a random number generator, if it does."""
    parameters: tuple[str, ...] | None = None
    """The names of its parameters, if it is a generator that the draft hooks."""


def generator_evidence(study: Study, entry: int) -> str:
    """Return why the routine at `entry` seems to be a generator, or an empty string."""
    routine_at = study.program.routine
    for sign in study.generator_signs:
        nearest_entry = max((each for each in (study.entry, *study.callees) if each <= sign.site), default=None)
        is_within = routine_at(sign.site) == routine_at(entry) and sign.site - entry < _LONGEST_GENERATOR
        if nearest_entry == entry and is_within:
            return sign.evidence
    return ""


def _is_helper(study: Study, pointer: int) -> bool:
    symbol = study.program.routine(pointer)
    return symbol is not None and _HELPER.fullmatch(symbol.name) is not None


def helpers(study: Study) -> list[str | int]:
    """Return the compiler's helpers that other code calls. What those call in turn is covered with them."""
    entries = {callee for callee in study.callees if _is_helper(study, callee)}
    jumps = {(before.pointer, after.pointer) for run in study.runs for before, after in pairwise(run.trail)}
    for source, target in jumps:
        if study.code.symbol_starting_at(target) and _is_helper(study, target) and not _is_helper(study, source):
            entries.add(target)
    return [study.program.name_for(entry) or entry for entry in sorted(entries - {study.entry})]


def other_callees(study: Study, case_name: str) -> list[Callee]:
    """Return the routine's own callees, other than the compiler's helpers."""
    callees = []
    taken = {case_name, *RESERVED_FOR_FUNCTIONS}
    for entry in study.callees:
        if entry == study.entry or _is_helper(study, entry):
            continue
        symbol = study.program.name_for(entry)
        evidence = generator_evidence(study, entry)
        generator = study_generator(study.program, entry) if evidence else None
        label = symbol or f"{study.runner.platform.code_address(entry):08x}"
        name = identifier(label, taken, "draw" if generator else "callee")
        taken.add(name)
        if generator is None:  # even with evidence, it may only multiply for its caller
            callees.append(Callee(symbol or entry, name))
        elif generator.is_plain:
            parameters = tuple(f"a{index}" for index in range(generator.argument_count))
            callees.append(Callee(symbol or entry, name, evidence, parameters))
        else:
            callees.append(Callee(symbol or entry, name, evidence))
    return callees
