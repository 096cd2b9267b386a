"""Learning a model by trial runs.

Numbers start small, so a pointer that is not yet known faults at once; each suspect is then tried as a
pointer. Large values are tried one by one, and those that lead the routine astray are kept small.
"""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..machine.base import OUT_OF_BUDGET
from .model import SMALL, TEXT_SIZE, Shape, Slot
from .trials import Access, Bench, Inputs, Route, Trial

_ROUNDS = 500
_MOST_EFFORT = 6_000_000
_MOST_SLOTS = 4096
_MOST_SUSPECTS = 12


class Touch(NamedTuple):
    access: Access
    shape: Shape
    route: Route
    offset: int

    @property
    def slot(self) -> Slot | None:
        return self.shape.slots.get((self.offset, self.access.size))


class Explorer:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.model = bench, bench.model
        self.corpus: list[Inputs] = []
        """Inputs that reached something new."""
        self.halts: dict[tuple[str, int | None], Inputs] = {}
        """The stops that nothing was found to prevent."""
        self.constants: set[int] = set()
        """Addresses in the image that are read and left as they are."""
        self.reads_behind = False
        self._pick = random.Random(0)
        self._edges = 0
        self._blamed: list[Slot] = []
        self._sites: set[tuple[int, int, int]] = set()
        self._fixed: set[tuple[int, int]] = set()

    def explore(self, rounds: int = _ROUNDS) -> None:
        for n in range(rounds):
            if self.bench.effort > _MOST_EFFORT:
                return
            self._try(Inputs(n % 3 if n < 9 or n % 40 < 3 else n) if n < 20 or n % 40 < 10 else self._mutant(n))

    def _mutant(self, seed: int) -> Inputs:
        pick = self._pick
        inputs = pick.choice(self.corpus)
        trial = self.bench.run(inputs)
        routes = [route for route in self._read(trial) if route[-1].read]
        if not routes or pick.random() < 0.15:
            return replace(inputs, seed=seed)
        for route in pick.sample(routes, min(len(routes), pick.choice((1, 1, 2, 4)))):
            slot = route[-1]
            if slot.hints and pick.random() < 0.6:
                value = pick.choice(slot.hints) + pick.choice((0, 0, 1, -1))
            else:
                value = pick.choice((-1, pick.getrandbits(64), pick.getrandbits(64), pick.getrandbits(8)))
            if not slot.bounded:
                inputs = inputs.with_value(route, value)
        return inputs

    # What a trial touched.

    def _is_constant(self, access: Access) -> bool:
        """The image's data stays as it is, but for small named variables and those that start as zeros."""
        bench, address = self.bench, access.address
        if access.store or not bench.machine.memory.in_image(address):
            return False
        if any((address & -size, size) in self.model.globals.slots for size in (1, 2, 4, 8)):
            return False
        symbol, region = bench.program.routine(address), bench.platform.region(address)
        if not (region and region.direct == "rw"):
            return True
        extent = (symbol.address, min(symbol.size, 0x1000)) if symbol and symbol.size else (address & -32, 32)
        if not any(bench.program.image.read(*extent) or b"?"):
            return False
        if not (symbol and 0 < symbol.size <= 8 and symbol.name.isidentifier()):
            return True
        return symbol == bench.program.routine(access.site) or bench.platform.region(access.value) is not None

    def touches(self, trial: Trial) -> Iterator[Touch]:
        for access in trial.accesses:
            owner = self.bench.object_at(trial, access.address)
            if owner and (access.site, access.address) not in self._fixed:
                if access.address >= owner.address:
                    yield Touch(access, owner.shape, owner.route, access.address - owner.address)
            elif self.bench.platform.region(access.address, access.size) and not self._is_constant(access):
                yield Touch(access, self.model.globals, (), access.address)

    def _read(self, trial: Trial) -> list[Route]:
        """The inputs that a trial may have used: what it loaded, and then the arguments."""
        loaded = [(*t.route, slot) for t in self.touches(trial) if not t.access.store and (slot := t.slot)]
        routes = dict.fromkeys([*loaded, *((slot,) for slot in self.model.arguments)])
        return [route for route in routes if route in trial.values]

    def _faults(self, trial: Trial) -> bool:
        """The GBA lets a store through a null pointer pass."""
        region = self.bench.platform.region
        return trial.halt is not None or any(region(access.address) is None for access in trial.accesses)

    def _strays(self, trial: Trial) -> bool:
        """Whether a known instruction went to a new place, as with an index that is out of range.

        A loop that goes on for a few more elements has not."""
        for access, shape, _, offset in self.touches(trial):
            if access.origin in self._sites and not shape.text and (offset, access.size) not in shape.slots:
                known = shape.by_site.get(access.origin, ())
                if not any(0 < offset - other <= TEXT_SIZE for other in known):
                    return True
        return False

    # Learning.

    def _try(self, inputs: Inputs) -> None:
        for _ in range(24):
            trial = self.bench.run(inputs)
            faults, novel = self._faults(trial), bool(trial.edges & ~self._edges) or not self.corpus
            strays = bool(inputs.wild) and self._strays(trial)
            if self._learn(trial, everything=not (faults or strays)) or (faults and self._find_register(trial)):
                continue
            if faults and (pointer := self._find_pointer(trial)):
                inputs = inputs.with_value(pointer, None)
            elif faults and self._find_most(trial):
                continue
            elif inputs.wild and (faults or strays):
                if novel and not faults and len(trial.accesses) < 200 and self._learn(trial, everything=True):
                    continue
                if (tamed := self._blame(trial)) is None:
                    return
                inputs = tamed
            elif not (faults and self._find_least(trial)):
                break
        if trial.halt:
            self.halts.setdefault((re.sub(r"0x\w+", "", trial.halt.cause), trial.halt.address), inputs)
        self._edges |= trial.edges
        if novel or self._pick.random() < 0.1:
            self._find_arguments(trial)
        if novel:
            self.corpus.append(inputs)
            for alphabet in (b"A", b"1", b"ABCD"):
                self._find_text(replace(inputs, alphabet=alphabet))
        self._note_compares(trial)

    def _learn(self, trial: Trial, everything: bool) -> bool:
        """Of a doubtful trial, only each instruction's first access counts. True if there is a new input."""
        if any(not t.slot and t.route for t in self.touches(trial)):
            moved = self.bench.run(replace(trial.inputs, shift=0x40))
            for one, other in zip(trial.accesses, moved.accesses, strict=False):
                if one[:2] == other[:2] and one.address in self.bench.arena:
                    self._fixed.add(one[:2])
        for access in trial.accesses if everything else ():
            if owner := self.bench.object_at(trial, access.address):
                self.reads_behind |= access.address < owner.address and access[:2] not in self._fixed
            elif self._is_constant(access) and not self.bench.program.is_literal(access.address, access.site):
                self.constants.add(access.address)
        learnt, objects = False, {each.address: each.shape for each in trial.objects}
        touches = list(self.touches(trial))
        fresh = Counter(touch.access.origin for touch in touches if not touch.slot)
        for access, shape, _, offset in touches:
            if fresh[access.origin] == 1 and not access.store and len(shape.by_site.get(access.origin, ())) > 2 * SMALL:
                continue  # a search for a zero, which would go one further every time
            if shape.text or len(shape.slots) >= _MOST_SLOTS or (access.origin in self._sites and not everything):
                continue
            self._sites.add(access.origin)
            slot = shape.slots.setdefault((offset, access.size), Slot(offset, access.size))
            learnt |= not (access.store or slot.read)
            slot.read, slot.written = slot.read or not access.store, slot.written or access.store
            slot.sites.add(access.site)
            shape.by_site[access.origin].add(offset)
            if access.store and access.size == self.bench.word and access.value in objects and not slot.target:
                slot.target = objects[access.value]
        return learnt

    def _find_pointer(self, trial: Trial) -> Route | None:
        """The suspect that, given something to point at, has it accessed where the trial faulted."""
        region = self.bench.platform.region
        fault = next((n for n, a in enumerate(trial.accesses) if not region(a.address)), len(trial.accesses))
        if fault > _MOST_SLOTS or (trial.halt and trial.halt.cause == OUT_OF_BUDGET and fault == len(trial.accesses)):
            return None
        routes = [route for route in self._read(trial) if not (route[-1].target or route[-1].floating)]
        routes = [route for route in routes if route[-1].size == self.bench.word and trial.values[route] != 0]
        arguments = [route for route in routes if route[-1] in self.model.integers]
        for route in [route for route in routes if route not in arguments][-_MOST_SUSPECTS:] + arguments:
            slot = route[-1]
            slot.target = probe = Shape(route[-2].target if len(route) > 1 else None)
            probed = self.bench.run(trial.inputs.with_value(route, None))
            hit = self._first_into(probed, probe, fault)
            if hit and hit == self._first_into(self.bench.run(replace(probed.inputs, shift=0x40)), probe, fault):
                site, size, offset = hit
                elder = probe.parent
                while elder and site not in elder.slots.get((offset, size), Slot(offset, size)).sites:
                    elder = elder.parent
                slot.target, slot.read, slot.bounded, slot.least = elder or probe, True, False, 0
                slot.tested_for_null = elder is not None
                self._reconsider()
                return route
            slot.target = None
        return None

    def _first_into(self, trial: Trial, shape: Shape, fault: int) -> tuple[int, int, int] | None:
        """The instruction, width and offset. A loop that overruns into the object comes in far below it."""
        for access in trial.accesses[: fault + 16]:
            owner = self.bench.object_at(trial, access.address)
            if owner and owner.shape is shape:
                offset = access.address - owner.address
                return (access.site, access.size, offset) if offset > -0x40 else None
        return None

    def _find_register(self, trial: Trial) -> bool:
        """A hardware register cannot be read until a world declares it."""
        match = trial.halt and re.match(r"reads .*?(0x[0-9a-f]{8})", trial.halt.cause)
        address = int(match[1], 16) & ~1 if match else 0
        region, slots = self.bench.platform.region(address), self.model.globals.slots
        if trial.inputs.wild or not region or region.direct or ((address, 2) in slots and slots[address, 2].read):
            return False
        slots.setdefault((address, 2), Slot(address, 2)).read = True
        return True

    def _blame(self, trial: Trial) -> Inputs | None:
        """Bound the one value that led a trial astray, and return the inputs without it."""
        tamed = {route: self.bench.run(trial.inputs.with_value(route, None)) for route in trial.inputs.wild}
        cures = [route for route, other in tamed.items() if not self._faults(other) and not self._strays(other)]
        if not cures:
            return None
        route = max(cures, key=lambda route: (tamed[route].edges & trial.edges).bit_count())  # not what only led there
        route[-1].bounded = route[-1].read = True
        self._blamed.append(route[-1])
        return tamed[route].inputs

    def _find_least(self, trial: Trial) -> bool:
        """A count of 0 may mean 2**32, and a divisor cannot be 0."""
        if not (trial.halt and (trial.halt.cause == OUT_OF_BUDGET or len(trial.accesses) > 1000)):
            return False
        for route in [route for route in self._read(trial) if not trial.values[route]][-2 * _MOST_SUSPECTS :]:
            if not route[-1].target and not self._faults(self.bench.run(trial.inputs.with_value(route, 1))):
                route[-1].least, route[-1].bounded, route[-1].read = 1, True, True
                return True
        return False

    def _find_most(self, trial: Trial) -> bool:
        """Even a small index may be too large."""

        def gets_further(route: Route, value: int) -> bool:
            other = self.bench.run(trial.inputs.with_value(route, value))
            stops_alike = other.halt and trial.halt and other.halt.address == trial.halt.address
            return not self._faults(other) or bool(stops_alike and len(other.accesses) > len(trial.accesses))

        if trial.halt is None or trial.halt.cause == OUT_OF_BUDGET or len(trial.accesses) > _MOST_SLOTS:
            return False
        routes = [
            route for route in self._read(trial) if route[-1].read and not (route[-1].target or route[-1].floating)
        ]
        loaded = [route for route in routes if route[-1] not in self.model.integers][::-1][:_MOST_SUSPECTS]
        for route in loaded + [route for route in routes if route[-1] in self.model.integers]:
            slot, value = route[-1], trial.values[route]
            if 3 < value <= SMALL and route not in trial.inputs.wild:
                failing = next((n for n in range(slot.least, value) if not gets_further(route, n)), value)
                if failing > 3:
                    slot.most = failing - 1
                    self._reconsider()
                    slot.bounded = True
                    return True
        return False

    def _reconsider(self) -> None:
        """What was blamed for a fault may only have led to the cause that is now mended."""
        self.halts.clear()
        for slot in self._blamed:
            slot.bounded = slot.least > 0 or slot.most < SMALL
        self._blamed.clear()

    def effects(self, trial: Trial, argument: Slot) -> object:
        """An argument that is merely still in its register at the end has had no effect."""
        given, first = trial.values[argument,], argument.offset == 0 and self.bench.shares_register
        results = [None if first and value == given else value for value in (trial.result, trial.float_result)]
        return trial.edges, trial.accesses, trial.compares, trial.halt is None, results

    def _find_arguments(self, trial: Trial) -> None:
        for slot in (slot for slot in self.model.arguments if not slot.read):
            one, other = (
                self.bench.run(trial.inputs.with_value((slot,), value))
                for value in (0x4047_0000_4123_4567, self._pick.choice((0x100, 0x3F80_0002, -0x3FB9_0000_3D00_0003)))
            )
            slot.read = self.effects(one, slot) != self.effects(other, slot)

    def _find_text(self, inputs: Inputs) -> None:
        """A string is read up to its end, however far that is."""
        found: set[Shape] | None = None
        for letters in (100, 200):
            ends: dict[Shape, int] = {}
            for touch in self.touches(self.bench.run(replace(inputs, letters=letters))):
                if touch.route and not touch.access.store:
                    ends[touch.shape] = max(ends.get(touch.shape, 0), touch.offset + touch.access.size)
            fitting = {shape for shape, end in ends.items() if letters < end <= letters + 2 * TEXT_SIZE}
            found = fitting if found is None else found & fitting
            if not found:
                return
        for shape in found or ():
            shape.text = True

    def acquit(self) -> None:
        """A range is narrowed only if a large value goes astray while every other bounded value is small."""
        suspects = {slot for slot in self._blamed if not slot.least and slot.most == SMALL}
        tried, guilty = set[Slot](), set[Slot]()
        for inputs in [*map(Inputs, range(6)), *self.corpus]:
            inputs = replace(inputs, wild={r: value for r, value in inputs.wild.items() if not r[-1].bounded})
            trial = self.bench.run(inputs)
            if self.bench.effort > 2 * _MOST_EFFORT:
                return
            for route in [] if self._faults(trial) or self._strays(trial) else self._read(trial):
                if route[-1] in suspects - guilty:
                    tried.add(route[-1])
                    others = (self.bench.run(inputs.with_value(route, value)) for value in (0x7F, -1, 0x4321_4321))
                    guilty.update([route[-1]] * any(self._faults(other) or self._strays(other) for other in others))
        for slot in tried - guilty:
            slot.bounded = False

    def at_large(self, inputs: Inputs) -> Trial:
        """A trial in which every number that can be large is."""
        routes = [route for route in self._read(self.bench.run(inputs)) if not (route[-1].target or route[-1].bounded)]
        large = {route: 0x4040 << 48 | self._pick.getrandbits(48) for route in routes}
        return self.bench.run(replace(inputs, wild=large | dict(inputs.wild)))

    def fit_table_indexes(self) -> None:
        """An index into the image's own data may run to the end of its table."""
        fitted = set[Slot]()
        for inputs in self.corpus[:_MOST_SUSPECTS]:
            for route in self._read(self.bench.run(inputs)):
                slot = route[-1]
                if slot.bounded and not slot.target and slot not in fitted and self.bench.effort < 2 * _MOST_EFFORT:
                    fitted.update([slot] * self._fit_index(inputs, route))

    def _fit_index(self, inputs: Inputs, route: Route) -> bool:
        def tables(value: int) -> dict[int, int] | None:
            trial = self.bench.run(inputs.with_value(route, value))
            if self._faults(trial) or not all(touch.slot or touch.shape.text for touch in self.touches(trial)):
                return None
            return {access.site: access.address for access in trial.accesses if self._is_constant(access)}

        slot, routine = route[-1], self.bench.program.routine
        first, second = tables(slot.least) or {}, tables(slot.least + 1) or {}
        moving = {site: routine(at) for site, at in first.items() if second.get(site, at) != at}
        if not moving or not all(table and table.size for table in moving.values()):
            return False
        for value in range(slot.least + 2, 256):
            read = tables(value)
            if read is None or any(routine(read[site]) != table for site, table in moving.items() if site in read):
                break
            slot.most = value
        return True

    def _note_compares(self, trial: Trial) -> None:
        holders: dict[int, list[Slot]] = {}
        routine = self.bench.program.routine
        for route in self._read(trial):
            if route[-1].read:
                holders.setdefault(trial.values[route] & 0xFFFF_FFFF, []).append(route[-1])
        for site, a, b in sorted(trial.compares):
            for own, other in ((a, b), (b, a)):
                for slot in holders.get(own & 0xFFFF_FFFF, ())[:4]:
                    if slot.target:
                        slot.tested_for_null |= bool(own) and not other
                    elif other not in slot.hints and len(slot.hints) < 64 and other not in self.bench.arena:
                        slot.hints.append(other)
                    if own & 0xFFFF_FFFF > SMALL and routine(site) == routine(self.bench.entry):
                        slot.compared_at.add(site)
