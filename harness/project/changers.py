"""Finds the modules that change another as they are imported, as `port.walking.LIMIT = 5` does.

Such a module bears on every case that uses the changed one, even though none of them imports it.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..support.excerpts import statements_in
from .sources import Sources

_CHANGES_AN_OBJECT = ("setattr", "delattr")
_DECLARES = r"""from |import |def |class |@case\(|@dataclass\b|\w+ *[:=]|[\s#"')\]}]"""
_LINE_THAT_MAY_ACT = re.compile(rf"^(?!{_DECLARES}).".encode(), re.MULTILINE)
"""Most modules have no such line, and are not read any further."""


def changers_among(sources: Sources, files: Iterable[str]) -> defaultdict[str, list[str]]:
    """Return, for each module that some of these files change, those files."""
    changers = defaultdict(list)
    for file in files:
        if _LINE_THAT_MAY_ACT.search(sources.read(file)):
            for changed in set(_changed_by(sources, file)):
                changers[changed].append(file)
    return changers


def _changed_by(sources: Sources, file: str) -> Iterator[str]:
    text = sources.text(file)
    acting = [
        each.text
        for each in statements_in(text)
        if not each.kind or (each.kind == "decorated" and not re.match(_DECLARES, each.text))
    ]
    acted_on: list[tuple[str, bool]] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        acted_on += _names_acted_on(ast.parse("".join(acting)).body)
    imported = {each.bound: each.files for each in sources.imports_in(file, text)} if acted_on else {}
    for name, is_plain_call in acted_on:
        files = imported.get(name) or imported.get("*", [])
        # A function of `cases/` that is called for its effect is there to declare a case.
        if files and not (is_plain_call and sources.is_in(files[-1], "cases")):
            yield from [each for each in files if not each.endswith("__init__.py")] or files[-1:]


def _names_acted_on(statements: Iterable[ast.AST]) -> Iterator[tuple[str, bool]]:
    """Yield the name in each `name.x = 1`, `name.f()`, `name()` and `@name`, and whether it was itself called."""
    for statement in statements:
        acts: list[ast.AST] = []
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            acts += statement.decorator_list
        elif isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
            is_setter = isinstance(call.func, ast.Name) and call.func.id in _CHANGES_AN_OBJECT
            acts += [ast.Attribute(call.args[0], "")] if is_setter and call.args else [call]
        elif isinstance(statement, ast.Attribute | ast.Subscript) and not isinstance(statement.ctx, ast.Load):
            acts.append(statement)
        else:
            yield from _names_acted_on(ast.iter_child_nodes(statement))
        for act in acts:
            is_plain_call = True
            while isinstance(act, ast.Call | ast.Attribute | ast.Subscript):
                is_plain_call &= isinstance(act, ast.Call)
                act = act.func if isinstance(act, ast.Call) else act.value
            if isinstance(act, ast.Name):
                yield act.id, is_plain_call
