"""The side that runs a shared library in this very process, so that a call of a hook is only a call."""

from __future__ import annotations

import ctypes
import mmap
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from ...declare.case import Case
from ...hooks import Free
from ...numbers import softfloat
from ...platforms.convention import round_up
from ...world.world import BoundWorld
from ..port_side import MOST_EVENTS
from ..watchdog import NeverEnded
from .library import Library
from .library_side import LibrarySide, is_plain_number
from .shared_memory import Region

_FENCE = 512 << 20
"""How many bytes on each side of the world cannot be touched."""


def can_be_loaded(case: Case) -> bool:
    """Say whether a LoadedSide checks all that a NativeSide does. Only a child process guards freed blocks."""
    return not any(isinstance(hook, Free) for hook in case.hooks)


def _end_process(cause: str) -> NoReturn:
    os._exit(1)  # Nothing can unwind the port's stack.


def _fenced_memory(size: int) -> memoryview:
    """Return memory around which a wild access crashes. It would otherwise land unnoticed in an emulated machine."""
    size = round_up(size, mmap.PAGESIZE)
    whole = mmap.mmap(-1, size + 2 * _FENCE, access=mmap.ACCESS_COPY)
    start = ctypes.addressof(ctypes.c_char.from_buffer(whole))
    for fence in (start, start + _FENCE + size):
        if ctypes.CDLL(None).mprotect(ctypes.c_void_p(fence), ctypes.c_size_t(_FENCE), 0):
            raise OSError("the world's memory cannot be fenced")
    return memoryview(whole)[_FENCE : _FENCE + size]


class LoadedSide(LibrarySide):
    """Is only for a process that can be lost: a port that goes wrong may end it, damage it or never return.

    It keeps no sites and has no patience of its own, so it can tell that a world is equal but not why one is not.
    """

    def __init__(self, case: Case, bound_world: BoundWorld[Any], library: Path) -> None:
        super().__init__(case, bound_world, library)
        self.patience = None
        self.name_site = str
        self._fixed_regions: list[Region] = []
        self._loaded.lend([self._hook(number) for number in range(len(self.interface.hooks))], softfloat)

    def _open(self, setup: dict[str, Any], size: int) -> memoryview:
        memory = _fenced_memory(size)
        self._loaded = Library(setup, memory, _end_process)
        return memory

    def _find_site(self) -> str:
        if len(self.run.events) > MOST_EVENTS:
            raise NeverEnded
        return ""

    def _call_entry(self, number: int, unset_struct: bytes | None) -> Any:
        if self.world_memory.fixed_regions != self._fixed_regions:
            self._fixed_regions = self.world_memory.fixed_regions
            self._loaded.place_fixed_objects(self._fixed_regions)
        return self._loaded.call(number, unset_struct)

    def _hook(self, number: int) -> Callable[..., Any]:
        """Return what the library calls for a hook. One that takes and gives plain numbers needs no converting."""
        function = self.interface.hooks[number]
        assert function.hook
        values = [*function.parameters, *filter(None, [function.result])]
        if not all(map(is_plain_number, values)):
            return self._loaded.hook(number, lambda _, site, words: self._answer(function, words))
        call = getattr(self.calls, function.hook.name)
        return lambda file, length, line, *numbers: call(*numbers)
