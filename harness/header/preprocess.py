"""Turns header files into one row of C tokens, by running pcpp over them."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pcpp

from ..support import files
from ..support.errors import InputError
from .builtin import predefined_macros, standard_header
from .target import Target

_MOST_BYTES = 16 << 20
_COST_OF_A_FILE = 1000
"""Each file counts as this many bytes more than it has, so that countless empty ones reach the limit too."""
_DEEPEST_INCLUDE = 64
_MOST_EXPANSIONS = 20_000
"""The limit on the steps that one use of a macro may take."""
_DOS_END_OF_FILE = "\x1a"
_BUILT_IN_FOLDER = Path(__file__).resolve().with_name("standard")
"""The last folder on the include path. It does not exist: `on_file_open` makes up its files."""

_TOKEN = re.compile(
    r"""
    L?"(?:\\.|[^"\\])*"            # a string
    | L?'(?:\\.|[^'\\])*'          # a character
    | \.?\d(?:[eEpP][+-]|[\w.])*   # a number
    | [\w$]+                       # a name
    | \.\.\. | << | >> | -> | && | \|\| | [<>=!]=
    | \S
    """,
    re.VERBOSE,
)
_PRAGMA_OPERATOR = re.compile(r'_Pragma\s*\(\s*"(.*?)"\s*\)')
_PACK_PRAGMA = re.compile(r"pack\((?P<action>push|pop)?,?(?P<limit>1|2|4|8|16|0)?\)")
_UNMODELLED_PRAGMAS = ("pack", "optionsalign", "enumsalwaysint", "ms_struct")
"""How the other pragmas that change layouts begin, with their spaces taken out."""


class Token(NamedTuple):
    """A name, a number or a piece of punctuation, after macros have been expanded."""

    text: str
    place: str = ""
    """Where it comes from, such as "unit.h:12"."""
    pack: int = 0
    """The limit that `#pragma pack` has set at this point, or 0."""


class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """A C preprocessor for one target. It keeps to limits, and it refuses with one line instead of printing."""

    def __init__(self, target: Target, include: Sequence[Path], defines: Mapping[str, object]) -> None:
        super().__init__()
        self._target = target
        self._bytes_read = 0
        self._expansions = 0
        self._expansion_depth = 0
        self._pack_stack = [0]
        self.path = [str(folder) for folder in (*include, _BUILT_IN_FOLDER)]
        for name, value in (predefined_macros(target) | dict(defines)).items():
            self.define(f"{name} {value}")

    def tokens_of_files(self, paths: Iterable[Path]) -> Iterator[Token]:
        """Read these headers in turn, as one C file that includes them would."""
        for path in paths:
            self.parse(self._read(path) + "\n", str(path.resolve()))
            for line, place in self._lines():
                yield from self._tokens_of_line(line, place)

    def tokens_of_macro(self, macro: str) -> list[Token]:
        """Return what a macro expands to. Any other name gives itself."""
        return self.tokens_of_text(macro, f"the macro {macro}")

    def tokens_of_text(self, text: str, place: str) -> list[Token]:
        """Return the tokens of some C, with the macros expanded that the headers have defined."""
        expansion = "".join(each.value for each in self.expand_macros(self.tokenize(text)))
        return [Token(each, place) for each in _TOKEN.findall(expansion)]

    def _read(self, path: Path) -> str:
        data = files.read(path, _MOST_BYTES)
        self._bytes_read += len(data) + _COST_OF_A_FILE
        if self._bytes_read > _MOST_BYTES or self.include_depth > _DEEPEST_INCLUDE:
            raise InputError(f"{path}: the headers pass {_MOST_BYTES >> 20} MiB, or include {_DEEPEST_INCLUDE} deep")
        return data.decode(json.detect_encoding(data), "replace").replace(_DOS_END_OF_FILE, "")

    def _lines(self) -> Iterator[tuple[str, str]]:
        """Yield each line of pcpp's output, with the place where its first token comes from."""
        line = place = ""
        for piece in iter(self.token, None):
            line += piece.value
            if not place and piece.value.strip():
                place = _place(piece.source, piece.lineno)
            if "\n" in piece.value:
                yield line, place
                line = place = ""
        yield line, place

    def _tokens_of_line(self, line: str, place: str) -> Iterator[Token]:
        if line.lstrip().startswith("#"):  # pcpp lets no other directive than #pragma through
            self._obey_pragma(line.partition("pragma")[2], place)
            return
        for index, part in enumerate(_PRAGMA_OPERATOR.split(line)):
            if index % 2:  # splitting puts each pragma between two stretches of code
                self._obey_pragma(part, place)
                continue
            for text in _TOKEN.findall(part):
                yield Token(text, place, self._pack_stack[-1])

    def _obey_pragma(self, pragma: str, place: str) -> None:
        pragma = "".join(pragma.split())
        pack = _PACK_PRAGMA.fullmatch(pragma)
        if pack is None:
            if pragma.startswith(_UNMODELLED_PRAGMAS):
                raise InputError(f"{place}: this #pragma changes layouts in a way that is not modelled")
        elif pack["action"] == "pop":
            self._pack_stack = self._pack_stack[:-1] or [0]
        elif pack["action"] == "push":
            self._pack_stack.append(int(pack["limit"] or self._pack_stack[-1]))
        else:
            self._pack_stack[-1] = int(pack["limit"] or 0)

    # pcpp calls the methods below.

    def on_error(self, file: str, line: int, msg: str) -> None:
        """Refuse the header."""
        raise InputError(f"{_place(file, line)}: {msg:.200}")

    def on_file_open(self, is_system_include: bool, includepath: str) -> io.StringIO:
        """Open an included file. Raising FileNotFoundError makes pcpp try the next folder."""
        path = Path(includepath)
        if path.is_relative_to(_BUILT_IN_FOLDER):
            text = standard_header(self._target, path.relative_to(_BUILT_IN_FOLDER).as_posix())
            if text is not None:
                return io.StringIO(text)
        if not path.is_file():
            raise FileNotFoundError(path)
        return io.StringIO(self._read(path))

    def on_include_not_found(self, is_malformed: bool, is_system_include: bool, curdir: str, includepath: str) -> None:
        """Refuse the header, because the missing file may change any layout."""
        directive = self.lastdirective
        advice = "name its folder in the Header's include=, or with --include"
        self.on_error(directive.source, directive.lineno, f"{includepath} is not found: {advice}")

    def on_directive_unknown(self, directive: Any, toks: list[Any], ifpassthru: bool, precedingtoks: Any) -> Any:
        """Refuse at #error. Otherwise return None to let a #pragma through, or True to drop the directive."""
        if directive.value == "error":
            self.on_error(directive.source, directive.lineno, "#error " + "".join(each.value for each in toks))
        return None if directive.value == "pragma" else True

    def expand_macros(self, tokens: list[Any], expanding_from: Sequence[str] = ()) -> Any:
        """Expand as pcpp does, but give up on a macro that would take too long."""
        within_a_macro = self._expansion_depth > 1
        self._expansions = self._expansions + 1 if within_a_macro else 0
        if self._expansions > _MOST_EXPANSIONS:
            raise InputError(f"the macro {expanding_from[0]} takes over {_MOST_EXPANSIONS:,} steps to expand")
        self._expansion_depth += 1
        try:
            return super().expand_macros(tokens, list(expanding_from))
        finally:
            self._expansion_depth -= 1


def _place(file: str | None, line: int) -> str:
    return f"{Path(file or '').name}:{line}"
