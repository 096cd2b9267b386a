"""Arranges a finding's data for the two drawings on its page: the tree of its world, and the map."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..result import FieldRow, Finding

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
    """Return the world of a finding as a tree, in which the fields that differ are marked."""
    changed: dict[str, FieldRow] = {}
    if finding["frames"]:
        changed = {row["path"]: row for row in finding["frames"][-1]["fields"] if row["before"]}
    values = {path: row["before"] for path, row in changed.items()}
    values |= {path: str(value) for path, value in finding["world"].items()}

    root = TreeNode("")
    for path, value in values.items():
        if value == "new" and path not in changed:  # a pointer's target is shown once it has a field that is not 0
            continue
        differs = finding["verdict"] == "mismatch" and path in changed
        node = root
        for step in re.findall(r"\[[^\]]*\]|[^.\[]+", path):  # each is "[index]" or a name
            node = node.children.setdefault(step, TreeNode(step))
            node.differs |= differs
        node.value = _shortened(value)
        if differs:
            node.value += f" → original {changed[path]['original']}, port {changed[path]['port']}"
    return root


def _shortened(value: str) -> str:
    """Cut a long row of numbers after one of its first elements."""
    if value.startswith("[") and len(value) >= _LONGEST_ROW:
        return value[: _LONGEST_ROW - 10].rpartition(",")[0] + ", ...]"
    return value


@dataclass(frozen=True)
class MapMark:
    """One mark on the map."""

    x: float
    y: float
    kind: Literal["both", "original", "port"]
    """Which of the sides placed it."""
    label: str


def map_of(marks: Mapping[str, Iterable[tuple[float, float, str]]]) -> list[MapMark]:
    """Scale the marks of both sides into one square. A mark that a side places more often is also that side's own."""
    original = Counter((x, y, label) for x, y, label in marks["original"])
    port = Counter((x, y, label) for x, y, label in marks["port"])
    points = original | port
    if not points:
        return []
    left = min(x for x, _, _ in points)
    top = min(y for _, y, _ in points)
    extent = max(max(x - left, y - top) for x, y, _ in points)

    def scaled(distance: float) -> float:
        if not extent:
            return _MAP_SIZE / 2
        return round(_MAP_MARGIN + (_MAP_SIZE - 2 * _MAP_MARGIN) * distance / extent, 2)

    kinds: dict[Literal["both", "original", "port"], Counter[tuple[float, float, str]]] = {
        "both": original & port,
        "original": original - port,
        "port": port - original,
    }
    drawn = []
    for kind, counts in kinds.items():
        for (x, y, label), count in sorted(counts.items()):
            text = f"{label} at ({x:g}, {y:g})"
            if count > 1:
                text += f", {count} times"
            drawn.append(MapMark(scaled(x - left), scaled(y - top), kind, text))
    return drawn
