"""Says in words what a range allows, for the report of a proof."""

from __future__ import annotations

from ..ranges import chance, floats, ints, one_of
from ..scalars import Float
from .domains import Domain, domain_of
from .values import form_of

_MOST_RUNS = 12
_LONGEST_CONSTANT = 40


def domain_in_words(domain: Domain) -> str:
    """Return the values of a domain, such as "0 or 10 to 20"."""
    type = domain.type
    if isinstance(type, Float) and not domain.is_ranked:
        if len(domain.intervals) == 1:
            return f"any {type}"
        return f"any {type}, but of the NaNs only the usual quiet one"
    if isinstance(type, Float) and type.format.floats_trap and domain is domain_of(type, None):
        return f"any {type} but a denormal one or a NaN"
    if not isinstance(type, Float) and domain.intervals == [(type.low, type.high)]:
        return "0 or 1" if (type.low, type.high) == (0, 1) else f"any value of {type}"

    def show(key: int) -> str:
        if isinstance(type, Float):
            return str(type.plain_word(form_of(type).from_rank(key))).removesuffix("f")
        return str(key)

    runs = [show(low) if low == high else f"{show(low)} to {show(high)}" for low, high in domain.intervals]
    return _one_of(runs)


def _one_of(options: list[str]) -> str:
    if len(options) > _MOST_RUNS:
        options = [*options[:_MOST_RUNS], f"{len(options) - _MOST_RUNS} more"]
    *earlier, last = options
    return f"{', '.join(earlier)} or {last}" if earlier else last


def value_in_words(values: object) -> str:
    """Return what a range gives, for one that gives values and has no domain."""
    if isinstance(values, one_of):
        return _one_of([value_in_words(option) for option in values.options])
    if isinstance(values, ints | floats):
        return f"{values.low} to {values.high}"
    if isinstance(values, chance):
        return "0 or 1"
    if callable(values):
        return "what its function makes"
    text = repr(values)
    return text if len(text) <= _LONGEST_CONSTANT else f"{text[:_LONGEST_CONSTANT]}..."
