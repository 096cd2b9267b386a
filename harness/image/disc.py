"""The files of a disc, from an image or from a folder that they were extracted to."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from pathlib import Path

from ..support import files
from ..support.errors import InputError
from .cue import first_track

SECTOR = 2048
RAW_SECTOR = 2352
"""The size of a CD's sector with its header and checksums."""
_SYNC = b"\0" + b"\xff" * 10 + b"\0"
_HEADLESS_SECTOR, _SUBHEADER_SIZE = 2336, 8
"""Some tools drop a sector's first 16 bytes. In mode 2, a few more then come before the data."""
_RAW_HEADER_SIZES = {1: 16, 2: 24}
"""The bytes before a raw sector's data, by the sector's mode."""
_LARGEST_DIRECTORY = 1 << 20
_BOOT_LINES = (
    re.compile(rb"BOOT2\s*=\s*cdrom0:[\\/]*([^;\s]+)", re.IGNORECASE),
    re.compile(rb"BOOT\s*=\s*cdrom:[\\/]*([^;\s\0]+)", re.IGNORECASE),
)
"""The line of SYSTEM.CNF that names the executable, on a PS2 and on a PS1."""
_DEFAULT_BOOT = "PSX.EXE"
"""What a PS1 boots from a disc that has no SYSTEM.CNF."""

# ISO 9660: where the volume descriptor is, where it has each thing, and where a directory's record has.
_DESCRIPTOR_SECTOR = 16
_DESCRIPTOR_MAGIC = b"\x01CD001"
_SECTOR_COUNT, _ROOT_RECORD = slice(80, 84), slice(156, 190)
_FIRST_SECTOR, _FILE_SIZE, _NAME_LENGTH, _NAME = slice(2, 6), slice(10, 14), 32, 33


class Volume(ABC):
    """A tree of files. Names are matched whatever their letter case, and without the ";1" of ISO 9660."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """Return the file at a path such as `DATA/GCMN.PRG`, or None if there is none."""

    @abstractmethod
    def top_names(self) -> list[str]:
        """Return the names in the top folder, in capitals."""

    def boot_name(self) -> str | None:
        """Return the path of the executable that a PS1 or a PS2 would boot, if the disc says."""
        settings = self.read("SYSTEM.CNF")
        if settings is None and _DEFAULT_BOOT in self.top_names():
            return _DEFAULT_BOOT
        match = next(filter(None, (line.search(settings or b"") for line in _BOOT_LINES)), None)
        if match is None:
            return None
        return match[1].decode("latin-1").replace("\\", "/").upper()


def _plain(name: str) -> str:
    return name.upper().partition(";")[0].rstrip(".")


class Folder(Volume):
    """A folder that a disc's files were extracted to."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def top_names(self) -> list[str]:
        """Return the names in the folder, in capitals."""
        return [_plain(entry.name) for entry in self._root.iterdir()]

    def read(self, name: str) -> bytes | None:
        """Return a file's bytes. Two files whose names differ only in case are refused."""
        path = self._root
        for part in name.split("/"):
            if not path.is_dir():
                return None
            found = sorted(entry for entry in path.iterdir() if _plain(entry.name) == part.upper())
            if len(found) > 1:
                raise InputError(f"{path} holds both {found[0].name} and {found[1].name}: remove one")
            if not found:
                return None
            path = found[0]
        return files.read(path) if path.is_file() else None


class Iso(Volume):
    """A disc image, with plain or raw sectors.

    It reads only the directories on the way to a file. A general library parses the whole tree first, so that
    damage anywhere refuses the disc, and a looping directory costs unbounded time.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sector_size = SECTOR
        self._header_size = 0
        start = files.head(path, 16)
        if start.startswith(_SYNC) and len(start) == 16:
            self._sector_size = RAW_SECTOR
            self._header_size = _RAW_HEADER_SIZES.get(start[15], _RAW_HEADER_SIZES[2])
        descriptor = self._extent(_DESCRIPTOR_SECTOR, SECTOR)
        if self._sector_size == SECTOR and not descriptor.startswith(_DESCRIPTOR_MAGIC):
            self._sector_size, self._header_size = _HEADLESS_SECTOR, _SUBHEADER_SIZE
            descriptor = self._extent(_DESCRIPTOR_SECTOR, SECTOR)
        if not descriptor.startswith(_DESCRIPTOR_MAGIC):
            raise files.WrongKind(f"{path} is {files.describe(path)}, not a disc image")
        sectors = path.stat().st_size // self._sector_size
        needed = int.from_bytes(descriptor[_SECTOR_COUNT], "little")
        self._root = descriptor[_ROOT_RECORD]
        self._shortage = ""
        if sectors < needed:
            self._shortage = f"{path} is cut short: it has {sectors:,} of {needed:,} sectors. Copy it again"
            # A PS1 disc may count its tracks of music, which a rip keeps in other files or leaves out.
            if not self._is_for_ps1():
                raise InputError(self._shortage)

    def _is_for_ps1(self) -> bool:
        settings = self.read("SYSTEM.CNF")
        if settings is None:
            return _DEFAULT_BOOT in self.top_names()
        return not _BOOT_LINES[0].search(settings)

    def _extent(self, sector: int, size: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(sector * self._sector_size)
            if self._sector_size == SECTOR:
                return file.read(size)
            raw = (file.read(self._sector_size) for _ in range(0, size, SECTOR))
            return b"".join(each[self._header_size : self._header_size + SECTOR] for each in raw)[:size]

    def _contents(self, record: bytes, limit: int) -> bytes:
        size = int.from_bytes(record[_FILE_SIZE], "little")
        if size <= limit:
            data = self._extent(int.from_bytes(record[_FIRST_SECTOR], "little"), size)
            if len(data) == size:
                return data
        damage = f"{self._path} is damaged: an entry lies outside it, or is over {limit >> 20} MiB"
        raise InputError(self._shortage or damage)

    def _entries(self, directory: bytes) -> dict[str, bytes]:
        """Return the records in a directory, by their names."""
        data = self._contents(directory, _LARGEST_DIRECTORY)
        entries = {}
        offset = 0
        while offset < len(data):
            record = data[offset : offset + data[offset]]
            offset += len(record) or SECTOR - offset % SECTOR  # no record crosses a sector, so zeros pad its end
            if len(record) > _NAME:
                entries[_plain(record[_NAME : _NAME + record[_NAME_LENGTH]].decode("latin-1"))] = record
        return entries

    def top_names(self) -> list[str]:
        """Return the names in the root directory."""
        return list(self._entries(self._root))

    def read(self, name: str) -> bytes | None:
        """Return a file's bytes, or None if the disc has no such file."""
        record = self._root
        for part in name.upper().split("/"):
            entries = self._entries(record)
            if part not in entries:
                return None
            record = entries[part]
        return self._contents(record, files.LARGEST_FILE)


def open_volume(path: Path) -> Volume:
    """Open a folder, a disc image, or the first track of a cue sheet."""
    if path.is_dir():
        return Folder(path)
    if path.suffix.lower() == ".cue":
        return Iso(first_track(path))
    return Iso(path)
