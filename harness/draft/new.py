"""Adds a drafted case and its empty port to a project. This is `twinrun new`."""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path

from ..declare.game import Game
from ..declare.program import Program, open_program
from ..project import SETTINGS, Project
from ..support import files
from ..support.errors import InputError
from .case_file import GameImport, case_source
from .draft import Draft
from .names import RESERVED_FOR_FUNCTIONS, identifier
from .port_file import port_source
from .study import Study


def add_case(
    folder: Path, target: str | int, name: str | None, game_name: str | None, original: Path | None
) -> list[str]:
    """Study the routine `target`, write its case and its port, and return what to tell the user.

    It overwrites nothing, and writes nothing if it refuses.
    """
    project = Project(folder, may_be_empty=True)
    game = _choose_game(project, game_name)
    path = original or project.originals.get(game.name) or game.stand_in
    if path is None:
        raise InputError(f"name the original of {game.title} in {SETTINGS}, or with --original")
    program = open_program(game, path).needing(code=[target])
    entry = _entry(program, target)
    name = _case_name(project, program.where(entry) if isinstance(target, int) else target, name)
    with closing(Study(program, entry)) as study:
        draft = Draft(study, name)
        port = port_source(draft)
        case = case_source(draft, target, _import_of(project, game))
        findings = [*draft.summary(), *draft.notes()]
    files.write_new([project.root / f"port/{name}.py"], port.encode())
    files.write_new([project.root / f"cases/{name}.py"], case.encode())
    return [
        *findings,
        f"Wrote cases/{name}.py, whose guesses need a look, and port/{name}.py, which is empty.",
        f"Next: twinrun diff {name}",
    ]


def _choose_game(project: Project, name: str | None) -> Game:
    """Return the project's game of this name. The one in a game.py wins over a case's adjusted copy."""
    games: dict[str, Game] = {}
    for game, (module, _) in project.games.items():
        if game.name not in games or module.endswith(".game"):
            games[game.name] = game
    if not games:
        raise InputError("no module in cases/ declares a Game: start a project with `twinrun init`")
    if name is None and len(games) == 1:
        (name,) = games
    if name not in games:
        raise InputError(f"name the game with --game: one of {', '.join(games)}")
    return games[name]


def _import_of(project: Project, game: Game) -> GameImport:
    """Return where a game is declared, rather than a case that has only imported it."""
    # Python lists a module once it has been run to its end, so the one that made the game comes first.
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == "cases":
            for name, value in vars(module).items():
                if value is game:
                    return GameImport(module_name, name)
    return GameImport(*project.games[game])


def _entry(program: Program, target: str | int) -> int:
    """Return the code pointer to the routine, or refuse a target at which no routine can start."""
    platform = program.platform
    entry = program.entry(target)
    address = platform.code_address(entry)
    region = platform.region(platform.fold(address))
    is_loaded = any(program.image.read(each, 1) for each in (address, platform.fold(address)))
    if not (region and region.runs and is_loaded):
        named = f", where {target} is" if isinstance(target, str) else ""
        raise InputError(f"there is no code at {entry:#010x}{named}")

    advice = "the lowest bit of an address chooses the instruction set"
    symbol = program.routine(entry)
    # A list of symbols may leave the mode bits out, and then it cannot contradict the user.
    if symbol and symbol.start == address and (symbol.exact or symbol.address != address) and symbol.address != entry:
        raise InputError(f"{symbol.name} is at {symbol.address:#010x}, not at {entry:#010x}: {advice}")
    if address % platform.shortest_instruction:
        raise InputError(f"no routine starts at {entry:#010x}")
    if platform.mode_bits and entry == address and address % platform.pointer_size:
        raise InputError(f"no routine starts at {entry:#010x}: try {entry | platform.mode_bits:#010x}, since {advice}")
    return entry


def _case_name(project: Project, routine_name: str, asked: str | None) -> str:
    """Return the name for the new case, or refuse one that is not free or that Python cannot use."""
    if asked is not None:
        usable = identifier(asked, RESERVED_FOR_FUNCTIONS, "routine")
        if usable != asked:
            raise InputError(f"a case cannot be named {asked!r}: try --name {usable}")
    name = asked or identifier(routine_name.removeprefix("0x"), RESERVED_FOR_FUNCTIONS, "routine")
    if name in project.cases:
        raise InputError(f"there is a case {name} already: choose another name with --name")
    for place in (f"cases/{name}.py", f"cases/{name}", f"port/{name}.py", f"port/{name}"):
        if (project.root / place).exists() or (project.root / place).is_symlink():
            raise InputError(f"{place} exists: choose another name with --name")
    return name
