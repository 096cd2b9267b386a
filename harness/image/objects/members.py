"""Finds the objects in what a user names: one object, an archive, or a folder of either."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from ...support import files
from ...support.errors import InputError
from ..elf import MAGIC
from .coff_object import NOTE_SIZE, as_elf, is_coff_object, is_import_note
from .elf_object import HEADER_SIZE, is_object

MOST_OBJECTS = 50_000
SUFFIXES = (".o", ".obj", ".a", ".lib")
"""The files of a folder that are taken."""

_ARCHIVE, _THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
_DISC_MARK = "SYSTEM.CNF"
_ENTRY_SIZE = 60
_ENTRY_END = b"`\n"
_LONG_NAMES = "//"
_LONG_NAME = re.compile(rb"[^\n\0]+")
"""GNU's archives end each long name with a new line, and Microsoft's with a zero."""
_BSD_NAME = "#1/"
_INDEXES = ("/", "/<ECSYMBOLS>/", "/SYM64/", "__.SYMDEF", "__.SYMDEF SORTED", "__.SYMDEF_64", "__.SYMDEF_64 SORTED")
_LARGEST_NAME_TABLE = 16 << 20


@dataclass(frozen=True)
class Member:
    """Where one object is to be read from."""

    name: str
    """What reports call its unit."""
    path: Path
    span: range | None = None
    """Its bytes in the file, if that is an archive."""
    renames: Mapping[str, str] = field(default_factory=dict)
    """The names that the other build has for some of its symbols."""

    def __str__(self) -> str:
        return str(self.path) if self.span is None else f"{self.path}({self.name})"

    def read(self, most: int | None = None) -> bytes:
        """Return its bytes as an ELF, or the first `most` of them. Refuse a file that is no object."""
        data = self._read(most)
        if is_coff_object(data):
            with files.parsing(self):
                return as_elf(self._read(None), self)[:most]
        if not is_object(data):
            kind = f": it is {files.describe(self.path)}" if self.span is None else ""
            raise InputError(f"{self} is not an ELF or COFF object{kind.replace('an ELF', 'a linked program')}")
        return data

    def _read(self, most: int | None) -> bytes:
        if self.span is None:
            return files.read(self.path) if most is None else files.head(self.path, most)
        with self.path.open("rb") as file:
            file.seek(self.span.start)
            return file.read(len(self.span[:most]))


def holds_objects(path: Path) -> bool:
    """Whether a path is an object, an archive or a folder of those, and not a linked program or a disc's folder."""
    if path.is_dir():
        return not any(each.name.upper().startswith(_DISC_MARK) for each in path.iterdir())
    head = files.head(path, HEADER_SIZE)
    is_object_by_name = path.suffix in SUFFIXES and not head.startswith(MAGIC)  # It is then refused as what it is.
    return is_object(head) or head.startswith((_ARCHIVE, _THIN_ARCHIVE)) or is_object_by_name


def object_files(folder: Path) -> list[Path]:
    """Return the objects and archives in a folder and below it, in a fixed order. Hidden folders are passed over."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name.endswith(SUFFIXES)]
        _check_count(len(found), folder)
    return sorted(found)


def members_of(path: Path) -> list[Member]:
    """Return the objects at a path, or refuse it for having none."""
    if not path.is_dir():
        members = list(_in_file(path, path.name, ""))
    else:
        members = []
        for file in object_files(path):
            name = file.relative_to(path).as_posix()
            members += _in_file(file, name, f"{name}/")
            _check_count(len(members), path)
    if not members:
        raise InputError(f"{path} holds no objects")
    return members


def _check_count(count: int, path: Path) -> None:
    if count > MOST_OBJECTS:
        raise InputError(f"{path} holds more than the limit of {MOST_OBJECTS:,} objects")


def _in_file(path: Path, name: str, prefix: str) -> Iterator[Member]:
    magic = files.head(path, len(_ARCHIVE))
    if magic not in (_ARCHIVE, _THIN_ARCHIVE):
        yield Member(name, path)
        return
    is_thin = magic == _THIN_ARCHIVE
    with files.parsing(path), path.open("rb") as file:
        for count, (inner, span) in enumerate(_entries(file, path.stat().st_size, is_thin), 1):
            _check_count(count, path)
            if is_thin:
                yield Member(prefix + Path(inner).name, path.parent / inner)
            elif len(span) > files.LARGEST_FILE:
                raise InputError(f"{path}({inner}) is larger than the limit of {files.LARGEST_FILE >> 20} MiB")
            else:
                file.seek(span.start)
                if not is_import_note(file.read(min(NOTE_SIZE, len(span)))):
                    yield Member(prefix + inner, path, span)


def _entries(file: BinaryIO, file_size: int, is_thin: bool) -> Iterator[tuple[str, range]]:
    """Yield the name and the bytes of each file in an archive. A thin one has only the names."""
    long_names = b""
    position = len(_ARCHIVE)
    while position < file_size:
        file.seek(position)
        entry = file.read(_ENTRY_SIZE)
        if entry[58:] != _ENTRY_END or not entry[48:58].strip().isdigit():
            raise ValueError(f"no entry is at {position:,}")
        name = entry[:16].decode(errors="replace").rstrip()
        start = position + _ENTRY_SIZE
        end = start + int(entry[48:58])
        if is_thin and name not in (_LONG_NAMES, *_INDEXES):
            end = start
        if end > file_size:
            raise ValueError(f"the entry at {position:,} ends after the file")
        position = end + end % 2
        if name == _LONG_NAMES:
            long_names = file.read(min(end - start, _LARGEST_NAME_TABLE))
            continue
        if name.startswith(_BSD_NAME):
            length = min(abs(int(name.removeprefix(_BSD_NAME))), end - start, _LARGEST_NAME_TABLE)
            name, start = file.read(length).rstrip(b"\0").decode(errors="replace"), start + length
        elif name.startswith("/") and name not in _INDEXES:
            at = int(name[1:].strip(" /"))
            name = _LONG_NAME.match(long_names, at)[0].decode(errors="replace")  # type: ignore[index]
        if name not in _INDEXES:
            yield name.removesuffix("/"), range(start, end)
