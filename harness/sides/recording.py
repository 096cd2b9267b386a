"""Recordings: worlds and what an original did with them, by name, with none of its code."""

from __future__ import annotations

import json
import lzma
import re
from array import array
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

from ..declare.case import Case
from ..result import Branches, Exempt
from ..support import files
from ..support.errors import InputError
from ..support.json_shapes import shape
from ..world.types import Plain
from .observation import Event, Frame, Observation, Stop

FORMAT = 1
SUFFIX = ".jsonl.xz"
LARGEST = 256 << 20
_LARGEST_PACKED = 64 << 20
_SHORTEST_ROW = 32


class _Header(TypedDict):
    case: str
    against: Literal["original", "stand-in"]
    origin: str
    floats: Literal["console", "truncate"]
    addresses: dict[str, int]
    rows: int
    branches: Branches
    doubts: list[str]
    exemptions: list[Exempt]
    state: NotRequired[str]


class _Frame(TypedDict):
    result: Plain
    events: list[tuple[str, Literal["draw", "call"], dict[str, Plain], Plain, str]]
    changes: dict[str, Plain]
    strays: dict[str, str]


class _Stop(TypedDict):
    cause: str
    site: str


class _Row(TypedDict):
    seed: int | None
    world: dict[str, Plain]
    frames: list[_Frame]
    stop: _Stop | None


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
    if len(text) > LARGEST or len(packed := lzma.compress(text)) > _LARGEST_PACKED:
        limits = f"{LARGEST >> 20} MiB, or {_LARGEST_PACKED >> 20} MiB packed"
        raise InputError(f"the recording would hold over {limits}: record fewer worlds with -n")
    files.write_whole(path, packed)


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


def _expand(path: Path) -> bytearray:
    """A piece at a time, so that no second copy is made."""
    decompressor = lzma.LZMADecompressor(memlimit=128 << 20)
    text = bytearray(decompressor.decompress(files.read(path, _LARGEST_PACKED), 1 << 20))
    while not (decompressor.eof or decompressor.needs_input or len(text) > LARGEST):
        text += decompressor.decompress(b"", 1 << 20)
    if not decompressor.eof or len(text) > LARGEST:
        raise InputError(f"{path} is cut short, or holds over {LARGEST >> 20} MiB")
    return text


class Recording:
    def __init__(self, path: Path) -> None:
        self.path = path
        with files.parsing(path):
            text = self._text = _expand(path)
            self.header: dict[str, Any] = json.loads(text[: text.index(b"\n")])
            if self.header["format"] != FORMAT:
                raise InputError(f"{path} has format {self.header['format']!r:.20}; this Twinrun reads up to {FORMAT}")
            if not shape(_Header)(self.header):
                raise ValueError("its header lacks something, or has it in another form")
            rows = text.count(b"\n") - 1
            if self.header["rows"] != rows or rows * _SHORTEST_ROW > len(text):
                raise ValueError(f"it does not have its {self.header['rows']:,} worlds")
            self._starts = array("Q", (match.end() for match in re.finditer(b"\n", text)))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, row: int) -> Recorded:
        if not 0 <= row < len(self):
            raise InputError(f"{self.path} has rows 0 to {len(self) - 1}")
        with files.parsing(self.path):
            stored = json.loads(self._text[self._starts[row] : self._starts[row + 1]])
            if not shape(_Row)(stored):
                raise ValueError(f"row {row} lacks something, or has it in another form")
            return Recorded(stored)
