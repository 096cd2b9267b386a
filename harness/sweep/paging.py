"""Puts a world into a machine's memory a page at a time, as the code comes to use each page."""

from __future__ import annotations

from collections.abc import Iterable

from ..machine.base import Machine, bad_jump
from ..machine.memory import PAGE
from .linked import Linked, Version
from .territory import ARENA, STACK, is_hardware
from .world import DemandWorld

_MOST_KEPT_PAGES = 48
"""Each page that is kept costs every later world a little, and each that is forgotten costs a miss of the TLB."""
_COMPARED_CODE = 16
"""Code that a function has copied differs from what was there before in at least one of so many bytes."""


class Variables:
    """Tells which bytes of one side's memory vary from world to world. All do but its code and its constants."""

    def __init__(self, pair: Linked, version: Version) -> None:
        image = version.program.image
        segments = [*image.segments, *image.platform.built_in.segments]
        self._loaded = [range(start, start + len(data)) for start, data in segments]
        self._variable = [each.span for each in image.sections if each.content in ("variable", "blank")]
        self._places = [(each.span, each.kind in ("variable", "undefined")) for each in pair.places]
        self._masks: dict[int, bytes] = {}

    def mask(self, page: int) -> bytes:
        """Return 0xFF for each byte of a page that varies, and 0 for each that does not."""
        if page not in self._masks:
            mask = bytearray(b"\xff" * PAGE)
            if page not in ARENA:
                _mark(mask, page, self._loaded, 0)
                _mark(mask, page, self._variable, 0xFF)
                for span, varies in self._places:
                    _mark(mask, page, [span], 0xFF if varies else 0)
            self._masks[page] = bytes(mask)
        return self._masks[page]

    def holds(self, address: int, size: int = 1) -> bool:
        """Say whether the first and the last of these bytes vary. The stack is no part of a world."""
        if address in ARENA or address in STACK:
            return address in ARENA
        return all(self.mask(each & -PAGE)[each % PAGE] for each in (address, address + size - 1))


def _mark(mask: bytearray, page: int, spans: Iterable[range], byte: int) -> None:
    for span in spans:
        first, end = max(span.start, page), min(span.stop, page + PAGE)
        if first < end:
            mask[first - page : end - page] = bytes([byte]) * (end - first)


class Paging:
    """Keeps the pages that one machine has used filled from the present world."""

    def __init__(self, machine: Machine, variables: Variables) -> None:
        self._machine = machine
        self._memory = machine.memory
        self._variables = variables
        self._world: DemandWorld | None = None
        self._live: dict[int, memoryview] = {}
        self._constants: dict[int, tuple[int, int]] = {}
        """For a page that varies only in part: its other bytes and the mask of those that vary, each as one number."""
        self._hardware: set[int] = set()
        self.first: dict[int, bytes] = {}
        """What each page that is in use held at the start of the present world."""
        self._memory.on_first_use = self._on_first_use
        machine.vet_code = self._refuse_data
        # A machine may have filled some pages as it started.
        machine.forget_pages(region.start for region in machine.platform.regions)

    def begin(self, world: DemandWorld) -> None:
        """Put a world in the pages that are in use. Call it after `Machine.begin`."""
        self._world = world
        if len(self._live) > _MOST_KEPT_PAGES:
            unused = self._live.keys() - self._memory.code_pages
            self._machine.forget_pages(unused)
            self._live = {page: view for page, view in self._live.items() if page not in unused}
        self.first = {}
        for page in self._live:
            self._fill(page)

    def _on_first_use(self, page: int) -> None:
        mask = self._variables.mask(page)
        region = self._machine.platform.region(page)
        if page in STACK or region is None or not any(mask):
            return
        live = self._memory.span(page, min(PAGE, region.start + region.size - page)).live
        self._live[page] = live
        if not all(mask):
            varying = int.from_bytes(mask[: len(live)])
            self._constants[page] = int.from_bytes(live) & ~varying, varying
        if is_hardware(self._machine.platform, page):
            self._hardware.add(page)
        if self._world:
            self._fill(page)

    def _refuse_data(self, address: int, size: int) -> None:
        """Halt at a jump to bytes that the world has made up. A wild pointer to a function may lead to any RAM."""
        if self._memory.in_image(address) or not self._variables.holds(address):
            return
        offset = address % PAGE
        now = self._memory.read(address, min(_COMPARED_CODE, PAGE - offset))
        if self.first.get(address - offset, b"").startswith(now, offset):
            raise bad_jump(f"reached {address:#010x}, where nothing is loaded", address)

    def _fill(self, page: int) -> None:
        assert self._world
        live = self._live[page]
        data = self._world.page(page)[: len(live)]
        if page in self._constants:
            constants, varying = self._constants[page]
            data = (constants | int.from_bytes(data) & varying).to_bytes(len(live))
        live[:] = self.first[page] = data

    def changed(self) -> dict[int, bytes]:
        """Return each page that no longer holds what it did at the start. Hardware registers are left out."""
        first, live = self.first, self._live
        return {
            page: live[page].tobytes()
            for page in self._memory.dirty
            if page in live and not first[page].startswith(live[page]) and page not in self._hardware
        }
