"""The files of a GameCube or Wii game: in a plain image of a GameCube disc, or in a folder extracted from any disc."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from pathlib import Path

from ..support import files
from ..support.errors import InputError
from . import dol

_CODE_SIZE = 6
_GAMECUBE_MARK, _WII_MARK = (0x1C, b"\xc2\x33\x9f\x3d"), (0x18, b"\x5d\x1c\x9e\xa3")
"""The offset and the bytes that tell each kind of disc."""
_LAYOUT_AT, _LAYOUT = 0x420, struct.Struct(">3I")
"""The offset of the main program, and the offset and the size of the table of files."""
_ENTRY = struct.Struct(">3I")
_NAME_BITS = 24
_LARGEST_TABLE = 16 << 20
_MAIN_PROGRAMS = ("sys/main.dol", "main.dol", "DATA/sys/main.dol")
_PACKED = {b"RVZ\1": "an RVZ", b"WIA\1": "a WIA", b"\x01\xc0\x0b\xb1": "a GCZ", b"WBFS": "a WBFS"}
_EXTRACT = "extract its files with Dolphin or with `dtk disc extract`, and name the folder or its main.dol"


class GameFiles(ABC):
    """The files of one game."""

    code = ""
    """The six characters under which it was sold, such as GPVE01, if its files tell."""

    @abstractmethod
    def main_program(self) -> bytes:
        """Return the bytes of its DOL."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """Return the file that has this path on the disc, or None if there is none."""


def _has_mark(start: bytes, mark: tuple[int, bytes]) -> bool:
    return start.startswith(mark[1], mark[0])


def _code_in(header: bytes) -> str:
    code = header[:_CODE_SIZE]
    return code.decode() if code.isalnum() else ""


class _Folder(GameFiles):
    """A main program, with the other files in a folder `files` as tools extract them, or else beside it."""

    def __init__(self, program: Path) -> None:
        self._program = program
        header = program.with_name("boot.bin")
        self.code = _code_in(files.head(header)) if header.is_file() else ""

    def main_program(self) -> bytes:
        return files.read(self._program)

    def read(self, name: str) -> bytes | None:
        folder = self._program.parent
        candidates = (folder.parent / "files" / name, folder / name, folder / name.rpartition("/")[2])
        return next((files.read(path) for path in candidates if path.is_file()), None)


class _Image(GameFiles):
    """A plain image of a GameCube disc."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.code = _code_in(files.head(path))
        self._program, self._table, self._table_size = _LAYOUT.unpack(self._bytes(_LAYOUT_AT, _LAYOUT.size))

    def _bytes(self, offset: int, size: int, limit: int = files.LARGEST_FILE) -> bytes:
        if offset + size > self._path.stat().st_size:
            raise InputError(f"{self._path} is cut short: it needs {offset + size:,} bytes or more")
        if size > limit:
            raise InputError(f"{self._path} has a part that is larger than the limit of {limit >> 20} MiB")
        with self._path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def main_program(self) -> bytes:
        header = self._bytes(self._program, dol.HEADER_SIZE)
        if not dol.is_dol(header):
            raise InputError(f"{self._path} is damaged: it has no DOL where its header says")
        return self._bytes(self._program, dol.dol_size(header))

    def read(self, name: str) -> bytes | None:
        table = self._bytes(self._table, self._table_size, _LARGEST_TABLE)
        with files.parsing(self._path):
            place = _find(table, name.lower().encode("shift_jis", "replace").split(b"/"))
        return None if place is None else self._bytes(*place)


def _find(table: bytes, parts: list[bytes]) -> tuple[int, int] | None:
    """Return a file's offset and size. A folder's entry is followed by all that it holds, and tells where that ends."""
    count = end = _ENTRY.unpack_from(table)[2]
    index = 1
    while index < end:
        kind_and_name, offset, size = _ENTRY.unpack_from(table, _ENTRY.size * index)
        is_folder, name_at = divmod(kind_and_name, 1 << _NAME_BITS)
        name_at += _ENTRY.size * count
        is_wanted = table[name_at : name_at + len(parts[0]) + 1].lower() == parts[0] + b"\0"
        if is_wanted and not is_folder and len(parts) == 1:
            return offset, size
        if is_wanted and is_folder and len(parts) > 1:
            parts, end, index = parts[1:], min(end, size), index + 1
        else:
            index = max(size, index + 1) if is_folder else index + 1
    return None


def open_game(path: Path) -> GameFiles:
    """Open a disc image, a folder or a DOL. Raise WrongKind if it is none of a GameCube or Wii game."""
    start = files.head(path)
    if path.is_dir():
        for name in _MAIN_PROGRAMS:
            if (path / name).is_file():
                return _Folder(path / name)
    elif start[:4] in _PACKED:
        raise InputError(f"{path} is {_PACKED[start[:4]]} image, which is compressed: {_EXTRACT}")
    elif _has_mark(start, _WII_MARK):
        raise InputError(f"{path} is a Wii disc, which is encrypted: {_EXTRACT}")
    elif _has_mark(start, _GAMECUBE_MARK):
        return _Image(path)
    elif dol.is_dol(start):
        return _Folder(path)
    raise files.WrongKind(f"{path} is {files.describe(path)}, and not a GameCube disc, a folder of one, or a DOL")


def game_around(module: Path) -> GameFiles | None:
    """Return the game that a REL belongs to, if its main program lies beside it, or where a disc's files have it."""
    folders = module.resolve().parents
    candidates = [
        folders[0] / "main.dol",
        *(folder.parent / "sys/main.dol" for folder in folders if folder.name == "files"),
    ]
    return next((_Folder(path) for path in candidates if path.is_file()), None)
