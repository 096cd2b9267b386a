"""Which side stands for the port."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import files
from ..definition import Case
from ..errors import InputError
from ..game import Program
from ..image.image import Image
from ..world.world import Plan
from .observation import Side
from .python import PythonSide

PortMaker = Callable[[Case, Plan[Any]], Side]


def port_maker(path: Path | None, original: Program | None = None) -> PortMaker:
    """`original` is None against a recording, where only the game's declared addresses are known."""
    if path is None:
        return PythonSide
    from ..image.elf import MAGIC
    from .rebuilt import Rebuilt, RebuiltSide

    if not files.head(path).startswith(MAGIC):
        raise InputError(f"{path} is {files.describe(path)}: --port takes a shared library or a rebuilt ELF")

    def make(case: Case, plan: Plan[Any]) -> Side:
        return RebuiltSide(case, Rebuilt(path, original or Program(case.game, Image(case.game.machine, []))), plan)

    return make
