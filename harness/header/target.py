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


def default_target(platform: Platform) -> Target:
    """Return the platform with its usual dialect among those that order a double's words as its convention does."""
    is_swapped = platform.convention.double_high_word_first
    fitting = [each for each in platform.c_dialects if (each.double_type != "f64") == is_swapped]
    return Target(platform, (fitting or platform.c_dialects)[0])


def find_target(name: str) -> Target:
    """Return the target whose dialect has this name, or refuse with the names that there are."""
    targets = {
        dialect.name: Target(platform, dialect) for platform in PLATFORMS.values() for dialect in platform.c_dialects
    }
    if name not in targets:
        raise InputError(f"a Header cannot be laid out for {name!r}: choose from {', '.join(targets)}")
    return targets[name]
