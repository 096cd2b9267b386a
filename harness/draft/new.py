"""Adds a drafted case and its empty port to a project. This is `twinrun new`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from itertools import count
from os.path import relpath
from pathlib import Path

from ..declare.game import Game
from ..declare.program import Program, open_program
from ..image.states import State
from ..project import SETTINGS, Project
from ..support import files
from ..support.errors import InputError
from .case_file import GameImport, case_source
from .draft import Draft
from .known import Knowledge
from .known_types import values_in_cases
from .names import RESERVED_FOR_FUNCTIONS, identifier, literal
from .port_file import is_unwritten, port_source
from .study import Study


def add_case(
    folder: Path,
    target: str | int,
    name: str | None,
    game_name: str | None,
    original: Path | None,
    *,
    force: bool = False,
    state: Path | None = None,
    overlays: Sequence[str] = (),
) -> list[str]:
    """Study the routine `target`, write its case and its port, and return what to tell the user.

    It writes nothing if it refuses. With `force` it replaces the case's file, and keeps the old one beside it. A port
    that somebody has begun is never replaced.
    """
    project = Project(folder, may_be_empty=True, may_be_broken=force)
    game = _choose_game(project, game_name)
    path = original or project.originals.get(game.name) or game.stand_in
    if path is None:
        raise InputError(f"name the original of {game.title} in {SETTINGS}, or with --original")
    program = open_program(game, path).needing(code=[target], overlays=overlays)
    options = [f"overlays=[{', '.join(map(literal, overlays))}],"] if overlays else []
    if state:
        program = program.on(State(state).load(game.machine))
        options.append(f"state=State({literal(Path(relpath(state.resolve(), project.root / 'cases')).as_posix())}),")
    entry = _entry(program, target)
    name = _case_name(project, program.where(entry) if isinstance(target, int) else target, name, force)
    known = Knowledge(project, program, path, entry, replaced=name)
    with closing(Study(program, entry, known)) as study:
        draft = Draft(study, name, known)
        port = port_source(draft)
        case = case_source(draft, target, _import_of(project, game), options)
        findings = draft.summary()
    return [*findings, *_write(project.root, name, case, port, force), f"Next: twinrun diff {name}"]


def _write(root: Path, name: str, case: str, port: str, force: bool) -> list[str]:
    """Write the two files, and say what was done."""
    case_file, port_file = root / f"cases/{name}.py", root / f"port/{name}.py"
    said = []
    keeps_port = force and port_file.exists() and not is_unwritten(files.read(port_file))
    for path, text in ((port_file, port), (case_file, case))[keeps_port:]:
        if not (force and path.exists()):
            files.write_new([path], text.encode())
        elif (old := files.read(path)) != text.encode():
            copy = files.write_new((path.with_name(f"{path.name}.old{number}") for number in count(1)), old)
            said.append(f"The earlier {path.parent.name}/{path.name} is now {copy.name}.")
            files.write_whole(path, text.encode())
    if keeps_port:
        return [*said, f"Wrote cases/{name}.py, whose guesses need a look. port/{name}.py is yours, and is kept."]
    return [*said, f"Wrote cases/{name}.py, whose guesses need a look, and port/{name}.py, which is empty."]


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
    for module, name, value in values_in_cases():
        if value is game:
            return GameImport(module, name)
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


def _case_name(project: Project, routine_name: str, asked: str | None, force: bool) -> str:
    """Return the name for the new case, or refuse one that is not free or that Python cannot use."""
    if asked is not None:
        usable = identifier(asked, RESERVED_FOR_FUNCTIONS, "routine")
        if usable != asked:
            raise InputError(f"a case cannot be named {asked!r}: try --name {usable}")
    name = asked or identifier(routine_name.removeprefix("0x"), RESERVED_FOR_FUNCTIONS, "routine")
    own_files = (f"cases/{name}.py", f"port/{name}.py")
    has_own_file = (project.root / own_files[0]).is_file()
    advice = "choose another name with --name" + (", or draft it again with --force" if has_own_file else "")
    if name in project.cases and not (force and has_own_file):
        raise InputError(f"there is a case {name} already: {advice}")
    for place in (own_files[0], f"cases/{name}", own_files[1], f"port/{name}"):
        path = project.root / place
        is_replaceable = force and place in own_files and path.is_file()
        if path.is_symlink() or (path.exists() and not is_replaceable):
            raise InputError(f"{place} exists: {advice}")
    return name
