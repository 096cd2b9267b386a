"""Arranges a finding's data for the two drawings on its page: the tree of its world, and the map."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..result import Finding

_LONGEST_ROW = 70
_MAP_SIZE = 100
_MAP_MARGIN = 8


@dataclass
class TreeNode:
    """One field of a world, with the fields inside it."""

    name: str
    value: str = ""
    differs: bool = False
    """Whether the sides differ in this field, or in one inside it."""
    children: dict[str, TreeNode] = field(default_factory=dict)


def world_tree(finding: Finding) -> TreeNode:
    """Return the values that a finding's world starts with, as a tree. The fields that come to differ are marked."""
    differing = []
    if finding["frames"] and finding["verdict"] == "mismatch":
        # A path with "#" is in a block that was allocated later, and one with no value before is no field.
        differing = [row["path"] for row in finding["frames"][-1]["fields"] if row["before"] and "#" not in row["path"]]
    values = {path: "null" if value is None else str(value) for path, value in finding["world"].items()}
    for path in differing:
        # An element's value may be in the row of its array, or be among the fields that were left out.
        is_unlisted = path.rpartition("[")[0] in values or finding["more_fields"]
        values.setdefault(path, "" if is_unlisted else "0")

    root = TreeNode("")
    for path, value in values.items():
        if value == "new" and path not in differing:  # a pointer's target is shown once it has a field that is not 0
            continue
        node = root
        for step in re.findall(r"\[[^\]]*\]|[^.\[]+", path):  # each is "[index]" or a name
            node = node.children.setdefault(step, TreeNode(step))
            node.differs |= path in differing
        node.value = _shortened(value)
    return root


def _shortened(value: str) -> str:
    """Cut a long row of numbers after one of its first elements."""
    if value.startswith("[") and len(value) >= _LONGEST_ROW:
        return value[: _LONGEST_ROW - 10].rpartition(",")[0] + ", ...]"
    return value


@dataclass(frozen=True)
class MapMark:
    """One thing that was placed at one point, with how often each side placed it there."""

    label: str
    place: str
    original: int
    port: int
    x: float
    y: float
    """`x` and `y` are within the drawing, which is 100 wide and high."""

    @property
    def kind(self) -> Literal["both", "original", "port"]:
        """The side that placed it more often, or "both"."""
        if self.original == self.port:
            return "both"
        return "original" if self.original > self.port else "port"


@dataclass(frozen=True)
class Map:
    """Where both sides placed things."""

    marks: list[MapMark]
    """Those on which the sides differ come first."""
    corners: tuple[str, str, str, str] | None
    """The values at the left, right, top and bottom ends of the axes. A map of one point has none, and is not drawn."""


def map_of(marks: Mapping[str, Iterable[tuple[float, float, str]]]) -> Map:
    """Count the marks of both sides, and scale them into one square."""
    original, port = (
        Counter((x, y, label) for x, y, label in marks[side] if math.isfinite(x + y)) for side in ("original", "port")
    )
    points = sorted(original | port, key=lambda point: (original[point] == port[point], point))
    left = min((x for x, _, _ in points), default=0)
    top = min((y for _, y, _ in points), default=0)
    extent = max((max(x - left, y - top) for x, y, _ in points), default=0)

    def scaled(distance: float) -> float:
        return round(_MAP_MARGIN + (_MAP_SIZE - 2 * _MAP_MARGIN) * distance / (extent or 1), 2)

    drawn = [
        MapMark(label, f"{x:g}, {y:g}", original[x, y, label], port[x, y, label], scaled(x - left), scaled(y - top))
        for x, y, label in points
    ]
    return Map(drawn, (f"{left:g}", f"{left + extent:g}", f"{top:g}", f"{top + extent:g}") if extent else None)
