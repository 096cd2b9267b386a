"""Reading and editing a game's hero formations without losing anything else that the file holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from . import heroform, reload
from .errors import Damaged, ReloadError
from .heroform import number
from .storage import Storage
from .tree import Document, Node


@dataclass(frozen=True)
class Bonus:
    """A planned change to a stat of the hero in a stance. The engine ignores it."""

    stat: int
    amount: int | None
    percent: float | None
    """1.0 is 100%."""


@dataclass(frozen=True)
class Stance:
    """One way for a hero to stand. The engine reads only x and y of stance 0 in slots 0 to 3; the rest is planned."""

    slot: int
    number: int
    x: int | None
    y: int | None
    flipped: bool
    bonuses: tuple[Bonus, ...]


class Formations:
    """The hero formations of a .reld, an .rpg or an .rpgdir. Nothing is written until `save`."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        with self._naming_the_file():
            self._storage = Storage(self.path)
            data = self._storage.get()
            document = Document(heroform.ROOT) if data is None else reload.load(data)
            self._document = document
            if document.flaws:
                raise Damaged(document.flaws[0])
            if document.name(document.root) != heroform.ROOT:
                root = document.name(document.root).decode("latin-1")
                raise ReloadError(f"it holds no hero formations: its root is {root!r:.60}")
            self._saved = reload.dump(document)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            raise Damaged(f"{self.path} is damaged, or no file of the OHRRPGCE: {error}") from None
        except ReloadError as error:
            raise type(error)(f"{self.path}: {error}") from None
        except OSError as error:
            raise ReloadError(f"{self.path}: {error.strerror}") from None

    @property
    def numbers(self) -> list[int]:
        """The numbers of the formations in the file, sorted. There may be gaps."""
        return sorted({number(form) for form in self._document.each(self._document.root, b"form")})

    def positions(self, form: int) -> list[tuple[int, int]]:
        """Return where the engine puts the four heroes, with the default for whatever the file leaves out."""
        heroes = [heroform.Hero() for _ in range(heroform.SLOTS)]
        heroform.default(heroes)
        heroform.apply(heroes, self._document, form, lambda warning: None)
        return [(hero.x, hero.y) for hero in heroes]

    def stances(self, form: int) -> list[Stance]:
        """Return every stance of a formation, in the file's order."""
        return [
            Stance(
                number(slot),
                stance.integer(),
                self._number(stance, b"x"),
                self._number(stance, b"y"),
                bool(self._number(stance, b"flipped")),
                tuple(self._bonuses(stance)),
            )
            for slot in self._slots(form)
            for stance in self._document.each(slot, b"stance")
        ]

    def _slots(self, form: int) -> list[Node]:
        return [slot for node in heroform.forms(self._document, form) for slot in self._document.each(node, b"slot")]

    def _number(self, parent: Node, name: bytes) -> int | None:
        child = self._document.child(parent, name)
        return number(child) if child else None

    def _bonuses(self, stance: Node) -> Iterator[Bonus]:
        for bonus in self._document.each(stance, b"bonus"):
            for stat in self._document.each(bonus, b"stat"):
                yield Bonus(number(stat), self._number(stat, b"amount"), self._percent(stat))

    def _percent(self, stat: Node) -> float | None:
        node = self._document.child(stat, b"percent")
        if node is None:
            return None
        return node.value if isinstance(node.value, float) else node.integer()

    def place(self, form: int, slot: int, x: int, y: int, *, stance: int = 0) -> None:
        """Move a hero, adding the formation, the slot or the stance if it is missing."""
        for what, value in {"form": form, "slot": slot, "stance": stance, "x": x, "y": y}.items():
            low = -(2**31) if what in ("x", "y") else 0
            if not (isinstance(value, int) and low <= value < 2**31):
                raise ReloadError(f"{what} must be an integer from {low} to {2**31 - 1}, not {value!r:.40}")
        document = self._document
        slots = [node for node in self._slots(form) if number(node) == slot]
        stances = [each for node in slots for each in document.each(node, b"stance") if each.integer() == stance]
        # Among repeats the last wins, so that is the one to change.
        if not slots:
            forms = heroform.forms(document, form) or [document.append(document.root, b"form", form)]
            slots = [document.append(forms[-1], b"slot", slot)]
        target = stances[-1] if stances else document.append(slots[-1], b"stance", stance)
        for name in (b"x", b"y"):
            document.intern(name)
        # x comes twice because adding y can change the way in which the engine looks for it.
        for name, value in ((b"x", x), (b"y", y), (b"x", x)):
            node = document.child(target, name) or document.append(target, name)
            node.value = value

    def remove(self, form: int) -> None:
        """Take a formation out. The others keep their numbers, by which enemy formations refer to them."""
        nodes = set(heroform.forms(self._document, form))
        if not nodes:
            raise ReloadError(f"{self.path} has no formation {form}")
        children = self._document.root.children
        children[:] = [child for child in children if child not in nodes]

    def save(self) -> None:
        """Write the edits back, if there are any."""
        with self._naming_the_file():
            data = reload.dump(self._document)
            if data != self._saved:
                self._storage.put(data)
                self._saved = data
