"""The prototypes and globals that a user declares in C: in headers, or one by one in the settings."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..header.model import CType
from ..header.target import Target, default_target, find_target
from ..platforms.base import Platform
from ..support.errors import InputError
from .prototypes import signature_of
from .signature import FunctionSignature, Source

if TYPE_CHECKING:
    from ..header.reader import HeaderReader


@dataclass(frozen=True)
class Declared:
    """Where a user's declarations are. It reads nothing by itself."""

    headers: tuple[Path, ...] = ()
    include: tuple[Path, ...] = ()
    defines: tuple[tuple[str, str], ...] = ()
    dialect: str = ""
    """The compiler's rules for types, such as "gba-agbcc". If it is empty, they follow from the machine."""
    prototypes: tuple[str, ...] = ()
    """Declarations of functions in C, which may use the headers' types, and which overrule theirs."""

    def files(self) -> list[Path]:
        """Return the headers that it names."""
        return list(self.headers)

    def check(self, platform: Platform) -> None:
        """Raise InputError if a header or a prototype cannot be read."""
        Declarations(self, platform)


class Declarations:
    """A user's declarations, read for one platform."""

    def __init__(self, declared: Declared, platform: Platform) -> None:
        self._platform = platform
        self._reader: HeaderReader | None = None
        self._overruled: set[str] = set()
        if not (declared.headers or declared.prototypes):
            return
        from ..header.reader import HeaderReader  # only now, because the C parser is slow to load

        target = _target(declared.dialect, platform)
        self._reader = HeaderReader(declared.headers, target, declared.include, dict(declared.defines))
        self._overruled = {self._reader.add_prototype(text) for text in declared.prototypes}

    def function(self, name: str) -> FunctionSignature | None:
        """Return the signature of a function, if it is declared with its parameters."""
        prototype = self._reader.prototype(name) if self._reader else None
        if prototype is None:
            return None
        source: Source = "settings" if name in self._overruled else "headers"
        return signature_of(prototype, self._platform, source)

    def variable(self, name: str) -> CType | None:
        """Return the type of a global, if it is declared."""
        return self._reader.variable_type(name) if self._reader else None


def _target(dialect: str, platform: Platform) -> Target:
    if not dialect:
        return default_target(platform)
    target = find_target(dialect)
    if target.platform.name != platform.name:
        choices = ", ".join(each.name for each in platform.c_dialects)
        raise InputError(f"the C dialect {dialect} is not one of the machine {platform.name}: choose from {choices}")
    return target
