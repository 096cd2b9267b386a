"""The machine and compiler that a header is read for."""

from __future__ import annotations

from dataclasses import dataclass

from ..platforms.base import Platform
from ..platforms.c_types import CDialect
from ..platforms.registry import PLATFORMS
from ..support.errors import InputError


@dataclass(frozen=True)
class Target:
    """A platform together with one of its C dialects. Between them they decide every layout."""

    platform: Platform
    dialect: CDialect


def find_target(name: str) -> Target:
    """Return the target whose dialect has this name, or refuse with the names that there are."""
    targets = {
        dialect.name: Target(platform, dialect) for platform in PLATFORMS.values() for dialect in platform.c_dialects
    }
    if name not in targets:
        raise InputError(f"a Header cannot be laid out for {name!r}: choose from {', '.join(targets)}")
    return targets[name]
