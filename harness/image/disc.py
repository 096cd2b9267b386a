"""The files of a PS2 disc, from an image or from a folder that they were extracted to."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from pathlib import Path

from ..support import files
from ..support.errors import InputError

SECTOR, RAW_SECTOR = 2048, 2352
_SYNC = b"\0" + b"\xff" * 10 + b"\0"


class Volume(ABC):
    """Names are matched whatever their letter case, and without the ";1" of ISO 9660."""

    @abstractmethod
    def read(self, name: str) -> bytes | None: ...

    @abstractmethod
    def top_names(self) -> list[str]: ...

    def boot_name(self) -> str | None:
        match = re.search(rb"BOOT2\s*=\s*cdrom0:\\*([^;\s]+)", self.read("SYSTEM.CNF") or b"", re.IGNORECASE)
        return match[1].decode("latin-1").replace("\\", "/").upper() if match else None


def _plain(name: str) -> str:
    return name.upper().partition(";")[0].rstrip(".")


class Folder(Volume):
    def __init__(self, root: Path) -> None:
        self._root = root

    def top_names(self) -> list[str]:
        return [_plain(entry.name) for entry in self._root.iterdir()]

    def read(self, name: str) -> bytes | None:
        path = self._root
        for part in name.split("/"):
            found = sorted(e for e in path.iterdir() if _plain(e.name) == part.upper()) if path.is_dir() else []
            if len(found) > 1:
                raise InputError(f"{path} holds both {found[0].name} and {found[1].name}: remove one")
            if not found:
                return None
            path = found[0]
        return files.read(path) if path.is_file() else None


class Iso(Volume):
    """Reads only the directories on the way to a file. A general library parses the whole tree first, so
    that damage anywhere refuses the disc, and a looping directory costs unbounded time."""

    def __init__(self, path: Path) -> None:
        self._path, start, size = path, files.head(path, 16), path.stat().st_size
        self._skip = {1: 16, 2: 24}.get(start[15], 24) if start.startswith(_SYNC) and len(start) == 16 else 0
        self._sectors = size // (RAW_SECTOR if self._skip else SECTOR)
        descriptor = self._extent(16, SECTOR)
        if descriptor[:6] != b"\x01CD001":
            raise files.WrongKind(f"{path} is {files.describe(path)}, not a disc image")
        needed = int.from_bytes(descriptor[80:84], "little")
        if self._sectors < needed:
            raise InputError(f"{path} is cut short: it has {self._sectors:,} of {needed:,} sectors. Copy it again")
        self._root = descriptor[156:190]

    def _extent(self, sector: int, size: int) -> bytes:
        with self._path.open("rb") as file:
            if not self._skip:
                file.seek(sector * SECTOR)
                return file.read(size)
            file.seek(sector * RAW_SECTOR)  # a CD's sectors, each with a header and checksums
            raw = (file.read(RAW_SECTOR) for _ in range(0, size, SECTOR))
            return b"".join(each[self._skip : self._skip + SECTOR] for each in raw)[:size]

    def _contents(self, record: bytes, limit: int) -> bytes:
        sector, size = int.from_bytes(record[2:6], "little"), int.from_bytes(record[10:14], "little")
        data = self._extent(sector, size) if size <= limit else b""
        if len(data) != size:
            raise InputError(f"{self._path} is damaged: an entry lies outside it, or is over {limit >> 20} MiB")
        return data

    def _entries(self, directory: bytes) -> dict[str, bytes]:
        data, entries, at = self._contents(directory, 1 << 20), {}, 0
        while at < len(data):
            record = data[at : at + data[at]]
            at += len(record) or SECTOR - at % SECTOR  # no record crosses a sector
            if len(record) > 33:
                entries[_plain(record[33 : 33 + record[32]].decode("latin-1"))] = record
        return entries

    def top_names(self) -> list[str]:
        return list(self._entries(self._root))

    def read(self, name: str) -> bytes | None:
        record: bytes | None = self._root
        for part in name.upper().split("/"):
            record = self._entries(record).get(part) if record else None
        return self._contents(record, files.LARGEST_FILE) if record else None


def _first_track(cue: Path) -> Path:
    sheet = files.read(cue, 1 << 20).decode("utf-8-sig", "replace")
    match = re.search(r'^\s*FILE\s+(?:"([^"]+)"|(\S+))', sheet, re.IGNORECASE | re.MULTILINE)
    if not match:
        raise InputError(f"{cue} names no FILE")
    name = re.split(r"[\\/]", match[1] or match[2])[-1]
    track = next((entry for entry in cue.parent.iterdir() if entry.name.lower() == name.lower()), None)
    if track is None:
        raise InputError(f"{cue} names {name}, which is not beside it")
    return track


def open_volume(path: Path) -> Volume:
    if path.is_dir():
        return Folder(path)
    return Iso(_first_track(path) if path.suffix.lower() == ".cue" else path)
