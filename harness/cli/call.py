"""The command that runs one routine with no case."""

from __future__ import annotations

import json
import re
import struct
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..support.errors import Halt, InputError
from . import options

if TYPE_CHECKING:
    from ..declare.game import Program
    from ..platforms.convention import Kind

_LONGEST_DUMP = 1 << 25
_FORMS = {"int": "<i", "long": "<q", "float": "<f", "double": "<d"}


def _address(program: Program, text: str) -> int:
    address = options.number(text) if text[:1].isdigit() else program.address(text)
    if not 0 <= address < 1 << 8 * program.game.platform.pointer_size:
        raise InputError(f"{text} is no address on this machine")
    return address


def _argument(program: Program, text: str) -> tuple[Kind, int]:
    if re.fullmatch(r"[+-]?(\d+\.\d*|\.\d+|\d+(?=[efd]))(e[+-]?\d+)?[fd]?", text):
        double, value = text.endswith("d"), float(text.rstrip("fd"))
        if not double and abs(value) > 3.4028235e38:
            raise InputError(f"the argument {text} does not fit a float")
        return "double" if double else "float", int.from_bytes(struct.pack("<d" if double else "<f", value), "little")
    literal = text.lstrip("+-")[:1].isdigit()
    bits = 64 if program.game.platform.pointer_size == 8 or (literal and text.endswith("L")) else 32
    word = options.number(text.removesuffix("L")) if literal else program.address(text)
    if not -(1 << bits - 1) <= word < 1 << bits:
        raise InputError(f"the argument {text} does not fit {bits} bits" + ": write it with an L" * (bits == 32))
    return "long" if bits == 64 else "int", word


def _dump(program: Program, text: str) -> tuple[int, int]:
    place, _, length = text.rpartition(":")
    if not place or not 0 < options.number(length) <= _LONGEST_DUMP:
        raise InputError(f"--dump {text} is not ADDR:LENGTH, with a length of up to {_LONGEST_DUMP >> 20} MiB")
    address, size, platform = _address(program, place), options.number(length), program.game.platform
    if platform.region(platform.fold(address), size) is None:
        raise InputError(f"--dump {text} lies outside the machine's memory")
    return address, size


@click.command(context_settings={"ignore_unknown_options": True})  # so that -1 can be an argument
@click.argument("file", type=options.PATH)
@click.argument("target")
@click.argument("arguments", nargs=-1)
@options.together(options.program, options.floats)
@click.option("--dump", "dumps", multiple=True, metavar="ADDR:LENGTH", help="Show this memory afterwards.")
@click.option(
    "--budget", type=click.IntRange(1, (1 << 31) - 1), default=20_000_000, help="The most instructions to run."
)
@click.option("--returns", type=click.Choice(list(_FORMS)), help="Also show the result as this; a long has 64 bits.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def call(
    file: Path, target: str, arguments: tuple[str, ...], dumps: tuple[str, ...], as_json: bool, **given: Any
) -> int:
    """Run one routine, amid zeroed memory. TARGET is a symbol or an address (odd for Thumb).

    An argument is a word (42, -1, 0x2a or a symbol), a long (42L), a float (1.5) or a double (1.5d).
    """
    from ..declare.game import loose_program
    from ..machine.base import Setup
    from ..machine.create import create_machine
    from ..report.words import tame
    from ..support.junk import ZEROS

    for unknown in (argument for argument in arguments if argument.startswith("--")):
        raise click.NoSuchOption(unknown)
    program = loose_program(file, given["machine"], given["base"], given["symbols"])
    image, platform = program.image, program.game.platform
    entry = _address(program, target) if target[:1].isdigit() else program.entry(target)
    values, spans = [_argument(program, text) for text in arguments], [_dump(program, text) for text in dumps]
    convention, floats = platform.convention, given["floats"] or "console"
    machine = create_machine(
        platform, Setup(image.segments, convention, platform.stack, image.registers, given["budget"], floats)
    )
    machine.refuse_imports(image.imports)
    machine.begin(ZEROS)
    slots = convention.slots([kind for kind, _ in values])
    outcome: dict[str, Any] = {"outcome": "returned", "result": None}
    try:
        clobbered = machine.call(entry, [(slot, *value) for slot, value in zip(slots, values, strict=True)])
        outcome["result"] = machine.take(convention.results[:1], platform.pointer_kind)
        outcome["clobbered"] = clobbered
        kinds: list[Kind | None] = ["float" if convention.float_result else None, given["returns"]]
        for kind in filter(None, kinds):
            outcome[f"{kind}_result"] = machine.take(convention.result(kind), kind)
    except Halt as halt:
        address = (halt.address or 0) & ~1
        outcome |= {"outcome": halt.cause, "address": address, "where": program.where(address)}
    outcome["dumps"] = [machine.memory.read(*span).hex() for span in spans]
    outcome["instructions"] = machine.spent
    click.echo(json.dumps(outcome) if as_json else tame(_as_text(outcome, given["returns"], dumps)))
    return 0 if outcome["outcome"] == "returned" else 3


def _reading(kind: str, bits: int) -> str:
    size = struct.calcsize(_FORMS[kind])
    (value,) = struct.unpack(_FORMS[kind], bits.to_bytes(size, "little"))
    return f"{kind} result {value:{'.9g' if kind == 'float' else ''}} ({bits:#0{2 + 2 * size}x})"


def _as_text(outcome: dict[str, Any], returns: str | None, dumps: tuple[str, ...]) -> str:
    if outcome["outcome"] != "returned":
        lines = [f"stopped at {outcome['where']}: it {outcome['outcome']}"]
    else:
        lines = [
            f"returned {outcome['result']} ({outcome['result']:#x}) after {outcome['instructions']:,} instructions"
        ]
        if kind := returns or (outcome.get("float_result") and "float"):
            lines.append(_reading(kind, outcome[f"{kind}_result"]))
        if outcome["clobbered"]:
            lines.append(f"changed against the calling convention: {', '.join(outcome['clobbered'])}")
    return "\n".join([*lines, *(f"{name}  {data}" for name, data in zip(dumps, outcome["dumps"], strict=True))])
