"""Finds the data of the original's file that a routine uses and that its world does not declare.

Such data is not junk: it has the file's bytes in every world, so no run amid other junk can show that it matters.
That is right for a constant. But if the game can change it, the port has been checked with only one of its values.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..declare.exemptions import Constant
from ..machine.base import Tracer
from ..world.image import WorldImage
from .live import LiveComparison
from .tracing import traced
from .world_id import WorldId

_LARGEST_GAP = 64
"""Bytes of one symbol that are at most this far apart are reported as one stretch."""
_MOST_CONSTANTS = 100
_MOST_VARIABLES = 8


class _Access(NamedTuple):
    """A load or a store, with the instruction that made it."""

    site: int
    address: int
    size: int
    is_store: bool


@dataclass
class FileData:
    """The undeclared bytes of the file that some worlds used. Each maps to the first instruction that used it."""

    constants: dict[int, int] = field(default_factory=dict)
    """Those that were read and cannot change, and those of a save state. A routine's own literals are left out."""
    variables: dict[int, int] = field(default_factory=dict)
    """Those that were read or written, and that the game can change."""
    exemptions: dict[Constant, None] = field(default_factory=dict)
    """The case's exemptions that have made constants of some of them."""


def file_data_used(
    comparison: LiveComparison, world_ids: Iterable[WorldId], in_library: Callable[[int], object]
) -> FileData:
    """Run these worlds with the original's accesses traced. `in_library` tells the instructions of a `Library`."""
    used = FileData()
    accesses: dict[_Access, None] = {}
    for world_id in world_ids:
        world = comparison.world(world_id)
        if not comparison.excluded_by(world):
            accesses |= dict.fromkeys(_undeclared_accesses(comparison, world))
    for access in accesses:
        _classify(comparison, used, access, in_library(access.site) is not None)
    return used


def _undeclared_accesses(comparison: LiveComparison, world: WorldImage) -> list[_Access]:
    """Return each distinct access to the file's data, cut down to its undeclared bytes."""
    machine = comparison.original.traceable.machine
    accesses: dict[tuple[int, int, int, bool], None] = {}

    def on_access(address: int, size: int, value: int, is_store: bool) -> None:
        accesses[machine.site, address, size, is_store] = None

    traced(comparison.original, world, Tracer(access=on_access, image_only=True))
    found = []
    for site, address, size, is_store in accesses:
        if machine.memory.in_image(address, size) and address not in machine.setup.stack:
            # An access can lie partly in a declared field, as when a word is loaded for the sake of one byte.
            undeclared = [byte for byte in range(address, address + size) if not _is_declared(world, byte)]
            if undeclared:
                found.append(_Access(site, undeclared[0], undeclared[-1] + 1 - undeclared[0], is_store))
    return found


def _is_declared(world: WorldImage, address: int) -> bool:
    placed = world.find(address)
    return placed is not None and address < placed.address + placed.type.size


def _classify(comparison: LiveComparison, used: FileData, access: _Access, by_library: bool) -> None:
    site, address, size, is_store = access
    program = comparison.program
    if program.base and program.base.read(address, 1):
        # A verdict on a save state holds for that state's bytes, and its side stops at each undeclared store.
        kind = used.constants
    elif is_store:
        # Comparing memory shows a store, unless it stores what the file has there already.
        if comparison.comparer.is_ignored(f"{address & ~3:#010x}"):
            return
        kind = used.variables
    elif by_library:
        # The case has said that the port replaces this code, so its own settings and tables are listed, no more.
        kind = used.constants
    elif not program.is_variable(address, size, site):
        kind = used.constants
    elif exemption := _declared_constant(comparison, address):
        used.exemptions[exemption] = None
        kind = used.constants
    else:
        kind = used.variables
    if kind is used.constants and (is_store or program.is_literal(address, site)):
        return
    for byte in range(address, address + size):
        kind.setdefault(byte, site)


def _declared_constant(comparison: LiveComparison, address: int) -> Constant | None:
    symbol = comparison.program.routine(address)
    for exemption in comparison.case.exempt:
        if isinstance(exemption, Constant) and exemption.covers(address, symbol.name if symbol else ""):
            return exemption
    return None


def _stretches(comparison: LiveComparison, addresses: Iterable[int]) -> list[range]:
    symbol_at = comparison.program.routine
    stretches: list[range] = []
    for address in sorted(addresses):
        last = stretches[-1][-1] if stretches else None
        if last is not None and address - last <= _LARGEST_GAP and symbol_at(address) == symbol_at(last):
            stretches[-1] = range(stretches[-1].start, address + 1)
        else:
            stretches.append(range(address, address + 1))
    return stretches


def describe_constants(comparison: LiveComparison, used: FileData) -> list[str]:
    """Name each stretch of constant data that was read, for the report."""
    stretches = _stretches(comparison, used.constants)[:_MOST_CONSTANTS]
    return [f"{comparison.program.where_data(each.start)} ({len(each)} bytes)" for each in stretches]


def doubts_about_variables(comparison: LiveComparison, used: FileData) -> list[str]:
    """Say of each stretch of changeable data that was used what the world needs for it."""
    program = comparison.program
    stretches = _stretches(comparison, used.variables)
    doubts = []
    for stretch in stretches[:_MOST_VARIABLES]:
        symbol = program.routine(stretch.start)
        name = program.name_for(symbol.start) if symbol else None
        if symbol and name and stretch.stop <= symbol.start + symbol.size:
            field_text = f'at("{name}", u8[{symbol.size}], kept())'
            data_text = f'"{symbol.name}"'
        else:
            field_text = f"at({stretch.start:#010x}, u8[{len(stretch)}], kept())"
            data_text = f"range({stretch.start:#010x}, {stretch.stop:#010x})"
        site = program.where(used.variables[stretch.start])
        doubts.append(
            f"the original uses {program.where_data(stretch.start)}, at {site}. "
            "The game can change that data, and the world does not declare it. Give the world a field for it, "
            f"with a range. If the game never changes it, keep the file's bytes with {field_text}, "
            f'or exempt it with Constant({data_text}, why="")'
        )
    if len(stretches) > _MOST_VARIABLES:
        doubts.append(f"the original uses {len(stretches) - _MOST_VARIABLES} more undeclared variables")
    return doubts
