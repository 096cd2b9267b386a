"""Finds the constant tables of the file that a routine reads, so that a case can hand them to its port."""

from __future__ import annotations

from collections import defaultdict

from ..image.symbols import Symbol
from .layout import DraftField
from .model import Variable
from .study import Study
from .trials import TracedAccess

_NEAR = 0x40
"""Constants with no symbol belong to one table if they lie less than this far apart."""


def constant_tables(study: Study) -> list[DraftField]:
    """Return a field for each table or lone constant. Jump tables and the linker's tables of addresses are left out."""
    named: dict[Symbol, list[TracedAccess]] = defaultdict(list)
    unnamed: list[list[TracedAccess]] = []
    for address, access in sorted(study.explorer.constants_read.items()):
        symbol = study.program.routine(address)
        if symbol and symbol.size and symbol != study.program.routine(access.site):
            named[symbol].append(access)
        elif study.code.leads_to_computed_jump(access.site) or _reads_an_address(study, access):
            continue
        elif unnamed and address - unnamed[-1][-1].address < _NEAR:
            unnamed[-1].append(access)
        else:
            unnamed.append([access])
    tables = [_table(symbol.start, symbol.start + symbol.size, reads) for symbol, reads in named.items()]
    tables += [_table(reads[0].address, reads[-1].address + reads[-1].size, reads) for reads in unnamed]
    return sorted(tables, key=lambda table: table.offset)


def _reads_an_address(study: Study, access: TracedAccess) -> bool:
    platform = study.runner.platform
    if access.size != platform.pointer_size or platform.region(access.value) is None:
        return False
    return study.program.routine(access.value) is not None


def _table(start: int, end: int, reads: list[TracedAccess]) -> DraftField:
    size = min(access.size for access in reads)
    element = Variable(start, size, read=True, sites={access.site for access in reads if access.size == size})
    length = (end - start) // size
    return DraftField(start, size, [element], length if length > 1 else 0)
