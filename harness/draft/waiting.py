"""Ends a loop that calls something again and again, until that callee has changed a field."""

from __future__ import annotations

from collections import Counter

from ..sweep.inputs import Input
from .runner import Runner
from .runs import Run
from .troubles import Kind, Trouble

_LEAST_TURNS = 8
_MOST_FIELDS = 3


def end_waiting(runner: Runner, run: Run, trouble: Trouble) -> bool:
    """Let the callee of an endless loop store a value that ends it. Return whether there is such a value."""
    calls = Counter(moment.name for moment in run.log.record.moments).most_common(1)
    if trouble.kind is not Kind.ENDLESS or not calls or calls[0][1] < _LEAST_TURNS:
        return False
    changes = runner.side.changes[calls[0][0]]
    for input in _polled(runner, run):
        if input in changes:
            continue
        compared = {test.right + more for test in run.log.tests if input in test.inputs for more in (0, 1, -1)}
        for value in dict.fromkeys((0, 1, *sorted(compared)[:_LEAST_TURNS], -1)):
            changes[input] = value % (1 << 8 * input.size)
            if not runner.glance(run.recipe).stop:
                runner.rules.version += 1
                return True
        del changes[input]
    return False


def _polled(runner: Runner, run: Run) -> list[Input]:
    """List the numbers that a run has loaded and tested again and again, and never stored to."""
    loads = Counter(touch.input for touch in run.log.touches if not touch.is_store)
    stored = {touch.input for touch in run.log.touches if touch.is_store}
    tested = dict.fromkeys(input for test in reversed(run.log.tests) for input in test.inputs)
    polled = [each for each in tested if loads[each] >= _LEAST_TURNS and each not in stored]
    return [each for each in polled if not runner.rules.of(each).is_pointer][:_MOST_FIELDS]
