"""Works out a project's status from the ledger and the catalogue, without loading or running anything."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..project.sources import Sources
from ..report.stale import INDEX
from ..report.status import STATES, Check, FunctionStatus, GameStatus, State, Status
from ..report.status_page import status_page
from ..support import files, reads
from .call_graph import Function
from .catalogue import Catalogue, ListedCase, ListedGame, Routine
from .ledger import LEDGER_FORMAT, Entry, Freshness, Ledger
from .porting_order import layers

_NEEDS_NO_MORE_WORK: tuple[State, ...] = ("equal", "library", "stub")


def status_of(ledger: Ledger, entries: Sequence[Entry], catalogue: Catalogue, sources: Sources | None) -> Status:
    """Return the status. Without the project's `sources`, nothing is known to be out of date."""
    checks = _Checks(ledger, entries, catalogue, sources)
    games = [_game_status(name, game, catalogue, checks) for name, game in catalogue["games"].items()]
    unread = 0
    for file in sources.case_files if sources else ():
        assert sources
        unread += catalogue["modules"].get(sources.short(file)) != reads.digest_of_bytes(sources.read(file))
    return Status(format=LEDGER_FORMAT, games=games, broken_files=catalogue["broken_files"], unread_files=unread)


def write_page(ledger: Ledger, status: Status) -> Path:
    """Write the page that shows a status, and return its file. This may raise WriteError."""
    files.write_whole(ledger.folder / INDEX, status_page(status).encode())
    return ledger.folder / INDEX


class _Checks:
    """Tells what each case's latest runs have found, and whether that still holds."""

    def __init__(self, ledger: Ledger, entries: Sequence[Entry], catalogue: Catalogue, sources: Sources | None) -> None:
        self._catalogue = catalogue
        self._root = sources.root if sources else None
        self._freshness = Freshness(Path(sources.root)) if sources else None
        self._pages = set(os.listdir(ledger.folder)) if ledger.folder.is_dir() else set()
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            if not self._has_lost_its_recording(entry):
                self._entries[entry["name"]].append(entry)

    def _has_lost_its_recording(self, entry: Entry) -> bool:
        if self._root is None or entry["against"] != "recording":
            return False
        return not os.path.exists(os.path.join(self._root, entry["source"]))

    def of(self, name: str) -> list[Check]:
        """Return the checks of a case. It has at least one."""
        case = self._catalogue["cases"][name]
        checks = [self._check(entry) for entry in self._entries[name]]
        error = self._catalogue["broken_files"].get(case["file"]) or case["error"]
        if error or not checks:
            state: State = "error" if error else "not run"
            unrun = Check(
                case=name,
                against=None,
                port="",
                state=state,
                proved=False,
                reason=error,
                when="",
                out_of_date="",
                page="",
            )
            return [unrun, *checks]
        return checks

    def _check(self, entry: Entry) -> Check:
        page = f"{entry['key']}.html"
        return Check(
            case=entry["name"],
            against=entry["against"],
            port=entry["port"],
            state=entry["standing"],
            proved=entry["is_proved"],
            reason=entry["reason"],
            when=entry["when"],
            out_of_date=self._change(entry) or self._change_of_callees(entry),
            page=page if page in self._pages else "",
        )

    def _change(self, entry: Entry) -> str:
        return self._freshness.change(entry["basis"], passes_unseen=True) if self._freshness else ""

    def _change_of_callees(self, entry: Entry) -> str:
        """A callee may have run again by itself since, and may have failed in worlds that had not been tried."""
        if entry["standing"] != "equal":
            return ""
        for name in entry["rests_on"]:
            for callee in self._entries[name]:
                if callee["port"] != entry["port"]:
                    continue
                if callee["standing"] != "equal" and not self._change(callee):
                    return f"it rests on the case {name}, which is no longer equal"
                if callee["against"] == entry["against"] and (change := self._change(callee)):
                    return change
        return ""


def _game_status(name: str, game: ListedGame, catalogue: Catalogue, checks: _Checks) -> GameStatus:
    functions = {function["name"]: _without_a_case(function) for function in game["functions"]}
    by_place = {(function["overlay"], function["address"]): function["name"] for function in game["functions"]}

    def name_of(routine: Routine) -> str:
        # A name is surer than a place, which may be that of the stand-in.
        if routine["name"] in functions or routine["place"] is None:
            return routine["name"]
        overlay, address = routine["place"]
        return by_place.get((overlay, address), routine["name"])

    cases: dict[str, ListedCase] = {each: case for each, case in catalogue["cases"].items() if case["game"] == name}
    for case_name, case in cases.items():
        for library in map(name_of, case["libraries"]):
            if library in functions:
                functions[library]["state"] = "library"
        for routine in map(name_of, case["routines"]):
            function = functions.setdefault(routine, _unlisted(routine))
            function["checks"] += checks.of(case_name)
    for function in functions.values():
        if function["checks"]:
            _judge(function)
    ordered = _in_order(functions, game["functions"])
    ready = [each["name"] for each in ordered if each["state"] == "no case" and not each["waits_for"]]
    return GameStatus(
        title=game["title"],
        origin=game["origin"],
        functions=ordered,
        has_calls=game["has_calls"],
        next=ready if game["has_calls"] else [],
    )


def _unlisted(name: str) -> FunctionStatus:
    return FunctionStatus(
        name=name,
        address=None,
        size=0,
        state="no case",
        out_of_date=False,
        checks=[],
        callers=0,
        waits_for=[],
        calls_pointers=False,
    )


def _without_a_case(function: Function) -> FunctionStatus:
    status = _unlisted(function["name"])
    status["address"], status["size"] = function["address"], function["size"]
    status["calls_pointers"] = function["calls_pointers"]
    if function["is_stub"]:
        status["state"] = "stub"
    return status


def _judge(function: FunctionStatus) -> None:
    """Give a function the worst state of its checks.

    A pass that is out of date is passed over if its case has a newer verdict, such as against the stand-in.
    """
    current = {check["case"] for check in function["checks"] if not check["out_of_date"]}
    counted = [
        check
        for check in function["checks"]
        if not (check["out_of_date"] and check["state"] == "equal" and check["case"] in current)
    ]
    function["state"] = min((check["state"] for check in counted), key=STATES.index)
    worst = [check for check in counted if check["state"] == function["state"]]
    is_stale = any if function["state"] == "equal" else all
    function["out_of_date"] = is_stale(check["out_of_date"] for check in worst)


def _in_order(functions: dict[str, FunctionStatus], listed: Sequence[Function]) -> list[FunctionStatus]:
    """Fill in what each function waits for, and sort them as `GameStatus.functions` has them."""
    callers = Counter(callee for function in listed if not function["is_stub"] for callee in function["callees"])
    left = {
        function["name"]: function["callees"]
        for function in listed
        if functions[function["name"]]["state"] not in _NEEDS_NO_MORE_WORK
    }
    layer = layers(left)
    for name, function in functions.items():
        function["callers"] = callers[name]
        function["waits_for"] = [
            callee for callee in left.get(name, ()) if layer.get(callee, layer[name]) < layer[name]
        ]

    def rank(function: FunctionStatus) -> tuple[int, ...]:
        state = STATES.index(function["state"])
        return (
            state,
            not function["out_of_date"],
            layer.get(function["name"], 0),
            -function["callers"],
            function["size"],
        )

    return sorted(functions.values(), key=rank)
