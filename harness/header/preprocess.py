"""From header files to one row of C's words, through pcpp."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pcpp

from ..platforms.c_types import Target
from ..support import files
from ..support.errors import InputError

LARGEST = 16 << 20
DEEPEST_INCLUDE = 64
MOST_EXPANSIONS = 20_000
"""Within one use of a macro."""

_WORD = re.compile(
    r"""L?"(?:\\.|[^"\\])*"|L?'(?:\\.|[^'\\])*'|\.?\d(?:[eEpP][+-]|[\w.])*|[\w$]+|\.\.\.|<<|>>|->|&&|\|\||[<>=!]=|\S"""
)
_STANDARD = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|malloc|math|memory|setjmp|std\w+|strings?|time|wchar|sys/types)\.h"
)
_SPELLINGS = {"const": "", "volatile": "", "restrict": "", "inline": "", "extension": "", "signed": "signed"}


class Word(NamedTuple):
    text: str
    place: str = ""
    pack: int = 0
    """What `#pragma pack` is there."""


def _standard(target: Target) -> str:
    """What layouts need of the C library. The host's own headers would give the host's sizes."""
    size = "long" if target.pointer == 8 else "int"
    kinds = {8: "char", 16: "short", 32: "int", 64: "long long"}
    lines = [f"typedef signed {c} int{n}_t; typedef unsigned {c} uint{n}_t;" for n, c in kinds.items()]
    lines += [f"#define INT{n}_MAX {(1 << n - 1) - 1}\n#define UINT{n}_MAX {(1 << n) - 1:#x}" for n in kinds]
    lines += [f"typedef unsigned {size} size_t, uintptr_t; typedef {size} ssize_t, intptr_t, ptrdiff_t;"]
    return "\n".join([*lines, "#define CHAR_BIT 8", "#define NULL ((void *)0)", ""])


_BOOL = "#define bool _Bool\n#define true 1\n#define false 0\n"


class WorldId(pcpp.Preprocessor):  # type: ignore[misc]
    def __init__(self, target: Target, include: Sequence[Path], defines: Mapping[str, object]) -> None:
        super().__init__()
        self._target, self._size, self._expansions, self._nesting = target, 0, 0, 0
        self._packs = [0]
        self._built_in = Path(__file__).resolve().with_name("standard")  # no such folder: see on_file_open
        self.path = [*map(str, include), str(self._built_in)]
        own = {"__GNUC__": 4, "__STDC__": 1, "__STDC_VERSION__": "201112L", "__SIZEOF_POINTER__": target.pointer}
        spellings = {f"__{word}{end}": plain for word, plain in _SPELLINGS.items() for end in ("", "__")}
        for name, value in (dict.fromkeys(target.macros, 1) | own | spellings | dict(defines)).items():
            self.define(f"{name} {value}")
        self.define("__builtin_offsetof offsetof")

    def on_error(self, file: str, line: int, msg: str) -> None:
        raise InputError(f"{_place(file, line)}: {msg:.200}")

    def on_file_open(self, is_system_include: bool, includepath: str) -> io.StringIO:
        path = Path(includepath)
        name = path.relative_to(self._built_in).as_posix() if path.is_relative_to(self._built_in) else ""
        if _STANDARD.fullmatch(name):
            once = f"#ifndef __TWINRUN_LIBRARY\n#define __TWINRUN_LIBRARY\n{_standard(self._target)}#endif\n"
            return io.StringIO(_BOOL if name == "stdbool.h" else once)
        if not path.is_file():
            raise FileNotFoundError(path)
        return io.StringIO(self._read(path))

    def _read(self, path: Path) -> str:
        data = files.read(path, LARGEST)
        self._size += len(data) + 1000
        if self._size > LARGEST or self.include_depth > DEEPEST_INCLUDE:
            raise InputError(f"{path}: the headers pass {LARGEST >> 20} MiB, or include {DEEPEST_INCLUDE} deep")
        return data.decode(json.detect_encoding(data), "replace").replace("\x1a", "")

    def on_include_not_found(self, is_malformed: bool, is_system_include: bool, curdir: str, includepath: str) -> None:
        at = self.lastdirective
        self.on_error(at.source, at.lineno, f"{includepath} is not found: name its folder in the Header's include=")

    def on_directive_unknown(self, directive: Any, toks: list[Any], ifpassthru: bool, precedingtoks: Any) -> Any:
        if directive.value == "error":
            self.on_error(directive.source, directive.lineno, "#error " + "".join(tok.value for tok in toks))
        return None if directive.value == "pragma" else True

    def expand_macros(self, tokens: list[Any], expanding_from: Sequence[str] = ()) -> Any:
        self._expansions = self._expansions + 1 if self._nesting > 1 else 0
        if self._expansions > MOST_EXPANSIONS:
            raise InputError(f"the macro {expanding_from[0]} takes over {MOST_EXPANSIONS:,} steps to expand")
        self._nesting += 1
        try:
            return super().expand_macros(tokens, list(expanding_from))
        finally:
            self._nesting -= 1

    def words(self, paths: Iterable[Path]) -> Iterator[Word]:
        for path in paths:
            self.parse(self._read(path) + "\n", str(path.resolve()))
            for line, place in self._lines():
                pragmas = [line.partition("pragma")[2]] if line.lstrip().startswith("#") else []
                for n, part in enumerate(["", *pragmas] if pragmas else re.split(r'_Pragma\s*\(\s*"(.*?)"\s*\)', line)):
                    if n % 2:
                        self._pragma("".join(part.split()), place)
                    else:
                        yield from (Word(text, place, self._packs[-1]) for text in _WORD.findall(part))

    def expanded(self, macro: str) -> list[Word]:
        text = "".join(token.value for token in self.expand_macros(self.tokenize(macro)))
        return [Word(word, f"the macro {macro}") for word in _WORD.findall(text)]

    def _lines(self) -> Iterator[tuple[str, str]]:
        line, place = "", ""
        for token in iter(self.token, None):
            line += token.value
            place = place or (_place(token.source, token.lineno) if token.value.strip() else "")
            if "\n" in token.value:
                yield line, place
                line = place = ""
        yield line, place

    def _pragma(self, text: str, place: str) -> None:
        match = re.fullmatch(r"pack\((push|pop)?,?(1|2|4|8|16|0)?\)", text)
        if match is None:
            if text.startswith(("pack", "optionsalign", "enumsalwaysint", "ms_struct")):
                raise InputError(f"{place}: this #pragma changes layouts in a way that is not modelled")
        elif match[1] == "pop":
            self._packs = self._packs[:-1] or [0]
        elif match[1]:
            self._packs.append(int(match[2] or self._packs[-1]))
        else:
            self._packs[-1] = int(match[2] or 0)


def _place(file: str | None, line: int) -> str:
    return f"{Path(file or '').name}:{line}"
