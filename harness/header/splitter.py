"""Cuts a header's tokens into statements, and takes out what pycparser cannot read or need not see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..support.errors import InputError
from .preprocess import Token
from .statements import Attribute, Statement

UNNAMED = "__unnamed_"
"""A struct, union or enum that has no tag is given one that starts like this."""

_CLOSING_BRACKETS = {"(": ")", "{": "}"}
_ATTRIBUTE_LISTS = {"__attribute__", "__attribute"}
_ALIGNMENT_SPECIFIERS = {"_Alignas", "alignas"}
_EXTENSIONS = {*_ATTRIBUTE_LISTS, *_ALIGNMENT_SPECIFIERS, "__asm__", "__asm", "asm", "__declspec"}


def split(tokens: Sequence[Token]) -> Iterator[Statement]:
    """Yield the top-level declarations. Function definitions and initial values in braces are left out."""
    return _Splitter(_with_own_bool(tokens)).statements()


def _with_own_bool(tokens: Sequence[Token]) -> Sequence[Token]:
    """Rename `_Bool` if the header declares it, as one for an old compiler may. To pycparser it is a keyword."""
    if not any(token.text == "_Bool" and following.text == ";" for token, following in pairwise(tokens)):
        return tokens
    return [token._replace(text="_Bool_") if token.text == "_Bool" else token for token in tokens]


class _Splitter:
    """Walks through the tokens once, and gathers them into statements."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = [*tokens, Token(";"), Token(";")]  # the two semicolons make it safe to look ahead
        self._position = 0
        self._statement = Statement()
        self._open_tags: list[str] = []
        """The structs, unions and enums whose closing brace is still to come, the innermost last."""

    def statements(self) -> Iterator[Statement]:
        """Yield each statement once its semicolon has been read."""
        while self._position < len(self._tokens):
            statement = self._statement
            statement.other_attributes += [(len(statement.tokens), each) for each in self._take_attributes()]
            token = self._take()
            if token.text in ("struct", "union", "enum"):
                self._read_tag(token)
            elif token.text == "}" and self._open_tags:
                self._close_tag(token)
            elif token.text == "{":
                self._skip_braces()
            elif token.text == ";" and not self._open_tags:
                if statement.tokens:
                    statement.tokens.append(token)
                    yield statement
                self._statement = Statement()
            else:
                statement.tokens.append(token)

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._position + ahead].text

    def _take(self) -> Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def _read_tag(self, keyword: Token) -> None:
        attributes = self._take_attributes()
        has_tag = self._peek().replace("$", "_").isidentifier()
        tag = self._take() if has_tag else keyword._replace(text=f"{UNNAMED}{self._position}")
        self._statement.tokens += [keyword, tag]
        if self._peek() == "{":
            self._after_brackets(self._position)  # which refuses a brace that is never closed
            self._statement.tag_attributes[tag.text] = attributes
            self._open_tags.append(tag.text)
            self._statement.tokens.append(self._take())

    def _close_tag(self, brace: Token) -> None:
        tag = self._open_tags.pop()
        self._statement.tag_packs[tag] = brace.pack
        self._statement.tag_attributes[tag] += self._take_attributes()
        self._statement.tokens.append(brace)

    def _skip_braces(self) -> None:
        """Skip an initial value or a function's body, whose opening brace has just been taken."""
        self._position = self._after_brackets(self._position - 1)
        tokens = self._statement.tokens
        if tokens and tokens[-1].text == "=":
            tokens.pop()
        elif not self._open_tags:
            self._statement = Statement()

    def _after_brackets(self, start: int) -> int:
        """Return the position after the bracket that closes the one at `start`."""
        opening = self._tokens[start]
        depth = 0
        for position in range(start, len(self._tokens)):
            text = self._tokens[position].text
            if text == opening.text:
                depth += 1
            elif text == _CLOSING_BRACKETS[opening.text]:
                depth -= 1
            if depth == 0:
                return position + 1
        raise InputError(f"{opening.place}: this {opening.text} is never closed")

    def _take_attributes(self) -> list[Attribute]:
        """Take all the extensions that come next, and return those that may change a layout."""
        attributes = []
        while self._peek() in _EXTENSIONS and self._peek(1) == "(":
            keyword = self._take().text
            end = self._after_brackets(self._position)
            if keyword in _ALIGNMENT_SPECIFIERS:
                attributes.append(Attribute("alignas", self._tokens[self._position : end]))
            elif keyword in _ATTRIBUTE_LISTS:
                attributes += self._attributes_between(self._position + 2, end - 2)  # within the double brackets
            self._position = end
        return attributes

    def _attributes_between(self, position: int, end: int) -> Iterator[Attribute]:
        """Yield the attributes in a list such as `packed, aligned(4)`."""
        while position < end:
            name = self._tokens[position].text.strip("_")
            position += 1
            argument = []
            if self._tokens[position].text == "(":
                after_argument = self._after_brackets(position)
                argument = self._tokens[position + 1 : after_argument - 1]
                position = after_argument
            yield Attribute(name, argument)
            if self._tokens[position].text == ",":
                position += 1
