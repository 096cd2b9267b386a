"""Goes between the variables that stand for junk and the junk that a world really lies amid."""

from __future__ import annotations

from collections.abc import Mapping

from ...machine.lift.records import JunkPart
from ...support.junk import USUAL, Junk, Place, chosen_junk

_WIDEST_REGISTER = 16


def junk_values(parts: Mapping[str, JunkPart], junk: Junk) -> dict[str, int]:
    """Return the value that each variable has amid this junk. One that no place stands behind is left out."""
    return {
        name: (_held_at(junk, part.place) >> part.shift) % (1 << part.bits)
        for name, part in parts.items()
        if part.place is not None
    }


def junk_for(parts: Mapping[str, JunkPart], model: Mapping[str, int]) -> Junk:
    """Return junk amid which the variables have the model's values. Everywhere else it is the usual junk."""
    usual = junk_values(parts, USUAL)
    chosen: dict[Place, int] = {}
    for name, (place, shift, bits) in parts.items():
        if place is not None and model.get(name, usual[name]) != usual[name]:
            others = chosen.get(place, _held_at(USUAL, place)) & ~(((1 << bits) - 1) << shift)
            chosen[place] = others | model[name] << shift
    return chosen_junk(chosen)


def _held_at(junk: Junk, place: Place) -> int:
    if isinstance(place, int):
        return junk.at(place, 1)[0]
    return junk.named(place, _WIDEST_REGISTER)
