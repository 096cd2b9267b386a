"""Which side stands for the port."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..definition import Case
from ..world.world import Plan
from .observation import Side
from .python import PythonSide

PortMaker = Callable[[Case, Plan[Any]], Side]


def port_maker(path: Path | None) -> PortMaker:
    return PythonSide
