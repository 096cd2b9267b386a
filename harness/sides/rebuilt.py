"""The side that runs another build of the original. It runs at its own addresses, and reports in the original's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..declare.case import Case
from ..declare.game import Program
from ..hooks import Hook
from ..image.disc import Folder
from ..image.elf import load_elf
from ..image.ps2 import Disc
from ..support import files
from ..support.errors import InputError
from ..world.image import WorldImage
from ..world.named_values import Names
from ..world.types import Plain
from ..world.world import BoundWorld
from .observation import Frame
from .original import OriginalSide
from .pairing import Pairing
from .run import Run

_SLOWER = 8
"""How many times the original's budget a rebuilt routine may spend: an unoptimised build needs several."""


class Rebuilt(Program):
    """Takes the names and addresses that a case knows from the original, and gives its own."""

    def __init__(self, path: Path, original: Program) -> None:
        game, self.path, self._original = original.game, path, original
        overlays = game.release.overlays if isinstance(game.release, Disc) else ()
        image = load_elf(files.read(path), path, game.machine, [overlay.name for overlay in overlays])
        if not len(image.symbols):
            raise InputError(f"{path} has no symbols to pair with the original's: do not strip it")
        apart = {symbol.overlay for symbol in image.symbols}
        image.segments += [overlay.load(Folder(path.parent), path) for overlay in overlays if overlay.name in apart]
        self.pairing = Pairing(original.image, game.addresses, image)
        pairs = self.pairing.original.pairs
        moved = {
            name: replace(at, address=pairs[at.address], size=0)
            for name, at in game.addresses.items()
            if at.address in pairs
        }
        super().__init__(replace(game, symbols=moved), image)

    def find(self, where: str | int) -> int | None:
        if isinstance(where, str) and where not in self._original.game.addresses:
            return super().address(where) if self.image.symbols.named(where) or where in self.image.imports else None
        return self.pairing.to_rebuilt(self._original.address(where))

    def address(self, name: str | int) -> int:
        address = self.find(name)
        if address is None:
            raise InputError(
                f"{self.path} has no symbol {self._original.where(name) if isinstance(name, int) else name}"
            )
        return address

    def entry(self, name: str | int) -> int:
        address = self.address(name)
        symbol = next((each for each in self.pairing.rebuilt.symbols if each.address | 1 == address | 1), None)
        if symbol is None or self.image.read(address & ~1, 2) is None:
            raise InputError(f"{self.path} has no code for {f'{name:#010x}' if isinstance(name, int) else name}")
        return self.image.entry(symbol)

    def bound_world(self, original: BoundWorld[Any]) -> BoundWorld[Any]:
        bound_world, fields = copy(original), original.cls._fields
        bound_world.addresses = {
            name: self.address(field.where) if field.where else 0 for name, field in fields.items()
        }
        spans = sorted((at, at + fields[name].type.size, name) for name, at in bound_world.addresses.items() if at)
        for (_, end, first), (start, _, second) in pairwise(spans):
            if start < end:
                raise InputError(f"in {self.path}, the world's {first} and {second} overlap at {start:#010x}")
        bound_world.outline = bound_world.outline_at(bound_world.addresses)
        return bound_world


class _PairedNames(Names):
    def __init__(self, names: Names, side: RebuiltSide) -> None:
        vars(self).update(vars(names))
        self._side = side
        roots = zip(names.blocks, side.original_addresses, strict=False)
        self.blocks = [block._replace(address=at) for block, at in roots] + names.blocks[len(side.original_addresses) :]

    def pointer(self, address: int) -> Plain:
        there = self._side.to_original(address)
        return f"&{self._side.unpaired(address)}" if there is None else super().pointer(there)


class RebuiltRun(Run):
    def __init__(self, side: RebuiltSide, world: WorldImage) -> None:
        super().__init__(side, world)
        self._side = side
        self.raw = None  # its pointers are not the original's, so equal bytes prove nothing

    @cached_property
    def names(self) -> Names:
        return _PairedNames(super().names, self._side)

    def known_as(self, address: int) -> int:
        return self._side.to_original(super().known_as(address)) or 0

    def _note_strays(self, frame: Frame, strays: Iterator[tuple[str, int, int]]) -> None:
        def paired(name: str, address: int, value: int) -> tuple[str, int, int]:
            if not name.startswith("0x"):
                return name, address, value
            there = self._side.to_original(address)
            if there is None:
                return self._side.unpaired(address & ~3), address, value
            return f"{there & ~3:#010x}", there, value

        super()._note_strays(frame, (paired(*stray) for stray in strays))


class RebuiltSide(OriginalSide):
    program: Rebuilt

    def __init__(self, case: Case, program: Rebuilt, bound_world: BoundWorld[Any], traceable: bool = False) -> None:
        if case.state:
            raise InputError(f"the case {case.name} lies on a save state, whose addresses fit no other build")
        self._arguments = case, program, bound_world
        own = program.bound_world(bound_world)
        self.original_addresses = list(bound_world.addresses.values())
        self._globals = [
            (at, own.addresses[name], bound_world.fields[name].type.size)
            for name, at in bound_world.addresses.items()
            if at
        ]
        try:
            super().__init__(replace(case, budget=min(_SLOWER * case.budget, (1 << 31) - 1)), program, own, traceable)
        except InputError as error:
            named = str(program.path) in str(error)
            raise InputError(str(error) if named else f"with {program.path}: {error}") from None

    @cached_property
    def traceable(self) -> RebuiltSide:
        return RebuiltSide(*self._arguments, traceable=True)

    def hook(self, hook: Hook, handler: Callable[[], bool]) -> None:
        """A build may lack a callee. If the original calls it, that is a mismatch."""
        if self.program.find(hook.routine) is not None:
            super().hook(hook, handler)

    def to_original(self, address: int) -> int | None:
        if not address or address in self.bound_world.arena:
            return address
        pairing = self.program.pairing
        past_the_end = not pairing.rebuilt.claims(address)
        for slack in (0, past_the_end):
            for theirs, ours, size in self._globals:
                if 0 <= address - ours < size + slack:
                    return theirs + address - ours
        there = pairing.to_original(address)
        # A global of the world is not also at the address that it has in the original.
        return None if there and any(0 <= there - theirs < size for theirs, _, size in self._globals) else there

    def _to_rebuilt(self, address: int) -> int:
        if not address or address in self.bound_world.arena:
            return address
        inside = (ours + address - theirs for theirs, ours, size in self._globals if 0 <= address - theirs < size)
        return next(inside, None) or self.program.pairing.to_rebuilt(address) or address

    def unpaired(self, address: int) -> str:
        return f"{self.program.where(address)} of {self.program.path.name}"

    def _begin(self, world: WorldImage) -> Run:
        image = bytearray(world.image)
        for placed in world.objects:
            for _, offset, pointer in placed.type.pointers:
                if address := pointer.word.unpack_from(image, placed.offset + offset)[0]:
                    pointer.word.pack_into(image, placed.offset + offset, self._to_rebuilt(address))
        return RebuiltRun(self, world.with_image(image, world.junk, self.bound_world.outline))
