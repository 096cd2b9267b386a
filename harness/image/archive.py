"""Zip archives, read within limits whatever their headers claim."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..support import files
from ..support.errors import InputError

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

MOST_MEMBERS = 1000
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_ENCRYPTED = 1
_PIECE = 4096
"""Some versions of zipfile expand all that they read, so they are given little at a time."""


class Archive:
    """An open zip archive."""

    def __init__(self, path: Path, opened: zipfile.ZipFile) -> None:
        self._path = path
        self._opened = opened
        self.members = opened.infolist()
        if len(self.members) > MOST_MEMBERS:
            raise InputError(f"{path} holds over {MOST_MEMBERS:,} files: extract the one that is wanted")

    def read(self, member: zipfile.ZipInfo, size: int) -> bytes:
        """Return the first `size` bytes of a member, or all of a shorter one."""
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{self._path} has a password: extract it first")
        if member.compress_type not in _METHODS:
            raise InputError(f"{self._path} is packed by neither Deflate nor Zstandard: extract it first")
        with self._opened.open(member) as file:
            data = b"".join(file.read(min(_PIECE, size - at)) for at in range(0, size, _PIECE))
        if len(data) < min(size, member.file_size):
            raise ValueError(f"{member.filename} ends early")
        return data


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Open a zip archive. Any damage that is met while it is open becomes an InputError."""
    if path.stat().st_size > files.LARGEST_FILE:
        raise InputError(f"{path} is a zip archive of over {files.LARGEST_FILE >> 20} MiB: extract it first")
    with files.parsing(path), zipfile.ZipFile(path) as opened:
        yield Archive(path, opened)
