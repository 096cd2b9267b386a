"""Finds the platforms by name. Any module of this package that defines a `Platform` adds a machine."""

from __future__ import annotations

import pkgutil
from importlib import import_module
from pathlib import Path

from ..support.errors import InputError
from .base import Platform

PLATFORMS: dict[str, Platform] = {}
"""Every known platform, by its name."""


def register(new: Platform) -> None:
    """Make a platform known. Only one that is defined outside this package needs to call this."""
    PLATFORMS[new.name] = new


def platform(name: str) -> Platform:
    """Return the platform of this name, or refuse with the names that there are."""
    if name not in PLATFORMS:
        raise InputError(f"there is no machine {name!r}: choose from {', '.join(PLATFORMS)}")
    return PLATFORMS[name]


def _register_those_here() -> None:
    found = []
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for value in vars(import_module(f".{module.name}", __package__)).values():
            if isinstance(value, Platform):
                found.append(value)
    # A file that would fit both a console and a process is taken for the console's, so consoles come first.
    for each in sorted(found, key=lambda each: bool(each.library)):
        register(each)


_register_those_here()
