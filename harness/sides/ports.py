"""Which side stands for the port."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..declare.case import Case
from ..declare.game import Program
from ..image.image import Image
from ..support import files
from ..support.errors import InputError
from ..world.world import BoundWorld
from .observation import Side
from .python import PythonSide

PortMaker = Callable[[Case, BoundWorld[Any]], Side]

_WINDOWS_AND_MACOS = b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"


def port_maker(path: Path | None, original: Program | None = None) -> PortMaker:
    """`original` is None against a recording, where only the game's declared addresses are known."""
    if path is None:
        return PythonSide
    if _is_library(path):
        from .native.side import NativeSide

        return partial(NativeSide, library=path)
    from .rebuilt import Rebuilt, RebuiltSide

    def make(case: Case, bound_world: BoundWorld[Any]) -> Side:
        try:
            rebuilt = Rebuilt(path, original or Program(case.game, Image(case.game.machine, [])))
        except files.WrongKind as error:
            raise InputError(f"{error}, and it defines no entry point from `twinrun header`") from None
        return RebuiltSide(case, rebuilt, bound_world)

    return make


def _is_library(path: Path) -> bool:
    """An ELF for the host's own CPU could be either, so a library is known by its entry points."""
    start = files.head(path)
    if start.startswith(b"\x7fELF"):
        return re.search(rb"twinrun_\w+_[0-9a-f]{12}\0", files.read(path)) is not None
    if not start.startswith(_WINDOWS_AND_MACOS):
        raise InputError(f"{path} is {files.describe(path)}: --port takes a shared library or a rebuilt ELF")
    return True
