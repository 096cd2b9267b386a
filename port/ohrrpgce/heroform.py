"""The engine's routines for heroform.reld, faults and all. A file is its bytes, or None if there is none.

`save` discards a damaged file and a form's planned nodes, as the engine does. To edit a game, use `Formations`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.numbers import s32

from . import reload, vli
from .errors import Damaged
from .tree import Document, Node

SLOTS = 4
ROOT = b"heroforms"


class Slot(Protocol):
    """Where one hero stands."""

    id: int
    x: int
    y: int


@dataclass
class Hero:
    """A slot of a record that is in no game's memory."""

    id: int = 0
    x: int = 0
    y: int = 0


def number(node: Node) -> int:
    """Return a node's value as the engine reads it, wrapped to 32 bits."""
    return s32(node.integer())


def forms(document: Document, form: int) -> list[Node]:
    """Return every node for a formation. A file may hold one more than once."""
    return [node for node in document.each(document.root, b"form") if number(node) == form]


def _open(file: bytes | None, lazy: bool) -> Document | None:
    try:
        return None if file is None else reload.load(file, lazy=lazy, read_vli=vli.read_2016)
    except Damaged:
        return None


def default(slots: Sequence[Slot]) -> None:
    """Put the heroes where they stand in a game that does not say."""
    for n, slot in enumerate(slots):
        slot.id = n
        slot.x = 16 + 8 * n
        slot.y = 40 + 20 * n


def load(slots: Sequence[Slot], file: bytes | None, form: int, warn: Callable[[str], object]) -> None:
    """Read a formation over the default. A file that is missing or damaged leaves the default."""
    default(slots)
    if document := _open(file, lazy=True):
        # The engine adds the names that it looks for, so an index just past the table can come to mean one.
        for name in (b"slot", b"form", b"stance"):
            document.intern(name)
        apply(slots, document, form, warn)


def apply(slots: Sequence[Slot], document: Document, form: int, warn: Callable[[str], object]) -> None:
    """Read a formation from a document into the slots. Among repeats, the last wins."""
    for node in forms(document, form):
        for slot_node in document.each(node, b"slot"):
            n = number(slot_node)
            if not 0 <= n < SLOTS:
                warn(f"form {form} slot {n} is invalid")
                continue
            for stance in document.each(slot_node, b"stance"):
                if stance.integer():
                    warn(f"form {form} slot {n} nonzero stance is not allowed ({stance.integer()})")
                    continue
                slot = slots[n]
                slot.id = -1
                if x := document.child(stance, b"x"):
                    slot.x = number(x)
                if y := document.child(stance, b"y"):
                    slot.y = number(y)


def last_id(file: bytes | None) -> int:
    """Return the largest number that a formation has, and at least 0."""
    document = _open(file, lazy=True)
    if document is None:
        return 0
    document.intern(b"form")
    return max([0, *map(number, document.each(document.root, b"form"))])


def save(slots: Sequence[Slot], file: bytes | None, form: int) -> bytes:
    """Return the file with one formation replaced or added."""
    document = _open(file, lazy=False) or Document(ROOT)
    for node in forms(document, form) or [document.append(document.root, b"form", form)]:
        node.children.clear()
        for n, slot in enumerate(slots):
            stance = document.append(document.append(node, b"slot", n), b"stance", 0)
            document.append(stance, b"x", slot.x)
            document.append(stance, b"y", slot.y)
    return reload.dump(document)
