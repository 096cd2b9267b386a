"""One top-level declaration of a header.

Each is parsed by itself, so that one which pycparser cannot read costs only the types that need it. pycparser does not
know GCC's attributes, so they are kept beside the tokens.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pycparser import c_parser

from ..support.errors import InputError
from .preprocess import Token

TYPE_KEYWORDS = {"char", "short", "int", "long", "float", "double", "signed", "unsigned", "void", "_Bool", "__int128"}
TYPE_KEYWORDS |= {"struct", "union", "enum", "const", "volatile"}
_KEYWORDS = TYPE_KEYWORDS | {"typedef", "extern", "static"}
_FIRST_TOKENS_LINE = 2
"""pycparser is given the typedefs on its first line, and then one token to a line."""


class Attribute(NamedTuple):
    """One of GCC's attributes, such as `aligned(4)`. `_Alignas` counts as one that is named "alignas"."""

    name: str
    argument: list[Token]


@dataclass
class Statement:
    """The tokens of a declaration, up to and with its semicolon. A position is an index into `tokens`."""

    tokens: list[Token] = field(default_factory=list)
    tag_attributes: dict[str, list[Attribute]] = field(default_factory=dict)
    """The attributes of each struct, union and enum that it defines, by tag."""
    tag_packs: dict[str, int] = field(default_factory=dict)
    """The limit of `#pragma pack` at the end of each of those."""
    other_attributes: list[tuple[int, Attribute]] = field(default_factory=list)
    """The attributes of its members and typedefs, each with the position of the token that follows it."""

    def parse(self, typedefs: Collection[str]) -> list[Any]:
        """Return pycparser's nodes for this statement, given the names of the typedefs before it."""
        texts = [token.text for token in self.tokens]
        used_typedefs = dict.fromkeys(text for text in texts if text in typedefs)
        first_line = "".join(f"typedef int {name};" for name in used_typedefs)
        try:
            nodes = c_parser.CParser().parse("\n".join([first_line, *texts])).ext
        except Exception as error:  # pycparser raises many kinds, on what is not C
            position = self._position_of_error(error, typedefs)
            excerpt = " ".join(texts[position : position + 4])
            raise InputError(
                f"{self.tokens[position].place}: `{excerpt:.80}` is not understood. If a type or macro there comes "
                "from elsewhere, name that header first, or give it in defines="
            ) from None
        return list(nodes[len(used_typedefs) :])

    def mentions(self, name: str) -> bool:
        """Return whether a name occurs anywhere in this statement."""
        return any(token.text == name for token in self.tokens)

    def place(self, node: Any) -> str:
        """Return the file and line that a node of this statement comes from."""
        return self.tokens[self._position_of_node(node)].place

    def attributes(self, declaration: Any) -> list[Attribute]:
        """Return the attributes of a member or typedef. In `A int B x C, y D`, x has A, B and C; y has A, B and D."""
        if not (self.other_attributes and declaration.name):
            return []
        node = declaration.type
        while not hasattr(node, "declname"):
            node = node.type
        name_position = self._position_of_node(node)
        positions = sorted({*self._walk(name_position, step=-1), *self._walk(name_position, step=1)})
        separators = list(self._separators(positions))
        own_start = max((each for each in separators if each < name_position), default=-1)
        own_end = min(each for each in separators if each > name_position)
        applying = {each for each in positions if each < separators[0] or own_start < each <= own_end}
        return [attribute for position, attribute in self.other_attributes if position in applying]

    def _position_of_line(self, line: int) -> int:
        return max(0, min(line - _FIRST_TOKENS_LINE, len(self.tokens) - 1))

    def _position_of_node(self, node: Any) -> int:
        return self._position_of_line(node.coord.line) if node.coord else 0

    def _position_of_error(self, error: Exception, typedefs: Collection[str]) -> int:
        """The usual cause is a type that is not declared, and for that pycparser gives no place."""
        previous = ";"
        for position, token in enumerate(self.tokens):
            should_be_a_type = previous in (";", "{", "typedef", "extern") and token.text.isidentifier()
            if should_be_a_type and token.text not in typedefs and token.text not in _KEYWORDS:
                return position
            previous = token.text
        line = re.search(r":(\d+):", str(error))
        return self._position_of_line(int(line[1])) if line else 0

    def _walk(self, start: int, step: int) -> Iterator[int]:
        """Yield the positions from `start` to one end of its declaration, leaving out those within braces."""
        forwards = step > 0
        depth = 0
        for position in range(start, len(self.tokens) if forwards else -1, step):
            text = self.tokens[position].text
            if text == "{":
                depth += step
            elif text == "}":
                depth -= step
            if depth < 0:
                return
            if depth > 0:
                continue
            if text != ";" or forwards:  # a semicolon behind `start` belongs to the declaration before
                yield position
            if text == ";":
                return

    def _separators(self, positions: list[int]) -> Iterator[int]:
        """Yield the positions of the commas and the semicolon that end each declarator."""
        depth = 0
        for position in positions:
            text = self.tokens[position].text
            if text == "(":
                depth += 1
            elif text == ")":
                depth -= 1
            elif depth == 0 and text in (",", ";"):
                yield position
