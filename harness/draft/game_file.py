"""Writes the file that declares a new project's game."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..declare.program import Program
from ..image.executable import file_hash
from .names import convention_name, literal
from .places import ROOMY_ARENA, ROOMY_STACK, find_room, largest_gap, range_literal
from .source import indented

_LEAST_STACK = 0x400
_LEAST_ARENA = 0x400


class Room(NamedTuple):
    """Where a game's cases keep their stack and their arena."""

    stack: range
    arena: range
    is_clear: bool
    """Whether both are clear of all the game's symbols. They are always clear of its file's bytes."""


def choose_room(program: Program) -> Room:
    """Find a stack and an arena that none of the game's own variables lie in, if its memory has room for that."""
    platform = program.platform
    occupied = program.occupied_ram()
    stack = find_room(platform, platform.stack, [*occupied, platform.arena], ROOMY_STACK)
    arena = find_room(platform, platform.arena, [*occupied, stack], ROOMY_ARENA)
    if len(stack) < _LEAST_STACK:  # the two must share one stretch
        shared = find_room(platform, platform.arena, occupied, ROOMY_ARENA)
        stack = shared[-min(ROOMY_STACK, len(shared) // 2) :]
        arena = range(shared.start, stack.start)
    if len(stack) >= _LEAST_STACK and len(arena) >= _LEAST_ARENA:
        return Room(stack, arena, is_clear=True)
    starts = [(platform.fold(start), len(data)) for start, data in program.image.segments]
    loaded = [range(start, start + size) for start, size in starts]
    return Room(largest_gap(platform.stack, loaded), largest_gap(platform.arena, loaded), is_clear=False)


def game_source(
    program: Program, name: str, original: Path, base: int | None, symbol_files: Sequence[str], room: Room
) -> str:
    """Return the text of cases/game.py. The paths of `symbol_files` are absolute, or relative to the project."""
    release = []
    if digest := file_hash(original):
        release.append(f'sha256="{digest}"')
    if base is not None:
        release.append(f"base={base:#010x}")
    arguments = [literal(name), literal(original.name), literal(program.game.machine)]
    arguments.append(f"Executable({', '.join(release)})")
    imports = ["Executable", "Game"]
    if convention := convention_name(program.image.convention):
        arguments.append(f"convention={convention}")
        imports.insert(0, convention)
    if room.stack != program.platform.stack:
        arguments.append(f"stack={range_literal(room.stack)}")
    if room.arena != program.platform.arena:
        arguments.append(f"arena={range_literal(room.arena)}")
    if symbol_files:
        arguments.append(f"symbol_files=[{', '.join(map(_path_source, symbol_files))}]")

    paragraphs = ['"""The game, declared once for all its cases."""']
    if symbol_files:
        paragraphs.append("from pathlib import Path")
    paragraphs.append(f"from harness import {', '.join(imports)}")
    if not all(Path(path).is_absolute() for path in symbol_files):
        paragraphs.append("ROOT = Path(__file__).parent.parent")
    paragraphs.append("\n".join(["GAME = Game(", *indented(f"{each}," for each in arguments), ")"]))
    return "\n\n".join(paragraphs) + "\n"


def _path_source(path: str) -> str:
    return f"Path({literal(path)})" if Path(path).is_absolute() else f"ROOT / {literal(path)}"
