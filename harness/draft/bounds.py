"""Widens the ranges that exploring has narrowed, as far as trials show that to be safe."""

from __future__ import annotations

from dataclasses import replace

from .explore import MOST_EFFORT, Explorer
from .model import SMALL, Route, Variable
from .trials import TrialInputs

_LARGE_VALUES = (0x7F, -1, 0x4321_4321)
_FRESH_INPUTS = 6
_MOST_INPUTS_FOR_TABLES = 12
_LONGEST_TABLE = 256


def _is_tired(explorer: Explorer) -> bool:
    return explorer.runner.effort > 2 * MOST_EFFORT


def free_the_innocent(explorer: Explorer) -> None:
    """Keep a range narrow only if a large value goes astray while every other bounded value is small."""
    runner, finder = explorer.runner, explorer.finder
    suspects = {each for each in explorer.healer.blamed if each.least == 0 and each.most == SMALL}
    tried: set[Variable] = set()
    guilty: set[Variable] = set()
    for inputs in [*map(TrialInputs, range(_FRESH_INPUTS)), *explorer.corpus]:
        harmless = {route: value for route, value in inputs.overrides.items() if not route[-1].bounded}
        trial = runner.run(replace(inputs, overrides=harmless))
        if _is_tired(explorer):
            return
        if finder.goes_astray(trial):
            continue
        for route in finder.inputs_used(trial):
            variable = route[-1]
            if variable in suspects and variable not in guilty:
                tried.add(variable)
                if any(finder.goes_astray(runner.run(trial.inputs.with_value(route, each))) for each in _LARGE_VALUES):
                    guilty.add(variable)
    for variable in tried - guilty:
        variable.bounded = False


def fit_indexes_to_tables(explorer: Explorer) -> None:
    """Let each index into one of the file's constant tables run to the end of that table, and no further."""
    fitted: set[Variable] = set()
    for inputs in explorer.corpus[:_MOST_INPUTS_FOR_TABLES]:
        for route in explorer.finder.inputs_used(explorer.runner.run(inputs)):
            variable = route[-1]
            is_index = variable.bounded and variable.is_number
            if is_index and variable not in fitted and not _is_tired(explorer) and _fit(explorer, inputs, route):
                fitted.add(variable)


def _constants_read(explorer: Explorer, inputs: TrialInputs) -> dict[int, int] | None:
    """Return the address of the constant that each instruction reads, or None if the trial leaves the model."""
    finder = explorer.finder
    trial = explorer.runner.run(inputs)
    if finder.faults(trial) or not all(touch.variable or touch.shape.is_text for touch in finder.touches(trial)):
        return None
    return {access.site: access.address for access in trial.accesses if finder.reads_constant(access)}


def _fit(explorer: Explorer, inputs: TrialInputs, route: Route) -> bool:
    """Set the end of an index's range, and return whether it indexes tables whose sizes are known."""
    index = route[-1]
    symbol_at = explorer.runner.program.routine
    first = _constants_read(explorer, inputs.with_value(route, index.least)) or {}
    second = _constants_read(explorer, inputs.with_value(route, index.least + 1)) or {}
    tables = {site: symbol_at(address) for site, address in first.items() if second.get(site, address) != address}
    if not tables or not all(table and table.size for table in tables.values()):
        return False
    for value in range(index.least + 2, _LONGEST_TABLE):
        read = _constants_read(explorer, inputs.with_value(route, value))
        if read is None or any(symbol_at(read[site]) != table for site, table in tables.items() if site in read):
            break
        index.most = value
    return True
