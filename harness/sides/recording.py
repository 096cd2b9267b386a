"""Recordings: worlds and what an original did with them, by name, with none of its code.

A recording is a file of JSON lines, compressed with xz. docs/formats.md describes it.
"""

from __future__ import annotations

import json
import lzma
import re
from array import array
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict
from weakref import WeakKeyDictionary

from ..declare.case import Case
from ..result import Branches, Exempt
from ..support import files
from ..support.errors import InputError
from ..support.json_shapes import shape
from ..world.image import WorldImage
from ..world.named_values import from_plain
from ..world.types import Plain
from ..world.world import BoundWorld
from .observation import Event, Frame, Observation, Side, Stop

FORMAT = 2
SUFFIX = ".jsonl.xz"
LARGEST = 256 << 20
_LARGEST_PACKED = 64 << 20
_DECOMPRESSOR_MEMORY = 128 << 20
_PIECE = 1 << 20
_SHORTEST_ROW = 32


class Header(TypedDict):
    """The first line. The keys that are not required came with format 2, except for `state`."""

    case: str
    against: Literal["original", "stand-in"]
    origin: str
    floats: str
    addresses: dict[str, int]
    """The address of each symbol that the world's fields are declared at."""
    rows: int
    branches: Branches
    doubts: list[str]
    exemptions: list[Exempt]
    state: NotRequired[str]
    declared: NotRequired[dict[str, str]]
    """A description of each part of the case that the observations depend on, by the part's name."""
    seeds: NotRequired[tuple[int, int]]
    """The first seed that was run, and the one after the last."""
    trapping: NotRequired[list[int]]
    """The seeds that were excluded because the original's floats trap or underflow in their worlds."""
    shared: NotRequired[list[tuple[str, str]]]
    """Pairs of paths that were given one object. For each there are two rows at the end: shared, and then apart."""
    untried: NotRequired[list[str]]
    """The keys of the port's decisions that no row took, although the port was checked against the original."""


class _StoredFrame(TypedDict):
    result: Plain
    events: list[tuple[str, Literal["draw", "call"], dict[str, Plain], Plain, str]]
    changes: dict[str, Plain]
    strays: dict[str, str]
    stores: NotRequired[list[dict[str, Plain] | None]]
    """For each event, its `Event.stores`. It is left out if no event has any."""


class _StoredStop(TypedDict):
    cause: str
    site: str


class _StoredRow(TypedDict):
    seed: int | None
    world: dict[str, Plain]
    frames: list[_StoredFrame]
    stop: _StoredStop | None


def recordings_of(case: Case) -> list[Path]:
    """List the recordings that lie beside a case."""
    if case.folder is None:
        return []
    found = (case.folder / "recordings").glob(f"*{SUFFIX}")
    return sorted(path for path in found if path.name.partition(".")[0] == case.name)


# Writing.


def row_text(seed: int | None, world: Mapping[str, Plain], observation: Observation) -> str:
    """Return the line that holds one world, and what the original did with it."""
    frames = [_stored_frame(observation.frame(index)) for index in range(len(observation))]
    row = _StoredRow(seed=seed, world=dict(world), frames=frames, stop=None)
    if observation.stop:
        row["stop"] = _StoredStop(cause=observation.stop.cause, site=observation.stop.site)
    return json.dumps(row, separators=(",", ":"))


def _stored_frame(frame: Frame) -> _StoredFrame:
    stored = _StoredFrame(result=frame.result, events=[], changes=frame.changes, strays=frame.strays)
    for event in frame.events:
        kind: Literal["draw", "call"] = "draw" if event.is_draw else "call"
        stored["events"].append((event.name, kind, event.arguments, event.value, event.site))
    if any(event.stores is not None for event in frame.events):
        stored["stores"] = [event.stores for event in frame.events]
    return stored


def as_text(header: Header, rows: Iterable[str]) -> bytes:
    """Return a recording's contents, before they are compressed."""
    text = "\n".join([json.dumps({"format": FORMAT, **header}), *rows, ""]).encode()
    if len(text) > LARGEST:
        raise InputError(f"the recording would hold over {LARGEST >> 20} MiB: record fewer worlds with -n")
    return text


def packed(text: bytes) -> bytes:
    """Return the bytes of a recording's file."""
    data = lzma.compress(text)
    if len(data) > _LARGEST_PACKED:
        raise InputError(f"the recording would take over {_LARGEST_PACKED >> 20} MiB: record fewer worlds with -n")
    return data


# Reading.


class Recorded(Observation):
    """One row: a world as named values, and what the original did with it."""

    def __init__(self, row: _StoredRow) -> None:
        self.seed = row["seed"]
        self.world = row["world"]
        if row["stop"]:
            self.stop = Stop(row["stop"]["cause"], row["stop"]["site"])
        self._frames = [_frame(stored) for stored in row["frames"]]

    def __len__(self) -> int:
        return len(self._frames)

    def frame(self, index: int) -> Frame:
        return self._frames[index]


def _frame(stored: _StoredFrame) -> Frame:
    events = [
        Event(name, kind == "draw", arguments, value, site, position)
        for position, (name, kind, arguments, value, site) in enumerate(stored["events"])
    ]
    if "stores" in stored:
        for event, stores in zip(events, stored["stores"], strict=True):
            event.stores = stores
    return Frame(stored["result"], events, stored["changes"], stored["strays"])


def _unpacked(path: Path) -> bytearray:
    """Decompress a file a piece at a time, so that one which expands past the limit is refused early."""
    decompressor = lzma.LZMADecompressor(memlimit=_DECOMPRESSOR_MEMORY)
    text = bytearray(decompressor.decompress(files.read(path, _LARGEST_PACKED), _PIECE))
    while not (decompressor.eof or decompressor.needs_input or len(text) > LARGEST):
        text += decompressor.decompress(b"", _PIECE)
    if not decompressor.eof or len(text) > LARGEST:
        raise InputError(f"{path} is cut short, or holds over {LARGEST >> 20} MiB")
    return text


class Recording:
    """An open recording of any format. Its rows are parsed only when they are asked for.

    Its length is the number of the case's own worlds. The rows of shared worlds come after those.
    """

    def __init__(self, path: Path, text: bytes | None = None) -> None:
        """`text` gives the contents of a recording that has not been written yet."""
        self.path = path
        with files.parsing(path):
            self._text = _unpacked(path) if text is None else text
            stored = json.loads(self._text[: self._text.index(b"\n")])
            if stored["format"] not in range(1, FORMAT + 1):
                raise InputError(f"{path} has format {stored['format']!r:.20}; this Twinrun reads up to {FORMAT}")
            if not shape(Header)(stored):
                raise ValueError("its header lacks something, or has it in another form")
            self.header: Header = stored
            rows = self._text.count(b"\n") - 1
            self._own_rows = rows - 2 * len(self.header.get("shared", []))
            if self.header["rows"] != rows or rows * _SHORTEST_ROW > len(self._text) or self._own_rows < 0:
                raise ValueError(f"it does not have its {self.header['rows']:,} worlds")
            self._starts = array("Q", (match.end() for match in re.finditer(b"\n", self._text)))

    def __len__(self) -> int:
        return self._own_rows

    def __getitem__(self, row: int) -> Recorded:
        if not 0 <= row < self.header["rows"]:
            raise InputError(f"{self.path} has rows 0 to {self.header['rows'] - 1}")
        with files.parsing(self.path):
            stored = json.loads(self._text[self._starts[row] : self._starts[row + 1]])
            if not shape(_StoredRow)(stored):
                raise ValueError(f"row {row} lacks something, or has it in another form")
            return Recorded(stored)


class RecordedSide(Side):
    """A side that looks its observations up. It knows only the worlds that its own `world` has made."""

    def __init__(self, recording: Recording, bound_world: BoundWorld[Any]) -> None:
        self._recording = recording
        self._bound_world = bound_world
        self._rows: WeakKeyDictionary[WorldImage, Recorded] = WeakKeyDictionary()

    def world(self, row: Recorded) -> WorldImage:
        """Make the world of a row."""
        try:
            world = from_plain(self._bound_world, row.world)
        except InputError as error:
            raise InputError(f"{self._recording.path} does not fit the case as it is now: {error}") from None
        self._rows[world] = row
        return world

    def observe(self, world: WorldImage, thorough: bool = False) -> Recorded:
        if world not in self._rows:
            raise InputError("a recording knows only its own worlds")
        return self._rows[world]
