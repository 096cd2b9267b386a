"""Makes a query smaller before anything is tried. Each function keeps exactly the models that the query has."""

from collections.abc import Iterable

from .. import term as ops
from .. import terms
from ..normal.comparisons import polarity
from ..normal.sums import allowed, primitive
from ..term import FALSE, TRUE, Term, constant, is_condition

SIMPLIFYING_TICKS = 10
"""What it costs to simplify one term."""
ROUNDS = 3
"""How often narrowing is repeated. A narrower range can turn another condition into the bound of a variable."""


def members(condition: Term) -> tuple[Term, ...]:
    """Returns conditions that all hold just if this one does."""
    if condition.op == ops.AND and all(map(is_condition, condition.operands)):
        return condition.operands
    return (condition,)


def alternatives(condition: Term) -> list[Term]:
    """Returns conditions of which one holds just if this one does."""
    return [terms.negate(member) for member in members(terms.negate(condition))]


def flattened(conditions: Iterable[Term]) -> list[Term]:
    """Splits conjunctions, and drops what is repeated or always holds."""
    found = dict.fromkeys(member for condition in conditions for member in members(terms.truth(condition)))
    found.pop(TRUE, None)
    return list(found)


def narrowed(conditions: list[Term]) -> tuple[list[Term], dict[str, tuple[int, int]]]:
    """Builds the bounds on single variables into their ranges, which lets the normal form drop more.

    It returns the other conditions, over the narrower variables, and the range of each variable that was narrowed.
    """
    ranges: dict[str, tuple[int, int]] = {}
    for _ in range(ROUNDS):
        tighter = _variable_bounds(conditions)
        if not tighter:
            break
        if any(low > high for low, high in tighter.values()):
            return [FALSE], ranges
        ranges.update({variable.data[0]: ends for variable, ends in tighter.items()})
        replacements = {variable: terms.variable(variable.data[0], *ends) for variable, ends in tighter.items()}
        conditions = flattened(terms.substitute_all(conditions, replacements))
    return conditions, ranges


def _variable_bounds(conditions: list[Term]) -> dict[Term, tuple[int, int]]:
    bounds: dict[Term, tuple[int, int]] = {}
    for condition in conditions:
        atom, holds = polarity(condition)
        if atom.op == ops.VARIABLE:
            variable, ends = atom, (int(holds), int(holds))
        elif atom.op in (ops.AT_MOST, ops.EQUALS) and atom.operands[0].op == ops.VARIABLE:
            variable, ends = atom.operands[0], allowed(atom, holds)
        else:
            continue
        low, high = bounds.get(variable, (variable.low, variable.high))
        bounds[variable] = max(low, ends[0]), min(high, ends[1])
    return {variable: ends for variable, ends in bounds.items() if ends != (variable.low, variable.high)}


def given(goals: list[Term], facts: list[Term]) -> list[Term]:
    """Simplifies the goals by what the facts say. The result has the same models only together with the facts."""
    known = {atom: constant(holds) for atom, holds in map(polarity, facts)}
    ranges = compared_ranges(facts)
    known.update({subject: constant(low) for subject, (low, high) in ranges.items() if low == high})
    for part in ops.in_order(goals, known):
        if part.op in (ops.AT_MOST, ops.EQUALS) and part.operands[0] in ranges:
            low, high = ranges[part.operands[0]]
            if part.data < low or (part.op == ops.EQUALS and part.data > high):
                known[part] = FALSE
            elif part.op == ops.AT_MOST and part.data >= high:
                known[part] = TRUE
    return flattened(terms.substitute_all(goals, known))


def compared_ranges(facts: list[Term]) -> dict[Term, tuple[int, int]]:
    """Returns the interval that the facts leave to each term that they compare with a constant."""
    ranges: dict[Term, tuple[int, int]] = {}
    for atom, holds in map(polarity, facts):
        if atom.op in (ops.AT_MOST, ops.EQUALS):
            subject = atom.operands[0]
            least, greatest = allowed(atom, holds)
            low, high = ranges.get(subject, (least, greatest))
            ranges[subject] = max(low, least), min(high, greatest)
    return ranges


def is_refuted_by_ranges(goals: list[Term], facts: list[Term]) -> bool:
    """Says whether a goal is plainly false once its terms have the intervals that the facts leave them.

    After `if x > 999: x = 999`, a term still has its wide interval on the other path, and so it keeps needless wraps.
    """
    ranges = compared_ranges(facts)
    if any(low > high for low, high in ranges.values()):
        return True
    done: dict[Term, Term] = {}
    for term in ops.in_order(goals):
        done[term] = terms.rebuild(term, [done[operand] for operand in term.operands])
        factor, core, offset = primitive(term)
        if core in ranges and (core is term or core.op == ops.SUM):
            rebuilt = terms.rebuild(core, [done[operand] for operand in core.operands])
            done[term] = terms.affine(terms.clamp(rebuilt, *ranges[core]), factor, offset)
    return any(done[goal] is FALSE for goal in goals)


def inner_tests(parts: list[Term]) -> list[Term]:
    """Returns the comparisons among the parts that decide a choice or are added to a number, innermost first."""
    used = set()
    for part in parts:
        if part.op == ops.CHOICE:
            used.add(part.operands[0])
        elif part.op == ops.SUM and not is_condition(part):
            used.update(operand for operand in part.operands if operand.op in (ops.AT_MOST, ops.EQUALS))
    return [part for part in parts if part in used]
