"""The plans that fill an object at one go: numbers, strings, flags, noise, constants and the user's functions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from ...symbolic import flaw
from ..arrays import chars, flags
from ..pick import EXACT, Tape
from ..ranges import NOISE, Draw
from ..scalars import Float, bits
from ..steps import Fill, one_by_one
from ..types import Type
from .domains import Domain, NumberType, whole_domain
from .generation import Place
from .guards import Guard
from .picks import SymbolicPick
from .plan import Maker, Plan, Words
from .script import SteeredScript, as_it_is
from .sources import Cell, Cells, Text
from .strings import symbolic_bytes
from .words import domain_in_words, value_in_words

_FLAG_DOMAINS = [whole_domain(bits(n)) for n in range(8)]


class Untouched(Plan):
    """The plan of `ZERO`."""

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        pass

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, "null" if self.type.pointers and not self.type.parts else "zero"


class BySteps(Plan):
    """A plan that leaves the ordinary bytes to the type's own steps."""

    def __init__(self, type: Type[Any], values: object) -> None:
        super().__init__(type)
        self.values = values

    @cached_property
    def _steps(self) -> Fill:
        return one_by_one(self.type.steps(self.values))

    def _run_steps(self, maker: Maker, place: Place) -> None:
        self._steps(place.block, place.offset, maker.script)


class Variable(BySteps):
    """The plan of a number with a plain range."""

    def __init__(self, domain: Domain, values: object) -> None:
        super().__init__(domain.type, values)
        self.domain = domain

    def draw(self, maker: Maker, place: Place, name: str, default: int | None = None) -> None:
        """Fill the ordinary bytes alone. `default` is as for `Script.take`."""
        maker.script.take(name, partial(self._steps, *place, maker.script), self.domain.choices, default)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        self.draw(maker, place, name)
        if self.domain.low == self.domain.high:
            maker.make_constant(self.type, place)
            return
        cell = Cell(maker.variables, name, self.domain, maker.spot(place), place.data(self.type.size))
        maker.cover(self.type, place, cell)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, domain_in_words(self.domain)


class Unfollowed(BySteps):
    """The plan of a type or a range that this package does not know. What it draws is constant, with a flaw."""

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        since = maker.extent
        maker.script.take(name, partial(self._run_steps, maker, place))
        maker.make_constant(self.type, place)
        if maker.script.taken_by(name):
            reason = f"the solver cannot vary {name}, which is {self.type}"
            maker.guard(Guard(name, partial(flaw, reason)), place, self.type.size, since)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, "what the seeds give"


class Value(Plan):
    """The plan of a constant that is no number, or of a function of a pick. `field` names the field in messages."""

    def __init__(self, type: Type[Any], values: object, field: str) -> None:
        super().__init__(type)
        self._values = values
        self._field = field

    def _store(self, maker: Maker, place: Place, pick: SymbolicPick) -> None:
        value = self._values(pick) if callable(self._values) else self._values
        maker.set(self.type, *maker.over(place), value)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        if not callable(self._values) and maker.layer_over(place.block).is_constant(place.offset, self.type.size):
            self.type.set(*place, self._values)
            return
        code = maker.with_pick(name, partial(self._store, maker, place))
        maker.guard(maker.run(f"the range of {self._field}", name, code), place, self.type.size)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, value_in_words(self._values)


def _any_text(size: int) -> Draw:
    return lambda pick: symbolic_bytes([pick.integer(1, 0xFF) for _ in pick.repeat(0, size - 1)])


class AnyText(BySteps):
    """The plan of `chars` with no range."""

    def __init__(self, type: chars, field: str) -> None:
        super().__init__(type, None)
        self._over_old_text = Value(type, _any_text(type.size), field)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        if not maker.is_blank(self.type, place):  # A struct is generated twice, and the first string may show.
            self._over_old_text.fill(maker, place, name)
            return
        script = maker.script
        room = self.type.size - 1
        if isinstance(script, SteeredScript) and room and name in script.earlier.spans:
            old = bytes(script.earlier.taken_by(name)[1:]).ljust(room, b"\0")
            text = bytes(script.model.get(f"{name}[{n}]", old[n]) & 0xFF for n in range(room)).partition(b"\0")[0]
            script.plan(name, [len(text), *text])
        script.take(name, partial(self._run_steps, maker, place))
        maker.layer_over(place.block).cover(Text(maker.variables, name, maker.spot(place), place.data(room)), room)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, f"any string of up to {self.type.size - 1} bytes"


class SomeFlags(Plan):
    """The plan of `set_bits`."""

    def __init__(self, type: flags, probabilities: Mapping[int, float], field: str) -> None:
        super().__init__(type)
        self._probabilities = probabilities
        self._field = field

    def _add_to_old_flags(self, maker: Maker, place: Place, pick: SymbolicPick) -> None:
        block, offset = maker.over(place)
        for number, probability in self._probabilities.items():
            start = offset + number // 8
            block.store(
                start, 1, "little", block.load(start, 1, "little") | pick.reaches(1 - probability) << number % 8
            )

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        if not maker.is_blank(self.type, place):  # A struct is generated twice, and keeps the flags that it had.
            code = maker.with_pick(name, partial(self._add_to_old_flags, maker, place))
            maker.guard(maker.run(f"the range of {self._field}", name, code), place, self.type.size)
            return
        script = maker.script
        for number, probability in self._probabilities.items():
            own_name = f"{name}[{number}]"
            byte = place.further(number // 8)
            if script.take(own_name, partial(script.reaches, 1 - probability), as_it_is):
                byte.block.data[byte.offset] |= 1 << number % 8
            if 0 < probability < 1:
                domain = _FLAG_DOMAINS[number % 8]
                maker.cover(domain.type, byte, Cell(maker.variables, own_name, domain, maker.spot(byte), byte.data(1)))

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        free = [number for number, probability in self._probabilities.items() if 0 < probability < 1]
        always = [number for number, probability in self._probabilities.items() if probability >= 1]
        parts = []
        if free:
            parts.append(f"any of the flags {', '.join(map(str, sorted(free)))}")
        if always:
            parts.append(f"all of the flags {', '.join(map(str, sorted(always)))}")
        yield path, ", and ".join(parts) or "no flags"


class AnyBytes(BySteps):
    """The plan of `NOISE`, for a type without pointers."""

    def __init__(self, type: Type[Any]) -> None:
        super().__init__(type, NOISE)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        script = maker.script
        if isinstance(script, SteeredScript) and name in script.changed_cells:
            script.plan(name, self._patched(script.earlier.taken_by(name), script.changed_cells[name]))
        script.take(name, partial(self._run_steps, maker, place))
        cells = Cells(maker.variables, name, self.type, maker.spot(place), place.data(self.type.size))
        maker.cover(self.type, place, cells)

    def _patched(self, earlier: list[int], changes: list[tuple[Cell, int]]) -> list[int]:
        """Return the choices of some earlier noise, with the patches that give some of its numbers other keys."""
        size = self.type.size
        seed, patches = earlier[0], []
        if seed == EXACT:
            _, seed, _, *patches = earlier
        positions = set(patches[::2])
        noise = bytearray(Tape(0, earlier).noise(size))
        for cell, key in changes:
            assert cell.owner
            start = cell.spot.offset - cell.owner.spot.offset
            stretch = slice(start, start + cell.domain.type.size)
            positions.update(range(size)[stretch])
            noise[stretch] = self._as_noise(cell.domain.type, key, noise[stretch])
        unpatched = Tape(0, [seed]).noise(size)
        different = [n for n in sorted(positions) if n < size and noise[n] != unpatched[n]]
        if not different:
            return [seed]
        return [EXACT, seed, len(different), *[choice for n in different for choice in (n, noise[n])]]

    def _as_noise(self, type: NumberType, key: int, old: bytearray) -> bytes:
        """Return the noise that gives a number a key. Noise is read as a plain little-endian machine would read it."""
        if isinstance(type, bits):
            mask = ((1 << type.count) - 1) << type.first
            return (int.from_bytes(old, "little") & ~mask | key << type.first & mask).to_bytes(type.size, "little")
        if isinstance(type, Float) and self.type.takes_noise_as_it_is:
            return type.bytes_of(key)
        return (key & type.mask).to_bytes(type.size, "little")

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, "any bytes"
