"""Adding a case and its empty port to a project."""

from __future__ import annotations

from pathlib import Path

from ..declare.game import Game, Program
from ..project import SETTINGS, Project
from ..support.errors import InputError
from .draft import RESERVED, Draft
from .quoting import identifier
from .scaffold import create
from .study import Study


def _game(project: Project, name: str | None) -> Game:
    games: dict[str, Game] = {}
    for game, (module, _) in project.games.items():
        if game.name not in games or module.endswith(".game"):
            games[game.name] = game
    if not games:
        raise InputError("no module in cases/ declares a Game: start a project with `twinrun init`")
    if name not in games and (name or len(games) > 1):
        raise InputError(f"name the game with --game: one of {', '.join(games)}")
    return games[name or next(iter(games))]


def _entry(program: Program, target: str | int) -> int:
    entry, platform = program.entry(target), program.game.platform
    region = platform.region(platform.fold(entry & ~1))
    if not (region and region.runs) or not any(program.image.read(at & ~1, 2) for at in (entry, platform.fold(entry))):
        raise InputError(f"there is no code at {entry:#010x}" + f", where {target} is" * isinstance(target, str))
    thumb = program.game.machine in ("gba", "arm")
    if entry % 4 and not (thumb and entry & 1):
        raise InputError(f"no routine starts at {entry:#010x}" + f": Thumb code is at {entry | 1:#010x}" * thumb)
    return entry


def _name(project: Project, program: Program, entry: int, target: str | int, asked: str | None) -> str:
    if asked is not None and asked != identifier(asked, RESERVED):
        raise InputError(f"a case cannot be named {asked!r}: try --name {identifier(asked, RESERVED, 'routine')}")
    label = program.where(entry) if isinstance(target, int) else target
    name = asked or identifier(label.removeprefix("0x"), RESERVED, "routine")
    if name in project.cases:
        raise InputError(f"there is a case {name} already: choose another name with --name")
    for package in ("cases", "port"):
        for place in (f"{package}/{name}.py", f"{package}/{name}"):
            if (project.root / place).exists():
                raise InputError(f"{place} exists: choose another name with --name")
    return name


def add_case(
    folder: Path, target: str | int, name: str | None, game_name: str | None, original: Path | None
) -> list[str]:
    """Returns what to tell the user."""
    project = Project(folder, may_be_empty=True)
    game = _game(project, game_name)
    path = original or project.originals.get(game.name) or game.stand_in
    if path is None:
        raise InputError(f"name the original of {game.title} in {SETTINGS}, or with --original")
    program = game.open(path)
    entry = _entry(program, target)
    if isinstance(target, int) and (symbol := program.routine(entry)) and symbol.address == entry ^ 1:
        raise InputError(f"{symbol.name} is at {symbol.address:#010x}: the address is odd for Thumb, even for ARM")
    name = _name(project, program, entry, target, name)
    draft = Draft(Study(program, entry), name, target, project.games[game])
    texts = {f"port/{name}.py": draft.port(), f"cases/{name}.py": draft.case()}
    for file, text in texts.items():
        create(project.root / file, text)
    return [
        *draft.summary(),
        *draft.notes(),
        f"Wrote cases/{name}.py, whose guesses need a look, and port/{name}.py, which is empty.",
        f"Next: twinrun diff {name}",
    ]
