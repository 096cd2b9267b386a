"""Finds the constant tables of the file that a routine reads, so that a case can hand them to its port."""

from __future__ import annotations

from collections import defaultdict

from ..image.symbols import Symbol
from .layout import DraftField
from .model import Variable
from .runs import Touch
from .study import Study

_NEAR = 0x40
"""Constants with no symbol belong to one table if they lie less than this far apart."""


def constant_tables(study: Study) -> list[DraftField]:
    """Return a field for each table or lone constant. Jump tables and the linker's tables of addresses are left out."""
    named: dict[Symbol, list[Touch]] = defaultdict(list)
    unnamed: list[list[Touch]] = []
    for address, access in sorted(_constants_read(study).items()):
        symbol = study.program.routine(address)
        if symbol and symbol.size and symbol != study.program.routine(access.origin.site):
            named[symbol].append(access)
        elif study.code.leads_to_computed_jump(access.origin.site) or _reads_an_address(study, access):
            continue
        elif unnamed and address - unnamed[-1][-1].address < _NEAR:
            unnamed[-1].append(access)
        else:
            unnamed.append([access])
    tables = [_table(symbol.start, symbol.start + symbol.size, reads) for symbol, reads in named.items()]
    tables += [
        _table(reads[0].address, reads[-1].address + max(reads[-1].length, reads[-1].origin.size), reads)
        for reads in unnamed
    ]
    return sorted(tables, key=lambda table: table.offset)


def _constants_read(study: Study) -> dict[int, Touch]:
    """Return a read of each address among the file's constants, but for those within the routine's own code."""
    reads = {each.address: each for run in study.survey.runs for each in run.log.touches if not each.input}
    return {at: each for at, each in reads.items() if not study.program.is_literal(at, each.origin.site)}


def _reads_an_address(study: Study, access: Touch) -> bool:
    platform = study.program.platform
    if access.origin.size != platform.pointer_size or platform.region(access.value) is None:
        return False
    return study.program.routine(access.value) is not None


def _table(start: int, end: int, reads: list[Touch]) -> DraftField:
    size = min(access.origin.size for access in reads)
    element = Variable(
        start, size, read=True, sites={access.origin.site for access in reads if access.origin.size == size}
    )
    length = (end - start) // size
    return DraftField(start, size, [element], length if length > 1 else 0)
