"""Cuts a long module down to the definitions that are needed, without parsing it.

Parsing a module of a thousand cases takes longer than checking one of them. So the text is only split, at each line
that starts in the first column. An *excerpt* has empty lines in place of what it leaves out, and so keeps its line
numbers.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_STRING_OR_COMMENT = "|".join(
    [
        r"#[^\n]*",
        *(rf"{quote * 3}[^\\{quote}]*(?:(?:\\.|{quote}(?!{quote * 2}))[^\\{quote}]*)*{quote * 3}" for quote in "\"'"),
        *(rf"{quote}[^\\\n{quote}]*(?:\\.[^\\\n{quote}]*)*{quote}" for quote in "\"'"),
    ]
)
_NEXT_STATEMENT = re.compile(rf"{_STRING_OR_COMMENT}|\n(?=[^\s#)\]}}])", re.DOTALL)
_NOT_CODE = re.compile(rf"(?P<formatted>\b[rR]?[fFtT][rR]?)?(?:{_STRING_OR_COMMENT})", re.DOTALL)
_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"(def|class)\s+(\w+)")
_HARMLESS_DECORATOR = re.compile(r"@(?:harness\.|dataclasses\.)?(?:case|dataclass)\b")
_CONSTANT = re.compile(r"""(\w+)\s*(?::[^=\n]+)?=\s*(?:[-\[({\d"']|[A-Z]\w*\()""")
_IMPORT_OF_THE_PROJECT = re.compile(r"from\s+(?:\.|port\b|cases\b)[.\w]*\s+import\b([^*;]*)")


def words_in(code: str) -> set[str]:
    """Return the words of some code, without those of its comments and plain strings."""
    return set(_WORD.findall(_NOT_CODE.sub(lambda found: found[0] if found["formatted"] else " ", code)))


class Statement(NamedTuple):
    """One statement at the top level of a module, with its decorators and the empty lines after it."""

    text: str
    kind: str
    """It is "def", "class", "decorated", "name" for an import or a constant, or "" if it may do more than bind."""
    names: Collection[str]
    """The names that it binds, unless its kind is empty."""


def statements_in(text: str) -> Iterator[Statement]:
    """Split a module. A line that goes on in the first column gives two pieces, which do not compile apart."""
    starts = [0, *(found.end() for found in _NEXT_STATEMENT.finditer(text) if found[0] == "\n")]
    decorators: list[str] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        piece = text[start:end]
        if piece.startswith("@") and end < len(text):
            decorators.append(piece)
        else:
            yield _statement(decorators, piece)
            decorators = []


def _statement(decorators: list[str], piece: str) -> Statement:
    text = "".join(decorators) + piece
    if found := _DEFINITION.match(piece):
        if all(map(_HARMLESS_DECORATOR.match, decorators)):
            return Statement(text, "decorated" if decorators else found[1], [found[2]])
    elif (found := _CONSTANT.match(piece)) and ";" not in piece:
        return Statement(text, "name", [found[1]])
    elif found := _IMPORT_OF_THE_PROJECT.fullmatch(piece):
        return Statement(text, "name", words_in(found[1]) - {"as"})
    return Statement(text, "", ())


class Cutting:
    """Chooses the statements of one module that some names need."""

    def __init__(self, text: str, kinds: Collection[str]) -> None:
        """Only statements of these kinds are ever left out."""
        self._statements = list(statements_in(text))
        self._binding: defaultdict[str, list[int]] = defaultdict(list)
        """The numbers of the statements that bind each name, and that may be left out."""
        self._kept: set[int] = set()
        self._needed: set[str] = set()
        self._rebound: set[str] = set()
        """The needed names that several statements bind."""
        self.words: set[str] = set()
        """The words of the statements that are kept so far."""
        for number, statement in enumerate(self._statements):
            if statement.kind in kinds and (statement.kind != "name" or self._is_used(statement)):
                for name in statement.names:
                    self._binding[name].append(number)
            else:
                self._keep(number)

    def _is_used(self, statement: Statement) -> bool:
        """An import or a constant that no definition mentions may be there for what it does, so it stays."""
        return self._mentioned.issuperset(statement.names)

    @cached_property
    def _mentioned(self) -> set[str]:
        return set(_WORD.findall("".join(each.text for each in self._statements if each.kind != "name")))

    def _keep(self, number: int) -> None:
        self._kept.add(number)
        self.words |= words_in(self._statements[number].text)

    def need(self, names: Collection[str]) -> None:
        """Keep the statements that bind these names, and those that any kept statement mentions."""
        while True:
            wanted = set()
            for name in (self.words | set(names)) - self._needed:
                self._needed.add(name)
                wanted.update(self._binding.get(name, ())[-1:])
                if len(self._binding.get(name, ())) > 1:
                    self._rebound.add(name)
            for name in self._rebound:
                wanted.update(self._bindings_in_force(name))
            if wanted <= self._kept:
                return
            for number in wanted - self._kept:
                self._keep(number)

    def _bindings_in_force(self, name: str) -> Iterator[int]:
        """Yield the statements that have last bound a name when a kept one runs, and each case of that name."""
        numbers = self._binding[name]
        yield from (number for number in numbers if self._statements[number].kind == "decorated")
        users = [number for number in self._kept if number not in numbers or self._uses_own_name(number, name)]
        yield from (numbers[index - 1] for number in users if (index := bisect_left(numbers, number)))

    def _uses_own_name(self, number: int, name: str) -> bool:
        return len(re.findall(rf"\b{name}\b", self._statements[number].text)) > 1

    def excerpt(self) -> Excerpt:
        """Return the module as it is cut so far."""
        kept, rest = [], []
        for number, statement in enumerate(self._statements):
            gap = "\n" * statement.text.count("\n")
            kept.append(statement.text if number in self._kept else gap)
            is_for_both = statement.text.startswith("from __future__")
            rest.append(gap if number in self._kept and not is_for_both else statement.text)
        return Excerpt("".join(kept), "".join(rest), self._binding.keys() - self._needed)


class Excerpt(NamedTuple):
    """A module in two parts, each with the lines of the whole."""

    text: str
    rest: str
    """What has been left out."""
    names_left_out: Collection[str]


_running: dict[str, tuple[bytes, str]] = {}
"""For each file of which only an excerpt has been run, its whole source and that excerpt."""


def note_running(file: str, source: bytes, excerpt: Excerpt | None) -> None:
    """Say that a file has just been run with this source: only an excerpt of it, or else all."""
    if excerpt is None:
        _running.pop(file, None)
    else:
        _running[file] = source, excerpt.text


def running_source(file: str) -> bytes | str:
    """Return as much of a file's source as has been run. Its functions compile to the code that they have."""
    source = Path(file).read_bytes()
    whole, excerpt = _running.get(file, (None, ""))
    return excerpt if whole == source else source
