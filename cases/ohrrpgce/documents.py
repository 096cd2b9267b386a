"""Generated heroform.reld files, sound and damaged. They are encoded here, so that no fault of the port shapes them."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass, field

from harness import Pick, ints, one_of

LARGEST = 6144
"""Room for any file from here, with formations saved into it."""

_MOST_NODES = 100
_NULL, _DOUBLE, _STRING = b"\0", b"\5", b"\6"
_WIDTHS = (1, 2, 4, 8)  # of the integers, which are types 1 to 4
_UNKNOWN_TYPES = (7, 255)
_STRANGERS = (b"note", b"bonus", b"flipped", b"", b"X", b"x", b"y", b"form", b"slot", b"stance")
_COLLIDER = b"co"  # it shares a bucket with `form` in the engine's hash table
_LIMITS = [sign * 2**bits + step for bits in (7, 15, 31) for sign in (1, -1) for step in (-1, 0)]
# Ways of writing a number in a string.
_WRITTEN = (
    "{}",
    "{}",
    "  {}px",
    "{}.7",
    "{:+}",
    "\t{:04}",
    "{}\x009",
    "&h{:x}",
    "&H{:X}g",
    "&o{:o}",
    "&{:o}",
    "&b{:b}",
    "&B{:b}2",
)
_ODD_TEXTS = (
    *(b"", b" ", b"abc", b"-", b"0x10", b"1e3", b"4294967301", b"-4294967295"),
    *(b"&", b"&z1", b"&c1", b"&hfF", b"&HaB!", b"&h123456789", b"&b12", b"&B12", b"&o18"),
)

FORM = one_of(0, 1, 2, 5, -1, 300, weights=(10, 4, 1, 1, 1, 1))
COORDINATE = one_of(ints(-200, 200), one_of(*_LIMITS), ints(-(2**40), 2**40), weights=(5, 2, 1))


@dataclass
class _Node:
    """A node that is not encoded yet."""

    name: bytes
    value: bytes
    """The encoded value, with its type."""
    children: list[_Node] = field(default_factory=list)


class _Maker:
    """Draws one file. The methods that are named after a kind of node draw such a node with its children."""

    def __init__(self, pick: Pick) -> None:
        self.pick = pick
        self.nodes = 0
        self.damage = pick.choice((0, 0.04, 0.15), (14, 4, 2))
        """The chance of each kind of damage at each node."""
        self.padding = pick.choice((0, 0.2), (5, 1))
        """The chance that a number is encoded with more bytes than it needs."""
        self.strings = pick.choice((2, 100), (4, 1))
        """How often a number is stored as a string, where 20 is as often as an integer."""
        self.names = [b""]

    def vli(self, value: int) -> bytes:
        """Encode a number as the 2016 engine reads it, sometimes with more bytes than it needs."""
        magnitude = abs(value)
        groups = [magnitude & 0x3F]
        if value < 0:
            groups[0] |= 0x40
        groups += [(magnitude >> shift) & 0x7F for shift in range(6, magnitude.bit_length(), 7)]
        if self.pick.chance(self.padding):
            groups += [0] * self.pick.integer(1, 4)
        return bytes(group | 0x80 for group in groups[:-1]) + bytes(groups[-1:])

    def string(self, text: bytes) -> bytes:
        return self.vli(len(text)) + text

    def value(self, number: int) -> bytes:
        """Choose some way of storing a number, or one near it. Return the type and the value."""
        pick = self.pick
        if pick.chance(self.damage / 2):
            return bytes([pick.choice(_UNKNOWN_TYPES)])
        match pick.choice(("integer", "null", "double", "string", "wrapped"), (20, 1, 2, self.strings, 1)):
            case "null":
                return _NULL
            case "double":
                return _DOUBLE + struct.pack("<d", number + pick.choice((0, 0.5, -0.5, 0.7)))
            case "string" if pick.chance(0.4):
                return _STRING + self.string(pick.choice(_ODD_TEXTS))
            case "string":
                return _STRING + self.string(pick.choice(_WRITTEN).format(number).encode())
            case "wrapped":
                number += pick.choice((2**32, -(2**32)))
        fitting = [width for width in _WIDTHS if -(2 ** (8 * width - 1)) <= number < 2 ** (8 * width - 1)]
        width = pick.choice(fitting, (12, 1, 1, 1)[: len(fitting)])
        return bytes([1 + _WIDTHS.index(width)]) + number.to_bytes(width, "little", signed=True)

    def node(self, name: bytes, number: int, child: Callable[[], _Node] | None = None, most: int = 0) -> _Node:
        """Draw a node with up to `most` children, of which a few do not belong there."""
        self.nodes += 1
        node = _Node(name, self.value(number))
        for _ in self.pick.repeat(0, most):
            if child and self.nodes < _MOST_NODES:
                node.children.append(self.stranger() if self.pick.chance(0.1) else child())
        return node

    def stranger(self) -> _Node:
        return self.node(self.pick.choice(_STRANGERS), self.pick.integer(0, 3), self.axis, 1)

    def axis(self) -> _Node:
        return self.node(self.pick.choice((b"x", b"y")), COORDINATE(self.pick))

    def stance(self) -> _Node:
        pick = self.pick
        stance = self.node(b"stance", pick.choice((0, 1, -1), (14, 1, 1)), self.axis, 3)
        for _ in pick.optional(0.12 if self.nodes < _MOST_NODES else 0):  # a crowd changes how x and y are found
            crowd = [_Node(pick.choice((b"note", b"")), pick.choice((b"\0", b"\7"), (2, 1)))] * pick.integer(7, 10)
            stance.children = [*crowd, *stance.children] if pick.chance(0.5) else [*stance.children, *crowd]
            self.nodes += len(crowd)
        return stance

    def slot(self) -> _Node:
        return self.node(b"slot", self.pick.choice((0, 1, 2, 3, 4, -1), (5, 2, 2, 3, 1, 1)), self.stance, 2)

    def form(self) -> _Node:
        return self.node(b"form", FORM(self.pick), self.slot, 3)

    def index(self, name: bytes) -> int:
        """Return a name's index in the table, which may hold it twice. With damage, return a wrong one."""
        pick, names = self.pick, self.names
        if name not in names or pick.chance(self.padding / 2):
            names.append(name)
        index = pick.choice([n for n, each in enumerate(names) if each == name])
        if pick.chance(self.damage):
            return pick.choice((len(names), len(names) + 1, 99, -1, index + 2**16, index - 2**16))
        return index

    def encode(self, node: _Node, last: bool) -> bytes:
        """Return a node's bytes. `last` says that it has no later sibling."""
        body = self.vli(self.index(node.name)) + node.value + self.vli(len(node.children))
        body += b"".join(self.encode(child, n == len(node.children)) for n, child in enumerate(node.children, 1))
        # A wrong size anywhere else would send a lazy load into noise, where it asks for gigabytes.
        error = self.pick.choice((1, -1)) if last and self.pick.chance(self.damage / 2) else 0
        return struct.pack("<i", len(body) + error) + body

    def document(self) -> bytes:
        """Return the whole file."""
        pick = self.pick
        root = self.node(pick.choice((b"heroforms", b"other", b""), (10, 1, 1)), 0, self.form, 4)
        for _ in pick.repeat(0, pick.choice((0, 6, 90), (10, 10, 1))):
            self.names.append(pick.choice((*_STRANGERS, _COLLIDER, b"old\0name", b"unused%d" % len(self.names))))
        body = self.encode(root, last=True)
        if pick.chance(self.damage):  # a gap before the table
            body += b"\0"
        if pick.chance(0.05):
            self.names.append(b"")
        table = self.vli(len(self.names) - 1) + b"".join(map(self.string, self.names[1:]))
        if pick.chance(3 * self.damage):
            table = pick.choice((table[: pick.integer(0, len(table))], b"", b"\x81", table + b"more"))
        data = struct.pack("<4sBii", b"RELD", 1, 13, 13 + len(body)) + body + table
        if pick.chance(0.06):
            at = pick.choice((0, 4, 5))
            return pick.choice((data[:at] + b"\2" + data[at + 1 :], data[:at]))
        return data


def heroform_file(pick: Pick) -> bytes | None:
    """Draw the bytes of a heroform.reld, or None for a game that has none."""
    return _Maker(pick).document() if pick.chance(0.97) else None
