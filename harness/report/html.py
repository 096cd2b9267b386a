"""The HTML report: static pages that need no server and no network."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from ..result import CaseResult, Finding, Results
from . import terminal, words

MARK = '<meta name="generator" content="Twinrun">'


@dataclass
class Node:
    """A world as a tree."""

    name: str
    value: str = ""
    differs: bool = False
    children: dict[str, Node] = field(default_factory=dict)


def _tree(finding: Finding) -> Node:
    differing = {row["path"]: row for view in finding["frames"][-1:] for row in view["fields"] if row["before"]}
    values = {path: str(row["before"]) for path, row in differing.items()} | {
        p: str(v) for p, v in finding["world"].items()
    }
    root = Node("")
    for path, value in values.items():
        if value == "new" and path not in differing:  # shown once it has a field that is not 0
            continue
        node, row = root, differing.get(path) if finding["verdict"] == "mismatch" else None
        for step in re.findall(r"\[[^\]]*\]|[^.\[]+", path):
            node = node.children.setdefault(step, Node(step))
            node.differs |= row is not None
        value = value if len(value) < 70 else value[:60].rpartition(",")[0] + ", ...]" if value[0] == "[" else value
        node.value = value + (f" → original {row['original']}, port {row['port']}" if row else "")
    return root


def _breakable(name: str) -> Markup:
    return Markup("_<wbr>").join(words.tame(name).split("_"))


def _map(marks: Mapping[str, Iterable[tuple[float, float, str]]]) -> list[dict[str, Any]]:
    """Both sides' marks, scaled into a square of 100."""
    sides = {side: {(x, y, label) for x, y, label in points} for side, points in marks.items()}
    every = sorted(sides["original"] | sides["port"])
    if not every:
        return []
    left, top = min(x for x, _, _ in every), min(y for _, y, _ in every)
    size = max(max(x - left, y - top) for x, y, _ in every)
    kinds = {(True, True): "both", (True, False): "original", (False, True): "port"}
    return [
        {
            "x": round(8 + 84 * (x - left) / size if size else 50, 2),
            "y": round(8 + 84 * (y - top) / size if size else 50, 2),
            "kind": kinds[(x, y, label) in sides["original"], (x, y, label) in sides["port"]],
            "label": f"{label} at ({x:g}, {y:g})",
        }
        for x, y, label in every
    ]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.tame(value) if type(value) is str else value,
    )
    environment.globals.update(words=words, tree=_tree, scaled=_map, breakable=_breakable, generator=Markup(MARK))
    return environment


def page_names(cases: Iterable[CaseResult]) -> list[str]:
    names: list[str] = []
    for case in cases:
        stem = re.sub(r"[^\w-]", "_", f"{case['name']}-{case['against']}", flags=re.ASCII)
        names.append(
            next(name for n in range(1, len(names) + 2) if (name := f"{stem}{f'-{n}' * (n > 1)}.html") not in names)
        )
    return names


def pages(results: Results) -> dict[str, str]:
    names, environment = page_names(results["cases"]), _environment()
    rows = list(zip(results["cases"], names, strict=True))
    index = environment.get_template("index.html").render(results=results, rows=rows, summary=terminal.summary(results))
    return {"index.html": index} | {
        name: environment.get_template("case.html").render(case=case) for case, name in rows
    }
