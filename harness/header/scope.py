"""The names that a header declares, and their types."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from pycparser import c_ast

from ..support.errors import InputError
from .constants import Evaluator
from .model import CArray, CNumber, CPointer, CType, Member, NumberKind, Prototype, Record
from .placement import Packing, lay_out
from .preprocess import Token
from .splitter import UNNAMED, split
from .statements import TYPE_KEYWORDS, Attribute, Statement
from .target import Target

_MOST_TYPEDEFS = 100
"""How many typedefs may stand for each other in a row. Only one that stands for itself gets that far."""
_SIZES_BY_MODE = {"QI": 1, "byte": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16}
_SIZES_BY_KEYWORD = {"char": 1, "short": 2, "__int128": 16}


class _Declaration(NamedTuple):
    node: Any
    statement: Statement


class Scope:
    """All that a header declares. A type is worked out only when it is asked for, so others cannot spoil it."""

    def __init__(self, target: Target, tokens: Sequence[Token]) -> None:
        self.target = target
        self._typedefs: dict[str, _Declaration] = {}
        self._tags: dict[str, _Declaration] = {}
        self._variables: dict[str, _Declaration] = {}
        self._functions: dict[str, _Declaration] = {}
        self._tags_by_enumerator: dict[str, str] = {}
        self._enumerator_values: dict[str, int] = {}
        self._types_by_tag: dict[str, CType] = {}
        self._unread: list[tuple[Statement, InputError]] = []
        for statement in split(tokens):
            try:
                for node in statement.parse(self._typedefs):
                    self._declare(node, statement)
            except InputError as error:
                self._unread.append((statement, error))

    def _declare(self, node: Any, statement: Statement) -> None:
        if isinstance(node, c_ast.Typedef):
            self._typedefs.setdefault(node.name, _Declaration(node, statement))
        elif isinstance(node, c_ast.Decl) and node.name and not isinstance(node.type, c_ast.FuncDecl):
            self._variables[node.name] = _Declaration(node, statement)
        elif isinstance(node, c_ast.Decl) and node.name and node.type.args:  # `f()` says nothing of the parameters.
            self._functions[node.name] = _Declaration(node, statement)
        if statement.tag_attributes:
            self._declare_tags(node, statement)

    def _declare_tags(self, node: Any, statement: Statement) -> None:
        """Note every struct, union and enum that is defined within a node. In C they are all global."""
        if isinstance(node, c_ast.Struct | c_ast.Union) and node.decls is not None:
            self._tags.setdefault(node.name, _Declaration(node, statement))
        elif isinstance(node, c_ast.Enum) and node.values:
            self._tags.setdefault(node.name, _Declaration(node, statement))
            self._tags_by_enumerator |= {each.name: node.name for each in _enumerators(node)}
        for child in node:
            self._declare_tags(child, statement)

    # The names that there are.

    @property
    def variable_names(self) -> list[str]:
        """The names of the global variables."""
        return list(self._variables)

    @property
    def enumerator_names(self) -> list[str]:
        """The names of the enumerators."""
        return list(self._tags_by_enumerator)

    def typedefs_of_tags(self) -> dict[str, str]:
        """Return the tag that each typedef directly stands for, if it does, in the order of the header."""
        tags = {}
        for name, (node, _) in self._typedefs.items():
            if isinstance(node.type, c_ast.TypeDecl) and isinstance(node.type.type, c_ast.Struct | c_ast.Union):
                tags[name] = node.type.type.name
        return tags

    def record_tags(self) -> list[str]:
        """Return the tag of each struct and union that the header defines, even if it could not be read."""
        tags = [tag for tag, (node, _) in self._tags.items() if not isinstance(node, c_ast.Enum)]
        for statement, _ in self._unread:
            tags += statement.tag_attributes
        return tags

    def unknown(self, what: str, name: str, known: Iterable[str]) -> InputError:
        """Return the refusal of a name. If a statement that could not be read has that name, it is the likely cause."""
        defining = [error for statement, error in self._unread if name in statement.tag_attributes]
        mentioning = [error for statement, error in self._unread if statement.mentions(name)]
        if mentioning:
            return InputError(str((defining or mentioning)[0]))
        message = f"the header defines no {what} {name}"
        close = get_close_matches(name, list(known), 1)
        if close:
            message += f": did you mean {close[0]}?"
        return InputError(message)

    # What they stand for.

    def named_type(self, name: str) -> CType:
        """Return the type of a typedef, or of a tag with or without its keyword."""
        if name not in self._typedefs:
            return self.tagged_type(name.rpartition(" ")[2])
        node, statement = self._typedefs[name]
        attributes = statement.attributes(node)
        type = self._with_mode(self.type_of(node.type, statement), attributes)
        return replace(type, alignment=self._alignment_asked_for(attributes) or type.alignment)

    def named_record(self, name: str) -> Record:
        """Return the struct or union of this name, or refuse."""
        type = self.named_type(name)
        if not isinstance(type, Record):
            raise InputError(f"{name} is no struct or union")
        return type

    def tagged_type(self, tag: str) -> CType:
        """Return the struct, union or enum that has this tag."""
        if tag not in self._tags:
            own_tags = [each for each in self._tags if not each.startswith(UNNAMED)]
            raise self.unknown("type", tag, [*self._typedefs, *own_tags])
        if tag not in self._types_by_tag:
            node, statement = self._tags[tag]
            define = self._enum if isinstance(node, c_ast.Enum) else self._record
            self._types_by_tag[tag] = define(node, statement)
        return self._types_by_tag[tag]

    def variable(self, name: str) -> CType | None:
        """Return the type of a global variable, or None if there is none of this name."""
        if name not in self._variables:
            return None
        node, statement = self._variables[name]
        return self.type_of(node.type, statement)

    def add_prototype(self, tokens: Sequence[Token]) -> str:
        """Declare the one function that these tokens declare, and return its name."""
        declarations = [_Declaration(node, each) for each in split(tokens) for node in each.parse(self._typedefs)]
        node = declarations[0].node if len(declarations) == 1 else None
        if not (isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.FuncDecl) and node.type.args):
            raise InputError(f"{tokens[0].place} must declare one function with its parameters, as `int f(void)` does")
        self._functions[node.name] = declarations[0]
        self.prototype(node.name)  # which refuses a type that is not known
        return str(node.name)

    def prototype(self, name: str) -> Prototype | None:
        """Return the prototype of a function, or None if none of this name is declared with its parameters."""
        if name not in self._functions:
            return None
        node, statement = self._functions[name]
        listed = [each for each in node.type.args.params if not isinstance(each, c_ast.EllipsisParam)]
        if any(isinstance(each, c_ast.ID) for each in listed):
            raise InputError(f"{statement.place(node)}: a parameter of {name} has a type that is not declared")
        parameters = tuple(
            (each.name or "", self._parameter(each.type, statement)) for each in listed if not self._is_void(each.type)
        )
        result = None if self._is_void(node.type.type) else self.type_of(node.type.type, statement)
        never_returns = "_Noreturn" in node.funcspec or any(
            each.name == "noreturn" for each in statement.attributes(node)
        )
        return Prototype(parameters, result, len(listed) < len(node.type.args.params), never_returns)

    def _behind_typedefs(self, node: Any) -> Iterator[Any]:
        """Yield the node of a type, and then those of the typedefs that it stands for."""
        for _ in range(_MOST_TYPEDEFS):
            yield node
            inner = node.type if isinstance(node, c_ast.TypeDecl) else None
            if not isinstance(inner, c_ast.IdentifierType) or inner.names[0] not in self._typedefs:
                return
            node = self._typedefs[inner.names[0]].node.type

    def _is_void(self, node: Any) -> bool:
        *_, bare = self._behind_typedefs(node)
        return isinstance(bare, c_ast.TypeDecl) and getattr(bare.type, "names", None) == ["void"]

    def _parameter(self, node: Any, statement: Statement) -> CType:
        """Return the type of a parameter. In place of an array or a function, C passes a pointer."""
        *_, bare = self._behind_typedefs(node)
        if isinstance(bare, c_ast.ArrayDecl):
            return self._pointer(bare.type, statement)
        if isinstance(bare, c_ast.FuncDecl):
            return self._pointer(bare, statement)
        return self.type_of(node, statement)

    def _pointer(self, target: Any, statement: Statement) -> CPointer:
        size = self.target.platform.pointer_size
        nodes = list(self._behind_typedefs(target))
        return CPointer(
            size,
            size,
            lambda: self._type_if_known(target, statement),
            is_to_function=isinstance(nodes[-1], c_ast.FuncDecl),
            is_to_const=any("const" in getattr(each, "quals", ()) for each in nodes),
        )

    def enumerator(self, name: str) -> int | None:
        """Return the value of an enumerator, or None if there is none of this name."""
        if name in self._tags_by_enumerator and name not in self._enumerator_values:
            self.tagged_type(self._tags_by_enumerator[name])  # which gives all its enumerators their values
        return self._enumerator_values.get(name)

    def evaluate(self, expression: Sequence[Token]) -> int:
        """Return the value of a constant expression. It is parsed as the length of an array."""
        (statement,) = split([Token("int"), Token("x"), Token("["), *expression, Token("]")])
        (node,) = statement.parse(self._typedefs)
        return Evaluator(self, statement).value(node.type.dim)

    def type_of(self, node: Any, statement: Statement) -> CType:
        """Return the type that a node of pycparser describes. It refuses one with no size."""
        match node:
            case c_ast.TypeDecl():
                return self.type_of(node.type, statement)
            case c_ast.Struct() | c_ast.Union() | c_ast.Enum():
                return self.tagged_type(node.name)
            case c_ast.IdentifierType() if node.names[0] in self._typedefs:
                return self.named_type(node.names[0])
            case c_ast.IdentifierType() if "void" not in node.names:
                return self._number(node.names)
            case c_ast.PtrDecl():
                return self._pointer(node.type, statement)
            case c_ast.ArrayDecl():
                return self._array(node, statement)
        raise InputError(f"{statement.place(node)}: this type has no size")

    def _type_if_known(self, node: Any, statement: Statement) -> CType | None:
        try:
            return self.type_of(node, statement)
        except InputError:  # a pointer has its size whatever it points at
            return None

    def _array(self, node: Any, statement: Statement) -> CArray:
        element = self.type_of(node.type, statement)
        length = Evaluator(self, statement).value(node.dim) if node.dim else 0
        if length < 0:
            raise InputError(f"{statement.place(node)}: an array has a length of {length}")
        return CArray(element.size * length, element.alignment, element, length)

    def _sized(self, size: int, kind: NumberKind) -> CNumber:
        return CNumber(size, min(size, self.target.dialect.largest_alignment), kind)

    def _number(self, keywords: Sequence[str]) -> CNumber:
        dialect = self.target.dialect
        if "float" in keywords or "double" in keywords:
            return self._float(keywords)
        if "_Bool" in keywords:
            return CNumber(1, 1, "bool")
        size = (4, dialect.long_size, 8)[min(keywords.count("long"), 2)]
        for keyword in keywords:
            size = _SIZES_BY_KEYWORD.get(keyword, size)
        is_plain_char = list(keywords) == ["char"]
        is_unsigned = "unsigned" in keywords or (is_plain_char and not dialect.char_is_signed)
        return self._sized(size, "unsigned" if is_unsigned else "signed")

    def _float(self, keywords: Sequence[str]) -> CNumber:
        size = 8
        if "float" in keywords:
            size = 4
        elif "long" in keywords:
            size = self.target.dialect.long_double_size
        type = self._sized(size, "float")
        if "_Complex" in keywords:  # no field type has two parts, so it is taken as raw bits
            return replace(type, size=2 * size, kind="unsigned")
        return type

    def _enum(self, node: Any, statement: Statement) -> CNumber:
        values: list[int] = []
        following = 0
        for enumerator in _enumerators(node):
            value = Evaluator(self, statement).value(enumerator.value) if enumerator.value else following
            self._enumerator_values[enumerator.name] = value
            values.append(value)
            following = value + 1
        is_short = self.target.dialect.short_enums or _is_packed(statement.tag_attributes[node.name])
        kind: NumberKind = "signed" if min(values) < 0 else "unsigned"
        for size in (1, 2, 4, 8) if is_short else (4, 8):
            type = self._sized(size, kind)
            if type.holds(min(values)) and type.holds(max(values)):
                break
        return replace(type, enumerators=tuple(zip((each.name for each in _enumerators(node)), values, strict=True)))

    def _record(self, node: Any, statement: Statement) -> Record:
        attributes = statement.tag_attributes[node.name]
        packing = Packing(_is_packed(attributes), self._alignment_asked_for(attributes), statement.tag_packs[node.name])
        members = [self._member(each, statement) for each in node.decls if _is_member(each)]
        return lay_out(self.target.dialect, node.name, isinstance(node, c_ast.Union), members, packing)

    def _member(self, node: Any, statement: Statement) -> Member:
        attributes = statement.attributes(node)
        type = self._with_mode(self.type_of(node.type, statement), attributes)
        width = Evaluator(self, statement).value(node.bitsize) if node.bitsize else None
        if width is not None and not (isinstance(type, CNumber) and 0 <= width <= 8 * type.size):
            raise InputError(f"{statement.place(node)}: {node.name or 'a bit field'} cannot have {width} bits")
        return Member(node.name or "", type, width, _is_packed(attributes), self._alignment_asked_for(attributes))

    # Attributes.

    def _with_mode(self, type: CType, attributes: Sequence[Attribute]) -> CType:
        """Apply the attribute `mode`, which gives a number another size."""
        for name, argument in attributes:
            if name not in ("mode", "vector_size") or not argument:
                continue
            size = _SIZES_BY_MODE.get(argument[0].text.strip("_"))
            if name != "mode" or size is None or not isinstance(type, CNumber):
                raise InputError(f"{argument[0].place}: this {name} attribute is not modelled")
            type = self._sized(size, type.kind)
        return type

    def _alignment_asked_for(self, attributes: Sequence[Attribute]) -> int:
        """Return the largest alignment that these attributes ask for, or 0 if they ask for none."""
        alignments = [0]
        for name, argument in attributes:
            if name == "aligned":
                alignments.append(self.evaluate(argument) if argument else self.target.dialect.largest_alignment)
            elif name == "alignas":
                first = argument[1].text  # the argument has kept its brackets
                names_a_type = first in self._typedefs or first in TYPE_KEYWORDS
                alignments.append(self.evaluate([Token("_Alignof"), *argument] if names_a_type else argument))
        return max(alignments)


def _enumerators(enum: Any) -> list[Any]:
    return [each for each in enum.values if isinstance(each, c_ast.Enumerator)]


def _is_packed(attributes: Sequence[Attribute]) -> bool:
    return any(attribute.name == "packed" for attribute in attributes)


def _is_member(node: Any) -> bool:
    """Return whether a node within a struct takes room. A tagged struct with no name after it only declares its tag."""
    if not isinstance(node, c_ast.Decl):
        return False
    is_anonymous_record = isinstance(node.type, c_ast.Struct | c_ast.Union) and node.type.name.startswith(UNNAMED)
    return bool(node.name or node.bitsize or is_anonymous_record)
