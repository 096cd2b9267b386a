"""The HTML report: an index, and a page for each case. The pages are static, and need no server and no network."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from ..result import CaseResult, Results
from . import commands, diagnoses, functions, groups, words
from .drawings import map_of, world_tree
from .stale import INDEX, PAGE_MARK

_LONGEST_STEM = 100
"""File systems limit the length of a name, and the name of a C++ function can be far longer."""


def pages(results: Results, folder: Path | None = None) -> Iterator[tuple[str, str]]:
    """Yield the file name and the text of each page. The index comes last, so that its links never lead nowhere.

    `folder` is where the pages will be, if the saved worlds are there too.
    """
    rows = list(zip(results["cases"], _page_names(results["cases"]), strict=True))
    rows_by_name = defaultdict(list)
    for case, page in rows:
        rows_by_name[case["name"]].append((case, page))
    for case, page in rows:
        links = _labelled_pages(rows_by_name[case["name"]])
        label = next(label for label, _, each in links if each == page)
        others = [link for link in links if link[2] != page]
        yield page, environment().get_template("case.html").render(case=case, label=label, others=others, folder=folder)
    if "sweep" in results:
        yield INDEX, sweep_index(results)
        return
    present = {words.standing(case) for case in results["cases"]}
    yield INDEX, environment().get_template("index.html").render(results=results, rows=rows, present=present)


def _labelled_pages(rows: list[tuple[CaseResult, str]]) -> list[tuple[str, CaseResult, str]]:
    """Give each page of one case a label that tells it from the others, such as "recording 2"."""
    totals = Counter(words.against(case) for case, _ in rows)
    numbers: Counter[str] = Counter()
    labelled = []
    for case, page in rows:
        label = words.against(case)
        numbers[label] += 1
        labelled.append((label if totals[label] == 1 else f"{label} {numbers[label]}", case, page))
    return labelled


def sweep_index(results: Results) -> str:
    """Make the index of a sweep. It holds its rows as data and draws a few at a time, so its size costs little."""
    page_of = {case["name"]: page for case, page in zip(results["cases"], _page_names(results["cases"]), strict=True)}
    rows = functions.listed(results)
    data = [
        [*map(words.tame, (row.state, row.name, row.unit, row.remark, row.change)), row.size, page_of.get(row.name)]
        for row in rows
    ]
    template = environment().get_template("sweep.html")
    return template.render(results=results, rows=data, shares=functions.shares(rows), states=functions.STATES)


def _page_names(cases: Iterable[CaseResult]) -> Iterator[str]:
    """Yield a file name for each case. They differ even on a file system that ignores capitals."""
    taken: set[str] = set()
    last_numbers: dict[str, int] = {}  # thousands of C++ names may begin alike
    for case in cases:
        stem = re.sub(r"[^\w-]", "_", f"{case['name'][:_LONGEST_STEM]}-{case['against']}", flags=re.ASCII)
        name = f"{stem}.html"
        number = last_numbers.get(stem, 1)
        while name.lower() in taken:
            number += 1
            name = f"{stem}-{number}.html"
        last_numbers[stem] = number
        taken.add(name.lower())
        yield name


def _tame_text(value: object) -> object:
    """Tame each string that a template prints. Markup is a subclass of str, and has been tamed already."""
    return words.tame(value) if type(value) is str else value


@cache
def environment() -> jinja2.Environment:
    """Return what renders the templates of every page."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_tame_text,
    )
    environment.globals.update(commands=commands, diagnoses=diagnoses, groups=groups)
    environment.globals.update(words=words, world_tree=world_tree, map_of=map_of, generator=Markup(PAGE_MARK))
    return environment
