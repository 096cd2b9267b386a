"""Makes a hard query easy by letting only one variable change.

A threshold that is compared with the end of a long formula can simply be set to that formula's present value.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from ...symbolic import Evaluation, Term, terms, variables

_MOST_VARIABLES = 4


def with_one_variable(conditions: list[Term], values: Mapping[str, int]) -> Iterator[list[Term]]:
    """Yield narrower queries, in each of which all variables but one keep their values. A model of any meets them all.

    Variables that few conditions depend on come first, since they are the least likely to break one.
    """
    present = Evaluation(values)
    used = [variables(condition) for condition in conditions]
    failing = [names for condition, names in zip(conditions, used, strict=True) if not present(condition)]
    if not failing:
        return
    counts = Counter(name for names in used for name in names)
    candidates = [name for name in failing[0] if all(name in names for names in failing)]
    candidates.sort(key=lambda name: (counts[name], failing[0][name].low - failing[0][name].high))
    for free in candidates[:_MOST_VARIABLES]:
        affected = [condition for condition, names in zip(conditions, used, strict=True) if free in names]
        others = [variable for name, variable in variables(*affected).items() if name != free]
        if others:
            yield terms.substitute_all(affected, {variable: terms.constant(present(variable)) for variable in others})
