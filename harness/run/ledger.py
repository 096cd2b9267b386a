"""The latest result of each subject, with what it depended on. It is in `status/` among the reports.

Each subject has files of its own, so runs of different cases never write the same file. A file that is damaged or
of another format counts as absent, which only makes its case run again.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from ..report import html, words
from ..report.status import FOLDER
from ..report.words import Standing
from ..result import FORMAT, Against, CaseResult, Results
from ..support import files, reads
from ..support.json_shapes import shape
from .surroundings import harness_digest

LEDGER_FORMAT = 1
_ENTRY = ".entry.json"
_RESULT = ".result.json"
_LONGEST_STEM = 80


class Basis(TypedDict):
    """All that a verdict depends on."""

    options: str
    harness: str
    inputs: dict[str, str]
    """The digest of each input, by its key. A path within the project is written from the project's folder."""
    saved_worlds: dict[str, str]
    """The digest of each of the case's worlds among the reports, by its file's name."""


class Entry(TypedDict):
    """What is known of a subject's latest run, without its whole result."""

    format: int
    key: str
    """The stem of its files."""
    name: str
    against: Against
    port: str
    source: str
    """The file that it ran against, written as an input's path is."""
    fingerprint: str
    standing: Standing
    is_proved: bool
    reason: str
    """Why it is not equal, if it is not."""
    rests_on: list[str]
    when: str
    shows_code: bool
    """Whether its page has code of the user's game."""
    basis: Basis


def key_of(name: str, against: Against, source: Path | None, port: str) -> str:
    """Return the key of a subject. A case has one for each port, and for each kind of original and each recording."""
    recording = source.name if source and against == "recording" else ""
    mark = reads.digest_of_bytes(ascii([name, recording, port]).encode())[:8]
    return re.sub(r"[^\w-]", "_", f"{name[:_LONGEST_STEM]}-{against}-{mark}", flags=re.ASCII)


def read_stored(file: str | Path, its_type: Any) -> Any:
    """Return what a JSON file holds, or None unless it is there and has this type."""
    with suppress(OSError, ValueError, RecursionError), open(file, "rb") as opened:
        value = json.loads(opened.read())
        if shape(its_type)(value):
            return value
    return None


class Ledger:
    """The entries in one folder of reports. Writing may raise WriteError."""

    def __init__(self, reports: Path) -> None:
        self.folder = reports / FOLDER
        self.data = self.folder / "data"

    def entry(self, key: str) -> Entry | None:
        """Return the entry with a key, if there is one."""
        entry: Entry | None = read_stored(os.path.join(self.data, key + _ENTRY), Entry)
        return entry if entry and entry["format"] == LEDGER_FORMAT and entry["key"] == key else None

    def entries(self) -> list[Entry]:
        """Return all the entries."""
        try:
            keys = [name.removesuffix(_ENTRY) for name in sorted(os.listdir(self.data)) if name.endswith(_ENTRY)]
        except OSError:
            return []
        return [entry for entry in map(self.entry, keys) if entry]

    def passing_result(self, entry: Entry) -> CaseResult | None:
        """Return the whole result of an entry that is equal, marked as kept."""
        result: CaseResult | None = read_stored(self.data / (entry["key"] + _RESULT), CaseResult)
        if result is None or entry["standing"] != "equal" or result["verdict"] != "equal":
            return None
        if result["fingerprint"] != entry["fingerprint"]:  # two runs have written at once
            return None
        result["kept"] = entry["when"]
        return result

    def store(self, key: str, source: str, result: CaseResult, basis: Basis, disassembly: bool) -> None:
        """Make a result the latest of its subject."""
        entry = Entry(
            format=LEDGER_FORMAT,
            key=key,
            name=result["name"],
            against=result["against"],
            port=result["port"],
            source=source,
            fingerprint=result["fingerprint"],
            standing=words.standing(result),
            is_proved=result.get("proved", False),
            reason="" if result["verdict"] == "equal" else words.reason(result),
            rests_on=result.get("rests_on", []),
            when=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            shows_code=disassembly and result["against"] == "original",
            basis=basis,
        )
        # If any write fails, no older pass must be left standing.
        self.remove(key)
        if result["verdict"] == "equal":
            files.write_whole(self.data / (key + _RESULT), json.dumps(result).encode())
        dated = result.copy()
        dated["notes"] = [f"This is the result of {entry['when']}. The status page says if it holds.", *dated["notes"]]
        _, page = next(html.pages(Results(format=FORMAT, cases=[dated], partial=False, repeat="")))
        files.write_whole(self.folder / f"{key}.html", page.encode())
        self._write(entry)

    def _write(self, entry: Entry) -> None:
        files.write_whole(self.data / (entry["key"] + _ENTRY), json.dumps(entry).encode())

    def remove(self, key: str) -> None:
        """Remove all that is stored under a key."""
        for file in (self.data / (key + _ENTRY), self.data / (key + _RESULT), self.folder / f"{key}.html"):
            with files.writing(file), suppress(FileNotFoundError, NotADirectoryError):
                file.unlink()

    def remove_code(self, entries: Sequence[Entry]) -> None:
        """Remove the game's code from what earlier runs have left, for a run whose reports may be published."""
        for entry in entries:
            if entry["shows_code"]:
                self.remove(entry["key"])
                entry["shows_code"], entry["reason"] = False, ""
                self._write(entry)


class Freshness:
    """Tells whether the inputs of entries are still as they were. It looks at each input only once."""

    def __init__(self, root: Path) -> None:
        self._root = str(root) + os.sep
        self._digest = cache(lambda key: reads.digest(self._whole(key)))

    def short(self, key: str) -> str:
        """Return a key as entries have it, so that they still hold once the project has been moved."""
        kind, _, name = key.partition(":")
        if (name + os.sep).startswith(self._root):
            return f"{kind}:{name[len(self._root) :].replace(os.sep, '/')}"
        return key

    def _whole(self, key: str) -> str:
        kind, _, name = key.partition(":")
        if f"{kind}:" in (reads.VARIABLE, reads.UNSEEN):
            return key
        return f"{kind}:{os.path.join(self._root, name)}"

    def change(self, basis: Basis, passes_unseen: bool = False) -> str:
        """Say what has changed since a run, or return "" if nothing has. What cannot be followed counts as changed."""
        for key, then in basis["inputs"].items():
            kind, _, name = key.partition(":")
            if f"{kind}:" == reads.UNSEEN:
                if not passes_unseen:
                    return f"it uses {name}, which may have changed"
            elif not reads.is_same(then, self._digest(key)):
                return f"the variable {name} has changed" if f"{kind}:" == reads.VARIABLE else f"{name} has changed"
        if basis["harness"] != harness_digest():
            return "Twinrun, Python or an installed package has changed"
        return ""
