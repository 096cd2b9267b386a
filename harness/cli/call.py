"""`twinrun call`, which runs one routine with no case: it reads the arguments, and prints the outcome."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..report.words import tame
from ..run.outcome import INCONCLUSIVE
from ..support.errors import Halt, InputError
from . import options

if TYPE_CHECKING:
    from ..declare.program import Program
    from ..platforms.convention import Kind
    from ..run.single_call import CallOutcome

_LONGEST_DUMP = 1 << 25
_LARGEST_FLOAT = 3.4028235e38
_FLOAT_LITERAL = re.compile(r"[+-]?(\d+\.\d*|\.\d+|\d+(?=[efd]))(e[+-]?\d+)?[fd]?")
_FORMATS = {"int": ">i", "long": ">q", "float": ">f", "double": ">d"}
"""These only convert between numbers and their bits, so the machine's byte order does not come into it."""


@click.command(context_settings={"ignore_unknown_options": True})  # This lets -1 be an argument.
@click.argument("file", type=options.PATH)
@click.argument("target")
@click.argument("arguments", nargs=-1)
@options.together(options.program, options.floats)
@click.option("--overlay", "overlays", multiple=True, metavar="NAME", help="Have this overlay in memory too.")
@click.option(
    "--with", "libraries", multiple=True, type=options.PATH, metavar="FILE", help="Link an object against this too."
)
@click.option("--dump", "dumps", multiple=True, metavar="ADDR:LENGTH", help="Show this memory afterwards.")
@click.option(
    "--budget", type=click.IntRange(1, (1 << 31) - 1), default=20_000_000, help="The most instructions to run."
)
@click.option("--returns", type=click.Choice(list(_FORMATS)), help="Also show the result as this; a long has 64 bits.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def call(
    file: Path, target: str, arguments: tuple[str, ...], dumps: tuple[str, ...], as_json: bool, **given: Any
) -> int:
    """Run one routine, amid zeroed memory. TARGET is a symbol or an address (odd for Thumb).

    An argument is a word (42, -1, 0x2a or a symbol), a long (42L), a float (1.5) or a double (1.5d).
    """
    from ..run.single_call import CallRequest, call_once

    for argument in arguments:
        if argument.startswith("--"):
            raise click.NoSuchOption(argument)
    data = [argument for argument in arguments if not _is_number(argument)]
    program, entry = _open(file, target, [*data, *(_split_dump(text)[0] for text in dumps)], given)
    request = CallRequest(
        entry=entry,
        arguments=[_argument(program, text) for text in arguments],
        dumps=[_dump(program, text) for text in dumps],
        budget=given["budget"],
        floats=given["floats"],
        returns=given["returns"],
    )
    outcome = call_once(program, request)
    if as_json:
        click.echo(json.dumps(_as_json(program, outcome)))
    else:
        click.echo(tame(_as_text(program, outcome, request.returns, dumps)))
    return INCONCLUSIVE if outcome.halt else 0


def _open(file: Path, target: str, data: Sequence[str], given: dict[str, Any]) -> tuple[Program, int]:
    """Return the program, with the routine and the named data in memory, and the code pointer to the routine."""
    from ..declare.program import loose_program
    from ..image.objects.members import holds_objects

    if holds_objects(file):
        from ..declare.builds import Inputs
        from ..declare.object_program import object_program

        inputs = Inputs(file, file, given["machine"], tuple(given["symbols"]), given["libraries"])
        return object_program(inputs, target, data)
    if given["libraries"]:
        raise InputError(f"--with is for objects, and {file} is linked already")
    program = loose_program(file, given["machine"], given["base"], given["symbols"])
    routine = _name_or_address(program, target)
    places = [_name_or_address(program, text) for text in data]
    program = program.needing(code=[routine], data=places, overlays=given["overlays"])
    return program, program.entry(routine)


# Reading the command line.


def _is_number(text: str) -> bool:
    return text.lstrip("+-")[:1].isdigit() or bool(_FLOAT_LITERAL.fullmatch(text))


def _name_or_address(program: Program, text: str) -> str | int:
    if not text[:1].isdigit():
        return text
    address = options.number(text)
    if address >= 1 << 8 * program.platform.pointer_size:
        raise InputError(f"{text} is no address on this machine")
    return address


def _argument(program: Program, text: str) -> tuple[Kind, int]:
    """Return the kind and the bits of an argument."""
    if _FLOAT_LITERAL.fullmatch(text):
        return _float_argument(text)
    kind = program.platform.pointer_kind
    if not _is_number(text):
        return kind, program.address(text)
    if text.endswith("L"):
        kind = "long"
    value = options.number(text.removesuffix("L"))
    if not -(1 << 63) <= value < 1 << 64 and kind == "long":
        raise InputError(f"the argument {text} does not fit 64 bits")
    if not -(1 << 31) <= value < 1 << 32 and kind == "int":
        raise InputError(f"the argument {text} does not fit 32 bits: write it with an L")
    return kind, value


def _float_argument(text: str) -> tuple[Kind, int]:
    kind: Kind = "double" if text.endswith("d") else "float"
    value = float(text.rstrip("fd"))
    if kind == "float" and abs(value) > _LARGEST_FLOAT:
        raise InputError(f"the argument {text} does not fit a float")
    return kind, int.from_bytes(struct.pack(_FORMATS[kind], value))


def _split_dump(text: str) -> tuple[str, int]:
    place, _, length = text.rpartition(":")
    if not place or not 0 < options.number(length) <= _LONGEST_DUMP:
        raise InputError(f"--dump {text} is not ADDR:LENGTH, with a length of up to {_LONGEST_DUMP >> 20} MiB")
    return place, options.number(length)


def _dump(program: Program, text: str) -> tuple[int, int]:
    """Return the address and size that a --dump option names."""
    place, size = _split_dump(text)
    address = program.address(_name_or_address(program, place))
    if program.platform.region(program.platform.fold(address), size) is None:
        raise InputError(f"--dump {text} lies outside the machine's memory")
    return address, size


# Printing.


def _cause(program: Program, halt: Halt) -> str:
    """Say why the routine has stopped, and which overlay to choose if that may be the reason."""
    for address in (halt.target, halt.address):
        if address is not None and (advice := program.advice(address)):
            return f"{halt.cause}. {advice}"
    return halt.cause


def _as_json(program: Program, outcome: CallOutcome) -> dict[str, Any]:
    fields: dict[str, Any] = {"outcome": "returned", "result": outcome.result}
    if outcome.halt:
        site = outcome.halt.address or 0
        fields["outcome"] = _cause(program, outcome.halt)
        fields["address"] = program.platform.code_address(site)
        fields["where"] = program.where(site)
    else:
        fields["clobbered"] = outcome.changed_registers
        fields |= {f"{kind}_result": bits for kind, bits in outcome.readings.items()}
    if outcome.notes:
        fields["notes"] = outcome.notes
    return fields | {"dumps": [data.hex() for data in outcome.dumps], "instructions": outcome.instructions}


def _as_text(program: Program, outcome: CallOutcome, returns: Kind | None, dump_names: Sequence[str]) -> str:
    if outcome.halt:
        lines = [f"stopped at {program.where(outcome.halt.address or 0)}: it {_cause(program, outcome.halt)}"]
    else:
        lines = [f"returned {outcome.result} ({outcome.result:#x}) after {outcome.instructions:,} instructions"]
        if returns:
            lines.append(_reading(returns, outcome.readings[returns]))
        elif outcome.readings.get("float"):  # The float register started as 0, so the routine has set it.
            lines.append(_reading("float", outcome.readings["float"]))
    if outcome.changed_registers:
        lines.append(f"changed against the calling convention: {', '.join(outcome.changed_registers)}")
    lines += outcome.notes
    lines += [f"{name}  {data.hex()}" for name, data in zip(dump_names, outcome.dumps, strict=True)]
    return "\n".join(lines)


def _reading(kind: Kind, bits: int) -> str:
    size = struct.calcsize(_FORMATS[kind])
    (value,) = struct.unpack(_FORMATS[kind], bits.to_bytes(size))
    shown = f"{value:.9g}" if kind == "float" else str(value)
    return f"{kind} result {shown} (0x{bits:0{2 * size}x})"
