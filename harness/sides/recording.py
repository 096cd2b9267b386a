"""Recordings: worlds and what an original did with them, by name, with none of its code."""

from __future__ import annotations

import json
import lzma
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .. import files
from ..definition import Case
from ..errors import InputError
from ..world.types import Plain
from .observation import Event, Frame, Observation, Stop

FORMAT = 1
SUFFIX = ".jsonl.xz"
LARGEST = 256 << 20
_HEADER_KEYS = {"case", "against", "origin", "floats", "addresses", "rows", "branches", "doubts", "exemptions"}


def recordings_of(case: Case) -> list[Path]:
    found = (case.folder / "recordings").glob(f"*{SUFFIX}") if case.folder else ()
    return sorted(path for path in found if path.name.partition(".")[0] == case.name)


def row_of(seed: int | None, world: Mapping[str, Plain], observation: Observation) -> dict[str, Any]:
    frames = []
    for frame in map(observation.frame, range(len(observation))):
        events = [[e.name, "draw" if e.is_draw else "call", e.arguments, e.value, e.site] for e in frame.events]
        frames.append({"result": frame.result, "events": events, "changes": frame.changes, "strays": frame.strays})
    stop = observation.stop and {"cause": observation.stop.cause, "site": observation.stop.site}
    return {"seed": seed, "world": world, "frames": frames, "stop": stop}


def write(path: Path, header: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> None:
    lines = [json.dumps(row, separators=(",", ":")) for row in rows]
    text = "\n".join([json.dumps({"format": FORMAT, **header, "rows": len(lines)}), *lines, ""]).encode()
    if len(text) > LARGEST:
        raise InputError(f"the recording would hold over {LARGEST >> 20} MiB: record fewer worlds with -n")
    files.write_whole(path, lzma.compress(text))


class Recorded(Observation):
    def __init__(self, row: Mapping[str, Any]) -> None:
        self.seed: int | None = row["seed"]
        self.world: dict[str, Plain] = dict(row["world"])
        self.stop = Stop(row["stop"]["cause"], row["stop"]["site"]) if row["stop"] else None
        self._frames = [
            Frame(
                frame["result"],
                [
                    Event(name, kind == "draw", dict(arguments), value, site, n)
                    for n, (name, kind, arguments, value, site) in enumerate(frame["events"])
                ],
                dict(frame["changes"]),
                dict(frame["strays"]),
            )
            for frame in row["frames"]
        ]

    def __len__(self) -> int:
        return len(self._frames)

    def frame(self, index: int) -> Frame:
        return self._frames[index]


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        with files.parsing(path):
            decompressor = lzma.LZMADecompressor(memlimit=128 << 20)
            text = decompressor.decompress(files.read(path), LARGEST)
            if not decompressor.eof:
                raise InputError(f"{path} is cut short, or holds over {LARGEST >> 20} MiB")
            first, *self._rows = text.splitlines()
            self.header: dict[str, Any] = json.loads(first)
            if self.header["format"] != FORMAT:
                raise InputError(f"{path} has format {self.header['format']!r:.20}; this Twinrun reads up to {FORMAT}")
            if missing := _HEADER_KEYS - set(self.header):
                raise ValueError(f"its header has no {min(missing)}")
            if self.header["rows"] != len(self._rows):
                raise ValueError(f"it has {len(self._rows):,} of its {self.header['rows']:,} worlds")

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> Recorded:
        if not 0 <= row < len(self):
            raise InputError(f"{self.path} has rows 0 to {len(self) - 1}")
        with files.parsing(self.path):
            return Recorded(json.loads(self._rows[row]))
