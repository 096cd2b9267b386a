"""Writes the files of a new project. This is `twinrun init`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..declare.program import Program, loose_program
from ..image.symbol_files import companion
from ..project import SETTINGS
from ..support import files
from ..support.errors import InputError
from .game_file import choose_room, game_source
from .names import identifier, literal
from .workflow import install_source, workflow_path, workflow_text

_GAME_FILE = "cases/game.py"

_MAKEFILE = """\
# Shorthands: `twinrun` itself needs no make. For one case: make diff CASE=name
.PHONY: diff watch mutate record

diff:
\ttwinrun diff $(CASE)

watch:
\ttwinrun diff --watch $(CASE)

mutate:
\ttwinrun mutate $(CASE)

record:
\ttwinrun record $(CASE)
"""

_IGNORED = """\
__pycache__/
.venv/
/reports/
# The game, and states that hold its memory, stay out of git.
*.[gG][bB][aA]
*.[iI][sS][oO]
*.[bB][iI][nN]
*.[cC][uU][eE]
*.[cC][hH][dD]
*.[eE][lL][fF]
*.[nN][sS][oO]
*.[pP][rR][gG]
*.zip
*.7z
*.p2s
*.p2s.backup
*.ss[0-9]
*.dump
states/
S[CL][AEKPU][AJMS]_*
"""


def scaffold(folder: Path, original: Path, machine: str | None, base: int | None, symbols: Sequence[Path]) -> list[str]:
    """Write whichever of a project's files are missing, and return what to tell the user.

    It overwrites nothing, and writes nothing if it refuses.
    """
    root = folder.resolve()
    workflow = workflow_path(root)
    _check_folder(folder, workflow)
    program, symbols = _load(original, machine, base, symbols)
    name = identifier(original.stem, otherwise="game")
    place = _place_of_original(root, original)
    room = choose_room(program)
    source = install_source()
    ignored = _ignore_pattern(place)
    texts = {
        root / _GAME_FILE: game_source(
            program, name, original, base, [_seen_from(root, each) for each in symbols], room
        ),
        root / SETTINGS: f"# Each game's original, by the name in its Game.\n[originals]\n{name} = {literal(place)}\n",
        root / "cases/__init__.py": "",
        root / "port/__init__.py": "",
        root / "Makefile": _MAKEFILE,
        root / ".gitignore": f"{_IGNORED}{ignored}\n" if ignored else _IGNORED,
        workflow: workflow_text(root, source),
    }
    existing = [path for path in texts if path.exists() or path.is_symlink()]
    for path, text in texts.items():
        if path not in existing:
            files.write_new([path], text.encode())

    def shown(path: Path) -> str:
        return Path(os.path.relpath(path, root)).as_posix()

    symbol_count = len(program.image.symbols)
    lines = [f"Made a project in {folder} for {original.name}: {program.game.machine}, {symbol_count:,} symbols."]
    lines += [f"Kept the {shown(path)} that was there." for path in existing]
    if root / ".gitignore" in existing:
        lines.append(f"Add these lines to .gitignore: {' and '.join(filter(None, ['/reports/', ignored]))}")
    if not room.is_clear:
        lines.append(
            f"The game's symbols fill its memory: in {_GAME_FILE}, set stack= and arena= to room it can spare."
        )
    if not workflow.is_relative_to(root) and workflow not in existing:
        lines.append(f"Wrote {shown(workflow)}, at the top of the git repository, where GitHub looks for it.")
    if not source and workflow not in existing:
        lines.append(f"For CI, set TWINRUN_SOURCE in {shown(workflow)}.")
    return [*lines, f"Next, in that folder: twinrun new {'ROUTINE' if symbol_count else 'ADDRESS'}"]


def _check_folder(folder: Path, workflow: Path) -> None:
    """Refuse a folder that holds a project already, or in which a file is in the way."""
    root = folder.resolve()
    for path in (root, root / "cases", root / "port", workflow.parent.parent, workflow.parent):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, and a project needs a folder there")
    for name in (SETTINGS, _GAME_FILE):
        if (root / name).exists():
            raise InputError(f"{folder / name} exists: add a case to that project with `twinrun new`")


def _load(original: Path, machine: str | None, base: int | None, symbols: Sequence[Path]) -> tuple[Program, list[Path]]:
    """Return the program and its symbol files.

    A ROM's own ELF is added if it lies beside it, since it tells which code start-up copies to RAM.
    """
    program = loose_program(original, machine, base, symbols)
    elf = companion(original, program.image)
    if elf is None or any(elf.samefile(path) for path in symbols):
        return program, list(symbols)
    return loose_program(original, machine, base, [*symbols, elf]), [*symbols, elf]


def _place_of_original(root: Path, original: Path) -> str:
    """Return the original's path as the settings will hold it, or refuse one that they cannot."""
    place = _seen_from(root, original)
    if place == ".":
        raise InputError("the project needs a folder apart from the game's own files")
    if "\\" in place or any("\ud800" <= character <= "\udfff" for character in place):
        raise InputError(f"{SETTINGS} cannot hold the path {original}, which has a backslash or is not Unicode")
    return place


def _seen_from(root: Path, path: Path) -> str:
    """Return a path that is relative if it leads into the project or beside it, so that the two can move together."""
    # A link to the game stays a link, so only the folder that holds it is resolved.
    path = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    if path.is_relative_to(root):
        relative = path.relative_to(root).as_posix()
        return f"./{relative}" if relative.startswith("~") else relative  # or it would be taken for a home folder
    if path.is_relative_to(root.parent):
        return f"../{path.relative_to(root.parent).as_posix()}"
    return path.as_posix()


def _ignore_pattern(place: str) -> str:
    """Return the line of .gitignore for a path within the project. For any other path it is empty."""
    if place.startswith("../") or Path(place).is_absolute():
        return ""
    pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", place.removeprefix("./"))
    return "/" + "".join(character if character.isprintable() else "?" for character in pattern)
