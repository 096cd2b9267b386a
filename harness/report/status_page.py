"""The page of the report that shows a project's status."""

from __future__ import annotations

from . import status, words
from .html import environment
from .status import FunctionStatus, Status

_MOST_NEXT = 10


def status_page(project: Status) -> str:
    """Return the page. It holds its rows as data and draws a few at a time, so a large game costs little."""
    rows = [_row(number, each) for number, game in enumerate(project["games"]) for each in game["functions"]]
    next_up = []
    for game in project["games"]:
        by_name = {function["name"]: function for function in game["functions"]}
        next_up.append([by_name[name] for name in game["next"][:_MOST_NEXT]])
    present = {function["state"] for game in project["games"] for function in game["functions"]}
    states = [state for state in status.STATES if state in present]
    template = environment().get_template("status.html")
    return template.render(project=project, rows=rows, next_up=next_up, states=states, status=status)


def _row(game: int, function: FunctionStatus) -> list[object]:
    checks = [
        [words.tame(check["case"]), words.tame(status.check_text(check)), check["page"]] for check in function["checks"]
    ]
    remark = "" if checks else words.tame(status.place_in_order(function))
    return [game, words.tame(function["name"]), function["state"], function["out_of_date"], checks, remark]
