"""Names the likely cause of a mismatch, when the evidence fits one of the usual slips."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from ...numbers.softfloat import strict_rank
from ...sides.observation import Event
from ...support.misfit import Misfit
from ...world.image import WorldImage
from ...world.scalars import float_bits
from ...world.types import Plain
from ..comparison import Comparison
from ..divergence import Divergence, effects, same_event
from ..signature import Failure
from ..trial import Trial

_FLOOR = "Python's //, % and >> round down, where C's / and % go toward zero"
_MOST_SWAPPED = 8
"""How many of a frame's first draws are tried in another order."""
_LAST_FRAME_FOR_SWAPS = 3
_MOST_EVENTS_FOR_SWAPS = 32


def likely_cause(comparison: Comparison, world: WorldImage, trial: Trial) -> str | None:
    """Return a sentence on what may be wrong with the port, or None if the evidence fits no usual slip."""
    divergence = trial.divergence
    if divergence is None:
        return None
    if trial.stop:
        return _cause_of_misfit(trial.stop.misfit)
    if divergence.signature.failure is Failure.FIELD_AT_CALL:
        callee = divergence.signature.what
        return (
            f"a store on the wrong side of the call: {callee} is skipped, so it could read any field. "
            f'If it reads none, give its hook reads_no_fields="why"'
        )
    order_matters = comparison.case.game.platform.has_soft_floats
    by_value = [_cause_of_values(*pair, order_matters) for pair in value_pairs(divergence) if pair[0] != pair[1]]
    # The first value that differs is the best evidence. Later ones may be only its effects, so they come last.
    if by_value and by_value[0]:
        return by_value[0]
    cause = _swapped_by_trial(comparison, world, trial) or _cause_of_draws(divergence)
    return cause or next(filter(None, by_value), None)


# Values.


def last_places(a: Plain, b: Plain) -> int | None:
    """Return how many floats apart two values are, or None unless they are floats of one size."""
    first, second = float_bits(a), float_bits(b)
    if first is None or second is None or first[1] != second[1]:
        return None
    return abs(_rank(*first) - _rank(*second))


def _rank(bits: int, size: int) -> int:
    """Number the floats of one size in the order of their values."""
    if size == 4:
        return strict_rank(bits)
    sign = 1 << 63
    if bits < sign:
        return bits
    return ~(bits - sign)


def value_pairs(divergence: Divergence) -> Iterator[tuple[Plain, Plain]]:
    """Yield the original's and the port's version of each value at the divergence, the earliest first."""
    ours, theirs = divergence.events
    if ours and theirs and ours.name == theirs.name:
        for key, value in ours.arguments.items():
            yield value, theirs.arguments.get(key)
        yield ours.value, theirs.value
    if divergence.event_index is None:
        our_effects, their_effects = effects(divergence.original), effects(divergence.port)
        for path in divergence.fields:
            yield our_effects.get(path), their_effects.get(path)


def _cause_of_values(ours: Plain, theirs: Plain, order_matters: bool) -> str | None:
    """`order_matters` says that `a * b` and `b * a` can differ on this machine."""
    if last_places(ours, theirs) == 1:
        if order_matters:
            return "one unit in the last place: on this machine, often a multiply with its operands swapped"
        return "one unit in the last place: a rounding, or the order of a sum"
    if not (isinstance(ours, int) and isinstance(theirs, int)):
        return None
    for bits in (64, 32, 16, 8):
        modulus = 1 << bits
        if abs(ours - theirs) == modulus and min(ours, theirs) < 0 <= max(ours, theirs) < modulus:
            return f"signed against unsigned: these are the same {bits} bits"
        if (ours - theirs) % modulus == 0 and -modulus < ours < modulus:
            return f"a missing wrap: the two agree in their low {bits} bits"
    if ours <= 0 and theirs == ours - 1:
        return f"floor against truncation: {_FLOOR}"
    return None


def _cause_of_misfit(misfit: Misfit | None) -> str | None:
    if misfit is None or not misfit.type_name[1:].isdigit():
        return None
    bits = int(misfit.type_name[1:])
    advice = f"harness.numbers.{misfit.type_name} wraps as the machine does"
    if -(1 << bits - 1) <= misfit.value < 1 << bits:
        return f"signed against unsigned, or a missing wrap: {advice}"
    return f"a missing wrap: {advice}"


# Draws.


def _same_request(a: Event, b: Event) -> bool:
    return (a.name, a.arguments) == (b.name, b.arguments)


def _cause_of_draws(divergence: Divergence) -> str | None:
    index = divergence.event_index
    if index is None:
        return None
    ours, theirs = divergence.original.events[index:], divergence.port.events[index:]
    if ours and theirs and _same_request(ours[0], theirs[0]):
        if ours[0].is_draw:
            return "the generator itself, or its state: the same draw gives another value"
        return None
    if _are_crossed_draws(ours, theirs):
        return "two draws swapped: the port makes this one and the next in the other order"
    if _starts_with_extra_call(theirs, ours):
        return f"an extra call: the original does not call {theirs[0].name} here"
    if _starts_with_extra_call(ours, theirs):
        return f"a missing call: the port does not call {ours[0].name} here"
    if _starts_with_extra_draw(ours, theirs):
        cause = "an extra draw"
    elif ours and ours[0].is_draw and (not theirs or theirs[0].name != ours[0].name):
        if theirs and not theirs[0].is_draw and any(same_event(ours[0], event) for event in theirs[1:2]):
            return f"another order: the port calls {theirs[0].name} before this draw"
        cause = "a skipped draw"
    else:
        return None
    previous = divergence.original.events[index - 1] if index else None
    if previous and previous.is_draw and isinstance(previous.value, int) and not 0 <= previous.value < 1 << 31:
        cause += f". The draw before it is negative as a signed word, and {_FLOOR}"
    return cause


def _are_crossed_draws(ours: list[Event], theirs: list[Event]) -> bool:
    if len(ours) < 2 or len(theirs) < 2 or not (ours[0].is_draw and theirs[0].is_draw):
        return False
    return _same_request(ours[0], theirs[1]) and _same_request(ours[1], theirs[0])


def _starts_with_extra_call(longer: list[Event], other: list[Event]) -> bool:
    """Say whether one side makes calls that the other does not, and then goes on as the other does."""
    if not longer or longer[0].is_draw:
        return False
    name = longer[0].name
    if sum(event.name == name for event in longer) <= sum(event.name == name for event in other):
        return False
    if not other:
        return len(longer) == 1
    first_draw = next((index for index, event in enumerate(longer) if event.is_draw), len(longer))
    return any(same_event(event, other[0]) for event in longer[1 : first_draw + 1])


def _starts_with_extra_draw(ours: list[Event], theirs: list[Event]) -> bool:
    """Say whether the port's next event is a draw that the original does not make."""
    if not theirs or not theirs[0].is_draw:
        return False
    if not ours or not ours[0].is_draw:
        return True
    # Both draw, from different generators. The port's is extra if it still makes the original's draw afterwards.
    name = theirs[0].name
    has_more = sum(event.name == name for event in theirs) > sum(event.name == name for event in ours)
    return ours[0].name != name and has_more and any(same_event(ours[0], event) for event in theirs)


def _swapped_by_trial(comparison: Comparison, world: WorldImage, trial: Trial) -> str | None:
    """Hand the port two of its draws the other way round, and see whether it then agrees."""
    divergence = trial.divergence
    assert divergence is not None
    index = divergence.frame_index
    # Each try would be slow in a long run, and the first few draws would tell little.
    if index > _LAST_FRAME_FOR_SWAPS or len(divergence.port.events) > _MOST_EVENTS_FOR_SWAPS:
        return None
    values: list[Any] = []

    def remember(number: int, value: Any) -> Any:
        values.append(value)
        return value

    comparison.port.with_draws_replaced(world, index, remember)
    draws = [event for event in divergence.port.events if event.is_draw]
    for first, second in combinations(range(min(len(values), len(draws), _MOST_SWAPPED)), 2):
        if not _same_request(draws[first], draws[second]) or values[first] == values[second]:
            continue
        swapped = {first: values[second], second: values[first]}
        port = comparison.port.with_draws_replaced(world, index, swapped.get)
        if port is None or (port.stop and port.stop.slow):
            break
        again = comparison.comparer.first_divergence(trial.original, port)
        if again is None or again.frame_index > index:
            return (
                f"two draws swapped: the port agrees if it uses draws {first + 1} and {second + 1} the other way round"
            )
    return None
