"""Small pieces of Python source that the case and the port of a draft share."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from .names import prose

_INDENT = "    "


def indented(lines: Iterable[str]) -> list[str]:
    """Return these lines one level deeper. Empty ones stay empty."""
    return [_INDENT + line if line else "" for line in lines]


def commented(code: str, *remarks: str) -> str:
    """Return a line with a comment made of those remarks that are not empty."""
    remark = "; ".join(filter(None, remarks))
    return f"{code}  # {prose(remark)}" if remark else code


def block(head: str, *paragraphs: Sequence[str]) -> str:
    """Return a class or a function, with an empty line between those paragraphs of its body that have lines."""
    body = "\n\n".join("\n".join(indented(lines)) for lines in paragraphs if lines)
    return f"{head}\n{body}"


def names_used(source: str) -> set[str]:
    """Return the names that some source reads, which tells what it must import."""
    nodes = ast.walk(ast.parse(source))
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def module(docstring: str, import_groups: Sequence[Sequence[str]], blocks: Sequence[str]) -> str:
    """Return a whole file. Its annotations are never evaluated, so they may name what comes later."""
    groups = ["from __future__ import annotations", *("\n".join(group) for group in import_groups if group)]
    head = "\n\n".join([f'"""{docstring}"""', *groups])
    return "\n\n\n".join([head, *blocks]) + "\n"
