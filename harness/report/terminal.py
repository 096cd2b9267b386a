"""The terminal report. It reads the same without colour, and a pass is one line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..result import CaseResult, Finding, FrameView, Lane, Mutation, Results
from . import words
from .words import plural, tame

_COLOURS = {"equal": "green", "mismatch": "bold red", "inconclusive": "bold yellow"}
_FINDINGS, _MISSING, _EXEMPTIONS = 3, 12, 8


def console() -> Console:
    made = Console(markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 200
    return made


def _line(text: str, style: str = "") -> Text:
    """A line that starts with two colons would be a command to GitHub's runner."""
    return Text(re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", tame(text)), style)


def _table(header: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> RenderableType:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in header:
        table.add_column(title, overflow="fold")
    for cells, style in rows:
        table.add_row(*(_line(cell) for cell in cells), style=style)
    return Padding(table, (0, 0, 0, 2), expand=False)


def _lane(lane: Lane | None) -> list[str]:
    return [lane["text"], lane["site"]] if lane else ["(none)", ""]


def _frame(view: FrameView, whole: bool, both_ran: bool) -> Iterator[RenderableType]:
    first = next((n for n, row in enumerate(view["rows"]) if row["first"]), None)
    middle = len(view["rows"]) if first is None else first
    rows = view["rows"] if whole else view["rows"][max(0, middle - 5) : middle + 3]
    if rows:
        header = ["", "original", "", *(["port", ""] * both_ran)]
        cells = [
            [
                f"{'>' if r['first'] else ' ' if r['same'] else '!'} {r['number']}",
                *_lane(r["original"]),
                *_lane(r["port"]),
            ]
            for r in rows
        ]
        styles = ["bold red" if row["first"] else "" if row["same"] else "red" for row in rows]
        yield _table(header, ((row[: len(header)], style) for row, style in zip(cells, styles, strict=True)))
        if len(rows) < view["events"]:
            yield _line(f"  ({len(rows)} of {view['events']:,} calls and draws)", "dim")
    fields = view["fields"] if whole else view["fields"][:6]
    if fields:
        table = []
        for field in fields:
            sites = [
                f"{side} {site}"
                for side, site in (("original at", field["original_site"]), ("port at", field["port_site"]))
                if site
            ]
            note = "; ".join(filter(None, [field["note"], *sites]))
            table.append(([field["path"], field["before"], field["original"], field["port"], note], ""))
        yield Text()
        yield _table(["", "before", "original", "port", ""], table)
        if more := len(view["fields"]) - len(fields) + view["more_fields"]:
            yield _line(f"  (and {plural(more, 'more field')})", "dim")


def finding_parts(finding: Finding, whole: bool = False) -> Iterator[RenderableType]:
    if finding["world"]:
        values = [
            f"{path} = {'null' if value is None else value}"
            for path, value in finding["world"].items()
            if whole or value != "new"
        ]
        kept = values if whole else [value if len(value) < 70 else value[:66] + " ..." for value in values[:16]]
        more = len(values) - len(kept) + finding["more_fields"]
        yield _line(f"World: {finding['label']}; {'other fields are' if values else 'every field is'} 0", "bold")
        lines = [""]
        for value in kept + [f"(and {more:,} more)"] * bool(more):
            lines += [""] * bool(lines[-1] and (whole or len(lines[-1] + value) > 105))
            lines[-1] += f"  {value} "
        yield _line("".join(line.rstrip() + "\n" for line in lines if line))
    elif finding["label"]:
        yield _line(f"World: {finding['label']}", "bold")
    yield _line(words.headline(finding), "bold")
    both_ran = finding["verdict"] != "inconclusive"
    for view in finding["frames"] if whole else finding["frames"][-1:]:
        if whole and finding["many_frames"]:
            yield _line(f"\nFrame {view['number']}", "bold")
        yield from _frame(view, whole, both_ran)
    if "traceback" in finding:
        yield _line(indent(finding["traceback"], "  "))
    if "trace" in finding:
        yield _line("\n" + "\n".join(finding["trace"]))
    yield Text()
    source = finding.get("source")
    port = finding.get("port_line", "") + (
        f"  {source['lines'][source['marked'] - source['first']].strip()}" if source else ""
    )
    labelled = {
        "Likely": finding.get("cause"),
        "Before": finding.get("decision"),
        "Port": port,
        "Replay": finding["replay"],
    }
    for label, said in labelled.items():
        if said:
            yield Text.assemble((f"{label:8}", "bold"), _line(said))


def world_parts(name: str, origin: str, finding: Finding) -> Iterator[RenderableType]:
    verdict = finding["verdict"]
    yield Text.assemble((verdict if verdict == "equal" else verdict.upper(), _COLOURS[verdict]), tame(f"  {name}"))
    yield _line(words.origin(origin) + "\n", "dim")
    yield from finding_parts(finding, whole=True)


def headline(case: CaseResult, width: int = 0) -> Text:
    verdict = case["verdict"] if case["verdict"] == "equal" else case["verdict"].upper()
    failing = f"{case['failing']:,} failing in " if case["failing"] else ""
    floats = ", truncating floats" if case["floats"] == "truncate" else ""
    port = f", port {case['port']}" if case["port"] else ""
    facts = f"{words.against(case):9}  {failing}{words.worlds(case)}, {words.coverage(case)}{floats}{port}"
    return Text.assemble((verdict, _COLOURS[case["verdict"]]), f"  {tame(case['name']):{width}}  ", tame(facts))


def case_parts(case: CaseResult, width: int = 0) -> Iterator[RenderableType]:
    if case["verdict"] == "equal":
        yield headline(case, width)
        return
    yield Text()
    yield headline(case)
    yield _line(words.origin(case["origin"]), "dim")
    for number, finding in enumerate(case["findings"][:_FINDINGS], 1):
        yield _line(f"\n-- {number}. {plural(finding['count'], 'world')} " + "-" * 40, "dim")
        yield from finding_parts(finding)
    if others := case["failing"] - sum(finding["count"] for finding in case["findings"][:_FINDINGS]):
        yield _line(f"\nIn {plural(others, 'more world')}, the first difference is elsewhere.")
    yield Text()
    for doubt in words.doubts(case):
        yield _line(f"Not shown equal: {doubt}")
    rows = case["branches"]["missing"]
    if rows and not case["findings"]:
        yield _line("No world reached these. Widen a range, add an `aim`, or exempt each with a reason:", "bold")
        yield from (_line(f"  {words.missing(row)}") for row in rows[:_MISSING])
        yield _line(f"  (and {len(rows) - _MISSING} more)" if len(rows) > _MISSING else "")
        yield from (_line(f"  {words.exemption(row)}", "dim") for row in rows)
    yield from (_line(f"Exempt: {each['what']} ({each['why']})", "dim") for each in case["exemptions"][:_EXEMPTIONS])
    if more := len(case["exemptions"][_EXEMPTIONS:]):
        yield _line(f"(and {plural(more, 'more exemption')}, which the report lists)", "dim")
    yield from (_line(note, "dim") for note in case["notes"])
    yield Text()


def mutation_parts(mutation: Mutation) -> Iterator[RenderableType]:
    share = mutation["caught"] / mutation["total"] if mutation["total"] else 1
    yield _line(f"{mutation['file']}: caught {mutation['caught']} of {mutation['total']} ({share:.1%})", "bold")
    for survivor in mutation["survivors"]:
        yield _line(f"  {mutation['file']}:{survivor['line']}  {survivor['change']}")


def summary(results: Results) -> str:
    verdicts = [case["verdict"] for case in results["cases"]]
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in _COLOURS if verdict in verdicts)
    return (counts or "nothing ran") + " (a partial run)" * results["partial"]


def show(out: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        if isinstance(part, Text) or out.is_terminal:
            out.print(part, soft_wrap=isinstance(part, Text))
        else:  # a table, less the spaces that pad it
            for line in out.render_lines(part, pad=False):
                out.print("".join(segment.text for segment in line).rstrip(), soft_wrap=True)


def as_text(parts: Iterable[RenderableType]) -> str:
    out = Console(markup=False, highlight=False, emoji=False, width=160, color_system=None)
    with out.capture() as captured:
        show(out, parts)
    return captured.get().strip("\n")
