"""The terminal report. It reads the same without colour, and a case that passes takes one line, with
one more for each direction that its ranges leave untested.

The functions that end in `_parts` yield the pieces of a report, which `show` prints and `as_text` joins.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ..result import CaseResult, FieldRow, Finding, FrameView, Lane, Mutation, Row
from . import diagnoses, words
from .words import Standing, plural, tame

Parts = Iterator[RenderableType]

_STYLES: dict[Standing, str] = {
    "equal": "green",
    "pending": "cyan",
    "mismatch": "bold red",
    "inconclusive": "bold yellow",
    "error": "bold magenta",
}
_DIFF_STYLES = {"-": "red", "+": "green"}

# A failure should fit one screen, so `diff` shows only this much. `show` and the HTML report have the rest.
_MOST_FINDINGS = 3
_MOST_MISSING = 12
_MOST_RULED_OUT = 3
_MOST_EXEMPTIONS = 8
_MOST_VALUES = 16
_MOST_FIELDS = 6
_ROWS_BEFORE_DIFFERENCE = 5
_ROWS_FROM_DIFFERENCE = 3
_LONGEST_VALUE = 70
_LONGEST_LINE_OF_VALUES = 105

_WIDTH_OF_A_PIPE = 200
_WIDTH_OF_TEXT = 160


def console() -> Console:
    """Make the console for standard output. It takes no text for markup."""
    out = Console(markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = _WIDTH_OF_A_PIPE
    return out


def show(out: Console, parts: Iterable[RenderableType]) -> None:
    """Print the parts of a report."""
    for part in parts:
        if isinstance(part, Text):
            out.print(part, soft_wrap=True)
        elif out.is_terminal:
            out.print(part)
        else:  # in a file, a table's lines should not end in the spaces that pad them
            for line in out.render_lines(part, pad=False):
                out.print("".join(segment.text for segment in line).rstrip(), soft_wrap=True)


def as_text(parts: Iterable[RenderableType]) -> str:
    """Join the parts of a report into text without colour."""
    out = Console(
        markup=False, highlight=False, emoji=False, width=_WIDTH_OF_TEXT, color_system=None, force_terminal=False
    )
    with out.capture() as captured:
        show(out, parts)
    return captured.get().strip("\n")


def case_parts(case: CaseResult, name_width: int = 0, most_findings: int = _MOST_FINDINGS) -> Parts:
    """Report on one case. Those that take one line have their names padded to `name_width`."""
    standing = words.standing(case)
    if standing in ("equal", "pending"):
        yield _case_headline(case, name_width)
        yield from ruled_out_parts(case)
        return
    yield Text()
    yield _case_headline(case, 0)
    if "error" in case and not case["findings"]:
        yield plain(f"Could not be run: {case['error']}\n")
        return
    yield plain(words.origin(case["origin"]), "dim")
    yield from _findings_parts(case, most_findings)
    yield Text()
    if "error" in case:
        yield plain(f"Could not be finished: {case['error']}")
    for doubt in words.doubts(case):
        yield plain(f"Not shown equal: {doubt}")
    if case["branches"]["missing"] and not case["findings"]:
        yield from _missing_parts(case)
    yield from ruled_out_parts(case)
    yield from _small_print_parts(case)
    yield Text()


def first_failure_parts(name: str, finding: Finding) -> Parts:
    """Report on a case's first failing world while the case still runs. Its faulty line is not known yet."""
    yield Text.assemble(("failing", "red"), plain(f"  {name}  {finding['label']}: {finding['summary']}"))
    for field in finding["frames"][-1]["fields"][:1] if finding["frames"] else []:
        yield plain(f"  {field['path']}: original {field['original']}, port {field['port']}")
    if finding["replay"]:
        yield plain(f"  {finding['replay']}", "dim")


def world_parts(name: str, origin: str, finding: Finding) -> Parts:
    """Report on one world in full, for `twinrun show`."""
    yield Text.assemble(badge(finding["verdict"]), tame(f"  {name}"))
    yield plain(words.origin(origin) + "\n", "dim")
    yield from _finding_parts(finding, in_full=True)


def mutation_parts(mutation: Mutation) -> Parts:
    """Report on the faults that were planted in one file."""
    share = mutation["caught"] / mutation["total"] if mutation["total"] else 1
    yield plain(f"{mutation['file']}: caught {mutation['caught']} of {mutation['total']} ({share:.1%})", "bold")
    for survivor in mutation["survivors"]:
        yield plain(f"  {mutation['file']}:{survivor['line']}  {words.survivor(survivor)}")


# The pieces of a case.


def badge(standing: Standing) -> Text:
    """What needs attention is in capitals, so that it stands out without colour too."""
    word = standing if standing in ("equal", "pending") else standing.upper()
    return Text(word, _STYLES[standing])


def _case_headline(case: CaseResult, name_width: int) -> Text:
    facts = [f"{case.get('unit', words.against(case)):9}  {words.worlds(case)}", words.coverage(case)]
    if case["floats"] == "truncate":
        facts.append("truncating floats")
    if case["port"]:
        facts.append(f"port {case['port']}")
    if "rests_on" in case:
        facts.append(words.rests_on(case))
    if proof := words.proof(case):
        facts.append(proof)
    return Text.assemble(badge(words.standing(case)), f"  {tame(case['name']):{name_width}}  ", tame(", ".join(facts)))


def _findings_parts(case: CaseResult, most: int) -> Parts:
    shown = case["findings"][:most]
    for number, finding in enumerate(shown, 1):
        yield plain(f"\n-- {number}. {plural(finding['count'], 'world')} {'-' * 40}", "dim")
        yield from _finding_parts(finding, in_full=False)
    others = case["failing"] - sum(finding["count"] for finding in shown)
    if others > 0:
        yield plain(f"\nIn {plural(others, 'more world')}, the first difference is elsewhere.")


def _missing_parts(case: CaseResult) -> Parts:
    rows = case["branches"]["missing"]
    cures = "Raise --effort" if "unit" in case else "Widen a range, add an `aim`"
    yield plain(f"No world reached these. {cures}, or exempt each with a reason:", "bold")
    for row in rows[:_MOST_MISSING]:
        yield plain(f"  {words.missing(row)}")
    if len(rows) > _MOST_MISSING:
        yield plain(f"  (and {len(rows) - _MOST_MISSING} more)")
    else:
        yield Text()
    for text in words.exemptions(case):
        yield plain(f"  {text}", "dim")


def ruled_out_parts(case: CaseResult) -> Parts:
    """A case whose ranges keep it out of some of the code still passes, but must not do so unnoticed."""
    rows = words.ruled_out(case)
    for row in rows[:_MOST_RULED_OUT]:
        yield plain(f"  Not tested: {words.dead(row)}", "yellow")
    if len(rows) > _MOST_RULED_OUT:
        yield plain(f"  (and {len(rows) - _MOST_RULED_OUT} more, which the report lists)", "yellow")


def _small_print_parts(case: CaseResult) -> Parts:
    exemptions = case["exemptions"]
    for exemption in exemptions[:_MOST_EXEMPTIONS]:
        yield plain(f"Exempt: {exemption['what']} ({exemption['why']})", "dim")
    if len(exemptions) > _MOST_EXEMPTIONS:
        more = plural(len(exemptions) - _MOST_EXEMPTIONS, "more exemption")
        yield plain(f"(and {more}, which the report lists)", "dim")
    for note in case["notes"]:
        yield plain(note, "dim")


# The pieces of a finding.


def _finding_parts(finding: Finding, in_full: bool) -> Parts:
    yield from _values_parts(finding, in_full)
    yield plain(words.headline(finding), "bold")
    for frame in finding["frames"] if in_full else finding["frames"][-1:]:
        if in_full and finding["many_frames"]:
            yield plain(f"\nFrame {frame['number']}", "bold")
        yield from _events_parts(frame, in_full, port_ran=finding["verdict"] != "inconclusive")
        yield from _fields_parts(frame, in_full)
    if "traceback" in finding:
        yield plain(indent(finding["traceback"], "  "))
    if "trace" in finding:
        yield plain("\n" + "\n".join(finding["trace"]))
    yield Text()
    yield from _labelled("Likely", [finding.get("cause", "")])
    yield from _labelled("Before", [finding.get("decision", "")])
    yield from _labelled("Port", [f"{finding.get('port_line', '')}  {diagnoses.line_text(finding)}".strip()])
    if "diagnosis" in finding:
        yield from _diagnosis_parts(finding)
    yield from _labelled("Replay", [finding["replay"]])


def _labelled(label: str, lines: Iterable[str]) -> Parts:
    """Put a label before the first of some lines, and indent the rest. Empty lines are left out."""
    for number, line in enumerate(filter(None, lines)):
        yield Text.assemble((f"{'' if number else label:8}", "bold"), plain(line))


def _diagnosis_parts(finding: Finding) -> Parts:
    diagnosis = finding["diagnosis"]
    yield from _labelled("Values", _packed(diagnoses.values(diagnosis)))
    yield from _labelled("Matches", [diagnosis.get("instruction", "")])
    yield from _labelled("Why", diagnoses.reasons(finding))
    yield from _labelled("Or", map(diagnoses.suspect, diagnosis["others"]))
    if "fix" in diagnosis:
        fix = diagnosis["fix"]
        yield from _labelled("Fix", [f"{diagnoses.fix(fix)}.", diagnoses.further_checks(fix)])
        # The diff is not indented, so that `patch` takes it as it is.
        for line in fix["diff"]:
            yield plain(line, _DIFF_STYLES.get(line[:1], "dim"))


def _values_parts(finding: Finding, in_full: bool) -> Parts:
    """Show the values that the world began with."""
    if not finding["world"]:
        if finding["label"]:
            yield plain(f"World: {finding['label']}", "bold")
        return
    values = []
    for path, value in finding["world"].items():
        if in_full or value != "new":  # "new" only says that a pointer has a target, whose fields follow
            values.append(f"{path} = {'null' if value is None else value}")
    shown = values if in_full else [_shortened(value) for value in values[:_MOST_VALUES]]
    left_out = len(values) - len(shown) + finding["more_fields"]
    yield plain(f"World: {finding['label']}; {'other fields are' if values else 'every field is'} 0", "bold")
    if left_out:
        shown = [*shown, f"(and {left_out:,} more)"]
    lines = shown if in_full else _packed(shown)
    yield plain("".join(f"  {line}\n" for line in lines))


def _shortened(text: str) -> str:
    if len(text) < _LONGEST_VALUE:
        return text
    return text[: _LONGEST_VALUE - len(" ...")] + " ..."


def _packed(values: Iterable[str]) -> list[str]:
    """Put as many values on each line as fit."""
    lines: list[str] = []
    for value in values:
        if lines and len(f"{lines[-1]}   {value}") <= _LONGEST_LINE_OF_VALUES:
            lines[-1] += f"   {value}"
        else:
            lines.append(value)
    return lines


def _events_parts(frame: FrameView, in_full: bool, port_ran: bool) -> Parts:
    """Show the calls and draws of both sides, next to each other."""
    rows = frame["rows"]
    if not in_full:
        first = next((index for index, row in enumerate(rows) if row["first"]), len(rows))
        rows = rows[max(0, first - _ROWS_BEFORE_DIFFERENCE) : first + _ROWS_FROM_DIFFERENCE]
    if not rows:
        return
    table = _table(["", "original", "", "port", ""] if port_ran else ["", "original", ""])
    for row in rows:
        mark, style = _mark_and_style(row)
        cells = [f"{mark} {row['number']}", *_lane_cells(row["original"])]
        if port_ran:
            cells += _lane_cells(row["port"])
        table.add_row(*map(plain, cells), style=style)
    yield _indented(table)
    if len(rows) < frame["events"]:
        yield plain(f"  ({len(rows)} of {frame['events']:,} calls and draws)", "dim")


def _mark_and_style(row: Row) -> tuple[str, str]:
    if row["first"]:
        return ">", "bold red"
    if row["same"]:
        return " ", ""
    return "!", "red"


def _lane_cells(lane: Lane | None) -> list[str]:
    if lane is None:
        return ["(none)", ""]
    return [lane["text"], lane["site"]]


def _fields_parts(frame: FrameView, in_full: bool) -> Parts:
    """Show each field that changed, before and on both sides."""
    fields = frame["fields"] if in_full else frame["fields"][:_MOST_FIELDS]
    if not fields:
        return
    table = _table(["", "before", "original", "port", ""])
    for field in fields:
        cells = [field["path"], field["before"], field["original"], field["port"], _field_note(field)]
        table.add_row(*map(plain, cells))
    yield Text()
    yield _indented(table)
    left_out = len(frame["fields"]) - len(fields) + frame["more_fields"]
    if left_out:
        yield plain(f"  (and {plural(left_out, 'more field')})", "dim")


def _field_note(field: FieldRow) -> str:
    notes = [field["note"]] if field["note"] else []
    if field["original_site"]:
        notes.append(f"original at {field['original_site']}")
    if field["port_site"]:
        notes.append(f"port at {field['port_site']}")
    return "; ".join(notes)


# Text and tables.


def plain(text: str, style: str = "") -> Text:
    """Make text safe to print. That includes splitting a leading "::", which is a command to GitHub's runner."""
    return Text(re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", tame(text)), style)


def _table(titles: Sequence[str]) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title in titles:
        table.add_column(title, overflow="fold")
    return table


def _indented(table: Table) -> RenderableType:
    return Padding(table, (0, 0, 0, 2), expand=False)
