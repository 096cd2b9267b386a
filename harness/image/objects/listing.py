"""Pairs the functions of two builds by their names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from ..symbols import file_stem
from .build import Build, Location, location_of


class Listed(NamedTuple):
    """What is kept of a function after its unit has been let go."""

    names: tuple[str, ...]
    unit: str
    size: int
    is_local: bool
    location: Location


_DISTINCTIONS: tuple[Callable[[Listed], Hashable], ...] = (
    lambda function: function.unit,
    lambda function: file_stem(function.unit),
    lambda function: function.is_local,
    lambda function: None,
)
"""What can tell functions of one name apart, from the most exact to the least."""


def list_functions(build: Build) -> list[Listed]:
    """Return the functions of a build."""
    return [Listed(each.names, each.file, each.size, each.is_local, location_of(each)) for each in build.functions()]


def pair_functions(originals: list[Listed], rebuilts: list[Listed]) -> Iterator[tuple[Listed | None, Listed | None]]:
    """Yield each function with its namesake, or with None. Those that nothing tells apart are paired in their order."""
    partners: dict[Listed, Listed] = {}
    taken: set[Listed] = set()
    for distinction in _DISTINCTIONS:
        groups: dict[Hashable, tuple[list[Listed], list[Listed]]] = defaultdict(lambda: ([], []))
        for number, (functions, done) in enumerate(((originals, partners), (rebuilts, taken))):
            for function in functions:
                for name in function.names if function not in done else ():
                    groups[name, distinction(function)][number].append(function)
        for ours, theirs in groups.values():
            # Statics of one name in unlike files are different functions, unless there is just one in each build.
            if len(ours) == len(theirs) == 1 or (len(ours) == len(theirs) and distinction is _DISTINCTIONS[0]):
                for original, rebuilt in zip(ours, theirs, strict=True):
                    if original not in partners and rebuilt not in taken:
                        partners[original] = rebuilt
                        taken.add(rebuilt)
    for original in originals:
        yield original, partners.get(original)
    yield from ((None, rebuilt) for rebuilt in rebuilts if rebuilt not in taken)
