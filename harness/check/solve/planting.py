"""Plants a port's constants in worlds, so that a guard of its own may be met where it cannot be followed.

These are guesses, since no formula says what the port compares with what.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise, permutations

from ...support.junk import USUAL
from ...symbolic import Number, Path, Symbolic, Term, join_bytes, term_of, terms
from ...symbolic.solver import Solver, Status
from ...world.symbolic.worlds import GeneratedWorld, SymbolicWorld
from ..live import LiveComparison
from .budget import Meter
from .course import FollowedWorld
from .following import Course
from .native_constants import Constants
from .replay import Replayer

_SEEDS_SUFFICE = 32
"""Seeds meet a number that is nearer to 0 than this anyway."""
_WIDTHS = (8, 4, 2, 1)
_FLOAT_SIZE = 4
_MOST_BYTES = 256
_MOST_CONSTANTS = 60
_WORK_FOR_A_QUERY = 10
_WORK_FOR_A_GUESS = 0.05
_TEXT = re.compile(rb"[ -~]{2,}")


def plant(
    comparison: LiveComparison,
    course: Course,
    replayer: Replayer,
    meter: Meter,
    constants: Constants,
    starts: Sequence[tuple[int, ...]],
    shares: float,
) -> None:
    """Try each constant in each place of some worlds, and then two at a time, until the shares are spent."""
    limit = meter.limit_after(shares)
    solver = Solver()
    lists_in = cache(lambda choices: _guesses_in(comparison, course.start(choices), constants, meter))
    singles = ((run, [guess]) for run, lists in map(lists_in, starts) for each in lists for guess in each)
    pairs = (
        (run, [first, second])
        for run, lists in map(lists_in, starts[:1])
        for one, other in combinations(lists, 2)
        for first in one
        for second in other
    )
    for stage in (singles, pairs):
        for run, conditions in stage:
            if meter.used > limit or replayer.has_failed:
                return
            answer = solver.solve([*run.constraints, *conditions], run.values, _WORK_FOR_A_QUERY)
            meter.used += answer.work + _WORK_FOR_A_GUESS
            if answer.status is Status.FOUND:
                world = course.steered(run, answer.model)
                assert isinstance(world, GeneratedWorld)
                replayer.replay(world.choices, USUAL, thorough=False, is_useful=False)


def _guesses_in(
    comparison: LiveComparison, world: SymbolicWorld, constants: Constants, meter: Meter
) -> tuple[FollowedWorld[SymbolicWorld], list[list[Term]]]:
    objects = _first_bytes(comparison, world)
    run = FollowedWorld(world, values=dict(world.values), constraints=list(world.constraints))
    meter.used += _WORK_FOR_A_GUESS * sum(map(len, objects))
    return run, _guesses(comparison, objects, constants)


def _first_bytes(comparison: LiveComparison, world: SymbolicWorld) -> list[list[Number]]:
    """Read the bytes of a world's smallest objects, whether or not the original would."""
    names = list(comparison.bound_world.fields)
    objects = []
    room = _MOST_BYTES
    with Path():
        memory = world.memory()
        for placed in sorted(world.image.objects, key=lambda placed: placed.type.size):
            size = min(placed.type.size, room)
            room -= size
            if size and placed.address:
                objects.append(memory.load_bytes(placed.address, size))
            elif size:
                objects.append(memory.field_bytes(names[placed.number])[:size])
    return objects


def _guesses(comparison: LiveComparison, objects: list[list[Number]], constants: Constants) -> list[list[Term]]:
    """For each constant, list the conditions that some place holds it."""
    order = comparison.program.platform.byte_order
    words = [
        (width, term_of(join_bytes(cells[offset : offset + width], order)))
        for cells in objects
        for width in _WIDTHS
        for offset in range(0, len(cells) - width + 1, width)
        if isinstance(cells[offset], Symbolic) or isinstance(cells[offset + width - 1], Symbolic)
    ]
    floats = [int.from_bytes(data[:_FLOAT_SIZE], "little") for data in constants.data]
    lists = []
    numbers = [value for value in dict.fromkeys([*constants.numbers, *floats]) if abs(value) >= _SEEDS_SUFFICE]
    for value in numbers[:_MOST_CONSTANTS]:
        fitting = [(width, word) for width, word in words if -(1 << 8 * width - 1) <= value < 1 << 8 * width]
        lists.append([terms.equal(word, terms.constant(value % (1 << 8 * width))) for width, word in fitting])
    for text in list(dict.fromkeys(_texts(constants)))[:_MOST_CONSTANTS]:
        lists.append(
            [_spelt(cells[offset:], text) for cells in objects for offset in range(len(cells) - len(text) + 1)]
        )
    return [[guess for guess in dict.fromkeys(each) if guess is not terms.FALSE] for each in lists]


def _spelt(cells: list[Number], text: bytes) -> Term:
    return terms.all_of(
        terms.equal(term_of(cell), terms.constant(byte)) for cell, byte in zip(cells, text, strict=False)
    )


def _texts(constants: Constants) -> Iterator[bytes]:
    """Yield the strings that the code refers to, and those that it compares a word at a time. Each may end there."""
    pieces = [value.to_bytes(8, "little").rstrip(b"\0") for value in constants.numbers if 0 < value < 1 << 64]
    joined = [first + second for pair in pairwise(pieces) for first, second in permutations(pair)]
    for data in [*constants.data, *pieces, *joined]:
        if match := _TEXT.match(data):
            yield match[0] + b"\0"
            yield match[0]
