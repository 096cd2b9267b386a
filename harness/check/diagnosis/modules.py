"""Knows how the user's modules use each other's names, and so what an edit changes as they are imported.

An edit of `CELL = 600` also changes `CHIP = 2 * CELL`, and the `CELL` of each module that has imported it.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ...support.user_code import is_users
from .source import Piece, SourceFile

Name = tuple[SourceFile | None, str]
"""A global name, with the file that defines it. The name of a method or of any other attribute has no file."""

_DEFINITIONS = ast.FunctionDef | ast.ClassDef
_IMPORTS = ast.Import | ast.ImportFrom


class Consequences(NamedTuple):
    """What has to follow an edit, for the modules to be as if they had been imported with it."""

    rerun: list[Piece]
    """The statements to run again, in order. The edited one is among them if it computes a value."""
    touches_declarations: bool
    """Whether a case's declarations depend on the edit too. Those cannot be run again."""


class Modules:
    """Some of the user's modules, and all of the user's that those import."""

    def __init__(self, namespaces: Iterable[dict[str, Any]], case_file: str) -> None:
        """This raises OSError, SyntaxError or ValueError if one of the files can no longer be read."""
        self.files: dict[str, SourceFile] = {}
        """By path. Each file comes after those that it imports."""
        self._case_file = case_file
        self._imported: dict[SourceFile, dict[str, Name]] = {}
        self._opened: dict[str, SourceFile] = {}
        for namespace in namespaces:
            self._open(namespace)
        self.reads = cache(self._reads)
        """Returns the names that a piece mentions anywhere."""
        self.consequences = cache(self._consequences)
        self.definitions: dict[Name, list[Piece]] = {}
        """The pieces that give each name its value."""
        for piece in self.pieces():
            for name in names_defined(piece):
                self.definitions.setdefault(name, []).append(piece)

    def pieces(self) -> list[Piece]:
        """List the pieces of all the files."""
        return [piece for file in self.files.values() for piece in [*file.statements, *file.methods]]

    def _open(self, namespace: dict[str, Any]) -> SourceFile | None:
        path = namespace.get("__file__") or ""
        if not path.endswith(".py") or not is_users(path):
            return None
        if path not in self._opened:
            package = str(namespace.get("__name__")).split(".")[:-1]
            is_case = path == self._case_file or "cases" in package or Path(path).parent.name == "cases"
            file = self._opened[path] = SourceFile(path, namespace, is_case)
            self._imported[file] = {}
            self._follow_imports(file)
            self.files[path] = file
        return self._opened[path]

    def _follow_imports(self, file: SourceFile) -> None:
        for value in list(file.namespace.values()):
            if isinstance(value, ModuleType):
                self._open(vars(value))
        for node in file.tree.body:
            if not isinstance(node, ast.ImportFrom):
                continue
            module = sys.modules.get(
                resolve_name("." * node.level + (node.module or ""), file.namespace["__package__"])
            )
            origin = self._open(vars(module)) if module else None
            if origin is None:
                continue
            pairs = [(alias.asname or alias.name, alias.name) for alias in node.names]
            if pairs == [("*", "*")]:
                pairs = [(name, name) for name, value in origin.namespace.items() if file.namespace.get(name) is value]
            for alias, name in pairs:
                self._imported[file][alias] = self._imported[origin].get(name, (origin, name))

    def importers(self, name: Name) -> Iterator[tuple[SourceFile, str]]:
        """Yield each file that has imported a name, with what it calls it."""
        for file, imported in self._imported.items():
            yield from ((file, alias) for alias, origin in imported.items() if origin == name)

    def resolve(self, file: SourceFile, node: ast.AST) -> Name | None:
        """Return the global name or the attribute that an expression is, taking any variable for a global one."""
        if isinstance(node, ast.Name):
            return self._imported[file].get(node.id, (file, node.id))
        if not isinstance(node, ast.Attribute):
            return None
        owner = self._module_named(file, node.value)
        origin = self._opened.get(getattr(owner, "__file__", None) or "")
        if origin is None:
            return None, node.attr
        return self._imported[origin].get(node.attr, (origin, node.attr))

    def _module_named(self, file: SourceFile, node: ast.expr) -> ModuleType | None:
        value = None
        if isinstance(node, ast.Name):
            value = file.namespace.get(node.id)
        elif isinstance(node, ast.Attribute):
            value = getattr(self._module_named(file, node.value), node.attr, None)
        return value if isinstance(value, ModuleType) else None

    def _names_in(self, file: SourceFile, nodes: Iterable[ast.AST]) -> set[Name]:
        return {name for node in nodes if (name := self.resolve(file, node))}

    def _reads(self, piece: Piece) -> set[Name]:
        if isinstance(piece.node, ast.ClassDef):  # Its methods are pieces of their own.
            return self._names_in(piece.file, run_at_import(piece.node))
        return self._names_in(piece.file, ast.walk(piece.node))

    def used_by(self, pieces: Iterable[Piece]) -> list[Piece]:
        """Return these pieces, and all that they lead to by name. What a case file declares is not followed."""
        found = dict.fromkeys(pieces)
        pending = list(found)
        while pending:
            piece = pending.pop()
            for name in self.reads(piece):
                new = [each for each in self.definitions.get(name, ()) if each not in found and not declares(each)]
                found.update(dict.fromkeys(new))
                pending += new
        return [piece for piece in self.pieces() if piece in found]

    def _consequences(self, edited: Piece, is_in_a_body: bool) -> Consequences:
        """Work out what follows from an edit of a piece: in the body of a function, or else in what runs at import."""
        values: set[Name] = set()
        functions: set[Name] = set()
        affected: set[Piece] = set()

        def affect(piece: Piece) -> None:
            affected.add(piece)
            if isinstance(piece.node, ast.FunctionDef):  # It keeps its identity, and only gets new defaults.
                functions.update(names_defined(piece))
            elif not declares(piece):
                values.update(names_defined(piece))

        if is_in_a_body:
            functions.update(names_defined(edited))
        else:
            affect(edited)
        known = -1
        while known < (known := len(affected) + len(functions)):
            for piece in self.pieces():
                if piece in affected or (
                    self.reads(piece).isdisjoint(values) and self.reads(piece).isdisjoint(functions)
                ):
                    continue
                functions.update(names_defined(piece))
                if not piece.class_name and piece is not edited and self._depends(piece, values, functions):
                    affect(piece)
                    for other in _needed_afresh(piece):
                        affect(other)
        if not is_in_a_body:
            affected.update(_needed_afresh(edited))
        rerun = [piece for piece in self.pieces() if piece in affected and not declares(piece)]
        return Consequences(rerun, touches_declarations=len(rerun) < len(affected))

    def _depends(self, piece: Piece, values: set[Name], functions: set[Name]) -> bool:
        """Say whether a statement, as it runs at import, uses one of the values or may call one of the functions."""
        nodes = list(run_at_import(piece.node))
        if not self._names_in(piece.file, nodes).isdisjoint(values):
            return True
        if piece.file.is_case or isinstance(piece.node, _DEFINITIONS):  # These mostly just pass a function on.
            nodes = [node.func for node in nodes if isinstance(node, ast.Call)]
        return not self._names_in(piece.file, nodes).isdisjoint(functions)


def run_at_import(node: ast.AST) -> Iterator[ast.AST]:
    """Yield a node and those within it that run when it does. That leaves out annotations and functions' bodies."""
    yield node
    for field, value in ast.iter_fields(node):
        if field in ("annotation", "returns") or (field == "body" and isinstance(node, ast.FunctionDef | ast.Lambda)):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from run_at_import(child)


def names_defined(piece: Piece) -> list[Name]:
    """List the names whose meaning a piece decides. A statement that changes a table counts as defining it."""
    node, file = piece.node, piece.file
    if isinstance(node, ast.FunctionDef) and piece.class_name:
        is_special = node.name.startswith("__")
        return [(file, piece.class_name) if is_special else (None, node.name)]
    if isinstance(node, _DEFINITIONS):
        return [(file, node.name)]
    variables = [each for each in run_at_import(node) if isinstance(each, ast.Name)]
    if _only_binds(node):
        variables = [each for each in variables if isinstance(each.ctx, ast.Store)]
    else:
        variables = [each for each in variables if isinstance(file.namespace.get(each.id), list | dict | set | int)]
    return [(file, name) for name in dict.fromkeys(each.id for each in variables)]


def _only_binds(node: ast.stmt) -> bool:
    """Say whether a statement does no more than to give names values, so that it can run twice."""
    if isinstance(node, ast.Assign):
        return not any(isinstance(each, ast.Subscript | ast.Attribute) for each in node.targets)
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.AnnAssign | _DEFINITIONS | _IMPORTS)


def _needed_afresh(piece: Piece) -> list[Piece]:
    """Return what must also run again if a statement does. One that changes a table needs a new table."""
    if _only_binds(piece.node) or piece.file.is_case:
        return []
    return [each for each in piece.file.statements if not isinstance(each.node, _DEFINITIONS | _IMPORTS)]


def _is_twinruns(value: object) -> bool:
    """Say whether a value is one of Twinrun's declarations. A layout is one too, since its metaclass is Twinrun's."""
    module = type(value).__module__
    return module.startswith("harness.") and not module.startswith("harness.numbers")


def declares(piece: Piece) -> bool:
    """Say whether a piece may declare part of a case, such as a layout or a hook, so that it must not run again."""
    if piece.class_name or isinstance(piece.node, _IMPORTS):
        return False
    if any(_is_twinruns(piece.file.namespace.get(name)) for _, name in names_defined(piece)):
        return True
    if not piece.file.is_case:
        return False
    if isinstance(piece.node, ast.FunctionDef):
        return bool(piece.node.decorator_list)
    return isinstance(piece.node, ast.ClassDef) or any(isinstance(node, ast.Call) for node in ast.walk(piece.node))
