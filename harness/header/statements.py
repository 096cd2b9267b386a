"""A header's top-level declarations, each parsed by itself, so that one which pycparser cannot read
costs only the types that need it. GCC's attributes are taken out first, and kept beside the tree."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from pycparser import c_parser

from ..support.errors import InputError
from .preprocess import Word

UNNAMED = "__unnamed_"
"""Starts the tag that is given to a struct, union or enum with none."""
Attributes = list[tuple[str, list[Word]]]
"""Each with its argument."""

TYPE_WORDS = {"char", "short", "int", "long", "float", "double", "signed", "unsigned", "void", "_Bool", "__int128"}
TYPE_WORDS |= {"struct", "union", "enum", "const", "volatile"}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_EXTENSIONS = {"__attribute__", "__attribute", "_Alignas", "alignas", "__asm__", "__asm", "asm", "__declspec"}


@dataclass
class Statement:
    words: list[Word] = field(default_factory=list)
    of_tags: dict[str, Attributes] = field(default_factory=dict)
    packs: dict[str, int] = field(default_factory=dict)
    loose: list[tuple[int, Attributes]] = field(default_factory=list)
    """Those of members and typedefs, by the position of the word that follows them."""

    def parse(self, typedefs: Collection[str]) -> list[Any]:
        """With one word to a line, a node's line is the position of its word."""
        used = dict.fromkeys(word.text for word in self.words if word.text in typedefs)
        text = "".join(f"typedef int {name};" for name in used) + "\n" + "\n".join(word.text for word in self.words)
        try:
            return list(c_parser.CParser().parse(text).ext[len(used) :])
        except Exception as error:  # of many kinds, on what is not C
            line = re.search(r":(\d+):", str(error))
            at = max(0, min(int(line[1]) - 2, len(self.words) - 1)) if line else 0
            at = next(self._unknown_types(typedefs), at)
            near = " ".join(word.text for word in self.words[at : at + 4])
            raise InputError(
                f"{self.words[at].place}: `{near:.80}` is not understood. If a type or macro there comes from "
                "elsewhere, name that header first, or give it in defines="
            ) from None

    def _unknown_types(self, typedefs: Collection[str]) -> Iterator[int]:
        """The usual cause of an error, for which pycparser gives no place."""
        texts = [word.text for word in self.words]
        for n, (before, text) in enumerate(zip([";", *texts], texts, strict=False)):
            starts = before in (";", "{", "typedef", "extern") and text.isidentifier()
            if starts and text not in typedefs and text not in TYPE_WORDS | {"typedef", "extern", "static"}:
                yield n

    def place(self, node: Any) -> str:
        return self.words[self._position(node)].place

    def _position(self, node: Any) -> int:
        return max(0, min(node.coord.line - 2, len(self.words) - 1)) if node.coord else 0

    def attributes(self, declaration: Any) -> Attributes:
        """In `A int B x C, y D`, x has A, B and C, and y has A, B and D."""
        if not (self.loose and declaration.name):
            return []
        node = declaration.type
        while not hasattr(node, "declname"):
            node = node.type
        at = self._position(node)
        level = sorted({*self._level(at, -1), *self._level(at, 1)})
        depths = accumulate((self.words[n].text == "(") - (self.words[n].text == ")") for n in level)
        ends = [n for n, depth in zip(level, depths, strict=True) if not depth and self.words[n].text in (",", ";")]
        start, end = max((n for n in ends if n < at), default=-1), min(n for n in ends if n > at)
        applying = {n for n in level if n < ends[0] or start < n <= end}
        return [each for n, attributes in self.loose if n in applying for each in attributes]

    def _level(self, start: int, step: int) -> Iterator[int]:
        """The positions from `start` to that end of its declaration, but for those in braces within it."""
        depth = 0
        for n in range(start, len(self.words) if step > 0 else -1, step):
            text = self.words[n].text
            depth += step * ((text == "{") - (text == "}"))
            if depth < 0 or (depth == 0 and text == ";" and step < 0):
                return
            if depth == 0:
                yield n
            if depth == 0 and text == ";":
                return


def _end(words: Sequence[Word], start: int) -> int:
    """The position after the bracket that closes the one at `start`."""
    opening, depth = words[start].text, 0
    for n in range(start, len(words)):
        depth += (words[n].text == opening) - (words[n].text == _CLOSING[opening])
        if not depth:
            return n + 1
    raise InputError(f"{words[start].place}: this {opening} is never closed")


def _extensions(words: Sequence[Word], at: int) -> tuple[Attributes, int]:
    """The attributes from `at` on, and where they end."""
    found: Attributes = []
    while at + 1 < len(words) and words[at].text in _EXTENSIONS and words[at + 1].text == "(":
        kind, end = words[at].text, _end(words, at + 1)
        if "lignas" in kind:
            found.append(("alignas", list(words[at + 1 : end])))
        n = at + 3 if "attribute" in kind else end
        while n < end - 2:
            following = _end(words, n + 1) if words[n + 1].text == "(" else n + 1
            found.append((words[n].text.strip("_"), list(words[n + 2 : following - 1])))
            n = following + (words[following].text == ",")
        at = end
    return found, at


def split(words: Sequence[Word]) -> Iterator[Statement]:
    """Functions' bodies and variables' initial values are left out."""
    words = [*words, Word(";"), Word(";")]
    statement, at = Statement(), 0
    open_tags: list[str] = []
    while at < len(words):
        attributes, at = _extensions(words, at)
        kept, word = statement.words, words[at]
        statement.loose += [(len(kept), attributes)] * bool(attributes)
        at += 1
        if word.text in ("struct", "union", "enum"):
            attributes, at = _extensions(words, at)
            named = words[at].text.isidentifier()
            tag = words[at] if named else word._replace(text=f"{UNNAMED}{at}")
            at += named
            kept += [word, tag]
            if words[at].text == "{":
                _end(words, at)
                statement.of_tags[tag.text] = attributes
                open_tags.append(tag.text)
                kept.append(words[at])
                at += 1
        elif word.text == "}" and open_tags:
            attributes, at = _extensions(words, at)
            statement.packs[open_tags[-1]] = word.pack
            statement.of_tags[open_tags.pop()] += attributes
            kept.append(word)
        elif word.text == "{":
            at = _end(words, at - 1)
            if kept and kept[-1].text == "=":
                kept.pop()
            elif not open_tags:
                statement = Statement()
        elif word.text == ";" and not open_tags:
            if kept:
                kept.append(word)
                yield statement
            statement = Statement()
        else:
            kept.append(word)
