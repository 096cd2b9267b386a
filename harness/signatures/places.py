"""The places in which a calling convention can pass things, for when it is not known what is passed."""

from __future__ import annotations

from ..platforms.convention import Convention, Location


def argument_registers(convention: Convention) -> tuple[str, ...]:
    """Return every register that can hold an argument, or the address for a result."""
    for_result = convention.aggregates.result_pointer
    registers = (*convention.integers, *convention.other_arguments, *convention.floats, for_result)
    registers += (*convention.other_floats, *convention.helper_arguments)
    return tuple(dict.fromkeys(filter(None, registers)))


def name_of(place: Location) -> str:
    """Return the name of a value that is known only by its place, such as `r2` or `stack_4`."""
    return place if isinstance(place, str) else f"stack_{place}"


def integer_results(convention: Convention) -> tuple[str, ...]:
    """Return the integer registers that can hold a part of a result, in order."""
    return tuple(dict.fromkeys((*convention.results, *convention.aggregates.result_registers)))


def float_results(convention: Convention) -> tuple[str, ...]:
    """Return the float registers that can hold a part of a result, in order."""
    first = [convention.float_result] if convention.float_result else []
    return tuple(dict.fromkeys((*first, *convention.aggregates.float_results)))


def result_registers(convention: Convention) -> tuple[str, ...]:
    """Return every register that can hold a part of a result."""
    return integer_results(convention) + float_results(convention)
