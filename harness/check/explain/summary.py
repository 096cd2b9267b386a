"""Says in one line how a world failed."""

from __future__ import annotations

from ...sides.observation import Event
from ...world.image import WorldImage
from ..comparison import Comparison
from ..divergence import RESULT, Divergence
from ..hidden_inputs import locate
from ..signature import Failure
from ..trial import Trial


def summary(comparison: Comparison, world: WorldImage, trial: Trial, show_code: bool) -> str:
    """Return the line. It starts in lower case, and has no full stop."""
    if trial.signature is None:
        return "the two sides agree"
    failure = trial.signature.failure
    if failure is Failure.TWO_ANSWERS:
        return str(failure)
    if failure is Failure.HIDDEN_INPUT:
        assert trial.junk and comparison.machine_code
        return "the original " + locate(comparison.machine_code, comparison.comparer, world, trial.junk, show_code)
    text = _stop(trial) if trial.stop else _difference(comparison, trial.divergence)
    if comparison.case.frames:
        return f"in frame {failing_frame(trial)}, {text}"
    return text


def failing_frame(trial: Trial) -> int:
    """Return the index of the frame in which a trial failed. For one that did not, that is its last frame."""
    if trial.divergence:
        return trial.divergence.frame_index
    return max(0, len(trial.original) - 1)


def _stop(trial: Trial) -> str:
    assert trial.stop
    side = "original" if trial.original.stop else "port"
    if trial.stop.site:
        return f"the {side} {trial.stop.cause}, at {trial.stop.site}"
    return f"the {side} {trial.stop.cause}"


def _difference(comparison: Comparison, divergence: Divergence | None) -> str:
    assert divergence
    failure = divergence.signature.failure
    if failure is Failure.FRAMES:
        return str(failure)
    if divergence.event_index is None:
        return _field(comparison, divergence)
    number = divergence.event_index + 1
    ours, theirs = divergence.events
    if failure is Failure.FIELD_AT_CALL:
        return f"at event {number}, the call of {divergence.signature.what}, {divergence.fields[0]} differs"
    if ours and theirs and ours.name == theirs.name:
        part = "its value" if ours.arguments == theirs.arguments else "its arguments"
        return f"event {number}, {ours.name}, differs in {part}"
    return f"at event {number} the original {_action(ours)}, and the port {_action(theirs)}"


def _field(comparison: Comparison, divergence: Divergence) -> str:
    path = divergence.fields[0]
    if path == RESULT:
        return "the result differs"
    if path not in divergence.original.strays or path in divergence.port.strays:
        return f"{path} differs"
    side, place = comparison.machine_code, divergence.original.places.get(path)
    if side and place and side.program.routine(place.start):
        name = side.program.where_data(_first_changed(divergence, path))
        return f"the original writes to {path} ({name}), outside the declared fields"
    return f"the original writes to {path}, outside the declared fields"


def _first_changed(divergence: Divergence, stray: str) -> int:
    """Return the address of the first byte that the original changed in a word outside the fields."""
    word = divergence.original.places[stray].start & ~3
    return word + [byte == ".." for byte in divergence.original.strays[stray].split()].index(False)


def _action(event: Event | None) -> str:
    if event is None:
        return "has finished"
    if event.is_draw:
        return f"draws from {event.name}"
    return f"calls {event.name}"
