"""Puts a vector, which is one row of a file, through both the port and the stand-in of a case."""

import json
from functools import cache

from harness.check.live import LiveComparison
from harness.declare.program import open_program
from harness.project import Project, examples
from harness.world.named_values import from_plain, value_at
from harness.world.names import Names
from tests.support import opened


@cache
def _project():
    return Project(examples())


@cache
def comparison(name):
    """Returns the bundled case of this name, set up against its stand-in."""
    case = _project().cases[name]
    return LiveComparison(case, open_program(case.game, case.game.stand_in))


class Outcome:
    """What one side made of a world."""

    def __init__(self, comparison, world, observation):
        assert observation.stop is None, observation.stop
        self.frames = [observation.frame(n) for n in range(len(observation))]
        self.result = self.frames[-1].result
        self.events = [event for frame in self.frames for event in frame.events]
        self.draws = [event.value for event in self.events if event.is_draw]
        self.changes = {path: value for frame in self.frames for path, value in frame.changes.items()}
        assert not any(frame.strays for frame in self.frames)
        self._bound_world = comparison.bound_world
        self._world = world
        self._observation = observation

    def __getitem__(self, path):
        """Returns the final value of a field."""
        if path in self.changes:
            return self.changes[path]
        return value_at(self._bound_world, self._world, Names(self._bound_world, self._world), path)

    @property
    def after(self):
        """The world as the side left it."""
        image = b"".join(self._observation.raw[-1][2][:2])
        return opened(self._bound_world, self._world.with_image(image, self._world.junk))


def memory(view):
    """Returns the bytes of a struct, which can be written to."""
    return memoryview(view._block.data)[view._offset :][: view._layout.size]


def outcomes(case, values, prepare=None):
    """Returns what the port and then the stand-in make of the world that has these values.

    `prepare(world)` sets what plain values cannot, such as the bytes between fields.
    """
    chosen = comparison(case)
    world = from_plain(chosen.bound_world, values)
    if prepare:
        prepared = chosen.bound_world.open(world)
        prepare(prepared)
        world = prepared._world_memory.freeze()
    return [Outcome(chosen, world, side.observe(world)) for side in (chosen.port, chosen.original)]


def rows(path):
    """Reads a file that has one JSON value on each line."""
    return [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def each_row(check):
    """Makes a checker. `check(inputs)` gives what each side made of them, in the form of the row's `out`."""

    def checker(path):
        for row in rows(path):
            made = list(check(row["in"]))
            yield f"id {row['id']}: {made} for {row['out']}"[:900], made == [row["out"]] * 2

    return checker


def under(prefix, values):
    """Puts the path of a struct before the names of its fields."""
    return {f"{prefix}.{key}": value for key, value in values.items()}
