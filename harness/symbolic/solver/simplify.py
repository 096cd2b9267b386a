"""Makes a query smaller before anything is tried. Each function keeps exactly the models that the query has."""

from collections.abc import Iterable

from .. import term as ops
from .. import terms
from ..normal.comparisons import polarity
from ..normal.sums import allowed, parts, span
from ..term import FALSE, TRUE, Term, constant, is_condition
from .answers import Meter

VISITING_TICKS = 2
REBUILDING_TICKS = 20
"""What it costs to walk over one term, and to bring it to the normal form again."""
ROUNDS = 3
"""How often narrowing is repeated. A narrower range can turn another condition into the bound of a variable."""


def parts_of(conditions: list[Term], meter: Meter) -> list[Term]:
    """Lists the conditions and all their parts, operands first."""
    order = ops.in_order(conditions)
    meter.used += VISITING_TICKS * len(order)
    return order


def replaced(conditions: list[Term], replacements: dict[Term, Term], meter: Meter) -> list[Term]:
    """Replaces parts of the conditions, and flattens the result."""
    done = dict(replacements)
    for term in ops.in_order(conditions, replacements):
        done[term] = terms.rebuild(term, [done[operand] for operand in term.operands])
        meter.used += VISITING_TICKS if done[term] is term else REBUILDING_TICKS + len(term.operands)
    return flattened(done[condition] for condition in conditions)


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


def narrowed(conditions: list[Term], meter: Meter) -> tuple[list[Term], dict[str, tuple[int, int]]]:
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
        conditions = replaced(conditions, replacements, meter)
    return conditions, ranges


def _at_ends(condition: Term) -> list[Term]:
    """If the condition is that a sum is as small or as great as its atoms allow, returns the value of each atom."""
    if condition.op == ops.EQUALS and condition.operands[0].op == ops.SUM:
        offset, weights = parts(condition.operands[0])
        low, high = span(offset, weights)
        if condition.data in (low, high):
            is_least = condition.data == low
            ends = [atom.low if (weight > 0) == is_least else atom.high for atom, weight in weights.items()]
            return list(map(terms.equal, weights, map(constant, ends)))
    return [condition]


def _variable_bounds(conditions: list[Term]) -> dict[Term, tuple[int, int]]:
    bounds: dict[Term, tuple[int, int]] = {}
    for condition in [part for each in conditions for part in _at_ends(each)]:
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


def given(goals: list[Term], facts: list[Term], meter: Meter) -> list[Term]:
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
    meter.used += VISITING_TICKS * len(facts)
    return replaced(goals, known, meter)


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
