"""Rewrites a Python port so that it notes the value of each expression, and can have a value overruled."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from types import CodeType
from typing import Any

from ...numbers import EeFloat, Float32
from ...sides.python import PythonSide
from ...sides.watchdog import NeverEnded
from .guards import call_at, guarded, statement_at
from .source import Piece, SourceFile, parsed
from .trails import Mark, Note, Stretch

_NOTE, _DECIDE, _ENTER = "__twinrun_note__", "__twinrun_decide__", "__twinrun_enter__"
_MOST_NOTES = 400_000
_UNWATCHED_FIELDS = ("annotation", "returns", "decorator_list", "bases", "type_params", "msg")
_VALUED = ast.Name | ast.Attribute | ast.Subscript | ast.BinOp | ast.UnaryOp | ast.Call | ast.Compare | ast.BoolOp
_WATCHED = _VALUED | ast.IfExp | ast.Constant | ast.Tuple | ast.List | ast.Set


@dataclass(eq=False)
class Site:
    """A statement or an expression of the port. Its number is its place in the notes."""

    number: int
    piece: Piece
    node: Any
    parent: Site | None
    field: str
    """The field of the parent's node that holds it."""
    function: ast.FunctionDef | ast.Lambda | None
    """The innermost function whose body it is in. Without one, it runs at import."""
    is_in_a_pattern: bool

    @property
    def file(self) -> SourceFile:
        """The file that it is in."""
        return self.piece.file

    @cached_property
    def text(self) -> str:
        """Its source."""
        return self.file.quote(self.node)

    @cached_property
    def is_condition(self) -> bool:
        """Whether only its truth matters."""
        around = self.parent.node if self.parent else None
        if isinstance(around, ast.BoolOp) and self.parent:
            return self.parent.is_condition
        is_negated = isinstance(around, ast.UnaryOp) and isinstance(around.op, ast.Not)
        return is_negated or self.field in ("test", "ifs", "guard")

    @cached_property
    def is_watched(self) -> bool:
        """Whether a run leaves notes of it."""
        node = self.node
        if self.function is None or self.field == "func" or self.is_in_a_pattern:
            return False
        if isinstance(node, ast.stmt):
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            return not (is_docstring or isinstance(node, ast.Global | ast.Nonlocal))
        if isinstance(node, ast.Tuple) and any(isinstance(each, ast.Slice) for each in node.elts):
            return False
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        return self.is_condition or (is_read and isinstance(node, _WATCHED))

    @cached_property
    def anchor(self) -> Site | None:
        """The nearest site around it, or itself, that leaves notes."""
        if self.is_watched:
            return self
        return self.parent.anchor if self.parent and self.function else None

    @cached_property
    def statement(self) -> Site:
        """The innermost statement that it is part of, or itself."""
        if isinstance(self.node, ast.stmt) or self.parent is None:
            return self
        return self.parent.statement


class Sites:
    """All the sites of some pieces."""

    def __init__(self, pieces: list[Piece]) -> None:
        self.all: list[Site] = []
        self.of_piece: dict[Piece, list[Site]] = {}
        for piece in pieces:
            first = len(self.all)
            self._add(piece, piece.node, None, "", None)
            self.of_piece[piece] = self.all[first:]
        self.of_node = {site.node: site for site in self.all}

    def _add(self, piece: Piece, node: ast.AST, parent: Site | None, field: str, function: Any) -> None:
        if isinstance(node, ast.stmt | ast.expr):
            is_in_a_pattern = field == "pattern" or bool(parent and parent.is_in_a_pattern)
            parent = Site(len(self.all), piece, node, parent, field, function, is_in_a_pattern)
            self.all.append(parent)
        for name, child in _children(node):
            is_body = name == "body" and isinstance(node, ast.FunctionDef | ast.Lambda)
            is_a_method = isinstance(node, ast.ClassDef) and isinstance(child, ast.FunctionDef) and function is None
            if not is_a_method:  # That is a piece of its own.
                self._add(
                    piece,
                    child,
                    parent,
                    "pattern" if isinstance(node, ast.pattern) else name,
                    node if is_body else function,
                )

    def within(self, site: Site) -> Iterator[Site]:
        """Yield a site and those inside it."""
        return (self.of_node[node] for node in ast.walk(site.node) if node in self.of_node)


def _children(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    if isinstance(node, ast.JoinedStr | ast.Raise):
        return
    for field, value in ast.iter_fields(node):
        if field not in _UNWATCHED_FIELDS:
            children = value if isinstance(value, list) else [value]
            yield from ((field, child) for child in children if isinstance(child, ast.AST))


def _position(node: Any) -> tuple[type, int, int, int, int]:
    return type(node), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


class _Rewriter(ast.NodeTransformer):
    """Puts the probes into a new tree of one piece."""

    def __init__(self, sites: Sites, piece: Piece) -> None:
        self._sites = sites
        self._by_position = {_position(site.node): site for site in sites.of_piece[piece] if site.is_watched}

    def visit(self, node: ast.AST) -> Any:
        site = self._by_position.get(_position(node)) if isinstance(node, ast.stmt | ast.expr) else None
        node = self.generic_visit(node)
        if isinstance(node, ast.FunctionDef):
            node.body.insert(0, statement_at(node, _ENTER))
        if site is None:
            return node
        if isinstance(node, ast.expr):
            if site.is_condition:
                return call_at(node, _DECIDE, site.number, node, *self._operands(site))
            return call_at(node, _NOTE, site.number, node)
        statements = [statement_at(node, _NOTE, site.number, None), node]
        if isinstance(node, ast.AugAssign) and not any(
            isinstance(each, ast.Call) for each in ast.walk(site.node.target)
        ):
            # The value of such a statement is what it leaves in its target.
            target = ast.parse(ast.unparse(site.node.target), mode="eval").body
            for each in ast.walk(target):
                ast.copy_location(each, node)
            statements.append(statement_at(node, _NOTE, site.number, target))
        return statements

    def _operands(self, site: Site) -> list[int]:
        if not isinstance(site.node, ast.Compare):
            return []
        return [self._sites.of_node[each].number for each in (site.node.left, *site.node.comparators)]


class Probes:
    """Takes the notes of a port that runs the rewritten code."""

    def __init__(self, sites: Sites, side: PythonSide) -> None:
        self._sites = sites
        self._side = side
        self._notes: list[Note] = []
        self._stretches: list[Stretch] = []
        self.latest: dict[int, Any] = {}
        """The very object that each site last gave."""
        self.overrule: Callable[[int, int, Any], Any] | None = None
        """Is given each place, the number of the frame and the value there, and returns the value to go on with."""

    def names(self) -> dict[str, Any]:
        """Return the names that the rewritten code needs in its module."""
        return {_NOTE: self._note, _DECIDE: self._decide, _ENTER: self._enter}

    def rewritten(self, piece: Piece) -> CodeType:
        """Compile a piece with its probes and its guards."""
        text = piece.text()
        return piece.file.compiled(guarded(_Rewriter(self._sites, piece).visit(parsed(text)), text))

    def record(self, run: Callable[[], object]) -> list[Stretch]:
        """Run the rewritten port, and return the notes of each of its frames."""
        self._stretches = []
        self._notes = []
        run()
        return self._stretches

    def _enter(self) -> None:
        while len(self._stretches) <= len(self._side.run.frames):
            self._stretches.append(Stretch())
            self._notes = self._stretches[-1].notes
        if len(self._notes) > _MOST_NOTES:
            raise NeverEnded

    def note_event(self) -> None:
        """Note that the port has made a call or a draw."""
        self._enter()
        self._stretches[-1].events.append(len(self._notes))

    def _note(self, place: int, value: Any) -> Any:
        if self.overrule:
            return self.overrule(place, len(self._stretches) - 1, value)
        self.latest[place] = value
        kind = type(value)
        if kind is int or kind is str or kind is float or kind is bool:
            self._notes.append((place, value))
        elif isinstance(value, EeFloat | Float32):
            self._notes.append((place, float(value)))
        else:
            self._notes.append((place, int(value) if isinstance(value, int) else None))
        return value

    def _decide(self, place: int, value: Any, *operands: int) -> bool:
        if self.overrule:
            return bool(self.overrule(place, len(self._stretches) - 1, bool(value)))
        if type(value) is not bool:
            self._note(place, value)
        values = [self.latest.get(each) for each in operands]
        values = [each for each in values if isinstance(each, int | float | EeFloat | Float32)]
        if any(left == right for left, right in pairwise(values)):
            self._notes.append((place, Mark.TIE))
        outcome = bool(value)
        self._notes.append((place, Mark.TRUE if outcome else Mark.FALSE))
        return outcome
