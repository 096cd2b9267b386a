"""Puts the functions that are left to port in an order in which callees come before their callers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence


def layers(callees: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Give each function a layer. One in layer 0 calls none of the others, and any other is above all that it calls.

    Functions that call each other share a layer. A callee that is no key of `callees` is passed over.
    """
    layer: dict[str, int] = {}
    for group in _groups(callees):
        below = [layer[callee] for name in group for callee in callees[name] if callee in layer]
        layer.update(dict.fromkeys(group, max(below, default=-1) + 1))
    return layer


def _groups(callees: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Yield each group of functions that call each other, after the groups that it calls.

    This is Kosaraju's algorithm, without recursion, since a chain of calls can be longer than Python's stack.
    """
    callers: dict[str, list[str]] = {name: [] for name in callees}
    for name, called in callees.items():
        for callee in called:
            if callee in callers:
                callers[callee].append(name)
    seen: set[str] = set()
    order = [name for start in callers for name in _after_those_reached(start, callers, seen)]
    seen.clear()
    for start in reversed(order):
        if group := list(_after_those_reached(start, callees, seen)):
            yield group


def _after_those_reached(start: str, edges: Mapping[str, Sequence[str]], seen: set[str]) -> Iterator[str]:
    """Yield the functions that can be reached from one and have not been seen, each after those that it leads to."""
    if start in seen:
        return
    seen.add(start)
    path = [(start, iter(edges[start]))]
    while path:
        following = next((name for name in path[-1][1] if name in edges and name not in seen), None)
        if following is None:
            yield path.pop()[0]
        else:
            seen.add(following)
            path.append((following, iter(edges[following])))
