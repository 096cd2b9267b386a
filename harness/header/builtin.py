"""What a target's compiler brings along: its predefined macros and its standard headers.

The headers of the computer that Twinrun runs on cannot serve, because they would give that computer's sizes.
"""

from __future__ import annotations

import re

from .target import Target

_STANDARD_HEADER = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|malloc|math|memory|setjmp|std\w+|strings?|time|wchar|sys/types)\.h"
)
_GNU_KEYWORDS = {"const": "", "volatile": "", "restrict": "", "inline": "", "extension": "", "signed": "signed"}
"""What `__const`, `__const__` and their like stand for. Most of them change no layout."""
_INTEGERS_BY_WIDTH = {8: "char", 16: "short", 32: "int", 64: "long long"}

_C99_BOOL = "#define bool _Bool"
_ENUM_BOOL = "typedef _Bool bool __attribute__((mode(SI)));"
"""GCC 2 declares `bool` as an enum of false and true, so it has four bytes and holds 0 or 1."""


def predefined_macros(target: Target) -> dict[str, object]:
    """Return the macros that are defined before the first header is read."""
    macros: dict[str, object] = dict.fromkeys(target.dialect.macros, 1)
    macros["__STDC__"] = 1
    macros["__SIZEOF_POINTER__"] = target.platform.pointer_size
    macros["__builtin_offsetof"] = "offsetof"
    if target.dialect.before_c99:
        # A header may declare a `bool` of its own when it sees that the compiler is this old.
        macros |= {"__GNUC__": 2, "__GNUC_MINOR__": 9}
    else:
        macros |= {"__GNUC__": 4, "__STDC_VERSION__": "201112L"}
        macros |= {"__ORDER_LITTLE_ENDIAN__": 1234, "__ORDER_BIG_ENDIAN__": 4321}
        macros["__BYTE_ORDER__"] = f"__ORDER_{target.platform.byte_order.upper()}_ENDIAN__"
    for keyword, meaning in _GNU_KEYWORDS.items():
        macros[f"__{keyword}"] = meaning
        macros[f"__{keyword}__"] = meaning
    return macros


def standard_header(target: Target, name: str) -> str | None:
    """Return the text of a standard header such as "stdint.h", or None if there is none of this name."""
    if name == "stdbool.h":
        declaration = _ENUM_BOOL if target.dialect.before_c99 else _C99_BOOL
        macros = ["#define true 1", "#define false 0", "#define __bool_true_false_are_defined 1"]
        return _read_once("__TWINRUN_BOOL", [declaration, *macros])
    if _STANDARD_HEADER.fullmatch(name):
        return _read_once("__TWINRUN_LIBRARY", _library(target))
    return None


def _read_once(guard: str, lines: list[str]) -> str:
    return "\n".join([f"#ifndef {guard}", f"#define {guard}", *lines, "#endif", ""])


def _library(target: Target) -> list[str]:
    """Return what layouts need of the C library. Each standard header declares all of it."""
    lines = ["#define CHAR_BIT 8", "#define NULL ((void *)0)"]
    for width, integer in _INTEGERS_BY_WIDTH.items():
        lines.append(f"typedef signed {integer} int{width}_t, int_least{width}_t;")
        lines.append(f"typedef unsigned {integer} uint{width}_t, uint_least{width}_t;")
        lines.append(f"#define INT{width}_MAX {(1 << width - 1) - 1}")
        lines.append(f"#define UINT{width}_MAX {(1 << width) - 1:#x}")
    as_wide_as_a_pointer = _INTEGERS_BY_WIDTH[8 * target.platform.pointer_size]
    lines.append(f"typedef unsigned {as_wide_as_a_pointer} size_t, uintptr_t;")
    lines.append(f"typedef {as_wide_as_a_pointer} ssize_t, intptr_t, ptrdiff_t;")
    return lines
