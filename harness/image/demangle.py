"""C++ names as people write them."""

from __future__ import annotations

import re
from functools import lru_cache

from .windows_names import without_types

_LANGUAGES = ("itanium", "codewarrior", "gnuv2", "msvc")
_MAY_BE_MANGLED = re.compile(r"_Z|\?|_[.$]_|_vt[.$]|__[0-9Qt]\d|.+__([0-9]|[CS]?F|[CQHt]\d|C[Qt])")
"""Names from C do not match this, which spares them the time that the demangler takes to load."""


@lru_cache(maxsize=1 << 16)
def demangle(symbol: str) -> str:
    """Return the C++ name behind a symbol of GCC (2.9x or later), Metrowerks or MSVC. Any other is left as it is."""
    if not _MAY_BE_MANGLED.match(symbol):
        return symbol
    import demangle as library

    name: str = library.demangle(symbol, language=_LANGUAGES)
    return without_types(name) if symbol.startswith("?") and name != symbol else name


def demangle_data(symbol: str) -> str:
    """Return the C++ name of a variable. To old GCC, Metrowerks' symbol for a static member means a method."""
    return demangle(symbol).removesuffix("(void)")


def spellings(symbol: str) -> set[str]:
    """Return what a user may type for a symbol, without spaces: it, or its C++ name with or without parameters."""
    shown = demangle(symbol)
    if shown == symbol:
        return {symbol}
    whole = shown.replace(" ", "")
    return {symbol, whole, whole.replace("(void)", "()"), whole.replace("()", "(void)"), _without_parameters(whole)}


def _without_parameters(name: str) -> str:
    depth = 0
    for index in range(name.rfind(")"), 0, -1):
        depth += {")": 1, "(": -1}.get(name[index], 0)
        if not depth:
            return name[:index]
    return name
