"""Describes an edit: in words, and as a diff."""

from __future__ import annotations

import ast
from difflib import unified_diff

from ...result import Fix
from .confirm import Confirmation
from .source import Edit, parsed

_LONGEST_QUOTE = 60
_LINES_OF_CONTEXT = 1
_NUMBERS = "harness.numbers"


def in_words(edit: Edit) -> str:
    """Say what an edit does, as in "`6` to `5` on line 86"."""
    old, new = (_quoted(text) for text in (edit.old, edit.new))
    if edit.words:
        what = edit.words
    elif not edit.old:
        what = f"adding {new} on"
    elif not edit.new:
        what = f"removing {old} from"
    else:
        what = f"{old} to {new} on"
    return f"{what} line {edit.line}"


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - len(" ...")] + " ..."
    return f"`{text}`"


def fix_of(edit: Edit, confirmation: Confirmation) -> Fix:
    """Describe an edit that has been confirmed."""
    file = edit.piece.file
    name = file.name_line(edit.line).rpartition(":")[0]
    text = _with_import(edit.edited_file(), edit.needs) if edit.needs else edit.edited_file()
    diff = []
    for line in unified_diff(_lines(file.text), _lines(text), name, name, n=_LINES_OF_CONTEXT):
        diff.append(line.removesuffix("\n"))
        if not line.endswith("\n"):
            diff.append("\\ No newline at end of file")
    return Fix(
        change=in_words(edit),
        diff=diff,
        worlds=confirmation.worlds,
        untried=confirmation.untried,
        others=confirmation.others,
        searched=confirmation.searched,
    )


def _lines(text: str) -> list[str]:
    """Cut text at its line feeds alone, as `patch` does."""
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def _with_import(text: str, name: str) -> str:
    """Make a module's source import a name of `harness.numbers`."""
    lines = text.split("\n")
    after = 0
    for number, node in enumerate(parsed(text).body):
        is_docstring = number == 0 and isinstance(node, ast.Expr)
        if not (is_docstring or isinstance(node, ast.Import | ast.ImportFrom)):
            break
        after = node.end_lineno or after
        if isinstance(node, ast.ImportFrom) and node.module == _NUMBERS and lines[after - 1] == ast.unparse(node):
            node.names = sorted([*node.names, ast.alias(name)], key=lambda alias: alias.name)
            lines[after - 1] = ast.unparse(node)
            return "\n".join(lines)
    lines.insert(after, f"from {_NUMBERS} import {name}")
    return "\n".join(lines)
