"""GameCube and Wii games: a main program, and the RELs that a case needs with it."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..platforms.gamecube import GAMECUBE, MODULES
from ..support import files
from ..support.errors import InputError
from . import rel, yaz0
from .dol import load_dol
from .elf import MAGIC, load_elf
from .gamecube_disc import GameFiles, game_around, open_game
from .image import Image
from .release import Loaded, Loader, Release

_LARGEST_MODULE = 2 * len(MODULES)
"""A REL's file also holds its relocations."""


def _module(path: str, what: str, data: bytes) -> dict[str, tuple[str, bytes]]:
    """Return a REL as `rel.with_modules` takes it. Its name is that of its file, as decomp-toolkit has it."""
    return {path.rpartition("/")[2].partition(".")[0]: (what, yaz0.expanded(data, what, _LARGEST_MODULE))}


@dataclass(frozen=True)
class GameCubeDisc(Release):
    """A GameCube or Wii game. It loads a plain GameCube image, a folder of a disc's files, or the DOL among them."""

    code: str = ""
    """The six characters under which it was sold, such as GPVE01. With none, any game is taken."""
    sha1: str = ""
    """The hash of its DOL, as a decompilation's config.yml has it."""
    modules: Sequence[str] = ()
    """The path on the disc of each REL that is to be loaded."""
    others: Mapping[str, str] = field(default_factory=dict)
    """What the codes of related releases are."""

    def load(self, path: Path, title: str, machine: str) -> Loaded:
        """Load the main program, and link the declared modules with it."""
        if files.head(path, len(MAGIC)) == MAGIC and not self.modules:
            return Loaded(load_elf(files.read(path), path, machine), False)
        game = open_game(path)
        if self.code and game.code not in ("", self.code):
            what = self.others.get(game.code, "another game or region")
            raise InputError(f"{path} is {what} ({game.code}). The cases need {title} ({self.code})")
        program = game.main_program()
        image = load_dol(program, path)
        if self.modules:
            image = rel.with_modules(image, self._modules(game, path))
        return Loaded(image, hashlib.sha1(program).hexdigest() == self.sha1.lower())

    def _modules(self, game: GameFiles, path: Path) -> dict[str, tuple[str, bytes]]:
        found: dict[str, tuple[str, bytes]] = {}
        for each in [self.modules] if isinstance(self.modules, str) else self.modules:
            name = each.replace("\\", "/").strip("/").removeprefix("files/")
            data = game.read(name)
            if data is None:
                raise InputError(f"{path} lacks the REL {name}: if that is in an archive, extract it beside the DOL")
            found |= _module(name, f"{name} of {path}", data)
        return found


def _load_file(path: Path, machine: str | None) -> Image:
    start = files.head(path)
    if not rel.is_rel(start) and not start.startswith(yaz0.MAGIC):
        return load_dol(open_game(path).main_program(), path)
    game = game_around(path)
    image = load_dol(game.main_program(), f"the main.dol of {path}") if game else Image(GAMECUBE.name, [])
    return rel.with_modules(image, _module(path.name, str(path), files.read(path, _LARGEST_MODULE)))


LOADER = Loader(_load_file, machine=GAMECUBE.name)
