"""Chooses the side that stands for the port, by the file that `--port` names."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..declare.case import Case
from ..declare.program import Program
from ..image.image import Image
from ..support import files
from ..support.errors import InputError
from ..world.world import BoundWorld
from .observation import Side
from .python import PythonSide

PortMaker = Callable[[Case, BoundWorld[Any]], Side]
"""A function that makes the port's side for a case."""

_ELF_MAGIC = b"\x7fELF"
_WINDOWS_AND_MACOS_MAGIC = b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"
_NATIVE_ENTRY_POINT = re.compile(rb"twinrun_\w+_[0-9a-f]{12}\0")


def port_maker(path: Path | None, original: Program | None = None) -> PortMaker:
    """Return what makes the port's side: the case's Python function, a shared library or a rebuilt ELF.

    `original` is None against a recording, where only the game's declared addresses are known.
    """
    if path is None:
        return PythonSide
    # The other two sides are imported only when they are needed, so that the usual run starts sooner.
    if is_library(path):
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


def is_library(path: Path) -> bool:
    """Say whether a file is a native port. An ELF for the host's CPU could be either, so its entry points decide."""
    start = files.head(path)
    if start.startswith(_ELF_MAGIC):
        return _NATIVE_ENTRY_POINT.search(files.read(path)) is not None
    if not start.startswith(_WINDOWS_AND_MACOS_MAGIC):
        raise InputError(f"{path} is {files.describe(path)}: --port takes a shared library or a rebuilt ELF")
    return True
