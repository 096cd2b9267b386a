"""Refutes goals by the normal form alone, taking the choices in them one at a time."""

from .. import term as ops
from .. import terms
from ..normal.sums import primitive
from ..term import FALSE, Term, is_condition
from .answers import Meter
from .polynomials import without_identities
from .simplify import REBUILDING_TICKS, compared_ranges, flattened, given, narrowed, parts_of

CASE_SPLITS = 4
"""How many choices deep a goal is split into cases."""


def necessary_goals(goals: list[Term], facts: list[Term], meter: Meter, splits: int = CASE_SPLITS) -> list[Term]:
    """Returns goals that have the same models under the facts. They are `[FALSE]` if every case is refuted.

    If only one way of a choice is refuted, they say that it goes the other way.
    """
    if FALSE in goals or _is_refuted_by_ranges(goals, facts, meter):
        return [FALSE]
    tests = _inner_tests(parts_of(goals, meter))
    if not tests or not splits or not meter.left:
        return goals
    possible: list[list[Term]] = []
    for case in (tests[0], terms.negate(tests[0])):
        known = [*facts, case]
        simpler = without_identities(given(goals, known, meter), meter)
        if FALSE not in narrowed([case, *simpler], meter)[0]:
            # Once one way has survived, a long search for what refutes the other rarely pays.
            simpler = necessary_goals(simpler, known, meter, 0 if possible else splits - 1)
            if FALSE not in simpler:
                possible.append(flattened([case, *simpler]))
    if len(possible) == 2:
        return goals
    return possible[0] if possible else [FALSE]


def _is_refuted_by_ranges(goals: list[Term], facts: list[Term], meter: Meter) -> bool:
    """Says whether a goal is plainly false once its terms have the intervals that the facts leave them.

    After `if x > 999: x = 999`, a term still has its wide interval on the other path, and so it keeps needless wraps.
    """
    ranges = compared_ranges(facts)
    if any(low > high for low, high in ranges.values()):
        return True
    done: dict[Term, Term] = {}
    for term in parts_of(goals, meter):
        done[term] = terms.rebuild(term, [done[operand] for operand in term.operands])
        factor, core, offset = primitive(term)
        if core in ranges and (core is term or core.op == ops.SUM):
            rebuilt = terms.rebuild(core, [done[operand] for operand in core.operands])
            done[term] = terms.affine(terms.clamp(rebuilt, *ranges[core]), factor, offset)
    meter.used += REBUILDING_TICKS * sum(new is not old for old, new in done.items())
    return any(done[goal] is FALSE for goal in goals)


def _inner_tests(parts: list[Term]) -> list[Term]:
    """Returns the comparisons among the parts that decide a choice or are added to a number, innermost first."""
    used = set()
    for part in parts:
        if part.op == ops.CHOICE:
            used.add(part.operands[0])
        elif part.op == ops.SUM and not is_condition(part):
            used.update(operand for operand in part.operands if operand.op in (ops.AT_MOST, ops.EQUALS))
    return [part for part in parts if part in used]
