"""What a header declares. A type is worked out only when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from pycparser import c_ast

from ..platforms.c_types import Target
from ..support.errors import InputError
from .constants import Evaluator
from .model import ArrayOf, CType, Member, Number, PointerTo, lay_out
from .preprocess import Word
from .statements import TYPE_WORDS, UNNAMED, Attributes, Statement, split

Declared = tuple[Any, Statement]
_MODES = {"QI": 1, "byte": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16}


class Incomplete(InputError):
    """A type with no size, which a pointer may still point at."""


class Scope:
    def __init__(self, target: Target, words: Sequence[Word]) -> None:
        self.target = target
        self.typedefs: dict[str, Declared] = {}
        self.tags: dict[str, Declared] = {}
        self.variables: dict[str, Declared] = {}
        self.enumerators: dict[str, str] = {}  # an enumerator: its enum's tag
        self._values: dict[str, int] = {}
        self._unread: list[tuple[Statement, InputError]] = []
        self.tagged = cache(self._tagged)
        for statement in split(words):
            try:
                for node in statement.parse(self.typedefs):
                    self._note(node, statement)
            except InputError as error:
                self._unread.append((statement, error))

    def _note(self, node: Any, statement: Statement) -> None:
        if isinstance(node, c_ast.Typedef):
            self.typedefs.setdefault(node.name, (node, statement))
        elif isinstance(node, c_ast.Decl) and node.name and not isinstance(node.type, c_ast.FuncDecl):
            self.variables[node.name] = node, statement
        pending = [node] if statement.of_tags else []
        for inner in pending:
            if getattr(inner, "decls", None) is not None or getattr(inner, "values", None):
                self.tags.setdefault(inner.name, (inner, statement))
            if isinstance(inner, c_ast.Enum) and inner.values:
                self.enumerators |= {each.name: inner.name for each in _enumerators(inner)}
            pending += inner

    def unknown(self, what: str, name: str, known: Iterable[str]) -> InputError:
        """If a declaration that could not be read names it, that is the likely cause."""
        naming = [(name not in s.of_tags, e) for s, e in self._unread if any(word.text == name for word in s.words)]
        if naming:
            return Incomplete(str(min(naming, key=lambda each: each[0])[1]))
        near = get_close_matches(name, list(known), 1)
        return Incomplete(f"the header defines no {what} {name}" + (f": did you mean {near[0]}?" if near else ""))

    def named(self, name: str) -> CType:
        """A typedef, or a tag with or without its keyword."""
        if name in self.typedefs:
            node, statement = self.typedefs[name]
            type = self._with_mode(self.type(node.type, statement), attributes := statement.attributes(node))
            return replace(type, alignment=self._aligned(attributes) or type.alignment)
        return self.tagged(name.rpartition(" ")[2])

    def variable(self, name: str) -> CType:
        if name not in self.variables:
            raise self.unknown("variable", name, self.variables)
        node, statement = self.variables[name]
        return self.type(node.type, statement)

    def evaluate(self, words: Sequence[Word]) -> int:
        (statement,) = split([Word("int"), Word("x"), Word("["), *words, Word("]")])
        (node,) = statement.parse(self.typedefs)
        return Evaluator(self, statement).value(node.type.dim)[0]

    def enumerator(self, name: str) -> int | None:
        if name in self.enumerators and name not in self._values:
            self.tagged(self.enumerators[name])
        return self._values.get(name)

    def type(self, node: Any, statement: Statement) -> CType:
        match node:
            case c_ast.TypeDecl():
                return self.type(node.type, statement)
            case c_ast.Struct() | c_ast.Union() | c_ast.Enum():
                return self.tagged(node.name)
            case c_ast.IdentifierType() if node.names[0] in self.typedefs:
                return self.named(node.names[0])
            case c_ast.IdentifierType() if "void" not in node.names:
                return self._number(node.names)
            case c_ast.PtrDecl():
                return PointerTo(self.target.pointer, self.target.pointer, lambda: self._complete(node.type, statement))
            case c_ast.ArrayDecl():
                element = self.type(node.type, statement)
                length = Evaluator(self, statement).value(node.dim)[0] if node.dim else 0
                if length < 0:
                    raise InputError(f"{statement.place(node)}: an array has a length of {length}")
                return ArrayOf(element.size * length, element.alignment, element, length)
        raise Incomplete(f"{statement.place(node)}: this type has no size")

    def _complete(self, node: Any, statement: Statement) -> CType | None:
        try:
            return self.type(node, statement)
        except Incomplete:
            return None

    def _sized(self, size: int, kind: Any) -> Number:
        return Number(size, min(size, self.target.most_aligned), kind)

    def _number(self, names: Sequence[str]) -> Number:
        target, longs = self.target, names.count("long")
        if "float" in names or "double" in names:
            size = 4 if "float" in names else target.long_double if longs else 8
            type = self._sized(size, "float")
            return replace(type, size=2 * size, kind="unsigned") if "_Complex" in names else type
        if "_Bool" in names:
            return Number(1, 1, "bool")
        sizes = {"char": 1, "short": 2, "__int128": 16}
        size = next((sizes[name] for name in names if name in sizes), (4, target.long, 8)[min(longs, 2)])
        unsigned = "unsigned" in names or (list(names) == ["char"] and not target.signed_char)
        return self._sized(size, "unsigned" if unsigned else "signed")

    def _with_mode(self, type: CType, attributes: Attributes) -> CType:
        for name, argument in attributes:
            size = _MODES.get(argument[0].text.strip("_")) if argument else None
            if name == "mode" and size and isinstance(type, Number):
                type = self._sized(size, type.kind)
            elif name in ("mode", "vector_size") and argument:
                raise InputError(f"{argument[0].place}: this {name} attribute is not modelled")
        return type

    def _aligned(self, attributes: Attributes) -> int:
        arguments = [words for name, words in attributes if name == "aligned"]
        for words in (words for name, words in attributes if name == "alignas"):
            is_type = words[1].text in self.typedefs or words[1].text in TYPE_WORDS
            arguments.append([Word("_Alignof")] * is_type + words)
        return max((self.evaluate(words) if words else self.target.most_aligned for words in arguments), default=0)

    def _tagged(self, tag: str) -> CType:
        if tag not in self.tags:
            raise self.unknown("type", tag, [*self.typedefs, *(t for t in self.tags if not t.startswith(UNNAMED))])
        node, statement = self.tags[tag]
        attributes = statement.of_tags[tag]
        if isinstance(node, c_ast.Enum):
            return self._enum(node, statement, _packed(attributes))
        members = [self._member(each, statement) for each in node.decls if _takes_room(each)]
        options = _packed(attributes), self._aligned(attributes), statement.packs[tag]
        return lay_out(self.target, tag, isinstance(node, c_ast.Union), members, *options)

    def _member(self, node: Any, statement: Statement) -> Member:
        attributes = statement.attributes(node)
        type = self._with_mode(self.type(node.type, statement), attributes)
        width = Evaluator(self, statement).value(node.bitsize)[0] if node.bitsize else None
        if width is not None and not (isinstance(type, Number) and 0 <= width <= 8 * type.size):
            raise InputError(f"{statement.place(node)}: {node.name or 'a bit field'} cannot have {width} bits")
        return Member(node.name or "", type, width, _packed(attributes), self._aligned(attributes))

    def _enum(self, node: Any, statement: Statement, packed: bool) -> Number:
        values = [-1]
        for each in _enumerators(node):
            values.append(Evaluator(self, statement).value(each.value)[0] if each.value else values[-1] + 1)
            self._values[each.name] = values[-1]
        low, high = min(values[1:]), max(values[1:])
        sizes = (1, 2, 4, 8) if packed or self.target.short_enums else (4, 8)
        types = [self._sized(size, "signed" if low < 0 else "unsigned") for size in sizes]
        return next((type for type in types if (type.wrap(low), type.wrap(high)) == (low, high)), types[-1])


def _enumerators(enum: Any) -> list[Any]:
    return [each for each in enum.values if isinstance(each, c_ast.Enumerator)]


def _packed(attributes: Attributes) -> bool:
    return any(name == "packed" for name, _ in attributes)


def _takes_room(node: Any) -> bool:
    """A tagged struct with no name after it only declares its tag."""
    if not isinstance(node, c_ast.Decl):
        return False
    is_record = isinstance(node.type, c_ast.Struct | c_ast.Union)
    return bool(node.name or node.bitsize or (is_record and node.type.name.startswith(UNNAMED)))
