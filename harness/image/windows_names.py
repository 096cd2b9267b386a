"""The names that compilers for 32-bit Windows give to the linker, and the names in the source behind them."""

from __future__ import annotations

import re
import zlib

IMPORT_SLOT = "__imp_"
"""What is put before the name of an import to name the word that holds its address."""

STACK_CHECKS = ("__security_check_cookie", "_chkesp", "_RTC_CheckEsp", "_RTC_CheckStackVars")
"""MSVC's helpers that do nothing unless the stack is damaged. Their way of reporting that leads to all its runtime."""

_WITH_SIZE = re.compile(r"[_@]?([^?@]+)@\d+")
"""A stdcall or fastcall function, with the size of its arguments."""
_LITERAL = re.compile(r"\$SG\d+|\?\?_C@.*|__(real|xmm|ymm)@[0-9a-f]+")
_CONVENTION = re.compile(r"@@(?:[YSKC]|[AEIMQU][A-D])([AEGI])")
"""After the name comes the kind of function, and for a method whether it is const. The next letter is the one."""
_CONVENTIONS = {"A": "cdecl", "E": "thiscall", "G": "stdcall", "I": "fastcall"}
_RESULTS = {"_N": "bool", "M": "float"}
_BEFORE_NAME = re.compile(r".*?__(?:cdecl|stdcall|thiscall|fastcall|vectorcall) (?!\*)|.*\b(?=operator\b)")
_AFTER_PARAMETERS = re.compile(r"(?<=\))(?: ?(?:const|volatile))+$")


def source_name(symbol: str) -> str:
    """Return the name by which Twinrun knows a symbol of an object or a map.

    A C name loses its decoration, so that `_Draw`, `_Draw@8` and `@Draw@8` are all `Draw`. A name of MSVC's C++ stays.
    A literal gets a name that says no more than that it is one.
    """
    if _LITERAL.fullmatch(symbol):
        return f"@{zlib.crc32(symbol.encode())}"
    if symbol.startswith(IMPORT_SLOT):
        return IMPORT_SLOT + source_name(symbol.removeprefix(IMPORT_SLOT))
    sized = _WITH_SIZE.fullmatch(symbol)
    return sized[1] if sized else symbol.removeprefix("_")


def exported_name(name: str) -> str:
    """Return the same for an export or an import, in which a plain C name has no underscore."""
    if name.startswith("_Z"):
        return name.partition("@")[0]
    return source_name(name) if _WITH_SIZE.fullmatch(name) else name


def convention_in(symbol: str) -> str:
    """Return "cdecl", "stdcall", "thiscall" or "fastcall" if a name of MSVC's C++ says so, and otherwise ""."""
    found = _CONVENTION.search(symbol) if symbol.startswith("?") else None
    return _CONVENTIONS[found[1]] if found else ""


def result_in(symbol: str) -> str:
    """Return "bool" or "float" if a name of MSVC's C++ says that its function returns one, and otherwise ""."""
    found = _CONVENTION.search(symbol) if symbol.startswith("?") else None
    rest = symbol[found.end() :] if found else ""
    return next((name for code, name in _RESULTS.items() if rest.startswith(code)), "")


def without_types(declaration: str) -> str:
    """Cut a demangled name of MSVC down to what other compilers give: `Town::Run(int)` or `Town::count`."""
    if before := _BEFORE_NAME.match(declaration):
        return _AFTER_PARAMETERS.sub(" const", declaration[before.end() :]).replace("(void)", "()")
    depth = 0
    for index in reversed(range(len(declaration))):
        character = declaration[index]
        depth += (character in ">)'") - (character in "<(`")
        if character in " *&" and not depth:
            return declaration[index + 1 :] or declaration
    return declaration
