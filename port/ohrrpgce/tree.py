"""A RELOAD document in memory: a tree of nodes, and the table that names them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from harness.numbers import s32

from .errors import ReloadError

Value = int | float | bytes | None

LOOKED_UP_BY_INDEX = 10
"""Among this many children, the engine finds a name by its first index and no longer by its text."""

_BASES = {b"h": (16, rb"[0-9a-f]*"), b"o": (8, rb"[0-7]*"), b"b": (2, rb"[01]*"), b"": (8, rb"[0-7]*")}


class Node:
    """A name, a value and a list of children. The children may be read only when they are first asked for."""

    __slots__ = ("_children", "_load", "index", "unread", "value")

    def __init__(self, index: int, value: Value = None) -> None:
        self.index = index
        """The index of its name in the document's table."""
        self.value = value
        self.unread = 0
        """How many children the file promises beyond those that have been read."""
        self._children: list[Node] = []
        self._load: Callable[[], list[Node]] | None = None

    def defer(self, count: int, load: Callable[[], list[Node]]) -> None:
        """Promise `count` children, which `load` reads when they are first needed."""
        self.unread = count
        self._load = load

    @property
    def children(self) -> list[Node]:
        """The children in order. The list can be changed."""
        if self._load:
            self._children = self._load()
            self._load = None
            self.unread -= len(self._children)
        return self._children

    def integer(self) -> int:
        """Return the value as the engine reads it when it wants a number."""
        if isinstance(self.value, bytes):
            return _leading_integer(self.value)
        if isinstance(self.value, float):
            if not (math.isfinite(self.value) and -(2**63) <= self.value < 2**63):
                raise ReloadError(f"{self.value} stands where an integer belongs")
            return round(self.value)
        return self.value or 0


def _leading_integer(text: bytes) -> int:
    """Read the number at the start of a text, as FreeBASIC's VALINT does where a C long has 32 bits."""
    if prefixed := re.match(rb" *&([hob]?)", text.lower()):
        base, pattern = _BASES[prefixed[1]]
        digits = re.match(pattern, text[prefixed.end() :].lower())
        return s32(int(b"0" + digits[0], base)) if digits else 0
    decimal = re.match(rb"\s*([+-]?)0*(\d{0,11})", text)
    magnitude = int(b"0" + decimal[2]) if decimal else 0
    if magnitude >= 2**32:
        return -1
    return s32(-magnitude if decimal and decimal[1] == b"-" else magnitude)


class Document:
    """A tree of nodes, and the table of their names."""

    def __init__(self, root_name: bytes = b"") -> None:
        self.names = [b""]
        """Kept as it was loaded, with its order, its repeats and its unused names. Index 0 is never stored."""
        self.root = Node(self.intern(root_name))
        self.flaws: list[str] = []
        """Damage that the engine reads past, and that writing the document would make permanent."""

    def intern(self, name: bytes) -> int:
        """Return a name's first index, after adding it to the table if it is new."""
        if name not in self.names:
            self.names.append(name)
        return self.names.index(name)

    def name(self, node: Node) -> bytes:
        """Return a node's name."""
        return self.names[node.index]

    def append(self, parent: Node, name: bytes, value: Value = None) -> Node:
        """Add a last child, and return it."""
        node = Node(self.intern(name), value)
        parent.children.append(node)
        return node

    def each(self, parent: Node, name: bytes) -> list[Node]:
        """Return the children that have the first index of a name."""
        index = self.names.index(name) if name in self.names else None
        return [child for child in parent.children if child.index == index]

    def child(self, parent: Node, name: bytes) -> Node | None:
        """Return the first child with a name, as the engine finds it."""
        children = parent.children
        if len(children) + parent.unread >= LOOKED_UP_BY_INDEX:
            index = self.names.index(name) if name in self.names else 0
            return next((child for child in children if child.index == index), None)
        return next((child for child in children if self.name(child) == name), None)
